"""Sending some of a table's rows through any part of a tree, or through what may replace it."""

from functools import lru_cache, reduce

import numpy as np
from attrs import evolve

from rulewood.learning.data.training import Training
from rulewood.learning.grow.to_nodes import declarations_of
from rulewood.learning.kernels.arrays import Array
from rulewood.run.engine.routing import part_of, reach
from rulewood.table.columns import Table
from rulewood.tree.conditions import And, Condition, Or, Test
from rulewood.tree.nodes import If, Node, Tree, decided_leaves
from rulewood.tree.schema import schema_of
from rulewood.tree.walks import tests_under

_MOST_PARTS = 200
_MEMORY = 50_000_000  # bytes, for the truth of tests


class Router:
    """Edits are tried by the thousand and share most of their parts, so those are remembered."""

    def __init__(self, tree: Tree, table: Table, training: Training) -> None:
        known = schema_of(tree).kinds
        ordered = [
            at for at, it in enumerate(training.variables) if it.steps and it.name not in known
        ]
        added = declarations_of(training, np.array(ordered, int))  # whose tests need their order
        self._tree, self._table = evolve(tree, declarations=[*added, *tree.declarations]), table
        self._parts: dict[int, tuple[Tree, Table]] = {}  # each holds its node, and so its id
        self._truth = lru_cache(_MEMORY // (table.height + 1000) + 1)(self._truth_of)

    def reach(self, node: Node, rows: Array | None = None) -> Array:
        """The leaf under a node that each of these rows, or of all, would reach."""
        if id(node) not in self._parts:
            if len(self._parts) == _MOST_PARTS:
                self._parts.clear()
            self._parts[id(node)] = self._part(node)
        tree, table = self._parts[id(node)]
        if rows is None:
            return reach(tree, table)
        if 2 * len(rows) > table.height:  # quicker than to copy the columns
            return reach(tree, table).take(rows)
        return reach(tree, table.take(rows))

    def holds(self, condition: Condition, rows: Array) -> Array:
        """Whether a condition is true of each of some rows."""
        return self._holds(condition).take(rows)

    def _holds(self, condition: Condition) -> Array:
        if not isinstance(condition, And | Or):
            return self._truth(condition)
        join = np.logical_and if isinstance(condition, And) else np.logical_or
        return reduce(join, map(self._holds, condition.operands))

    def _truth_of(self, condition: Condition) -> Array:
        return np.equal(reach(*self._part(If(condition, 0, 1))), 0)

    def _part(self, node: Node) -> tuple[Tree, Table]:
        """Plain tests run on their own columns alone, those of `let`s included."""
        tests, order_of = list(tests_under(node)), schema_of(self._tree).order_of
        names = [it.feature for it in tests if isinstance(it, Test) and not order_of(it.feature)]
        if len(names) < len(tests) or not all(leaf.is_fixed for leaf in decided_leaves(node)):
            return part_of(self._tree, node), self._table
        columns = {name: self._table.columns[name] for name in names}
        return Tree(node), evolve(self._table, columns=columns)
