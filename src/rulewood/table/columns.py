"""Typed columns: the one form in which learning and prediction see data."""

from collections.abc import Callable, Mapping
from datetime import date
from typing import Any

import numpy as np
from attrs import evolve, frozen
from numpy.typing import NDArray

from rulewood.errors import RulewoodError, did_you_mean, listing
from rulewood.tree.values import EPOCH, Kind, Value, literal

Place = Callable[[int], str]  # words where the row with an index came from
MOST_COLUMNS = 100_000
MOST_CATEGORIES = 1_000_000


@frozen(eq=False)
class Column:
    """One column. `values` may be a strided or read-only view of the caller's data: never write it.

    - number: floats with NaN for missing, or integers of any width with `gaps` marking missing.
    - date: integer days since 1970-01-01, with `gaps`. A time of day is dropped.
    - text, boolean: integer codes into `levels`, with -1 for missing. Levels may be in any order
      and may include unused ones.

    `kind` is None when the column has no type because every cell is missing (`values` is NaN).
    `order` is the categories of a pandas Categorical or a Polars Enum, whatever their kind.
    With `is_ordered`, they go from the lowest up.
    """

    name: str
    kind: Kind | None
    values: NDArray[Any]
    gaps: NDArray[np.bool_] | None = None
    levels: tuple[Value, ...] = ()
    order: tuple[Value, ...] | None = None
    is_ordered: bool = False

    def missing(self) -> NDArray[np.bool_]:
        """Which rows have no value."""
        if self.kind in ("text", "boolean"):
            return self.values < 0
        if self.values.dtype.kind == "f":
            return np.isnan(self.values)
        return np.zeros(len(self.values), bool) if self.gaps is None else self.gaps

    def floats(self) -> NDArray[np.float64]:
        """Numbers or days as float64, with NaN for missing; a copy only where one is needed."""
        widened = self.values.astype(np.float64, copy=False)
        return widened if self.gaps is None else np.where(self.gaps, np.nan, widened)

    def decode(self, stored: Any) -> Value:
        """The literal that one entry of `values` stands for."""
        if self.kind in ("text", "boolean"):
            return self.levels[stored]
        if self.kind != "date":
            return literal(stored)
        if not 1 <= int(stored) + EPOCH <= date.max.toordinal():
            raise RulewoodError(
                f"column `{self.name}` holds the date {np.datetime64(int(stored), 'D')}, but rules "
                "have only the years 1 to 9999. Correct it, or make it missing."
            )
        return date.fromordinal(int(stored) + EPOCH)

    def take(self, rows: NDArray[Any]) -> "Column":
        """The rows picked by a mask or by indices."""
        gaps = None if self.gaps is None else self.gaps[rows]
        return Column(
            self.name, self.kind, self.values[rows], gaps, self.levels, self.order, self.is_ordered
        )


def empty_column(name: str, height: int) -> Column:
    """A column in which every cell is missing."""
    return Column(name, None, np.full(height, np.nan))


def frame_place(index: int) -> str:
    """A row of data in memory, for people who count from 1 and programs that count from 0."""
    return f"row {index + 1} (index {index})"


@frozen(eq=False)
class Table:
    """Columns by name, in the order of the data. Derive others with `take` or `attrs.evolve`.

    `names` is all of the data's column names, those that were not converted included.
    `place(index)` words where a row came from, such as `row 7 of loans.csv`.
    """

    columns: Mapping[str, Column]
    height: int
    names: tuple[str, ...] = ()
    place: Place = frame_place

    def column(self, name: str, role: str = "column") -> Column:
        """The named column, or a refusal that says what the data does have."""
        if name not in self.columns:
            known = [other for other in self.names or self.columns if other not in (name, "")]
            raise RulewoodError(
                f"the data has no {role} `{name}`.{did_you_mean(name, known)} "
                f"Its columns are: {listing(known, 12) or 'none'}."
            )
        return self.columns[name]

    def take(self, rows: NDArray[Any]) -> "Table":
        """The rows picked by a mask or by indices. They remember their places."""
        place = self.place

        def original_place(index: int) -> str:
            return place(int((np.flatnonzero(rows) if rows.dtype == bool else rows)[index]))

        return evolve(
            self,
            columns={name: column.take(rows) for name, column in self.columns.items()},
            height=int(rows.sum()) if rows.dtype == bool else len(rows),
            place=original_place,
        )
