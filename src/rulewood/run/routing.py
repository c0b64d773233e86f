"""Sending a table's rows through a tree."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulewood.run.encoding import Positions, positions
from rulewood.run.program import Program, program_of
from rulewood.table.columns import Table
from rulewood.tree.conditions import Condition
from rulewood.tree.nodes import If, Node, Tree, as_tree


class Steps(NamedTuple):
    """A program's steps as arrays. `onward` has each step's no, then its yes."""

    slots: NDArray[np.intp]
    lows: NDArray[np.float64]
    highs: NDArray[np.float64]
    onward: NDArray[np.intp]


def reach(tree: Tree | Node, table: Table) -> NDArray[np.int32]:
    """Each row's index in `leaves(tree)`. The table comes from `table_for`."""
    tree = as_tree(tree)
    program = program_of(tree)
    matrix = matrix_of(columns_of(program, table), table.height)
    starts = np.full(table.height, program.entries[0])
    return follow(tree.derived(_steps), matrix, np.arange(table.height), starts)


def holds(condition: Condition, table: Table) -> NDArray[np.bool_]:
    """The rows for which a condition is true, rather than false or unknown."""
    return reach(If(condition, True, False), table) == 0


def columns_of(program: Program, table: Table) -> list[Positions]:
    """The column for each of a program's slots."""
    return [positions(scale, table.column(scale.name)) for scale in program.scales]


def matrix_of(columns: list[Positions], height: int) -> NDArray[np.float64]:
    """The positions of all rows, one slot after another."""
    matrix = np.empty((len(columns), height))
    for column, into in zip(columns, matrix, strict=True):
        column.write(into)
    return matrix


def steps_of(program: Program) -> Steps:
    """A program's steps as arrays."""
    slots, lows, highs, yes, no = np.array(program.steps, np.float64).reshape(-1, 5).T.copy()
    return Steps(slots.astype(np.intp), lows, highs, np.stack([no, yes], 1).astype(np.intp).ravel())


def _steps(tree: Tree) -> Steps:
    return steps_of(program_of(tree))


def follow(
    steps: Steps, matrix: NDArray[np.float64], rows: NDArray[Any], at: NDArray[Any]
) -> NDArray[np.int32]:
    """The exit that each of these rows reaches from its own start. All advance together."""
    exits = np.empty(len(rows), np.int32)
    walking = np.arange(len(rows))
    cells, offsets = matrix.ravel(), steps.slots * matrix.shape[1]
    while len(at):
        if at.min() < 0:
            exits[walking] = ~at
            going = np.flatnonzero(at >= 0)
            walking, rows, at = walking[going], rows[going], at[going]
        values = cells[offsets[at] + rows]
        at = steps.onward[2 * at + ((steps.lows[at] <= values) & (values <= steps.highs[at]))]
    return exits
