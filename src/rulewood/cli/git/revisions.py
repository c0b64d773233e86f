"""Rule files as git has them: `HEAD~1:policy.rules`, or all that differ between two revisions."""

import io
import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rulewood.cli.console import show_note
from rulewood.cli.git.process import Answer, git
from rulewood.errors import RulewoodError
from rulewood.notes import Note
from rulewood.text.parser import parse
from rulewood.text.storage import read_stream
from rulewood.tree.nodes import Tree

_LINK, _FILES = "120000", ("100644", "100755")  # git's modes


def stored_text(word: str) -> str:
    """The text of `REVISION:PATH`."""
    revision, _, path = word.rpartition(":")
    # To git a bare path starts at the top of the repository; people also mean the current folder.
    top, here = (git("cat-file", "blob", name) for name in (word, f"{revision}:./{path}"))
    if top.status == here.status == 0 and top.output != here.output:
        message = (
            f"{word} is the file at the top of the repository. "
            f"For the one in this folder, write {revision}:./{path}."
        )
        show_note(Note("revision-path", message, important=True))
    for answer in top, here:
        if answer.status == 0:
            return read_stream(io.BytesIO(answer.output), word)
    raise RulewoodError(
        f"there is no file {word}, and {top.cause}. "
        "Name a file, or a revision and a path, as in HEAD~1:policy.rules."
    )


def are_revisions(old: str, new: str) -> bool:
    """Whether two words name whole revisions, not files. One of each is refused."""
    bare = [word for word in (old, new) if _may_be_revision(word)]
    answers = {word: _looked_up(word) for word in bare}
    unknown = [word for word in bare if answers[word].status != 0]
    if len(bare) == 1 and not unknown:
        file = (new if bare == [old] else old).rpartition(":")[2]
        raise RulewoodError(
            f"{bare[0]} is a whole revision, which compares only with another. "
            f"For one file of it, write {bare[0]}:{'policy.rules' if file == '-' else file}."
        )
    if len(bare) < 2 or any(map(os.path.isdir, unknown)):
        return False
    if unknown and ".." in unknown[0]:
        raise RulewoodError(f"{unknown[0]} is a range. Give two revisions, as in: main HEAD.")
    if unknown:
        raise RulewoodError(
            f"there is no file {unknown[0]}, and "
            f"{answers[unknown[0]].cause or 'git has no such revision'}. "
            "Name two files, or two revisions that this clone has fetched."
        )
    return True


def is_revision(word: str) -> bool:
    """Whether a word names no file, but a whole revision."""
    return _may_be_revision(word) and _looked_up(word).status == 0


def _looked_up(revision: str) -> Answer:
    return git("rev-parse", "--verify", "-q", f"{revision}^{{tree}}")


def _may_be_revision(word: str) -> bool:
    is_file = os.path.exists(word) and not os.path.isdir(word)
    return not (is_file or ":" in word or word.startswith("-") or word.endswith(".rules"))


class Stored(NamedTuple):
    """A rule file in a revision. `path` starts at the top of the repository."""

    revision: str
    path: str
    mode: str
    id: str

    def read(self) -> Tree:
        name, blob = f"{self.revision}:{self.path}", self.id
        if self.mode == _LINK:
            follow = "--batch-check=%(objectname)", "--follow-symlinks"
            blob = git("cat-file", *follow, given=os.fsencode(f"{name}\n")).text
            if not blob.isalnum():
                raise RulewoodError(f"{name} is a link to a file that the revision does not have.")
        answer = git("cat-file", "blob", blob)
        if answer.status != 0:
            raise RulewoodError(f"cannot read {name}; {answer.cause}.")
        return parse(read_stream(io.BytesIO(answer.output), name), name)


def changed_files(
    old: str, new: str, paths: Sequence[str] = ()
) -> Iterator[tuple[Stored | None, Stored | None]]:
    """Both versions of each rule file that differs, in the whole repository or under `paths`."""
    for path in paths:
        listings = (
            git("ls-files", "--error-unmatch", f"--with-tree={revision}", "--", path)
            for revision in (old, new)
        )
        if all(listing.status != 0 for listing in listings):
            raise RulewoodError(f"neither {old} nor {new} has {path}. Check the name and folder.")
    answer = git("diff-tree", "-r", "-z", "-M", old, new, "--", *(paths or [":(top,icase)*.rules"]))
    if answer.status != 0:
        raise RulewoodError(f"cannot compare {old} with {new}; {answer.cause}.")
    fields = iter(answer.text.split("\0")[:-1])
    for entry in fields:
        old_mode, new_mode, old_id, new_id, status = entry.removeprefix(":").split()
        old_path = next(fields)
        new_path = next(fields) if status.startswith("R") else old_path
        sides = Stored(old, old_path, old_mode, old_id), Stored(new, new_path, new_mode, new_id)
        before, after = (side if _is_rule_file(side) else None for side in sides)
        if before or after:
            yield before, after


def _is_rule_file(file: Stored) -> bool:
    return file.mode in (*_FILES, _LINK) and file.path.lower().endswith(".rules")
