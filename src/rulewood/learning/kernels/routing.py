"""Sending a node's rows down its branches."""

import math

from rulewood.kernels import borrowing, inlined, subroutine
from rulewood.learning.kernels.arrays import NOT_NEGATIVE, Array, Batch, Grid, Splits
from rulewood.learning.kernels.grid import column_of, count_below, value_at

_EVERYWHERE = -1


@inlined
def _is_listed(listed: Array, code: int) -> bool:
    return listed[count_below(listed[:-1], code)] == code


@inlined
def _by_level(
    grid: Grid,
    feature: int,
    listed: Array,
    any_level: bool,
    lost: int,
    rows: Array,
    branches: Array,
    counts: Array,
) -> int:
    column, missing = column_of(grid, feature), 0
    for index in range(len(rows)):
        code = value_at(column, rows[index])
        if math.isnan(code):
            branches[index], missing = lost, missing + 1
            continue
        branch = 1 - int(_is_listed(listed, int(code))) if len(listed) else int(code) - 1
        branches[index] = 0 if any_level else branch
        counts[branches[index]] += 1
    return missing


@inlined
def _by_cut(
    grid: Grid, feature: int, cut: float, lost: int, rows: Array, branches: Array, counts: Array
) -> int:
    """The bins decide, but for the rows of the one bin that the cut may pass through."""
    column, bins = column_of(grid, feature), grid.bins[feature]
    divided = 1 + count_below(grid.highest[feature, 1 : grid.bin_count[feature]], cut)
    unsure = divided if grid.lowest[feature, divided] <= cut else -1
    missing = above = 0
    for index in range(len(rows)):
        found = int(bins[rows[index]])
        branch = int(found >= divided)
        if found == unsure:
            branch = int(value_at(column, rows[index]) > cut)
        above, missing = above + branch, missing + int(found == 0)
        branches[index] = branch + lost * int(found == 0)
    counts[0], counts[1] = len(rows) - missing - above, above
    return missing


@subroutine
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
) -> None:
    """Find each entry's branch, each branch's number of entries and, when missing values are
    spread, each branch's portion of them."""
    feature, cut, known = splits.feature[node], splits.cut[node], 0.0
    lost = _EVERYWHERE if spread else int(splits.otherwise[node])
    for branch in range(len(counts)):
        counts[branch], portions[branch] = 0, 0.0
    if grid.levels[feature]:
        listed = splits.listed[splits.listed_start[node] : splits.listed_end[node]]
        missing = _by_level(grid, feature, listed, cut == math.inf, lost, rows, branches, counts)
    else:
        missing = _by_cut(grid, feature, cut, lost, rows, branches, counts)
    if not spread:
        counts[lost] += missing
        return
    for index in range(len(rows) if missing else 0):
        if branches[index] != _EVERYWHERE:
            weight = weights[rows[index]] if len(weights) else 1.0
            portions[branches[index]] += weight * shares[index] if len(shares) else weight
    for portion in portions:
        known += portion
    for branch in range(len(counts)):
        portions[branch] = portions[branch] / known if known else 1 / len(counts)
        counts[branch] += missing if portions[branch] > 0 else 0


@subroutine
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
    if len(places) == 2 and len(new_shares) == 0:  # in registers, rows need not wait for each other
        left, right = places[0], places[1]
        for index in range(len(rows)):
            taken = int(branches[index])
            new_rows[(left + taken * (right - left)) & NOT_NEGATIVE] = rows[index]
            left, right = left + 1 - taken, right + taken
        places[0], places[1] = left, right
        return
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
    first: int,
    last: int,
) -> None:
    """`assign_branches` for some nodes, whose children are offsets[node]:offsets[node + 1]."""
    for index in range(first, last):
        here = slice(batch.starts[index], batch.ends[index])
        children = slice(offsets[index], offsets[index + 1])
        assign_branches(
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
