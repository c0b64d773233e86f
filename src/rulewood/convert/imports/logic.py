"""Building conditions and formulas from a source that also has constants and null.

A `Logic` says only where something is true, so unknown and false are alike in it. What is false
is built separately, with the opposite operator.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from attrs import evolve

from rulewood.errors import RulewoodError
from rulewood.tree.conditions import (
    OPPOSITE,
    Absence,
    And,
    Between,
    Chain,
    Compare,
    Condition,
    In,
    Member,
    Missing,
    Not,
    Operator,
    Or,
    Relation,
    absence,
    all_of,
    any_of,
    chained,
    compared,
    membership,
)
from rulewood.tree.evaluate import OPERATIONS
from rulewood.tree.formulas import (
    MISSING,
    Arithmetic,
    Call,
    Formula,
    Negate,
    Operand,
    Ref,
    SubDecision,
)
from rulewood.tree.nodes import If, Leaf, Node
from rulewood.tree.values import kind_of

Logic = Condition | bool


def both(parts: Iterable[Logic]) -> Logic:
    """True where all are."""
    kept: list[Any] = [part for part in parts if part is not True]
    return not any(part is False for part in kept) and (all_of(kept) if kept else True)


def either(parts: Iterable[Logic]) -> Logic:
    """True where any is."""
    kept: list[Any] = [part for part in parts if part is not False]
    return any(part is True for part in kept) or (any_of(kept) if kept else False)


def comparison(left: Formula, op: Operator, right: Formula) -> Logic:
    """Never true of a missing side."""
    if left is MISSING or right is MISSING:
        return False
    if isinstance(left, Operand) or isinstance(right, Operand):
        if isinstance(left, Ref) and isinstance(right, bool) and op in ("==", "!="):
            return Compare(left.name, "==", right == (op == "=="), bare=True)
        return compared(left, op, right)
    if kind_of(left) != kind_of(right):
        raise RulewoodError(f"{left!r} and {right!r} are of different types")
    return OPERATIONS[op](left, right)


def within(low: Formula, low_op: Operator, x: Formula, high_op: Operator, high: Formula) -> Logic:
    """`low <= x < high`."""
    if isinstance(x, Operand) and not any(it is MISSING for it in (low, x, high)):
        if isinstance(low, Operand) or isinstance(high, Operand) or comparison(low, "<", high):
            return chained(low, low_op, x, high_op, high)
        return low_op == high_op == "<=" and low == high and comparison(x, "==", low)
    return both([comparison(low, low_op, x), comparison(x, high_op, high)])


def among(x: Formula, values: Sequence[Formula], negated: bool = False) -> Logic:
    """`x` equals one of the values or, if `negated`, differs from each."""
    listed = values[1:] and not any(isinstance(it, Operand) for it in values)
    if listed and isinstance(x, Operand) and x is not MISSING:
        return membership(x, values, negated)
    tests = [comparison(x, "!=" if negated else "==", it) for it in values]
    return both(tests) if negated else either(tests)


def absent(x: Formula, negated: bool = False) -> Logic:
    """`x is missing`, or `is not missing`."""
    if x is MISSING or not isinstance(x, Operand):
        return (x is MISSING) != negated
    return absence(x, negated)


def alike(left: Formula, right: Formula, negated: bool = False) -> Logic:
    """Equality for which a missing value equals another, and differs from all else."""
    if negated:
        lone = [both([absent(a), absent(b, True)]) for a, b in ((left, right), (right, left))]
        return either([comparison(left, "!=", right), *lone])
    return either([comparison(left, "==", right), both([absent(left), absent(right)])])


def untrue(logic: Logic) -> Logic:
    """True where this is false or unknown."""
    match logic:
        case bool():
            return not logic
        case And() | Or():
            return (either if isinstance(logic, And) else both)(map(untrue, logic.operands))
        case Between() | Chain():
            return either(map(untrue, logic.bounds))
        case Missing() | Absence():
            return evolve(logic, negated=not logic.negated)
        case Compare(name, op, value):
            return either([comparison(Ref(name), OPPOSITE[op], value), Missing(name)])
        case Relation(left, op, right):
            return either([comparison(left, OPPOSITE[op], right), absent(left), absent(right)])
        case In(name):
            return either([evolve(logic, negated=not logic.negated), Missing(name)])
        case Member(subject):
            return either([evolve(logic, negated=not logic.negated), absent(subject)])
        case Not():
            raise TypeError("a `Logic` has its negations in its tests")


def branch(value: Formula) -> Node:
    """The tree that gives a value."""
    return value.root if isinstance(value, SubDecision) else Leaf(value)


def first_match(arms: Sequence[tuple[Logic, Node]], otherwise: Node) -> Node:
    """The `else if` chain, without the arms that constants rule out."""
    for test, then in reversed(arms):
        if test is not False:
            otherwise = then if test is True else If(test, then, otherwise)
    return otherwise


def chosen(arms: Sequence[tuple[Logic, Formula]], otherwise: Formula = MISSING) -> Formula:
    """The value of the first arm that is true."""
    root = first_match([(test, branch(value)) for test, value in arms], branch(otherwise))
    return root.as_formula()


def arithmetic(op: Any, left: Formula, right: Formula) -> Formula:
    """Missing if an operand is."""
    if isinstance(left, str) or isinstance(right, str):
        raise RulewoodError("rules do not compute with text")
    return MISSING if left is MISSING or right is MISSING else Arithmetic(op, left, right)


def negative(x: Any) -> Formula:
    """`-x`."""
    return x if x is MISSING else -x if type(x) in (int, float) else Negate(x)


def called(function: str, operands: Sequence[Formula]) -> Formula:
    """One of the language's functions, which is missing if an operand is."""
    if function in ("min", "max") and len(operands) == 1:
        return operands[0]
    return MISSING if any(it is MISSING for it in operands) else Call(function, operands)
