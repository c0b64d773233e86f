"""The merge of three trees: align their parts, combine them, and audit the result."""

from collections.abc import Sequence
from functools import partial

from rulewood.collector import collector_paused
from rulewood.notes import OnNote, notifier
from rulewood.reason.merge.audit import audit
from rulewood.reason.merge.clashes import Settlement
from rulewood.reason.merge.combine import aligned, combine
from rulewood.reason.merge.conflicts import conflict_between
from rulewood.reason.merge.lines import Markers
from rulewood.reason.merge.names import in_same_terms, renames_of
from rulewood.reason.merge.notes import count_notes, name_notes, overlap_notes
from rulewood.reason.merge.sequences import OURS, SIDES, THEIRS, winner
from rulewood.text.parser import parse
from rulewood.text.printer import to_text
from rulewood.tree.nodes import Node, Tree, as_tree


def merge(
    base: Tree | Node, ours: Tree | Node, theirs: Tree | Node, *, on_note: OnNote | None = None
) -> Tree:
    """Both sides' edits of `base`, with their comments, names, declarations and asserts.

    Raises `MergeConflict` if the sides changed one thing differently, or if the edits together
    kill a rule, break an assert or make an error, or if a rewrite would lose an edit.
    """
    trees = [as_tree(tree) for tree in (base, ours, theirs)]
    return merge_trees(trees, Markers(), "<merge>", notifier(on_note))


@collector_paused()
def merge_trees(given: Sequence[Tree], markers: Markers, name: str, on_note: OnNote) -> Tree:
    """`merge`, with the look of the markers and the file's name for messages."""
    texts = [to_text(tree) for tree in given]
    if side := winner(texts):
        return given[side]
    renamed = renames_of(given)
    trees = in_same_terms(list(map(_as_printed, given, texts)), renamed)

    parts = aligned(trees)
    combined = partial(combine, parts)
    merged = combined(Settlement())
    unsafe = audit(parts, merged)

    if merged.clashes or unsafe:
        settled = {OURS: merged, THEIRS: combined(Settlement(THEIRS))} if merged.clashes else {}
        if settled and unsafe:  # what one way of settling the clashes causes is no further conflict
            also = {(it.code, it.declared or it.origins) for it in audit(parts, settled[THEIRS])}
            unsafe = [it for it in unsafe if (it.code, it.declared or it.origins) in also]
        if unsafe:
            contested = frozenset().union(*(clash.contested for clash in unsafe))
            settled = {side: combined(Settlement(side, contested)) for side in SIDES}
        raise conflict_between(trees, settled, [*merged.clashes, *unsafe], markers, name)
    notes = *overlap_notes(parts.versions, merged), *name_notes(given, renamed, merged.tree)
    for note in *notes, *count_notes(parts.versions, merged, parts.recounts):
        on_note(note)
    return merged.tree


def _as_printed(tree: Tree, text: str) -> Tree:
    """Layout decides which part a comment belongs to, so all three must have the same layout."""
    is_printed = tree.source is not None and tree.source.text == text
    return tree if is_printed or "#" not in text else parse(text)
