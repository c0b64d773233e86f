"""Whether some rows are given to NumPy or to a kernel. The results are the same either way."""

import sys
from collections import Counter
from typing import Any

from rulewood.kernels import compiled

_SMALL = 5_000  # rows that never wait for the compiler, however deep the tree
_asked: Counter[object] = Counter()  # or a large file would never get a kernel for its batches


def repays(kernel: Any, rows: int, steps: int) -> bool:
    """Whether so many rows, of so many steps each, are better given to a kernel than to NumPy."""
    imported = "numba" in sys.modules  # importing it is most of the wait for a cached kernel
    if imported and compiled(kernel).signatures:
        return True
    if rows <= _SMALL:
        return False
    _asked[kernel] += rows * steps
    return _asked[kernel] >= (500_000 if imported else 3_000_000)
