import json
import subprocess
import sys
from datetime import date

import obvious
import polars as pl
import pytest

import rulewood as rw
from rulewood.reason.solver import sat


def found(text, data=None, **options):
    return [(one.code, one.line) for one in rw.check(rw.parse(text), data, **options)]


def only(text, code, data=None):
    (finding,) = [one for one in rw.check(rw.parse(text), data) if one.code == code]
    return finding


@pytest.mark.parametrize(
    ("domain", "test", "dead"),
    [
        ("integer", "3 < x < 4", True),
        ("number", "3 < x < 4", False),
        ("integer", "x == 2.5", True),
        ("integer 0..120", "x > 120", True),
        ("number 0..1", "x >= 1", False),
        ("number", "0.3 < x < 0.30000000000000004", True),
        ("number", "0.3 < x < 0.3000000000000001", False),
        ("number", "9007199254740992 < x < 9007199254740994", False),
        ("number", "9007199254740992 < x < 9007199254740993", True),
        ("date", "2024-02-28 < x < 2024-03-01", False),
        ("date", "2023-02-28 < x < 2023-03-01", True),
        ("date", "x > 9999-12-31", True),
        ("{a, b}", "x not in {a, b}", True),
        ("{a, b, ...}", "x not in {a, b}", False),
        ("{1, 2, 5}", "2 < x < 5", True),
        ("{true, false}", "x != true and x != false", True),
        ("text required", "x is missing", True),
        ("number", "x is missing and not x > 1", True),
    ],
)
def test_a_branch_is_dead_only_if_no_value_fits(domain, test, dead):
    text = f"feature x: {domain}\nassert prediction == N\nif {test} then Y else N"
    assert found(text) == ([("dead-branch", 3)] if dead else [("assert-failed", 2)])
    if not dead:
        assert rw.predict_one(rw.parse(text), only(text, "assert-failed").example) == "Y"


def test_only_missing_values_keep_this_else_alive():
    rules = "if x < 5 then A\nelse if x >= 5 then B\nelse C"
    assert found(rules) == []
    assert found("feature x: number required\n" + rules) == [("dead-branch", 4)]


def test_a_dead_branch_shows_only_the_tests_that_shadow_it():
    text = (
        "if a > 1 and b > 1 then A\nelse if c > 1 and d > 1 then B\n"
        "else if a > 1 and b <= 1 then C\nelse if a > 2 and b is not missing then D\nelse E"
    )
    marked = [text[slice(*span)] for span, _ in only(text, "dead-branch").related]
    assert marked == ["a > 1 and b > 1", "a > 1 and b <= 1"]


def test_a_value_goes_to_its_first_case_and_the_default_takes_the_missing():
    cases = {("a", "b"): "X", "b": "Y", ("a", "c"): "Z"}
    tree = rw.Tree(rw.Match("k", cases, rw.Case(["c"], "W")))
    codes = [(one.code, one.line) for one in rw.check(tree) if one.code != "duplicate-name"]
    assert codes == [("dead-branch", 3), ("redundant-test", 4), ("redundant-test", 5)]


@pytest.mark.parametrize(
    "head",
    ["target g: {N, Y, U}\nfeature s: number required\nassert g", "assert prediction", "assert g"],
)
def test_a_gap_between_two_tests_is_found(head):
    text = f"{head} != U\nif s < 60 then N else if s > 60 then Y else U"
    assert only(text, "assert-failed").example == {"s": 60}


def test_examples_are_short_and_never_look_like_a_listed_value():
    text = (
        'feature k: {Other, " other2", ...}\n'
        + "feature x: number\nfeature d: date\nassert prediction == N\n"
        + 'if k not in {Other, " other2"} and 0.3815 < x < 0.61 and d > 2024-02-28 then Y else N'
    )
    example = only(text, "assert-failed").example
    assert example == {"k": "other3", "x": 0.4, "d": date(2024, 2, 29)}


