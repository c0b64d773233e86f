"""Show who gets a different answer: the inputs whose decision or rule name changes.

OLD and NEW are rule files, or git revisions of them. Two bare revisions compare every rule file.
Layout, comments and counts are no change. A feature that only has a new name is shown as renamed.

examples:
  rulewood diff HEAD:loans.rules loans.rules
  rulewood diff old.rules new.rules --data history.csv --target status --positive bad
  rulewood diff main HEAD --markdown

Exit status: 0 no difference; 1 decisions, names, declarations or asserts differ, or a file was
added or deleted; 2 unusable input.
"""

import sys
from argparse import ArgumentParser, Namespace
from functools import partial

from rulewood.cli.console import add_json, emit, emit_json, show_note
from rulewood.cli.display.diff import MOST_SHOWN, as_markdown, as_text
from rulewood.cli.display.diff_json import as_json
from rulewood.cli.git.diff_revisions import (
    UNUSABLE,
    FileDiff,
    file_diff,
    files_as_json,
    files_as_markdown,
    files_as_text,
)
from rulewood.cli.git.revisions import are_revisions, changed_files
from rulewood.cli.options.tables import add_table_options, table_file
from rulewood.cli.rule_files import read_rules
from rulewood.errors import RulewoodError, listing
from rulewood.reason.diff.comparison import require_tolerance
from rulewood.reason.diff.diff import RATE_NEEDS, Compared, compare
from rulewood.tree.nodes import Tree


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("old", metavar="OLD", help="a rule file, REVISION:PATH, REVISION, or - for standard input")
    add("new", metavar="NEW", help="the same for the new version")
    add(
        "paths",
        metavar="PATH",
        nargs="*",
        default=[],
        help="with two revisions: only these files or folders",
    )
    add("--data", metavar="DATA", help="count the rows of this table that each change concerns")
    add("--target", metavar="COL", help="its column of outcomes (default: the declared one)")
    add("--positive", metavar="CLASS", help="the outcome whose rate each group gets, such as bad")
    add("--weight", metavar="COL", help="weigh the rows by this column, such as an amount")
    add("--tolerance", metavar="X", type=float, default=0, help="numbers this close are the same")
    add(
        "--limit",
        metavar="N",
        type=int,
        help=f"show the N largest changes; 0 shows all (default: {MOST_SHOWN}; all in JSON)",
    )
    add("--no-renames", action="store_true", help="take every new name for a new feature")
    add_json(parser)
    add("--markdown", action="store_true", help="report as Markdown, for a pull request")
    add_table_options(parser)


def run(args: Namespace) -> int:
    _require_consistent(args)
    limit = (0 if args.json else MOST_SHOWN) if args.limit is None else args.limit
    as_asked = partial(_compared, args, limit)
    if are_revisions(args.old, args.new):
        pairs = list(changed_files(args.old, args.new, args.paths))
        if args.data == "-" and sum(map(all, pairs)) > 1:
            raise RulewoodError(
                "several rule files differ, and standard input can be read only once. "
                "Name the table's file, or one rule file after the two revisions."
            )
        return _report([file_diff(*pair, as_asked) for pair in pairs], args, limit)
    if args.paths:
        raise RulewoodError(
            f"`rulewood diff` compares two files, so it does not take `{args.paths[0]}`. "
            "A table goes after --data, and paths only after two revisions."
        )
    compared = as_asked(read_rules(args.old), read_rules(args.new))
    if args.json:
        emit_json(as_json(*compared, limit))
    else:
        emit((as_markdown if args.markdown else as_text)(*compared, limit))
    return int(compared.differs)


def _compared(args: Namespace, limit: int, old: Tree, new: Tree) -> Compared:
    return compare(
        old,
        new,
        None if args.data is None else table_file(args.data, args),
        tolerance=args.tolerance,
        abridge=limit > 0,
        renames=not args.no_renames,
        target=args.target,
        positive=args.positive,
        weight=args.weight,
        on_note=show_note,
    )


def _report(files: list[FileDiff], args: Namespace, limit: int) -> int:
    if args.json:
        emit_json(files_as_json(files, limit))
    else:
        emit((files_as_markdown if args.markdown else files_as_text)(files, limit))
    if failed := [file.paths[-1] for file in files if file.status == UNUSABLE]:
        print(f"error: cannot compare {listing(failed)}; the report says why.", file=sys.stderr)
    return max([file.status for file in files], default=0)


def _require_consistent(args: Namespace) -> None:
    if args.json and args.markdown:
        raise RulewoodError("a report has one form. Give --json or --markdown, not both.")
    require_tolerance(args.tolerance)
    if args.limit is not None and args.limit < 0:
        raise RulewoodError("--limit cannot be negative. Give 0 to show every change.")
    if args.weight is not None and args.data is None:
        raise RulewoodError("--weight names a column of a table. Give it with --data.")
    if args.data is None and (args.target, args.positive) != (None, None):
        raise RulewoodError(RATE_NEEDS)
