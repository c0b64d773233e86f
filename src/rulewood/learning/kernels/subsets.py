"""The best split of a category: a branch for each value, or two subsets."""

import math

from rulewood.kernels import inlined, subroutine
from rulewood.learning.kernels.arrays import (
    CHOICES,
    CUT,
    FIRST,
    GAIN,
    MISSING_BRANCH,
    NO_GAIN,
    SIZE,
    SPLIT_INFO,
    SQUARED_ERROR,
    SQUARES,
    WEIGHT,
    Array,
    Grid,
    NodeSearch,
    Scratch,
)
from rulewood.learning.kernels.criteria import (
    LEFT,
    TOTAL,
    TRIAL,
    gain_of,
    groups_bound,
    impurity,
    information,
    prepare,
)
from rulewood.learning.kernels.grid import MOST_BINS, column_of, value_at
from rulewood.learning.kernels.sorting import sort_gathered
from rulewood.learning.kernels.tallies import add, add_entry, clear, copy, fill_histogram

EVERY_SUBSET_UP_TO = 12
FEW_OF_A_NODE = 0.1  # a level with this share of a node's rows is never too thin
_CLEAR, _MOST_FROM_A_ROW = 8, 4  # gains in rows' worth of impurity, which is chi-squared
_MOST_ORDERS = 10
_BEST, _TRIAL = 0, 1  # the rows of `Scratch.sides`


@inlined
def _tally_groups(grid: Grid, feature: int, at: NodeSearch, scratch: Scratch) -> int:
    """Tally the missing values, then each level that the node has, in order; count those levels."""
    histogram, levels, groups = scratch.histogram, grid.levels[feature], 0
    if levels <= min(MOST_BINS, 4 * len(at.rows)):
        bins = grid.bins[feature]
        fill_histogram(
            histogram[: levels + 1], scratch.cells, bins, 0, at.labels, at.rows, at.start
        )
        for code in range(1, levels + 1):
            if histogram[code, WEIGHT] > 0:
                groups += 1
                copy(histogram[groups], histogram[code])
                scratch.codes[groups] = code
        return groups
    column, codes, order = column_of(grid, feature), scratch.values[0], scratch.order[0]
    for index in range(len(at.rows)):
        code_here = value_at(column, at.rows[index])
        codes[index], order[index] = 0.0 if math.isnan(code_here) else code_here, index
    sort_gathered(scratch, len(at.rows))
    clear(histogram[0])
    scratch.codes[0] = 0
    for index in range(len(at.rows)):
        if codes[index] != scratch.codes[groups]:
            groups += 1
            clear(histogram[groups])
            scratch.codes[groups] = int(codes[index])
        add_entry(histogram[groups], at.labels, at.start + int(order[index]), 1.0)
    return groups


@subroutine
def _is_thin(
    group: Array, groups: int, few: float, at: NodeSearch, work: Array, parent: float
) -> bool:
    """Whether a group has few rows, and chance could make one of so many groups differ as much."""
    if group[SIZE] >= few:
        return False
    clear_gain = _CLEAR + 2 * math.log(groups)
    if _MOST_FROM_A_ROW * group[SIZE] < clear_gain:
        return True
    return gain_of(group, work, at.rules, parent, 0.0) * at.tally[SIZE] < clear_gain * parent


@inlined
def _pool_thin_levels(
    known: int, few: float, at: NodeSearch, scratch: Scratch, parent: float
) -> int:
    """Add the thin levels to the missing values, since `else` takes both. Count the others."""
    histogram, kept = scratch.histogram, 0
    for group in range(1, known + 1):
        if _is_thin(histogram[group], known, few, at, scratch.tallies, parent):
            add(histogram[0], histogram[group], 1.0)
        else:
            kept += 1
            copy(histogram[kept], histogram[group])
            scratch.codes[kept] = scratch.codes[group]
    return kept


@inlined
def _multiway(histogram: Array, at: NodeSearch, parent: float, report: Array) -> None:
    rules, large_arms = at.rules, 0
    split_info = information(histogram[0, WEIGHT], at.tally[WEIGHT])
    for group in range(1, len(histogram)):
        large_arms += int(histogram[group, SIZE] >= rules.min_arm - 1e-6)
        parent -= impurity(histogram[group], rules.criterion, rules.offsets)
        split_info += information(histogram[group, WEIGHT], at.tally[WEIGHT])
    if large_arms >= (2 if rules.quinlan else max(2, len(histogram) - 1)):
        report[GAIN], report[SPLIT_INFO] = max(parent, 0.0), split_info


