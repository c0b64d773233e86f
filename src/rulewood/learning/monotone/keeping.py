"""Keeping the directions in trees whose tests or counts have changed since they grew."""

from collections.abc import Callable, Sequence

import numpy as np
from attrs import evolve

from rulewood.learning.data.training import Training
from rulewood.learning.grow.batches import batch_of
from rulewood.learning.grow.sketch import Limit, Sketch, batches_down, cut_back, recounted
from rulewood.learning.grow.thresholds import thresholds
from rulewood.learning.kernels.arrays import WEIGHT, Array
from rulewood.learning.monotone.regions import Neighbours, NodeTest, Region
from rulewood.learning.steady import highest_first


def kept_monotone(training: Training, sketch: Sketch, groups: Sequence[Array]) -> Sketch:
    """The trees without the splits that break a direction. The heavier of two such stays."""
    if training.trend is None:
        return sketch
    otherwise, to_leaves = sketch.splits.otherwise.copy(), np.ones(len(sketch), bool)
    regions, firsts = {root: Region({}) for root in range(sketch.roots)}, sketch.first_children()
    for nodes, batch in batches_down(training, sketch, batch_of(groups), np.arange(sketch.roots)):
        for at in highest_first(sketch.tallies[nodes, WEIGHT]):
            node, rows = int(nodes[at]), batch.rows[batch.starts[at] : batch.ends[at]]
            if node in regions and sketch.splits.width[node] and len(rows):
                region = regions[node]
                near = Neighbours.of(training, training.trend, region)
                if near.split(NodeTest.at(sketch.splits, node), rows) and region.test:
                    otherwise[node], to_leaves[node] = region.test.otherwise, False
                    regions.update(enumerate(region.children, int(firsts[node])))
    splits = sketch.splits._replace(otherwise=otherwise)
    return cut_back(evolve(sketch, splits=splits, sided=~to_leaves), to_leaves)


def if_monotone(training: Training, sketch: Sketch, groups: Sequence[Array]) -> Sketch | None:
    """`kept_monotone`, unless that costs a split."""
    kept = kept_monotone(training, sketch, groups)
    return kept if len(kept) == len(sketch) else None


def monotone_as_written(training: Training, sketch: Sketch, groups: Sequence[Array]) -> Sketch:
    """Two cuts with no row between them can change places when they are shortened for the text."""
    if training.trend is None:
        return sketch
    features, cuts, limits = sketch.splits.feature, sketch.splits.cut.copy(), dict(sketch.limits)
    plain = [it.is_measure and it.column.kind == "number" for it in training.variables]
    nodes = np.flatnonzero(np.array([*plain, False])[features] & np.isfinite(cuts))
    nodes = nodes[[(features[node], cuts[node]) not in limits for node in nodes]]
    for node, limit in zip(nodes, thresholds(training, features[nodes], cuts[nodes]), strict=True):
        cuts[node] = limit
        limits[int(features[node]), float(cuts[node])] = Limit(limit)
    written = evolve(sketch, splits=sketch.splits._replace(cut=cuts), limits=limits)
    return kept_monotone(training, written, groups)


def moved_while_monotone(
    training: Training,
    sketch: Sketch,
    offers: Sequence[Sketch],
    groups: Sequence[Array],
    is_allowed: Callable[[Sketch], bool],
) -> Sketch:
    """The trees with the other cuts of the same shape of trees, the earlier offers first, wherever
    every direction still holds. Equal cuts move together, or inputs could slip between them."""
    features, old = sketch.splits.feature, sketch.splits.cut
    sketch = evolve(sketch, limits={key: it for own in offers for key, it in own.limits.items()})
    for feature, cut in dict.fromkeys(zip(features.tolist(), old.tolist(), strict=True)):
        alike = (features == feature) & (old == cut)
        for new in dict.fromkeys(it for own in offers for it in own.splits.cut[alike].tolist()):
            if (feature, new) not in sketch.limits:
                continue
            splits = sketch.splits._replace(cut=np.where(alike, new, sketch.splits.cut))
            moved = recounted(training, evolve(sketch, splits=splits), groups)
            if is_allowed(moved) and (kept := if_monotone(training, moved, groups)):
                sketch = kept
                break
    return sketch
