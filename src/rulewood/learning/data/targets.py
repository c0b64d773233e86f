"""What is to be learned: the task, the classes and the weights."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from attrs import evolve

from rulewood.errors import RulewoodError, listing
from rulewood.learning.data.variables import has_few_whole_values
from rulewood.learning.options import Options, require_number, spelt
from rulewood.notes import Note, OnNote
from rulewood.run.labelled import Labelled, labelled, refuse_any, with_outcomes
from rulewood.table.columns import Column, Table
from rulewood.text.printer import literal_text
from rulewood.tree.counts import round_count
from rulewood.tree.declarations import Target
from rulewood.tree.nodes import Tree
from rulewood.tree.values import EXACT_INTEGERS, Value, literal, set_key, sort_key, value_key

MOST_CLASSES = 1_000
# A gain multiplies two numbers and three weights, which must neither overflow nor vanish.
_LARGEST_NUMBER = 1e100
_LARGEST_WEIGHT = 1e25


def examples_from(table: Table, targets: Sequence[str], options: Options, note: OnNote) -> Labelled:
    """The rows that have every target and some weight, with the classes in their order."""
    columns = [table.column(name, "target column") for name in targets]
    task = _task(columns, options, note)
    for column in columns:
        if task == "regression" and column.kind not in ("number", None):
            cause = spelt("task", task) if options.task else spelt("criterion", options.criterion)
            raise RulewoodError(
                f"{cause} needs a target of numbers for regression, but `{column.name}` holds "
                f"{column.kind} values. Leave the option out, or choose another target."
            )
    refuse_options_of_another_task(task, targets[0], options)
    for column in columns if task == "classification" and table.height > MOST_CLASSES else ():
        _refuse_too_many_classes(column)
    wanted = [Target(name, None if task == "regression" else ()) for name in targets]
    examples = weighty_rows(table, wanted, options, note)
    if task == "regression":
        return examples
    pairs = zip(examples.targets, examples.outcomes, columns, strict=True)
    ordered, outcomes = zip(
        *[_in_order(*pair, options.classes, shared=len(targets) > 1) for pair in pairs], strict=True
    )
    ordered = tuple([_with_order(*pair, options) for pair in zip(ordered, columns, strict=True)])
    return with_class_weights(evolve(examples, targets=ordered, outcomes=outcomes), options)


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


def counts_in(table: Table, name: str) -> np.ndarray:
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


def weight_of_a_row(weights: np.ndarray) -> float:
    """C4.5's constants count rows, so weights that average under 1 are measured in their mean."""
    mean = float(weights.mean())
    return mean if 0 < mean < 1 - 1e-9 else 1.0


def require_usable_weights(examples: Labelled) -> None:
    """Refuse weights in which gains cannot be worked out."""
    _require_scale("the weight", examples.weights, _LARGEST_WEIGHT)


def _require_scale(what: str, numbers: np.ndarray, limit: float) -> None:
    largest = float(max(numbers.max(), -numbers.min()))
    if largest > limit:
        raise RulewoodError(f"{what} exceeds {limit:g}. Use a larger unit.")
    if 0 < largest < 1 / limit:
        raise RulewoodError(f"{what} never reaches {1 / limit:g}. Use a smaller unit.")


def _task(columns: Sequence[Column], options: Options, note: OnNote) -> str:
    if options.task or options.criterion == "squared_error":
        return options.task or "regression"
    numeric = [column for column in columns if column.kind == "number"]
    if not numeric or options.classes is not None:
        return "classification"
    unmarked = [it for it in numeric if it.name not in options.categorical and it.order is None]
    measured = [it for it in unmarked if not has_few_whole_values(it)]
    task, other = ("regression", "classification") if measured else ("classification", "regression")
    if measured and len(numeric) < len(columns):
        raise RulewoodError(
            f"the target `{measured[0].name}` holds numbers and another holds classes, but a tree "
            f"is learned for one kind. Learn two trees, or give {spelt('task', 'classification')}."
        )
    refuse_options_of_another_task(task, (measured or numeric)[0].name, options)
    few = not measured and (len(unmarked) == len(numeric) or has_few_whole_values(numeric[0]))
    holds = "numbers" if measured else "a few whole numbers" if few else "categories"
    message = f"`{(measured or numeric)[0].name}` holds {holds}, so the task is {task}"
    note(Note("task", f"{message}; the other choice is {spelt('task', other)}", details=task))
    return task


