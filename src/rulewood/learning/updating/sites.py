"""Where new tests might be grown: at a node, or on one side of a test that is put above it."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve

from rulewood.learning.batches import batch_of, descend, part_of
from rulewood.learning.growing import Seed, grow
from rulewood.learning.options import Options
from rulewood.learning.plans import plan_for
from rulewood.learning.search.arrays import WEIGHT, Array
from rulewood.learning.sketch import Sketch
from rulewood.learning.totals import channel_offsets
from rulewood.learning.training import Training
from rulewood.learning.updating.evidence import Cost, rewriting, steady, subset_choices
from rulewood.learning.updating.survey import Survey
from rulewood.tree.declarations import Target

_ONE_SPLIT = Options(algorithm="cart", max_depth=1)


class Insertion(NamedTuple):
    """A test learned from `mistakes`, as a root of a sketch, and the branch to be regrown."""

    mistakes: Training
    sketch: Sketch
    root: int
    branch: int
    choices: float


class Site(NamedTuple):
    """Rows to grow a tree from. In a sample, each stands for `scale` rows."""

    at: int
    rows: Array
    scale: float = 1
    insertion: Insertion | None = None

    def sampled(self, survey: Survey, size: int) -> "Site":
        rows = survey.judge.sample(self.rows, size)
        return self._replace(rows=rows, scale=self.scale * len(self.rows) / len(rows))

    def cost(self, survey: Survey, choices: Any = 0, new_tests: Any = 0) -> Cost:
        """The cost of the edit, if so many tests are grown."""
        if self.insertion is None:
            return rewriting(choices, new_tests, survey.tests_under(self.at))
        return rewriting(choices + self.insertion.choices, new_tests + 1, 0)


def grown_at(training: Training, options: Options, sites: Sequence[Site]) -> Sketch:
    """A tree for each site, each with its own limit on leaves."""
    seeds = [Seed(site.rows, group) for group, site in enumerate(sites)]
    return grow(training, plan_for(training, options), seeds)


def choices_in(training: Training, sketch: Sketch) -> Array:
    """How much freedom went into each split."""
    splits = sketch.splits
    levels = np.append(training.grid.levels, 0)[splits.feature]
    return subset_choices(splits.listed_end - splits.listed_start, levels)


def mistakes_of(survey: Survey) -> list[Training]:
    """The same features, with the tree's mistakes as the thing to be learned.

    Numbers can be wrong in two ways: off to one side, or far off on both.
    """
    judge, training = survey.judge, survey.judge.scaled
    usual = survey.total_loss / judge.weights.sum() if training.regression else 0
    targets = (Target("wrong", (False, True)),)
    offsets = channel_offsets(targets)
    channels = (offsets[0] + (survey.losses > usual * (1 + 1e-9) * judge.weights)).astype(np.uint16)
    labels = training.labels._replace(channels=channels[None], numbers=training.labels.numbers[:0])
    wrong = evolve(training, targets=targets, offsets=offsets, labels=labels)
    if not training.regression:
        return [wrong]
    residuals = np.ascontiguousarray(np.clip(judge.truth - survey.decided, -1e70, 1e70))
    return [evolve(training, labels=training.labels._replace(numbers=residuals)), wrong]


def insertions(survey: Survey, mistakes: Training, sites: Sequence[Site]) -> Iterator[Site]:
    """Split each site by where the tree is wrong, and give the side on which it is more so."""
    if not sites:
        return
    sketch = grown_at(mistakes, _ONE_SPLIT, sites)
    roots = np.flatnonzero(sketch.splits.width)
    if not len(roots):
        return
    batch = part_of(batch_of([site.rows for site in sites]), roots)
    sides, choices = (
        descend(mistakes, batch, sketch.splits, roots, False),
        choices_in(mistakes, sketch),
    )
    losses = np.add.reduceat(survey.losses.take(sides.rows), sides.starts)
    rates = steady(losses / sketch.tallies[sketch.roots :, WEIGHT]).reshape(-1, 2)
    for place, root in enumerate(roots.tolist()):
        branch = int(rates[place].argmax())
        rows = sides.rows[sides.starts[2 * place + branch] : sides.ends[2 * place + branch]]
        insertion = Insertion(mistakes, sketch, root, branch, choices[root])
        yield sites[root]._replace(rows=rows, insertion=insertion)
