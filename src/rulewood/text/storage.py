"""Rule files: reading them, and writing only text that reads back as the same tree."""

import os
from typing import BinaryIO

from rulewood.errors import RulewoodError, did_you_mean
from rulewood.files import StrPath, write_text
from rulewood.text.diagnostics import syntax_error
from rulewood.text.parser import MAX_SIZE, parse, require_size, source_of
from rulewood.text.printer import to_text
from rulewood.tree.nodes import Node, Tree, as_tree
from rulewood.tree.source import Span


def load(path: StrPath) -> Tree:
    """Read a rule file. Nothing in it is ever run as code."""
    return parse(read_text(path), os.fspath(path))


def save(tree: Tree | Node, path: StrPath) -> None:
    """Write a tree's canonical text. The file is replaced whole, or left as it was."""
    tree = as_tree(tree)
    _require_path(path)
    write_text(path, verified_text(tree))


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


def read_text(path: StrPath) -> str:
    """The text of a rule file."""
    name = _require_path(path)
    try:
        with open(path, "rb") as stream:
            return read_stream(stream, name)
    except OSError as error:
        cause = error.strerror or error
        raise RulewoodError(f"cannot read {name[:200]}: {cause}.{_path_hint(name)}") from None


def read_stream(stream: BinaryIO, name: str) -> str:
    """The text of a stream of rules. One that never ends is refused at the limit."""
    data = stream.read(MAX_SIZE + 1)
    require_size(len(data), name)
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        start = len(source_of(data[: error.start].decode(), name).text)
        raise syntax_error(
            source_of(data[: error.start + 200].decode(errors="replace"), name),
            Span(start, start + 1),
            "this is not UTF-8 text",
            "if it is a rule file, save it again with UTF-8 as its encoding",
        ) from None


def _require_path(path: object) -> str:
    name = os.fspath(path) if isinstance(path, str | os.PathLike) else None
    if not isinstance(name, str) or "\0" in name:
        raise RulewoodError(f"{path!r:.80} is not the path of a file.")
    return name


def _path_hint(name: str) -> str:
    if "\n" in name or " then " in name:
        return " To read rules from a string, use rw.parse(text)."
    if os.path.exists(name):
        return " Name a rule file that you may read."
    folder, file = os.path.split(name)
    try:
        neighbours = [entry for entry in os.listdir(folder or ".") if entry.endswith(".rules")]
    except OSError:
        neighbours = []
    return did_you_mean(file, neighbours) or " Check the name and the folder."
