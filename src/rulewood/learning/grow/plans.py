"""ID3, C4.5 and CART, as settings of the one grower."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from attrs import evolve, frozen

from rulewood.learning.data.training import Training
from rulewood.learning.kernels.arrays import (
    CHOICES,
    CRITERIA,
    ENTROPY,
    GAIN,
    NO_GAIN,
    SPLIT_INFO,
    SQUARED_ERROR,
    WEIGHT,
    Array,
    Batch,
    Rules,
)
from rulewood.learning.options import Options
from rulewood.tree.declarations import Target

QUINLAN_TOLERANCE = 1e-6  # C4.5 takes gains, ratios and weights this close as equal
BELOW_AVERAGE = 1e-3  # in bits: a gain this far below the average still counts as average
NATS_PER_BIT = math.log(2)


@frozen(eq=False)
class Candidates:
    """Each feature's best split at some nodes."""

    reports: Array  # [feature, node, GAIN …]
    tallies: Array
    impurities: Array
    tolerances: Array


@frozen(eq=False)
class Plan:
    """How to grow. `choose` gives each node's feature, or -1.

    It may prefer a number that gains up to `leeway` rows' worth of impurity less than another.
    `doubts` marks the nodes whose choice a rough search leaves open, if one may be tried.
    `look_ahead` may first revise the candidates of a batch at some depth.
    """

    rules: Rules
    choose: Callable[[Candidates], Array]
    leeway: float
    unit: float
    min_size: float
    min_gain: float
    min_impurity: float
    max_depth: float
    max_leaves: float
    doubts: Callable[[Candidates, Array], Array] | None = None
    look_ahead: Callable[[Batch, Candidates, int], None] | None = None
    monotone: bool = False

    @property
    def first_wins(self) -> bool:
        """Whether nothing matters but the earliest feature of the highest gain."""
        plain = self.choose in (highest_gain, highest_positive_gain)
        return plain and self.leeway == 0 and self.look_ahead is None


def criterion_for(targets: Sequence[Target], options: Options) -> int:
    if targets[0].classes is None:
        return SQUARED_ERROR
    return CRITERIA[options.criterion or ("entropy" if options.multiway else "gini")]


def unit_of(targets: Sequence[Target], criterion: int) -> float:
    """What turns the kernels' impurity into the one that users know: bits, and per target."""
    return 1 / len(targets) / (NATS_PER_BIT if criterion == ENTROPY else 1)


def plan_for(training: Training, options: Options) -> Plan:
    algorithm = options.algorithm
    criterion = criterion_for(training.targets, options)
    if training.ranks_risk and options.criterion is None:
        criterion = ENTROPY
    min_side = _in_rows(options.min_samples_leaf or (2 if algorithm == "c45" else 1), training)
    if by_weight := options.min_weight_fraction_leaf:
        min_side = by_weight * _size_of_all(training)
    # By default ID3 makes branches of any size, and splits a node that has more than one row.
    lenient = algorithm == "id3" and options.min_samples_leaf is None and not by_weight
    rules = Rules(
        criterion,
        training.offsets,
        spread=options.multiway or options.missing == "spread",
        multiway=options.multiway,
        quinlan=algorithm == "c45",
        min_side=min_side,
        min_arm=0.0 if lenient else min_side,
    )
    choose: Callable[[Candidates], Array] = highest_gain
    if algorithm == "id3":
        choose = highest_positive_gain
    elif algorithm == "c45":
        choose = GainRatio(training)
    return Plan(
        rules,
        choose,
        leeway=math.inf if rules.quinlan or options.trace else 0.0,
        unit=unit_of(training.targets, criterion),
        min_size=max(
            _in_rows(options.min_samples_split or 0, training),
            1 + 1e-5 if lenient else 2 * min_side,
        ),
        min_gain=options.min_gain or 0.0,
        min_impurity=options.min_impurity or 0.0,
        max_depth=math.inf if options.max_depth is None else options.max_depth,
        max_leaves=options.max_leaves or math.inf,
        doubts=choose.doubts if isinstance(choose, GainRatio) and not options.trace else None,
        monotone=bool(options.rises or options.falls),
    )


