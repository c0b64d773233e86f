"""What every file format gives: named columns of cells as they were saved, in batches."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl
from attrs import evolve, field, frozen
from numpy.typing import NDArray

from rulewood.errors import RulewoodError, counted, did_you_mean
from rulewood.notes import Note
from rulewood.table.frames.from_any import checked_header
from rulewood.table.options import TableFile
from rulewood.tree.values import Kind, lookalike_key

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


Parse = Callable[[pl.Series], pl.Series | None]


@frozen(eq=False)
class Sheet:
    """An open table. Each call of `batches` starts again, and gives one batch at least.

    `guessed(name)` is the kinds that a column's text may stand for, as the format has no such type.
    `at_once(parse)` is the whole of a large and clean file, or None; where `parse` makes numbers
    of a column's first cells, it has numbers. `labels` has the words for a column's codes.
    `saved(name)` is a column with each cell in the type that a workbook gave it.
    `narrowed(wanted)` is the same file, of which only the wanted columns are ever read.
    """

    file: TableFile
    names: tuple[str, ...]
    batches: Callable[[], Iterator[Batch]]
    guessed: Callable[[str], tuple[Kind, ...]] = lambda name: ("boolean", "number", "date")
    separator: str | None = None
    row_word: str = "row"
    at_once: Callable[[Parse], Batch | None] = lambda parse: None
    labels: Mapping[str, Mapping[Any, str]] = field(factory=dict)
    saved: Callable[[str], pl.Series] | None = None
    narrowed: "Callable[[Callable[[str], bool]], Sheet] | None" = None

    def place(self, row: Any) -> str:
        """A row as people see it: `row 7 of loans.csv`."""
        return f"{self.row_word} {row} of {self.file.name}"


def typed_sheet(
    file: TableFile, names: list[str], batches: Callable[[], Iterator[Batch]], **others: Any
) -> Sheet:
    """The sheet of a format that names its columns and gives them types."""
    sheet = Sheet(
        file, checked_header(names, file.name), batches, **{"guessed": lambda name: (), **others}
    )
    if file.columns:
        require_width(file, len(names))
    return renamed(sheet, dict(zip(names, file.columns, strict=False)))


def renamed(sheet: Sheet, new: Mapping[str, str]) -> Sheet:
    """With new names for some columns."""
    old = {name: before for before, name in new.items()}
    return (
        evolve(
            sheet,
            names=tuple(new.get(name, name) for name in sheet.names),
            batches=lambda: (evolve(b, cells=b.cells.rename(new)) for b in sheet.batches()),
            guessed=lambda name: sheet.guessed(old.get(name, name)),
            at_once=lambda parse: None,
            labels={new.get(name, name): words for name, words in sheet.labels.items()},
        )
        if new
        else sheet
    )


def frame_of(columns: Iterable[pl.Series]) -> pl.DataFrame:
    """From a list, Polars would make up a name for the column that has none."""
    return pl.DataFrame({column.name: column for column in columns})


def require_width(file: TableFile, width: int) -> None:
    """Refuse given names that are not one for each column."""
    if len(checked_header(file.columns, "`--columns`")) != width:
        raise RulewoodError(
            f"`--columns` (`columns=`) has {counted(len(file.columns), 'name')}, but {file.name} "
            f"has {counted(width, 'column')}. Give one name for each."
        )


def no_rows(file: TableFile, has_header: bool = False) -> RulewoodError:
    """The refusal of a file without data."""
    what = "has no rows below its header" if has_header else "is empty: it has no rows"
    return RulewoodError(f"{file.name} {what}. A table needs column names and at least one row.")


def cause(error: BaseException) -> str:
    """The first line of a library's message."""
    return str(error).strip().partition("\n")[0][:200].rstrip(".")


def columns_called(name: str, sheet: Sheet) -> list[str]:
    """The column of this name, or else those that differ from it only by case or width."""
    alike = [it for it in sheet.names if it and lookalike_key(it) == lookalike_key(name)]
    return [name] if name in alike else alike


def no_column(name: str, flag: str, sheet: Sheet) -> RulewoodError:
    """The refusal of an option that names a column which is not there."""
    hint = did_you_mean(name, sheet.names) or " Correct the name."
    return RulewoodError(
        f"`{flag}` names `{name}`, but {sheet.file.name} has no such column.{hint}"
    )
