"""Learning within an existing tree: the features it offers, and the declarations it then needs."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from attrs import evolve

from rulewood.errors import RulewoodError
from rulewood.learning.data.orders import with_orders
from rulewood.learning.data.training import Training
from rulewood.learning.data.variables import FEW_VALUES, has_few_whole_values
from rulewood.learning.grow.to_nodes import declarations_of
from rulewood.learning.options import Options, spelt
from rulewood.learning.undeclared_purpose import refuse_other_outcomes
from rulewood.notes import OnNote
from rulewood.reason.simplify.dead_branches import without_newly_dead
from rulewood.reason.solver.descent import path_to
from rulewood.reason.solver.space import Space
from rulewood.run.inputs import table_for
from rulewood.run.labelled import require_counted, with_outcomes
from rulewood.run.let_columns import with_lets
from rulewood.table.columns import Table
from rulewood.table.loading import load_table
from rulewood.text.printer import name_text
from rulewood.tree.conditions import Compare, In, is_ordering, literals_in
from rulewood.tree.declarations import Choice, Declaration, Feature, Range, Target
from rulewood.tree.index import index_of
from rulewood.tree.nodes import Match, Node, Tree
from rulewood.tree.parts import plain_tests
from rulewood.tree.schema import Input, schema_of
from rulewood.tree.uniting import with_declarations
from rulewood.tree.values import distinct_literals, set_key
from rulewood.tree.walks import rewrite, with_comments


def table_with(
    tree: Tree,
    data: Any,
    targets: Sequence[str],
    outcomes: Mapping[str, Input],
    only: Sequence[str] | None,
    options: Options,
    columns: Sequence[str] | None,
    note: OnNote,
) -> Table:
    """The rows that have every target, with what the tree needs and `only` some other columns.

    `outcomes` says what the targets' columns must hold, where that is known. For rules with an
    outcome or a budget, the other rows stay too.
    """
    inputs = schema_of(tree).inputs
    for name in targets:
        if name in inputs and inputs[name].used:
            raise RulewoodError(
                f"the rules test `{name}`, so it cannot be their target. "
                f"Name the column of outcomes with {spelt('target')}."
            )
    needed = [*targets, *options.amounts, *inputs]
    every_row = bool(tree.outcome or tree.budgets)
    table = load_table(
        data,
        columns=columns,
        inputs={**inputs, **outcomes},
        only=None
        if only is None
        else [*needed, *only, *options.ordered, *options.rises, *options.falls],
        skip=[name for name in options.ignore if name not in needed],
        categorical=options.categorical,
        targets=targets,
        every_row=every_row,
        on_note=note,
    )
    if not table.height:
        raise RulewoodError("the data has no rows. Give rows whose outcome is known.")
    for name in targets:
        table.column(name, "target column")
    try:
        for expected in outcomes.values():
            require_counted(tree, table, expected)
    except RulewoodError:
        require_shared_classes(tree, table, targets)
        raise
    # A row without a target need not be a valid input, so it goes before the rest is checked.
    if not every_row and any(table.columns[name].missing().any() for name in targets):
        table = with_outcomes(table, [Target(name) for name in targets], None, note).table
    return _with_declared_orders(
        tree, _with_lets(tree, with_orders(table, options)), targets, options
    )


def _with_declared_orders(
    tree: Tree, table: Table, targets: Sequence[str], options: Options
) -> Table:
    """The rules' own columns have their order or none. Another may, if it will be declared."""
    schema, columns = schema_of(tree), dict(table.columns)
    for name, column in table.columns.items():
        if column.kind not in ("text", "boolean") or name in targets:
            continue
        if (declared := schema.order_of(name)) is not None:
            columns[name] = evolve(column, order=declared.values, is_ordered=True)
        elif name in schema.kinds or not declares_features(tree):
            columns[name] = evolve(column, is_ordered=False)
        order = columns[name].order if columns[name].is_ordered else None
        asked = name in (*options.ordered, *options.rises, *options.falls)
        if asked and (order is None or (options.ordered.get(name) and order != column.order)):
            raise RulewoodError(
                f"the rules decide whether `{name}` has an order, and which. Declare it there, "
                f"as in `feature {name_text(name)}: {{low < high}}`."
            )
    return evolve(table, columns=columns)


def declares_features(tree: Tree) -> bool:
    """A tree that has a target and no inputs yet is taken to."""
    return bool(tree.features or (tree.targets and not schema_of(tree).inputs))


