"""For every number of leaves, the subtree that loses least."""

import numpy as np
from attrs import frozen

from rulewood.kernels import borrowing
from rulewood.learning.data.training import Training
from rulewood.learning.grow.batches import offsets_of
from rulewood.learning.grow.sketch import Sketch, cut_back
from rulewood.learning.kernels.arrays import Array


@borrowing
def _fill(pairs: Array, order: Array, starts: Array, table: Array, tolerance: float) -> None:
    """Row `starts[node] + k - 1` of the table holds, for the node's best subtree with k leaves, its
    loss, its score, and how many of the leaves are on the left."""
    for node in order:
        left, right = pairs[node, 0], pairs[node, 1]
        for on_left in range(1, starts[left + 1] - starts[left] + 1):
            first = table[starts[left] + on_left - 1]
            for on_right in range(1, starts[right + 1] - starts[right] + 1):
                second = table[starts[right] + on_right - 1]
                both = table[starts[node] + on_left + on_right - 1]
                if first[0] + second[0] < both[0] - tolerance:
                    both[0], both[1], both[2] = first[0] + second[0], first[1] + second[1], on_left


@frozen(eq=False)
class Subtrees:
    """The best subtrees of a sketch of two-way splits, in which every `width` roots form a group.

    A group's roots share their leaves, so they hang from extra nodes that cannot be leaves.
    """

    sketch: Sketch
    width: int
    _tops: list[int]
    _pairs: Array
    _starts: Array
    _table: Array
    _tolerance: float

    @classmethod
    def of(
        cls, training: Training, sketch: Sketch, width: int, losses: Array, scores: Array
    ) -> "Subtrees":
        """`scores` are only added up over the leaves that `losses` choose."""
        inner, firsts = np.flatnonzero(sketch.splits.width)[::-1].tolist(), sketch.first_children()
        lefts, rights, tops = firsts.tolist(), (firsts + 1).tolist(), []
        for first in range(0, sketch.roots, width):
            tops.append(first)
            for root in range(first + 1, first + width):
                inner.append(len(lefts))
                lefts.append(tops[-1])
                rights.append(root)
                tops[-1] = inner[-1]
        sizes, pairs = [1] * len(lefts), np.column_stack((lefts, rights))
        for node in inner:
            sizes[node] = sizes[lefts[node]] + sizes[rights[node]]
        starts, tolerance = offsets_of(np.array(sizes)), 1e-10 * float(losses.max())
        table = np.full((starts[-1], 3), np.inf)
        table[starts[: len(sketch)], :2] = np.stack((losses, scores), axis=1)
        training.engine.run(_fill, pairs, np.array(inner, np.int64), starts, table, tolerance)
        return cls(sketch, width, tops, pairs, starts, table, tolerance)

    @property
    def groups(self) -> range:
        return range(len(self._tops))

    def _rows(self, group: int) -> Array:
        top = self._tops[group]
        return self._table[self._starts[top] : self._starts[top + 1]]

    def _sizes(self, group: int, limits: Array) -> Array:
        """Within each limit, the fewest leaves that lose least."""
        losses = self._rows(group)[:, 0]
        least = np.minimum.accumulate(losses)
        better = losses < np.append(np.inf, least[:-1]) - self._tolerance
        best = np.maximum.accumulate(better * np.arange(1, len(losses) + 1))
        return best[np.minimum(limits, len(best)) - 1]

    def largest(self) -> int:
        """The most leaves that help any group."""
        return max(
            int(self._sizes(group, np.array([len(self.sketch)]))[0]) for group in self.groups
        )

    def losses(self, group: int, limits: Array) -> Array:
        return self._rows(group)[self._sizes(group, limits) - 1, 0]

    def scores(self, group: int, limits: Array) -> Array:
        return self._rows(group)[self._sizes(group, limits) - 1, 1]

    def ranked(self, limit: int) -> list[int]:
        """The groups, from the one that loses least within a limit."""
        losses = np.concatenate([self.losses(it, np.array([limit])) for it in self.groups])
        return np.argsort((losses / (losses.max() or 1)).round(9), kind="stable").tolist()

    def leaves(self, group: int, limit: int) -> list[int]:
        """The leaves of the group's best subtrees within a limit."""
        found = []
        todo = [(self._tops[group], int(self._sizes(group, np.array([limit]))[0]))]
        while todo:
            node, leaves = todo.pop()
            if leaves > 1:
                on_left = int(self._table[self._starts[node] + leaves - 1, 2])
                todo += zip(self._pairs[node].tolist(), (on_left, leaves - on_left), strict=True)
            else:
                found.append(node)
        return found

    def best(self, group: int, limit: int) -> Sketch:
        """The group's trees, cut back to the best subtrees within a limit."""
        to_leaves = np.zeros(len(self.sketch), bool)
        to_leaves[self.leaves(group, limit)] = True
        roots = range(group * self.width, (group + 1) * self.width)
        return cut_back(self.sketch, to_leaves, roots)
