"""Every runnable export computes as pencil and paper do, in the real program that runs it."""

import itertools
import math
import sys
from datetime import date

import polars as pl
import pytest
from convert.consumers import assert_agrees, assert_exact

import rulewood as rw

INF, NAN, LARGEST = math.inf, math.nan, sys.float_info.max
FEWER = {"spark": 12, "clickhouse": 30, "java": 25, "polars": 30}


def test_random_programs(consumer):
    assert_exact(consumer, range(FEWER.get(consumer.name, 60)))


def decided(consumer, text, **columns):
    return consumer.answers([rw.parse(text)], pl.DataFrame(columns))[0]


def test_money_adds_up(consumer):
    texts = [
        "if price - voucher >= 50 then 0 else 4.95",
        "target t: number\nalways price - voucher",
        "target t: number\nalways round((price - voucher) * 0.0535, 2)",
        "target t: integer\nif price > 1 then floor(price - voucher) else missing",
    ]
    frame = pl.DataFrame({"price": [64.1, 0.3, 1000000.1, None], "voucher": [14.1, 0.2, 1e6, 1]})
    found = consumer.answers(list(map(rw.parse, texts)), frame)
    assert found == [
        [0, 4.95, 4.95, 4.95],
        [50, 0.1, 0.1, None],
        [2.68, 0.01, 0.01, None],
        [50, None, 0, None],
    ]
    assert type(found[3][0]) is (float if consumer.name.endswith("script") else int)


def test_chained_quotients_keep_their_digits(consumer):
    steps = [f"let r{n + 1} = r{n} / (r{n} + 1)" for n in range(10)]
    head = "\n".join(["target t: number", "let r0 = (a - b) * (b - c)", *steps])
    texts = [f"{head}\nalways r10", f"{head}\nif r10 == 0.05 then 1 else 0"]
    frame = pl.DataFrame({"a": [10.2, 10.1], "b": [10.0, 10.1], "c": [9.5, 9.5]})
    assert consumer.answers(list(map(rw.parse, texts)), frame) == [[0.05, 0], [1, 0]]


def test_no_result_is_minus_zero(consumer):
    trees = [rw.parse(f"target t: number\nalways {it}") for it in ("round(x)", "ceil(x)", "x * 0")]
    for (found,) in consumer.answers(trees, pl.DataFrame({"x": [-0.2]})):
        assert (found, math.copysign(1, found)) == (0, 1)


def test_powers(consumer):
    numbers = [-8.0, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0, 3.0, 1024.0, -2000.0, 1e300, INF, NAN, None]
    frame = pl.DataFrame(itertools.product(numbers, repeat=2), ["a", "b"], orient="row")
    frame = consumer.storable(frame)
    formulas = "a ** b", "a ** 0.5", "a ** 12", "2 ** b", "0 ** b", "a ** 0", "a ** -1"
    trees = [rw.parse(f"target t: number\nalways {formula}") for formula in formulas]
    for tree, found in zip(trees, consumer.answers(trees, frame), strict=True):
        expected = [rw.predict_one(tree, row) for row in frame.to_dicts()]
        assert [it is None for it in found] == [it is None for it in expected], str(tree)
        assert [it or 0 for it in found] == pytest.approx([it or 0 for it in expected], rel=1e-13)


@pytest.mark.parametrize("op", "+-*/")
def test_arithmetic_at_the_ends_of_float64(consumer, op):
    sizes = [0.0, 5e-324, 2.5e-323, 1e-300, 2.0**-537, 2.0**-538, 2.0**-51, 0.1, 0.5, 1.0, 2.0, 3.0]
    sizes += [49.0, 2.0**512, 2.0**970, 2.0**1023, 1e300, LARGEST, INF]
    beside = [math.nextafter(x, to) for x in (0.5, 2.0**512, 2.0**-538) for to in (0, INF)]
    numbers = [*sizes, *beside, -0.0, -1.0, -LARGEST, -INF, NAN, None]
    frame = pl.DataFrame(itertools.product(numbers, repeat=2), ["a", "b"], orient="row")
    text = "let v = {}\nif v is missing then 0 else if v > 1e308 then 1 else if v > 0 then 2 else "
    text += "if v == 0 then 3 else 4"
    formulas = [f"a {op} b", f"a {op} 1e300", f"1e-300 {op} -b", f"1 / (a {op} b)", f"a {op} 0"]
    formulas += [f"round(a {op} b)"]
    assert_agrees(consumer, [rw.parse(text.format(formula)) for formula in formulas], frame)


