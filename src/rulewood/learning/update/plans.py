"""Editing within budgets, where one rule may have to give up rows before another can take them.

No single edit does that. So a budget's decision is given a price for a while, at which the rows
that need it least give it up, and then the room is filled again. Several prices are tried, and the
edits made at one of them are kept only if together they clear the bar.
"""

import math
from collections.abc import Callable, Iterator
from copy import copy
from functools import partial
from typing import NamedTuple

import numpy as np
from attrs import evolve

from rulewood.learning.data.training import Training
from rulewood.learning.purpose.aim import Aim
from rulewood.learning.purpose.finder import Finder
from rulewood.learning.purpose.rows import AllRows
from rulewood.learning.steady import steady
from rulewood.learning.update.editing import Allows, Editor
from rulewood.learning.update.evidence import Cost, Edit
from rulewood.learning.update.guards import Guards, Veto
from rulewood.learning.update.new_rules import new_rules
from rulewood.learning.update.payoffs import PayoffScorer
from rulewood.learning.update.report import Effect, joined_moves, moves_again
from rulewood.learning.update.rows_by_node import RowsByNode
from rulewood.tree.nodes import Node, Tree

_STEPS = (0.25, 0.5, 0.8, 1.2)  # from what the decision is worth on other rows, to on its own
_GENTLE = ("move", "regroup")
_BREVITY = 0.05  # of its margin: what each further test counts against a plan, if several will do


class _Plan(NamedTuple):
    tree: Tree
    made: list[Effect]
    held: list[tuple[Veto, Effect]]


