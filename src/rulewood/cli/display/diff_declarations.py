"""The declarations that differ between two versions, as the lines of a patch."""

from collections.abc import Container, Iterator
from difflib import unified_diff

from rulewood.reason.diff.comparison import Comparison
from rulewood.reason.diff.diff import declaration_changes
from rulewood.text.printer import block_lines, block_of, declaration_text, feature_names, name_text
from rulewood.tree.declarations import Declaration, Let


def features_of(comparison: Comparison) -> frozenset[str]:
    """The names that either version uses, beside which text needs its quotes."""
    return frozenset(name for tree in comparison.trees for name in feature_names(tree))


def declaration_lines(comparison: Comparison) -> list[str]:
    features = features_of(comparison)
    return [
        line
        for old, new in declaration_changes(comparison)
        for line in _patch(_lines(old, features), _lines(new, features))
    ]


def _lines(item: Declaration | None, features: Container[str]) -> list[str]:
    if isinstance(item, Let) and (root := block_of(item)):
        return [f"let {name_text(item.name)} =", *block_lines(root, features)]
    return [] if item is None else [declaration_text(item, features)]


def _patch(old: list[str], new: list[str]) -> Iterator[str]:
    """Of a long sub-decision, only its name and the rules around each edit."""
    if not (old[1:] and new[1:]):
        yield from (f"{sign} {line}" for sign, side in (("-", old), ("+", new)) for line in side)
        return
    yield f"  {new[0]}"
    for line in list(unified_diff(old[1:], new[1:], n=2))[2:]:
        if not line.startswith("@@"):
            yield f"{line[0]} {line[1:]}"
        elif not line.startswith(("@@ -1,", "@@ -1 ")):
            yield "    ..."
