"""Conditions without `not`: the form that the engines, the solver and every export work from.

A branch is taken only when its condition is true. Once every `not` is pushed into the tests,
unknown can count as false.
"""

from collections.abc import Iterable
from typing import Literal, NamedTuple, assert_never

from rulewood.tree.conditions import (
    OPPOSITE,
    And,
    Between,
    Compare,
    Condition,
    FormulaTest,
    In,
    Missing,
    Not,
    Or,
    Test,
)
from rulewood.tree.values import EXACT_INTEGERS, Value

Word = Literal["and", "or"]
_DUAL: dict[Word, Word] = {"and": "or", "or": "and"}


class Junction(NamedTuple):
    """Parts joined by one word. No part is a junction of the same word."""

    word: Word
    parts: tuple["Logic", ...]


Logic = Test | Junction


def joined(word: Word, parts: Iterable[Logic]) -> Logic:
    """One or more parts, joined by `and` or `or`."""
    flat: list[Logic] = []
    for part in parts:
        flat += part.parts if isinstance(part, Junction) and part.word == word else (part,)
    return flat[0] if len(flat) == 1 else Junction(word, tuple(flat))


def positive(condition: Condition, negate: bool = False) -> Logic:
    """What is true exactly when the condition is true or, with `negate`, false."""
    if type(condition) is Compare and not negate:  # most tests
        return condition
    if isinstance(condition, Not):
        return positive(condition.operand, not negate)
    if isinstance(condition, And | Or):
        word: Word = "and" if isinstance(condition, And) != negate else "or"
        return joined(word, [positive(operand, negate) for operand in condition.operands])
    if isinstance(condition, FormulaTest):
        raise TypeError("a test of a formula must be lowered first")
    if not negate:
        return condition
    if isinstance(condition, Between):
        return joined("or", [positive(bound, negate) for bound in condition.bounds])
    if isinstance(condition, Compare):
        return Compare(condition.feature, OPPOSITE[condition.op], condition.value)
    if isinstance(condition, In):
        return In(condition.feature, condition.values, not condition.negated)
    if isinstance(condition, Missing):
        return Missing(condition.feature, not condition.negated)
    assert_never(condition)


def untrue(logic: Logic) -> Logic:
    """What is true exactly when this is false or unknown."""
    if isinstance(logic, Junction):
        return joined(_DUAL[logic.word], map(untrue, logic.parts))
    opposite = positive(logic, negate=True)
    if isinstance(logic, Missing):
        return opposite
    return joined("or", (opposite, Missing(logic.feature)))


def is_huge(value: Value) -> bool:
    """Whether float64 cannot tell this number from the whole numbers beside it."""
    return (type(value) is float or type(value) is int) and abs(value) >= EXACT_INTEGERS


def elementary(logic: Logic) -> Logic:
    """The same logic without chains, and with each huge number in a comparison of its own."""
    if type(logic) is Compare:  # most tests
        return logic
    if isinstance(logic, Junction):
        return joined(logic.word, map(elementary, logic.parts))
    if isinstance(logic, Between):
        return Junction("and", logic.bounds)
    if isinstance(logic, In) and any(map(is_huge, logic.values)):
        name, negated = logic.feature, logic.negated
        parts: list[Logic] = [
            Compare(name, "!=" if negated else "==", value)
            for value in filter(is_huge, logic.values)
        ]
        if small := tuple(value for value in logic.values if not is_huge(value)):
            parts.append(In(name, small, negated))
        return joined("and" if negated else "or", parts)
    return logic
