"""Moving batches of rows down a tree, one level at a time."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rulewood.learning.data.training import Training
from rulewood.learning.kernels.arrays import NO_FLOATS, Array, Batch, Labels, Splits
from rulewood.learning.kernels.routing import assign_batch, deal_batch
from rulewood.learning.kernels.tallies import summarise


class Summary(NamedTuple):
    """The labels of a batch's entries, and what they add up to at each node."""

    labels: Labels
    tallies: Array  # [node, channel]
    moments: Array  # [node, MEAN or SUM_OF_SQUARES, numeric target]


def batch_of(groups: Sequence[Array]) -> Batch:
    """A batch with one node for each array of rows."""
    ends = np.cumsum([len(rows) for rows in groups])
    rows = np.concatenate(groups).astype(np.uint32, copy=False)
    return Batch(rows, NO_FLOATS, np.concatenate(([0], ends[:-1])), ends)


def part_of(batch: Batch, nodes: Array) -> Batch:
    """Some of a batch's nodes, over the same entries."""
    return Batch(batch.rows, batch.shares, batch.starts[nodes], batch.ends[nodes])


def offsets_of(counts: Array) -> Array:
    """Where each of some consecutive runs starts, and where the last one ends."""
    offsets = np.zeros(len(counts) + 1, np.int64)
    np.add.accumulate(counts, out=offsets[1:])
    return offsets


def runs(starts: Array, lengths: Array) -> Array:
    """The ranges of these lengths from these starts, one after another."""
    offsets = offsets_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])


def summary_of(training: Training, batch: Batch, trees: Array | None = None) -> Summary:
    """`trees` is each node's tree, in ascending order, if they may differ in their numbers."""
    known, entries, nodes = training.labels, len(batch.rows), len(batch.starts)
    labels = Labels(
        np.empty((len(known.channels), entries), np.uint16),
        np.empty((len(known.numbers), entries)),
        np.empty(entries) if len(known.weights) or len(batch.shares) else NO_FLOATS,
        np.empty(entries) if len(known.sizes) else NO_FLOATS,
    )
    tallies = np.zeros((nodes, training.offsets[-1]))
    moments = np.zeros((nodes, 2, len(known.numbers)))
    given = batch, labels, tallies, moments
    if trees is None or not training.numbers_by_tree:
        training.engine.run_over(summarise, batch.ends - batch.starts, known, *given)
    else:
        starts = np.searchsorted(trees, np.arange(len(training.numbers_by_tree) + 1)).tolist()
        for numbers, span in zip(training.numbers_by_tree, pairwise(starts), strict=True):
            training.engine.run(summarise, known._replace(numbers=numbers), *given, *span)
    return Summary(labels, tallies, moments)


def descend(training: Training, batch: Batch, splits: Splits, nodes: Array, spread: bool) -> Batch:
    """The batch of the children of `nodes`."""
    offsets, steps = offsets_of(splits.width[nodes]), batch.ends - batch.starts
    branches = np.empty(len(batch.rows), np.int32)
    counts, portions = np.empty(offsets[-1], np.int64), np.empty(offsets[-1])
    given = training.grid, splits, nodes, spread, batch, training.labels.weights, offsets
    training.engine.run_over(assign_batch, 2 * steps, *given, branches, counts, portions)

    starts = offsets_of(counts)
    rows = np.empty(starts[-1], np.uint32)
    shares = np.empty(starts[-1]) if spread else NO_FLOATS
    dealt = Batch(rows, shares, starts[:-1], starts[:-1].copy())
    training.engine.run_over(deal_batch, steps, batch, offsets, branches, portions, dealt)
    return dealt
