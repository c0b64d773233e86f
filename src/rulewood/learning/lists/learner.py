"""`learn --budget` and `--cost`: a list of rules from a table, and how it does on held-out rows."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from attrs import evolve, frozen

from rulewood.kernels import in_parallel
from rulewood.learning.auto.teacher import log_odds
from rulewood.learning.data.folds import USUAL_FOLDS, Deck, Fold
from rulewood.learning.grow.grower import Seed
from rulewood.learning.kernels.arrays import Array
from rulewood.learning.lists.cases import Cases, cases_from
from rulewood.learning.lists.columns import Rule
from rulewood.learning.lists.evidence import beats_chance, likely_loss
from rulewood.learning.lists.policy import policy_from
from rulewood.learning.lists.report import BUDGETS, budgets_note, giveaway_notes, outcome_notes
from rulewood.learning.lists.rows import Rows
from rulewood.learning.lists.search import MAX_RULES, MAX_TESTS, Search, in_order
from rulewood.learning.options import Options
from rulewood.notes import OnNote, notifier
from rulewood.tree.nodes import Tree

_MANY_ROWS = 5_000  # from here on, three folds and rough lists give steady enough scores
_MANY_BINS = 2_000
_TAUGHT = 0.5  # the teacher's part in each row's outcome
_FEWEST_RARE, _MOST_RARE = 20, 300  # rows of the rarer class, between which a teacher helps
_LONG_TABLE = 50_000


@frozen(eq=False)
class _Learner:
    """Lists from some of the rows, for any budget."""

    options: Options
    search: Search | None
    outcomes: Rows | None

    @classmethod
    def of(cls, cases: Cases, rows: Array, odds: Array | None, options: Options) -> "_Learner":
        chances = actual = cases.is_positive[rows].astype(float)
        if odds is not None:
            chances = (1 - _TAUGHT) * actual + _TAUGHT / (1 + np.exp(-odds[rows].clip(-30, 30)))
        gains = chances if options.cost is None else (options.cost + 1) * chances - 1
        search = Search.of(cases.columns, rows, gains, cases.known[rows])
        return cls(options, search, search.rows.with_gains(actual) if search else None)

    def rules(self, budget: float | None, rough: bool = False) -> list[Rule]:
        search, outcomes, options = self.search, self.outcomes, self.options
        if search is None or outcomes is None:
            return []
        weight = outcomes.sums(outcomes.everything).weight
        room = math.inf if budget is None else budget * weight * (1 + 1e-14)
        limits = options.max_rules or MAX_RULES, options.max_tests or MAX_TESTS
        rules = _borne_out(search.sound(room, limits, outcomes, rough), outcomes, options.cost)
        return rules if beats_chance(rules, outcomes) else []


def _borne_out(rules: list[Rule], outcomes: Rows, cost: float | None) -> list[Rule]:
    """Without any last rules that only the teacher believes in."""
    rules = in_order(rules, outcomes)
    while rules:
        flagged = outcomes.flagged(rules)
        last = outcomes.sums(flagged ^ outcomes.flagged(rules[:-1]))
        rest = outcomes.sums(outcomes.everything ^ flagged)
        if last.rate > max(rest.rate, 1 / (cost + 1) if cost else 0):
            break
        rules = rules[:-1]
    return rules


def listed(
    data: Any,
    targets: Sequence[str],
    options: Options,
    names: Any,
    on_note: OnNote | None,
    on_progress: Callable[[float], object] | None,
) -> Tree:
    """The policy. Its table of budgets takes most of the time, so that needs an `on_note`."""
    note = notifier(on_note)
    cases = cases_from(data, targets, options, names, note)
    everything = cases.training.all_rows()
    taught = _needs_teacher(cases, options)
    deck = Deck.of(cases.training, [Seed(everything)]) if taught or on_note else None
    is_long = len(everything) >= _MANY_ROWS
    rough = is_long or cases.rarer > _MOST_RARE
    count = options.folds or (3 if is_long else USUAL_FOLDS)
    folds = deck.dealt(count, options.seed or 0) if deck else []
    learner, odds = _Learner.of(cases, everything, None, options), None
    rules = learner.rules(options.budget)
    if deck and taught and learner.outcomes:
        odds = _better_odds(cases, deck, folds, likely_loss(rules, learner.outcomes), options)
    if odds is not None:
        rules = _Learner.of(cases, everything, odds.mean(axis=0), options).rules(options.budget)
    counts = cases.counts(cases.columns.first_matches(rules), len(rules) + 1)
    flags_all = _flagging_all_pays(cases, counts, options)
    if flags_all:
        rules, counts = [], counts.sum(axis=0, keepdims=True)
    if on_note and rules:
        tried = _cross_validated(cases, folds, odds, rough, options, on_progress)
        note(budgets_note(cases, tried, rough, options))
    for remark in *outcome_notes(cases, counts, flags_all, options), *giveaway_notes(cases, rules):
        note(remark)
    return policy_from(cases, rules, counts, flags_all, options)


def _needs_teacher(cases: Cases, options: Options) -> bool:
    """A teacher's chances steady the choice among many rules. A lone rule is simply the best."""
    enough = _FEWEST_RARE <= cases.rarer <= _MOST_RARE and cases.known.sum() < _LONG_TABLE
    return bool(enough and cases.columns.scales and options.max_rules != 1)


