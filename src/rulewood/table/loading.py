"""Any kind of `data` as a `Table`."""

import os
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from attrs import evolve

from rulewood.notes import OnNote, notifier
from rulewood.table.columns import Table
from rulewood.table.frames import frame_table
from rulewood.table.options import TableFile
from rulewood.tree.schema import Input


def load_table(
    data: Any,
    *,
    columns: Iterable[Any] | None = None,
    inputs: Mapping[str, Input] | None = None,
    only: Collection[str] | None = None,
    skip: Collection[str] = (),
    categorical: Collection[str] = (),
    targets: Collection[str] = (),
    on_note: OnNote | None = None,
) -> Table:
    """The columns of `data` that are in `only` and not in `skip`; absent names are no error.

    Data in memory keeps its own types, and `columns` names its columns if it has no names.
    A `Table` passes through. The other options concern files:

    - `inputs`: the types and values that a tree expects, which then decide how cells are read.
    - `categorical`: columns that are never refused for what they hold. They are numbers or dates
      where that is plain, else text.
    - `targets`: a row in which all of these are missing has no say in any column's type. It stays
      in the table, with every cell missing.

    A file's closing totals row is left out, with a note, whatever its target cell holds.
    """
    kept, skipped = None if only is None else frozenset(only), frozenset(skip)

    def wanted(name: str) -> bool:
        return name not in skipped and (kept is None or name in kept)

    if isinstance(data, Table):
        chosen = {name: column for name, column in data.columns.items() if wanted(name)}
        return evolve(data, columns=chosen, names=data.names or tuple(data.columns))
    if not isinstance(data, str | os.PathLike | TableFile):
        return frame_table(data, columns, wanted)
    from rulewood.table.reading import file_table

    file = data if isinstance(data, TableFile) else TableFile(data)
    return file_table(file, wanted, inputs or {}, categorical, targets, notifier(on_note))
