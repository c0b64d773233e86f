"""Impurity, and how much each column would reduce it: the figures that textbooks work out."""

import math
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve

from rulewood.errors import RulewoodError
from rulewood.learning.cutoffs import Bin, Separation
from rulewood.learning.data.classes import class_named
from rulewood.learning.data.preparing import table_for, training_on
from rulewood.learning.data.targets import examples_from
from rulewood.learning.data.training import Training
from rulewood.learning.data.variables import FEW_VALUES
from rulewood.learning.grow.batches import batch_of, descend, offsets_of, summary_of
from rulewood.learning.grow.plans import NATS_PER_BIT, plan_for, unit_of
from rulewood.learning.grow.searching import Searcher, impurity_of, splits_from
from rulewood.learning.grow.thresholds import thresholds
from rulewood.learning.kernels.arrays import (
    ENTROPY,
    GAIN,
    GINI,
    SPLIT_INFO,
    WEIGHT,
    Array,
    Splits,
)
from rulewood.learning.options import Options, names, spelt
from rulewood.notes import Note, OnNote, notifier
from rulewood.run.labelled import Labelled
from rulewood.table.columns import Table
from rulewood.table.loading import load_table
from rulewood.text.printer import literal_text
from rulewood.tree.values import Value, kind_of

_MOST_ENTRIES = 10_000_000  # times channels, for the features that are split at once


class FeatureGain(NamedTuple):
    feature: str
    gain: float
    gain_ratio: float
    gini: float
    threshold: Value | None
    iv: float | None = None
    ks: float | None = None


class GainReport(NamedTuple):
    entropy: float
    gini: float
    features: list[FeatureGain]
    positive: Value | None = None


class BinReport(NamedTuple):
    feature: str
    positive: Value
    iv: float
    ks: float
    bins: list[Bin]


def entropy(labels: Any) -> float:
    """The entropy of some labels, in bits. Missing labels are left out."""
    return _impurity(labels, ENTROPY)


def gini(labels: Any) -> float:
    """The Gini index of some labels. Missing labels are left out."""
    return _impurity(labels, GINI)


def _impurity(labels: Any, criterion: int) -> float:
    is_table = isinstance(labels, Mapping) or len(getattr(labels, "shape", ())) > 1
    if is_table or isinstance(labels, str) or not hasattr(labels, "__iter__"):
        raise RulewoodError(
            f"expected a list or a column of labels, but got a {type(labels).__name__}. "
            "Pass one label for each row, such as data['status']."
        )
    table = load_table({"labels": labels if hasattr(labels, "__getitem__") else list(labels)})
    column = table.column("labels")
    counts = np.unique(column.values[~column.missing()], return_counts=True)[1]
    if not len(counts):
        raise RulewoodError("there are no labels, or all are missing. Give at least one.")
    shares = np.sort(counts) / counts.sum()
    return float(shares @ (np.log2(1 / shares) if criterion == ENTROPY else 1 - shares))


