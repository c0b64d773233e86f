"""Showing that a path with formulas is possible by running them on an input, without z3.

z3 starts afresh for each question, and reads every claim that shares an input with a formula. Here
the last input is nudged instead. Finding one is proof, and finding none proves nothing.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from rulewood.reason.solver.axes import Axis
from rulewood.reason.solver.box import Box
from rulewood.reason.solver.choices import Choices
from rulewood.reason.solver.claims import FALSE, Claim, Point, Within, holds, joined, negated
from rulewood.reason.solver.example_values import plain_position, trial_positions
from rulewood.reason.solver.repair import MOST_FIXES, Repair
from rulewood.reason.solver.sets import MISSING, PRESENT, Line, Position, contains, meet, meets
from rulewood.reason.solver.space import Space
from rulewood.tree.formulas import NoValue, Operand, SubDecision, Truth
from rulewood.tree.index import Index
from rulewood.tree.nodes import Leaf
from rulewood.tree.values import Value

_MOST_RUNS = 48  # of a formula, in the search for one value
_MOST_NESTED = 16  # `let`s that are read as the tests that they stand for
_MOST_NODES = 200  # in a sub-decision that is read so


class Sample(NamedTuple):
    """`row` has the inputs that formulas read. Each formula in `point` has its value for them.

    `unlisted` is the names whose position stands for a value that nobody had listed yet.
    """

    point: Point = {}
    row: Mapping[str, Value | None] = {}
    unlisted: frozenset[str] = frozenset()


def resampled(
    last: Sample, witness: Point, added: Sequence[Claim], space: Space, choices: Choices, box: Box
) -> Sample | None:
    """A sample that satisfies the added claims too, near a `witness` that takes formulas as free."""
    search = _Search(last, space, choices, box)
    search.start_at(last, witness)
    if not search.meets(added, MOST_FIXES + len(added)):
        return None
    return Sample(dict(search.point), search.row, frozenset(search.unlisted))


class _Lazy(dict[str, Position]):
    missing: Callable[[str], Position]

    def __missing__(self, name: str) -> Position:
        return self.missing(name)


class _Search(Repair):
    """A formula is not moved: its inputs are, and it is run again."""

    def __init__(self, last: Sample, space: Space, choices: Choices, box: Box) -> None:
        super().__init__(point := _Lazy(last.point), choices, box.values)
        point.missing = self._placed
        self.row, self.unlisted = dict(last.row), set(last.unlisted)
        self._space, self._boxed, self._formulas = space, box.sets, space.lets
        self._due: dict[str, Position | None] = {}  # formulas to check, with their last positions
        self._nested = 0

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
                self.move(name, point[name])
            if name not in self._formulas:
                self.admit(name)

    def admit(self, name: str) -> None:
        if name in self._formulas:
            self._due.setdefault(name, None)
        elif name in self.choices.names or name in self.point:
            room = self.values(name)
            if name not in self.point or not contains(room, self.point[name]):
                self.move(name, self.choices.quiet_place(name, room))

    def move(self, name: str, position: Position) -> None:
        if name in self.row:  # formulas are exact only for short decimals
            axis, room = self._space.axes[name], self.values(name)
            cell = meet(room, self.choices.cell(name, position)) or tuple(room)
            self._set(name, position if position == MISSING else plain_position(axis, cell))
        else:
            super().move(name, position)

    def _set(self, name: str, position: Position) -> None:
        axis = self._space.axes[name]
        if not axis.ordered and position > len(axis.levels):
            position = len(axis.levels)
        super().move(name, position)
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

    def _placed(self, name: str) -> Position:
        if name not in self._formulas:
            self.move(name, self.choices.quiet_place(name, self.values(name)))
            return self.point[name]
        for source in sorted(self._space.definitions.sources[name].difference(self.row)):
            self.row[source] = None
            if source in self.point:
                self.move(source, self.point[source])
            else:
                self._set(source, plain_position(self._space.axes[source], (*self.values(source),)))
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
        if name not in self._formulas:
            return super().bring(name, room)
        if contains(room, self.point[name]):
            return True
        if self._nested < _MOST_NESTED and (tests := _as_tests(self._space, name, room)):
            self._nested += 1
            return holds(tests, self.point) or self.fix(tests)
        users, axes = self._space.definitions.users, self._space.axes
        sources = sorted(self._space.definitions.sources[name] - self.fixed)
        sources.sort(key=lambda source: len(users[source]))
        for source in () if contains(room, MISSING) else sources:
            if self.row[source] is None and meets(self.values(source), PRESENT):
                self._set(source, plain_position(axes[source], tuple(self.values(source))))
        if contains(room, self.point[name]):
            return True
        runs = iter(range(_MOST_RUNS))
        return any(self._by_moving(source, name, room, runs) for source in sources)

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


def _as_tests(space: Space, name: str, room: Line) -> Claim | None:
    """For a named condition or a sub-decision of literals, the claim that it lies in a set."""
    formula, axis = space.lets[name], space.axes[name]
    if isinstance(formula, Truth) and name not in space.unnamed:
        true, false = (space.claim(formula.condition, truth) for truth in (True, False))
        ways = [(True, true), (False, false), (None, joined(True, map(negated, (true, false))))]
        return joined(False, [way for value, way in ways if contains(room, axis.place(value))])
    if not isinstance(formula, SubDecision) or len((index := Index(formula.root)).nodes) > _MOST_NODES:
        return None

    def gives(at: int) -> Claim:
        leaf = index.leaf(at)
        assert isinstance(leaf, Leaf)
        value = None if isinstance(leaf.value, NoValue) else leaf.value
        if isinstance(value, Operand | tuple) or not contains(room, axis.place(value)):
            return FALSE
        return joined(True, [space.guards(it.node)[it.branch] for it in index.turns_to(at)])

    found = joined(False, map(gives, index.leaves))
    return None if found == FALSE else found
