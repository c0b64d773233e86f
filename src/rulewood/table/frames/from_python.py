"""Columns from NumPy arrays and from lists of Python values."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from numbers import Integral, Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulewood.errors import RulewoodError
from rulewood.table.columns import Column, Place, empty_column
from rulewood.tree.values import EPOCH, EXACT_INTEGERS, Kind

BOOLEANS = (False, True)


def unsupported(name: str, what: object) -> RulewoodError:
    """The refusal of a column whose type no rule can test."""
    return RulewoodError(
        f"column `{name}` holds {what}, which rules cannot test. Convert it to numbers, text, "
        "dates or booleans, or leave it out (`--ignore`; in Python, `ignore=`)."
    )


def array_column(
    name: str, array: NDArray[Any], place: Place, gaps: NDArray[np.bool_] | None = None
) -> Column:
    """A column from a one-dimensional array. Numbers are not copied unless `gaps` marks floats."""
    if type(array) is not np.ndarray and np.ma.isMaskedArray(array):  # `np.ma` is slow to import
        array, gaps = array.data, np.ma.getmaskarray(array)
    if gaps is not None and not gaps.any():
        gaps = None
    if not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder("="))
    match array.dtype.kind:
        case "f":
            if array.dtype.itemsize not in (4, 8):
                array = array.astype(np.float64)
            return Column(name, "number", array if gaps is None else np.where(gaps, np.nan, array))
        case "i" | "u":
            return Column(name, "number", array, gaps)
        case "b":
            codes = array.astype(np.int8)  # a view would show a true byte of 255 as missing
            codes = codes if gaps is None else np.where(gaps, np.int8(-1), codes)
            return Column(name, "boolean", codes, levels=BOOLEANS)
        case "M":
            gaps = np.isnat(array) if gaps is None else gaps | np.isnat(array)
            days = np.where(gaps, 0, array.astype("datetime64[D]").view(np.int64))
            return Column(name, "date", days, gaps if gaps.any() else None)
        case "O" | "U" | "T":
            cells = array if gaps is None else np.where(gaps, np.array(None), array)
            return cells_column(name, cells.tolist(), place)
    raise unsupported(name, f"values of type {array.dtype}")


def cells_column(name: str, cells: Sequence[Any], place: Place) -> Column:
    """A column from Python values, which must be of one kind apart from the missing ones."""
    types = set(map(type, cells))
    if types in ({float}, {float, type(None)}):
        floats = np.array(cells, np.float64)
        if types == {float} or not np.isnan(floats).all():
            return Column(name, "number", floats)
    if types == {int}:
        with suppress(OverflowError):
            return Column(name, "number", np.array(cells, np.int64))
    if not types <= {str, type(None)}:
        cells = _without_stand_ins(cells, types)
        types = set(map(type, cells))
    types.discard(type(None))
    kinds = {_kind(name, given) for given in types}
    if len(kinds) > 1:
        raise _mixture(name, cells, place)
    if not kinds:
        return empty_column(name, len(cells))
    if kinds == {"text"}:
        return _text(name, cells)
    gaps = np.array([cell is None for cell in cells])
    if kinds == {"date"}:
        days = np.array([0 if cell is None else _day(cell) for cell in cells], np.int64)
        return Column(name, "date", days, gaps if gaps.any() else None)
    filled = [0 if cell is None else cell for cell in cells]
    if kinds == {"boolean"}:
        return array_column(name, np.array(filled, bool), place, gaps)
    return array_column(name, _numbers(name, filled, types, place), place, gaps)


def _without_stand_ins(cells: Sequence[Any], types: set[type]) -> Sequence[Any]:
    """None in place of NaN, NaT and pandas' NA."""
    if types <= {int, bool, date, str, type(None)}:
        return cells
    absent = getattr(sys.modules.get("pandas"), "NA", None)
    doubtful = {given for given in types if issubclass(given, Number | date | np.generic)}
    return [
        None if cell is absent or (type(cell) in doubtful and cell != cell) else cell  # noqa: PLR0124
        for cell in cells
    ]


