"""Choosing the splits of a batch of nodes."""

from functools import partial
from typing import NamedTuple

import numpy as np
from attrs import define, field

from rulewood.errors import RulewoodError
from rulewood.kernels import in_parallel
from rulewood.learning.data.training import Training
from rulewood.learning.grow.batches import offsets_of, part_of, runs
from rulewood.learning.grow.plans import (
    BELOW_AVERAGE,
    NATS_PER_BIT,
    QUINLAN_TOLERANCE,
    Candidates,
    Plan,
)
from rulewood.learning.kernels.arrays import (
    CUT,
    ERROR,
    FIRST,
    GAIN,
    MISSING_BRANCH,
    NO_GAIN,
    NO_INTEGERS,
    REPORTED,
    SIZE,
    WEIGHT,
    Array,
    Batch,
    Labels,
    Rules,
    Scratch,
    Splits,
)
from rulewood.learning.kernels.candidates import (
    ENOUGH,
    FLOOR,
    LAST,
    LIMITS,
    MARGIN,
    TO_OVERTAKE,
    TOLERANCE,
    Order,
    find_candidates,
)
from rulewood.learning.kernels.criteria import TALLIES, impurities
from rulewood.learning.kernels.engine import even_ranges
from rulewood.learning.kernels.grid import LANES, MOST_BINS
from rulewood.learning.kernels.screening import screen, screen_scratch
from rulewood.learning.kernels.sorting import FEW

_MOST_COUNTERS = 200_000_000  # levels times classes, for one feature
_WORTH_A_ROUGH_TRY = 2_000  # entries at the largest node
_STEPS_TO_SCREEN, _STEPS_TO_FIND = 300, 100  # of a node, beside those of its entries
_NODES_OF_A_THREAD = 16  # at the least, for it to have nodes of its own
_MOST_CLASSES_SCREENED = 12
_FEWEST_LANES = 3  # fewer numbers in the last block are sooner searched than screened
_USUALLY_LEFT = 4  # numbers at a node, after the screen
_NO_BOUNDS = np.empty((0, 0))
_NO_LISTS = NO_INTEGERS, np.empty((2, 0), np.int64)


class Search(NamedTuple):
    """A batch of nodes, and the candidates that were found at them."""

    batch: Batch
    labels: Labels
    limits: Array
    candidates: Candidates


def impurity_of(training: Training, tallies: Array, criterion: int) -> Array:
    """Each tally's impurity, times its weight."""
    out = np.empty(len(tallies))
    training.engine.run(impurities, tallies, criterion, training.offsets, out)
    return out


def splits_from(
    training: Training, rules: Rules, features: Array, reports: Array
) -> tuple[Splits, Array]:
    """The tests that some reports stand for, less any subsets; and which learned a side."""
    widths = np.maximum(training.grid.levels[features], 2) if rules.multiway else 2
    sides, (starts, ends) = reports[:, MISSING_BRANCH], np.zeros((2, len(features)), np.int64)
    tests = features, reports[:, CUT].copy(), (sides != 0).astype(np.int64)
    return Splits(*tests, widths * (features >= 0), starts, ends, NO_INTEGERS), sides >= 0


def _is_worth_screening(training: Training, plan: Plan) -> bool:
    """Whether the screen has a bound for these gains, and enough features to rule out."""
    rules, labels = plan.rules, training.labels
    return (
        training.engine.compiled
        and plan.leeway < np.inf
        and not (rules.spread or rules.criterion == ERROR)
        and len(labels.channels) + len(labels.numbers) == 1
        and int(training.offsets[-1]) - FIRST <= _MOST_CLASSES_SCREENED
        and len(training.grid.numbers) >= LANES // 2
    )


