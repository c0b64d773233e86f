"""Weighted sums over groups of rows, such as those at each leaf."""

from math import frexp, ldexp
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def class_weights(
    groups: NDArray[Any], codes: NDArray[Any], weights: Floats, size: int, classes: int
) -> NDArray[Any]:
    """The weight of each class (columns) in each group (rows)."""
    cells = np.multiply(groups, classes, dtype=np.intp)
    cells += codes
    return np.bincount(cells, weights, size * classes).reshape(size, classes)


def moments(
    groups: NDArray[Any], numbers: Floats, weights: Floats | None, size: int
) -> tuple[NDArray[Any], Floats, Floats]:
    """Each group's weight, mean and population standard deviation; zeros for an empty group."""
    groups = groups.astype(np.intp, copy=False)
    totals = np.bincount(groups, weights, size)
    divisors = np.where(totals > 0, totals, 1)
    numbers, members = numbers / (unit := _unit_of(numbers)), np.zeros(size)
    counting = slice(None) if weights is None or weights.all() else weights > 0
    members[groups[counting]] = numbers[counting]
    numbers -= members.take(groups)  # so that equal numbers have a deviation of exactly 0
    shifts = _sums(groups, numbers, weights, size) / divisors
    numbers -= shifts.take(groups)
    variances = _sums(groups, np.square(numbers, out=numbers), weights, size) / divisors
    return totals, (members + shifts) * unit, np.sqrt(variances) * unit


def mean_sizes(
    groups: NDArray[Any], numbers: Floats, weights: Floats | None, totals: NDArray[Any]
) -> Floats:
    """Each group's mean distance from 0, given the groups' total weights."""
    sizes = np.abs(numbers)
    sizes /= (unit := _unit_of(numbers))
    return _sums(groups, sizes, weights, len(totals)) / np.where(totals > 0, totals, 1) * unit


def _sums(groups: NDArray[Any], numbers: Floats, weights: Floats | None, size: int) -> Floats:
    return np.bincount(groups, numbers if weights is None else weights * numbers, size).astype(
        float
    )


def _unit_of(numbers: Floats) -> float:
    """A power of two changes no digit, and keeps sums and squares from overflowing or vanishing."""
    return ldexp(0.5, frexp(max(numbers.max(initial=0), -numbers.min(initial=0)))[1])
