"""Proving asserts and the ranges of targets, or finding the input that breaks them."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Literal

from rulewood.reason.check.monotone import monotone_verdict
from rulewood.reason.check.verdict import Found, Verdict, fullest_found
from rulewood.reason.check.wanted import Wanted, first_inputs
from rulewood.reason.solver.axes import Axis
from rulewood.reason.solver.claims import TRUE
from rulewood.reason.solver.sets import PRESENT, meet
from rulewood.reason.solver.space import space_of
from rulewood.tree.conditions import Compare, any_of
from rulewood.tree.declarations import Assert, Choice, Target
from rulewood.tree.formulas import Formula, Operand
from rulewood.tree.index import index_of
from rulewood.tree.nodes import Leaf, Tree
from rulewood.tree.parts import refs_in
from rulewood.tree.schema import UNDECLARED_TARGET, Input, schema_of
from rulewood.tree.values import kind_of, set_key


def assert_verdicts(tree: Tree) -> tuple[Verdict, ...]:
    """A verdict on each of the tree's asserts, then on its `rises with`s, then on its ranges."""
    ranged = ranged_targets(tree)
    orders = [monotone_verdict(tree, claim) for claim in tree.monotones]
    if not tree.asserts and not ranged:
        return tuple(orders)
    prover = _Prover(tree)
    return (*prover.on_asserts(tree.asserts), *orders, *map(prover.on_range, ranged))


def has_claims(tree: Tree) -> bool:
    """Whether `assert_verdicts` has anything to prove."""
    return bool(tree.asserts or tree.monotones or ranged_targets(tree))


def ranged_targets(tree: Tree) -> list[Target]:
    """The targets whose range is a claim to be proved."""
    return [it for it in tree.targets if (it.within.low, it.within.high) != (None, None)]


def strangers(tree: Tree) -> list[Input]:
    """Names that only asserts use, in a tree that never names its decision: they may mean it."""
    return tree.derived(_strangers)


def _strangers(tree: Tree) -> list[Input]:
    if tree.targets or any(
        ref.name == UNDECLARED_TARGET
        for part in (*tree.asserts, tree.root)
        for ref in refs_in(part)
    ):
        return []
    unused = [one for one in schema_of(tree).inputs.values() if not one.used]
    return [one for one in unused if one.domain is None and one.kind in ("text", "boolean")]


def _target_names(tree: Tree) -> dict[str, int]:
    """The names that stand for decisions in asserts, and their places in a leaf."""
    schema = schema_of(tree)
    taken = {*schema.inputs, *(let.name for let in tree.lets)}
    names = {t.name: at for at, t in enumerate(schema.targets) if t.name not in taken}
    if len(schema.targets) == 1 and (others := strangers(tree)):
        decisions = set_key(_decisions(tree, 0))
        names |= {one.name: 0 for one in others if one.listed and set_key(one.listed) <= decisions}
    return names


def _decisions(tree: Tree, position: int) -> Iterator[Formula]:
    for node in index_of(tree).nodes:
        if isinstance(node, Leaf) and position < len(node.values):
            yield node.values[position]


def _target_axis(tree: Tree, position: int) -> Axis:
    target, decisions = schema_of(tree).targets[position], list(_decisions(tree, position))
    literals = [one for one in decisions if not isinstance(one, Operand)]
    kinds = {*map(kind_of, literals)}
    kinds |= {"number"} if target.classes is None else {*map(kind_of, target.classes)}
    axis = Axis(kinds.pop() if len(kinds) == 1 else None)
    if len(literals) == len(decisions):
        axis.domain = meet(axis.domain, PRESENT)
    if isinstance(target.domain, Choice) and target.ordered:
        axis.order = target.domain
    return axis


class _Prover:
    def __init__(self, tree: Tree) -> None:
        self._tree, self._space, self._targets = tree, space_of(tree), _target_names(tree)
        for name, position in self._targets.items():
            self._space.add_axis(name, _target_axis(tree, position))
        self._space.inputs = tuple([it for it in self._space.inputs if it not in self._targets])
        self._find = partial(first_inputs, index_of(tree), self._space, self._targets)

    def on_asserts(self, claims: Sequence[Assert]) -> Iterator[Verdict]:
        features = self._tree.features
        known = {*self._targets, *(item.name for item in features + self._tree.lets)}
        sought = [Wanted(claim.premise, claim.conclusion) for claim in claims]
        breaches = fullest_found(self._space, sought, self._find)
        held = [at for at, it in enumerate(claims) if it.premise is not None and not breaches[at]]
        met = self._find([Wanted(claims[at].premise, shown=False) for at in held], TRUE)
        premises = dict(zip(held, met, strict=True))
        for at, claim in enumerate(claims):
            if (found := breaches[at]) is not None:
                is_misspelt = features and not known.issuperset(sought[at].names())
                yield _breached(
                    claim, Found(found.leaves, None, "mistake") if is_misspelt else found
                )
            elif at not in premises:
                yield Verdict(claim, "proved")
            elif (found := premises[at]) is None:
                yield Verdict(claim, "vacuous")
            elif found.doubt in ("example", "budget"):
                yield Verdict(claim, "unproved", doubt=found.doubt)
            else:
                yield Verdict(claim, "proved")

    def on_range(self, target: Target) -> Verdict:
        low, high = target.within.low, target.within.high
        below = [] if low is None else [Compare(target.name, "<", low)]
        above = [] if high is None else [Compare(target.name, ">", high)]
        if target.name not in self._targets:
            return Verdict(target, "unproved", doubt="mistake")
        (found,) = fullest_found(self._space, [Wanted(any_of(below + above))], self._find)
        return Verdict(target, "proved") if found is None else _breached(target, found)


def _breached(claim: Assert | Target, found: Found) -> Verdict:
    status: Literal["failed", "unproved"] = "unproved" if found.doubt else "failed"
    return Verdict(claim, status, found.example, found.leaves[0], found.doubt)
