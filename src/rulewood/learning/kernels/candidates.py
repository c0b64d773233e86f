"""Each feature's best split at each node of a batch."""

from typing import NamedTuple

from rulewood.kernels import borrowing, inlined
from rulewood.learning.kernels.arrays import (
    GAIN,
    NO_GAIN,
    Array,
    Batch,
    Grid,
    Labels,
    NodeSearch,
    Rules,
    Scratch,
)
from rulewood.learning.kernels.cuts import best_cut
from rulewood.learning.kernels.grid import MOST_BINS
from rulewood.learning.kernels.subsets import best_category_split

# The rows of `limits`, which has a column for each node. Where the first feature wins a tie, a
# later one must gain TO_OVERTAKE more than the leader; and one that gains ENOUGH cannot be
# overtaken, so it is the LAST that is searched.
FLOOR, TOLERANCE, MARGIN, TO_OVERTAKE, ENOUGH, LAST, LIMITS = range(7)
_ROUNDING = 1.0001  # of a bound


class Order(NamedTuple):
    """What to search. Each node's leader goes first, and may spare other features the search.

    Several threads take the leaders in a run of their own, with no `features`.
    """

    features: Array
    leaders: Array  # [node]: a feature or -1; empty if there are none
    bounds: Array  # [feature, node]: it gains no more; needed with leaders and features


@inlined
def _is_spared(feature: int, node: int, order: Order, limits: Array, reports: Array) -> bool:
    if feature > limits[LAST, node]:
        return True
    if len(order.leaders) == 0:
        return False
    leader, bound = order.leaders[node], order.bounds[feature, node]
    if feature == leader or bound * _ROUNDING < limits[FLOOR, node]:
        return True
    return 0 <= leader < feature and bound < reports[leader, node, GAIN] + limits[TO_OVERTAKE, node]


@inlined
def _is_constant(grid: Grid, feature: int, rows: Array) -> bool:
    """Whether the bins show that some rows have one value, as they often do deep in a tree."""
    if len(rows) == 0 or grid.levels[feature] > MOST_BINS:
        return False
    first = grid.bins[feature, rows[0]]
    if not grid.levels[feature] and grid.lowest[feature, first] < grid.highest[feature, first]:
        return False
    same = 1
    while same < len(rows) and grid.bins[feature, rows[same]] == first:
        same += 1
    return same == len(rows)


@borrowing
def find_candidates(
    grid: Grid,
    batch: Batch,
    labels: Labels,
    tallies: Array,
    rules: Rules,
    limits: Array,
    order: Order,
    scratch: Scratch,
    reports: Array,
    listed: Array,
    listed_at: Array,
    thread: int,
    threads: int,
    first: int,
    last: int,
) -> None:
    """Do one thread's part of `reports[feature, first:last]`, whose gains begin as NO_GAIN.

    A number is not searched to the end if another has beaten it by more than the node's margin;
    in a rough search, if it falls that far short of the least that the average gain can be.
    Threads share the limits without a lock: a lost update costs time, and changes no result.
    If `listed` has room, a node's subset is put there from `listed_at[0, node]`, and its length in
    `listed_at[1, node]`.
    """
    features, leaders = order.features, order.leaders
    with_leaders = len(leaders) > 0 and (threads == 1 or len(features) == 0)
    for position in range(-int(with_leaders), len(features)):
        for node in range(first + (thread + position) % threads, last, threads):
            feature = leaders[node] if position < 0 else features[position]
            if feature < 0 or (position >= 0 and _is_spared(feature, node, order, limits, reports)):
                continue
            start, report = batch.starts[node], reports[feature, node]
            rows = batch.rows[start : batch.ends[node]]
            if _is_constant(grid, feature, rows):
                continue
            # Other choices may take a category, or pass it over, whatever it gains.
            competes = not grid.levels[feature] or limits[TO_OVERTAKE, node] > NO_GAIN
            floor = limits[FLOOR, node] if competes and len(listed) == 0 else NO_GAIN
            at = NodeSearch(
                rows, labels, start, tallies[node], rules, floor, limits[TOLERANCE, node]
            )
            if grid.levels[feature]:
                room = listed[listed_at[0, node] :] if len(listed) else listed
                count = best_category_split(grid, feature, at, scratch, report, room)
                if len(listed):
                    listed_at[1, node] = count
            else:
                best_cut(grid, feature, at, scratch, report)
            if report[GAIN] > limits[ENOUGH, node] and feature < limits[LAST, node]:
                limits[LAST, node] = feature
            if competes:
                to_beat = report[GAIN] / len(features) if rules.rough else report[GAIN]
                if to_beat - limits[MARGIN, node] > limits[FLOOR, node]:
                    limits[FLOOR, node] = to_beat - limits[MARGIN, node]