def test_columns_compare_with_each_other_exactly(consumer):
    pairs = {
        "number": [2**53, 2**53 + 1, -5, None],
        "number -9..9": [-0.0, 0.0, 0.1, NAN, None],
        "date": [date(1950, 1, 1), date(2024, 1, 31), None],
        "text": ["a", "A", "a ", "á", None],
        "boolean": [True, False, None],
    }
    for domain, values in pairs.items():
        frame = pl.DataFrame(itertools.product(values, repeat=2), ["a", "b"], orient="row")
        tests = ["a == b", "a != b", "(a == b) is missing"]
        tests += ["a < b", "not a <= b", "max(a, b) == a"] * (domain[0] in "nd")
        head = f"feature a: {domain}\nfeature b: {domain}\n"
        assert_agrees(consumer, [rw.parse(f"{head}if {it} then Y else N") for it in tests], frame)


def test_dates_far_from_today(consumer):
    days = [date(1901, 1, 1), date(1969, 12, 31), date(2200, 1, 1), None]
    tests = "d < 1950-01-01", "d < 9999-12-31", "d > 1800-01-01", "d + 1 == 1970-01-01"
    trees = [rw.parse(f"if {test} then Y else N") for test in tests]
    trees.append(rw.parse("target t: integer\nalways 2024-01-31 - d"))
    trees[-1] = rw.Tree(trees[-1].root, [*trees[-1].targets, rw.Feature("d", rw.Range("date"))])
    assert_agrees(consumer, trees, pl.DataFrame({"d": days}))


def test_no_decision_of_any_type(consumer):
    texts = [f"if x > 0 then {value} else missing" for value in ("a", "1.5", "true")]
    texts += [
        "target t: {a, b}\nif x > 0 then missing else missing",
        "target t: number\nalways missing",
    ]
    found = consumer.answers(list(map(rw.parse, texts)), pl.DataFrame({"x": [1, 0]}))
    assert found == [["a", None], [1.5, None], [True, None], [None, None], [None, None]]


def chained_lets(count):
    lets = "".join(f"let v{n + 1} = v{n} / 4 + max(v{n}, 0.1) * 0.7\n" for n in range(count))
    return rw.parse(
        f"{lets}if v{count} > 0.2 then high else if v{count} is missing then none else low"
    )


def test_lets_on_lets_and_long_sums(consumer):
    shorter = 3 if consumer.name == "clickhouse" else 1  # which is slow to plan
    nested = "v0"
    for _ in range(70 // shorter):
        nested = f"1 + lets / ({nested})"
    points = " + ".join(
        f"{n / 10} * v0 + (if lets > {n / 20} then {n} else 0)" for n in range(1, 16)
    )
    trees = [
        chained_lets(40 // shorter),
        rw.parse(f"let V0 = {nested}\nif V0 > 1.7 then high else low"),
        rw.parse(f"target t: number\nlet score = {points}\nif score > 100 then score else missing"),
    ]
    frame = pl.DataFrame({"v0": [0.0, 1e-30, 3, -1, None], "lets": [1.0, 1, 2, 2, 2]})
    assert_agrees(consumer, trees, frame)


def test_a_long_sub_decision(consumer):
    rules = "".join(f"if x < {n} then x * {n} else " for n in range(1, 300))
    tree = rw.parse(f"target t: number\nlet v = {rules}missing\nif v > 9 then v + 0.1 else 0")
    assert_agrees(consumer, [tree], pl.DataFrame({"x": [0.5, 3.5, 298.1, 300, None]}))


def test_polars_takes_hundreds_of_lets():
    frame, tree = pl.DataFrame({"v0": [0.0, 3e9, None]}), chained_lets(200)
    assert frame.select(rw.to_polars(tree)).to_series().to_list() == list(rw.predict(tree, frame))


@pytest.mark.parametrize("engine", ["in-memory", "streaming"])
def test_polars_takes_a_feature_and_a_formula_for_each_rule(engine):
    tests = [f'f{n} / 3 > 2 and t{n} == "a"' if n % 4 else f"f{n} > 7" for n in range(80)]
    rules = [f"if {test} then f{n} + {n}\nelse " for n, test in enumerate(tests)]
    tree = rw.parse(f"target y: number\n{''.join(rules)}0")
    columns = {f"f{n}": [9.0 if row == n else None for row in range(81)] for n in range(80)}
    frame = pl.DataFrame(columns | {f"t{n}": ["a"] * 81 for n in range(80)})
    found = frame.lazy().select(rw.to_polars(tree)).collect(engine=engine)
    assert found.to_series().to_list() == [*range(9, 89), 0]
