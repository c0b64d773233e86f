"""Who gets a different answer."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from attrs import field, frozen

from rulewood.notes import OnNote
from rulewood.reason.comparison import Comparison, Shift
from rulewood.reason.flatten import is_always
from rulewood.reason.shift_conditions import Describer
from rulewood.text.printer import condition_text, outcome_text
from rulewood.tree.conditions import Condition
from rulewood.tree.declarations import Assert, Declaration
from rulewood.tree.nodes import Hole, Leaf, Node, Tree
from rulewood.tree.values import Value


@frozen
class Change:
    """The inputs for which `when` is true got the leaf `old`, and now get `new`.

    The leaves hold the decision and the rule's name, without counts. `when` is None only if neither
    tree has a feature. It calls a `let` that differs between them `NAME (old)` and `NAME (new)`.
    `example` is None if no real input was found: then the change is neither shown nor ruled out.
    """

    when: Condition | None
    old: Leaf | Hole
    new: Leaf | Hole
    example: Mapping[str, Value | None] | None = field(hash=False)
    rows: int | None = None

    def __str__(self) -> str:
        when = "always" if self.when is None or is_always(self.when) else condition_text(self.when)
        return f"{when}:  {outcome_text(self.old)} -> {outcome_text(self.new)}"


def diff(
    old: Tree | Node,
    new: Tree | Node,
    data: Any = None,
    *,
    tolerance: float = 0,
    columns: Sequence[str] | None = None,
    on_note: OnNote | None = None,
) -> tuple[Change, ...]:
    """Disjoint regions that hold exactly the inputs whose decision or rule name changes.

    Only inputs that both trees accept are compared. Numeric decisions that differ by at most
    `tolerance` are the same. With `data`, each change counts its rows.
    """
    comparison = Comparison(old, new, tolerance)
    if data is not None:
        from rulewood.reason.swaps import count_rows

        count_rows(comparison, data, columns=columns, on_note=on_note)
    describer = Describer(comparison)
    return tuple([change_of(comparison, describer, shift) for shift in comparison.shifts])


def change_of(comparison: Comparison, describer: Describer, shift: Shift) -> Change:
    """A shift with its condition and example worked out."""
    old, new = map(_bare, comparison.leaves(shift))
    return Change(describer.when(shift), old, new, describer.example(shift), shift.rows)


def _bare(leaf: Leaf | Hole) -> Leaf | Hole:
    if isinstance(leaf, Hole):
        return Hole(span=leaf.span)
    return Leaf(leaf.value, name=leaf.name, span=leaf.span)


class Redeclared(NamedTuple):
    """A declaration or assert that was removed, added or changed."""

    old: Declaration | None
    new: Declaration | None


def declaration_changes(old: Tree, new: Tree) -> tuple[Redeclared, ...]:
    """What differs before the rules, order and comments aside."""
    before, after = (
        {item if isinstance(item, Assert) else item.name: item for item in tree.declarations}
        for tree in (old, new)
    )
    pairs = [Redeclared(before.get(key), after.get(key)) for key in before | after]
    return tuple([pair for pair in pairs if pair.old != pair.new])
