"""A table of frequencies as the rows that it stands for."""

from collections.abc import Sequence

import numpy as np
from attrs import evolve

from rulewood.learning.data.training import without_row_ids
from rulewood.learning.data.variables import has_few_whole_values, looks_like_row_id, variable_of
from rulewood.learning.data.weights import counts_in
from rulewood.learning.options import Options, spelt
from rulewood.notes import Note, OnNote
from rulewood.run.labelled import with_targets
from rulewood.table.columns import Column, Table
from rulewood.tree.declarations import Target

_MOST_ROWS, _FEWEST_COPIES = 200_000, 5


def with_rows_repeated(
    table: Table, targets: Sequence[str], features: Sequence[str], options: Options, note: OnNote
) -> tuple[Table, Sequence[str], Options]:
    """Each row as often as `count` says, so that folds can share it out.

    Where that would be too many rows, a copy stands for several. Its count then says how many.
    """
    if options.count is None and (options.weight is None or options.algorithm != "auto"):
        return table, features, options
    table = with_targets(table, [Target(name) for name in targets], note)
    numbers = [variable_of(table.columns[it], False) for it in features]
    numbers = [it for it in numbers if it.column.kind == "number"]
    if options.count is None:
        ids = {it.name for it in numbers if looks_like_row_id(it)}
        if not _holds_frequencies(
            table, targets, [it for it in features if it not in ids], options
        ):
            return table, features, options
        message = (
            f"`{options.weight}` holds whole numbers for distinct rows of categories, so they were "
            f"taken as frequencies, as with {spelt('count', options.weight)}"
        )
        note(Note("frequencies", message, details=options.weight))
        options = evolve(options, count=options.weight, weight=None)
    if len(features) > 1:  # once repeated, no id looks like one
        kept = {it.name for it in without_row_ids(numbers, options, note)}
        features = [it for it in features if it in kept or table.columns[it].kind != "number"]
    return _repeated(table, str(options.count)), features, options


def _holds_frequencies(
    table: Table, targets: Sequence[str], features: Sequence[str], options: Options
) -> bool:
    weights = table.column(str(options.weight), "weight column")
    if weights.kind != "number" or options.weight in features:
        return False
    values = weights.floats()
    if not (np.isfinite(values).all() and 1 < values.max() < 2**53 and values.min() >= 0):
        return False
    columns = [table.columns[name] for name in (*features, *targets)]
    if (values % 1).any() or not all(_is_category(it, options) for it in columns):
        return False
    rows = np.zeros(table.height, np.int64)  # equal for rows that are equal so far
    for column in columns:
        codes = np.unique(column.values, return_inverse=True)[1] + 1
        cells = rows * (table.height + 1) + codes * ~column.missing()
        rows = np.unique(cells, return_inverse=True)[1]
    return bool(rows.max() + 1 == table.height)


def _is_category(column: Column, options: Options) -> bool:
    named = column.name in options.categorical or column.order is not None
    return named or column.kind in ("text", "boolean") or has_few_whole_values(column)


def _repeated(table: Table, name: str) -> Table:
    counts = counts_in(table, name)
    most = _MOST_ROWS if counts.sum() <= _MOST_ROWS else _MOST_ROWS // table.height
    copies = np.minimum(counts, max(most, _FEWEST_COPIES)).astype(np.int64)
    rows = np.repeat(np.arange(table.height), copies)
    each, left_over = np.divmod(counts[rows], copies[rows])
    earlier = np.arange(len(rows)) - (copies.cumsum() - copies)[rows]
    repeated = table.take(rows)
    sizes = evolve(repeated.columns[name], values=each + (earlier < left_over), gaps=None)
    return evolve(repeated, columns={**repeated.columns, name: sizes})
