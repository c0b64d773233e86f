"""The compiled walk of a program over a large table.

Blocks of rows are gathered straight from the caller's columns, whatever their types and strides.
Then all rows of a block take a step at a time, without branching, so nothing is mispredicted.
"""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulewood.kernels import compiled, in_parallel, inlined, kernel, peek, thread_count
from rulewood.run.encoding import Positions
from rulewood.run.steps import Steps

_READABLE = tuple(map(np.dtype, ("f8", "f4", "i8", "i4", "i2", "i1")))
_BLOCK_CELLS = 20_000  # so that a block stays in the core's own cache
_LEAST_JOB = 1 << 18  # steps that are worth a thread
_MOST_JOB = 1 << 27  # steps between chances to notice Ctrl-C
_WORTH_COMPILING = 500_000  # rows times steps
_SMALL = 5_000  # rows that never wait for the compiler, however deep the tree


def suits_kernel(steps: Steps, height: int) -> bool:
    """Whether the work repays loading the kernel, or it is loaded already."""
    if height > _SMALL and height * steps.depth >= _WORTH_COMPILING:
        return True
    return bool(steps.size and "numba" in sys.modules and compiled(_walk).signatures)  # type: ignore[attr-defined]


def walk_table(steps: Steps, columns: list[Positions], height: int) -> NDArray[np.int32]:
    """The exit that each row reaches from the program's start."""
    columns = list(map(_readable, columns))  # these keep the addresses below alive
    sources = np.array(list(map(_source, columns)), np.int64)
    block = min(max(_BLOCK_CELLS // len(columns), 64), 1024) | 8  # not a power of two: cache sets
    offsets, onward = (steps.slots * block).astype(np.uint32), steps.onward.astype(np.uint32)
    program = offsets, steps.lows, steps.highs, onward, steps.start, steps.size, steps.rounds
    exits = np.empty(height, np.int32)
    share = -(-height // (4 * thread_count()))
    size = max(min(max(share, _LEAST_JOB // steps.depth), _MOST_JOB // steps.depth), block)
    walk = compiled(_walk)
    in_parallel(
        lambda first: walk(sources, block, *program, first, exits[first : first + size]),
        range(0, height, size),
    )
    return exits


def _readable(column: Positions) -> Positions:
    values, gaps, lookup = column
    if values.dtype not in _READABLE:
        values = values.astype(np.float64 if lookup is None else np.int64)
    return Positions(values, None if gaps is None else np.ascontiguousarray(gaps), lookup)


def _source(column: Positions) -> tuple[int, ...]:
    values = column.values
    addresses = [0 if array is None else array.__array_interface__["data"][0] for array in column]
    return (_READABLE.index(values.dtype), values.strides[0], *addresses)


@inlined
def _copy(address: int, stride: int, dtype: Any, size: int, into: Any) -> None:
    if stride == size:  # a constant stride lets the compiler use vector instructions
        for row in range(len(into)):
            into[row] = peek(address + row * size, dtype)
    else:
        for row in range(len(into)):
            into[row] = peek(address + row * stride, dtype)


@inlined
def _gather(source: Any, first: int, into: Any) -> None:
    """Write one column's positions, from row `first` on."""
    dtype, stride, gaps, lookup = source[0], source[1], source[3], source[4]
    address = source[2] + first * stride
    if dtype == 0:
        _copy(address, stride, np.float64, 8, into)
    elif dtype == 1:
        _copy(address, stride, np.float32, 4, into)
    elif dtype == 2:
        _copy(address, stride, np.int64, 8, into)
    elif dtype == 3:
        _copy(address, stride, np.int32, 4, into)
    elif dtype == 4:
        _copy(address, stride, np.int16, 2, into)
    else:
        _copy(address, stride, np.int8, 1, into)
    if lookup:
        for row in range(len(into)):
            into[row] = peek(lookup + 8 * (max(int(into[row]), -1) + 1), np.float64)
    if gaps:
        for row in range(len(into)):
            into[row] = np.nan if peek(gaps + first + row, np.int8) else into[row]


@kernel
def _walk(
    sources: Any,
    block: int,
    offsets: Any,
    lows: Any,
    highs: Any,
    onward: Any,
    start: int,
    size: int,
    rounds: int,
    first: int,
    exits: Any,
) -> None:
    """Indices are unsigned throughout, which spares Numba's test for a negative one."""
    cells = np.empty(len(sources) * block)
    at, rows = np.empty(block, np.uint32), np.empty(block, np.uint32)
    for done in range(0, len(exits), block):
        found = exits[done : done + block]
        for slot in range(len(sources)):
            _gather(sources[slot], first + done, cells[slot * block : slot * block + len(found)])
        walking = np.uint64(len(found))
        for index in range(walking):
            at[index], rows[index] = start, index
        while walking:
            for _ in range(rounds):
                for index in range(walking):
                    step = at[index]
                    value = cells[np.uint64(offsets[step]) + rows[index]]
                    inside = (lows[step] <= value) & (value <= highs[step])
                    at[index] = onward[np.uint64(2) * step + np.uint64(inside)]
            kept = np.uint64(0)
            for index in range(walking):
                step, row = at[index], rows[index]
                found[row] = step - size
                at[kept], rows[kept] = step, row
                kept += np.uint64(step < size)
            walking = kept
