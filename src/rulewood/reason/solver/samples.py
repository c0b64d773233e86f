"""Showing that a path with formulas is possible by running them on an input, without z3.

z3 starts afresh for each question, and reads every claim that shares an input with a formula. Here
the last input is nudged instead. Finding one is proof, and finding none proves nothing.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from rulewood.reason.solver.axes import Axis
from rulewood.reason.solver.box import Box
from rulewood.reason.solver.choices import Choices
from rulewood.reason.solver.claims import Claim, Point, Within
from rulewood.reason.solver.example_values import plain_position, trial_positions
from rulewood.reason.solver.repair import MOST_FIXES, Repair
from rulewood.reason.solver.sets import (
    ABSENT,
    MISSING,
    PRESENT,
    Line,
    Position,
    contains,
    meet,
    meets,
)
from rulewood.reason.solver.space import Space
from rulewood.tree.values import Value

_EFFORT = 100  # runs of a formula times its inputs, in the search for one value; z3 costs as much


class Sample(NamedTuple):
    """`row` has the inputs that formulas read. Each formula in `point` has its value for them.

    `unlisted` is the names whose position stands for a value that nobody had listed yet.
    """

    point: Point
    row: Mapping[str, Value | None]
    unlisted: frozenset[str]


def resampled(
    last: Sample, witness: Point, added: Sequence[Claim], space: Space, choices: Choices, box: Box
) -> Sample | None:
    """A sample that satisfies the added claims too. The `witness` does, with formulas as free."""
    search = _Search(last, space, choices, box)
    search.start_at(last, witness)
    is_found = search.meets(added, MOST_FIXES + len(added) + len(last.row))
    del search.point.missing  # type: ignore[attr-defined]  # a cycle, which would keep the copies
    return Sample(dict(search.point), search.row, frozenset(search.unlisted)) if is_found else None


class _Lazy(dict[str, Position]):
    missing: Callable[[str], Position]

    def __missing__(self, name: str) -> Position:
        return self.missing(name)


class _Search(Repair):
    """A formula is not moved: its inputs are, and it is run again."""

    def __init__(self, last: Sample, space: Space, choices: Choices, box: Box) -> None:
        super().__init__(point := _Lazy(last.point), choices, box.values)
        point.missing = self._worked_out
        self.row, self.unlisted = dict(last.row), set(last.unlisted)
        self._space, self._boxed, self._formulas = space, box.sets, space.lets
        self._due: dict[str, Position | None] = {}  # formulas to check, with their last positions

    def start_at(self, last: Sample, witness: Point) -> None:
        """Go to the witness, for which every choice holds."""
        axes, point = self._space.axes, self.point
        outdated = [name for name in last.unlisted if point.get(name) != len(axes[name].levels)]
        self.unlisted.difference_update(outdated)
        moved = [] if witness is last.point else [n for n in witness if witness[n] != point.get(n)]
        point.update(witness)
        for name in *moved, *sorted(outdated):
            if name in self._formulas:
                self._forget(name)
            elif name in self.row:
                self._shorten(name)
            else:
                self.admit(name)

    def admit(self, name: str) -> None:
        if name in self._formulas:
            self._due.setdefault(name, None)
        else:
            super().admit(name)

    def _shorten(self, name: str) -> None:
        """Formulas are exact only for short decimals."""
        self._put(name, self.point[name], self.values(name))

    def _put(self, name: str, near: Position, room: Line) -> None:
        cell = meet(room, ABSENT if near == MISSING else self.choices.cell(name, near))
        self._set(name, plain_position(self._space.axes[name], cell or tuple(room)))

    def _make_plain(self, name: str) -> None:
        self._set(name, plain_position(self._space.axes[name], tuple(self.values(name))))

    def _set(self, name: str, position: Position) -> None:
        axis = self._space.axes[name]
        if not axis.ordered and position > len(axis.levels):
            position = len(axis.levels)
        self.move(name, position)
        if (value := axis.value(position)) != self.row.get(name, self):
            for user in self._space.definitions.users[name]:
                self._forget(user)
        self.row[name] = value
        self._note_unlisted(name, axis, position)

    def _note_unlisted(self, name: str, axis: Axis, position: Position) -> None:
        if not axis.ordered and position == len(axis.levels):
            self.unlisted.add(name)
        else:
            self.unlisted.discard(name)

    def _forget(self, formula: str) -> None:
        if formula in self.point:
            position = self.point.pop(formula)
            if self._due.get(formula) is None:
                self._due[formula] = position

    def _worked_out(self, name: str) -> Position:
        for source in sorted(self._space.definitions.sources[name].difference(self.row)):
            self.row[source] = None
            if source in self.point:
                self._shorten(source)
            else:
                self._make_plain(source)
        self.point[name] = position = self._run(name)
        self._note_unlisted(name, self._space.axes[name], position)
        return position

    def _run(self, formula: str) -> Position:
        return self._space.axes[formula].place(self._space.definitions.value(formula, self.row))

    def broken(self) -> Claim | None:
        while self._due:
            name, old = self._due.popitem()
            if name in self._boxed or name in self.choices.names:
                position = self.point[name]
                if old is not None:
                    self.doubts |= self.choices.disturbed(name, old, position)
                if not contains(self.values(name), position):
                    self._due[name] = position
                    return Within(name, tuple(self.values(name)))
        return super().broken()

    def bring(self, name: str, room: Line) -> bool:
        if name in self.row:
            self._put(name, self.choices.quiet_place(name, room), room)
            return True
        if name not in self._formulas:
            return super().bring(name, room)
        if contains(room, self.point[name]):
            return True
        users = self._space.definitions.users
        sources = sorted(self._space.definitions.sources[name] - self.fixed)
        sources.sort(key=lambda source: len(users[source]))
        for source in () if contains(room, MISSING) else sources:
            is_to_blame = self.point[name] == MISSING and self.row[source] in (None, 0)
            if is_to_blame and meets(self.values(source), PRESENT):
                self._make_plain(source)
        if contains(room, self.point[name]):
            return True
        # After a miss the next is likely to be one too, and z3 is quick if the claims are few.
        space, claims = self._space, len(self._boxed) + len(self.choices.stack)
        effort = min(max(_EFFORT >> space.misses, claims), _EFFORT)
        runs = iter(range(effort // (len(space.definitions.sources[name]) or 1)))
        is_found = any(self._by_moving(source, name, room, runs) for source in sources)
        space.misses = 0 if is_found else min(space.misses + 1, 4)
        return is_found

    def _by_moving(self, source: str, formula: str, room: Line, runs: Iterator[int]) -> bool:
        axis, kept = self._space.axes[source], self.row[source]
        seen = [(self.point[source], self.point[formula])]
        trials = trial_positions(axis, tuple(self.values(source)), room, seen)
        for _, position in zip(runs, trials, strict=False):
            self.row[source] = axis.value(position)
            result = self._run(formula)
            self.row[source] = kept
            if contains(room, result):
                self.fixed.add(source)
                self._set(source, position)
                return True
            seen.append((position, result))
        return False
