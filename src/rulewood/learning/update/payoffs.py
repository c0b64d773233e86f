"""A loss for each decision and outcome, where plain accuracy has only right and wrong."""

from collections.abc import Sequence
from copy import copy

import numpy as np

from rulewood.learning.data.training import Training
from rulewood.learning.kernels.arrays import Array
from rulewood.learning.purpose.aim import Aim
from rulewood.learning.purpose.rows import AllRows, unseen_rows
from rulewood.learning.steady import steady
from rulewood.learning.update.evidence import Bar
from rulewood.learning.update.losses import Scorer
from rulewood.learning.update.router import Router
from rulewood.run.purpose import leaf_decisions
from rulewood.tree.nodes import Leaf, Tree, decided_leaves
from rulewood.tree.values import Value


class PayoffScorer(Scorer):
    """Decisions are their places in the `aim`, and a row loses what its best decision would earn.

    Each row has a column of `_worth`: its outcome's, or one of zeros if it has none. Where nothing
    is known of the rows around it either, it has the column for the decision that it has now.
    """

    aim: Aim

    def __init__(
        self, tree: Tree, rows: AllRows, training: Training, evidence: float, aim: Aim
    ) -> None:
        self._tree, self.table, self.training, self.aim = tree, rows.table, training, aim
        self.weights = self.row_weights = rows.weights
        self.weighs_classes, self.router = True, Router(tree, rows.table, training)
        reached, self._codes = self.router.reach(tree.root), rows.codes
        unseen = unseen_rows(tree, rows, reached)
        had = self.decisions(decided_leaves(tree))[0, reached]
        self._columns = np.where(unseen, rows.width + 1 + had, rows.codes)
        self.has_outcome, self.known = rows.known, rows.known | unseen
        self._amounts = np.pad(aim.amounts, (0, 1))
        changes = _unseen_changes(aim, aim.span * rows.weights.sum() / rows.weights.min())
        self._worth = np.hstack([self._amounts[:-1], changes])
        self._losses = _losses_of(self._worth)
        totals = rows.tallies(np.zeros_like(reached), 1)[0, :-1]
        self.bar = Bar(evidence, float((aim.regrets @ totals)[aim.uncapped].min()))

    def priced(self, decision: int, price: float) -> "PayoffScorer":
        """The same, if every row with one decision paid a price for its place in a budget."""
        other, worth = copy(self), self._worth.copy()
        worth[decision] -= price
        other._losses = _losses_of(worth)
        return other

    @property
    def labels(self) -> dict[int, Value]:
        return dict(enumerate(self.aim.decisions))

    def decisions(self, ends: Sequence[Leaf]) -> Array:
        return leaf_decisions(ends, self._tree)[None]

    def losses(self, decided: Array, rows: Array) -> Array:
        cells = decided[0] * self._losses.shape[1] + self._columns.take(rows)
        return self._losses.take(cells) * self.weights.take(rows)

    def earnings(self, decided: Array, rows: Array) -> Array:
        return self._amounts[decided[0], self._codes.take(rows)] * self.weights.take(rows)

    def best_leaves(self, groups: Sequence[Array]) -> list[Leaf]:
        size, losses = self._losses.shape[1], self._losses[:-1]
        totals = [np.bincount(self._columns[it], self.weights[it], size) for it in groups]
        return [Leaf(self.aim.decisions[steady(losses @ it).argmin()]) for it in totals]

    def stakes(self, decided: Array, rows: Array) -> Array:
        """The most that each row could lose by leaving its decision, with any outcome."""
        losses = self._losses[:, : self.aim.amounts.shape[1]]
        most = np.maximum(losses[:-1].max(axis=0) - losses, 0).max(axis=1)
        return most[decided[0]] * self.weights.take(rows)


def _unseen_changes(aim: Aim, prohibitive: float) -> Array:
    """[new, old]: such a row may only get a safer decision, and then the worst is assumed."""
    worst = np.minimum((aim.amounts[:, None] - aim.amounts).min(axis=2), 0)
    risks = aim.regrets.max(axis=1)
    changes = np.where(risks[:, None] < risks, worst, -prohibitive)
    np.fill_diagonal(changes, 0)
    return np.pad(changes, ((0, 0), (0, 1)))


def _losses_of(worth: Array) -> Array:
    """A missing decision loses most, so that no row is sent to one."""
    losses = worth.max(axis=0) - worth
    return np.vstack([losses, losses.max(axis=0)])
