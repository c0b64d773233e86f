"""A class that has a new name, as one change instead of one for each of its rules."""

from typing import NamedTuple

from attrs import evolve
from toolz import groupby

from rulewood.reason.diff.comparison import Comparison, Shift
from rulewood.reason.diff.diff import declaration_changes
from rulewood.reason.solver.formulas import is_computed
from rulewood.tree.declarations import Let
from rulewood.tree.formulas import Formula, Operand
from rulewood.tree.nodes import Leaf, decided_leaves
from rulewood.tree.schema import schema_of
from rulewood.tree.values import Value, value_key

_FIGURES = "rows", "outcomes_known", "positives", "weight"


class NewName(NamedTuple):
    """`shifts` change only this. Unless `alone`, other shifts start from the old class too."""

    target: str
    old: Value
    new: Value
    shifts: list[Shift]
    alone: bool

    def as_one(self) -> Shift:
        """The figures of all the shifts."""
        sums = {name: sum(getattr(it, name) or 0 for it in self.shifts) for name in _FIGURES}
        return evolve(self.shifts[0], **sums)  # type: ignore[arg-type]


def renamed_classes(comparison: Comparison) -> list[NewName]:
    """Each class that no rule gives any more, if just one new class takes its place."""
    targets, others = (schema_of(tree).targets for tree in comparison.trees)
    if not comparison.complete or len(targets) != len(others):
        return []
    lets_differ = any(
        isinstance(it, Let) for pair in declaration_changes(comparison) for it in pair
    )
    ends = {shift: comparison.leaves(shift) for shift in comparison.shifts}
    pairs = {
        shift: (old, new)
        for shift, (old, new) in ends.items()
        if isinstance(old, Leaf) and isinstance(new, Leaf)
    }

    def is_only_change(old: Leaf, new: Leaf, at: int) -> bool:
        rest, kept = (it.values[:at] + it.values[at + 1 :] for it in (old, new))
        alike = list(map(value_key, rest)) == list(map(value_key, kept))
        return alike and old.name == new.name and not (lets_differ and any(map(is_computed, rest)))

    found = []
    for at, target in enumerate(targets):
        if target.classes is None or others[at].classes is None:
            continue
        before, after = (
            {value_key(leaf.values[at]) for leaf in decided_leaves(tree)}
            for tree in comparison.trees
        )
        starts = [
            (value_key(old.values[at]), it)
            for it, (old, _) in ends.items()
            if isinstance(old, Leaf)
        ]
        for key, group in groupby(0, starts).items():
            shifts = [
                it
                for _, it in group
                if it in pairs
                and value_key(pairs[it][1].values[at]) not in before
                and is_only_change(*pairs[it], at)
            ]
            heirs: set[Formula] = {pairs[it][1].values[at] for it in shifts}
            if key in after or len(shifts) < 2 or len(heirs) > 1:
                continue
            old, new = (leaf.values[at] for leaf in pairs[shifts[0]])
            if not isinstance(old, Operand) and not isinstance(new, Operand):
                found.append(NewName(target.name, old, new, shifts, len(shifts) == len(group)))
    return found
