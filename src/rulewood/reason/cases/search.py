"""Gathering few inputs that show many slips: the solver is asked only if none so far will do."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain, islice, product
from typing import Any

from rulewood.collector import collector_paused
from rulewood.reason.cases.slips import Slip, let_slips, slips_at, spelt_out
from rulewood.reason.diff.differing import differs
from rulewood.reason.solver.claims import TRUE, Claim, Within, holds, joined, names_in, negated
from rulewood.reason.solver.descent import descend
from rulewood.reason.solver.examples import Example, example_on
from rulewood.reason.solver.formulas import is_computed
from rulewood.reason.solver.path import Path, Step
from rulewood.reason.solver.sets import ABSENT, Position
from rulewood.reason.solver.skipping import Skipper
from rulewood.reason.solver.space import Space, space_of
from rulewood.tree.index import Index
from rulewood.tree.nodes import If, Leaf, Node, Tree
from rulewood.tree.schema import schema_of, used_lets

_MOST_STEPS = 400  # in the search for two leaves that differ, once the two copies have parted
_MOST_REUSED = 300  # the latest inputs at a node, which are tried before the solver
_MOST_TRIES = 3  # paths that are possible, but on which no short decimals are found


class _Row(dict[str, Position]):
    """An input, as a point. Its formulas are worked out when a claim asks for them."""

    def __init__(self, space: Space, example: Example) -> None:
        self.example, self._space, self._values = example, space, dict(example)

    def __missing__(self, name: str) -> Position:
        unfolding = self._space.unfolding
        if unfolding and (position := unfolding.position(name, self)) is not None:
            return position
        if name not in self._values:
            self._values[name] = self._space.definitions.value(name, self.example)
        position = (axis := self._space.axes[name]).place(self._values[name])
        if axis.ordered or position < len(axis.levels):  # or else it changes as values are met
            self[name] = position
        return position


@collector_paused()
def telling_inputs(tree: Tree) -> list[Example]:
    """Inputs that reach every rule, and on which each slip changes a decision if it can."""
    return _Search(tree).inputs()


class _Search:
    def __init__(self, tree: Tree) -> None:
        self._tree, self._space = tree, space_of(tree)
        self._index, self._path = Index(spelt_out(tree.root)), Path(self._space)
        self._rows: dict[int, list[_Row]] = defaultdict(list)  # those that come to each node
        self._skipper = Skipper(self._index, self._space)
        self._numbers = {id(node): at for at, node in enumerate(self._index.nodes)}
        self._kept: set[tuple[object, ...]] = set()

    def inputs(self) -> list[Example]:
        index, path = self._index, self._path
        lets = let_slips(self._space, index, used_lets(self._tree))
        for at in descend(index, path):
            slips = chain(*lets.get(at, ()), slips_at(self._space, index.nodes[at]))
            for slip in slips if path.possible() else ():
                self._show(at, slip)
        for at in descend(index, path):
            if not index.children[at]:
                self._meet(at, TRUE)
        for name, given in schema_of(self._tree).inputs.items():
            if given.used:
                self._meet(0, Within(name, ABSENT))
        return [row.example for at in index.leaves for row in self._rows[at]]

    def _show(self, at: int, slip: Slip) -> None:
        """Have an input in the situation: if there is one, one whose decision the slip changes."""
        *closer, loosest = slip.situation
        if not self._path.allows(loosest):
            return
        node, copies = self._index.nodes[at], list(filter(self._is_sound, slip.copies))
        for place, claim in enumerate(slip.situation):
            if (row := self._telling(at, copies, claim)) is not None:
                self._keep(row, at)
                return
            if closer and not place and self._telling(at, copies, loosest) is None:
                break
        if loosest == TRUE:
            return
        turned = [self._turned(node, copy) for copy in copies if isinstance(copy, If)]
        for claim, also in product(slip.situation, [*turned, TRUE]):
            if self._meet(at, joined(True, [claim, also])):
                return

    def _is_sound(self, copy: Any) -> bool:
        """A slip may be a mistake that `check` would find, such as a product of dates."""
        space = self._space
        if isinstance(copy, Leaf):
            computed = [space.name_of(value) for value in copy.values if is_computed(value)]
            return space.unreadable.isdisjoint(computed)
        return space.unreadable.isdisjoint(names_in(space.guards(copy)[0]))

    def _turned(self, node: Any, copy: Any) -> Claim:
        """The claim that two `if`s send an input different ways."""
        one, other = (self._space.guards(it)[0] for it in (node, copy))
        return joined(
            False, [joined(True, [a, negated(b)]) for a, b in ((one, other), (other, one))]
        )

    def _meet(self, at: int, claim: Claim) -> bool:
        if any(holds(claim, row) for row in self._rows[at][-_MOST_REUSED if at else 0 :]):
            return True
        with self._path.assuming(claim):
            example = example_on(self._path)
        if example is not None:
            self._keep(_Row(self._space, example), at)
        return example is not None

    def _keep(self, row: _Row, at: int) -> None:
        """Keep an input that comes to a node. Those above it, but for the root, are done with."""
        if (key := tuple(row.example.values())) in self._kept:
            return
        self._kept.add(key)
        self._rows[0] += [row] if at else []
        nodes, children, guards = self._index.nodes, self._index.children, self._space.guards
        while True:
            self._rows[at].append(row)
            if not (below := children[at]):
                return
            at = below[not holds(guards(nodes[at])[0], row)]  # type: ignore[arg-type]

    def _decide_apart(self, node: Node, copy: Node, row: _Row) -> bool:
        """Whether a copy decides an input otherwise. Once both take one branch, it does not."""
        node, copy = self._next(node, row), self._next(copy, row)
        if node is copy:
            return False
        while isinstance(node, If) or isinstance(copy, If):
            node, copy = (
                self._next(self._past(it, self._skipper.at_point, row), row) for it in (node, copy)
            )
        return holds(differs(self._space, node, copy), row)  # type: ignore[arg-type]

    def _next(self, node: Node, row: _Row) -> Node:
        if not isinstance(node, If):
            return node
        return node.then if holds(self._space.guards(node)[0], row) else node.otherwise

    def _past(self, node: Node, skip: Callable[[int, Any], int], inputs: Path | _Row) -> Node:
        """Further down a chain that is the tree's own, past rules that these inputs pass."""
        at = self._numbers.get(id(node))
        return node if at is None else self._index.nodes[skip(at, inputs)]

    def _telling(self, at: int, copies: list[Node], claim: Claim) -> _Row | None:
        """An input that meets the claim, and that a copy decides otherwise than the node."""
        node = self._index.nodes[at]
        for row in self._rows[at][-_MOST_REUSED:]:
            if holds(claim, row) and any(self._decide_apart(node, it, row) for it in copies):
                return row
        for copy in copies:
            with self._path.assuming(claim):
                for _ in islice(self._differences(node, copy), _MOST_TRIES):
                    if (example := example_on(self._path)) is not None:
                        return _Row(self._space, example)
        return None

    def _differences(self, node: Node, copy: Node) -> Iterator[None]:
        """Lead the path to one pair of leaves after another that decide differently."""
        path, steps = self._path, 0
        todo: list[tuple[Any, Any, bool, Step | None, Claim]] = [
            (node, copy, True, path.last, TRUE)
        ]
        while todo and steps < _MOST_STEPS:
            one, other, together, before, claim = todo.pop()
            if one is other:
                continue
            steps += not together
            path.go_to(before)
            path.assume(claim)
            if not together:
                one, other = (self._past(it, self._skipper.on_path, path) for it in (one, other))
            if isinstance(one, Leaf) and isinstance(other, Leaf):
                path.assume(differs(self._space, one, other))
                if path.possible():
                    yield
            elif path.possible():
                ways = [
                    (a, b, together and a_turn == b_turn, path.last, joined(True, [to_a, to_b]))
                    for a_turn, (a, to_a) in enumerate(self._ways(one))
                    for b_turn, (b, to_b) in enumerate(
                        self._ways(other) if together or isinstance(one, Leaf) else [(other, TRUE)]
                    )
                ]
                todo += sorted(ways, key=lambda way: way[2])[::-1]

    def _ways(self, node: Node) -> list[tuple[Node, Claim]]:
        if not isinstance(node, If):
            return [(node, TRUE)]
        return list(zip((node.then, node.otherwise), self._space.guards(node), strict=True))
