"""A stable sort by distribution, which takes about linear time on the values of one node."""

from rulewood.kernels import inlined, subroutine
from rulewood.learning.kernels.arrays import Scratch

FEW = 16


@inlined
def _distribute(scratch: Scratch, start: int, end: int, waiting: int) -> int:
    """Deal a range into as many buckets as it has keys, and queue the crowded buckets."""
    keys, moved_keys = scratch.values[0, start:end], scratch.values[1, start:end]
    items, moved_items = scratch.order[0, start:end], scratch.order[1, start:end]
    ends = scratch.order[2, start:end]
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
            scratch.pending[waiting] = start + filled
            scratch.pending[waiting + 1] = start + filled + held
            waiting += 2
        filled += held
    for index in range(len(keys)):
        bucket = int((moved_keys[index] - low) / span * last)
        place = ends[bucket]
        keys[place], items[place] = moved_keys[index], moved_items[index]
        ends[bucket] += 1
    return waiting


@subroutine
def sort_gathered(scratch: Scratch, count: int) -> None:
    """Sort the first finite keys of `values[0]`, and `order[0]` with them."""
    scratch.pending[0], scratch.pending[1] = 0, count
    waiting = 2 if count > FEW else 0
    while waiting:
        waiting -= 2
        waiting = _distribute(
            scratch, scratch.pending[waiting], scratch.pending[waiting + 1], waiting
        )
    keys, items = scratch.values[0], scratch.order[0]
    for index in range(1, count):  # every key is now within a few places of its own
        key, item, place = keys[index], items[index], index
        while place > 0 and keys[place - 1] > key:
            keys[place], items[place] = keys[place - 1], items[place - 1]
            place -= 1
        keys[place], items[place] = key, item
