"""Reading feature values, and putting them in bins."""

import math

import numpy as np

from rulewood.kernels import borrowing, inlined, peek
from rulewood.learning.search.arrays import Array, Grid

MOST_BINS = 255
FLOAT64, FLOAT32, INT64, CODE8, CODE32 = range(5)
STORAGE = {
    np.dtype(np.float64): FLOAT64,
    np.dtype(np.float32): FLOAT32,
    np.dtype(np.int64): INT64,
    np.dtype(np.uint8): CODE8,
    np.dtype(np.uint32): CODE32,
}
_BLOCK = 1024  # rows binned across all columns at a time, so that row-major data is read once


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


@borrowing
def choose_edges(samples: Array, edges: Array, bin_count: Array) -> None:
    """From each sorted sample, the highest value of every bin but the last."""
    for feature in range(len(samples)):
        known = len(samples[feature])
        while known and math.isnan(samples[feature, known - 1]):
            known -= 1
        target, count = 1, MOST_BINS + 1
        while count > MOST_BINS:
            count = _close_bins(samples[feature, :known], target, edges[feature])
            target = max(target + 1 + target // 8, known // 300)
        bin_count[feature] = count
        for unused in range(count - 1, MOST_BINS + 1):
            edges[feature, unused] = math.inf


@borrowing
def fill_bins(grid: Grid, edges: Array, start: int, end: int) -> None:
    """Bin the numbers of some rows, and widen each bin's range to hold them."""
    for block in range(start, end, _BLOCK):
        for feature in range(len(edges)):
            if grid.levels[feature]:
                continue
            column, tops = column_of(grid, feature), edges[feature]
            lowest, highest = grid.lowest[feature], grid.highest[feature]
            bins = grid.bins[feature, block : min(block + _BLOCK, end)]
            for index in range(len(bins)):
                value = value_at(column, block + index)
                below = 0  # a binary search without branches
                for step in (128, 64, 32, 16, 8, 4, 2, 1):
                    below += step * int(tops[below + step - 1] < value)
                found = below + int(value == value)  # noqa: PLR0124
                bins[index] = found
                if value < lowest[found]:
                    lowest[found] = value
                if value > highest[found]:
                    highest[found] = value


@inlined
def _note_value(value: float, cuts: Array, below: Array, above: Array) -> None:
    passed, length = 0, len(cuts) + 1
    while length > 1:
        half = length >> 1
        passed += half * int(cuts[passed + half - 1] < value)
        length -= half
    if passed < len(cuts):
        below[passed] = max(below[passed], value)
    if passed:
        above[passed - 1] = min(above[passed - 1], value)


@borrowing
def find_neighbours(
    grid: Grid, feature: int, cuts: Array, below: Array, above: Array, divided: Array
) -> None:
    """For each of some sorted cuts, the whole column's nearest values: below <= cut < above."""
    position = 0
    for found in range(1, grid.bin_count[feature] + 1):
        low, high = grid.lowest[feature, found], grid.highest[feature, found]
        while position < len(cuts) and cuts[position] < low:
            position += 1
        divided[found] = position < len(cuts) and cuts[position] < high
        _note_value(low, cuts, below, above)
        _note_value(high, cuts, below, above)
    column, bins = column_of(grid, feature), grid.bins[feature]
    for row in range(len(bins)):
        if divided[bins[row]]:
            _note_value(value_at(column, row), cuts, below, above)
    for index in range(1, len(cuts)):
        below[index] = max(below[index], below[index - 1])
        above[-index - 1] = min(above[-index - 1], above[-index])
