"""Blocks of rows for the kernels, read in place from columns of any type and stride."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulewood.kernels import inlined, numbers_at, peek, prefetch
from rulewood.run.engine.encoding import Positions

_READABLE = tuple(map(np.dtype, ("f8", "f4", "i8", "i4", "i2", "i1")))
_BLOCK_CELLS = 4_000  # so that a block stays in the core's nearest cache
_LINE = 64  # bytes that the cache takes from memory at once
LANES = 12  # rows that are fetched, and that walk, together


class Sources(NamedTuple):
    """Where the columns lie in memory, for `gather` and `fetch`, and how many rows make a block."""

    addresses: NDArray[np.int64]
    lines: NDArray[np.int64]
    block: int
    columns: list[Positions]  # the addresses are good only while these are held


def sources_of(columns: list[Positions]) -> Sources:
    """One or more columns, ready for a kernel."""
    columns = list(map(_readable, columns))
    block = (
        min(max(_BLOCK_CELLS // len(columns), 128), 512) // LANES * LANES
    )  # never a power of two
    addresses = list(map(_source, columns))
    return Sources(np.array(addresses, np.int64), _lines(addresses), block, columns)


def _readable(column: Positions) -> Positions:
    values, gaps, lookup = column
    if values.dtype not in _READABLE:
        values = values.astype(np.float64 if lookup is None else np.int64)
    return Positions(values, None if gaps is None else np.ascontiguousarray(gaps), lookup)


def _source(column: Positions) -> tuple[int, ...]:
    values = column.values
    addresses = [0 if array is None else array.__array_interface__["data"][0] for array in column]
    return (_READABLE.index(values.dtype), values.strides[0], *addresses)


def _lines(sources: list[tuple[int, ...]]) -> NDArray[np.int64]:
    """An address in each line of the cache that the first `LANES` rows take, with its stride."""
    firsts = {address // _LINE: (address, stride) for _, stride, address, *_ in sources}
    lines = {
        (address + row * stride) // _LINE: (address + row * stride, stride)
        for address, stride in firsts.values()
        for row in range(0, LANES, max(_LINE // (abs(stride) or 1), 1))
    }
    return np.array(list(lines.values()), np.int64)


@inlined
def fetch(lines: Any, row: int) -> None:
    """Have `LANES` rows brought from memory meanwhile. It cannot foresee so many columns itself."""
    for at in range(len(lines)):
        prefetch(lines[at, 0] + row * lines[at, 1])


@inlined
def gather(addresses: Any, first: int, count: int, block: int, cells: Any) -> None:
    """Write the positions of `count` rows, from `first` on, to `cells[slot * block + row]`."""
    for slot in range(len(addresses)):
        _gather_column(addresses[slot], first, cells[slot * block : slot * block + count])


@inlined
def column_at(source: Any, first: int, room: Any) -> int:
    """The address of one column's positions, from row `first` on: its own, or that of a copy."""
    if source[0] == 0 and source[1] == 8 and not source[3]:
        return int(source[2] + 8 * first)
    _gather_column(source, first, room)
    return int(np.int64(room.ctypes.data))


@inlined
def _gather_column(source: Any, first: int, into: Any) -> None:
    """Write one column's positions, from row `first` on."""
    dtype, stride, gaps, lookup = source[0], source[1], source[3], source[4]
    address = source[2] + first * stride
    if dtype == 0:
        _copy(address, stride, np.float64, 8, into)
    elif dtype == 1:
        _copy(address, stride, np.float32, 4, into)
    elif dtype == 2:
        _copy_whole(address, stride, np.int64, 8, lookup, into)
    elif dtype == 3:
        _copy_whole(address, stride, np.int32, 4, lookup, into)
    elif dtype == 4:
        _copy_whole(address, stride, np.int16, 2, lookup, into)
    else:
        _copy_whole(address, stride, np.int8, 1, lookup, into)
    if gaps:
        is_gap = numbers_at(gaps + first, np.int8)
        for row in range(len(into)):
            into[row] = np.nan if is_gap[row] else into[row]


@inlined
def _copy_whole(address: int, stride: int, dtype: Any, size: int, lookup: int, into: Any) -> None:
    if not lookup:
        _copy(address, stride, dtype, size, into)
        return
    for row in range(len(into)):
        code = max(peek(address + row * stride, dtype), -1)
        into[row] = peek(lookup + 8 * (code + 1), np.float64)


@inlined
def _copy(address: int, stride: int, dtype: Any, size: int, into: Any) -> None:
    if stride == size:  # a constant stride lets the compiler use vector instructions
        values = numbers_at(address, dtype)
        for row in range(len(into)):
            into[row] = values[row]
    else:
        for row in range(len(into)):
            into[row] = peek(address + row * stride, dtype)
