"""Choosing the value that a person would pick from a set: short, and near the bound they wrote."""

import math
from collections.abc import Iterator
from datetime import date
from itertools import islice

from rulewood.reason.solver.axes import Axis
from rulewood.reason.solver.sets import (
    END,
    LOWEST,
    MISSING,
    PRESENT,
    Cuts,
    Line,
    Position,
    contains,
    intervals,
    meet,
)
from rulewood.tree.values import EXACT_INTEGERS

_SOME_DAY = date(2024, 1, 1).toordinal()
_FEW_INTERVALS = 4
_FEW_LEVELS = 12
_SIZES = 1, 10, 0, 100, 1_000, 10_000, 1_000_000, 0.1, -1
_DIGITS = 1, 2, 3, 5, 8


def plain_position(axis: Axis, cuts: Cuts) -> Position:
    """A plain member of a set that is not empty. It is missing only if nothing else is in it."""
    if cuts not in axis.plain:
        axis.plain[cuts] = _plain_position(axis, cuts)
    return axis.plain[cuts]


def _plain_position(axis: Axis, cuts: Cuts) -> Position:
    values = meet(cuts, PRESENT)
    if not values:
        return MISSING
    if listed := meet(values, axis.choices):
        return listed[0]
    if not axis.ordered:
        return values[0]
    options = [_plain_in(axis, *piece) for piece in intervals(values[: 2 * _FEW_INTERVALS])]
    return min(options, key=lambda option: (option < 0, len(repr(axis.value(option)))))


def _plain_in(axis: Axis, low: Position, high: Position) -> Position:
    tested_low = low != LOWEST and low not in axis.domain
    tested_high = high != END and high not in axis.domain
    if axis.kind == "date":
        return low if tested_low else high - 1 if tested_high else _clamp(_SOME_DAY, low, high - 1)
    if tested_low and low not in axis.strict and low == int(low):
        return low
    if tested_high and not tested_low and type(top := axis.strict.get(high)) is int:
        return max(top, low)
    near = low if tested_low else high if tested_high else _clamp(1, low, high)
    return short_number(low, high, near, axis.whole)


def _clamp(number: Position, low: Position, high: Position) -> Position:
    return min(max(number, low), high)


def short_number(low: Position, high: Position, near: Position, whole: bool) -> Position:
    """A number with few digits, close to `near`, that is at least `low` and below `high`."""
    if abs(near) >= EXACT_INTEGERS:
        near = int(near)
    coarsest = -int(math.log10(abs(near))) if abs(near) >= 1 else 0
    for places in range(coarsest, 1 if whole else 18):
        step = 10**-places
        rounded = round(near, places) if places > 0 else round(round(near), places)
        for option in rounded, round(rounded + step, places), round(rounded - step, places):
            if low <= option < high and abs(option) < 2**1023:
                return option
    return low


def trial_positions(
    axis: Axis, cuts: Cuts, aim: Line, seen: list[tuple[Position, Position]]
) -> Iterator[Position]:
    """Short members of an input's set, of which one may bring a formula into the set `aim`.

    The caller adds each, with the formula's result, to `seen`. Those show where to look next.
    """
    if contains(cuts, MISSING) and contains(aim, MISSING) and not meet(aim, PRESENT):
        yield MISSING
    values, guesses = meet(cuts, PRESENT), 2
    if not axis.ordered:
        yield from islice(axis.members(meet(values, (0, len(axis.levels) + 1))), _FEW_LEVELS)
    elif values:
        plain = plain_position(axis, values)
        low, high = values[0], values[-1]
        ends = [(low, values[1], low), (values[-2], high, high)]
        options = [
            plain,
            *(plain + size if axis.kind == "date" else size for size in _SIZES),
            *(short_number(*it, axis.whole) for it in ends if LOWEST < it[2] < END),
        ]
        for option in options:
            is_new = all(option != tried for tried, _ in seen)
            if is_new and contains(values, option) and not (axis.whole and option % 1):
                yield option
                if guesses and (near := _on_line_through(axis, seen, aim)):
                    guesses -= 1
                    yield from (it for it in near if contains(values, it))
    if contains(cuts, MISSING):
        yield MISSING


def _on_line_through(
    axis: Axis, seen: list[tuple[Position, Position]], aim: Line
) -> list[Position]:
    """Short positions just beyond where the formula would enter a set, if it were linear."""
    known = [pair for pair in seen if all(map(math.isfinite, pair))]
    limits = [cut for cut in aim if LOWEST < cut < END]
    if len(known) < 2 or not limits or known[-1][1] == known[-2][1]:
        return []
    (x0, y0), (x1, y1) = known[-2:]
    limit = min(limits, key=lambda cut: abs(cut - y1))
    guess = x1 + (limit - y1) * (x1 - x0) / (y1 - y0)
    if not abs(guess) < EXACT_INTEGERS:
        return []
    first, onward = math.floor(math.log10(abs(guess) or 1)), 1 if guess > x1 else -1
    found: list[Position] = []
    for digits in _DIGITS if axis.kind == "number" else [first + 1]:
        places = min(digits - first - 1, 0) if axis.whole else digits - first - 1
        nearest = round(guess, places)
        found += nearest, round(nearest + onward * 10**-places, places)
    return [int(it) if it % 1 == 0 else it for it in dict.fromkeys(found)]
