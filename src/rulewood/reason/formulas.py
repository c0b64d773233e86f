"""What can be told about a `let`'s formula without an input."""

import math
from collections.abc import Callable, Iterator

from rulewood.tree.evaluate import OPERATIONS
from rulewood.tree.formulas import Arithmetic, Formula, Negate, Ref

Bounds = tuple[float, float] | None


def value_range(formula: Formula, operand_range: Callable[[str], Bounds]) -> Bounds:
    """Bounds on the value, or None if a zero divisor or an overflow cannot be ruled out."""
    if isinstance(formula, Ref):
        return operand_range(formula.name)
    if isinstance(formula, Negate):
        inner = value_range(formula.operand, operand_range)
        return inner and (-inner[1], -inner[0])
    if not isinstance(formula, Arithmetic):
        return float(formula), float(formula)
    left, right = (value_range(side, operand_range) for side in (formula.left, formula.right))
    if left is None or right is None or (formula.op == "/" and right[0] <= 0 <= right[1]):
        return None
    corners = [OPERATIONS[formula.op](first, second) for first in left for second in right]
    return (min(corners), max(corners)) if all(map(math.isfinite, corners)) else None


def divisors_in(formula: Formula) -> Iterator[Formula]:
    """The parts of a formula that make it missing when they are zero."""
    if isinstance(formula, Negate):
        yield from divisors_in(formula.operand)
    elif isinstance(formula, Arithmetic):
        if formula.op == "/":
            yield formula.right
        yield from divisors_in(formula.left)
        yield from divisors_in(formula.right)


def renamed_formula(formula: Formula, rename: Callable[[str], str]) -> Formula:
    """The same arithmetic on other names."""
    if isinstance(formula, Ref):
        return Ref(rename(formula.name))
    if isinstance(formula, Negate):
        return Negate(renamed_formula(formula.operand, rename))
    if isinstance(formula, Arithmetic):
        left, right = (renamed_formula(side, rename) for side in (formula.left, formula.right))
        return Arithmetic(formula.op, left, right)
    return formula
