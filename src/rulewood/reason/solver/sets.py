"""Sets of one feature's values, as half-open intervals of positions on a line.

A set is the ascending tuple of its intervals' ends. Missing is a position too, left of every value.
"""

import math
import sys
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence

Position = int | float
Cuts = tuple[Position, ...]
Line = Sequence[Position]  # a set that may yet change, so it is read and not kept

MISSING = -math.inf
LOWEST = -sys.float_info.max
END = math.inf

ANYTHING: Cuts = (MISSING, END)
ABSENT: Cuts = (MISSING, LOWEST)
PRESENT: Cuts = (LOWEST, END)


def contains(cuts: Line, position: Position) -> bool:
    """Whether a position is in the set."""
    return bisect_right(cuts, position) & 1 == 1


def meets(first: Line, second: Line) -> bool:
    """Whether two sets share a position."""
    if len(first) < len(second):
        first, second = second, first
    for at in range(0, len(second), 2):
        start = bisect_right(first, second[at])
        if start & 1 or (start < len(first) and first[start] < second[at + 1]):
            return True
    return False


def meet(first: Line, second: Line) -> Cuts:
    """The intersection."""
    if len(first) < len(second):
        first, second = second, first
    common: list[Position] = []
    for at in range(0, len(second), 2):
        low, high = second[at], second[at + 1]
        start, stop = bisect_right(first, low), bisect_left(first, high)
        if start & 1:
            common.append(low)
        common += first[start:stop]
        if stop & 1:
            common.append(high)
    return tuple(common)


def complement(cuts: Cuts) -> Cuts:
    """Every other position, missing included."""
    cuts = cuts[1:] if cuts and cuts[0] == MISSING else (MISSING, *cuts)
    return cuts[:-1] if cuts[-1] == END else (*cuts, END)


def join(first: Cuts, second: Cuts) -> Cuts:
    """The union."""
    return complement(meet(complement(first), complement(second)))


def intervals(cuts: Line) -> Iterator[tuple[Position, Position]]:
    """Each interval's first position, and the first one after it."""
    return zip(cuts[::2], cuts[1::2], strict=True)


def covering(pieces: Iterable[tuple[Position, Position]]) -> Cuts:
    """The union of intervals, given in any order."""
    cuts: list[Position] = []
    for low, high in sorted(pieces):
        if cuts and low <= cuts[-1]:
            cuts[-1] = max(cuts[-1], high)
        elif low < high:
            cuts += (low, high)
    return tuple(cuts)
