"""The rows of a table that two versions of a tree decide differently."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve

from rulewood.errors import RulewoodError
from rulewood.notes import OnNote
from rulewood.reason.diff.comparison import Comparison, Shift
from rulewood.reason.diff.overlay import Side
from rulewood.run.engine.calculating import formulas_of
from rulewood.run.inputs import loaded
from rulewood.run.labelled import named_targets, target_input
from rulewood.run.outcomes import (
    class_codes,
    class_named,
    outcome_of_interest,
    outcomes_key,
    with_new_classes,
)
from rulewood.run.purpose import (
    Standing,
    decision_places,
    has_purpose,
    leaf_decisions,
    standing_in,
    tidy,
)
from rulewood.run.tallying.engines import engine_of
from rulewood.run.tallying.in_memory import table_tallies
from rulewood.run.tallying.questions import Held, Moved, Question, Reached, numbers_part
from rulewood.run.tallying.sources import stays_put, tallied, vetted
from rulewood.run.tallying.tallies import Tallies
from rulewood.table.columns import Column
from rulewood.table.loading import load_table
from rulewood.table.options import TableFile
from rulewood.tree.nodes import Hole, Leaf, Tree
from rulewood.tree.renaming import rename
from rulewood.tree.schema import Input, schema_of
from rulewood.tree.values import Value, distinct_literals, sort_key


class Swap(NamedTuple):
    """The rows that had one decision and have another, or the same. The leaves bear no names.

    `positives` counts the positive outcome among the `outcomes_known`, both by weight.
    """

    old: Leaf | Hole
    new: Leaf | Hole
    rows: int
    outcomes_known: float
    positives: float
    weight: float | None = None


class Swaps(NamedTuple):
    """A table's size, its rows by old and new decision, and the outcome that was counted.

    `standings` measures the old and the new rules by one purpose: the new one, if it has any.
    `weight` is the total of the column `weighed_by`.
    """

    rows: int
    groups: tuple[Swap, ...]
    positive: Value | None = None
    standings: tuple[Standing, ...] = ()
    weight: float | None = None
    weighed_by: str | None = None
    target: str | None = None  # the column of outcomes


class Shared(NamedTuple):
    """Data for two trees: as a table, unless it is large or they would read it differently.

    Of the old names of renamed features, `kept` are those that it has in place of the new one, and
    `unlike` those that it has beside the new one, with other values.
    """

    data: Any
    kept: list[str]
    unlike: list[str]
    inputs: Mapping[str, Input]


def read_for_both(
    comparison: Comparison,
    data: Any,
    extra: list[str],
    columns: Sequence[str] | None,
    on_note: OnNote | None,
) -> Shared:
    """Read the columns of both trees, under their old names too."""
    inputs, later = (dict(schema_of(tree).inputs) for tree in comparison.trees)
    for name, given in later.items():
        earlier = inputs.get(name, given)
        listed = distinct_literals(earlier.listed + given.listed)
        inputs[name] = evolve(given if given.kind else earlier, listed=listed)
    renames = {old: new for old, new in comparison.renames.items() if new in inputs}
    inputs |= {old: evolve(inputs[new], name=old) for old, new in renames.items()}
    outcomes = [it.outcome.as_target for it in comparison.trees if it.outcome]
    inputs = {it.name: target_input(it, True) for it in outcomes} | inputs
    if engine := engine_of(data):
        found = {old: new for old, new in renames.items() if old in engine.names}
        kept = [old for old, new in found.items() if new not in engine.names]
        unlike = [old for old, new in found.items() if old not in kept and engine.differ(old, new)]
        return Shared(data, kept, unlike, inputs)
    if comparison.common.reads_alike and not stays_put(data):
        only = [*inputs, *extra]
        table = data = load_table(data, columns=columns, inputs=inputs, only=only, on_note=on_note)
    elif renames:
        only = [*renames, *renames.values()]
        table = load_table(
            data, columns=columns, categorical=only, only=only, on_note=lambda _: None
        )
    found = {old: new for old, new in renames.items() if old in table.columns}
    kept = [old for old, new in found.items() if new not in table.columns]
    unlike = [
        old
        for old, new in found.items()
        if old not in kept and not _same(table.columns[old], table.columns[new])
    ]
    return Shared(data, kept, unlike, inputs)


def _same(first: Column, second: Column) -> bool:
    known = ~first.missing()
    if first.levels != second.levels or not np.array_equal(known, ~second.missing()):
        return False
    return np.array_equal(first.values[known], second.values[known])


def count_rows(
    comparison: Comparison,
    shared: Shared,
    *,
    target: str | None = None,
    positive: Any = None,
    weight: str | None = None,
    columns: Sequence[str] | None = None,
    on_note: OnNote | None = None,
) -> Swaps:
    """Fill in the rows of the comparison's shifts, and give the swap table."""
    spelling = {new: old for old, new in comparison.renames.items() if old in shared.kept}
    trees = [rename(tree, spelling) for tree in comparison.trees]
    aimed = max(reversed(trees), key=lambda it: (has_purpose(it), bool(it.outcome)))
    name = target or (aimed.outcome.name if aimed.outcome else None)
    held = [] if name is None else [outcomes_key(name)]
    paid = schema_of(aimed).counted[:1] if aimed.payoffs else ()
    paid_keys = [outcomes_key(it.name) for it in paid]
    reached, moved = list(map(Reached, trees)), _moved(comparison, trees)
    question = Question(
        trees,
        [*reached, *moved, *held, *paid_keys],
        weight=weight,
        required={} if target is None else {target: "target column"},
        typed=shared.inputs,
        checked=[target_input(it, True) for it in paid],
    )
    tallies = _tallied(comparison, shared.data, question, columns, on_note)
    standings = [_standing(key, aimed, tallies, paid_keys) for key in reached if has_purpose(aimed)]
    known = good = np.zeros(len(tallies.rows), bool)
    if held and (present := tallies.keys[held[0]].present()):
        if positive is None:
            classes = with_new_classes(named_targets(aimed, name)[0], present).classes or ()
            codes = class_codes(tallies.keys[held[0]], classes)
            positive = outcome_of_interest(aimed, classes, codes, tallies.weight)
        else:
            positive = class_named(positive, sorted(present, key=sort_key), held[0].name)
        known = tallies.keys[held[0]].each(lambda it: it is not None, bool)
        good = class_codes(tallies.keys[held[0]], [positive]) == 0
    sums = np.stack([tallies.rows, *(tallies.weight * it for it in (known, good, 1))], axis=1)
    differs = sum((tallies[key] for key in moved), np.zeros(len(sums), int))

    places = _Places(comparison)
    by_shift: dict[Shift | None, Any] = defaultdict(lambda: np.zeros(4))
    by_decision: dict[tuple[Leaf | Hole, ...], Any] = defaultdict(lambda: np.zeros(4))
    decisions = [_decisions(comparison, side) for side in (0, 1)]
    old, new = (tallies[key].tolist() for key in reached)
    for cell in np.lexsort([new, old]).tolist():
        before, after = old[cell], new[cell]
        if (found := places.shift(before, after)) and (differs[cell] or not found.by_value):
            by_shift[found] += sums[cell]
        by_decision[decisions[0][before], decisions[1][after]] += sums[cell]

    def figures(tally: Any) -> list[Any]:
        return [*map(tidy, tally[:3]), None if weight is None else tidy(tally[3])]

    for shift in comparison.shifts:
        shift.rows, shift.outcomes_known, shift.positives, shift.weight = figures(by_shift[shift])
    swaps = [Swap(pair[0], pair[1], *figures(tally)) for pair, tally in by_decision.items()]
    rows, *_, total = figures(sums.sum(axis=0))
    return Swaps(rows, tuple(swaps), positive, tuple(standings), total, weight, name)


