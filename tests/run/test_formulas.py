"""Every engine against exact arithmetic, on the whole language."""

import json
from functools import partial

import exact
import numpy as np
import pandas as pd
import polars as pl
import pytest
from random_programs import agrees, decided_rows, random_program, random_rows

import rulewood as rw
from rulewood.run.inputs import cell, table_for
from rulewood.run.let_columns import with_lets
from rulewood.tree.lowering import interpreter

PROGRAMS = [random_program(seed) for seed in range(80)]


def columns_of(rows):
    return {name: [row[name] for row in rows] for name in rows[0]}


def as_decisions(found):
    return [tuple(one) if isinstance(one, list) else one for one in found.tolist()]


def test_tables_agree_with_exact_arithmetic(walker):
    for seed, tree in enumerate(PROGRAMS):
        rows, decisions = zip(*decided_rows(tree, seed), strict=True)
        found = as_decisions(rw.predict(tree, columns_of(rows)))
        for row, given, decision in zip(rows, found, decisions, strict=True):
            assert agrees(given, decision), (str(tree), row)


def test_single_rows_agree_with_exact_arithmetic():
    for seed, tree in enumerate(PROGRAMS):
        for row, decision in decided_rows(tree, seed):
            assert agrees(rw.predict_one(tree, row), decision), (str(tree), row)


def test_large_trees_and_sub_decisions_agree_too(walker):
    """Beyond some size, a tree is walked instead of being written out."""
    limits = [n / 100 for n in range(1, 400)]
    chain = "".join(f"if x + y < {limit} then x * {n % 7} else " for n, limit in enumerate(limits))
    tree = rw.parse(f"target t: number\nlet v = {chain} missing\nif v < 0.5 then v else {chain} 9")
    rows = [{"x": n / 100, "y": 0.1} for n in range(0, 420, 7)]
    decisions = [exact.Evaluation(tree, row).decision() for row in rows]
    assert all(map(agrees, rw.predict(tree, rows).tolist(), decisions))
    assert all(agrees(rw.predict_one(tree, r), d) for r, d in zip(rows, decisions, strict=True))


@pytest.mark.parametrize("dtype", ["f8", "i8", "f4"])
def test_a_long_sum_over_many_blocks_and_threads(dtype, walker):
    cents = np.arange(-70, 80, 9)
    grid = np.random.default_rng(0).integers(-999, 999, (len(cents), 70_001))
    terms = "".join(
        f" {'-' if c < 0 else '+'} {abs(c) / 100} * x{at}" for at, c in enumerate(cents)
    )
    data = {f"x{at}": column.astype(dtype) for at, column in enumerate(grid)}
    found = rw.predict(rw.parse(f"target t: number\nalways 600{terms}"), data)
    assert (found == (60_000 + cents @ grid) / 100).all()


def test_powers_overflow_and_infinities_agree_with_the_reference(walker):
    edges = [0.0, -0.0, -2.0, 0.5, 1.0, 3.0, 1e-30, 1e15 + 0.5, 1e308, np.inf, -np.inf, None]
    rows = [{"a": a, "b": b} for a in edges for b in edges]
    for formula in "a ** b", "a / b", "min(a, b)", "max(a, -b)", "round(a - b)", "a * b + 0.1":
        tree = rw.parse(f"target t: number\nif a + 0.5 > b then {formula} else -({formula})")
        expected = [interpreter.decide(tree, row)[1][0] for row in rows]
        assert [rw.predict_one(tree, row) for row in rows] == expected
        wanted = pytest.approx(np.array(expected, float), rel=1e-14, nan_ok=True)
        assert rw.predict(tree, rows) == wanted


def test_a_difference_of_whole_numbers_has_no_margin_although_its_size_passes_2_to_the_53(walker):
    tree = rw.parse("if a - b >= 50 then yes else no")
    rows = [{"a": 6e15 + gap, "b": 6e15} for gap in (49, 50)]
    assert rw.predict(tree, rows).tolist() == [rw.predict_one(tree, it) for it in rows]
    assert rw.predict(tree, rows).tolist() == ["no", "yes"]


