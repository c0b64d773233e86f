import json
import subprocess

import pytest

import rulewood as rw
from rulewood.reason.diff import comparison


def changes(old, new, *data, **options):
    return [str(change) for change in rw.diff(rw.parse(old), rw.parse(new), *data, **options)]


@pytest.fixture
def report(cli, tmp_path):
    def run(old, new, *options):
        (tmp_path / "old.rules").write_text(old)
        (tmp_path / "new.rules").write_text(new)
        return cli("diff", "old.rules", "new.rules", *options)

    return run


def test_a_change_of_every_input_has_a_condition_that_is_always_true():
    old, new = rw.parse("if x > 1 then A else A"), rw.parse("feature x: number\nalways B")
    for whole in *rw.diff(old, new), *rw.list_rules(new):
        assert str(whole).startswith("always")
        assert rw.predict(rw.If(whole.when, 1, 0), {"x": [None, 0, 2]}).tolist() == [1, 1, 1]


def test_a_let_that_is_only_written_differently_is_the_same_number():
    old = "let r = (a + b) / c\nif r > 1 then A else B"
    new = "let total = b + a\nlet share = total / c\nif share > {} then A else B"
    assert changes(old, new.format(1)) == []
    assert changes(old, new.format(2)) == ["1 < r <= 2:  A -> B"]
    assert changes(old, new.format(1).replace("b + a", "b - a"))


CUT = """feature age: integer required
feature score: number
if age < 18 then decline as R01
else if score < {} then refer as R02
else approve
"""


def test_a_moved_cut_is_one_change():
    (change,) = rw.diff(rw.parse(CUT.format(600)), rw.parse(CUT.format(620)))
    assert str(change) == "age >= 18 and 600 <= score < 620:  approve -> refer as R02"
    assert (change.old, change.new) == (rw.Leaf("approve"), rw.Leaf("refer", name="R02"))
    assert (change.example, change.rows) == ({"age": 18, "score": 600}, None)


@pytest.mark.parametrize("test", ["a{0} > 1 and b{0} > 1 and c == {0}", "a{0} > 1"])
def test_one_edit_under_many_rules_is_one_change_and_is_shown_briefly(report, test):
    rules = "".join(f"if {test.format(at)} then decline as R{at}\nelse " for at in range(200))
    old, new = (f"{rules}if score < {cut} then refer else approve" for cut in (600, 620))
    assert len(changes(old, new)) == 1
    status, out, _ = report(old, new)
    assert status == 1
    assert out.startswith("600 <= score < 620 and no earlier rule applies:  approve -> refer\n")


def test_a_new_rule_gives_one_change_for_each_outcome_that_it_takes_from():
    old = "if a > 1 then X else if b > 1 then Y else if c > 1 then X else Y"
    assert len(changes(old, f"if d > 1 then Z else {old}")) == 2


def test_layout_and_counts_are_no_change_but_a_name_is():
    old = "match k case a, b then X [X: 1] else Y [Y: 2]"
    assert changes(old, "if k == b then X else if not k != a then X else Y") == []
    assert changes(old, "if k in {a, b} then X as R1 else Y") == ["k in {a, b}:  X -> X as R1"]
    assert changes("always 1", "always true") == ["always:  1 -> true"]


def test_turning_a_test_round_moves_the_missing_and_the_unseen():
    assert changes("if x > 1 then A else B", "if x <= 1 then B else A") == ["x is missing:  B -> A"]
    old, new = (
        f"feature k: {{a, b, ...}} required\nif k == {r}"
        for r in ("a then A else B", "b then B else A")
    )
    assert changes(old, new) == ["k not in {a, b}:  B -> A"]


def test_a_changed_let_is_two_numbers():
    old, new = (rw.parse(f"let r = x / {n}\nlet s = r + 1\nif s > 5 then A else B") for n in (2, 4))
    (shown,) = rw.diff(old, new)
    assert str(shown).startswith("`s (old)` > 5 and ")
    assert (rw.predict_one(old, shown.example), rw.predict_one(new, shown.example)) == ("A", "B")


def test_only_inputs_that_both_versions_accept_are_compared(report):
    old = "feature n: integer 18..\nif n > 60 then A else B"
    new = "feature n: integer 0..\nif n > 60 or n < 18 then A else B"
    assert changes(old, new) == []
    assert report(old, new)[:2] == (
        1,
        "- feature n: integer 18..\n+ feature n: integer 0..\n\n"
        "No decision changes for any input that both versions accept.\n",
    )


@pytest.mark.parametrize(("before", "after"), [("1", '"1"'), ("fixed", "Fixed")])
def test_a_retyped_or_respelt_value_is_a_change_without_an_example(before, after):
    old, new = (rw.parse(f"if k == {value} then A else B") for value in (before, after))
    assert [change.example for change in rw.diff(old, new)] == [None, None]


def test_numbers_within_the_tolerance_are_the_same():
    old, new = "if x > 0 then 1 else 5", "if x > 0 then 1.1 else 5.2"
    assert changes(old, new, tolerance=0.1) == ["x <= 0 or x is missing:  5 -> 5.2"]
    for bad in -1, float("nan"), "1", None:
        with pytest.raises(rw.RulewoodError, match="tolerance"):
            changes(old, new, tolerance=bad)


