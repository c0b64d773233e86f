"""The tallies of a table in memory, which may be one batch of a file."""

from collections.abc import Sequence
from math import isnan
from typing import Any, assert_never

import numpy as np
from numpy.typing import NDArray

from rulewood.errors import RulewoodError
from rulewood.run.engine.blend import blends
from rulewood.run.engine.calculating import formulas_of
from rulewood.run.engine.routing import answer
from rulewood.run.inputs import checked_column, validated
from rulewood.run.labelled import refuse_any, usable_weights
from rulewood.run.predict import Decisions, decide
from rulewood.run.sums import Floats, mean_sizes, moments
from rulewood.run.tallying.questions import (
    MARGIN,
    Decided,
    Flag,
    Held,
    Key,
    Moved,
    Number,
    Question,
    Reached,
)
from rulewood.run.tallying.tallies import (
    Cells,
    Coded,
    Spread,
    Tallies,
    cells_of,
    coded_column,
    knowns,
    merged,
)
from rulewood.table.columns import Column, Table, empty_column
from rulewood.tree.index import index_of
from rulewood.tree.nodes import Tree, leaves
from rulewood.tree.values import literal


def table_tallies(tables: Sequence[Table], question: Question) -> Tallies:
    """`tables` is the same rows as each of the question's trees reads them, or one for all."""
    require_columns(tables[-1].names or tuple(tables[-1].columns), question)
    left_out = 0
    if question.only_with:
        lacking = np.logical_and.reduce(
            [tables[0].columns[n].missing() for n in question.only_with]
        )
        if left_out := int(lacking.sum()):
            tables = [table.take(~lacking) for table in tables]
    tables = [*tables] * max(len(question.trees) // len(tables), 1)
    tables[: len(question.trees)] = map(validated, question.trees, tables)
    table = tables[-1]
    for expected in question.checked:
        if expected.name in table.columns:
            checked_column(table, expected)
    question.vet(table)
    rows = _Rows(question, tables)
    keys = {key: merged(key, rows.coded(key)) for key in question.keys}
    numbers = {number: rows.numbers(number) for number in question.numbers}
    known = [~np.isnan(values) for values in numbers.values()]
    cells = cells_of([*keys.values(), *knowns(known)], table.height)
    weights = None if question.weight is None else usable_weights(table, question.weight)
    weight = squares = cells.rows.astype(float)
    if weights is not None:
        with np.errstate(over="ignore"):
            weight, squares = cells.sum(weights), cells.sum(weights * weights)
    flags = np.zeros((len(weight), len(question.flags), 2))
    for at, flag in enumerate(question.flags):
        picked = rows.flagged(flag)
        flags[:, at] = cells.sum(np.ones(len(picked)), picked)[:, None]
        if weights is not None:
            flags[:, at, 1] = cells.sum(weights[picked], picked)
    return Tallies(
        {k: it._replace(codes=c) for (k, it), c in zip(keys.items(), cells.codes, strict=False)},
        cells.rows,
        weight,
        squares,
        {
            number: _spread(cells, codes > 0, values, weights)
            for (number, values), codes in zip(
                numbers.items(), cells.codes[len(keys) :], strict=True
            )
        },
        flags,
        table.names or tuple(table.columns),
        left_out,
    )


def require_columns(names: tuple[str, ...], question: Question) -> None:
    """Refuse data that lacks a column which was asked for by name."""
    weight = {} if question.weight is None else {question.weight: "weight column"}
    for name, role in {**question.required, **weight}.items():
        try:
            if name not in names:
                Table({}, 0, names).column(name, role)
        except RulewoodError as error:
            hint = " Name one with --target (in Python, target=)." * (role == "target column")
            raise RulewoodError(f"{error}{hint}") from None


class _Rows:
    """Keys and numbers row by row, from one routing for each tree."""

    def __init__(self, question: Question, tables: Sequence[Table]) -> None:
        self._trees, self._tables = question.trees, tables
        self._decisions: dict[tuple[int, str], Decisions] = {}

    def _table(self, tree: Tree) -> Table:
        return self._tables[0 if tree is self._trees[0] else -1]

    def _column(self, name: str) -> Column:
        table = self._tables[-1]
        return table.columns.get(name) or empty_column(name, table.height)

    def _under(self, tree: Tree, missing: str = "rules") -> Decisions:
        if (way := (id(tree), missing)) not in self._decisions:
            self._decisions[way] = Decisions(tree, self._table(tree), blends(missing))
        return self._decisions[way]

    def _decided(self, key: Decided) -> NDArray[Any]:
        return self._under(key.tree, key.missing).outcomes(key.position)

    def coded(self, key: Key) -> Coded:
        match key:
            case Reached(tree):
                return Coded(range(len(index_of(tree).leaves)), self._under(tree).leaves)
            case Held(name):
                return coded_column(self._column(name))
            case Decided(tree, position):
                if position in formulas_of(tree).results:
                    return Coded([0, None], np.isnan(self._decided(key)))
                stored, codes = np.unique(self._decided(key), return_inverse=True)
                return Coded([None if isnan(it) else literal(it) for it in stored.tolist()], codes)
            case Moved():
                old, new = (
                    decide(tree, self._tables[side]).outcomes(0).astype(float)
                    for side, tree in enumerate((key.old, key.new))
                )
                margin = MARGIN * (np.abs(old) + np.abs(new)) * (old % 1 + new % 1 != 0)
                apart = np.abs(old - new) > key.distance + margin
                return Coded([False, True], apart | (np.isnan(old) != np.isnan(new)))
            case _:
                assert_never(key)

    def numbers(self, number: Number) -> Floats:
        column = self._column(number.name)
        values = column.floats() if column.kind == "number" else np.full(len(column.values), np.nan)
        refuse_any(self._tables[-1], column, np.isinf(values), "an outcome must be finite")
        return values if number.decided is None else self._decided(number.decided) - values

    def flagged(self, flag: Flag) -> NDArray[np.intp]:
        reached, table = self._under(self._trees[0]).leaves, self._tables[0]
        marks = np.array([getattr(it, "value", 0) for it in leaves(flag.test)], bool)
        if len(flag.leaves) == len(index_of(self._trees[0]).leaves):
            return np.flatnonzero(answer(flag.test, table, marks))
        rows = np.flatnonzero((reached - flag.leaves.start).view(np.uint32) < len(flag.leaves))
        return rows[answer(flag.test, table.take(rows), marks)] if len(rows) else rows


def _spread(
    cells: Cells, known: NDArray[np.bool_], values: Floats, weights: Floats | None
) -> Spread:
    """`known` is that of each cell, since rows without a number have cells of their own."""
    values = values if known.all() else np.where(np.isnan(values), 0, values)
    totals, mean, sd = moments(cells.of_row, values, weights, cells.size)
    size = mean_sizes(cells.of_row, values, weights, totals)
    return Spread(known, mean[cells.used], sd[cells.used], size[cells.used])
