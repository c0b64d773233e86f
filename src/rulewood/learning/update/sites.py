"""Where new tests might be grown: at a node, or on one side of a test that is put above it."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve

from rulewood.learning.data.training import Training
from rulewood.learning.grow.batches import batch_of, descend, part_of
from rulewood.learning.grow.grower import Seed, grow
from rulewood.learning.grow.plans import plan_for
from rulewood.learning.grow.sketch import Sketch
from rulewood.learning.grow.totals import channel_offsets
from rulewood.learning.kernels.arrays import WEIGHT, Array
from rulewood.learning.options import Options
from rulewood.learning.steady import steady
from rulewood.learning.update.evidence import Cost, rewriting, subset_choices
from rulewood.learning.update.rows_by_node import RowsByNode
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

    def sampled(self, by_node: RowsByNode, size: int) -> "Site":
        """`size` rows would do for the whole table. An edit to a part must gain as much, so more
        for each row, and fewer rows show that."""
        share = len(self.rows) * self.scale / by_node.scorer.training.height
        rows = by_node.scorer.sample(self.rows, round(size * math.sqrt(share)))
        return self._replace(rows=rows, scale=self.scale * len(self.rows) / len(rows))

    def cost(self, by_node: RowsByNode, choices: Any = 0, new_tests: Any = 0) -> Cost:
        """The cost of the edit, if so many tests are grown."""
        if self.insertion is None:
            return rewriting(choices, new_tests, by_node.tests_under(self.at))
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


def mistakes_of(by_node: RowsByNode) -> list[Training]:
    """The same features, with the tree's mistakes as the thing to be learned.

    Numbers can be wrong in two ways: off to one side, or far off on both.
    """
    scorer, training = by_node.scorer, by_node.scorer.scaled
    usual = by_node.total_loss / scorer.weights.sum() if training.regression else 0
    targets = (Target("wrong", (False, True)),)
    offsets = channel_offsets(targets)
    channels = (offsets[0] + (by_node.losses > usual * (1 + 1e-9) * scorer.weights)).astype(
        np.uint16
    )
    labels = training.labels._replace(channels=channels[None], numbers=training.labels.numbers[:0])
    wrong = evolve(training, targets=targets, offsets=offsets, labels=labels)
    if not training.regression:
        return [wrong]
    residuals = np.ascontiguousarray(np.clip(scorer.truth - by_node.decided, -1e70, 1e70))
    return [evolve(training, labels=training.labels._replace(numbers=residuals)), wrong]


def insertions(by_node: RowsByNode, mistakes: Training, sites: Sequence[Site]) -> Iterator[Site]:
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
    losses = np.add.reduceat(by_node.losses.take(sides.rows), sides.starts)
    rates = steady(losses / sketch.tallies[sketch.roots :, WEIGHT]).reshape(-1, 2)
    for place, root in enumerate(roots.tolist()):
        branch = int(rates[place].argmax())
        rows = sides.rows[sides.starts[2 * place + branch] : sides.ends[2 * place + branch]]
        insertion = Insertion(mistakes, sketch, root, branch, choices[root])
        yield sites[root]._replace(rows=rows, insertion=insertion)
