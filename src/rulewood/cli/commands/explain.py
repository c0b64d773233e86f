"""Show the tests that a row meets, with its values, and the rule that it reaches.

examples:
  rulewood explain loans.rules age=30 income=2400 amount= "job=part time"
  rulewood explain loans.rules applicants.csv --row 17
  rulewood explain loans.rules applicants.csv --row 17 income=3000    what if
  rulewood explain loans.rules applicant.json

A value is read as `predict` reads a cell, so 1,200.50, 12% and #N/A are understood.
`amount=` or `amount=missing` is a missing value.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any

from rulewood.cli.console import add_json, add_rules, emit_json
from rulewood.cli.options.given_rows import one_row, table_among, table_rows
from rulewood.cli.options.tables import add_table_options
from rulewood.cli.rule_files import read_rules
from rulewood.run.explain import explain
from rulewood.text.mistakes import require_runnable
from rulewood.tree.nodes import Tree


def configure(parser: ArgumentParser) -> None:
    add_rules(parser)
    parser.add_argument(
        "words",
        metavar="NAME=VALUE|FILE",
        nargs="*",
        help="the row's values, which may follow a table or a .json file with one object",
    )
    parser.add_argument(
        "--row", metavar="N", type=int, help="only the table's Nth row of data (default: each row)"
    )
    add_json(parser)
    add_table_options(parser)


def run(args: Namespace) -> int:
    tree = read_rules(args.rules)
    require_runnable(tree)
    if args.row is None and len(args.words) == 1 and (table := table_among(args.words)):
        return _show_each(tree, table_rows(tree, table, args), args.json)
    explanation = explain(tree, one_row(tree, args.words, args))
    if args.json:
        emit_json(explanation.as_dict())
    else:
        print(explanation)
    return 0


def _show_each(tree: Tree, rows: Iterator[tuple[str, dict[str, Any]]], as_json: bool) -> int:
    if as_json:
        emit_json([explain(tree, row).as_dict() for _, row in rows])
    else:
        for index, (place, row) in enumerate(rows):
            print("\n" * bool(index) + f"{place}:\n{explain(tree, row)}")
    return 0
