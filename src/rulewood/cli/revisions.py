"""Rule files as git has them: `HEAD~1:policy.rules`."""

import os
from typing import TYPE_CHECKING

from rulewood.cli.console import show_note
from rulewood.cli.rule_files import read_rules
from rulewood.errors import RulewoodError
from rulewood.notes import Note
from rulewood.text.parser import parse
from rulewood.text.storage import read_stream
from rulewood.tree.nodes import Tree

if TYPE_CHECKING:
    from subprocess import CompletedProcess


def read_version(word: str) -> Tree:
    """The tree in a file or, if there is no such file, in `REVISION:PATH`."""
    revision, colon, path = word.rpartition(":")
    if not colon or os.path.exists(word) or word.startswith("-") or os.path.splitdrive(word)[0]:
        return read_rules(word)
    import io

    # To git a bare path starts at the top of the repository; people also mean the current folder.
    top, here = _blob(word, word), _blob(f"{revision}:./{path}", word)
    if top.returncode == here.returncode == 0 and top.stdout != here.stdout:
        message = (
            f"{word} is the file at the top of the repository. "
            f"For the one in this folder, write {revision}:./{path}."
        )
        show_note(Note("revision-path", message, important=True))
    for done in top, here:
        if done.returncode == 0:
            return parse(read_stream(io.BytesIO(done.stdout), word), word)
    refusal = top.stderr.decode(errors="replace").strip().partition("\n")[0]
    cause = refusal.removeprefix("fatal: ").rstrip(".")
    raise RulewoodError(
        f"there is no file {word}, and git says: {cause}. "
        "Name a file, or a revision and a path, as in HEAD~1:policy.rules."
    )


def _blob(name: str, word: str) -> "CompletedProcess[bytes]":
    import subprocess

    try:
        return subprocess.run(["git", "cat-file", "blob", name], capture_output=True, check=False)
    except OSError as error:
        raise RulewoodError(
            f"there is no file {word}, and git cannot be run to look for it: {error.strerror}."
        ) from None
