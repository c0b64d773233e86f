"""Nudging an input that fitted a path until it fits a few more claims.

The SAT solver sets every variable afresh for each question. Most questions about a long policy
have an answer close to the last one, and this finds it by looking only at what the move disturbs.
"""

from collections.abc import Callable, Sequence

from rulewood.reason.solver.choices import Choices
from rulewood.reason.solver.claims import Claim, Within, holds, names_in
from rulewood.reason.solver.sets import Line, Position, contains, meet

MOST_FIXES = 10


class Repair:
    """`point` has a position for each feature of the choices. It is changed in place."""

    def __init__(
        self, point: dict[str, Position], choices: Choices, values: Callable[[str], Line]
    ) -> None:
        self.point, self.choices, self.values = point, choices, values
        self.doubts = 0  # the choices that may not hold
        self.fixed: set[str] = set()
        self.stuck: Claim | None = None  # the choice that could not be fixed

    def meets(self, added: Sequence[Claim], fixes: int = MOST_FIXES) -> bool:
        """Whether the point now satisfies these claims too. Their choices are the stack's last."""
        new_choices = 0
        for claim in added:
            new_choices += not isinstance(claim, Within)
            for name in names_in(claim):
                self.admit(name)
        self.doubts |= ((1 << new_choices) - 1) << (len(self.choices.stack) - new_choices)
        for _ in range(fixes):
            if (broken := self.broken()) is None:
                return True
            if not self.fix(broken):
                self.stuck = broken
                break
        return False

    def admit(self, name: str) -> None:
        """Bring a feature that an added claim speaks of into its set."""
        if name not in self.point:
            if name in self.choices.names:
                self.bring(name, self.values(name))
        elif not contains(room := self.values(name), self.point[name]):
            self.bring(name, room)

    def move(self, name: str, position: Position) -> None:
        if name in self.point:  # or else only the added choices speak of it
            self.doubts |= self.choices.disturbed(name, self.point[name], position)
        self.point[name] = position

    def fix(self, claim: Claim) -> bool:
        """Make a claim hold, without moving any feature a second time."""
        if isinstance(claim, Within):
            if claim.name in self.fixed or not (room := meet(self.values(claim.name), claim.cuts)):
                return False
            self.fixed.add(claim.name)
            return self.bring(claim.name, room)
        if claim.every:
            return all(holds(part, self.point) or self.fix(part) for part in claim.parts)
        return any(map(self.fix, claim.parts))

    def bring(self, name: str, room: Line) -> bool:
        """Put a feature somewhere in a set, and say whether that could be done."""
        self.move(name, self.choices.quiet_place(name, room))
        return True

    def broken(self) -> Claim | None:
        """A choice that does not hold. Those found to hold are no longer in doubt."""
        self.doubts = self.choices.unsettled(self.doubts, self.point)
        while self.doubts:
            at = self.doubts.bit_length() - 1
            if not holds(self.choices.stack[at], self.point):
                return self.choices.stack[at]
            self.doubts ^= 1 << at
        return None
