"""How much of a tree's work each feature does."""

from collections import defaultdict

import numpy as np
from attrs import evolve

from rulewood.learning.grow.plans import criterion_for
from rulewood.learning.grow.totals import Totals, is_regression
from rulewood.learning.kernels.arrays import FIRST, MEAN, SQUARES, Array
from rulewood.learning.kernels.engine import engine_for
from rulewood.learning.options import Options
from rulewood.learning.prune.tree_totals import under_each_node
from rulewood.tree.conditions import Test
from rulewood.tree.index import index_of
from rulewood.tree.nodes import If, Match, Split, Tree
from rulewood.tree.parts import refs_in
from rulewood.tree.tallies import leaf_tallies


def importances(tree: Tree, options: Options) -> dict[str, float]:
    """Each feature's share of the fall in impurity from the root to the leaves."""
    index, falls = index_of(tree), _falls(tree, criterion_for(tree.targets, options))
    totals: dict[str, float] = defaultdict(float)
    for node, fall in zip(index.nodes, falls.tolist(), strict=True):
        if isinstance(node, Split):
            test = node.condition if isinstance(node, If) else node
            name = test.feature if isinstance(test, Test | Match) else next(refs_in(test)).name
            totals[name] += fall
    whole = sum(totals.values()) or 1.0
    return {name: total / whole for name, total in totals.items()}


def _falls(tree: Tree, criterion: int) -> Array:
    """Each node's impurity, less its children's."""
    index, targets = index_of(tree), tree.targets
    ends = Totals.of(targets, [leaf_tallies(tree, at) for at in range(len(targets))])
    if is_regression(targets):  # the squares cancel in each fall, so they are left out
        means = ends.moments[:, MEAN] - ends.moments[ends.weights.argmax(), MEAN]
        ends.tallies[:, FIRST:], ends.tallies[:, SQUARES] = ends.weights[:, None] * means, 0
    sums, parents = under_each_node(index, ends.tallies), np.array(index.parents[1:], int)
    impure = evolve(ends, tallies=sums, engine=engine_for(len(sums))).impurities(criterion)
    return np.maximum(impure - np.bincount(parents, impure[1:], len(impure)), 0)
