"""Scoring trees in the making on the user's own held-out rows."""

from collections.abc import Sequence

import numpy as np
from attrs import evolve, frozen

from rulewood.learning.data.training import Training
from rulewood.learning.data.weights import held_out_rows
from rulewood.learning.grow.sketch import Sketch
from rulewood.learning.grow.to_nodes import declarations_of, nodes_from
from rulewood.learning.grow.totals import Totals, channel_offsets
from rulewood.learning.kernels.arrays import FIRST, SIZE, WEIGHT
from rulewood.learning.options import Options
from rulewood.learning.prune.tree_totals import totals_from_rows
from rulewood.notes import OnNote
from rulewood.run.labelled import Labelled
from rulewood.tree.index import index_of
from rulewood.tree.nodes import Hole, Tree


@frozen(eq=False)
class HeldOut:
    """The trees of a sketch are to fill `holes`, which are numbered as in `start`."""

    training: Training
    start: Tree
    holes: Sequence[int]
    rows: Labelled

    @classmethod
    def of(
        cls,
        training: Training,
        start: Tree,
        holes: Sequence[int],
        options: Options,
        columns: Sequence[str] | None,
        note: OnNote,
    ) -> "HeldOut":
        own = start.features + start.sets + start.lets
        offered = declarations_of(training, np.arange(len(training.variables)))
        taken = {item.name for item in own}
        new = [it for it in offered if it.name not in taken]
        index = index_of(start)
        root = index.with_nodes(dict.fromkeys(index.leaves, Hole()))
        bare = Tree(root, (*training.targets, *new, *own))
        rows = held_out_rows(bare, options, None, columns, note, new_classes=True)
        return cls(training, bare, holes, rows)

    def __call__(self, sketch: Sketch) -> Totals:
        """What the rows add up to at each node. A class that training lacked has weight only."""
        start, fillings = index_of(self.start), nodes_from(self.training, sketch)
        tree = evolve(
            self.start, root=start.with_nodes(dict(zip(self.holes, fillings, strict=True)))
        )
        children, places = index_of(tree).children, np.zeros(len(sketch), np.int64)
        for root, hole in enumerate(self.holes):
            for turn in start.turns_to(hole):
                places[root] = children[places[root]][turn.branch]
        firsts, otherwise = sketch.first_children(), sketch.splits.otherwise
        for node in np.flatnonzero(sketch.splits.width).tolist():
            sides = firsts[node] + np.array([1 - otherwise[node], otherwise[node]])
            places[sides] = children[places[node]]
        totals, widths = totals_from_rows(tree, self.rows), np.diff(self.training.offsets)
        known = [
            first + np.arange(width)
            for first, width in zip(channel_offsets(totals.targets), widths, strict=False)
        ]
        tallies = totals.tallies[places][:, np.concatenate([np.arange(FIRST), *known])]
        tallies[:, SIZE] = tallies[:, WEIGHT] / self.rows.weights.mean()
        return Totals(self.training.targets, tallies, totals.moments[places])
