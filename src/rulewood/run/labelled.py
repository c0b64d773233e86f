"""Rows whose outcome is known, for counting, scoring and pruning."""

from collections.abc import Iterable, Mapping, Sequence, Sized
from typing import Any

import numpy as np
from attrs import evolve, frozen
from numpy.typing import NDArray

from rulewood.errors import RulewoodError, counted, listing
from rulewood.notes import Note, OnNote, notifier
from rulewood.run.cells import shown
from rulewood.run.inputs import cell, checked_column, loaded, validated
from rulewood.run.outcomes import class_codes, with_new_classes
from rulewood.run.tallying.tallies import coded_column
from rulewood.table.columns import Column, Table
from rulewood.text.printer import name_text
from rulewood.tree.declarations import Choice, Target
from rulewood.tree.nodes import Node, Tree, as_tree
from rulewood.tree.schema import Input, domain_kind, schema_of
from rulewood.tree.values import (
    kind_of,
    value_key,
)


@frozen(eq=False)
class Labelled:
    """The rows that have every target.

    `targets` bear the names of their columns; classes that only the data has come last.
    `outcomes` holds, per target, int32 indices into its classes, or float64 numbers.
    `weights` is `row_weights` times the declared class weights, which apply to a lone target.
    """

    table: Table
    targets: tuple[Target, ...]
    outcomes: tuple[NDArray[Any], ...]
    weights: NDArray[np.float64]
    row_weights: NDArray[np.float64]


def labelled(
    tree: Tree | Node,
    data: Any,
    *,
    target: str | Sequence[str] | None = None,
    weight: str | None = None,
    columns: Sequence[str] | None = None,
    extra: Iterable[str] | bool = (),
    new_classes: bool = False,
    on_note: OnNote | None = None,
) -> Labelled:
    """The data's rows with their outcomes, in the tree's own terms.

    A class that the target's declaration lacks is refused, unless `new_classes` is set.
    """
    tree = as_tree(tree)
    targets = named_targets(tree, target)
    closed = bool(tree.targets or tree.outcome) and not new_classes
    expected = {it.name: target_input(it, closed) for it in targets}
    table = table_with(tree, data, expected, weight, extra, columns=columns, on_note=on_note)
    table = validated(tree, with_targets(table, targets, on_note))  # the others break nothing
    for wanted in expected.values():
        require_counted(tree, table, wanted)
    return with_outcomes(table, targets, weight, on_note)


def require_counted(tree: Tree, table: Table, wanted: Input) -> None:
    """Refuse the column of a target, or of the outcome, if it breaks its declaration."""
    (checked_column if tree.outcome else _require_decisions)(table, wanted)


def _require_decisions(table: Table, wanted: Input) -> None:
    try:
        checked_column(table, wanted)
    except RulewoodError:
        column = table.column(wanted.name)
        held = column.levels if column.kind == wanted.kind == "text" else ()
        if not held or not set(wanted.listed).isdisjoint(held):
            raise
        # Good and bad are neither mistakes nor classes to add to approve and decline.
        raise RulewoodError(
            f"the rules decide {listing(map(shown, wanted.listed))}, but `{wanted.name}` holds "
            f"{listing(map(shown, held))}. Name a column of the rules' own classes with --target "
            "(in Python, target=). If it holds what happened, and not what to decide, declare it: "
            f"`outcome {name_text(wanted.name)}: {{…}}`."
        ) from None


def table_with(
    tree: Tree,
    data: Any,
    expected: Mapping[str, Input],
    weight: str | None,
    extra: Iterable[str] | bool = (),
    **options: Any,
) -> Table:
    """The inputs, the `expected` targets, the weight and the `extra` columns, unchecked."""
    weights = [] if weight is None else [column_name(weight)]
    kept = extra is True or [*expected, *weights, *(extra or ())]
    return loaded(tree, data, kept, expected, targets=list(expected), **options)


def named_targets(
    tree: Tree, target: str | Sequence[str] | None, decided: bool = False
) -> tuple[Target, ...]:
    """What the tree's counts count, under the names of the columns that hold it.

    That is its `outcome` or, without one or with `decided`, its targets.
    """
    targets = schema_of(tree).targets if decided else schema_of(tree).counted
    if target is None:
        if not (tree.targets or tree.outcome):
            raise RulewoodError(
                "these rules declare no target, so name the column that holds the outcome: "
                "--target COLUMN (in Python, target=)."
            )
        return targets
    names = list(target) if isinstance(target, list | tuple) else [target]
    if len(names) != len(targets):
        raise RulewoodError(
            f"the rules decide {counted(len(targets), 'target')}, but --target (target=) names "
            f"{counted(len(names), 'column')}: {listing(names)}. Name one for each, in order."
        )
    return tuple([evolve(it, name=column_name(n)) for it, n in zip(targets, names, strict=True)])


