"""Columns of bare numbers, which one cast reads as the careful way would, many times faster."""

import math
import re
from typing import Any, NamedTuple

import polars as pl

from rulewood.table.cells.looks import MARKERS
from rulewood.table.cells.notations import LEADING_ZERO, markers
from rulewood.table.options import DECIMAL_MARKS
from rulewood.tree.values import EXACT_INTEGERS

_SAMPLE = 128
_SHORT = 10_000  # cells, up to which a call of Polars costs more than its work
_FORMS = {None: re.compile(r"[-+]?[0-9]+")} | {
    decimal: re.compile(rf"[-+]?[0-9]*[{mark}]?[0-9]*([eE][-+]?[0-9]+)?")
    for decimal, mark in DECIMAL_MARKS.items()
}


class Plain(NamedTuple):
    """The numbers, their decimal mark unless they are whole, and the markers that were gaps."""

    numbers: pl.Series
    decimal: str | None
    markers: list[str]


def plain_numbers(cells: pl.Series, zeros: bool) -> Plain | None:
    """None if any cell calls for judgement. `zeros` allows leading zeros."""
    sample = [it for it in set(cells[:_SAMPLE].to_list()) if it and it.lower() not in MARKERS]
    for decimal, form in _FORMS.items():
        if all(map(form.fullmatch, sample)) and (plain := _cast(cells, decimal)):
            sound = not decimal or (are_moderate(plain.numbers) and shows_mark(cells, decimal))
            return plain if sound and (zeros or not _has_code(cells, plain.numbers)) else None
    return None


def _cast(cells: pl.Series, decimal: str | None) -> Plain | None:
    if decimal == "comma" and cells.str.contains(".", literal=True).any():
        return None
    spelt = cells.str.replace(",", ".", literal=True) if decimal == "comma" else cells
    numbers = spelt.cast(pl.Float64 if decimal else pl.Int64, strict=False)
    if decimal and math.isnan(numbers.sum()):
        numbers = numbers.fill_nan(None)
    if not numbers.count():
        return None
    if numbers.count() == cells.count():
        return Plain(numbers, decimal, [])
    unread = cells.filter(numbers.is_null()).drop_nulls().unique(maintain_order=True)
    return Plain(numbers, decimal, unread.to_list()) if markers(unread).all() else None


def are_moderate(floats: pl.Series) -> bool:
    """Whether none is NaN, which is a marker, or so large that it may have lost digits."""
    ends: Any = floats.min() or 0, floats.max() or 0  # which pass over NaN
    return not math.isnan(floats.sum()) and max(map(abs, ends)) < EXACT_INTEGERS


def shows_mark(cells: pl.Series, decimal: str) -> bool:
    """Whether in some cell the mark cannot separate thousands, as the point of `1.234` could."""
    mark = re.escape(DECIMAL_MARKS[decimal])
    form = rf"^[-+]?(0?|[0-9]{{4,}}){mark}[0-9]|[0-9]{mark}([0-9]{{0,2}}|[0-9].{{3,}})$"
    return _any_matches(cells[:_SAMPLE], form) or _any_matches(cells, form)


def _has_code(cells: pl.Series, numbers: pl.Series) -> bool:
    if len(cells) > _SHORT:
        cells = cells.filter(cells.str.starts_with("0") & ((numbers >= 1) | (numbers == 0)))
    return _any_matches(cells, LEADING_ZERO)


def _any_matches(cells: pl.Series, form: str) -> bool:
    if len(cells) > _SAMPLE:
        return bool(cells.str.contains(form).any())
    return any(map(re.compile(form).search, filter(None, cells.to_list())))
