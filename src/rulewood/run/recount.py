"""Fresh counts from data."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from math import isclose
from typing import Any

import numpy as np
from attrs import evolve
from toolz import concat

from rulewood.errors import RulewoodError
from rulewood.notes import OnNote, notifier
from rulewood.run.engine.blend import blends, spread
from rulewood.run.engine.routing import reach
from rulewood.run.labelled import (
    Labelled,
    class_factors,
    column_name,
    labelled,
    labelled_apart,
    named_targets,
    note_left_out,
    require_counted,
    target_input,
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
from rulewood.tree.values import sort_key, value_key
from rulewood.tree.walks import with_leaves

Brackets = tuple[Counts, ...]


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
    counts = count(tree, data, target, weight, columns, on_note)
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


def counts_in(
    tree: Tree,
    data: Any,
    target: str | Sequence[str] | None,
    weight: str | None,
    columns: Sequence[str] | None,
    on_note: OnNote | None,
) -> list[Brackets]:
    """For each of `leaves(tree)`, a bracket per target, from data wherever it lives."""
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


def blended_counts_in(
    tree: Tree,
    data: Any,
    target: str | Sequence[str] | None,
    weight: str | None,
    columns: Sequence[str] | None,
    on_note: OnNote | None,
) -> list[Brackets]:
    """The same with blending, which needs the rows in memory."""
    each = labelled_apart(tree, data, target, weight, columns, on_note)
    return list(zip(*[concat(fresh_counts(tree, rows, True)) for rows in each], strict=True))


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


def stale_in(
    tree: Tree,
    data: Any,
    target: str | Sequence[str] | None,
    weight: str | None,
    columns: Sequence[str] | None,
    on_note: OnNote | None,
) -> dict[int, Brackets]:
    """`stale_counts`, for data wherever it lives. Only a `Table` is tried in the other ways."""
    found = [_stale_among(tree, counts_in(tree, data, target, weight, columns, on_note))]
    if found[0] and isinstance(data, Table):
        blended = blended_counts_in(tree, data, target, weight, None, lambda _: None)
        found.append(_stale_among(tree, blended))
        if len(blended[0]) > 1:
            with suppress(RulewoodError):  # learners count the rows that have every target, if any
                rows = labelled(tree, data, target=target, weight=weight, on_note=lambda _: None)
                found.append(stale_counts(tree, rows))
    return min(found, key=len)


def stale_counts(tree: Tree, rows: Labelled) -> dict[int, Brackets]:
    """Fresh brackets, by leaf index, for the leaves whose written counts differ from the data's.

    The text does not say how rows with missing values were counted, so the closer way is taken.
    """
    by_rules = _stale_among(tree, fresh_counts(tree, rows))
    return by_rules and min(by_rules, _stale_among(tree, fresh_counts(tree, rows, True)), key=len)


def _stale_among(tree: Tree, counts: Sequence[Brackets]) -> dict[int, Brackets]:
    """Those of the fresh brackets, by leaf index, that differ from the written ones."""
    return {
        index: fresh
        for index, (leaf, fresh) in enumerate(zip(leaves(tree), counts, strict=True))
        if isinstance(leaf, Leaf) and not all(map(_agree, leaf.counts, fresh))
    }


def _tally(target: Target, sums: list[float]) -> Tally:
    if target.classes is None:
        return Tally(sums[0], {}, *sums[1:])
    return Tally(sum(sums), dict(zip(target.classes, sums, strict=True)))


def _agree(written: Counts, fresh: Counts) -> bool:
    """Equal but for rounding to 6 digits, which whole counts never had."""
    old, new = ({value_key(label): n for label, n in counts} for counts in (written, fresh))
    if "n" in old and "sd" not in old and new.keys() == {"n", "sd"}:
        del new["sd"]
    if old.keys() == new.keys() == {"n", "sd"} and isclose(old["sd"], new["sd"], rel_tol=1e-2):
        old["sd"] = new["sd"]  # a pruned leaf's sd comes from the rounded means that it replaced
    pairs = [(old.get(key, 0), new.get(key, 0)) for key in old | new]
    return all(
        a == b if a % 1 == b % 1 == 0 else isclose(a, b, rel_tol=2e-5, abs_tol=1e-9)
        for a, b in pairs
    )
