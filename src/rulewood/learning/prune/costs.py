"""The arithmetic of pruning, for any tree given as a list of parents that precede their children.

Trees in the making and trees read from text are both pruned through these functions.
"""

import heapq
import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import Any

from rulewood.kernels import inlined

USUAL_CONFIDENCE = 0.25
PESSIMISTIC_SLACK = 0.1  # C4.5 prefers the smaller tree unless it is worse by more than this


def normal_deviate(confidence: float) -> float:
    return -NormalDist().inv_cdf(confidence)


@inlined
def pessimistic_errors(weight: float, errors: float, confidence: float, deviate: float) -> float:
    """C4.5's upper estimate of the errors that a leaf will make on as many new rows."""
    if weight <= 0:
        return 0.0
    at_least_one, square = max(errors, 1.0), deviate * deviate
    if at_least_one + 0.5 >= weight:
        estimate = max(weight, at_least_one)
    else:
        rate = (at_least_one + 0.5) / weight
        margin = deviate * math.sqrt(rate * (1 - rate) / weight + square / (4 * weight * weight))
        estimate = weight * (rate + square / (2 * weight) + margin) / (1 + square / weight)
    if errors >= 1:
        return estimate
    without_errors = weight * (1 - confidence ** (1 / weight))
    return without_errors + errors * (estimate - without_errors)


def pessimistic_costs(weights: Any, errors: Any, confidence: float) -> list[float]:
    """`pessimistic_errors` for each entry of two arrays."""
    pairs, deviate = zip(weights.tolist(), errors.tolist(), strict=True), normal_deviate(confidence)
    return [
        pessimistic_errors(weight, max(wrong, 0.0), confidence, deviate) for weight, wrong in pairs
    ]


def cheaper_as_leaf(parents: Sequence[int], costs: Sequence[float], slack: float) -> list[bool]:
    """From the leaves up, which nodes cost no more as a leaf than their pruned subtree does.

    An infinite cost pins a split.
    """
    below: list[float | None] = [None] * len(parents)
    to_leaf = [False] * len(parents)
    for node in reversed(range(len(parents))):
        cost, subtree, parent = costs[node], below[node], parents[node]
        to_leaf[node] = subtree is None or cost <= subtree + slack
        if parent >= 0:
            kept = cost if to_leaf[node] or subtree is None else subtree
            below[parent] = (below[parent] or 0.0) + kept
    return to_leaf


def weakest_links(parents: Sequence[int], costs: Sequence[float]) -> list[float]:
    """For each node, the least price of a leaf at which it is no longer split; -inf for a leaf.

    Each subtree keeps a heap of the groups of splits that fall together. A split absorbs those
    below it that would outlast it. An infinite cost pins a split, and must be so above it too.
    """
    count = len(parents)
    prices, child_costs, widths = [-math.inf] * count, [0.0] * count, [0] * count
    heaps: dict[int, list[tuple[float, float, int]]] = {}
    for node in reversed(range(count)):
        heap, parent = heaps.pop(node, []), parents[node]
        if costs[node] == math.inf:
            prices[node], heap = math.inf, []
        elif widths[node]:
            saving, leaves = max(costs[node] - child_costs[node], 0.0), widths[node] - 1
            while heap and -heap[0][0] >= saving / leaves:
                _, more_saving, more_leaves = heapq.heappop(heap)
                saving, leaves = saving + more_saving, leaves + more_leaves
            prices[node] = saving / leaves
            heapq.heappush(heap, (-prices[node], saving, leaves))
        if parent >= 0:
            child_costs[parent] += costs[node]
            widths[parent] += 1
            if heap and (larger := heaps.setdefault(parent, heap)) is not heap:
                if len(larger) < len(heap):
                    heaps[parent], larger, heap = heap, heap, larger
                for group in heap:
                    heapq.heappush(larger, group)
    for node, parent in enumerate(parents):
        if parent >= 0 and prices[parent] < prices[node]:
            prices[node] = prices[parent]
    return prices
