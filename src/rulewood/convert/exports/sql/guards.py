"""Arithmetic that raises no error. What is known of the operands tells which guards are needless.

Scaling by a power of two is exact, so a guard can tell beforehand just when a result overflows.
"""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import not_
from typing import NamedTuple

from rulewood.convert.exports.sql.dialects.base import Dialect
from rulewood.tree.lowering.operations import OPERATIONS
from rulewood.tree.lowering.steps import Operation
from rulewood.tree.values import LARGEST, least_float


class Extent(NamedTuple):
    """Bounds on the magnitude of a number that is finite and not 0.

    With `overflows` it may be infinite, or NULL in its stead.
    """

    least: float
    most: float
    overflows: bool = False
    constant: float | None = None


def extent_of(constant: float) -> Extent:
    return Extent(abs(constant) or 1, abs(constant), False, constant)


def spanning(extents: Sequence[Extent]) -> Extent:
    """For a number that is one of these."""
    least, most, overflows, _ = zip(*extents, strict=True)
    return Extent(min(least), max(most), any(overflows))


class Guard(NamedTuple):
    """An operator, its operands if they are constant, and which errors it may raise."""

    op: Operation
    left: float | None
    right: float | None
    over: bool
    under: bool


def outcome(op: Operation, a: Extent, b: Extent, dialect: Dialect) -> tuple[Extent, bool, bool]:
    """The extent of `a op b`, and whether an overflow or an underflow may raise an error."""
    if op == "*":
        least, most = a.least * b.least, a.most * b.most
    elif op == "/":
        least, most = a.least / (b.most or 1), a.most / b.least
    else:
        least, most = math.ulp(min(a.least, b.least)), a.most + b.most
    spills = a.overflows or b.overflows or most > LARGEST
    extent = Extent(min(max(least, dialect.smallest), LARGEST), min(most, LARGEST), spills)
    over = dialect.overflow_raises and most > LARGEST
    return extent, over, dialect.underflow_raises and not least


def guarded(guard: Guard, left: str, right: str, dialect: Dialect) -> str:
    """`left op right`, but NULL for an overflow and 0 for an underflow."""
    op, over, under = guard.op, guard.over, guard.under
    constant = guard.right if guard.left is None else guard.left
    if op in ("+", "-") or constant is None:
        return dialect.operate(op, left, right)
    falls = op == "/" and guard.left is not None
    size = f"ABS({left if guard.left is None else right})"

    def past(reached: Callable[[float], bool]) -> str:
        return dialect.constant(max(_least(reached, op, abs(constant), falls), dialect.smallest))

    zero = fits = None
    if under:
        zero = f"{size} >= {past(not_)}" if falls else f"{size} < {past(bool)}"
    if over or falls:
        fits = f"{size} >= {past(math.isfinite)}" if falls else f"{size} < {past(math.isinf)}"
    arms = f"WHEN {zero} THEN 0 " if zero else ""
    arms += f"WHEN {fits} THEN" if fits else "ELSE"
    return f"CASE {arms} {left} {op} {right} END"


@lru_cache(maxsize=4096)
def _least(reached: Callable[[float], bool], op: Operation, constant: float, falls: bool) -> float:
    """The least magnitude whose result has reached some point."""
    apply = OPERATIONS[op]
    return least_float(lambda x: reached(apply(constant, x) if falls else apply(x, constant)))
