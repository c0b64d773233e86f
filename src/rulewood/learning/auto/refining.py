"""Choosing each test again, knowing what its two subtrees decide.

Greedy growth picks a test before it knows what will follow. Afterwards each row either fares
better on one side or does not mind, and the best test is the one that grants the most wishes.
"""

from collections.abc import Sequence

import numpy as np
from attrs import evolve

from rulewood.learning.auto.fairness import FEW_LEVELS
from rulewood.learning.auto.sides import gains_on_the_right
from rulewood.learning.data.training import Training
from rulewood.learning.grow.batches import batch_of, descend, part_of, runs, summary_of
from rulewood.learning.grow.plans import plan_for
from rulewood.learning.grow.searching import Searcher
from rulewood.learning.grow.sketch import (
    Sketch,
    cut_back,
    decisions,
    rearranged,
    recounted,
    training_losses,
    with_heaviest_otherwise,
)
from rulewood.learning.grow.totals import channel_offsets, shares_of
from rulewood.learning.kernels.arrays import FIRST, GAIN, NO_GAIN, Array, Batch, Labels, Splits
from rulewood.learning.kernels.subsets import FEW_OF_A_NODE
from rulewood.learning.options import Options
from rulewood.tree.declarations import Target

_SIDES = (Target("side", (0, 1)),)
_OFFSETS = channel_offsets(_SIDES)
_MOST_WISHES = Options(algorithm="cart", criterion="error")
_INERTIA = 1e-6  # a row that does not mind would stay where it is, so a test moves only for a gain


def total_loss(training: Training, sketch: Sketch) -> float:
    return float(training_losses(training, sketch)[sketch.splits.width == 0].sum())


def refined(
    training: Training,
    sketch: Sketch,
    groups: Sequence[Array],
    rounds: int,
    price: float,
    few_rows: Array,
) -> Sketch:
    """Trees with each test fitted to the rows that reach it, or gone if it saves under `price`."""
    for _ in range(rounds):
        before = total_loss(training, sketch)
        nodes, batch = np.arange(sketch.roots), batch_of(groups)
        while len(inner := np.flatnonzero(sketch.splits.width[nodes])):
            nodes, batch = nodes[inner], part_of(batch, inner)
            sketch, settled = _refitted(training, sketch, nodes, batch, price, few_rows)
            if settled:
                batch = descend(training, batch, sketch.splits, nodes, spread=False)
                nodes = runs(sketch.first_children()[nodes], sketch.splits.width[nodes])
        sketch = without_idle_splits(training, recounted(training, sketch, groups))
        if total_loss(training, sketch) >= before * (1 - 1e-9):
            break
    return with_heaviest_otherwise(sketch)


def without_idle_splits(training: Training, sketch: Sketch) -> Sketch:
    """Make a leaf of each node whose leaves all decide alike; for risk, have the same shares."""
    decided, parents = decisions(training, sketch), sketch.parents()
    if training.ranks_risk:
        decided = shares_of(sketch.tallies)
    alike = np.ones(len(sketch), bool)
    # Equal means can differ in their last digits, by the order in which the rows were added up.
    room = 1e-13 * np.abs(decided).max(axis=0) if decided.dtype.kind == "f" else 0
    for level in sketch.levels()[:0:-1]:
        agrees = alike[level] & (np.abs(decided[level] - decided[parents[level]]) <= room).all(
            axis=1
        )
        alike[parents[level][~agrees]] = False
    return cut_back(sketch, alike)


def _wishes(training: Training, sketch: Sketch, batch: Batch, nodes: Array) -> Training:
    """The same features, with the side that each row prefers as its class, and by how much."""
    wishes, weights = gains_on_the_right(training, sketch, batch, nodes), training.labels.weights
    now = descend(training, batch, sketch.splits, nodes, spread=False)
    own = wishes.take(now.rows)
    weights = weights.take(now.rows) if len(weights) else np.ones(len(own))
    unit = _INERTIA * (np.abs(own).sum() / weights.sum() or 1)
    sides = np.array([-unit, unit] * len(nodes)).repeat(now.ends - now.starts)
    wishes[now.rows] = own + sides * weights
    channels = (FIRST + (wishes > 0)).astype(np.uint16)[None]
    labels = Labels(channels, training.labels.numbers[:0], np.abs(wishes), np.empty(0))
    return evolve(training, targets=_SIDES, labels=labels, offsets=_OFFSETS, ranks_risk=False)


