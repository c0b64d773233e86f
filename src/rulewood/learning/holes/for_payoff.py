"""Filling the holes of a policy for the greatest payoff within its budgets and asserts."""

from collections.abc import Iterator, Sequence

import numpy as np
from attrs import evolve

from rulewood.learning.data.training import Training
from rulewood.learning.existing_tree import with_fillings, with_root
from rulewood.learning.holes.asserted import regions_of, split_by
from rulewood.learning.holes.rule_lists import Filler, Filling, Gap
from rulewood.learning.kernels.arrays import Array
from rulewood.learning.lists.search import MAX_RULES, MAX_TESTS
from rulewood.learning.options import Options
from rulewood.learning.purpose.aim import Aim
from rulewood.learning.purpose.finder import Finder
from rulewood.learning.purpose.rows import AllRows, unseen_rows
from rulewood.notes import Note, OnNote
from rulewood.reason.check.asserts import assert_verdicts
from rulewood.reason.simplify.equal_branches import without_idle_splits
from rulewood.run.engine.routing import reach
from rulewood.run.purpose import leaf_decisions
from rulewood.run.recount import fresh_counts
from rulewood.run.rule_parts import part_of
from rulewood.tree.declarations import Assert, Declaration
from rulewood.tree.index import index_of
from rulewood.tree.nodes import Hole, If, Leaf, Node, Tree, leaves
from rulewood.tree.walks import with_leaves


class Holes:
    """`holes` gives the rows of those that are to be filled, by their numbers in the index."""

    def __init__(
        self,
        start: Tree,
        holes: dict[int, Array],
        rows: AllRows,
        training: Training,
        aim: Aim,
        options: Options,
    ) -> None:
        self._start, self._holes, self._rows, self._training = start, holes, rows, training
        self._aim, reached = aim, reach(start, rows.table)
        self._decided = leaf_decisions(start, start)[reached]
        is_counted = options.count is not None and options.weight is None
        finder = Finder(start, training, rows.weights, 1.0 if is_counted else None)
        limits = _most_rules(start, holes, options), options.max_tests or MAX_TESTS
        self._filler = Filler(aim, rows, unseen_rows(start, rows, reached), finder, limits)

    def filled(self, note: OnNote) -> Tree:
        """An assert gets rules of its own only once a filling has broken it."""
        claims: list[Assert] = []
        while True:
            filling, tree, broken = self._best(claims)
            if not (more := [it for it in broken if isinstance(it, Assert) and it not in claims]):
                break
            claims += more
        if not filling.rules:
            message = "no new rule earns enough for its tests within the budgets, beyond chance"
            note(Note("no-rules", message))
        return tree

    def _best(self, claims: Sequence[Assert]) -> tuple[Filling, Tree, list[Declaration]]:
        """The best filling that keeps the claims of order, or else the best."""
        tried = []
        for filling, tree in self._candidates(claims):
            broken: list[Declaration] = [
                it.claim for it in assert_verdicts(tree) if it.status == "failed"
            ]
            tried.append((filling, tree, broken))
            if all(isinstance(it, Assert) for it in broken):
                return tried[-1]
        return tried[0]

    def _candidates(self, claims: Sequence[Assert]) -> Iterator[tuple[Filling, Tree]]:
        parts: list[frozenset[int]] = []

        def part(allowed: frozenset[int]) -> Node:
            parts.append(allowed)
            return Hole()

        every = frozenset(range(len(self._aim.decisions)))
        frame = split_by(regions_of(self._start, claims), every, part)
        places = reach(part_of(self._start, frame), self._rows.table)
        gaps = [
            Gap(rows[places[rows] == at], allowed)
            for rows in self._holes.values()
            for at, allowed in enumerate(parts)
        ]
        for filling in self._filler.fillings(gaps, self._decided):
            ends = list(map(self._leaf, filling.defaults))
            for rule in reversed(filling.rules):
                ends[rule.gap] = If(rule.found.condition, self._leaf(rule.decision), ends[rule.gap])
            nodes = {
                at: with_leaves(frame, ends[place * len(parts) : (place + 1) * len(parts)])
                for place, at in enumerate(self._holes)
            }
            yield filling, self._counted(nodes)

    def _leaf(self, decision: int) -> Node:
        return Leaf(self._aim.decisions[decision])

    def _counted(self, nodes: dict[int, Node]) -> Tree:
        """The whole tree, with counts at its new leaves."""
        start, training = self._start, self._training
        nodes = {at: without_idle_splits(node, start.targets) for at, node in nodes.items()}
        tree = with_root(start, with_fillings(start, nodes, training), training)
        written = set(map(id, leaves(start)))
        ends = [
            evolve(leaf, counts=counts)
            if isinstance(leaf, Leaf) and id(leaf) not in written
            else leaf
            for leaf, counts in zip(
                leaves(tree), fresh_counts(tree, self._rows.labelled()), strict=True
            )
        ]
        return evolve(tree, root=with_leaves(tree.root, ends))


def _most_rules(start: Tree, holes: dict[int, Array], options: Options) -> int:
    """Each rule adds a leaf, and a level to its hole."""
    limits = [options.max_rules or MAX_RULES]
    if options.max_leaves is not None:
        limits.append(options.max_leaves - len(leaves(start)))
    if options.max_depth is not None:
        limits.append(options.max_depth - max(np.take(index_of(start).depths, list(holes))))
    return int(min(limits))
