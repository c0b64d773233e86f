"""Rewrite rule files in the standard layout. Their meaning, comments and line ends stay.

examples:
  rulewood fmt policy.rules          rewrite the file, if it needs it
  rulewood fmt --check policies      only say which files in a folder would change
  rulewood fmt --diff policy.rules   only show what would change
  rulewood fmt - < policy.rules      from standard input to standard output

Exit status: 0 fine; 1 a file would change (with --check or --diff); 2 a file is unusable.
"""

import sys
from argparse import ArgumentParser, Namespace
from difflib import unified_diff
from io import StringIO

from rulewood.cli.console import emit, error_text
from rulewood.cli.rule_files import read_rule_text, rule_paths, shown_name
from rulewood.errors import RulewoodError
from rulewood.text.storage import fmt, line_end, with_line_ends


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("rules", nargs="+", metavar="RULES", help="rule files or folders; - is standard input")
    add("--check", action="store_true", help="change nothing; exit with 1 if a file would change")
    add("--diff", action="store_true", help="as --check, and print the changes as a patch")


def run(args: Namespace) -> int:
    return max([_format(it, args.check or args.diff, args.diff) for it in rule_paths(args.rules)])


def _patch(name: str, *texts: str) -> str:
    old, new = (StringIO(text, newline="\n").readlines() for text in texts)
    lines = unified_diff(old, new, name, name)
    return "".join(
        it if it[-1] == "\n" else f"{it}\n\\ No newline at end of file\n" for it in lines
    )


def _format(path: str, check: bool, diff: bool) -> int:
    name = shown_name(path)
    try:
        text = read_rule_text(path)
        formatted = with_line_ends(fmt(text, name), line_end(text))
        if path == "-" and not check:
            emit(formatted)
        elif formatted != text and check:
            emit(_patch(name, text, formatted) if diff else f"would reformat {name}\n")
            return 1
        elif formatted != text:
            emit(formatted, path)
            print(f"reformatted {name}", file=sys.stderr)
    except RulewoodError as error:  # the other files are still worth formatting
        print(error_text(error), file=sys.stderr)
        return 2
    return 0
