"""A decision table's cells as text, just as they were drawn."""

import csv
import io
import os
import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from rulewood.errors import RulewoodError
from rulewood.notes import OnNote
from rulewood.table.formats.file_bytes import decoded, first_bytes, line_blocks
from rulewood.table.formats.separators import find_separator, split_rows
from rulewood.table.options import TableFile
from rulewood.text.parser import require_size

Grid = list[list[str]]

_ESCAPED = re.compile(r"^'(?=\s*[-+=@<>－＋＝＠])")  # so that a spreadsheet does not calculate it


def grid_of(data: Any, notify: OnNote) -> Grid:
    """Rows of one width, headings and titles included. Merged cells each have the value."""
    if isinstance(data, str | os.PathLike):
        data = TableFile(data)
    rows = _file_rows(data, notify) if isinstance(data, TableFile) else _frame_rows(data)
    width = max(map(len, rows), default=0)
    return [[*map(_text, row), *[""] * (width - len(row))] for row in rows]


def _file_rows(file: TableFile, notify: OnNote) -> Sequence[Sequence[Any]]:
    if first_bytes(file, 4) in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        from rulewood.table.formats.workbook import drawn_cells

        return drawn_cells(file, notify)
    content = b"".join(block for block, _ in line_blocks(file))
    require_size(len(content), file.name, "a decision table")
    lines = list(io.StringIO(decoded(content, file, 1), newline=""))
    try:
        return list(split_rows(lines, find_separator(lines[:100], file.separator, file)))
    except csv.Error as error:
        raise RulewoodError(f"{file.name} is not CSV: {error}. Save it again.") from None


def _frame_rows(data: Any) -> Sequence[Sequence[Any]]:
    if hasattr(data, "iter_rows"):
        return [data.columns, *data.iter_rows()]
    if hasattr(data, "itertuples"):
        return [list(data), *data.astype(object).where(data.notna(), None).itertuples(index=False)]
    if isinstance(data, Mapping) and all(isinstance(it, list | tuple) for it in data.values()):
        if len({len(it) for it in data.values()}) == 1:
            return [list(data), *zip(*data.values(), strict=True)]
    elif isinstance(data, list | tuple) and all(isinstance(it, Mapping) for it in data):
        names = list(dict.fromkeys(name for row in data for name in row))
        return [names, *([row.get(name) for name in names] for row in data)]
    raise RulewoodError(
        f"this {type(data).__name__} is not a decision table. Give the path of a CSV or xlsx "
        "file, a data frame, a list of dicts, or a dict of equally long lists."
    )


def _text(cell: Any) -> str:
    if isinstance(cell, str):
        return _ESCAPED.sub("", cell) if cell[:1] == "'" else cell
    if cell is None or cell != cell:  # noqa: PLR0124  (NaN)
        return ""
    if isinstance(cell, datetime):
        return str(cell).removesuffix(" 00:00:00")
    return str(cell).lower() if isinstance(cell, bool) else str(cell).removesuffix(".0")
