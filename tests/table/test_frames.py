"""Data in memory keeps its own types."""

import subprocess
import sys
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import rulewood as rw
from rulewood.table.loading import load_table

DAY, BIG = date(2024, 1, 31), 2**53 + 1
LATE = datetime(2024, 1, 31, 23, 30)


def values_of(column):
    pairs = zip(column.values, column.missing(), strict=True)
    return [None if gap else column.decode(stored) for stored, gap in pairs]


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (pd.Series([BIG, None], dtype="Int64"), BIG),
        (pd.Series([0.5, None], dtype="Float32"), 0.5),
        (pd.Series([True, None], dtype="boolean"), True),
        (pd.Series([True, np.nan], dtype=object), True),
        (pd.Series(["007", None], dtype="str"), "007"),
        (pd.Series(["007", pd.NA], dtype="string[python]"), "007"),
        (pd.Series(["007", np.nan], dtype=object), "007"),
        (pd.Series([BIG, None], dtype="int64[pyarrow]"), BIG),
        (pd.Series(["a", None], dtype="category"), "a"),
        (pd.Series(pd.Categorical([3, None], [9, 3])), 3),
        (pd.Series(pd.Categorical([True, None])), True),
        (pd.Series(pd.cut([1, np.nan], [0, 2])), "(0, 2]"),
        (pd.Series([LATE, None]), DAY),
        (pd.Series([LATE, None]).dt.tz_localize("America/New_York"), DAY),
        (pd.Series([Decimal("0.1"), Decimal("NaN")]), 0.1),
        (pd.Series(pd.arrays.SparseArray([2.0, np.nan])), 2),
        (pl.Series([BIG, None]), BIG),
        (pl.Series([BIG, None], dtype=pl.Int128), BIG),
        (pl.Series([0.5, float("nan")]), 0.5),
        (pl.Series([0.5, None], dtype=pl.Float32), 0.5),
        (pl.Series([True, None]), True),
        (pl.Series([" A", None]), " A"),
        (pl.Series(["a", None], dtype=pl.Categorical), "a"),
        (pl.Series(["a", None], dtype=pl.Enum(["z", "a"])), "a"),
        (pl.Series([LATE, None]).dt.replace_time_zone("America/New_York"), DAY),
        (pl.Series([Decimal("0.1"), None]), 0.1),
        (pa.chunked_array([[BIG], [None]], pa.int64()), BIG),
        (pa.array(["a", None]).dictionary_encode(), "a"),
        (pa.array([DAY, None]), DAY),
        (np.array([LATE, None], "datetime64[s]"), DAY),
        (np.ma.array([1, 2], mask=[False, True]), 1),
        (np.array([0.5, np.nan], ">f2"), 0.5),
        ([BIG, float("nan")], BIG),
        ([np.str_("a"), None], "a"),
        ([pd.Timestamp(LATE), pd.NaT], DAY),
        ([None, None], None),
    ],
)
def test_every_type_of_column_gives_its_values_and_gaps(cells, first):
    frames = [{"x": cells}, *([cells.to_frame("x")] if hasattr(cells, "to_frame") else [])]
    for frame in frames:
        found = values_of(load_table(frame).column("x"))
        assert (found, type(found[0])) == ([first, None], type(first))


RECORDS = [{"0": 1.5, "b": "x"}, {"0": 2.5, "b": "X"}]


@pytest.mark.parametrize(
    "data",
    [
        RECORDS,
        pd.DataFrame({0: [1.5, 2.5], "b": ["x", "X"]}, index=[9, 3]),
        pl.DataFrame(RECORDS),
        pl.LazyFrame(RECORDS),
        pa.Table.from_pylist(RECORDS),
        pd.DataFrame(RECORDS).to_records(index=False),
        [[1.5, "x"], (2.5, "X")],
        np.array([[1.5, "x"], [2.5, "X"]], object),
    ],
    ids=lambda data: type(data).__name__,
)
def test_every_kind_of_data_gives_the_same_table(data):
    table = load_table(data, columns=[0, "b"])
    assert {name: values_of(c) for name, c in table.columns.items()} == {
        "0": [1.5, 2.5],
        "b": ["x", "X"],
    }
    assert load_table(data, columns=[0, "b"], only=["absent"]).height == 2


