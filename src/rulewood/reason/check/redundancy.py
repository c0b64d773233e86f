"""Tests, and parts of tests, that never change a decision."""

from collections.abc import Callable, Container, Iterator
from functools import partial, reduce
from operator import or_

from rulewood.errors import listing
from rulewood.notes import Note, OnNote
from rulewood.reason.check.bypass import MissingGuards
from rulewood.reason.check.scopes import Scope
from rulewood.reason.diff.overlay import Catalogue, Overlay, Region, Side
from rulewood.reason.simplify.idle_parts import IdlePart, Trimmer
from rulewood.reason.solver.claims import Claim, Within
from rulewood.reason.solver.descent import descend
from rulewood.reason.solver.formulas import is_computed
from rulewood.reason.solver.sets import Position, contains
from rulewood.reason.solver.skipping import Skipper
from rulewood.reason.wording import case_text, clipped, finding, quoted
from rulewood.text.printer import literal_text
from rulewood.tree.conditions import Compare, Missing
from rulewood.tree.findings import Finding
from rulewood.tree.formulas import MISSING, Formula
from rulewood.tree.index import index_of
from rulewood.tree.nodes import End, Hole, If, Match
from rulewood.tree.source import Span

# Comparing the branches of every test in a long chain is quadratic, and gives only notes. So all
# the comparisons share one allowance of steps, and once it is spent each gets just a few.
_ALLOWANCE = 25_000
_ALLOWANCE_PER_NODE = 3
_STEPS_AFTERWARDS = 4
_PROBED_DEPTH = 12
_VARIABLES_PER_STEP = 50  # what a question to the SAT solver costs, in steps
_STEPS_PER_FORMULA_EFFORT = 3


def redundant_tests(scope: Scope, dead: Container[int], notify: OnNote) -> Iterator[Finding]:
    """Notes on the tests whose branches are all alive. `dead` holds the dead nodes' numbers."""
    search = _Search(scope, dead)
    index = search.side.index
    for at in descend(index, search.path, lambda at: at not in dead):
        node = index.nodes[at]
        if isinstance(node, Match) and at not in dead:
            yield from search.in_match(at, node)
        elif isinstance(node, If) and not any(n in dead for n in (at, *index.children[at])):
            yield from search.in_if(at, node)
    if search.cut_short:
        message = (
            "the rules are too many to compare each with all that follow it, so some "
            "redundant-test notes may be left out. No warning or error depends on that."
        )
        notify(Note("findings-left-out", message, important=True))


def _values(leaf: End) -> tuple[Formula, ...]:
    return () if isinstance(leaf, Hole) else leaf.values


