"""Growing trees on all rows and on each fold, and scoring every size on rows that they lack."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from attrs import evolve, frozen

from rulewood.learning.auto.sizing import Sizes
from rulewood.learning.auto.subtrees import Subtrees
from rulewood.learning.data.folds import Deck, Fold
from rulewood.learning.data.training import Training
from rulewood.learning.grow.grower import Progress, Seed, grow
from rulewood.learning.grow.plans import Plan
from rulewood.learning.grow.sketch import Sketch, losses_on, recounted, totals_of
from rulewood.learning.grow.totals import Totals, shares_of
from rulewood.learning.kernels.arrays import FIRST

Validation = Callable[[Sketch], Totals]  # what the user's held-out rows add up to at each node


class Trial(NamedTuple):
    """Group 0 of the subtrees was grown on all rows. `held_out` is what they were scored on."""

    subtrees: Subtrees
    held_out: Totals
    sizes: Sizes
    size: int

    def held_out_loss(self, training: Training) -> float:
        """That of the best size, for each unit of weight."""
        subtrees, sketch = self.subtrees, self.subtrees.sketch
        leaves = [leaf for group in subtrees.groups for leaf in subtrees.leaves(group, self.size)]
        lost = losses_on(training, sketch, self.held_out)[leaves].sum()
        return float(lost / (self.held_out.weights[leaves].sum() or 1))

    def auc(self, size: int) -> float:
        """Of the pairs of held-out rows of two classes, the share that their tree puts in order."""
        subtrees, in_order, pairs = self.subtrees, 0.0, 0.0
        shares = shares_of(subtrees.sketch.tallies)[:, 0].round(9)
        for group in subtrees.groups:
            leaves = subtrees.leaves(group, size)
            first, second = self.held_out.tallies[leaves, FIRST:].T
            in_order += first @ (np.sign(shares[leaves, None] - shares[leaves]) + 1) @ second / 2
            pairs += first.sum() * second.sum()
        return float(in_order / pairs) if pairs else 0.5


@frozen(eq=False)
class Examiner:
    """Scores trees on their folds, which are `repeats` deals of the deck, or on `validation`."""

    deck: Deck
    folds: Sequence[Fold]
    repeats: int
    validation: Validation | None
    max_leaves: int | None
    report: Callable[[float], object]

    @property
    def parts(self) -> list[Fold]:
        """All the rows, and then the folds if they are needed."""
        whole = Fold(list(self.deck.seeds), [seed.rows[:0] for seed in self.deck.seeds])
        return [whole] if self.validation else [whole, *self.folds]

    @property
    def seeds(self) -> list[Seed]:
        """Those of every part, which is their group."""
        return [it._replace(group=at) for at, part in enumerate(self.parts) for it in part.kept]

    def once(self) -> "Examiner":
        """With only the first deal."""
        return evolve(self, folds=self.folds[: len(self.folds) // self.repeats], repeats=1)

    def grown(self, training: Training, plan: Plan) -> Sketch:
        return grow(training, plan, self.seeds, Progress(self.report, 0.75))

    def held_out(self, training: Training, sketch: Sketch) -> Totals:
        if self.validation:
            return self.validation(sketch)
        groups = [rows for part in self.parts for rows in part.held_out]
        return totals_of(training, recounted(training, sketch, groups))

    def within(self, caps: Sequence[int], tried: Callable[[int], Trial]) -> Trial:
        """Try the next limit on the leaves that are grown while the best size is near the last."""
        seeds = self.deck.seeds
        wanted = 2 * min(self.max_leaves or 0, sum(len(it.rows) for it in seeds))
        for cap in [max(caps[0], wanted)] if wanted else caps:
            trial = tried(cap + len(seeds) - 1)
            if trial.size - len(seeds) < cap / 2:
                break
        return trial
