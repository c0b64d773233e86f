"""Whether kernels run compiled, and on how many threads."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from attrs import frozen

from rulewood.kernels import compiled, in_parallel, is_compiled, thread_count
from rulewood.learning.kernels.arrays import Array
from rulewood.learning.kernels.candidates import find_candidates

SMALL_TABLE = 5_000  # cells; uncompiled, one tree takes about as long as loading Numba would
_WORTH_COMPILING = 200 * SMALL_TABLE  # and so much work about as long as compiling would
_WORTH_A_THREAD = 300_000  # steps of about a nanosecond each
_work = [0]  # cells times trees, so far


@frozen
class Engine:
    """The results are the same either way."""

    compiled: bool

    def run(self, kernel: Callable[..., Any], *arguments: Any) -> Any:
        return (compiled(kernel) if self.compiled else kernel)(*arguments)

    def threads_for(self, steps: float) -> int:
        if not self.compiled or steps < 2 * _WORTH_A_THREAD:
            return 1
        return min(thread_count(), int(steps / _WORTH_A_THREAD))

    def run_over(
        self,
        kernel: Callable[..., Any],
        steps: Array,
        *arguments: Any,
        scratch: Callable[[], object] | None = None,
    ) -> None:
        """Run a kernel whose last two arguments are a range of nodes, on all cores.

        Before those it gets working memory of its own, if `scratch` makes that.
        """

        def run(nodes: tuple[int, int]) -> None:
            self.run(kernel, *arguments, *([scratch()] if scratch else ()), *nodes)

        if (threads := self.threads_for(steps.sum())) == 1:
            run((0, len(steps)))
        else:
            in_parallel(run, even_ranges(steps, 4 * threads), threads)


def even_ranges(steps: Array, count: int) -> list[tuple[int, int]]:
    """At most `count` ranges of nodes, with about the same steps in each."""
    ends = (steps.cumsum() - steps / 2).searchsorted(np.arange(1, count) * (steps.sum() / count))
    return list(pairwise(sorted({0, *ends.tolist(), len(steps)})))


def engine_for(cells: int, trees: int = 1) -> Engine:
    """Kernels are loaded once this process's work would have paid for it, and compiled likewise."""
    _work[0] += cells * trees
    large = cells > SMALL_TABLE or _work[0] > _WORTH_COMPILING
    if large or (_work[0] > SMALL_TABLE and is_compiled(find_candidates)):
        _work[0] += _WORTH_COMPILING
        return Engine(compiled=True)
    return Engine(compiled=False)
