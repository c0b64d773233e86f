"""What no edit may change: named rules, rules without outcomes, asserts and budgets."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve

from rulewood.errors import RulewoodError, did_you_mean, listing
from rulewood.learning.existing_tree import input_declarations, with_root
from rulewood.learning.kernels.arrays import Array
from rulewood.learning.options import names, spelt
from rulewood.learning.update.rows_by_node import RowsByNode
from rulewood.reason.check.asserts import assert_verdicts, has_claims
from rulewood.reason.diff.comparison import Comparison
from rulewood.reason.diff.diff import diff
from rulewood.text.printer import declaration_text
from rulewood.tree.conditions import Condition, all_of
from rulewood.tree.declarations import Assert, Declaration
from rulewood.tree.edit import without_counts
from rulewood.tree.nodes import (
    Leaf,
    Node,
    Tree,
    children,
    decided_leaves,
    is_pinned,
    leaves,
    outcome_key,
)
from rulewood.tree.walks import with_leaves

_HOLDS = ("proved", "vacuous")


class Veto(NamedTuple):
    """Why an edit is not made: the names of some rules, or the text of some asserts.

    A budget, or a rule without a name, holds an edit back without a note.
    """

    code: str
    holders: tuple[str, ...]


def unpinned_names(tree: Tree, unpin: Any) -> frozenset[str]:
    """The names that the option means. `all` is every rule, unless one is called that."""
    known = list(dict.fromkeys(pin.name for pin in _pins(tree.root) if pin.name))
    asked = (("all",) * bool(unpin)) if isinstance(unpin, bool) else names(unpin)
    if unpin is True or (asked == ("all",) and "all" not in known):
        return frozenset(known)
    for name in [name for name in asked if name not in known]:
        remedy = f"Give `all`, or some of: {listing(known)}" if known else "No rule has a name"
        raise RulewoodError(
            f"{spelt('unpin')} names `{name}`, which is not a rule.{did_you_mean(name, known)} "
            f"{remedy}."
        )
    return frozenset(asked)


class Guards:
    """Most promises are about each input alone, so edits in different places are judged apart.

    Under `rises with` or a budget, the editor makes one edit at a time. `unobserved` marks the
    leaves of a policy whose rows have no outcomes.
    """

    def __init__(
        self, tree: Tree, unpinned: frozenset[str], unobserved: Sequence[bool] = ()
    ) -> None:
        self._tree, self._unpinned, self._unobserved = tree, unpinned, list(unobserved)
        self.doubtful = [it for it in assert_verdicts(tree) if it.status not in _HOLDS]

    def veto(self, by_node: RowsByNode, at: int, new: Node) -> Veto | None:
        """What stands against putting a node in another's place, if anything does."""
        scorer, rows = by_node.scorer, by_node.rows(at)
        if len(by_node.spare) and by_node.overdraws(
            by_node.draws_by(scorer.decided_under(new, rows), rows)
        ):
            return Veto("over-budget", ())
        if any(self._unobserved) and self._disturbs_unobserved(by_node, at, new):
            return Veto("no-outcomes", ())
        if pins := self._disturbed_pins(by_node, at, new):
            return Veto("pinned", tuple(dict.fromkeys(filter(None, pins))))
        if has_claims(self._tree) and (broken := self._broken_asserts(by_node, at, new)):
            return Veto("assert-held", tuple(dict.fromkeys(map(declaration_text, broken))))
        return None

    def _trees(self, by_node: RowsByNode, roots: Sequence[Node]) -> list[Tree]:
        return [with_root(self._tree, root, by_node.scorer.training) for root in roots]

    def _disturbs_unobserved(self, by_node: RowsByNode, at: int, new: Node) -> bool:
        """Such a rule stays, and so does the decision for each input that it had."""
        pairs = list(zip(decided_leaves(self._tree), self._unobserved, strict=True))
        lost = set(map(id, leaves(by_node.nodes[at]))) - set(map(id, leaves(new)))
        if any(id(leaf) in lost for leaf, marked in pairs if marked):
            return True
        ends = [Leaf(leaf.value, name="marked" if marked else None) for leaf, marked in pairs]
        roots = with_leaves(self._tree.root, ends), by_node.index.with_nodes({at: new})
        trees = [
            Tree(without_counts(it.root), input_declarations(it))
            for it in self._trees(by_node, roots)
        ]
        comparison = Comparison(trees[0], trees[1], 0)
        shifts: list[Any] = list(map(comparison.leaves, comparison.shifts))
        return any(old.name and old.decision_key != now.decision_key for old, now in shifts)

    def _disturbed_pins(self, by_node: RowsByNode, at: int, new: Node) -> list[str]:
        """The cheap signs come first: a named rule is gone, or a row comes to it or leaves it."""
        old = by_node.nodes[at]
        pins = _pins(old)
        if not pins:
            return []
        if lost := Counter(map(outcome_key, pins)) - Counter(map(outcome_key, _pins(new))):
            return [pin.name or "" for pin in pins if outcome_key(pin) in lost]
        rows = by_node.rows(at)
        before = _pin_numbers(old)[by_node.reached[rows] - by_node.leaves_under(at).start]
        after = _pin_numbers(new)[by_node.scorer.router.reach(new, rows)]
        free, numbers = self._freed(old, new), np.append(before, after)[np.tile(before != after, 2)]
        emptied = set(before.tolist()) - set(after.tolist())
        if moved := [
            pins[number - 1].name or ""
            for number in np.unique(numbers[numbers > 0]).tolist()
            if pins[number - 1].name not in free or number in emptied
        ]:
            return moved
        if free.issuperset(pin.name for pin in pins):
            return []
        roots = by_node.nodes[0], by_node.index.with_nodes({at: new})
        written, edited = map(_pins_alone, self._trees(by_node, roots))
        comparison = Comparison(written, edited, 0)
        ends = [end for shift in comparison.shifts for end in comparison.leaves(shift)]
        moved = [end.name for end in ends if isinstance(end, Leaf) and end.name is not None]
        return [name for name in moved if name not in free]

    def _freed(self, old: Node, new: Node) -> frozenset[str]:
        """The named rules whose inputs an edit may change: none, unless it changes only a test.

        When an unpinned rule's own limit moves, the rules after it get or lose the difference.
        """
        below = children(old)
        if not below or list(map(id, below)) != list(map(id, children(new))):
            return frozenset()
        own = [it.name if isinstance(it, Leaf) else None for it in below]
        if self._unpinned.intersection(own) and self._unpinned.issuperset(filter(None, own[:-1])):
            return frozenset(pin.name for pin in _pins(old) if pin.name)
        return self._unpinned

    def _broken_asserts(self, by_node: RowsByNode, at: int, new: Node) -> list[Declaration]:
        """An assert that failed before must at least hold where the edit changes a decision."""
        old, edited = self._trees(by_node, [by_node.nodes[0], by_node.index.with_nodes({at: new})])
        broken: list[Declaration] = [
            it.claim for it in assert_verdicts(edited) if it.status not in _HOLDS
        ]
        doubtful = [it.claim for it in self.doubtful]
        if newly := [claim for claim in broken if claim not in doubtful]:
            return newly
        regions = [change.when for change in diff(old, edited, renames=False)] if broken else []
        return [claim for claim in broken if not _holds_in(edited, claim, regions)]


def _holds_in(tree: Tree, claim: Declaration, regions: list[Condition | None]) -> bool:
    if not isinstance(claim, Assert):
        return False
    premises = [[it for it in (region, claim.premise) if it is not None] for region in regions]
    claims = [evolve(claim, premise=all_of(parts) if parts else None) for parts in premises]
    verdicts = assert_verdicts(
        evolve(tree, declarations=[*input_declarations(tree), *tree.targets, *claims])
    )
    return all(verdict.status in _HOLDS for verdict in verdicts)


def _pins(node: Node) -> list[Leaf]:
    return list(filter(is_pinned, decided_leaves(node)))


def _pin_numbers(node: Node) -> Array:
    """For each leaf, which named rule it is, counting from 1; or 0."""
    named = np.array([is_pinned(end) for end in leaves(node)])
    return named.cumsum() * named


def _pins_alone(tree: Tree) -> Tree:
    """The tree that decides only which named rule an input reaches."""
    pairs = zip(_pin_numbers(tree.root).tolist(), leaves(tree), strict=True)
    ends = [
        Leaf(number, name=getattr(end, "name", None) or ("" if number else None))
        for number, end in pairs
    ]
    return Tree(with_leaves(tree.root, ends), input_declarations(tree))