@pytest.mark.parametrize("form", ["round({}, 2)", "{}", "({}) / y", "max({}, y)", "({}) ** 2"])
def test_leaves_that_end_in_one_operation(form, walker):
    first, second, third = map(form.format, ["x * 0.03", "x * 0.1 - 2.52", "y - x * 0.2"])
    tree = rw.parse(
        f"target t: number\nif x < 0 then 0 else if x < 3 then {first} else if y > 4 then {second} "
        f"else if x > 7 then missing else if y < 1 then {first} else {third}"
    )
    rows = [{"x": x / 4, "y": y} for x in range(-2, 40) for y in (None, 0, 0.5, 2.5, 7)]
    decisions = [exact.Evaluation(tree, row).decision() for row in rows]
    assert all(map(agrees, rw.predict(tree, rows).tolist(), decisions))


def test_two_columns_compare_exactly_beyond_float64():
    tree = rw.parse("if a > b then above else if a < b then below else same")
    data = {"a": np.array([2**53 + 1, 2**53, -(2**53) - 1]), "b": np.array([1.0, 1, -1]) * 2**53}
    assert rw.predict(tree, data).tolist() == ["above", "same", "below"]
    assert rw.predict_one(tree, {"a": 2**53 + 1, "b": 2.0**53}) == "above"


def test_lets_as_columns_and_in_explanations_are_exact():
    for seed, tree in enumerate(PROGRAMS[:40]):
        rows = random_rows(tree, seed, 6)
        table = with_lets(tree, table_for(tree, rows))
        for at, row in enumerate(rows):
            evaluation, why = exact.Evaluation(tree, row), rw.explain(tree, row)
            values = {let.name: evaluation.value(rw.Ref(let.name)) for let in tree.lets}
            decision = evaluation.decision()
            if evaluation.is_free:
                continue
            assert all(agrees(cell(table.columns[n], at), value) for n, value in values.items())
            assert all(agrees(let.value, values[let.name]) for let in why.lets)
            assert agrees(why.decision, decision) and why.name == evaluation.leaf().name
            assert "decision: " in str(why) and json.dumps(why.as_dict(), allow_nan=False)


CARE = """\
target days: integer 0..30
feature age: integer
feature frail: boolean
let base =
  if age >= 80 then 7 as Old
  else if age >= 65 then 3
  else 1
if age is missing then missing
else if age / 10 > 6.5 then base + (if frail then 2 else 0)
else 1
"""


def test_an_explanation_shows_each_path_and_formula():
    why = rw.explain(rw.parse(CARE), {"age": 70, "frail": True})
    assert str(why) == (
        "line  test                                    answer  values\n"
        "   4  base                                    3\n"
        "   5    age >= 80                             no      age = 70\n"
        "   6    age >= 65                             yes     age = 70\n"
        "   8  age is missing                          no      age = 70\n"
        "   9  age / 10 > 6.5                          yes     age / 10 = 7, age = 70\n"
        "   9  days = base + (if frail then 2 else 0)  5       base = 3\n"
        "   9    frail                                 yes     frail = true\n\n"
        "decision: 5 (line 9)"
    )
    assert rw.explain(rw.parse(CARE), {"age": 90, "frail": None}).lets[0].rule == "Old"


def test_an_integer_target_predicts_whole_numbers(walker):
    tree, data = rw.parse(CARE), {"age": [70, 20, None], "frail": [True, False, None]}
    assert (
        repr([rw.predict_one(tree, row) for row in pl.DataFrame(data).to_dicts()]) == "[5, 1, None]"
    )
    assert rw.predict(tree, pl.DataFrame(data)[:2]).dtype == np.int64
    np.testing.assert_array_equal(rw.predict(tree, data), [5, 1, np.nan])


@pytest.mark.parametrize("form", ["csv", "jsonl", "parquet", "xlsx"])
@pytest.mark.parametrize(
    ("target", "leaf", "decided"),
    [
        ("integer", "floor(x * 2)", 3),
        ("number", "x + 0.1", 1.6),
        ("{a, b}", "b", "b"),
        ("boolean", "true", True),
        ("{1, 2}", "2", 2),
    ],
)
def test_a_missing_decision_is_null_in_every_format(tmp_path, form, target, leaf, decided):
    tree = rw.parse(
        f"target t: {target}\nfeature ok: boolean\nfeature x: number\n"
        f"if ok then {leaf} else missing"
    )
    (source := tmp_path / "in.csv").write_text("ok,x\nTRUE,1.5\nFalse,1.5\n")
    rw.predict_file(tree, source, out := tmp_path / f"out.{form}")
    read = {"csv": pl.read_csv, "jsonl": pl.read_ndjson, "parquet": pl.read_parquet}
    found = (read.get(form) or partial(pl.read_excel, engine="openpyxl"))(out)["prediction"]
    assert repr(found.to_list()) == repr([decided, None])
    assert pd.isna(rw.predict(tree, source)).tolist() == [False, True]


