"""Proving `rises with` and `falls with`, by following two inputs that differ in one feature."""

from collections.abc import Iterator
from math import inf
from typing import Any

from attrs import evolve

from rulewood.reason.check.verdict import Found, Search, Suspect, Verdict, fullest_found
from rulewood.reason.solver.claims import FALSE, TRUE, Claim, Within, joined
from rulewood.reason.solver.descent import descend
from rulewood.reason.solver.path import path_of
from rulewood.reason.solver.sets import END, LOWEST, PRESENT, Cuts, Line, meet
from rulewood.reason.solver.skipping import Skipper
from rulewood.reason.solver.space import Space
from rulewood.tree.conditions import Relation, Test, compared, literals_in
from rulewood.tree.declarations import Monotone
from rulewood.tree.formulas import NoValue, Operand, Ref
from rulewood.tree.index import Index, index_of
from rulewood.tree.nodes import Hole, Leaf, Tree, own_key
from rulewood.tree.parts import every_part, refs_in
from rulewood.tree.renaming import renamed
from rulewood.tree.schema import schema_of
from rulewood.tree.values import kind_of, value_key


def monotone_verdict(tree: Tree, claim: Monotone) -> Verdict:
    """Whether the decision keeps its order. A missing one is neither higher nor lower."""
    schema = schema_of(tree)
    target = next((one for one in schema.targets if one.name == claim.target), None)
    given = schema.inputs.get(claim.feature)
    if (
        not (target and given)
        or not (target.classes is None or target.ordered)
        or (given.kind in ("text", "boolean") and not schema.order_of(given.name))
    ):
        return Verdict(claim, "unproved", doubt="mistake")
    if not given.used and not any(isinstance(node, Hole) for node in index_of(tree).nodes):
        return Verdict(claim, "proved")
    pair = _Pair(tree, claim, schema.targets.index(target))
    (found,) = fullest_found(pair.space, [pair], lambda _, given: [pair.first_found(given)])
    if found is None:
        return Verdict(claim, "proved")
    if found.example is None:
        return Verdict(claim, "unproved", None, found.leaves[0], found.doubt)
    lower = dict(found.example)
    higher = lower.pop(pair.high)
    other = lower | {claim.feature: higher}, found.leaves[1]
    return Verdict(claim, "failed", lower, found.leaves[0], None, other)


