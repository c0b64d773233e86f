"""What `show` and `export` share: the options of a picture, and writing the result."""

import sys
from argparse import ArgumentParser, Namespace
from typing import Any

from rulewood.cli.console import emit, emit_bytes, show_note
from rulewood.cli.options.tables import add_table_options, table_file
from rulewood.errors import RulewoodError
from rulewood.files import require_unread
from rulewood.tree.nodes import Tree


def add_picture_options(parser: ArgumentParser) -> None:
    """Add RULES and what `picture_options` reads."""
    parser.add_argument(
        "rules", metavar="RULES", help="the rule file or its JSON, or - for standard input"
    )
    parser.add_argument(
        "words",
        metavar="NAME=VALUE|FILE",
        nargs="*",
        help="a row whose path a picture highlights, given as to `rulewood explain`",
    )
    add = parser.add_argument_group("pictures").add_argument
    add("--depth", "--max-depth", metavar="N", type=int, help="fold the splits below this depth")
    add("--row", metavar="N", type=int, help="highlight the Nth row of FILE, or of --data")
    add("--title", metavar="TEXT", help="the heading (default: the target's name)")
    add = parser.add_argument_group("figures from data, instead of the counts").add_argument
    add("--data", metavar="DATA", help="a table, with or without outcomes")
    add(
        "--target",
        metavar="COL",
        action="append",
        help="its column of outcomes; for sql, the target to give",
    )
    add(
        "--positive",
        metavar="CLASS",
        help="the outcome, such as bad, that gets the warning colour, or a table's rate and lift",
    )
    add("--weight", metavar="COL", help="its column of row weights")
    add_table_options(parser)


def picture_options(args: Namespace, tree: Tree) -> dict[str, Any]:
    """The options that were given, as `export` takes them."""
    options = {
        "depth": args.depth,
        "title": args.title,
        "data": args.data and table_file(args.data, args),
        "target": args.target[0] if args.target and len(args.target) == 1 else args.target,
        "positive": args.positive,
        "weight": args.weight,
        "row": _row(args, tree) if args.words or args.row is not None else None,
    }
    given = {name: value for name, value in options.items() if value is not None}
    return given | {"on_note": show_note}


def _row(args: Namespace, tree: Tree) -> dict[str, Any]:
    from rulewood.cli.options.given_rows import one_row, table_among

    words, path = args.words, table_among(args.words)
    if args.row is not None and path is None and args.data:
        words = [args.data, *words]
    if args.row is None and path is not None:
        raise RulewoodError(
            f"say what {path} is for: `--row N` highlights one of its rows, "
            f"`--data {path}` takes the figures from it, and `-o {path}` writes to it."
        )
    return one_row(tree, words, args)


def emit_export(result: str | bytes, args: Namespace) -> None:
    """Write text or bytes to the file after `-o`, atomically, or else to standard output."""
    require_unread(args.output, [args.rules, *vars(args).get("words", ())])
    if isinstance(result, str):
        emit(result, args.output)
    elif args.output in (None, "-") and sys.stdout.isatty():
        raise RulewoodError("this format is not text. Name a file for it with `-o`.")
    else:
        emit_bytes(result, args.output)
