"""Edits that put one new rule above a leaf or some rules, for a policy with payoffs or budgets."""

from collections.abc import Iterator, Sequence

import numpy as np

from rulewood.learning.lists.search import MAX_TESTS
from rulewood.learning.purpose.finder import Finder, Found
from rulewood.learning.steady import steady
from rulewood.learning.update.evidence import Edit, Proposal, rewriting, sums_of
from rulewood.learning.update.payoffs import PayoffScorer
from rulewood.learning.update.rows_by_node import RowsByNode
from rulewood.reason.wording import quoted
from rulewood.text.printer import outcome_text
from rulewood.tree.nodes import If, Leaf, Node


def new_rules(
    scorer: PayoffScorer, finder: Finder, by_node: RowsByNode, nodes: Sequence[int]
) -> Iterator[tuple[int, Proposal]]:
    """For each place and decision, the best rule that the budgets have room for."""
    aim, uses = scorer.aim, scorer.aim.uses(by_node.decided[0], scorer.weights)
    counts = next((leaf.counts for leaf in by_node.leaves if leaf.counts), ())  # refreshed later
    for at in [at for at in nodes if _takes_a_rule(by_node, at)]:
        every = np.sort(by_node.rows(at))
        for decision, label in enumerate(aim.decisions):
            leaf, rows = Leaf(label, counts), every[by_node.decided[0, every] != decision]
            gains, weights = by_node.gains(leaf, rows), scorer.weights[rows]
            if not scorer.bar.within_reach(np.count_nonzero(gains > 0)):
                continue
            old = np.unique(by_node.decided[0, rows])
            room = float(steady(aim.room(uses, old, decision)))
            if not scorer.bar.within_reach(room / weights.min()):
                continue
            rates = steady(np.maximum(gains / weights, -4 * aim.span))
            given = rows, rates, scorer.known[rows], room, (1, MAX_TESTS)
            for rule in finder.rules(*given, raises=decision > old.mean()):
                edit = _edit(rule, leaf, by_node.nodes[at])
                rank = scorer.bar.rank(sums_of(by_node.gains(leaf, rule.rows)), edit.cost)
                yield at, Proposal.of(rank, edit)


def _takes_a_rule(by_node: RowsByNode, at: int) -> bool:
    """A leaf, or one of the largest subtrees without a named rule."""

    def is_free(node: int) -> bool:
        return node >= 0 and not by_node.named[by_node.leaves_under(node)].any()

    index = by_node.index
    return not index.children[at] or (is_free(at) and not is_free(index.parents[at]))


def _edit(rule: Found, leaf: Leaf, old: Node) -> Edit:
    decision = outcome_text(Leaf(leaf.value))
    words = f"added {quoted(rule.condition)}, sending inputs that pass it to `{decision}`"
    node = If(rule.condition, leaf, old, span=old.span)
    return Edit("insert", node, words, rewriting(rule.choices, rule.tests, 0))
