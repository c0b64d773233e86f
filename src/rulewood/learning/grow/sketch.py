"""Trees as flat arrays, for as long as they are being grown and pruned."""

from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
from attrs import evolve, frozen

from rulewood.learning.data.training import Training
from rulewood.learning.grow.batches import (
    batch_of,
    descend,
    offsets_of,
    part_of,
    runs,
    summary_of,
)
from rulewood.learning.grow.totals import Totals
from rulewood.learning.kernels.arrays import WEIGHT, Array, Batch, Splits
from rulewood.tree.values import Value


class Limit(NamedTuple):
    """A cut as it is to be written. A strict one is `< value`, and any other `<= value`."""

    value: Value
    strict: bool = False


Limits = Mapping[tuple[int, float], Limit]  # by feature and cut
NO_LIMITS: Limits = MappingProxyType({})


@frozen(eq=False)
class Sketch:
    """One or more trees. The roots come first, then each level in turn, with siblings together.

    A numeric cut is the midpoint of the node's values on either side of it, unless `limits` has
    its feature and cut.
    `sided` marks the splits whose `otherwise` was learned; at the others it is the heaviest branch.
    """

    roots: int
    splits: Splits
    sided: Array
    tallies: Array
    moments: Array
    limits: Limits = NO_LIMITS

    def __len__(self) -> int:
        return len(self.tallies)

    def leaf_count(self) -> int:
        return int(np.count_nonzero(self.splits.width == 0))

    def first_children(self) -> Array:
        return self.roots + offsets_of(self.splits.width)[:-1]

    def parents(self) -> Array:
        """Each node's parent; -1 for a root."""
        below = np.repeat(np.arange(len(self)), self.splits.width)
        return np.concatenate((np.full(self.roots, -1), below))

    def levels(self) -> list[slice]:
        """The nodes at each depth."""
        ends, levels = offsets_of(self.splits.width) + self.roots, [slice(0, self.roots)]
        while levels[-1].stop < len(self):
            levels.append(slice(levels[-1].stop, int(ends[levels[-1].stop])))
        return levels

    def tree_of(self) -> Array:
        """The root above each node."""
        trees, parents = np.arange(len(self)), self.parents()
        for level in self.levels()[1:]:
            trees[level] = trees[parents[level]]
        return trees


def rearranged(sketch: Sketch, roots: Array, first_children: Array, widths: Array) -> Sketch:
    """The nodes that some roots reach by these links, put back in order."""
    levels = [roots]
    while len(levels[-1]):
        levels.append(runs(first_children[levels[-1]], widths[levels[-1]]))
    kept, old = np.concatenate(levels), sketch.splits
    splits = Splits._make([*(array[kept] for array in old[:-1]), old.listed])
    splits = splits._replace(width=widths[kept], feature=np.where(widths[kept], splits.feature, -1))
    at_nodes = sketch.sided[kept], sketch.tallies[kept], sketch.moments[kept]
    return Sketch(len(roots), splits, *at_nodes, sketch.limits)


def cut_back(sketch: Sketch, to_leaves: Array, roots: Sequence[int] | None = None) -> Sketch:
    """Make leaves of the marked nodes, and perhaps keep only some of the trees."""
    kept = np.arange(sketch.roots) if roots is None else np.array(roots)
    widths = np.where(to_leaves, 0, sketch.splits.width)
    return rearranged(sketch, kept, sketch.first_children(), widths)


def with_heaviest_otherwise(sketch: Sketch) -> Sketch:
    """Where no side was learned, missing values take the heaviest branch: the last in a tie."""
    widths = sketch.splits.width
    inner = np.flatnonzero(widths)
    if not len(inner):
        return sketch
    weights, starts = sketch.tallies[sketch.roots :, WEIGHT], offsets_of(widths[inner])[:-1]
    heavy = weights >= np.repeat(np.maximum.reduceat(weights, starts), widths[inner]) * (1 - 1e-9)
    heaviest = np.maximum.reduceat(heavy * np.arange(len(weights)), starts) - starts
    otherwise = sketch.splits.otherwise.copy()
    otherwise[inner] = np.where(sketch.sided[inner], otherwise[inner], heaviest)
    return evolve(sketch, splits=sketch.splits._replace(otherwise=otherwise))


def totals_of(training: Training, sketch: Sketch) -> Totals:
    return Totals(training.targets, sketch.tallies, sketch.moments, training.engine)


def decisions(training: Training, sketch: Sketch) -> Array:
    return totals_of(training, sketch).decisions(sketch.parents())


def training_losses(training: Training, sketch: Sketch) -> Array:
    """What each node would lose as a leaf."""
    return losses_on(training, sketch, totals_of(training, sketch))


def losses_on(training: Training, sketch: Sketch, rows: Totals) -> Array:
    """What each node would get wrong of some rows as a leaf; for risk, their log loss."""
    if training.ranks_risk:
        return rows.log_losses(totals_of(training, sketch).surprises())
    return rows.losses(decisions(training, sketch))


def batches_down(
    training: Training, sketch: Sketch, batch: Batch, nodes: Array
) -> Iterator[tuple[Array, Batch]]:
    """From some nodes down, each level's nodes and the rows that the text sends to them."""
    firsts, widths = sketch.first_children(), sketch.splits.width
    yield nodes, batch
    while len(inner := np.flatnonzero(widths[nodes])):
        nodes = nodes[inner]
        batch = descend(training, part_of(batch, inner), sketch.splits, nodes, spread=False)
        nodes = runs(firsts[nodes], widths[nodes])
        yield nodes, batch


def recounted(training: Training, sketch: Sketch, groups: Sequence[Array]) -> Sketch:
    """The same trees with the tallies of other rows: a group for each tree."""
    levels = batches_down(training, sketch, batch_of(groups), np.arange(sketch.roots))
    trees = sketch.tree_of()
    summaries = [summary_of(training, batch, trees[nodes])[1:] for nodes, batch in levels]
    tallies, moments = zip(*summaries, strict=True)
    return evolve(sketch, tallies=np.concatenate(tallies), moments=np.concatenate(moments))
