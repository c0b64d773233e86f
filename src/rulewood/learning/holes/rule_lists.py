"""A list of rules for each hole, which together earn most within the budgets."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np

from rulewood.learning.kernels.arrays import Array
from rulewood.learning.purpose.aim import Aim
from rulewood.learning.purpose.finder import Finder, Found
from rulewood.learning.purpose.rows import AllRows
from rulewood.learning.steady import steady, summable

# Shares of what the best single decision loses: the price of a test, and of an unusual `else`.
_TEST_PRICE, _ELSE_PRICE = 0.002, 0.02
_OVERSHOOTS = (1.1, 1.3, 2, 4)  # rules come in lumps, so more room is tried to make up a lack


class Gap(NamedTuple):
    """The rows of a hole or of a part of one, and the decisions that they may get."""

    rows: Array
    allowed: frozenset[int]


class Listed(NamedTuple):
    """A rule for one gap. `worth` is what it gains."""

    gap: int
    decision: int
    found: Found
    worth: float


class Filling(NamedTuple):
    """Each gap's last `else`, the rules before those, and every row's decision."""

    defaults: tuple[int, ...]
    rules: list[Listed]
    decided: Array


Quotas = Mapping[tuple[int, int], tuple[int, float]]  # by gap and decision: rules, and weight
_NO_QUOTA = 0, 0.0


class Filler:
    """A row of which nothing is known, not even from its neighbours, is taken at its worst."""

    def __init__(
        self, aim: Aim, rows: AllRows, unseen: Array, finder: Finder, limits: tuple[int, int]
    ) -> None:
        self._aim, self._finder, self._limits = aim, finder, limits
        self._weights, self._known = summable(rows.weights), rows.known | unseen
        self._columns = rows.codes + unseen
        regrets = aim.regrets
        self._losses = np.column_stack([regrets, np.zeros(len(regrets)), regrets.max(axis=1)])

    def fillings(self, gaps: Sequence[Gap], decided: Array) -> list[Filling]:
        """Several ways to fill the gaps, the best first. `decided` holds the other rows'."""
        totals, count = list(map(self._totals, gaps)), len(self._aim.decisions)

        def cheapest(shunned: Array) -> tuple[int, ...]:
            pairs = zip(gaps, totals, strict=True)
            return tuple(
                min((shunned[it], own[it], it) for it in gap.allowed)[-1] for gap, own in pairs
            )

        usual, greedy = cheapest(~self._aim.uncapped), cheapest(np.zeros(count))
        found: list[Filling] = []
        for defaults in dict.fromkeys([usual, greedy, *map(cheapest, 1 - np.eye(count))]):
            bare = Filling(defaults, [], decided.copy())
            for gap, default in zip(gaps, defaults, strict=True):
                bare.decided[gap.rows] = default
            if all(map(self._excess, found)) or not self._excess(bare):
                found += [bare, *self._listed(gaps, bare)]
        baseline = sum(own[it][0] for own, it in zip(totals, usual, strict=True))
        rows = np.concatenate([gap.rows for gap in gaps])

        def cost(filling: Filling) -> tuple[float, float]:
            loss = self._losses[filling.decided[rows], self._columns[rows]] @ self._weights[rows]
            price = _TEST_PRICE * sum(it.found.tests for it in filling.rules)
            price += _ELSE_PRICE * (filling.defaults not in (usual, greedy))
            return self._excess(filling), float(steady(loss + price * baseline))

        return sorted(found, key=cost)

    def _totals(self, gap: Gap) -> list[tuple[float, float]]:
        """What each decision would lose on all of a gap's rows, and on a row at worst."""
        tallies = np.bincount(
            self._columns[gap.rows], self._weights[gap.rows], self._losses.shape[1]
        )
        return list(zip(steady(self._losses @ tallies), self._losses[:, -1], strict=True))

    def _excess(self, filling: Filling) -> float:
        return self._aim.excess(self._aim.uses(filling.decided, self._weights))

    def _listed(self, gaps: Sequence[Gap], bare: Filling) -> Iterator[Filling]:
        """Fillings for each order of the decisions or, with many, for the two ends of the target.

        Gaps and decisions are first tried as if each had all the rules, and the room or a part of
        it by size. The best of those rough rules show how many each should have, and what room.
        """
        others = [it for it in range(len(self._aim.decisions)) if {it} != set(bare.defaults)]
        sizes = np.array([self._weight(gap.rows) for gap in gaps])
        for order in permutations(others) if len(others) <= 2 else (others, others[::-1]):
            for parts in [np.ones(len(gaps)), sizes / sizes.sum()][: len(gaps)]:
                is_alone = len(gaps) == len(order) == 1
                free = self._rules(gaps, bare, order, parts=parts, rough=not is_alone)
                if len({(it.gap, it.decision) for it in free.rules}) > 1 or parts.min() < 1:
                    yield self._rules(gaps, bare, order, quotas=self._quotas(bare, free.rules))
                else:
                    yield self._rules(gaps, bare, order, parts=parts)

    def _quotas(self, bare: Filling, rules: Sequence[Listed]) -> Quotas:
        best = sorted(rules, key=lambda it: -it.worth)[: self._limits[0]]
        uses = self._aim.uses(bare.decided, self._weights)
        quotas: dict[tuple[int, int], tuple[int, float]] = {}
        for rule in sorted(best, key=lambda it: -it.worth / self._weight(it.found.rows)):
            old, new = bare.defaults[rule.gap], rule.decision
            if weight := min(self._weight(rule.found.rows), self._aim.room(uses, old, new)):
                count, before = quotas.get((rule.gap, new), _NO_QUOTA)
                quotas[rule.gap, new] = count + 1, before + weight
                uses[[old, new]] += -weight, weight
        return quotas

    def _rules(
        self,
        gaps: Sequence[Gap],
        bare: Filling,
        order: Sequence[int],
        *,
        quotas: Quotas | None = None,
        parts: Array | None = None,
        rough: bool = False,
    ) -> Filling:
        """Lists within the `quotas`, or else each with its part of the room, heedless of others."""
        decided, rules, signs = bare.decided.copy(), list[Listed](), self._aim.signs
        for new in order:
            uses = self._aim.uses(decided, self._weights)
            for at, (gap, old) in enumerate(zip(gaps, bare.defaults, strict=True)):
                count, reserved, rows = self._limits[0], 0.0, gap.rows[decided[gap.rows] == old]
                if quotas is not None:
                    uses = self._aim.uses(decided, self._weights)
                    count, _ = quotas.get((at, new), _NO_QUOTA)
                    later = (quotas.get((it, new), _NO_QUOTA) for it in range(at + 1, len(gaps)))
                    reserved = sum(weight for _, weight in later)
                if new == old or new not in gap.allowed or not count or not self._known[rows].any():
                    continue
                part = 1 if parts is None else parts[at]
                lack = -self._aim.spare(uses)[signs[:, new] < signs[:, old]].min(initial=0)
                room = self._aim.room(uses, old, new)
                room, lack = (room - reserved) * part, (lack - reserved) * part
                for found, worth in self._found(rows, (old, new), count, room, lack, rough):
                    decided[found.rows] = new
                    rules.append(Listed(at, new, found, worth))
        return Filling(bare.defaults, rules, decided)

    def _found(
        self,
        rows: Array,
        change: tuple[int, int],
        count: int,
        room: float,
        lack: float,
        rough: bool,
    ) -> list[tuple[Found, float]]:
        """The rules that gain most or, if a broken budget needs more rows, that lose least."""
        aim, (old, new) = self._aim, change
        rates = self._losses[old] - self._losses[new]
        for overshoot in 0, *_OVERSHOOTS:
            gains = rates + 2 * aim.span * bool(overshoot)
            within = float(steady(min(room, lack * overshoot) if overshoot else room))
            given = rows, gains[self._columns[rows]], self._known[rows], within
            found = self._finder.rules(
                *given,
                (count, self._limits[1]),
                raises=new > old,
                needed=overshoot > 0,
                rough=rough,
            )
            if sum(self._weight(it.rows) for it in found) >= lack:
                break
        return [
            (it, float(steady(gains[self._columns[it.rows]] @ self._weights[it.rows])))
            for it in found
            if len(it.rows)
        ]

    def _weight(self, rows: Array) -> float:
        return float(self._weights[rows].sum())
