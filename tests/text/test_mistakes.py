import pytest
from random_trees import random_tree

import rulewood as rw
from rulewood.text.diagnostics import render
from rulewood.text.mistakes import mistakes, require_runnable

HEAD = """target t: {yes, no}
feature age: integer 0..120
feature job: {fixed, temp}
feature city: {Oslo, Lima, ...}
"""
DATES = "feature a: date feature b: date "
PURPOSE = HEAD + "outcome status: {bad, good} "
AMOUNT = "target t: number feature x: number feature job: {a, b} "


def branch(condition):
    return f"if {condition} then yes else no"


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        (HEAD + branch("agee > 1"), "unknown-feature", "did you mean `age`"),
        (HEAD + branch("t == yes"), "unknown-feature", "is a target"),
        (HEAD + "assert zzz > 1 always yes", "unknown-feature", "feature zzz: number"),
        (HEAD + "assert T == yes always yes", "unknown-feature", "the target `t`"),
        ("feature s: text assert g != U always U", "unknown-feature", "`target g: {U}`"),
        ("feature s: text assert g > 0 always 1.5", "unknown-feature", "`target g: number`"),
        ("feature s: text assert g > 0 always U", "unknown-feature", "feature g: number"),
        (HEAD + "let a = agee + 1 always yes", "unknown-feature", "did you mean `age`"),
        ("let a = b let b = 1 always yes", "unknown-feature", "before it is defined"),
        ("let a = a + 1 always yes", "unknown-feature", "before it is defined"),
        ("target t: number let a = t always 1", "unknown-feature", "is a target"),
        (HEAD + branch("job in {temp, Fixed}"), "unknown-value", "did you mean `fixed`"),
        (HEAD + "match job case tmep then yes else no", "unknown-value", "did you mean `temp`"),
        (HEAD + "always other", "unknown-value", "`yes`, `no`"),
        (HEAD + "always yes [yse: 1]", "unknown-value", "did you mean `yes`"),
        (HEAD + "assert t != yse always yes", "unknown-value", "did you mean `yes`"),
        ("target t: {0, 1} always true", "unknown-value", "`true`"),
        ("target t: {a, b} weighted [c: 2] always a", "unknown-value", "`c`"),
        (HEAD + branch('age > "18"'), "type-mismatch", "without quotes"),
        (HEAD + branch("age == null"), "type-mismatch", "is missing"),
        (HEAD + branch("job == 1"), "type-mismatch", '"1"'),
        (HEAD + branch("job > fixed"), "type-mismatch", "order"),
        (branch("x > true"), "type-mismatch", "order"),
        (branch('x == 1 or x == "1"'), "type-mismatch", "first tested here"),
        (branch("x in {1, true}"), "type-mismatch", "`true`"),
        (branch("1 < x < 2024-01-31"), "type-mismatch", "a date"),
        (HEAD + "let a = job + 1 always yes", "type-mismatch", "computes with numbers"),
        ("let a = x + 1 " + branch("x == p"), "type-mismatch", "used as a number here"),
        ("let a = x + 1 " + branch("a == p"), "type-mismatch", "`a` is a number"),
        ("feature x: {1, a} always yes", "type-mismatch", "mix types"),
        ("feature x: {} always yes", "type-mismatch", "no values"),
        ("feature x: number 5..1 always yes", "type-mismatch", "lower bound first"),
        ("feature x: integer 0.2..0.8 always yes", "type-mismatch", "no value"),
        ("feature x: date 1..2 always yes", "type-mismatch", "2024-01-01"),
        ("target t: number weighted [a: 1] always 1", "type-mismatch", "no classes"),
        ('target t: number always "high"', "type-mismatch", "fixed number"),
        ("target t: number always 1 [a: 1]", "type-mismatch", "`n` and `sd`"),
        (HEAD + "always (yes, no)", "type-mismatch", "1 target"),
        (HEAD + "always yes [] []", "type-mismatch", "2 brackets"),
        ("if x > 1 then (a, b) else c", "type-mismatch", "first leaf gives 2"),
        ("if x > 1 then 1 else high", "type-mismatch", "mix types"),
        ("assert prediction == a always 1", "type-mismatch", "`prediction` is a number"),
        (HEAD + "let age = 1 always yes", "duplicate-name", "first declared here"),
        ("always a [a: 1, a: 2]", "duplicate-name", "twice"),
        ("if x > 1 then ? else no", "hole", "--start"),
        ("let a = if a > 1 then 1 else 0 always yes", "unknown-feature", "uses itself"),
        ("let y = log(x) always yes", "unknown-function", "`floor`"),
        ("if x then yes (manual) else no", "unknown-function", "double quotes"),
        ("let y = sqrt(x) always yes", "unknown-function", "** 0.5"),
        ("let y = flor(x) always yes", "unknown-function", "did you mean `floor`"),
        ("let y = max(x) always yes", "operand-count", "2 or more"),
        ("let y = abs(x, 1) always yes", "operand-count", "1 operand"),
        ("let y = round() always yes", "operand-count", "round(x, 2)"),
        ("let y = round(x, 0.5) always yes", "type-mismatch", "whole number"),
        (HEAD + branch("age"), "type-mismatch", "alone it is not a test"),
        (HEAD + branch("age + 1"), "type-mismatch", "alone it is not a test"),
        (HEAD + branch("job == fixed or temp"), "unknown-feature", "x in {a, b}"),
        (HEAD + branch("age == job"), "type-mismatch", "`job` is text"),
        (HEAD + branch("job < city"), "type-mismatch", "ordered set"),
        (HEAD + branch("age in job"), "type-mismatch", "takes a set"),
        (HEAD + "let EU = {a} " + branch("city in EUU"), "unknown-feature", "did you mean `EU`"),
        (HEAD + "let EU = {a} " + branch("city == EU"), "type-mismatch", "`x in EU`"),
        (HEAD + "let EU = {a} " + branch("age in EU"), "type-mismatch", "`a` is text"),
        ("let EU = {a, 1} always yes", "type-mismatch", "mix types"),
        ("feature f: boolean let n = f + 1 always yes", "type-mismatch", "(if f then 1 else 0)"),
        (DATES + "let n = a + b always yes", "type-mismatch", "cannot be added"),
        (DATES + "let n = 1 - b always yes", "type-mismatch", "is not a date"),
        (DATES + "let n = a * 2 always yes", "type-mismatch", "number of days"),
        (DATES + "let n = a + 0.5 always yes", "type-mismatch", "whole days"),
        (DATES + "let n = max(a, 0) always yes", "type-mismatch", "is a date"),
        (DATES + branch("a - b > b"), "type-mismatch", "number of days"),
        ("let t = if x then 1 else high always yes", "type-mismatch", "mix types"),
        ("let t = if x then 1 else ? always yes", "type-mismatch", "cannot have a `?`"),
        ("let t = if x then a [a: 1] else b always yes", "type-mismatch", "cannot have counts"),
        (HEAD + "always age + 1", "type-mismatch", "has classes"),
        ("if x > 1 then x * 2 else x", "type-mismatch", "`target t: number`"),
        ("target t: integer always x / 2", "type-mismatch", "`round`"),
        ("target t: integer always 2.5", "type-mismatch", "whole number"),
        ("target t: number always (x > 1)", "type-mismatch", "true or false"),
        ("target t: number 5..1 always 1", "type-mismatch", "lower bound first"),
        ("feature g: {A < B, ...} " + branch("g > C"), "unknown-value", "`A`, `B`"),
        (PURPOSE + "payoff yse [bad: 1] always yes", "unknown-value", "did you mean `yes`"),
        (PURPOSE + "payoff yes [badd: 1] always yes", "unknown-value", "did you mean `bad`"),
        (PURPOSE + "payoff yes [] payoff yes [] always yes", "duplicate-name", "`payoff yes`"),
        (HEAD + "payoff yes [bad: 1] always yes", "unknown-value", "needs an outcome"),
        (HEAD + "budget maybe <= 5% always yes", "unknown-value", "not a class"),
        (HEAD + "budget yes <= 5 always yes", "type-mismatch", "500%"),
        ("budget yes <= 5% always yes", "type-mismatch", "declare one target"),
        (HEAD + "budget yes <= 5% budget no <= 90% always no", "impossible-budgets", "`budget no"),
        (HEAD + "budget yes >= 50% budget no >= 51% always no", "impossible-budgets", "loosen"),
        (HEAD + "budget yes >= 9% budget yes <= 5% always no", "impossible-budgets", "loosen"),
        (PURPOSE + "always yes [yes: 1]", "unknown-value", "`bad`, `good`"),
        (PURPOSE + branch("status == bad"), "unknown-feature", "is the outcome"),
        (PURPOSE + "outcome other: {a} always yes", "duplicate-name", "one outcome"),
        ("target t: {a} weighted [a: 2] outcome o: {x} always a", "type-mismatch", "true rows"),
        (HEAD + "assert t rises with age always yes", "type-mismatch", "classes of `t` have no"),
        (AMOUNT + "assert t falls with job always 1", "type-mismatch", "values of `job` have no"),
        (AMOUNT + "assert t rises with jbo always 1", "unknown-feature", "did you mean `job`"),
        (AMOUNT + "assert u rises with x always 1", "unknown-feature", "not a target"),
        (AMOUNT + "let y = x assert t rises with y always 1", "unknown-feature", "not a feature"),
    ],
)
def test_errors_parse_and_format_but_do_not_run(text, code, words):
    tree = rw.parse(text)
    assert rw.parse(rw.fmt(text)) == tree
    [finding] = mistakes(tree)
    assert (finding.code, finding.severity) == (code, "error")
    assert words in render(tree, finding)
    with pytest.raises(rw.RulewoodError, match=code):
        require_runnable(tree)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (HEAD + branch("city == Olso"), "unknown-value"),
        ("assert prediction != maybe " + branch("x > 1"), "unknown-value"),
        ("if x > 1 then a as R else b as R", "duplicate-name"),
        ("let risk = if x then high else low " + branch("risk == hgh"), "unknown-value"),
        ('target t: {ok, "missing"} always missing', "ambiguous-name"),
    ],
)
def test_warnings_still_run(text, code):
    tree = rw.parse(text)
    assert [(finding.code, finding.severity) for finding in mistakes(tree)] == [(code, "warning")]
    require_runnable(tree)


