"""What must rise or fall: a number's mean, or the share of the positive class."""

from collections.abc import Sequence

import numpy as np
from attrs import evolve, frozen

from rulewood.errors import RulewoodError, listing
from rulewood.learning.data.classes import class_named
from rulewood.learning.data.variables import Variable
from rulewood.learning.kernels.arrays import Array
from rulewood.learning.objectives import RARE
from rulewood.learning.options import Options, spelt
from rulewood.notes import Note, OnNote
from rulewood.run.labelled import Labelled
from rulewood.text.printer import literal_text
from rulewood.tree.declarations import Monotone, Target
from rulewood.tree.values import Value

# Leaves closer than this could change places when they are written with fewer digits.
_SHARES_APART, _DEVIATIONS_APART = 2e-5, 4e-4
_EQUAL = 1e-11
_POSITIVE_WORDS = "true 1 yes y 是 有 positive 阳性 bad 坏 违约 fraud"


@frozen(eq=False)
class Trend:
    """`parts` is each row's weight, then its weighted scores, and adds up over any rows.

    Of more than two ordered classes, each score says whether the row is at least of one class.
    The decision must then keep the order too, and `factors` are the class weights that it uses.
    """

    parts: Array
    margin: float
    claims: tuple[Monotone, ...]
    factors: Array | None = None
    sign: int = 1  # -1 if those classes are to fall as the lowest one rises

    @property
    def width(self) -> int:
        """How many measures there are."""
        return int(self.parts.shape[1]) - (self.factors is None)

    def measures(self, sums: Array) -> Array:
        """[node, measure], from sums of parts. Each measure must keep the directions."""
        means = sums[:, 1:] / np.where(sums[:, :1] > 0, sums[:, :1], 1)
        if self.factors is None:
            return means
        weighted = -np.diff(means, prepend=1, append=0) * self.factors
        leading = weighted >= (weighted.max(axis=1) - 1e-9 * weighted.sum(axis=1))[:, None]
        return self.sign * np.column_stack((means, leading.argmax(axis=1)))

    def in_order(self, lower: Array, higher: Array) -> Array:
        """For pairs of measures, whether the second will not be written as less than the first."""
        gaps = higher - lower
        return np.asarray(((gaps >= self.margin) | (abs(gaps) <= _EQUAL)).all(axis=-1))


def with_directions(variables: Sequence[Variable], options: Options) -> list[Variable]:
    """The variables, with the directions that the options give them."""
    directions = dict.fromkeys(options.rises, 1) | dict.fromkeys(options.falls, -1)
    for name in directions.keys() - {it.name for it in variables}:
        option = spelt("rises" if directions[name] > 0 else "falls")
        raise RulewoodError(f"{option} names `{name}`, which is not among the features.")
    return [
        evolve(it, direction=directions[it.name]) if it.name in directions else it
        for it in variables
    ]


def trend_of(
    examples: Labelled, variables: Sequence[Variable], options: Options, note: OnNote
) -> Trend | None:
    """None unless some feature has a direction."""
    if not (options.rises or options.falls):
        return None
    option = spelt("rises" if options.rises else "falls")
    if len(examples.targets) > 1:
        raise RulewoodError(f"{option} needs a single target. Learn a tree for each.")
    (target,), (outcomes,), weights = examples.targets, examples.outcomes, examples.row_weights
    factors, sign, margin = None, int(target.classes is None or target.ordered), _SHARES_APART
    if target.classes is None:
        scores, margin = (outcomes - outcomes.mean()) / (outcomes.std() or 1), _DEVIATIONS_APART
    else:
        last = len(target.classes) - 1
        positive = _positive(target, np.bincount(outcomes, weights, last + 1), options, note)
        sign *= {0: -1, last: 1}.get(positive, 0)
        scores = outcomes == positive
        if sign and last > 1:
            scores = outcomes[:, None] >= np.arange(1, last + 1)
            factors = np.array([dict(target.weights).get(it, 1) for it in target.classes], float)
    claims = [
        Monotone(target.name, "rises" if it.direction == sign else "falls", it.name)
        for it in variables
        if it.direction and sign and (it.column.kind in ("number", "date") or len(it.steps) > 1)
    ]
    if not sign and len(target.classes or ()) == 2 and options.budget is options.cost is None:
        note(_unwritten(target, positive))
    parts = np.column_stack((np.ones(len(weights)), scores)) * weights[:, None]
    return Trend(parts, margin, tuple(claims), factors, sign if factors is not None else 1)


def _unwritten(target: Target, positive: int) -> Note:
    low, high = map(literal_text, (target.classes or ())[:: 1 if positive else -1])
    message = (
        f"`{target.name}` has no order, so no assert records the direction, and `update` may undo "
        f"it. To have one, add --ordered {target.name}={low},{high} (ordered=)"
    )
    return Note("no-assert", message, details=target.name)


def _positive(target: Target, weights: Array, options: Options, note: OnNote) -> int:
    classes: Sequence[Value] = target.classes or ()
    if options.positive is not None:
        return classes.index(class_named(options.positive, target, "positive"))
    if target.ordered or len(classes) == 1:
        return len(classes) - 1
    words = _POSITIVE_WORDS.split()
    found = [at for at, it in enumerate(classes) if literal_text(it).lower() in words]
    found = found or np.flatnonzero(weights < RARE * weights.sum()).tolist()
    if len(classes) != 2 or len(found) != 1:
        raise RulewoodError(
            f"say which class of `{target.name}` is to rise or fall, with {spelt('positive')}: "
            f"{listing(map(literal_text, classes))}. Or give the classes an order, with "
            f"--ordered {target.name}=a,b,c (ordered=)."
        )
    label = classes[found[0]]
    message = f"it is the share of {literal_text(label)} that rises or falls"
    note(Note("positive", f"{message}; {spelt('positive')} names another class", details=label))
    return found[0]
