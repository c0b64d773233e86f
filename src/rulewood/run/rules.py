"""A tree's leaves as rules that a report can point to."""

from typing import NamedTuple

from rulewood.tree.findings import line_of
from rulewood.tree.nodes import Leaf, Tree, leaves


class Rule(NamedTuple):
    """A leaf, its number among the leaves (from 1), and its line if the tree came from text."""

    leaf: Leaf
    number: int
    line: int | None

    @property
    def label(self) -> str:
        """The rule's name, or else where to find it."""
        if self.leaf.name is not None:
            return self.leaf.name
        return f"rule {self.number}" if self.line is None else f"line {self.line}"


def rules_of(tree: Tree) -> tuple[Rule, ...]:
    """The rules of a tree without holes, in text order."""
    return tree.derived(_rules)


def _rules(tree: Tree) -> tuple[Rule, ...]:
    decided = [leaf for leaf in leaves(tree) if isinstance(leaf, Leaf)]
    return tuple([Rule(leaf, at, line_of(tree, leaf.span)) for at, leaf in enumerate(decided, 1)])
