"""Blocks of a CSV file that Polars can be trusted with, and quick checks of their bytes."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulewood.table.formats.file_bytes import Bytes
from rulewood.table.layout.grid import Grid
from rulewood.table.sheet import FAILURES

_PIECE = 1 << 17
_ODD = b"\x1f(x\xef\r\n"  # the first bytes of gzip, zstd, zlib, a BOM and a blank line


def regular_grid(block: bytes, separator: str, width: int) -> Grid | None:
    """The block as Polars reads its text, if it is plain enough for that to be beyond doubt.

    Its rows are numbered from 0.
    """
    # Polars judges the width, and whether the bytes are compressed, by the start of a block.
    first, dtypes = block[: block.find(b"\n")], [pl.String()] * width
    if first.count(separator.encode()) == width - 1 and block[0] not in _ODD:
        return regular_body(block, block, 0, separator, dtypes)
    block = (separator * (width - 1) + "\n").encode() + block
    grid = regular_body(block, block, 0, separator, dtypes)
    return grid and Grid(grid.cells[1:], grid.rows[:-1], grid.widths[1:])


def regular_body(
    content: Bytes, source: Any, head: int, separator: str, dtypes: Sequence[pl.DataType]
) -> Grid | None:
    """The same for what follows the first `head` lines. Polars reads the bytes from `source`."""
    if re.search(rb"\r[^\n]", content[: 1 << 17]):
        return None
    lines = _checked_lines(content, separator) if content.find(b'"') >= 0 else None
    if lines == 0:
        return None
    schema = {f"column_{number}": dtype for number, dtype in enumerate(dtypes)}
    try:
        cells = pl.read_csv(
            source, has_header=False, skip_lines=head, schema=schema, separator=separator
        )
    except FAILURES:
        return None
    if lines not in (None, head + cells.height):
        return None
    widths = np.broadcast_to(np.int64(len(dtypes)), cells.height)
    if cells.to_series(-1).has_nulls():  # Polars pads short rows
        widths = _widths(content, separator)[head:]
    rows = np.arange(cells.height)
    return Grid(cells, rows, widths) if len(widths) == len(rows) else None


def _widths(content: Bytes, separator: str) -> NDArray[Any]:
    """One more than the separators in each line."""
    passed, before_ends = 0, [np.zeros(1, np.int64)]
    for codes in _pieces(content, 0):
        separators = np.flatnonzero(codes == ord(separator))
        before_ends.append(passed + separators.searchsorted(np.flatnonzero(codes == ord("\n"))))
        passed += len(separators)
    if content[-1:] != b"\n":
        before_ends.append(np.array([passed]))
    return np.diff(np.concatenate(before_ends)) + 1


def _pieces(block: Bytes, overlap: int) -> Iterator[NDArray[np.uint8]]:
    """A block's bytes in pieces that stay in the processor's cache."""
    codes = np.frombuffer(block, np.uint8)
    return (codes[start : start + _PIECE + overlap] for start in range(0, len(codes), _PIECE))


def _checked_lines(block: Bytes, separator: str) -> int:
    """The number of lines, or 0 if a quote lacks its partner or follows padding."""
    quotes, lines, spaced = 0, int(block[-1:] != b"\n"), False
    for codes in _pieces(block, 1):
        marks = codes == ord('"')
        quotes += int(np.count_nonzero(marks[:_PIECE]))
        lines += int(np.count_nonzero(codes[:_PIECE] == ord("\n")))
        spaced = spaced or bool((marks[1:] & (codes[:-1] == ord(" "))).any())
    return 0 if quotes % 2 or (spaced and has_padded_quotes(block, separator)) else lines


def has_leading_zero(block: Bytes, separator: str) -> bool:
    """Whether a cell may be like `007`, which Polars would read as 7."""
    for codes in _pieces(block, 2):
        before, after = codes[:-2], codes[2:]
        if separator == ",":  # it comes between spaces and digits, which spares two comparisons
            found = (before <= ord(",")) & (after >= ord("0"))
        else:
            found = ((before <= ord('"')) | (before == ord(separator))) & (after - ord("0") < 10)
        found &= codes[1:-1] == ord("0")
        if found.any() and _zero_code(separator).search(codes.tobytes() + b"\n"):
            return True
    return bool(_zero_code(separator).match(b"\n" + block[:64] + b"\n"))


def _zero_code(separator: str) -> re.Pattern[bytes]:
    edge = rb'[\s"%s]' % re.escape(separator.encode())
    return re.compile(rb"%s0[0-9]+%s" % (edge, edge))


def has_padded_quotes(block: Bytes, separator: str) -> bool:
    """Whether spaces come before an opening quote, which Polars then takes as text."""
    before = re.escape(separator.encode())
    return separator != " " and bool(re.search(rb'(?:^|[\n%s]) +"' % before, block))
