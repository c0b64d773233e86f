"""A shift as a condition: exactly, and briefly for people."""

from collections.abc import Container, Sequence
from typing import NamedTuple

from rulewood.reason.diff.comparison import Comparison, Shift
from rulewood.reason.diff.overlay import Region
from rulewood.reason.solver.claims import (
    TRUE,
    Claim,
    Within,
    conjuncts,
    joined,
    names_in,
    negated,
    settled,
)
from rulewood.reason.solver.descent import descend
from rulewood.reason.solver.examples import Example
from rulewood.reason.solver.path import Path, path_of
from rulewood.reason.solver.sets import Cuts, covering, intervals
from rulewood.reason.solver.to_conditions import Flattener, always
from rulewood.text.printer import condition_text
from rulewood.tree.conditions import Condition, Or, all_of, any_of
from rulewood.tree.index import Turn

_FEW_BOUNDS = 4  # up to this many bounds from other rules are shown rather than summed up
_REGIONS_TRIED = 50  # for an example without missing values
_FEW_TESTS = 8  # alternatives with up to this many tests in all fit on a line


class Gist(NamedTuple):
    """What a reader needs of a shift's condition, and what was left out of it."""

    when: Condition | None
    after_other_rules: bool = False
    cases: int = 0  # the alternatives left out
    partial: bool = False
    where_different: bool = False  # the formulas agree for some of these inputs

    def words(self, features: Container[str]) -> tuple[str, str]:
        """The condition, and the words that stand for what it leaves out."""
        aside = ", in part" if self.partial else f", in {self.cases:,} cases" if self.cases else ""
        every = "some inputs" if aside or self.where_different else "always"
        aside += ", where the results differ" * self.where_different
        if self.when is None:
            return "no earlier rule applies" if self.after_other_rules else every, aside
        when = condition_text(self.when, features)
        if not self.after_other_rules:
            return when, aside
        when = f"({when})" if isinstance(self.when, Or) else when
        return when, f" and no earlier rule applies{aside}"


def _without_values(region: Region) -> Region:
    return region._replace(step=region.step and region.step.before)


