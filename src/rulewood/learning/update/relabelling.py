"""Edits that keep every test, and change what some leaves decide."""

from collections.abc import Iterator, Sequence
from functools import partial

from attrs import evolve

from rulewood.errors import counted, listing
from rulewood.learning.update.evidence import Edit, Proposal, relabelling
from rulewood.learning.update.rows_by_node import RowsByNode
from rulewood.text.printer import outcome_text
from rulewood.tree.nodes import Leaf, Node, decided_leaves
from rulewood.tree.walks import with_leaves


def relabellings(by_node: RowsByNode, sites: Sequence[int]) -> Iterator[tuple[int, Proposal]]:
    """For each leaf, its best decision; for each split, that of several unnamed leaves at once."""
    bar, (best, sums) = by_node.scorer.bar, by_node.best_leaves
    unnamed = sums * ~by_node.named
    for at in sites:
        span, is_leaf = by_node.leaves_under(at), isinstance(by_node.nodes[at], Leaf)
        own = (sums if is_leaf else unnamed)[:, span]
        chosen = bar.best_few(own, relabelling)
        if len(chosen) > (0 if is_leaf else 1):
            new = {place: best[span.start + place] for place in chosen.tolist()}
            rank = bar.rank(own[:, chosen].sum(axis=1), relabelling(len(chosen)))
            yield at, Proposal(rank, partial(_relabelled, by_node.nodes[at], new))


def _relabelled(node: Node, new: dict[int, Leaf]) -> Edit:
    ends, changes = decided_leaves(node), []
    for place, leaf in new.items():
        changes.append(f"`{outcome_text(Leaf(ends[place].value))}` to `{outcome_text(leaf)}`")
        ends[place] = evolve(ends[place], value=leaf.value)
    words = changes[0]
    if len(new) > 1:
        words = f"{counted(len(new), 'decision')} ({listing(dict.fromkeys(changes), 3)})"
    return Edit("relabel", with_leaves(node, ends), f"changed {words}", relabelling(len(new)))
