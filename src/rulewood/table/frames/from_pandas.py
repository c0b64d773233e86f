"""Columns from pandas, which only a caller's own objects bring in."""

import sys
from typing import Any

import numpy as np
from attrs import evolve

from rulewood.table.columns import Column, Place, empty_column, frame_place
from rulewood.table.frames.from_python import (
    array_column,
    cells_column,
    coded_column,
    unsupported,
)
from rulewood.table.frames.text_codes import text_codes


def pandas_place(index: Any) -> Place:
    """Rows by their number and their label."""

    def place(row: int) -> str:
        label = index[row : row + 1].tolist()[0]
        return f"row {row + 1} (index {label!r})"

    return place


def pandas_cells(frame: Any) -> list[Any]:
    """A frame's columns. They come as arrays, since making a Series is slow."""
    if not hasattr(frame, "_iter_column_arrays"):
        return [series for _, series in frame.items()]
    wrapped = sys.modules["pandas"].arrays.NumpyExtensionArray  # so that pandas codes the texts
    return [
        wrapped(array) if type(array) is np.ndarray and array.dtype.kind == "O" else array
        for array in frame._iter_column_arrays()
    ]


def pandas_column(name: str, series: Any, place: Place) -> Column:
    """A column from a Series, an Index or an extension array."""
    pandas, dtype = sys.modules["pandas"], series.dtype
    if isinstance(dtype, np.dtype) or type(series) is pandas.arrays.NumpyExtensionArray:
        array = np.asarray(series)
        if dtype.kind == "O" and pandas.api.types.infer_dtype(array) == "string":
            return _text(name, *pandas.factorize(array))
        return array_column(name, array, place)
    cells = getattr(series, "array", series)
    if isinstance(dtype, pandas.CategoricalDtype):
        categories = dtype.categories
        if isinstance(categories, pandas.IntervalIndex):  # from `pandas.cut`
            categories = categories.astype(str)
        column = coded_column(pandas_column(name, categories, frame_place), cells.codes)
        return evolve(column, is_ordered=bool(dtype.ordered))
    if isinstance(dtype, pandas.StringDtype):
        coded = text_codes(cells.__arrow_array__()) if dtype.storage == "pyarrow" else None
        return _text(name, *((coded[0], coded[1].to_numpy()) if coded else cells.factorize()))
    if isinstance(dtype, pandas.ArrowDtype):
        from rulewood.table.frames.from_polars import arrow_column

        return arrow_column(name, cells.__arrow_array__(), place)
    if isinstance(dtype, pandas.DatetimeTZDtype):  # the day on the local clock
        return array_column(name, cells.tz_localize(None).to_numpy(), place)
    if isinstance(dtype, pandas.SparseDtype):
        return array_column(name, np.asarray(cells), place)
    if dtype.kind in "iufb" and hasattr(dtype, "numpy_dtype"):
        gaps = cells.isna()
        filler = {"na_value": dtype.numpy_dtype.type(0)} if gaps.any() else {}
        return array_column(name, cells.to_numpy(dtype.numpy_dtype, **filler), place, gaps)
    if isinstance(dtype, pandas.PeriodDtype | pandas.IntervalDtype):
        raise unsupported(name, f"values of type {dtype}")
    return cells_column(name, list(cells), place)


def _text(name: str, codes: Any, levels: Any) -> Column:
    if not len(levels):
        return empty_column(name, len(codes))
    return Column(name, "text", codes, levels=tuple(map(str.__str__, levels.tolist())))
