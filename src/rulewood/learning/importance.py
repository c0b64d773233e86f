"""How much of a tree's work each feature does."""

from collections import defaultdict

from rulewood.learning.grow.plans import criterion_for
from rulewood.learning.options import Options
from rulewood.learning.prune.tree_totals import totals_from_counts
from rulewood.tree.conditions import Test
from rulewood.tree.index import index_of
from rulewood.tree.nodes import If, Match, Split, Tree
from rulewood.tree.parts import refs_in


def importances(tree: Tree, options: Options) -> dict[str, float]:
    """Each feature's share of the fall in impurity from the root to the leaves."""
    index, criterion = index_of(tree), criterion_for(tree.targets, options)
    impure = totals_from_counts(tree, tree.targets).impurities(criterion).tolist()
    totals: dict[str, float] = defaultdict(float)
    for node, own, below in zip(index.nodes, impure, index.children, strict=True):
        if isinstance(node, Split):
            test = node.condition if isinstance(node, If) else node
            name = test.feature if isinstance(test, Test | Match) else next(refs_in(test)).name
            totals[name] += max(own - sum([impure[child] for child in below]), 0.0)
    whole = sum(totals.values()) or 1.0
    return {name: total / whole for name, total in totals.items()}
