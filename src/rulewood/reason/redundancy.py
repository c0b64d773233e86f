"""Tests, and parts of tests, that never change a decision."""

from collections.abc import Container, Iterator
from functools import partial

from rulewood.errors import listing
from rulewood.reason.claims import Claim
from rulewood.reason.idle_parts import IdlePart, Trimmer
from rulewood.reason.outline import descend, outline_of
from rulewood.reason.overlay import Catalogue, Overlay, Region, Side
from rulewood.reason.solver import Path
from rulewood.reason.space import Space
from rulewood.reason.wording import finding, quoted
from rulewood.text.printer import literal_text
from rulewood.tree.conditions import Compare, Missing
from rulewood.tree.findings import Finding
from rulewood.tree.nodes import Hole, If, Match, Tree
from rulewood.tree.source import Span

# Comparing the branches of every test in a long chain is quadratic, and gives only notes. So all
# the comparisons share one allowance of steps, and once it is spent each gets just a few.
_ALLOWANCE = 5_000
_STEPS_AFTERWARDS = 4
_VARIABLES_PER_STEP = 50  # what a question to the SAT solver costs, in steps


def redundant_tests(tree: Tree, space: Space, dead: Container[int]) -> Iterator[Finding]:
    """Notes on the tests whose branches are all alive. `dead` holds the dead nodes' numbers."""
    search = _Search(tree, space, dead)
    outline = search.side.outline
    for at in descend(outline, search.path, lambda at: at not in dead):
        node = outline.nodes[at]
        if isinstance(node, Match) and at not in dead:
            yield from search.in_match(at, node)
        elif isinstance(node, If) and not any(n in dead for n in (at, *outline.children[at])):
            yield from search.in_if(at, node)


class _Search:
    def __init__(self, tree: Tree, space: Space, dead: Container[int]) -> None:
        self.tree, self.dead, self.path = tree, dead, Path(space)
        outline = outline_of(tree)
        self.side = Side(outline, Catalogue())
        self.overlay = Overlay(self.side, self.side, self.path)
        self.spent = 0
        self.live_marks = marks = self.side.marks[:]
        holes = {self.side.marks[at] for at in outline.leaves if isinstance(outline.leaf(at), Hole)}
        self.hole_mark = sum(holes)
        for at in reversed(range(len(marks))):
            if at in dead or outline.children[at]:
                marks[at] = 0
                for child in () if at in dead else outline.children[at]:
                    marks[at] |= marks[child]

    def in_if(self, at: int, node: If) -> Iterator[Finding]:
        then, otherwise = self.side.outline.children[at]
        taken, passed = self.path.space.guards(node)
        test = node.condition
        if self._can_stand_in(otherwise, then, taken):
            remedy = "remove the test and keep its `else`, or change one of the decisions"
            yield self._note(test.span, quoted(test), remedy)
        elif self._can_stand_in(then, otherwise, passed):
            remedy = "remove the test and its `else`, or change one of the decisions"
            yield self._note(test.span, quoted(test), remedy)
        elif not isinstance(test, Compare | Missing):
            harmless = partial(self._agree, then, otherwise) if self.spent < _ALLOWANCE else None
            trimmer = Trimmer(self.path, harmless)
            trimmer.trimmed(test)
            yield from map(self._part_note, trimmer.dropped)

    def in_match(self, at: int, node: Match) -> Iterator[Finding]:
        *cases, default = self.side.outline.children[at]
        live = [child for child in (*cases, default) if child not in self.dead]
        guards = self.path.space.guards(node)
        if len(live) > 1 and all(
            child in self.dead or self._can_stand_in(live[-1], child, guard)
            for child, guard in zip(cases, guards, strict=False)
        ):
            remedy = "remove the `match` and keep its last arm, or change one of the decisions"
            yield self._note(node.span, f"this `match` on `{node.feature}`", remedy)
            return
        trimmer = Trimmer(self.path)
        for arm, guard in zip(node.arms, guards, strict=True):
            trimmer.arm_values(node, arm, guard)
        yield from map(self._part_note, trimmer.dropped)

    def _can_stand_in(self, other: int, own: int, guard: Claim) -> bool:
        """Whether the inputs that take a branch would get the same from another."""
        if self.live_marks[own] & ~self.side.marks[other]:
            return False
        self.path.assume(guard)
        answer = self._agree(own, other)
        self.path.retract()
        return answer

    def _agree(self, first: int, second: int) -> bool:
        """Whether two subtrees are known to agree on the path, which some input follows."""
        marks, path, overlay = self.side.marks, self.path, self.overlay
        if not marks[first] & marks[second] or (marks[first] | marks[second]) & self.hole_mark:
            return False
        start, effort, questions = path.last, overlay.effort, path.questions
        allowed = max(_ALLOWANCE - self.spent, _STEPS_AFTERWARDS)

        def cost() -> int:
            asked = path.questions - questions
            price = asked and path.space.sat.variables // _VARIABLES_PER_STEP
            return overlay.effort - effort + asked * price

        differing = overlay.regions(Region(start, first, second), lambda _: cost() > allowed)
        agree = next(differing, None) is None
        self.spent += cost()
        path.go_to(start)
        return agree

    def _part_note(self, idle: IdlePart) -> Finding:
        if not idle.values:
            return self._note(idle.span, quoted(idle.part), "remove this part of the test")
        values = listing(f"`{literal_text(value)}`" for value in idle.values)
        return self._note(idle.span, f"listing {values}", "take it out of the list")

    def _note(self, span: Span | None, subject: str, remedy: str) -> Finding:
        message = f"{subject} never changes a decision here"
        return finding(self.tree, "redundant-test", "note", span, message, remedy)
