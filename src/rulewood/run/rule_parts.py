"""A part of some rules, as rules of its own."""

from rulewood.tree.declarations import BOOLEAN, Declaration, Domain, Feature, Range, Text
from rulewood.tree.nodes import Node, Tree
from rulewood.tree.schema import schema_of


def part_of(tree: Tree | None, root: Node) -> Tree:
    """Rules that can be run on their own, and whose names mean what they do in a tree."""
    return Tree(root, () if tree is None else tree.derived(_meanings))


def _meanings(tree: Tree) -> list[Declaration]:
    """An input's type may follow from tests that a part lacks, so all are declared."""
    implied: dict[str, Domain] = {"text": Text(), "boolean": BOOLEAN, "date": Range("date")}
    features = [
        Feature(name, it.domain or implied.get(it.kind or "", Range()), it.required)
        for name, it in schema_of(tree).inputs.items()
    ]
    return [*features, *tree.sets, *tree.lets]
