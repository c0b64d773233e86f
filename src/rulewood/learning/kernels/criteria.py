"""Impurity, the gain of a split, and upper bounds on the gain of any cut within a bin.

Impurities are multiplied by the weight, so that they add up, and are summed over the targets.
"""

import math

from rulewood.kernels import borrowing, inlined, subroutine
from rulewood.learning.kernels.arrays import (
    ENTROPY,
    ERROR,
    FIRST,
    GINI,
    SQUARED_ERROR,
    SQUARES,
    WEIGHT,
    Array,
    Rules,
)
from rulewood.learning.kernels.tallies import add, clear, copy

# The rows of `Scratch.tallies`. TOTAL is the rows being split; `prepare` derives the next two.
TOTAL, MEANS, SCALES, LEFT, RIGHT, TRIAL, TALLIES = range(7)


@subroutine
def impurity(tally: Array, criterion: int, offsets: Array) -> float:
    weight = tally[WEIGHT]
    if weight <= 0:
        return 0.0
    result = tally[SQUARES]
    for target in range(len(offsets) - 1):
        largest = 0.0
        for channel in range(offsets[target], offsets[target + 1]):
            part = tally[channel]
            if criterion == SQUARED_ERROR:
                result -= part * part / weight
            elif criterion == GINI:
                result += part * (weight - part) / weight
            elif criterion == ENTROPY and part > 0:
                result += part * math.log(weight / part)
            largest = max(largest, part)
        if criterion == ERROR:
            result += weight - largest
    return result


@borrowing
def impurities(tallies: Array, criterion: int, offsets: Array, out: Array) -> None:
    for node in range(len(tallies)):
        out[node] = impurity(tallies[node], criterion, offsets)


@inlined
def information(part: float, whole: float) -> float:
    """One term of an entropy."""
    return part / whole * math.log(whole / part) if part > 0 else 0.0


@inlined
def prepare(histogram: Array, node: Array, work: Array, rules: Rules) -> float:
    """Put the rows to be split in TOTAL, and return their impurity: NaN if there are none."""
    copy(work[TOTAL], node)
    if rules.spread and histogram[0, WEIGHT] > 0:
        clear(work[TOTAL])
        for group in range(1, len(histogram)):
            add(work[TOTAL], histogram[group], 1.0)
    if work[TOTAL, WEIGHT] == 0:
        return math.nan
    for channel in range(FIRST, work.shape[1]):
        mean = work[TOTAL, channel] / work[TOTAL, WEIGHT]
        work[MEANS, channel] = mean
        work[SCALES, channel] = 1 / mean if rules.criterion == ENTROPY and mean > 0 else 1.0
    return impurity(work[TOTAL], rules.criterion, rules.offsets)


@inlined
def _variance_gain(left: Array, work: Array) -> float:
    """The gain in Gini or squared error. For entropy it is chi-squared, which is an upper bound."""
    weight, total = left[WEIGHT], work[TOTAL, WEIGHT]
    if not 0 < weight < total:
        return 0.0
    squares = 0.0
    for channel in range(FIRST, len(left)):
        excess = left[channel] - weight * work[MEANS, channel]
        squares += work[SCALES, channel] * excess * excess
    return squares * total / (weight * (total - weight))


@inlined
def groups_bound(groups: Array, work: Array, rules: Rules) -> float:
    """No split of some groups gains more than parting them all, as `_variance_gain` counts it."""
    bound = math.inf if rules.criterion == ERROR else 0.0
    for group in range(len(groups)):
        weight, squares = groups[group, WEIGHT], 0.0
        for channel in range(FIRST, groups.shape[1]):
            excess = groups[group, channel] - weight * work[MEANS, channel]
            squares += work[SCALES, channel] * excess * excess
        bound += squares / weight if weight > 0 else 0.0
    return bound


@inlined
def _impurity_of_sides(left: Array, work: Array, rules: Rules) -> float:
    return impurity(left, rules.criterion, rules.offsets) + impurity(
        work[RIGHT], rules.criterion, rules.offsets
    )


@inlined
def gain_of(left: Array, work: Array, rules: Rules, parent: float, floor: float) -> float:
    """The gain of splitting `left` from the rest; or, if that is below `floor`, a bound that is."""
    if rules.criterion != ERROR:
        quick = _variance_gain(left, work)
        if rules.criterion != ENTROPY or quick < floor:
            return quick
    for channel in range(len(left)):
        work[RIGHT, channel] = work[TOTAL, channel] - left[channel]
    return max(parent - _impurity_of_sides(left, work, rules), 0.0)


@inlined
def _box_bound(inside: Array, work: Array, rules: Rules) -> float:
    """Bound `_variance_gain` by how far a channel strays from the line between the bin's ends."""
    before, total, held = work[LEFT, WEIGHT], work[TOTAL, WEIGHT], inside[WEIGHT]
    after = before + held
    product = min(before * (total - before), after * (total - after))
    if product <= 0 or rules.criterion == ERROR:
        return math.inf
    squares = 0.0
    for channel in range(FIRST, len(inside)):
        part, mean = inside[channel], work[MEANS, channel]
        if rules.criterion == SQUARED_ERROR:  # Cauchy-Schwarz
            stray = 0.5 * math.sqrt(max(inside[SQUARES] * held - part * part, 0.0))
        else:
            stray = part * (held - part) / held
        excess = work[LEFT, channel] - before * mean
        furthest = max(abs(excess), abs(excess + part - held * mean)) + stray
        squares += work[SCALES, channel] * furthest * furthest
    return squares * total / product


@inlined
def _corner_bound(inside: Array, work: Array, rules: Rules, parent: float, floor: float) -> float:
    """Gain is convex, so with two classes it is highest when each goes wholly to one side."""
    trial, bound = work[TRIAL], 0.0
    for corner in range(4):
        first, second = inside[FIRST] * (corner & 1), inside[FIRST + 1] * (corner >> 1)
        copy(trial, work[LEFT])
        trial[FIRST] += first
        trial[FIRST + 1] += second
        trial[WEIGHT] += first + second
        bound = max(bound, gain_of(trial, work, rules, parent, floor))
    return bound


@inlined
def _outside_bound(inside: Array, work: Array, rules: Rules, parent: float) -> float:
    """A row never lowers the impurity of the side that it joins, so leave the bin's rows out."""
    left, right = work[LEFT], work[RIGHT]
    copy(right, work[TOTAL])
    add(right, left, -1.0)
    add(right, inside, -1.0)
    bound = parent - _impurity_of_sides(left, work, rules)
    if rules.criterion == ENTROPY:  # a row costs at least the log of its class's best share
        for channel in range(FIRST, len(inside)):
            part = inside[channel]
            if part > 0:
                best_left = (left[channel] + part) / (left[WEIGHT] + part)
                best_right = (right[channel] + part) / (max(right[WEIGHT], 0.0) + part)
                bound += part * math.log(max(best_left, best_right))
    return bound


@inlined
def gain_bound(inside: Array, work: Array, rules: Rules, parent: float, floor: float) -> float:
    """No cut that adds some of a bin's rows to LEFT gains more than this."""
    bound = _box_bound(inside, work, rules)
    if bound < floor:
        return bound
    if rules.criterion != SQUARED_ERROR and len(inside) == FIRST + 2 and len(rules.offsets) == 2:
        return _corner_bound(inside, work, rules, parent, floor)
    return min(bound, max(_outside_bound(inside, work, rules, parent), 0.0))
