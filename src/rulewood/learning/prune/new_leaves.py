"""Replacing splits of a finished tree by leaves, and saying what that could not do or undid."""

from collections.abc import Container

import numpy as np
from attrs import evolve

from rulewood.errors import counted, listing
from rulewood.learning.kernels.arrays import SUM_OF_SQUARES, Array
from rulewood.learning.prune.choosing import Prunable
from rulewood.notes import Note, OnNote
from rulewood.reason.check.asserts import assert_verdicts, has_claims
from rulewood.text.printer import declaration_text, outcome_text
from rulewood.tree.conditions import Test
from rulewood.tree.declarations import Choice, Feature, Range
from rulewood.tree.formulas import Ref
from rulewood.tree.index import Index, index_of
from rulewood.tree.nodes import Hole, Leaf, Node, Tree, decided_leaves, is_pinned, leaves
from rulewood.tree.parts import every_part, parts_in_rules
from rulewood.tree.walks import comments_under

_NAMING = Ref | Test


def pinned_splits(index: Index, kept: Container[int] = ()) -> Array:
    """Infinity at the `kept` splits and at each above a pinned rule or a hole; zero elsewhere."""
    if not kept and not any(map(_is_pin, map(index.leaf, index.leaves))):
        return np.zeros(len(index.nodes))
    pins = index.upward(lambda at: _is_pin(index.nodes[at]), lambda at, own: any(own) or at in kept)
    return np.where(np.logical_and(pins, list(map(bool, index.children))), np.inf, 0)


def _is_pin(node: Node) -> bool:
    return isinstance(node, Hole) or is_pinned(node)


def collapsed(
    tree: Tree, known: Prunable, to_leaf: Array, unpinned: Array | None, note: OnNote
) -> Tree:
    """The tree with leaves at the marked nodes. But for pins, they would be at `unpinned`."""
    index, totals = index_of(tree), known.totals
    new = [at for at in tops(index, to_leaf) if index.children[at]]
    sds = np.sqrt(totals.moments[0, SUM_OF_SQUARES] / totals.weights[0]).tolist()
    with_counts = all(leaf.counts for leaf in decided_leaves(tree))
    replacements = {
        at: evolve(it, counts=it.counts * with_counts, comments=comments_under(index.nodes[at]))
        for at, it in zip(new, totals.leaves(np.array(new, int), known.decided, sds), strict=True)
    }
    if known.values:
        replacements = {at: evolve(it, value=known.values[at]) for at, it in replacements.items()}
    result = without_idle_features(evolve(tree, root=index.with_nodes(replacements)), tree)
    if unpinned is not None:
        _note_pins(index, len(leaves(result)), tops(index, unpinned), note)
    _note_broken_asserts(tree, result, note)
    return result


def tops(index: Index, marked: Array) -> list[int]:
    """The marked nodes that have none above them."""
    marks = set(np.flatnonzero(marked).tolist())
    above = {-1, *index.outside(marks)}
    return [at for at in sorted(marks) if index.parents[at] in above]


def _note_pins(index: Index, size: int, unpinned: list[int], note: OnNote) -> None:
    held = [it for at in unpinned for it in index.nodes[at + 1 : index.ends[at]] if _is_pin(it)]
    if held:
        names = dict.fromkeys(map(_pin_text, held))
        message = (
            f"kept the tests that lead to {listing(names)}; pruning them too would leave "
            f"{counted(len(unpinned), 'leaf', 'leaves')} instead of {size:,}"
        )
        note(Note("pinned", message, important=True, details=tuple(names)))


def _pin_text(node: Node) -> str:
    if not isinstance(node, Leaf):
        return "a hole"
    return f"`{outcome_text(Leaf(node.value))}`" if node.name is None else node.name


def _note_broken_asserts(before: Tree, after: Tree, note: OnNote) -> None:
    if not has_claims(before) or after.root is before.root:
        return
    for old, new in zip(assert_verdicts(before), assert_verdicts(after), strict=True):
        if new.status == "failed" != old.status:
            message = f"the pruned rules break `{declaration_text(new.claim)}`"
            remedy = "name the rules that uphold it, with `as NAME`, and they will be kept"
            note(Note("assert-failed", f"{message}; {remedy}", important=True, details=new))


def _names_in(tree: Tree) -> set[str]:
    parts = *every_part(*tree.lets, *tree.asserts), *parts_in_rules(tree)
    used = {
        it.name if isinstance(it, Ref) else it.feature for it in parts if isinstance(it, _NAMING)
    }
    return used | {claim.feature for claim in tree.monotones}


def without_idle_features(tree: Tree, before: Tree) -> Tree:
    """Drop the declarations that only pruned tests needed, unless they constrain the input."""
    idle = _names_in(before) - _names_in(tree)

    def says_nothing(feature: Feature) -> bool:
        domain = feature.domain
        unbounded = (
            domain.open if isinstance(domain, Choice) else domain in (Range(), Range("date"))
        )
        return unbounded and not (feature.required or feature.comments)

    dropped = {id(it) for it in tree.features if it.name in idle and says_nothing(it)}
    return evolve(tree, declarations=[it for it in tree.declarations if id(it) not in dropped])
