"""Compiling every kernel at once: for a wheel, or at the first use of one that is not kept.

The kernels get their types from small real jobs, so there is no list of signatures to go stale.
`tests/test_kernels.py` fails if these jobs miss a kernel.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from rulewood.cli.progress import progress_bar
from rulewood.kernels import claim_compiling
from rulewood.learning.kernels.engine import SMALL_TABLE
from rulewood.learning.learn import learn
from rulewood.run.predict import predict
from rulewood.table.frames.text_codes import Chunk, chunk_codes
from rulewood.text.parser import parse

_MANY_ROWS = 500_000  # for which even the shortest rules are given to a kernel


def compile_all() -> None:
    """Compile whatever is not kept yet. A terminal shows the progress."""
    claim_compiling()  # or the first job would start all of them again
    jobs, done = _jobs(), 0
    with progress_bar("compiling") as advance:
        for share, job in jobs:
            job(on_note=lambda note: None)
            done += share
            advance(done / sum(share for share, _ in jobs))


def _jobs() -> list[tuple[int, Callable[..., Any]]]:
    """Each job, after its rough share of the wait."""
    random = np.random.default_rng(0)
    x, noise, *others = random.normal(size=(5, SMALL_TABLE))  # enough numbers to be screened
    kind = random.integers(4, size=SMALL_TABLE)
    rare = x + kind % 2 + noise > 2.5
    table = {"x": x, "kind": np.array(list("abcd"))[kind], "y": np.where(rare, "yes", "no")}
    learning = partial(learn, table | dict(zip("uvw", others, strict=True)), "y")
    rows = {"x": np.resize([0, 2, np.nan], _MANY_ROWS)}
    counted = learn({"x": range(64), "y": range(64)}, "y", "cart", on_note=lambda note: None)
    return [
        (1, partial(predict, counted, rows)),
        (1, partial(predict, counted, rows, "blend")),
        (2, partial(predict, parse("let z = x * x\nif z > 1 then yes else no"), rows)),
        (1, lambda on_note: chunk_codes([Chunk(0, 0, 0, 0, 0, True)])),  # the build has no Polars
        (10, partial(learning, "cart", max_depth=4)),
        (3, partial(learning, "c45")),
        (2, learning),  # a rare class, so with the teacher
        (1, partial(learning, budget=0.1, positive="yes")),
    ]
