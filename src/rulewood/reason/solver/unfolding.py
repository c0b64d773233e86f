"""Named conditions and small sub-decisions as the tests that they stand for, which spares z3."""

from collections import defaultdict
from typing import TYPE_CHECKING, Any

from rulewood.reason.solver.claims import (
    Claim,
    Point,
    Within,
    holds,
    joined,
    names_in,
    negated,
    replaced,
)
from rulewood.reason.solver.formulas import is_computed
from rulewood.reason.solver.sets import MISSING, Position, contains
from rulewood.tree.formulas import NoValue, SubDecision, Truth
from rulewood.tree.index import Index

if TYPE_CHECKING:
    from rulewood.reason.solver.space import Space

_MOST_LEAVES = 32
_MOST_TESTS = 300  # each `let` that uses another twice may double them

_Ways = dict[Position, Claim]  # for each value that a name can have, when it has it


class Unfolding:
    """Other formulas, and those that would grow too large, stay as they are."""

    def __init__(self, space: "Space") -> None:
        self._space = space
        self._ways: dict[str, _Ways | None] = {}

    def of(self, claim: Claim) -> Claim:
        """A claim that holds for the same inputs."""
        return replaced(claim, self._of_part)

    def position(self, name: str, point: Point) -> Position | None:
        """Where a formula lies at a point, if it is one that unfolds."""
        if (ways := self._known_ways(name)) is None:
            return None
        return next((at for at in ways if holds(ways[at], point)), MISSING)

    def _of_part(self, part: Within) -> Claim:
        if (ways := self._known_ways(part.name)) is None:
            return part
        or_missing = contains(part.cuts, MISSING)
        some = joined(False, [ways[at] for at in ways if contains(part.cuts, at) != or_missing])
        return negated(some) if or_missing else some

    def _known_ways(self, name: str) -> _Ways | None:
        if name not in self._ways and name in self._space.lets:
            for one in self._space.definitions.needed_for(name):  # so as not to recurse on a chain
                if one not in self._ways:
                    self._ways[one] = None
                    self._ways[one] = self._ways_of(one)
        return self._ways.get(name)

    def _ways_of(self, name: str) -> _Ways | None:
        space, formula = self._space, self._space.lets[name]
        given: dict[Any, list[Claim]] = defaultdict(list)
        if isinstance(formula, Truth):
            given |= {truth: [space.claim(formula.condition, truth)] for truth in (True, False)}
        elif isinstance(formula, SubDecision):
            index = Index(formula.root)
            values: list[Any] = [getattr(index.nodes[at], "value", None) for at in index.leaves]
            if len(values) > _MOST_LEAVES or None in values or any(map(is_computed, values)):
                return None
            for at, value in zip(index.leaves, values, strict=True):
                guards = [space.guards(turn.node)[turn.branch] for turn in index.turns_to(at)]
                given[value] += [joined(True, guards)]
            given.pop(NoValue(), None)
        else:
            return None
        position = space.axes[name].position
        ways = {position(value): self.of(joined(False, it)) for value, it in given.items()}
        names = [one for way in ways.values() for one in names_in(way)]
        is_plainer = name not in names  # a comparison of two formulas stands for itself
        fits = is_plainer and len(names) <= _MOST_TESTS and space.unreadable.isdisjoint(names)
        return ways if fits else None
