"""Grow on all rows and on each fold, choose a size, and finish the best tree of that size."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from attrs import evolve
from toolz import compose

from rulewood.learning.auto.direct import best_direct, direct_trial, obeys, steadied
from rulewood.learning.auto.fairness import fair
from rulewood.learning.auto.lookahead import LookAhead
from rulewood.learning.auto.refining import without_idle_splits
from rulewood.learning.auto.report import giveaway_notes, size_notes
from rulewood.learning.auto.rounding import with_round_limits
from rulewood.learning.auto.subtrees import Subtrees
from rulewood.learning.auto.trials import Examiner, Trial, Validation
from rulewood.learning.data.folds import USUAL_FOLDS, Deck
from rulewood.learning.data.training import Training
from rulewood.learning.data.weights import unevenness
from rulewood.learning.grow.batches import batch_of, summary_of
from rulewood.learning.grow.grower import Progress, Seed, grow
from rulewood.learning.grow.plans import Plan, plan_for
from rulewood.learning.grow.sketch import Sketch, recounted, training_losses
from rulewood.learning.grow.totals import Totals
from rulewood.learning.kernels.arrays import SIZE, WEIGHT, Array
from rulewood.learning.monotone.keeping import monotone_as_written, moved_while_monotone
from rulewood.learning.objectives import ranks_risk
from rulewood.learning.options import Options
from rulewood.notes import OnNote

_LEAVES_OF_A_GLANCE = 24
_FITTED_BY_CHANCE = 5  # nats that a leaf saves on its own rows, beyond what a taught leaf does
_CLEARLY_LESS, _FAR_LESS = 0.98, 0.7  # log loss


class _Effort(NamedTuple):
    """Small tables need repeats to tell sizes apart, and can afford them."""

    folds: int
    repeats: int
    finalists: int
    rounds: int


class _Choice(NamedTuple):
    """`grown` starts with a tree that was grown on all the rows' own labels."""

    sketch: Sketch
    size: int
    trial: Trial
    grown: Sketch


def _effort(deck: Deck, options: Options) -> _Effort:
    if deck.cards > 200_000:
        return _Effort(options.folds or 3, 1, 1, 1)
    is_monotone = bool(options.rises or options.falls)  # such trees grow slowly
    folds = options.folds or USUAL_FOLDS
    if deck.cards > (5_000 if is_monotone else 20_000):
        return _Effort(folds, 1, 1, 2)
    return _Effort(folds, 1 if is_monotone and deck.cards > 500 else 3, 3, 3)


def tuned(
    training: Training,
    seeds: Sequence[Seed],
    options: Options,
    note: OnNote,
    report: Callable[[float], object],
    validation: Validation | None = None,
) -> Sketch:
    """The best trees that are still small, one from each seed."""
    groups = [seed.rows for seed in seeds]
    tally = summary_of(training, batch_of(groups)).tallies.sum(axis=0)
    by_errors = options.prune == "pessimistic" and options.objective is None
    if not by_errors and ranks_risk(options.objective, training.targets, tally):
        training = evolve(training, ranks_risk=True)
    (scaled, validation), choice = _standardised(training, validation), None
    plan = fair(scaled, plan_for(scaled, options))
    if options.prune is None:
        deck = Deck.of(training, seeds)
        effort = _effort(deck, options)
        deals = [(options.seed or 0) * effort.repeats + it for it in range(effort.repeats)]
        folds = [fold for deal in deals for fold in deck.dealt(effort.folds, deal)]
        examiner = Examiner(deck, folds, effort.repeats, validation, options.max_leaves, report)
        plan = evolve(plan, look_ahead=LookAhead(scaled, evolve(plan, leeway=0.0), deck.hashes))
        if training.regression and options.min_samples_leaf is None:
            plan = steadied(scaled, plan, examiner)
        choice = _chosen(scaled, plan, examiner, options, effort)
        sketch = choice.sketch
    else:
        from rulewood.learning.prune.while_growing import grown_and_pruned

        sketch = grown_and_pruned(scaled, plan, seeds, options, Progress(report), note)
    sketch = _finished(training, scaled, plan, sketch, groups)
    if choice is not None:
        remarks = size_notes(scaled, choice.trial, choice.size, sketch)
        for remark in *remarks, *giveaway_notes(scaled, choice.grown):
            note(remark)
    if options.trace:
        from rulewood.learning.grow.trace import Tracer

        Tracer(training, plan, note).replay(sketch, groups)
    return sketch


