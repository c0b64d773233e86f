"""Decide every row of a table. Writes the input's columns as they were, then `prediction`.

    rulewood predict loans.rules applicants.csv
    rulewood predict loans.rules applicants.xlsx --explain --proba -o decided.xlsx
    zcat big.csv.gz | rulewood predict loans.rules - -o decided.parquet

With several targets, there is a column `prediction_TARGET` for each. Any table but a workbook
streams, so it may be larger than memory.
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from rulewood.cli.console import add_output, add_rules, show_note
from rulewood.cli.progress import Advance, progress_bar
from rulewood.cli.rule_files import read_rules
from rulewood.cli.table_options import add_table_options, table_file
from rulewood.errors import RulewoodError
from rulewood.table.options import FORMATS

if TYPE_CHECKING:
    import polars as pl

    from rulewood.table.sheet import Batch, Sheet
    from rulewood.tree.nodes import Tree


def configure(parser: ArgumentParser) -> None:
    add_rules(parser)
    add = parser.add_argument
    add("data", metavar="DATA", help="CSV, TSV, xlsx, Parquet or JSON Lines; - is standard input")
    add_output(parser, "OUT")
    add("--explain", action="store_true", help="add `rule`: the name or line of the rule reached")
    add("--proba", action="store_true", help="add `p_CLASS`: the share of each class")
    add(
        "--missing",
        choices=("rules", "blend"),
        default="rules",
        help="where a test is unknown, follow the rules (the default) or mix branches by counts",
    )
    add("--prefix", default="", metavar="TEXT", help="put this before the added columns' names")
    add("--output-format", choices=FORMATS, help="default: by OUT's extension, or else csv")
    add(
        "--escape-formulas",
        action="store_true",
        help="in CSV, put ' before text that a spreadsheet would calculate",
    )
    add_table_options(parser)


def run(args: Namespace) -> int:
    from rulewood.table.formats import open_sheet
    from rulewood.table.writing import output_format, write_table
    from rulewood.text.mistakes import require_runnable

    form = output_format(args.output, args.output_format)
    tree = read_rules(args.rules)
    require_runnable(tree)
    sheet = open_sheet(table_file(args.data, args))
    with progress_bar("predicting") as advance:
        write_table(
            _decided(tree, sheet, form, args, advance),
            args.output,
            format=form,
            escape_formulas=args.escape_formulas,
            on_note=show_note,
        )
    return 0


def _decided(
    tree: Tree, sheet: Sheet, form: str, args: Namespace, advance: Advance
) -> Iterator[pl.DataFrame]:
    from rulewood.run.inputs import table_for
    from rulewood.run.predict import decide
    from rulewood.table.numbers import numeral_columns
    from rulewood.table.reading import table_batches
    from rulewood.tree.schema import schema_of

    inputs = schema_of(tree).inputs
    numerals = {} if form in ("csv", "tsv") else numeral_columns(sheet, inputs)
    for batch, table in table_batches(sheet, inputs, show_note):
        decisions = decide(tree, table_for(tree, table, on_note=show_note), args.missing)
        added = [c.alias(args.prefix + c.name) for c in _answers(decisions, args)]
        yield _joined(batch, numerals, added, sheet)
        advance(batch.done)


def _answers(decisions: Any, args: Namespace) -> Iterator[pl.Series]:
    import polars as pl

    from rulewood.tree.schema import UNDECLARED_TARGET, schema_of

    tree = decisions.tree
    targets = schema_of(tree).targets
    labels = [""] if len(targets) == 1 else [f"_{target.name}" for target in targets]
    for position, (target, label) in enumerate(zip(targets, labels, strict=True)):
        name = UNDECLARED_TARGET + label if tree.targets else target.name
        outcomes = pl.Series(name, decisions.outcomes(position))
        if target.classes is not None:
            yield _literals(target.classes).gather(outcomes).alias(name)
        elif not decisions.blend and tree.derived(_whole_targets)[position]:
            yield outcomes.cast(pl.Int64)
        else:
            yield outcomes
    if args.explain:
        yield pl.Series("rule", decisions.rules.tolist(), pl.String)
    if args.proba:
        for target, label, shares in zip(targets, labels, decisions.shares, strict=True):
            for value, column in zip(target.classes or (), shares.T, strict=True):
                yield pl.Series(f"p{label}_{_spelt(value)}", column)


def _whole_targets(tree: Tree) -> list[bool]:
    """For each target, whether every leaf is a whole number, to be written without `.0`."""
    from rulewood.tree.nodes import Leaf, leaves

    columns = zip(*(leaf.values for leaf in leaves(tree) if isinstance(leaf, Leaf)), strict=True)
    return [all(type(v) is int and abs(v) < 2**62 for v in values) for values in columns]


def _literals(values: tuple[Any, ...]) -> pl.Series:
    """Classes in their own type if they share one, and else as text."""
    import polars as pl

    types = set(map(type, values))
    if types <= {int, float} and all(abs(value) < 2**53 for value in values):
        return pl.Series(values, dtype=pl.Float64 if float in types else pl.Int64)
    return pl.Series(values if len(types) == 1 and int not in types else [*map(_spelt, values)])


def _spelt(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _joined(
    batch: Batch, numerals: dict[str, pl.DataType], added: list[pl.Series], sheet: Sheet
) -> pl.DataFrame:
    """The batch's cells, then the answers. Rows that are no cases, such as totals, get none."""
    import polars as pl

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
    cells = [c.cast(numerals[c.name]) if c.name in numerals else c for c in batch.cells]
    return pl.DataFrame([*cells, *added])
