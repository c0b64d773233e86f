"""Two versions of a tree, and the groups of inputs that they decide differently."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from itertools import islice
from math import inf
from typing import Any

from attrs import define, evolve

from rulewood.collector import collector_paused
from rulewood.errors import RulewoodError
from rulewood.reason.diff.common_space import CommonSpace
from rulewood.reason.diff.differing import Tolerance, differs
from rulewood.reason.diff.overlay import MARKS, Catalogue, Overlay, Region, Side
from rulewood.reason.solver.claims import FALSE
from rulewood.reason.solver.path import Path, Step
from rulewood.text.mistakes import require_runnable
from rulewood.tree.index import index_of
from rulewood.tree.nodes import Hole, Leaf, Node, Tree, as_tree, read_from
from rulewood.tree.renaming import rename
from rulewood.tree.schema import schema_of

# Unrelated trees cut each other into regions, as many as the product of their sizes.
_READABLE_REGIONS = 20_000  # beyond this many, they are gathered by old rule and new outcome
_MOST_REGIONS = 300_000
_LARGEST_KEPT = 1_000
_EVERYWHERE = Region(None, 0, 0)


@define(eq=False)
class Shift:
    """Regions whose inputs go from one outcome to another, for one reason.

    `old` and `new` number a subtree on each side that gives that outcome. If `partial`, the one
    region ends above the new tree's leaves and only those with this outcome count; `sample` is a
    path to one of them. `rows` and `positives` are filled in when there is data.
    """

    old: int
    new: int
    regions: list[Region]
    partial: bool = False
    sample: Step | None = None
    rows: int | None = None
    outcomes_known: float | None = None
    positives: float | None = None
    weight: float | None = None

    @property
    def by_value(self) -> bool:
        """Whether it has only those inputs of its leaves for which their formulas differ."""
        step = self.regions[0].step
        return step is not None and step.source is None

    @property
    def share(self) -> float:
        return sum(region.share for region in self.regions)


class Comparison:
    """`shifts` are disjoint, in text order, and hold every input whose outcome changes.

    Too many are refused. With `abridge` the largest are kept instead, and `complete` is False.
    `renames` gives the new names of features and `let`s, and both of `trees` then have the
    features' new names. A `let` is known by its formula, whatever it is called.
    """

    @collector_paused()
    def __init__(
        self,
        old: Tree | Node,
        new: Tree | Node,
        tolerance: float = 0,
        abridge: bool = False,
        renames: Mapping[str, str] | None = None,
    ) -> None:
        require_tolerance(tolerance)
        old, new = as_tree(old), as_tree(new)
        for tree in old, new:
            require_runnable(tree, holes=True)
        self.renames = dict(renames or {})
        if features := {k: v for k, v in self.renames.items() if k in schema_of(old).inputs}:
            old = read_from(old.source, evolve(rename(old, features)))  # each rule is on its line
        self.trees = old, new
        self.common = CommonSpace(*self.trees)
        self.path = Path(self.common.space)
        catalogue = Catalogue()
        self.old, self.new = (
            Side(tree, catalogue, root)
            for tree, root in zip(self.trees, self.common.roots, strict=True)
        )
        targets = enumerate(schema_of(self.trees[0]).targets)
        self.tolerance = Tolerance(tolerance, frozenset(at for at, it in targets if it.classes))
        self._overlay = Overlay(self.old, self.new, self.path, self.tolerance)
        self.computes = self.old.computes or self.new.computes
        few_outcomes = len(catalogue.outcomes) <= MARKS and not self.computes
        limit = _READABLE_REGIONS if few_outcomes or abridge else _MOST_REGIONS
        self.shifts, self.complete = self._gathered(self._regions(), limit)
        if not self.complete and few_outcomes:
            self.shifts, self.complete = self._gathered(self._regions(coarse=True), _MOST_REGIONS)
        if not self.complete and abridge:
            largest = islice(self._overlay.regions(_EVERYWHERE, by_size=True), _LARGEST_KEPT)
            self.shifts = self._gathered(largest, _LARGEST_KEPT)[0]
            if not self.shifts:  # the largest are all within the tolerance, which settles nothing
                self.shifts, self.complete = self._gathered(self._regions(), _MOST_REGIONS)
        if not self.complete and not self.shifts:
            raise RulewoodError(
                f"these trees differ in more than {_MOST_REGIONS:,} regions, which is too many to "
                "list. `rulewood diff --limit N` shows the largest."
            )

    def leaves(self, shift: Shift) -> tuple[Leaf | Hole, Leaf | Hole]:
        """The first leaf of each tree that a shift concerns, as that tree has it."""
        old, new = map(index_of, self.trees)
        return old.leaf(self.old.first_leaf(shift.old)), new.leaf(self.new.first_leaf(shift.new))

    def _regions(self, coarse: bool = False) -> Iterator[Region]:
        def is_whole_rule(region: Region) -> bool:
            return self.old.outcomes[region.old] >= 0 > self.new.outcomes[region.new]

        return self._overlay.regions(_EVERYWHERE, is_whole_rule if coarse else None)

    def _gathered(self, regions: Iterable[Region], limit: int) -> tuple[list[Shift], bool]:
        """The shifts, and whether the regions kept to the limit, beyond what size explains."""
        old, new = self.old, self.new
        limit += len(old.outcomes) + len(new.outcomes)
        shifts: dict[Hashable, Shift] = {}
        for count, region in enumerate(regions):
            if count > limit:
                return [], False
            if new.outcomes[region.new] < 0:
                shifts |= {shift: shift for shift in self._by_new_outcome(region)}
            elif not self._within_tolerance(region):
                outcomes = old.outcomes[region.old], new.outcomes[region.new]
                key = (region.edit, outcomes) if isinstance(region.edit, tuple) else count
                shifts.setdefault(key, Shift(region.old, region.new, [])).regions.append(region)
        return list(shifts.values()), True

    def _by_new_outcome(self, whole: Region) -> Iterator[Shift]:
        marks = self.new.marks
        wanted = marks[whole.new] & ~self.old.marks[whole.old]

        def is_needless(part: Region) -> bool:
            return not marks[part.new] & wanted

        for region in self._overlay.regions(whole, is_needless):
            if not is_needless(region):
                wanted &= ~marks[region.new]
                if not self._within_tolerance(region):
                    yield Shift(region.old, region.new, [whole], True, region.step)

    def _within_tolerance(self, region: Region) -> bool:
        if self.computes or not self.tolerance.distance:  # the overlay has seen to formulas
            return False
        leaves = self.old.outcome(region.old), self.new.outcome(region.new)
        return differs(self.path.space, *leaves, self.tolerance) == FALSE


def require_tolerance(tolerance: Any) -> None:
    """Refuse what is no distance."""
    if isinstance(tolerance, bool | str) or not _is_size(tolerance):
        raise RulewoodError(
            f"--tolerance (tolerance=) cannot be {tolerance!r}. Give a number, 0 or more."
        )


def _is_size(number: Any) -> bool:
    try:
        return bool(0 <= number < inf)
    except (TypeError, ValueError):
        return False
