"""A long column of few distinct texts as codes, by a kernel that reads Arrow's memory in place.

That is several times as fast as Polars' cast or pandas' `factorize`. Polars gives each text as a
view of 16 bytes: its length and then either the text, if that fits, or its start and where all of
it lies. pandas gives where each text starts in one buffer.
"""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from ctypes import CFUNCTYPE, POINTER, byref, c_char_p, c_int, c_int64, c_void_p
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulewood.kernels import borrowing, compiled, in_parallel, inlined, peek, thread_count

_LEAST_ROWS = 50_000
_WORTH_A_THREAD = 200_000  # rows
_SLOT_BITS = 15
_MOST_TEXTS = 1 << (_SLOT_BITS - 2)
_LONGEST_INLINE = 12  # bytes of text that a view holds itself
_LOW_HALF = 0xFFFFFFFF
_ODD = 0x9E3779B97F4A7C15 - 2**64  # multiplying by it stirs the low bits into the high ones


class Chunk(NamedTuple):
    """Rows from `offset` on, by three addresses. `valid` is 0 if no row is missing."""

    length: int
    offset: int
    valid: int
    entries: int  # each row's view or start
    buffers: int
    has_views: bool


class _Known(NamedTuple):
    """A hash table of `size` texts. Each has two keys, an address and the row where it came."""

    slots: NDArray[np.int16]
    texts: NDArray[np.int64]
    size: int


def text_codes(series: Any) -> tuple[NDArray[np.int32], Any] | None:
    """The codes, -1 for missing, and the levels, of a Polars series or a PyArrow chunked array.

    None if the library had better find them.
    """
    is_worth = len(series) >= _LEAST_ROWS and "numba" in sys.modules
    if not (is_worth and hasattr(series, "__arrow_c_stream__")):
        return None
    with ExitStack() as held:
        chunks = _chunks(series, held)
        found = chunk_codes(chunks) if sum(it.length for it in chunks) == len(series) else None
    take = series.gather if hasattr(series, "gather") else series.take
    return found and (found[0], take(found[1]))


