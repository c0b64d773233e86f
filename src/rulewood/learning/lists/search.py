"""The rules that gain most within some room, less a price for each test.

Room is what makes this hard: the first rule would take all of it. So rows pay a rent. A list is
built at each of several rents, which are then lowered until it fills the room. The best is kept.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from attrs import evolve, frozen

from rulewood.learning.kernels.arrays import Array
from rulewood.learning.lists.columns import Columns, Rule
from rulewood.learning.lists.evidence import chance_sets, large_sets, likely_loss, only_fills
from rulewood.learning.lists.exhaustive import best_of_all
from rulewood.learning.lists.kernels import Terms
from rulewood.learning.lists.moves import Opening, extended, list_value, refitted
from rulewood.learning.lists.rows import Rows
from rulewood.learning.steady import summable

MAX_RULES, MAX_TESTS = 5, 3
_SAMPLE = 16_000  # rows; a longer table is searched on a sample, and then refitted on all
_PATIENCE = 3  # searches that chance has fooled, before the other such columns are left out

_LEAD = 0.15  # units by which a row must beat those that pass, or it would only fill the room

# A test costs a share of all the excess, so that lists stay short on long tables, and a share of
# the noise, so that they do not follow chance on small ones.
_TEST_PER_EXCESS, _TEST_PER_NOISE = 0.0018, 0.033
_NAT_PER_EXCESS, _NAT_PER_NOISE = 0.0001, 0.008
_LEAST_SHARE = 0.005  # of the rows, in a rule
_MARGIN = 0.1  # standard errors of the share flagged, by which new rows tend to exceed it


class _Effort(NamedTuple):
    rents: tuple[float, ...]  # as shares of the most that one could be
    beam: int
    halfway: bool  # whether a rent is lowered in two steps


_THOROUGH = _Effort((0.07, 0.14, 0.25, 0.42, 0.65), beam=8, halfway=True)
_ROUGH = _Effort((0.2, 0.45), beam=3, halfway=False)


@frozen(eq=False)
class Search:
    """Some rows and their gains, ready to be searched for any amount of room.

    `unit` is the mean excess of a row over the usual gain: for a rare class, about its rate.
    """

    rows: Rows
    sample: Rows
    unit: float
    terms: Terms

    @classmethod
    def of(
        cls, columns: Columns, places: Array, gains: Array, known: Array | None = None
    ) -> "Search | None":
        """For the rows at some places, each of which gains `gains` times its weight if flagged.

        Those that are not `known` take room, and gain nothing. None if no rows can be told apart.
        """
        weights = columns.weights[places]
        known = weights > 0 if known is None else known & (weights > 0)
        if not columns.scales or not known.any():
            return None
        earned = summable(np.where(known, gains * weights, 0.0)) + 0.0  # never -0
        rows = Rows(columns, places, np.column_stack((weights * known, earned, weights * ~known)))
        total, own, rates = rows.sums(rows.everything), weights[known], gains[known]
        if not (span := float(rates.max() - rates.min())):
            return None
        excess = float(summable(own * np.abs(rates - total.rate)).sum() / 2)
        row_weight = columns.row_weight
        noise = math.sqrt(row_weight * summable(own * (rates - total.rate) ** 2).sum())
        terms = Terms(
            floor=0.0,
            rent=0.0,
            overdraft=max(float(rates.max()), 0.0),
            safe=math.inf,
            room=math.inf,
            least=min(_LEAST_SHARE * total.known, excess / span / 10),
            test_price=_TEST_PER_EXCESS * excess + _TEST_PER_NOISE * noise,
            nat_price=_NAT_PER_EXCESS * excess + _NAT_PER_NOISE * noise,
            row_weight=row_weight,
            spread=noise / math.sqrt(total.known),
        )
        sample = rows.sampled(_SAMPLE) if len(places) > 1.5 * _SAMPLE else rows
        return cls(rows, sample, excess / total.known, terms)

    def best(self, room: float, max_rules: int, max_tests: int, rough: bool = False) -> list[Rule]:
        """The rules, the most gainful first. A `rough` search is short, and keeps to the sample."""
        if room <= 0 or not max_rules:
            return []
        rows, terms = self.sample, self._within(room)
        effort = _ROUGH if rough else _THOROUGH
        prices = self._prices(terms, effort.rents)
        lists = [self._built(price, terms, max_rules, max_tests, effort) for price in prices]
        floor = min(self._floor(rules, terms) for rules in lists)
        rules = max(lists, key=lambda it: list_value(it, rows, terms._replace(floor=floor / 2)))
        terms = last_terms = terms._replace(floor=floor)
        while not rough and (fuller := refitted(rules, rows, terms, max_tests)) != rules:
            rules = fuller
        if rules and terms.room < math.inf:
            # Where sharp rules leave room, it is not spent on rows that only chance has picked.
            dearer = terms._replace(floor=(rows.sums(rows.flagged(rules)).rate + floor) / 2)
            core = refitted(rules, rows, dearer, max_tests)
            if only_fills(rules, core, rows):
                rules, last_terms = core, dearer
        if max_rules == 1:
            found = best_of_all(Opening.after([], rows, terms), max_tests)
            rules = [found.rule] if found.value > max(list_value(rules, rows, terms), 0) else rules
        if rows is not self.rows and not rough:
            rows, rules = self.rows, refitted(rules, self.rows, last_terms, max_tests)
        return in_order(rules, rows)

    def sound(
        self, room: float, limits: tuple[int, int], judged: Rows, rough: bool = False
    ) -> list[Rule]:
        """The `best` rules, by the true gains of the same rows, which are `judged`.

        Some set of many categories always fits, and by more than its price. So rules that have one
        must show that it is no chance, and must promise more than the rules without its column.
        """
        search, found, searches = self, [], 0
        while True:
            rules, searches = search.best(room, *limits, rough), searches + 1
            large, doubtful = large_sets(rules, judged), chance_sets(rules, judged)
            if not doubtful:
                found.append(rules)
            if not large:
                return min(found, key=lambda it: (not it, likely_loss(it, judged)))
            if doubtful and searches >= _PATIENCE:
                doubtful |= judged.columns.many_valued - large
            search = search._without(doubtful or large)

    def _without(self, barred: set[int]) -> "Search":
        columns = self.rows.columns.without(barred)
        own = {it: Rows(columns, it.places, it.tallies) for it in {self.rows, self.sample}}
        return evolve(self, rows=own[self.rows], sample=own[self.sample])

    def _within(self, room: float) -> Terms:
        share = room / self.rows.sums(self.rows.everything).weight
        if share >= 1:
            return self.terms
        margin = _MARGIN * math.sqrt(self.terms.row_weight * room * (1 - share))
        least = min(self.terms.least, room / 20)
        return self.terms._replace(room=float(room), safe=room - margin, least=least)

    def _prices(self, terms: Terms, rents: Sequence[float]) -> list[float]:
        """The less room there is, the further above the usual gain the last row taken may be."""
        total = self.sample.sums(self.sample.everything)
        share = terms.room / total.weight if terms.room < math.inf else 0.1
        top = min(self.sample.extremes[1] - total.rate, self.unit / share)
        return sorted({max(total.rate + rent * top, 0.0) for rent in rents})

    def _built(
        self, price: float, terms: Terms, max_rules: int, max_tests: int, effort: _Effort
    ) -> list[Rule]:
        rows = self.sample
        rules = extended([], rows, self._priced(price, terms), max_rules, max_tests, effort.beam)
        floor = self._floor(rules, terms)
        if effort.halfway:
            rules = refitted(rules, rows, self._priced((price + floor) / 2, terms), max_tests)
        terms = terms._replace(floor=floor)
        rules = refitted(rules, rows, terms, max_tests)
        return extended(rules, rows, terms, max_rules, max_tests, effort.beam)

    def _priced(self, price: float, terms: Terms) -> Terms:
        """What is above the usual gain is rent for room, which rows without outcomes pay too."""
        total = self.sample.sums(self.sample.everything)
        floor = price if terms.room == math.inf else min(price, max(total.rate, 0.0))
        return terms._replace(floor=floor, rent=(price - floor) * total.known / total.weight)

    def _floor(self, rules: list[Rule], terms: Terms) -> float:
        passed = self.sample.sums(self.sample.everything ^ self.sample.flagged(rules))
        return 0.0 if terms.room == math.inf else max(passed.rate + _LEAD * self.unit, 0.0)


def in_order(rules: list[Rule], rows: Rows) -> list[Rule]:
    """Next comes the rule whose new rows gain most on average; in each, the most selective test."""
    ordered, free, left = [], rows.everything, sorted(rules)
    while left:
        rule = max(left, key=lambda it: rows.sums(rows.within(free, it)).rate)
        left.remove(rule)
        free ^= rows.within(free, rule)
        ordered.append(rule)
    return [
        tuple(sorted(rule, key=lambda it: (rows.sums(rows.flagged([(it,)])).weight, it)))
        for rule in ordered
    ]
