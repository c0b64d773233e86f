"""Columns as the numbers that a program's steps compare."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulewood.run.engine.program import UNLISTED, Scale
from rulewood.run.ranks import ranks
from rulewood.table.columns import Column, Table
from rulewood.tree.lowering import steps
from rulewood.tree.lowering.steps import Op
from rulewood.tree.values import EXACT_INTEGERS


class Positions(NamedTuple):
    """A column on a scale, not yet copied: `values`, through `lookup` if any, NaN at `gaps`.

    Code c takes entry c + 1 of `lookup`, whose first entry is NaN.
    """

    values: NDArray[Any]
    gaps: NDArray[np.bool_] | None = None
    lookup: NDArray[np.float64] | None = None

    def write(self, into: NDArray[np.float64]) -> None:
        """Fill an array with the positions."""
        into[:] = self.values if self.lookup is None else np.roll(self.lookup, -1).take(self.values)
        if self.gaps is not None:
            into[self.gaps] = np.nan

    def floats(self) -> NDArray[np.float64]:
        """The positions; a copy only where one is needed."""
        if self.gaps is None and self.lookup is None:
            return self.values.astype(np.float64, copy=False)
        self.write(floats := np.empty(len(self.values)))
        return floats

    def part(self, rows: slice) -> "Positions":
        return Positions(
            self.values[rows], None if self.gaps is None else self.gaps[rows], self.lookup
        )


def positions_of(source: Scale | Op, table: Table) -> Positions:
    """A valid table's column on a scale, or how two of its columns compare."""
    if isinstance(source, Scale):
        return _positions(source, table.column(source.name))
    first, second = (
        table.column(it.name) for it in source.operands if isinstance(it, steps.Column)
    )
    gaps = first.missing() | second.missing()
    if gaps.all():
        return Positions(np.zeros(table.height, np.int8), gaps)
    if source.op == "compare":
        return Positions(_signs(first.values, second.values), gaps)
    codes = {level: code for code, level in enumerate(first.levels)}
    recode = np.array([*(codes.get(level, -1) for level in second.levels), -1], np.int32)
    return Positions((first.values != recode[second.values]).view(np.int8), gaps)


def _signs(first: NDArray[Any], second: NDArray[Any]) -> NDArray[np.int8]:
    """-1, 0 or 1. NumPy may compare two types as float64, where huge whole numbers tie."""
    signs = (first > second).view(np.int8) - (first < second).view(np.int8)
    if first.dtype != second.dtype:
        ties = np.flatnonzero(signs == 0)
        ties = ties[np.abs(first[ties].astype(np.float64)) >= EXACT_INTEGERS]
        pairs = zip(first[ties].tolist(), second[ties].tolist(), strict=True)
        signs[ties] = [(one > other) - (one < other) for one, other in pairs]
    return signs


def matrix_of(columns: list[Positions], height: int) -> NDArray[np.float64]:
    """The positions of all rows, one slot after another."""
    matrix = np.empty((len(columns), height))
    for column, into in zip(columns, matrix, strict=True):
        column.write(into)
    return matrix


def _positions(scale: Scale, column: Column) -> Positions:
    """Where a valid column's values lie on a scale."""
    if column.kind in ("text", "boolean"):
        places = [scale.marks.get(level, UNLISTED) for level in column.levels]
        return Positions(column.values, lookup=np.array([np.nan, *places]))
    if scale.marks and scale.kind == column.kind:
        return Positions(ranks(column.values, list(scale.marks)), column.missing())
    return Positions(column.values, column.gaps)
