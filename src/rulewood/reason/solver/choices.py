"""An index of disjunctions. A set of them is a whole number, with a bit for each."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import reduce
from operator import or_, xor

from rulewood.reason.solver.claims import Claim, Point, Within, disjuncts, names_in
from rulewood.reason.solver.sets import END, MISSING, Cuts, Line, Position, intervals

_FEW_DOUBTS = 24  # this many choices are quicker to evaluate than to filter
_FEW_CUTS = 16  # a set with more is taken as one interval


class _Ends:
    """The places on one axis where top-level parts start or stop holding, and whose they are."""

    def __init__(self) -> None:
        self.cuts: list[Position] = []
        self._flips: list[int] = []
        self._last: Position = MISSING  # the position asked about last, and the answer
        self._holding = 0

    def toggle(self, part: Cuts, bit: int) -> None:
        for cut in part:
            at = bisect_left(self.cuts, cut)
            if at == len(self.cuts) or self.cuts[at] != cut:
                self.cuts.insert(at, cut)
                self._flips.insert(at, 0)
            self._flips[at] ^= bit
        if bisect_right(part, self._last) & 1:
            self._holding ^= bit

    def holding_at(self, position: Position) -> int:
        start, stop = bisect_right(self.cuts, self._last), bisect_right(self.cuts, position)
        self._last = position
        if start != stop:
            between = self._flips[start:stop] or self._flips[stop:start]
            self._holding = reduce(xor, between, self._holding)
        return self._holding

    def holding_over(self, low: Position, high: Position) -> int:
        inner = self._flips[bisect_right(self.cuts, low) : bisect_left(self.cuts, high)]
        return self.holding_at(low) & ~reduce(or_, inner, 0)


class Choices:
    """A stack of disjunctions, indexed by the places on each axis where their parts change."""

    def __init__(self, choices: Iterable[Claim] = ()) -> None:
        self.stack: list[Claim] = []
        self.names: dict[str, int] = {}  # the choices that speak of each feature
        self._nested: dict[str, int] = defaultdict(int)  # those that do so below their top level
        self._ends: dict[str, _Ends] = defaultdict(_Ends)
        for choice in choices:
            self.push(choice)

    def push(self, choice: Claim) -> None:
        self._toggle(choice)
        self.stack.append(choice)

    def pop(self) -> None:
        self._toggle(self.stack.pop())

    def _toggle(self, choice: Claim) -> None:
        bit, plain, nested = 1 << len(self.stack), [], set()
        for part in disjuncts(choice):
            if isinstance(part, Within):
                plain.append(part.name)
                self._ends[part.name].toggle(part.cuts, bit)
            else:
                nested.update(names_in(part))
        for name in nested:
            self._nested[name] ^= bit
        for name in nested.union(plain):
            self.names[name] = self.names.get(name, 0) ^ bit
            if not self.names[name]:
                del self.names[name]

    def speaking_of(self, names: Iterable[str]) -> int:
        return reduce(or_, (self.names.get(name, 0) for name in names), 0)

    def nested(self) -> int:
        """The choices with a part that speaks of several features."""
        return reduce(or_, self._nested.values(), 0)

    def spoken_of_by(self, choices: int) -> set[str]:
        return {name for name, speaking in self.names.items() if speaking & choices}

    def among(self, choices: int) -> list[Claim]:
        return [self.stack[at] for at in members(choices & (1 << len(self.stack)) - 1)]

    def implied_by(self, name: str, room: Line) -> int:
        """Some choices that hold wherever a feature lies in a set: one top-level part does."""
        if not room or name not in self.names:
            return 0
        found, ends = -1, self._ends[name]
        for low, high in intervals(room) if len(room) <= _FEW_CUTS else [(room[0], room[-1])]:
            found &= ends.holding_over(low, high)
        return found

    def quiet_place(self, name: str, room: Line) -> Position:
        """Missing if it may be, or else amid the tested values, as rules favour the extremes."""
        cuts = self._ends[name].cuts
        start, stop = bisect_left(cuts, room[0]), bisect_left(cuts, room[1])
        return room[0] if room[0] == MISSING or start == stop else cuts[(start + stop) // 2]

    def cell(self, name: str, position: Position) -> Cuts:
        """The positions around one, among which no top-level part changes."""
        cuts = self._ends[name].cuts
        at = bisect_right(cuts, position)
        return cuts[at - 1] if at else MISSING, cuts[at] if at < len(cuts) else END

    def disturbed(self, name: str, old: Position, new: Position) -> int:
        """The choices that may stop holding when a feature moves."""
        if name not in self.names:
            return 0
        ends = self._ends[name]
        return ends.holding_at(old) & ~ends.holding_at(new) | self._nested[name]

    def unsettled(self, doubts: int, point: Point) -> int:
        """These choices, less some that one of their top-level parts satisfies."""
        for name, speaking in self.names.items():
            if doubts.bit_count() <= _FEW_DOUBTS:
                break
            if speaking & doubts:
                doubts &= ~self._ends[name].holding_at(point[name])
        return doubts


def members(bits: int) -> Iterator[int]:
    """The places of the bits that are set, the lowest first."""
    digits, at = bin(bits)[:1:-1], -1
    while (at := digits.find("1", at + 1)) >= 0:
        yield at
