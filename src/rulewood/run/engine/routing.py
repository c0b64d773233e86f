"""Sending a table's rows through a tree."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulewood.run.engine.calculating import (
    Floats,
    calculated,
    columns_of,
    direct_code,
    direct_results_code,
    formulas_of,
    in_parts,
)
from rulewood.run.engine.compiled_walk import suits_kernel, walk_table
from rulewood.run.engine.encoding import Positions, matrix_of
from rulewood.run.engine.program import program_of
from rulewood.run.engine.steps import Steps, follow, steps_of
from rulewood.run.rule_parts import part_of
from rulewood.table.columns import Table
from rulewood.tree.conditions import Condition
from rulewood.tree.nodes import If, Node, Tree, as_tree

_FEW_SELECTS = 100  # that are quicker than working out formulas and then walking
_MOST_SELECTS, _MANY_ROWS = 600, 100_000  # so many rows repay writing the code for so many
_SELECTS_A_STEP = 4  # that take as long as one step of a walk


def reach(tree: Tree | Node, table: Table) -> NDArray[np.int32]:
    """Each row's index in `leaves(tree)`. The table comes from `table_for`."""
    return reach_and_compute(as_tree(tree), table)[0]


def reach_and_compute(tree: Tree, table: Table) -> tuple[NDArray[np.int32], dict[int, Floats]]:
    """`reach` and, by position, each row's number for the targets that some leaf computes."""
    steps = tree.derived(_steps)
    return _routed(tree, table, np.arange(len(steps.slots) - steps.size, dtype=np.int32))


def compute(tree: Tree, table: Table) -> dict[int, Floats]:
    """The second part of `reach_and_compute`."""
    if not _is_direct(tree, table.height):
        return reach_and_compute(tree, table)[1]
    return dict(
        zip(formulas_of(tree).results, calculated(direct_results_code(tree), table), strict=True)
    )


def answer(tree: Tree, table: Table, per_leaf: NDArray[Any]) -> NDArray[Any]:
    """`per_leaf[reach(tree, table)]`, with the looking up shared among the cores too."""
    if per_leaf.dtype == object:  # whose references only one thread at a time may count
        return per_leaf.take(_routed(tree, table, np.arange(len(per_leaf)))[0], axis=0)
    return _routed(tree, table, per_leaf)[0]


def holds(condition: Condition, table: Table, within: Tree | None = None) -> NDArray[np.bool_]:
    """The rows for which a condition is true, rather than false or unknown."""
    tree = part_of(within, If(condition, True, False))
    program = program_of(tree)
    match program.steps:
        case [(slot, low, high, yes, no)] if program.entries[0] == 0 and yes != no:
            values = columns_of(tree, program, table)[slot].floats()
            return ((low <= values) & (values <= high)) == (yes == ~0)  # the first leaf
    return answer(tree, table, np.array([True, False]))


def _routed(
    tree: Tree, table: Table, per_leaf: NDArray[Any]
) -> tuple[NDArray[Any], dict[int, Floats]]:
    steps, program, formulas = tree.derived(_steps), program_of(tree), formulas_of(tree)
    height = table.height
    if not (formulas.code.outputs or _is_direct(tree, table.height)):
        columns = columns_of(tree, program, table)
        if suits_kernel(steps, height):
            return walk_table(steps, columns, height, per_leaf), {}
        return per_leaf.take(_followed(steps, columns, height), axis=0), {}
    answers = np.empty((height, *per_leaf.shape[1:]), per_leaf.dtype)
    numbers = {position: np.empty(height) for position in formulas.results}

    def keep(rows: slice, leaves: NDArray[np.intp], results: Iterable[Floats]) -> None:
        per_leaf.take(leaves, axis=0, out=answers[rows], mode="clip")
        for whole, part in zip(numbers.values(), results, strict=True):
            whole[rows] = part

    if _is_direct(tree, table.height):
        in_parts(
            direct_code(tree), table, lambda rows, it: keep(rows, it[0].astype(np.intp), it[1:])
        )
        return answers, numbers
    columns_at, by_kernel = formulas.columns(program, table), suits_kernel(steps, height)

    def walk(rows: slice, found: Floats) -> None:
        columns, count = columns_at(rows, found), found.shape[1]
        if by_kernel:
            leaves = walk_table(steps, columns, count, np.arange(len(per_leaf)), threads=1)
        else:
            leaves = _followed(steps, columns, count)
        keep(
            rows,
            leaves,
            [it.at(leaves, np.arange(count), found) for it in formulas.results.values()],
        )

    in_parts(formulas.code, table, walk)
    return answers, numbers


def _is_direct(tree: Tree, height: int) -> bool:
    """Whether putting every test to every row is quicker than a walk, as in a list of rules."""
    steps, formulas = tree.derived(_steps), formulas_of(tree)
    selects = steps.size * (1 + len(formulas.results))
    if formulas.code.outputs and selects <= _FEW_SELECTS:
        return True
    most = _MOST_SELECTS if height >= _MANY_ROWS else _FEW_SELECTS
    return 0 < selects <= min(_SELECTS_A_STEP * steps.depth, most)


def _followed(steps: Steps, columns: list[Positions], height: int) -> NDArray[np.intp]:
    return follow(
        steps, matrix_of(columns, height), np.arange(height), np.full(height, steps.start)
    )


def _steps(tree: Tree) -> Steps:
    return steps_of(program_of(tree))
