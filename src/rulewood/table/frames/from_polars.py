"""Columns from Polars and, through it, from Arrow."""

from typing import Any

import numpy as np
import polars as pl
from attrs import evolve

from rulewood.table.columns import Column, Place, empty_column, frame_place
from rulewood.table.forking import polars_lost_its_threads
from rulewood.table.frames.from_python import (
    array_column,
    cells_column,
    coded_column,
    unsupported,
)
from rulewood.table.frames.text_codes import text_codes

_WIDE = pl.Int128, pl.UInt128
_SHORT = 2_000  # rows, below which Python codes text before Polars has started


def polars_column(name: str, series: pl.Series, place: Place) -> Column:
    """A column from a Series. Numbers in one chunk and without nulls are not copied."""
    dtype = series.dtype
    if dtype.is_float() or (dtype.is_integer() and dtype not in _WIDE and not series.null_count()):
        return array_column(name, series.to_numpy(), place)
    series = series.alias("")  # Polars takes a name like ^a.*$ for a pattern
    is_text = dtype in (pl.String, pl.Categorical)
    if dtype == pl.Null:
        return empty_column(name, len(series))
    if (is_text and len(series) < _SHORT) or polars_lost_its_threads():
        order = tuple(dtype.categories) if isinstance(dtype, pl.Enum) else None
        return evolve(
            cells_column(name, series.to_list(), place), order=order, is_ordered=bool(order)
        )
    if is_text:
        return _text(name, series)
    if isinstance(dtype, pl.Enum):
        categories = cells_column(name, list(dtype.categories), frame_place)
        return evolve(coded_column(categories, _codes(series)), is_ordered=True)
    if dtype in (pl.Object, *_WIDE) or dtype.is_decimal():
        return cells_column(name, series.to_list(), place)
    if dtype == pl.Date or dtype == pl.Datetime:
        return evolve(polars_column(name, series.dt.date().to_physical(), place), kind="date")
    if not (dtype.is_integer() or dtype == pl.Boolean):
        raise unsupported(name, f"values of type {dtype}")
    filled = series.fill_null(False if dtype == pl.Boolean else 0)
    return array_column(name, filled.to_numpy(), place, series.is_null().to_numpy())


def arrow_column(name: str, array: Any, place: Place) -> Column:
    """A column from a PyArrow array, chunked or not."""
    try:
        series = pl.Series(array)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise unsupported(name, f"values of type {array.type}") from None
    return polars_column(name, series, place)


def _text(name: str, series: pl.Series) -> Column:
    if series.null_count() == len(series):
        return empty_column(name, len(series))
    if series.dtype == pl.String and (coded := text_codes(series)):
        return Column(name, "text", coded[0], levels=tuple(coded[1].to_list()))
    levels = series.unique(maintain_order=True).drop_nulls().cast(pl.String)
    if len(levels) == len(series):  # a row id
        codes = np.arange(len(series), dtype=np.int32)
    else:
        codes = _codes(series.cast(pl.Enum(levels)))
    return Column(name, "text", codes, levels=tuple(levels.to_list()))


def _codes(series: pl.Series) -> Any:
    codes = series.to_physical().cast(pl.Int32)
    return np.asarray(codes.fill_null(-1) if codes.null_count() else codes)
