"""One input value: its plain form, and what a tree may have against it."""

from collections.abc import Callable
from datetime import date
from math import inf
from numbers import Integral, Number
from typing import Any

from rulewood.errors import RulewoodError, did_you_mean, listing
from rulewood.text.printer import declaration_text, literal_text, name_text
from rulewood.tree.declarations import Choice, Feature, Range
from rulewood.tree.schema import Input
from rulewood.tree.values import Kind, Value, kind_of, literal, lookalike_key

_PLAIN = (str, int, float, bool, date)
_WORDS = {"number": "a number", "date": "a date", "text": "text", "boolean": "true or false"}


def plain(value: Any) -> Any:
    """None if the value is missing, else its plain Python form, or itself if it has none."""
    if type(value) in _PLAIN or value is None:
        return value if value == value else None  # noqa: PLR0124  (NaN differs from itself)
    if isinstance(value, float):
        return plain(float(value))
    if type(value).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return None
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, date):
        return date(value.year, value.month, value.day)
    if getattr(value, "ndim", None) == 0 and hasattr(value, "dtype"):  # from NumPy
        if value.dtype.kind == "f":
            return plain(float(value))
        if value.dtype.kind in "mM":
            value = value.astype(f"{value.dtype.kind}8[D]")
        return plain(value.item())
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Number) and not isinstance(value, complex):
        return _plain_number(value)
    return value


def _plain_number(value: Any) -> float | None:
    """A Decimal or a Fraction: exact if whole, else the nearest float64."""
    if str(value).endswith("NaN"):
        return None
    rounded = float(value)
    return int(value) if abs(rounded) < inf and value == int(value) else rounded


def written(value: Any) -> str:
    """A plain value as the rules would write it."""
    if value is None:
        return "missing"
    try:
        return literal_text(literal(value))
    except RulewoodError:
        return "a number beyond 1e308" if isinstance(value, int) else repr(value)


def outcome_name(column: str, outcome: Any) -> str:
    """A word speaks for itself, but "40% of 1 caught" does not, so others get their column."""
    word = written(outcome)
    return word if isinstance(outcome, str) else f"{name_text(column)}={word}"


def shown(value: Any) -> str:
    """A plain value as a message writes it: text is always in quotes."""
    word = written(value)
    return f'"{word}"' if word == value else word


def objector(expected: Input) -> Callable[[Any], str | None]:
    """A function that says why a plain value cannot be this input, or gives None if it can.

    Its answer completes a sentence that starts with the column's name.
    """
    listed = frozenset(expected.listed)
    alike = {lookalike_key(text): text for text in expected.listed if isinstance(text, str)}
    domain = expected.domain
    closed = frozenset(domain.values) if isinstance(domain, Choice) and not domain.open else None

    def objection(value: Any) -> str | None:
        if value is None:
            return _breach(expected, value) if expected.required else None
        if type(value) not in _PLAIN or expected.kind not in (None, kind_of(value)):
            return _wrong_type(expected.kind, value)
        if alike and value not in listed and (twin := alike.get(lookalike_key(value))) is not None:
            return (
                f"is {shown(value)}, but the rules spell it {shown(twin)}. "
                "Match their letter case, width and spaces, or list this value in the rules too."
            )
        if closed is not None and value not in closed:
            return _breach(expected, value)
        if isinstance(domain, Range) and not _within(domain, value):
            return _breach(expected, value)
        return None

    return objection


def _within(domain: Range, value: Any) -> bool:
    return (
        (domain.low is None or value >= domain.low)
        and (domain.high is None or value <= domain.high)
        and (domain.kind != "integer" or value % 1 == 0)
    )


def _wrong_type(kind: Kind | None, value: Any) -> str:
    if type(value) not in _PLAIN:
        return (
            f"is of type {type(value).__name__}, which rules cannot test. "
            f"Give {_WORDS[kind] if kind else 'a number, a date, text, true or false'}."
        )
    found = "a boolean" if isinstance(value, bool) else _WORDS[kind_of(value)]
    return (
        f"is {shown(value)}, which is {found}, but the rules take {_WORDS[kind or 'text']} there. "
        "Convert the data, or change the rules."
    )


def _breach(expected: Input, value: Value | None) -> str:
    domain = expected.domain
    assert domain is not None
    if value is None:
        return "is missing, but it is declared `required`. Fill it in, or drop `required`."
    if isinstance(domain, Choice):
        texts = [choice for choice in domain.values if isinstance(choice, str)]
        hint = did_you_mean(value, texts) if isinstance(value, str) else ""
        return (
            f"is {shown(value)}, but only {listing(map(literal_text, domain.values))} "
            f"{'is' if len(domain.values) == 1 else 'are'} declared.{hint} "
            "Correct the value, or add it to the declaration."
        )
    return (
        f"is {shown(value)}, which breaks `{declaration_text(Feature(expected.name, domain))}`. "
        "Correct the value, or widen the declaration."
    )
