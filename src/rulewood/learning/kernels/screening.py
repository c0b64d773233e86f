"""A quick look at every number at once, which spares most of them the search.

It chooses nothing. For each node and feature it bounds the gain from above, by the gain in squared
error: that is Gini's too, and as chi-squared it exceeds entropy's. Eight features lie side by side,
one in each *lane*, so that a row is fetched once for them all and the loops run on vectors.
At a small node the ranks of the values stand in for the bins, and the bound is the gain itself.
"""

import math

import numpy as np

from rulewood.kernels import aligned_floats, borrowing, inlined, subroutine
from rulewood.learning.kernels.arrays import (
    ENTROPY,
    FIRST,
    NOT_NEGATIVE,
    WEIGHT,
    Array,
    Batch,
    Grid,
    Labels,
    NodeSearch,
    Rules,
)
from rulewood.learning.kernels.grid import LANES, MOST_BINS, column_of, value_at
from rulewood.learning.kernels.tallies import clear

_MOST_RANKED = 64  # ranking takes the square of the rows
_CHUNK = 1024  # rows fetched before they are added up, so that the fetches overlap
_MOST_UNEVEN = 1e12  # beyond this, a light row is lost in the rounding of a node's sums

# The parts of the working array, at fixed places so that the compiler knows them to be apart.
# Each has a cell for every bin and lane; running figures have one more bin, of zeros, in front.
_CELLS = (MOST_BINS + 1) * LANES
_PART = _CELLS + LANES
(
    _VALUES,
    _RANKS,
    _MIXED,  # 1 if a cut may pass through the bin
    _RUNNING_WEIGHT,
    _RUNNING_SUM,  # of one channel's residuals
    _EXCESS,  # the squares of those running sums, over all channels
    _FURTHEST,  # the most that those can be within the bin
    _RUNNING_BOUND,
    _RUNNING_GAIN,
    _WEIGHT,
    _SQUARES,
    _ABOVE,  # the sum of the bin's positive residuals
    _BELOW,  # and of its negative ones, as a positive number
    _CLASSES,  # the weight of each class, a part for each
) = range(0, 14 * _PART, _PART)


@inlined
def _rank(grid: Grid, features: Array, rows: Array, work: Array, bins: Array) -> None:
    """Give each value the bin of its rank, from 1. The rows are laid out twice, so that every
    shift of them sets each against one other."""
    cells = len(rows) * LANES
    for lane in range(len(features)):
        column, own = column_of(grid, features[lane]), work[_VALUES + lane :]
        for index in range(len(rows)):
            own[index * LANES] = value_at(column, rows[index])
    again = work[_VALUES + cells :]
    for cell in range(cells):
        again[cell] = work[_VALUES + cell]
        work[_RANKS + cell] = not math.isnan(work[_VALUES + cell])
    for shift in range(1, len(rows)):
        others = work[_VALUES + shift * LANES : _RANKS]
        for cell in range(cells):
            work[_RANKS + cell] += 1.0 if others[cell] < work[_VALUES + cell] else 0.0
    for cell in range(cells):
        bins[cell] = np.int32(work[_RANKS + cell])


@subroutine
def _add_rows(work: Array, bins: Array, labels: Labels, start: int, end: int, mean: float) -> None:
    weights, weighted = labels.weights[start:end], len(labels.weights) > 0
    if len(labels.channels):
        channels = labels.channels[0, start:end]
        for index in range(len(channels)):
            weight = weights[index] if weighted else 1.0
            part = (_CLASSES + (int(channels[index]) - FIRST) * _PART) & NOT_NEGATIVE
            for lane in range(LANES):
                work[part + int(bins[index * LANES + lane]) * LANES + lane] += weight
        return
    numbers = labels.numbers[0, start:end]
    for index in range(len(numbers)):
        weight, residual = weights[index] if weighted else 1.0, numbers[index] - mean
        part, size = _ABOVE + _PART * int(residual < 0), weight * abs(residual)
        for lane in range(LANES):
            cell = int(bins[index * LANES + lane]) * LANES + lane
            work[_WEIGHT + cell] += weight
            work[part + cell] += size
            work[_SQUARES + cell] += size * abs(residual)


