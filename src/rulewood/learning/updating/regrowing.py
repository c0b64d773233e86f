"""Edits that learn new tests: in a node's place, or on one side of a test put above it."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from attrs import evolve

from rulewood.errors import counted
from rulewood.learning.batches import batch_of, descend, offsets_of, part_of
from rulewood.learning.building import conditions_from, nodes_from
from rulewood.learning.costs import weakest_links
from rulewood.learning.growing import Seed, grow
from rulewood.learning.options import Options
from rulewood.learning.plans import plan_for
from rulewood.learning.search.arrays import WEIGHT, Array
from rulewood.learning.sketch import Sketch, cut_back, decisions, recounted
from rulewood.learning.tidying import headed
from rulewood.learning.totals import channel_offsets
from rulewood.learning.training import Training
from rulewood.learning.updating.evidence import (
    Cost,
    Edit,
    Proposal,
    net,
    parts_of,
    rewriting,
    steady,
)
from rulewood.learning.updating.survey import Survey
from rulewood.reason.wording import quoted
from rulewood.text.printer import outcome_text
from rulewood.tree.declarations import Target
from rulewood.tree.nodes import If, Leaf, Node, leaves
from rulewood.tree.walks import comments_under, rewrite, with_comments, with_leaves

_GROWTH = Options(algorithm="cart", max_leaves=12)
_ONE_SPLIT = Options(algorithm="cart", max_depth=1)
_SAMPLE = 2_000  # rows that show whether regrowing a split is worth trying on them all
_MOST_SEEDS, _MOST_ROWS = 256, 4_000_000  # grown at once


class _Insertion(NamedTuple):
    """A root of a sketch whose split is the new test, and the branch that is to be regrown."""

    sketch: Sketch
    root: int
    branch: int


class _Site(NamedTuple):
    at: int
    rows: Array
    insertion: _Insertion | None = None


class _Pruning(NamedTuple):
    rank: float
    price: float  # the splits that are worth at least this stay
    cost: Cost


def regrowths(survey: Survey, nodes: Sequence[int]) -> Iterator[tuple[int, Proposal]]:
    """For each node, the best new subtree, and the best test to put above it."""
    bar = survey.judge.bar
    for batch in _batches([_Site(at, survey.rows(at)) for at in nodes]):
        sites = [
            site
            for site in batch
            if bar.within_reach(survey.wrong_rows(site.at), _cost(survey, site, 0).choices)
        ]
        sites += _insertions(survey, [it for it in batch if survey.outline.children[it.at]])
        if not sites:
            continue
        samples = [
            survey.judge.sample(it.rows, _SAMPLE) if survey.outline.children[it.at] else it.rows
            for it in sites
        ]
        sketch, prices, prunings = _grown(survey, sites, samples)
        for root, (site, pruning) in enumerate(zip(sites, prunings, strict=True)):
            if pruning.rank <= 0:
                continue
            if len(samples[root]) < len(site.rows):
                make = partial(_from_all_rows, survey, site)
            else:
                make = partial(_edit, survey, site, sketch, root, prices, pruning)
            yield site.at, Proposal(pruning.rank, make)


def _batches(sites: list[_Site]) -> Iterator[list[_Site]]:
    start = rows = 0
    for end, site in enumerate(sites, 1):
        rows += len(site.rows)
        if end == len(sites) or end - start == _MOST_SEEDS or rows >= _MOST_ROWS:
            yield sites[start:end]
            start, rows = end, 0


def _cost(survey: Survey, site: _Site, new_tests: Array | int) -> Cost:
    if site.insertion is None:
        return rewriting(new_tests, survey.tests_under(site.at))
    return rewriting(new_tests + 1, 0)


def _grow(training: Training, options: Options, groups: Sequence[Array]) -> Sketch:
    seeds = [Seed(rows, group) for group, rows in enumerate(groups)]
    return grow(training, plan_for(training, options), seeds)


def _mistakes(survey: Survey) -> Training:
    """The same features, with the tree's mistakes as the thing to be learned."""
    judge, training = survey.judge, survey.judge.scaled
    if training.regression:
        residuals = np.ascontiguousarray(np.clip(judge.truth - survey.decided, -1e70, 1e70))
        return evolve(training, labels=training.labels._replace(numbers=residuals))
    targets = (Target("wrong", (False, True)),)
    offsets = channel_offsets(targets)
    channels = (offsets[0] + (survey.losses > 0)).astype(np.uint16)[None]
    labels = training.labels._replace(channels=channels)
    return evolve(training, targets=targets, offsets=offsets, labels=labels)


def _insertions(survey: Survey, sites: list[_Site]) -> Iterator[_Site]:
    """Split each node by where it is wrong. The side that is more wrong is to be regrown."""
    if not sites:
        return
    training, groups = _mistakes(survey), [site.rows for site in sites]
    sketch = _grow(training, _ONE_SPLIT, groups)
    split = np.flatnonzero(sketch.splits.width)
    if not len(split):
        return
    sides = descend(training, part_of(batch_of(groups), split), sketch.splits, split, False)
    losses = np.add.reduceat(survey.losses.take(sides.rows), sides.starts)
    rates = steady(losses / sketch.tallies[sketch.roots :, WEIGHT]).reshape(-1, 2)
    for place, (root, branch) in enumerate(
        zip(split.tolist(), rates.argmax(1).tolist(), strict=True)
    ):
        rows = sides.rows[sides.starts[2 * place + branch] : sides.ends[2 * place + branch]]
        yield _Site(sites[root].at, rows, _Insertion(sketch, root, branch))


