"""What the rows at each node add up to, and the decisions, losses and leaves that follow."""

from collections.abc import Iterator, Sequence

import numpy as np
from attrs import frozen

from rulewood.learning.search.arrays import FIRST, MEAN, SUM_OF_SQUARES, WEIGHT, Array
from rulewood.learning.search.criteria import impurities
from rulewood.tree.counts import class_counts, number_counts, round_mean
from rulewood.tree.declarations import Target
from rulewood.tree.nodes import Leaf


def channel_offsets(targets: Sequence[Target]) -> Array:
    """Target t has the channels `offsets[t]:offsets[t + 1]` of a tally."""
    return np.cumsum([FIRST, *(1 if it.classes is None else len(it.classes) for it in targets)])


@frozen(eq=False)
class Totals:
    """A row for each node. `decided` arrays are [node, target]: a class's channel, or a number."""

    targets: tuple[Target, ...]
    tallies: Array  # [node, channel]
    moments: Array  # [node, MEAN or SUM_OF_SQUARES, numeric target]

    @property
    def weights(self) -> Array:
        return self.tallies[:, WEIGHT]

    def decisions(self, parents: Array) -> Array:
        """The majority class, the earlier one in a tie; or the mean. A node without rows decides as
        its parent does."""
        if self.targets[0].classes is None:
            decided = self.moments[:, MEAN].copy()
        else:
            decided = np.empty((len(self.tallies), len(self.targets)), np.int64)
            offsets = channel_offsets(self.targets)
            for target, first in enumerate(offsets[:-1].tolist()):
                counts = self.tallies[:, first : offsets[target + 1]]
                leading = counts >= (counts.max(axis=1) - 1e-9 * self.weights)[:, None]
                decided[:, target] = first + leading.argmax(axis=1)
        for node in np.flatnonzero((self.weights == 0) & (parents >= 0)).tolist():
            decided[node] = decided[parents[node]]
        return decided

    def impurities(self, criterion: int) -> Array:
        """Each node's impurity, times its weight."""
        out = np.empty(len(self.tallies))
        impurities(self.tallies, criterion, channel_offsets(self.targets), out)
        return out

    def losses(self, decided: Array) -> Array:
        """The weight that decisions get wrong, or their squared error; a mean over targets."""
        weights = self.weights[:, None]
        if self.targets[0].classes is None:
            bias = self.moments[:, MEAN] - decided
            return (self.moments[:, SUM_OF_SQUARES] + weights * bias * bias).mean(axis=1)
        return (weights - np.take_along_axis(self.tallies, decided, axis=1)).mean(axis=1)

    def leaves(self, nodes: Array, decided: Array, target_sds: Sequence[float]) -> Iterator[Leaf]:
        """Some nodes as leaves, with their counts, rounded as they will be printed."""
        offsets, weights = channel_offsets(self.targets), self.weights[nodes]
        values, brackets = [], []
        for index, target in enumerate(self.targets):
            own = decided[nodes, index]
            if target.classes is None:
                values.append([round_mean(mean, target_sds[index]) for mean in own.tolist()])
                variances = self.moments[nodes, SUM_OF_SQUARES, index] / np.where(
                    weights, weights, 1
                )
                brackets.append(
                    list(map(number_counts, weights.tolist(), np.sqrt(variances).tolist()))
                )
            else:
                values.append([target.classes[code] for code in (own - offsets[index]).tolist()])
                counts = self.tallies[nodes, offsets[index] : offsets[index + 1]].tolist()
                brackets.append([class_counts(target.classes, row) for row in counts])
        return map(Leaf, zip(*values, strict=True), zip(*brackets, strict=True))