def _better_odds(
    cases: Cases, deck: Deck, folds: Sequence[Fold], loss: float, options: Options
) -> Array | None:
    """[fold, row], if a teacher beats the loss of a plain list. Or else it would only blur it."""
    order = deck.shuffled(options.seed or 0)
    known = order[cases.known[order]]
    odds = log_odds(cases.training, cases.is_positive, known, folds, options.seed or 0)
    if odds is None:
        return None
    unseen = np.empty(len(order))
    for own, (_, (held_out,)) in zip(odds, folds, strict=True):
        unseen[held_out] = own[held_out]
    losses = np.logaddexp(0, np.where(cases.is_positive, -unseen, unseen))
    return odds if cases.columns.weights[known] @ losses[known] < loss else None


def _flagging_all_pays(cases: Cases, counts: Array, options: Options) -> bool:
    """Whether even the rows that pass would be worth flagging."""
    passed = counts[-1, :-1]
    if options.cost is None or options.budget is not None:
        return False
    return bool((options.cost + 1) * passed[cases.positive] > passed.sum())


def _cross_validated(
    cases: Cases,
    folds: Sequence[Fold],
    odds: Array | None,
    rough: bool,
    options: Options,
    on_progress: Callable[[float], object] | None,
) -> dict[float | None, Array]:
    """For each budget, the counts of the held-out rows that are flagged, and that pass."""
    budgets = sorted({*BUDGETS, options.budget}, key=lambda it: it or 1)
    if rough and cases.columns.starts[-1] > _MANY_BINS:
        cases = evolve(cases, columns=cases.columns.coarser())

    def tried(at: int) -> Array:
        (kept,), (held_out,) = folds[at]
        learner = _Learner.of(cases, kept.rows, None if odds is None else odds[at], options)
        lists = [learner.rules(budget, rough) for budget in budgets]
        passing = [cases.columns.first_matches(it, held_out) == len(it) for it in lists]
        return np.array([cases.counts(it, 2, held_out) for it in passing])

    if cases.training.height >= _LONG_TABLE:
        found = in_parallel(tried, range(len(folds)))
    else:  # short searches are mostly Python, which threads would only slow
        found = []
        for at in range(len(folds)):
            found.append(tried(at))
            if on_progress:
                on_progress((at + 1) / (len(folds) + 1))
    return dict(zip(budgets, np.sum(found, axis=0), strict=True))
