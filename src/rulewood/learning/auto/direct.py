"""Trees that are grown on the labels themselves, and then refined."""

from collections.abc import Sequence

import numpy as np
from attrs import evolve

from rulewood.learning.auto.refining import refined, total_loss
from rulewood.learning.auto.sizing import sizes_of
from rulewood.learning.auto.subtrees import Subtrees
from rulewood.learning.auto.trials import Examiner, Trial
from rulewood.learning.data.training import Training
from rulewood.learning.grow.grower import may_split
from rulewood.learning.grow.plans import Plan
from rulewood.learning.grow.searching import impurity_of
from rulewood.learning.grow.sketch import Sketch, losses_on, recounted, training_losses
from rulewood.learning.kernels.arrays import SIZE, WEIGHT, Array
from rulewood.learning.monotone.keeping import kept_monotone

CAPS = (64, 256, 1024)
_FIRST_MONOTONE_CAP = (
    24  # few trees of classes need more, and weak splits are slow to keep in order
)
_LEAF_IN_PURE_NOISE = 60  # rows


def direct_trial(
    training: Training, plan: Plan, examiner: Examiner, caps: Sequence[int] = CAPS
) -> Trial:
    def tried(leaves: int) -> Trial:
        sketch = examiner.grown(training, evolve(plan, max_leaves=leaves))
        held_out = examiner.held_out(training, sketch)
        losses = training_losses(training, sketch), losses_on(training, sketch, held_out)
        subtrees = Subtrees.of(training, sketch, len(examiner.deck.seeds), *losses)
        limited, validated = bool(examiner.max_leaves), examiner.validation is not None
        sizes = sizes_of(training, subtrees, held_out, examiner.deck.cards, limited, validated)
        return Trial(subtrees, held_out, sizes, sizes.best(subtrees, examiner.max_leaves))

    if plan.monotone and not training.regression:
        caps = (_FIRST_MONOTONE_CAP, *caps)
    return examiner.within(caps, tried)


def steadied(training: Training, plan: Plan, examiner: Examiner) -> Plan:
    """On a noisy number, growth chases outliers. So the more noise, the larger a leaf must be."""
    folds = examiner.once().folds if examiner.repeats > 1 else examiner.folds[:1]
    brief = evolve(examiner, folds=folds, repeats=1, max_leaves=None, report=lambda _: None)
    errors = direct_trial(training, evolve(plan, monotone=False), brief, CAPS[:1]).sizes.errors
    unexplained = errors.min() / (errors[0] or 1)
    least = max(1, round(min(_LEAF_IN_PURE_NOISE * unexplained**2, examiner.deck.cards / 20)))
    rules = plan.rules._replace(min_side=max(float(least), plan.rules.min_side))
    return evolve(plan, rules=rules, min_size=max(plan.min_size, 2 * least))


def best_direct(
    training: Training,
    plan: Plan,
    trial: Trial,
    groups: Sequence[Array],
    finalists: int,
    rounds: int,
) -> tuple[Sketch, int]:
    """The best refined trees of the trial's size or less, and that size."""
    subtrees, size, price = trial.subtrees, trial.size, trial.sizes.price_of_leaf(trial.size)
    greedy = subtrees.best(0, size)
    if size == len(groups):
        return greedy, size
    starts = [greedy]
    if finalists > 1:  # the folds' trees are growths from other starts, so they compete too
        rivals = _by_own_losses(
            training, recounted(training, subtrees.sketch, [*groups] * len(subtrees.groups)), groups
        )
        starts = [rivals.best(group, size) for group in rivals.ranked(size)[:finalists]]
    few_rows = plan.rules.few_rows
    improved = [refined(training, it, groups, rounds, price, few_rows) for it in starts]
    if training.trend is not None:
        improved = [*(kept_monotone(training, it, groups) for it in improved), greedy]
    allowed = [it for it in improved if obeys(training, plan, it)] or [greedy]
    unit = training_losses(training, greedy)[: len(groups)].sum()

    def cost(sketch: Sketch) -> tuple[float, int]:
        leaves = sketch.leaf_count()
        return round((total_loss(training, sketch) + price * leaves) / unit, 9), len(sketch)

    # Once the tests are refined, some leaves may no longer earn their place.
    smaller = _by_own_losses(training, min(allowed, key=cost), groups)
    size = trial.sizes.best(smaller, size)
    return smaller.best(0, size), size


def _by_own_losses(training: Training, sketch: Sketch, groups: Sequence[Array]) -> Subtrees:
    losses = training_losses(training, sketch)
    return Subtrees.of(training, sketch, len(groups), losses, losses)


def obeys(training: Training, plan: Plan, sketch: Sketch) -> bool:
    """Whether the limits on growth still hold, now that rows have moved."""
    inner, tallies = sketch.splits.width > 0, sketch.tallies
    gains = impurity_of(training, tallies, plan.rules.criterion)
    np.subtract.at(gains, sketch.parents()[sketch.roots :], gains[sketch.roots :].copy())
    return bool(
        may_split(training, plan, tallies[inner], np.zeros(inner.sum())).all()
        and (tallies[sketch.roots :, SIZE] >= plan.rules.min_side - 1e-9).all()
        and (
            not plan.min_gain
            or (gains * plan.unit >= plan.min_gain * tallies[:, WEIGHT])[inner].all()
        )
    )
