"""Trees that rank the risk of a rare class, grown on a teacher's chances in place of the labels.

Each fold's tree has a teacher that never saw the fold, so its score there is fair. The tree on all
rows has their average.

Log loss cares little for the order of low risks, so these trees have another proper score: the cost
of acting on a leaf's rate, averaged over thresholds that are spread as the teacher's chances are.
"""

import math
from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from attrs import evolve, frozen

from rulewood.learning.auto.sizing import ranking_sizes
from rulewood.learning.auto.subtrees import Subtrees
from rulewood.learning.auto.teacher import log_odds
from rulewood.learning.auto.trials import Examiner, Trial
from rulewood.learning.data.training import Training
from rulewood.learning.data.weights import unevenness
from rulewood.learning.grow.grower import Seed, grow
from rulewood.learning.grow.plans import Candidates, Plan, plan_for
from rulewood.learning.grow.sketch import Sketch, recounted
from rulewood.learning.grow.totals import channel_offsets
from rulewood.learning.kernels.arrays import FIRST, GAIN, MEAN, NO_GAIN, SIZE, WEIGHT, Array, Batch
from rulewood.learning.monotone.keeping import if_monotone
from rulewood.learning.options import Options
from rulewood.learning.steady import highest_first, steady
from rulewood.tree.declarations import Target

_CAPS = (32, 128)
_FEWEST_RARE = 20  # rows, for a teacher to be any use
_LEAST_SHARE = 0.005  # of the rows in a leaf, but no more than a tenth as many as are rare
_THRESHOLDS = 40
_LEAST_EVIDENCE = 1.75  # standard errors by which the AUC of small trees must exceed a half
_EVIDENCE_WITHIN_A_LIMIT = 0.5
_CHANCE = (Target("chance"),)
_POWER = 0.25  # squared error is then close to n√(p(1-p)), which parts low risks as well as high


class _Start(NamedTuple):
    """How many of the best features to pass over at the top, and the power of the chances."""

    at_root: int = 0
    at_branches: tuple[int, int] = (0, 0)
    power: float = _POWER


_STARTS = (
    _Start(1),
    _Start(2),
    _Start(power=0.05),
    _Start(power=0.5),
    _Start(0, (1, 0)),
    _Start(0, (0, 1)),
    _Start(1, (1, 0)),
    _Start(1, (0, 1)),
)


