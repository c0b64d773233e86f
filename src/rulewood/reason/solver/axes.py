"""Axes: where each value of a feature lies on the line that `sets` works on.

Every cut is itself a value that the feature can take. So an interval that is not empty on the line
holds a real input, whether the values are whole numbers, days, words or neighbouring float64s.
"""

import math
from collections.abc import Hashable, Iterable, Iterator
from datetime import date
from typing import Any

from rulewood.reason.solver.sets import (
    ABSENT,
    END,
    LOWEST,
    MISSING,
    PRESENT,
    Cuts,
    Position,
    covering,
    intervals,
    join,
    meet,
)
from rulewood.tree.declarations import Choice, Range
from rulewood.tree.schema import Input
from rulewood.tree.values import EXACT_INTEGERS, Kind, Value, kind_of, lookalike_key, value_key


class Axis:
    """One feature, `let` or target. `domain` is the positions that its declarations allow.

    Numbers and dates lie in their order. Other values are numbered as they are met, and all the
    positions after theirs stand for values that nobody has listed.
    """

    def __init__(self, kind: Kind | None, whole: bool = False) -> None:
        self.kind = kind
        self.ordered = kind in ("number", "date")
        self.whole = whole or kind != "number"
        self.levels: list[Value] = []
        self.choices: Cuts = ()  # the values that a declaration lists
        self.closed = kind == "boolean"
        self.order: Choice | None = None  # the ordered set by which `<` compares
        self.bare = False  # declared `boolean`, so that its tests read `f` and `not f`
        self.strict: dict[Position, Value] = {}  # cuts that were written as "just after" a value
        self.plain: dict[Cuts, Position] = {}  # the example chosen from each set
        self._codes: dict[Hashable, int] = {}
        if kind == "boolean":
            self.domain = join(ABSENT, self.points((False, True)))
        elif kind == "date":
            self.domain = (*ABSENT, date.min.toordinal(), date.max.toordinal() + 1)
        else:
            self.domain = (MISSING, END) if self.ordered else (*ABSENT, 0, END)

    def takes(self, value: Value) -> bool:
        """Whether the value is of this axis's type. An axis without a type takes any."""
        return self.kind is None or kind_of(value) == self.kind

    def position(self, value: Any) -> Position:
        """Where a value lies. On a whole axis, a fraction lies between two positions."""
        if value is None:
            return MISSING
        if self.ordered:
            return value.toordinal() if self.kind == "date" else value
        code = self._codes.setdefault(value_key(value), len(self.levels))
        if code == len(self.levels):
            self.levels.append(value)
        return code

    def place(self, value: Value | None) -> Position:
        """Where a value lies, without numbering one that nobody has listed."""
        is_new = not self.ordered and value is not None and value_key(value) not in self._codes
        return len(self.levels) if is_new else self.position(value)

    def value(self, position: Position) -> Value | None:
        """The value at a position."""
        if position == MISSING:
            return None
        if self.kind == "date":
            return date.fromordinal(int(position))
        if self.ordered:
            whole = position == int(position) and abs(position) < EXACT_INTEGERS
            return int(position) if whole else position
        return self.levels[int(position)] if position < len(self.levels) else self._unlisted()

    def _unlisted(self) -> str:
        taken = {lookalike_key(level) for level in self.levels if isinstance(level, str)}
        words = ("other", *(f"other{number}" for number in range(2, len(taken) + 2)))
        return next(word for word in words if word not in taken)

    def next_after(self, position: Position) -> Position:
        """The next value up. Beyond 2^53 whole numbers lie closer together than float64s."""
        if self.whole or not -EXACT_INTEGERS < position < EXACT_INTEGERS:
            return math.floor(position) + 1
        return math.nextafter(position, END)

    def cut_before(self, value: Value) -> Position:
        """The first position that is at least the value."""
        position = self.position(value)
        return math.ceil(position) if self.whole else position

    def cut_after(self, value: Value) -> Position:
        """The first position that is more than the value."""
        cut = self.next_after(self.position(value))
        self.strict[cut] = value
        return cut

    def points(self, values: Iterable[Value]) -> Cuts:
        """The set of these values."""
        if self.whole:
            return covering(
                [(self.cut_before(v), self.next_after(self.position(v))) for v in values]
            )
        return covering([(self.position(value), self.cut_after(value)) for value in values])

    def members(self, cuts: Cuts) -> Iterator[Position]:
        """Every position in a set, which must be finite."""
        for position, stop in intervals(cuts):
            while position < stop:
                yield position
                position = self.next_after(position)

    def allowed_by(self, declared: Input) -> Cuts:
        """The positions that one declaration allows."""
        domain, allowed = declared.domain, PRESENT
        if isinstance(domain, Choice):
            listed = self.points(filter(self.takes, domain.values))
            self.choices = join(self.choices, listed)
            if not domain.open:
                self.closed, allowed = True, listed
        elif isinstance(domain, Range):
            ends = domain.low, domain.high
            low, high = (end if end is not None and self.takes(end) else None for end in ends)
            start = LOWEST if low is None else self.cut_before(low)
            stop = END if high is None else self.next_after(self.position(high))
            allowed = covering([(start, stop)])
        return allowed if declared.required else join(ABSENT, allowed)


def axis_for(*declared: Input) -> Axis:
    """The axis of the values that every one of these descriptions of a feature accepts."""
    kinds: list[Kind] = [one.kind for one in declared if one.kind]
    whole = any(isinstance(one.domain, Range) and one.domain.kind == "integer" for one in declared)
    axis = Axis(kinds[0] if kinds else "number", whole)
    for one in declared:
        axis.domain = meet(axis.domain, axis.allowed_by(one))
        if not axis.ordered:
            axis.points(filter(axis.takes, one.listed))
    choices = [one.domain for one in declared if isinstance(one.domain, Choice)]
    axis.order = next((choice for choice in reversed(choices) if choice.ordered), None)
    axis.bare = any(choice.by_name for choice in choices)
    return axis
