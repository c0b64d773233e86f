"""The ways in which people write numbers and dates, as functions from text to values.

Each takes cells without outer spaces, and gives null for a cell that it cannot read.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import polars as pl

from rulewood.table.cells.levels import distinct, spread
from rulewood.table.cells.looks import MARKERS
from rulewood.table.options import DATE_ORDERS, DECIMAL_MARKS
from rulewood.tree.values import Kind

Readings = Mapping[str, pl.Series]
LEADING_ZERO = r"^0[0-9]+$"
_WIDE = {chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)} | {
    "\u3000": " ",
    "\u00a0": " ",
    "\u2009": " ",
    "\u202f": " ",
    "\u2212": "-",
    "\u2013": "-",
    "\u2019": "'",
    "∞": "inf",
}
_CURRENCY = "[$€£¥￥₹]"
_MONTHS = "january|february|march|april|may|june|july|august|september|october|november|december"
_WEEKDAY = (
    r"(?i)^(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?\.?,? +"
    r"|[ ,]*(星期|周)[一二三四五六日天]$"
)
_TIME = (
    r"(?i)[ T,]+[0-9]{1,2}:[0-9]{2}(:[0-9]{2}([.,][0-9]+)?)?"
    r" ?([ap]m)? ?(z|utc|[-+][0-9:]{2,5})?$"
)
_MONTH = f"({'|'.join(month[:3] for month in _MONTHS.split('|'))})[a-z]*"
# Quick tests that spare other text the slow ones.
MAYBE_TYPED = rf"(?i)^\W*(true$|false$|((mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+)?({_MONTH}\W+)?\d)"
_DATE_PART = f"([0-9]{{4}}|[0-9]{{1,2}}(st|nd|rd|th)?|{_MONTH})"
_MAYBE_DATE = rf"(?i)^{_DATE_PART}([-/., 年년月월]+{_DATE_PART}){{1,2}}[ .]?[日号일月월]?份?$"


class Notation(NamedTuple):
    """A kind of value, the option that chooses among its readings, and what cells mean in each."""

    kind: Kind
    option: str
    choices: tuple[str, ...]
    readings: Callable[[pl.Series], Readings]


def narrowed(cells: pl.Series) -> pl.Series:
    """With plain digits, signs and spaces. NFKC would go too far: it makes `52` of `5²`."""
    if cells.str.len_bytes().sum() == cells.str.len_chars().sum():
        return cells
    return cells.str.replace_many(list(_WIDE), list(_WIDE.values()))


def markers(texts: pl.Series) -> pl.Series:
    """Which cells are the usual markers of a missing value."""
    return texts.str.to_lowercase().is_in(MARKERS)


def booleans(texts: pl.Series) -> pl.Series:
    """`true` and `false`, in any letter case."""
    lowered = texts.str.to_lowercase()
    return (lowered == "true").set(~lowered.is_in(["true", "false"]), None)


def numeral(cells: pl.Series, decimal: str) -> pl.Series:
    """Numbers with the given decimal mark, spelt as programs spell them."""
    mark, group = (r"\.", ",") if decimal == "point" else (",", r"\.")
    grouped = "|".join(f"[1-9][0-9]{{0,2}}({gap}[0-9]{{3}})+" for gap in (group, " ", "'"))
    indian = "|[1-9][0-9]?(,[0-9]{2})+,[0-9]{3}" if decimal == "point" else ""
    body = f"(([0-9]+|{grouped}{indian})({mark}[0-9]*)?|{mark}[0-9]+)"
    forms = f"{body}( ?%|e[-+]?[0-9]+| ?({_CURRENCY}|元))?|{_CURRENCY} ?-?{body}|inf(inity)?"
    text = pl.first()
    plain = (
        text.str.replace_all(f"{group}|[ '元]|{_CURRENCY}", "")
        .str.replace(",", ".", literal=True)
        .str.replace("%", "e-2", literal=True)
    )
    spelt = pl.when(text.str.contains(f"(?i)^[-+]?({forms})$")).then(plain)
    return cells.to_frame().select(spelt).to_series()


def _numbers(cells: pl.Series) -> Readings:
    return {name: numeral(cells, name).cast(pl.Float64, strict=False) for name in DECIMAL_MARKS}


def _dates(cells: pl.Series) -> Readings:
    days = cells.str.replace(_TIME, "").str.replace(_WEEKDAY, "")
    each = distinct(days)  # timestamps are many, but their days are few
    each = each.filter(each.str.contains(_MAYBE_DATE))
    return {order: spread(days, each, dates) for order, dates in _days(each).items()}


def _days(days: pl.Series) -> Readings:
    if days.str.contains(r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$").all():
        return dict.fromkeys(DATE_ORDERS, _checked(days.str.to_date("%Y-%m-%d", strict=False)))
    d, y = "([0-9]{1,2})", "([0-9]{4})"
    text = pl.first().str.to_lowercase()
    named = text
    if days.str.contains("[A-Za-z]").any():
        named = text.str.replace(r"([0-9])(st|nd|rd|th)\b", "$1")
        for number, month in enumerate(_MONTHS.split("|"), 1):
            short = "sept?" if month == "september" else month[:3]
            named = named.str.replace(rf"\b({month}|{short})\b\.?", f"<{number}>")
    year = "([0-9]{4}|[0-9]{2})"
    certain = [
        _date(text, rf"^{y} ?[-/.年년] ?{d} ?[-/.月월] ?{d}[日号일]?$", "ymd"),
        _date(named, rf"^{d}[-/. ]+<{d}>[-/, ]+{year}$", "dmy"),
        _date(named, rf"^<{d}>[-/ ]+{d}[-/, ]+{year}$", "mdy"),
        _date(named, rf"^{y}[-/ ]<{d}>[-/ ]{d}$", "ymd"),
        _date(named, rf"^<{d}>[-/, ]+{y}$", "my"),
        _date(named, rf"^{y}[-/ ]<{d}>$", "ym"),
        _date(text, rf"^{y} ?[年년] ?{d} ?[月월]份?$", "ym"),
    ]
    two = "([0-9]{2})"

    def reading(order: str) -> pl.Expr:
        patterns = [rf"^{two}[-.]{two}[-.]{two}$"]  # not `1.2.10`, which is a version
        if order == "ymd":
            patterns += [rf"^{two}/{d}/{d}$"]
        else:
            patterns += [rf"^{d}/{d}/{two}$", rf"^{d}[-/.] ?{d}[-/.] ?{y}$"]
        return pl.coalesce(*certain, *(_date(text, p, order) for p in patterns)).alias(order)

    frame = days.to_frame().lazy().select(map(reading, DATE_ORDERS)).collect()
    return {order: _checked(frame[order]) for order in DATE_ORDERS}


def _date(text: pl.Expr, pattern: str, order: str) -> pl.Expr:
    parts = text.str.extract_groups(pattern)
    year, month, day = (
        parts.struct[order.index(it)] if it in order else pl.lit("1") for it in "ymd"
    )
    full = pl.when(year.str.len_bytes() == 4).then(pl.lit(""))
    century = full.when(year < "69").then(pl.lit("20")).otherwise(pl.lit("19"))  # as POSIX
    spelt = pl.concat_str(century + year, month, day, separator="-")
    return spelt.str.to_date("%Y-%m-%d", strict=False)


def _checked(dates: pl.Series) -> pl.Series:
    """Without the year 0, which Python's dates lack."""
    return dates.set(dates.dt.year().fill_null(1) < 1, None)


