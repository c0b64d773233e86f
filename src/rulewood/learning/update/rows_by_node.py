"""How a tree does on the data: the rows at each node, and their losses."""

from collections.abc import Hashable, Iterator
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np

from rulewood.learning.kernels.arrays import Array
from rulewood.learning.update.evidence import BETTER, parts_of, sums_by
from rulewood.learning.update.losses import Scorer
from rulewood.tree.conditions import tests_in
from rulewood.tree.index import Index
from rulewood.tree.nodes import If, Leaf, Match, Node, decided_leaves, is_pinned, own_key
from rulewood.tree.values import Value


class RowsByNode:
    """Nodes go by their numbers in `index`. With the rows sorted by leaf, each has a slice."""

    def __init__(self, scorer: Scorer, root: Node) -> None:
        self.scorer, self.index = scorer, Index(root)
        self.nodes = self.index.nodes
        self.leaves = decided_leaves(root)
        self.named = np.array([is_pinned(leaf) for leaf in self.leaves])
        self.reached = reached = scorer.router.reach(root)
        self.decided = scorer.decisions(self.leaves).take(reached, axis=1)
        self.losses = scorer.losses(self.decided, scorer.training.all_rows())
        narrow = reached.astype(np.min_scalar_type(len(self.leaves)))  # these sort by radix
        self._order = np.argsort(narrow, kind="stable")
        # Each of these counts what comes before a node or a leaf.
        self._leaves = [0, *accumulate(isinstance(node, Leaf) for node in self.nodes)]
        self._tests = [0, *accumulate(map(_own_tests, self.nodes))]
        self._rows = self._running_count(reached)
        self._wrong = self._running_count(reached[self.losses > 0])
        self._losses = self._running_count(reached, self.losses)
        self.total_loss: float = self._losses[-1]

    def _running_count(self, reached: Array, amounts: Array | None = None) -> list[Any]:
        return [0, *np.bincount(reached, amounts, len(self.leaves)).cumsum().tolist()]

    def leaves_under(self, at: int) -> slice:
        return slice(self._leaves[at], self._leaves[self.index.ends[at]])

    def rows(self, at: int) -> Array:
        """The rows that reach a node: those of its first branch, then of the next, and so on."""
        span = self.leaves_under(at)
        return self._order[self._rows[span.start] : self._rows[span.stop]]

    def wrong_rows(self, at: int) -> int:
        span = self.leaves_under(at)
        return self._wrong[span.stop] - self._wrong[span.start]

    def loss_under(self, at: int) -> float:
        span = self.leaves_under(at)
        return self._losses[span.stop] - self._losses[span.start]

    def tests_under(self, at: int) -> int:
        return self._tests[self.index.ends[at]] - self._tests[at]

    def ancestors(self, at: int) -> Iterator[int]:
        while at:
            yield (at := self.index.parents[at])

    def gains(self, node: Node, rows: Array) -> Array:
        """What each of some rows would gain at another node."""
        return self.gains_by(self.scorer.decided_under(node, rows), rows)

    def gains_by(self, decided: Array, rows: Array) -> Array:
        return self.losses.take(rows) - self.scorer.losses(decided, rows)

    @cached_property
    def best_leaves(self) -> tuple[list[Leaf], Array]:
        """The best leaf for each leaf's rows, and the sums of what they would gain by it."""
        best = self.scorer.best_leaves([self.rows(at) for at in self.index.leaves])
        decided = self.scorer.decisions(best).take(self.reached, axis=1)
        gains = self.gains_by(decided, np.arange(len(self.reached)))
        return best, sums_by(self.reached, gains, len(best))

    def draws_by(self, decided: Array, rows: Array) -> Array:
        """[budget, row]: what some rows would take from each budget, with other decisions."""
        if (aim := self.scorer.aim) is None:
            return np.zeros((0, len(rows)))
        new, old = (aim.signs.take(it, axis=1) for it in (decided[0], self.decided[0].take(rows)))
        return (new - old) * self.scorer.weights.take(rows)

    def overdraws(self, draws: Array) -> bool:
        return bool((draws.sum(axis=1) > self.spare).any())

    @cached_property
    def spare(self) -> Array:
        """What edits may take from each budget. From a broken one, that is only rounding."""
        if (aim := self.scorer.aim) is None:
            return np.zeros(0)
        uses = aim.uses(self.decided[0], self.scorer.weights)
        return np.maximum(aim.spare(uses), 1e-14 * uses.sum())

    @cached_property
    def shares(self) -> dict[Value, float]:
        return self.scorer.shares(self.decided, self.scorer.training.all_rows())

    def parts(self, gains: Array, rows: Array) -> Array:
        """What some rows add to the sums, with a second estimate of the variance under weights.

        Among many light rows, a few heavy ones are often absent by chance, and the gains then look
        steadier than they are. So each row that is put right also counts for what was at stake.
        """
        parts = parts_of(gains)
        if not self.scorer.weighs_classes:
            return parts
        stakes = self.scorer.stakes(self.decided.take(rows, axis=1), rows)
        return np.vstack([parts, parts[BETTER] * stakes])

    def routes(self, numbers: dict[Hashable, int]) -> list[int]:
        """A number for the tests that lead to each node. `numbers` holds those given out so far."""
        routes = [-1] * len(self.nodes)
        for at, below in enumerate(self.index.children):
            if below:
                split = numbers.setdefault((routes[at], own_key(self.nodes[at])), len(numbers))
                for branch, child in enumerate(below):
                    routes[child] = numbers.setdefault((split, branch), len(numbers))
        return routes


def _own_tests(node: Node) -> int:
    if isinstance(node, If):
        return sum(1 for _ in tests_in(node.condition))
    return len(node.cases) if isinstance(node, Match) else 0