@inlined
def _gain_over(best: float, at: NodeSearch, work: Array, parent: float) -> float:
    """The gain of splitting off LEFT, if that is allowed and beats `best`."""
    least = at.rules.min_side - 1e-9
    if not least <= work[LEFT, SIZE] <= work[TOTAL, SIZE] - least:
        return NO_GAIN
    gain = gain_of(work[LEFT], work, at.rules, parent, best)
    return gain if gain > best + at.tolerance else NO_GAIN


@inlined
def _move(groups: Array, group: int, sides: Array, left: Array) -> None:
    add(left, groups[group], -1.0 if sides[group] else 1.0)
    sides[group] = not sides[group]


@inlined
def _every_subset(groups: Array, at: NodeSearch, scratch: Scratch, parent: float) -> float:
    """Go through the subsets without the last group, moving one group at a time (Gray's code)."""
    work, best, best_step = scratch.tallies, NO_GAIN, 0
    clear(work[LEFT])
    for group in range(len(groups)):
        scratch.sides[_TRIAL, group] = False
    for step in range(1, 1 << (len(groups) - 1)):
        moved = 0
        while not step >> moved & 1:
            moved += 1
        _move(groups, moved, scratch.sides[_TRIAL], work[LEFT])
        gain = _gain_over(best, at, work, parent)
        if gain > best:
            best, best_step = gain, step
    for group in range(len(groups)):
        scratch.sides[_BEST, group] = (best_step ^ best_step >> 1) >> min(group, 62) & 1
    return best


@inlined
def _in_order(
    groups: Array, channel: int, best: float, at: NodeSearch, scratch: Scratch, parent: float
) -> float:
    """Try the cuts of the groups in the order of one channel's mean."""
    work, order, taken = scratch.tallies, scratch.order[0], 0
    unit = math.sqrt(work[TOTAL, SQUARES] / work[TOTAL, WEIGHT]) or 1.0
    for group in range(len(groups)):  # rounded, so that equal means stay in the order of the levels
        mean = groups[group, channel] / groups[group, WEIGHT]
        scratch.values[0, group], order[group] = math.floor(mean / unit * 2**30 + 0.3), group
    sort_gathered(scratch, len(groups))
    clear(work[LEFT])
    for position in range(len(groups) - 1):
        add(work[LEFT], groups[order[position]], 1.0)
        gain = _gain_over(best, at, work, parent)
        if gain > best:
            best, taken = gain, position + 1
    if taken:
        for position in range(len(groups)):
            scratch.sides[_BEST, order[position]] = position < taken
    return best


@inlined
def _by_moves(groups: Array, best: float, at: NodeSearch, scratch: Scratch, parent: float) -> float:
    """Improve the best subset by moving single groups across, for as long as that helps."""
    sides, left = scratch.sides[_BEST], scratch.tallies[LEFT]
    clear(left)
    for group in range(len(groups)):
        add(left, groups[group], 1.0 if sides[group] else 0.0)
    before = NO_GAIN
    while best > before:
        before = best
        for group in range(len(groups)):
            _move(groups, group, sides, left)
            gain = _gain_over(best, at, scratch.tallies, parent)
            if gain > best:
                best = gain
            else:
                _move(groups, group, sides, left)
    return best


@inlined
def _is_common(total: Array, channel: int) -> bool:
    """Whether a class is worth ordering the groups by. Each order costs groups times classes."""
    if total[channel] <= total[WEIGHT] / (2 * len(total)):
        return False
    ahead, tolerance = 0, 1e-9 * total[WEIGHT]
    for other in range(FIRST, len(total)):
        lead = total[other] - total[channel]
        ahead += int(lead > (-tolerance if other < channel else tolerance))
    return ahead < _MOST_ORDERS