def _in_rows(size: float, training: Training) -> float:
    """Under 1, a size is a share of all the rows."""
    return float(size if size >= 1 else math.ceil(size * _size_of_all(training) * (1 - 1e-12)))


def _size_of_all(training: Training) -> float:
    sizes = training.labels.sizes if len(training.labels.sizes) else training.labels.weights
    return float(sizes.sum() if len(sizes) else training.height)


def earliest_best(scores: Array, tolerances: Array) -> Array:
    """For each node, the first feature whose score ties with the highest; -1 if none has one."""
    best = scores.max(axis=0)
    return np.where(best > NO_GAIN, (scores >= best - tolerances).argmax(axis=0), -1)


def highest_gain(candidates: Candidates) -> Array:
    """CART's choice. It takes a split of zero gain, since the next may gain (XOR)."""
    return earliest_best(candidates.reports[..., GAIN], candidates.tolerances)


def highest_positive_gain(candidates: Candidates) -> Array:
    """ID3's choice."""
    gains, tolerances = candidates.reports[..., GAIN], candidates.tolerances
    return earliest_best(np.where(gains > tolerances, gains, NO_GAIN), tolerances)


@frozen(eq=False)
class GainRatio:
    """C4.5's choice: the highest gain ratio among the features of at least average gain."""

    training: Training

    def figures(self, candidates: Candidates) -> tuple[Array, Array, Array]:
        """Gains in bits, less a number's charge for its cuts; gain ratios; each node's average."""
        reports, levels = candidates.reports, self.training.grid.levels[:, None]
        charges = np.log(np.where(levels, 1, np.maximum(reports[..., CHOICES], 1)))
        weights = candidates.tallies[:, WEIGHT] * len(self.training.targets)
        gains = (reports[..., GAIN] - charges) / (weights * NATS_PER_BIT)
        gains[(levels == 0) & (gains <= QUINLAN_TOLERANCE)] = NO_GAIN
        information = reports[..., SPLIT_INFO] / NATS_PER_BIT
        informative = (gains > NO_GAIN) & (information >= QUINLAN_TOLERANCE)
        ratios = np.divide(gains, information, out=np.zeros_like(gains), where=informative)

        return gains, ratios, self._averages(gains)

    def _averages(self, gains: Array) -> Array:
        many_valued = self.training.grid.levels >= 0.3 * self.training.height - QUINLAN_TOLERANCE
        averaged = (gains > NO_GAIN) & (~many_valued | many_valued.all())[:, None]
        count = averaged.sum(axis=0)
        total = np.where(averaged, gains, 0).sum(axis=0)
        return np.where(count, total / np.maximum(count, 1), np.inf)

    def doubts(self, rough: Candidates, entries: Array) -> Array:
        """The nodes at which an exact search could choose otherwise than this rough one.

        Counting a number's cuts takes a full sort. A rough search counts only some, and reports
        no gain that is sure to be below average, so each figure is known only within a range.
        """
        reports = rough.reports.copy()
        reports[..., CHOICES] = entries
        low_gains, low_ratios, _ = self.figures(evolve(rough, reports=reports))
        gains, ratios, _ = self.figures(rough)
        sure, numeric = low_gains > NO_GAIN, self.training.grid.levels[:, None] == 0
        lowest = self._averages(np.where(numeric & ~sure, 0, low_gains))
        highest = np.maximum(
            self._averages(np.where(sure, gains, NO_GAIN)), np.where(sure, 0, gains).max(axis=0)
        )
        chosen = self(rough), np.arange(len(entries))
        ratios[gains < lowest - BELOW_AVERAGE] = ratios[chosen] = 0
        ahead = low_ratios[chosen] > ratios.max(axis=0) + 2 * QUINLAN_TOLERANCE
        return ~(ahead & (low_gains[chosen] >= highest - BELOW_AVERAGE) & (chosen[0] >= 0))

    def __call__(self, candidates: Candidates) -> Array:
        gains, ratios, averages = self.figures(candidates)
        ratios[gains < averages - BELOW_AVERAGE] = 0
        chosen, best = np.full(len(averages), -1), np.zeros(len(averages))
        for feature in np.flatnonzero(ratios.any(axis=1)):
            wins = ratios[feature] > best + QUINLAN_TOLERANCE
            chosen[wins], best[wins] = feature, ratios[feature, wins]
        return chosen
