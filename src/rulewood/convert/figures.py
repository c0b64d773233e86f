"""What is known about the rows at each leaf: from the counts, or from scoring data."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from rulewood.errors import RulewoodError
from rulewood.notes import Note, OnNote, notifier
from rulewood.tree.nodes import Leaf, Tree, leaves
from rulewood.tree.schema import schema_of
from rulewood.tree.values import Value

if TYPE_CHECKING:
    from rulewood.run.scores import Score


class Tally(NamedTuple):
    """The rows at a leaf or under a split, for one target: by class, or else by their mean."""

    weight: float
    classes: Mapping[Value, float]
    mean: float | None = None
    sd: float | None = None

    def merged(self, other: "Tally") -> "Tally":
        """The tally of both sets of rows."""
        if not self.weight or not other.weight:
            return self if self.weight else other
        weight, classes = self.weight + other.weight, dict(self.classes)
        for label, more in other.classes.items():
            classes[label] = classes.get(label, 0) + more
        if self.mean is None or other.mean is None:
            return Tally(weight, classes)
        return Tally(
            weight, {}, self.mean * (self.weight / weight) + other.mean * (other.weight / weight)
        )


def scores_of(tree: Tree, data: Any, on_note: OnNote | None, **options: Any) -> "tuple[Score, ...]":
    """A score per target, or none without data. `options` are those of `score`."""
    if data is None:
        for name, value in options.items():
            if value is not None:
                raise RulewoodError(f"`{name}` is about the data, so it needs `--data` (`data=`).")
        return ()
    from rulewood.run.score import score

    def noted(note: Note) -> None:
        if note.code != "other-outcomes" or "positive" in options:  # it advises that option
            notifier(on_note)(note)

    found = score(tree, data, on_note=noted, **options)
    return found if isinstance(found, tuple) else (found,)


def tallies_of(tree: Tree, scores: "tuple[Score, ...]") -> list[tuple[Tally, ...]]:
    """For each leaf, a tally per target, or none where it has no counts."""
    if scores:
        return list(zip(*[list(map(_scored, each.rules)) for each in scores], strict=True))
    numeric = [target.classes is None for target in schema_of(tree).targets]
    return [
        tuple(map(_counted, leaf.counts, leaf.values, numeric)) if isinstance(leaf, Leaf) else ()
        for leaf in leaves(tree)
    ]


def _scored(group: Any) -> Tally:
    rates = (group.rates or {}).items()
    return Tally(group.weight, {k: rate * group.weight for k, rate in rates if rate}, group.mean)


def _counted(bracket: Any, value: Any, numeric: bool) -> Tally:
    counts = dict(bracket)
    if numeric:
        mean = value if isinstance(value, int | float) else None
        return Tally(counts.get("n", 0), {}, mean, counts.get("sd"))
    return Tally(sum(counts.values()), {label: weight for label, weight in bracket if weight})
