"""Rule files on the command line, where `-` is standard input or output."""

import sys

from rulewood.cli.console import emit
from rulewood.errors import RulewoodError
from rulewood.table.options import format_of
from rulewood.text.parser import parse
from rulewood.text.printer import to_text
from rulewood.text.storage import read_stream, read_text, save
from rulewood.tree.nodes import Tree


def shown_name(path: str) -> str:
    """What messages call a file."""
    return "<stdin>" if path == "-" else str(path)


def read_rule_text(path: str) -> str:
    """The text of a rule file, or of standard input."""
    if format_of(path):
        raise RulewoodError(
            f"{path} has the name of a table, but rules are needed here. "
            "Put the .rules file first, and the table after it or after --data."
        )
    if path != "-":
        return read_text(path)
    if sys.stdin is None:
        raise RulewoodError("standard input is closed. Name a rule file instead of `-`.")
    return read_stream(sys.stdin.buffer, shown_name(path))


def read_rules(path: str) -> Tree:
    """The tree in a rule file, or on standard input."""
    return parse(read_rule_text(path), shown_name(path))


def emit_rules(tree: Tree, output: str | None = None) -> None:
    """Print a tree, or replace a file by text that parses back to it."""
    if output is None or output == "-":
        emit(to_text(tree))
    else:
        save(tree, output)
