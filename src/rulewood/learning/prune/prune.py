"""Pruning a finished tree: from its counts alone, or with data."""

from collections.abc import Container, Sequence
from typing import Any, NamedTuple, Never

import numpy as np
from attrs import evolve

from rulewood.collector import collector_paused
from rulewood.errors import RulewoodError, require_choice, require_known
from rulewood.learning.data.training import training_from
from rulewood.learning.grow.grower import Seed
from rulewood.learning.grow.plans import plan_for
from rulewood.learning.kernels.arrays import FIRST, Array
from rulewood.learning.options import (
    PRUNINGS,
    Criterion,
    Objective,
    Options,
    Pruning,
    checked_options,
    spelt,
)
from rulewood.learning.prune.choosing import CostPath, Prunable, best_alpha
from rulewood.learning.prune.evidence import evidence_for
from rulewood.learning.prune.new_leaves import collapsed, tops
from rulewood.learning.prune.while_growing import cross_validated_alpha
from rulewood.learning.purpose.notes import standing_notes
from rulewood.learning.undeclared_purpose import may_have_another_aim, refuse_losing_lift
from rulewood.notes import Note, OnNote, notifier
from rulewood.run.labelled import Labelled
from rulewood.run.let_columns import with_lets
from rulewood.tree.index import index_of
from rulewood.tree.nodes import Node, Tree, as_tree
from rulewood.tree.parts import refs_in
from rulewood.tree.walks import depth, tests_under


class PathStep(NamedTuple):
    """The tree that cost-complexity pruning leaves from `alpha` up to the next step's.

    Errors are the share of the weight that is wrong, the mean squared error, or the payoff that
    is lost for each row.
    """

    alpha: float
    leaves: int
    impurity: float
    error: float
    validation_error: float | None = None


def prune(
    tree: Tree | Node,
    method: Pruning,
    data: Any = None,
    *,
    confidence: float | None = None,
    alpha: float | None = None,
    validation: Any = None,
    folds: int | None = None,
    seed: int | None = None,
    criterion: Criterion | None = None,
    objective: Objective | None = None,
    weight: str | None = None,
    target: str | Sequence[str] | None = None,
    columns: Sequence[str] | None = None,
    on_note: OnNote | None = None,
    **unknown: Never,
) -> Tree:
    """The tree with its weakest splits replaced by leaves. Named rules and comments stay.

    - `"pessimistic"` needs only the counts, and takes `confidence`.
    - `"cost-complexity"` needs only the counts and `alpha`. Without `alpha`, it is chosen on
      `validation`, or else by cross-validation on `data` (`folds`, `seed`). It takes `criterion`.
    - `"reduced-error"` prunes on held-out rows: `validation`, or else `data`.

    A policy is pruned by its payoffs, and no pruning breaks its budgets or asserts.
    Where `data` is not the held-out rows, it replaces the counts. `weight` names its row weights.
    With the `objective` "risk", a split stays while its shares are supported. That is the default
    for a tree with a rare class and with splits whose leaves decide alike.
    """
    require_choice("method", method, PRUNINGS)
    require_known(prune, unknown)
    if method == "reduced-error" and validation is None:
        data, validation = None, data
    checked = checked_options({**locals(), "algorithm": "cart", "prune": method})
    return pruned(as_tree(tree), checked, data, target, columns, notifier(on_note))


@collector_paused()
def pruned(
    tree: Tree,
    options: Options,
    data: Any,
    target: Any,
    columns: Any,
    note: OnNote,
    kept: Container[int] = (),
) -> Tree:
    """`prune`, with options that are checked already. `kept` numbers splits that must stay."""
    if options.prune == "none":
        return tree
    if options.prune == "reduced-error" and options.validation is None:
        raise RulewoodError(
            "reduced-error pruning needs a table of rows that were held out. Give one."
        )
    given = tree
    tree, known, rows, purpose = evidence_for(tree, options, data, target, columns, note, kept)
    alphas: list[float] = []

    def marked(nodes: Prunable) -> Array:
        """The first call chooses alpha, and those with other pins keep it."""
        return nodes.to_leaves(options, alpha_for)

    def alpha_for(path: CostPath) -> float:
        if not alphas:
            alphas.append(_chosen_alpha(tree, known, path, rows, options, note))
        return alphas[0]

    if purpose is not None:
        to_leaf = purpose.marked(known, marked)
        remedy = "`rulewood update` moves limits to keep it"
        for remark in standing_notes(tree, purpose.ledger(), purpose.ledger(to_leaf), remedy):
            note(remark)
        return collapsed(tree, known, to_leaf, None, note)
    to_leaf = marked(known)
    free = marked(evolve(known, pins=0)) if np.any(known.pins) else None
    if options.objective != "accuracy" and may_have_another_aim(given, known.totals.targets):
        _refuse_another_aim(given, known, to_leaf)
    return collapsed(tree, known, to_leaf, free, note)


