"""The best cut of a numeric feature: exact, but mostly without sorting.

A first walk over the node's histogram scores the cuts between bins, and bounds those inside each.
Only the bins whose bound reaches the best gain so far are opened: their rows are sorted, and a
second walk scores the cuts between them.
"""

import math
from typing import NamedTuple

from rulewood.kernels import inlined
from rulewood.learning.kernels.arrays import (
    CHOICES,
    CUT,
    FIRST,
    GAIN,
    MISSING_BRANCH,
    NO_GAIN,
    SIZE,
    SPLIT_INFO,
    WEIGHT,
    Array,
    Grid,
    NodeSearch,
    Rules,
    Scratch,
)
from rulewood.learning.kernels.criteria import (
    LEFT,
    TOTAL,
    gain_bound,
    gain_of,
    information,
    prepare,
)
from rulewood.learning.kernels.grid import column_of, value_at
from rulewood.learning.kernels.sorting import sort_gathered
from rulewood.learning.kernels.tallies import add, add_entry, clear, fill_histogram

_NO_ALLOWED_CUT = -1.0  # the bound of a bin whose cuts all leave a side too small


class _Walk(NamedTuple):
    histogram: Array
    lowest: Array
    highest: Array
    shift: int
    gap: float
    parent: float
    least: float  # the sizes that the left side may have
    most: float
    sides: int  # 2 if missing values are also tried on the left


class _Best(NamedTuple):
    gain: float
    below: float  # the values on either side of the cut
    above: float
    missing_left: int
    left_weight: float
    floor: float


@inlined
def _range_of(walk: _Walk, group: int) -> tuple[float, float]:
    last = min(group << walk.shift, len(walk.highest) - 1)
    return walk.lowest[((group - 1) << walk.shift) + 1], walk.highest[last]


@inlined
def _allowed(walk: _Walk, left: Array, previous: float, value: float) -> bool:
    return previous + walk.gap < value and walk.least <= left[SIZE] <= walk.most


@inlined
def _scored(
    at: NodeSearch, walk: _Walk, work: Array, best: _Best, below: float, above: float, side: int
) -> _Best:
    """The better of this cut and the best so far. In a tie: missing values right, the lower cut.

    A cut ties with itself, so the second walk replaces the edges of bins by the node's own values.
    """
    gain = gain_of(work[LEFT], work, at.rules, walk.parent, best.floor)
    if gain < best.floor:
        return best
    earlier = side < best.missing_left or (side == best.missing_left and below <= best.below)
    if gain <= best.gain + (-at.tolerance if earlier else at.tolerance):
        return best
    floor = max(best.floor, gain - 2 * at.tolerance)
    return _Best(gain, below, above, side, work[LEFT, WEIGHT], floor)


@inlined
def _midpoint(below: float, above: float) -> float:
    """A few units in the last place high, so that 0.2 is not above the midpoint of 0.1 and 0.3."""
    middle = (below + above) / 2 + 2**-51 * max(abs(below), abs(above))
    return middle if middle < above or above == math.inf else below


@inlined
def _walk_bins(at: NodeSearch, walk: _Walk, scratch: Scratch, best: _Best) -> tuple[_Best, int]:
    """Score and count the cuts between bins, and fill in the bounds."""
    work, bounds, left, cuts = scratch.tallies, scratch.bounds, scratch.tallies[LEFT], 0
    for group in range(len(walk.histogram)):
        bounds[group] = NO_GAIN
    for side in range(walk.sides):
        clear(left)
        add(left, walk.histogram[0], float(side))
        previous = math.nan
        for group in range(1, len(walk.histogram)):
            inside = walk.histogram[group]
            if inside[WEIGHT] == 0:
                continue
            (low, high), bound = _range_of(walk, group), math.inf
            if low < high:
                bound = _NO_ALLOWED_CUT
                if walk.least - inside[SIZE] <= left[SIZE] <= walk.most:
                    bound = gain_bound(inside, work, at.rules, walk.parent, best.floor)
                bounds[group] = max(bounds[group], bound)
            if _allowed(walk, left, previous, low):
                cuts += 1
                if bound >= best.floor:
                    best = _scored(at, walk, work, best, previous, low, side)
            add(left, inside, 1.0)
            previous = high
        if side < walk.sides - 1 and _allowed(walk, left, previous, math.inf):
            best = _scored(at, walk, work, best, previous, math.inf, side)  # known against missing
    return best, cuts


