"""What an update works with: the rows, the targets, and the features that new tests may use."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve

from rulewood.errors import RulewoodError
from rulewood.learning.data.classes import MOST_CLASSES
from rulewood.learning.data.training import Training, training_from
from rulewood.learning.data.variables import has_few_whole_values, looks_like_row_id, variable_of
from rulewood.learning.existing_tree import category_names, require_shared_classes, table_with
from rulewood.learning.grow.totals import is_regression
from rulewood.learning.kernels.engine import engine_for
from rulewood.learning.options import Options, names, spelt
from rulewood.notes import Note, OnNote
from rulewood.run.engine.calculating import formulas_of
from rulewood.run.engine.routing import reach
from rulewood.run.labelled import Labelled, named_targets, target_input, with_outcomes
from rulewood.table.columns import Table
from rulewood.text.printer import name_text
from rulewood.tree.declarations import Target
from rulewood.tree.nodes import Tree, decided_leaves
from rulewood.tree.parts import refs_in
from rulewood.tree.values import distinct_literals, sort_key

_TREES_GROWN = 30  # about as much work as an update is


class Request(NamedTuple):
    """The options that name columns."""

    target: Any
    weight: str | None
    every_column: bool
    added: tuple[str, ...]
    ignored: tuple[str, ...]

    @classmethod
    def of(cls, target: Any, weight: Any, add_features: Any, ignore: Any) -> "Request":
        is_flag = isinstance(add_features, bool | np.bool_)
        added, ignored = () if is_flag else names(add_features), names(ignore)
        for name in set(added) & set(ignored):
            raise RulewoodError(
                f"`{name}` is in both {spelt('ignore')} and {spelt('add_features')}. "
                "Take it out of one."
            )
        weight = None if weight is None else str(weight)
        return cls(target, weight, is_flag and bool(add_features), added, ignored)


class Inputs(NamedTuple):
    """With the rows and a tree, this decides every edit.

    `wanted` are used though they look like row ids."""

    targets: tuple[Target, ...]
    features: tuple[str, ...]
    wanted: tuple[str, ...]
    categorical: tuple[str, ...]


def requested_table(
    tree: Tree, data: Any, request: Request, columns: Sequence[str] | None, note: OnNote
) -> Table:
    """The columns that an update may use, with every `let` that can be worked out."""
    is_regression(targets := named_targets(tree, request.target))  # which refuses a mix
    outcomes = {it.name: target_input(it, closed=bool(tree.targets)) for it in targets}
    only = None if request.every_column else request.added
    options = Options(weight=request.weight, ignore=request.ignored)
    table = table_with(tree, data, list(outcomes), outcomes, only, options, columns, note)
    if not tree.targets:
        require_shared_classes(tree, table, list(outcomes))
    for option, named in ("add_features", request.added), ("ignore", request.ignored):
        for name in named:
            if name not in table.names:
                table.column(name, f"column, named in {spelt(option)}, called")
            if option == "add_features" and name in [it.name for it in (*targets, *tree.targets)]:
                raise RulewoodError(f"`{name}` is the target, so it cannot be in {spelt(option)}.")
    return table


def at_fixed_leaves(tree: Tree, rows: Labelled) -> Labelled:
    """The rows that an edit may concern. A formula or a missing decision keeps all its inputs."""
    fixed = np.array([leaf.is_fixed for leaf in decided_leaves(tree)])
    if fixed.all():
        return rows
    kept = fixed[reach(tree, rows.table)]
    outcomes = tuple([own[kept] for own in rows.outcomes])
    weights = {"weights": rows.weights[kept], "row_weights": rows.row_weights[kept]}
    return evolve(rows, table=rows.table.take(kept), outcomes=outcomes, **weights)


def inputs_for(tree: Tree, rows: Labelled, request: Request) -> Inputs:
    """Only what the tree declares or tests is used, unless more was asked for."""
    own = {ref.name for ref in refs_in(tree.root)}
    own |= {it.name for it in tree.features + tree.lets} | set(request.added)
    barred = {it.name for it in (*rows.targets, *tree.targets)} | set(request.ignored)
    allowed = own | (set(rows.table.columns) - {request.weight} if request.every_column else set())
    allowed -= barred
    features = tuple([name for name in rows.table.columns if name in allowed])
    mine = [rows.table.columns[name] for name in features if name in own]
    ids = [it.name for it in mine if looks_like_row_id(variable_of(it, False))]
    listed = set(category_names(tree))
    categorical = [it.name for it in mine if it.name in listed and not (it.levels or it.order)]
    return Inputs(_targets(tree, rows), features, tuple(ids), tuple(categorical))


def _targets(tree: Tree, rows: Labelled) -> tuple[Target, ...]:
    """Without a declaration, classes are sorted, and decisions such as 0 and 1 stay as they are."""
    if tree.targets or formulas_of(tree).results:
        return rows.targets
    decided = [leaf.values for leaf in decided_leaves(tree) if leaf.is_fixed]
    targets = []
    for place, (target, outcomes) in enumerate(zip(rows.targets, rows.outcomes, strict=True)):
        own, column = [values[place] for values in decided], rows.table.columns[target.name]
        if target.classes is not None:
            seen = [target.classes[code] for code in np.unique(outcomes)]
        elif has_few_whole_values(column) and np.isin(np.array(own, float), outcomes).all():
            seen = np.unique(outcomes).tolist()
        else:
            return rows.targets
        targets.append(Target(target.name, sorted(distinct_literals([*own, *seen]), key=sort_key)))
    return tuple(targets)


def prepared(inputs: Inputs, rows: Labelled, note: OnNote) -> tuple[Labelled, Training]:
    """The rows in the learner's terms. Only the ratios of their weights are kept."""
    for target, written in zip(inputs.targets, rows.targets, strict=True):
        if len(target.classes or ()) > MOST_CLASSES:
            raise RulewoodError(
                f"the target `{target.name}` has {len(target.classes or ()):,} classes, and the "
                f"limit is {MOST_CLASSES:,}. Check that it is the right column, or group them."
            )
        if target.classes is not None and written.classes is None:
            message = f"`{target.name}` holds a few whole numbers, so they are taken as classes"
            remedy = f"`target {name_text(target.name)}: number` would let decisions be means"
            note(Note("task", f"{message}; {remedy}", details="classification"))
    if inputs.targets != rows.targets:
        outcomes = with_outcomes(rows.table, inputs.targets, None, note).outcomes
        rows = evolve(rows, targets=inputs.targets, outcomes=outcomes)
    weights = rows.weights / rows.weights.max()
    rows = evolve(rows, weights=weights, row_weights=rows.row_weights / rows.row_weights.max())
    options = Options(features=inputs.wanted, categorical=inputs.categorical, prune="none")
    alike = evolve(rows, row_weights=np.ones(len(weights)))
    training = training_from(alike, inputs.features, options, lambda it: note(_reworded(it)))
    engine = engine_for(training.height * len(training.variables), _TREES_GROWN)
    return rows, evolve(training, engine=engine)


def _reworded(note: Note) -> Note:
    return evolve(note, message=note.message.replace(spelt("features"), spelt("add_features")))
