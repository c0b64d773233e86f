"""Moving each cut to the roundest limit that fits about as well."""

import math
from collections.abc import Sequence

import numpy as np
from attrs import evolve

from rulewood.learning.auto.sides import gains_on_the_right
from rulewood.learning.data.training import Training
from rulewood.learning.data.variables import Variable
from rulewood.learning.grow.batches import batch_of, part_of
from rulewood.learning.grow.sketch import (
    Limit,
    Sketch,
    batches_down,
    recounted,
    with_heaviest_otherwise,
)
from rulewood.learning.kernels.arrays import Array
from rulewood.learning.plain_limits import round_limits

# A rounder limit may lose what so many rows that mind would gain, or this share of what the test
# saves. But it loses only a part of what the test gets wrong already, so an exact rule stays exact.
_SLACK, _SLACK_FOR_RISK = (2.0, 0.01), (1.0, 0.01)
_PART_OF_REGRET = 0.25
_MOST_MOVED = 0.15  # of the rows on the smaller side


def with_round_limits(
    training: Training, sketch: Sketch, groups: Sequence[Array], may_move_rows: bool
) -> Sketch:
    """From the roots down, with each row judged by the leaves as they were."""
    cuts, limits = sketch.splits.cut.copy(), {}
    sketch = evolve(sketch, splits=sketch.splits._replace(cut=cuts))
    is_plain = np.array([*(it.is_measure for it in training.variables), False])
    wanted = is_plain[sketch.splits.feature] & np.isfinite(cuts)
    room = _SLACK_FOR_RISK if training.ranks_risk else _SLACK
    if not wanted.any():
        return sketch
    # Each level's rows are sent down only when it has its new cuts.
    for nodes, batch in batches_down(training, sketch, batch_of(groups), np.arange(sketch.roots)):
        if not len(own := np.flatnonzero(wanted[nodes])):
            continue
        gains = gains_on_the_right(training, sketch, part_of(batch, own), nodes[own])
        for at, node in zip(own.tolist(), nodes[own].tolist(), strict=True):
            rows, feature = (
                batch.rows[batch.starts[at] : batch.ends[at]],
                sketch.splits.feature[node],
            )
            variable = training.variables[feature]
            values = variable.values.take(rows).astype(float)
            found = _roundest(variable, values, gains.take(rows), cuts[node], may_move_rows, room)
            if found is not None:
                cuts[node] = _cut_at(*found)
                limit = Limit(variable.column.decode(found[0]), found[1])
                limits[int(feature), float(cuts[node])] = limit
    return with_heaviest_otherwise(recounted(training, evolve(sketch, limits=limits), groups))


def _cut_at(limit: float, strict: bool) -> float:
    return math.nextafter(limit, -math.inf) if strict else limit


def _roundest(
    variable: Variable,
    values: Array,
    gains: Array,
    cut: float,
    may_move_rows: bool,
    room: tuple[float, float],
) -> tuple[float, bool] | None:
    """A limit, and whether a value that equals it goes with the higher ones."""
    below, above = values <= cut, values > cut
    sizes = np.count_nonzero(below), np.count_nonzero(above)
    if not all(sizes):
        return None
    if sum(sizes) < len(values):
        known = below | above
        values, gains, below = values[known], gains[known], below[known]
    slack = _slack(np.where(below, gains, -gains), below, *room)
    # A count reads best as `>= 2`, and a measure as `> 14`.
    whole = bool((values == np.floor(values)).all())
    reach = int(may_move_rows * _MOST_MOVED * min(sizes))
    # Only the rows within reach, and one more on each side, need to be put in order.
    ends = sizes[0] - reach - 1, sizes[0] + reach
    lowest, highest = np.sort(values)[list(ends)]
    near = np.flatnonzero((values >= lowest) & (values <= highest))
    near = near[np.argsort(values[near])]
    values, lost = values[near], np.append(0, gains[near].cumsum())  # with so many on the left
    start = int(np.searchsorted(values, cut, "right"))
    lost -= lost[start]
    low, high = values[start - 1 : start + 1].tolist()
    for choices in round_limits(variable.column, low, high):
        good = []
        for limit, strict in choices:
            left = int(np.searchsorted(values, limit, "left" if strict else "right"))
            if abs(left - start) <= reach and lost[left] <= slack:
                fit = round(lost[left] / (slack or 1), 6), abs(left - start), abs(limit - cut)
                good.append((strict and not whole, *fit, strict != whole, limit, strict))
        if good:
            return min(good)[-2:]
    return None


def _slack(moving: Array, below: Array, rows: float, share: float) -> float:
    """`moving` is what each row would gain on the other side."""
    total, regret = np.abs(moving).sum(), np.maximum(moving, 0).sum()
    if not regret:
        return float(1e-9 * total)
    to_right = (moving * below).sum()
    row, saved = np.square(moving).sum() / total, -max(to_right, moving.sum() - to_right)
    return float(min(max(rows * row, share * saved), _PART_OF_REGRET * regret) + 1e-9 * total)