@inlined
def _walk_rows(
    at: NodeSearch, walk: _Walk, scratch: Scratch, best: _Best, opened: float, count: int
) -> tuple[_Best, int]:
    """Score the cuts in and beside the opened bins, and count all cuts."""
    work, values, left, cuts = scratch.tallies, scratch.values[0], scratch.tallies[LEFT], 0
    for side in range(walk.sides):
        clear(left)
        add(left, walk.histogram[0], float(side))
        previous, position, after_rows = math.nan, 0, False
        for group in range(1, len(walk.histogram)):
            if walk.histogram[group, WEIGHT] == 0:
                continue
            (low, high), bound = _range_of(walk, group), scratch.bounds[group]
            if bound < opened:
                if _allowed(walk, left, previous, low):
                    cuts += 1
                    if after_rows:
                        best = _scored(at, walk, work, best, previous, low, side)
                add(left, walk.histogram[group], 1.0)
                previous, after_rows = high, False
                continue
            while position < count and values[position] <= high:
                if _allowed(walk, left, previous, values[position]):
                    cuts += 1
                    if bound >= best.floor:
                        best = _scored(at, walk, work, best, previous, values[position], side)
                add_entry(left, at.labels, at.start + int(scratch.order[0, position]), 1.0)
                previous, position, after_rows = values[position], position + 1, True
    return best, cuts


@inlined
def _open_bins(
    grid: Grid, feature: int, rows: Array, shift: int, opened: float, scratch: Scratch
) -> int:
    """Sort the rows of the bins whose bound reaches `opened`, and count them."""
    bins, order, rounding = grid.bins[feature], scratch.order[0], (1 << shift) - 1
    count = 0
    for index in range(len(rows)):
        order[count & 0xFFFFFFFF] = index
        group = ((int(bins[rows[index]]) + rounding) >> shift) & 0xFF
        count += int(scratch.bounds[group] >= opened)
    column, values = column_of(grid, feature), scratch.values[0]
    for index in range(count):
        values[index] = value_at(column, rows[order[index]])
    sort_gathered(scratch, count)
    return count


@inlined
def _coarseness(bin_count: int, entries: int, channels: int) -> int:
    """Small nodes take `2 ** shift` bins together: walking many costs more than opening a few."""
    wanted = min(4 * math.sqrt(entries), entries / channels)
    shift = 0
    while (bin_count - 1) >> shift > wanted:
        shift += 1
    return shift


@inlined
def _least_side(bins: Array, rows: Array, known_weight: float, rules: Rules) -> float:
    """C4.5 asks more of each side of a cut at a large node, and for enough rows to fill both."""
    if not rules.quinlan:
        return rules.min_side - 1e-9
    least = 0.1 * known_weight / (rules.offsets[1] - FIRST)
    least = rules.min_side if least <= rules.min_side + 1e-6 else min(least, 25.0)
    known = 0
    for row in rows:
        known += int(bins[row] > 0)
        if known >= 2 * least - 1e-6:
            return least - 1e-6
    return math.inf


@inlined
def best_cut(grid: Grid, feature: int, at: NodeSearch, scratch: Scratch, report: Array) -> None:
    """Report the feature's best cut, unless it gains less than the node's floor."""
    work, bins, bin_count = scratch.tallies, grid.bins[feature], grid.bin_count[feature]
    shift = _coarseness(bin_count, len(at.rows), len(at.tally) - FIRST)
    histogram = scratch.histogram[: ((bin_count - 1) >> shift) + 2]
    fill_histogram(histogram, scratch.cells, bins, shift, at.labels, at.rows, at.start)
    parent = prepare(histogram, at.tally, work, at.rules)
    if math.isnan(parent):
        return
    least = _least_side(bins, at.rows, work[TOTAL, WEIGHT], at.rules)
    sides = 2 if histogram[0, WEIGHT] > 0 and not at.rules.spread else 1
    lowest, highest = grid.lowest[feature], grid.highest[feature, : bin_count + 1]
    most = work[TOTAL, SIZE] - least
    walk = _Walk(histogram, lowest, highest, shift, grid.gap[feature], parent, least, most, sides)

    best, cuts = _walk_bins(at, walk, scratch, _Best(NO_GAIN, 0.0, 0.0, 0, 0.0, at.floor))
    promise = NO_GAIN
    for group in range(1, len(histogram)):
        promise = max(promise, scratch.bounds[group])
    # C4.5 charges for the number of cuts, so it must see them all, unless the charge for those
    # seen so far already exceeds the gain. Most features are ruled out by opening a few bins.
    opened = max(best.floor, math.log(max(cuts, 1))) if at.rules.quinlan else best.floor
    counting = at.rules.quinlan and not at.rules.rough
    if counting and best.gain > math.log(len(at.rows)):
        opened = _NO_ALLOWED_CUT
    while True:
        if promise >= opened:
            count = _open_bins(grid, feature, at.rows, shift, opened, scratch)
            best, cuts = _walk_rows(at, walk, scratch, best, opened, count)
        if not counting or opened == _NO_ALLOWED_CUT:
            break
        if cuts and best.gain <= math.log(cuts):
            return
        opened = _NO_ALLOWED_CUT

    report[GAIN], report[CUT], report[CHOICES] = best.gain, _midpoint(best.below, best.above), cuts
    report[MISSING_BRANCH] = 1 - best.missing_left if sides == 2 else -1
    if at.rules.spread:
        weight, right = at.tally[WEIGHT], work[TOTAL, WEIGHT] - best.left_weight
        known = information(best.left_weight, weight) + information(right, weight)
        report[SPLIT_INFO] = known + information(histogram[0, WEIGHT], weight)
