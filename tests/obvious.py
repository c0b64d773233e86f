"""A slow evaluator that follows the language's description word for word.

It shares only the node types with the library. Rows hold plain values; None or NaN is missing.
"""

import math

from rulewood.tree.conditions import And, Between, Compare, In, Missing, Not, Or
from rulewood.tree.formulas import Arithmetic, Negate, Ref
from rulewood.tree.nodes import If, Match, as_tree


def _compare(left, op, right):
    if left is None:
        return None
    if op in ("==", "!="):
        return (left == right) == (op == "==")
    return {"<": left < right, "<=": left <= right, ">": left > right, ">=": left >= right}[op]


def truth(condition, row):
    """True, False, or None for unknown. The row comes from `completed`."""
    if isinstance(condition, Not):
        return {True: False, False: True, None: None}[truth(condition.operand, row)]
    if isinstance(condition, And | Or):
        order = [False, None, True]
        pick = min if isinstance(condition, And) else max
        return pick((truth(operand, row) for operand in condition.operands), key=order.index)
    value = row[condition.feature]
    if isinstance(condition, Missing):
        return value is not None if condition.negated else value is None
    if value is None:
        return None
    if isinstance(condition, Compare):
        return _compare(value, condition.op, condition.value)
    if isinstance(condition, Between):
        above = _compare(condition.low, condition.low_op, value)
        return above and _compare(value, condition.high_op, condition.high)
    assert isinstance(condition, In)
    return any(value == listed for listed in condition.values) != condition.negated


def _calculate(formula, row):
    if isinstance(formula, Ref):
        result = None if row.get(formula.name) is None else float(row[formula.name])
    elif isinstance(formula, Negate):
        result = _calculate(Arithmetic("*", -1, formula.operand), row)
    elif isinstance(formula, Arithmetic):
        a, b = _calculate(formula.left, row), _calculate(formula.right, row)
        if a is None or b is None:
            return None
        result = {"+": a + b, "-": a - b, "*": a * b, "/": a / b if b else None}[formula.op]
    else:
        result = float(formula)
    return result if result is not None and math.isfinite(result) else None


def completed(tree, row):
    """The row with None for NaN, and with the tree's `let`s."""
    row = {name: None if value != value else value for name, value in row.items()}  # noqa: PLR0124
    for let in as_tree(tree).lets:
        row[let.name] = _calculate(let.formula, row)
    return row


def branches(node):
    if isinstance(node, If):
        return [node.then, node.otherwise]
    return [arm.then for arm in (*node.cases, node.default)] if isinstance(node, Match) else []


def branch_taken(node, row):
    """The index of the branch that a completed row takes, or None if the test is unknown."""
    if isinstance(node, If):
        return {True: 0, False: 1, None: None}[truth(node.condition, row)]
    if row[node.feature] is None:
        return None
    matching = [at for at, case in enumerate(node.cases) if row[node.feature] in case.values]
    return matching[0] if matching else len(node.cases)


def leaves_under(node):
    found, todo = [], [node]
    while todo:
        node = todo.pop()
        todo += reversed(branches(node))
        found += [] if branches(node) else [node]
    return found


def _descend(tree, row):
    """The leaf that a row reaches, and the branches that come before it in the text."""
    node, row, before = as_tree(tree).root, completed(tree, row), []
    while below := branches(node):
        taken = branch_taken(node, row)
        taken = len(below) - 1 if taken is None else taken
        before += below[:taken]
        node = below[taken]
    return node, before


def leaf_for(tree, row):
    """The leaf that a row reaches."""
    return _descend(tree, row)[0]


def reach(tree, row):
    """That leaf's index among the leaves in text order."""
    return sum(len(leaves_under(node)) for node in _descend(tree, row)[1])


def predict(tree, row):
    """That leaf's value."""
    return leaf_for(tree, row).value
