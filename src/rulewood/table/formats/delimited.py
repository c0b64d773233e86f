"""CSV and TSV. Polars reads the regular blocks; `csv` reads the rest, and finds what is wrong."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice
from operator import call
from typing import Any

import numpy as np
import polars as pl

from rulewood.errors import RulewoodError
from rulewood.kernels import in_parallel
from rulewood.table.cells.plain import are_moderate
from rulewood.table.formats.delimited_blocks import (
    has_leading_zero,
    has_padded_quotes,
    regular_body,
    regular_grid,
)
from rulewood.table.formats.file_bytes import LONGEST_ROW, decoded, line_blocks, not_utf8, whole
from rulewood.table.formats.separators import ALIGNED, find_separator, split_rows
from rulewood.table.layout.grid import Grid, batches_of, wrong_width
from rulewood.table.layout.header import SAMPLE_ROWS, Header, find_header
from rulewood.table.options import TableFile
from rulewood.table.sheet import Batch, Parse, Sheet

_SAMPLE_BYTES = 1 << 17


def delimited_sheet(file: TableFile) -> Sheet:
    """Open a file of separated values."""
    start, done = next(line_blocks(file, _SAMPLE_BYTES), (b"", 1.0))
    count = SAMPLE_ROWS + (file.header_row or 0)
    if done < 1 and start.count(b"\n") < count:
        start, done = next(line_blocks(file, 64 * _SAMPLE_BYTES))
    lines = [
        decoded(line.encode("latin-1"), file, number)
        for number, line in enumerate(islice(_byte_lines(start), 10 * count), 1)
    ]
    if lines and lines[0].count("\0") > len(lines[0]) // 4:
        raise not_utf8(file, 1)
    hint = re.fullmatch(r'"?sep=([\t !#-~])"?\s*', lines[0]) if lines else None  # Excel's
    if hint:
        lines[0] = "\n"
    with _long_cells():
        separator = find_separator(lines[:count], file.separator or (hint and hint[1]), file)
        reader = split_rows(lines, separator)
        records = [(cells, reader.line_num) for cells in islice(reader, count)]
    if _has_row_names_of_r(lines, [len(cells) for cells, _ in records]) and not file.columns:
        records[0][0].insert(0, "")
    header = find_header([cells for cells, _ in records], file)._replace(spaced=" " in separator)
    taken = records[header.position][1] if header.position >= 0 else 0
    if taken and (taken > header.position + 1 or lines[taken - 1].count('"') % 2):
        _require_closed(lines[:taken], separator, header.position + 1, file)
    offset = sum(map(len, islice(_byte_lines(start), taken)))
    body = [cells for cells, _ in records[header.position + 1 :]]
    width = max(len(header.names), *map(len, body[:1]), 0)

    def batches() -> Iterator[Batch]:
        return batches_of(lambda: _grids(file, separator, header, offset, width), header, file)

    def at_once(parse: Parse) -> Batch | None:
        full = [cells for cells in body if len(cells) == width]
        if done == 1 or not full or separator == ALIGNED:
            return None
        dtypes: list[pl.DataType] = [pl.String()] * width
        for place, name in enumerate(header.names):
            sample = pl.Series(name, [cells[place] or None for cells in full], pl.String)
            if name and (numbers := parse(sample)) is not None:
                is_direct = sample.cast(numbers.dtype, strict=False).count() == sample.count()
                dtypes[place] = numbers.dtype if is_direct else dtypes[place]
        grid = _whole_grid(file, separator, header, taken, dtypes)
        return grid and next(batches_of(lambda: [grid], header, file))

    return Sheet(file, header.columns, batches, separator=separator, at_once=at_once)


def _has_row_names_of_r(lines: list[str], widths: list[int]) -> bool:
    """`write.table` starts each row with a quoted name, for which its header has no cell."""
    quoted = all(line.startswith('"') for line in lines if line.strip())
    return quoted and widths[:1] > [1] and set(filter(None, widths[1:])) == {widths[0] + 1}


def _byte_lines(block: bytes) -> Iterable[str]:
    """Lines with any of the three endings, with one character for each byte."""
    return io.TextIOWrapper(io.BytesIO(block), "latin-1", newline="")


@contextmanager
def _long_cells() -> Iterator[None]:
    before = csv.field_size_limit()
    csv.field_size_limit(max(before, 4 * LONGEST_ROW))
    try:
        yield
    finally:
        csv.field_size_limit(before)


def _grids(
    file: TableFile, separator: str, header: Header, offset: int, width: int
) -> Iterator[Grid]:
    row, open_row = header.position + 2, b""
    for block, done in _body(file, offset):
        if open_row and b'"' not in block:
            open_row += block
        else:
            block = open_row + block
            open_row = b""
            grid = None if separator == ALIGNED else regular_grid(block, separator, width)
            if grid is None:
                grid, open_row = _irregular(block, separator, width, row, header, file)
            if len(grid.rows):
                yield grid._replace(rows=grid.rows + row, done=done)
            row += len(grid.rows)
        if open_row and (done == 1 or len(open_row) > LONGEST_ROW):
            raise _unclosed(row, file)


def _whole_grid(
    file: TableFile, separator: str, header: Header, head: int, dtypes: list[pl.DataType]
) -> Grid | None:
    """All that follows the first `head` lines, if Polars parses its numbers with no loss."""
    if not any(dtype.is_numeric() for dtype in dtypes):
        return None
    with whole(file) as (content, source):
        jobs: list[Callable[[], Any]] = [
            lambda: has_leading_zero(content, separator),
            lambda: regular_body(content, source, head, separator, dtypes),
        ]
        has_codes, grid = in_parallel(call, jobs)
    if has_codes or not grid or not all(are_moderate(c) for c in grid.cells if c.dtype.is_float()):
        return None
    return grid._replace(rows=grid.rows + header.position + 2)


def _body(file: TableFile, offset: int) -> Iterator[tuple[bytes, float]]:
    """The blocks from a byte offset on."""
    for block, done in line_blocks(file):
        if len(block) > offset:
            yield block[offset:], done
        offset = max(0, offset - len(block))


def _irregular(
    block: bytes, separator: str, width: int, row: int, header: Header, file: TableFile
) -> tuple[Grid, bytes]:
    """The block as `csv` reads it, and the last row's bytes if they end within quotes."""
    lines = list(io.StringIO(decoded(block, file, row), newline=""))
    reader = split_rows(chain(lines, ["\n"]), separator, has_padded_quotes(block, separator))
    records: list[list[str]] = []
    widths: list[int] = []
    start = 0
    with _long_cells():
        for cells in reader:
            if reader.line_num > len(lines):  # the line that we added, alone or swallowed
                break
            if reader.line_num > start + 1:
                _require_closed(lines[start : reader.line_num], separator, row + len(records), file)
            if len(cells) > width and any(map(str.strip, cells[width:])):
                raise wrong_width(row + len(records), len(cells), header, file)
            widths.append(len(cells))
            records.append(cells if len(cells) == width else (cells + [""] * width)[:width])
            start = reader.line_num
    columns = zip(*records, strict=True) if records else [()] * width
    frame = pl.DataFrame(
        [
            pl.Series(str(n), [c or None for c in cells], pl.String)
            for n, cells in enumerate(columns)
        ]
    )
    grid = Grid(frame, np.arange(len(records)), np.array(widths, np.int64))
    return grid, "".join(lines[start:]).encode()


def _require_closed(lines: list[str], separator: str, row: int, file: TableFile) -> None:
    """Refuse a cell that runs over several lines only because a later quote happens to end it."""
    unpadded = [re.sub(rf'" +(?={re.escape(separator)}|\s*$)', '"', line) for line in lines]
    with suppress(csv.Error), _long_cells():
        list(split_rows(unpadded, separator, strict=True))
        return
    raise _unclosed(row, file)


def _unclosed(row: int, file: TableFile) -> RulewoodError:
    return RulewoodError(
        f"row {row} of {file.name} has an unclosed quote, which would swallow the rows below it. "
        "Close it; a quote that is part of a quoted cell is written twice."
    )
