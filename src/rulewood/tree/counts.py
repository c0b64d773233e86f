"""The figures in brackets: a leaf's counts, and a target's class weights."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, cast

from rulewood.errors import RulewoodError
from rulewood.tree.values import Value, literal, value_key

# One bracket: (class, weight) pairs or, under a numeric target, ("n", …) and ("sd", …).
Counts = tuple[tuple[Value, float], ...]
STEADY_DIGITS, SHORT_DIGITS = 12, 6


def checked_counts(pairs: Any, signed: bool = False) -> Counts:
    """One bracket, from a mapping or from pairs."""
    items = (
        pairs.items() if type(pairs) not in (list, tuple) and isinstance(pairs, Mapping) else pairs
    )
    try:
        counts: Any = tuple([(literal(label), literal(weight)) for label, weight in items])
    except RulewoodError:
        raise
    except (TypeError, ValueError):
        raise RulewoodError(f"counts are like {{'N': 1, 'Y': 5}}, not {pairs!r}") from None
    for label, weight in counts:
        if type(weight) not in (int, float) or (weight < 0 and not signed):
            raise RulewoodError(f"the count of {label!r} is {weight!r}; use a number, 0 or more")
    return tuple(counts)


def counts_key(counts: Counts) -> Hashable:
    """What to compare a bracket by: its order does not matter."""
    return frozenset([(value_key(label), weight) for label, weight in counts])


def _steady(number: float) -> float:
    """Without the last digits, which depend on the order in which rows were added up."""
    return float(f"{number:.{STEADY_DIGITS}g}")


def _shortened(number: float) -> float:
    """At 6 significant digits, and as a literal."""
    return cast(float, literal(float(f"{number:.{SHORT_DIGITS}g}")))


def round_count(weight: float) -> float:
    """A whole count as it is; a fractional one at 6 significant digits."""
    if weight != int(weight):
        weight = _steady(weight)
    return int(weight) if weight == int(weight) else _shortened(weight)


def class_counts(classes: Iterable[Value], weights: Iterable[float]) -> Counts:
    """A bracket that lists the classes that have any weight."""
    pairs = zip(classes, weights, strict=True)
    return tuple([(label, round_count(weight)) for label, weight in pairs if weight > 0])


def number_counts(weight: float, sd: float) -> Counts:
    """A bracket for a numeric target; `sd` is the weighted population standard deviation."""
    return counts_with_sd(weight, _shortened(_steady(sd)) if sd else 0)


def counts_with_sd(weight: float, rounded_sd: float) -> Counts:
    """The same, from a deviation that is already as it will be written."""
    return (("n", round_count(weight)), ("sd", rounded_sd)) if weight > 0 else ()
