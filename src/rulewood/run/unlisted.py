"""Counting the rows whose category the rules never list. A misspelt one is decided in silence."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from rulewood.errors import counted, listing
from rulewood.notes import Note, OnNote
from rulewood.run.cells import shown
from rulewood.run.inputs import rows_outside
from rulewood.table.columns import Column, Table
from rulewood.tree.declarations import Choice
from rulewood.tree.nodes import Tree
from rulewood.tree.schema import Input, schema_of

_EXAMPLES = 3


class Unlisted:
    """A tally over the tables that one tree decides."""

    def __init__(self, tree: Tree) -> None:
        self._inputs = list(filter(_has_open_categories, schema_of(tree).inputs.values()))
        self._rows = 0
        self._per_column: Counter[str] = Counter()
        self._examples: dict[str, list[str]] = {}

    def add(self, table: Table) -> None:
        """Count the rows of a table that comes from `table_for`."""
        anywhere = np.zeros(table.height, bool)
        for expected in self._inputs:
            column = table.columns[expected.name]
            rows = _unlisted_rows(column, expected)
            if rows is not None and rows.any():
                anywhere |= rows
                self._per_column[column.name] += int(rows.sum())
                self._examples.setdefault(column.name, _examples(column, rows))
        self._rows += int(anywhere.sum())

    def report(self, on_note: OnNote) -> None:
        """Give one note, if there were such rows."""
        if self._rows:
            columns = [
                f"{count:,} in `{name}` (such as {', '.join(self._examples[name])})"
                for name, count in self._per_column.most_common()
            ]
            said = (
                f"{counted(self._rows, 'row')} had a category that the rules never list: "
                f"{listing(columns, 5)}. Such a value equals none of the listed ones."
            )
            details = {"rows": self._rows, "columns": dict(self._per_column)}
            on_note(Note("unlisted", said, details=details))


def _has_open_categories(expected: Input) -> bool:
    if not expected.used or not expected.listed or expected.kind == "boolean":
        return False
    return expected.domain.open if isinstance(expected.domain, Choice) else expected.kind == "text"


def _unlisted_rows(column: Column, expected: Input) -> NDArray[np.bool_] | None:
    if column.kind is None:
        return None
    if column.kind == "text":
        listed = frozenset(expected.listed)
        absent = [level not in listed for level in column.levels]
        return np.array([*absent, False])[column.values] if any(absent) else None
    return rows_outside(column, expected.listed)


def _examples(column: Column, rows: NDArray[np.bool_]) -> list[str]:
    stored = np.unique(column.values[rows.nonzero()[0][:1000]])[:_EXAMPLES]
    return [shown(each.item() if np.isinf(each) else column.decode(each))[:40] for each in stored]
