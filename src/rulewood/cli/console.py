"""What every command writes with: results to standard output, notes to standard error."""

import re
import sys
from argparse import ArgumentParser, BooleanOptionalAction
from collections.abc import Iterable, Sequence

from rulewood.files import replacing, write_text
from rulewood.notes import Note

# As in `--by (by=)`, `--by a (by='a')`, `--by (in Python, by=)` and `(--by; in Python, by=)`.
_KEYWORD = r"(?:in Python, )?`?([a-z_]+)=(?:'[^']*'|[\d.]+)?`?(?: in `rw\.read_table`)?"
_PYTHON_SPELLING = rf" \({_KEYWORD}\)|[;,] {_KEYWORD}(?=\))"


def show_note(note: Note) -> None:
    """The `on_note` callback of the command line."""
    print(f"{'warning' if note.important else 'note'}: {for_shell(note.message)}", file=sys.stderr)


def error_text(error: Exception) -> str:
    """A diagnostic already says that it is an error, after its place."""
    first_line = str(error).partition("\n")[0]
    is_diagnostic = ": error" in first_line or first_line.startswith("error[")
    return for_shell(str(error) if is_diagnostic else f"error: {error}")


def for_shell(message: str) -> str:
    """Messages name an option in both spellings, of which only one is of use here."""

    def unless_given_as_flag(found: re.Match[str]) -> str:
        flag = "--" + (found[1] or found[2]).replace("_", "-")
        return "" if flag in message else found[0]

    return re.sub(_PYTHON_SPELLING, unless_given_as_flag, message) if "=" in message else message


def add_rules(parser: ArgumentParser) -> None:
    words = "the rule file, git's REVISION:PATH, or - for standard input"
    parser.add_argument("rules", metavar="RULES", help=words)


def add_output(parser: ArgumentParser, metavar: str = "FILE") -> None:
    """Add `-o`, as `args.output`."""
    parser.add_argument(
        "-o", "--output", metavar=metavar, help="write here instead of to standard output"
    )


def add_json(parser: ArgumentParser) -> None:
    """Add `--json`, as `args.json`."""
    parser.add_argument("--json", action="store_true", help="report as JSON, for programs")


def add_escaping(parser: ArgumentParser) -> None:
    """Add `--no-escape-formulas`, as `args.escape_formulas`, which is None if nothing is said."""
    parser.add_argument(
        "--escape-formulas",
        action=BooleanOptionalAction,
        help="in CSV and TSV, put ' before text that a spreadsheet would calculate (the default); "
        "turn it off for programs",
    )


def emit(text: str, output: str | None = None) -> None:
    """Write a result to a file, atomically, or else to standard output."""
    if output is None or output == "-":
        sys.stdout.write(text)
    else:
        write_text(output, text)


def emit_bytes(data: bytes, output: str | None = None) -> None:
    """As `emit`, for a result that is not text or must keep its bytes."""
    if output is None or output == "-":
        sys.stdout.buffer.write(data)
        sys.stdout.flush()
    else:
        with replacing(output) as stream:
            stream.write(data)


def emit_json(report: object) -> None:
    """Print a report as JSON. Dates are written as `2024-01-31`."""
    import json

    print(json.dumps(report, ensure_ascii=False, indent=2, default=str, allow_nan=False))


def column_names(words: Iterable[str] | None, known: Sequence[str] = ()) -> list[str]:
    """Names from a repeatable option whose values may hold commas, unless a column is so named."""
    return [
        name.strip()
        for word in words or ()
        for name in ([word] if word in known else word.replace("，", ",").split(","))
    ]