def gains(
    data: Any,
    target: str,
    categorical: Sequence[str] = (),
    *,
    positive: Any = None,
    bins: str | None = None,
    ignore: Sequence[str] = (),
    weight: str | None = None,
    columns: Sequence[str] | None = None,
    on_note: OnNote | None = None,
) -> Any:
    """A Polars frame with a row for each feature, on the split that ID3 would make on it.

    `gain` is in bits, on the rows that have a value, times their share. `gain_ratio` divides it by
    the entropy of the branches, the missing values being one. `gini` is the weighted Gini index of
    the branches; with missing values, the table's own less the fall, reckoned as `gain` is.
    `threshold` is null for a category, and for a date, whose cut is in `date`.

    `positive` names an outcome, and adds the information value `iv` and `ks`. With `bins`, the
    frame is that column's table of cut-offs instead, with a row for each bin.
    """
    import polars as pl

    given: dict[str, Any] = {"categorical": categorical, "ignore": ignore, "weight": weight}
    given |= {"positive": positive, "columns": columns, "on_note": on_note}
    if bins is not None:
        found = bin_report(data, target, bins, **given).bins
        whole = all(isinstance(it.rows, int) and isinstance(it.positives, int) for it in found)
        types: dict[str, Any] = dict.fromkeys(Bin._fields, pl.Float64)
        types |= dict.fromkeys(("bin", "cutoff"), pl.String)
        types |= dict.fromkeys(("rows", "positives") if whole else (), pl.Int64)
        return pl.DataFrame(list(map(tuple, found)), types, orient="row")
    rows = gain_report(data, target, **given).features
    schema = dict.fromkeys(FeatureGain._fields, pl.Float64) | {"feature": pl.String}
    dates = [row.threshold if isinstance(row.threshold, date) else None for row in rows]
    numbers = [(*row[:4], _as_float(row.threshold), *row[5:]) for row in rows]
    frame = pl.DataFrame(numbers, schema, orient="row")
    frame = frame.drop("iv", "ks") if positive is None else frame
    return frame.with_columns(pl.Series("date", dates, pl.Date)) if any(dates) else frame


def _as_float(threshold: Value | None) -> float | None:
    """Polars would make null of a whole number that no float equals."""
    return float(threshold) if isinstance(threshold, int | float) else None


def gain_report(
    data: Any,
    target: str,
    *,
    positive: Any = None,
    columns: Any = None,
    on_note: OnNote | None = None,
    **given: Any,
) -> GainReport:
    """The target's own impurity, and the figures of `gains`."""
    options = Options(algorithm="id3", task="classification", **given)
    note = notifier(on_note)
    table, features = table_for(data, names(target), options, columns, note)
    report = _textbook_gains(table, target, features, options, note)
    if positive is None:
        return report
    examples = examples_from(table, names(target), options, lambda _: None)
    label, is_positive = _positive_rows(examples, positive, note)

    def with_separation(row: FeatureGain) -> FeatureGain:
        column, category = examples.table.column(row.feature), row.feature in options.categorical
        found = Separation(column, is_positive, examples.weights, category)
        return row._replace(iv=found.information_value(), ks=found.ks())

    return report._replace(features=list(map(with_separation, report.features)), positive=label)


def bin_report(
    data: Any,
    target: str,
    name: str,
    *,
    positive: Any = None,
    columns: Any = None,
    on_note: OnNote | None = None,
    **given: Any,
) -> BinReport:
    """One column's table of cut-offs."""
    if not isinstance(name, str) or name == target:
        raise RulewoodError(
            f"{spelt('bins')} cannot be {name!r}. Name one column other than the target."
        )
    options, note = Options(algorithm="id3", task="classification", **given), notifier(on_note)
    options = evolve(options, ignore=[it for it in options.ignore if it != name])
    table, _ = table_for(data, names(target), options, columns, note)
    examples = examples_from(table, names(target), options, note)
    column = examples.table.column(name, "--bins column")
    label, is_positive = _positive_rows(examples, positive, note)
    found = Separation(column, is_positive, examples.weights, name in options.categorical)
    return BinReport(name, label, found.information_value(), found.ks(), found.bins())


def _positive_rows(examples: Labelled, positive: Any, note: OnNote) -> tuple[Value, Array]:
    """The outcome that was named or else the rarest, and which rows have it."""
    target, codes = examples.targets[0], examples.outcomes[0]
    classes = target.classes or ()
    if positive is None:
        totals = np.bincount(codes, examples.weights)
        positive = classes[int(np.where(totals > 0, totals, np.inf).argmin())]
        message = f"the rates are of the rarest outcome, {literal_text(positive)}"
        note(Note("positive", f"{message}; {spelt('positive')} names another", details=positive))
    label = class_named(positive, target, "positive")
    is_positive = codes == classes.index(label)
    if is_positive.all() or not is_positive.any():
        raise RulewoodError(
            f"{'every' if is_positive.all() else 'no'} row that counts has the outcome "
            f"{literal_text(label)}, so there is nothing to tell it from. Give rows of both kinds."
        )
    return label, is_positive


