"""Rule files as git has them: `HEAD~1:policy.rules`."""

import os

from rulewood.cli.rule_files import read_rules
from rulewood.errors import RulewoodError
from rulewood.text.parser import parse
from rulewood.text.storage import read_stream
from rulewood.tree.nodes import Tree


def read_version(word: str) -> Tree:
    """The tree in a file or, if there is no such file, in `REVISION:PATH`."""
    revision, colon, path = word.rpartition(":")
    if not colon or os.path.exists(word) or word.startswith("-") or os.path.splitdrive(word)[0]:
        return read_rules(word)
    import io
    import subprocess

    # To git a bare path starts at the top of the repository; people also mean the current folder.
    refusals = []
    for name in word, f"{revision}:./{path}":
        try:
            done = subprocess.run(
                ["git", "cat-file", "blob", name], capture_output=True, check=False
            )
        except OSError as error:
            raise RulewoodError(
                f"there is no file {word}, and git cannot be run to look for it: {error.strerror}."
            ) from None
        if done.returncode == 0:
            return parse(read_stream(io.BytesIO(done.stdout), word), word)
        refusals.append(done.stderr.decode(errors="replace").strip().partition("\n")[0])
    cause = refusals[0].removeprefix("fatal: ").rstrip(".")
    raise RulewoodError(
        f"there is no file {word}, and git says: {cause}. "
        "Name a file, or a revision and a path, as in HEAD~1:policy.rules."
    )
