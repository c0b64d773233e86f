"""Building the grid: every number goes into one of 255 bins, chosen from a sample.

The bins affect speed only. Every search is exact whatever they are.
"""

from collections.abc import Sequence

import numpy as np

from rulewood.kernels import in_parallel
from rulewood.learning.data.variables import Variable, as_ranks
from rulewood.learning.kernels.arrays import Array, Grid
from rulewood.learning.kernels.engine import Engine
from rulewood.learning.kernels.grid import LANES, MOST_BINS, STORAGE, choose_edges, fill_bins
from rulewood.tree.values import EXACT_INTEGERS

MANY_VALUES = 128
_SAMPLE, _LEAST_STEP = 4096, 3
_LARGEST_FLOAT = 1e300


def binned(variables: Sequence[Variable], rows: int, engine: Engine) -> tuple[list[Variable], Grid]:
    """The grid, and the variables that it points into, which must be kept alive with it."""
    with np.errstate(invalid="ignore"):
        grid = _grid(variables, rows, engine, _samples(variables, rows))
    sizes = np.maximum(-grid.lowest.min(axis=1), grid.highest.max(axis=1)).tolist()
    limits = [
        _LARGEST_FLOAT if it.column.values.dtype.kind == "f" else EXACT_INTEGERS for it in variables
    ]
    if all(map(float.__lt__, sizes, map(float, limits))):
        return list(variables), grid
    safe = [
        it if size < limit else as_ranks(it)
        for it, size, limit in zip(variables, sizes, limits, strict=True)
    ]
    return safe, _grid(safe, rows, engine, _samples(safe, rows))


def bins_at(
    variables: Sequence[Variable], tops: Sequence[Array], rows: int, engine: Engine
) -> Array:
    """[feature, row]: bins that end at given values. A short category's are its codes."""
    samples = np.full((len(variables), MOST_BINS), np.nan)
    for sample, own in zip(samples, tops, strict=True):
        sample[: len(own) + 1] = np.append(own, np.inf)  # so few values get a bin each
    with np.errstate(invalid="ignore"):
        return _grid(variables, rows, engine, samples).bins


def _samples(variables: Sequence[Variable], rows: int) -> Array:
    step = max(_LEAST_STEP, rows // _SAMPLE) | 1  # odd, so that alternating rows are all seen
    samples = np.empty((len(variables), len(range(0, rows, step))))
    for feature, variable in enumerate(variables):
        samples[feature] = variable.values[::step]
    samples.sort()
    return samples


def _grid(variables: Sequence[Variable], rows: int, engine: Engine, samples: Array) -> Grid:
    count, levels = len(variables), np.array([len(it.levels) for it in variables], np.int64)
    numbers = np.flatnonzero(levels == 0)
    grid = Grid(
        bins=np.empty((count, rows), np.uint8),
        numbers=numbers,
        bins_by_row=np.zeros((-(-len(numbers) // LANES), rows), np.uint64),
        bin_count=np.zeros(count, np.int64),
        lowest=np.full((count, MOST_BINS + 1), np.inf),
        highest=np.full((count, MOST_BINS + 1), -np.inf),
        levels=levels,
        gap=np.zeros(count),
        address=np.array([it.values.ctypes.data for it in variables], np.int64),
        stride=np.array([it.values.strides[0] for it in variables], np.int64),
        storage=np.array([STORAGE[it.values.dtype] for it in variables], np.int64),
    )
    for feature, variable in enumerate(variables):
        if 0 < len(variable.levels) <= MOST_BINS:
            grid.bins[feature] = variable.values
    edges = np.empty((count, MOST_BINS + 1))
    hints = np.empty((count, min(2 * rows, _SAMPLE)), np.uint8)
    engine.run(choose_edges, samples, edges, hints, grid.bin_count)

    parts, by_row = engine.threads_for(3 * rows * count), grid.bins_by_row.view(np.uint8)
    others = [
        grid._replace(lowest=grid.lowest.copy(), highest=grid.highest.copy())
        for _ in range(parts - 1)
    ]

    def fill(part: int) -> None:
        span = rows * part // parts, rows * (part + 1) // parts
        engine.run(fill_bins, [grid, *others][part], edges, hints, by_row, *span)

    in_parallel(fill, range(parts), parts)
    for other in others:
        np.minimum(grid.lowest, other.lowest, out=grid.lowest)
        np.maximum(grid.highest, other.highest, out=grid.highest)
    return grid


def distinct_counts(variables: Sequence[Variable], grid: Grid) -> Array:
    """How many values each feature has, up to `MANY_VALUES`. The bins often know it already."""
    counts = np.where(grid.levels, grid.levels, grid.bin_count)
    mixed = (grid.lowest < grid.highest).any(axis=1)
    for feature in np.flatnonzero(mixed & (counts < MANY_VALUES)).tolist():
        values = variables[feature].values
        counts[feature] = np.count_nonzero(~np.isnan(np.unique(values)))
    return np.minimum(counts, MANY_VALUES)
