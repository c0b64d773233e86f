"""Every row of a table, with or without an outcome, and the stretches where none has one."""

import math

import numpy as np
from attrs import evolve, frozen

from rulewood.learning.data.training import training_from
from rulewood.learning.data.weights import counts_in
from rulewood.learning.existing_tree import category_names
from rulewood.learning.grow.batches import batch_of
from rulewood.learning.grow.grower import Seed, grow
from rulewood.learning.grow.plans import plan_for
from rulewood.learning.grow.sketch import batches_down
from rulewood.learning.kernels.arrays import Array
from rulewood.learning.options import Options
from rulewood.run.labelled import Labelled, row_weights_in, with_targets
from rulewood.run.purpose import outcome_codes
from rulewood.run.sums import class_weights
from rulewood.table.columns import Table
from rulewood.tree.declarations import Target
from rulewood.tree.nodes import Tree
from rulewood.tree.parts import refs_in

_NEARLY_ALL = 0.9
_MOST_STRETCHES = 64


@frozen(eq=False)
class AllRows:
    """`codes` are places among the outcome's classes, or the place after the last for none."""

    table: Table
    outcome: Target
    codes: Array
    weights: Array

    @classmethod
    def of(cls, table: Table, outcome: Target, options: Options) -> "AllRows":
        """The rows that have some weight."""
        weights = row_weights_in(table, options.weight)
        if options.count is not None:
            weights = weights * counts_in(table, options.count)
        codes, kept = outcome_codes(table, outcome), weights > 0
        table = table if kept.all() else table.take(kept)
        with_targets(table, [outcome], lambda _: None)  # which refuses a table without outcomes
        return cls(table, outcome, codes[kept], weights[kept])

    @property
    def width(self) -> int:
        return len(self.outcome.classes or ())

    @property
    def known(self) -> Array:
        return self.codes < self.width

    def labelled(self) -> Labelled:
        """The rows that have an outcome, as leaves count them."""
        known, declared = self.known, dict(self.outcome.weights)
        factors = np.array([declared.get(it, 1) for it in self.outcome.classes or ()], float)
        codes, weights = self.codes[known], self.weights[known]
        table = self.table.take(known)
        return Labelled(table, (self.outcome,), (codes,), weights * factors[codes], weights)

    def for_features(self) -> Labelled:
        """Every row, for preparing its features. The outcomes are placeholders."""
        codes = np.minimum(self.codes, self.width - 1)
        return Labelled(self.table, (self.outcome,), (codes,), self.weights, self.weights)

    def tallies(self, groups: Array, count: int) -> Array:
        """[group, outcome], with a last column for the rows that have none."""
        return class_weights(groups, self.codes, self.weights, count, self.width + 1)


def unseen_rows(tree: Tree, rows: AllRows, reached: Array) -> Array:
    """The rows of which nothing is known: they lack an outcome, and so do those around them.

    Declined applicants lie together, where outcomes that are merely late are scattered. A tree
    that learns which rows lack one, from what the rules declare or test, tells the two apart.
    """
    unknown = ~rows.known
    unseen = (np.bincount(reached, rows.known) == 0)[reached]
    own = {ref.name for ref in refs_in(tree.root)} | {it.name for it in tree.features}
    features = [name for name in rows.table.columns if name in own - {rows.outcome.name}]
    if not features or (unseen == unknown).all():
        return unseen
    ones, target = np.ones(len(unknown)), Target("unknown", (False, True))
    options = Options(algorithm="cart", prune="none", max_leaves=_MOST_STRETCHES)
    options = evolve(options, categorical=category_names(tree))
    examples = Labelled(rows.table, (target,), (unknown.astype(np.int32),), ones, ones)
    training = training_from(examples, features, options, lambda _: None)
    start = training.all_rows()[~unseen]
    sketch = grow(training, plan_for(training, options), [Seed(start)])
    by_chance = 2 * math.log(len(start)) / -math.log(unknown[start].mean())  # the longest run
    for _, batch in batches_down(training, sketch, batch_of([start]), np.zeros(1, int)):
        for group in map(batch.rows.__getitem__, map(slice, batch.starts, batch.ends)):
            if len(group) > by_chance and unknown[group].mean() >= _NEARLY_ALL:
                unseen[group] = unknown[group]
    return unseen
