"""Learning the `?` leaves of a tree, each from the rows that reach it."""

from collections.abc import Callable, Container, Sequence
from typing import Any

import numpy as np
from attrs import evolve

from rulewood.errors import RulewoodError, listing
from rulewood.learning.algorithms import sketched, validated
from rulewood.learning.data.frequencies import with_rows_repeated
from rulewood.learning.data.preparing import feature_columns
from rulewood.learning.data.training import training_from
from rulewood.learning.existing_tree import (
    category_names,
    input_declarations,
    table_with,
    with_fillings,
    with_root,
)
from rulewood.learning.grow.grower import Seed
from rulewood.learning.grow.to_nodes import nodes_from
from rulewood.learning.holes.for_payoff import Holes
from rulewood.learning.holes.start_targets import examples_for, expected_outcomes, with_targets
from rulewood.learning.monotone.starts import directed
from rulewood.learning.options import Options, spelt
from rulewood.learning.purpose.aim import Aim, aim_of, refuse_other_aims
from rulewood.learning.purpose.notes import ledger_of, standing_notes, unknown_rows_notes
from rulewood.learning.purpose.rows import AllRows
from rulewood.notes import Note, OnNote
from rulewood.reason.check.asserts import assert_verdicts
from rulewood.run.engine.routing import reach
from rulewood.run.labelled import named_targets, target_input
from rulewood.text.diagnostics import example_text
from rulewood.text.mistakes import require_runnable
from rulewood.text.parser import located
from rulewood.text.printer import declaration_text, outcome_text
from rulewood.tree.findings import line_of
from rulewood.tree.index import index_of
from rulewood.tree.nodes import Hole, Leaf, Tree, as_tree, leaves
from rulewood.tree.schema import schema_of
from rulewood.tree.walks import depth

_FOR_TREES = """algorithm task classes class_weight objective criterion missing min_samples_split
min_samples_leaf min_gain min_impurity confidence alpha validation folds prune trace rises falls"""


def filled(
    data: Any,
    targets: Sequence[str],
    options: Options,
    columns: Sequence[str] | None,
    note: OnNote,
    on_progress: Callable[[float], object] | None,
) -> Tree:
    """`options.start` with a learned subtree in each hole that some row reaches."""
    start = as_tree(options.start)
    require_runnable(start, holes=True)
    _refuse_unfillable(start, options)
    if aim := aim_of(start):
        return _for_payoff(start, aim, data, targets, options, columns, note)
    for option in [it for it in ("max_rules", "max_tests") if getattr(options, it) is not None]:
        raise RulewoodError(
            f"{spelt(option)} is for a list of rules, which fills the holes only if the rules in "
            f"{spelt('start')} say what they are for. Add `outcome` and `payoff` lines, or size "
            f"the tree with {spelt('max_leaves')}."
        )
    targets = targets or [target.name for target in start.targets]
    outcomes, only = expected_outcomes(start, targets), options.features or None
    table = table_with(start, data, targets, outcomes, only, options, columns, note)
    own = {target.name for target in start.targets}
    features = [it for it in feature_columns(table, targets, options) if it not in own]
    features, options = directed(start, features, options)
    table, kept, options = with_rows_repeated(table, targets, features, options, note)
    examples = examples_for(start, table, targets, options, note)
    categorical = [*options.categorical, *category_names(start)]
    training = training_from(examples, kept, evolve(options, categorical=categorical), note)

    seeds = _seeds(start, reach(start, examples.table))
    _note_unreached(start, seeds, note)
    if not seeds:
        return start
    if options.max_leaves is not None:
        options = evolve(options, max_leaves=options.max_leaves - len(leaves(start)) + len(seeds))
    sketch = sketched(training, start, seeds, options, columns, note, on_progress)
    fillings = dict(zip(seeds, nodes_from(training, sketch), strict=True))
    if options.validation is not None and options.prune is not None:
        bare = Tree(start.root, (*training.targets, *input_declarations(start)))
        declared = with_root(bare, index_of(start).with_nodes(fillings), training)
        fillings = validated(evolve(declared, root=start.root), fillings, options, columns, note)
    root = with_fillings(start, fillings, training)
    tree = with_root(with_targets(start, training.targets), root, training)
    _note_new_features(start, tree, note)
    _note_asserts(tree, note)
    return tree


