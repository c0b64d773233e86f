"""What the rows at a split would lose in each of its two subtrees."""

import numpy as np

from rulewood.kernels import borrowing, in_parallel
from rulewood.learning.data.training import Training
from rulewood.learning.grow.sketch import Sketch, decisions, totals_of
from rulewood.learning.kernels.arrays import FIRST, Array, Batch, Grid, Splits
from rulewood.learning.kernels.routing import assign_branches


@borrowing
def _find_leaves(
    grid: Grid,
    splits: Splits,
    firsts: Array,
    batch: Batch,
    spare: Array,
    branches: Array,
    counts: Array,
    portions: Array,
    reached: Array,
) -> None:
    """`batch` has a span for every node. Those that are not empty are handed down in place."""
    for node in range(len(firsts)):
        start, end = batch.starts[node], batch.ends[node]
        rows, none = batch.rows[start:end], batch.shares
        if start == end or not splits.width[node]:
            for row in rows:
                reached[row] = node
            continue
        assign_branches(grid, splits, node, False, rows, none, none, branches, counts, portions)
        left = right = 0
        for index in range(len(rows)):
            rows[left & 0xFFFFFFFF] = spare[right & 0xFFFFFFFF] = rows[index]  # "not negative"
            left, right = left + 1 - int(branches[index]), right + int(branches[index])
        for index in range(right):
            rows[left + index] = spare[index]
        first = firsts[node]
        batch.starts[first], batch.ends[first] = start, start + left
        batch.starts[first + 1], batch.ends[first + 1] = start + left, end


def gains_on_the_right(training: Training, sketch: Sketch, batch: Batch, nodes: Array) -> Array:
    """For each row of the table that is at one of some splits, how much less it loses in the
    second branch."""
    labels, firsts, entries = training.labels, sketch.first_children(), len(batch.rows)
    if training.ranks_risk:
        by_leaf = totals_of(training, sketch).surprises()
    else:
        by_leaf = decisions(training, sketch).T

    def losses(side: int) -> Array:
        spans, reached = np.zeros((2, len(sketch)), np.int64), np.zeros(training.height, np.int64)
        spans[:, firsts[nodes] + side] = batch.starts, batch.ends
        given = training.grid, sketch.splits, firsts, Batch(batch.rows.copy(), batch.shares, *spans)
        work = np.empty(entries, np.uint32), np.empty(entries, np.int32), np.empty(2, np.int64)
        training.engine.run(_find_leaves, *given, *work, np.empty(2), reached)
        if training.ranks_risk:
            errors = by_leaf.take(reached * by_leaf.shape[1] + (labels.channels - FIRST))
        elif training.regression:
            errors = (by_leaf.take(reached, axis=1) - labels.numbers) ** 2
        else:
            errors = by_leaf.take(reached, axis=1) != labels.channels
        return errors.mean(axis=0) if len(errors) > 1 else errors[0]

    left, right = in_parallel(losses, (0, 1), training.engine.threads_for(4 * entries))
    gains = np.subtract(left, right, dtype=float)
    return gains * labels.weights if len(labels.weights) else gains