class Describer:
    """Works out conditions and examples, one shift at a time: a display needs only a few."""

    def __init__(self, comparison: Comparison) -> None:
        self._comparison, self._path = comparison, comparison.path
        self._flattener = Flattener(self._path.space)
        self._gives: dict[tuple[int, int], Condition] = {}
        self._kept_tests = set(comparison.old.tests) & set(comparison.new.tests)

    def when(self, shift: Shift) -> Condition | None:
        """True exactly for the shift's inputs; None only if neither tree has a feature."""
        common, cases = self._factored([self._parts(region) for region in shift.regions])
        when = self._flattener.conjunction([*common, *self._either(cases)])
        if not shift.partial:
            return always(self._path.space) if when is None else when
        gives = self._giving(shift.regions[0].new, self._comparison.new.outcomes[shift.new])
        return gives if when is None else all_of([when, gives])

    def example(self, shift: Shift) -> Example | None:
        """An input of the shift that both trees accept, if possible with no missing value."""
        best: Example | None = None
        steps = [shift.sample] if shift.partial else [region.step for region in shift.regions]
        for tried, step in enumerate(steps):
            if best is not None and tried >= _REGIONS_TRIED:
                break
            self._path.go_to(step)
            example = self._comparison.common.example_on(self._path)
            if example is not None and None not in example.values():
                return example
            best = example if best is None else best
        return best

    def gist(self, shift: Shift) -> Gist:
        """The condition, without the complements of other rules and long lists of alternatives."""
        regions = [_without_values(it) if shift.by_value else it for it in shift.regions]
        briefs = [self._brief(region) for region in regions]
        common, cases = self._factored([parts for parts, _ in briefs])
        either = self._either(cases)
        long = sum(1 for claim in either for _ in names_in(claim)) > _FEW_TESTS
        when = self._flattener.conjunction(common if long else [*common, *either])
        some_agree = shift.by_value and any(map(self._may_agree, shift.regions))
        return Gist(
            when, any(cut for _, cut in briefs), len(cases) * long, shift.partial, some_agree
        )

    def _parts(self, region: Region) -> list[Claim]:
        if region.step and region.step.source is None and not self._may_agree(region):
            region = _without_values(region)
        self._path.go_to(region.step)
        return self._side_by_side(self._flattener.parts(self._path))

    def _side_by_side(self, parts: list[Claim]) -> list[Claim]:
        """With the bounds on `points (new)` straight after those on `points (old)`."""
        new_forms = self._comparison.common.new_forms
        bounds = {it.name: it for it in parts if isinstance(it, Within)} if new_forms else {}
        for old, bound in bounds.items():
            if new := bounds.get(new_forms.get(old, "")):
                parts.remove(new)
                parts.insert(parts.index(bound) + 1, new)
        return parts

    def _may_agree(self, region: Region) -> bool:
        """Whether the last step, which says that two formulas differ, leaves out any input."""
        assert region.step
        self._path.go_to(region.step.before)
        return self._path.allows(negated(region.step.claim))

    def _brief(self, region: Region) -> tuple[list[Claim], bool]:
        full = self._parts(region)
        own = [step.claim for step in self._path.steps if not self._passes_a_rule(step.source)]
        if len(own) == len(self._path.steps):
            return full, False
        parts = self._flattener.parts(path_of(self._path.space, own))
        names = {part.name for part in parts if isinstance(part, Within)}
        bounds = [part for part in full if isinstance(part, Within) and part.name in names]
        others = [part for part in full if part not in bounds and part not in parts]
        if len(others) <= _FEW_BOUNDS and all(isinstance(part, Within) for part in others):
            return full, False
        return [*bounds, *(part for part in parts if not isinstance(part, Within))], True

    def _passes_a_rule(self, turn: Turn) -> bool:
        """Whether a step only says that a rule, which both versions have, does not apply."""
        old, new = self._comparison.old, self._comparison.new
        side = old if turn.within is old.index else new
        if not turn.is_default or side.tests[turn.at] not in self._kept_tests:
            return False
        compound = not isinstance(self._path.space.guards(turn.node)[-1], Within)
        return compound or side.outcomes[turn.at + 1] >= 0

    def _either(self, cases: Sequence[Sequence[Claim]]) -> tuple[Claim, ...]:
        either = joined(False, [joined(True, parts) for parts in cases])
        if isinstance(either, Within):
            either = settled(either, self._path.space.domain)
        return () if either == TRUE else conjuncts(either)

    def _giving(self, top: int, outcome: int) -> Condition:
        """The condition under which a subtree of the new tree gives an outcome."""
        if (top, outcome) not in self._gives:
            new, path = self._comparison.new, Path(self._path.space)
            ways = [
                self._flattener.conjunction(self._flattener.parts(path))
                for at in descend(new.index, path, lambda at: new.outcomes[at] < 0, top)
                if new.outcomes[at] == outcome and path.possible()
            ]
            every = self._flattener.condition(TRUE)
            self._gives[top, outcome] = any_of(every if way is None else way for way in ways)
        return self._gives[top, outcome]

    def _factored(self, regions: Sequence[list[Claim]]) -> tuple[list[Claim], list[list[Claim]]]:
        """What all the regions have in common, and what each of them adds."""
        if len(regions) == 1:
            return regions[0], [[]]
        shared = set(regions[0]).intersection(*regions[1:])
        boxes = [dict(part for part in parts if isinstance(part, Within)) for parts in regions]
        common = []
        for part in regions[0]:
            if part in shared:
                common.append(part)
            elif isinstance(part, Within) and all(part.name in box for box in boxes):
                common += self._hull(part.name, [box[part.name] for box in boxes])
        shared.update(common)
        return common, [[part for part in parts if part not in shared] for parts in regions]

    def _hull(self, name: str, sets: list[Cuts]) -> list[Claim]:
        """The union of a feature's sets, if it is simple enough to be worth saying first."""
        axis = self._path.space.axes[name]
        hull = covering([piece for cuts in sets for piece in intervals(cuts)])
        simple = hull in sets or (axis.ordered and len(hull) == 2)
        return [Within(name, hull)] if simple and hull != axis.domain else []