def _kind(name: str, given: type) -> Kind:
    if issubclass(given, str):
        return "text"
    if issubclass(given, bool | np.bool_):
        return "boolean"
    if issubclass(given, date | np.datetime64):
        return "date"
    if issubclass(given, Number) and not issubclass(given, complex | np.timedelta64):
        return "number"
    raise unsupported(name, f"values of type {given.__name__}")


def _mixture(name: str, cells: Sequence[Any], place: Place) -> RulewoodError:
    firsts: dict[Kind, int] = {}
    for row, cell in enumerate(cells):
        if cell is not None:
            firsts.setdefault(_kind(name, type(cell)), row)
    seen = [f"{place(row)} has {cells[row]!r} ({kind})" for kind, row in firsts.items()]
    return RulewoodError(
        f"column `{name}` mixes types: {seen[0]}, but {seen[1]}. Convert the column to one type."
    )


def _text(name: str, cells: Sequence[Any]) -> Column:
    levels = [cell for cell in dict.fromkeys(cells) if cell is not None]
    code_of = {level: code for code, level in enumerate(levels)} | {None: -1}
    codes = np.fromiter(map(code_of.__getitem__, cells), np.int32, len(cells))
    return Column(name, "text", codes, levels=tuple(map(str.__str__, levels)))


def _day(cell: Any) -> int:
    if isinstance(cell, date):
        return cell.toordinal() - EPOCH
    return int(cell.astype("datetime64[D]").astype(np.int64))


def _numbers(name: str, cells: list[Any], types: set[type], place: Place) -> NDArray[Any]:
    """Integers where the cells are, or where floats would lose digits; else floats."""
    try:
        floats = np.array(cells, np.float64)
    except OverflowError:
        raise unsupported(name, "a whole number beyond 1e308") from None
    large = np.flatnonzero(np.abs(floats) >= EXACT_INTEGERS)
    if not len(large):
        whole = all(issubclass(given, Integral) for given in types)
        return floats.astype(np.int64) if whole else floats
    rounded = [
        row
        for row in large.tolist()
        if np.isfinite(floats[row]) and int(floats[row]) != int(cells[row]) == cells[row]
    ]
    if not rounded:
        return floats
    if np.isfinite(floats).all() and all(int(cell) == cell for cell in cells):
        integers = [int(cell) for cell in cells]
        for dtype in np.int64, np.uint64:
            if np.iinfo(dtype).min <= min(integers) and max(integers) <= np.iinfo(dtype).max:
                return np.array(integers, dtype)
    raise RulewoodError(
        f"column `{name}`, {place(rounded[0])}: {cells[rounded[0]]} cannot be held exactly. Whole "
        "numbers beyond 2^53 must fit in 64 bits, in a column without fractions. If it is a code, "
        "make the column text."
    )


def coded_column(categories: Column, codes: NDArray[Any]) -> Column:
    """A column from its categories, whose order it remembers, and codes with -1 for missing."""
    name, kind = categories.name, categories.kind
    if kind is None or not len(categories.values):
        return empty_column(name, len(codes))
    usable = ~categories.missing() & np.isfinite(categories.values)
    order = tuple(map(categories.decode, categories.values[usable]))
    if kind == "text" and len(order) == len(usable):
        return Column(name, kind, codes, levels=order, order=order)
    picked, gaps = categories.take(codes), codes < 0
    if kind in ("text", "boolean"):
        return Column(name, kind, np.where(gaps, -1, picked.values), None, picked.levels, order)
    if picked.values.dtype.kind == "f":
        return Column(name, kind, np.where(gaps, np.nan, picked.values), order=order)
    gaps |= picked.missing()
    return Column(name, kind, picked.values, gaps if gaps.any() else None, order=order)