def test_valid_trees_have_no_errors():
    for seed in range(200):
        assert [f for f in mistakes(random_tree(seed)) if f.severity == "error"] == []


def test_holes_can_be_allowed():
    require_runnable(rw.parse("if x > 1 then ? else no"), holes=True)
    with pytest.raises(rw.RulewoodError, match="maybe"):
        require_runnable(rw.parse(HEAD + "if age > 1 then ? else maybe"), holes=True)


def test_all_are_reported_in_order_and_placed():
    tree = rw.parse(HEAD + "if agee > 1 then yse\nelse if job == tmep then ?\nelse no", "a.rules")
    found = mistakes(tree)
    assert [(finding.line, finding.code) for finding in found] == [
        *[(5, "unknown-feature"), (5, "unknown-value"), (6, "unknown-value"), (6, "hole")]
    ]
    assert render(tree, found[2]).split("\n") == [
        "a.rules:6:9: error[unknown-value]: `tmep` is not a value of `job`",
        "  3 | feature job: {fixed, temp}",
        "    | -------------------------- declared here",
        "  6 | else if job == tmep then ?",
        "    |         ^^^^^^^^^^^",
        "help: did you mean `temp`? If not, add it to the declaration of `job`",
    ]


def test_a_tree_built_in_python_has_findings_without_places():
    tree = rw.Tree(rw.If(rw.col("x") > "a", "Y", "N"))
    [finding] = mistakes(tree)
    assert finding.line is None
    assert render(tree, finding).startswith("error[type-mismatch]: ")


