"""Choosing the number of leaves."""

from typing import NamedTuple

import numpy as np

from rulewood.learning.auto.subtrees import Subtrees
from rulewood.learning.costs import PESSIMISTIC_SLACK, USUAL_CONFIDENCE, pessimistic_costs
from rulewood.learning.search.arrays import SIZE, WEIGHT, Array
from rulewood.learning.sketch import training_losses
from rulewood.learning.training import Training

# What multiplying the leaves by e must gain: in accuracy, in accuracy under class weights, in R².
_PRICES = {"classes": 0.014, "weighted classes": 0.02, "numbers": 0.028}
_DISCOUNT_WITHIN_A_LIMIT = 1 / 8  # whoever sets `max_leaves` has accepted that size
_SMOOTHING = 0.6  # in the logarithm of the leaves
_TOO_FEW_TO_HOLD_OUT = 40


class Sizes(NamedTuple):
    """Limits on leaves, and each one's held-out losses as a share of the weight or the variance."""

    limits: Array
    errors: Array
    chosen: int
    by_folds: bool


def sizes_of(training: Training, subtrees: Subtrees, repeats: int, most: int | None) -> Sizes:
    """Group 0 of the subtrees was grown on all rows, and the others are scored on their folds."""
    sketch, roots = subtrees.sketch, slice(subtrees.width)
    limits = np.arange(subtrees.width, subtrees.largest() + 1)
    whole = training_losses(training, sketch) if training.regression else sketch.tallies[:, WEIGHT]
    unit = whole[roots].sum() or 1
    errors = sum(subtrees.scores(group, limits) for group in subtrees.groups) / repeats / unit
    by_folds = training.regression or sketch.tallies[roots, SIZE].sum() >= _TOO_FEW_TO_HOLD_OUT
    if by_folds:
        fitted = subtrees.losses(0, limits) / unit
        price = _price(training, errors[0]) * (_DISCOUNT_WITHIN_A_LIMIT if most else 1)
        costs = fitted + _smoothed(errors - fitted, limits) + price * np.log(limits)
    else:
        costs = _estimated_errors(training, subtrees, limits) + PESSIMISTIC_SLACK * limits
    best = costs[limits <= (most or limits[-1])].round(10).argmin()
    return Sizes(limits, errors, int(limits[best]), bool(by_folds))


def _price(training: Training, baseline: float) -> float:
    """Where errors are rare to begin with, as with fraud, each counts for more."""
    kind = "weighted classes" if training.targets[0].weights else "classes"
    return min(_PRICES["numbers" if training.regression else kind], baseline / 10)


def _smoothed(optimism: Array, limits: Array) -> Array:
    """How much worse a tree does on new rows grows steadily with its size, but is measured with
    noise. So fit a line to it around each size, or around a hundred of them."""
    logs = np.log(limits)
    around = np.unique(np.geomspace(limits[0], limits[-1], 100).round())[:, None]
    weights = np.exp(-0.5 * ((np.log(around) - logs) / _SMOOTHING) ** 2) / limits
    weights /= weights.sum(axis=1, keepdims=True)
    centres = (weights * logs).sum(axis=1)
    apart = logs - centres[:, None]
    spreads = np.maximum((weights * apart * apart).sum(axis=1), 1e-12)
    slopes = (weights * apart * optimism).sum(axis=1) / spreads
    fitted = (weights * optimism).sum(axis=1) + slopes * (np.log(around[:, 0]) - centres)
    return np.interp(limits, around[:, 0], fitted)


def _estimated_errors(training: Training, subtrees: Subtrees, limits: Array) -> Array:
    """Where cross-validation is mostly chance, C4.5's estimate stands in."""
    sketch = subtrees.sketch
    losses, rows = training_losses(training, sketch), sketch.tallies[:, SIZE]
    wrong = losses * rows / np.maximum(sketch.tallies[:, WEIGHT], 1e-300)
    estimates = np.array(pessimistic_costs(rows, wrong, USUAL_CONFIDENCE))
    return Subtrees.of(training, sketch, subtrees.width, losses, estimates).scores(0, limits)