def test_a_premise_that_nothing_satisfies_is_reported():
    head = "target t: {A, B, C}\nfeature n: integer\n"
    rules = "\nif n > 0 then A else B"
    assert found(f"{head}assert 3 < n < 4 implies t == B{rules}") == [("assert-vacuous", 3)]
    assert found(f"{head}assert t == C implies n > 9{rules}") == [("assert-vacuous", 3)]


@pytest.mark.parametrize(
    ("formula", "test"),
    [
        ("a / b", "r > 4"),
        ("a / b", "r == 0.37 and a > 1000"),
        ("a / (b - 3.5)", "r is missing and a is not missing and b is not missing"),
        ("(a - b) / (a + b)", "0.61 < r < 0.62 and b >= 2500"),
        ("a * a - b", "r == 17 and b < 0"),
        ("a * 12 + b", "r == 100000 and 3 < b < 5"),
        ("n / 7", "1000.1 < r < 1000.2"),
        ("n / m", "0.333 < r < 0.334"),
        ("a * b * 1000", "0 < r < 0.001"),
    ],
)
def test_inputs_are_found_that_give_a_let_its_value(formula, test):
    text = (
        "feature a: number 0..\nfeature b: number\nfeature n: integer\nfeature m: integer 1..99\n"
        f"let r = {formula}\nassert prediction == N\nif {test} then Y else N"
    )
    example = only(text, "assert-failed").example
    assert rw.predict_one(rw.parse(text), example) == "Y"
    assert None not in example.values()


def test_lets_that_share_an_operand_are_solved_together():
    text = (
        "let spare = income - rent\nlet share = rent / income\nlet cover = spare / amount\n"
        "assert prediction == N\n"
        "if spare > 2500 and 0.3 < share < 0.35 and cover < 0.1 and amount > 0 then Y else N"
    )
    assert obvious.predict(rw.parse(text), only(text, "assert-failed").example) == "Y"


def test_what_is_neither_proved_nor_reproduced_is_never_fine():
    head = "feature x: number 0..9 required\nlet y = x * 3\n"
    assert found(head + "assert y != 1\nif y > 10 then A else B") == [("unproved", 3)]
    assert found(head + "if y == 1 then A else B") == [("unproved", 3)]


def test_a_let_is_missing_when_an_operand_is():
    text = "let y = x / 2\nassert x is missing implies prediction == B\nif y > 1 then A else B"
    assert found(text) == []


def test_a_spent_budget_is_reported_as_unproved(monkeypatch):
    pigeons, holes = range(6), range(5)
    clashes = [f"p{a} == {h} and p{b} == {h}" for h in holes for a in pigeons for b in range(a)]
    head = "".join(f"feature p{at}: integer 0..4 required\n" for at in pigeons)
    text = f"{head}assert {' or '.join(clashes)}\nalways Y"
    assert ("unproved", 7) not in found(text)
    monkeypatch.setattr(sat, "CONFLICTS_PER_QUESTION", 3)
    monkeypatch.setattr(sat, "CONFLICTS_ONCE_TIRED", 3)
    assert ("unproved", 7) in found(text)


@pytest.mark.parametrize(
    ("head", "rest", "slips"),
    [
        ("", "B", True),
        ("feature x: number required\n", "B", False),
        ("assert x is missing implies prediction == B\n", "B", False),
        ("", "if x is missing then C else B", False),
    ],
)
def test_a_missing_value_may_pass_a_named_rule_only_on_purpose(head, rest, slips):
    codes = [code for code, _ in found(f"{head}if x > 5 then A as R1 else {rest}")]
    assert codes == ["missing-bypass"] * slips


def test_a_missing_test_on_another_branch_shows_nothing():
    text = "if k == a then\n  if x is missing then C else B\nelse if x > 5 then A as R1\nelse B"
    assert only(text, "missing-bypass").line == 3


