"""Making the best edits, round after round, until the data demands no more."""

from collections.abc import Callable, Iterator

from rulewood.learning.existing_tree import space_with, with_root
from rulewood.learning.update.evidence import Edit
from rulewood.learning.update.guards import Guards, Veto
from rulewood.learning.update.losses import Scorer
from rulewood.learning.update.ranking import Offer, Ranking, Search
from rulewood.learning.update.regrowing import regrowths
from rulewood.learning.update.report import Effect, effect_of
from rulewood.learning.update.rows_by_node import RowsByNode
from rulewood.learning.update.shares import Shares
from rulewood.reason.simplify.dead_branches import without_newly_dead
from rulewood.reason.simplify.equal_branches import without_idle_splits
from rulewood.reason.solver.descent import path_to
from rulewood.tree.nodes import Node, Tree

Allows = Callable[[Node, Edit], bool]


class Editor:
    """`made` is the edits in their order, and `held` those that were wanted at the end.

    `shares` is given for a tree that ranks risk. `growth` proposes the edits with new tests.
    """

    def __init__(
        self,
        tree: Tree,
        scorer: Scorer,
        guards: Guards,
        shares: Shares | None,
        growth: Search = regrowths,
    ) -> None:
        self._tree, self._scorer, self._guards = tree, scorer, guards
        self._shares = shares
        self._ranking, self._space = (
            Ranking(tree, scorer, growth),
            space_with(tree, scorer.training),
        )
        self.made: list[Effect] = []
        self.held: list[tuple[Veto, Effect]] = []

    def edited(self, advance: Callable[[], object], allows: Allows = lambda *_: True) -> Tree:
        """Each edit lowers the loss, so this ends, with a tree for which no edit is left."""
        by_node = RowsByNode(self._scorer, self._tree.root)
        while replacements := self._round(by_node, allows):
            root, targets = by_node.index.with_nodes(replacements), self._scorer.training.targets
            spared = set(map(id, by_node.nodes))
            if self._shares:
                spared |= self._shares.supported(RowsByNode(self._scorer, root))
            by_node = RowsByNode(self._scorer, without_idle_splits(root, targets, spared))
            advance()
        if not self.made:
            return self._tree
        return with_root(self._tree, by_node.nodes[0], self._scorer.training)

    def _round(self, by_node: RowsByNode, allows: Allows) -> dict[int, Node]:
        """The best edit, and then the best of those that touch other rows, and so on."""
        replacements: dict[int, Node] = {}
        touched, held = bytearray(len(by_node.nodes)), []

        def is_free(at: int) -> bool:
            return touched.find(1, at, by_node.index.ends[at]) < 0

        for at, candidate, edit in self._ranking.best_first(by_node, is_free):
            if not allows(by_node.nodes[at], edit):
                continue
            if self._shares and self._shares.are_lost(by_node, at, edit.node):
                continue
            candidate.veto = candidate.veto or self._guards.veto(by_node, at, edit.node)
            if candidate.veto is not None:
                held.append((at, candidate, edit))
                continue
            path, end = path_to(self._space, by_node.index, at), by_node.index.ends[at]
            replacements[at] = without_newly_dead(path, edit.node, by_node.nodes[at])
            touched[at:end] = b"\1" * (end - at)
            self.made.append(effect_of(by_node, at, edit))
            if self._tree.monotones or self._tree.budgets:  # then any edit bears on all others
                for _, vetoed, _ in held:
                    vetoed.veto = None
                break
        self.held = [] if replacements else list(_worst_losses(by_node, held))
        return replacements


def _worst_losses(by_node: RowsByNode, held: list[Offer]) -> Iterator[tuple[Veto, Effect]]:
    """The best of the edits that were held back, for each rule or assert that held any."""
    told: set[str] = set()
    for at, candidate, edit in sorted(held, key=lambda offer: -offer[1].rank):
        if candidate.veto is not None and not told.issuperset(candidate.veto.holders):
            told.update(candidate.veto.holders)
            yield candidate.veto, effect_of(by_node, at, edit)
