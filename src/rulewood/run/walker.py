"""The compiled walk of a program over a large table."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulewood.kernels import compiled, in_parallel, kernel, thread_count
from rulewood.run.blocks import advance, block_program, gather, is_loaded, sources_of
from rulewood.run.encoding import Positions
from rulewood.run.steps import Steps

_SMALL = 5_000  # rows that never wait for the compiler, however deep the tree
_WORTH_COMPILING = 500_000  # these three are rows times steps
_LEAST_JOB = 1 << 18  # worth a thread
_MOST_JOB = 1 << 27  # between chances to notice Ctrl-C


def suits_kernel(steps: Steps, height: int) -> bool:
    """Whether the work repays loading the kernel, or it is loaded already."""
    large = height > _SMALL and height * steps.depth >= _WORTH_COMPILING
    return large or (steps.size > 0 and is_loaded(_walk))


def walk_table(
    steps: Steps, columns: list[Positions], height: int, answers: NDArray[Any]
) -> NDArray[Any]:
    """For each row, the answer for the exit that it reaches from the program's start."""
    sources, walk = sources_of(columns), compiled(_walk)
    program = block_program(steps, sources.block), steps.start
    found = np.empty((height, *answers.shape[1:]), answers.dtype)
    share = max(-(-height // (8 * thread_count())), _LEAST_JOB // steps.depth)
    size = max(min(share, _MOST_JOB // steps.depth), sources.block)

    def job(first: int) -> None:
        exits = np.empty(min(size, height - first), np.intp)
        walk(sources.addresses, sources.block, *program, steps.size, steps.rounds, first, exits)
        answers.take(exits, axis=0, out=found[first : first + size], mode="clip")

    in_parallel(job, range(0, height, size))
    return found


@kernel
def _walk(
    addresses: Any,
    block: int,
    program: Any,
    start: int,
    size: int,
    rounds: int,
    first: int,
    exits: Any,
) -> None:
    cells = np.empty(len(addresses) * block)
    at, rows = np.empty(block, np.uint32), np.empty(block, np.uint32)
    for done in range(0, len(exits), block):
        found = exits[done : done + block]
        gather(addresses, first + done, len(found), block, cells)
        walking = np.uint64(len(found))
        for index in range(walking):
            at[index], rows[index] = start, index
        while walking:
            advance(program, cells, at, rows, walking, rounds)
            kept = np.uint64(0)
            for index in range(walking):
                step, row = at[index], rows[index]
                found[row] = step - size
                at[kept], rows[kept] = step, row
                kept += np.uint64(step < size)
            walking = kept
