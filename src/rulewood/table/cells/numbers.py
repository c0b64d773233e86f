"""Numerals as numbers, with whole numbers kept exact."""

import re
from collections.abc import Mapping

import polars as pl

from rulewood.errors import RulewoodError
from rulewood.table.cells.levels import Levels
from rulewood.table.cells.plain import shows_mark
from rulewood.table.options import shell_word
from rulewood.table.sheet import Sheet
from rulewood.tree.schema import Input
from rulewood.tree.values import EXACT_INTEGERS

_DATED = re.compile(r"(?i)(?<![a-z])(date|dob|datum|opened|created)(?![a-z])|日期|时间|_(at|on)$")
SERIAL_DATES = 20_000, 70_000  # as a spreadsheet counts the days from 1954 to 2091


def whole_if_exact(floats: pl.Series) -> pl.Series:
    """Integers if all are whole, for the formats that have only floats."""
    whole = ((floats == floats.floor()) & (floats.abs() <= EXACT_INTEGERS)).all()
    return floats.cast(pl.Int64) if whole else floats


def may_be_serial_dates(values: pl.Series) -> bool:
    """Whether a column's name speaks of a date, and its numbers are all a date's day counts."""
    if not values.dtype.is_numeric() or not _DATED.search(values.name):
        return False
    return bool(values.count() and values.is_between(*SERIAL_DATES).all())


def exact_numbers(numerals: pl.Series, floats: pl.Series, levels: Levels) -> pl.Series:
    """Integers if the numerals are, or if floats would lose their digits; else the floats."""
    large = (floats.abs() >= EXACT_INTEGERS).fill_null(False)
    digits = numerals.str.replace(r"\.0*$", "") if large.any() else numerals
    for dtype in pl.Int64, pl.UInt64:
        integers = digits.cast(dtype, strict=False)
        if integers.null_count() == floats.null_count():
            return integers
    for level in (large & digits.str.contains(r"^[-+]?[0-9]{1,20}$")).arg_true():
        if int(digits[level]) != int(floats[level]) and abs(floats[level]) < 2**64:
            raise RulewoodError(
                f"{levels.place(level)}: `{levels.texts[level]}` cannot be held exactly in a "
                "column that also has fractions. Round those. If they are codes, declare the "
                "column as text in the rules, or learn with "
                f"`--categorical {shell_word(levels.name)}`."
            )
    return floats


def numeral_columns(sheet: Sheet, inputs: Mapping[str, Input]) -> dict[str, pl.DataType]:
    """The columns of a CSV file that a typed format can hold as numbers with nothing lost.

    `1.10` may be a code, so a fraction's last zero is dropped only where rules expect a number.
    """
    kinds = {name: expected.kind for name, expected in inputs.items()}
    names = [n for n in sheet.names if sheet.separator and kinds.get(n) in (None, "number")]
    found: dict[str, pl.DataType] = dict.fromkeys(names, pl.Int64())
    for batch in sheet.batches() if found else ():
        for name in list(found):
            cells = batch.cells.get_column(name)
            if cells.str.contains(r"^(0|-?[1-9][0-9]{0,17})$").all():
                continue
            last = "[0-9]+" if kinds.get(name) else "(0|[0-9]*[1-9])"
            plain = cells.str.contains(rf"^-?(0|[1-9][0-9]*)(\.{last})?$").all()
            pointed = sheet.separator == "," or shows_mark(cells, "point")
            if plain and pointed and _round_trips(cells):
                found[name] = pl.Float64()
            else:
                del found[name]
    return found


def _round_trips(cells: pl.Series) -> bool:
    """Whether floats keep all the digits: up to 15 always, and more if a float printed them."""
    long = cells.filter(cells.str.len_bytes() > 15)
    return bool((long.cast(pl.Float64).cast(pl.String) == long).all())
