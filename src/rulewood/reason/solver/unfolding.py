"""Named conditions and small sub-decisions as the tests that they stand for, which spares z3."""

from collections import defaultdict
from typing import TYPE_CHECKING, Any

from rulewood.reason.solver.claims import Claim, Within, joined, names_in, negated, replaced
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

    def _of_part(self, part: Within) -> Claim:
        if part.name not in self._space.lets:
            return part
        if part.name not in self._ways:  # in order, so as not to recurse along a chain of `let`s
            for name in self._space.definitions.needed_for(part.name):
                if name not in self._ways:
                    self._ways[name] = None  # a comparison of two formulas stands for itself
                    self._ways[name] = self._ways_of(name)
        if (ways := self._ways[part.name]) is None:
            return part
        or_missing = contains(part.cuts, MISSING)
        some = joined(
            False, [way for at, way in ways.items() if contains(part.cuts, at) != or_missing]
        )
        return negated(some) if or_missing else some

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
        return ways if len(names) <= _MOST_TESTS and space.unreadable.isdisjoint(names) else None
