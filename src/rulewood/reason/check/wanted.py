"""Finding inputs with given properties and decisions, for many at once in one walk of a tree.

A target is one more axis, which a fixed leaf sets. A formula takes its place instead. A set of
searches is a whole number, with a bit for each.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rulewood.reason.check.verdict import Found, Search, Suspect
from rulewood.reason.solver.choices import Choices, members
from rulewood.reason.solver.claims import TRUE, Claim, Within, conjuncts, joined, negated
from rulewood.reason.solver.descent import descend
from rulewood.reason.solver.formulas import is_computed
from rulewood.reason.solver.path import path_of
from rulewood.reason.solver.sets import ABSENT
from rulewood.reason.solver.space import Space
from rulewood.tree.conditions import Condition
from rulewood.tree.formulas import Operand
from rulewood.tree.index import Index
from rulewood.tree.nodes import End, Hole, Leaf
from rulewood.tree.parts import refs_in
from rulewood.tree.renaming import renamed

_FEW_SEARCHES = 256


class Wanted(NamedTuple):
    """An input for which one condition is true, and another is not. Either may be absent."""

    true: Condition | None
    untrue: Condition | None = None
    shown: bool = True  # or else it is enough to know that there is one

    def names(self) -> set[str]:
        return {ref.name for part in self[:2] if part is not None for ref in refs_in(part)}

    def claim(self, space: Space, names: Mapping[str, str]) -> Claim:
        true, untrue = (None if it is None else space.claim(renamed(it, names)) for it in self[:2])
        return joined(True, [true or TRUE, negated(untrue) if untrue else TRUE])


def first_inputs(
    index: Index, space: Space, targets: Mapping[str, int], sought: Sequence[Wanted], given: Claim
) -> list[Found | None]:
    """For each, the first leaf that such an input reaches under a claim; None if there is none.

    `targets` gives the place in a leaf of each name that stands for a decision.
    """
    walk = _Walk(index, space, targets, sought, given)
    for at in descend(index, walk.path, walk.enters):
        if not walk.left:
            break
        if not index.children[at]:
            walk.try_leaf(at)
    return [search.found for search in walk.searches]


class _Walk:
    def __init__(
        self,
        index: Index,
        space: Space,
        targets: Mapping[str, int],
        sought: Sequence[Wanted],
        given: Claim,
    ) -> None:
        self._index, self._sought, self.path = index, sought, path_of(space, [given])
        self._asked = [targets.keys() & it.names() for it in sought]
        self._targets = {n: at for n, at in targets.items() if any(n in it for it in self._asked)}
        self._claims = [it.claim(space, {}) for it in sought]
        self._denials = Choices(map(negated, self._claims))
        self.searches = [Search(it.shown) for it in sought]
        self.left = (1 << len(sought)) - 1  # those that are not over
        self._open = {-1: self.left}  # at each split, those that its box does not rule out
        self._refuted = 0  # those that took a solver to rule out, since the last split

    def enters(self, at: int) -> bool:
        """One that was impossible at the last leaf may be so under this whole split."""
        path, hopeful = self.path, self._hopeful(at)
        for one in members(hopeful & self._refuted):
            hopeful ^= (not path.allows(self._claims[one])) << one
        self._open[at], self._refuted = hopeful, 0
        return bool(hopeful)

    def _hopeful(self, at: int) -> int:
        parent, path = self._index.parents[at], self.path
        hopeful = 0 if path.ruled_out else self._open[parent] & self.left
        # The rest of a chain has a wide set, which costs much to filter by and rules out little.
        goes_on = (
            at and self._index.children[at] and self._index.ends[at] == self._index.ends[parent]
        )
        if goes_on and hopeful.bit_count() > _FEW_SEARCHES:
            return hopeful
        return self._without_denied(hopeful, path.steps[-1].claim)

    def _without_denied(self, hopeful: int, claim: Claim) -> int:
        for part in conjuncts(claim):
            if hopeful and isinstance(part, Within):
                hopeful &= ~self._denials.implied_by(part.name, self.path.values(part.name))
        return hopeful

    def try_leaf(self, at: int) -> None:
        leaf, path, space = self._index.leaf(at), self.path, self.path.space
        values = leaf.values if isinstance(leaf, Leaf) else ()
        given = {name: values[at] for name, at in self._targets.items() if at < len(values)}
        fixed = [
            Within(name, ABSENT if isinstance(it, Operand) else space.axes[name].points([it]))
            for name, it in given.items()
            if not is_computed(it)
        ]
        hopeful = self._hopeful(at)
        path.assume(decided := joined(True, fixed))
        for one in members(self._without_denied(hopeful, decided)):
            computed = [n for n, it in given.items() if n in self._asked[one] and is_computed(it)]
            self._try(one, leaf, {name: space.name_of(given[name]) for name in computed})
        path.retract()

    def _try(self, one: int, leaf: End, names: Mapping[str, str]) -> None:
        path, search = self.path, self.searches[one]
        path.assume(self._sought[one].claim(path.space, names) if names else self._claims[one])
        is_open = isinstance(leaf, Hole) and bool(self._asked[one])
        if not path.ruled_out and not search.tries(Suspect(path, (leaf,), is_open)):
            self._refuted |= 1 << one
        self.left ^= search.is_over << one
        path.retract()
