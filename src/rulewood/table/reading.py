"""Table files as typed frames and tables, whole or in batches."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import reduce
from operator import or_
from typing import Any

import numpy as np
import polars as pl
from attrs import evolve, fields_dict
from toolz import valmap

from rulewood.errors import RulewoodError, did_you_mean, listing, require_known
from rulewood.files import StrPath
from rulewood.notes import Note, OnNote, notifier
from rulewood.table.cells.levels import distinct
from rulewood.table.cells.notations import markers
from rulewood.table.cells.numbers import may_be_serial_dates
from rulewood.table.cells.reader import CellReader
from rulewood.table.columns import Column, Place, Table
from rulewood.table.formats.opening import open_sheet
from rulewood.table.frames.from_any import Wanted
from rulewood.table.frames.from_polars import polars_column
from rulewood.table.gathering import each_column, gathered
from rulewood.table.options import TableFile
from rulewood.table.sheet import Batch, Sheet, frame_of, renamed
from rulewood.tree.schema import Input
from rulewood.tree.values import lookalike_key


def read_table(
    path: StrPath | TableFile,
    *,
    categorical: str | Collection[str] = (),
    ignore: str | Collection[str] = (),
    on_note: OnNote | None = None,
    **options: Any,
) -> pl.DataFrame:
    """Read a table file of any format into a typed Polars frame; `-` is standard input.

    `categorical` names columns that are taken whatever they hold, and `ignore` those to leave out.
    The options are `format`, `sheet`, `encoding`, `separator`, `header_row`, `columns`, `decimal`,
    `date_order`, `latest_year`, `ignore_units`, `missing_values` and `letter_case`.
    """
    known = [name for name, field in fields_dict(TableFile).items() if field.kw_only]
    require_known(read_table, options, known)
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
    return frame_of(columns)


def _names(names: Any) -> list[Any]:
    if names is None:
        return []
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]


def file_table(
    sheet: Sheet,
    wanted: Wanted,
    inputs: Mapping[str, Input],
    categorical: Collection[str],
    targets: Collection[str],
    on_note: OnNote,
    every_row: bool,
) -> Table:
    """The wanted columns of a file, as `load_table` describes."""
    on_note = _once(on_note)
    asked = [*inputs, *targets]
    keys = set(map(lookalike_key, asked))
    if sheet.narrowed:
        sheet = sheet.narrowed(lambda name: wanted(name) or lookalike_key(name) in keys)
    sheet = _renamed(sheet, asked, on_note)
    names = [name for name in sheet.names if wanted(name)]
    needed = () if every_row else targets
    columns, rows = _read_whole(sheet, names, inputs, categorical, needed, on_note)
    return _table(sheet, columns, rows)


def table_batches(
    sheet: Sheet, inputs: Mapping[str, Input], on_note: OnNote
) -> Iterator[tuple[Batch, Table]]:
    """Each batch as it was saved, with a table of the inputs in its cases. Memory stays bounded."""
    on_note = _once(on_note)
    named = _renamed(sheet, list(inputs), on_note)
    original = dict(zip(named.names, sheet.names, strict=True))
    inputs = {n: _with_kind(named, inputs[n]) for n in named.names if n in inputs}
    reader = CellReader(named, inputs, (), on_note, streaming=True)
    for batch in sheet.batches():
        for note in batch.notes:
            on_note(note)
        cases = batch.cases()
        place = _place(sheet, cases.rows)
        columns = [reader.typed(cases.cells[original[name]].alias(name), place) for name in inputs]
        yield batch, _table(named, columns, cases.rows)


def one_cell(text: str, expected: Input, file: TableFile, on_note: OnNote) -> Column:
    """A column of one row, read as if a file held it."""
    batch = Batch(pl.DataFrame({expected.name: [text]}), np.ones(1, np.int64))
    sheet = Sheet(file, (expected.name,), lambda: iter([batch]))
    ((_, table),) = table_batches(sheet, {expected.name: expected}, on_note)
    return table.column(expected.name)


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
    known = set(asked)
    absent = known.difference(sheet.names)
    if not absent:
        return sheet
    spare: dict[str, list[str]] = {}
    for name in sheet.names:
        if name not in known:
            spare.setdefault(lookalike_key(name), []).append(name)
    found = {name: spare.get(lookalike_key(name), []) for name in asked if name in absent}
    new = {headers[0]: name for name, headers in found.items() if len(headers) == 1}
    if not new:
        return sheet
    shown = listing(f"`{header}` as `{name}`" for header, name in new.items())
    on_note(Note("headers", f"in the header of {sheet.file.name}, took {shown}."))
    return renamed(sheet, new)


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
        if kinds - {None} and not sheet.guessed(name):  # the format gives a column one type
            break
    return evolve(expected, kind=kinds.pop() if len(kinds) == 1 else "text")


def _place(sheet: Sheet, rows: Any) -> Place:
    return lambda index: sheet.place(rows[index])


def _table(sheet: Sheet, columns: list[pl.Series], rows: Any) -> Table:
    place = _place(sheet, rows)
    converted = each_column(lambda series: polars_column(series.name, series, place), columns)
    return Table({column.name: column for column in converted}, len(rows), sheet.names, place)


def _read_whole(
    sheet: Sheet,
    names: list[str],
    inputs: Mapping[str, Input],
    categorical: Collection[str],
    targets: Collection[str],
    on_note: OnNote,
) -> tuple[list[pl.Series], Any]:
    reader = CellReader(sheet, inputs, categorical, on_note)
    cells, rows = gathered(sheet, names, reader, on_note)
    place = _place(sheet, rows)
    typed = {name: reader.typed(cells[name], place) for name in names if name in targets}
    if typed and len(typed) == len(set(targets)):
        labelled = reduce(or_, (column.is_not_null() for column in typed.values()))
        if not labelled.all():
            kept = pl.int_range(len(rows), eager=True).set(~labelled, None)
            typed, cells = (valmap(lambda c: c.gather(kept), part) for part in (typed, cells))
    typed |= {n: cells[n] for n in names if n not in typed and reader.needs_no_typing(cells[n])}
    texts = [cells[n] for n in names if n not in typed and cells[n].dtype == pl.String]
    raws = {raw.name: raw for raw in each_column(distinct, texts)}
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
