"""Thresholds that keep the decisions of a model that rounds its inputs to float32."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from decimal import ROUND_FLOOR, Context, Decimal
from functools import partial
from struct import pack, unpack

import numpy as np

from rulewood.convert.imports.sklearn.scaling import Scaling, last_within, scaled
from rulewood.tree.conditions import Operator

_WIDE = Context(prec=60)
_CENT = Decimal("0.01")


def looks_rounded(limits: Sequence[float], scalings: Sequence[Scaling]) -> bool:
    """Whether a column's thresholds show that it held whole numbers or short decimals.

    Each is halfway between two of its values, so most are then short but for float32's noise.
    """
    return 2 * sum(_is_short(limit, scalings) for limit in limits) > len(limits)


def _is_short(limit: float, scalings: Sequence[Scaling]) -> bool:
    if scalings:
        value = last_within(limit, scalings)
        shorts = float(f"{value:.5g}"), round(2 * value, 0) / 2
        return any(math.isclose(scaled(it, scalings), limit, rel_tol=2e-7) for it in shorts)
    if abs(limit) < 2**20 and limit % 0.5 == 0:
        return True
    return math.isclose(limit, float(f"{limit:.5g}"), rel_tol=1e-7)


def threshold_for(limit: float, exact: bool, scalings: Sequence[Scaling]) -> tuple[Operator, float]:
    """The shortest `x <= t` or `x < t` that is true when `float32(scaled(x)) <= limit`.

    With `exact` that holds for every float64, which takes up to 17 digits. Otherwise it holds
    for every number of up to 7 significant digits or up to 2 decimal places and, unscaled, for
    every float32.
    """
    below = np.float32(limit)
    if float(below) > limit:
        below = np.nextafter(below, np.float32(-np.inf))
    with np.errstate(over="ignore"):
        low, high = float(below), min(float(np.nextafter(below, np.float32(np.inf))), 2.0**128)
    last = (low + high) / 2
    if unpack("I", pack("f", low))[0] % 2:  # a tie rounds to the even neighbour
        last = math.nextafter(last, -math.inf)
    if scalings:
        last, low, high = last_within(last, scalings), -math.inf, math.inf
    first = math.nextafter(last, math.inf)
    if exact:
        low, high = last, first
    elif low:  # beside 0, a short number is as close as 1e-45, and no column holds that
        for near in *_around(last, 7), *_cents_around(last):
            low, high = (max(low, near), high) if near <= last else (low, min(high, near))
    if low == 0:
        return "<=", 0.0
    fitting = partial(_fitting, low, last, high)
    digits = bisect_left(range(18), True, 1, key=lambda digits: fitting(digits) is not None)
    return fitting(digits) or ("<=", last)


def _fitting(low: float, last: float, high: float, digits: int) -> tuple[Operator, float] | None:
    """A test of so many digits that is true up to `low` and false from `high` on."""
    down, up = _around(last, digits)
    for near in down, up:
        if low <= near <= last:
            return "<=", near
    return ("<", up) if last < up <= high else None


def _around(value: float, digits: int) -> tuple[float, float]:
    down = Context(digits, ROUND_FLOOR).create_decimal(value)
    return float(down), float(Context(digits).next_plus(down))


def _cents_around(value: float) -> tuple[float, float]:
    down = Decimal(value).quantize(_CENT, ROUND_FLOOR, _WIDE)
    return float(down), float(_WIDE.add(down, _CENT))
