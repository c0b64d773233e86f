"""Growing best first within a number of leaves.

The grower works a level at a time, so it grows whatever best-first growth might reach, and then
replays that growth. Best-first growth takes splits in the order of their *priority*: the least
gain on the path down to them. So once there are enough splits above some priority, none below it
is needed.
"""

import heapq

import numpy as np
from attrs import define

from rulewood.learning.grow.sketch import Sketch
from rulewood.learning.kernels.arrays import Array


@define(eq=False)
class Budget:
    """Follows trees of splits in two down, level by level."""

    priorities: Array  # of the level's nodes
    _groups: Array  # likewise
    _best: Array  # [group, spare]: the highest priorities so far, ascending

    @classmethod
    def of(cls, spare: int, groups: Array) -> "Budget":
        """Each group of roots may add `spare` leaves."""
        return cls(np.full(len(groups), np.inf), groups, np.zeros((groups.max() + 1, spare)))

    def least_priorities(self) -> Array:
        """For each node, the priority below which its split cannot be taken."""
        return self._best[self._groups, 0] * (1 - 1e-8)

    def descend(self, nodes: Array, gains: Array) -> None:
        """Take note of the splits of some nodes, and move on to their children."""
        priorities, groups = np.minimum(self.priorities[nodes], gains), self._groups[nodes]
        offered = np.where(groups == np.arange(len(self._best))[:, None], priorities, 0)
        self._best = np.sort(np.hstack((self._best, offered)))[:, len(nodes) :]
        self.priorities, self._groups = priorities.repeat(2), groups.repeat(2)


def beyond_best_first(sketch: Sketch, gains: Array, groups: Array, spare: int) -> Array:
    """The nodes that growth by the highest gain leaves unsplit. A tie goes to the earlier node."""
    widths, firsts = sketch.splits.width.tolist(), sketch.first_children().tolist()
    mantissas, exponents = np.frexp(np.maximum(gains, 0))
    keys = (-np.ldexp(mantissas.round(9), exponents)).tolist()  # rounded, so that ties are ties
    unsplit = np.ones(len(sketch), bool)
    for group in range(groups.max() + 1):
        room = spare
        waiting = sorted((keys[root], root) for root in np.flatnonzero(groups == group).tolist())
        while waiting and room:
            _, node = heapq.heappop(waiting)
            if 0 < widths[node] <= room + 1:
                unsplit[node], room = False, room - (widths[node] - 1)
                for child in range(firsts[node], firsts[node] + widths[node]):
                    heapq.heappush(waiting, (keys[child], child))
    return unsplit
