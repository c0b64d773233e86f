"""Merge two edits of one rule file, by what the rules mean.

Edits to different rules merge, wherever they are. It is a conflict when the sides change one thing
differently, or when their edits together kill a rule, break an assert or make an error. Then the
result has git's markers around what is in dispute.

examples:
  rulewood merge base.rules ours.rules theirs.rules -o merged.rules
  rulewood merge v1:loans.rules main:loans.rules topic:loans.rules

`rulewood git-setup` makes git run this. Exit status: 0 merged; 1 conflicts; 2 unusable input.
"""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from rulewood.cli.console import add_output, emit_bytes, show_note
from rulewood.cli.git.process import git
from rulewood.cli.rule_files import read_version_text, shown_name
from rulewood.errors import RulewoodError, counted
from rulewood.notes import Note
from rulewood.reason.merge import STYLES, VERSION_NAMES, Copy, Markers, MergeConflict, merge_copies
from rulewood.text.diagnostics import RuleSyntaxError
from rulewood.text.parser import parse
from rulewood.text.storage import line_end, line_end_in, with_line_ends

_LONGEST_MARKER = 1000


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("base", metavar="BASE", help="the version that both sides started from")
    add("ours", metavar="OURS", help="one side: a file, REVISION:PATH, or - for standard input")
    add("theirs", metavar="THEIRS", help="the other side")
    add_output(parser, "RULES")
    add("--marker-size", metavar="N", type=int, default=7, help="length of markers (default: 7)")
    add(
        "--conflict-style",
        choices=STYLES,
        help="diff3 and zdiff3 show the base too (default: git's merge.conflictStyle, or merge)",
    )
    add("--path", metavar="PATH", help="what messages call the file, when the three are copies")


def run(args: Namespace) -> int:
    words = [args.base, args.ours, args.theirs]
    if not 0 < args.marker_size <= _LONGEST_MARKER:
        raise RulewoodError(f"--marker-size must be from 1 to {_LONGEST_MARKER:,}; git uses 7.")
    copies = [
        _read(word, f"{args.path} ({version})" if args.path else shown_name(word))
        for word, version in zip(words, VERSION_NAMES, strict=True)
    ]
    output = None if args.output == "-" else args.output
    name, end = args.path or output or "<merge>", _line_end(copies, output)
    markers = Markers(args.marker_size, style=args.conflict_style or _configured_style())

    def on_note(note: Note) -> None:
        place = f"{args.path}: " if args.path else ""
        show_note(Note(note.code, place + note.message, note.important))

    try:
        _write(merge_copies(copies, markers, name, on_note), end, output)
    except MergeConflict as conflict:
        _write(conflict.text, end, output)
        print(
            f"{conflict}\n\n{name}: {counted(len(conflict.conflicts), 'conflict')}. Settle what is "
            "between the markers, then run `rulewood check`.",
            file=sys.stderr,
        )
        return 1
    return 0


def _configured_style() -> str:
    style = git("config", "--get", "merge.conflictStyle").text
    return style if style in STYLES else "merge"


def _line_end(copies: Sequence[Copy], output: str | None) -> str:
    """That of the file that is replaced, or else of ours, unless their side changed it."""
    base, ours, theirs = (copy.text for copy in copies)
    before = line_end(base, line_end(theirs))
    after = line_end(theirs, before)
    return after if after != before else line_end_in(output, line_end(ours, after))


def _read(word: str, name: str) -> Copy:
    try:
        text = read_version_text(word)
    except RuleSyntaxError:
        if not os.path.isfile(word):
            raise
        raw = Path(word).read_bytes().decode(errors="surrogateescape")
        return Copy(raw, RulewoodError(f"{name} is not UTF-8 text; save it again as UTF-8"))
    try:
        return Copy(text, parse(text, name))
    except RulewoodError as error:
        return Copy(text, error)


def _write(text: str, end: str, output: str | None) -> None:
    """Bytes that were not UTF-8 go out as they came."""
    emit_bytes(with_line_ends(text, end).encode(errors="surrogateescape"), output)
