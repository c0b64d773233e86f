"""A finished tree with totals at every node, taken from its counts or from data."""

import numpy as np

from rulewood.learning.grow.totals import Totals, decisions_of
from rulewood.learning.kernels.arrays import Array
from rulewood.run.labelled import Labelled
from rulewood.run.recount import fresh_tallies
from rulewood.tree.declarations import Target
from rulewood.tree.index import Index, index_of
from rulewood.tree.nodes import Leaf, Tree
from rulewood.tree.tallies import Tally, leaf_tallies, node_tallies


def totals_from_counts(tree: Tree, targets: tuple[Target, ...]) -> Totals:
    """A leaf that states no deviation is taken to have none."""
    return _summed(index_of(tree), targets, [leaf_tallies(tree, at) for at in range(len(targets))])


def totals_from_rows(tree: Tree, rows: Labelled) -> Totals:
    return _summed(index_of(tree), rows.targets, fresh_tallies(tree, rows))


def _summed(index: Index, targets: tuple[Target, ...], at_leaves: list[list[Tally]]) -> Totals:
    if any(it.classes is None for it in targets):
        stated = [[it._replace(sd=it.sd or 0) for it in own] for own in at_leaves]
        return Totals.of(targets, [node_tallies(index, own) for own in stated])
    tallies = under_each_node(index, Totals.of(targets, at_leaves).tallies)
    return Totals(targets, tallies, np.zeros((len(tallies), 2, 0)))


def under_each_node(index: Index, at_leaves: Array) -> Array:
    """[node, …]: the sum of some figures of its leaves."""
    sums, depths = np.zeros((len(index.nodes), *at_leaves.shape[1:])), np.array(index.depths)
    sums[index.leaves], parents = at_leaves, np.array(index.parents)
    for level in np.split(depths.argsort(kind="stable"), np.bincount(depths).cumsum())[:0:-1]:
        np.add.at(sums, parents[level], sums[level])
    return sums


def node_decisions(index: Index, totals: Totals) -> Array:
    """A leaf's fixed decision, whatever its counts say; elsewhere, the one that the totals give.

    Nothing speaks against a split that no row reached, so it decides as its `else` does.
    """
    decided = totals.decisions(np.array(index.parents))
    fixed = {at: it for at, it in enumerate(index.nodes) if isinstance(it, Leaf) and it.is_fixed}
    decided[list(fixed)] = decisions_of(totals.targets, list(fixed.values()))
    for at in np.flatnonzero(totals.weights == 0)[::-1].tolist():
        decided[at] = decided[max(index.children[at], default=at)]
    return decided
