"""How much of a tree's work each feature does."""

from collections import defaultdict

from rulewood.learning.counted import Layout
from rulewood.learning.options import Options
from rulewood.learning.plans import criterion_for
from rulewood.tree.conditions import tests_in
from rulewood.tree.nodes import If, Match, Tree


def importances(tree: Tree, options: Options) -> dict[str, float]:
    """Each feature's share of the fall in impurity from the root to the leaves."""
    layout = Layout.of(tree, tree.targets)
    impure = layout.totals_from_counts().impurities(criterion_for(tree.targets, options)).tolist()
    falls = list(impure)
    for own, parent in zip(impure[1:], layout.parents[1:].tolist(), strict=True):
        falls[parent] -= own
    totals: dict[str, float] = defaultdict(float)
    for node, fall in zip(layout.nodes, falls, strict=True):
        if isinstance(node, If | Match):
            test = node if isinstance(node, Match) else next(tests_in(node.condition))
            totals[test.feature] += max(fall, 0.0)
    whole = sum(totals.values()) or 1.0
    return {name: total / whole for name, total in totals.items()}
