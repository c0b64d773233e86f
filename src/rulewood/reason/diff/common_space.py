"""One space for two versions of a tree: the inputs that both accept.

A name that means different things in the two, such as a `let` whose formula changed, becomes two
names: `burden (old)` and `burden (new)`. A `let` that was only renamed keeps its old name.
"""

from collections.abc import Hashable, Mapping

from attrs import evolve

from rulewood.reason.diff.own_meanings import changed_orders, spelt_out
from rulewood.reason.solver.axes import axis_for
from rulewood.reason.solver.claims import Claim, Within, joined
from rulewood.reason.solver.examples import Example, example_on
from rulewood.reason.solver.formulas import let_numbers
from rulewood.reason.solver.path import Path
from rulewood.reason.solver.sets import ABSENT, PRESENT, complement, meet
from rulewood.reason.solver.space import Space
from rulewood.tree.declarations import Choice, Let
from rulewood.tree.nodes import Leaf, Node, Tree
from rulewood.tree.renaming import renamed
from rulewood.tree.schema import Input, schema_of
from rulewood.tree.values import Value, lookalike_key
from rulewood.tree.walks import rewrite


class CommonSpace:
    """`roots` are the two trees' roots in the names of `space`, with their targets in one order.

    `positions` gives the place in the new tree of each target of the old, if they were reordered.
    `new_forms` leads from `burden (old)` to `burden (new)`.
    """

    def __init__(self, old: Tree, new: Tree) -> None:
        inputs = schema_of(old).inputs, schema_of(new).inputs
        shared = [name for name in inputs[0] if name in inputs[1]]
        self._retyped = [name for name in shared if _clash(inputs[0][name], inputs[1][name])]
        self._needed = {name for side in inputs for name, given in side.items() if given.used}
        unordered = {*changed_orders(old, new), *changed_orders(new, old)}
        self.positions = _positions(new, old)
        old, new = spelt_out(old, new), spelt_out(new, old)
        self._names = _renamings(old, new, {*inputs[0], *inputs[1]}, self._retyped)
        old_names, new_names = self._names
        self.new_forms = {old_names[it]: new_names[it] for it in old_names if it in new_names}
        described: dict[str, list[Input]] = {}
        lets: dict[str, Let] = {}
        for tree, given, names in zip((old, new), inputs, self._names, strict=True):
            for name, one in given.items():
                own = _unordered(one) if name in unordered else one
                described.setdefault(names.get(name, name), []).append(own)
            for let in tree.lets:
                lets.setdefault(names.get(let.name, let.name), _renamed_let(let, names))
        self.lets = list(lets.values())
        self.space = Space(described, [*old.sets, *self.lets])
        self.roots = (
            renamed(old.root, self._names[0]),
            renamed(_reordered(new.root, self.positions), self._names[1]),
        )
        self.twins = {name: _twins(inputs[0][name], inputs[1][name]) for name in shared}
        self._accepted = self._accepted_by_both()

    @property
    def reads_alike(self) -> bool:
        """Whether the two trees would read the cells of a file in the same way."""
        return not self._retyped and not any(self.twins.values())

    def _accepted_by_both(self) -> Claim:
        claims = [
            Within(names[name], ABSENT)
            for name in self._retyped
            for names in self._names
            if name in self._needed
        ]
        for name, twins in self.twins.items():
            if twins and name not in self._retyped:
                claims.append(Within(name, complement(self.space.axes[name].points(twins))))
        return joined(True, claims)

    def example_on(self, path: Path) -> Example | None:
        """An input on the path that both trees accept."""
        with path.assuming(self._accepted):
            example = example_on(path)
        for name in self._retyped if example is not None else ():
            for names in self._names:
                del example[names[name]]  # type: ignore[union-attr]
            if name in self._needed:
                example[name] = None  # type: ignore[index]
        return example


def _clash(old: Input, new: Input) -> bool:
    """Whether no value, missing aside, suits both."""
    if old.kind and new.kind and old.kind != new.kind:
        return True
    return old.domain != new.domain and not meet(axis_for(old, new).domain, PRESENT)


def _twins(old: Input, new: Input) -> list[Value]:
    """The texts that one tree lists and the other refuses, as a misspelling of one of its own."""
    twins: list[Value] = []
    for one, other in ((old, new), (new, old)) if old.kind == new.kind == "text" else ():
        if own := set(one.listed).difference(other.listed):
            keys = {lookalike_key(str(value)) for value in other.listed}
            twins += [value for value in own if lookalike_key(str(value)) in keys]
    return twins


def _unordered(given: Input) -> Input:
    domain = given.domain
    return (
        evolve(given, domain=evolve(domain, ordered=False)) if isinstance(domain, Choice) else given
    )


def _renamings(
    old: Tree, new: Tree, inputs: set[str], retyped: list[str]
) -> tuple[dict[str, str], dict[str, str]]:
    forms: dict[Hashable, int] = {}
    before, after = (let_numbers(tree.lets, forms) for tree in (old, new))
    split = {*retyped, *(name for name in before | after if name in inputs)}
    split.update(name for name, number in before.items() if after.get(name, number) != number)
    taken = {*inputs, *before, *after}

    def marked(name: str, side: str) -> str:
        while (name := f"{name} ({side})") in taken:
            pass
        return name

    first, second = (
        {name: marked(name, side) for name in split if name in lets or name in retyped}
        for side, lets in (("old", before), ("new", after))
    )
    known = {number: first.get(name, name) for name, number in before.items()}
    for name, number in after.items():
        if number in known and before.get(name) != number:
            second[name] = known[number]
    return first, second


def _renamed_let(let: Let, names: Mapping[str, str]) -> Let:
    formula = renamed(let.formula, names)
    return Let(names.get(let.name, let.name), formula)


def _positions(tree: Tree, model: Tree) -> list[int] | None:
    own, wanted = ([target.name for target in one.targets] for one in (tree, model))
    if own == wanted or sorted(own) != sorted(wanted):
        return None
    return [own.index(name) for name in wanted]


def _reordered(root: Node, positions: list[int] | None) -> Node:
    if positions is None:
        return root

    def in_node(node: Node) -> Node:
        if isinstance(node, Leaf):
            return Leaf(tuple([node.values[at] for at in positions]), name=node.name)
        return node

    return rewrite(root, in_node)
