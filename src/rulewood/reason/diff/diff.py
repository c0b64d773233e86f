"""Who gets a different answer."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from attrs import field, frozen
from toolz import keyfilter

from rulewood.errors import RulewoodError
from rulewood.notes import Note, OnNote, notifier
from rulewood.reason.diff.comparison import Comparison, Shift
from rulewood.reason.diff.renames import renames as found_renames
from rulewood.reason.diff.shift_conditions import Describer
from rulewood.reason.solver.examples import Example
from rulewood.reason.solver.formulas import is_computed
from rulewood.reason.solver.to_conditions import is_always
from rulewood.reason.wording import result_of
from rulewood.text.mistakes import require_runnable
from rulewood.text.printer import condition_text, outcome_text
from rulewood.tree.conditions import Condition
from rulewood.tree.declarations import Declaration, declaration_key
from rulewood.tree.nodes import Hole, Leaf, Node, Tree, as_tree
from rulewood.tree.renaming import rename
from rulewood.tree.values import Value

if TYPE_CHECKING:
    from rulewood.reason.diff.swaps import Swap, Swaps

RATE_NEEDS = (
    "a rate needs a table, its column of outcomes and one of them, "
    "as in: --data history.csv --target status (target=) --positive bad (positive=)."
)


@frozen
class Change:
    """The inputs for which `when` is true got the leaf `old`, and now get `new`.

    The leaves hold the decision and the rule's name, without counts. `when` is None only if neither
    tree has a feature. It calls a `let` that differs between them `NAME (old)` and `NAME (new)`.
    `example` is None if no real input was found: then the change is neither shown nor ruled out.
    If a leaf has a formula, `results` holds the example's old decision and its new one.
    `rate` is the share of the positive outcome among those of its rows whose outcome is known.
    """

    when: Condition | None
    old: Leaf | Hole
    new: Leaf | Hole
    example: Mapping[str, Value | None] | None = field(hash=False)
    rows: int | None = None
    results: tuple[Any, Any] | None = None
    weight: float | None = None
    rate: float | None = None

    def __str__(self) -> str:
        when = "always" if self.when is None or is_always(self.when) else condition_text(self.when)
        return f"{when}:  {outcome_text(self.old)} -> {outcome_text(self.new)}"


class Changes(tuple[Change, ...]):
    """The changes of a diff. `renames` maps the old names of features and `let`s to their new.

    `positive` is the outcome whose `rate` the changes give.
    """

    renames: Mapping[str, str]
    positive: Value | None


class Compared(NamedTuple):
    """Two versions and, if there was data, its rows by old and new decision."""

    comparison: Comparison
    swaps: "Swaps | None"

    @property
    def differs(self) -> bool:
        found = self.comparison
        return bool(found.shifts or found.renames or declaration_changes(found))


def diff(
    old: Tree | Node,
    new: Tree | Node,
    data: Any = None,
    *,
    tolerance: float = 0,
    renames: bool = True,
    target: str | None = None,
    positive: Any = None,
    weight: str | None = None,
    columns: Sequence[str] | None = None,
    on_note: OnNote | None = None,
) -> Changes:
    """Disjoint regions that hold exactly the inputs whose decision or rule name changes.

    Only inputs that both trees accept are compared. Numeric decisions that differ by at most
    `tolerance` are the same. With `data`, each change counts its rows, and adds up their column
    `weight`. A feature that was only renamed is no change, unless `renames` is False; the result's
    `renames` lists those. `target` names the column of outcomes, and `positive` the outcome whose
    rate each change gets; rules that declare an outcome need neither.
    """
    comparison, swaps = compare(
        old,
        new,
        data,
        tolerance=tolerance,
        renames=renames,
        target=target,
        positive=positive,
        weight=weight,
        columns=columns,
        on_note=on_note,
    )
    describer = Describer(comparison)
    changes = Changes(change_of(comparison, describer, shift) for shift in comparison.shifts)
    changes.renames, changes.positive = comparison.renames, swaps.positive if swaps else None
    for before, after in changes.renames.items():
        notifier(on_note)(Note("renamed", f"`{before}` was renamed to `{after}`."))
    return changes


def compare(
    old: Tree | Node,
    new: Tree | Node,
    data: Any = None,
    *,
    tolerance: float = 0,
    abridge: bool = False,
    renames: bool = True,
    target: str | None = None,
    positive: Any = None,
    weight: str | None = None,
    columns: Sequence[str] | None = None,
    on_note: OnNote | None = None,
) -> Compared:
    """What every form of `diff` reports on."""
    trees = as_tree(old), as_tree(new)
    for tree in trees:
        require_runnable(tree, holes=True)
    if target is not None or positive is not None:
        outcome = trees[1].outcome or trees[0].outcome
        if data is None or (outcome is None and (target is None or positive is None)):
            raise RulewoodError(RATE_NEEDS)
        target = outcome.name if target is None and outcome else target
    comparison = Comparison(*trees, tolerance, abridge, found_renames(*trees) if renames else {})
    if data is None:
        return Compared(comparison, None)
    from rulewood.reason.diff.swaps import count_rows, read_for_both

    extra = [name for name in (target, weight) if name is not None]
    shared = read_for_both(comparison, data, extra, columns, on_note)
    for name in shared.unlike:
        message = (
            f"the table has other values in `{comparison.renames[name]}` than in `{name}`, so they "
            "are compared as two features, and not as one that was renamed."
        )
        notifier(on_note)(Note("not-renamed", message))
    if shared.unlike:
        comparison = Comparison(*trees, tolerance, abridge, found_renames(*trees, shared.unlike))
    swaps = count_rows(
        comparison,
        shared,
        target=target,
        positive=positive,
        weight=weight,
        columns=columns,
        on_note=on_note,
    )
    return Compared(comparison, swaps)


def change_of(comparison: Comparison, describer: Describer, shift: Shift) -> Change:
    """A shift with its condition and example worked out."""
    old, new = map(_bare, comparison.leaves(shift))
    example = describer.example(shift)
    results = results_of(comparison, shift, example)
    when, rate = describer.when(shift), rate_of(shift)
    return Change(when, old, new, example, shift.rows, results, shift.weight, rate)


def rate_of(group: "Shift | Swap") -> float | None:
    """The share of the positive outcome among the known ones."""
    return (group.positives or 0) / group.outcomes_known if group.outcomes_known else None


def results_of(
    comparison: Comparison, shift: Shift, example: Example | None
) -> tuple[Any, Any] | None:
    """What each version gives a shift's example, if a formula has a part in that."""
    leaves = [leaf for leaf in comparison.leaves(shift) if isinstance(leaf, Leaf)]
    if (
        example is None
        or not leaves[1:]
        or not any(map(is_computed, leaves[0].values + leaves[1].values))
    ):
        return None
    return result_of(comparison.trees[0], example), result_of(comparison.trees[1], example)


def _bare(leaf: Leaf | Hole) -> Leaf | Hole:
    if isinstance(leaf, Hole):
        return Hole(span=leaf.span)
    return Leaf(leaf.value, name=leaf.name, span=leaf.span)


class Redeclared(NamedTuple):
    """A declaration or assert that was removed, added or changed."""

    old: Declaration | None
    new: Declaration | None


def declaration_changes(comparison: Comparison) -> tuple[Redeclared, ...]:
    """What differs before the rules, order, comments and renames aside."""
    old, new = comparison.trees
    lets = {let.name for let in old.lets}
    old = rename(old, keyfilter(lets.__contains__, comparison.renames))
    before, after = (
        {declaration_key(item): item for item in tree.declarations} for tree in (old, new)
    )
    pairs = [Redeclared(before.get(key), after.get(key)) for key in before | after]
    return tuple([pair for pair in pairs if pair.old != pair.new])
