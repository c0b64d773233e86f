"""The arguments of the commands that set rules beside known outcomes."""

import os
from argparse import ArgumentParser, Namespace
from typing import Any

from attrs import evolve

from rulewood.cli.console import add_rules, column_names
from rulewood.cli.options.tables import table_file
from rulewood.errors import RulewoodError
from rulewood.table.options import TableFile, format_of
from rulewood.tree.nodes import Tree
from rulewood.tree.schema import schema_of


def add_outcome_options(parser: ArgumentParser, blending: str | None = None) -> None:
    """Add RULES, DATA and what `outcome_options` reads. `blending` says what `blend` does."""
    add_rules(parser)
    add = parser.add_argument
    add("data", metavar="DATA", help="a table with the outcomes, or - for standard input")
    add(
        "--target",
        metavar="COL",
        action="append",
        help="the column of outcomes (default: the declared one); one for each target",
    )
    add("--weight", metavar="COL", help="the column of row weights")
    if blending is not None:
        add(
            "--missing",
            choices=("rules", "blend"),
            default="rules",
            help=f"where a test is unknown, rules (the default) takes the else; blend {blending}",
        )


def add_baseline(parser: ArgumentParser) -> None:
    """Add what `baseline_file` reads."""
    add = parser.add_argument
    add("--baseline", metavar="DATA", help="the table that PSI compares with (default: the counts)")
    add("--baseline-sheet", metavar="NAME", help="its sheet, in a workbook")


def baseline_file(args: Namespace) -> TableFile | None:
    """The baseline is read as the data is, but perhaps from another sheet."""
    if args.baseline is None:
        if args.baseline_sheet is not None:
            raise RulewoodError(
                "--baseline-sheet names a sheet. Give its workbook with --baseline."
            )
        return None
    file = table_file(args.baseline, args)
    if args.baseline_sheet is not None:
        return evolve(file, sheet=args.baseline_sheet)
    if args.sheet and os.path.realpath(args.baseline) == os.path.realpath(args.data or ""):
        raise RulewoodError(
            f"the baseline would be the data itself, sheet `{args.sheet}` of {args.baseline}. "
            "Name its sheet with --baseline-sheet."
        )
    return evolve(file, sheet=None) if format_of(args.baseline) not in (None, "xlsx") else file


def target_columns(args: Namespace, tree: Tree) -> list[str] | None:
    """`--target`. Commas separate names only if the rules have more targets than were given."""
    words: list[str] | None = args.target
    return column_names(words) if words and len(schema_of(tree).targets) > len(words) else words


def outcome_options(args: Namespace, tree: Tree) -> dict[str, Any]:
    """The keyword arguments for `score` and `recount`."""
    blending = {"missing": args.missing} if "missing" in args else {}
    return {"target": target_columns(args, tree), "weight": args.weight, **blending}