class Planner:
    """Takes the place of an `Editor`, and runs one at each price."""

    def __init__(
        self,
        tree: Tree,
        rows: AllRows,
        training: Training,
        evidence: float,
        aim: Aim,
        guards: Guards,
    ) -> None:
        self._tree, self._aim, self._guards = tree, aim, guards
        self._scorer_of = lambda rules: PayoffScorer(rules, rows, training, evidence, aim)
        self._finder = Finder(tree, training, rows.weights)
        self.made: list[Effect] = []
        self.held: list[tuple[Veto, Effect]] = []

    def edited(self, advance: Callable[[], object]) -> Tree:
        """Each plan comes closer to the budgets or earns more, so this ends."""
        tree = self._tree
        while (plan := self._best_plan(tree, advance)).made:
            tree, self.made = plan.tree, joined_moves([*self.made, *plan.made])
        self.held = plan.held
        return tree

    def _best_plan(self, tree: Tree, advance: Callable[[], object]) -> _Plan:
        scorer = self._scorer_of(tree)
        start, nothing = RowsByNode(scorer, tree.root), _Plan(tree, [], [])
        best = self._continued(nothing, scorer)
        excess, _, standard = self._judged(start, best)
        tried, broken = {tree}, self._excess(start)
        for budget in range(len(self._aim.limits)):
            must_shrink = is_broken = self._is_broken(scorer, tree, budget)
            for step, (decision, price) in enumerate(self._prices(scorer, start, budget)):
                if step >= len(_STEPS) and not is_broken:
                    break
                priced = scorer.priced(decision, price)
                grows = step == 1 or (is_broken and step > len(_STEPS))  # searching takes longest
                for first in self._openings(
                    nothing, priced, grows, budget if must_shrink else None
                ):
                    if first.tree not in tried:
                        tried.add(first.tree)
                        plan = self._taken_back(self._continued(first, scorer), scorer)
                        is_broken = is_broken and self._is_broken(scorer, plan.tree, budget)
                        left, margin, merit = self._judged(start, plan)
                        is_better = (-left, merit) > (-excess, standard)
                        if is_better and (margin > 0 or left < broken):
                            best, excess, standard = plan, left, merit
            advance()
        return best

    def _is_broken(self, scorer: PayoffScorer, tree: Tree, budget: int) -> bool:
        decided = scorer.decided_under(tree.root, scorer.training.all_rows())[0]
        return bool(self._aim.spare(self._aim.uses(decided, scorer.weights))[budget] < 0)

    def _openings(
        self, plan: _Plan, scorer: PayoffScorer, grows: bool, broken: int | None
    ) -> Iterator[_Plan]:
        """The edits at a price: perhaps with new rules, then without, then only moves of limits.

        A high price would empty a rule that need only shrink, so a `broken` budget also gets a try
        in which its use may not fall far below it.
        """
        if grows:
            yield self._continued(plan, scorer)
        yield (edited := self._continued(plan, scorer, grows=False))
        if any(it.edit.kind not in _GENTLE for it in edited.made):
            yield self._continued(plan, scorer, lambda _, edit: edit.kind in _GENTLE, grows=False)
        if broken is not None:
            bounded = copy(scorer)
            bounded.aim = self._aim.kept_near(broken)
            yield self._continued(plan, bounded, grows=False)

    def _taken_back(self, plan: _Plan, scorer: PayoffScorer) -> _Plan:
        """A limit that a price moved needs little evidence to move again: it is still one edit."""
        lenient = copy(scorer)
        lenient.bar = evolve(scorer.bar, evidence=scorer.bar.evidence / 10)

        def allows(node: Node, edit: Edit) -> bool:
            return any(moves_again(it, node.span, edit) for it in plan.made)

        has_moves = any(it.edit.kind == "move" for it in plan.made)
        return self._continued(plan, lenient, allows, grows=False) if has_moves else plan

    def _continued(
        self,
        plan: _Plan,
        scorer: PayoffScorer,
        allows: Allows = lambda *_: True,
        grows: bool = True,
    ) -> _Plan:
        growth = partial(new_rules, scorer, self._finder) if grows else lambda *_: iter(())
        editor = Editor(plan.tree, scorer, self._guards, None, growth)
        tree = editor.edited(lambda: None, allows)
        return _Plan(tree, joined_moves([*plan.made, *editor.made]), editor.held)

    def _judged(self, start: RowsByNode, plan: _Plan) -> tuple[float, float, float]:
        """By how much a plan breaks the budgets and clears the bar, and its merit among others."""
        end, bar = RowsByNode(start.scorer, plan.tree.root), start.scorer.bar
        sums = start.parts(start.losses - end.losses, start.scorer.training.all_rows()).sum(axis=1)
        costs = [it.edit.cost for it in plan.made]
        margin = bar.margin(
            sums, Cost(sum(it.choices for it in costs), sum(it.tests for it in costs))
        )
        longer = end.tests_under(0) - start.tests_under(0)
        merit = margin - _BREVITY * abs(margin) * longer if plan.made else -math.inf
        return self._excess(end), float(steady(margin)), float(steady(merit))

    def _excess(self, by_node: RowsByNode) -> float:
        return self._aim.excess(self._aim.uses(by_node.decided[0], by_node.scorer.weights))

    def _prices(
        self, scorer: PayoffScorer, by_node: RowsByNode, budget: int
    ) -> Iterator[tuple[int, float]]:
        """Rising prices for a budget's decision. Only a broken budget needs more than `_STEPS`.

        Where a budget asks for at least so many rows, the price is paid to them.
        """
        aim, signs = self._aim, self._aim.signs[budget]
        decision, sign = int(np.abs(signs).argmax()), signs.sum()
        worths = []
        for is_own in False, True:
            picked = ((by_node.decided[0] == decision) == is_own) & scorer.has_outcome
            rows = scorer.training.all_rows()[picked]
            if len(rows) and len(aim.decisions) > 1:
                each = [scorer.earnings(np.array([[it]]), rows).sum() for it in scorer.labels]
                lead = each.pop(decision) - max(each)
                worths.append(max(sign * lead / scorer.weights[rows].sum(), 0))
        low, high = min(worths, default=0), max(worths, default=0)
        for step in _STEPS:
            yield decision, sign * float(steady(low + step * (high - low)))
        price = max(high * _STEPS[-1], aim.span / 200)
        while price < 2 * aim.span:
            price *= 1.6
            yield decision, sign * float(steady(price))
