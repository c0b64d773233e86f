"""A small table of inputs and decisions that pins a tree down."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from rulewood.errors import RulewoodError, counted, listing
from rulewood.notes import Note, OnNote, notifier
from rulewood.reason.cases.search import telling_inputs
from rulewood.run.one import predict_one, reach_one
from rulewood.run.rules import rules_of
from rulewood.run.testing import RULE_COLUMN, expected_columns
from rulewood.table.sheet import frame_of
from rulewood.text.mistakes import require_runnable
from rulewood.tree.nodes import Node, Tree, as_tree
from rulewood.tree.schema import schema_of
from rulewood.tree.values import is_long_code


def cases(tree: Tree | Node, *, on_note: OnNote | None = None) -> pl.DataFrame:
    """A frame of inputs, their decisions and, if any rule has a name, `rule`, which passes `test`.

    It reaches every rule, both sides of every limit, each part of an `and` or an `or` on its own,
    and missing values, where it can with inputs whose decision then depends on just that.
    """
    tree = as_tree(tree)
    require_runnable(tree)
    schema, rules, found = schema_of(tree), rules_of(tree), telling_inputs(tree)
    names = [name for name, it in schema.inputs.items() if it.used]
    # A column of floats rounds whole numbers beyond 2^53, so decide on what the table will hold.
    columns = {name: _series(name, [row[name] for row in found]).to_list() for name in names}
    rows = [{name: columns[name][at] for name in names} for at in range(len(found))]
    reached = [reach_one(tree, row) for row in rows]
    decisions = [it if isinstance(it := predict_one(tree, row), tuple) else (it,) for row in rows]
    for at, headings in enumerate(expected_columns(tree)):
        if not headings:
            raise RulewoodError("a feature has the decision's name. Declare a `target`.")
        columns[headings[0]] = [decision[at] for decision in decisions]
    if any(rule.leaf.name for rule in rules) and RULE_COLUMN not in (*columns, *schema.inputs):
        columns[RULE_COLUMN] = [rules[at].leaf.name for at in reached]
    if left := [rules[at].label for at in sorted(set(range(len(rules))).difference(reached))]:
        message = (
            f"found no input for {counted(len(left), 'rule')}: {listing(left)}. "
            "`rulewood check` says why."
        )
        notifier(on_note)(Note("unreached-rules", message, important=True))
    return frame_of(_exact_series(name, values) for name, values in columns.items())


def _exact_series(name: str, values: Sequence[Any]) -> pl.Series:
    """Text, for classes that no type of number holds all of."""
    series = _series(name, values)
    if series.dtype == pl.Float64 and any(map(is_long_code, values)):
        return pl.Series(name, [it if it is None else str(it) for it in values], pl.String)
    return series


def _series(name: str, values: Sequence[Any]) -> pl.Series:
    present = [value for value in values if value is not None]
    if not present or type(present[0]) not in (int, float):
        return pl.Series(name, values, None if present else pl.String)
    if all(value % 1 == 0 and abs(value) < 2**63 for value in present):
        return pl.Series(name, [it if it is None else int(it) for it in values], pl.Int64)
    return pl.Series(name, [it if it is None else float(it) for it in values], pl.Float64)
