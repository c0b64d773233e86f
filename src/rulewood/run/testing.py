"""Running tables of examples against the rules."""

from collections.abc import Iterator, Sequence
from math import isclose
from typing import Any

import numpy as np
from attrs import evolve

from rulewood.errors import RulewoodError, did_you_mean
from rulewood.notes import OnNote
from rulewood.run.case_results import CaseResults, Mismatch
from rulewood.run.cells import plain, shown
from rulewood.run.explain import explain
from rulewood.run.inputs import cell, loaded, validated
from rulewood.run.output_types import output_types
from rulewood.run.predict import Decisions, decide
from rulewood.run.rules import rules_of
from rulewood.table.columns import Column, Table
from rulewood.text.mistakes import require_runnable
from rulewood.tree.declarations import Target
from rulewood.tree.nodes import Node, Tree, as_tree
from rulewood.tree.schema import Input, schema_of
from rulewood.tree.values import kind_of, set_key, value_key

RULE_COLUMN = "rule"
_MOST_EXPLAINED = 100
_LAST_DIGITS = 1e-14  # a spreadsheet keeps fifteen


def test(
    tree: Tree | Node,
    *tables: Any,
    target: str | Sequence[str] | None = None,
    tolerance: float = 0,
    columns: Sequence[str] | None = None,
    on_note: OnNote | None = None,
) -> CaseResults:
    """Compare the decisions that tables of cases expect with those of the rules.

    The expected decision is in the target's column, or in `target`; a blank expects a missing one.
    A column `rule` may name the rule as well. Numbers may be off by `tolerance`.
    """
    tree = as_tree(tree)
    require_runnable(tree)
    if not tables:
        raise RulewoodError("there are no cases. Give a table, such as the one from rw.cases.")
    if not tolerance >= 0:
        raise RulewoodError(f"the tolerance is {tolerance}. Give a distance of 0 or more.")
    targets, choices = schema_of(tree).targets, expected_columns(tree, target)
    typed = {RULE_COLUMN: Input(RULE_COLUMN, "text", listed=_rule_names(tree))}
    for declared, names in zip(targets, choices, strict=True):
        kind = kind_of(declared.classes[0]) if declared.classes else "number"
        typed |= {name: Input(name, kind, listed=declared.classes or ()) for name in names}
    count, mismatches, reached = 0, list[Mismatch](), set[int]()
    for data in tables:
        table = loaded(tree, data, typed, typed, columns=columns, on_note=on_note)
        table = validated(tree, _unescaped(table, {**typed, **schema_of(tree).inputs}))
        if not table.height:
            raise RulewoodError("a table has no cases. Add rows, or start from `rulewood cases`.")
        decisions = decide(tree, table)
        expected = [_expected(table, names) for names in choices]
        mismatches += _mismatches(decisions, expected, tolerance, _MOST_EXPLAINED - len(mismatches))
        count += table.height
        reached.update(np.unique(decisions.leaves).tolist())
    unreached = [rule.label for at, rule in enumerate(rules_of(tree)) if at not in reached]
    return CaseResults(count, tuple(mismatches), tuple(unreached), passed=not mismatches)


test.__test__ = False  # type: ignore[attr-defined]  # or pytest runs it wherever it is imported


def expected_columns(tree: Tree, given: str | Sequence[str] | None = None) -> list[list[str]]:
    """For each target, the names that its column of expected decisions may have, the best first."""
    schema = schema_of(tree)
    if given is not None:
        names = [given] if isinstance(given, str) else given
        if len(names) != len(schema.targets):
            raise RulewoodError(f"name one column for each target: {len(schema.targets)} in all.")
        return [[name] for name in names]
    general = ["expected", "decision"] if len(schema.targets) == 1 else []
    return [
        [name for name in (target.name, *general, output.name) if name not in schema.inputs]
        for target, output in zip(schema.targets, output_types(tree), strict=True)
    ]


def _rule_names(tree: Tree) -> tuple[str, ...]:
    return tuple([rule.leaf.name for rule in rules_of(tree) if rule.leaf.name is not None])


def _unescaped(table: Table, inputs: dict[str, Input]) -> Table:
    """Without the `'` that CSV results put before a value like `+ve`, against spreadsheets."""

    def restored(column: Column) -> Column:
        listed = inputs[column.name].listed
        plainly = {f"'{it}": it for it in listed if isinstance(it, str) and f"'{it}" not in listed}
        if plainly.keys().isdisjoint(column.levels):
            return column
        meant = [plainly.get(level, level) for level in column.levels]  # type: ignore[arg-type]
        codes = {level: code for code, level in enumerate(dict.fromkeys(meant))}
        values = np.array([*map(codes.get, meant), -1], np.int32)[column.values]
        return evolve(column, values=values, levels=tuple(codes))

    return evolve(table, columns={name: restored(it) for name, it in table.columns.items()})


def _expected(table: Table, names: Sequence[str]) -> list[Any]:
    for name in names:
        if name in table.columns:
            return _cells(table.columns[name])
    wanted = names[0] if names else "expected"
    raise RulewoodError(
        f"the cases have no column `{wanted}` of expected decisions."
        f"{did_you_mean(wanted, table.names or ())} Add it, or name one with --target (target=)."
    )


def _cells(column: Column) -> list[Any]:
    _, firsts, codes = np.unique(column.values, return_index=True, return_inverse=True)
    if column.gaps is not None and column.gaps.any():
        return [cell(column, row) for row in range(len(codes))]
    distinct = [cell(column, row) for row in firsts]
    return [distinct[code] for code in codes.tolist()]


def _mismatches(
    decisions: Decisions, expected: list[list[Any]], tolerance: float, explained: int
) -> Iterator[Mismatch]:
    tree, table = decisions.tree, decisions.table
    schema, labels = schema_of(tree), decisions.rules
    names_rules = RULE_COLUMN in table.columns and RULE_COLUMN not in schema.kinds
    rules = _cells(table.columns[RULE_COLUMN]) if names_rules else [None] * table.height
    got = zip(*(map(plain, column.tolist()) for column in decisions.predictions), strict=True)
    for at, (wanted, given) in enumerate(zip(zip(*expected, strict=True), got, strict=True)):
        rule = None if rules[at] is None else str(rules[at])
        triples = zip(schema.targets, wanted, given, strict=True)
        if rule in (None, labels[at]) and all(_agree(*triple, tolerance) for triple in triples):
            continue
        row = {it: cell(table.columns[it], at) for it in schema.inputs if it in table.columns}
        explained -= 1
        explanation = explain(tree, row) if explained >= 0 else None
        asked, answer = (wanted, given) if wanted[1:] else (wanted[0], given[0])
        remark = " ".join(filter(None, map(_no_class, schema.targets, wanted))) or None
        yield Mismatch(table.place(at), row, asked, answer, rule, labels[at], explanation, remark)


def _no_class(target: Target, wanted: Any) -> str | None:
    if wanted is None or target.classes is None or value_key(wanted) in set_key(target.classes):
        return None
    hint = did_you_mean(str(wanted), map(str, target.classes))
    return f"{shown(wanted)} is no class of `{target.name}`.{hint}"


def _agree(target: Target, wanted: Any, given: Any, tolerance: float) -> bool:
    if target.classes is None and {type(wanted), type(given)} <= {int, float}:
        room = tolerance + _LAST_DIGITS * abs(given)
        return isclose(wanted, given, rel_tol=0, abs_tol=room)
    return value_key(wanted) == value_key(given)
