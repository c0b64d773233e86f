"""The compiled walk of a program over a large table."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulewood.kernels import borrowing, compiled, in_parallel, inlined, peek, thread_count
from rulewood.run.engine.blocks import LANES, Sources, fetch, gather, sources_of
from rulewood.run.engine.effort import repays
from rulewood.run.engine.encoding import Positions
from rulewood.run.engine.steps import Steps

_LEAST_JOB = 1 << 18  # steps that are worth a thread
_MOST_JOB = 1 << 27  # steps between chances to notice Ctrl-C
_MOST_ROUNDS = 12  # steps between looks at which rows have finished
_AHEAD = 48  # rows, which take as long to walk as memory takes to answer
_LOW, _HIGH, _COLUMN, _ONWARD, _LINK = 0, 8, 16, 24, 40  # bytes: a link's fields, and its size


def suits_kernel(steps: Steps, height: int) -> bool:
    """Whether `walk_table` can do this work, and is the quicker way."""
    return steps.size > 0 and repays(_walk, height, steps.depth + 2)


def walk_table(
    steps: Steps, columns: list[Positions], height: int, answers: NDArray[Any], threads: int = 0
) -> NDArray[Any]:
    """For each row, the answer for the exit that it reaches from the program's start."""
    sources, walk = sources_of(columns), compiled(_walk)
    width, stride = _in_place(sources)
    links = linked(steps, sources.addresses[:, 2] if width else cell_offsets(sources))
    is_carried = answers.ndim == 1 and answers.itemsize == 8 and answers.dtype != object
    if is_carried:  # an exit then gives its answer, and not a number to look that up by
        links[steps.size :, 0] = answers.view(np.int64)
    is_sparse = width and len(sources.lines) > LANES * steps.depth  # most cells are never read
    layout = sources.addresses, sources.lines[:0] if is_sparse else sources.lines, width, stride
    ends = link_of(links, steps.start), link_of(links, steps.size)
    rounds = min(steps.depth, _MOST_ROUNDS), min(max(steps.depth // 8, 3), _MOST_ROUNDS)
    found = np.empty((height, *answers.shape[1:]), answers.dtype)
    share = max(-(-height // (threads or 8 * thread_count())), _LEAST_JOB // steps.depth)
    size = max(min(share, _MOST_JOB // steps.depth), sources.block)

    def job(first: int) -> None:
        part = found[first : first + size]
        exits = part.view(np.int64) if is_carried else np.empty(len(part), np.int64)
        walk(layout, room_for(sources), ends, rounds, first, exits)
        if not is_carried:
            answers.take(exits, axis=0, out=part, mode="clip")

    in_parallel(job, range(0, height, size), threads)
    return found


def _in_place(sources: Sources) -> tuple[int, int]:
    """The bytes of a cell and of a row, where all columns are floats that lie alike.

    Any others are first copied, a block at a time, and have a width of 0.
    """
    forms = {(it.values.dtype, it.values.strides[0]) for it in sources.columns}
    dtype, stride = forms.pop()
    if forms or dtype.kind != "f" or any(it.gaps is not None for it in sources.columns):
        return 0, 8
    return dtype.itemsize, stride


def cell_offsets(sources: Sources) -> NDArray[np.int64]:
    """The bytes from the first of a block's cells to each slot's."""
    return 8 * sources.block * np.arange(len(sources.columns))


def room_for(sources: Sources) -> tuple[Any, ...]:
    """A block's size, and one thread's arrays for its cells and for each lane's link and row."""
    at, rows = np.empty((2, sources.block + LANES), np.int64)
    return sources.block, np.empty(len(sources.columns) * sources.block), at, rows


def linked(steps: Steps, columns: NDArray[np.int64]) -> NDArray[np.int64]:
    """A link for each step: its interval, its column's address, and the addresses of two links.

    An exit leads to itself, and has its number in place of the interval's low end.
    """
    links = np.empty((len(steps.slots), _LINK // 8), np.int64)
    links[:, 0], links[:, 1] = steps.lows.view(np.int64), steps.highs.view(np.int64)
    links[:, 2], links[:, 3:] = columns[steps.slots], link_of(links, steps.onward.reshape(-1, 2))
    links[steps.size :, 0] = np.arange(len(links) - steps.size)
    return links


def link_of(links: NDArray[np.int64], step: Any) -> Any:
    """The address for a step, or for each of some. It is good only while the links are held."""
    return links.ctypes.data + _LINK * step


@inlined
def exit_at(link: int) -> Any:
    return peek(link + _LOW, np.int64)


@inlined
def _next(link: int, row: int, dtype: Any) -> Any:
    value = peek(peek(link + _COLUMN, np.int64) + row, dtype)
    inside = (peek(link + _LOW, np.float64) <= value) & (value <= peek(link + _HIGH, np.float64))
    return peek(link + _ONWARD + 8 * inside, np.int64)


@inlined
def advance(at: Any, rows: Any, base: Any, stride: int, rounds: int, dtype: Any) -> None:
    """Move `LANES` rows on side by side, so that none waits for memory or a mispredicted branch."""
    a, b, c, d, e, f = at[0], at[1], at[2], at[3], at[4], at[5]
    g, h, i, j, k, m = at[6], at[7], at[8], at[9], at[10], at[11]
    for _ in range(rounds):
        a = _next(a, base + stride * rows[0], dtype)
        b = _next(b, base + stride * rows[1], dtype)
        c = _next(c, base + stride * rows[2], dtype)
        d = _next(d, base + stride * rows[3], dtype)
        e = _next(e, base + stride * rows[4], dtype)
        f = _next(f, base + stride * rows[5], dtype)
        g = _next(g, base + stride * rows[6], dtype)
        h = _next(h, base + stride * rows[7], dtype)
        i = _next(i, base + stride * rows[8], dtype)
        j = _next(j, base + stride * rows[9], dtype)
        k = _next(k, base + stride * rows[10], dtype)
        m = _next(m, base + stride * rows[11], dtype)
    at[0], at[1], at[2], at[3], at[4], at[5] = a, b, c, d, e, f
    at[6], at[7], at[8], at[9], at[10], at[11] = g, h, i, j, k, m


@inlined
def pad(at: Any, rows: Any, walking: int, end: int) -> None:
    """Fill the last lanes with rows that have finished."""
    for lane in range(LANES):
        at[walking + lane], rows[walking + lane] = end, 0


@borrowing
def _walk(layout: Any, room: Any, ends: Any, rounds: Any, first: int, exits: Any) -> None:
    """`ends` are the links of the start and of the first exit."""
    (addresses, lines, width, stride), (block, cells, at, rows), (start, end) = layout, room, ends
    for done in range(0, len(exits), block):
        walking, top = min(block, len(exits) - done), first + done
        base, ahead = top * stride, top + _AHEAD
        if not width:
            gather(addresses, top, walking, block, cells)
            base, ahead = np.int64(cells.ctypes.data), top + block
        for index in range(walking):
            at[index], rows[index] = start, index
        found, is_first = exits[done:], True
        while walking:
            pad(at, rows, walking, end)
            for lane in range(0, walking, LANES):
                if is_first:
                    fetch(lines, ahead + lane)
                steps = rounds[0] if is_first else rounds[1]
                if width == 4:
                    advance(at[lane:], rows[lane:], base, stride, steps, np.float32)
                else:
                    advance(at[lane:], rows[lane:], base, stride, steps, np.float64)
            walking, is_first = _sift(at[:walking], rows, end, found), False


@inlined
def _sift(at: Any, rows: Any, end: int, found: Any) -> int:
    """Note each row's exit, move those that have none yet to the front, and count them."""
    kept = np.uint64(0)  # unsigned, which spares Numba's test for a negative index
    for index in range(len(at)):
        link, row = at[index], rows[index]
        found[np.uint64(row)] = exit_at(link)
        at[kept], rows[kept] = link, row
        kept += np.uint64(link < end)
    return int(np.int64(kept))
