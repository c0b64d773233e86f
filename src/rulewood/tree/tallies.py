"""Counts as values that add up."""

import math
from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from attrs import evolve

from rulewood.tree.counts import Counts, class_counts, number_counts
from rulewood.tree.declarations import Target
from rulewood.tree.index import Index, index_of
from rulewood.tree.nodes import End, Leaf, Tree, leaves
from rulewood.tree.schema import schema_of
from rulewood.tree.source import NO_COMMENTS
from rulewood.tree.values import Value
from rulewood.tree.walks import with_leaves


class Tally(NamedTuple):
    """The rows at a leaf or under a split, for one target: by class, or else by their mean."""

    weight: float = 0
    classes: Mapping[Value, float] = MappingProxyType({})
    mean: float | None = None
    sd: float | None = None

    def __add__(self, other: "Tally") -> "Tally":  # type: ignore[override]
        return total((self, other))

    def bracket(self, target: Target) -> Counts:
        """As a leaf writes it: rounded, with the target's own classes first."""
        if target.classes is None:
            return number_counts(self.weight, self.sd or 0)[: 1 if self.sd is None else 2]
        weights = {**dict.fromkeys(target.classes, 0.0), **self.classes}
        return class_counts(weights, weights.values())


def total(tallies: Iterable[Tally]) -> Tally:
    """The tally of all the rows. It has a mean or a deviation only if every part has."""
    parts = [tally for tally in tallies if tally.weight]
    if len(parts) < 2:
        return parts[0] if parts else Tally()
    weight, classes = math.fsum([part.weight for part in parts]), dict(parts[0].classes)
    for part in parts[1:]:
        for label, more in part.classes.items():
            classes[label] = classes.get(label, 0) + more
    if classes:
        return Tally(weight, classes)
    means = [(part.weight / weight, part.mean, part.sd) for part in parts if part.mean is not None]
    if len(means) < len(parts):
        return Tally(weight)
    origin = means[0][1] / 2  # so that equal means stay as they are, and none overflows
    mean = 2 * (origin + math.fsum([share * (own / 2 - origin) for share, own, _ in means]))
    gaps = [share**0.5 * math.hypot(sd, own - mean) for share, own, sd in means if sd is not None]
    return Tally(weight, classes, mean, math.hypot(*gaps) if len(gaps) == len(parts) else None)


def tally_of(counts: Counts, target: Target, value: object = None) -> Tally:
    """What a bracket says. Under a numeric target, the leaf's `value` is the mean."""
    if target.classes is None:
        figures, mean = dict(counts), value if isinstance(value, int | float) else None
        return Tally(figures.get("n", 0), {}, mean, figures.get("sd"))
    classes = {label: weight for label, weight in counts if weight}
    return Tally(math.fsum(classes.values()), classes)


def tallies_at(leaf: End, targets: Sequence[Target]) -> tuple[Tally, ...]:
    """A leaf's tally for each of `Schema.counted`, or none if it has no counts."""
    return tuple(map(tally_of, leaf.counts, targets, leaf.values)) if isinstance(leaf, Leaf) else ()


def leaf_tallies(tree: Tree, position: int = 0) -> list[Tally]:
    """One bracket's tally at each leaf. Without counts, it is empty."""
    target = schema_of(tree).counted[position]
    return [
        tally_of(leaf.counts[position], target, leaf.values[position])
        if isinstance(leaf, Leaf) and leaf.counts
        else Tally()
        for leaf in index_of(tree).leaf_nodes
    ]


def node_tallies(index: Index, at_leaves: Sequence[Tally]) -> list[Tally]:
    """The tally under each node."""
    remaining = list(at_leaves)
    return index.upward(lambda _: remaining.pop(), lambda _, below: total(below))


def pooled(equals: Sequence[Leaf], targets: Sequence[Target]) -> Leaf:
    """One leaf for equal leaves, with counts of `Schema.counted` if they all have them."""
    columns = zip(*[tallies_at(leaf, targets) for leaf in equals], strict=False)
    counts = [total(own).bracket(target) for own, target in zip(columns, targets, strict=False)]
    comments = sum((leaf.comments for leaf in equals), NO_COMMENTS)
    return evolve(equals[0], counts=counts, comments=comments)


def in_true_rows(tree: Tree) -> Tree:
    """The tree with its class weights divided out of the counts, which then count rows."""
    return tree.derived(_in_true_rows) if any(it.weights for it in tree.targets) else tree


def _in_true_rows(tree: Tree) -> Tree:
    factors = [dict(target.weights) for target in tree.targets]

    def rows(counts: Counts, weights: Mapping[Value, float]) -> Counts:
        return tuple([(label, _whole(n / (weights.get(label) or 1))) for label, n in counts])

    ends = [
        evolve(end, counts=map(rows, end.counts, factors)) if isinstance(end, Leaf) else end
        for end in leaves(tree)
    ]
    return without_class_weights(evolve(tree, root=with_leaves(tree.root, ends)))


def _whole(rows: float) -> float:
    """A count and a weight are each written to 6 digits, so their ratio is only nearly whole."""
    return round(rows) if math.isclose(rows, round(rows, 0), rel_tol=1e-5) and rows < 1e15 else rows


def without_class_weights(tree: Tree) -> Tree:
    """The same counts, taken for rows. Their shares are the weighted ones, which decide."""
    return tree.derived(_without_weights) if any(it.weights for it in tree.targets) else tree


def _without_weights(tree: Tree) -> Tree:
    plain = [evolve(it, weights=()) if isinstance(it, Target) else it for it in tree.declarations]
    return evolve(tree, declarations=plain)
