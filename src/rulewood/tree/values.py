"""The literals of the language: numbers, dates, booleans and text."""

import math
import re
import struct
import sys
from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable, Sequence
from datetime import date, datetime, time
from numbers import Integral, Number
from typing import Any, Literal
from unicodedata import normalize

from rulewood.errors import RulewoodError

Value = str | int | float | bool | date
Kind = Literal["number", "date", "text", "boolean"]

EXACT_INTEGERS = 2**53  # float64 holds every whole number up to this
LARGEST = sys.float_info.max
EPOCH = date(1970, 1, 1).toordinal()
MOST_DAYS = 4e6  # between 1970 and any date
_SURROGATE = re.compile("[\ud800-\udfff]")
_KINDS: dict[type, Kind] = {
    str: "text",
    int: "number",
    float: "number",
    bool: "boolean",
    date: "date",
}


def literal(value: Any) -> Value:
    """The plain Python form of a value. Whole floats become ints, since `1.0` is `1`."""
    given = type(value)
    if given is str and (value.isascii() or not _SURROGATE.search(value)):
        return value
    if given is float:
        if value.is_integer():
            return int(value) if abs(value) < EXACT_INTEGERS else float(value)
        if math.isfinite(value):
            return float(value)
    elif given is int:
        if value.bit_length() < 1024:
            return int(value)
        raise RulewoodError("a whole number in a rule must be below 1e308")
    elif given is str:
        raise RulewoodError(f"{value!r} holds a lone surrogate, which is no character")
    elif given in _KINDS:
        plain: Value = value
        return plain
    elif isinstance(value, datetime):
        if value == value and value.time() == time():  # noqa: PLR0124  (NaT differs from itself)
            return value.date()
    elif isinstance(value, str):
        return literal(str.__str__(value))
    elif isinstance(value, Integral):
        return literal(int(value))
    elif isinstance(value, Number) and not isinstance(value, complex):
        number: Any = value
        is_whole = math.isfinite(number) and number != float(number) and number == int(number)
        return literal(int(number) if is_whole else float(number))
    elif getattr(value, "ndim", None) == 0:  # NumPy's booleans and dates
        is_time = value.dtype.kind == "M"  # in nanoseconds, its `item` would be an int
        return literal((value.astype("M8[us]") if is_time else value).item())
    raise RulewoodError(
        f"{value!r} cannot stand in a rule. Use text, a finite number, a date without a time, "
        "true or false; test for an absent value with `is missing`, and decide nothing with "
        "rw.MISSING."
    )


def kind_of(value: Value) -> Kind:
    """The type of a literal."""
    return _KINDS[type(value)]


def as_number(value: Any) -> Any:
    """A number as it is, and a date as its days since 1970, which is how columns hold it."""
    return value.toordinal() - EPOCH if isinstance(value, date) else value


def is_int64(value: object) -> bool:
    return type(value) is int and abs(value) < 2**63


def is_long_code(value: object) -> bool:
    """Whether a value is a whole number that float64 would round."""
    return type(value) is int and float(value) != value


def least_float(holds: Callable[[float], bool]) -> float:
    """The least positive float64 of which something holds that holds of all above; else inf."""

    def of(bits: int) -> float:  # positive floats are in the order of their bits
        return float(struct.unpack("d", struct.pack("q", bits))[0])

    return of(bisect_left(range(0x7FF0 << 48), True, 1, key=lambda bits: holds(of(bits))))


def value_key(value: object) -> Hashable:
    """What to compare or hash a literal by: in Python `True == 1`, but here they differ."""
    return (value,) if type(value) is bool else value


def set_key(values: Iterable[object]) -> frozenset[Hashable]:
    """What to compare values by when their order does not matter."""
    return frozenset(map(value_key, values))


def sort_key(value: Value) -> tuple[str, Any]:
    """An order for literals of any mix of types."""
    return kind_of(value), value


def distinct(values: Sequence[Value]) -> tuple[Value, ...]:
    """Literals in the given order, each once."""
    if bool not in set(map(type, values)):
        return tuple(dict.fromkeys(values))
    return tuple({value_key(value): value for value in values}.values())


def distinct_literals(values: Any) -> tuple[Value, ...]:
    """The same, of values still to be checked. A lone value stands for itself; a set is sorted."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        return (literal(values),)
    found = distinct(list(map(literal, values)))
    return tuple(sorted(found, key=sort_key)) if isinstance(values, set | frozenset) else found


def lookalike_key(text: str) -> str:
    """Equal for texts that differ only by letter case, character width or outer spaces."""
    return normalize("NFKC", text).strip().casefold()


def checked_name(name: Any) -> str:
    """The name of a feature, target or `let`."""
    if not isinstance(name, str) or not name or "\n" in name or "\r" in name:
        raise RulewoodError(f"{name!r} cannot be a name. Use text, on one line and not empty.")
    return name if type(name) is str and name.isascii() else str(literal(name))
