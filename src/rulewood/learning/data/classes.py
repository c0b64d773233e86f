"""A target's classes: how many there may be, their order, and the one that an option names."""

from collections.abc import Sequence

import numpy as np
from attrs import evolve

from rulewood.errors import RulewoodError, listing
from rulewood.learning.data.variables import has_few_whole_values
from rulewood.learning.options import Options, spelt
from rulewood.table.columns import Column
from rulewood.text.printer import literal_text
from rulewood.tree.declarations import Target
from rulewood.tree.values import Value, literal, set_key, sort_key, value_key

MOST_CLASSES = 1_000


def refuse_too_many_classes(column: Column) -> None:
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


def in_class_order(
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


def with_declared_order(target: Target, column: Column, options: Options) -> Target:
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
