"""Every rule file that differs between two revisions, compared and reported."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from rulewood.cli.console import for_shell
from rulewood.cli.display.diff import as_markdown, as_text, whole_file
from rulewood.cli.display.diff_json import as_json
from rulewood.cli.display.markdown import code_block, code_span
from rulewood.cli.git.revisions import Stored
from rulewood.errors import RulewoodError
from rulewood.reason.diff.diff import Compared
from rulewood.text.mistakes import require_runnable
from rulewood.tree.nodes import Tree

DIFFERENT, UNUSABLE = 1, 2  # exit statuses
_NO_FILE = "No decision changes: no rule file differs."


class FileDiff(NamedTuple):
    """One file's part of the report: a comparison, or else words, and its exit status."""

    old: Stored | None
    new: Stored | None
    found: Compared | str
    status: int
    failed: bool = False

    @property
    def paths(self) -> list[str]:
        """The file's path or, if it was moved, both."""
        return list(dict.fromkeys(side.path for side in (self.old, self.new) if side))


def file_diff(
    old: Stored | None, new: Stored | None, compare: Callable[[Tree, Tree], Compared]
) -> FileDiff:
    """A fault of the old version alone is no failure, or the commit that mends it would fail."""
    status, trees = UNUSABLE, []
    try:
        for side, at_fault in (new, UNUSABLE), (old, DIFFERENT):
            if side is not None:
                status = at_fault
                trees.append(side.read())
                require_runnable(trees[-1], holes=True)
        if len(trees) == 1:
            return FileDiff(old, new, whole_file(trees[0], is_new=old is None), DIFFERENT)
        status = UNUSABLE
        compared = compare(trees[1], trees[0])
    except RulewoodError as error:
        return FileDiff(old, new, for_shell(str(error)), status, failed=True)
    return FileDiff(old, new, compared, int(compared.differs))


def files_as_text(files: Sequence[FileDiff], limit: int) -> str:
    """Each file's name, with its report set in below it."""
    blocks = []
    for file in files:
        found = file.found
        report = _words(file) if isinstance(found, str) else as_text(*found, limit)
        report += f"\n{found}" * file.failed
        lines = [" -> ".join(file.paths), *(f"  {line}".rstrip() for line in report.splitlines())]
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks or [_NO_FILE]) + "\n"


def files_as_markdown(files: Sequence[FileDiff], limit: int) -> str:
    """A heading for each file."""
    blocks = []
    for file in files:
        blocks.append("### " + " → ".join(map(code_span, file.paths)))
        if isinstance(file.found, str):
            blocks += [f"**{_words(file)}**", *[code_block(file.found)] * file.failed]
        else:
            blocks.append(as_markdown(*file.found, limit).removesuffix("\n"))
    return "\n\n".join(blocks or [f"**{_NO_FILE}**"]) + "\n"


def files_as_json(files: Sequence[FileDiff], limit: int) -> dict[str, Any]:
    """`diff` is the report of two files, where there are two that can be compared."""
    return {
        "files": [
            {
                "path": file.paths[-1],
                "old_path": file.old and file.old.path,
                "status": _kind(file),
                "error": file.found if file.failed else None,
                "diff": None if isinstance(file.found, str) else as_json(*file.found, limit),
            }
            for file in files
        ]
    }


def _kind(file: FileDiff) -> str:
    if file.old and file.new:
        return "changed" if len(file.paths) == 1 else "renamed"
    return "added" if file.new else "deleted"


def _words(file: FileDiff) -> str:
    if not file.failed:
        return str(file.found)
    if file.old and file.new:
        return "Decisions cannot be compared:"
    return f"This {_kind(file)} file cannot be used:"