def _standing(key: Reached, aimed: Tree, tallies: Tallies, paid: Sequence[Held]) -> Standing:
    """By the purpose of `aimed`. A decision that it lacks earns what its own version says."""
    own, reached = key.tree, tallies[key]
    standing = standing_in(aimed, tallies, leaf_decisions(own, aimed).take(reached), *paid)
    places, priced = decision_places(own), decision_places(aimed)
    unpriced = [at for it, at in places.items() if it not in priced]
    if standing.payoff is None or not unpriced:
        return standing
    decided = leaf_decisions(own, own).take(reached)
    if not (lacking := np.isin(decided, unpriced)).any():
        return standing
    if not own.payoffs or schema_of(own).counted[0].name != schema_of(aimed).counted[0].name:
        return evolve(standing, payoff=None)
    rest = standing_in(own, tallies, np.where(lacking, decided, len(places)), *paid)
    return evolve(standing, payoff=tidy(standing.payoff + (rest.payoff or 0)))


def _moved(comparison: Comparison, trees: Sequence[Tree]) -> list[Moved]:
    """A key for each number that either tree computes."""
    targets, found = schema_of(trees[0]).targets, []
    for position in range(len(targets)):
        positions = comparison.common.positions
        pairs = list(
            zip(trees, (position, positions[position] if positions else position), strict=True)
        )
        if any(at in formulas_of(tree).results for tree, at in pairs):
            old, new = (numbers_part(tree, at) for tree, at in pairs)
            found.append(Moved(old, new, comparison.tolerance.distance))
    return found


