"""Replacing splits of a finished tree by leaves, and saying what that could not do or undid."""

import numpy as np
from attrs import evolve

from rulewood.errors import counted, listing
from rulewood.learning.counted import Layout
from rulewood.learning.search.arrays import SUM_OF_SQUARES, Array
from rulewood.learning.totals import Totals
from rulewood.notes import Note, OnNote
from rulewood.reason.asserts import assert_verdicts
from rulewood.text.printer import declaration_text, tests_of
from rulewood.tree.declarations import Choice, Feature, Range
from rulewood.tree.formulas import refs_in
from rulewood.tree.nodes import Hole, Leaf, Node, Tree, children
from rulewood.tree.walks import comments_under, rebuilt


def pinned_splits(layout: Layout) -> Array:
    """Infinity at each split above a named rule or a hole, and zero elsewhere."""
    pins, parents = np.zeros(len(layout.nodes)), layout.parents.tolist()
    for at in reversed(range(1, len(parents))):
        if pins[at] or _is_pin(layout.nodes[at]):
            pins[parents[at]] = np.inf
    return pins


def _is_pin(node: Node) -> bool:
    return isinstance(node, Hole) or (isinstance(node, Leaf) and node.name is not None)


def collapsed(
    tree: Tree,
    layout: Layout,
    totals: Totals,
    decided: Array,
    to_leaf: Array,
    unpinned: Array | None,
    note: OnNote,
) -> Tree:
    """The tree with leaves at the marked nodes. But for pins, they would be at `unpinned`."""
    is_split = np.ones(len(to_leaf), bool)
    is_split[layout.ends] = False
    gone = _below(layout, to_leaf)
    new = np.flatnonzero(to_leaf & is_split & ~gone)
    sds = np.sqrt(totals.moments[0, SUM_OF_SQUARES] / totals.weights[0]).tolist()
    replacements = dict(zip(new.tolist(), totals.leaves(new, decided, sds), strict=True))
    with_counts = layout.has_counts()
    done: list[Node] = []
    for at in np.flatnonzero(~gone)[::-1].tolist():
        node = layout.nodes[at]
        if (leaf := replacements.get(at)) is not None:
            counts = leaf.counts if with_counts else ()
            done.append(evolve(leaf, counts=counts, comments=comments_under(node)))
        else:
            done.append(rebuilt(node, [done.pop() for _ in children(node)]))
    result = without_idle_features(evolve(tree, root=done.pop()), tree)
    if unpinned is not None:
        _note_pins(layout, int((~gone & (to_leaf | ~is_split)).sum()), unpinned, note)
    _note_broken_asserts(tree, result, note)
    return result


def _below(layout: Layout, marked: Array) -> Array:
    below, marks = [False], marked.tolist()
    for parent in layout.parents[1:].tolist():
        below.append(below[parent] or marks[parent])
    return np.array(below)


def _note_pins(layout: Layout, leaves: int, unpinned: Array, note: OnNote) -> None:
    gone = _below(layout, unpinned)
    held = [layout.nodes[at] for at in np.flatnonzero(gone) if _is_pin(layout.nodes[at])]
    if held:
        names = dict.fromkeys(node.name if isinstance(node, Leaf) else "a hole" for node in held)
        size = counted(int((unpinned & ~gone).sum()), "leaf", "leaves")
        message = (
            f"kept the tests that lead to {listing(names)}; pruning them too would leave {size}"
        )
        note(
            Note("pinned", f"{message} instead of {leaves:,}", important=True, details=tuple(names))
        )


def _note_broken_asserts(before: Tree, after: Tree, note: OnNote) -> None:
    if not before.asserts or after.root is before.root:
        return
    for old, new in zip(assert_verdicts(before), assert_verdicts(after), strict=True):
        if new.status == "failed" != old.status:
            message = f"the pruned rules break `{declaration_text(new.claim)}`"
            remedy = "name the rules that uphold it, with `as NAME`, and they will be kept"
            note(Note("assert-failed", f"{message}; {remedy}", important=True, details=new))


def _names_in(tree: Tree) -> set[str]:
    operands = {ref.name for let in tree.lets for ref in refs_in(let.formula)}
    return operands | {test.feature for test in tests_of(tree)}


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