def require_shared_classes(tree: Tree, table: Table, targets: Sequence[str]) -> None:
    """Refuse a column of a few outcomes, such as good and bad, of which the rules decide none."""
    column, classes = table.columns[targets[0]], schema_of(tree).targets[0].classes
    few = 0 < len(column.levels) <= FEW_VALUES or has_few_whole_values(column)
    if len(targets) == 1 and classes and few and tree.outcome is None:
        rows = with_outcomes(table, [Target(targets[0], ())], None, lambda _: None)
        refuse_other_outcomes(tree, evolve(rows, table=_with_lets(tree, rows.table)))


def _with_lets(tree: Tree, table: Table) -> Table:
    """The table, checked against the tree, with a column for each `let` whose operands it has."""
    table = with_lets(tree, table_for(tree, table, extra=True))
    # A number that the rules take as a number is one, even if the frame keeps it as a category.
    ordered = _ordered_names(tree) & set(table.columns)
    plain = {name: evolve(table.columns[name], order=None, is_ordered=False) for name in ordered}
    names = tuple(dict.fromkeys([*table.names, *table.columns]))
    return evolve(table, columns={**table.columns, **plain}, names=names)


def _ordered_names(tree: Tree) -> set[str]:
    return {it.name for it in tree.features if isinstance(it.domain, Range)} | {
        test.feature for test in plain_tests(tree.root) if is_ordering(test)
    }


def input_declarations(tree: Tree) -> list[Declaration]:
    """What other rules need, for names to mean what they do in a tree."""
    return [*tree.features, *tree.sets, *tree.lets]


def category_names(tree: Tree) -> list[str]:
    """The features that the tree treats as categories, though they may be numbers or dates."""
    listed = {test.feature for test in plain_tests(tree.root) if isinstance(test, In)}
    listed |= {it.name for it in tree.features if isinstance(it.domain, Choice)}
    return sorted(listed - _ordered_names(tree))


def space_with(tree: Tree, training: Training) -> Space:
    """The space of the tree's inputs, and of the features that learning may add."""
    inputs, lets = dict(schema_of(tree).inputs), {let.name for let in tree.lets}
    for variable in training.variables:
        known = inputs.get(variable.name, Input(variable.name, None))
        if variable.name not in lets:
            inputs[variable.name] = evolve(known, kind=known.kind or variable.column.kind)
    return Space({name: [described] for name, described in inputs.items()}, tree.sets + tree.lets)


def with_fillings(start: Tree, fillings: dict[int, Node], training: Training) -> Node:
    """The root with subtrees in some holes, less the branches that the tests above shut off."""
    index, space = index_of(start), space_with(start, training)
    ends = {at: index.nodes[at] for at in fillings}
    for at, filling in fillings.items():
        live = without_newly_dead(path_to(space, index, at), filling, ends[at])
        ends[at] = with_comments(rewrite(live, partial(_open_ended, start)), ends[at].comments)
    return index.with_nodes(ends)


def _open_ended(start: Tree, node: Node) -> Node:
    """Where declared values had no rows, they take a plain `else`, and no `case d or else`."""
    if not isinstance(node, Match) or (known := schema_of(start).inputs.get(node.feature)) is None:
        return node
    listed = set_key(value for arm in node.arms for value in arm.values)
    domain = known.domain
    if not isinstance(domain, Choice) or domain.open or set_key(domain.values) <= listed:
        return node
    return evolve(node, default=evolve(node.default, values=()))


def with_root(tree: Tree, root: Node, training: Training) -> Tree:
    """The tree with other rules, declaring what they newly test if it declares features at all."""
    changed = evolve(tree, root=root)
    if not declares_features(tree):
        return changed
    tested: dict[str, set[object]] = {}
    for test in plain_tests(root):
        listed = isinstance(test, In) or (isinstance(test, Compare) and test.op in ("==", "!="))
        tested.setdefault(test.feature, set()).update(set_key(literals_in(test) if listed else ()))
    used = [at for at, it in enumerate(training.variables) if it.name in tested]
    learned = {it.name: it for it in declarations_of(training, np.array(used, int))}
    kept = [
        _widened(item, tested[item.name], learned[item.name])
        if isinstance(item, Feature) and item.name in learned
        else item
        for item in tree.declarations
    ]
    declared = {it.name for it in tree.features + tree.lets}
    new = [feature for name, feature in learned.items() if name not in declared]
    return evolve(changed, declarations=with_declarations(kept, new))


def _widened(feature: Feature, tested: set[object], learned: Feature) -> Feature:
    """An open set must list the values that are tested, so it takes in those of the data."""
    domain = feature.domain
    if not (isinstance(domain, Choice) and domain.open) or tested <= set_key(domain.values):
        return feature
    if domain.ordered:  # a new value would need a place
        return feature
    seen = (
        learned.domain.values if isinstance(learned.domain, Choice) else distinct_literals(tested)
    )
    return evolve(feature, domain=Choice((*domain.values, *seen), open=True))
