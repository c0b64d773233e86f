"""Columns that name their rows, and so are text however they look."""

import polars as pl

from rulewood.table.cells.notations import LEADING_ZERO

_SAMPLE = 200
# In one letter case, no two look alike; and none of these can be a number, a date or a boolean.
_FORMS = [
    form
    for lower in (
        r"^([a-z]+[_-]?[0-9]+|[a-z][a-z0-9.]*[_@][a-z0-9_@.-]*[a-z0-9])$",
        r"^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$",
    )
    for form in (lower, lower.upper())
]


def are_tidy_ids(cells: pl.Series) -> bool:
    """Whether a long column is text that needs no tidying, told without hashing its cells."""
    if cells.dtype != pl.String or (sample := cells[:_SAMPLE]).n_unique() < _SAMPLE:
        return False
    return any(all(it.str.contains(form).all() for it in (sample, cells)) for form in _FORMS)


def are_digit_codes(texts: pl.Series) -> bool:
    """Such as `007`, or China's identity numbers, of which one in eleven ends in X."""
    if texts.str.contains(LEADING_ZERO).any():
        return True
    lettered = texts.str.contains_any(["X", "x"]).any()
    return bool(lettered and texts.str.contains(r"^[0-9]{17}[0-9Xx]$").all())


def are_too_long(texts: pl.Series) -> bool:
    """Whether digits are too many for a number."""
    long = texts.str.contains(r"^[0-9]{19,}$")
    return bool(long.any()) and texts.filter(long).cast(pl.UInt64, strict=False).has_nulls()
