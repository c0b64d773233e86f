"""Edits that learn new tests: in a node's place, or on one side of a test put above it."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from attrs import evolve

from rulewood.errors import counted
from rulewood.learning.grow.batches import batch_of, descend, offsets_of, part_of
from rulewood.learning.grow.sketch import Sketch, cut_back, decisions, recounted
from rulewood.learning.grow.to_nodes import conditions_from, nodes_from
from rulewood.learning.kernels.arrays import Array
from rulewood.learning.options import Options
from rulewood.learning.prune.costs import weakest_links
from rulewood.learning.steady import steady
from rulewood.learning.update.evidence import Cost, Edit, Proposal, net
from rulewood.learning.update.rows_by_node import RowsByNode
from rulewood.learning.update.sites import Site, choices_in, grown_at, insertions, mistakes_of
from rulewood.reason.wording import quoted
from rulewood.text.printer import outcome_text
from rulewood.tree.nodes import If, Leaf, Node, leaves
from rulewood.tree.walks import comments_under, headed, rewrite, with_comments, with_leaves

_GROWTH = Options(algorithm="cart", max_leaves=12)
_MOST_SEEDS, _MOST_ROWS = 256, 4_000_000  # grown at once

# On a large table, a shallow tree from a sample shows whether it is worth growing one in full.
_TRIAL = Options(algorithm="cart", max_depth=3)
_ROWS_FOR_A_TRIAL, _ROWS_FOR_A_TEST = 1_500, 6_000


class _Pruning(NamedTuple):
    rank: float
    price: float  # the splits that are worth at least this stay
    cost: Cost


def regrowths(by_node: RowsByNode, nodes: Sequence[int]) -> Iterator[tuple[int, Proposal]]:
    """For each node, the best new subtree, and the best test to put above it."""
    trial = by_node.scorer.is_large
    for batch in _batches([Site(at, by_node.rows(at)) for at in nodes]):
        if not (sites := _sites(by_node, batch, trial)):
            continue
        sketch, prices, prunings = _grown(by_node, sites, _TRIAL if trial else _GROWTH)
        for root, (site, pruning) in enumerate(zip(sites, prunings, strict=True)):
            if trial:
                make = partial(_in_full, by_node, site)
            else:
                make = partial(_edit, by_node, site, sketch, root, prices, pruning)
            yield site.at, Proposal(pruning.rank, make, grows=True)


def _batches(sites: list[Site]) -> Iterator[list[Site]]:
    start = rows = 0
    for end, site in enumerate(sites, 1):
        rows += len(site.rows)
        if end == len(sites) or end - start == _MOST_SEEDS or rows >= _MOST_ROWS:
            yield sites[start:end]
            start, rows = end, 0


def _sites(by_node: RowsByNode, nodes: list[Site], trial: bool) -> list[Site]:
    """Leaves are never sampled: they are where a small change shows, and they share no rows."""
    ends = [site for site in nodes if not by_node.index.children[site.at]]
    splits = [site for site in nodes if _errs_in_several_branches(by_node, site.at)]
    if trial:
        splits = [site.sampled(by_node, _ROWS_FOR_A_TEST) for site in splits]
    hosts = [site for site in splits if not (trial and _is_slight(by_node, site.at))]
    above = [it for wrong in mistakes_of(by_node) for it in insertions(by_node, wrong, hosts)]
    inner = [it for it in (*splits, *above) if it.at == 0 or not _takes_from_pins(by_node, it)]
    inner = [it.sampled(by_node, _ROWS_FOR_A_TRIAL) if trial else it for it in inner]
    return [
        site
        for site in (*ends, *inner)
        if by_node.scorer.bar.within_reach(
            np.count_nonzero(by_node.losses.take(site.rows)), site.cost(by_node).choices
        )
    ]


def _errs_in_several_branches(by_node: RowsByNode, at: int) -> bool:
    """Otherwise whatever can be grown here can be grown in the one branch."""
    return sum(by_node.wrong_rows(child) > 0 for child in by_node.index.children[at]) > 1


def _is_slight(by_node: RowsByNode, at: int) -> bool:
    """A test above so little does no more than growing it anew, or growing in its leaves."""
    return by_node.tests_under(at) <= 2 and 10 * len(by_node.rows(at)) < len(by_node.losses)


def _takes_from_pins(by_node: RowsByNode, site: Site) -> bool:
    """Such an edit would be held back. Those at the root and at the leaves show what that costs."""
    return bool(by_node.named.any() and by_node.named[by_node.reached.take(site.rows)].any())


def _grown(
    by_node: RowsByNode, sites: Sequence[Site], options: Options
) -> tuple[Sketch, Array, list[_Pruning]]:
    """A tree for each site, what each split is worth, and where to prune."""
    sketch = grown_at(by_node.scorer.scaled, options, sites)
    sums, parents = _sums_as_leaves(by_node, sketch, [it.rows for it in sites]), sketch.parents()
    prices = np.array(weakest_links(parents.tolist(), (-net(sums)).tolist()))
    prices = steady(np.where(prices > 1e-10 * by_node.scorer.bar.baseline, prices, 0))
    added = -sums  # what each split adds to the sums
    np.add.at(added.T, parents[sketch.roots :], sums.T[sketch.roots :])
    useful, trees = np.flatnonzero(prices), sketch.tree_of()
    useful = useful[np.lexsort((-prices[useful], trees[useful]))]
    # [site, k]: each tree as a leaf, and then its splits from the most useful down.
    starts = offsets_of(np.bincount(trees[useful], minlength=sketch.roots))
    places = trees[useful], 1 + np.arange(len(useful)) - starts[trees[useful]]
    steps = np.zeros((len(sums), sketch.roots, 1 + np.diff(starts).max()))
    choices, worths = np.zeros((2, *steps.shape[1:]))
    steps[:, :, 0], steps[:, *places] = sums[:, : sketch.roots], added[:, useful]
    choices[places] = choices_in(by_node.scorer.training, sketch)[useful]
    worths[:, 0], worths[places] = np.inf, prices[useful]
    prunings = _best_prunings(by_node, sites, steps.cumsum(axis=2), choices.cumsum(axis=1), worths)
    return sketch, prices, prunings


def _best_prunings(
    by_node: RowsByNode, sites: Sequence[Site], steps: Array, choices: Array, prices: Array
) -> list[_Pruning]:
    """`steps[:, site, k]` is the sums with its first k splits. Those of one price go together."""
    bar, tests = by_node.scorer.bar, np.arange(prices.shape[1])
    scales = np.array([[site.scale] for site in sites])
    costs = [site.cost(by_node, own, tests) for site, own in zip(sites, choices, strict=True)]
    every = Cost(np.array([it.choices for it in costs]), np.array([it.tests for it in costs]))
    margins = evolve(bar, baseline=bar.baseline / scales).margin(steps, every)
    margins[np.diff(prices, append=0) == 0] = -np.inf
    prunings = []
    for at, (site, size) in enumerate(zip(sites, steady(margins).argmax(axis=1), strict=True)):
        cost = Cost(float(every.choices[at, size]), int(every.tests[at, size]))
        only_relabels = size == 0 and isinstance(by_node.nodes[site.at], Leaf)
        is_worthy = margins[at, size] > 0 and not only_relabels
        rank = bar.rank(steps[:, at, size] * site.scale, cost) if is_worthy else 0
        prunings.append(_Pruning(rank, prices[at, size], cost))
    return prunings


def _sums_as_leaves(by_node: RowsByNode, sketch: Sketch, groups: Sequence[Array]) -> Array:
    """For each node of a sketch, what its rows would gain if it were a leaf."""
    scorer, batch = by_node.scorer, batch_of(groups)
    sums = np.zeros((3 + scorer.weighs_classes, len(sketch)))
    decided = decisions(scorer.scaled, sketch).T.astype(scorer.truth.dtype)
    for level in sketch.levels():
        sizes = batch.ends - batch.starts
        losses = scorer.losses(decided[:, level].repeat(sizes, axis=1), batch.rows)
        parts = by_node.parts(by_node.losses.take(batch.rows) - losses, batch.rows)
        filled = np.flatnonzero(sizes)
        sums[:, level.start + filled] = np.add.reduceat(parts, batch.starts[filled], axis=1)
        if len(inner := np.flatnonzero(sketch.splits.width[level])):
            parents = part_of(batch, inner)
            batch = descend(scorer.scaled, parents, sketch.splits, level.start + inner, False)
    return sums


def _in_full(by_node: RowsByNode, tried: Site) -> Edit | None:
    sites = [Site(tried.at, by_node.rows(tried.at))]
    if tried.insertion is not None:
        sites = list(insertions(by_node, tried.insertion.mistakes, sites))
    if not sites:
        return None
    sketch, prices, (pruning,) = _grown(by_node, sites, _GROWTH)
    return _edit(by_node, sites[0], sketch, 0, prices, pruning) if pruning.rank > 0 else None


def _edit(
    by_node: RowsByNode, site: Site, sketch: Sketch, root: int, prices: Array, pruning: _Pruning
) -> Edit | None:
    training, old = by_node.scorer.training, by_node.nodes[site.at]
    sketch = cut_back(sketch, prices < pruning.price, [root])
    if training.regression:  # back in the targets' own units
        sketch = recounted(training, sketch, [site.rows])
    new = rewrite(nodes_from(training, sketch)[0], lambda node: evolve(node, span=old.span))
    if site.insertion is None:
        words = f"replaced {described(old)} by {described(new)}"
        return Edit("regrow", _with_comments_of(old, new), words, pruning.cost)
    _, above, root, branch, _ = site.insertion
    splits = above.splits
    (condition,) = conditions_from(training, splits, np.array([root]))
    if condition is None:
        return None
    on_else = branch == splits.otherwise[root]
    node = If(condition, *((old, new) if on_else else (new, old)), span=old.span)
    words = f"added {quoted(condition)}, sending inputs that {'fail' if on_else else 'pass'} it to"
    return Edit("insert", node, f"{words} {described(new)}", pruning.cost)


def described(node: Node) -> str:
    """A subtree in a few words."""
    if isinstance(node, Leaf):
        return f"`{outcome_text(node)}`"
    first = quoted(node.condition) if isinstance(node, If) else f"`match {node.feature}`"  # type: ignore[union-attr]
    return f"{counted(len(leaves(node)), 'rule')} that start with {first}"


def _with_comments_of(old: Node, new: Node) -> Node:
    """A leaf's comments stay with its decision, if that is still given."""
    ends: list[Node] = list(leaves(new))
    for place, end in enumerate(ends):
        if isinstance(old, Leaf) and isinstance(end, Leaf) and end.decision_key == old.decision_key:
            ends[place] = with_comments(end, old.comments)
            return with_leaves(new, ends)
    return headed(new, comments_under(old))
