"""What each rule catches on its own, and what only it decides."""

from bisect import bisect_left
from typing import NamedTuple

from rulewood.errors import RulewoodError
from rulewood.run.rule_parts import part_of
from rulewood.run.tallying.questions import Flag
from rulewood.tree.index import index_of
from rulewood.tree.nodes import If, Leaf, Tree, decided_leaves
from rulewood.tree.walks import with_leaves

MOST_RULES = 500


class Overlap(NamedTuple):
    """Two flags, `alone` and then `only`, for each of `rules`: the leaves that have a test."""

    rules: list[int]
    flags: list[Flag]


def overlap_of(tree: Tree) -> Overlap:
    """A chain is an `if` with its `else if`s. The cases of a `match` never overlap."""
    index, every = index_of(tree), decided_leaves(tree)
    if len(every) > MOST_RULES:
        raise RulewoodError(
            f"--overlap (overlap=) takes at most {MOST_RULES} rules, and these are "
            f"{len(every):,}. Prune or simplify them first, or leave it out."
        )

    def leaves_under(at: int) -> range:
        return range(bisect_left(index.leaves, at), bisect_left(index.leaves, index.ends[at]))

    def is_else_if(at: int) -> bool:
        above = index.parents[at]
        return above >= 0 and isinstance(index.nodes[above], If) and index.children[above][1] == at

    found = Overlap([], [])
    for number, at in enumerate(index.leaves):
        head = parent = index.parents[at]
        if parent < 0 or (rest := index.children[parent][-1]) == at:
            continue
        if isinstance(node := index.nodes[parent], If):
            while is_else_if(head):
                head = index.parents[head]
            alone = Flag(leaves_under(head), part_of(tree, If(node.condition, 1, 0)))
        else:
            alone = Flag(leaves_under(at), Tree(Leaf(1)))
        own = every[number].decision_key
        others = [Leaf(int(every[it].decision_key != own)) for it in leaves_under(rest)]
        only = Flag(leaves_under(at), part_of(tree, with_leaves(index.nodes[rest], others)))
        found.rules.append(number)
        found.flags.extend([alone, only])
    return found
