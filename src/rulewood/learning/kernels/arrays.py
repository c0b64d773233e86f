"""The bundles of arrays that kernels take. Numba reads named tuples, but not attrs classes.

An array that is not needed (weights when every row counts 1) is empty rather than None, so that
each kernel is compiled for one set of types only.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

NO_FLOATS, NO_INTEGERS = np.empty(0), np.empty(0, np.int64)
NOT_NEGATIVE = 2**62 - 1  # a mask that spares Numba its test for an index from the end

# A *tally* sums some rows in a vector of channels: three fixed ones, then one for each class of
# each target, or one for each numeric target (the weighted sum of its residuals).
SIZE, WEIGHT, SQUARES, FIRST = 0, 1, 2, 3

MEAN, SUM_OF_SQUARES = 0, 1  # the *moments* of each numeric target at a node

GINI, ENTROPY, ERROR, SQUARED_ERROR = 0, 1, 2, 3
CRITERIA = {"gini": GINI, "entropy": ENTROPY, "error": ERROR, "squared_error": SQUARED_ERROR}

# What a search reports for each node and feature. Gains are in units of weight x impurity (nats).
# MISSING_BRANCH is -1 if no side was learned; CHOICES counts the cuts or categories.
GAIN, CUT, MISSING_BRANCH, CHOICES, SPLIT_INFO, REPORTED = range(6)
NO_GAIN = -np.inf


class Grid(NamedTuple):
    """The features. Each value is in one of 255 ordered bins, or in bin 0 if it is missing."""

    bins: Array  # uint8 [feature, row]; for a category of at most 255 levels, its code
    numbers: Array  # the features that are no categories
    bins_by_row: Array  # uint64 [block, row]: the bins of eight of those
    bin_count: Array
    lowest: Array  # [feature, bin]: the range of the values in each bin
    highest: Array
    levels: Array  # how many values a category has, coded from 1; 0 for a number
    gap: Array  # neighbours closer than this are not cut apart
    address: Array  # where the column's own values are
    stride: Array
    storage: Array


class Labels(NamedTuple):
    """Targets and weights, either for each row of the table or for each entry of a batch."""

    channels: Array  # uint16 [target, row]: the channel of the row's class
    numbers: Array  # [target, row]; in a batch, less the node's mean
    weights: Array
    sizes: Array  # what a row counts for in limits on size, if that is not its weight


class Batch(NamedTuple):
    """The rows at some nodes. A row that is spread over branches has an entry at each."""

    rows: Array  # uint32 [entry]
    shares: Array  # the part of its row that an entry carries
    starts: Array  # [node]: its entries are starts[node]:ends[node]
    ends: Array


class Rules(NamedTuple):
    """What makes a split allowed, and good."""

    criterion: int
    offsets: Array  # target t has the channels offsets[t]:offsets[t + 1]
    spread: bool  # missing values take no side: the gain is that of the known rows
    multiway: bool
    quinlan: bool  # C4.5's limits on cuts and branches
    min_side: float
    min_arm: float
    rough: bool = False  # C4.5's first try, which counts only some cuts: see `GainRatio.doubts`
    few_rows: Array = NO_FLOATS  # [feature]: a level with fewer rows takes no side by chance


class Splits(NamedTuple):
    """The test at each node.

    A number goes to branch 0 if it is at most `cut`. A category goes to branch 0 if it is listed,
    or, when nothing is listed, to the branch of its level. An infinite cut tests for presence.
    """

    feature: Array  # -1 at a leaf
    cut: Array
    otherwise: Array  # the branch for missing values
    width: Array
    listed_start: Array
    listed_end: Array
    listed: Array

    def after(self, others: int) -> "Splits":
        """The same splits, for when their listed levels come after some others."""
        if not others:
            return self
        return self._replace(
            listed_start=self.listed_start + others, listed_end=self.listed_end + others
        )


class Scratch(NamedTuple):
    """One thread's working memory."""

    histogram: Array  # [bin or category, channel]
    cells: Array  # the same, flat
    tallies: Array  # [name in criteria.py, channel]
    bounds: Array  # [bin]: no cut in or before the bin gains more
    codes: Array  # [group]: the level of each row of the histogram
    sides: Array  # [2, group]: the best subset of categories, and one on trial
    values: Array  # [2, entry]: keys to sort, and room to move them
    order: Array  # [3, entry]: what is sorted with them, room to move that, and bucket ends
    pending: Array  # the ranges that are still to be sorted


class NodeSearch(NamedTuple):
    """One node, as a feature's search sees it."""

    rows: Array
    labels: Labels
    start: int  # of its entries in `labels`
    tally: Array
    rules: Rules
    floor: float  # a split that gains less is of no interest
    tolerance: float  # gains this close are tied