def refuse_options_of_another_task(task: str, target: str, options: Options) -> None:
    if task == "classification":
        if options.criterion == "squared_error":
            raise RulewoodError(
                f"{spelt('criterion', 'squared_error')} is for regression, but the task for "
                f"`{target}` is classification. Use gini, entropy or error."
            )
        return
    for_classes = {
        "algorithm": options.multiway,
        "criterion": options.criterion not in (None, "squared_error"),
        "prune": options.prune == "pessimistic",
        "objective": options.objective == "risk",
        "classes": options.classes is not None,
        "class_weight": options.class_weight is not None,
        "positive": options.positive is not None,
    }
    for option in filter(for_classes.get, for_classes):
        value = getattr(options, option)
        raise RulewoodError(
            f"{spelt(option, value if isinstance(value, str) else None)} is for classification, "
            f"but the task for `{target}` is regression. "
            f"{'Use CART' if option == 'algorithm' else 'Leave it out'}, "
            f"or give {spelt('task', 'classification')} if the numbers are classes."
        )


def _refuse_too_many_classes(column: Column) -> None:
    few_levels = column.kind in ("text", "boolean") and len(column.levels) <= MOST_CLASSES
    if few_levels or has_few_whole_values(column):
        return
    if (count := len(np.unique(column.values[~column.missing()]))) > MOST_CLASSES:
        regression = f"learn it with {spelt('task', 'regression')}"
        remedy = regression if column.kind == "number" else "group them"
        raise RulewoodError(
            f"the target `{column.name}` has {count:,} classes, and the limit is "
            f"{MOST_CLASSES:,}. Check that it is the right column, or {remedy}."
        )


def _in_order(
    target: Target,
    outcomes: np.ndarray,
    column: Column,
    given: tuple[Value, ...] | None,
    shared: bool,
) -> tuple[Target, np.ndarray]:
    found = target.classes or ()
    present = set_key(found)
    if given is not None:
        classes = tuple([as_class(label, found) for label in given])
        listed = set_key(classes)
        if unlisted := [label for label in found if value_key(label) not in listed]:
            raise RulewoodError(
                f"{spelt('classes')} lacks {listing(map(literal_text, unlisted))}, which "
                f"`{target.name}` holds. List every class."
            )
        if shared:  # one list orders several targets, and each takes only its own classes
            classes = tuple([label for label in classes if value_key(label) in present])
    elif column.order:
        classes = tuple([label for label in column.order if value_key(label) in present])
    else:
        return target, outcomes
    ordered = Target(target.name, classes)
    places = {value_key(label): place for place, label in enumerate(ordered.classes or ())}
    return ordered, np.array([places[value_key(label)] for label in found], np.int32)[outcomes]


def _with_order(target: Target, column: Column, options: Options) -> Target:
    """A frame's own order is declared only where it has a use."""
    if not (
        column.is_ordered and (column.name in options.ordered or options.rises or options.falls)
    ):
        return target
    classes = target.classes or ()
    order = [it for it in column.order or sorted(classes, key=sort_key) if it in classes]
    if order != [it for it in classes if it in order]:
        raise RulewoodError(
            f"{spelt('classes')} is not in the order of `{target.name}`, which is "
            f"{listing(map(literal_text, order))}. Leave it out."
        )
    return evolve(target, ordered=True)


def as_class(given: object, classes: Sequence[Value]) -> Value:
    """The class that an option means; on the command line, `1` and `true` arrive as text."""
    label = literal(given)
    if isinstance(label, str) and label not in classes:
        return next((it for it in classes if literal_text(it) == label.lower()), label)
    return label


def class_named(given: object, target: Target, option: str) -> Value:
    """The same, for an option that must name one of a target's classes."""
    classes = target.classes or ()
    if value_key(label := as_class(given, classes)) not in set_key(classes):
        raise RulewoodError(
            f"{spelt(option)} names {literal_text(label)}, which is not a class of "
            f"`{target.name}`. Its classes are {listing(map(literal_text, classes))}."
        )
    return label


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


def _in_rows(factors: np.ndarray, outcomes: np.ndarray, row_weights: np.ndarray) -> np.ndarray:
    """Class weights such as bad=0.09,good=0.01 would leave C4.5 a single leaf."""
    kept = factors[outcomes] > 0
    if not kept.any():
        return factors
    rows = row_weights[kept]
    return factors / weight_of_a_row(rows / weight_of_a_row(rows) * factors[outcomes[kept]])


def _given_factors(given: Mapping[object, float], target: Target) -> np.ndarray:
    classes = target.classes or ()
    factors = dict.fromkeys(map(value_key, classes), 1.0)
    for name, factor in given.items():
        label = class_named(name, target, "class_weight")
        require_number("class_weight", factor, 0)
        factors[value_key(label)] = factor
    return np.array(list(factors.values()), float)
