"""`cases` writes a table that `test` passes, and that a slip in the rules does not."""

import random

import exact
import pytest
from attrs import evolve
from random_programs import random_program
from random_trees import random_tree

import rulewood as rw

POLICY = """\
target decision: {approve, refer, decline}
feature age: integer 0..120 required
feature job: {fixed, temp, none}
feature income: number 0..

if age < 18 then decline as Minor
else if job == none or income <= 1000.5 then refer as Thin
else approve
"""
OTHER_OPERATORS = {"<": "<=", "<=": "<", ">": ">=", ">=": ">", "==": "!=", "!=": "=="}


def quiet(function, *arguments):
    return function(*arguments, on_note=lambda _: None)


def slipped(test, rng):
    """One test with another operator, limit or value."""
    if isinstance(test, rw.In):
        fewer = len(test.values) > 1 and rng.random() < 0.7
        return evolve(test, values=test.values[1:]) if fewer else ~test
    if isinstance(test, rw.Between):
        return evolve(test, high_op=OTHER_OPERATORS[test.high_op])
    if not isinstance(test, rw.Compare):
        return ~test
    if type(test.value) in (int, float) and rng.random() < 0.5:
        return evolve(test, value=test.value + rng.choice([-1, 1, 0.5, -10]))
    return evolve(test, op=OTHER_OPERATORS[test.op])


def with_a_slip(tree, rng):
    parts, ends = [], rw.leaves(tree)
    rw.map_tests(tree, lambda test: parts.append(test) or test)
    if not parts or rng.random() < 0.25:
        end, value = rng.choice(ends), rng.choice(ends).value
        return rw.map_leaves(tree, lambda leaf: value if leaf is end else leaf)
    turns = iter(range(-rng.randrange(len(parts)), len(parts)))
    return rw.map_tests(tree, lambda test: test if next(turns) else slipped(test, rng))


def test_cases_catch_nearly_every_slip_that_changes_a_decision():
    caught = []
    for seed in range(60):
        rng, tree = random.Random(seed), random_tree(seed, depth=3, lets=False, counts=False)
        table = quiet(rw.cases, tree)
        assert quiet(rw.test, tree, table).passed, seed
        decisions = table.drop("rule", strict=False)
        for _ in range(8):
            other = with_a_slip(tree, rng)
            if any(it.severity == "error" for it in rw.check(other)):
                continue
            if any(it.old.value != it.new.value for it in rw.diff(tree, other)):
                caught.append(not quiet(rw.test, other, decisions).passed)
    assert len(caught) > 150
    assert sum(caught) / len(caught) >= 0.95


@pytest.mark.parametrize("seed", range(6))
def test_cases_for_formulas_expect_the_exact_decision(seed):
    tree = random_program(seed, small=True, linear=True, depth=2, targets="c")
    table = quiet(rw.cases, tree)
    blank = dict.fromkeys(feature.name for feature in tree.features)
    for row in table.rows(named=True):
        expected = row.pop(tree.targets[0].name)
        assert exact.decide(tree, blank | row) == expected
    assert quiet(rw.test, tree, table).passed


def test_both_sides_of_each_limit_and_each_part_alone():
    rows = rw.cases(rw.parse(POLICY)).rows(named=True)
    assert {17, 18} <= {row["age"] for row in rows}
    adults = [row for row in rows if row["age"] >= 18]
    assert any(row["income"] == 1000.5 and row["job"] != "none" for row in adults)
    assert any(1000.5 < (row["income"] or 0) < 1001 and row["job"] != "none" for row in adults)
    assert any((row["income"] or 0) > 1000.5 and row["job"] == "none" for row in adults)
    assert any(row["income"] is None for row in adults)
    assert len(rows) < 20


@pytest.mark.parametrize("name", ["loans", "income-tax", "curb65", "vacation-days", "loan-chain"])
@pytest.mark.parametrize("file", ["cases.csv", "cases.xlsx"])
def test_written_cases_pass(cli, examples, name, file):
    assert cli("cases", examples / f"{name}.rules", "-o", file).status == 0
    ran = cli("test", examples / f"{name}.rules", file)
    assert (ran.status, "all passed" in ran.out, "no case reaches" in ran.out) == (0, True, False)


def test_a_mismatch_shows_the_row_both_answers_and_the_path(cli, tmp_path):
    (tmp_path / "p.rules").write_text(POLICY)
    (tmp_path / "c.csv").write_text(
        "age,job,income,decision\n30,fixed,900,approve\n40,temp,,approve\n"
    )
    ran = cli("test", "p.rules", "c.csv")
    assert ran.status == 1
    for words in "expected approve, but got refer (Thin)", "income = 900", "age < 18", "Minor":
        assert words in ran.out
    assert ran.out.endswith("2 cases, 1 failed\n")


def test_the_rule_may_be_expected_too():
    row = {"age": 9, "job": "none", "income": 1, "decision": "decline"}
    assert rw.test(rw.parse(POLICY), [row | {"rule": "Minor"}]).passed
    assert not rw.test(rw.parse(POLICY), [row | {"rule": "Thin"}]).passed
    with pytest.raises(rw.RulewoodError, match="no column `decision`"):
        rw.test(rw.parse(POLICY), [{"age": 9, "job": "none", "income": 1}])


def test_an_expected_value_that_is_no_class_is_pointed_out():
    tree = rw.parse("target d: {approve, decline}\nif x > 0 then decline else approve")
    found = rw.test(tree, {"x": [0], "d": ["approved"]})
    assert '"approved" is no class of `d`. Did you mean `approve`?' in str(found)


def test_whole_numbers_beside_fractions_are_written_without_a_point(cli):
    rules = "if kg <= 2 then 4 else 6.5"
    assert {"2,4", "2.01,6.5"} <= set(cli("cases", "-", stdin=rules).out.splitlines())
    assert "kg <= 2,4\n" in cli("export", "-", "--to", "csv", stdin=rules).out


@pytest.mark.parametrize("other", ["5", "0.5", str(10**22 + 1)])
def test_cases_keep_every_digit_of_a_long_code(other):
    table = rw.cases(rw.parse(f"if x > 1 then 110101199003077777 else {other}"))
    assert set(map(str, table["prediction"])) == {"110101199003077777", other}
