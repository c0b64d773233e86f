"""The rows of one search. A set of them is the bits of an int: quick to cut, and to recall."""

from collections.abc import Iterable
from functools import cached_property, lru_cache, reduce
from operator import and_, or_, sub
from typing import NamedTuple

import numpy as np

from rulewood.learning.kernels.arrays import Array
from rulewood.learning.kernels.engine import engine_for
from rulewood.learning.lists.columns import BinTest, Columns, Rule, bits
from rulewood.learning.lists.kernels import (
    ALONE,
    BEST,
    GAIN,
    KNOWN,
    LOW,
    PROMISING,
    SCORE,
    SET,
    UNKNOWN,
    Terms,
    scan_tests,
    tally_bins,
)
from rulewood.learning.steady import summable

_MEMORY = 20_000_000  # bytes, for each kind of answer that is remembered
_SCANS = 64
_PASSES = 40  # a search costs about as much as growing this many trees


class Sums(NamedTuple):
    known: float
    gain: float
    unknown: float

    @property
    def weight(self) -> float:
        return self.known + self.unknown

    @property
    def rate(self) -> float:
        return self.gain / self.known if self.known else 0.0


class Scan(NamedTuple):
    """What `scan_tests` found. A place counts through the columns and their sides."""

    columns: Columns
    found: Array
    order: Array
    sums: Sums

    def best(self) -> tuple[float, int]:
        scores = self.found[BEST, ..., SCORE]
        place = int(scores.argmax())
        return float(scores.flat[place]), place

    def promising(self, count: int) -> list[tuple[float, int]]:
        scores = self.found[PROMISING, ..., SCORE].ravel()
        places = np.argsort(-scores, kind="stable")[:count]
        return [
            it for it in zip(scores[places].tolist(), places.tolist(), strict=True) if it[0] > 0
        ]

    def test(self, which: int, place: int) -> BinTest:
        column, side = divmod(place, 3)
        _, length, with_missing, nats = self.found[which, column, side].tolist()
        start, end = self.columns.starts[column : column + 2].tolist()
        length, kind = int(length), self.columns.scales[column].kind
        if kind < SET:
            taken = ((1 << length) - 1) << (1 if side == LOW else end - start - length)
        else:
            ranked = [it for it in self.order[start:end].tolist() if it][::-1]
            picked = ranked[length - 1 : length] if side == ALONE else ranked[:length]
            taken = bits(picked)
            if kind == SET and 2 * len(picked) > len(ranked):  # so the others are listed
                taken |= bits(range(1, end - start)) - bits(ranked)
        return BinTest(column, taken | int(with_missing), nats)


class Rows:
    """`places` are in the columns, and `tallies` has the channels of each."""

    def __init__(self, columns: Columns, places: Array, tallies: Array) -> None:
        self.columns, self.places, self.tallies = columns, places, tallies
        self.everything = (1 << len(places)) - 1
        self._by_column = columns.bins.take(places, axis=1)
        self._by_row = np.ascontiguousarray(self._by_column.T)
        self._engine = engine_for(self._by_row.size * _PASSES)
        cover_size = len(places) // 8 + 200
        self._taken = lru_cache(_MEMORY // cover_size)(self._taken_by)
        self.sums = lru_cache(_MEMORY // cover_size)(self._sums)
        self.scan = lru_cache(_SCANS)(self._scan)
        self._histogram = lru_cache(_MEMORY // (cover_size + 24 * int(columns.starts[-1])))(
            self._tallied
        )

    @cached_property
    def extremes(self) -> tuple[float, float]:
        """The least and the greatest gain of a unit of weight."""
        known, gains, _ = self.tallies[self.tallies[:, KNOWN] > 0].T
        rates = gains / known
        return float(rates.min()), float(rates.max())

    def within(self, cover: int, rule: Rule) -> int:
        """Those of some rows that meet a rule."""
        return reduce(and_, map(self._taken, rule), cover)

    def flagged(self, rules: Iterable[Rule]) -> int:
        return reduce(or_, [self.within(self.everything, rule) for rule in rules], 0)

    def _scan(self, cover: int, terms: Terms, usual: float) -> Scan:
        columns = self.columns
        order = np.zeros(columns.starts[-1], np.uint8)
        found = np.full((2, len(columns.scales), 3, 4), -np.inf)
        layout = columns.starts, columns.kinds, columns.cut_nats
        tallies = self._histogram(cover)
        with np.errstate(invalid="ignore"):  # uncompiled, an infinite `usual` times no rows warns
            sums = self._engine.run(scan_tests, tallies, *layout, terms, usual, order, found)
        return Scan(columns, found, order, Sums(*sums))

    def with_gains(self, gains: Array) -> "Rows":
        """The same rows, with another gain for each unit of their weight."""
        tallies = self.tallies.copy()
        tallies[:, GAIN] = summable(gains * tallies[:, KNOWN])
        return self if (tallies == self.tallies).all() else Rows(self.columns, self.places, tallies)

    def sampled(self, size: int) -> "Rows":
        """About so many rows that stand for all. One that is far from the usual gain is likelier.

        They are taken at even steps along an order that follows their contents.
        """
        known, gains, unknown = self.tallies.T
        weights, excess = known + unknown, np.abs(gains - self.sums(self.everything).rate * known)
        shares = weights / weights.sum() + excess / (summable(excess).sum() or 1)
        chances = np.minimum(shares * size / 2, 1)
        keys = self.columns.keys[self.places]
        for channel in KNOWN, GAIN, UNKNOWN:
            keys = (keys ^ keys >> np.uint64(29)) * np.uint64(0x2545F4914F6CDD1D)
            keys += self.tallies[:, channel].view(np.uint64)
        order = np.argsort(keys)
        taken = order[np.diff(np.floor(chances[order].cumsum()), prepend=0) > 0]
        scaled = summable(self.tallies[taken] / chances[taken, None])
        return Rows(self.columns, self.places[taken], scaled)

    def _taken_by(self, test: BinTest) -> int:
        taken = np.packbits(test.takes(self._by_column[test.column]), bitorder="little")
        return int.from_bytes(taken.tobytes(), "little")

    def _tallied(self, cover: int, width: int | None = None) -> Array:
        starts = self.columns.starts[: None if width is None else width + 1]
        packed = np.frombuffer(cover.to_bytes((len(self.places) + 7) // 8, "little"), np.uint8)
        tallies = np.zeros((starts[-1], 3))
        self._engine.run(
            tally_bins, self._by_row, starts[:-1], self.tallies, packed, tallies.ravel()
        )
        return tallies

    def _sums(self, cover: int) -> Sums:
        if len(self.places) > cover.bit_count() > len(self.places) / 2:  # the rest are fewer
            return Sums(*map(sub, self.sums(self.everything), self.sums(self.everything ^ cover)))
        return Sums(*self._tallied(cover, 1).sum(axis=0).tolist())