def test_blending_mixes_the_numbers_that_there_are(walker):
    tree = rw.parse(
        "target t: number\n"
        "if a + b > 1 then b * 10 [n: 1] else if a > 0 then missing [n: 4] else 2 [n: 3]"
    )
    rows = {"a": [None, None, 5], "b": [1.4, None, 1]}
    assert rw.predict(tree, rows, missing="blend").tolist() == pytest.approx([5, 2, 10])


def test_an_unlisted_value_has_no_order():
    tree = rw.parse(
        "feature g: {A < B, ...}\nif g >= B then high else if g < B then low else other"
    )
    assert rw.predict(tree, {"g": list("ABZ")}).tolist() == ["low", "high", "other"]
    assert [met.answer for met in rw.explain(tree, {"g": "Z"}).tests] == [None, None]


def test_text_that_is_also_a_column_is_refused():
    tree, row = rw.parse("if billing != shipping then Y else N"), {"billing": "a", "shipping": "a"}
    for run, data in (rw.predict_one, row), (rw.explain, row), (rw.predict, [row]):
        with pytest.raises(rw.RulewoodError, match="ambiguous-name"):
            run(tree, data)


def test_no_text_of_the_rules_reaches_the_compiled_function():
    name, label = "x]; raise SystemExit #", "'); raise SystemExit #"
    tree = rw.Tree(rw.If(rw.col(name) * 2 > 1, label, "no"))
    assert rw.predict_one(tree, {name: 1}) == label


POLICY = """\
target decision: {approve, decline}
outcome status: {bad, good}
if x is missing then missing else if x > 1 then decline else approve
"""
HISTORY = {"x": [0, 0, 0, 2, 2, None], "status": ["good", "good", "good", "bad", "good", "bad"]}


def test_an_outcome_is_what_is_counted_shared_and_scored():
    with pytest.raises(rw.RulewoodError, match="recount"):
        rw.predict_proba(rw.parse(POLICY), HISTORY)
    tree = rw.recount(rw.parse(POLICY), HISTORY)
    assert "decline [bad: 1, good: 1]" in str(tree) and "missing [bad: 1]" in str(tree)
    assert rw.predict_proba(tree, {"x": [0, 2]}).tolist() == [[0, 1], [0.5, 0.5]]
    report = rw.score(tree, HISTORY)
    assert (report.positive, report.undecided) == ("bad", 1)
    assert {it.decision: it.rate for it in report.decisions} == {
        "approve": 0,
        "decline": 0.5,
        None: 1,
    }


def test_with_an_outcome_the_heaviest_decision_wins_a_blend(walker):
    tree = rw.parse(
        POLICY[: POLICY.index("if")] + "if x > 1 then decline [good: 9] else approve [bad: 1]"
    )
    assert rw.predict(tree, {"x": [None]}, missing="blend").tolist() == ["decline"]
    assert rw.predict_proba(tree, {"x": [None]}, missing="blend").tolist() == [[0.1, 0.9]]


def test_scores_of_formulas_and_missing_decisions():
    tree = rw.parse("target y: number\nif x > 0 then x * 2 else missing")
    report = rw.score(tree, {"x": [1, 2, 0], "y": [2, 6, 100]})
    assert (report.undecided, report.mae) == (1, 1)
    assert [(it.formula, it.rmse) for it in report.rules] == [
        ("x * 2", pytest.approx(2**0.5)),
        (None, None),
    ]
    assert "x * 2" in str(report) and "1 without a decision" in str(report)
    classes = rw.score(
        rw.parse("target y: {a, b}\nif x > 0 then a else missing"), {"x": [1, 0], "y": ["a", "b"]}
    )
    assert classes.accuracy == 0.5
    assert classes.as_dict()["confusion"]["b"] == {"a": 0, "b": 0, "missing": 1}
