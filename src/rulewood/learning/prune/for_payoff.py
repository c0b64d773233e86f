"""Pruning a policy: what each split would decide as a leaf, and which the purpose keeps."""

from collections.abc import Callable

import numpy as np
from attrs import evolve

from rulewood.learning.kernels.arrays import Array
from rulewood.learning.prune.choosing import Prunable
from rulewood.learning.prune.new_leaves import pinned_splits, tops
from rulewood.learning.prune.tree_totals import under_each_node
from rulewood.learning.purpose.aim import Aim
from rulewood.learning.purpose.rows import AllRows, unseen_rows
from rulewood.learning.steady import steady
from rulewood.reason.check.asserts import assert_verdicts, has_claims
from rulewood.run.engine.routing import reach
from rulewood.run.purpose import leaf_decisions
from rulewood.tree.index import index_of
from rulewood.tree.nodes import Leaf, Node, Tree


class Purpose:
    """`tallies` is [node, outcome]. The `rows`, if any, show those without an outcome too."""

    def __init__(self, tree: Tree, aim: Aim, tallies: Array, rows: AllRows | None) -> None:
        self._tree, self._aim, self._index = tree, aim, index_of(tree)
        index, given = self._index, leaf_decisions(tree, tree)
        self._at_leaves = np.column_stack([tallies[index.leaves], np.zeros(len(given))])
        unseen = unobserved = self._at_leaves.sum(axis=1) == 0
        if rows is not None:
            reached = reach(tree, rows.table)
            self._at_leaves = rows.tallies(reached, len(given))
            unseen = np.bincount(reached, unseen_rows(tree, rows, reached), len(given)) > 0
        lines = np.eye(len(aim.decisions) + 1)[given]
        self._uses = under_each_node(index, lines * self._at_leaves.sum(axis=1, keepdims=True))
        self._spare = np.maximum(aim.spare(self._uses[0]), 1e-14 * self._uses[0].sum())
        if rows is None and unobserved.any():  # the counts leave rows out, so no room is certain
            self._spare = np.minimum(self._spare, 1e-14 * self._uses[0].sum())
        fixed = under_each_node(index, lines * unseen[:, None])  # these rows keep their decisions
        allowed = np.array(
            [
                (self._draws(slice(None), it) <= self._spare).all(axis=1)
                & (fixed[:, it] == fixed.sum(axis=1))
                for it in range(len(aim.decisions))
            ]
        ).T
        self._given = given
        self.decided = np.where(allowed, steady(tallies @ aim.regrets.T), np.inf).argmin(axis=1)
        self.decided[index.leaves] = np.minimum(given, len(aim.decisions) - 1)
        self._kept = set(np.flatnonzero(~allowed.any(axis=1)).tolist())
        self._kept |= {
            index.parents[at] for at in np.take(index.leaves, np.flatnonzero(unobserved))
        }

    def _draws(self, nodes: int | slice, decision: int) -> Array:
        """What nodes would take from each budget as leaves with one decision."""
        uses, signs = self._uses[nodes], self._aim.signs
        return np.asarray(uses.sum(axis=-1, keepdims=True) * signs[:, decision] - uses @ signs.T)

    def applied(self, known: Prunable) -> Prunable:
        """What is known of the nodes, judged by payoffs."""
        pins = known.pins + pinned_splits(self._index, self._kept)
        values = [self._aim.decisions[it] for it in self.decided]
        return evolve(known, pins=pins, regrets=self._aim.regrets[self.decided], values=values)

    def marked(self, known: Prunable, to_leaves: Callable[[Prunable], Array]) -> Array:
        """The nodes to become leaves, but for any that would break a budget or an assert."""
        while refused := self._refused(to_leaf := to_leaves(known)):
            known = evolve(known, pins=known.pins + pinned_splits(self._index, refused))
        return to_leaf

    def _refused(self, to_leaf: Array) -> set[int]:
        """The smaller subtrees have the first claim on what the budgets have left."""
        index, spare, refused = self._index, self._spare, set()
        splits = [at for at in tops(index, to_leaf) if index.children[at]]
        draws = {at: self._draws(at, self.decided[at]) for at in splits}
        done: dict[int, Node] = {}
        standing = self._holding(done)
        for at in sorted(splits, key=lambda it: draws[it].clip(0).sum()):
            more = {**done, at: Leaf(self._aim.decisions[self.decided[at]])}
            if (draws[at] <= spare).all() and standing <= self._holding(more):
                done, spare = more, spare - draws[at]
            else:
                refused.add(at)
        return refused

    def _holding(self, replacements: dict[int, Node]) -> set[object]:
        if not has_claims(self._tree):
            return set()
        verdicts = assert_verdicts(evolve(self._tree, root=self._index.with_nodes(replacements)))
        return {it.claim for it in verdicts if it.status in ("proved", "vacuous")}

    def ledger(self, to_leaf: Array | None = None) -> Array:
        """As the rules are, or with leaves at the marked nodes."""
        index, decided = self._index, np.zeros(len(self._index.nodes), np.intp)
        decided[index.leaves] = self._given
        for at in () if to_leaf is None else tops(index, to_leaf):
            if index.children[at]:
                decided[at : index.ends[at]] = self.decided[at]
        return np.asarray(
            np.eye(len(self._aim.decisions) + 1)[decided[index.leaves]].T @ self._at_leaves
        )
