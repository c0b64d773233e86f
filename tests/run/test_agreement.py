"""Every prediction path against the obvious evaluator."""

import operator
import subprocess
import sys
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import obvious
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from random_trees import random_rows, random_tree

import rulewood as rw
from rulewood.run.engine.routing import holds, reach
from rulewood.run.inputs import table_for
from rulewood.run.one import reach_one


def as_outcomes(array):
    return [tuple(row) if isinstance(row, list) else row for row in array.tolist()]


def test_one_row_follows_the_text():
    for seed in range(400):
        tree = random_tree(seed)
        for row in random_rows(tree, seed, 40, infinities=True):
            assert rw.predict_one(tree, row) == obvious.predict(tree, row), (seed, row)
            assert reach_one(tree, row) == obvious.reach(tree, row), (seed, row)


def test_many_rows_follow_the_text(walker):
    for seed in range(400):
        tree = random_tree(seed)
        rows = random_rows(tree, seed, 60, infinities=True)
        table = table_for(tree, rows)
        assert reach(tree, table).tolist() == [obvious.reach(tree, row) for row in rows], seed
        assert as_outcomes(rw.predict(tree, rows)) == [obvious.predict(tree, r) for r in rows], seed
        if isinstance(tree.root, rw.If):
            truths = [obvious.truth(tree.root.condition, obvious.completed(tree, r)) for r in rows]
            found = holds(tree.root.condition, table, tree)
            assert found.tolist() == list(map(bool, truths)), seed


def test_every_kind_of_data_gives_the_same(walker):
    for seed in range(60):
        tree = random_tree(seed)
        rows = random_rows(tree, seed)
        names, frame = list(rows[0]), pl.DataFrame(rows, infer_schema_length=None)
        expected = [obvious.predict(tree, row) for row in rows]
        arrow = frame.to_arrow()
        tables = [frame, frame.lazy(), arrow, arrow.to_pandas(types_mapper=pd.ArrowDtype)]
        for data in [*tables, pd.DataFrame(rows, dtype=object), frame.to_dict(as_series=False)]:
            assert as_outcomes(rw.predict(tree, data)) == expected, (seed, type(data))
        lists = [list(row.values()) for row in rows]
        assert as_outcomes(rw.predict(tree, lists, columns=names)) == expected


def test_a_large_table_is_split_over_blocks_and_threads():
    tree = random_tree(5, depth=6, features=["x", "n", "if", "opened", "flag"], targets=1)
    rows = random_rows(tree, 5, 503)
    picks = np.random.default_rng(0).integers(len(rows), size=600_001)
    expected = np.array([obvious.reach(tree, row) for row in rows])
    assert len(set(expected)) > 5
    assert (reach(tree, table_for(tree, pl.DataFrame(rows)[picks])) == expected[picks]).all()


LIMITS = [0, 0.1, -0.5, 127, 255.5, 2**53, 2**53 + 1, -(2**53) - 1, 2**63 - 1, 2**63, 2**64 - 1]
LIMITS += [2**64 + 1, -(2**63), 1e19, 1e300, 10**30 + 1]
COMPARISONS = [operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne]


@pytest.mark.parametrize(
    "dtype", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]
)
def test_numbers_of_every_width_compare_exactly(dtype, walker):
    if dtype[0] == "f":
        with np.errstate(over="ignore"):
            near = np.array([*map(float, LIMITS), -0.0, np.inf, -np.inf]).astype(dtype)
        values = np.concatenate([near, np.nextafter(near, np.inf), np.nextafter(near, -np.inf)])
    else:
        span = np.iinfo(dtype)
        near = [int(limit) + step for limit in LIMITS for step in (-1, 0, 1)]
        values = np.array([n for n in near if span.min <= n <= span.max], dtype)
    for limit in LIMITS:
        for compare in COMPARISONS:
            tree = rw.Tree(rw.If(compare(rw.col("x"), limit), True, False))
            expected = [compare(value, limit) for value in values.tolist()]
            assert rw.predict(tree, {"x": values}).tolist() == expected, (limit, compare)
            assert [rw.predict_one(tree, {"x": value}) for value in values] == expected


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_deep_tree_reads_floats_however_they_lie(dtype, walker):
    random, names = np.random.default_rng(0), list("abcdef")
    grid = (random.integers(-50, 50, (1203, 6)) / 10).astype(dtype)
    grid[random.random(grid.shape) < 0.05] = np.nan
    known = dict(zip(names, grid.astype(float).round(1).T, strict=True))
    tree = rw.learn(known | {"y": random.choice(list("pqr"), 1203)}, "y", "cart")
    rows = [dict(zip(names, row, strict=True)) for row in grid.tolist()]
    expected = [rw.predict_one(tree, row) for row in rows]
    mixed = {
        name: grid[:, at].astype(["f4", "f8"][at % 2] if dtype == "f4" else "f8")
        for at, name in enumerate(names)
    }
    for data in grid, np.asfortranarray(grid), grid[::-1].copy()[::-1], grid.repeat(9, 1)[:, ::9]:
        assert rw.predict(tree, data, columns=names).tolist() == expected
    assert rw.predict(tree, mixed | {"a": grid[:, 0]}).tolist() == expected


