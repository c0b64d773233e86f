"""The lowered form decides as exact arithmetic does."""

import math
import re
from datetime import date
from decimal import Decimal

import exact
import pytest
from random_programs import agrees, random_program, random_rows

import rulewood as rw
from rulewood.tree.lowering.interpreter import decide, values_of
from rulewood.tree.lowering.lower import lowered_of
from rulewood.tree.lowering.operations import OPERATIONS
from rulewood.tree.lowering.steps import Column, Op, Pick, Slot


def decision(text, **row):
    return decide(rw.parse(text), row)[1][0]


def holds(condition, head="", **row):
    return decision(f"{head} if {condition} then true else false", **row)


def value(formula, head="", **row):
    return decision(f"target t: number {head} always {formula}", **row)


def run_lowered(tree, row):
    """All that an engine has to do."""
    lowered, known = lowered_of(tree), dict(row)

    def work(term):
        if isinstance(term, Pick):
            return work(term.results[exact.Evaluation(term.root, known).leaf().value])
        if isinstance(term, Op):
            operands = list(map(work, term.operands))
            result = math.nan if None in operands else OPERATIONS[term.op](*operands)
            return None if math.isnan(result) else float(result)
        found = known[term.name] if isinstance(term, Column | Slot) else term
        return (found - date(1970, 1, 1)).days if isinstance(found, date) else found

    for step in lowered.steps:
        known[step.name] = work(step.term)
    leaf = exact.Evaluation(lowered.root, known).leaf()
    at = [one is leaf for one in rw.leaves(lowered.root)].index(True)
    return tuple(map(work, lowered.results[at]))


def test_random_programs_decide_as_fractions_do():
    rows = ties = 0
    for seed in range(150):
        tree = random_program(seed)
        for row in random_rows(tree, seed, 20):
            evaluation = exact.Evaluation(tree, row)
            wanted, given = evaluation.decision(), decide(tree, row)[1]
            assert run_lowered(tree, row) == given
            if not evaluation.is_free:
                assert agrees(given if given[1:] else given[0], wanted), (seed, row)
                rows, ties = rows + 1, ties + bool(evaluation.ties)
    assert rows > 2950
    assert ties > 300


def test_lowered_conditions_are_unknown_where_the_written_ones_are():
    for seed in range(60):
        tree = random_program(seed)
        written = [node.condition for node in rw.walk(tree) if isinstance(node, rw.If)]
        for row in random_rows(tree, seed, 3, missing=0.3):
            evaluation = exact.Evaluation(tree, row)
            wanted = list(map(evaluation.truth, written))
            assert evaluation.is_free or values_of(tree, written, row) == wanted


def test_every_basket_worth_fifty_ships_free():
    tree = rw.parse("let net = price - voucher if net >= 50 then free else charged")
    for cents in range(5000):
        row = {"price": (cents + 5000) / 100, "voucher": cents / 100}
        assert decide(tree, row)[1] == ("free",)
        assert decide(tree, row | {"voucher": (cents + 1) / 100})[1] == ("charged",)


def test_every_half_cent_is_rounded_away_from_zero():
    tree = rw.parse("target t: number always round(x * 0.1, 2)")
    for cents in range(-3005, 3005, 10):
        wanted = (abs(cents) + 5) // 10 * (1 if cents > 0 else -1) / 100
        assert decide(tree, {"x": cents / 100})[1] == (wanted,)


@pytest.mark.parametrize(
    ("formula", "row", "wanted"),
    [
        ("a + b", (0.1, 0.2), 0.3),
        ("0.1 + 0.2", (0, 0), 0.3),
        ("a - b", (1000000.10, 1000000), 0.1),
        ("a - b", (2**53 - 1, 2), 2**53 - 3),
        ("a / b", (1, 3), 0.33333333333333),
        ("a", (0.30000000000000004, 0), 0.30000000000000004),
        ("-2 ** 2", (0, 0), -4),
        ("a ** b ** 2", (2, 3), 512),
        ("a ** -b", (2, 2), 0.25),
        ("a ** b", (0, 0), 1),
        ("round(a)", (-2.5, 0), -3),
        ("round(a)", (0.49999999999999994, 0), 0),
        ("round(a, 2)", (1.005, 0), 1.01),
        ("round(a, 2)", (100000000000.003, 0), 100000000000),
        ("round(a, -2)", (250, 0), 300),
        ("floor(a / b)", (0.3, 0.1), 3),
        ("ceil(a * b)", (1.1, 100), 110),
        ("min(a, b)", (1e15, 0.5), 0.5),
        ("a / b", (1, 0), None),
        ("1 / (a + b - 0.3)", (0.1, 0.2), None),
        ("min(a * a, 1)", (1e200, 0), None),
        ("1 / (a * a)", (1e200, 0), None),
        ("max(a, b)", (1, None), None),
        ("b ** 0", (1, None), None),
        ("a ** b", (-8, 0.5), None),
        ("a ** b", (10, 400), None),
        ("a", (math.inf, 0), None),
        ("missing", (0, 0), None),
    ],
)
def test_computed_decisions(formula, row, wanted):
    assert value(formula, a=row[0], b=row[1]) == wanted