def test_targets_are_matched_by_name():
    first, second = "target p: {A, B}\n", "target q: number\n"
    old = f"{first}{second}if x > 0 then (A, 1) else (B, 2)"
    new = f"{second}{first}if x > 0 then (3, A) else (2, B)"
    assert changes(old, new) == ["x > 0:  (A, 1) -> (3, A)"]


def test_data_gives_rows_swaps_and_rates(report, tmp_path):
    rows = "age,score,status\n30,610,bad\n30,605,good\n30,601,\n30,700,good\n9,610,bad\n"
    (tmp_path / "d.csv").write_text(rows)
    options = "--data", "d.csv", "--target", "status", "--positive", "bad"
    found = json.loads(report(CUT.format(600), CUT.format(620), *options, "--json").out)
    assert [(c["rows"], c["rate"], c["new"]["line"]) for c in found["changes"]] == [(3, 0.5, 4)]
    assert {"old": "approve", "new": "refer", "rows": 3, "rate": 0.5} in found["swaps"]
    assert "(3 of 5 rows, 50.0% bad)" in report(CUT.format(600), CUT.format(620), *options).out


def test_the_largest_changes_come_first(report):
    old = "".join(f"if x > {40 - at} then {at} else " for at in range(30)) + "-1"
    lines = report(old, "always 99", "--limit", "2").out.splitlines()
    assert lines[0] == "x > 40:  0 -> 99"
    assert "29 more" in lines[-1]


def test_too_many_regions_are_abridged_in_a_report_and_refused_in_full(report, cli, monkeypatch):
    monkeypatch.setattr(comparison, "_READABLE_REGIONS", 100)
    monkeypatch.setattr(comparison, "_MOST_REGIONS", 100)

    def steps(name, base):
        rules = (
            f"if {name} < {at} then {base + at} [n: {900 if at == 77 else 1}]" for at in range(150)
        )
        return "target y: number\n" + " else ".join(rules) + " else -1 [n: 1]"

    status, out, _ = report(steps("a", 0), steps("b", 1000))
    assert (status, out.splitlines()[0]) == (1, "76 <= a < 77 and 76 <= b < 77:  77 -> 1077")
    blobs = [word for name in ("old.rules", "new.rules") for word in (name, "0", "100644")]
    assert "77 -> 1077" in cli("git-diff", "a.rules", *blobs).out
    with pytest.raises(rw.RulewoodError, match="too many"):
        changes(steps("a", 0), steps("b", 1000))


def test_markdown_keeps_values_as_text(report):
    out = report('if `a b` == "<b>|" then A else B', "always B", "--markdown").out
    assert '| `` `a b` == "<b>\\|" `` | `A` | `B` |' in out


def test_versions_can_be_git_revisions(cli, tmp_path, monkeypatch):
    file = tmp_path / "policies" / "p.rules"
    file.parent.mkdir()
    file.write_text(CUT.format(600))
    for words in "init -q", "add .", "-c user.name=t -c user.email=t@example.com commit -qm first":
        subprocess.run(["git", *words.split()], check=True)
    assert cli("diff", "HEAD:policies/p.rules", file).status == 0
    file.write_text(CUT.format(620))
    monkeypatch.chdir(file.parent)
    assert "600 <= score < 620" in cli("diff", "HEAD:p.rules", "p.rules").out
    status, _, err = cli("diff", "HEAD~5:p.rules", "p.rules")
    assert (status, "HEAD~5" in err) == (2, True)
    (tmp_path / "p.rules").write_text(CUT.format(700))
    subprocess.run(["git", "add", "../p.rules"], check=True)
    assert "write :./p.rules" in cli("diff", ":p.rules", "p.rules").err


def test_a_change_has_the_rate_of_an_outcome():
    old, new = (rw.parse(f"if x < {limit} then no else yes") for limit in (1, 5))
    data = {"x": [0, 1, 2, 3, 4, 4, 9], "y": ["bad", "bad", "good", "good", "good", None, "bad"]}
    found = rw.diff(old, new, data, target="y", positive="bad")
    assert (found.positive, [(it.rows, it.rate) for it in found]) == ("bad", [(5, 0.25)])
    assert rw.diff(old, new, data)[0].rate is None
    for given in {"data": data, "target": "y"}, {"data": data, "positive": "bad"}, {"target": "y"}:
        with pytest.raises(rw.RulewoodError, match="a rate needs"):
            rw.diff(old, new, **given)


def test_the_two_forms_of_a_let_stand_side_by_side():
    rules = "feature a: number required\nlet p = a + {}\nfeature d: number required\n"
    rules += "if p < 60 then A else if d > 1 then B else C"
    assert changes(rules.format(1), rules.format(2)) == [
        "`p (old)` < 60 and `p (new)` >= 60 and d > 1:  A -> B",
        "`p (old)` < 60 and `p (new)` >= 60 and d <= 1:  A -> C",
    ]
