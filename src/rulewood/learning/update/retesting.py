"""Edits that keep a split's branches: move a limit, change a set, or drop a test or a branch."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from attrs import evolve

from rulewood.errors import listing
from rulewood.learning.data.variables import Variable
from rulewood.learning.kernels.arrays import Array
from rulewood.learning.update.evidence import (
    Cost,
    Edit,
    Proposal,
    dropping,
    moving,
    regrouping,
    sums_by,
    sums_of,
)
from rulewood.learning.update.limits import moves
from rulewood.learning.update.regrowing import described
from rulewood.learning.update.rows_by_node import RowsByNode
from rulewood.reason.wording import quoted
from rulewood.table.columns import Column
from rulewood.text.printer import literal_text
from rulewood.tree.conditions import (
    And,
    Between,
    Compare,
    Condition,
    In,
    Missing,
    Not,
    Or,
    all_of,
    any_of,
    literals_in,
    one_of,
    tests_in,
)
from rulewood.tree.nodes import If, Match, Node, children
from rulewood.tree.values import Value, set_key, value_key
from rulewood.tree.walks import with_branches

Put = Callable[[Condition], Condition]  # gives the whole condition, with one part replaced
_MOST_ARMS = 32  # every row is tried at every arm


def retestings(by_node: RowsByNode, at: int, claimed: dict[str, list[Value]]) -> Iterator[Proposal]:
    """The edits of one split. `claimed` is the limits that asserts speak of, by feature."""
    node = by_node.nodes[at]
    if isinstance(node, If):
        yield from _IfEdits(by_node, at, node, claimed).proposals()
    elif isinstance(node, Match) and len(node.arms) <= _MOST_ARMS:
        yield from _match_edits(by_node, at, node)


def _proposed(by_node: RowsByNode, sums: Array, edit: Edit) -> Proposal:
    return Proposal.of(by_node.scorer.bar.rank(sums, edit.cost), edit, gentle=True)


def _only_branch(by_node: RowsByNode, at: int, branch: int, gains: Array) -> Iterator[Proposal]:
    node, child = by_node.nodes[at], by_node.index.children[at][branch]
    cost = dropping(by_node.tests_under(at) - by_node.tests_under(child))

    def make() -> Edit:
        new = with_branches(node, [it == branch for it in range(len(children(node)))])
        test = quoted(node.condition) if isinstance(node, If) else "the `match`"
        return Edit("remove", new, f"removed {test}, keeping {described(new)}", cost)

    yield Proposal(by_node.scorer.bar.rank(sums_of(gains), cost), make)


class _IfEdits:
    """`gains` is what each row at an `if` would gain on the other side."""

    def __init__(
        self, by_node: RowsByNode, at: int, node: If, claimed: dict[str, list[Value]]
    ) -> None:
        self.by_node, self.scorer, self.at, self.node = by_node, by_node.scorer, at, node
        self.claimed, self.rows = claimed, by_node.rows(at)
        pairs = zip(by_node.index.children[at], children(node)[::-1], strict=True)
        self.sides = [self._leaving(*pair) for pair in pairs]
        gains, draws = map(np.hstack, zip(*self.sides, strict=True))
        minds = (gains != 0) | draws.any(axis=0)
        matter = slice(None) if minds.all() else np.flatnonzero(minds)
        self.rows, self.gains, self.draws = self.rows[matter], gains[matter], draws[:, matter]
        self.passed = np.repeat([True, False], [len(own) for own, _ in self.sides])[matter]

    def _leaving(self, child: int, other: Node) -> tuple[Array, Array]:
        by_node, rows = self.by_node, self.by_node.rows(child)
        is_worthy = self.scorer.bar.within_reach(by_node.wrong_rows(child))
        if not (is_worthy or len(by_node.spare)):  # too few are wrong to be worth sending elsewhere
            return -self.scorer.weights.take(rows), np.zeros((0, len(rows)))
        decided = self.scorer.decided_under(other, rows)
        gains = by_node.gains_by(decided, rows) if is_worthy else -self.scorer.weights.take(rows)
        return gains, by_node.draws_by(decided, rows)

    def proposals(self) -> Iterator[Proposal]:
        if not self.scorer.bar.within_reach(np.count_nonzero(self.gains > 0)):
            return
        for branch, (gains, draws) in enumerate(self.sides[::-1]):
            if not self.by_node.overdraws(draws):
                yield from _only_branch(self.by_node, self.at, branch, gains)
        for part, put in _parts(self.node.condition, lambda whole: whole):
            if isinstance(part, And | Or):
                yield from self._shorter(part, put)
            elif isinstance(part, Between):
                yield from self._chain(part, put)
            elif isinstance(part, Compare) and part.op[0] in "<>":
                yield from self._comparison(part, put)
            elif isinstance(part, Compare | In):
                yield from self._memberships(part, put)

    def _holds(self, condition: Condition) -> Array:
        return self.scorer.router.holds(condition, self.rows)

    def _edit(self, kind: str, condition: Condition, *rest: Any) -> Edit:
        return Edit(kind, evolve(self.node, condition=condition), *rest)

    def _shorter(self, junction: And | Or, put: Put) -> Iterator[Proposal]:
        join, operands = all_of if isinstance(junction, And) else any_of, junction.operands
        for place, operand in enumerate(operands):
            condition = put(join([*operands[:place], *operands[place + 1 :]]))
            moved = np.flatnonzero(self._holds(condition) != self.passed)
            if self.by_node.overdraws(self.draws[:, moved]):
                continue
            cost = dropping(sum(1 for _ in tests_in(operand)))
            edit = self._edit("remove", condition, f"dropped {quoted(operand)}", cost)
            yield _proposed(self.by_node, sums_of(self.gains[moved]), edit)

    def _decided_by(self, feature: str, put: Put) -> tuple[Column, Array | slice]:
        """The rows that would change sides if one test came out the other way, and their values."""
        column, known = self.scorer.table.columns[feature], Missing(feature, negated=True)
        if put(known) is known:  # the test is the whole condition
            if not (missing := (own := column.take(self.rows)).missing()).any():
                return own, slice(None)
            decided = np.flatnonzero(~missing)
        else:
            true, false = (self._holds(put(it) & known) for it in (known, Missing(feature)))
            decided = np.flatnonzero(true != false)
        return column.take(self.rows[decided]), decided

    def _comparison(self, test: Compare, put: Put) -> Iterator[Proposal]:
        return self._moves(test, put, lambda limit: put(evolve(test, value=limit)))

    def _chain(self, chain: Between, put: Put) -> Iterator[Proposal]:
        low, high = chain.bounds
        yield from self._moves(
            low, lambda it: put(it & high), lambda it: put(evolve(chain, low=it))
        )
        yield from self._moves(
            high, lambda it: put(low & it), lambda it: put(evolve(chain, high=it))
        )

    def _moves(
        self, test: Compare, put: Put, with_limit: Callable[[Value], Condition]
    ) -> Iterator[Proposal]:
        column, decided = self._decided_by(test.feature, put)
        noisy = self.by_node.wrong_rows(self.at)
        claimed = self.claimed.get(test.feature, [])
        gains, parts = self.gains[decided], self.draws[:, decided] / self.by_node.spare[:, None]
        for limit, sums in moves(test, column, gains, parts, self.scorer.bar, noisy, claimed):
            node = evolve(self.node, condition=with_limit(limit))
            yield _proposed(self.by_node, sums, moving(node, test.feature, test.value, limit))

    def _memberships(self, test: Compare | In, put: Put) -> Iterator[Proposal]:
        if (variable := _category(self.by_node, test.feature)) is None:
            return
        _, decided = self._decided_by(test.feature, put)
        sums = _by_level(variable, self.rows[decided], self.gains[decided])
        cost_of = partial(regrouping, len(variable.levels))
        chosen = self.scorer.bar.best_few(sums, cost_of)
        old, toggled = literals_in(test), [variable.levels[code] for code in chosen]
        added = [it for it in toggled if value_key(it) not in set_key(old)]
        removed = [it for it in toggled if value_key(it) in set_key(old)]
        values = [*(it for it in old if value_key(it) not in set_key(removed)), *added]
        if not toggled or not values or set_key(variable.levels) <= set_key(values):
            return
        if isinstance(test, In):
            new: Condition = evolve(test, values=values)
        else:
            new = one_of(test.feature, values, negated=test.op == "!=")
        changes = [
            words.format(listing(map(literal_text, some)))
            for words, some in (("added {} to", added), ("removed {} from", removed))
            if some
        ]
        facts = {"feature": test.feature, "added": added, "removed": removed}
        words = f"{' and '.join(changes)} {quoted(test)}"
        edit = self._edit("regroup", put(new), words, cost_of(len(chosen)), facts)
        yield _proposed(self.by_node, sums[:, chosen].sum(axis=1), edit)


def _parts(condition: Condition, put: Put) -> Iterator[tuple[Condition, Put]]:
    """A condition and each part of it, with the way to put another in that place."""
    yield condition, put
    if isinstance(condition, Not):
        yield from _parts(condition.operand, lambda new: put(evolve(condition, operand=new)))
    elif isinstance(condition, And | Or):
        for place, operand in enumerate(condition.operands):
            yield from _parts(operand, partial(_with_operand, condition, place, put))


def _with_operand(junction: And | Or, place: int, put: Put, new: Condition) -> Condition:
    operands = junction.operands
    return put(evolve(junction, operands=(*operands[:place], new, *operands[place + 1 :])))


def _category(by_node: RowsByNode, name: str) -> Variable | None:
    variables = by_node.scorer.training.variables
    found = next((it for it in variables if it.name == name and (it.levels or it.steps)), None)
    if found is None or found.levels:
        return found
    return Variable(found.column, np.nan_to_num(found.values + 1).astype(np.uint32), found.steps)


def _by_level(variable: Variable, rows: Array, gains: Array) -> Array:
    return sums_by(variable.values.take(rows), gains, len(variable.levels) + 1)[:, 1:]


def _match_edits(by_node: RowsByNode, at: int, node: Match) -> Iterator[Proposal]:
    rows, variable = by_node.rows(at), _category(by_node, node.feature)
    # A case's only value stays, since changing what the case decides does as much.
    alone = set_key(case.values[0] for case in node.cases if len(case.values) == 1)
    for place, arm in enumerate(node.arms):
        gains = by_node.gains(arm.then, rows)
        yield from _only_branch(by_node, at, place, gains)
        if variable is None:
            continue
        sums = _by_level(variable, rows, gains) * [
            value_key(it) not in alone for it in variable.levels
        ]
        cost_of = partial(regrouping, len(variable.levels))
        chosen = by_node.scorer.bar.best_few(sums, cost_of)
        if len(chosen):
            values = [variable.levels[code] for code in chosen]
            edit = _with_values_moved(node, place, values, cost_of(len(values)))
            yield _proposed(by_node, sums[:, chosen].sum(axis=1), edit)


def _with_values_moved(node: Match, place: int, values: list[Value], cost: Cost) -> Edit:
    moved, goal = set_key(values), node.arms[place]
    left = [[it for it in arm.values if value_key(it) not in moved] for arm in node.arms]
    left[place] += values if goal.values else []
    kept = [*map(bool, left[:-1]), True]
    arms = [
        evolve(arm, values=own) if stays else arm
        for arm, own, stays in zip(node.arms, left, kept, strict=True)
    ]
    new: Node = evolve(node, cases=arms[:-1], default=arms[-1])
    name = f"case {listing(map(literal_text, goal.values), 3)}" if goal.values else "else"
    words = f"sent {quoted(one_of(node.feature, values))} to `{name}`"
    facts = {"feature": node.feature, "added": values, "removed": []}
    new = new if all(kept) else with_branches(new, kept)
    return Edit("regroup", new, words, cost, facts)
