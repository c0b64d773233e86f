"""What pruning a finished tree goes by: its counts, its data, and rows that were held out."""

from collections.abc import Container
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve

from rulewood.errors import RulewoodError
from rulewood.learning.data.targets import refuse_options_of_another_task
from rulewood.learning.data.weights import (
    held_out_rows,
    require_usable_weights,
    weight_of_a_row,
    weighty,
)
from rulewood.learning.grow.totals import Totals, is_regression
from rulewood.learning.kernels.arrays import FIRST
from rulewood.learning.objectives import is_for_risk
from rulewood.learning.options import (
    Options,
    spelt,
)
from rulewood.learning.prune.choosing import Prunable
from rulewood.learning.prune.for_payoff import Purpose
from rulewood.learning.prune.new_leaves import pinned_splits
from rulewood.learning.prune.tree_totals import node_decisions, totals_from_counts, totals_from_rows
from rulewood.learning.purpose.aim import Aim, aim_of, refuse_other_aims
from rulewood.learning.purpose.rows import AllRows
from rulewood.notes import OnNote
from rulewood.run.labelled import Labelled, labelled
from rulewood.run.purpose import every_row
from rulewood.run.recount import recount
from rulewood.text.mistakes import require_runnable
from rulewood.tree.index import index_of
from rulewood.tree.nodes import Tree, decided_leaves
from rulewood.tree.schema import schema_of


class Evidence(NamedTuple):
    """The tree with any fresh counts, what is known of its nodes, and the training rows."""

    tree: Tree
    known: Prunable
    rows: Labelled | None
    purpose: Purpose | None = None


def evidence_for(
    tree: Tree,
    options: Options,
    data: Any,
    target: Any,
    columns: Any,
    note: OnNote,
    kept: Container[int] = (),
) -> Evidence:
    """`kept` numbers the splits that must stay."""
    require_runnable(tree, holes=True)
    rows = whole = None
    if aim := aim_of(tree):
        refuse_other_aims(options, "objective criterion folds")
        if data is not None:
            whole = data = every_row(tree, data, target, options.weight, columns, note)
        elif options.validation is not None:
            whole = every_row(tree, options.validation, target, options.weight, columns, note)
            options = evolve(options, validation=whole)
    if data is not None:
        rows = labelled(
            tree, data, target=target, weight=options.weight, columns=columns, on_note=note
        )
        rows = weighty(rows)
    held_out, counts = None, [leaf.counts for leaf in decided_leaves(tree)]
    if options.validation is not None:
        # Without counts the held-out rows decide the new leaves, so their classes must be declared.
        scored_only = rows is None and all(counts) and any(map(any, counts))
        held_out = held_out_rows(tree, options, target, columns, note, new_classes=scored_only)
    elif rows is None and options.weight is not None:
        raise RulewoodError(
            f"{spelt('weight')} names a column of the data, but no data was given. Leave it out: "
            "the counts are weighted already."
        )
    given = rows or held_out
    targets = given.targets if given else schema_of(tree).counted
    task = "regression" if is_regression(targets) else "classification"
    refuse_options_of_another_task(task, targets[0].name, options)
    tested = None if held_out is None else totals_from_rows(tree, held_out)
    if rows is None:
        counted = totals_from_counts(tree, targets) if all(counts) else None
        totals, unit = _without_data(counted, tested, options), 1.0
    else:
        require_usable_weights(rows)
        totals, unit = totals_from_rows(tree, rows), weight_of_a_row(rows.row_weights)
        if any(counts):
            tree = recount(tree, rows.table, target=target, weight=options.weight)
    index = index_of(tree)
    parents, pins = np.array(index.parents), pinned_splits(index, kept)
    if aim is None:
        risk = is_for_risk(options.objective, tree.root, targets, totals.tallies[0])
        decided = node_decisions(index, totals)
        return Evidence(tree, Prunable(parents, totals, decided, tested, pins, unit, risk), rows)
    _require_true_rows(tree, aim)
    every = None if whole is None else AllRows.of(whole, targets[0], options)
    purpose = Purpose(tree, aim, totals.tallies[:, FIRST:], every)
    plain = Prunable(parents, totals, totals.decisions(parents), tested, pins, unit)
    return Evidence(tree, purpose.applied(plain), rows, purpose)


def _without_data(counted: Totals | None, tested: Totals | None, options: Options) -> Totals:
    if counted is not None and counted.weights[0] > 0:
        return counted
    if tested is not None and options.prune == "reduced-error":
        return tested
    raise RulewoodError(
        "pruning needs counts at every leaf, such as `Y [N: 1, Y: 5]`, and these rules lack "
        "them. Give data to count: rulewood prune RULES DATA (in Python, data=)."
    )


def _require_true_rows(tree: Tree, aim: Aim) -> None:
    if not tree.outcome and aim.outcome.weights:
        raise RulewoodError(
            "a budget counts true rows, and these counts carry class weights. To prune, say what "
            "each decision earns with `outcome` and `payoff` lines, in place of `weighted […]`."
        )