@inlined
def _add_channel(work: Array, cells: int, scale: float) -> None:
    for cell in range(cells):
        before, above, below = work[_RUNNING_SUM + cell], work[_ABOVE + cell], work[_BELOW + cell]
        work[_RUNNING_SUM + LANES + cell] = after = before + (above - below)
        furthest = abs(before + after) / 2 + (above + below) / 2
        work[_EXCESS + LANES + cell] += scale * after * after
        work[_FURTHEST + cell] += scale * furthest * furthest


@inlined
def _add_classes(work: Array, cells: int, tally: Array, criterion: int) -> None:
    """A class is a number that is 1 or 0. Of two classes, the second mirrors the first."""
    clear(work[_WEIGHT : _WEIGHT + cells])
    clear(work[_SQUARES : _SQUARES + cells])
    present = 0
    for label in range(len(tally) - FIRST):
        present += int(tally[FIRST + label] > 0)
        own = work[_CLASSES + label * _PART :]
        for cell in range(cells):
            work[_WEIGHT + cell] += own[cell]
    for label in range(len(tally) - FIRST):
        share, own = tally[FIRST + label] / tally[WEIGHT], work[_CLASSES + label * _PART :]
        if share == 0:
            continue
        scale = 1 / share if criterion == ENTROPY else 1.0
        if present == 2:
            scale += 1 / (1 - share) if criterion == ENTROPY else 1.0
        for cell in range(cells):
            work[_ABOVE + cell] = above = own[cell] * (1 - share)
            work[_BELOW + cell] = below = (work[_WEIGHT + cell] - own[cell]) * share
            work[_SQUARES + cell] += scale * (above * (1 - share) + below * share)
        _add_channel(work, cells, scale)
        if present == 2:
            break


@inlined
def _lesser(one: float, other: float) -> float:
    """Unlike `min`, this compiles to one instruction on a vector."""
    return one if one < other else other


@inlined
def _greater(one: float, other: float) -> float:
    return one if one > other else other


@subroutine
def _walk(
    work: Array,
    cells: int,
    tally: Array,
    criterion: int,
    lightest: float,
    least: float,
    by_class: bool,
    binned: bool,
) -> None:
    """Leave each lane's bound, and its best gain between bins, in the last running cells."""
    clear(work[_EXCESS : _EXCESS + LANES + cells])
    clear(work[_FURTHEST : _FURTHEST + cells])
    if by_class:
        _add_classes(work, cells, tally, criterion)
    else:
        _add_channel(work, cells, 1.0)
    total = tally[WEIGHT]
    for cell in range(cells):
        before = work[_RUNNING_WEIGHT + cell]
        work[_RUNNING_WEIGHT + LANES + cell] = after = before + work[_WEIGHT + cell]
        gain = work[_EXCESS + LANES + cell] * total / (after * (total - after))
        gain = gain if _lesser(after, total - after) >= least else 0.0
        work[_RUNNING_GAIN + LANES + cell] = _greater(gain, work[_RUNNING_GAIN + cell])
    for cell in range(cells if binned else 0):
        before, after = work[_RUNNING_WEIGHT + cell], work[_RUNNING_WEIGHT + LANES + cell]
        low, high = _greater(before, least), _lesser(after, total - least)
        # The two bounds of criteria.py: by the furthest sums, and by leaving the bin's rows out.
        box = work[_FURTHEST + cell] * total / _lesser(low * (total - low), high * (total - high))
        left, right = _greater(before, lightest), _greater(total - after, lightest)
        sides = work[_EXCESS + cell] * right + work[_EXCESS + LANES + cell] * left
        bound = _lesser(box, sides / (left * right) + work[_SQUARES + cell]) * work[_MIXED + cell]
        bound = bound if low < high else 0.0
        work[_RUNNING_BOUND + LANES + cell] = _greater(bound, work[_RUNNING_BOUND + cell])


