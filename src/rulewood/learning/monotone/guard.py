"""Keeping the directions while trees grow: a split that breaks one gives way to the next best."""

import math

import numpy as np
from attrs import define

from rulewood.learning.data.training import Training
from rulewood.learning.grow.batches import offsets_of
from rulewood.learning.grow.plans import Candidates, Plan
from rulewood.learning.grow.searching import Search
from rulewood.learning.kernels.arrays import FIRST, GAIN, NO_GAIN, SIZE, WEIGHT, Array, Splits
from rulewood.learning.monotone.allowed_cuts import best_allowed
from rulewood.learning.monotone.regions import Neighbours, NodeTest, Region
from rulewood.learning.monotone.trend import Trend
from rulewood.learning.steady import highest_first

_MOST_FEATURES = 8  # searched again at one node
_NO_TEST = NodeTest(-1, 0.0, 1)


@define(eq=False)
class Guard:
    """`level` is the nodes at the depth that is being searched."""

    training: Training
    trend: Trend
    plan: Plan
    level: list[Region]

    @classmethod
    def of(cls, training: Training, plan: Plan, roots: int) -> "Guard | None":
        if training.trend is None or not plan.monotone:
            return None
        return cls(training, training.trend, plan, [Region({}) for _ in range(roots)])

    def descend(self) -> None:
        self.level = [child for region in self.level for child in region.children]

    def revised(
        self, nodes: Array, search: Search, chosen: Splits, sided: Array, gains: Array, least: Array
    ) -> tuple[Splits, Array]:
        """The splits of some nodes of the level, and their gains. The highest gain goes first."""
        batch, gains = search.batch, gains.copy()
        for at in highest_first(gains).tolist():
            if not chosen.width[at]:
                continue
            rows, test = batch.rows[batch.starts[at] : batch.ends[at]], NodeTest.at(chosen, at)
            if not sided[at]:
                right = test.branches(self.training, rows) @ self.trend.parts[rows, 0]
                test = test._replace(
                    otherwise=int(2 * right >= self.trend.parts[rows, 0].sum() * (1 - 1e-9))
                )
            near = Neighbours.of(self.training, self.trend, self.level[nodes[at]])
            if not near.split(test, rows):
                gains[at] = self._split_otherwise(near, search, at, rows, least[at])
        return _splits([self.level[node].test or _NO_TEST for node in nodes]), gains

    def _split_otherwise(
        self, near: Neighbours, search: Search, at: int, rows: Array, least: float
    ) -> float:
        """No feature's allowed split gains more than its best, so few need searching again."""
        every = search.candidates
        parts = np.hstack((_tallies_of_rows(search, at), self.trend.parts[rows]))
        own = Candidates(
            every.reports[:, [at]],
            every.tallies[[at]],
            every.impurities[[at]],
            every.tolerances[[at]],
        )
        gains, tolerance = own.reports[:, 0, GAIN], float(own.tolerances[0])
        tests: dict[int, NodeTest] = {}
        least = max(least - tolerance, tolerance)
        while (feature := int(self.plan.choose(own)[0])) >= 0 and gains[feature] >= least:
            if feature in tests:
                if near.split(tests[feature], rows):
                    return float(gains[feature])
                gains[feature] = NO_GAIN
                continue
            found = best_allowed(near, feature, rows, parts, self.plan.rules, least, tolerance)
            gains[feature], tests[feature] = found or (NO_GAIN, _NO_TEST)
            if len(tests) == _MOST_FEATURES:
                gains[~np.isin(np.arange(len(gains)), list(tests))] = NO_GAIN
        return -math.inf


def _tallies_of_rows(search: Search, at: int) -> Array:
    """Without the squares, which cancel in a gain."""
    labels, own = search.labels, slice(search.batch.starts[at], search.batch.ends[at])
    tallies = np.zeros((own.stop - own.start, search.candidates.tallies.shape[1]))
    weights = tallies[:, WEIGHT] = labels.weights[own] if len(labels.weights) else 1
    tallies[:, SIZE] = labels.sizes[own] if len(labels.sizes) else weights
    if len(labels.numbers):
        tallies[:, FIRST] = labels.numbers[0, own] * weights
    else:
        tallies[np.arange(len(tallies)), labels.channels[0, own]] = weights
    return tallies


def _splits(tests: list[NodeTest]) -> Splits:
    features, cuts, otherwises = map(np.array, list(zip(*tests, strict=True))[:3])
    ends = offsets_of(np.array([len(it.listed) for it in tests]))
    listed = np.array([code for it in tests for code in it.listed], np.int64)
    return Splits(features, cuts, otherwises, 2 * (features >= 0), ends[:-1], ends[1:], listed)
