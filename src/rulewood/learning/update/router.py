"""Sending some of a table's rows through any part of a tree, or through what may replace it."""

from functools import lru_cache, reduce
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from attrs import evolve

from rulewood.learning.data.training import Training
from rulewood.learning.grow.to_nodes import declarations_of
from rulewood.learning.kernels.arrays import Array
from rulewood.run.engine.routing import holds, reach
from rulewood.run.rule_parts import part_of
from rulewood.table.columns import Table
from rulewood.tree.conditions import And, Condition, Or, Test
from rulewood.tree.index import index_of
from rulewood.tree.nodes import If, Node, Split, Tree, children, decided_leaves
from rulewood.tree.schema import schema_of
from rulewood.tree.walks import branch_conditions, tests_under

_MEMORY = 50_000_000  # bytes, for the truth of tests, and again for the leaves that rows reach


class _Reached(NamedTuple):
    """Which of a node's `size` leaves each row reaches. Holding the node keeps its id its own."""

    node: Node
    leaves: Array
    size: int


class Router:
    """Edits are tried by the thousand and share most of their parts, so those are remembered,
    for every row, unless the tree and the table are too large."""

    def __init__(self, tree: Tree, table: Table, training: Training) -> None:
        known = schema_of(tree).kinds
        ordered = [
            at for at, it in enumerate(training.variables) if it.steps and it.name not in known
        ]
        added = declarations_of(training, np.array(ordered, int))  # whose tests need their order
        self._tree, self._table = evolve(tree, declarations=[*added, *tree.declarations]), table
        self._room = _MEMORY // (table.height + 1000) + 1
        self._truth = lru_cache(self._room)(self._truth_of)
        self._remembers = 2 * len(index_of(tree).nodes) <= self._room
        self._known: dict[int, _Reached] = {}

    def reach(self, node: Node, rows: Array | None = None) -> Array:
        """The leaf under a node that each of these rows, or of all, would reach."""
        if not self._remembers:
            within, table = self._setting(node)
            return reach(part_of(within, node), table if rows is None else table.take(rows))
        if len(self._known) > self._room:
            self._known.clear()
        new, todo = [], [node]
        while todo:
            if id(top := todo.pop()) not in self._known:
                new.append(top)
                todo += children(top)
        for top in reversed(new):
            self._known[id(top)] = self._joined(top)
        reached = np.broadcast_to(self._known[id(node)].leaves, self._table.height)
        return (reached if rows is None else reached[rows]).astype(np.intp)

    def _joined(self, node: Node) -> _Reached:
        if not isinstance(node, Split):
            return _Reached(node, np.zeros(1, np.uint8), 1)
        below = [self._known[id(it)] for it in children(node)]
        *firsts, count = accumulate((it.size for it in below), initial=0)
        kind = np.min_scalar_type(count)
        *branches, leaves = (
            np.add(it.leaves, first, dtype=kind) for it, first in zip(below, firsts, strict=True)
        )
        for condition, own in zip(branch_conditions(node)[::-1], branches[::-1], strict=True):
            leaves = leaves + (own - leaves) * self._holds(condition)  # far quicker than `where`
        return _Reached(node, leaves, count)

    def holds(self, condition: Condition, rows: Array) -> Array:
        """Whether a condition is true of each of some rows."""
        return self._holds(condition).take(rows)

    def _holds(self, condition: Condition) -> Array:
        if not isinstance(condition, And | Or):
            return self._truth(condition)
        join = np.logical_and if isinstance(condition, And) else np.logical_or
        return reduce(join, map(self._holds, condition.operands))

    def _truth_of(self, condition: Condition) -> Array:
        within, table = self._setting(If(condition, 0, 1))
        return holds(condition, table, within)

    def _setting(self, node: Node) -> tuple[Tree | None, Table]:
        """Plain tests run on their own columns alone, those of `let`s included."""
        tests, order_of = list(tests_under(node)), schema_of(self._tree).order_of
        names = [it.feature for it in tests if isinstance(it, Test) and not order_of(it.feature)]
        if len(names) < len(tests) or not all(leaf.is_fixed for leaf in decided_leaves(node)):
            return self._tree, self._table
        columns = {name: self._table.columns[name] for name in names}
        return None, evolve(self._table, columns=columns)
