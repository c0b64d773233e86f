"""Show who gets a different answer: the inputs whose decision or rule name changes.

OLD and NEW are rule files, or git revisions of them. Layout, comments and counts are no change.

examples:
  rulewood diff HEAD:loans.rules loans.rules
  rulewood diff old.rules new.rules --data history.csv --target status --positive bad
  rulewood diff main:loans.rules loans.rules --markdown

Exit status: 0 no difference; 1 decisions, declarations or asserts differ; 2 unusable input.
"""

from argparse import ArgumentParser, Namespace

from rulewood.cli.console import emit, emit_json, show_note
from rulewood.cli.diff_display import MOST_SHOWN, as_json, as_markdown, as_text
from rulewood.cli.revisions import read_version
from rulewood.cli.table_options import add_table_options, table_file
from rulewood.errors import RulewoodError
from rulewood.reason.comparison import Comparison
from rulewood.reason.diff import declaration_changes


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("old", metavar="OLD", help="a rule file, REVISION:PATH, or - for standard input")
    add("new", metavar="NEW", help="the same for the new version")
    add("--data", metavar="DATA", help="count the rows of this table that each change concerns")
    add("--target", metavar="COL", help="the table's column of outcomes")
    add("--positive", metavar="VALUE", help="the outcome whose rate each group gets, such as bad")
    add("--tolerance", metavar="X", type=float, default=0, help="numbers this close are the same")
    add(
        "--limit",
        metavar="N",
        type=int,
        help=f"show the N largest changes; 0 shows all (default: {MOST_SHOWN}; all in JSON)",
    )
    add("--json", action="store_true", help="report as JSON, for programs")
    add("--markdown", action="store_true", help="report as Markdown, for a pull request")
    add_table_options(parser)


def run(args: Namespace) -> int:
    _require_consistent(args)
    old, new = read_version(args.old), read_version(args.new)
    limit = (0 if args.json else MOST_SHOWN) if args.limit is None else args.limit
    comparison, swaps = Comparison(old, new, args.tolerance, abridge=limit > 0), None
    if args.data is not None:
        from rulewood.reason.swaps import count_rows

        data = table_file(args.data, args)
        swaps = count_rows(
            comparison, data, target=args.target, positive=args.positive, on_note=show_note
        )
    if args.json:
        emit_json(as_json(comparison, swaps, limit))
    else:
        emit((as_markdown if args.markdown else as_text)(comparison, swaps, limit))
    return int(bool(comparison.shifts or declaration_changes(old, new)))


def _require_consistent(args: Namespace) -> None:
    if args.json and args.markdown:
        raise RulewoodError("a report has one form. Give --json or --markdown, not both.")
    if args.limit is not None and args.limit < 0:
        raise RulewoodError("--limit cannot be negative. Give 0 to show every change.")
    if (args.target is None) != (args.positive is None) or (args.target and args.data is None):
        raise RulewoodError(
            "a rate needs a table, its column of outcomes and one of them, "
            "as in: --data history.csv --target status --positive bad."
        )