def months_as_days(cells: pl.Series) -> pl.Series:
    """With the first day for `2011-12` and `12/2011`, which are not always months."""
    month = "(0?[1-9]|1[0-2])"
    cells = cells.str.replace(rf"^((?:19|20)[0-9]{{2}})[-/]{month}$", "$1-$2-01")
    return cells.str.replace(rf"^{month}[-/]((?:19|20)[0-9]{{2}})$", "$2-$1-01")


def has_short_year(cells: pl.Series) -> pl.Series:
    """Which dates leave out their century."""
    return ~cells.str.contains("^[^:]*[0-9]{4}")  # a time's fraction or zone is no year


def has_time_of_day(cells: pl.Series) -> bool:
    """Whether any date comes with a time other than midnight."""
    parts = cells[:100], cells
    return any(part.str.extract(_TIME, 0).str.contains("[1-9]").any() for part in parts)


NUMBERS = Notation("number", "decimal", tuple(DECIMAL_MARKS), _numbers)
DATES = Notation("date", "date_order", DATE_ORDERS, _dates)


def recognised(readings: Readings) -> pl.Series:
    """Which cells have a meaning in any reading."""
    first, *others = (values.is_not_null() for values in readings.values())
    for other in others:
        first |= other
    return first


def fitting(readings: Readings) -> list[str]:
    """The readings under which all the recognised cells have a meaning."""
    count = recognised(readings).sum()
    return [name for name, values in readings.items() if values.count() == count]
