"""A program as arrays, and the walk over them that needs no compiler."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulewood.run.engine.program import Program


class Steps(NamedTuple):
    """The `size` steps of a program, and after them one for each exit, which leads to itself.

    Rows can therefore take several steps between looks at which of them have finished.
    """

    slots: NDArray[np.intp]
    lows: NDArray[np.float64]
    highs: NDArray[np.float64]
    onward: NDArray[np.intp]  # each step's no, then its yes
    entries: NDArray[np.intp]
    size: int
    depth: int  # the most steps that a row can take

    @property
    def start(self) -> int:
        return int(self.entries[0])

    @property
    def rounds(self) -> int:
        looks = -(-self.depth // 5)
        return -(-self.depth // looks) if looks else 0


def steps_of(program: Program) -> Steps:
    """A program's steps as arrays."""
    size, depths = len(program.steps), [0] * len(program.steps)
    for at, (_, _, _, yes, no) in enumerate(program.steps):  # each leads only to earlier ones
        depths[at] = 1 + max(depths[yes] if yes >= 0 else 0, depths[no] if no >= 0 else 0)
    exits = [(0, 0, 0, ~number, ~number) for number in range(~min(program.entries) + 1)]
    slots, lows, highs, yes, no = np.array([*program.steps, *exits], np.float64).T.copy()

    def renumbered(destinations: NDArray[Any]) -> NDArray[np.intp]:
        whole = destinations.astype(np.intp)
        return np.where(whole < 0, size + ~whole, whole)

    onward, entries = renumbered(np.stack([no, yes], 1).ravel()), np.array(program.entries)
    depth = max(depths, default=0)
    return Steps(slots.astype(np.intp), lows, highs, onward, renumbered(entries), size, depth)


def follow(
    steps: Steps, matrix: NDArray[np.float64], rows: NDArray[np.intp], at: NDArray[np.intp]
) -> NDArray[np.intp]:
    """The exit that each of these rows reaches from its own step. `matrix` is slots by rows."""
    ends, walking = np.empty(len(rows), np.intp), np.arange(len(rows))
    cells, height = matrix.ravel(), matrix.shape[1]
    while len(at):
        for _ in range(steps.rounds):
            values = cells[steps.slots[at] * height + rows]
            at = steps.onward[2 * at + ((steps.lows[at] <= values) & (values <= steps.highs[at]))]
        ends[walking] = at
        going = np.flatnonzero(at < steps.size)
        walking, rows, at = walking[going], rows[going], at[going]
    return ends - steps.size
