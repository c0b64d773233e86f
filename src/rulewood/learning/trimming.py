"""Growing and pruning as the options say, while the training rows are at hand."""

from collections.abc import Sequence

import numpy as np
from attrs import evolve

from rulewood.errors import counted
from rulewood.learning.costs import (
    PESSIMISTIC_SLACK,
    USUAL_CONFIDENCE,
    cheaper_as_leaf,
    normal_deviate,
    pessimistic_costs,
    price_with_ties,
    weakest_links,
)
from rulewood.learning.folds import USUAL_FOLDS, Deck
from rulewood.learning.growing import Seed, Watcher, grow
from rulewood.learning.options import Options
from rulewood.learning.paths import distinct_alphas, last_lowest, sums_over_leaves, typical_alphas
from rulewood.learning.plans import Plan
from rulewood.learning.search.arrays import WEIGHT, Array
from rulewood.learning.search.raising import prune_and_raise
from rulewood.learning.searching import impurity_of
from rulewood.learning.sketch import (
    Sketch,
    cut_back,
    held_out_losses,
    rearranged,
    recounted,
    training_losses,
    with_heaviest_otherwise,
)
from rulewood.learning.training import Training
from rulewood.notes import Note, OnNote

_HELD_OUT_FOLDS = 3  # reduced-error pruning holds out one of them


def grown_and_pruned(
    training: Training,
    plan: Plan,
    seeds: Sequence[Seed],
    options: Options,
    watcher: Watcher,
    note: OnNote,
) -> Sketch:
    """Pruning on a table of `validation` rows is not done here: it takes the finished tree."""
    method = options.prune if options.validation is None else "none"
    if method == "reduced-error":
        return _reduced_error(training, plan, seeds, options, watcher, note)
    sketch = _grown(training, plan, seeds, watcher)
    if method == "pessimistic":
        return _pessimistic(training, plan, sketch, seeds, options.confidence or USUAL_CONFIDENCE)
    if method == "cost-complexity":
        prices, root_cost = _prices(training, plan, sketch)
        alpha = options.alpha
        if alpha is None:
            alphas = distinct_alphas(prices, root_cost)
            alpha = cross_validated_alpha(training, plan, seeds, alphas, options, note)
        return cut_back(sketch, prices <= price_with_ties(alpha, root_cost))
    return sketch


def _grown(training: Training, plan: Plan, seeds: Sequence[Seed], watcher: Watcher) -> Sketch:
    sketch = grow(training, plan, seeds, watcher)
    if not plan.rules.quinlan:
        return sketch
    # Even unpruned, C4.5 drops the subtrees that make no fewer training errors than a leaf.
    errors, parents = training_losses(training, sketch), sketch.parents()
    below = np.where(sketch.splits.width, 0, errors)
    for level in sketch.levels()[:0:-1]:
        np.add.at(below, parents[level], below[level])
    slack = np.maximum(1e-3, 1e-12 * sketch.tallies[:, WEIGHT])  # sums of huge weights are coarser
    return cut_back(sketch, below >= errors - slack)


def _pessimistic(
    training: Training, plan: Plan, sketch: Sketch, seeds: Sequence[Seed], confidence: float
) -> Sketch:
    levels = float(confidence), normal_deviate(confidence)
    if not plan.rules.quinlan or len(sketch) == len(seeds):  # raising subtrees belongs to C4.5
        costs = pessimistic_costs(
            sketch.tallies[:, WEIGHT], training_losses(training, sketch), confidence
        )
        to_leaves = cheaper_as_leaf(sketch.parents().tolist(), costs, PESSIMISTIC_SLACK)
        return cut_back(sketch, np.array(to_leaves))
    splits = type(sketch.splits)(*map(np.copy, sketch.splits))
    firsts, tallies = sketch.first_children(), sketch.tallies.copy()
    for root, seed in enumerate(seeds):
        tree = splits, firsts, tallies, root, seed.rows
        training.engine.run(
            prune_and_raise, training.grid, training.labels, training.offsets, *tree, *levels
        )
    pruned = evolve(sketch, splits=splits, tallies=tallies)
    return with_heaviest_otherwise(rearranged(pruned, np.arange(len(seeds)), firsts, splits.width))


def _prices(training: Training, plan: Plan, sketch: Sketch) -> tuple[Array, float]:
    """On scikit-learn's scale: a node costs its impurity times its share of all the weight."""
    costs = impurity_of(training, sketch.tallies, plan.rules.criterion) * plan.unit
    costs /= sketch.tallies[: sketch.roots, WEIGHT].sum()
    prices = weakest_links(sketch.parents().tolist(), costs.tolist())
    return np.array(prices), float(costs[: sketch.roots].sum())


def cross_validated_alpha(
    training: Training,
    plan: Plan,
    seeds: Sequence[Seed],
    alphas: Array,
    options: Options,
    note: OnNote,
) -> float:
    """The step of a path at which trees grown on other folds err least on the held-out one."""
    if len(alphas) == 1:
        return 0.0
    folds = Deck.of(training, seeds).dealt(options.folds or USUAL_FOLDS, options.seed or 0)
    errors = np.zeros(len(alphas))
    for kept, held_out in folds:
        sketch = _grown(training, plan, kept, Watcher())
        prices, root_cost = _prices(training, plan, sketch)
        trials = price_with_ties(typical_alphas(alphas), root_cost)
        wrong = held_out_losses(training, sketch, held_out)
        errors += sums_over_leaves(sketch.parents(), prices, wrong, trials)
    alpha = float(alphas[last_lowest(errors)])
    message = f"cross-validation over {len(folds)} folds chose alpha = {alpha:.6g}"
    note(Note("alpha", message, details=alpha))
    return alpha


def _reduced_error(
    training: Training,
    plan: Plan,
    seeds: Sequence[Seed],
    options: Options,
    watcher: Watcher,
    note: OnNote,
) -> Sketch:
    deck = Deck.of(training, seeds)
    kept, held_out = deck.dealt(options.folds or _HELD_OUT_FOLDS, options.seed or 0)[-1]
    sketch = _grown(training, plan, kept, watcher)
    wrong = held_out_losses(training, sketch, held_out)
    to_leaves = cheaper_as_leaf(sketch.parents().tolist(), wrong.tolist(), 1e-10 * wrong.max())
    rows = counted(sum(map(len, held_out)), "row")
    note(Note("held-out", f"held out {rows} to prune on, then counted all rows at the leaves"))
    return recounted(training, cut_back(sketch, np.array(to_leaves)), [seed.rows for seed in seeds])
