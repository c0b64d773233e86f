"""Fresh counts from data."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve

from rulewood.notes import OnNote, notifier
from rulewood.run.engine.blend import blends, spread
from rulewood.run.engine.routing import reach
from rulewood.run.inputs import validated
from rulewood.run.labelled import (
    Labelled,
    class_factors,
    column_name,
    named_targets,
    note_left_out,
    require_counted,
    table_with,
    target_input,
    with_outcomes,
    with_targets,
)
from rulewood.run.outcomes import class_codes, outcomes_key, with_new_classes
from rulewood.run.sums import class_weights, moments
from rulewood.run.tallying.questions import Held, Number, Question, Reached
from rulewood.run.tallying.sources import tallied
from rulewood.table.columns import Table
from rulewood.tree.counts import Counts
from rulewood.tree.declarations import Target
from rulewood.tree.index import index_of
from rulewood.tree.nodes import Leaf, Node, Tree, as_tree, leaves
from rulewood.tree.tallies import Tally
from rulewood.tree.values import sort_key
from rulewood.tree.walks import with_leaves

Brackets = tuple[Counts, ...]


class Observed(NamedTuple):
    """Data with outcomes, wherever it lives, and how to read it."""

    data: Any
    target: str | Sequence[str] | None
    weight: str | None
    columns: Sequence[str] | None
    on_note: OnNote | None


def recount(
    tree: Tree | Node,
    data: Any,
    *,
    target: str | Sequence[str] | None = None,
    weight: str | None = None,
    missing: str = "rules",
    columns: Sequence[str] | None = None,
    on_note: OnNote | None = None,
) -> Tree:
    """The same rules and comments, with each leaf's counts taken from this data.

    Each target counts the rows that have it. The declared class weights apply, unless an `outcome`
    line says what to count.

    With `missing="blend"`, a row whose test is unknown is shared among the branches as the other
    rows there are, which is how ID3 and C4.5 count.
    """
    tree, count = as_tree(tree), blended_counts_in if blends(missing) else counts_in
    counts = count(tree, Observed(data, target, weight, columns, on_note))
    counted = [
        evolve(leaf, counts=brackets) if isinstance(leaf, Leaf) else leaf
        for leaf, brackets in zip(leaves(tree), counts, strict=True)
    ]
    fresh = evolve(tree, root=with_leaves(tree.root, counted))
    if tree.monotones:
        from rulewood.learning.monotone.shares import share_notes

        for note in share_notes(tree, fresh):
            notifier(on_note)(note)
    return fresh


def counts_in(tree: Tree, observed: Observed) -> list[Brackets]:
    """For each of `leaves(tree)`, a bracket per target."""
    data, target, weight, columns, on_note = observed
    targets, reached, size = named_targets(tree, target), Reached(tree), len(index_of(tree).leaves)
    expected = {it.name: target_input(it, bool(tree.targets or tree.outcome)) for it in targets}
    asked = [Number(it.name) if it.classes is None else outcomes_key(it.name) for it in targets]

    def vet(table: Table) -> None:
        for it in expected.values():
            if it.name in table.columns:
                require_counted(tree, table, it)

    question = Question(
        [tree],
        [reached, *(it for it in asked if isinstance(it, Held))],
        [it for it in asked if isinstance(it, Number)],
        weight=None if weight is None else column_name(weight),
        required=dict.fromkeys(expected, "target column"),
        typed=expected,
        vet=vet,
        only_with=list(expected),
    )
    found = tallied(data, question, columns, on_note)

    def tallies(target: Target, key: Held | Number) -> tuple[Target, list[Tally]]:
        if isinstance(key, Number):
            known = found.numbers[key].known
            weights, spread = found.numbers[key].pooled(found[reached], found.weight, size)
            sums = np.stack([weights, spread.mean, spread.sd], axis=1)
        else:
            target = with_new_classes(target, found.keys[key].present())
            codes = class_codes(found.keys[key], classes := target.classes or ())
            sums = class_weights(found[reached], codes, found.weight, size, len(classes) + 1)
            sums = sums[:, :-1] * (class_factors(target) if len(targets) == 1 else 1)
            known = codes < len(classes)
        rows = found.height + found.left_out
        note_left_out([target], rows, rows - int(found.rows @ known), on_note, len(targets) > 1)
        return target, [_tally(target, row) for row in sums.tolist()]

    return _brackets(tree, *zip(*map(tallies, targets, asked), strict=True))


def blended_counts_in(tree: Tree, observed: Observed) -> list[Brackets]:
    """The same with blending, which needs the rows in memory."""
    data, target, weight, columns, on_note = observed
    targets, each = named_targets(tree, target), []
    expected = {it.name: target_input(it, bool(tree.targets or tree.outcome)) for it in targets}
    table = table_with(tree, data, expected, weight, columns=columns, on_note=on_note)
    several = len(targets) > 1
    for it in targets:
        own = validated(tree, with_targets(table, [it], on_note, among_others=several))
        require_counted(tree, own, expected[it.name])
        rows = with_outcomes(own, [evolve(it, weights=()) if several else it], weight, on_note)
        each.append([only for (only,) in fresh_counts(tree, rows, blend=True)])
    return list(zip(*each, strict=True))


def fresh_counts(tree: Tree, rows: Labelled, blend: bool = False) -> list[Brackets]:
    """`counts_in`, for rows that are loaded already."""
    return _brackets(tree, rows.targets, fresh_tallies(tree, rows, blend))


def _brackets(
    tree: Tree, targets: Sequence[Target], tallies: Sequence[Sequence[Tally]]
) -> list[Brackets]:
    targets = [  # without a declaration the classes' order is sorted, with those that are new
        it
        if tree.targets or tree.outcome or not it.classes
        else evolve(it, classes=sorted(it.classes, key=sort_key))
        for it in targets
    ]
    pairs = zip(targets, tallies, strict=True)
    return list(zip(*[[one.bracket(target) for one in own] for target, own in pairs], strict=True))


def fresh_tallies(tree: Tree, rows: Labelled, blend: bool = False) -> list[list[Tally]]:
    """For each target, the tally of the rows at each of `leaves(tree)`."""
    size = len(index_of(tree).leaves)
    batches: Iterable[Any] = (
        spread(tree, rows.table, rows.weights)
        if blend
        else [(slice(None), reach(tree, rows.table), rows.weights)]
    )
    sums: list[Any] = [0.0] * len(rows.targets)
    for picked, places, weights, *_ in batches:  # a leaf's rows all come in one batch
        for at, (target, outcomes) in enumerate(zip(rows.targets, rows.outcomes, strict=True)):
            sums[at] += (
                np.stack(moments(places, outcomes[picked], weights, size), axis=1)
                if target.classes is None
                else class_weights(places, outcomes[picked], weights, size, len(target.classes))
            )
    return [
        [_tally(t, row) for row in own.tolist()] for t, own in zip(rows.targets, sums, strict=True)
    ]


def _tally(target: Target, sums: list[float]) -> Tally:
    if target.classes is None:
        return Tally(sums[0], {}, *sums[1:])
    return Tally(sum(sums), dict(zip(target.classes, sums, strict=True)))