@pytest.mark.parametrize(
    ("condition", "row", "wanted"),
    [
        ("a > b", (0.30000000000000004, 0.3), True),
        ("a > b", (2**53 + 1, 2**53), True),
        ("a > b + 1", (math.inf, 0.5), True),
        ("a - b > 0", (2**52 + 1.0, 2.0**52), True),
        ("a - b >= 0.1", (2.0**50, 2.0**50), False),
        ("a * b > 4e15", (4e15 + 1, 1), True),
        ("a - b > 0", (100000000000.01, 100000000000), True),
        ("a + b > 0.3", (0.1, 0.2), False),
        ("a + b > 0.3", (0.1, 0.200000000001), True),
        ("a / b == 3", (0.3, 0.1), True),
        ("a == 0.1 + 0.2", (0.3, 0), True),
        ("a / 3 == 1 / 3", (1, 0), True),
    ],
)
def test_the_margin_makes_ties_and_nothing_else(condition, row, wanted):
    assert holds(condition, a=row[0], b=row[1]) is wanted


def test_a_size_that_overflows_does_not_make_everything_equal():
    row = {"a": 1.5e308, "b": 1e308}
    assert holds("a - b > 0 and a - b == 5e307 and a - b < b and (a - b) / 3 != 0", **row)
    assert value("b / (a - b)", **row) == 2


def test_sizes_are_carried_through_lets():
    head = "let net = a - b let share = net * 3 let same = if a > 0 then share else 0"
    assert holds("same == 0.3", head, a=1000000.1, b=1000000)


def test_dates_count_in_days():
    head = "feature opened: date feature closed: date"
    row = {"opened": date(2024, 2, 27), "closed": date(2024, 3, 1)}
    assert value("closed - opened", head, **row) == 3
    tree = rw.parse(f"{head} let due = max(opened + 30, 2024-03-01) always Y")
    assert values_of(tree, [rw.col("due"), rw.col("due") > rw.col("closed")], row) == [
        date(2024, 3, 28),
        True,
    ]


def test_ordered_numbers_follow_their_declared_order():
    assert holds("rating > 5", "feature rating: {5 < 3 < 1}", rating=1)


def test_an_assert_may_compute_with_the_target():
    tree = rw.parse("target tax: number assert tax == x * 0.07 always x * 0.07")
    for x in (0.1, 1234.56, 1 / 3):
        row = {"x": x, "tax": decide(tree, {"x": x})[1][0]}
        assert values_of(tree, [tree.asserts[0].conclusion], row) == [True]


def test_plain_rules_are_their_own_lowered_form():
    tree = rw.parse("let idle = a + 1 if a > 1 and not b in {x, y} then Y else N")
    assert lowered_of(tree).root is tree.root
    assert lowered_of(tree).steps == ()


def test_a_let_costs_the_same_however_often_it_is_tested():
    rules = " ".join(f"if net > {limit} then {limit} else" for limit in range(100))
    assert len(lowered_of(rw.parse(f"let net = a - b {rules} 0")).steps) <= 3


def test_long_chains_of_lets_and_of_rules():
    lets = " ".join(f"let v{n + 1} = v{n} + v{n} - v{n} + 1" for n in range(1500))
    rules = " ".join(f"if x == {n} then {n} else" for n in range(3000))
    head = f"feature x: integer let v0 = {rules} -1 {lets}"
    assert value("v1500", head, x=2999) == 4499


@pytest.mark.parametrize(
    "step", ["x / (x + 1)", "(x + 2 / x) / 2", "x * x / x", "(x - 0.01) / (x + 0.01) + 0.3"]
)
def test_a_long_chain_of_quotients_loses_no_divisor(step):
    lets = [f"let x{n + 1} = {step.replace('x', f'x{n}')}" for n in range(40)]
    tree = rw.parse("\n".join(["target t: number", "let x0 = a - b", *lets, "always x40"]))
    row, x = {"a": 100.7, "b": 100.1}, Decimal("0.6")
    for _ in lets:
        x = eval(re.sub(r"[\d.]+", r"Decimal('\g<0>')", step), {"Decimal": Decimal, "x": x})
    assert rw.predict_one(tree, row) == pytest.approx(float(x), rel=1e-9)
    assert rw.predict(tree, [row])[0] == decide(tree, row)[1][0] == rw.predict_one(tree, row)
