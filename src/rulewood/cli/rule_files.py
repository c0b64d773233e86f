"""Rule files on the command line, where `-` is standard input or output.

The parser is imported where it is used, since rules that are learned and printed never need it.
"""

import os
import sys
from collections.abc import Iterable

from toolz import unique

from rulewood.cli.console import emit
from rulewood.errors import RulewoodError
from rulewood.table.options import format_of, shell_word
from rulewood.text.printer import to_text
from rulewood.tree.nodes import Tree


def shown_name(path: str) -> str:
    """What messages call a file."""
    return "<stdin>" if path == "-" else str(path)


def rule_paths(words: Iterable[str]) -> list[str]:
    """Each file once. A folder stands for the .rules files at any depth, but for hidden ones."""
    paths = []
    for word in words:
        found = _rules_under(word) if word != "-" and os.path.isdir(word) else [word]
        if not found:
            raise RulewoodError(f"the folder {word} holds no .rules file. Name a file or another.")
        paths += found
    return list(unique(paths, key=os.path.normpath))


def _rules_under(top: str) -> list[str]:
    def refuse(error: OSError) -> None:
        raise RulewoodError(f"cannot read the folder {error.filename}: {error.strerror}.")

    found = []
    for folder, folders, names in os.walk(top, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(".")]
        own = [it for it in names if it.lower().endswith(".rules") and not it.startswith(".")]
        found += [os.path.join(folder, name).removeprefix(os.curdir + os.sep) for name in own]
    return sorted(found)


def read_rule_text(path: str) -> str:
    """The text of a rule file, or of standard input."""
    from rulewood.text.storage import read_stream, read_text

    if format_of(path):
        raise RulewoodError(
            f"{path} has the name of a table, but rules are needed here. "
            "Put the .rules file first, and the table after it or after --data. "
            "A decision table becomes rules by `rulewood import`."
        )
    if path.lower().endswith((".sql", ".dmn")):
        raise RulewoodError(
            f"{path} is not a rule file. Make one by `rulewood import {shell_word(path)} -o RULES`."
        )
    if path != "-":
        return read_text(path)
    if sys.stdin is None:
        raise RulewoodError("standard input is closed. Name a rule file instead of `-`.")
    return read_stream(sys.stdin.buffer, shown_name(path))


def read_version_text(word: str) -> str:
    """As `read_rule_text` or, if there is no such file, the text of git's `REVISION:PATH`."""
    if not (os.path.exists(word) or word.startswith("-") or os.path.splitdrive(word)[0]):
        from rulewood.cli.git.revisions import is_revision, stored_text

        if ":" in word:
            return stored_text(word)
        if is_revision(word):
            raise RulewoodError(
                f"{word} is a whole revision. For one file of it, write {word}:policy.rules."
            )
    return read_rule_text(word)


def read_rules(word: str) -> Tree:
    """The tree in a rule file, in `REVISION:PATH`, or on standard input."""
    from rulewood.text.parser import parse

    return parse(read_version_text(word), shown_name(word))


def read_tree(path: str) -> Tree:
    """The tree in a rule file, or in the JSON that `export` writes. Rules never start with `{`."""
    from rulewood.text.parser import parse

    text = read_version_text(path)
    if not text.lstrip("\ufeff \t\r\n").startswith("{"):
        return parse(text, shown_name(path))
    from rulewood.convert.imports.json import from_json

    try:
        return from_json(text)
    except RulewoodError as error:
        raise RulewoodError(f"{shown_name(path)}: {error}") from None


def emit_rules(tree: Tree, output: str | None = None) -> None:
    """Print a tree, or replace a file by text that parses back to it."""
    if output is None or output == "-":
        emit(to_text(tree))
        return
    from rulewood.convert.export import format_of as export_format_of
    from rulewood.text.storage import save

    if format_of(output) or export_format_of(output):
        raise RulewoodError(
            f"the result is rules, but {output} has the name of another format. "
            "End the name with .rules; `rulewood export` then writes other formats."
        )
    save(tree, output)
