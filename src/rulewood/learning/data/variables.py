"""A table's columns as candidate features."""

import math
import re
import sys
from typing import Any

import numpy as np
from attrs import evolve, frozen

from rulewood.learning.data.natural_order import natural_order
from rulewood.learning.kernels.arrays import Array
from rulewood.learning.kernels.grid import MOST_BINS, STORAGE
from rulewood.table.columns import Column
from rulewood.tree.conditions import Compare
from rulewood.tree.values import Value, sort_key

FEW_VALUES = 10
_MOST_GRADES = 60
_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|no|num|number|idx|index|key|row|rownames|uuid|unnamed: 0)\.?$)"
    r"|[a-z](Id|ID)$|编号|序号|[\u4e00-\u9fff](号|ID|id)$"
)


@frozen(eq=False)
class Variable:
    """One feature, with `values` in a form that the kernels read in place.

    A category has `levels`, sorted, and codes that count from 1, with 0 for missing.
    Numbers that float64 cannot add up safely are replaced by their places in `ranked`.
    An ordered category has `steps`, from the lowest up, and is to the kernels a number: its place
    among them. `direction` is 1 if the outcome may only rise with it, and -1 if only fall.
    """

    column: Column
    values: Array
    levels: tuple[Value, ...] = ()
    ranked: Array | None = None
    steps: tuple[Value, ...] = ()
    direction: int = 0

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def is_measure(self) -> bool:
        """Whether `values` are the column's own numbers or days, and are cut as such."""
        return self.column.kind in ("number", "date") and not self.levels and self.ranked is None

    def step_test(self, cut: float, above: bool) -> Compare:
        """The test for the steps above a cut, or for the others."""
        step = self.steps[math.floor(cut) + above]
        if self.column.kind == "boolean":
            return Compare(self.name, "==", step)
        return Compare(self.name, ">=" if above else "<=", step)


def variable_of(column: Column, categorical: bool) -> Variable:
    """A column as a category, if it is text or that was asked for, or else as a number."""
    if column.is_ordered and column.kind in ("text", "boolean") and len(column.order or ()) > 1:
        return Variable(column, places_in_order(column), steps=column.order or ())
    if column.is_ordered and column.order == tuple(sorted(column.order or ())):
        categorical = False
    if column.kind in ("text", "boolean"):
        return _category(column, column.values, column.levels)
    if categorical and column.kind is not None:
        distinct, codes = _ranks(column)
        finite = np.isfinite(distinct).tolist()  # no literal can name an infinite level
        if all(finite):
            return _category(column, codes, [column.decode(value) for value in distinct])
    values = column.values
    if column.gaps is None and values.dtype in STORAGE and values.dtype.kind != "u":
        return Variable(column, values)
    if column.gaps is None and values.dtype.itemsize <= 2:
        return Variable(column, values.astype(np.float32))
    return Variable(column, column.floats())


def places_in_order(column: Column) -> Array:
    """Each row's place in the order of a column of text. A value without one is missing."""
    places = {value: place for place, value in enumerate(column.order or ())}
    by_code = [*(places.get(level, np.nan) for level in column.levels), np.nan]
    return np.array(by_code, np.float32).take(column.values)


def with_evident_order(variable: Variable) -> list[Variable]:
    """Grades and bands compete in both forms. The ordered one comes first, and so wins a tie."""
    if variable.column.kind == "text" and 2 < len(variable.levels) <= _MOST_GRADES:
        order = natural_order(list(map(str, variable.levels)), evident=True)
        if order is not None:
            column = evolve(variable.column, order=order, is_ordered=True)
            return [variable_of(column, True), variable]
    return [variable]


def as_ranks(variable: Variable) -> Variable:
    """For a column with infinities, huge numbers, or whole numbers beyond 2^53."""
    distinct, codes = _ranks(variable.column)
    if distinct[:2].tolist() == [-math.inf, -sys.float_info.max]:  # no `<=` can part these
        distinct, codes = distinct[1:], codes - (codes > 0)
    return evolve(variable, values=np.where(codes < 0, np.nan, codes), ranked=distinct)


def _ranks(column: Column) -> tuple[Array, Array]:
    missing = column.missing()
    distinct = np.unique(column.values[~missing] if missing.any() else column.values)
    return distinct, np.where(missing, -1, np.searchsorted(distinct, column.values))


def _category(column: Column, codes: Array, levels: Any) -> Variable:
    seen = np.zeros(len(levels) + 1, bool)
    seen[codes] = True
    present = sorted(np.flatnonzero(seen[:-1]).tolist(), key=lambda code: sort_key(levels[code]))
    if not present:
        return Variable(column, np.full(len(codes), np.nan, np.float32))
    recode = np.zeros(len(seen), np.uint8 if len(present) <= MOST_BINS else np.uint32)
    recode[present] = np.arange(1, len(present) + 1)
    return Variable(column, recode.take(codes), tuple([levels[code] for code in present]))


def has_few_whole_values(column: Column) -> bool:
    """Whether a column of numbers holds at most 10 values, all whole."""
    if column.kind != "number":
        return False
    if column.gaps is None and any(it % 1 > 0 for it in column.values[:3].tolist()):
        return False  # what most columns of measures come to, at once
    for part in column.take(np.arange(min(200, len(column.values)))), column:
        values = part.values[~part.missing()]
        if values.dtype.kind != "f" and len(values) and int(values.max()) < values.min() + 10.0:
            continue
        distinct = np.unique(values)
        if len(distinct) > FEW_VALUES or (distinct != np.floor(distinct)).any():
            return False
    return True


def looks_like_row_id(variable: Variable) -> bool:
    """Whether nearly every row has its own text, or its own whole number beyond chance."""
    rows, values = len(variable.values), variable.column.values
    if variable.column.kind == "text":
        return len(variable.levels) >= max(FEW_VALUES, 0.95 * rows)
    if variable.column.kind != "number" or rows < 5 or not float(values[0]).is_integer():
        return False
    for part in values[:500], values:
        ordered = np.sort(part)
        if (ordered[1:] == ordered[:-1]).any() or (ordered != np.floor(ordered)).any():
            return False
    span = float(ordered[-1]) - float(ordered[0]) + 1
    counts_the_rows = span == rows >= FEW_VALUES and ordered[0] in (0, 1)
    repeats_by_chance = rows * rows / (2 * span)
    return counts_the_rows or repeats_by_chance >= 10 or bool(_ID_NAME.search(variable.name))