@pytest.mark.parametrize(
    ("text", "idle"),
    [
        ("if x > 1 then A else A", "x > 1"),
        ("if x > 3 and x > 5 then A else B", "x > 3"),
        ("if x < 3 then A else if x < 5 then A else B", "x < 3"),
        ("if k == a then A else if k in {a, b} then B else C", "k in {a, b}"),
        ("match k case a then A case b then A else A", "match k"),
    ],
)
def test_idle_tests_are_notes(text, idle):
    (note,) = rw.check(rw.parse(text))
    assert (note.code, note.severity, text[slice(*note.span)]) == ("redundant-test", "note", idle)


def test_mistakes_and_proofs_come_together_in_source_order():
    text = (
        "target t: {A, B}\nfeature x: number\nfeature k: {red, blue}\nfeature idle: text\n"
        "assert x > 9 implies t == B\nassert x < 0 implies t == B\n"
        "if x > 5 then A\nelse if x > 7 then B\nelse if k == 3 then B\nelse if y > 1 then ?\nelse B"
    )
    assert found(text) == [
        ("unused-feature", 4),
        ("assert-failed", 5),
        ("unproved", 6),
        ("dead-branch", 8),
        ("type-mismatch", 9),
        ("unknown-feature", 10),
        ("hole", 10),
    ]


def test_a_tree_built_in_python_has_the_lines_of_its_text():
    tree = rw.If(rw.col("x") > 1, "A", rw.If(rw.col("x") > 2, "B", "C"))
    assert [(one.code, one.line) for one in rw.check(tree)] == [("dead-branch", 2)]


def test_an_ordinary_policy_has_every_finding_reported():
    rules = (f"if x == {at} and y > {at % 7} then {'AB'[at % 2]} else " for at in range(200))
    notes = []
    findings = rw.check(rw.parse("".join(rules) + "B"), on_note=notes.append)
    assert [one.code for one in findings] == ["redundant-test"] * 100 and not notes
    named = "".join(f"if x == {at} then A as R{at} else " for at in range(200)) + "B"
    assert found(named) == [("missing-bypass", 1)] * 200


@pytest.mark.parametrize(
    ("limit", "outcome", "code"),
    [
        ("bypass._MOST_FINDINGS", "A as R{}", "missing-bypass"),
        ("redundancy._ALLOWANCE", "A", "redundant-test"),
    ],
)
def test_findings_that_are_left_out_are_announced(monkeypatch, limit, outcome, code):
    monkeypatch.setattr(f"rulewood.reason.check.{limit}", 5)
    rules = (f"if x == {at} or y == {at} then {outcome.format(at)} else " for at in range(200))
    with pytest.warns(UserWarning, match=code):
        assert 0 < len(found("".join(rules) + "if x < 0 then B else A")) < 200


def test_a_case_that_decides_as_the_else_does_is_redundant():
    text = "match k\n  case red then A\n  case blue then B\n  {}else B"
    assert found(text.format("")) == [("redundant-test", 3)]
    assert found(text.format("case green or ")) == []


def test_an_assert_that_only_an_overflow_breaks_is_proved():
    text = "let y = x * 2\nassert x > 5 implies prediction == A\nif y > 10 then A else B"
    assert found(text) == []


def test_a_deep_chain_is_checked_listed_simplified_and_compared():
    def chain(last):
        rules = "".join(f"if x == {at} then {'AB'[at % 2]} else " for at in range(5000))
        return rw.parse(f"feature x: integer\n{rules}if x == 7 then C else {last}")

    tree = chain("D")
    assert [one.code for one in rw.check(tree, on_note=[].append)] == ["dead-branch"]
    assert str(rw.list_rules(tree)[-1]) == "if x < 0 or x >= 5000 or x is missing then D"
    assert len(rw.leaves(rw.simplify(tree))) == 5001
    assert len(rw.diff(tree, chain("E"))) == 1


POLICY = """target t: {A, B}
feature n: integer 0..9
feature k: {red, blue, ...}
if n > 8 then A [A: 1]
else if k == red then B [B: 1]
else A [A: 1]
"""


def test_data_that_fits_gives_no_findings():
    data = {"n": [9, 1, 1], "k": ["red", "red", "blue"], "t": ["A", "B", "A"]}
    assert found(POLICY, data) == []


