"""Figures that do not depend on the order in which rows were added up."""

from typing import Any

import numpy as np

from rulewood.learning.kernels.arrays import Array


def steady(numbers: Any) -> Any:
    """Sums without their last digits, which do."""
    mantissas, exponents = np.frexp(numbers)
    return np.ldexp(np.round(mantissas * 2**30), exponents - 30)


def highest_first(amounts: Array) -> Array:
    """The order of some sums. Those that differ only by rounding keep their places."""
    return np.argsort(-steady(amounts), kind="stable")


def summable(numbers: Array) -> Array:
    """Numbers without their last few bits, so that any of them add up exactly."""
    _, exponent = np.frexp(np.abs(numbers).max(initial=0) * len(numbers))
    unit = 2.0 ** max(int(exponent) - 52, -1000)
    return np.asarray(np.rint(numbers / unit) * unit)
