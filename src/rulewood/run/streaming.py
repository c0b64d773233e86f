"""Deciding a table file batch by batch, so that it may be larger than memory."""

from collections.abc import Callable, Iterator
from typing import Any

import polars as pl

from rulewood.errors import RulewoodError
from rulewood.files import StrPath, require_unread
from rulewood.notes import OnNote, notifier
from rulewood.run.inputs import table_for
from rulewood.run.output_types import OutputType, output_types
from rulewood.run.predict import Decisions, decide
from rulewood.run.unlisted import Unlisted
from rulewood.table.cells.numbers import numeral_columns
from rulewood.table.columns import Table
from rulewood.table.formats.opening import open_sheet
from rulewood.table.formats.writing import format_to_write, require_room, write_table
from rulewood.table.options import TableFile
from rulewood.table.reading import table_batches
from rulewood.table.sheet import Batch, Sheet, frame_of
from rulewood.text.mistakes import require_runnable
from rulewood.tree.nodes import Node, Tree, as_tree
from rulewood.tree.schema import schema_of

_POLARS_TYPES = {"int64": pl.Int64, "float64": pl.Float64, "boolean": pl.Boolean, "date": pl.Date}


def predict_file(
    tree: Tree | Node,
    data: StrPath | TableFile,
    output: StrPath,
    *,
    missing: str = "rules",
    explain: bool = False,
    proba: bool = False,
    prefix: str = "",
    output_format: str | None = None,
    escape_formulas: bool = True,
    on_note: OnNote | None = None,
    on_progress: Callable[[float], object] | None = None,
) -> None:
    """Write the cells of `data` and then the decisions to `output`, as `rulewood predict` does.

    The options are the command's, and `-` is standard input or output. `on_progress` gets the
    share of the file that is done.
    """
    tree, on_note = as_tree(tree), notifier(on_note)
    require_runnable(tree)
    form = format_to_write(output, output_format)
    file = data if isinstance(data, TableFile) else TableFile(data)
    require_unread(output, [file.path])
    sheet = open_sheet(file)
    require_room(form, (batch.cells for batch in sheet.batches()))
    inputs, unlisted = schema_of(tree).inputs, Unlisted(tree)
    numerals = {} if form in ("csv", "tsv") else numeral_columns(sheet, inputs)

    def passed(cells: pl.Series) -> pl.Series:
        """An input column, with as much of its type as the output can hold."""
        if sheet.saved and form not in ("csv", "tsv"):
            saved = sheet.saved(cells.name)
            return saved if form == "xlsx" or saved.dtype != pl.Object else cells
        return cells.cast(numerals[cells.name]) if cells.name in numerals else cells

    def frames() -> Iterator[pl.DataFrame]:
        for batch, table in table_batches(sheet, inputs, on_note):
            decisions = decide(tree, table_for(tree, table, on_note=on_note), missing)
            unlisted.add(decisions.table)
            answers = _answers(decisions, explain, proba, as_text=form != "parquet")
            yield _joined(batch, passed, [c.alias(prefix + c.name) for c in answers], sheet)
            if on_progress:
                on_progress(batch.done)

    write_table(frames(), output, format=form, escape_formulas=escape_formulas)
    unlisted.report(on_note)


def _answers(
    decisions: Decisions, explain: bool, proba: bool, as_text: bool
) -> Iterator[pl.Series]:
    targets = schema_of(decisions.tree).targets
    for position, output in enumerate(output_types(decisions.tree)):
        outcomes = pl.Series(output.name, decisions.outcomes(position))
        if (classes := targets[position].classes) is not None:
            yield _classes(classes, output).extend_constant(None, 1).gather(outcomes)
        elif output.type == "int64" or (as_text and output.whole and not decisions.blend):
            yield _whole_numbers(outcomes, decisions.table)
        else:
            yield outcomes.fill_nan(None)
    if explain:
        yield pl.Series("rule", decisions.rules.tolist(), pl.String)
    if proba:
        counted = schema_of(decisions.tree).counted
        for target, shares in zip(counted, decisions.shares, strict=True):
            label = "" if len(counted) == 1 else f"_{target.name}"
            for value, column in zip(target.classes or (), shares.T, strict=True):
                yield pl.Series(f"p{label}_{_spelt(value)}", column, nan_to_null=True)


def _whole_numbers(numbers: pl.Series, table: Table) -> pl.Series:
    whole = numbers.cast(pl.Int64, strict=False)
    if numbers.dtype.is_float() and len(
        beyond := (whole.is_null() & numbers.is_not_nan()).arg_true()
    ):
        raise RulewoodError(
            f"{table.place(beyond[0])}: the decision is {numbers[beyond[0]]:g}, which a column of "
            "integers cannot hold. Check the row's values, or declare the target a `number`."
        )
    return whole


def _classes(classes: tuple[Any, ...], output: OutputType) -> pl.Series:
    if output.type not in _POLARS_TYPES:
        return pl.Series(output.name, list(map(_spelt, classes)), pl.String)
    values = list(map(float, classes)) if output.type == "float64" else classes
    return pl.Series(output.name, values, _POLARS_TYPES[output.type])


def _spelt(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _joined(
    batch: Batch, passed: Callable[[pl.Series], pl.Series], added: list[pl.Series], sheet: Sheet
) -> pl.DataFrame:
    """The batch's cells, then the answers. Rows that are no cases, such as totals, get none."""
    names = [*sheet.names, *(column.name for column in added)]
    for column in added:
        if names.count(column.name) > 1:
            raise RulewoodError(
                f"{sheet.file.name} already has a column `{column.name}`, which is never "
                "overwritten. Rename it, or give the new columns other names: `--prefix new_`."
            )
    if batch.aside is not None:
        aside = pl.Series(batch.aside)
        cases = ((~aside).cum_sum().cast(pl.Int64) - 1).set(aside, None)
        added = [column.gather(cases) for column in added]
    return frame_of([*map(passed, batch.cells), *added])
