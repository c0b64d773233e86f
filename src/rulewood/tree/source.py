"""Where a part of a tree was written, and the comments on it. None of this counts in equality."""

from collections.abc import Iterable
from typing import NamedTuple

from attrs import field, frozen

from rulewood.tree.pickling import defaulted


class Span(NamedTuple):
    """Offsets into `Source.text`, in characters; `end` is exclusive."""

    start: int
    end: int


def comment_lines(given: Iterable[str]) -> tuple[str, ...]:
    """Comments that the caller can no longer change. A lone text is one comment."""
    return (given,) if isinstance(given, str) else tuple(given)


class Break(NamedTuple):
    """A line break before token `at`, with the new line's extra indent and the comments there."""

    at: int
    indent: int
    beside: str | None = None
    above: tuple[str, ...] = ()


class Wrapping(NamedTuple):
    """How the author spread a set, a condition or a formula over lines, and its tokens then."""

    tokens: tuple[str, ...]
    breaks: tuple[Break, ...]


@defaulted
@frozen
class Comments:
    """Whole comments, `#` included: those on their own lines above, and one at the line's end.

    `above` also holds those that stood within a wrapped line. `wrapping` only says where they go,
    so dropping it loses no comment. `shared` is how many earlier parts must stay on the line of
    `beside`, because it ignores their findings too.
    """

    above: tuple[str, ...] = field(default=(), converter=comment_lines)
    beside: str | None = None
    wrapping: Wrapping | None = field(default=None, eq=False, repr=False, kw_only=True)
    shared: int = field(default=0, eq=False, repr=False, kw_only=True)

    def __bool__(self) -> bool:
        return bool(self.above) or self.beside is not None or self.wrapping is not None

    @property
    def lines(self) -> tuple[str, ...]:
        return (*self.above, *filter(None, [self.beside]))

    def without(self, lines: Iterable[str]) -> "Comments":
        """The comments that are not among these."""
        others = set(lines)
        return Comments([line for line in self.lines if line not in others])

    def __add__(self, later: "Comments") -> "Comments":
        """Both sets of comments, in order. Only one fits beside a line; others go above."""
        if not later or not self:
            return self or later
        if self.beside is None or later.beside is None:
            above, beside = self.above + later.above, self.beside or later.beside
        else:
            above, beside = (*self.above, self.beside, *later.above), later.beside
        shared = (self if later.beside is None else later).shared
        return Comments(above, beside, wrapping=later.wrapping or self.wrapping, shared=shared)


NO_COMMENTS = Comments()


@frozen
class Source:
    """The text that a tree was parsed from, and the name to show for it."""

    name: str
    text: str