def _refuse_another_aim(tree: Tree, known: Prunable, to_leaf: Array) -> None:
    index, decided = index_of(tree), known.decided[:, 0].copy()
    for at in tops(index, to_leaf):
        decided[at : index.ends[at]] = decided[at]
    tallies, stays = known.totals.tallies[:, FIRST:], decided[:, None] == known.decided
    figures = tallies[index.leaves], (tallies * stays)[index.leaves], known.row_weight
    refuse_losing_lift(tree, known.totals.targets[0], *figures)


def pruning_path(
    tree: Tree | Node,
    data: Any = None,
    *,
    validation: Any = None,
    criterion: Criterion | None = None,
    target: str | Sequence[str] | None = None,
    weight: str | None = None,
    columns: Sequence[str] | None = None,
    on_note: OnNote | None = None,
) -> tuple[PathStep, ...]:
    """Each tree that cost-complexity pruning can leave, from the largest to the smallest."""
    options = Options(algorithm="cart", criterion=criterion, validation=validation, weight=weight)
    _, known, *_ = evidence_for(as_tree(tree), options, data, target, columns, notifier(on_note))
    path = known.path(options)
    amounts, alphas = [np.ones(len(path.costs)), path.costs], path.alphas
    for totals in filter(None, [known.totals, known.held_out]):
        amounts.append(known.losses(totals) / totals.weights[0])
    sizes, *figures = (np.maximum(path.sums(it, alphas), 0) for it in amounts)
    return tuple(
        map(PathStep, alphas.tolist(), map(round, sizes), *(it.tolist() for it in figures))
    )


def _chosen_alpha(
    tree: Tree,
    known: Prunable,
    path: CostPath,
    rows: Labelled | None,
    options: Options,
    note: OnNote,
) -> float:
    if known.held_out is not None:
        alpha = best_alpha(path.alphas, path.sums(known.errors(held_out=True), path.alphas))
        note(Note("alpha", f"the validation rows chose alpha = {alpha:.6g}", details=alpha))
        return alpha
    if rows is None:
        raise RulewoodError(
            f"cost-complexity pruning needs {spelt('alpha')}, or data to choose it by "
            "cross-validation. `rulewood prune RULES --path` (rw.pruning_path) lists the choices."
        )
    if known.regrets is not None:
        return _alpha_within_chance(known, path, note)
    # The tree has seen every row, so like trees are grown without each fold, and those are scored.
    tested = {ref.name for test in tests_under(tree.root) for ref in refs_in(test)}
    rows = evolve(rows, table=with_lets(tree, rows.table))
    features = [name for name in rows.table.columns if name in tested]
    alike = evolve(options, features=features, max_depth=depth(tree))
    training = training_from(rows, features, alike, note)
    seeds = [Seed(training.all_rows())]
    plan, judged = plan_for(training, alike), evolve(training, ranks_risk=known.ranks_risk)
    return cross_validated_alpha(judged, plan, seeds, alike, note, path)


def _alpha_within_chance(known: Prunable, path: CostPath, note: OnNote) -> float:
    """A policy cannot be grown again for each fold, so it may lose one standard error."""
    losses = path.sums(known.errors(), path.alphas)
    squares = evolve(known, regrets=np.square(known.regrets)).errors()  # type: ignore[arg-type]
    error = np.sqrt(known.row_weight * path.sums(squares, path.alphas)[0])
    alpha = float(path.alphas[losses <= losses[0] + error][-1])
    note(Note("alpha", f"alpha = {alpha:.6g} gives up at most one standard error", details=alpha))
    return alpha