def _for_payoff(
    start: Tree,
    aim: Aim,
    data: Any,
    targets: Sequence[str],
    options: Options,
    columns: Sequence[str] | None,
    note: OnNote,
) -> Tree:
    refuse_other_aims(options, _FOR_TREES)
    (outcome,) = named_targets(start, targets or None)
    names, expected = [outcome.name], {outcome.name: target_input(outcome, closed=True)}
    table = table_with(
        start, data, names, expected, options.features or None, options, columns, note
    )
    features = [it for it in feature_columns(table, names, options) if it != start.targets[0].name]
    rows = AllRows.of(table, outcome, options)
    listed = evolve(options, categorical=[*options.categorical, *category_names(start)])
    training = training_from(rows.for_features(), features, listed, note)
    seeds = _seeds(start, reach(start, rows.table))
    holes = {at: seed.rows for at, seed in seeds.items() if rows.known[seed.rows].any()}
    _note_unreached(start, holes, note, "row with an outcome")
    if not holes:
        return start
    tree = Holes(start, holes, rows, training, aim, options).filled(note)
    _note_new_features(start, tree, note)
    _note_asserts(tree, note)
    remedy = "no filling of the holes that was found keeps it. `rulewood update` edits the rest"
    for remark in (
        *unknown_rows_notes(rows),
        *standing_notes(tree, None, ledger_of(tree, rows), remedy),
    ):
        note(remark)
    return tree


def _refuse_unfillable(start: Tree, options: Options) -> None:
    ends = leaves(start)
    if not any(isinstance(end, Hole) for end in ends):
        raise RulewoodError(
            f"the rules in {spelt('start')} have no `?`, so there is nothing to learn. Write `?` "
            "in place of a decision, or use `rulewood update` (rw.update) to revise them all."
        )
    sizes = {"max_leaves": len(ends), "max_depth": depth(start.root)}
    for option, size in sizes.items():
        if (limit := getattr(options, option)) is not None and limit < size:
            has = f"{size:,} leaves" if option == "max_leaves" else f"depth {size:,}"
            raise RulewoodError(
                f"{spelt(option, limit)} applies to the whole tree, and the rules in "
                f"{spelt('start')} have {has} already. Give {size} or more."
            )


def _seeds(start: Tree, reached: Any) -> dict[int, Seed]:
    """A seed for each hole that has rows, by its number in the index."""
    index = index_of(start)
    order = np.argsort(reached, kind="stable").astype(np.uint32)
    groups = np.split(order, np.bincount(reached, minlength=len(index.leaves)).cumsum()[:-1])
    return {
        at: Seed(rows, depth=index.depths[at])
        for at, rows in zip(index.leaves, groups, strict=True)
        if isinstance(index.nodes[at], Hole) and len(rows)
    }


def _note_unreached(start: Tree, seeds: Container[int], note: OnNote, row: str = "row") -> None:
    index = index_of(start)
    for at in index.leaves:
        if isinstance(index.nodes[at], Hole) and at not in seeds:
            printed = located(start)
            line = line_of(printed, index_of(printed).nodes[at].span)
            message = f"no {row} reaches the `?` on line {line}, so it stays a hole"
            remedy = "write its decision yourself, or give rows that reach it"
            note(Note("unreached-hole", f"{message}; {remedy}", important=True, details=line))


def _note_new_features(start: Tree, tree: Tree, note: OnNote) -> None:
    if start.features and (
        new := [it.name for it in tree.features if it.name not in schema_of(start).inputs]
    ):
        message = f"declared {listing(f'`{name}`' for name in new)}, which the new rules test"
        remedy = f"{spelt('features')} and {spelt('ignore')} limit the columns"
        note(Note("new-features", f"{message}; {remedy}", details=tuple(new)))


def _note_asserts(tree: Tree, note: OnNote) -> None:
    for verdict in assert_verdicts(tree):
        claim = f"`{declaration_text(verdict.claim)}`"
        if verdict.status == "failed" and isinstance(verdict.leaf, Leaf):
            example = example_text(verdict.example or {})
            message = (
                f"the filled rules break {claim}: {example or 'every input'} gets "
                f"{outcome_text(verdict.leaf)}. Write a rule for such inputs above the `?`"
            )
            note(Note("assert-failed", message, important=True, details=verdict))
        elif verdict.status in ("failed", "unproved") and verdict.doubt != "hole":
            message = f"could not prove {claim} of the filled rules; `rulewood check` says why"
            note(Note("unproved", message, important=True, details=verdict))
