"""Findings that the author has seen and accepted: `# rulewood: ignore[CODE]`, and `ignore=`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from rulewood.errors import RulewoodError, did_you_mean
from rulewood.reason.check.codes import DATA_CODES, ERROR_CODES, KNOWN_CODES
from rulewood.reason.wording import finding, rule_words
from rulewood.text.comments import IGNORE, comment_owners
from rulewood.text.printer import block_of
from rulewood.text.storage import line_end
from rulewood.tree.declarations import Let
from rulewood.tree.findings import Finding, line_of
from rulewood.tree.nodes import Case, End, If, Leaf, Match, Tree, walk
from rulewood.tree.source import Span

_OF_SEVERAL_RULES = ("gap", "overlap")  # an ignore on any of them will do
_UNUSED = "unused-ignore"


class Ignore(NamedTuple):
    """One code of a comment. `covers` is the parts of its rule, or None for the whole file."""

    code: str
    span: Span
    covers: tuple[Any, ...] | None


def checked_codes(given: str | Iterable[str]) -> frozenset[str]:
    """The codes of `ignore=`, which must exist."""
    words = [given] if isinstance(given, str) else given
    codes = [code for word in words for code in _codes_in(str(word))]
    for code in codes:
        if code not in KNOWN_CODES:
            hint = did_you_mean(code, KNOWN_CODES) or " A finding shows its code in brackets."
            raise RulewoodError(f"there is no finding `{code}` to ignore.{hint}")
    return frozenset(codes)


def _codes_in(text: str) -> list[str]:
    return re.findall(r"[^\s,，、]+", text.lower())


def ignores_in(tree: Tree) -> list[Ignore]:
    """The ignores in the text that a tree was read from."""
    text = tree.source.text if tree.source else ""
    if not IGNORE.search(text):
        return []
    owners = sorted(comment_owners(tree), key=lambda owner: owner.span.start)
    heads = {id(it.then): it for it in owners if isinstance(it, If | Case)}
    comments = [(line, None) for line in tree.header]
    comments += [(line, owner) for owner in owners for line in owner.comments.lines]
    comments += [(line, None) for line in tree.footer]
    found, start = [], 0
    for comment, owner in comments:
        for match in IGNORE.finditer(comment):
            at = max(text.find(match[0], start), start)
            start = at + len(match[0])
            covers = None if at < owners[0].span.start else tuple(_rule_of(owner, heads))
            codes = _codes_in(match[1] or "") or [""]
            found += [Ignore(code, Span(at, start), covers) for code in codes]
    return found


def _rule_of(owner: Any, heads: dict[int, Any]) -> Iterator[Any]:
    """A test and its decision are one rule, whichever of them has the comment."""
    if owner is not None:
        yield owner
    if isinstance(owner, If | Case) and isinstance(owner.then, End):
        yield owner.then
    elif isinstance(owner, End) and id(owner) in heads:
        yield heads[id(owner)]
    elif isinstance(owner, Match):
        yield from owner.arms
    elif isinstance(owner, Let) and (block := block_of(owner)):
        for node in walk(block):
            yield from _rule_of(node, {})


def _hides(tree: Tree, ignore: Ignore, found: Finding) -> bool:
    if found.code != ignore.code or found.severity == "error":
        return False
    if ignore.covers is None:
        return True
    marks = found.related if found.code in _OF_SEVERAL_RULES else ()
    places = [span.start for span in (found.span, *(span for span, _ in marks)) if span]
    if any(it.span.start <= place < it.span.end for it in ignore.covers for place in places):
        return True
    # A bypass stands at its test, which may be several lines above the rule that it names.
    return found.line == line_of(tree, ignore.span) or (
        found.code == "missing-bypass"
        and any(
            isinstance(it, Leaf) and found.message.endswith(rule_words(tree, it))
            for it in ignore.covers
        )
    )


def _lines_of(tree: Tree, ignore: Ignore) -> Iterator[int | None]:
    """The lines that an ignore may hold for. None stands for the whole file."""
    yield line_of(tree, ignore.span) if ignore.covers is not None else None
    for start, end in (it.span for it in ignore.covers or ()):
        first, last = (line_of(tree, Span(at, at)) or 0 for at in (start, end))
        yield from range(first, last + 1)


def _lines_named(tree: Tree, found: Finding) -> list[int | None]:
    named = map(int, re.findall(r"on line (\d+)$", found.message))
    return [None, found.line, *named, *(line_of(tree, span) for span, _ in found.related)]


def without_ignored(
    tree: Tree, findings: Sequence[Finding], codes: frozenset[str], has_data: bool
) -> list[Finding]:
    """The findings that nothing hides, and a note for each comment that hides nothing."""
    ignores, kept, used = ignores_in(tree), [], set[int]()
    on_line: dict[int | None, list[int]] = defaultdict(list)
    for at, ignore in enumerate(ignores):
        for line in _lines_of(tree, ignore):
            on_line[line].append(at)
    for found in findings:
        near = {at for line in _lines_named(tree, found) for at in on_line[line]} if ignores else ()
        hiding = [at for at in near if _hides(tree, ignores[at], found)]
        used.update(hiding)
        kept += [] if hiding else [found]
    kept += [
        _unused(tree, ignore)
        for at, ignore in enumerate(ignores)
        if at not in used and (has_data or ignore.code not in DATA_CODES)
    ]
    return [one for one in kept if one.severity == "error" or one.code not in codes]


def _unused(tree: Tree, ignore: Ignore) -> Finding:
    code, remedy = ignore.code, "remove it"
    if not code:
        message = "this ignore names no code, so it hides nothing"
        remedy = "write `# rulewood: ignore[CODE]`, with the code that the finding shows"
    elif code in ERROR_CODES:
        message = f"`{code}` is an error, and errors cannot be ignored"
    elif code not in KNOWN_CODES:
        message = f"there is no finding `{code}` to ignore"
        remedy = f"correct the code.{did_you_mean(code, KNOWN_CODES)}".removesuffix(".")
    else:
        message = f"this ignore hides no `{code}`"
        remedy += "" if ignore.covers is None else ", or move it to the rule that has the finding"
    return finding(tree, _UNUSED, "note", ignore.span, message, remedy)


def with_ignore(text: str, found: Finding) -> str | None:
    """The text with a comment that hides one of its findings. None if none can."""
    if found.severity == "error" or found.code == _UNUSED:
        return None
    comment = f"# rulewood: ignore[{found.code}]"
    if found.line is None:
        return comment + line_end(text) * 2 + text
    lines = text.split("\n")
    line = lines[found.line - 1].rstrip()
    last = [match for match in IGNORE.finditer(line) if match.end() == len(line) and match[1]]
    edited = f"{line[:-1]}, {found.code}{line[-1]}" if last else f"{line}  {comment}"
    lines[found.line - 1] = edited + "\r" * lines[found.line - 1].endswith("\r")
    return "\n".join(lines)