def _textbook_gains(
    table: Table, target: str, columns: Sequence[str], options: Options, note: OnNote
) -> GainReport:
    # As in the textbooks, every value of a category is a branch, whether or not it has an order.
    ordered = [it.name for it in table.columns.values() if it.is_ordered]
    options = evolve(options, categorical=[*options.categorical, *ordered])
    training, _ = training_on(table, names(target), columns, options, note)
    _note_measured_targets(training, options, note)
    batch = batch_of([training.all_rows()])
    labels, tallies, _ = summary_of(training, batch)
    whole = [_mean_impurity(training, tallies, criterion) for criterion in (ENTROPY, GINI)]
    if not training.variables:
        return GainReport(whole[0], whole[1], [])
    plan = evolve(plan_for(training, options), leeway=math.inf)
    searcher = Searcher(training, plan, training.height)
    reports = searcher.search(batch, labels, tallies, np.zeros(1)).candidates.reports[:, 0]
    rows = [FeatureGain(it.name, 0.0, 0.0, whole[1], None) for it in training.variables]
    varied = np.flatnonzero(reports[:, GAIN] >= 0)  # the others have one value only
    step = max(1, _MOST_ENTRIES // (training.height * len(tallies[0])))
    for features in (varied[first : first + step] for first in range(0, len(varied), step)):
        splits, _ = splits_from(training, plan.rules, features, reports[features])
        bits = reports[features, GAIN] * plan.unit / tallies[0, WEIGHT]
        ratios = bits / (reports[features, SPLIT_INFO] / NATS_PER_BIT)
        ginis = np.maximum(whole[1] - _gini_gains(training, splits) / tallies[0, WEIGHT], 0)
        numeric = training.grid.levels[features] == 0
        limits = iter(thresholds(training, features[numeric], splits.cut[numeric]))
        figures = zip(bits.tolist(), ratios.tolist(), ginis.tolist(), strict=True)
        for feature, has_limit, own in zip(features, numeric, figures, strict=True):
            rows[feature] = FeatureGain(
                rows[feature].feature, *own, next(limits) if has_limit else None
            )
    return GainReport(whole[0], whole[1], rows)


def _note_measured_targets(training: Training, options: Options, note: OnNote) -> None:
    for target in training.targets:
        classes = target.classes or ()
        numbers = kind_of(classes[0]) == "number" and target.name not in options.categorical
        if numbers and len(classes) > FEW_VALUES:
            message = (
                f"gains are for classes, so each of the {len(classes):,} numbers in "
                f"`{target.name}` was taken as one. For regression, see `learn --trace`"
            )
            note(Note("task", message, important=True, details="classification"))


def _mean_impurity(training: Training, tallies: Array, criterion: int) -> float:
    impure = impurity_of(training, tallies, criterion).sum() * unit_of(training.targets, criterion)
    return float(impure / tallies[:, WEIGHT].sum())


def _gini_gains(training: Training, splits: Splits) -> Array:
    """How far each of some splits of the whole table lowers Gini's impurity on the known rows."""
    missing_apart = splits._replace(otherwise=splits.width, width=splits.width + 1)
    nodes, ends = np.arange(len(splits.width)), offsets_of(missing_apart.width)
    batch = batch_of([training.all_rows()] * len(nodes))
    tallies = summary_of(training, descend(training, batch, missing_apart, nodes, False)).tallies
    tallies[ends[1:] - 1] = 0
    before = impurity_of(training, np.add.reduceat(tallies, ends[:-1]), GINI)
    after = np.add.reduceat(impurity_of(training, tallies, GINI), ends[:-1])
    return (before - after) * unit_of(training.targets, GINI)
