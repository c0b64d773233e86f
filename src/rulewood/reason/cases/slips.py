"""Copies of a part of the rules with one slip each, which some case should expose."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from attrs import evolve
from toolz import concat

from rulewood.reason.cases.situations import (
    Situation,
    last_place,
    missing_situations,
    moved,
    present_situations,
)
from rulewood.reason.solver.claims import TRUE
from rulewood.reason.solver.formulas import subjects_of
from rulewood.reason.solver.space import Space
from rulewood.tree.conditions import And, AnyTest, Between, Chain, In, Not, absence
from rulewood.tree.declarations import Let
from rulewood.tree.formulas import Arithmetic, Call, Negate, Operand, SubDecision
from rulewood.tree.index import Index
from rulewood.tree.nodes import If, Leaf, Match, Node
from rulewood.tree.parts import Whole, own_parts, parts_of, refs_in, rewritten, with_parts
from rulewood.tree.renaming import renamed
from rulewood.tree.values import value_key

_OTHER_OPERATORS = {"+": "-", "-": "+", "*": "/+", "/": "*", "**": "*"}
_OTHER_FUNCTIONS = {"min": ["max"], "max": ["min"], "floor": ["ceil"], "ceil": ["floor"]}
_MOST_OTHER_RESULTS = 4


class Slip(NamedTuple):
    """A situation, and copies of which one should decide otherwise there than the original."""

    copies: list[Any]
    situation: Situation

    def within(self, whole: Callable[[Any], Any]) -> "Slip":
        return Slip(list(map(whole, self.copies)), self.situation)


def spelt_out(whole: Whole) -> Whole:
    """The same decisions from `if`s with one limit to a test, and from leaves without names."""

    def plain(part: Any) -> Any:
        if isinstance(part, Between | Chain):
            return And(part.bounds)
        if not isinstance(part, Match):
            return Leaf(part.value) if isinstance(part, Leaf) else part
        node = part.default.then
        for case in reversed(part.cases):
            node = If(In(part.feature, case.values), case.then, node)
        return node

    return rewritten(whole, plain)


def slips_at(space: Space, node: Node) -> Iterator[Slip]:
    """The slips in a node's own test or formulas. The node is `spelt_out`."""
    if isinstance(node, If):
        for slip in slips_in(space, node.condition):
            yield slip.within(lambda condition: If(condition, node.then, node.otherwise))
    elif isinstance(node, Leaf):
        yield from _in_parts(space, node.values, Leaf, literals=False)


def let_slips(space: Space, index: Index, lets: Sequence[Let]) -> dict[int, list[Iterator[Slip]]]:
    """Each `let`'s slips, as copies of the smallest subtree that holds all that it bears on."""
    users: dict[str, list[int]] = defaultdict(list)
    for at, node in enumerate(index.nodes):
        for ref in concat(map(refs_in, own_parts(node))):
            users[ref.name].append(at)
    built_on: dict[str, list[Let]] = defaultdict(list)
    for let in lets:
        for name in space.definitions.needed_for(let.name)[:-1]:
            built_on[name].append(let)

    def slips(let: Let, node: Node, is_only_user: bool) -> Iterator[Slip]:
        for slip in slips_in(space, spelt_out(let).formula):
            copies: list[Node] = []
            for copy in slip.copies:
                names = {let.name: space.name_of(copy)}
                for later in built_on[let.name]:
                    names[later.name] = space.name_of(renamed(later, names).formula)
                if not space.unreadable.isdisjoint(names.values()):
                    continue
                if is_only_user and isinstance(node, If):
                    copies.append(If(renamed(node.condition, names), node.then, node.otherwise))
                else:
                    copies.append(renamed(node, names))
            yield Slip(copies, slip.situation)

    found: dict[int, list[Iterator[Slip]]] = defaultdict(list)
    for let in lets:
        places = set(concat(users[it.name] for it in (let, *built_on[let.name]))) or {0}
        top, last = min(places), max(places)
        while index.ends[top] <= last:
            top = index.parents[top]
        found[top].append(slips(let, index.nodes[top], len(places) == 1))
    return found


def slips_in(space: Space, part: Any) -> Iterator[Slip]:
    """The slips in a condition or a formula."""
    if isinstance(part, SubDecision):
        yield from _in_sub_decision(space, part)
        return
    if isinstance(part, AnyTest):
        yield from (Slip([Not(part)], it) for it in present_situations(space, part))
        for subject in subjects_of(part):
            # An unknown test may be copied as a true one or, under `not`, as a false one.
            copies = [absence(subject), absence(subject, negated=True)]
            yield from (Slip(copies, it) for it in missing_situations(space, subject))
    yield from (Slip([other], [TRUE]) for other in _miscopied(part))
    is_test = isinstance(part, AnyTest)
    yield from _in_parts(space, parts_of(part), partial(with_parts, part), literals=not is_test)


def _in_parts(
    space: Space, parts: Any, whole: Callable[[Any], Any], literals: bool
) -> Iterator[Slip]:
    def put(at: int, new: Any) -> Any:
        return whole([*parts[:at], new, *parts[at + 1 :]])

    for at, part in enumerate(parts):
        if literals or isinstance(part, Operand):
            yield from (slip.within(partial(put, at)) for slip in slips_in(space, part))


def _miscopied(part: Any) -> list[Any]:
    if type(part) in (int, float):
        return [moved(part, sign * last_place(part)) for sign in (1, -1)]
    if isinstance(part, Arithmetic):
        return [evolve(part, op=op) for op in _OTHER_OPERATORS[part.op]]  # type: ignore[arg-type]
    if isinstance(part, Call):
        others = _OTHER_FUNCTIONS.get(part.function, [])
        whole = [
            Call(it, part.operands[:1]) for it in ("floor", "ceil") if part.function == "round"
        ]
        unchanged = part.operands[: None if part.function in ("min", "max") else 1]
        return [*(Call(other, part.operands) for other in others), *whole, *unchanged]
    return [part.operand] if isinstance(part, Negate) else []


def _in_sub_decision(space: Space, decision: SubDecision) -> Iterator[Slip]:
    index = Index(decision.root)
    results = {value_key(it.value): it for it in index.nodes if isinstance(it, Leaf)}

    def put(at: int, node: Node) -> SubDecision:
        return SubDecision(index.with_nodes({at: node}))

    for at, node in enumerate(index.nodes):
        slips = list(slips_at(space, node))
        if isinstance(node, Leaf):
            others = [it for it in results.values() if it != node][:_MOST_OTHER_RESULTS]
            near = [] if isinstance(node.value, Operand) else map(Leaf, _miscopied(node.value))
            slips += [Slip([other], [TRUE]) for other in (*near, *others)]
        yield from (slip.within(partial(put, at)) for slip in slips)
