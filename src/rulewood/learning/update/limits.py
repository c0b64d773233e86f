"""Where to move the limit of a comparison, given what each row gains by changing sides."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from rulewood.learning.data.variables import places_in_order
from rulewood.learning.kernels.arrays import Array
from rulewood.learning.plain_limits import round_limits
from rulewood.learning.steady import steady
from rulewood.learning.update.evidence import BETTER, MOVING, SQUARES, Bar, net, parts_of, sums_by
from rulewood.table.columns import Column
from rulewood.tree.conditions import Compare
from rulewood.tree.values import Value, as_number

_SLACK = 2  # in noisy data, a rounder limit may lose what about this many clear rows would gain
_WORTH_A_BOUND = 2_000  # rows
_RINGS = 1024  # 32 for each doubling of the distance from the limit


class _Cuts:
    """Cut k puts the k lowest values below the limit. `sums[:, k]` is what moving there gains."""

    def __init__(self, old: float, is_lax: bool, values: Array, gains: Array, draws: Array) -> None:
        order = np.argsort(values)
        self.values, self.gains = values[order], gains[order]
        self.side: Any = "right" if is_lax else "left"
        self.old = old
        self.start = start = self.of(self.old)
        parts = np.vstack([parts_of(self.gains), draws[:, order]])
        sums = np.zeros((len(parts), len(values) + 1))
        np.cumsum(parts[:, start:], axis=1, out=sums[:, start + 1 :])
        np.cumsum(parts[:, :start][:, ::-1], axis=1, out=sums[:, :start][:, ::-1])
        self.sums = sums[:3] * (sums[3:] <= 1).all(axis=0)  # beyond a budget, nothing is gained

    def of(self, limit: float) -> int:
        return int(np.searchsorted(self.values, limit, self.side))

    def best(self, bar: Bar) -> int | None:
        """The cut that gains most, of those that clear the bar; in a tie, the nearest."""
        between = np.ones(len(self.values) + 1, bool)
        between[1:-1] = self.values[1:] > self.values[:-1]
        cuts = np.flatnonzero(between & (net(self.sums) > 0))
        cuts = cuts[bar.margin(self.sums[:, cuts], MOVING) > 0]
        if not len(cuts):
            return None
        gains = steady(net(self.sums[:, cuts]))
        return int(min(cuts[gains == gains.max()], key=lambda cut: abs(cut - self.start)))

    def fixed_by(self, cut: int) -> int:
        return int(np.count_nonzero(self.gains[min(cut, self.start) : max(cut, self.start)] > 0))


def moves(
    test: Compare,
    column: Column,
    gains: Array,
    draws: Array,
    bar: Bar,
    wrong_rows: int,
    claimed: Sequence[Value],
) -> Iterator[tuple[Value, Array]]:
    """The plainest limit that is about as good as the best, with its sums.

    `draws` is [budget, row]: the part of what is left of a budget that a row would take.
    An assert may forbid going all the way, so the `claimed` limits on the way are offered too.
    """
    steps = column.order if column.kind in ("text", "boolean") else None
    number: Callable[[Value], float] = steps.index if steps else _number
    values = places_in_order(column).astype(float) if steps else column.floats()
    if (unplaced := np.isnan(values)).any():
        values, gains, draws = values[~unplaced], gains[~unplaced], draws[:, ~unplaced]
    old, is_lax = number(test.value), test.op in ("<=", ">")
    if len(values) >= _WORTH_A_BOUND and not _may_clear(bar, values, gains, old, is_lax):
        return
    cuts = _Cuts(old, is_lax, values, gains, draws)
    if (best := cuts.best(bar)) is None:
        return
    around = cuts.values[max(best - 1, 0) : best + 1]
    around = around[np.isfinite(around)].tolist()
    if not around:
        return
    choices: Iterable[list[float]] = (
        [list(range(len(steps)))]
        if steps
        else (
            [limit for limit, strict in limits if strict != is_lax]
            for limits in round_limits(column, around[0], around[-1])
        )
    )
    noisy = wrong_rows > cuts.fixed_by(best)
    if (limit := _plainest(cuts, best, choices, bar, noisy)) is None:
        return
    yield steps[int(limit)] if steps else column.decode(limit), cuts.sums[:, cuts.of(limit)]
    for value in (it for it in claimed if not steps or it in steps):
        if min(cuts.old, limit) < number(value) < max(cuts.old, limit):
            yield value, cuts.sums[:, cuts.of(number(value))]


def _may_clear(bar: Bar, values: Array, gains: Array, old: float, is_lax: bool) -> bool:
    """Most limits should stay, and that shows without a sort. The rows go into rings around the
    limit, and a move that ends in one gets at best all of its gains and none of its losses."""
    with np.errstate(over="ignore"):
        rings = np.abs(values - old).view(np.int64) >> 47  # a float's bits are in its order
    rings = np.maximum(rings - (rings.max() - _RINGS + 1), 0)
    rings += _RINGS * (values > old if is_lax else values >= old)
    own = sums_by(rings, gains, 2 * _RINGS).reshape(-1, 2, _RINGS)
    at_best = own.cumsum(axis=2) - own
    at_best[BETTER] += own[BETTER]
    return bool((bar.margin(at_best, MOVING) > 0).any())


def _plainest(
    cuts: _Cuts, best: int, choices: Iterable[list[float]], bar: Bar, noisy: bool
) -> float | None:
    most = net(cuts.sums[:, best])
    least = most * (1 - 1e-9) - noisy * _SLACK * cuts.sums[SQUARES, best] / most
    lowest, highest = cuts.values[0], cuts.values[-1]
    if best in (0, len(cuts.values)):  # just beyond the last row, and not as far as is round
        reach = (
            max(abs(highest - lowest) / 10, 1e-9 * abs(highest))
            if np.isfinite([lowest, highest]).all()
            else 0
        )
        lowest, highest = lowest - (reach or 1), highest + (reach or 1)
    for limits in choices:
        found = [(it, cuts.sums[:, cuts.of(it)]) for it in limits if lowest <= it <= highest]
        good = [
            (-steady(net(sums)), abs(limit - cuts.old), limit)
            for limit, sums in found
            if net(sums) >= least and bar.margin(sums, MOVING) > 0
        ]
        if good:
            return min(good)[-1]
    return None


def _number(value: Any) -> float:
    return float(as_number(value))
