"""Blended predictions: the leaves' answers, mixed in proportion to the counts."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulewood.errors import RulewoodError
from rulewood.kernels import borrowing, compiled, in_parallel
from rulewood.run.engine.blend import shape_of, spread
from rulewood.run.engine.blocks import LANES, gather, sources_of
from rulewood.run.engine.calculating import calculated, columns_of, formulas_of
from rulewood.run.engine.compiled_walk import (
    advance,
    cell_offsets,
    exit_at,
    link_of,
    linked,
    pad,
    room_for,
)
from rulewood.run.engine.effort import repays
from rulewood.run.engine.program import stepwise_program_of
from rulewood.run.engine.steps import Steps
from rulewood.table.columns import Table
from rulewood.tree.index import index_of
from rulewood.tree.nodes import Tree
from rulewood.tree.tallies import leaf_tallies, node_tallies

_STEPS_A_ROW = 20  # roughly, over all of its branches
_JOB = 16_384  # rows
_ROUNDS = 6


def mixtures(
    tree: Tree, table: Table, vectors: NDArray[np.float64]
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """The rows that meet an unknown test, and for each its mixture of the leaves' vectors."""
    shares = tree.derived(_counted_shares)
    sums, mixed = np.zeros((table.height, vectors.shape[1])), np.zeros(table.height, bool)
    if len(shares) > 1 and _suits_kernel(table.height):
        _mix_table(tree, table, vectors, sums, mixed)
    else:
        for parts in spread(tree, table, np.ones(table.height), shares):
            rows, leaves, weights, _ = parts.take(np.flatnonzero(parts.mixed))
            mixed[rows] = True
            for per_leaf, per_row in zip(vectors.T, sums.T, strict=True):
                np.add.at(per_row, rows, per_leaf[leaves] * weights)
    rows = np.flatnonzero(mixed)
    return rows, sums.take(rows, axis=0)


def mixed_results(tree: Tree, table: Table, position: int) -> NDArray[np.float64]:
    """For a computed target, each mixed row's sum of weighted numbers, and of their weights."""
    formulas, sums = formulas_of(tree), np.zeros((2, table.height))
    found = calculated(formulas.code, table)
    for parts in spread(tree, table, np.ones(table.height), tree.derived(_counted_shares)):
        rows, leaves, weights, _ = parts.take(np.flatnonzero(parts.mixed))
        numbers = formulas.results[position].at(leaves, rows, found)
        known = ~np.isnan(numbers)
        np.add.at(sums[0], rows[known], (numbers * weights)[known])
        np.add.at(sums[1], rows[known], weights[known])
    return sums.T


def _suits_kernel(height: int) -> bool:
    return repays(_mix, height, _STEPS_A_ROW)


def _counted_shares(tree: Tree) -> NDArray[np.float64]:
    """Each node's share of its parent's counts. Where there are none, the `else` takes all."""
    shape = tree.derived(shape_of)
    weights = [tally.weight for tally in node_tallies(index_of(tree), leaf_tallies(tree))]
    if not weights[0]:
        raise RulewoodError(
            'blending (--missing blend, missing="blend") mixes branches by their counts, and these '
            "rules have none. Add them with `rulewood recount` (rw.recount)."
        )
    own = np.array(weights, np.float64)
    whole, last_child = own[shape.parents], np.zeros(len(own))
    last_child[shape.by_parent[np.diff(shape.parents[shape.by_parent], append=-1) != 0]] = 1
    return np.divide(own, whole, out=last_child, where=whole > 0)


class _Forks(NamedTuple):
    """What the kernel does at each node. Node n's branches start at `firsts[n]`."""

    leaves: NDArray[np.intp]
    firsts: NDArray[np.intp]
    entries: NDArray[np.intp]  # of each branch that has weight
    shares: NDArray[np.float64]
    most_waiting: int  # branches that one row can have left for later


def _forking(tree: Tree) -> tuple[Steps, _Forks]:
    """The stepwise program, joined up so that it stops only at a leaf or an unknown test."""
    steps, parents, leaves, by_parent = tree.derived(shape_of)
    exits = steps.onward - steps.size
    passing = (exits >= 0) & (exits % 2 == 0)
    onward = np.where(passing, steps.entries[np.where(passing, exits // 2, 0)], steps.onward)
    shares = tree.derived(_counted_shares)
    branches = by_parent[shares[by_parent] > 0]
    firsts = np.searchsorted(parents[branches], np.arange(len(parents) + 1))
    waiting = np.diff(firsts).tolist()
    for node, parent in enumerate(parents[1:].tolist(), 1):
        waiting[node] += waiting[parent]
    forks = _Forks(leaves, firsts, steps.entries[branches], shares[branches], max(waiting))
    return steps._replace(onward=onward), forks


def _mix_table(tree: Tree, table: Table, vectors: Any, sums: Any, mixed: Any) -> None:
    steps, forks = tree.derived(_forking)
    sources, mix = sources_of(columns_of(tree, stepwise_program_of(tree), table)), compiled(_mix)
    links = linked(steps, cell_offsets(sources))
    ends = link_of(links, steps.start), link_of(links, steps.size)
    nodes = forks.leaves, forks.firsts, link_of(links, forks.entries), forks.shares
    vectors, block = np.ascontiguousarray(vectors), sources.block

    def job(first: int) -> None:
        waiting = forks.most_waiting, block
        stacks = np.zeros(block, np.int64), np.empty(waiting, np.int64), np.empty(waiting)
        results = sums[first : first + _JOB], mixed[first : first + _JOB]
        room = room_for(sources), np.empty(block), stacks
        mix(sources.addresses, room, ends, nodes, vectors, first, *results)

    in_parallel(job, range(0, table.height, _JOB))


@borrowing
def _mix(
    addresses: Any,
    room: Any,
    ends: Any,
    nodes: Any,
    vectors: Any,
    first: int,
    sums: Any,
    mixed: Any,
) -> None:
    """Each row of a block follows one branch at a time, and keeps the others on its own stack."""
    (block, cells, at, rows), weights, (heights, links, portions) = room
    (start, end), (leaves, firsts, entries, shares) = ends, nodes
    for done in range(0, len(mixed), block):
        walking = min(block, len(mixed) - done)
        own_sums, own_mixed = sums[done:], mixed[done:]
        gather(addresses, first + done, walking, block, cells)
        for index in range(walking):
            at[index], rows[index], weights[index] = start, index, 1.0
        while walking:
            pad(at, rows, walking, end)
            for lane in range(0, walking, LANES):
                advance(at[lane:], rows[lane:], np.int64(cells.ctypes.data), 8, _ROUNDS, np.float64)
            kept = 0
            for index in range(walking):
                link, row = at[index], np.uint64(rows[index])
                if link >= end:
                    node, height = exit_at(link) >> 1, heights[row]
                    if leaves[node] >= 0:
                        for column in range(vectors.shape[1]):
                            own_sums[row, column] += weights[row] * vectors[leaves[node], column]
                    else:
                        own_mixed[row] = True
                        for branch in range(firsts[node], firsts[node + 1]):
                            links[height, row] = entries[branch]
                            portions[height, row] = weights[row] * shares[branch]
                            height += 1
                    if not height:
                        continue
                    heights[row] = height = height - 1
                    link, weights[row] = links[height, row], portions[height, row]
                at[kept], rows[kept] = link, row
                kept += 1
            walking = kept
