"""Rounding whole arrays to decimals, exactly as Python's `round` does one number."""

import math

import numpy as np

from rulewood.learning.kernels.arrays import Array
from rulewood.tree.values import EXACT_INTEGERS

_LEAST_EXPONENT = -323
_POWERS = np.array([float(f"1e{exponent}") for exponent in range(_LEAST_EXPONENT, 309)])
_EXACT_POWERS = 22  # float64 holds the powers of ten up to this one


def places_for(numbers: Array, digits: int) -> Array:
    """The decimal places that leave each number some significant digits."""
    return digits - _LEAST_EXPONENT - _POWERS.searchsorted(abs(numbers), "right")


def rounded(numbers: Array, places: Array) -> Array:
    """Each number at its own number of decimal places."""
    powers = _POWERS[np.minimum(abs(places), _EXACT_POWERS) - _LEAST_EXPONENT]
    up, down = np.where(places > 0, powers, 1), np.where(places > 0, 1, powers)
    with np.errstate(over="ignore", invalid="ignore"):
        scaled = numbers * up / down
        whole = np.rint(scaled)
        # Scaling rounds once, so it can carry a number onto a half, but never across one.
        sure = (abs(scaled - whole) < 0.5) & (abs(whole) < 2**52) & (abs(places) <= _EXACT_POWERS)
        found = whole * down / up
    for at in np.flatnonzero(~sure).tolist():
        try:
            found[at] = round(float(numbers[at]), int(places[at]))
        except OverflowError:
            found[at] = math.copysign(math.inf, numbers[at])
    return found


def at_digits(numbers: Array, digits: int) -> Array:
    """Each number at some significant digits."""
    return rounded(numbers, places_for(numbers, digits) * (numbers != 0))


def literals(numbers: Array) -> Array:
    """`literal` of each finite number, as an array of objects."""
    found, whole = numbers.astype(object), (numbers % 1 == 0) & (abs(numbers) < EXACT_INTEGERS)
    found[whole] = numbers[whole].astype(np.int64)
    return found


def rounded_means(means: Array, target_sd: float) -> Array:
    """The shortest numbers within 1/10,000 of both a mean and the target's standard deviation."""
    found = np.where(abs(means) < 1e-12 * target_sd, 0, means)  # what is left of a sum of zero
    room = 1e-4 * np.minimum(abs(found), target_sd)
    left = np.flatnonzero((room > 0) & (room < np.inf))
    # The last digits depend on the order in which rows were added up, so they are dropped first.
    room = room[left]
    places = np.floor(-np.log10(2 * at_digits(room, 12))).astype(np.int64)
    steady = rounded(found[left], places + 7)
    while len(left):
        found[left] = shorter = rounded(steady, places)
        far = abs(shorter - steady) >= 0.999 * room
        left, steady, room, places = left[far], steady[far], room[far], places[far] + 1
    return found
