"""Adding rows up: into one tally, into a histogram, and for every node of a batch."""

from rulewood.kernels import borrowing, inlined, subroutine
from rulewood.learning.kernels.arrays import (
    FIRST,
    MEAN,
    NOT_NEGATIVE,
    SIZE,
    SQUARES,
    SUM_OF_SQUARES,
    WEIGHT,
    Array,
    Batch,
    Labels,
)

_FEW_CLASSES = 4  # up to which a pass on vectors for each is faster than one pass for all


@inlined
def clear(tally: Array) -> None:
    for channel in range(len(tally)):
        tally[channel] = 0.0


@inlined
def add(tally: Array, other: Array, sign: float) -> None:
    for channel in range(len(tally)):
        tally[channel] += sign * other[channel]


@inlined
def copy(tally: Array, other: Array) -> None:
    for channel in range(len(tally)):
        tally[channel] = other[channel]


@inlined
def add_entry(tally: Array, labels: Labels, entry: int, share: float) -> None:
    weight = share * labels.weights[entry] if len(labels.weights) else share
    tally[WEIGHT] += weight
    tally[SIZE] += share * labels.sizes[entry] if len(labels.sizes) else weight
    for target in range(len(labels.channels)):
        tally[labels.channels[target, entry]] += weight
    for target in range(len(labels.numbers)):
        residual = labels.numbers[target, entry]
        tally[FIRST + target] += weight * residual
        tally[SQUARES] += weight * residual * residual


@subroutine
def fill_histogram(
    histogram: Array, cells: Array, bins: Array, shift: int, labels: Labels, rows: Array, start: int
) -> None:
    """Tally a node's rows by bin, with every `2 ** shift` bins taken together.

    Most of the time of learning is spent here, so the usual cases have loops of their own.
    `cells` is the histogram's memory, flat.
    """
    width, end, rounding = histogram.shape[1], start + len(rows), (1 << shift) - 1
    clear(cells[: len(histogram) * width])
    if len(labels.sizes) or len(labels.channels) + len(labels.numbers) > 1:
        for index in range(len(rows)):
            add_entry(
                histogram[(int(bins[rows[index]]) + rounding) >> shift], labels, start + index, 1.0
            )
        return
    weights, weighted = labels.weights[start:end], len(labels.weights) > 0
    if len(labels.channels):
        channels = labels.channels[0, start:end]
        for index in range(len(rows)):
            cell = ((int(bins[rows[index]]) + rounding) >> shift) * width + int(channels[index])
            cells[cell & NOT_NEGATIVE] += weights[index] if weighted else 1.0
        for tally in histogram:
            for channel in range(FIRST, width):
                tally[WEIGHT] += tally[channel]
            tally[SIZE] = tally[WEIGHT]
        return
    residuals = labels.numbers[0, start:end]
    for index in range(len(rows)):
        tally = histogram[((int(bins[rows[index]]) + rounding) >> shift) & 0xFF]
        weight, residual = weights[index] if weighted else 1.0, residuals[index]
        tally[SIZE] += weight
        tally[WEIGHT] += weight
        tally[SQUARES] += weight * residual * residual
        tally[FIRST] += weight * residual


@inlined
def _gather_weights(table: Array, batch: Batch, gathered: Array, start: int, end: int) -> None:
    if len(gathered):
        for entry in range(start, end):
            share = batch.shares[entry] if len(batch.shares) else 1.0
            gathered[entry] = share * table[batch.rows[entry]] if len(table) else share


@inlined
def _centre(numbers: Array, weights: Array, tally: Array, target: int) -> tuple[float, float]:
    """Subtract the mean, and tally what is left. Counting from the first value leaves a constant
    exactly zero."""
    origin, total, offset, left, squares = numbers[0], 0.0, 0.0, 0.0, 0.0
    for index in range(len(numbers)):
        weight = weights[index] if len(weights) else 1.0
        total += weight
        offset += weight * (numbers[index] - origin)
    offset = offset / total if total else 0.0
    for index in range(len(numbers)):
        numbers[index] = residual = numbers[index] - origin - offset
        weighted = weights[index] * residual if len(weights) else residual
        left, squares = left + weighted, squares + weighted * residual
    tally[SIZE] = tally[WEIGHT] = total
    tally[FIRST + target], tally[SQUARES] = left, tally[SQUARES] + squares
    return origin + offset, squares


@inlined
def _count_classes(tally: Array, channels: Array) -> None:
    tally[SIZE] = tally[WEIGHT] = len(channels)
    if len(tally) > FIRST + _FEW_CLASSES:
        for channel in channels:
            tally[channel] += 1
        return
    for channel in range(FIRST, len(tally)):
        count = 0
        for index in range(len(channels)):
            count += int(channels[index] == channel)
        tally[channel] = count


@borrowing
def summarise(
    table: Labels,
    batch: Batch,
    gathered: Labels,
    tallies: Array,
    moments: Array,
    first: int,
    last: int,
) -> None:
    """Gather the labels of some nodes' entries, with each node's tally, means and squares."""
    for node in range(first, last):
        start, end = batch.starts[node], batch.ends[node]
        if start == end:
            continue
        rows, tally = batch.rows[start:end], tallies[node]
        _gather_weights(table.weights, batch, gathered.weights, start, end)
        _gather_weights(table.sizes, batch, gathered.sizes, start, end)
        for target in range(len(table.channels)):
            known, channels = table.channels[target], gathered.channels[target, start:end]
            for index in range(len(rows)):
                channels[index] = known[rows[index]]
        for target in range(len(table.numbers)):
            given, numbers = table.numbers[target], gathered.numbers[target, start:end]
            for index in range(len(rows)):
                numbers[index] = given[rows[index]]
            mean, squares = _centre(numbers, gathered.weights[start:end], tally, target)
            moments[node, MEAN, target], moments[node, SUM_OF_SQUARES, target] = mean, squares
        if len(table.numbers):
            size = 0.0
            for one in gathered.sizes[start:end]:
                size += one
            tally[SIZE] = size if len(gathered.sizes) else tally[WEIGHT]
        elif len(gathered.weights) or len(gathered.channels) != 1:
            for entry in range(start, end):
                add_entry(tally, gathered, entry, 1.0)
        else:
            _count_classes(tally, gathered.channels[0, start:end])