def _decisions(comparison: Comparison, side: int) -> list[Leaf | Hole]:
    """Each leaf's decision alone, with the targets in the old tree's order."""
    index = (comparison.old, comparison.new)[side].index
    bare: dict[Hashable, Leaf | Hole] = {}

    def decision(leaf: Leaf | Hole) -> Leaf | Hole:
        key = leaf.decision_key if isinstance(leaf, Leaf) else None
        if key not in bare:
            bare[key] = Leaf(leaf.value) if isinstance(leaf, Leaf) else Hole()
        return bare[key]

    return [decision(index.leaf(at)) for at in index.leaves]


def _tallied(
    comparison: Comparison,
    data: Any,
    question: Question,
    columns: Sequence[str] | None,
    on_note: OnNote | None,
) -> Tallies:
    """Trees that type a file's columns differently each read it for themselves."""
    if comparison.common.reads_alike or not isinstance(data, str | PathLike | TableFile):
        return tallied(data, question, columns, on_note)
    old, new = (
        loaded(tree, data, question.inputs, columns=columns, on_note=on_note)
        for tree in question.trees
    )
    if old.height != new.height:
        raise RulewoodError(
            "the two versions read different rows from this file, as they type its columns "
            "differently. Remove its totals row, or save it as Parquet."
        )
    return vetted(table_tallies([old, new], question))


class _Places:
    """From a leaf of each tree to the shift that holds the inputs which reach both."""

    def __init__(self, comparison: Comparison) -> None:
        self._new = comparison.new
        self._heads = _heads(comparison.old), _heads(comparison.new)
        self._whole = {
            (region.old, region.new): shift
            for shift in comparison.shifts
            if not shift.partial
            for region in shift.regions
        }
        self._partial: dict[tuple[int, int], list[Shift]] = defaultdict(list)
        for shift in comparison.shifts:
            if shift.partial:
                self._partial[shift.old, self._new.outcomes[shift.new]].append(shift)

    def shift(self, old_leaf: int, new_leaf: int) -> Shift | None:
        old, new = self._heads[0][old_leaf], self._heads[1][new_leaf]
        for shift in self._partial.get((old, self._new.outcomes[new]), ()):
            if (top := shift.regions[0].new) <= new < self._new.index.ends[top]:
                return shift
        return self._whole.get((old, new))


def _heads(side: Side) -> list[int]:
    """For each leaf, the largest subtree around it that has one outcome."""
    index, heads, head = side.index, [], 0
    for at, below in enumerate(index.children):
        if side.outcomes[head] < 0 or at >= index.ends[head]:
            head = at
        if not below:
            heads.append(head)
    return heads
