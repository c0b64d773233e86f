"""A tree's nodes numbered in text order, and the walk that keeps a path in step with them."""

from collections.abc import Callable, Hashable, Iterator
from functools import cached_property
from typing import NamedTuple

from rulewood.reason.claims import Claim
from rulewood.reason.solver import Path
from rulewood.tree.nodes import Hole, If, Leaf, Match, Node, Tree, walk
from rulewood.tree.source import Span


class Outline:
    """`nodes[at]` has the subtree `nodes[at : ends[at]]`. A node used twice has two numbers."""

    def __init__(self, root: Node) -> None:
        self.nodes = list(walk(root))
        self.ends = ends = list(range(1, len(self.nodes) + 1))
        self.children: list[tuple[int, ...]] = [()] * len(ends)
        for at in reversed(range(len(ends))):
            node = self.nodes[at]
            if isinstance(node, If):
                self.children[at] = at + 1, ends[at + 1]
            elif isinstance(node, Match):
                below = [at + 1]
                for _ in node.cases:
                    below.append(ends[below[-1]])
                self.children[at] = tuple(below)
            else:
                continue
            ends[at] = ends[self.children[at][-1]]

    @cached_property
    def leaves(self) -> list[int]:
        """The number of each leaf and hole, in text order."""
        return [at for at, below in enumerate(self.children) if not below]

    @cached_property
    def turns(self) -> dict[int, "Turn"]:
        """The turn that leads to each node but the root."""
        return {
            child: Turn(self, at, branch)
            for at, below in enumerate(self.children)
            for branch, child in enumerate(below)
        }

    def leaf(self, at: int) -> Leaf | Hole:
        """The leaf or hole with this number."""
        return self.nodes[at]  # type: ignore[return-value]

    def split(self, at: int) -> If | Match:
        """The `if` or `match` with this number."""
        return self.nodes[at]  # type: ignore[return-value]


class Turn(NamedTuple):
    """One branch of one split: the source of a step on a path."""

    outline: Outline
    at: int
    branch: int

    @property
    def node(self) -> If | Match:
        return self.outline.split(self.at)

    @property
    def child(self) -> int:
        return self.outline.children[self.at][self.branch]

    @property
    def is_default(self) -> bool:
        return self.branch == len(self.outline.children[self.at]) - 1

    @property
    def span(self) -> Span | None:
        """Where the test is written."""
        node = self.node
        if isinstance(node, If):
            return node.condition.span
        return node.span if self.is_default else node.cases[self.branch].span


def outline_of(tree: Tree) -> Outline:
    """The tree's outline, worked out once."""
    return tree.derived(_outline)


def _outline(tree: Tree) -> Outline:
    return Outline(tree.root)


def outcome_key(leaf: Leaf | Hole) -> Hashable:
    """Equal for leaves that give the same decision under the same rule name."""
    return (leaf.decision_key, leaf.name) if isinstance(leaf, Leaf) else None


def located(tree: Tree) -> Tree:
    """The tree with a line for every node: if it was not read from text, as it would be printed."""
    nodes = outline_of(tree).nodes
    tests = [node.condition for node in nodes if isinstance(node, If)]
    if tree.source and all(part.span for part in (*tree.declarations, *nodes, *tests)):  # type: ignore[attr-defined]
        return tree
    return tree.derived(_reread)


def _reread(tree: Tree) -> Tree:
    from rulewood.text.parser import parse
    from rulewood.text.printer import to_text

    return parse(to_text(tree))


def descend(
    outline: Outline, path: Path, enter: Callable[[int], bool] | None = None, top: int = 0
) -> Iterator[int]:
    """Each node's number in text order, while the path leads to that node.

    The walk goes below a split if `enter` says so or, by default, if some input reaches it.
    """
    guards, nodes, children = path.space.guards, outline.nodes, outline.children
    start = len(path.steps)
    todo: list[tuple[int, Claim, Turn]] = []
    at = top
    while True:
        yield at
        if children[at] and (enter(at) if enter else path.possible()):
            depth, claims = len(path.steps), guards(nodes[at])  # type: ignore[arg-type]
            for branch in reversed(range(len(claims))):
                todo.append((depth, claims[branch], Turn(outline, at, branch)))
        for _ in range(len(path.steps) - (todo[-1][0] if todo else start)):
            path.retract()
        if not todo:
            return
        _, claim, turn = todo.pop()
        path.assume(claim, turn)
        at = children[turn.at][turn.branch]
