"""Reading feature values, and putting them in bins."""

import math

import numpy as np

from rulewood.kernels import borrowing, inlined, peek
from rulewood.learning.kernels.arrays import Array, Grid

MOST_BINS = 255
LANES = 8  # features in a block of `Grid.bins_by_row`
FLOAT64, FLOAT32, INT64, CODE8, CODE32 = range(5)
STORAGE = {
    np.dtype(np.float64): FLOAT64,
    np.dtype(np.float32): FLOAT32,
    np.dtype(np.int64): INT64,
    np.dtype(np.uint8): CODE8,
    np.dtype(np.uint32): CODE32,
}
_BLOCK = 4096  # rows binned across all columns at a time, so that row-major data is read once


@inlined
def column_of(grid: Grid, feature: int) -> tuple[int, int, int]:
    """What `value_at` needs to know of a column."""
    return grid.address[feature], grid.stride[feature], grid.storage[feature]


@inlined
def value_at(column: tuple[int, int, int], row: int) -> float:
    """A number, or a category's code; NaN when it is missing."""
    start, stride, storage = column
    address = start + stride * np.int64(row)
    if storage == FLOAT64:
        return peek(address, np.float64)
    if storage == FLOAT32:
        return float(np.float64(peek(address, np.float32)))
    if storage == INT64:
        return float(peek(address, np.int64))
    code = peek(address, np.uint8) if storage == CODE8 else peek(address, np.uint32)
    return float(code) if code else math.nan


@inlined
def _close_bins(sample: Array, target: int, edges: Array) -> int:
    """End a bin about every `target` values, and give a value that common a bin to itself."""
    count = held = start = 0
    while start < len(sample) and count < MOST_BINS:
        end = start + 1
        while end < len(sample) and sample[end] == sample[start]:
            end += 1
        if held and (held >= target or end - start >= target):
            edges[count] = sample[start - 1]
            count, held = count + 1, 0
        held += end - start
        start = end
    return count + 1


@inlined
def count_below(ordered: Array, value: float) -> int:
    """A binary search without branches."""
    passed, length = 0, len(ordered) + 1
    while length > 1:
        half = length >> 1
        passed += half * int(ordered[passed + half - 1] < value)
        length -= half
    return passed


@inlined
def _ruler(edges: Array, count: int, cells: int) -> tuple[float, float, float]:
    """Equal cells over most of a column's range: the origin, cells per unit, and last cell."""
    origin = float(edges[count >> 7])
    span = float(edges[max(count - 2 - (count >> 7), 0)]) - origin
    return origin, cells / span if span > 0 else 1.0, cells - 1.0


@inlined
def _cell(value: float, ruler: tuple[float, float, float]) -> int:
    place = (value - ruler[0]) * ruler[1]
    return int(min(place, ruler[2]) if place > 0 else 0.0) & 0xFFFF


@borrowing
def choose_edges(samples: Array, edges: Array, hints: Array, bin_count: Array) -> None:
    """From each sorted sample, the highest value of every bin but the last; and for each cell of
    the column's ruler, the number of edges before it, which spares most values a search."""
    for feature in range(len(samples)):
        known, tops = len(samples[feature]), edges[feature]
        while known and math.isnan(samples[feature, known - 1]):
            known -= 1
        target, count = 1, MOST_BINS + 1
        while count > MOST_BINS:
            count = _close_bins(samples[feature, :known], target, tops)
            target = max(target + 1 + target // 8, -(-known // 300))
        bin_count[feature] = count
        for unused in range(count - 1, MOST_BINS + 1):
            tops[unused] = math.inf
        ruler, cell = _ruler(tops, count, hints.shape[1]), 0
        for passed in range(count):
            last = _cell(float(tops[passed]), ruler) if passed < count - 1 else hints.shape[1] - 1
            while cell <= last:
                hints[feature, cell], cell = passed, cell + 1


@inlined
def _bin_block(
    grid: Grid, feature: int, edges: Array, hints: Array, lanes: Array, start: int, end: int
) -> None:
    column, bins = column_of(grid, feature), grid.bins[feature, start:end]
    lowest, highest = grid.lowest[feature], grid.highest[feature]
    ruler = _ruler(edges, grid.bin_count[feature], len(hints))
    for index in range(len(bins)):
        value = value_at(column, start + index)
        passed = int(hints[_cell(value, ruler)])
        passed = (passed + int(edges[passed] < value)) & 0xFF
        if edges[passed] < value:
            passed = count_below(edges[:MOST_BINS], value)
        bins[index] = found = (passed + 1) * int(value == value) & 0xFF  # noqa: PLR0124
        lanes[index * LANES] = found
        lowest[found] = value if value < lowest[found] else lowest[found]
        highest[found] = value if value > highest[found] else highest[found]


@borrowing
def fill_bins(grid: Grid, edges: Array, hints: Array, by_row: Array, start: int, end: int) -> None:
    """Bin the numbers of some rows, and widen each bin's range to hold them.

    `by_row` is the bytes of `grid.bins_by_row`.
    """
    for first in range(start, end, _BLOCK):
        last = min(first + _BLOCK, end)
        for place in range(len(grid.numbers)):
            feature, lanes = (
                grid.numbers[place],
                by_row[place // LANES, first * LANES + place % LANES :],
            )
            _bin_block(grid, feature, edges[feature], hints[feature], lanes, first, last)


@inlined
def _note_neighbour(value: float, passed: int, below: Array, above: Array) -> None:
    """A value is above `passed` of the cuts."""
    if passed < len(below):
        below[passed] = max(below[passed], value)
    if passed:
        above[passed - 1] = min(above[passed - 1], value)


@inlined
def _neighbours(
    grid: Grid, feature: int, cuts: Array, below: Array, above: Array, spans: Array
) -> None:
    """`spans[bin]` gets the range of the cuts that pass through the bin. Only those are read."""
    spans[0, 0], spans[0, 1], divided = 0, 0, False
    for found in range(1, grid.bin_count[feature] + 1):
        for end, value in enumerate((grid.lowest[feature, found], grid.highest[feature, found])):
            spans[found, end] = passed = count_below(cuts, value)
            _note_neighbour(value, passed, below, above)
        divided |= spans[found, 0] < spans[found, 1]
    column, bins = column_of(grid, feature), grid.bins[feature]
    for row in range(len(bins) if divided else 0):
        first, last = spans[bins[row], 0], spans[bins[row], 1]
        if first < last:
            value = value_at(column, row)
            _note_neighbour(value, first + count_below(cuts[first:last], value), below, above)
    for index in range(1, len(cuts)):
        below[index] = max(below[index], below[index - 1])
        above[-1 - index] = min(above[-1 - index], above[-index])


@borrowing
def find_neighbours(
    grid: Grid,
    starts: Array,
    cuts: Array,
    below: Array,
    above: Array,
    spans: Array,
    first: int,
    last: int,
) -> None:
    """The column's nearest values at or below each cut, and above it, for a range of features.

    A feature's cuts are sorted, at `starts[feature]:starts[feature + 1]`.
    """
    for feature in range(first, last):
        own = slice(starts[feature], starts[feature + 1])
        if starts[feature] < starts[feature + 1]:
            _neighbours(grid, feature, cuts[own], below[own], above[own], spans)
