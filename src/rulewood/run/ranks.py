"""Comparing a column with literals exactly, whatever its type and however large they are."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


def ranks(values: NDArray[Any], marks: Sequence[Any]) -> NDArray[np.intp]:
    """Each value's exact rank among sorted numbers: 2i + 1 at mark i, and even between them."""
    if values.dtype.kind == "f":
        values = values.astype(np.float64, copy=False)
        floors = [_float_towards(mark, -math.inf) for mark in marks]
        ceilings = [_float_towards(mark, math.inf) for mark in marks]
        return np.searchsorted(floors, values, "left") + np.searchsorted(ceilings, values, "right")
    marks_below = _passed(values, [math.floor(mark) + 1 for mark in marks])
    return marks_below + _passed(values, [math.ceil(mark) for mark in marks])


def _float_towards(number: float, direction: float) -> float:
    rounded = float(number)
    overshot = rounded > number if direction < 0 else rounded < number
    return math.nextafter(rounded, direction) if overshot else rounded


def _passed(values: NDArray[Any], limits: list[int]) -> NDArray[np.intp]:
    """How many of the sorted limits each whole number reaches, compared in its own type."""
    span = np.iinfo(values.dtype)
    reachable = [max(limit, span.min) for limit in limits if limit <= span.max]
    return np.searchsorted(np.array(reachable, values.dtype), values, "right")
