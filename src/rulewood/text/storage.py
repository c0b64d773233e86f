"""Rule files: reading them, and writing only text that reads back as the same tree."""

import os
from contextlib import suppress
from typing import BinaryIO

from rulewood.errors import RulewoodError, did_you_mean
from rulewood.files import StrPath, write_text
from rulewood.text.diagnostics import syntax_error
from rulewood.text.parser import MAX_SIZE, RULE_FILE, parse, require_size, source_of
from rulewood.text.printer import to_text
from rulewood.tree.nodes import Node, Tree, as_tree
from rulewood.tree.source import Span


def load(path: StrPath) -> Tree:
    """Read a rule file. Nothing in it is ever run as code."""
    return parse(read_text(path), os.fspath(path))


def save(tree: Tree | Node, path: StrPath) -> None:
    """Write a tree's canonical text. The file is replaced whole, or left as it was.

    A file that has CRLF line ends keeps them.
    """
    tree = as_tree(tree)
    _require_path(path)
    text = with_line_ends(verified_text(tree), line_end_in(path))
    require_size(len(text.encode()), "the text of this tree")
    write_text(path, text)


def line_end(text: str, otherwise: str = "\n") -> str:
    """What most lines of a text end with: LF or CRLF. `otherwise` settles a tie."""
    crlf = text.count("\r\n")
    lf = text.count("\n") - crlf
    return otherwise if crlf == lf else "\r\n" if crlf > lf else "\n"


def line_end_in(path: StrPath | None, otherwise: str = "\n") -> str:
    """The line end of a file that is about to be replaced, if there is one."""
    if path is not None and os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as stream:
            return line_end(stream.read(MAX_SIZE).decode("latin-1"), otherwise)
    return otherwise


def with_line_ends(text: str, end: str) -> str:
    """A text whose lines end with LF, with this end instead."""
    return text.replace("\n", end)


def fmt(text: str, name: str = "<text>") -> str:
    """Rules in the standard layout, with the same meaning and every comment."""
    tree = parse(text, name)
    formatted = to_text(tree)
    if formatted != text:
        _require_faithful(formatted, tree)
    return formatted


def verified_text(tree: Tree | Node) -> str:
    """The canonical text, once it has been read back as the same tree."""
    text = to_text(tree)
    _require_faithful(text, as_tree(tree))
    return text


def _require_faithful(text: str, tree: Tree) -> None:
    name = "the text of this tree"
    try:
        require_size(len(text.encode()), name)
    except UnicodeEncodeError:
        raise RulewoodError("a comment holds a lone surrogate, which is no character") from None
    if parse(text, name) != tree:
        raise RulewoodError(
            f"{name} reads back as another tree, so nothing was written. "
            "This is a fault in rulewood; please report it."
        )


def read_text(path: StrPath, kind: str = RULE_FILE) -> str:
    """The text of a file. `kind` is what messages say that it should be."""
    name = _require_path(path)
    try:
        with open(path, "rb") as stream:
            return read_stream(stream, name, kind)
    except OSError as error:
        cause = error.strerror or error
        raise RulewoodError(f"cannot read {name[:200]}: {cause}.{_path_hint(name, kind)}") from None


def read_stream(stream: BinaryIO, name: str, kind: str = RULE_FILE) -> str:
    """The text of a stream. One that never ends is refused at the limit."""
    data = stream.read(MAX_SIZE + 1)
    require_size(len(data), name, kind)
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        start = len(source_of(data[: error.start].decode(), name).text)
        raise syntax_error(
            source_of(data[: error.start + 200].decode(errors="replace"), name),
            Span(start, start + 1),
            "this is not UTF-8 text",
            f"if it is {kind}, save it again with UTF-8 as its encoding",
        ) from None


def _require_path(path: object) -> str:
    name = os.fspath(path) if isinstance(path, str | os.PathLike) else None
    if not isinstance(name, str) or "\0" in name:
        raise RulewoodError(f"{path!r:.80} is not the path of a file.")
    return name


def _path_hint(name: str, kind: str) -> str:
    if kind == RULE_FILE and ("\n" in name or " then " in name):
        return " To read rules from a string, use rw.parse(text)."
    if os.path.exists(name):
        return f" Name {kind} that you may read."
    folder, file = os.path.split(name)
    suffix = ".rules" if kind == RULE_FILE else os.path.splitext(file)[1]
    try:
        neighbours = [entry for entry in os.listdir(folder or ".") if entry.endswith(suffix)]
    except OSError:
        neighbours = []
    return did_you_mean(file, neighbours) or " Check the name and the folder."
