"""A tree's nodes numbered in text order: the one index that every package works from."""

from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from rulewood.tree.nodes import End, Hole, If, Leaf, Match, Node, Split, Tree, own_key, walk
from rulewood.tree.source import Span
from rulewood.tree.walks import rebuilt

Result = TypeVar("Result")


class Index:
    """`nodes[at]` has the subtree `nodes[at : ends[at]]`. A node used twice has two numbers."""

    def __init__(self, root: Node) -> None:
        self.nodes = list(walk(root))

    @cached_property
    def _links(self) -> tuple[list[tuple[int, ...]], list[int]]:
        ends = list(range(1, len(self.nodes) + 1))
        children: list[tuple[int, ...]] = [()] * len(ends)
        for at, node in zip(reversed(range(len(ends))), reversed(self.nodes), strict=True):
            if isinstance(node, If):
                children[at] = at + 1, (last := ends[at + 1])
                ends[at] = ends[last]
            elif isinstance(node, Match):
                below = [at + 1]
                for _ in node.cases:
                    below.append(ends[below[-1]])
                children[at], ends[at] = tuple(below), ends[below[-1]]
        return children, ends

    @cached_property
    def children(self) -> list[tuple[int, ...]]:
        """The numbers of each node's branches."""
        return self._links[0]

    @cached_property
    def ends(self) -> list[int]:
        """The number after each node's subtree."""
        return self._links[1]

    @cached_property
    def leaves(self) -> list[int]:
        """The number of each leaf and hole, in text order."""
        return [at for at, below in enumerate(self.children) if not below]

    @cached_property
    def leaf_nodes(self) -> list[End]:
        """Those leaves and holes themselves."""
        return [node for node in self.nodes if type(node) is Leaf or type(node) is Hole]

    @cached_property
    def parents(self) -> list[int]:
        """Each node's parent; -1 for the root."""
        parents = [-1] * len(self.nodes)
        for at, below in enumerate(self.children):
            for child in below:
                parents[child] = at
        return parents

    @cached_property
    def depths(self) -> list[int]:
        """How many splits lie above each node."""
        depths = [0]
        for parent in self.parents[1:]:
            depths.append(depths[parent] + 1)
        return depths

    def leaf(self, at: int) -> End:
        """The leaf or hole with this number."""
        return self.nodes[at]  # type: ignore[return-value]

    def split(self, at: int) -> Split:
        """The `if` or `match` with this number."""
        return self.nodes[at]  # type: ignore[return-value]

    def turns_to(self, at: int, top: int = 0) -> list["Turn"]:
        """The way down to a node, from the root or from another node above it."""
        turns = []
        while at != top:
            child, at = at, self.parents[at]
            turns.append(Turn(self, at, self.children[at].index(child)))
        return turns[::-1]

    def outside(self, tops: Container[int]) -> Iterator[int]:
        """The numbers in text order, but for those of some subtrees."""
        at = 0
        while at < len(self.nodes):
            if at not in tops:
                yield at
            at = self.ends[at] if at in tops else at + 1

    def upward(
        self, leaf: Callable[[int], Result], split: Callable[[int, list[Result]], Result]
    ) -> list[Result]:
        """A fold by number that keeps every node's result. The last node is worked out first."""
        children, results = self.children, list[Any]([None] * len(self.nodes))
        for at in reversed(range(len(results))):
            below = children[at]
            results[at] = split(at, [results[child] for child in below]) if below else leaf(at)
        return results

    def with_nodes(self, replacements: Mapping[int, Node]) -> Node:
        """The root, with some nodes replaced. Only the splits above them are made anew."""
        above: set[int] = set()
        for at in replacements:
            while (at := self.parents[at]) >= 0 and at not in above:
                above.add(at)
        new = dict(replacements)
        for at in sorted(above.difference(new), reverse=True):
            branches = [new.get(child, self.nodes[child]) for child in self.children[at]]
            new[at] = rebuilt(self.nodes[at], branches)
        return new.get(0, self.nodes[0])


class Turn(NamedTuple):
    """One branch of one split."""

    within: Index
    at: int
    branch: int

    @property
    def node(self) -> Split:
        return self.within.split(self.at)

    @property
    def child(self) -> int:
        return self.within.children[self.at][self.branch]

    @property
    def is_default(self) -> bool:
        return self.branch == len(self.within.children[self.at]) - 1

    @property
    def span(self) -> Span | None:
        """Where the test is written."""
        node = self.node
        if isinstance(node, If):
            return node.condition.span
        return node.span if self.is_default else node.cases[self.branch].span


class Shapes:
    """Numbers that are equal for equal subtrees, of any trees. `key` says which leaves are."""

    def __init__(self, key: Callable[[End], Hashable]) -> None:
        self._key = key
        self._numbers: dict[Hashable, int] = {}

    def own(self, node: Node) -> int:
        """The shape of a leaf, or of a split's test alone."""
        form = (None, self._key(node)) if isinstance(node, End) else (own_key(node),)
        return self._numbers.setdefault(form, len(self._numbers))

    def over(self, own: int, below: Iterable[Hashable]) -> int:
        """The shape of a test over branches of these shapes."""
        return self._numbers.setdefault((own, *below), len(self._numbers))

    def of(self, index: Index) -> tuple[list[int], list[int]]:
        """Every node's own shape, and that of its subtree."""
        owns = list(map(self.own, index.nodes))
        return owns, index.upward(owns.__getitem__, lambda at, below: self.over(owns[at], below))


def index_of(tree: Tree) -> Index:
    """The tree's index, worked out once."""
    return tree.derived(_index)


def _index(tree: Tree) -> Index:
    return Index(tree.root)
