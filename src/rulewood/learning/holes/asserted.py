"""Splitting a hole by what the asserts allow in each part of it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rulewood.learning.existing_tree import input_declarations
from rulewood.reason.diff.diff import diff
from rulewood.tree.conditions import And, Condition, Not, Or, all_of, any_of
from rulewood.tree.declarations import Assert
from rulewood.tree.lowering.interpreter import values_of
from rulewood.tree.nodes import If, Leaf, Node, Tree
from rulewood.tree.parts import refs_in
from rulewood.tree.values import Value


class Region(NamedTuple):
    """The inputs that may get only some decisions, by their places. None is every input."""

    condition: Condition | None
    allowed: frozenset[int]


def regions_of(tree: Tree, claims: Sequence[Assert]) -> list[Region]:
    """For each claim, where it forbids which decisions. The strictest regions come first."""
    decisions, regions = tree.targets[0].classes or (), []
    for claim in claims:
        forbidden: dict[Condition | None, set[int]] = {}
        for at, decision in enumerate(decisions):
            if (breach := _breach(tree, claim, decision)) is not False:
                forbidden.setdefault(None if breach is True else breach, set()).add(at)
        every = frozenset(range(len(decisions)))
        regions += [Region(condition, every - own) for condition, own in forbidden.items()]
    return sorted(regions, key=lambda it: (it.condition is not None, len(it.allowed)))


def split_by(
    regions: Sequence[Region], allowed: frozenset[int], part: Callable[[frozenset[int]], Node]
) -> Node:
    """Tests that part the regions, with a `part` for the decisions that each one allows."""
    chain = []
    for at, region in enumerate(regions):
        if (both := allowed & region.allowed) and both != allowed:
            if region.condition is None:
                allowed = both
            else:  # each level allows fewer decisions, so this is no deeper than they are many
                chain.append((region.condition, split_by(regions[at + 1 :], both, part)))
    node = part(allowed)
    for condition, branch in reversed(chain):
        node = If(condition, branch, node)
    return node


def _breach(tree: Tree, claim: Assert, decision: Value) -> Condition | bool:
    """The inputs for which a decision would break a claim."""
    premise = True if claim.premise is None else _given(tree, claim.premise, decision)
    conclusion = _given(tree, claim.conclusion, decision)
    if premise is False or conclusion is True:
        return False
    if conclusion is False:
        return premise
    breaks: Node = If(conclusion, 0, 1)  # an unknown conclusion breaks it, which `not` cannot say
    breaks = breaks if premise is True else If(premise, breaks, 0)
    inputs = input_declarations(tree)
    whens = [it.when for it in diff(Tree(Leaf(0), inputs), Tree(breaks, inputs), renames=False)]
    parts = [it for it in whens if it is not None]
    return any_of(parts) if parts else bool(whens)


def _given(tree: Tree, condition: Condition, decision: Value) -> Condition | bool:
    """What is left of a condition once the decision is known."""
    name, names = tree.targets[0].name, {ref.name for ref in refs_in(condition)}
    if names == {name}:
        return bool(values_of(tree, [condition], {name: decision})[0])
    if name not in names:
        return condition
    if isinstance(condition, Not):
        inner = _given(tree, condition.operand, decision)
        return not inner if isinstance(inner, bool) else Not(inner)
    if not isinstance(condition, And | Or):
        return True  # a formula of the decision and of inputs, which is only checked afterwards
    settling = isinstance(condition, Or)
    parts = [_given(tree, it, decision) for it in condition.operands]
    left = [it for it in parts if not isinstance(it, bool)]
    if any(it is settling for it in parts) or not left:
        return any(it is settling for it in parts) == settling
    return any_of(left) if settling else all_of(left)
