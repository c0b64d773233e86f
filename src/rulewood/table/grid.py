"""From the grid of a CSV file or a worksheet to batches: spare columns, blank rows and totals."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulewood.errors import RulewoodError, counted, listing
from rulewood.notes import Note
from rulewood.table.asides import (
    CLOSING_ROWS,
    SUBTOTALS,
    body_height,
    row_texts,
    starts_with_units,
    totals_label,
)
from rulewood.table.frames import checked_header
from rulewood.table.header import Header
from rulewood.table.options import TableFile, option
from rulewood.table.sheet import Batch, no_rows


class Grid(NamedTuple):
    """Rows below the header, as text. `widths` has how many cells each row really had."""

    cells: pl.DataFrame
    rows: NDArray[np.int64]
    widths: NDArray[np.int64]
    done: float = 1.0


def named_columns(header: Header, file: TableFile) -> tuple[str, ...]:
    """The header's names, without its gaps."""
    owner = f"the header in row {header.position + 1} of {file.name}"
    checked_header((name or f"\0{place}" for place, name in enumerate(header.names)), owner)
    return tuple(filter(None, header.names))


def too_many_cells(row: int, count: int, header: Header, file: TableFile) -> RulewoodError:
    """The refusal of a row that is longer than the header."""
    return RulewoodError(
        f"row {row} of {file.name} has too many cells: {count}, where the header in row "
        f"{header.position + 1} has {len(header.names)}. Put quotes around a cell that holds the "
        f"separator. If the column names are in another row, say {option('header_row', 'N')}."
    )


def batches_of(grids: Iterable[Grid], header: Header, file: TableFile) -> Iterator[Batch]:
    """The grids' named columns. The last batch has all of the table's closing rows."""
    held, seen = None, False
    for grid in grids:
        grid = grid._replace(cells=_named(grid, header, file))
        if held is None:
            held = grid
        elif len(grid.rows) < len(held.rows) // 8 or not _filled_height(grid.cells):
            rows, widths = np.append(held.rows, grid.rows), np.append(held.widths, grid.widths)
            held = Grid(pl.concat([held.cells, grid.cells]), rows, widths, grid.done)
        else:
            yield _batch(held, header, file, first=not seen, last=False)
            held, seen = grid, True
    if held is None or not (seen or _filled_height(held.cells)):
        raise no_rows(file, has_header=True)
    yield _batch(held, header, file, first=not seen, last=True)


def _filled(cells: pl.DataFrame) -> NDArray[np.bool_]:
    """Which cells hold more than spaces, as rows by columns."""
    flat = pl.concat(cells.cast(pl.String).get_columns()).str.contains(r"\S").fill_null(False)
    return flat.to_numpy().reshape(cells.width, cells.height).T


def _filled_height(cells: pl.DataFrame) -> int:
    """The height without the blank rows at the end."""
    if cells.height and any(row_texts(cells, -1)):
        return cells.height
    for start in max(0, cells.height - CLOSING_ROWS), 0:
        if len(used := np.flatnonzero(_filled(cells[start:]).any(axis=1))):
            return start + int(used[-1]) + 1
    return 0


def _named(grid: Grid, header: Header, file: TableFile) -> pl.DataFrame:
    named = []
    for place, column in enumerate(grid.cells.get_columns()):
        if place < len(header.names) and header.names[place]:
            named.append(column.alias(header.names[place]))
        elif len(used := column.str.contains(r"\S").arg_true()):
            row = int(grid.rows[used[0]])
            if place >= len(header.names):
                raise too_many_cells(row, place + 1, header, file)
            raise RulewoodError(
                f"column {place + 1} of {file.name} has an empty header in row "
                f"{header.position + 1}, but holds `{column[used[0]][:40]}` in row {row}. Name the "
                "column or delete it (pandas leaves it out with `index=False`). If the column "
                f"names are in another row, say {option('header_row', 'N')}."
            )
    return pl.DataFrame(named)


def _batch(grid: Grid, header: Header, file: TableFile, first: bool, last: bool) -> Batch:
    cells, rows, widths = grid.cells, grid.rows, grid.widths
    notes = []
    if first and header.titled and file.header_row is None:
        said = f"took row {header.position + 1} of {file.name} as the header, under a title."
        notes.append(Note("title-rows", said))
    kept = np.ones(len(rows), bool)
    if last:
        end = _filled_height(cells)
        kept[end:] = False
        if bare := int((widths[end:] > 1).sum()):
            said = f"left out {counted(bare, 'row')} of empty cells at the end of {file.name}."
            notes.append(Note("empty-rows", said))
    # A blank line is no case, unless the table has one column; a line of separators is one.
    if cells.width > 1 and len(narrow := np.flatnonzero(widths <= 1)):
        kept[narrow] &= _filled(cells[narrow]).any(axis=1)
    leading = cells.to_series()
    worded = cells.width > 1 and leading.dtype == pl.String
    marked = leading.is_in([leading.name, *SUBTOTALS]).arg_true() if worded else ()
    aside = np.zeros(len(rows), bool)
    for index in marked:
        if row_texts(cells, index) == tuple(cells.columns):
            kept[index] = False
            said = f"left out row {rows[index]} of {file.name}, which repeats the header."
            notes.append(Note("repeated-header", said))
        else:
            aside[index] = leading[index] in SUBTOTALS and totals_label(cells, index) is not None
    if not kept.all():
        cells, rows, widths, aside = cells.filter(kept), rows[kept], widths[kept], aside[kept]
    if last and cells.width > 1:
        aside[body_height(cells, rows, widths) :] = True
    notes += _aside_notes(cells, rows, aside, file)
    if first and starts_with_units(cells):
        aside[0] = True
        said = f"left out row {rows[0]} of {file.name}, which holds units or dashes, not values."
        notes.append(Note("units-row", said, important=True))
    needed = max(place for place, name in enumerate(header.names, 1) if name)
    if cells.width > 1 and len(short := np.flatnonzero((widths < needed) & ~aside)):
        said = (
            f"row {rows[short[0]]} of {file.name} has {counted(int(widths[short[0]]), 'cell')}, "
            f"where the header has {needed}. The rest of such a row is taken as missing."
        )
        notes.append(Note("short-rows", said, important=True))
    return Batch(cells, rows, grid.done, aside if aside.any() else None, tuple(notes))


def _aside_notes(
    cells: pl.DataFrame, rows: NDArray[np.int64], aside: NDArray[np.bool_], file: TableFile
) -> list[Note]:
    labels = [
        f"row {rows[index]} (`{label[:30]}`)"
        for index in np.flatnonzero(aside).tolist()
        if (label := next(filter(None, row_texts(cells, index)), None))
    ]
    if not labels:
        return []
    said = f"left out {listing(labels, 3)} of {file.name}, as totals or a footnote."
    return [Note("totals-row", said, important=True)]
