"""Meaning follows names, so the three versions get the same ones before anything is compared."""

from collections.abc import Iterator, Sequence

from attrs import evolve

from rulewood.reason.diff.renames import renames
from rulewood.reason.merge.sequences import BASE, OURS, SIDES, THEIRS, other
from rulewood.tree.declarations import Target
from rulewood.tree.formulas import Formula
from rulewood.tree.nodes import Leaf, Node, Tree
from rulewood.tree.renaming import names_in, rename
from rulewood.tree.values import Value
from rulewood.tree.walks import rewrite

Renames = dict[int, dict[str, str]]  # for each side, from old name to new


def renames_of(trees: Sequence[Tree]) -> Renames:
    """What each side renamed, unless the other chose another name, or has a use for this one."""
    found = {side: renames(trees[BASE], trees[side]) for side in SIDES}

    def agrees(side: int, old: str, new: str) -> bool:
        return found[side][old] == new if old in found[side] else new not in names_in(trees[side])

    return {s: {a: b for a, b in found[s].items() if agrees(other(s), a, b)} for s in SIDES}


def in_same_terms(trees: Sequence[Tree], renamed: Renames) -> list[Tree]:
    """The trees with both sides' new names, and with the targets in the merge's order."""
    if names := renamed[OURS] | renamed[THEIRS]:
        trees = [rename(t, {old: names[old] for old in names_in(t) if old in names}) for t in trees]
    orders = [[target.name for target in tree.targets] for tree in trees]
    base, ours = ([name for name in orders[a] if name in orders[b]] for a, b in ((0, 1), (1, 0)))
    return [_reordered(tree, orders[THEIRS if base == ours else OURS]) for tree in trees]


def with_same_classes(trees: Sequence[Tree]) -> list[Tree]:
    """Base, ours, theirs and any more, with the new word for each class that a side renamed."""
    words: dict[tuple[int, Formula], Formula] = {
        old: new for side in SIDES for old, new in _new_words(trees[BASE], trees[side])
    }

    def in_leaf(node: Node) -> Node:
        if not isinstance(node, Leaf):
            return node
        return Leaf(
            tuple([words.get((at, it), it) for at, it in enumerate(node.values)]), name=node.name
        )

    return [evolve(it, root=rewrite(it.root, in_leaf)) if words else it for it in trees]


def _new_words(base: Tree, side: Tree) -> Iterator[tuple[tuple[int, Value], Value]]:
    """Where a target's declaration has a new word in the place of one that it lost."""
    for at, (was, now) in enumerate(zip(base.targets, side.targets, strict=False)):
        before, after = was.classes or (), now.classes or ()
        for old, new in zip(before, after, strict=True) if len(before) == len(after) else ():
            if was.name == now.name and old not in after and new not in before:
                yield (at, old), new


def _reordered(tree: Tree, model: Sequence[str]) -> Tree:
    """Targets that the model lacks stay where they are."""
    own = [target.name for target in tree.targets]
    places = iter(
        sorted((at for at, n in enumerate(own) if n in model), key=lambda at: model.index(own[at]))
    )
    order = [next(places) if name in model else at for at, name in enumerate(own)]
    if order == sorted(order):
        return tree

    def in_leaf(node: Node) -> Node:
        if not isinstance(node, Leaf) or len(node.values) != len(order):
            return node
        counts = (
            [node.counts[at] for at in order] if len(node.counts) == len(order) else node.counts
        )
        return evolve(node, value=[node.values[at] for at in order], counts=counts)

    targets = (tree.targets[at] for at in order)
    items = [next(targets) if isinstance(item, Target) else item for item in tree.declarations]
    return evolve(tree, root=rewrite(tree.root, in_leaf), declarations=items)
