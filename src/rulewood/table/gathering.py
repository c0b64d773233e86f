"""A file's batches, joined into whole columns."""

from collections.abc import Callable
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from rulewood.kernels import in_parallel
from rulewood.notes import OnNote
from rulewood.table.cells.reader import CellReader
from rulewood.table.sheet import Batch, Sheet, frame_of, no_rows
from rulewood.tree.values import EXACT_INTEGERS

_PARALLEL_ROWS = 20_000


def each_column(work: Callable[[pl.Series], Any], columns: list[pl.Series]) -> list[Any]:
    """Work on every column; long ones share the cores."""
    if columns and len(columns[0]) >= _PARALLEL_ROWS:
        return in_parallel(work, columns)
    return [work(column) for column in columns]


def gathered(
    sheet: Sheet, names: list[str], reader: CellReader, on_note: OnNote
) -> tuple[dict[str, pl.Series], Any]:
    """Whole columns and their row numbers. Plain numbers convert early, as text is much larger."""
    worded: set[str] = set()

    def converted(cells: pl.Series) -> pl.Series:
        if cells.name in worded or (numbers := reader.quickly(cells)) is None:
            worded.update([cells.name] if cells.count() else [])
            return cells
        return numbers

    def part(batch: Batch) -> Batch:
        cases = batch.cases()
        columns = each_column(converted, [cases.cells.get_column(name) for name in names])
        return Batch(frame_of(columns), cases.rows, notes=batch.notes)

    wanted = set(names)
    whole = sheet.at_once(lambda cells: reader.quickly(cells) if cells.name in wanted else None)
    parts = list(map(part, [whole] if whole else sheet.batches()))
    for note in chain.from_iterable(batch.notes for batch in parts):
        on_note(note)
    rows = np.concatenate([batch.rows for batch in parts])
    if not len(rows):
        raise no_rows(sheet.file, has_header=True)
    joined = {name: _joined([batch.cells.get_column(name) for batch in parts]) for name in names}
    if again := [name for name, column in joined.items() if column is None]:
        reread = [[b.cases().cells.get_column(name) for name in again] for b in sheet.batches()]
        joined.update(zip(again, map(pl.concat, zip(*reread, strict=True)), strict=True))
    return {name: column for name, column in joined.items() if column is not None}, rows


def _joined(pieces: list[pl.Series]) -> pl.Series | None:
    """One column, or None if early conversions turn out to disagree."""
    dtypes = {piece.dtype for piece in pieces if piece.count()} or {pieces[0].dtype}
    if dtypes == {pl.Int64, pl.Float64} and not any(
        (piece.cast(pl.Float64).abs() >= EXACT_INTEGERS).any() for piece in pieces
    ):
        dtypes = {pl.Float64()}
    if len(dtypes) > 1:
        return None
    (dtype,) = dtypes
    return pl.concat([p if p.dtype == dtype else p.cast(dtype) for p in pieces])
