"""CSV and TSV. Polars reads the regular blocks; `csv` reads the rest, and finds what is wrong."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice
from typing import Any

import numpy as np
import polars as pl

from rulewood.errors import RulewoodError
from rulewood.table.grid import Grid, batches_of, named_columns, too_many_cells
from rulewood.table.header import SAMPLE_ROWS, Header, find_header
from rulewood.table.options import TableFile
from rulewood.table.sheet import FAILURES, Sheet
from rulewood.table.source import LONGEST_ROW, decoded, line_blocks, not_utf8

_SEPARATORS = "\t;,|"  # a tie goes to the one that is rarest within cells


def delimited_sheet(file: TableFile) -> Sheet:
    """Open a file of separated values."""
    start, _ = next(line_blocks(file), (b"", 1.0))
    count = SAMPLE_ROWS + (file.header_row or 0)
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
        separator = file.separator or (hint[1] if hint else _separator(lines[:count]))
        reader = _reader(lines, separator, padded=separator != " ")
        records = [(cells, reader.line_num) for cells in islice(reader, count)]
    header = find_header([cells for cells, _ in records], file)
    taken = records[header.position][1]
    if taken > header.position + 1 or lines[taken - 1].count('"') % 2:
        _require_closed(lines[:taken], separator, header.position + 1, file)
    offset = sum(map(len, islice(_byte_lines(start), taken)))
    width = max(len(cells) for cells, _ in records[header.position : header.position + 2])

    def grids() -> Iterator[Grid]:
        return _grids(file, separator, header, offset, width)

    names = named_columns(header, file)
    return Sheet(file, names, lambda: batches_of(grids(), header, file), separator=separator)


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


def _reader(lines: Iterable[str], separator: str, padded: bool, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=padded, strict=strict)


def _separator(lines: list[str]) -> str:
    """The one that gives the most rows the same width, where that width is not 1."""

    def regularity(separator: str) -> tuple[int, bool]:
        widths = [len(cells) for cells in _reader(filter(str.strip, lines), separator, True)]
        common = Counter(width for width in widths if width > 1).most_common(1)
        width, rows = common[0] if common else (1, 0)
        first = next((other for other in widths if other > 1), 1)
        # Rows that disagree may be faulty, but a separator is in the header and in most of them.
        split = sum(other > 1 for other in widths)
        return rows + split + (widths[:1] > [1]), first == width

    def is_used(separator: str) -> bool:
        holding = [separator in line for line in lines if line.strip()]
        return any(holding[:1]) or 2 * sum(holding) >= len(holding) > 0

    return max(filter(is_used, _SEPARATORS), key=regularity, default=",")


def _grids(
    file: TableFile, separator: str, header: Header, offset: int, width: int
) -> Iterator[Grid]:
    row, open_row = header.position + 2, b""
    for block, done in line_blocks(file):
        block, offset = open_row + block[offset:], 0
        grid, open_row = _regular(block, separator, width, row), b""
        if grid is None:
            grid, open_row = _irregular(block, separator, width, row, header, file)
        row += len(grid.rows)
        if open_row and (done == 1 or len(open_row) > LONGEST_ROW):
            raise _unclosed(row, file)
        if len(grid.rows):
            yield grid._replace(done=done)


def _regular(block: bytes, separator: str, width: int, row: int) -> Grid | None:
    """The block as Polars reads it, if it is plain enough for that to be beyond doubt."""
    if not block or re.search(rb"\r[^\n]", block[: 1 << 16]):
        return None
    codes = np.frombuffer(block, np.uint8)
    quoted = b'"' in block
    if quoted:
        quotes = codes == ord('"')
        spaced = (quotes[1:] & (codes[:-1] == ord(" "))).any()
        if np.count_nonzero(quotes) % 2 or (spaced and _has_padded_quotes(block, separator)):
            return None
    # A first line of our own keeps Polars from judging the width or a compression by the data.
    top = (separator * (width - 1) + "\n").encode() if width > 1 else b"_\n"
    try:
        cells = pl.read_csv(top + block, has_header=False, infer_schema=False, separator=separator)
    except FAILURES:
        return None
    cells = cells[1:]
    widths = np.full(cells.height, width)
    open_ended = cells.to_series(-1).has_nulls()
    if quoted or open_ended:
        ends = np.flatnonzero(codes[:-1] == ord("\n")) + 1
        if len(ends) + 1 != cells.height:
            return None
        if open_ended:
            marks = np.flatnonzero(codes == ord(separator))
            widths = np.diff(np.searchsorted(marks, np.r_[0, ends, len(codes)])) + 1
    return Grid(cells, np.arange(row, row + cells.height), widths)


def _has_padded_quotes(block: bytes, separator: str) -> bool:
    before = re.escape(separator.encode())
    return separator != " " and bool(re.search(rb'(?:^|[\n%s]) +"' % before, block))


def _irregular(
    block: bytes, separator: str, width: int, row: int, header: Header, file: TableFile
) -> tuple[Grid, bytes]:
    """The block as `csv` reads it, and the last row's bytes if they end within quotes."""
    lines = list(io.StringIO(decoded(block, file, row), newline=""))
    reader = _reader(chain(lines, ["\n"]), separator, _has_padded_quotes(block, separator))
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
                raise too_many_cells(row + len(records), len(cells), header, file)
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
    grid = Grid(frame, np.arange(row, row + len(records)), np.array(widths, np.int64))
    return grid, "".join(lines[start:]).encode()


def _require_closed(lines: list[str], separator: str, row: int, file: TableFile) -> None:
    """Refuse a cell that runs over several lines only because a later quote happens to end it."""
    unpadded = [re.sub(rf'" +(?={re.escape(separator)}|\s*$)', '"', line) for line in lines]
    with suppress(csv.Error), _long_cells():
        list(_reader(unpadded, separator, separator != " ", strict=True))
        return
    raise _unclosed(row, file)


def _unclosed(row: int, file: TableFile) -> RulewoodError:
    return RulewoodError(
        f"row {row} of {file.name} has an unclosed quote, which would swallow the rows below it. "
        "Close it; a quote that is part of a quoted cell is written twice."
    )
