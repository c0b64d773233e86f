"""Which nodes an input can move between, when only a feature with a direction changes.

Every two such nodes are kept in order, inner ones too. So whatever is pruned, the rest is monotone.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from attrs import define, frozen

from rulewood.learning.data.training import Training
from rulewood.learning.kernels.arrays import Array, Splits
from rulewood.learning.monotone.trend import Trend


class Span(NamedTuple):
    """Some values of a feature: the numbers above `low` and up to `high`, and the codes in `mask`.

    Bit 0 is the missing value. The bits beyond a category's codes are values that were never seen.
    """

    low: float = -math.inf
    high: float = math.inf
    mask: int = -1

    def __and__(self, other: "Span") -> "Span":
        return Span(max(self.low, other.low), min(self.high, other.high), self.mask & other.mask)

    def meets(self, other: "Span") -> bool:
        shared = self.mask & other.mask
        return bool(shared) or max(self.low, other.low) < min(self.high, other.high)


_ANY, _NUMBERS = Span(), Span(mask=0)


class NodeTest(NamedTuple):
    """One node of `Splits`."""

    feature: int
    cut: float
    otherwise: int
    listed: tuple[int, ...] = ()

    @classmethod
    def at(cls, splits: Splits, node: int) -> "NodeTest":
        listed = splits.listed[splits.listed_start[node] : splits.listed_end[node]].tolist()
        feature, otherwise = int(splits.feature[node]), int(splits.otherwise[node])
        return cls(feature, float(splits.cut[node]), otherwise, tuple(listed))

    def spans(self, training: Training) -> tuple[Span, Span]:
        """The values that take each branch."""
        if training.grid.levels[self.feature]:
            mask = ~1 if self.cut == math.inf else sum(1 << code for code in self.listed)
            return Span(0, 0, mask), Span(0, 0, ~mask)
        return Span(high=self.cut, mask=1 - self.otherwise), Span(self.cut, mask=self.otherwise)

    def branches(self, training: Training, rows: Array) -> Array:
        """Each row's branch, or -1 if its value is missing."""
        values = training.variables[self.feature].values.take(rows)
        if not (levels := training.grid.levels[self.feature]):
            return np.where(np.isnan(values), -1, values.astype(float) > self.cut)
        by_code = np.full(levels + 1, int(self.cut < math.inf))
        by_code[list(self.listed)], by_code[0] = 0, -1
        return by_code.take(values)


@define(eq=False)
class Region:
    """A node, as the inputs that reach it."""

    spans: dict[int, Span]
    measures: Array | None = None  # a root is never compared
    parent: "Region | None" = None
    test: NodeTest | None = None
    children: Sequence["Region"] = ()

    def span(self, feature: int) -> Span:
        return self.spans.get(feature, _ANY)


@frozen(eq=False)
class Neighbours:
    """The nodes that a leaf's inputs can move to, and the feature that `moves` them to each.

    `signs` are 1 for those that must not be lower than the leaf's children, and else -1.
    """

    training: Training
    trend: Trend
    leaf: Region
    regions: Sequence[Region]
    moves: Sequence[int]
    signs: Array
    measures: Array

    @classmethod
    def of(cls, training: Training, trend: Trend, leaf: Region) -> "Neighbours":
        found = list(_reachable(training, leaf))
        regions, moves, signs = zip(*found, strict=True) if found else ((), (), ())
        measures = np.array([it.measures for it in regions]).reshape(-1, trend.width)
        return cls(training, trend, leaf, regions, moves, np.array(signs)[:, None], measures)

    def clashes(self, measures: Array) -> Array:
        """[node, neighbour]: whether a child of the leaf with such measures is out of order."""
        return ~self.trend.in_order(self.signs * measures[:, None], self.signs * self.measures)

    def spans(self, feature: int) -> list[Span]:
        """For each, the leaf's values of a feature from which it can be reached."""
        own = self.leaf.span(feature)
        theirs = [
            _NUMBERS if move == feature else region.span(feature)
            for region, move in zip(self.regions, self.moves, strict=True)
        ]
        return [own if it is _ANY else own & it for it in theirs]

    def split(self, test: NodeTest, rows: Array) -> bool:
        """Give the leaf this test, if that keeps every direction. Where no row is missing, the
        missing values may take the other branch."""
        branches, parts = test.branches(self.training, rows), self.trend.parts[rows]
        right = np.where(branches < 0, test.otherwise, branches) == 1
        measures = self.trend.measures(np.array((~right, right)) @ parts)
        sign = self.training.variables[test.feature].direction * (test.cut < math.inf)
        if sign and not self.trend.in_order(*(sign * measures)):
            return False
        is_free = not test.listed and test.cut < math.inf and branches.min() >= 0
        clashes = np.argwhere(self.clashes(measures)).tolist()
        leaf, reaches = self.leaf, self.spans(test.feature) if clashes else []
        for tried in [test, test._replace(otherwise=1 - test.otherwise)][: 1 + is_free]:
            spans = tried.spans(self.training)
            if not any(spans[side].meets(reaches[at]) for side, at in clashes):
                narrowed = [{test.feature: leaf.span(test.feature) & span} for span in spans]
                leaf.test = tried
                leaf.children = [
                    Region(leaf.spans | own, measures[side], leaf)
                    for side, own in enumerate(narrowed)
                ]
                return True
        return False


def _reachable(training: Training, leaf: Region) -> Iterator[tuple[Region, int, int]]:
    """Two inputs that differ in one feature part at a test of it, and agree on all other tests."""
    node = leaf
    while (fork := node.parent) is not None and fork.test is not None:
        moved, side, node = fork.test.feature, fork.children.index(node), fork
        sign = training.variables[moved].direction * (1 - 2 * side)
        if not sign or fork.test.cut == math.inf or not leaf.span(moved).meets(_NUMBERS):
            continue
        todo = [fork.children[1 - side]]
        while todo:
            other = todo.pop()
            yield other, moved, sign
            if other.test is not None:
                feature = other.test.feature
                own = _NUMBERS if feature == moved else leaf.span(feature)
                todo += [it for it in other.children if own.meets(it.spans[feature])]
