"""A tree as shallow first-match lists, for languages that limit nesting."""

from itertools import count

from attrs import define

from rulewood.tree.lowered import Logic, positive, untrue
from rulewood.tree.nodes import Node, Split
from rulewood.tree.walks import branch_conditions, fold

AS_WRITTEN = 12  # the nesting up to which branches keep their order


@define(eq=False)
class Chain:
    """The first step whose test is true decides; if none is, the leaf numbered `last` does.

    `nesting` is at most `AS_WRITTEN` plus the log of `size`, so code may recurse on a chain.
    """

    last: int
    backwards: list[tuple[Logic, "Chain"]]
    nesting: int = 0
    size: int = 1

    @property
    def steps(self) -> list[tuple[Logic, "Chain"]]:
        """Each test and what follows if it is true, in order."""
        return self.backwards[::-1]


def chain_of(root: Node) -> Chain:
    """A lowered tree's decisions as a chain. Leaves are numbered in text order."""
    numbers = count()
    return fold(root, lambda _: Chain(next(numbers), []), _joined)


def _joined(node: Split, branches: list[Chain]) -> Chain:
    chain = branches.pop()
    for condition in branch_conditions(node)[::-1]:
        test, then = positive(condition), branches.pop()
        if then.nesting >= AS_WRITTEN and then.size > chain.size:  # the larger goes last, unnested
            test, then, chain = untrue(test), chain, then
        chain.backwards.append((test, then))
        if chain.nesting <= then.nesting:
            chain.nesting = then.nesting + 1
        chain.size += then.size
    return chain
