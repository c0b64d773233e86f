"""Sending a node's rows down its branches."""

import math

from rulewood.kernels import borrowing, inlined
from rulewood.learning.search.arrays import Array, Batch, Grid, Splits
from rulewood.learning.search.grid import column_of, value_at

_EVERYWHERE = -1


@inlined
def _is_listed(listed: Array, code: int) -> bool:
    position, length = 0, len(listed)
    while length > 1:
        half = length >> 1
        position += half * int(listed[position + half] <= code)
        length -= half
    return listed[position] == code


@borrowing
def assign_branches(
    grid: Grid,
    splits: Splits,
    node: int,
    spread: bool,
    rows: Array,
    shares: Array,
    weights: Array,
    branches: Array,
    counts: Array,
    portions: Array,
) -> tuple[float, float]:
    """Find each entry's branch, each branch's number of entries and, when missing values are
    spread, each branch's portion of them. Return the values on either side of a numeric cut."""
    feature, cut = splits.feature[node], splits.cut[node]
    column, numeric = column_of(grid, feature), grid.levels[feature] == 0 or cut == math.inf
    listed = splits.listed[splits.listed_start[node] : splits.listed_end[node]]
    lost = _EVERYWHERE if spread else int(splits.otherwise[node])
    below, above, missing, known = -math.inf, math.inf, 0, 0.0
    for branch in range(len(counts)):
        counts[branch], portions[branch] = 0, 0.0
    for index in range(len(rows)):
        value = value_at(column, rows[index])
        if math.isnan(value):
            branches[index], missing = lost, missing + 1
            continue
        if numeric:
            branch = int(value > cut)
            below = max(
                below, value - branch * 1e308
            )  # arithmetic, where a test would be mispredicted
            above = min(above, value + (1 - branch) * 1e308)
        else:
            branch = 1 - int(_is_listed(listed, int(value))) if len(listed) else int(value) - 1
        branches[index] = branch
        counts[branch] += 1
        if spread:
            weight = weights[rows[index]] if len(weights) else 1.0
            portions[branch] += weight * shares[index] if len(shares) else weight
    if not spread:
        counts[lost] += missing
        return below, above
    for portion in portions:
        known += portion
    for branch in range(len(counts)):
        portions[branch] = portions[branch] / known if known else 1 / len(counts)
        counts[branch] += missing if portions[branch] > 0 else 0
    return below, above


@borrowing
def deal_entries(
    rows: Array,
    shares: Array,
    branches: Array,
    portions: Array,
    places: Array,
    new_rows: Array,
    new_shares: Array,
) -> None:
    """Copy entries to their branches, in order. `places` moves from their starts to their ends."""
    for index in range(len(rows)):
        branch = branches[index]
        if len(new_shares) == 0:
            new_rows[places[branch]] = rows[index]
            places[branch] += 1
            continue
        share, spread = shares[index] if len(shares) else 1.0, branch == _EVERYWHERE
        for taken in range(len(places)) if spread else range(branch, branch + 1):
            if portions[taken] > 0 or not spread:
                new_rows[places[taken]] = rows[index]
                new_shares[places[taken]] = share * portions[taken] if spread else share
                places[taken] += 1


@borrowing
def assign_batch(
    grid: Grid,
    splits: Splits,
    nodes: Array,
    spread: bool,
    batch: Batch,
    weights: Array,
    offsets: Array,
    branches: Array,
    counts: Array,
    portions: Array,
    neighbours: Array,
    first: int,
    last: int,
) -> None:
    """`assign_branches` for some nodes, whose children are offsets[node]:offsets[node + 1]."""
    for index in range(first, last):
        here = slice(batch.starts[index], batch.ends[index])
        children = slice(offsets[index], offsets[index + 1])
        neighbours[index, 0], neighbours[index, 1] = assign_branches(
            grid,
            splits,
            nodes[index],
            spread,
            batch.rows[here],
            batch.shares[here],
            weights,
            branches[here],
            counts[children],
            portions[children],
        )


@borrowing
def deal_batch(
    batch: Batch,
    offsets: Array,
    branches: Array,
    portions: Array,
    dealt: Batch,
    first: int,
    last: int,
) -> None:
    """`deal_entries` for some nodes. The ends in `dealt` begin at its starts."""
    for index in range(first, last):
        here = slice(batch.starts[index], batch.ends[index])
        children = slice(offsets[index], offsets[index + 1])
        deal_entries(
            batch.rows[here],
            batch.shares[here],
            branches[here],
            portions[children],
            dealt.ends[children],
            dealt.rows,
            dealt.shares,
        )