@define(eq=False)
class Searcher:
    """Searches level after level, and keeps each thread's working memory between them.

    `first_wins` promises that the earliest feature of the highest gain is all that will be used.
    """

    training: Training
    plan: Plan
    largest_node: int
    first_wins: bool = False
    _scratches: dict[int, Scratch] = field(factory=dict, init=False)
    _features: Array = field(init=False)  # the likeliest first: a good split spares later ones work
    _screens: bool = field(init=False)

    def __attrs_post_init__(self) -> None:
        self._features = (self.training.grid.levels == 0).argsort(kind="stable")
        self._screens = _is_worth_screening(self.training, self.plan)

    def search(self, batch: Batch, labels: Labels, tallies: Array, least_gains: Array) -> Search:
        """Each feature's best split at each node, but for those that cannot be chosen."""
        rules, entries = self.plan.rules, batch.ends - batch.starts
        if self.plan.doubts is None or entries.max() < _WORTH_A_ROUGH_TRY:
            return self._search(batch, labels, tallies, least_gains, rules)
        search = self._search(batch, labels, tallies, least_gains, rules._replace(rough=True))
        if len(nodes := np.flatnonzero(self.plan.doubts(search.candidates, entries))):
            given = part_of(batch, nodes), labels, tallies[nodes], least_gains[nodes]
            search.candidates.reports[:, nodes] = self._search(*given, rules).candidates.reports
        return search

    def _search(
        self, batch: Batch, labels: Labels, tallies: Array, least_gains: Array, rules: Rules
    ) -> Search:
        training = self.training
        impure = impurity_of(training, tallies, rules.criterion)
        limits = self._limits(tallies, impure, least_gains)
        if rules.rough:
            slack = BELOW_AVERAGE * NATS_PER_BIT * len(training.targets) * tallies[:, WEIGHT]
            limits[MARGIN] = slack + 2 * limits[TOLERANCE] + np.log(batch.ends - batch.starts)
        reports = np.zeros((len(training.variables), len(tallies), REPORTED))
        reports[..., GAIN] = NO_GAIN
        search = Search(
            batch, labels, limits, Candidates(reports, tallies, impure, limits[TOLERANCE])
        )
        entries, features = batch.ends - batch.starts, self._features
        steps = 2 * entries + _STEPS_TO_FIND
        if self._screens:
            bounds, likely = self._screened(batch, labels, tallies, entries + _STEPS_TO_SCREEN)
            order = Order(features, likely.argmax(axis=0), bounds)
            left = _USUALLY_LEFT + len(features) - len(training.grid.numbers)
            self._find(search, rules, order, left * steps)
        else:
            order = Order(features, NO_INTEGERS, _NO_BOUNDS)
            self._find(search, rules, order, len(features) * steps)
            self._features = (-np.maximum(reports[..., GAIN], 0).sum(axis=1)).argsort(kind="stable")
        return search

    def _find(
        self,
        search: Search,
        rules: Rules,
        order: Order,
        steps: Array,
        lists: tuple[Array, Array] = _NO_LISTS,
    ) -> None:
        engine, (batch, labels, limits, found) = self.training.engine, search
        given = self.training.grid, batch, labels, found.tallies, rules, limits, order
        threads, nodes = engine.threads_for(total := steps.sum()), len(steps)

        def find(thread: int, *part: int) -> None:
            engine.run(find_candidates, *given, self._scratch(thread), found.reports, *lists, *part)

        if threads == 1:
            find(0, 0, 1, 0, nodes)
        elif steps.max() * _NODES_OF_A_THREAD * threads < total:
            # Threads that take small nodes in turn would keep writing to the same cache lines.
            ranges = even_ranges(steps, threads)
            in_parallel(lambda it: find(it, 0, 1, *ranges[it]), range(len(ranges)), threads)
        else:
            if len(order.leaders) and len(order.features):
                self._find(search, rules, order._replace(features=NO_INTEGERS), steps // 2)
            in_parallel(lambda it: find(it, it, threads, 0, nodes), range(threads), threads)

    def _screened(self, batch: Batch, labels: Labels, tallies: Array, steps: Array) -> Array:
        """[feature, node] twice: the most that it can gain, and about what it does."""
        grid = self.training.grid
        found = np.empty((2, len(grid.levels), len(tallies)))
        found[0], found[1] = np.inf, NO_GAIN
        blocks = (len(grid.numbers) + LANES - _FEWEST_LANES) // LANES
        every = (LANES * steps)[None].repeat(blocks, axis=0).ravel()
        scratch = partial(screen_scratch, len(labels.channels) * (tallies.shape[1] - FIRST))
        given = grid, batch, labels, tallies, self.plan.rules, found
        self.training.engine.run_over(screen, every, *given, scratch=scratch)
        return found

    def splits_on(self, search: Search, features: Array) -> tuple[Splits, Array]:
        """The candidate of one feature, or -1, at each node; and whether it learned a side."""
        rules, reports = self.plan.rules, search.candidates.reports
        chosen = features, np.arange(len(features))
        levels = self.training.grid.levels[features] * (features >= 0)
        if rules.multiway or not np.count_nonzero(levels):
            return splits_from(self.training, rules, features, reports[chosen])
        # Only now are subsets written down, by searching the chosen categories again.
        entries = (search.batch.ends - search.batch.starts) * (levels > 0)
        rooms = offsets_of(np.minimum(levels, entries))
        listed, at = np.empty(rooms[-1], np.int64), np.array((rooms[:-1], 0 * levels))
        order = Order(NO_INTEGERS, np.where(levels, features, -1), _NO_BOUNDS)
        self._find(search, rules, order, entries, (listed, at))
        splits, sided = splits_from(self.training, rules, features, reports[chosen])
        ends = offsets_of(at[1])
        return Splits(*splits[:4], ends[:-1], ends[1:], listed[runs(*at)]), sided

    def _limits(self, tallies: Array, impure: Array, least_gains: Array) -> Array:
        limits, weights = np.empty((LIMITS, len(tallies))), tallies[:, WEIGHT]
        if self.plan.rules.quinlan:
            limits[TOLERANCE] = QUINLAN_TOLERANCE * NATS_PER_BIT * weights
        else:  # well above the error of the sums, and far below any difference that matters
            limits[TOLERANCE] = 1e-10 * impure + (
                0 if self.training.regression else 1e-14 * weights
            )
        leeway = self.plan.leeway  # if infinite, it must not meet the 0 of a pure node
        spare = leeway * impure / tallies[:, SIZE] if leeway < np.inf else leeway
        limits[MARGIN] = 2 * limits[TOLERANCE] + spare
        limits[FLOOR] = np.maximum(least_gains - limits[MARGIN], 0)
        limits[TO_OVERTAKE] = limits[TOLERANCE] / 10 if self.first_wins else -np.inf
        limits[ENOUGH], limits[LAST] = impure - limits[TO_OVERTAKE], np.inf
        return limits

    def _scratch(self, thread: int) -> Scratch:
        if thread not in self._scratches:
            channels, levels = self.training.offsets[-1], self.training.grid.levels
            groups = max(MOST_BINS, levels.max()) + 1
            if groups * channels > _MOST_COUNTERS:
                name = self.training.variables[levels.argmax()].name
                raise RulewoodError(
                    f"`{name}` has {groups - 1:,} values, too many to count against so many "
                    "classes. Leave it out with --ignore (ignore=)."
                )
            room, histogram = self.largest_node + 1, np.empty((groups, channels))
            self._scratches[thread] = Scratch(
                histogram=histogram,
                cells=histogram.ravel(),
                tallies=np.empty((TALLIES, channels)),
                bounds=np.empty(MOST_BINS + 1),
                codes=np.empty(groups, np.int64),
                sides=np.zeros((2, groups), bool),
                values=np.empty((2, room)),
                order=np.empty((3, room), np.uint32),
                pending=np.empty(2 * (room // FEW + 1), np.int64),
            )
        return self._scratches[thread]
