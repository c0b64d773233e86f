"""The diff driver that `rulewood git-setup` gives to git: changed decisions, then lines.

Git calls this for each rule file; to compare two files yourself, use `rulewood diff`. The output
is still a patch that `git apply` takes. The exit status is 0, since any other would stop git.
It follows git's configuration and GIT_DIFF_OPTS; git's command-line options do not reach it.
"""

import json
import re
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import NamedTuple

from rulewood.cli.display.diff import as_text, whole_file
from rulewood.cli.git.process import git
from rulewood.errors import RulewoodError
from rulewood.reason.diff.diff import compare
from rulewood.text.parser import parse
from rulewood.text.storage import read_text
from rulewood.tree.nodes import Tree

_FIRST_HUNK = re.compile(rb"^(?:\x1b\[[\d;]*m)*@@ ", re.MULTILINE)
_COLOUR, _PLAIN = re.compile(rb"(?:\x1b\[[\d;]*m)*"), b"\x1b[m"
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
    patch, names = _patch(old, new), _names(old, new)
    hunks = patch[hunk.start() :] if (hunk := _FIRST_HUNK.search(patch)) else b""
    is_binary = not hunks and b"\nBinary files " in patch
    report = _decisions(old, new).splitlines() if hunks or is_binary else []
    head = [f"# {_quoted(new.path)}", *(f"#   {line}".rstrip() for line in report)] * bool(report)
    meta = list(_header(old, new, names, header))
    before, after = (n if b.exists else "/dev/null" for n, b in zip(names, (old, new), strict=True))
    if hunks:
        meta += [f"{s} {n}" + "\t" * (" " in n) for s, n in (("---", before), ("+++", after))]
    colour = found[0] if (found := _COLOUR.match(patch)) else b""  # as git's own header has it
    lines = [*map(_encoded, head), *(colour + _encoded(m) + _PLAIN * bool(colour) for m in meta)]
    lines += [_encoded(f"Binary files {before} and {after} differ")] * is_binary
    sys.stdout.buffer.write(b"".join(line + b"\n" for line in lines) + hunks)
    return 0


def _decisions(old: _Blob, new: _Blob) -> str:
    try:
        trees = [_tree(blob, side) for blob, side in ((old, "old"), (new, "new")) if blob.exists]
        if len(trees) == 1:
            return whole_file(trees[0], is_new=new.exists)
        return as_text(*compare(trees[0], trees[1], abridge=True))
    except RulewoodError as error:
        return f"Decisions cannot be compared:\n{error}"


def _tree(blob: _Blob, side: str) -> Tree:
    name = f"{blob.path} ({side})"
    try:
        return parse(read_text(blob.file), name)
    except RulewoodError as error:  # the temporary file's name would mean nothing to the reader
        raise RulewoodError(str(error).replace(f"{blob.file}:", f"{name}:")) from None


def _names(old: _Blob, new: _Blob) -> tuple[str, str]:
    """The two paths, as git's configuration would have a patch write them."""
    bare = git("config", "--type=bool", "diff.noprefix").text == "true"
    return _quoted("a/" * (not bare) + old.path), _quoted("b/" * (not bare) + new.path)


def _header(old: _Blob, new: _Blob, names: tuple[str, str], from_git: str) -> Iterator[str]:
    yield f"diff --git {' '.join(names)}"
    if not old.exists or not new.exists:
        yield f"new file mode {new.mode}" if new.exists else f"deleted file mode {old.mode}"
    elif old.mode != new.mode:
        yield from (f"old mode {old.mode}", f"new mode {new.mode}")
    yield from from_git.splitlines()


def _patch(old: _Blob, new: _Blob) -> bytes:
    """Git's own lines. It inherits every setting, but cannot see a terminal through the pipe."""
    options = ["--no-index", "--no-ext-diff", "--no-textconv"]
    if (
        sys.stdout.isatty()
        and git("config", "--get-colorbool", "color.diff", "true").text == "true"
    ):
        options.append("--color")
    return git("diff", *options, "--", old.file, new.file).output


def _quoted(path: str) -> str:
    """A path as a patch has it: in quotes if it holds a character that needs escaping."""
    quoted = json.dumps(path, ensure_ascii=False)
    return path if quoted[1:-1] == path else quoted


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