@frozen(eq=False)
class Lessons:
    """`chances` are [part of the examiner, row], of the class in the channel `rare`."""

    training: Training
    examiner: Examiner
    rare: int
    chances: Array
    thresholds: Array

    @classmethod
    def of(cls, training: Training, examiner: Examiner, options: Options) -> "Lessons | None":
        """None where a teacher cannot help, or the options speak of the classes' own impurity."""
        by_impurity = options.criterion or options.min_gain or options.min_impurity
        if not training.two_classes or by_impurity or not training.variables:
            return None
        order, channels = examiner.deck.shuffled(options.seed or 0), training.labels.channels[0]
        counts = np.bincount(channels[order], minlength=FIRST + 2)[FIRST:]
        if counts.min() < _FEWEST_RARE:
            return None
        rare = FIRST + int(counts.argmin())
        odds = log_odds(training, channels == rare, order, examiner.folds, options.seed or 0)
        if odds is None:
            return None
        odds = np.vstack((odds.mean(axis=0), odds))[: len(examiner.parts)]
        chances = 1 / (1 + np.exp(-odds.clip(-30, 30)))
        places = (2 * np.arange(_THRESHOLDS) + 1) * len(order) // (2 * _THRESHOLDS)
        return cls(training, examiner, rare, chances, np.sort(chances[0, order])[places])

    def plan(self, direct: Plan, options: Options) -> Plan:
        """`direct` is the plan for growing on the labels, whose choice of splits is kept."""
        least = options.min_samples_leaf or self._least_rows()
        plan = plan_for(
            self._with_numbers(self.chances, ()), evolve(options, min_samples_leaf=least)
        )
        rules = plan.rules._replace(few_rows=direct.rules.few_rows)
        return evolve(plan, rules=rules, choose=direct.choose, leeway=direct.leeway)

    def trial(self, plan: Plan) -> Trial:
        seeds = self.examiner.seeds
        stretched = self._with_numbers(_stretched(self.chances), seeds)

        def tried(leaves: int) -> Trial:
            sketch = self.examiner.grown(stretched, evolve(plan, max_leaves=leaves))
            return self._scored(recounted(self.training, sketch, [it.rows for it in seeds]))

        return self.examiner.within(_CAPS, tried)

    def best(self, plan: Plan, trial: Trial, with_rivals: bool) -> Sketch:
        """Greedy growth is short-sighted, so the folds' trees and other starts may compete."""
        seeds, size = self.examiner.deck.seeds, trial.size
        if not with_rivals or size == len(seeds):
            return trial.subtrees.best(0, size)
        finalists = []
        for sketch in trial.subtrees.sketch, self._from_other_starts(plan, 2 * size):
            losses = self._expected_losses(sketch, [*seeds] * (sketch.roots // len(seeds)))
            rivals = Subtrees.of(self.training, sketch, len(seeds), losses, losses)
            group = rivals.ranked(size)[0]
            finalists.append(
                (steady(rivals.losses(group, np.array([size]))[0]), rivals.best(group, size))
            )
        groups = [it.rows for it in seeds]
        for _, finalist in sorted(finalists, key=itemgetter(0)):
            best = recounted(self.training, finalist, groups)
            if kept := if_monotone(self.training, best, groups):
                return kept
        return trial.subtrees.best(0, size)

    def _from_other_starts(self, plan: Plan, leaves: int) -> Sketch:
        own = self.examiner.deck.seeds
        seeds = [it._replace(group=group) for group in range(len(_STARTS)) for it in own]
        numbers = np.array([_stretched(self.chances[0], it.power) for it in _STARTS])
        roots = [start.at_root for start in _STARTS for _ in own]
        branches = [rank for start in _STARTS for _ in own for rank in start.at_branches]

        def pass_over(_: Batch, candidates: Candidates, depth: int) -> None:
            """A node that is closed shifts the others' turns, which only makes for other starts."""
            nodes = candidates.reports[..., GAIN].T
            for gains, count in zip(nodes, (roots, branches, ())[min(depth, 2)], strict=False):
                gains[highest_first(np.maximum(gains, 0))[:count]] = NO_GAIN

        growth = evolve(plan, max_leaves=leaves, look_ahead=pass_over, leeway=math.inf)
        return grow(self._with_numbers(numbers, seeds), growth, seeds)

    def _least_rows(self) -> int:
        rows = np.concatenate([it.rows for it in self.examiner.deck.seeds])
        rare = np.count_nonzero(self.training.labels.channels[0, rows] == self.rare)
        return max(1, round(min(_LEAST_SHARE * len(rows), rare / 10)))

    def _with_numbers(self, numbers: Array, seeds: Sequence[Seed]) -> Training:
        """The features with a numeric target, which for each seed is that of its group."""
        labels = self.training.labels
        return evolve(
            self.training,
            targets=_CHANCE,
            offsets=channel_offsets(_CHANCE),
            labels=labels._replace(channels=labels.channels[:0], numbers=numbers[:1]),
            numbers_by_tree=[numbers[seed.group : seed.group + 1] for seed in seeds],
            ranks_risk=False,
        )

    def _scored(self, sketch: Sketch) -> Trial:
        examiner, width = self.examiner, len(self.examiner.deck.seeds)
        held_out, own = examiner.held_out(self.training, sketch), sketch.tallies
        half = own[:width, WEIGHT].sum() / own[:width, SIZE].sum() / 2
        rates = (own[:, self.rare] + half * self.thresholds.mean()) / (own[:, WEIGHT] + half)
        scores = self._costs(rates, held_out.tallies[:, self.rare], held_out.weights)
        losses = self._expected_losses(sketch, examiner.seeds)
        subtrees = Subtrees.of(self.training, sketch, width, losses, scores)
        sizes = ranking_sizes(subtrees, bool(examiner.max_leaves), examiner.validation is not None)
        trial = Trial(subtrees, held_out, sizes, sizes.best(subtrees, examiner.max_leaves))
        return trial if self._beats_chance(trial) else trial._replace(size=width)

    def _beats_chance(self, trial: Trial) -> bool:
        """A teacher always finds something, so the held-out rows must show that it is real."""
        width, roots = trial.subtrees.width, trial.held_out.tallies[: trial.subtrees.sketch.roots]
        rows = roots[:, SIZE].sum() / unevenness(self.training.labels)
        rare = rows * roots[:, self.rare].sum() / (roots[:, WEIGHT].sum() or 1)
        lead = np.mean([trial.auc(width + more) for more in range(1, 8)]) - 0.5
        least = _EVIDENCE_WITHIN_A_LIMIT if self.examiner.max_leaves else _LEAST_EVIDENCE
        return bool(lead * math.sqrt(12 * rare) >= least)

    def _costs(self, rates: Array, rare: Array, weights: Array) -> Array:
        """At a threshold t, acting on a common row costs t, and missing a rare one 1 - t."""
        below = np.searchsorted(self.thresholds, rates)
        sums = np.append(0, self.thresholds.cumsum())
        missed = _THRESHOLDS - below - (sums[-1] - sums[below])
        return ((weights - rare) * sums[below] + rare * missed) / _THRESHOLDS

    def _expected_losses(self, sketch: Sketch, seeds: Sequence[Seed]) -> Array:
        """What each node would lose as a leaf, if the teacher of its seed is right. The square root
        tells apart the rates beyond the last threshold too."""
        taught = recounted(
            self._with_numbers(self.chances, seeds), sketch, [it.rows for it in seeds]
        )
        weights, rates = taught.tallies[:, WEIGHT], taught.moments[:, MEAN, 0].clip(0, 1)
        usual = self.thresholds.mean()
        spreads = weights * np.sqrt(rates * (1 - rates) * usual / (1 - usual))
        return self._costs(rates, rates * weights, weights) + spreads


def _stretched(chances: Array, power: float = _POWER) -> Array:
    return chances**power - (1 - chances) ** power
