"""Data as a tree needs it: loaded, and checked against the declarations."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from attrs import evolve
from numpy.typing import NDArray

from rulewood.errors import RulewoodError, counted
from rulewood.notes import OnNote
from rulewood.run.cells import objector
from rulewood.run.ranks import ranks
from rulewood.table.columns import Column, Table, empty_column
from rulewood.table.loading import load_table
from rulewood.text.mistakes import require_runnable, require_unambiguous
from rulewood.tree.declarations import Choice, Range
from rulewood.tree.nodes import Node, Tree, as_tree
from rulewood.tree.schema import Input, schema_of
from rulewood.tree.values import Value, as_number


def table_for(
    tree: Tree | Node,
    data: Any,
    *,
    columns: Sequence[str] | None = None,
    extra: Iterable[str] | bool = (),
    on_note: OnNote | None = None,
) -> Table:
    """The tree's inputs, validated. Holes are allowed.

    `extra` names other columns to keep, or is True for all. `data` may be a `Table` already.
    """
    tree = as_tree(tree)
    return validated(tree, loaded(tree, data, extra, columns=columns, on_note=on_note))


def loaded(
    tree: Tree,
    data: Any,
    extra: Iterable[str] | bool,
    typed: Mapping[str, Input] | None = None,
    **options: Any,
) -> Table:
    """The inputs and the `extra` columns, unchecked. `typed` says how a file's extras are read."""
    require_runnable(tree, holes=True)
    inputs = schema_of(tree).inputs
    only = None if extra is True else [*inputs, *(extra or ())]
    table = load_table(data, inputs={**(typed or {}), **inputs}, only=only, **options)
    if table.height or table.names:
        return table
    return Table({name: empty_column(name, 0) for name in only or inputs}, 0)  # from an empty list


def validated(tree: Tree, table: Table) -> Table:
    """The table, if its columns suit the tree."""
    require_unambiguous(tree, table.names or table.columns)
    inputs = schema_of(tree).inputs
    checked = {
        name: checked_column(table, expected)
        for name, expected in inputs.items()
        if expected.used or name in table.columns
    }
    return evolve(table, columns={**table.columns, **checked})


def checked_column(table: Table, expected: Input) -> Column:
    """An input's column, or a refusal that names the first row at fault."""
    column = table.column(expected.name)
    if (message := column_fault(table, expected)) is not None:
        raise RulewoodError(message)
    return (
        column if expected.kind in (None, column.kind) else empty_column(column.name, table.height)
    )


def column_fault(table: Table, expected: Input) -> str | None:
    """What is wrong with an input's column, which the table has, or None if nothing is."""
    column = table.columns[expected.name]
    faulty = _faulty_rows(column, expected)
    if expected.required:
        faulty = column.missing() if faulty is None else faulty | column.missing()
    if faulty is None or not faulty.any():
        return None
    row, others = int(faulty.argmax()), int(faulty.sum()) - 1
    reason = objector(expected)(cell(column, row))
    also = f" The column has {counted(others, 'more row')} at fault." if others else ""
    return f"{table.place(row)}: `{column.name}` {reason}{also}"


def cell(column: Column, row: int) -> Value | None:
    """One row's plain value, or None if it is missing."""
    if column.take(np.array([row])).missing()[0]:
        return None
    stored = column.values[row]
    return stored.item() if np.isinf(stored) else column.decode(stored)


def _faulty_rows(column: Column, expected: Input) -> NDArray[np.bool_] | None:
    """The rows whose value, though not missing, cannot be this input."""
    domain = expected.domain
    if column.kind is None or expected.kind is None:
        return None
    if column.kind != expected.kind:
        return ~column.missing()
    if column.kind in ("text", "boolean"):
        objection = objector(expected)
        refused = [objection(level) is not None for level in column.levels]
        return np.array([*refused, False])[column.values] if any(refused) else None
    if isinstance(domain, Choice) and not domain.open:
        return rows_outside(column, domain.values)
    if not isinstance(domain, Range) or domain == Range(domain.kind) != Range("integer"):
        return None
    faulty = _beyond(column.values, domain)
    return None if faulty is None else faulty & ~column.missing()


def rows_outside(column: Column, listed: Iterable[Value]) -> NDArray[np.bool_]:
    """The rows whose number or date is none of these."""
    return (ranks(column.values, sorted(map(as_number, listed))) % 2 == 0) & ~column.missing()


def _beyond(values: NDArray[Any], domain: Range) -> NDArray[np.bool_] | None:
    if not len(values):
        return None
    faults = []
    if domain.low is not None and np.fmin.reduce(values).item() < as_number(domain.low):
        faults.append(ranks(values, [as_number(domain.low)]) == 0)
    if domain.high is not None and np.fmax.reduce(values).item() > as_number(domain.high):
        faults.append(ranks(values, [as_number(domain.high)]) == 2)
    if domain.kind == "integer" and values.dtype.kind == "f":
        faults += [np.floor(values) != values, np.isinf(values)]
    return np.logical_or.reduce(faults) if faults else None
