"""Change rules only where new data clearly demands it, and report each edit with its evidence.

With `payoff` and `budget` lines, the aim is the greatest payoff within the budgets; else accuracy.
Named rules, asserts, comments and the rules that still fit all stay as they are.

examples:
  rulewood update loans.rules march.csv -o loans.rules
  rulewood update loans.rules march.csv --add-features region,channel
  rulewood update loans.rules march.csv --add-features all --ignore sex
  rulewood update loans.rules march.csv --unpin R04,R07       these rules' limits may move
  rulewood update loans.rules march.csv --evidence 4          only the clearest edits
"""

import sys
from argparse import ArgumentParser, Namespace
from typing import Any

from rulewood.cli.console import add_json, add_output, add_rules, column_names, emit_json, show_note
from rulewood.cli.options.learning import (
    add_columns,
    add_objective,
    given_options,
    header_of,
    named_columns,
)
from rulewood.cli.options.tables import add_table_options, table_file
from rulewood.cli.progress import progress_bar
from rulewood.cli.rule_files import emit_rules, read_rules
from rulewood.errors import counted
from rulewood.notes import Note
from rulewood.text.printer import to_text
from rulewood.tree.nodes import Tree, decided_leaves, leaves

_HELD = ("pinned", "assert-held")


def configure(parser: ArgumentParser) -> None:
    add_rules(parser)
    add = parser.add_argument
    add("data", metavar="DATA", help="a table with the outcomes, or - for standard input")
    add("--target", metavar="COL", action="append", help="the column of outcomes, if not declared")
    add(
        "--add-features",
        metavar="A,B",
        nargs="?",
        const="all",
        action="append",
        help="let new tests use these columns too; `all`, or no value, admits every column",
    )
    add_columns(parser, "ignore")
    add(
        "--unpin",
        metavar="NAMES",
        action="append",
        help="let the limits of these named rules move, or of `all`; they keep their names",
    )
    add(
        "--evidence",
        metavar="Z",
        type=float,
        help="how many standard errors an edit must gain; more gives fewer edits (2.5)",
    )
    add_objective(parser)
    add_json(parser)
    add_output(parser, "RULES")
    add_table_options(parser)


def run(args: Namespace) -> int:
    from rulewood.learning.update.update import update

    old, data = read_rules(args.rules), table_file(args.data, args)
    options: dict[str, Any] = given_options(args, ("weight", "evidence", "objective"))
    options |= named_columns(args, ("target", "add_features", "ignore"), data)
    if args.add_features == ["all"] and "all" not in header_of(data):
        options["add_features"] = True
    if args.unpin:
        named = [leaf.name for leaf in decided_leaves(old) if leaf.name]
        options["unpin"] = column_names(args.unpin, named)
    notes: list[Note] = []
    with progress_bar("updating") as advance:
        new = update(old, data, **options, on_note=notes.append, on_progress=advance)
    for note in notes:
        if not (args.json and note.code in ("edit", *_HELD)):
            show_note(note)
    if not args.json or args.output not in (None, "-"):
        emit_rules(new, args.output)
    if args.json:
        edits, held = _reported(notes, "edit"), _reported(notes, *_HELD)
        emit_json({"edits": edits, "held_back": held, "rules": to_text(new)})
    else:
        print(_summary(old, new, len(_reported(notes, "edit"))), file=sys.stderr)
    return 0


def _reported(notes: list[Note], *codes: str) -> list[dict[str, Any]]:
    return [
        {"code": note.code, "message": note.message, **note.details}
        for note in notes
        if note.code in codes and isinstance(note.details, dict)
    ]


def _summary(old: Tree, new: Tree, edits: int) -> str:
    if not edits:
        return "made no edit" + ("" if new == old else "; refreshed the counts")
    before, after = len(leaves(old)), len(leaves(new))
    size = counted(after, "leaf", "leaves") + ("" if before == after else f", from {before:,}")
    return f"made {counted(edits, 'edit')}; {size}"
