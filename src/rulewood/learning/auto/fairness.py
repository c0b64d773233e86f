"""A choice of split that does not favour a column for having many values."""

import math

import numpy as np
from attrs import evolve, frozen

from rulewood.learning.data.binning import MANY_VALUES, distinct_counts
from rulewood.learning.data.training import Training
from rulewood.learning.data.variables import Variable
from rulewood.learning.data.weights import unevenness
from rulewood.learning.grow.plans import Candidates, Plan, earliest_best
from rulewood.learning.kernels.arrays import CHOICES, GAIN, NO_GAIN, SIZE, Array, Labels

# By chance alone, the best of a number's k cuts gains about 0.8 ln k rows' worth of impurity more
# than a single cut does, and the best subset of a category about 2/π more for each value.
_PER_LOG_CUT = 0.8
_PER_LEVEL = 2 / math.pi
FEW_LEVELS = 12
_FEW_ROWS = 10.0
_ROWS_PER_RATIO = 8  # of the variance within levels to that between them


@frozen(eq=False)
class _LessChance:
    levels: Array
    values: Array
    unevenness: float

    def __call__(self, candidates: Candidates) -> Array:
        sizes, present = candidates.tallies[:, SIZE], candidates.reports[..., CHOICES]
        of_subsets = _PER_LEVEL * (present - 2) + np.log(np.maximum(present - 1, 1))
        of_cuts = _PER_LOG_CUT * np.log(np.maximum(np.minimum(self.values - 1, sizes), 1))
        gains = candidates.reports[..., GAIN]
        per_row = candidates.impurities / sizes * self.unevenness
        scores = gains - np.where(self.levels, of_subsets, of_cuts) * per_row
        # A subset of many values can fit noise as well as a branch for each would, however few a
        # node has left. So such a column is trusted only if it clearly gains more than that.
        clear = (present - 1 + 2 * np.sqrt(present)) * per_row
        doubtful = (self.levels > FEW_LEVELS) & (gains < clear)
        return earliest_best(np.where(doubtful, NO_GAIN, scores), candidates.tolerances)


def fair(training: Training, plan: Plan) -> Plan:
    """The plan, with each gain reduced by what its feature would gain by chance."""
    values = distinct_counts(training.variables, training.grid)
    choose = _LessChance(
        training.grid.levels[:, None], values[:, None], unevenness(training.labels)
    )
    rules = plan.rules._replace(
        few_rows=np.array([_few_rows(it, training.labels) for it in training.variables], float)
    )
    leeway = _PER_LOG_CUT * math.log(MANY_VALUES) * choose.unevenness
    return evolve(plan, rules=rules, choose=choose, leeway=leeway)


def _few_rows(variable: Variable, labels: Labels) -> float:
    """How many rows it takes to tell a level's side. The more that levels are seen to differ,
    beside the rows within each, the fewer: where a level decides the target, one is enough."""
    if not variable.levels:
        return 0.0
    codes = variable.values.astype(np.int64)
    sizes = np.bincount(codes)
    seen, rows = sizes > 0, len(codes)
    levels = np.count_nonzero(seen)
    if not 1 < levels < rows:
        return _FEW_ROWS
    between = within = 0.0
    for channels in labels.channels:
        width = int(channels.max()) + 1
        cells = np.bincount(codes * width + channels, minlength=len(sizes) * width).reshape(
            -1, width
        )
        explained = ((cells[seen] ** 2).sum(axis=1) / sizes[seen]).sum()
        between += explained - (cells.sum(axis=0) ** 2).sum() / rows
        within += rows - explained
    for numbers in labels.numbers:
        centred = numbers - numbers.mean()
        explained = (np.bincount(codes, centred)[seen] ** 2 / sizes[seen]).sum()
        between, within = between + explained, within + (centred**2).sum() - explained
    within /= rows - levels
    beyond_chance = between / (levels - 1) - within * (1 + 2 * math.sqrt(2 / (levels - 1)))
    spread = beyond_chance * (levels - 1) / (rows - (sizes**2).sum() / rows)
    return min(_FEW_ROWS, round(_ROWS_PER_RATIO * within / spread, 3)) if spread > 0 else _FEW_ROWS