class _Pair:
    """The tree twice: the second reads the feature, and all that depends on it, by other names."""

    def __init__(self, tree: Tree, claim: Monotone, position: int) -> None:
        schema, self._position = schema_of(tree), position
        self.low, self.high = claim.feature, f"\0{claim.feature} (higher)"
        names = {self.low: self.high}
        for let in tree.lets:
            if any(ref.name in names for ref in refs_in(let)):
                names[let.name] = f"\0{let.name} (higher)"
        inputs = {name: [given] for name, given in schema.inputs.items()}
        inputs[self.high] = [evolve(schema.inputs[self.low], name=self.high)]
        lets = [renamed(let, names) for let in tree.lets if let.name in names]
        self.space = Space(inputs, [*tree.sets, *tree.lets, *lets])
        self._indexes = index_of(tree), Index(renamed(tree.root, names))
        self._sign = 1 if claim.direction == "rises" else -1
        classes = schema.targets[position].classes
        self._ranks = classes and {value_key(one): rank for rank, one in enumerate(classes)}
        self._in_order = self._order_claim(tree, is_computed_with=bool(lets))

    def _order_claim(self, tree: Tree, is_computed_with: bool) -> Claim:
        """That the second input is the higher, by enough to matter."""
        low, high = self.space.axes[self.low], self.space.axes[self.high]
        steps: list[tuple[Cuts, Cuts]]
        if low.order:
            values = low.order.values
            steps = [
                (low.points(values[:k]), high.points(values[k:])) for k in range(1, len(values))
            ]
        else:
            cuts = set()
            for part in every_part(tree.root):
                is_computed_with |= isinstance(part, Ref) and part.name == self.low
                if isinstance(part, Test) and part.feature == self.low:
                    for value in filter(low.takes, literals_in(part)):
                        cuts |= {low.cut_before(value), low.cut_after(value)}
            if is_computed_with:
                return self.space.claim(Relation(Ref(self.low), "<", Ref(self.high)))
            steps = [((LOWEST, cut), (cut, END)) for cut in sorted(cuts - {LOWEST, END})]
        sides = ([Within(self.low, below), Within(self.high, above)] for below, above in steps)
        return joined(False, [joined(True, parts) for parts in sides])

    def _above(self, lower: Line) -> Claim:
        """What the box alone can say of the second input, given the set of the first."""
        low, high = self.space.axes[self.low], self.space.axes[self.high]
        if not low.order:
            return Within(self.high, meet((lower[0], END), PRESENT))
        values = low.order.values
        ranks = [rank for rank, value in enumerate(values) if meet(low.points([value]), lower)]
        return Within(self.high, high.points(values[ranks[0] + 1 :])) if ranks else FALSE

    def _value(self, side: int, at: int) -> Any:
        """A leaf's decision for the target, or None for a hole."""
        leaf = self._indexes[side].nodes[at]
        fits = isinstance(leaf, Leaf) and self._position < len(leaf.values)
        return leaf.values[self._position] if fits else None  # type: ignore[union-attr]

    def _bounds(self, at: int) -> tuple[float, float]:
        """The least and the greatest that a leaf may give, on a scale that should rise."""
        value = self._value(0, at)
        if value is None or isinstance(value, Operand):
            return (inf, -inf) if isinstance(value, NoValue) else (-inf, inf)
        rank = self._ranks.get(value_key(value)) if self._ranks else value
        if rank is None or kind_of(rank) != "number":
            return inf, -inf  # a mistake, which is reported as one
        return self._sign * rank, self._sign * rank

    def first_found(self, given: Claim) -> Found | None:
        search = Search()
        for suspect in self._suspects(given):
            if search.tries(suspect) and search.is_over:
                break
        return search.found

    def _suspects(self, given: Claim) -> Iterator[Suspect]:
        """The pairs of leaves that may be out of order."""
        first, second = self._indexes
        path = path_of(self.space, [given, Within(self.low, PRESENT), Within(self.high, PRESENT)])
        least = first.upward(lambda at: self._bounds(at)[0], lambda _, below: min(below))
        forks, skip = self._forks(), Skipper(second, self.space).on_path
        for a in descend(first, path):
            if first.children[a] or (fork := forks[a]) is None:
                continue
            if (most := self._bounds(a)[1]) <= least[fork] or not path.possible():
                continue

            def may_be_lower(at: int, most: float = most) -> bool:
                return least[at] < most and path.possible()

            with path.assuming(self._above(path.values(self.low))):
                for b in descend(second, path, may_be_lower, fork, skip):
                    if not second.children[b] and least[b] < most and not path.ruled_out:
                        leaves = first.leaf(a), first.leaf(b)
                        with path.assuming(self._out_of_order(a, b), self._in_order):
                            yield Suspect(path, leaves, any(isinstance(x, Hole) for x in leaves))

    def _forks(self) -> list[int | None]:
        """For each node, the first on the way to it at which the two inputs may part."""
        first, second = self._indexes
        forks: list[int | None] = []
        for at, (one, other) in enumerate(zip(first.nodes, second.nodes, strict=True)):
            fork = forks[first.parents[at]] if at else None
            is_new = one is not other and own_key(one) != own_key(other)
            forks.append(at if fork is None and (is_new or isinstance(one, Hole)) else fork)
        return forks

    def _out_of_order(self, a: int, b: int) -> Claim:
        before, after = self._value(0, a), self._value(1, b)
        if None in (before, after) or not any(isinstance(x, Operand) for x in (before, after)):
            return TRUE
        return self.space.claim(compared(before, ">" if self._sign > 0 else "<", after))
