"""Giving each comment to the part of the tree that it was written for.

A comment on its own line belongs to what follows it. One at the end of a line belongs to the last
thing on that line, so in `if C then LEAF  # why` it is the leaf's, and goes where the leaf goes.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from rulewood.text.tokens import Token
from rulewood.tree.declarations import Declaration
from rulewood.tree.nodes import Match, Node, walk
from rulewood.tree.source import Comments


class Remark(NamedTuple):
    """A comment, and where the last token before it ends."""

    comment: Token
    after: int


def attach(
    remarks: Sequence[Remark], declarations: Sequence[Declaration], root: Node, text: str
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Put comments on parts that were just parsed. Gives the file's header and footer."""
    if not remarks:
        return (), ()
    header, taken = _header(remarks, text)
    owners: list[Any] = [*declarations]
    for node in walk(root):
        owners += (node, *node.arms) if isinstance(node, Match) else (node,)
    owners.sort(key=lambda owner: owner.span.start)
    starts = [owner.span.start for owner in owners]

    given: dict[int, list[tuple[str, bool]]] = defaultdict(list)
    for comment, after in remarks[taken:]:
        beside = after > 0 and text.find("\n", after, comment.start) < 0
        index = bisect_right(starts, comment.start)
        if index and (after if beside else comment.end) <= owners[index - 1].span.end:
            index -= 1
        given[index].append((comment.value, beside))

    footer = tuple(comment for comment, _ in given.pop(len(owners), ()))
    for index, found in given.items():
        above = [comment for comment, _ in found]
        last = above.pop() if found[-1][1] else None
        object.__setattr__(owners[index], "comments", Comments(tuple(above), last))
    return header, footer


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