def _grown(
    survey: Survey, sites: Sequence[_Site], samples: Sequence[Array]
) -> tuple[Sketch, Array, list[_Pruning]]:
    """A tree from each sample, the worth of each split to all the rows, and where to prune."""
    sketch = _grow(survey.judge.scaled, _GROWTH, samples)
    sums, parents = _sums_as_leaves(survey, sketch, [it.rows for it in sites]), sketch.parents()
    prices = np.array(weakest_links(parents.tolist(), (-net(sums)).tolist()))
    prices = steady(np.where(prices > 1e-10 * survey.judge.bar.baseline, prices, 0))
    added = -sums  # what each split adds to the sums
    np.add.at(added.T, parents[sketch.roots :], sums.T[sketch.roots :])
    useful, trees = np.flatnonzero(prices), sketch.tree_of()
    useful = useful[np.lexsort((-prices[useful], trees[useful]))]
    starts = offsets_of(np.bincount(trees[useful], minlength=sketch.roots))
    prunings = []
    for root, site in enumerate(sites):
        splits = useful[starts[root] : starts[root + 1]]
        steps = np.column_stack((sums[:, root], added[:, splits])).cumsum(axis=1)
        prunings.append(_best_pruning(survey, site, steps, np.append(np.inf, prices[splits])))
    return sketch, prices, prunings


def _best_pruning(survey: Survey, site: _Site, steps: Array, prices: Array) -> _Pruning:
    """`steps[:, k]` is the sums with the first k splits. Those of one price come or go together."""
    bar, sizes = survey.judge.bar, np.flatnonzero(prices > np.append(prices[1:], 0))
    size = int(sizes[steady(bar.margin(steps[:, sizes], _cost(survey, site, sizes))).argmax()])
    cost = _cost(survey, site, size)
    only_relabels = size == 0 and isinstance(survey.nodes[site.at], Leaf)
    return _Pruning(0 if only_relabels else bar.rank(steps[:, size], cost), prices[size], cost)


def _sums_as_leaves(survey: Survey, sketch: Sketch, groups: Sequence[Array]) -> Array:
    """For each node of a sketch, what its rows would gain if it were a leaf."""
    judge, batch, sums = survey.judge, batch_of(groups), np.zeros((3, len(sketch)))
    decided = decisions(judge.scaled, sketch).T.astype(judge.truth.dtype)
    for level in sketch.levels():
        sizes = batch.ends - batch.starts
        losses = judge.losses(decided[:, level].repeat(sizes, axis=1), batch.rows)
        parts, filled = parts_of(survey.losses.take(batch.rows) - losses), np.flatnonzero(sizes)
        sums[:, level.start + filled] = np.add.reduceat(parts, batch.starts[filled], axis=1)
        if len(inner := np.flatnonzero(sketch.splits.width[level])):
            parents = part_of(batch, inner)
            batch = descend(judge.scaled, parents, sketch.splits, level.start + inner, False)
    return sums


def _from_all_rows(survey: Survey, site: _Site) -> Edit | None:
    sketch, prices, (pruning,) = _grown(survey, [site], [site.rows])
    return _edit(survey, site, sketch, 0, prices, pruning) if pruning.rank > 0 else None


def _edit(
    survey: Survey, site: _Site, sketch: Sketch, root: int, prices: Array, pruning: _Pruning
) -> Edit | None:
    training, old = survey.judge.training, survey.nodes[site.at]
    sketch = cut_back(sketch, prices < pruning.price, [root])
    if training.regression:  # back in the targets' own units
        sketch = recounted(training, sketch, [site.rows])
    new = rewrite(nodes_from(training, sketch)[0], lambda node: evolve(node, span=old.span))
    if site.insertion is None:
        words = f"replaced {described(old)} by {described(new)}"
        return Edit("regrow", _with_comments_of(old, new), words, pruning.cost)
    splits, root, branch = site.insertion.sketch.splits, *site.insertion[1:]
    (condition,) = conditions_from(training, splits, np.array([root]))
    if condition is None:
        return None
    on_else = branch == splits.otherwise[root]
    node = If(condition, *((old, new) if on_else else (new, old)), span=old.span)
    words = f"added {described(new)} for inputs that {'fail' if on_else else 'pass'} "
    return Edit("insert", node, words + quoted(condition), pruning.cost)


def described(node: Node) -> str:
    """A subtree in a few words."""
    if isinstance(node, Leaf):
        return f"the decision {outcome_text(node)}"
    first = quoted(node.condition) if isinstance(node, If) else f"`match {node.feature}`"  # type: ignore[union-attr]
    return f"{counted(len(leaves(node)), 'rule')} starting with {first}"


def _with_comments_of(old: Node, new: Node) -> Node:
    """A leaf's comments stay with its decision, if that is still given."""
    ends = list(leaves(new))
    for place, end in enumerate(ends):
        if isinstance(old, Leaf) and isinstance(end, Leaf) and end.decision_key == old.decision_key:
            ends[place] = with_comments(end, old.comments)  # type: ignore[call-overload]
            return with_leaves(new, ends)
    return headed(new, comments_under(old))
