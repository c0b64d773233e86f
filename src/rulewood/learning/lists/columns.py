"""The features as a list sees them: a bin for each row, and tests that are sets of bins."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from attrs import evolve, frozen

from rulewood.kernels import in_parallel
from rulewood.learning.data.binning import bins_at
from rulewood.learning.data.variables import Variable
from rulewood.learning.kernels.arrays import Array
from rulewood.learning.kernels.engine import engine_for
from rulewood.learning.kernels.grid import MOST_BINS
from rulewood.learning.lists.kernels import ANY_SIDE, LONG_SET, ONLY_HIGH, ONLY_LOW, SET
from rulewood.learning.lists.limits import NO_LIMITS, Limits, limits_of
from rulewood.learning.steady import summable

_COARSE_LIMITS = 64
_FEW_CATEGORIES = 7
_SIDES = {0: ANY_SIDE, 1: ONLY_HIGH, -1: ONLY_LOW}


class BinTest(NamedTuple):
    """Bit b of `bins` says whether the test takes bin b. Bin 0 holds the missing values."""

    column: int
    bins: int
    nats: float  # what it takes to single it out among its column's tests

    def takes(self, bins: Array) -> Array:
        packed = np.frombuffer(self.bins.to_bytes(32, "little"), np.uint8)
        return np.unpackbits(packed, bitorder="little").view(bool).take(bins)


Rule = tuple[BinTest, ...]


class Scale(NamedTuple):
    """How one feature is binned. `codes` are a set's levels, for each bin that has just one."""

    variable: Variable
    kind: int
    limits: Limits = NO_LIMITS
    codes: tuple[int, ...] = ()

    @property
    def bin_count(self) -> int:
        if self.kind >= SET:
            return len(self.codes) + (self.kind == LONG_SET)
        return len(self.limits.values) + 1


@frozen(eq=False, slots=False)
class Columns:
    """`bins` are [column, row]. As evidence, `row_weight` is worth one row."""

    scales: tuple[Scale, ...]
    bins: Array
    weights: Array
    row_weight: float

    @cached_property
    def starts(self) -> Array:
        """Column c has the cells `starts[c]:starts[c + 1]` of a histogram."""
        return np.cumsum([0, *(it.bin_count + 1 for it in self.scales)], dtype=np.int64)

    @cached_property
    def kinds(self) -> Array:
        return np.array([it.kind for it in self.scales], np.int64)

    @cached_property
    def cut_nats(self) -> Array:
        """For each cell, the nats of the limit above it."""
        nats = np.zeros(self.starts[-1])
        for start, scale in zip(self.starts, self.scales, strict=False):
            nats[start + 1 : start + 1 + len(scale.limits.nats)] = scale.limits.nats
        return nats

    @cached_property
    def keys(self) -> Array:
        """A hash of each row's bins."""
        keys = np.zeros(len(self.weights), np.uint64)
        for bins in self.bins:
            keys += bins
            keys *= np.uint64(0x9E3779B97F4A7C15)
        return keys

    @property
    def many_valued(self) -> set[int]:
        """The columns whose sets are so many that one may fit by chance."""
        scales = enumerate(self.scales)
        return {at for at, it in scales if it.kind >= SET and it.bin_count > _FEW_CATEGORIES}

    def coarser(self) -> "Columns":
        """With only the roundest limits of each column, for a quicker search."""
        scales, bins = list(self.scales), self.bins.copy()
        for column, scale in enumerate(self.scales):
            if len(scale.limits.nats) > _COARSE_LIMITS:
                kept = np.sort(np.argsort(scale.limits.nats, kind="stable")[:_COARSE_LIMITS])
                recode = np.append(0, 1 + np.searchsorted(kept, np.arange(scale.bin_count)))
                bins[column] = recode.astype(np.uint8).take(bins[column])
                scales[column] = scale._replace(limits=scale.limits.only(kept.tolist()))
        return evolve(self, scales=tuple(scales), bins=bins)

    def without(self, barred: Iterable[int]) -> "Columns":
        """With nothing but missing values in some columns, so that no rule tests them."""
        bins = self.bins.copy()
        bins[list(barred)] = 0
        return evolve(self, bins=bins)

    def first_matches(self, rules: Sequence[Rule], rows: Array | slice = slice(None)) -> Array:
        """The number of the first rule that each row meets; for none, the number of rules."""
        matches = np.full(len(self.weights[rows]), len(rules))
        for at, rule in reversed(list(enumerate(rules))):
            met = [it.takes(self.bins[it.column][rows]) for it in rule]
            matches[np.logical_and.reduce(met)] = at
        return matches


def columns_of(
    variables: Sequence[Variable],
    weights: Array,
    directions: Mapping[str, int] | None = None,
    row_weight: float | None = None,
) -> Columns:
    """Bin the features of all rows, with or without an outcome.

    A direction of 1 lets a rule take only a column's high values, and -1 only its low ones.
    A variable has its own direction unless it is given another.
    """
    weights, height = summable(weights), len(weights)
    engine = engine_for(height * len(variables))
    uneven = weights if weights.min() < weights.max() else None
    scales = in_parallel(
        lambda it: _scale(it, uneven, _SIDES[(directions or {}).get(it.name, it.direction)]),
        variables,
        engine.threads_for(height * len(variables)),
    )
    bins = bins_at(variables, [it.limits.tops for it in scales], height, engine)
    for own, scale in zip(bins, scales, strict=True):
        if scale.kind == LONG_SET:
            recode = np.full(len(scale.variable.levels) + 1, MOST_BINS, np.uint8)
            recode[[0, *scale.codes]] = range(MOST_BINS)
            own[:] = recode.take(scale.variable.values)
    row_weight = row_weight or float(summable(weights**2).sum() / weights.sum())  # as Kish has it
    return Columns(tuple(scales), bins, weights, row_weight)


def _scale(variable: Variable, weights: Array | None, sides: int) -> Scale:
    if not variable.levels:
        return Scale(variable, sides, limits_of(variable, weights))
    if len(variable.levels) <= MOST_BINS:
        return Scale(variable, SET, codes=tuple(range(1, len(variable.levels) + 1)))
    totals = np.bincount(variable.values, weights, len(variable.levels) + 1)[1:]
    commonest = np.argsort(-totals, kind="stable")[: MOST_BINS - 1] + 1
    return Scale(variable, LONG_SET, codes=tuple(sorted(commonest.tolist())))


def bits(places: Iterable[int]) -> int:
    return sum(1 << place for place in places)
