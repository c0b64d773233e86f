"""The one grower. It grows any number of trees at once, a level at a time."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, count
from typing import NamedTuple

import numpy as np
from attrs import evolve, frozen

from rulewood.learning.data.training import Training
from rulewood.learning.grow.batches import (
    Summary,
    batch_of,
    descend,
    part_of,
    summary_of,
)
from rulewood.learning.grow.leaf_limit import Budget, beyond_best_first
from rulewood.learning.grow.plans import Plan
from rulewood.learning.grow.searching import Search, Searcher, impurity_of
from rulewood.learning.grow.sketch import Sketch, cut_back, with_heaviest_otherwise
from rulewood.learning.kernels.arrays import GAIN, NO_INTEGERS, SIZE, WEIGHT, Array, Batch, Splits
from rulewood.learning.monotone.guard import Guard

_MOST_REPORTS = 1_000_000  # nodes times features, searched at once


class Seed(NamedTuple):
    """Where a tree starts. Seeds of one group share the limit on leaves."""

    rows: Array
    group: int = 0
    depth: int = 0


class Watcher:
    """Hears how growth is going."""

    def searched(self, nodes: Array, searcher: Searcher, search: Search) -> None:
        """Some nodes, numbered as in the whole sketch, have had their candidates found."""

    def grown(self, whole: Sketch, unsplit: Array) -> None:
        """Growth is over. The limit on leaves will undo the splits at the marked nodes."""

    def advanced(self, fraction: float) -> None:
        """About this much of the growth is done."""


@frozen
class Progress(Watcher):
    """Reports growth as the part of some larger work that ends at the fraction `end`."""

    report: Callable[[float], object]
    end: float = 1.0

    def advanced(self, fraction: float) -> None:
        self.report(fraction * self.end)


class _Chosen(NamedTuple):
    """What was chosen at the nodes that were searched, numbered as in the whole sketch."""

    nodes: Array
    sided: Array
    gains: Array
    splits: Splits


def grow(
    training: Training, plan: Plan, seeds: Sequence[Seed], watcher: Watcher | None = None
) -> Sketch:
    """A tree from each seed."""
    watcher, groups = watcher or Watcher(), np.array([seed.group for seed in seeds])
    spare = plan.max_leaves - int(np.bincount(groups).max())
    found, summaries = _levels(training, plan, seeds, groups, spare, watcher)
    tallies, moments = map(np.concatenate, zip(*summaries, strict=True))
    whole = _unsplit(len(tallies))
    if found:
        chosen = _joined(found)
        whole = whole._replace(splits=whole.splits._replace(listed=chosen.splits.listed))
        for every, own in zip(_by_node(whole), _by_node(chosen), strict=True):
            every[chosen.nodes] = own
    sketch = Sketch(len(seeds), whole.splits, whole.sided, tallies, moments)
    sketch = with_heaviest_otherwise(sketch)
    if spare == math.inf:
        watcher.grown(sketch, sketch.splits.width == 0)
        return sketch
    unsplit = beyond_best_first(sketch, whole.gains, groups, max(0, int(spare)))
    watcher.grown(sketch, unsplit)
    return cut_back(sketch, unsplit)


def _levels(
    training: Training,
    plan: Plan,
    seeds: Sequence[Seed],
    groups: Array,
    spare: float,
    watcher: Watcher,
) -> tuple[list[_Chosen], list[tuple[Array, Array]]]:
    """The splits, and each level's tallies and moments. A group may add `spare` leaves."""
    batch, trees = batch_of([seed.rows for seed in seeds]), np.arange(len(seeds))
    depths, entries = np.array([seed.depth for seed in seeds]), len(batch.rows)
    bounded = spare < entries and not plan.rules.multiway
    budget = Budget.of(max(1, int(spare)), groups) if bounded else None
    if guard := Guard.of(training, plan, len(seeds)):
        plan = evolve(plan, leeway=math.inf)  # any feature may have to stand in for the best
    searcher = Searcher(training, plan, max(len(seed.rows) for seed in seeds), plan.first_wins)
    spread = plan.rules.spread and _has_missing_values(training)
    found, summaries, numbered = [], [], 0
    for level in count():
        summary = summary_of(training, batch, trees)
        summaries.append((summary.tallies, summary.moments))
        least_gains = plan.min_gain / plan.unit * summary.tallies[:, WEIGHT]
        is_open = may_split(training, plan, summary.tallies, depths[trees] + level)
        if budget is not None:
            least_priorities = budget.least_priorities()
            is_open &= budget.priorities >= least_priorities
            least_gains = np.maximum(least_gains, least_priorities)
        if level >= spare or not len(nodes := is_open.nonzero()[0]):
            break
        step = max(1, _MOST_REPORTS // len(training.variables))
        choose = partial(_chosen, searcher, guard, watcher, batch, summary, least_gains)
        chosen = _joined(
            [choose(nodes[at : at + step], numbered, level) for at in range(0, len(nodes), step)]
        )
        found.append(chosen)
        if not len(inner := chosen.splits.width.nonzero()[0]):
            break
        parents = nodes[inner]
        batch = descend(training, part_of(batch, parents), chosen.splits, inner, spread)
        trees, numbered = trees[parents].repeat(chosen.splits.width[inner]), numbered + len(trees)
        if budget is not None:
            budget.descend(parents, chosen.gains[inner])
        if guard:
            guard.descend()
        deepest = min(plan.max_depth, spare, 2 * math.log2(entries) + (level + 1) / 2)
        watcher.advanced(max((level + 1) / (deepest + 1), 1 - len(batch.rows) / entries))
    return found, summaries


def may_split(training: Training, plan: Plan, tallies: Array, depths: Array) -> Array:
    """Which nodes are impure enough, large enough and shallow enough to be searched."""
    impure = impurity_of(training, tallies, plan.rules.criterion) * plan.unit
    is_open = impure > plan.min_impurity * (1 + 1e-10) * tallies[:, WEIGHT]
    deepest = plan.max_depth if training.variables else 0
    return is_open & (tallies[:, SIZE] >= plan.min_size - 1e-6) & (depths < deepest)


def _has_missing_values(training: Training) -> bool:
    pairs = zip(training.variables, training.grid.bins, strict=True)
    return not all((variable.values if variable.levels else bins).all() for variable, bins in pairs)


def _chosen(
    searcher: Searcher,
    guard: Guard | None,
    watcher: Watcher,
    batch: Batch,
    summary: Summary,
    least_gains: Array,
    nodes: Array,
    numbered: int,
    level: int,
) -> _Chosen:
    """The splits of some nodes of a level, before which `numbered` nodes come."""
    plan, least, numbers = searcher.plan, least_gains[nodes], numbered + nodes
    search = searcher.search(part_of(batch, nodes), summary.labels, summary.tallies[nodes], least)
    if plan.look_ahead:
        plan.look_ahead(search.batch, search.candidates, level)
    watcher.searched(numbers, searcher, search)
    features = plan.choose(search.candidates)
    gains = search.candidates.reports[features, np.arange(len(nodes)), GAIN]
    features[gains < least - search.candidates.tolerances] = -1
    splits, sided = searcher.splits_on(search, features)
    if guard:
        splits, gains = guard.revised(nodes, search, splits, sided, gains, least)
        sided = np.ones(len(nodes), bool)
    return _Chosen(numbers, sided, gains, splits)


def _unsplit(nodes: int) -> _Chosen:
    splits = Splits._make(
        [np.full(nodes, -1), np.zeros(nodes), *np.zeros((4, nodes), int), NO_INTEGERS]
    )
    return _Chosen(NO_INTEGERS, np.zeros(nodes, bool), np.zeros(nodes), splits)


def _by_node(chosen: _Chosen) -> tuple[Array, ...]:
    return chosen.sided, chosen.gains, *chosen.splits[:-1]


def _joined(parts: list[_Chosen]) -> _Chosen:
    if len(parts) == 1:
        return parts[0]
    nodes, sided, gains, splits = zip(*parts, strict=True)
    moved = map(Splits.after, splits, accumulate((len(it.listed) for it in splits), initial=0))
    joined = Splits(*map(np.concatenate, zip(*moved, strict=True)))
    return _Chosen(np.concatenate(nodes), np.concatenate(sided), np.concatenate(gains), joined)
