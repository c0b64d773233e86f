"""Making one subtree of several that are equal but for their counts and comments."""

import math
from collections.abc import Hashable, Sequence

from attrs import evolve

from rulewood.tree.counts import Counts, class_counts, number_counts
from rulewood.tree.declarations import Target
from rulewood.tree.nodes import Leaf, Match, Node, children, walk, with_children
from rulewood.tree.source import NO_COMMENTS
from rulewood.tree.values import Value, set_key, value_key


def combined(subtrees: Sequence[Node], targets: Sequence[Target]) -> Node:
    """The first subtree, with the counts and the comments of them all."""
    done: list[Node] = []
    for twins in reversed(list(zip(*map(walk, subtrees), strict=True))):
        if isinstance(twins[0], Leaf):
            done.append(pooled(twins, targets))
            continue
        node = with_children(twins[0], [done.pop() for _ in children(twins[0])])
        if isinstance(node, Match):
            *cases, default = (
                evolve(arms[0], comments=sum((arm.comments for arm in arms), NO_COMMENTS))
                for arms in zip(node.arms, *(twin.arms for twin in twins[1:]), strict=True)
            )
            node = evolve(node, cases=cases, default=default)
        done.append(evolve(node, comments=sum((twin.comments for twin in twins), NO_COMMENTS)))
    return done.pop()


def pooled(equals: Sequence[Leaf], targets: Sequence[Target]) -> Leaf:
    """One leaf for leaves that decide the same, with their counts added up."""
    counted = [leaf.counts for leaf in equals if leaf.counts]
    counts = [
        _pooled_numbers(brackets)
        if target.classes is None and _is_spread(brackets)
        else _summed(brackets, target)
        for target, brackets in zip(targets, zip(*counted, strict=True), strict=False)
    ]
    comments = sum((leaf.comments for leaf in equals), NO_COMMENTS)
    return evolve(equals[0], counts=counts, comments=comments)


def _is_spread(brackets: Sequence[Counts]) -> bool:
    return set_key(label for bracket in brackets for label, _ in bracket) <= {"n", "sd"}


def _pooled_numbers(brackets: Sequence[Counts]) -> Counts:
    """The leaves have one mean, so the variance of all is the weighted mean of theirs."""
    figures = [dict(bracket) for bracket in brackets if bracket]
    total = math.fsum(one.get("n", 0) for one in figures)
    if not total:
        return next(filter(None, brackets), ())
    sd = math.hypot(*(one.get("sd", 0) * math.sqrt(one.get("n", 0) / total) for one in figures))
    counts = number_counts(total, sd)
    return counts if all("sd" in one for one in figures) else counts[:1]


def _summed(brackets: Sequence[Counts], target: Target) -> Counts:
    weights: dict[Hashable, tuple[Value, list[float]]] = {}
    for label in target.classes or ():
        weights[value_key(label)] = label, []
    for bracket in brackets:
        for label, weight in bracket:
            weights.setdefault(value_key(label), (label, []))[1].append(weight)
    totals = [(label, math.fsum(parts)) for label, parts in weights.values() if parts]
    return class_counts([label for label, _ in totals], [total for _, total in totals])
