"""A finished tree with totals at every node, taken from its counts or from data."""

import math

import numpy as np
from attrs import frozen

from rulewood.errors import RulewoodError
from rulewood.learning.search.arrays import MEAN, SQUARES, SUM_OF_SQUARES, WEIGHT, Array
from rulewood.learning.totals import Totals, channel_offsets
from rulewood.run.labelled import Labelled
from rulewood.run.routing import reach
from rulewood.run.shares import parents_of
from rulewood.run.tallies import class_weights, moments
from rulewood.tree.declarations import Target
from rulewood.tree.nodes import Hole, Leaf, Node, Tree, walk
from rulewood.tree.values import value_key


@frozen(eq=False)
class Layout:
    """A tree's nodes in text order. `ends` is the places of its leaves and holes."""

    nodes: list[Node]
    parents: Array
    ends: Array
    targets: tuple[Target, ...]

    @classmethod
    def of(cls, tree: Tree, targets: tuple[Target, ...]) -> "Layout":
        if len({target.classes is None for target in targets}) > 1:
            raise RulewoodError(
                "these rules decide both a class and a number, whose errors cannot be added up. "
                "Write a tree for each."
            )
        nodes = list(walk(tree.root))
        ends = np.flatnonzero([isinstance(node, Leaf | Hole) for node in nodes])
        return cls(nodes, np.array(tree.derived(parents_of)), ends, targets)

    @property
    def regression(self) -> bool:
        return self.targets[0].classes is None

    def written_leaves(self) -> list[tuple[int, Leaf]]:
        return [(at, node) for at, node in enumerate(self.nodes) if isinstance(node, Leaf)]

    def has_counts(self) -> bool:
        return all(leaf.counts for _, leaf in self.written_leaves())

    def decisions(self, totals: Totals) -> Array:
        """A leaf's own decision, whatever its counts say; at a split, the one its totals give.

        Nothing speaks against a split that no row reached, so it decides as its `else` does.
        """
        decided, channels = totals.decisions(self.parents), self._channels()
        for at, leaf in self.written_leaves():
            pairs = zip(channels, leaf.values, strict=True)
            decided[at] = (
                leaf.values if self.regression else [own[value_key(it)] for own, it in pairs]
            )
        last_children = {parent: at for at, parent in enumerate(self.parents.tolist())}
        for at in np.flatnonzero(totals.weights == 0)[::-1].tolist():
            decided[at] = decided[last_children.get(at, at)]
        return decided

    def totals_from_counts(self) -> Totals:
        totals, channels = self._blank(), self._channels()
        for at, leaf in self.written_leaves():
            for target, counts in enumerate(leaf.counts):
                if self.regression:
                    weight, sd = (dict(counts).get(key, 0) for key in ("n", "sd"))
                    totals.moments[at, :, target] = leaf.values[target], weight * sd * sd
                else:
                    weight = math.fsum(count for _, count in counts)
                    for label, count in counts:
                        totals.tallies[at, channels[target][value_key(label)]] += count
                totals.tallies[at, WEIGHT] = weight
        return self._summed_upward(totals)

    def totals_from_rows(self, tree: Tree, rows: Labelled) -> Totals:
        totals, offsets = self._blank(), channel_offsets(self.targets)
        places, size = self.ends[reach(tree, rows.table)], len(self.nodes)
        totals.tallies[:, WEIGHT] = np.bincount(places, rows.weights, size)
        for target, outcomes in enumerate(rows.outcomes):
            if self.regression:
                weights, means, sds = moments(places, outcomes, rows.weights, size)
                totals.moments[:, :, target] = np.stack((means, weights * sds * sds), axis=1)
            else:
                first, last = offsets[target : target + 2]
                counts = class_weights(places, outcomes, rows.weights, size, last - first)
                totals.tallies[:, first:last] = counts
        return self._summed_upward(totals)

    def _channels(self) -> list[dict[object, int]]:
        firsts = channel_offsets(self.targets).tolist()
        return [
            {value_key(label): channel for channel, label in enumerate(target.classes or (), first)}
            for target, first in zip(self.targets, firsts, strict=False)
        ]

    def _blank(self) -> Totals:
        tallies = np.zeros((len(self.nodes), channel_offsets(self.targets)[-1]))
        numbers = len(self.targets) * self.regression
        return Totals(self.targets, tallies, np.zeros((len(self.nodes), 2, numbers)))

    def _summed_upward(self, totals: Totals) -> Totals:
        tallies, means = totals.tallies, totals.moments[:, MEAN]
        squares = totals.moments[:, SUM_OF_SQUARES]
        for node, parent in list(enumerate(self.parents.tolist()))[:0:-1]:
            tallies[parent] += tallies[node]
            if self.regression and tallies[node, WEIGHT] > 0:
                part, apart = (
                    tallies[node, WEIGHT] / tallies[parent, WEIGHT],
                    means[node] - means[parent],
                )
                means[parent] += part * apart
                squares[parent] += (
                    squares[node] + tallies[node, WEIGHT] * (1 - part) * apart * apart
                )
        tallies[:, SQUARES] = squares.sum(axis=1)
        return totals
