"""What the rows at each node add up to, and the decisions, losses and leaves that follow."""

from collections.abc import Iterable, Sequence
from functools import cache, partial, reduce
from operator import add, getitem

import numpy as np
from attrs import Factory, frozen

from rulewood.errors import RulewoodError
from rulewood.learning.grow.bulk import in_bulk
from rulewood.learning.grow.decimals import at_digits, literals, rounded_means
from rulewood.learning.kernels.arrays import (
    FIRST,
    MEAN,
    SIZE,
    SQUARES,
    SUM_OF_SQUARES,
    WEIGHT,
    Array,
)
from rulewood.learning.kernels.criteria import impurities
from rulewood.learning.kernels.engine import Engine
from rulewood.tree.counts import SHORT_DIGITS, STEADY_DIGITS, Counts, class_counts, counts_with_sd
from rulewood.tree.declarations import Target
from rulewood.tree.nodes import Leaf
from rulewood.tree.tallies import Tally
from rulewood.tree.values import Value, value_key

_FAR = 1e100


def channel_offsets(targets: Sequence[Target]) -> Array:
    """Target t has the channels `offsets[t]:offsets[t + 1]` of a tally."""
    return np.cumsum([FIRST, *(1 if it.classes is None else len(it.classes) for it in targets)])


def is_regression(targets: Sequence[Target]) -> bool:
    """Whether the targets are numbers, rather than classes. A mix is refused."""
    if len({target.classes is None for target in targets}) > 1:
        raise RulewoodError(
            "these rules decide both a class and a number, whose errors cannot be added up. "
            "Write a tree for each."
        )
    return targets[0].classes is None


def decisions_of(targets: Sequence[Target], leaves: Sequence[Leaf]) -> Array:
    """[leaf, target]: what some leaves decide, as a class's channel or as a number.

    A leaf that is computed or missing gets what is wrong for every row, so that none is sent there.
    """
    if targets[0].classes is None:
        numbers = [leaf.values if leaf.is_fixed else [_FAR] * len(targets) for leaf in leaves]
        return np.array(numbers, float).reshape(-1, len(targets))
    channels = [
        {value_key(label): channel for channel, label in enumerate(target.classes or (), first)}
        for target, first in zip(targets, channel_offsets(targets).tolist(), strict=False)
    ]
    decided = [
        list(map(getitem, channels, map(value_key, leaf.values)))
        if leaf.is_fixed
        else [WEIGHT] * len(targets)
        for leaf in leaves
    ]
    return np.array(decided, np.uint16).reshape(-1, len(targets))


def shares_of(tallies: Array) -> Array:
    """[node, class]: its share of the node's weight."""
    return tallies[:, FIRST:] / np.maximum(tallies[:, [WEIGHT]], 1e-300)


@frozen(eq=False)
class Totals:
    """A row for each node. `decided` arrays are [node, target]: a class's channel, or a number."""

    targets: tuple[Target, ...]
    tallies: Array  # [node, channel]
    moments: Array  # [node, MEAN or SUM_OF_SQUARES, numeric target]
    engine: Engine = Factory(lambda: Engine(compiled=False))

    @classmethod
    def of(cls, targets: tuple[Target, ...], tallies: Sequence[Sequence[Tally]]) -> "Totals":
        """From each target's tally at each node."""
        offsets, numbers = channel_offsets(targets), sum(it.classes is None for it in targets)
        sums, moments = (
            np.zeros((len(tallies[0]), offsets[-1])),
            np.zeros((len(tallies[0]), 2, numbers)),
        )
        for at, (target, own) in enumerate(zip(targets, tallies, strict=True)):
            sums[:, WEIGHT] = [it.weight for it in own]
            if target.classes is None:
                moments[:, :, at] = [(it.mean or 0, it.weight * (it.sd or 0) ** 2) for it in own]
            else:
                counts = [[it.classes.get(label, 0) for label in target.classes] for it in own]
                sums[:, offsets[at] : offsets[at + 1]] = counts
        sums[:, SQUARES] = moments[:, SUM_OF_SQUARES].sum(axis=1)
        return cls(targets, sums, moments)

    @property
    def weights(self) -> Array:
        return self.tallies[:, WEIGHT]

    def row_weight(self) -> float:
        """What a row weighs on average, where sizes were counted."""
        return float(self.weights.sum() / self.tallies[:, SIZE].sum())

    def decisions(self, parents: Array) -> Array:
        """The majority class, the earlier one in a tie; or the mean. A node without rows decides as
        its parent does."""
        if self.targets[0].classes is None:
            whole, means = (
                [it.within.kind == "integer" for it in self.targets],
                self.moments[:, MEAN],
            )
            decided = np.where(whole, means.round(), means)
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
        self.engine.run(impurities, self.tallies, criterion, channel_offsets(self.targets), out)
        return out

    def losses(self, decided: Array) -> Array:
        """The weight that decisions get wrong, or their squared error; a mean over targets."""
        weights = self.weights[:, None]
        if self.targets[0].classes is None:
            bias = self.moments[:, MEAN] - decided
            return (self.moments[:, SUM_OF_SQUARES] + weights * bias * bias).mean(axis=1)
        return (weights - np.take_along_axis(self.tallies, decided, axis=1)).mean(axis=1)

    def surprises(self, row: float | None = None) -> Array:
        """[node, class]: -log of its share, with half a row more of each so that none is 0.

        A row weighs `row`, or else as much as they do on average.
        """
        half = (row or self.row_weight()) / 2
        classes = np.diff(channel_offsets(self.targets))
        wholes = self.weights[:, None] + half * np.repeat(classes, classes)
        return -np.log((self.tallies[:, FIRST:] + half) / wholes)

    def log_losses(self, surprises: Array) -> Array:
        """The log loss of some shares, times the weight; a mean over targets."""
        return (self.tallies[:, FIRST:] * surprises).sum(axis=1) / len(self.targets)

    def leaves(self, nodes: Array, decided: Array, target_sds: Sequence[float]) -> list[Leaf]:
        """Some nodes as leaves, with their counts, rounded as they will be printed."""
        offsets, weights = channel_offsets(self.targets), self.weights[nodes]
        values: list[Iterable[Value]] = []
        brackets: list[Iterable[tuple[Counts, ...]]] = []
        for index, target in enumerate(self.targets):
            own = decided[nodes, index]
            if target.classes is None:
                values.append(literals(rounded_means(own, target_sds[index])).tolist())
                squares = self.moments[nodes, SUM_OF_SQUARES, index]
                sds = np.sqrt(squares / np.where(weights, weights, 1))
                sds = literals(at_digits(at_digits(sds, STEADY_DIGITS), SHORT_DIGITS))
                figures = [weights.tolist(), sds.tolist()]
            else:
                values.append(map(target.classes.__getitem__, (own - offsets[index]).tolist()))
                figures = self.tallies[nodes, offsets[index] : offsets[index + 1]].T.tolist()
            # The many small leaves of a large tree have few different counts.
            brackets.append(map(cache(partial(_bracket, target)), *figures))
        value = values[0] if len(values) == 1 else zip(*values, strict=True)
        return in_bulk(Leaf, len(nodes), value=value, counts=reduce(partial(map, add), brackets))


def _bracket(target: Target, *figures: float) -> tuple[Counts]:
    """In a tuple, so that the leaves of one target can share that too."""
    if target.classes is None:
        return (counts_with_sd(*figures),)
    return (class_counts(target.classes, figures),)
