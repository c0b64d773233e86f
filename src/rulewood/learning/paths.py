"""Cost-complexity paths: how a tree's size and error change as the price of a leaf rises."""

import numpy as np

from rulewood.learning.costs import price_with_ties
from rulewood.learning.search.arrays import Array


def distinct_alphas(prices: Array, root_cost: float) -> Array:
    """Zero, and each price at which the tree loses a split."""
    alphas = np.unique(np.append(prices[(prices > 0) & np.isfinite(prices)], 0.0))
    return alphas[np.append(True, alphas[1:] > price_with_ties(alphas[:-1], root_cost))]


def sums_over_leaves(parents: Array, prices: Array, amounts: Array, alphas: Array) -> Array:
    """For each of some ascending alphas, the sum of `amounts` over the pruned trees' leaves."""
    becomes_leaf = np.searchsorted(alphas, prices)
    goes = np.where(parents < 0, len(alphas), becomes_leaf[parents])
    amounts = np.where(becomes_leaf < goes, amounts, 0)
    changes = np.bincount(becomes_leaf, amounts, len(alphas) + 1)
    return (changes - np.bincount(goes, amounts, len(alphas) + 1)).cumsum()[:-1]


def typical_alphas(alphas: Array) -> Array:
    """A price inside each step of a path, at which to compare other trees: the geometric middle."""
    return np.append(np.sqrt(alphas[:-1] * alphas[1:]), np.inf)


def last_lowest(errors: Array) -> int:
    """The step with the least error; in a tie, the smaller tree."""
    return int(np.flatnonzero(errors <= errors.min() + 1e-9 * errors.max())[-1])
