"""A stable sort by distribution, which takes about linear time on the values of one node."""

from rulewood.kernels import inlined, subroutine
from rulewood.learning.kernels.arrays import Array, Scratch

FEW = 16


@inlined
def _distribute(
    values: Array, order: Array, pending: Array, start: int, end: int, waiting: int
) -> int:
    """Deal a range into as many buckets as it has keys, and queue the crowded buckets."""
    keys, moved_keys = values[0, start:end], values[1, start:end]
    items, moved_items = order[0, start:end], order[1, start:end]
    ends = order[2, start:end]
    low = high = keys[0]
    for index in range(len(keys)):
        low, high = min(low, keys[index]), max(high, keys[index])
        moved_keys[index], moved_items[index], ends[index] = keys[index], items[index], 0
    if low == high:
        return waiting
    span, last = high - low, len(keys) - 1.0
    for key in moved_keys:
        ends[int((key - low) / span * last)] += 1
    filled = 0
    for bucket in range(len(ends)):
        held = int(ends[bucket])
        ends[bucket] = filled
        if held > FEW:
            pending[waiting] = start + filled
            pending[waiting + 1] = start + filled + held
            waiting += 2
        filled += held
    for index in range(len(keys)):
        bucket = int((moved_keys[index] - low) / span * last)
        place = ends[bucket]
        keys[place], items[place] = moved_keys[index], moved_items[index]
        ends[bucket] += 1
    return waiting


@subroutine
def _nearly_sort(values: Array, order: Array, pending: Array, count: int) -> None:
    pending[0], pending[1], waiting = 0, count, 2
    while waiting:
        waiting -= 2
        waiting = _distribute(
            values, order, pending, pending[waiting], pending[waiting + 1], waiting
        )


@inlined
def sort_gathered(scratch: Scratch, count: int) -> None:
    """Sort the first finite keys of `values[0]`, and `order[0]` with them."""
    if count > FEW:  # a call copies its arguments, which takes longer than sorting a few keys
        _nearly_sort(scratch.values, scratch.order, scratch.pending, count)
    keys, items = scratch.values[0], scratch.order[0]
    for index in range(1, count):  # every key is now within a few places of its own
        key, item, place = keys[index], items[index], index
        while place > 0 and keys[place - 1] > key:
            keys[place], items[place] = keys[place - 1], items[place - 1]
            place -= 1
        keys[place], items[place] = key, item
