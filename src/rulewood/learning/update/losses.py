"""The rows that edits are judged on, and what any rules lose on them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from attrs import evolve

from rulewood.learning.data.folds import row_hashes, shuffled
from rulewood.learning.data.training import Training
from rulewood.learning.grow.batches import batch_of, summary_of
from rulewood.learning.grow.totals import Totals, decisions_of
from rulewood.learning.kernels.arrays import FIRST, Array
from rulewood.learning.purpose.aim import Aim
from rulewood.learning.steady import steady
from rulewood.learning.update.evidence import Bar
from rulewood.learning.update.router import Router
from rulewood.run.labelled import Labelled
from rulewood.tree.nodes import Leaf, Node, Tree, decided_leaves
from rulewood.tree.values import Value

_LARGE_TABLE = 20_000  # rows
_GOLDEN_STEP = np.uint32(0x9E3779B1)


class Scorer:
    """`truth` and all decisions are [target, row]: a class's channel, or a number.

    Numbers are counted in their target's standard deviations, so that no target's unit decides.
    `scaled` is the training data in those terms.
    """

    aim: Aim | None = None

    def __init__(self, tree: Tree, examples: Labelled, training: Training, evidence: float) -> None:
        self.row_weights, self.router = examples.row_weights, Router(tree, examples.table, training)
        self.table, self.weights, self.training = examples.table, examples.weights, training
        numbers = training.labels.numbers
        self.sds = [float(steady((own - own.min()).std())) for own in numbers]
        self._units = np.array([sd or 1.0 for sd in self.sds])[:, None]
        labels = training.labels._replace(numbers=numbers / self._units)
        self.scaled = evolve(training, labels=labels) if training.regression else training
        self.truth = labels.numbers if training.regression else labels.channels
        self.weighs_classes = not training.regression and len(labels.weights) > 0
        rows = training.all_rows()
        constant = self.decisions(self.best_leaves([rows]))
        self.bar = Bar(evidence, float(self.losses(constant, rows).sum()))

    @property
    def is_large(self) -> bool:
        """Whether the rows are so many that searches take short cuts."""
        return self.training.height >= _LARGE_TABLE

    def best_leaves(self, groups: Sequence[Array]) -> list[Leaf]:
        """For each group of rows, the leaf that a learner would make."""
        summary = summary_of(self.training, batch_of(groups))
        totals = Totals(self.training.targets, summary.tallies, summary.moments)
        decided = totals.decisions(np.full(len(groups), -1))
        return list(totals.leaves(np.arange(len(groups)), decided, self.sds))

    def decisions(self, ends: Sequence[Leaf]) -> Array:
        """What some leaves decide."""
        decided = decisions_of(self.training.targets, ends).T
        return decided / self._units if self.training.regression else decided.copy()

    def losses(self, decided: Array, rows: Array) -> Array:
        """Each row's weight, times the number of targets that are wrong or their squared error."""
        truth = self.truth.take(rows, axis=1)
        if self.training.regression:
            errors = np.subtract(truth, decided, out=truth).clip(-1e70, 1e70, out=truth)
            errors *= errors
        else:
            errors = truth != decided
        losses = errors[0].astype(float, copy=False) if len(errors) == 1 else errors.sum(0, float)
        return losses * self.weights.take(rows) if len(self.training.labels.weights) else losses

    def earnings(self, decided: Array, rows: Array) -> Array:
        """What each row gives, in the terms of the notes."""
        return -self.losses(decided, rows)

    def decided_under(self, node: Node, rows: Array) -> Array:
        """The decisions if these rows went to this node."""
        decided = self.decisions(decided_leaves(node))
        if isinstance(node, Leaf):
            return np.broadcast_to(decided, (len(decided), len(rows)))
        return decided.take(self.router.reach(node, rows), axis=1)

    @property
    def labels(self) -> dict[int, Value]:
        """The classes of a lone target, by their numbers in decisions."""
        target, *others = self.training.targets
        return {} if others else dict(enumerate(target.classes or (), FIRST))

    def shares(self, decided: Array, rows: Array) -> dict[Value, float]:
        """The share of the table that these rows give each class."""
        if not (labels := self.labels):
            return {}
        sums = np.bincount(decided[0], self.row_weights.take(rows), max(labels) + 1)
        return {label: float(sums[at] / self._total) for at, label in labels.items()}

    @cached_property
    def _total(self) -> float:
        return float(self.row_weights.sum())

    def stakes(self, decided: Array, rows: Array) -> Array:
        """What each row would weigh if it were of the class that is decided for it."""
        ratios = self._usual_weights[decided] / self._usual_weights[self.truth.take(rows, axis=1)]
        return self.weights.take(rows) * ratios.mean(axis=0)

    @cached_property
    def _usual_weights(self) -> Array:
        """The mean weight of a row, by channel; 0 for a class that has none."""
        channels, count = self.truth.ravel(), self.training.offsets[-1]
        totals = np.bincount(channels, np.tile(self.weights, len(self.truth)), count)
        return totals / np.maximum(np.bincount(channels, minlength=count), 1)

    def sample(self, rows: Array, size: int) -> Array:
        """So many of the rows, chosen by their contents, unless there are not twice as many."""
        if len(rows) < 2 * size:
            return rows
        places = self._places.take(rows)
        return rows[places <= np.partition(places, size)[size]]

    @cached_property
    def _places(self) -> Array:
        """A shuffle in which equal rows, which are neighbours in `shuffled`, lie far apart."""
        places = np.empty(self.training.height, np.uint32)
        order = shuffled(self.training, row_hashes(self.training), 0)
        places[order] = self.training.all_rows() * _GOLDEN_STEP
        return places