def _with_thin_levels(training: Training, batch: Batch, few_rows: Array) -> Array:
    """[feature, node]: whether a level has so few rows there that its wishes may be chance."""
    thin = np.zeros((len(few_rows), len(batch.starts)), bool)
    for feature in np.flatnonzero(few_rows > 1).tolist():
        codes = training.variables[feature].values
        for node, (start, end) in enumerate(zip(batch.starts, batch.ends, strict=True)):
            sizes = np.bincount(codes.take(batch.rows[start:end]))
            few = min(few_rows[feature], FEW_OF_A_NODE * (end - start))
            thin[feature, node] = sizes[sizes > 0].min(initial=len(codes)) < few
    return thin


def _best_tests(
    sides: Training, batch: Batch, present: Array, price: float, barred: Array
) -> tuple[Splits, Array, Array]:
    """Each node's best test, if any beats sending all rows one way; whether it learned a side for
    missing values; and the branch whose subtree should come first, or be the only one."""
    labels, tallies, _ = summary_of(sides, batch)
    plan = plan_for(sides, _MOST_WISHES)
    plan = evolve(plan, rules=plan.rules._replace(min_side=0.0))
    searcher, wanted = Searcher(sides, plan, (batch.ends - batch.starts).max()), tallies[:, FIRST:]
    least = np.where(wanted.all(axis=1), np.maximum(1e-12 * wanted.sum(axis=1), price), np.inf)
    search = searcher.search(batch, labels, tallies, least)
    gains, features = search.candidates.reports[..., GAIN], np.arange(len(sides.variables))
    # A subset of many values can grant almost any wishes, so it keeps a node but never wins one.
    # Nor does it displace the order that its column is also tried in.
    ordered = {it.name for it in sides.variables if it.steps}
    loose = [len(it.levels) > (0 if it.name in ordered else FEW_LEVELS) for it in sides.variables]
    intrudes = np.array(loose)[:, None] & (features[:, None] != present)
    gains[intrudes | barred | (gains < least)] = NO_GAIN
    tests, sided = searcher.splits_on(search, plan.choose(search.candidates))
    kept = np.flatnonzero(tests.width)
    branches = descend(sides, part_of(batch, kept), tests, kept, spread=False)
    wanted[kept] = summary_of(sides, branches).tallies[::2, FIRST:]
    return tests, sided, wanted.argmax(axis=1)


def _refitted(
    training: Training,
    sketch: Sketch,
    nodes: Array,
    batch: Batch,
    price: float,
    few_rows: Array,
) -> tuple[Sketch, bool]:
    """New tests at one depth, which is not yet settled if a node gave way to its child."""
    old, thin = sketch.splits, _with_thin_levels(training, batch, few_rows)
    free = np.flatnonzero(~thin[old.feature[nodes], np.arange(len(nodes))])
    if not len(free):
        return sketch, True
    nodes, batch = nodes[free], part_of(batch, free)
    sides = _wishes(training, sketch, batch, nodes)
    tests, sided, leading = _best_tests(sides, batch, old.feature[nodes], price, thin[:, free])

    firsts, kept = sketch.first_children(), tests.width > 0
    sources = np.arange(len(sketch))  # the old node whose contents each node takes
    sources[np.where(kept, firsts[nodes], nodes)] = firsts[nodes] + leading
    sources[firsts[nodes] + 1] = firsts[nodes] + 1 - leading
    columns = [column[sources] for column in (*old[:-1], sketch.sided)]
    for column, new in zip(columns, (*tests.after(len(old.listed))[:-1], sided), strict=True):
        column[nodes[kept]] = new[kept]
    splits = Splits._make([*columns[:-1], np.concatenate((old.listed, tests.listed))])
    totals = sketch.tallies[sources], sketch.moments[sources]
    moved = Sketch(sketch.roots, splits, columns[-1], *totals)
    if kept.all() and not leading.any():
        return moved, True
    return rearranged(moved, np.arange(sketch.roots), firsts[sources], splits.width), all(kept)
