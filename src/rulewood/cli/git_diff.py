"""The diff driver that `rulewood git-setup` gives to git: changed decisions, then lines.

Git calls this for each rule file; to compare two files yourself, use `rulewood diff`. The output
is still a patch that `git apply` takes. The exit status is 0, since any other would stop git.
"""

import json
import os
import re
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import NamedTuple

from rulewood.cli.diff_display import as_text
from rulewood.errors import RulewoodError, counted
from rulewood.reason.comparison import Comparison
from rulewood.text.parser import parse
from rulewood.text.storage import read_text
from rulewood.tree.nodes import Tree, leaves

_FIRST_HUNK = re.compile(rb"^(?:\x1b\[[\d;]*m)*@@ ", re.MULTILINE)
_USUAL, _RENAMED = 7, 9  # how many arguments git passes


class _Blob(NamedTuple):
    """One side of the diff. `file` has its content; for an absent side, `mode` is a dot."""

    path: str
    file: str
    id: str
    mode: str

    @property
    def exists(self) -> bool:
        return self.mode != "."


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("words", nargs="+", metavar="ARG", help="what git passes to a diff driver")


def run(args: Namespace) -> int:
    words = args.words
    if len(words) == 1:
        print(f"* Unmerged path {words[0]}")
        return 0
    if not _USUAL <= len(words) <= _RENAMED:
        raise RulewoodError("only git runs this command. Use `rulewood diff OLD NEW`.")
    path, header = (*words[_USUAL:], "")[:2] if len(words) > _USUAL else (words[0], "")
    old, new = _Blob(*words[:4]), _Blob(path, *words[4:_USUAL])
    lines = _line_changes(old, new)
    report = _decisions(old, new).splitlines() if lines else []
    head = [f"# {_quoted(new.path)}", *(f"#   {line}".rstrip() for line in report)] * bool(report)
    head += _header(old, new, header)
    sys.stdout.buffer.write(_encoded("".join(f"{line}\n" for line in head)) + lines)
    return 0


def _decisions(old: _Blob, new: _Blob) -> str:
    try:
        trees = [_tree(blob, side) for blob, side in ((old, "old"), (new, "new")) if blob.exists]
        if len(trees) == 1:
            size = counted(len(leaves(trees[0])), "rule")
            return f"A new file of {size}." if new.exists else f"A file of {size} is deleted."
        return as_text(Comparison(trees[0], trees[1], abridge=True))
    except RulewoodError as error:
        return f"Decisions cannot be compared:\n{error}"


def _tree(blob: _Blob, side: str) -> Tree:
    name = f"{blob.path} ({side})"
    try:
        return parse(read_text(blob.file), name)
    except RulewoodError as error:  # the temporary file's name would mean nothing to the reader
        raise RulewoodError(str(error).replace(f"{blob.file}:", f"{name}:")) from None


def _header(old: _Blob, new: _Blob, from_git: str) -> Iterator[str]:
    yield f"diff --git {_quoted('a/' + old.path)} {_quoted('b/' + new.path)}"
    if not old.exists or not new.exists:
        yield f"new file mode {new.mode}" if new.exists else f"deleted file mode {old.mode}"
    elif old.mode != new.mode:
        yield from (f"old mode {old.mode}", f"new mode {new.mode}")
    yield from from_git.splitlines()


def _line_changes(old: _Blob, new: _Blob) -> bytes:
    """Git's own hunks, in colour if git would use it, under the files' real names."""
    on_screen = {"GIT_PAGER_IN_USE": "true"} if sys.stdout.isatty() else {}
    patch = subprocess.run(
        ["git", "diff", "--no-index", "--no-ext-diff", "--no-textconv", "--", old.file, new.file],
        capture_output=True,
        check=False,
        env=os.environ | on_screen,
    ).stdout
    before, after = (
        _quoted(prefix + blob.path) if blob.exists else "/dev/null"
        for prefix, blob in (("a/", old), ("b/", new))
    )
    if hunk := _FIRST_HUNK.search(patch):
        tabs = ["\t" * (" " in name) for name in (before, after)]
        return _encoded(f"--- {before}{tabs[0]}\n+++ {after}{tabs[1]}\n") + patch[hunk.start() :]
    is_binary = b"\nBinary files " in patch
    return _encoded(f"Binary files {before} and {after} differ\n") if is_binary else b""


def _quoted(path: str) -> str:
    """A path as a patch has it: in quotes if it holds a character that needs escaping."""
    quoted = json.dumps(path, ensure_ascii=False)
    return path if quoted[1:-1] == path else quoted


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
