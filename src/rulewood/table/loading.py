"""Any kind of `data` as a `Table`."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from attrs import evolve, frozen

from rulewood.errors import RulewoodError
from rulewood.notes import Note, OnNote, notifier
from rulewood.table.cells.looks import commonest_kind
from rulewood.table.columns import MOST_CATEGORIES, Column, Table
from rulewood.table.frames.from_any import frame_table
from rulewood.table.options import TableFile
from rulewood.tree.schema import Input

if TYPE_CHECKING:
    from rulewood.table.sheet import Sheet

_FEW = 12
# Bare digits are text only on purpose, as codes; and `10-19` is a band.
_UNREAD = {
    "number": re.compile(r"\d*\D"),
    "date": re.compile(r"(\d{4}|\d\d?)\D(\d\d?|[A-Za-z]{3,9})\D\d"),
}


@frozen(eq=False)
class _OpenFile:
    sheet: "Sheet"


def with_header(data: Any, columns: Iterable[Any] | None) -> tuple[Any, tuple[str, ...]]:
    """A file, which `load_table` then need not open again, and its names. Other data has none."""
    if isinstance(data, str | os.PathLike | TableFile):
        from rulewood.table.formats.opening import open_sheet

        file = data if isinstance(data, TableFile) else TableFile(data)
        data = _OpenFile(open_sheet(file if columns is None else evolve(file, columns=columns)))
    return data, data.sheet.names if isinstance(data, _OpenFile) else ()


def load_table(
    data: Any,
    *,
    columns: Iterable[Any] | None = None,
    inputs: Mapping[str, Input] | None = None,
    only: Collection[str] | None = None,
    skip: Collection[str] = (),
    categorical: Collection[str] = (),
    targets: Collection[str] = (),
    every_row: bool = False,
    on_note: OnNote | None = None,
) -> Table:
    """The columns of `data` that are in `only` and not in `skip`; absent names are no error.

    `columns` names the columns of data that has no names. Data in memory keeps its own types, and
    a `Table` passes through. The other options concern files:

    - `inputs`: the types and values that a tree expects, which then decide how cells are read.
    - `categorical`: columns that are never refused for what they hold. They are numbers or dates
      where that is plain, else text.
    - `targets`: a row in which all of these are missing has no say in any column's type. It stays
      in the table, with every cell missing. For every kind of data, naming targets also turns on
      the limit on categories, and leaves out a column without a name.
    - `every_row`: rows without the targets keep their cells, since a budget counts them.
    """
    kept, skipped = None if only is None else frozenset(only), frozenset(skip)

    if targets:
        skipped |= {""}

    def wanted(name: str) -> bool:
        return name not in skipped and (kept is None or name in kept)

    if isinstance(data, Table):
        chosen = {name: column for name, column in data.columns.items() if wanted(name)}
        return evolve(data, columns=chosen, names=data.names or tuple(data.columns))
    data, _ = with_header(data, columns)
    if isinstance(data, _OpenFile):
        from rulewood.table.reading import file_table

        table = file_table(
            data.sheet, wanted, inputs or {}, categorical, targets, notifier(on_note), every_row
        )
    else:
        table = frame_table(data, columns, wanted)
        for name in table.columns if targets and inputs is None else ():
            if name not in categorical:
                _note_unread_values(table.columns[name], notifier(on_note))
    if targets and only is None and "" in table.names:
        said = "left out the column without a name, as row labels. To learn from it, name it."
        notifier(on_note)(Note("unnamed-column", said))
    for column in table.columns.values() if targets else ():
        _require_few_categories(column)
    return table


def _require_few_categories(column: Column) -> None:
    """A row id passes, since the learners look out for those."""
    count = len(column.levels)
    if count > MOST_CATEGORIES and count < np.count_nonzero(column.values >= 0):
        raise RulewoodError(
            f"column `{column.name}` has {count:,} categories, and the limit for learning is "
            f"{MOST_CATEGORIES:,}. Group them, or leave it out (`--ignore`; in Python, `ignore=`)."
        )


def _note_unread_values(column: Column, on_note: OnNote) -> None:
    """pandas leaves `27.5%` and dates as text."""
    if column.kind != "text" or column.order or len(column.levels) <= _FEW:
        return
    sample = [str(level) for level in column.levels[: 4 * _FEW]]
    kind, share = commonest_kind(sample)
    if kind in _UNREAD and share > 0.9 and any(map(_UNREAD[kind].match, sample)):
        said = (
            f"column `{column.name}` is text, so it is taken as {len(column.levels):,} categories, "
            f"but `{sample[0]}` and the others look like {kind}s. Convert it, read the file with "
            "`rw.read_table`, or confirm it with `categorical=`."
        )
        on_note(Note("text-like-values", said, important=True, details=column.name))