def test_numbers_are_not_copied():
    array = np.arange(6.0).reshape(3, 2)
    assert np.shares_memory(load_table(array, columns=["x", "y"]).column("x").values, array)
    for make in pd.DataFrame, pl.DataFrame, pa.table:
        frame = make({"x": np.arange(5.0), "n": np.arange(5)})
        for name, column in load_table(frame).columns.items():
            assert np.shares_memory(column.values, frame[name].to_numpy())


def test_the_order_of_categories_is_kept():
    for cells in pd.Categorical(["a"], ["z", "a"]), pl.Series(["a"], dtype=pl.Enum(["z", "a"])):
        assert load_table({"x": cells}).column("x").order == ("z", "a")


@pytest.mark.parametrize(
    ("data", "said"),
    [
        ({"x": [1, None, "1"]}, r"`x` mixes types: row 1 .* has 1 .* row 3 .* has '1'"),
        (pd.DataFrame({"x": [True, 1]}, index=["p", "q"]), r"row 2 \(index 'q'\) has 1"),
        ({"x": [BIG, 0.5]}, "exactly"),
        ({"x": [1], "y": [1, 2]}, "differ in length"),
        ({"x": 1}, "list of values"),
        (pd.DataFrame([[1, 2]], columns=[1, "1"]), "duplicate"),
        ([{"x": 1}, {"y": 1}], "row 2 .* no key `x`"),
        ([[1, 2], [3]], "row 2 .* 1 value"),
        (np.zeros((2, 2)), "columns="),
        (np.zeros(3), "all lists"),
        (None, "not a table"),
        (pl.LazyFrame({"x": ["a"]}).select(pl.col("x").cast(int)), "lazy frame"),
    ],
)
def test_unusable_data_is_refused(data, said):
    with pytest.raises(rw.RulewoodError, match=said):
        load_table(data)


@pytest.mark.parametrize("make", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_an_untestable_column_is_refused_only_if_it_is_wanted(make):
    data = make({"x": [1], "tags": [[1, 2]], "wait": [LATE - LATE]})
    assert list(load_table(data, only=["x"]).columns) == ["x"]
    for name in "tags", "wait":
        with pytest.raises(rw.RulewoodError, match=f"`{name}` holds"):
            load_table(data, only=[name])
    with pytest.raises(rw.RulewoodError, match="Did you mean `tags`"):
        load_table(data, only=["tag"]).column("tag")


def test_pandas_needs_neither_pyarrow_nor_polars():
    code = """
import sys
sys.modules["pyarrow"] = sys.modules["polars"] = None
import pandas as pd
from rulewood.table.loading import load_table
frame = pd.DataFrame({"t": ["a", None], "n": [1, 2], "c": pd.Categorical(["x", "y"])})
print([column.kind for column in load_table(frame).columns.values()])
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout.strip() == "['text', 'number', 'text']", done.stderr


def test_too_many_categories_are_refused_for_learning_only():
    ids = pl.int_range(1_000_001, eager=True).cast(pl.String)
    assert load_table({"x": ids}, targets=["y"]).height == len(ids)
    repeated = {"x": pl.concat([ids, ids[:1]])}
    assert load_table(repeated).height == len(ids) + 1
    with pytest.raises(rw.RulewoodError, match=r"`x` has 1,000,001 categories.*--ignore"):
        load_table(repeated, targets=["y"])


def test_a_date_that_rules_cannot_spell_is_refused_where_it_would_be_shown():
    data = {"x": [1], "y": ["a"], "day": np.array(["20000-01-01"], "M8[D]")}
    with pytest.raises(rw.RulewoodError, match="`day` holds the date 20000-01-01"):
        rw.score(rw.parse("if x > 0 then a else b"), data, target="y", by="day")
