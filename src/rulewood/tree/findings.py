"""A finding: something wrong or doubtful in a tree, as a value."""

from bisect import bisect_right
from collections.abc import Mapping
from itertools import accumulate
from typing import Literal

from attrs import field, frozen

from rulewood.tree.nodes import Tree
from rulewood.tree.source import Span
from rulewood.tree.values import Value

Severity = Literal["error", "warning", "note"]


@frozen
class Finding:
    """`example` is a row that shows the point. `related` is other places, each with a label."""

    code: str
    severity: Severity
    line: int | None
    message: str
    example: Mapping[str, Value | None] | None = field(default=None, hash=False)
    remedy: str | None = field(default=None, kw_only=True)
    span: Span | None = field(default=None, kw_only=True, repr=False)
    related: tuple[tuple[Span, str], ...] = field(default=(), kw_only=True, repr=False)


def line_of(tree: Tree, span: Span | None) -> int | None:
    """The line, counted from 1, on which a span of the tree's source starts."""
    if span is None or tree.source is None:
        return None
    return bisect_right(tree.derived(_line_starts), span.start)


def _line_starts(tree: Tree) -> list[int]:
    lines = tree.source.text.split("\n")[:-1] if tree.source else []
    return list(accumulate((len(line) + 1 for line in lines), initial=0))
