"""The operations of `tree/lowering/operations.py`, in NumPy."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulewood.run.engine.encoding import Positions
from rulewood.run.engine.instructions import TOGETHER, Code
from rulewood.tree.lowering.operations import DIGITS, LOG_SLACK, MOST_PLACES, WHOLE_SIZE
from rulewood.tree.values import EXACT_INTEGERS

# `tidy` scales by the greatest power of ten that keeps the size below this; found by bisection.
TIDY_LIMIT, TIDY_FACTORS = 10 ** (DIGITS - LOG_SLACK), (1e16, 1e8, 1e4, 1e2, 1e1)
MOST_SCALE = float(10**MOST_PLACES)


def run_on_arrays(code: Code, sources: list[Positions], into: NDArray[np.float64]) -> None:
    """Fill a row of `into` with each output."""
    registers: dict[int, Any] = {}
    operations = {**_OPERATIONS, "load": lambda number: sources[int(number)].floats()}
    with np.errstate(all="ignore"):
        for op, register, operands in code.instructions:
            given = [registers[it] if isinstance(it, int) else np.float64(it) for it in operands]
            registers[register] = operations[op](*given)
    for output, register in zip(into, code.outputs, strict=True):
        output[:] = registers[register] + 0.0  # so never -0.0


def _finite(x: Any) -> Any:
    return np.where(np.isinf(x), np.nan, x)


def _unless_missing(operand: Any, result: Any) -> Any:
    return np.where(np.isnan(operand), np.nan, result)


def _power(base: Any, exponent: Any) -> Any:
    return _unless_missing(base, _unless_missing(exponent, _finite(np.power(base, exponent))))


def _nearest(x: Any, margin: Any) -> Any:
    whole = np.floor(abs(x))
    whole = whole + (abs(x) - whole >= 0.5 - margin)
    return _unless_missing(margin, np.where(x >= 0, whole, 0 - whole))


def _margin(x: Any, size: Any, share: Any) -> Any:
    is_exact = (x == np.floor(x)) & (size < WHOLE_SIZE)
    return _unless_missing(x, np.where(is_exact, 0.0, share * size))


def _tidy(x: Any, size: Any) -> Any:
    scale: Any = 1.0
    for factor in TIDY_FACTORS:
        scale = np.where(size * scale * factor < TIDY_LIMIT, scale * factor, scale)
    rounds = (scale <= MOST_SCALE) & (size < np.inf) & (abs(x) < EXACT_INTEGERS / 2)
    return _unless_missing(size, np.where(rounds, np.floor(x * scale + 0.5) / scale, x))


def _products(parts: Sequence[Any]) -> Iterator[Any]:
    return map(np.multiply, parts[:TOGETHER], parts[TOGETHER:])


_OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": lambda dividend, divisor: np.where(divisor == 0, np.nan, dividend / divisor),
    "**": _power,
    "negate": np.negative,
    "abs": np.abs,
    "min": np.minimum,
    "max": np.maximum,
    "floor": np.floor,
    "ceil": np.ceil,
    "round": _nearest,
    "finite": _finite,
    "nonzero": lambda x, margin: np.where(abs(x) > margin, x, np.nan),
    "margin": _margin,
    "tidy": _tidy,
    "compare": lambda first, second: np.where(first == second, 0.0, np.sign(first - second)),
    "linear": lambda x, inner, offset, outer: (x * inner + offset) * outer,
    "clip": np.clip,
    "add_scaled": lambda total, *parts: sum(_products(parts), total),
    "add_sizes": lambda total, *parts: sum(map(abs, _products(parts)), total),
    "select": lambda x, yes, no, low, high: np.where((low <= x) & (x <= high), yes, no),
}