def test_columns_are_read_through_any_stride(walker):
    tree = rw.parse("if a > 3 and b < 12 then Y else N")
    grid = np.arange(20.0).reshape(10, 2)
    packed = np.array([(1, *row) for row in grid], [("pad", "i1"), ("a", "f8"), ("b", "i4")])
    expected = list("NNYYYYNNNN")
    assert rw.predict(tree, grid, columns=["a", "b"]).tolist() == expected
    assert rw.predict(tree, grid[::-1], columns=["a", "b"]).tolist() == expected[::-1]
    assert rw.predict(tree, packed).tolist() == expected
    repeated = {"a": np.broadcast_to(5.0, 10), "b": grid[:, 1].astype(">f8")}
    assert rw.predict(tree, repeated).tolist() == list("YYYYYYNNNN")


def test_any_byte_but_zero_is_true_as_in_numpy(walker):
    mask = np.array([0, 1, 2, 127, 255], np.uint8).view(bool)
    tree = rw.parse("if flag then Y else if not flag then N else unknown")
    assert rw.predict(tree, {"flag": mask}).tolist() == list("NYYYY")


@pytest.mark.parametrize("absent", [None, np.nan, np.float32("nan"), pd.NA, pd.NaT, Decimal("NaN")])
@pytest.mark.parametrize("value", ["1", "a", "2024-01-31", "true"])
def test_every_spelling_of_missing(absent, value):
    tree = rw.parse(f"if x != {value} then A else if not x == {value} then B else C")
    assert rw.predict_one(tree, {"x": absent}) == "C"
    assert rw.predict(tree, [{"x": absent}]).tolist() == ["C"]


def test_a_time_counts_by_its_calendar_date():
    tree = rw.parse("if day == 2024-01-31 then Y else N")
    late = datetime(2024, 1, 31, 23, 30)
    zoned = late.replace(tzinfo=timezone(timedelta(hours=-8)))
    for value in late, zoned, late.date(), pd.Timestamp(late), np.datetime64(late, "ns"):
        assert rw.predict_one(tree, {"day": value}) == "Y"
        assert rw.predict(tree, [{"day": value}]).tolist() == ["Y"]
    assert rw.predict_one(tree, {"day": np.datetime64("NaT", "ns")}) == "N"
    assert rw.predict(tree, pa.table({"day": [date(2024, 2, 1), None]})).tolist() == ["N", "N"]


def test_decimals_are_floats_unless_they_are_whole():
    tree = rw.parse("if x == 0.1 then A else if x == 9007199254740993 then B else C")
    for value, expected in ("0.1", "A"), ("9007199254740993", "B"), ("9007199254740992", "C"):
        assert rw.predict_one(tree, {"x": Decimal(value)}) == expected
        assert rw.predict(tree, {"x": [Decimal(value)]}).tolist() == [expected]


@pytest.mark.parametrize(
    ("formula", "a", "b"),
    [("a / b", 1, 0), ("a / b", 1, np.inf), ("1 / (a * b)", 1e200, 1e200), ("a + b", np.inf, 1)],
)
def test_a_let_is_missing_when_any_step_is_not_finite(formula, a, b):
    tree = rw.parse(f"let r = {formula}\nif r is missing then Y else N")
    rows = [{"a": a, "b": b}, {"a": 1, "b": 2}]
    assert [rw.predict_one(tree, row) for row in rows] == ["Y", "N"]
    assert rw.predict(tree, rows).tolist() == ["Y", "N"]


def test_a_let_is_computed_in_float64_and_hides_a_column_of_its_name():
    tree = rw.parse("let r = a * a\nlet one = 1\nif r > 10000 and one == 1 then Y else N")
    assert rw.predict(tree, {"a": np.array([101, 5], "i1"), "r": ["x", "y"]}).tolist() == ["Y", "N"]
    assert rw.predict_one(tree, {"a": np.int8(101), "r": 0}) == "Y"


def test_everything_works_at_5000_levels(walker):
    node = rw.Leaf("end", {"end": 1})
    for level in reversed(range(5000)):
        node = rw.If(rw.col("x") <= level, rw.Leaf("stop", {"stop": 1}), node)
    tree, data = rw.Tree(node), {"x": [0, 4999, 5000, None], "y": ["stop", "stop", "end", "end"]}
    assert rw.predict(tree, data).tolist() == data["y"]
    assert rw.predict(tree, data, missing="blend")[3] == "stop"
    assert len(rw.explain(tree, {"x": 1e9}).tests) == 5000
    assert rw.score(rw.recount(tree, data, target="y"), data, target="y").accuracy == 1


def test_batches_that_are_each_too_small_for_a_kernel_add_up_to_one():
    program = (
        "import sys, numpy as np, rulewood as rw\n"
        "tree, rows = rw.parse('if x > 0 then 1 else 0'), {'x': np.zeros(500_000)}\n"
        "for _ in range(8): rw.predict(tree, rows); print(int('numba' in sys.modules), end='')"
    )
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert ran.stdout.startswith("0") and ran.stdout.endswith("1"), ran.stderr


def test_small_work_imports_nothing_heavy():
    script = """if True:
        import sys, rulewood as rw
        tree = rw.parse("if x > 1 then Y else N")
        rw.predict_one(tree, {"x": 2}), str(rw.explain(tree, {"x": 2}))
        assert not {"numpy", "numba", "polars"} & set(sys.modules)
        rw.predict(tree, {"x": list(range(1000))})
        assert not {"numba", "pandas"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", script], check=True)
