"""All of a table's rows, those without an outcome included, ready for learning a list."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import evolve, frozen
from toolz import dissoc

from rulewood.errors import RulewoodError, listing
from rulewood.learning.data.classes import class_named
from rulewood.learning.data.preparing import table_for, training_on
from rulewood.learning.data.targets import examples_from
from rulewood.learning.data.training import Training
from rulewood.learning.data.weights import evidence_of
from rulewood.learning.kernels.arrays import FIRST, Array
from rulewood.learning.lists.columns import Columns, columns_of
from rulewood.learning.options import Options, spelt
from rulewood.notes import OnNote
from rulewood.run.cells import outcome_name
from rulewood.table.columns import Column, Table
from rulewood.text.printer import literal_text
from rulewood.tree.declarations import Outcome
from rulewood.tree.values import Value, value_key


@frozen(eq=False)
class Cases:
    """`classes` holds each row's place among the outcome's classes, or the place after the last."""

    training: Training
    columns: Columns
    outcome: Outcome
    classes: Array
    positive: int
    names: tuple[str, ...]  # of all the table's columns

    @property
    def known(self) -> Array:
        return self.classes < len(self.outcome.classes)

    @property
    def is_positive(self) -> Array:
        return np.equal(self.classes, self.positive)

    @property
    def rarer(self) -> int:
        """How many rows are positive or, if those are fewer, have another outcome."""
        positive = int(self.is_positive.sum())
        return min(positive, int(self.known.sum()) - positive)

    @property
    def label(self) -> Value:
        return self.outcome.classes[self.positive]

    @property
    def name(self) -> str:
        """The positive class, for notes."""
        return outcome_name(self.outcome.name, self.label)

    def counts(self, groups: Array, count: int, rows: Array | slice = slice(None)) -> Array:
        """[group, class]: the weight of some rows, each in a group. The last has no outcome."""
        width = len(self.outcome.classes) + 1
        cells = groups * width + self.classes[rows]
        return np.bincount(cells, self.columns.weights[rows], count * width).reshape(count, width)


def cases_from(
    data: Any, targets: Sequence[str], options: Options, names: Any, note: OnNote
) -> Cases:
    """Having no outcome is prepared as one more class, so that those rows are kept."""
    if len(targets) > 1:
        raise RulewoodError(
            f"a list of rules is learned from one outcome, but {spelt('target')} names "
            f"{listing(f'`{it}`' for it in targets)}. Choose one."
        )
    table, features = table_for(data, targets, options, names, note)
    outcome, classes = _outcomes(table, targets[0], options)
    positive = _place_of_positive(outcome, options)
    numbered = Column(outcome.name, "number", classes.astype(np.int64))
    table = evolve(table, columns={**table.columns, outcome.name: numbered})
    orders = dissoc(options.ordered, outcome.name)
    plain = evolve(options, task="classification", classes=None, positive=positive, ordered=orders)
    training, _ = training_on(table, targets, features, plain, note, guess_orders=True)
    places = np.array(training.targets[0].classes)[training.labels.channels[0] - FIRST]
    labels, height = training.labels, training.height
    weights = labels.weights if len(labels.weights) else np.ones(height)
    row_weight = float(f"{weights[0] / evidence_of(labels, height)[0]:.6g}")
    columns = columns_of(training.variables, weights, row_weight=row_weight)
    return Cases(training, columns, outcome, places, positive, table.names or (*table.columns,))


def _outcomes(table: Table, name: str, options: Options) -> tuple[Outcome, Array]:
    column = table.column(name, "target column")
    alone = evolve(table, columns={name: column})
    as_classes = Options(task="classification", classes=options.classes)
    examples = examples_from(alone, [name], as_classes, lambda _: None)
    outcome = Outcome(name, examples.targets[0].classes or ())
    classes = np.full(table.height, len(outcome.classes))
    classes[~column.missing()] = examples.outcomes[0]
    return outcome, classes


def _place_of_positive(outcome: Outcome, options: Options) -> int:
    if options.positive is None:
        raise RulewoodError(
            f"say which class of `{outcome.name}` the rules should catch, with "
            f"{spelt('positive')}. Its classes are {listing(map(literal_text, outcome.classes))}."
        )
    label = class_named(options.positive, outcome.as_target, "positive")
    return [*map(value_key, outcome.classes)].index(value_key(label))