@pytest.mark.parametrize(
    "text",
    [
        "let c = if x > 1 then CODE else 5\nif c == 110101199003077776 then A else B",
        "target t: integer\nif x > 1 then CODE else missing",
        "target t: integer\nif x > 1 then CODE else round(x)",
    ],
)
def test_a_long_code_is_refused_where_it_would_be_rounded(text):
    tree = rw.parse(text.replace("CODE", "110101199003077777"))
    with pytest.raises(rw.RulewoodError, match="`110101199003077777` has more digits"):
        rw.predict(tree, {"x": [2]})


def test_an_integer_target_of_plain_numbers_keeps_a_long_code():
    tree = rw.parse("target t: integer\nif x > 1 then 110101199003077777 else 5")
    assert rw.predict(tree, {"x": [2, 0]}).tolist() == [110101199003077777, 5]


def test_a_date_with_short_parts_is_told_its_form():
    (found,) = rw.check(rw.parse("feature t: date\nif t > 2024-1-5 then A else B"))
    assert "two-digit month and day" in found.remedy


def test_a_let_keeps_a_long_code_and_a_number_target_rounds_it():
    code = 110101199003077777
    named = rw.parse(f"let c = {code}\nif x == c then A else B")
    assert rw.predict(named, {"x": [code, code - 1]}).tolist() == ["A", "B"]
    amount = rw.parse(f"target t: number\nif x > 1 then {code} else 5")
    assert rw.predict(amount, {"x": [2, 0]}).tolist() == [float(code), 5]
