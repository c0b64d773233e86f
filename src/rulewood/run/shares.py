"""What the counts say about each leaf: its weight, and the share of each class."""

from collections.abc import Hashable

from rulewood.tree.counts import Counts
from rulewood.tree.declarations import Target
from rulewood.tree.nodes import Hole, Leaf, Node, Tree, as_tree, children, walk
from rulewood.tree.schema import schema_of
from rulewood.tree.values import value_key

Shares = tuple[float, ...]


def leaf_shares(tree: Tree | Node, target: int = 0) -> tuple[Shares, ...]:
    """For each of `leaves(tree)`, the share of each class of one target, in the target's order.

    A leaf without counts gives 1 to its own class, and one with `[]` takes the shares of its
    nearest ancestor that has weight. A hole has only zeros; a numeric target has no classes.
    """
    return as_tree(tree).derived(_all_shares)[target]


def leaf_weight(leaf: Leaf | Hole, target: Target, position: int = 0) -> float:
    """The training weight at a leaf, by the bracket of the target at this position."""
    counts = _bracket(leaf, position) or ()
    return sum(weight for label, weight in counts if target.classes is not None or label == "n")


def parents_of(tree: Tree) -> list[int]:
    """For each node in text order, its parent's place in that order; -1 for the root."""
    parents, waiting = [], [-1]
    for index, node in enumerate(walk(tree.root)):
        parents.append(waiting.pop())
        waiting += [index] * len(children(node))
    return parents


def _bracket(node: Node, position: int) -> Counts | None:
    return node.counts[position] if isinstance(node, Leaf) and node.counts else None


def _all_shares(tree: Tree) -> list[tuple[Shares, ...]]:
    return [_shares(tree, at, target) for at, target in enumerate(schema_of(tree).targets)]


def _shares(tree: Tree, position: int, target: Target) -> tuple[Shares, ...]:
    places: dict[Hashable, int] = {value_key(c): at for at, c in enumerate(target.classes or ())}
    nodes, parents = list(walk(tree.root)), tree.derived(parents_of)
    totals = [[0.0] * len(places) for _ in nodes]
    for index in reversed(range(len(nodes))):
        for label, weight in _bracket(nodes[index], position) or ():
            if value_key(label) in places:
                totals[index][places[value_key(label)]] += weight
        if index:
            above = totals[parents[index]]
            above[:] = map(float.__add__, above, totals[index])

    shares = []
    for index, node in enumerate(nodes):
        if index and not any(totals[index]):
            totals[index] = totals[parents[index]]
        if isinstance(node, Leaf | Hole):
            whole = sum(totals[index]) if _bracket(node, position) is not None else 0
            if whole:
                shares.append(tuple([weight / whole for weight in totals[index]]))
            else:
                own = value_key(node.values[position]) if isinstance(node, Leaf) else None
                shares.append(tuple([float(key == own) for key in places]))
    return tuple(shares)
