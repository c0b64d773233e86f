"""What each row weighs: by its weight, count and class; and how much evidence that leaves."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from attrs import evolve

from rulewood.errors import RulewoodError
from rulewood.learning.data.classes import class_named
from rulewood.learning.kernels.arrays import Array, Labels
from rulewood.learning.options import Options, require_number, spelt
from rulewood.notes import OnNote
from rulewood.run.labelled import Labelled, labelled, refuse_any, with_outcomes
from rulewood.table.columns import Table
from rulewood.tree.counts import round_count
from rulewood.tree.declarations import Target
from rulewood.tree.nodes import Tree
from rulewood.tree.values import EXACT_INTEGERS, value_key

# A gain multiplies two numbers and three weights, which must neither overflow nor vanish.
_LARGEST_NUMBER = 1e100
_LARGEST_WEIGHT = 1e25


def weighty_rows(
    table: Table, targets: Sequence[Target], options: Options, note: OnNote
) -> Labelled:
    """The rows that have every target and some weight."""
    return weighty(_counted(with_outcomes(table, targets, options.weight, note), options.count))


def held_out_rows(
    tree: Tree, options: Options, target: Any, columns: Any, note: OnNote, new_classes: bool
) -> Labelled:
    """The rows of the `validation` table."""
    try:
        rows = labelled(
            tree,
            options.validation,
            target=target,
            weight=options.weight,
            columns=columns,
            extra=options.amounts,
            new_classes=new_classes,
            on_note=note,
        )
        return _counted(rows, options.count)
    except RulewoodError as error:
        raise RulewoodError(f"in the held-out rows: {error}") from None


def _counted(rows: Labelled, name: str | None) -> Labelled:
    if name is None:
        return rows
    counts = counts_in(rows.table, name)
    return evolve(rows, weights=rows.weights * counts, row_weights=rows.row_weights * counts)


def counts_in(table: Table, name: str) -> Array:
    """A column of frequencies."""
    column = table.column(name, "count column")
    counts = column.floats() if column.kind == "number" else np.full(table.height, np.nan)
    usable = (counts >= 0) & (counts < EXACT_INTEGERS) & (counts == np.floor(counts))
    rule = f"a count must be a whole number, 0 or more; {spelt('weight')} takes any amount"
    refuse_any(table, column, ~usable, rule)
    if not counts.any():
        raise RulewoodError(f"every count in `{name}` is 0. Give some rows a positive count.")
    return counts


def weighty(examples: Labelled) -> Labelled:
    """Without the rows of weight 0, which are as good as absent."""
    for target, outcomes in zip(examples.targets, examples.outcomes, strict=True):
        if target.classes is None:
            _require_scale(f"`{target.name}`", outcomes, _LARGEST_NUMBER)
    kept = examples.weights > 0
    if kept.all():
        return examples
    if not kept.any():
        raise RulewoodError("every row has weight 0. Give some rows and classes a positive weight.")
    left = tuple([outcomes[kept] for outcomes in examples.outcomes])
    weights = examples.weights[kept], examples.row_weights[kept]
    return Labelled(examples.table.take(kept), examples.targets, left, *weights)


def weight_of_a_row(weights: Array) -> float:
    """C4.5's constants count rows, so weights that average under 1 are measured in their mean."""
    mean = float(weights.mean())
    return mean if 0 < mean < 1 - 1e-9 else 1.0


def require_usable_weights(examples: Labelled) -> None:
    """Refuse weights in which gains cannot be worked out."""
    _require_scale("the weight", examples.weights, _LARGEST_WEIGHT)


def _require_scale(what: str, numbers: Array, limit: float) -> None:
    largest = float(max(numbers.max(), -numbers.min()))
    if largest > limit:
        raise RulewoodError(f"{what} exceeds {limit:g}. Use a larger unit.")
    if 0 < largest < 1 / limit:
        raise RulewoodError(f"{what} never reaches {1 / limit:g}. Use a smaller unit.")


def with_class_weights(examples: Labelled, options: Options) -> Labelled:
    """Apply `class_weight`, and record it in the target, rounded as the text will show it."""
    given = options.class_weight
    if given is None:
        return examples
    if len(examples.targets) > 1:
        raise RulewoodError(
            f"{spelt('class_weight')} needs a single target. Weigh the rows with {spelt('weight')}."
        )
    (target,), (outcomes,) = examples.targets, examples.outcomes
    classes = target.classes or ()
    if isinstance(given, str) and given == "balanced":
        totals = np.bincount(outcomes, examples.row_weights, len(classes))
        factors = totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, np.inf)
        factors[totals == 0] = 1
    elif isinstance(given, Mapping):
        factors = _given_factors(given, target)
    else:
        raise RulewoodError(
            f"{spelt('class_weight')} is {given!r}; give `balanced`, or a weight for each class, "
            "such as bad=9,good=1 (in Python, a mapping)."
        )
    if options.counts_rows:
        factors = _in_rows(factors, outcomes, examples.row_weights)
    rounded = [round_count(factor) for factor in factors.tolist()]
    weights = examples.row_weights * np.array(rounded, float)[outcomes]
    weighted = evolve(target, weights=zip(classes, rounded, strict=True))
    return weighty(evolve(examples, targets=(weighted,), weights=weights))


def _in_rows(factors: Array, outcomes: Array, row_weights: Array) -> Array:
    """Class weights such as bad=0.09,good=0.01 would leave C4.5 a single leaf."""
    kept = factors[outcomes] > 0
    if not kept.any():
        return factors
    rows = row_weights[kept]
    return factors / weight_of_a_row(rows / weight_of_a_row(rows) * factors[outcomes[kept]])


def _given_factors(given: Mapping[object, float], target: Target) -> Array:
    classes = target.classes or ()
    factors = dict.fromkeys(map(value_key, classes), 1.0)
    for name, factor in given.items():
        label = class_named(name, target, "class_weight")
        require_number("class_weight", factor, 0)
        factors[value_key(label)] = factor
    return np.array(list(factors.values()), float)


def unevenness(labels: Labels) -> float:
    """How many times noisier the weights make a mean than as many equal rows would (Kish).

    A weight says how much a row matters; it adds no rows.
    """
    if not len(labels.sizes):
        return 1.0
    weights = labels.weights / labels.weights.max()
    ratio = (weights**2 / labels.sizes).sum() * labels.sizes.sum() / weights.sum() ** 2
    return float(f"{ratio:.6g}")  # the last digits depend on the order of the rows


def evidence_of(labels: Labels, height: int) -> Array:
    """The weights in such a unit that they add up to the equal rows that they are worth."""
    if not len(labels.sizes):
        return labels.weights if len(labels.weights) else np.ones(height)
    unit = labels.sizes.sum() / labels.weights.sum() / unevenness(labels)
    return labels.weights * float(f"{unit:.6g}")