def column_name(name: Any) -> str:
    """A frame's column may have a number for a name."""
    if not isinstance(name, str) and isinstance(name, Sized):
        raise RulewoodError(f"expected the name of a column, but got a {type(name).__name__}.")
    return str(name)


def target_input(target: Target, closed: bool) -> Input:
    """What a target's column must hold."""
    if target.classes is None:
        return Input(target.name, "number")
    domain = Choice(target.classes, open=not closed)
    uniform = len(set(map(kind_of, target.classes))) == 1
    kind = domain_kind(domain) if uniform else None
    return Input(target.name, kind, domain, listed=target.classes if uniform else ())


def with_outcomes(
    table: Table, targets: Sequence[Target], weight: str | None, on_note: OnNote | None
) -> Labelled:
    """The rows of a valid table that have every target, with their outcomes and weights."""
    table = with_targets(table, targets, on_note)
    row_weights = row_weights_in(table, weight)
    seen, outcomes = zip(*[_outcomes(table, it) for it in targets], strict=True)
    weights = row_weights
    if len(seen) == 1 and seen[0].weights:
        weights = row_weights * class_factors(seen[0])[outcomes[0]]
    return Labelled(table, seen, outcomes, weights, row_weights)


def class_factors(target: Target) -> NDArray[np.float64]:
    """Each class's declared weight."""
    declared = {value_key(label): factor for label, factor in target.weights}
    return np.array([declared.get(value_key(it), 1) for it in target.classes or ()], np.float64)


def with_targets(
    table: Table, targets: Sequence[Target], on_note: OnNote | None, among_others: bool = False
) -> Table:
    """The rows that have all of these targets."""
    try:
        found = [table.column(it.name, "target column") for it in targets]
    except RulewoodError as error:
        raise RulewoodError(f"{error} Name one with --target (in Python, target=).") from None
    unknown = np.logical_or.reduce([column.missing() for column in found])
    note_left_out(targets, table.height, int(unknown.sum()), on_note, among_others)
    return table.take(~unknown) if unknown.any() else table


def note_left_out(
    targets: Sequence[Target], rows: int, left_out: int, on_note: OnNote | None, among_others: bool
) -> None:
    """Say how many of the rows lack a target, and refuse if all do."""
    if left_out == rows:
        names = listing(f"`{it.name}`" for it in targets)
        problem = f"no row has a value for {names}" if rows else "the data has no rows"
        raise RulewoodError(f"{problem}. Give rows whose outcome is known.")
    if left_out:
        message = f"left out {counted(left_out, 'row')} without a target"
        if among_others:
            message = (
                f"the counts of `{targets[0].name}` leave out {counted(left_out, 'row')} without it"
            )
        notifier(on_note)(Note("missing-target", message, details=left_out))


def _outcomes(table: Table, target: Target) -> tuple[Target, NDArray[Any]]:
    column = table.columns[target.name]
    if column.values.dtype.kind == "f":
        refuse_any(table, column, np.isinf(column.values), "an outcome must be finite")
    if target.classes is None:
        return target, column.floats()
    found = coded_column(column)
    target = with_new_classes(target, found.present())
    return target, class_codes(found, target.classes or (), np.int32)


def row_weights_in(table: Table, name: str | None) -> NDArray[np.float64]:
    if name is None:
        return np.ones(table.height)
    weights = usable_weights(table, name)
    if not weights.any():
        raise RulewoodError(f"every weight in `{name}` is 0. Give some rows a positive weight.")
    return weights


def usable_weights(table: Table, name: str) -> NDArray[np.float64]:
    column = table.column(column_name(name), "weight column")
    weights = column.floats() if column.kind == "number" else np.full(table.height, np.nan)
    unusable = ~((weights >= 0) & (weights < np.inf))
    refuse_any(table, column, unusable, "a weight must be a finite number, 0 or more")
    return weights


def refuse_any(table: Table, column: Column, faulty: NDArray[np.bool_], rule: str) -> None:
    if faulty.any():
        row = int(faulty.argmax())
        raise RulewoodError(
            f"{table.place(row)}: `{column.name}` is {shown(cell(column, row))}, but {rule}. "
            "Correct it, or leave the row out."
        )
