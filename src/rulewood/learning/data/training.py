"""Training data, in the form that the kernels take."""

from collections.abc import Sequence

import numpy as np
from attrs import evolve, frozen

from rulewood.learning.data.binning import binned
from rulewood.learning.data.variables import (
    Variable,
    has_few_whole_values,
    looks_like_row_id,
    variable_of,
    with_evident_order,
)
from rulewood.learning.data.weights import require_usable_weights, weight_of_a_row
from rulewood.learning.grow.totals import channel_offsets
from rulewood.learning.kernels.arrays import NO_FLOATS, Array, Grid, Labels
from rulewood.learning.kernels.engine import Engine, engine_for
from rulewood.learning.monotone.trend import Trend, trend_of, with_directions
from rulewood.learning.options import Options, spelt
from rulewood.notes import Note, OnNote
from rulewood.run.labelled import Labelled
from rulewood.tree.declarations import Target


@frozen(eq=False)
class Training:
    """Target t has the channels `offsets[t]:offsets[t + 1]` of a tally.

    With `ranks_risk`, a leaf is judged by its shares, not its decision. `numbers_by_tree` gives
    each of the trees that are grown together its own numeric targets. `trend` holds the true
    outcomes, whatever the labels are replaced by, if some variables have a direction.
    """

    targets: tuple[Target, ...]
    variables: tuple[Variable, ...]
    grid: Grid
    labels: Labels
    offsets: Array
    engine: Engine
    ranks_risk: bool = False
    numbers_by_tree: Sequence[Array] = ()
    trend: Trend | None = None

    @property
    def height(self) -> int:
        return self.grid.bins.shape[1]

    @property
    def regression(self) -> bool:
        return self.targets[0].classes is None

    @property
    def two_classes(self) -> bool:
        return len(self.targets) == 1 and len(self.targets[0].classes or ()) == 2

    def all_rows(self) -> Array:
        return np.arange(self.height, dtype=np.uint32)


def training_from(
    examples: Labelled,
    features: Sequence[str],
    options: Options,
    note: OnNote,
    guess_orders: bool = False,
) -> Training:
    """Bin the features and lay out the labels."""
    table = examples.table
    variables = [
        variable_of(
            column,
            column.name in options.categorical
            or column.order is not None
            or (options.algorithm == "id3" and has_few_whole_values(column)),
        )
        for column in map(table.column, features)
    ]
    if len(variables) != 1 or variables[0].levels:  # a lone number was meant to be used
        variables = without_row_ids(variables, options, note)
    variables = with_directions(variables, options)
    if guess_orders:
        variables = [
            form
            for it in variables
            for form in ([it] if it.name in options.categorical else with_evident_order(it))
        ]
    cross_validated = options.prune in (None, "cost-complexity") and options.alpha is None
    engine = engine_for(table.height * len(variables), 10 if cross_validated else 1)
    variables, grid = binned(variables, table.height, engine)
    if options.algorithm == "c45":  # its own 1e-5, but a column in tiny units must split too
        spans = grid.highest.max(axis=1, initial=-np.inf) - grid.lowest.min(axis=1, initial=np.inf)
        grid = grid._replace(gap=np.clip(spans / 1000, 0, 1e-5))
    if options.counts_rows:
        examples = _with_weights_of_rows(examples, note)
    require_usable_weights(examples)
    offsets = channel_offsets(examples.targets)
    labels = _labels(examples, offsets, options)
    trend = trend_of(examples, variables, options, note)
    return Training(examples.targets, tuple(variables), grid, labels, offsets, engine, trend=trend)


def without_row_ids(variables: list[Variable], options: Options, note: OnNote) -> list[Variable]:
    """`auto` leaves them out, and the other algorithms only warn."""
    wanted = {*options.features, *options.ordered, *options.rises, *options.falls}
    ids = [it for it in variables if it.name not in wanted and looks_like_row_id(it)]
    for variable in ids:
        remedy = (
            f"it was left out. To use it, list it in {spelt('features')}"
            if options.algorithm == "auto"
            else f"rules that test it will not hold for new rows. {spelt('ignore', variable.name)} "
            "leaves it out"
        )
        message = f"`{variable.name}` looks like a row id, with a new value in every row; {remedy}"
        note(Note("row-id", message, important=True, details=variable.name))
    left_out = set(ids if options.algorithm == "auto" else ())
    return [it for it in variables if it not in left_out]


def _with_weights_of_rows(examples: Labelled, note: OnNote) -> Labelled:
    if (mean := weight_of_a_row(examples.row_weights)) == 1:
        return examples
    message = f"the weights average {mean:.3g}; they were scaled to average 1, as the counts show"
    note(Note("weights-scaled", message, details=1 / mean))
    return evolve(
        examples, weights=examples.weights / mean, row_weights=examples.row_weights / mean
    )


def _labels(examples: Labelled, offsets: Array, options: Options) -> Labels:
    count, height = len(examples.targets), examples.table.height
    regression = examples.targets[0].classes is None
    channels = np.empty((0 if regression else count, height), np.uint16)
    numbers = np.empty((count if regression else 0, height))
    for target, outcomes in enumerate(examples.outcomes):
        if regression:
            numbers[target] = outcomes
        else:
            channels[target] = outcomes + int(offsets[target])
    weights = examples.weights
    if (weights == 1).all() and (examples.row_weights == 1).all():
        return Labels(channels, numbers, NO_FLOATS, NO_FLOATS)
    sizes = _sizes(examples, options)
    return Labels(
        channels, numbers, weights.copy(), NO_FLOATS if (sizes == weights).all() else sizes
    )


def _sizes(examples: Labelled, options: Options) -> Array:
    """What each row counts for in limits on size, and in `auto` as evidence."""
    if options.algorithm == "c45":
        return examples.weights
    if options.min_weight_fraction_leaf:
        return np.asarray(examples.weights / examples.weights.mean())
    if options.algorithm != "auto":  # a weight of 3 is three rows, and a lighter row is still one
        return np.maximum(examples.row_weights, 1)
    if options.count is None:
        return np.ones(examples.table.height)
    return np.array(examples.table.columns[options.count].floats())
