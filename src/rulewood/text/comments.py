"""Giving each comment to the part of the tree that it was written for.

A comment on its own line belongs to what follows it. One at the end of a line belongs to the last
thing on that line, so in `if C then LEAF  # why` it is the leaf's, and goes where the leaf goes.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from rulewood.text.printer import block_of
from rulewood.text.tokens import Token
from rulewood.text.wrapping import wrapping_in
from rulewood.tree.declarations import Let
from rulewood.tree.nodes import Case, End, Match, Node, Tree, walk
from rulewood.tree.source import Comments

IGNORE = re.compile(
    r"rulewood\s*[:：]\s*ignore\b(?:\s*[\[［【]([^\]］】]*)[\]］】])?", re.IGNORECASE
)


class Remark(NamedTuple):
    """A comment, and where the last token before it ends."""

    comment: Token
    after: int


def attach(
    remarks: Sequence[Remark], tree: Tree, text: str
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Put comments and line breaks on parts that were just parsed. Gives header and footer."""
    owners = list(comment_owners(tree))
    wrappings = {
        id(owner): wrapping
        for owner in owners
        if text.find("\n", *owner.span) >= 0 and (wrapping := wrapping_in(text, owner))
    }
    if not remarks and not wrappings:
        return (), ()
    header, taken = _header(remarks, text)
    owners.sort(key=lambda owner: owner.span.start)
    starts = [owner.span.start for owner in owners]

    given: dict[int, list[tuple[str, bool]]] = defaultdict(list)
    for comment, after in remarks[taken:]:
        beside = after > 0 and text.find("\n", after, comment.start) < 0
        index = bisect_right(starts, comment.start)
        if index and (after if beside else comment.end) <= owners[index - 1].span.end:
            index -= 1
            owner = owners[index]
            beside = beside and not (id(owner) in wrappings and after < owner.span.end)
        given[index].append((comment.value, beside))

    for index, owner in enumerate(owners):
        if (found := given.get(index, [])) or id(owner) in wrappings:
            above = [comment for comment, _ in found]
            last = above.pop() if found and found[-1][1] else None
            shared = _sharing(owners, index, text) if last and IGNORE.search(last) else 0
            comments = Comments(above, last, wrapping=wrappings.get(id(owner)), shared=shared)
            object.__setattr__(owner, "comments", comments)
    return header, tuple(comment for comment, _ in given.get(len(owners), ()))


def _sharing(owners: Sequence[Any], index: int, text: str) -> int:
    """How many parts stand before one on its line, unless they are only its own rule's test."""
    first, start = index, text.rfind("\n", 0, owners[index].span.start)
    while (
        first and owners[first - 1].span.end > start and isinstance(owners[first - 1], Node | Case)
    ):
        first -= 1
    is_own = (
        isinstance(owners[index], End) and getattr(owners[first], "then", None) is owners[index]
    )
    return 0 if is_own else index - first


def comment_owners(tree: Tree) -> Iterator[Any]:
    """What can have comments. The tree of a `let` on one line has none."""
    roots = [tree.root]
    item: Any
    for item in tree.declarations:
        block: Any = isinstance(item, Let) and block_of(item)
        roots += [block] if block else []
        yield item
    for root in roots:
        for item in walk(root):
            yield item
            if isinstance(item, Match):
                yield from item.arms


def _header(remarks: Sequence[Remark], text: str) -> tuple[tuple[str, ...], int]:
    """The opening comments that a blank line sets apart, and how many they are."""
    opening = [comment for comment, after in remarks if after == 0]
    if not opening:
        return (), 0
    code = len(text) - len(text[opening[-1].end :].lstrip())
    lines: list[str] = []
    kept = taken = 0
    places = [comment.start for comment in opening] + [code]
    for count, (comment, (start, end)) in enumerate(zip(opening, pairwise(places), strict=True), 1):
        lines.append(comment.value)
        if text.count("\n", start, end) > 1:
            kept, taken = len(lines), count
            lines.append("")
    return tuple(lines[:kept]), taken
