"""Edits are made to put decisions right. In a tree that ranks risk, they must spare its shares."""

import numpy as np
from attrs import frozen

from rulewood.learning.grow.totals import Totals
from rulewood.learning.kernels.arrays import WEIGHT, Array
from rulewood.learning.update.losses import Scorer
from rulewood.learning.update.rows_by_node import RowsByNode
from rulewood.tree.nodes import Node


@frozen(eq=False)
class Shares:
    """Judges leaves by the log loss of their rows' own shares, in rows of average weight."""

    scorer: Scorer

    def are_lost(self, by_node: RowsByNode, at: int, new: Node) -> bool:
        """Whether another node would part this one's rows by their risk clearly less well."""
        rows = by_node.rows(at)
        old = self._losses(by_node.reached[rows] - by_node.leaves_under(at).start, rows)
        return self._is_clear(self._losses(self.scorer.router.reach(new, rows), rows), old)

    def supported(self, by_node: RowsByNode) -> set[int]:
        """The ids of the splits whose leaves clearly differ in their shares, and of those above."""
        found: set[int] = set()
        for at in reversed(range(len(by_node.nodes))):
            if below := by_node.index.children[at]:
                kept = any(id(by_node.nodes[child]) in found for child in below)
                if kept or self._are_apart(by_node, at):
                    found.add(id(by_node.nodes[at]))
        return found

    def _are_apart(self, by_node: RowsByNode, at: int) -> bool:
        rows = by_node.rows(at)
        reached = by_node.reached[rows] - by_node.leaves_under(at).start
        return self._is_clear(self._losses(0 * reached, rows), self._losses(reached, rows))

    def _is_clear(self, worse: Array, better: Array) -> bool:
        """By chance each leaf saves half a nat, and a gain of z standard errors is z²/2."""
        chance = max(len(better) - len(worse), 0) / 2 + (self.scorer.bar.evidence**2 - 1) / 2
        return round(float(worse.sum() - better.sum()), 6) > max(chance, 0)

    def _losses(self, leaves: Array, rows: Array) -> Array:
        """At each leaf that some row reaches."""
        training, weights = self.scorer.training, self.scorer.weights
        tallies = np.zeros((leaves.max(initial=0) + 1, training.offsets[-1]))
        own = weights.take(rows) / weights.mean()
        for channels in (np.full(len(rows), WEIGHT), *self.scorer.truth.take(rows, axis=1)):
            np.add.at(tallies, (leaves, channels), own)
        totals = Totals(training.targets, tallies[tallies[:, WEIGHT] > 0], tallies[:0])
        return totals.log_losses(totals.surprises(row=1e-9))