@inlined
def _best_subset(
    groups: Array, known: int, at: NodeSearch, scratch: Scratch, parent: float
) -> float:
    """Ordering is exact for two classes or one number, unless a limit on size gets in the way."""
    total, rules = scratch.tallies[TOTAL], at.rules
    numeric, present, limited = rules.criterion == SQUARED_ERROR, 0, False
    for channel in range(FIRST, len(total)):
        present += int(total[channel] > 0)
    for group in range(len(groups)):
        limited |= groups[group, SIZE] < rules.min_side - 1e-9
    orderable = len(rules.offsets) == 2 and (numeric or present <= 2)
    if known <= EVERY_SUBSET_UP_TO and (limited or not orderable):
        return _every_subset(groups, at, scratch, parent)
    best = NO_GAIN
    for channel in range(FIRST, len(total)):
        if numeric or _is_common(total, channel):
            best = _in_order(groups, channel, best, at, scratch, parent)
            if orderable:
                break
    return best if orderable and not limited else _by_moves(groups, best, at, scratch, parent)


@inlined
def best_category_split(
    grid: Grid, feature: int, at: NodeSearch, scratch: Scratch, report: Array, listed: Array
) -> int:
    """Report the feature's best split, unless it is sure to gain less than the node's floor.

    If `listed` has room, put there the levels of branch 0, which is the side without missing values
    or else the lighter side, and return their number.
    """
    known = present = _tally_groups(grid, feature, at, scratch)
    histogram, work, rules = scratch.histogram, scratch.tallies, at.rules
    parent = prepare(histogram[: known + 1], at.tally, work, rules)
    report[GAIN], report[CUT], report[MISSING_BRANCH], report[CHOICES] = NO_GAIN, 0.0, -1, known
    if known == 0 or groups_bound(histogram[: known + 1], work, rules) + at.tolerance < at.floor:
        return 0
    few = (
        min(rules.few_rows[feature], at.tally[SIZE] * FEW_OF_A_NODE) if len(rules.few_rows) else 0.0
    )
    presence = NO_GAIN  # of parting the missing values from all others, which pooling would hide
    if few > 1:
        if not rules.spread and not _is_thin(histogram[0], 1, few, at, work, parent):
            copy(work[LEFT], histogram[0])
            presence = _gain_over(NO_GAIN, at, work, parent)
        known = _pool_thin_levels(known, few, at, scratch, parent)
        if known < present and presence == NO_GAIN:  # the pool would also decide unseen values
            few = at.tally[SIZE] * FEW_OF_A_NODE
    takes_a_side = histogram[0, WEIGHT] > 0 and not rules.spread
    if takes_a_side and _is_thin(histogram[0], present, few, at, work, parent):
        takes_a_side = False
    if known and not takes_a_side and histogram[0, WEIGHT] > 0:
        clear(work[TRIAL])
        for group in range(1, known + 1):
            add(work[TRIAL], histogram[group], 1.0)
        parent = prepare(histogram[: known + 1], work[TRIAL], work, rules)
    first = int(not takes_a_side)
    groups, sides = histogram[first : known + 1], scratch.sides[_BEST]
    if len(groups) > 1 and rules.multiway:
        _multiway(histogram[: known + 1], at, parent, report)
        return 0
    if len(groups) > 1:
        report[GAIN], report[MISSING_BRANCH] = _best_subset(groups, known, at, scratch, parent), 1
        report[CHOICES] = known + int(known < present and takes_a_side)
    if known < present and presence > max(report[GAIN], 0.0) + at.tolerance:
        report[GAIN], report[CUT], report[MISSING_BRANCH] = presence, math.inf, 1
        report[CHOICES] = 2
        return 0
    if len(groups) < 2 or len(listed) == 0:
        return 0

    lead, more = 0.0, 0  # of the first group's side over the other, in weight and in levels
    for group in range(len(groups)):
        sign = 1 if sides[group] == sides[0] else -1
        lead, more = lead + sign * groups[group, WEIGHT], more + sign
    even = abs(lead) <= 1e-9 * at.tally[WEIGHT]
    first_is_else = first == 0 or (more > 0 if even else lead > 0)
    count = 0
    for group in range(len(groups)):
        if (sides[group] == sides[0]) != first_is_else:
            listed[count] = scratch.codes[first + group]
            count += 1
    if count == present:
        report[CUT] = math.inf
    return count
