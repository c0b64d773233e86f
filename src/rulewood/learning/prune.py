"""Pruning a finished tree: from its counts alone, or with data."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve, frozen

from rulewood.errors import RulewoodError, require_choice, require_known
from rulewood.learning.collapsing import collapsed, pinned_splits
from rulewood.learning.costs import (
    PESSIMISTIC_SLACK,
    USUAL_CONFIDENCE,
    cheaper_as_leaf,
    pessimistic_costs,
    price_with_ties,
    weakest_links,
)
from rulewood.learning.counted import Layout
from rulewood.learning.growing import Seed
from rulewood.learning.options import PRUNINGS, Options, checked_options, spelt
from rulewood.learning.paths import distinct_alphas, last_lowest, sums_over_leaves
from rulewood.learning.plans import criterion_for, plan_for, unit_of
from rulewood.learning.search.arrays import Array
from rulewood.learning.targets import (
    refuse_options_of_another_task,
    require_usable_weights,
    weighty,
)
from rulewood.learning.totals import Totals
from rulewood.learning.training import training_from
from rulewood.learning.trimming import cross_validated_alpha
from rulewood.notes import Note, OnNote, notifier
from rulewood.run.labelled import Labelled, labelled
from rulewood.run.recount import recount
from rulewood.text.mistakes import require_runnable
from rulewood.tree.nodes import Leaf, Node, Tree, as_tree, leaves
from rulewood.tree.schema import schema_of
from rulewood.tree.walks import depth, tests_under

_OPTIONS = ("confidence", "alpha", "validation", "folds", "seed", "criterion", "weight")


class PathStep(NamedTuple):
    """The tree that cost-complexity pruning leaves from `alpha` up to the next step's.

    Errors are the share of the weight that is wrong, or the mean squared error.
    """

    alpha: float
    leaves: int
    impurity: float
    error: float
    validation_error: float | None = None


@frozen(eq=False)
class _Evidence:
    """What is known of each node: from training, and from held-out rows if there are any."""

    tree: Tree
    layout: Layout
    totals: Totals
    decided: Array
    rows: Labelled | None
    held_out: Totals | None

    def impurities(self, options: Options) -> Array:
        """On scikit-learn's scale: each node's impurity, times its share of all the weight."""
        targets = self.layout.targets
        criterion = criterion_for(targets, options)
        return (
            self.totals.impurities(criterion) * unit_of(targets, criterion) / self.totals.weights[0]
        )

    def prices(self, costs: Array, pins: Array) -> Array:
        return np.array(weakest_links(self.layout.parents.tolist(), (costs + pins).tolist()))

    def along_path(self, prices: Array, alphas: Array, amounts: Array) -> Array:
        trials = price_with_ties(alphas, alphas[-1])
        return sums_over_leaves(self.layout.parents, prices, amounts, trials)

    def errors(self, totals: Totals) -> Array:
        return totals.losses(self.decided) / totals.weights[0]


def prune(
    tree: Tree | Node,
    method: str,
    data: Any = None,
    *,
    target: str | Sequence[str] | None = None,
    columns: Sequence[str] | None = None,
    on_note: OnNote | None = None,
    **options: Any,
) -> Tree:
    """The tree with its weakest splits replaced by leaves. Named rules and comments stay.

    - `"pessimistic"` needs only the counts, and takes `confidence`.
    - `"cost-complexity"` needs only the counts and `alpha`. Without `alpha`, it is chosen on
      `validation`, or else by cross-validation on `data` (`folds`, `seed`). It takes `criterion`.
    - `"reduced-error"` prunes on held-out rows: `validation`, or else `data`.

    Where `data` is not the held-out rows, it replaces the counts. `weight` names its row weights.
    """
    require_choice("method", method, PRUNINGS)
    require_known("prune", options, _OPTIONS)
    if method == "reduced-error" and options.get("validation") is None:
        data, options["validation"] = None, data
    checked = checked_options("prune", {"algorithm": "cart", "prune": method, **options})
    return pruned(as_tree(tree), checked, data, target, columns, notifier(on_note))


def pruned(
    tree: Tree, options: Options, data: Any, target: Any, columns: Any, note: OnNote
) -> Tree:
    """`prune`, with options that are checked already."""
    if options.prune == "none":
        return tree
    if options.prune == "reduced-error" and options.validation is None:
        raise RulewoodError(
            "reduced-error pruning needs a table of rows that were held out. Give one."
        )
    evidence = _evidence(tree, options, data, target, columns, note)
    cuts, layout = _cuts(evidence, options, note), evidence.layout
    pins = pinned_splits(layout)
    unpinned = cuts(np.zeros_like(pins)) if pins.any() else None
    return collapsed(
        evidence.tree, layout, evidence.totals, evidence.decided, cuts(pins), unpinned, note
    )


def pruning_path(
    tree: Tree | Node,
    data: Any = None,
    *,
    validation: Any = None,
    criterion: str | None = None,
    target: str | Sequence[str] | None = None,
    weight: str | None = None,
    columns: Sequence[str] | None = None,
    on_note: OnNote | None = None,
) -> tuple[PathStep, ...]:
    """Each tree that cost-complexity pruning can leave, from the largest to the smallest."""
    options = Options(algorithm="cart", criterion=criterion, validation=validation, weight=weight)
    evidence = _evidence(as_tree(tree), options, data, target, columns, notifier(on_note))
    costs = evidence.impurities(options)
    prices = evidence.prices(costs, pinned_splits(evidence.layout))
    alphas = distinct_alphas(prices, costs[0])
    amounts = [np.ones(len(costs)), costs, evidence.errors(evidence.totals)]
    if evidence.held_out is not None:
        amounts.append(evidence.errors(evidence.held_out))
    sizes, *figures = (np.maximum(evidence.along_path(prices, alphas, it), 0) for it in amounts)
    return tuple(
        map(PathStep, alphas.tolist(), map(round, sizes), *(it.tolist() for it in figures))
    )


def _evidence(
    tree: Tree, options: Options, data: Any, target: Any, columns: Any, note: OnNote
) -> _Evidence:
    require_runnable(tree, holes=True)

    def rows_of(given: Any, **more: Any) -> Labelled:
        return labelled(tree, given, target=target, columns=columns, on_note=note, **more)

    rows = None if data is None else weighty(rows_of(data, weight=options.weight))
    held_out = None
    if options.validation is not None:
        # Without counts the held-out rows decide the new leaves, so their classes must be declared.
        counts = [leaf.counts for leaf in leaves(tree) if isinstance(leaf, Leaf)]
        scored_only = rows is None and all(counts) and any(map(any, counts))
        try:
            held_out = rows_of(options.validation, weight=options.weight, new_classes=scored_only)
        except RulewoodError as error:
            raise RulewoodError(f"in the held-out rows: {error}") from None
    elif rows is None and options.weight is not None:
        raise RulewoodError(
            f"{spelt('weight')} names a column of the data, but no data was given. Leave it out: "
            "the counts are weighted already."
        )
    known = rows or held_out
    layout = Layout.of(tree, known.targets if known else schema_of(tree).targets)
    task = "regression" if layout.regression else "classification"
    refuse_options_of_another_task(task, layout.targets[0].name, options)
    tested = None if held_out is None else layout.totals_from_rows(tree, held_out)
    if rows is not None:
        require_usable_weights(rows)
        totals = layout.totals_from_rows(tree, rows)
        if any(leaf.counts for _, leaf in layout.written_leaves()):
            tree = recount(tree, rows.table, target=target, weight=options.weight)
            layout = Layout.of(tree, layout.targets)
    elif layout.has_counts() and (counted := layout.totals_from_counts()).weights[0] > 0:
        totals = counted
    elif tested is not None and options.prune == "reduced-error":
        totals = tested
    else:
        raise RulewoodError(
            "pruning needs counts at every leaf, such as `Y [N: 1, Y: 5]`, and these rules lack "
            "them. Give data to count: rulewood prune RULES DATA (in Python, data=)."
        )
    return _Evidence(tree, layout, totals, layout.decisions(totals), rows, tested)


def _cuts(evidence: _Evidence, options: Options, note: OnNote) -> Callable[[Array], Array]:
    """Which nodes become leaves, given an infinite cost at each split that must stay."""
    if options.prune == "cost-complexity":
        impurities = evidence.impurities(options)
        alpha = options.alpha
        if alpha is None:
            alpha = _chosen_alpha(evidence, impurities, options, note)
        price = price_with_ties(alpha, impurities[0])
        return lambda pins: evidence.prices(impurities, pins) <= price
    if options.prune == "pessimistic":
        errors, slack = evidence.totals.losses(evidence.decided), PESSIMISTIC_SLACK
        confidence = options.confidence or USUAL_CONFIDENCE
        # As in learning, weights that average under 1 are scaled, since the estimate counts rows.
        unit = 1.0 if evidence.rows is None else min(float(evidence.rows.row_weights.mean()), 1)
        weights = evidence.totals.weights / unit
        costs = np.array(pessimistic_costs(weights, errors / unit, confidence))
    else:
        costs = (evidence.held_out or evidence.totals).losses(evidence.decided)
        slack = 1e-10 * costs.max()
    parents = evidence.layout.parents.tolist()
    return lambda pins: np.array(cheaper_as_leaf(parents, (costs + pins).tolist(), slack))


def _chosen_alpha(evidence: _Evidence, impurities: Array, options: Options, note: OnNote) -> float:
    prices = evidence.prices(impurities, pinned_splits(evidence.layout))
    alphas = distinct_alphas(prices, impurities[0])
    if evidence.held_out is not None:
        errors = evidence.along_path(prices, alphas, evidence.errors(evidence.held_out))
        alpha = float(alphas[last_lowest(errors)])
        note(Note("alpha", f"the validation rows chose alpha = {alpha:.6g}", details=alpha))
        return alpha
    if evidence.rows is None:
        raise RulewoodError(
            f"cost-complexity pruning needs {spelt('alpha')}, or data to choose it by "
            "cross-validation. `rulewood prune RULES --path` (rw.pruning_path) lists the choices."
        )
    # The tree has seen every row, so like trees are grown without each fold, and those are scored.
    tested = {test.feature for test in tests_under(evidence.tree.root)}
    features = [name for name in evidence.rows.table.columns if name in tested]
    alike = evolve(options, features=features, max_depth=depth(evidence.tree.root))
    training = training_from(evidence.rows, features, alike, note)
    seeds = [Seed(training.all_rows())]
    return cross_validated_alpha(training, plan_for(training, alike), seeds, alphas, alike, note)