def test_data_is_checked_for_every_kind_of_misfit_at_once():
    data = {"n": [-1, 1, 1], "k": ["red", "green", "green"], "t": ["B", "A", "A"]}
    assert found(POLICY, data) == [
        ("bad-value", 2),
        ("unlisted-value", 3),
        ("unhit-rule", 4),
        ("stale-counts", 4),
    ]
    assert "green (2 rows)" in only(POLICY, "unlisted-value", data).message
    assert found(POLICY, {"N": [1], "k": [1]}) == [("absent-column", 2), ("bad-value", 3)]


def test_a_cell_of_the_wrong_type_in_a_file_is_a_finding(tmp_path):
    (tmp_path / "d.csv").write_text("n,k\n1,red\nmany,green\n")
    assert found(POLICY, tmp_path / "d.csv") == [("bad-value", 2), ("unlisted-value", 3)]
    with pytest.raises(rw.RulewoodError):
        found(POLICY, tmp_path / "absent.csv")


@pytest.mark.parametrize("algorithm", ["id3", "c45", "cart", "auto"])
@pytest.mark.parametrize(
    "name", ["watermelon", "watermelon-missing", "watermelon-numeric", "loans"]
)
def test_a_fresh_tree_has_nothing_but_notes(examples, name, algorithm):
    table = rw.read_table(examples / f"{name}.csv").select(pl.exclude("编号"))
    tree = rw.learn(table, table.columns[-1], algorithm=algorithm)
    assert [one for one in rw.check(tree, table) if one.severity != "note"] == []


def test_the_command_checks_every_file_and_gives_the_worst_status(cli, tmp_path):
    texts = {"note": "if x > 1 then A else A", "dead": "if 2 < x < 1 then A else B", "bad": "if x"}
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    assert (cli("check", "note").status, cli("check", "note", "dead").status) == (0, 1)
    status, out, err = cli("check", "bad", "dead")
    assert status == 2
    assert "dead:1:4: warning[dead-branch]" in out
    assert err.startswith("bad:1:")
    report = json.loads(cli("check", "--json", "bad", "dead").out)
    assert [(one["file"], one["code"], one["line"]) for one in report] == [
        ("bad", "syntax", 1),
        ("dead", "dead-branch", 1),
    ]


def test_simple_tests_need_no_heavy_library(tmp_path):
    (tmp_path / "a").write_text(
        "if x > 1 then A else if 0 < y < 2 then B else if x > 2 then A else C"
    )
    (tmp_path / "b").write_text("if x > 2 then A else B")
    script = (
        "import sys; from rulewood.cli.main import main\n"
        "for words in 'check a', 'diff a b', 'simplify a', 'list a': main(words.split())\n"
        "print({'pysat', 'z3', 'numpy', 'numba', 'polars', 'rich'} & set(sys.modules))"
    )
    ran = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert ran.stdout.endswith("set()\n")


def test_a_misspelt_name_in_an_assert_is_no_counterexample():
    tree = rw.parse("target grade: {a, b} feature s: number assert grde == a always a")
    assert {"unknown-feature", "unproved"} == {
        one.code for one in rw.check(tree) if one.severity != "note"
    }


@pytest.mark.parametrize(
    ("test", "code"), [("income > 5", "unknown-feature"), ("log(Income) > 5", "unknown-function")]
)
def test_a_feature_whose_use_has_an_error_is_not_called_unused(test, code):
    assert found(f"feature Income: number\nif {test} then a else b") == [(code, 2)]


def test_a_rule_that_gives_what_a_text_formula_would_is_redundant():
    lets = "let g = if x > 1 then a else b\nlet h = if x > {} then a else g\n"
    text = f"feature x: number required\n{lets}if h == a then p else q"
    assert found(text.format(5)) == [("redundant-test", 3)]
    assert "never changes" not in str(rw.check(rw.parse(text.format(0).replace("x > 1", "x > 9"))))
