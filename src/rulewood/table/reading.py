"""Table files as typed frames and tables, whole or in batches."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import reduce
from itertools import chain
from math import isclose
from operator import or_
from typing import Any

import numpy as np
import polars as pl
from attrs import evolve, fields_dict
from toolz import valmap

from rulewood.errors import RulewoodError, did_you_mean, listing, require_known
from rulewood.files import StrPath
from rulewood.kernels import in_parallel
from rulewood.notes import Note, OnNote, notifier
from rulewood.table.cells import CellReader
from rulewood.table.columns import Table
from rulewood.table.formats import open_sheet
from rulewood.table.frames import Wanted
from rulewood.table.from_polars import polars_column
from rulewood.table.from_python import Place
from rulewood.table.levels import distinct
from rulewood.table.notations import markers
from rulewood.table.numbers import are_moderate, may_be_serial_dates
from rulewood.table.options import TableFile
from rulewood.table.sheet import Batch, NotPlain, Sheet, no_rows
from rulewood.tree.schema import Input
from rulewood.tree.values import EXACT_INTEGERS, lookalike_key

_PARALLEL_ROWS = 20_000


def read_table(
    path: StrPath | TableFile,
    *,
    categorical: str | Collection[str] = (),
    ignore: str | Collection[str] = (),
    on_note: OnNote | None = None,
    **options: Any,
) -> pl.DataFrame:
    """Read CSV, TSV, xlsx, Parquet or JSON Lines into a typed Polars frame; `-` is standard input.

    `categorical` names columns that are taken whatever they hold, and `ignore` those to leave out.
    The options are `format`, `sheet`, `encoding`, `separator`, `header_row`, `decimal`,
    `date_order`, `missing_values` and `letter_case`.
    """
    known = [name for name, field in fields_dict(TableFile).items() if field.kw_only]
    require_known("read_table", options, [*known, "categorical", "ignore", "on_note"])
    sheet = open_sheet(
        evolve(path, **options) if isinstance(path, TableFile) else TableFile(path, **options)
    )
    categorical, ignore = map(_names, (categorical, ignore))
    for name in *categorical, *ignore:
        if name not in sheet.names:
            raise RulewoodError(
                f"{sheet.file.name} has no column `{name}`.{did_you_mean(str(name), sheet.names)} "
                f"Its columns are: {listing(sheet.names, 12)}."
            )
    names = [name for name in sheet.names if name not in ignore]
    columns, _ = _read_whole(sheet, names, {}, categorical, (), _once(notifier(on_note)))
    return pl.DataFrame(columns)


def _names(names: Any) -> list[Any]:
    if names is None:
        return []
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]


def file_table(
    file: TableFile,
    wanted: Wanted,
    inputs: Mapping[str, Input],
    categorical: Collection[str],
    targets: Collection[str],
    on_note: OnNote,
) -> Table:
    """The wanted columns of a file, as `load_table` describes."""
    on_note = _once(on_note)
    sheet = _renamed(open_sheet(file), [*inputs, *targets], on_note)
    names = [name for name in sheet.names if wanted(name)]
    columns, rows = _read_whole(sheet, names, inputs, categorical, targets, on_note)
    return _table(sheet, columns, rows)


def table_batches(
    sheet: Sheet, inputs: Mapping[str, Input], on_note: OnNote
) -> Iterator[tuple[Batch, Table]]:
    """Each batch as it was saved, with a table of the inputs in its cases. Memory stays bounded."""
    on_note = _once(on_note)
    renamed = _renamed(sheet, list(inputs), on_note)
    original = dict(zip(renamed.names, sheet.names, strict=True))
    inputs = {n: _with_kind(renamed, inputs[n]) for n in renamed.names if n in inputs}
    reader = CellReader(renamed, inputs, (), on_note, streaming=True)
    for batch in sheet.batches():
        for note in batch.notes:
            on_note(note)
        cases = batch.cases()
        place = _place(sheet, cases.rows)
        columns = [reader.typed(cases.cells[original[name]].alias(name), place) for name in inputs]
        yield batch, _table(renamed, columns, cases.rows)


def _once(on_note: OnNote) -> OnNote:
    """Pass on one note of each code for each column, however many batches there are."""
    seen = set()

    def first_only(note: Note) -> None:
        key = note.code, note.details
        if key not in seen:
            seen.add(key)
            on_note(note)

    return first_only


def _renamed(sheet: Sheet, asked: list[str], on_note: OnNote) -> Sheet:
    """With the asked names for headers that differ from them only by case or width."""
    absent = set(asked).difference(sheet.names)
    if not absent:
        return sheet
    spare: dict[str, list[str]] = {}
    for name in sheet.names:
        if name not in asked:
            spare.setdefault(lookalike_key(name), []).append(name)
    found = {name: spare.get(lookalike_key(name), []) for name in asked if name in absent}
    new = {headers[0]: name for name, headers in found.items() if len(headers) == 1}
    if not new:
        return sheet
    shown = listing(f"`{header}` as `{name}`" for header, name in new.items())
    on_note(Note("headers", f"in the header of {sheet.file.name}, took {shown}."))
    old = {name: header for header, name in new.items()}
    return evolve(
        sheet,
        names=tuple(new.get(name, name) for name in sheet.names),
        batches=lambda: (evolve(b, cells=b.cells.rename(new)) for b in sheet.batches()),
        guessed=lambda name: sheet.guessed(old.get(name, name)),
        shortcut=None,
    )


def _with_kind(sheet: Sheet, expected: Input) -> Input:
    """Where the rules leave a type open, the whole column decides, since `NA` may be text."""
    if expected.kind is not None:
        return expected
    name, kinds = expected.name, set()
    for batch in sheet.batches():
        cases = batch.cases()
        reader = CellReader(sheet, {name: expected}, (), lambda note: None)
        values = reader.typed(cases.cells[name], _place(sheet, cases.rows))
        if values.dtype != pl.String or not markers(values).all():
            kinds.add(polars_column(name, values, _place(sheet, cases.rows)).kind)
    return evolve(expected, kind=kinds.pop() if len(kinds) == 1 else "text")


def _place(sheet: Sheet, rows: Any) -> Place:
    return lambda index: sheet.place(rows[index])


def _table(sheet: Sheet, columns: list[pl.Series], rows: Any) -> Table:
    place = _place(sheet, rows)
    converted = _each(lambda series: polars_column(series.name, series, place), columns)
    return Table({column.name: column for column in converted}, len(rows), sheet.names, place)


def _each(work: Callable[[pl.Series], Any], columns: list[pl.Series]) -> list[Any]:
    """Work on every column; long ones share the cores."""
    if columns and len(columns[0]) >= _PARALLEL_ROWS:
        return in_parallel(work, columns)
    return [work(column) for column in columns]


def _read_whole(
    sheet: Sheet,
    names: list[str],
    inputs: Mapping[str, Input],
    categorical: Collection[str],
    targets: Collection[str],
    on_note: OnNote,
) -> tuple[list[pl.Series], Any]:
    reader = CellReader(sheet, inputs, categorical, on_note)
    cells, rows = _gathered(sheet, names, reader, on_note)
    place = _place(sheet, rows)
    typed = {name: reader.typed(cells[name], place) for name in names if name in targets}
    if typed and len(typed) == len(set(targets)):
        labelled = reduce(or_, (column.is_not_null() for column in typed.values()))
        if "number" in sheet.guessed(next(iter(typed))) and _ends_in_sums(
            typed.values(), cells.values()
        ):
            labelled = labelled.scatter(len(rows) - 1, False)
            said = f"left out {place(len(rows) - 1)}, whose target is the sum of those above it."
            on_note(Note("sum-row", said, important=True))
        if not labelled.all():
            kept = pl.int_range(len(rows), eager=True).set(~labelled, None)
            typed, cells = (valmap(lambda c: c.gather(kept), part) for part in (typed, cells))
    typed |= {n: cells[n] for n in names if n not in typed and reader.are_plain_ids(cells[n])}
    texts = [cells[n] for n in names if n not in typed and cells[n].dtype == pl.String]
    raws = {raw.name: raw for raw in _each(distinct, texts)}
    columns = [
        typed[n] if n in typed else reader.typed(cells[n], place, raws.get(n)) for n in names
    ]
    for column in columns:
        if column.name not in inputs and sheet.separator and may_be_serial_dates(column):
            said = (
                f"column `{column.name}` is taken as numbers, but they look like a spreadsheet's "
                "serial numbers for dates. If they are, format them as dates and save again."
            )
            on_note(Note("serial-dates", said, important=True, details=column.name))
    return columns, rows


def _ends_in_sums(targets: Iterable[pl.Series], columns: Iterable[pl.Series]) -> bool:
    """Whether the last row is totals without a known label: it has gaps, and sums the targets."""

    def is_summed(target: pl.Series) -> bool:
        if not target.dtype.is_numeric() or not target[-1]:
            return False
        above = target[:-1].cast(pl.Float64)
        return (above > 0).sum() >= 4 and isclose(above.sum(), target[-1], rel_tol=1e-6)

    return all(map(is_summed, targets)) and any(column[-1] is None for column in columns)


def _gathered(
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
        columns = _each(converted, [cases.cells.get_column(name) for name in names])
        return Batch(pl.DataFrame(columns), cases.rows, notes=batch.notes)

    parts = _by_shortcut(sheet, names, reader) or list(map(part, sheet.batches()))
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


def _by_shortcut(sheet: Sheet, names: list[str], reader: CellReader) -> list[Batch] | None:
    """The batches, if the columns that start as plain numbers are that all the way down."""
    if sheet.shortcut is None:
        return None
    starts = (reader.quickly(sheet.shortcut.sample.get_column(name)) for name in names)
    numeric = {start.name: start.dtype for start in starts if start is not None}
    floats = [name for name, dtype in numeric.items() if dtype.is_float()]
    parts = []
    with suppress(NotPlain):
        for batch in sheet.shortcut.batches(numeric) if numeric else ():
            cases = batch.cases()
            if not all(are_moderate(cases.cells.get_column(name)) for name in floats):
                return None
            cells = pl.DataFrame([cases.cells.get_column(name) for name in names])
            parts.append(Batch(cells, cases.rows, notes=batch.notes))
        return parts
    return None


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
