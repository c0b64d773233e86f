"""A feature's best split among those that keep every direction."""

import math
from typing import NamedTuple

import numpy as np

from rulewood.learning.grow.searching import impurity_of
from rulewood.learning.kernels.arrays import SIZE, WEIGHT, Array, Rules
from rulewood.learning.kernels.subsets import FEW_OF_A_NODE
from rulewood.learning.monotone.regions import Neighbours, NodeTest, Span

_MOST_CUTS = 500  # of one feature, beyond which only evenly spread ones are tried
_NOWHERE = math.inf, -math.inf

# From where on a line a neighbour is met: a low, a high, and whether by way of `else`.
_Reach = tuple[float, float, bool]


class _Line(NamedTuple):
    """A feature's values in a row, and what the rows up to each add up to.

    `lost` is of the rows that take `else`. A category's `codes` are in the order of their means.
    """

    values: Array
    sums: Array
    lost: Array
    codes: Array | None = None


def best_allowed(
    near: Neighbours,
    feature: int,
    rows: Array,
    parts: Array,
    rules: Rules,
    least: float,
    tolerance: float,
) -> tuple[float, NodeTest] | None:
    """The gain, if it is over `least`, and the test. `parts` is each row's tally, followed by its
    parts of the trend."""
    training, channels = near.training, parts.shape[1] - near.trend.parts.shape[1]
    line = _line(near, feature, rows, parts, rules)
    if not len(line.values):
        return None
    step = 1 + len(line.values) // _MOST_CUTS
    below, above = line.values[:-1:step], line.values[1::step]
    middles = below / 2 + above / 2
    cuts = np.where(middles < above, middles, below)
    reaches = _reaches(near.spans(feature), line)
    if line.codes is None:  # at a neighbour's own limit, a cut can leave it wholly to one side
        lowest, highest = line.values[0], line.values[-1]
        edges = {end for reach in reaches for end in reach[:2] if lowest <= end < highest}
        cuts = np.concatenate((cuts, sorted(edges)))
    left = line.sums[line.values.searchsorted(cuts, "right") - 1]
    left, whole = np.concatenate((left, left + line.lost)), line.sums[-1:] + line.lost
    right, to_right = whole - left, np.arange(len(left)) < len(cuts)  # the side of `else`
    sides = np.concatenate([it[:, :channels] for it in (whole, left, right)])
    impure = impurity_of(training, sides, rules.criterion)
    gains = impure[0] - impure[1:].reshape(2, -1).sum(axis=0)
    roomy = np.minimum(left[:, SIZE], right[:, SIZE]) >= rules.min_side - 1e-9
    if not len(kept := (roomy & (gains > least)).nonzero()[0]):
        return None

    cuts = np.concatenate((cuts, cuts))
    lower, upper = (near.trend.measures(it[kept, channels:]) for it in (left, right))
    lows, highs, by_else = np.array(reaches).reshape(-1, 3).T
    at, else_is_right, by_else = cuts[kept, None], to_right[kept, None], by_else > 0
    clashes = near.clashes(lower) & ((lows < at) | (by_else & ~else_is_right))
    clashes |= near.clashes(upper) & ((highs > at) | (by_else & else_is_right))
    allowed = ~clashes.any(axis=1)
    if sign := training.variables[feature].direction:
        allowed &= near.trend.in_order(sign * lower, sign * upper)
    if not len(kept := kept[allowed]):
        return None
    gain = gains[kept].max()
    ties = kept[gains[kept] >= gain - tolerance]
    is_heavier = right[ties, WEIGHT] >= left[ties, WEIGHT] * (1 - 1e-9)
    best = ties[(to_right[ties] == is_heavier).argmax()]
    if line.codes is None:
        return gain, NodeTest(feature, float(cuts[best]), int(to_right[best]))
    listed = line.codes[(line.values <= cuts[best]) == to_right[best]]
    return gain, NodeTest(feature, 0.0, 1, tuple(sorted(listed.tolist())))


def _line(near: Neighbours, feature: int, rows: Array, parts: Array, rules: Rules) -> _Line:
    variable = near.training.variables[feature]
    values = variable.values.take(rows).astype(float)
    order = values.argsort()
    values, is_new = values[order], np.ones(len(rows), bool)
    is_new[1:] = values[1:] != values[:-1]
    starts = is_new.nonzero()[0]
    values, sums = values[starts], np.add.reduceat(parts[order], starts)
    if not variable.levels:
        known = values.searchsorted(np.nan)
        return _Line(values[:known], sums[:known].cumsum(axis=0), sums[known:].sum(axis=0))
    few = rules.few_rows[feature] if len(rules.few_rows) else 0
    placed = (values > 0) & (sums[:, SIZE] >= min(few, sums[:, SIZE].sum() * FEW_OF_A_NODE))
    means = near.trend.measures(sums[placed, -near.trend.parts.shape[1] :]).sum(axis=1)
    order = placed.nonzero()[0][means.round(9).argsort(kind="stable")]
    places, codes = np.arange(len(order), dtype=float), values[order].astype(int)
    return _Line(places, sums[order].cumsum(axis=0), sums[~placed].sum(axis=0), codes)


def _reaches(spans: list[Span], line: _Line) -> list[_Reach]:
    if line.codes is None:
        return [(*(it[:2] if it.low < it.high else _NOWHERE), bool(it.mask & 1)) for it in spans]
    codes = line.codes.tolist()
    by_mask = {mask: _reach_among(mask, codes) for mask in {it.mask for it in spans}}
    return [by_mask[it.mask] for it in spans]


def _reach_among(mask: int, codes: list[int]) -> _Reach:
    places = [place for place, code in enumerate(codes) if mask >> code & 1]
    others = mask & ~sum(1 << codes[place] for place in places)
    return min(places, default=math.inf), max(places, default=-math.inf), bool(others)