class _Search:
    def __init__(self, scope: Scope, dead: Container[int]) -> None:
        self.tree = tree = scope.tree
        self.dead, self.path = dead, scope.path()
        self.missing_guards = MissingGuards(tree)
        index = index_of(tree)
        self.skipper = Skipper(index, scope.space)
        self.side = Side(tree, Catalogue())
        self.overlay = Overlay(self.side, self.side, self.path)
        self.overlay.weighs = False
        self.left = _ALLOWANCE + _ALLOWANCE_PER_NODE * len(index.nodes)
        self.cut_short = False
        self.live_marks: list[int] = index.upward(
            lambda at: 0 if at in dead else self.side.marks[at],
            lambda at, below: 0 if at in dead else reduce(or_, below),
        )
        self.hole_mark = self._marks_of(lambda leaf: isinstance(leaf, Hole))
        self.missing_marks = self.formula_marks = 0
        if self.side.computes:
            self.missing_marks = self._marks_of(lambda leaf: MISSING in _values(leaf))
            self.formula_marks = self._marks_of(lambda leaf: any(map(is_computed, _values(leaf))))

    def _marks_of(self, chosen: Callable[[End], bool]) -> int:
        index = self.side.index
        return sum({self.side.marks[at] for at in index.leaves if chosen(index.leaf(at))})

    def in_if(self, at: int, node: If) -> Iterator[Finding]:
        then, otherwise = self.side.index.children[at]
        taken, passed = self.path.space.guards(node)
        test = node.condition
        spared = self.missing_guards.within(test, self.path)
        if not spared and self._can_stand_in(otherwise, then, taken):
            remedy = "remove the test and keep its `else`, or change one of the decisions"
            yield self._note(test.span, quoted(test), remedy)
        elif not spared and self._can_stand_in(then, otherwise, passed):
            remedy = "remove the test and its `else`, or change one of the decisions"
            yield self._note(test.span, quoted(test), remedy)
        elif not isinstance(test, Compare | Missing):
            affordable = self.left > 0
            self.cut_short |= not affordable and self._may_agree(then, otherwise)
            harmless = partial(self._agree, then, otherwise) if affordable else None
            trimmer = Trimmer(self.path, harmless, spared)
            trimmer.trimmed(test)
            yield from map(self._part_note, trimmer.dropped)

    def in_match(self, at: int, node: Match) -> Iterator[Finding]:
        *cases, default = self.side.index.children[at]
        live = [child for child in (*cases, default) if child not in self.dead]
        guards = self.path.space.guards(node)
        idle = [
            child not in self.dead and self._can_stand_in(live[-1], child, guard)
            for child, guard in zip(cases, guards, strict=False)
        ]
        if len(live) > 1 and sum(idle) == len(live) - (default in live):
            remedy = "remove the `match` and keep its last arm, or change one of the decisions"
            yield self._note(node.span, f"this `match` on `{node.feature}`", remedy)
            return
        trimmer = Trimmer(self.path)
        # A `match` whose last arm names its values is a table, in which every value has its place.
        has_else = default in live and not node.default.values
        for arm, guard, needless in zip(node.arms, guards, [*idle, False], strict=True):
            if needless and has_else:
                remedy = "remove this case, as the `else` decides the same, or change one of them"
                yield self._note(arm.span, clipped(case_text(arm)), remedy)
            else:
                trimmer.arm_values(node, arm, guard)
        yield from map(self._part_note, trimmer.dropped)

    def _can_stand_in(self, other: int, own: int, guard: Claim) -> bool:
        """Whether the inputs that take a branch would get the same from another."""
        if self.live_marks[own] & ~self.side.marks[other] and not self.side.computes:
            return False
        self.path.assume(guard)
        answer = self._agree(own, other)
        self.path.retract()
        return answer

    def _may_agree(self, first: int, second: int) -> bool:
        marks = self.side.marks
        shared, either = marks[first] & marks[second], marks[first] | marks[second]
        if self.side.computes and not either & self.hole_mark:
            # A rule that says `missing` is what keeps `missing-result` quiet.
            return not either & self.missing_marks or not either & self.formula_marks
        return bool(shared) and not either & self.hole_mark

    def _agree(self, first: int, second: int) -> bool:
        """Whether two subtrees are known to agree on the path, which some input follows."""
        path, overlay = self.path, self.overlay
        if not self._may_agree(first, second) or self._differ_at_a_corner(first, second):
            return False
        first, second = self.skipper.on_path(first, path), self.skipper.on_path(second, path)
        start, effort, questions = path.last, overlay.effort, path.questions
        formula_effort = path.formula_effort
        allowed = max(self.left, _STEPS_AFTERWARDS)

        def cost() -> int:
            asked = path.questions - questions
            price = asked and path.space.sat.variables // _VARIABLES_PER_STEP
            on_formulas = (path.formula_effort - formula_effort) * _STEPS_PER_FORMULA_EFFORT
            return overlay.effort - effort + asked * price + on_formulas

        differing = overlay.regions(Region(start, first, second), lambda _: cost() > allowed)
        agree = next(differing, None) is None
        self.cut_short |= not agree and cost() > allowed
        self.left -= cost()
        path.go_to(start)
        return agree

    def _differ_at_a_corner(self, first: int, second: int) -> bool:
        """Most subtrees do, and following one input is much quicker than laying them together."""
        for corner in () if self.side.computes else self.path.corners():
            one, other = self._outcome_at(first, corner), self._outcome_at(second, corner)
            if one != other and min(one, other) >= 0:
                return True
        return False

    def _outcome_at(self, at: int, corner: Callable[[str], Position]) -> int:
        """The number of an input's outcome; -1 if it meets more than a few tests of one name."""
        index, outcomes, guards = self.side.index, self.side.outcomes, self.path.space.guards
        for _ in range(_PROBED_DEPTH):
            if outcomes[at] >= 0 or type(node := index.nodes[at]) is not If:
                break
            if not isinstance(taken := guards(node)[0], Within):
                break
            at = index.children[at][not contains(taken.cuts, corner(taken.name))]
        return outcomes[at]

    def _part_note(self, idle: IdlePart) -> Finding:
        if not idle.values:
            return self._note(idle.span, quoted(idle.part), "remove this part of the test")
        values = listing(f"`{literal_text(value)}`" for value in idle.values)
        return self._note(idle.span, f"listing {values}", "take it out of the list")

    def _note(self, span: Span | None, subject: str, remedy: str) -> Finding:
        message = f"{subject} never changes a decision here"
        return finding(self.tree, "redundant-test", "note", span, message, remedy)
