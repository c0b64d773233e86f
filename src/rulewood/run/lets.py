"""The formulas of `let`s as functions, for one row's numbers or for whole columns alike."""

from collections.abc import Callable, Mapping
from operator import itemgetter
from typing import Any

from rulewood.tree.evaluate import OPERATIONS
from rulewood.tree.formulas import Arithmetic, Formula, Negate, Ref, refs_in
from rulewood.tree.nodes import Tree
from rulewood.tree.schema import schema_of

Calculator = Callable[[Mapping[str, Any]], Any]
Divide = Callable[[Any, Any], Any]


def calculators(tree: Tree, divide: Divide) -> dict[str, Calculator]:
    """A function for each `let` that a decision can depend on, in the order of the text.

    Each takes float64 operands by name, with NaN for missing, and a result that is not finite
    means missing. Only division can hide an infinity, so `divide` must give NaN for such a divisor.
    """
    used = schema_of(tree).used_lets
    return {let.name: _calculator(let.formula, divide) for let in tree.lets if let.name in used}


def operands_of(tree: Tree) -> tuple[str, ...]:
    """The features that those functions read."""
    used = schema_of(tree).used_lets
    names = (ref.name for let in tree.lets if let.name in used for ref in refs_in(let.formula))
    return tuple(dict.fromkeys(name for name in names if name not in used))


def _calculator(formula: Formula, divide: Divide) -> Calculator:
    match formula:
        case Ref(name):
            return itemgetter(name)
        case Negate(operand):
            inner = _calculator(operand, divide)
            return lambda numbers: -inner(numbers)
        case Arithmetic(op, left, right):
            operation = divide if op == "/" else OPERATIONS[op]
            first, second = _calculator(left, divide), _calculator(right, divide)
            return lambda numbers: operation(first(numbers), second(numbers))
        case _:
            constant = float(formula)
            return lambda _: constant