@inlined
def _mark_mixed(grid: Grid, features: Array, work: Array) -> int:
    """Prepare for a block of features, and count the bins of the one that has most."""
    clear(work[_MIXED : _MIXED + _CELLS])
    most = 0
    for lane in range(len(features)):
        lowest, highest = grid.lowest[features[lane]], grid.highest[features[lane]]
        most = max(most, grid.bin_count[features[lane]])
        for found in range(1, most + 1):
            work[_MIXED + found * LANES + lane] = lowest[found] < highest[found]
    return most


@inlined
def _screen_node(
    grid: Grid,
    block: int,
    bin_count: int,
    at: NodeSearch,
    scratch: tuple[Array, Array, Array],
    found: Array,
) -> None:
    (work, words, bins), by_row, total = scratch, grid.bins_by_row[block], at.tally[WEIGHT]
    features = grid.numbers[block * LANES : (block + 1) * LANES]
    lightest = math.inf if len(at.labels.weights) else 0.5  # halved, to allow for rounding
    for weight in at.labels.weights[at.start : at.start + len(at.rows)]:
        lightest = _lesser(lightest, weight / 2)
    if not 0 < total < _MOST_UNEVEN * lightest:
        return
    least = lightest if len(at.labels.sizes) else max(lightest, 0.999 * at.rules.min_side)
    by_class, binned = len(at.labels.channels) > 0, len(at.rows) > min(bin_count, _MOST_RANKED)
    first_sum, end_of_sums = (_CLASSES, len(work)) if by_class else (_WEIGHT, _CLASSES)
    cells = ((bin_count if binned else len(at.rows)) + 1) * LANES
    for part in range(first_sum, end_of_sums, _PART):
        clear(work[part : part + cells])
    for chunk in range(0, len(at.rows), _CHUNK):
        rows, start = at.rows[chunk : chunk + _CHUNK], at.start + chunk
        if binned:
            for index in range(len(rows)):
                words[index] = by_row[rows[index]]
        else:
            _rank(grid, features, rows, work, bins)
        _add_rows(work, bins, at.labels, start, start + len(rows), at.tally[FIRST] / total)
    for side in range(2):  # the missing values go left and then, once cleared, right
        _walk(work, cells, at.tally, at.rules.criterion, lightest, least, by_class, binned)
        missing = 0.0
        for lane in range(len(features)):
            gain, feature = work[_RUNNING_GAIN + cells + lane], features[lane]
            bound = max(gain, work[_RUNNING_BOUND + cells + lane]) if binned else gain
            found[0, feature] = max(bound, found[0, feature]) if side else bound
            found[1, feature] = max(
                float(np.float32(gain)), found[1, feature]
            )  # so that ties are ties
            missing += work[_WEIGHT + lane]
        if missing == 0:
            return
        for part in range(first_sum, end_of_sums, _PART):
            clear(work[part : part + LANES])


def screen_scratch(classes: int) -> tuple[Array, Array, Array]:
    words = np.empty(_CHUNK, np.uint64)
    return aligned_floats(_CLASSES + classes * _PART), words, words.view(np.uint8)


@borrowing
def screen(
    grid: Grid,
    batch: Batch,
    labels: Labels,
    tallies: Array,
    rules: Rules,
    found: Array,
    scratch: tuple[Array, Array, Array],
    first: int,
    last: int,
) -> None:
    """Fill in `found[:, feature, node]`: no cut gains more than the first figure, and one gains
    about the second. Nodes are numbered once for each block of lanes. Some are passed over."""
    work, count = scratch[0], len(tallies)
    for part in range(0, _CLASSES, _PART):
        clear(work[part : part + LANES])
    clear(work[_VALUES : _VALUES + 2 * _MOST_RANKED * LANES])
    for block in range(first // count, (last - 1) // count + 1):
        bin_count = _mark_mixed(grid, grid.numbers[block * LANES : (block + 1) * LANES], work)
        for node in range(max(first - block * count, 0), min(last - block * count, count)):
            start, end = batch.starts[node], batch.ends[node]
            if end - start <= 2:  # every cut is as good, so the search ends at the first
                continue
            at = NodeSearch(batch.rows[start:end], labels, start, tallies[node], rules, 0.0, 0.0)
            _screen_node(grid, block, bin_count, at, scratch, found[:, :, node])
