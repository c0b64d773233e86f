"""What the default learner says of its tree: how well it does, and what deserves a second look."""

from typing import NamedTuple

from attrs import evolve

from rulewood.learning.auto.refining import total_loss
from rulewood.learning.auto.trials import Trial
from rulewood.learning.data.training import Training
from rulewood.learning.data.weights import unevenness
from rulewood.learning.grow.sketch import Sketch, cut_back, training_losses
from rulewood.learning.grow.totals import shares_of
from rulewood.learning.kernels.arrays import FIRST, SIZE, Array
from rulewood.learning.leaks import ERRORS_LEFT, ERRORS_LEFT_IF_RARE, FEWEST_ROWS, leak_note
from rulewood.learning.options import spelt
from rulewood.notes import Note
from rulewood.text.layout import aligned
from rulewood.text.printer import literal_text

_ROUND_SIZES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128, 256, 512, 1024)
_WAYS = {
    "folds": (
        "cross-validated",
        "The same folds chose the size, so its score is slightly optimistic",
    ),
    "validation": (
        "validation",
        "The same rows chose the size, so its score is slightly optimistic",
    ),
    "estimates": (
        "cross-validated",
        "So few rows make these scores rough, so estimated errors chose the size",
    ),
}


class SizeReport(NamedTuple):
    """The `details` of the `sizes` note. `scores` maps a limit on leaves to its score."""

    measure: str
    baseline: float
    chosen: int
    scores: dict[int, float]


def size_notes(training: Training, trial: Trial, chosen: int, tree: Sketch) -> list[Note]:
    """The score of the chosen size and of some others, and a warning if no tree helps."""
    limits, errors = trial.sizes.limits, trial.sizes.errors
    smallest, step = int(limits[0]), 2 if chosen > 8 else 1
    smaller = [size for size in _ROUND_SIZES if smallest < size < chosen][::-1][: 3 * step : step]
    larger = [size for size in _ROUND_SIZES if chosen < size <= limits[-1]][:4]
    listed = sorted({smallest, *smaller, chosen, *larger})
    measure, guess, scores = _scores(training, trial, listed)

    def shown(size: int) -> str:
        return f"{scores[size]:z.3f}" if measure in ("R²", "AUC") else f"{scores[size]:z.1%}"

    rows = [["", f"{size:,}", shown(size), "<- chosen" * (size == chosen)] for size in listed]
    kind, how = _WAYS[trial.sizes.chosen_by]
    ranking = measure == "AUC" and chosen > smallest
    beside = _rates(training, tree) if ranking else f"against {shown(smallest)} for {guess}"
    lines = [
        f"{kind} {measure} {shown(chosen)}, {beside}",
        aligned([["", "leaves", measure, ""], *rows], "<>><"),
        f"  {how}. --max-leaves picks another.",
        *(_how_to_use(training, tree) if ranking else ()),
    ]
    report = SizeReport(measure, scores[smallest], chosen, scores)
    notes = [Note("sizes", "\n".join(lines), details=report)]
    if (
        len(limits) > 1
        and chosen == smallest
        and total_loss(evolve(training, ranks_risk=False), tree)
    ):
        notes.append(Note("no-better", _no_better(training, guess, errors), important=True))
    return notes


def _scores(
    training: Training, trial: Trial, listed: list[int]
) -> tuple[str, str, dict[int, float]]:
    """The measure, what a single leaf guesses, and the score of at least the listed sizes."""
    limits, errors = trial.sizes.limits.tolist(), trial.sizes.errors
    if training.ranks_risk and training.two_classes:
        return "AUC", "the overall rate", {size: trial.auc(size) for size in listed}
    if training.ranks_risk:
        measure, guess, errors = "log loss saved", "the overall shares", errors / (errors[0] or 1)
    elif training.regression:
        measure, guess = "R²", "the mean"
    else:
        measure = "weighted accuracy" if unevenness(training.labels) > 1 else "accuracy"
        guess = "the majority class"
    return measure, guess, dict(zip(limits, (1 - errors).tolist(), strict=True))


def _rarer(training: Training, tree: Sketch) -> tuple[str, Array]:
    """The rarer class, and its rate in each leaf."""
    place = int(tree.tallies[: tree.roots, FIRST:].sum(axis=0).argmin())
    label = (training.targets[0].classes or ())[place]
    return f"`{literal_text(label)}`", shares_of(tree.tallies[tree.splits.width == 0])[:, place]


def _rates(training: Training, tree: Sketch) -> str:
    label, rates = _rarer(training, tree)
    return f"with rates of {label} from {rates.min():.1%} to {rates.max():.1%}"


def _how_to_use(training: Training, tree: Sketch) -> list[str]:
    label, rates = _rarer(training, tree)
    never = f", which is never {label}" if rates.max() < 0.5 else ""
    return [
        f"  The tree ranks risk. A leaf decides its likelier class{never}.",
        "  `predict --proba` gives the rates, and --objective accuracy counts only errors.",
        f"  For rules to flag the riskiest tenth, add --positive {label.strip('`')} --budget 10%.",
    ]


def _no_better(training: Training, guess: str, errors: Array) -> str:
    how = "by enough to be worth its leaves" if errors.min() < errors[0] else "on new rows"
    target, *others = training.targets
    if training.regression or training.ranks_risk or others or target.weights:
        return f"no tree beats {guess} {how}"
    remedy = f"{spelt('objective', 'risk')} finds the groups where a rare class is likelier"
    return f"no tree beats {guess} {how}; {remedy}"


def giveaway_notes(training: Training, grown: Sketch) -> list[Note]:
    """A warning if the first tree's tests on its first feature leave almost no error."""
    feature, rows = grown.splits.feature[0], grown.tallies[0, SIZE]
    if feature < 0 or len({it.name for it in training.variables}) < 2:
        return []
    share = ERRORS_LEFT_IF_RARE if training.ranks_risk else ERRORS_LEFT
    training = evolve(training, ranks_risk=False)
    alone = cut_back(grown, grown.splits.feature != feature, [0])
    leaves, left = alone.leaf_count(), total_loss(training, alone)
    if (
        rows < FEWEST_ROWS
        or leaves > rows / (2 if training.regression else 10)
        or left > share * training_losses(training, alone)[0]
    ):
        return []
    return [leak_note(training.variables[feature].name, rows)]