def chunk_codes(chunks: list[Chunk]) -> tuple[NDArray[np.int32], NDArray[np.int64]] | None:
    """The codes, in order of appearance, and the row where each first comes; unless too many."""
    codes = np.empty(height := sum(it.length for it in chunks), np.int32)

    def coded(first: int, last: int, known: _Known) -> _Known | None:
        slots, texts, count = known.slots.copy(), known.texts.copy(), known.size
        for row, chunk in _between(chunks, first, last):
            if (count := compiled(_code)(tuple(chunk), slots, texts, count, row, codes[row:])) < 0:
                return None
        return _Known(slots, texts, count)

    # Most columns show all their texts early on, and the threads' codes then agree.
    threads = max(min(thread_count(), height // _WORTH_A_THREAD), 1)
    ends = np.linspace(min(height, _LEAST_ROWS // 4), height, threads + 1).astype(int).tolist()
    empty = _Known(np.full(1 << _SLOT_BITS, -1, np.int16), np.empty((_MOST_TEXTS, 4), np.int64), 0)
    early = known = coded(0, ends[0], empty)
    if early is None:
        return None
    spans = list(pairwise(ends))
    for span, own in zip(spans, in_parallel(lambda it: coded(*it, early), spans), strict=True):
        if own is None or known is None:
            return None
        if own.size > early.size:
            known = own if known is early else coded(*span, known)
    return known and (codes, known.texts[: known.size, 3].copy())


def _between(chunks: list[Chunk], first: int, last: int) -> Iterator[tuple[int, Chunk]]:
    """The parts of the chunks that hold some rows, each with its first row."""
    row = 0
    for chunk in chunks:
        start, end = max(first, row), min(last, row + chunk.length)
        if start <= end:
            yield start, chunk._replace(length=end - start, offset=chunk.offset + start - row)
        row += chunk.length


class _ArrowArray(ctypes.Structure):
    _fields_ = (
        *((name, c_int64) for name in ("length", "nulls", "offset", "n_buffers", "n_children")),
        ("buffers", POINTER(c_void_p)),
        ("children", c_void_p),
        ("dictionary", c_void_p),
        ("release", CFUNCTYPE(None, c_void_p)),
        ("private_data", c_void_p),
    )


class _ArrowSchema(ctypes.Structure):
    _fields_ = (
        ("format", c_char_p),
        *((name, c_void_p) for name in ("name", "metadata")),
        *((name, c_int64) for name in ("flags", "n_children")),
        *((name, c_void_p) for name in ("children", "dictionary")),
        ("release", CFUNCTYPE(None, c_void_p)),
        ("private_data", c_void_p),
    )


class _ArrowStream(ctypes.Structure):
    _fields_ = tuple((name, CFUNCTYPE(c_int, c_void_p, c_void_p)) for name in ("schema", "next"))


def _chunks(series: Any, held: ExitStack) -> list[Chunk]:
    """None at all, unless the texts are in one of the two layouts."""
    capsule = series.__arrow_c_stream__()
    opener = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)
    address = opener(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"arrow_array_stream")
    stream, schema, chunks = _ArrowStream.from_address(address), _ArrowSchema(), []
    if stream.schema(address, byref(schema)):
        return []
    held.callback(schema.release, byref(schema))
    while schema.format in (b"vu", b"U"):
        if stream.next(address, byref(array := _ArrowArray())) or not array.release:
            break
        held.callback(array.release, byref(array))
        valid, entries = (array.nulls and array.buffers[0]) or 0, array.buffers[1] or 0
        others = ctypes.addressof(array.buffers.contents) + 2 * ctypes.sizeof(c_void_p)
        chunks.append(
            Chunk(array.length, array.offset, valid, entries, others, schema.format == b"vu")
        )
    return chunks


@borrowing
def _code(chunk: Any, slots: Any, texts: Any, count: int, first: int, codes: Any) -> int:
    length, offset, valid, entries, buffers, has_views = chunk
    for row in range(length):
        at = offset + row
        if valid and not peek(valid + (at >> 3), np.uint8) >> (at & 7) & 1:
            codes[row] = -1
            continue
        if has_views:
            head, tail, address = _viewed(entries + 16 * at, buffers)
        else:
            end = peek(entries + 8 * (offset + length), np.int64)
            head, tail, address = _started(entries + 8 * at, peek(buffers, np.int64), end)
        slot = _slot_of(head, tail, address, slots, texts)
        if slots[slot] < 0:
            if count == len(texts):
                return -1
            texts[count, 0], texts[count, 1] = head, tail
            texts[count, 2], texts[count, 3] = address, first + row
            slots[slot] = count
            count += 1
        codes[row] = slots[slot]
    return count


@inlined
def _viewed(view: int, buffers: int) -> tuple[Any, Any, Any]:
    """Two keys, of which the first has the length. With an address, they are only a digest."""
    head, tail = peek(view, np.int64), peek(view + 8, np.int64)
    if head & _LOW_HALF <= _LONGEST_INLINE:
        return head, tail, 0
    address = peek(buffers + 8 * (tail & _LOW_HALF), np.int64) + (tail >> 32)
    return head, _digest(address, head & _LOW_HALF), address


@inlined
def _started(entry: int, buffer: int, end: int) -> tuple[Any, Any, Any]:
    """The same for pandas' layout. Nothing is read beyond the buffer's `end`."""
    start = peek(entry, np.int64)
    size, address = peek(entry + 8, np.int64) - start, buffer + start
    if size >= 8:
        return size, _digest(address, size), address
    if start + 8 <= end:
        return size, peek(address, np.int64) & ((1 << 8 * size) - 1), 0
    tail = np.int64(0)
    for at in range(size):
        tail |= np.int64(peek(address + at, np.uint8)) << 8 * at
    return size, tail, 0


@inlined
def _slot_of(head: int, tail: int, address: int, slots: Any, texts: Any) -> Any:
    """Where a text is in the hash table, or would go."""
    slot = np.uint64(((tail * _ODD) ^ head) * _ODD) >> np.uint64(64 - _SLOT_BITS)
    while slots[slot] >= 0:
        code = np.uint64(slots[slot])
        is_alike = (texts[code, 0] == head) & (texts[code, 1] == tail)
        if is_alike and (not address or _are_equal(address, texts[code, 2], head & _LOW_HALF)):
            break
        slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
    return slot


@inlined
def _digest(address: int, size: int) -> Any:
    digest = peek(address + size - 8, np.int64)
    for at in range(0, size - 8, 8):
        digest = (digest ^ digest >> 32) * _ODD + peek(address + at, np.int64)
    return digest


@inlined
def _are_equal(first: int, second: int, size: int) -> Any:
    unlike = peek(first + size - 8, np.int64) ^ peek(second + size - 8, np.int64)
    for at in range(0, size - 8, 8):
        unlike |= peek(first + at, np.int64) ^ peek(second + at, np.int64)
    return unlike == 0
