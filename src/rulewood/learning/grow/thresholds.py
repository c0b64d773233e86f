"""Thresholds as they are printed: short, with every training value still on its side."""

import math
import sys
from functools import partial
from typing import Any

import numpy as np

from rulewood.learning.data.training import Training
from rulewood.learning.data.variables import Variable
from rulewood.learning.grow.batches import offsets_of
from rulewood.learning.grow.decimals import literals, places_for, rounded
from rulewood.learning.kernels.arrays import Array
from rulewood.learning.kernels.grid import MOST_BINS, find_neighbours
from rulewood.tree.values import EXACT_INTEGERS, Value, literal


def thresholds(training: Training, features: Array, cuts: Array) -> list[Value]:
    """For each numeric cut, the `t` for which `x <= t` picks the same training values."""
    below, above = _neighbours(training, features, cuts)
    found: list[Value] = literals(_shortest_between(below, above, cuts)).tolist()
    coded = {it for it in set(features.tolist()) if _is_coded(training.variables[it])}
    for at, feature in enumerate(features.tolist() if coded else ()):
        if feature in coded:
            found[at] = _in_own_terms(training.variables[feature], cuts[at], below[at], above[at])
    return found


def _neighbours(training: Training, features: Array, cuts: Array) -> tuple[Array, Array]:
    order, counts = np.lexsort((cuts, features)), np.bincount(features)
    below, above = np.full(len(cuts), -np.inf), np.full(len(cuts), np.inf)
    given = training.grid, offsets_of(counts), cuts[order], below, above
    steps, spans = (counts > 0) * training.height, partial(np.empty, (MOST_BINS + 1, 2), np.int64)
    training.engine.run_over(find_neighbours, steps, *given, scratch=spans)
    below[order], above[order] = below.copy(), above.copy()
    return below, above


def _is_coded(variable: Variable) -> bool:
    """Whether the kernels know a column by its days or its ranks."""
    return variable.column.kind == "date" or variable.ranked is not None


def _in_own_terms(variable: Variable, middle: float, below: Any, above: Any) -> Value:
    if variable.ranked is None or variable.column.kind == "date":
        return variable.column.decode(math.floor(middle))
    below, above = variable.ranked[int(below)].item(), variable.ranked[int(above)].item()
    if isinstance(below, int) and max(-below, above) >= EXACT_INTEGERS:
        middle = (below + above) // 2
        choices = (round(middle, -it) for it in range(len(str(abs(middle))) - 4, -1, -1))
        return next((it for it in choices if below < it < above), below)
    if math.isinf(below):
        return 0 if math.isinf(above) or above > 0 else max(2 * above - 1, -sys.float_info.max)
    if math.isinf(above):
        return literal(below)
    ends = np.array([[below], [above], [below / 2 + above / 2]], float)
    return literal(_shortest_between(*ends).item())


def _shortest_between(below: Array, above: Array, middles: Array) -> Array:
    """Each middle at 4 significant digits, or as many more as keep it between its neighbours.

    It may equal the lower neighbour only if that is the midpoint itself, or nothing lies between.
    """
    rounding = 8 * np.spacing(np.maximum(abs(below), abs(above)).clip(max=2.0**1023))
    on_neighbour = (middles - below <= rounding) & (below != 0)
    cramped = on_neighbour & (above - middles <= rounding)
    zero = ~cramped & (abs(middles) <= rounding) & (below <= 0) & (above > 0)
    found = np.where(cramped & (below < middles) & (middles < above), middles, below)
    found[zero] = 0
    left, places = np.flatnonzero(~(cramped | zero)), places_for(middles, 4)
    for more in range(14):
        if not len(left):
            break
        shorter, low = rounded(middles[left], places[left] + more), below[left]
        fits = ((low < shorter) & (shorter < above[left])) | (on_neighbour[left] & (shorter == low))
        found[left[fits]], left = shorter[fits], left[~fits]
    return found