def _standardised(
    training: Training, validation: Validation | None
) -> tuple[Training, Validation | None]:
    """Several numeric targets count alike, whatever their units."""
    labels = training.labels
    if len(labels.numbers) < 2:
        return training, validation
    weights = labels.weights if len(labels.weights) else np.ones(training.height)

    def means(numbers: Array) -> Array:
        """Summed exactly: folds follow every digit of the result, so row order must move none."""
        return np.array([[math.fsum(it)] for it in numbers * weights]) / math.fsum(weights)

    centres = means(labels.numbers)
    sds = np.sqrt(means((labels.numbers - centres) ** 2))
    units = np.where(sds, sds, 1)

    def in_units(totals: Totals) -> Totals:
        origins = np.vstack((centres.T, 0 * centres.T))
        return evolve(totals, moments=(totals.moments - origins) / np.vstack((units.T, units.T**2)))

    scaled = evolve(training, labels=labels._replace(numbers=(labels.numbers - centres) / units))
    return scaled, validation and compose(in_units, validation)


def _chosen(
    training: Training, plan: Plan, examiner: Examiner, options: Options, effort: _Effort
) -> _Choice:
    """A teacher smooths noise away, but it also blurs a sharp rule. So the labels may do better."""
    seeds = examiner.deck.seeds
    taught = _taught(training, plan, examiner, options, effort) if training.ranks_risk else None
    if taught and not _fits_far_better(training, taught.grown, taught.sketch, options.max_leaves):
        return taught
    trial = direct_trial(training, plan, examiner)
    if taught and not _is_clearly_better(training, trial, taught.trial):
        return taught
    groups = [seed.rows for seed in seeds]
    best = best_direct(training, plan, trial, groups, effort.finalists, effort.rounds)
    return _Choice(*best, trial, trial.subtrees.sketch)


def _taught(
    training: Training, plan: Plan, examiner: Examiner, options: Options, effort: _Effort
) -> _Choice | None:
    from rulewood.learning.auto.taught import Lessons

    if (lessons := Lessons.of(training, examiner.once(), options)) is None:
        return None
    seeds, growth = examiner.deck.seeds, lessons.plan(plan, options)
    trial = lessons.trial(growth)
    leaves = len(seeds) - 1 + max(_LEAVES_OF_A_GLANCE, trial.size)
    glance = grow(training, evolve(plan, max_leaves=leaves), seeds)
    return _Choice(lessons.best(growth, trial, effort.finalists > 1), trial.size, trial, glance)


def _fits_far_better(training: Training, grown: Sketch, rival: Sketch, most: int | None) -> bool:
    """Whether some subtree fits the rows better than the rival does, by more than chance."""
    losses, roots = training_losses(training, grown), grown.tallies[: grown.roots].sum(axis=0)
    row = roots[WEIGHT] / roots[SIZE] * unevenness(training.labels)
    sizes = np.arange(grown.roots, min(grown.leaf_count(), most or len(grown)) + 1)
    own = Subtrees.of(training, grown, grown.roots, losses, losses).losses(0, sizes)
    other = training_losses(training, rival)[rival.splits.width == 0]
    extra = _FITTED_BY_CHANCE * (sizes - grown.roots) + 3 * (sizes - len(other))
    return bool((own + row * extra).min() < other.sum())


def _is_clearly_better(training: Training, direct: Trial, taught: Trial) -> bool:
    weight = direct.subtrees.sketch.tallies[: direct.subtrees.width, WEIGHT].sum()
    own, other = (
        it.held_out_loss(training) + direct.sizes.price_of(it.size) / weight
        for it in (direct, taught)
    )
    ranks_as_well = direct.auc(direct.size) >= taught.auc(taught.size)
    return own < (_CLEARLY_LESS if ranks_as_well else _FAR_LESS) * other


def _finished(
    training: Training, scaled: Training, plan: Plan, sketch: Sketch, groups: Sequence[Array]
) -> Sketch:
    """With round limits, true counts, and no split that makes no difference."""
    sketch = without_idle_splits(scaled, sketch)
    rounded = with_round_limits(scaled, sketch, groups, may_move_rows=True)
    if training.trend is not None:
        offers = rounded, with_round_limits(scaled, sketch, groups, may_move_rows=False)
        rounded = moved_while_monotone(scaled, sketch, offers, groups, partial(obeys, scaled, plan))
        rounded = monotone_as_written(scaled, rounded, groups)
    elif not obeys(scaled, plan, rounded):
        rounded = with_round_limits(scaled, sketch, groups, may_move_rows=False)
    if scaled is not training:
        rounded = recounted(training, rounded, groups)
    return without_idle_splits(training, rounded)
