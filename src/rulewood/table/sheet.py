"""What every file format gives: named columns of cells as they were saved, in batches."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl
from attrs import frozen
from numpy.typing import NDArray

from rulewood.errors import RulewoodError
from rulewood.notes import Note
from rulewood.table.options import TableFile
from rulewood.tree.values import Kind

FAILURES = (pl.exceptions.PolarsError, pl.exceptions.PanicException)


@frozen(eq=False)
class Batch:
    """Some rows of a file. `rows` has their numbers as a spreadsheet shows them.

    `done` is the share of the file that has been read. `aside` marks rows that are no cases, such
    as totals, and `notes` says what was left out or padded.
    """

    cells: pl.DataFrame
    rows: NDArray[np.int64]
    done: float = 1.0
    aside: NDArray[np.bool_] | None = None
    notes: tuple[Note, ...] = ()

    def cases(self) -> "Batch":
        """Without the rows that are set aside."""
        if self.aside is None:
            return self
        return Batch(self.cells.filter(~self.aside), self.rows[~self.aside], self.done)


class NotPlain(Exception):
    """Raised by a shortcut's batches where the file is not as regular as its first rows."""


@frozen(eq=False)
class Shortcut:
    """The text of a file's first rows, and its batches with some columns parsed as numbers."""

    sample: pl.DataFrame
    batches: Callable[[Mapping[str, pl.DataType]], Iterator[Batch]]


@frozen(eq=False)
class Sheet:
    """An open table. Each call of `batches` starts again, and gives one batch at least.

    `guessed(name)` is the kinds that a column's text may stand for, as the format has no such type.
    """

    file: TableFile
    names: tuple[str, ...]
    batches: Callable[[], Iterator[Batch]]
    guessed: Callable[[str], tuple[Kind, ...]] = lambda name: ("boolean", "number", "date")
    separator: str | None = None
    row_word: str = "row"
    shortcut: Shortcut | None = None

    def place(self, row: Any) -> str:
        """A row as people see it: `row 7 of loans.csv`."""
        return f"{self.row_word} {row} of {self.file.name}"


def no_rows(file: TableFile, has_header: bool = False) -> RulewoodError:
    """The refusal of a file without data."""
    what = "has no rows below its header" if has_header else "is empty: it has no rows"
    return RulewoodError(f"{file.name} {what}. A table needs column names and at least one row.")


def cause(error: BaseException) -> str:
    """The first line of a library's message."""
    return str(error).strip().partition("\n")[0][:200].rstrip(".")
