"""Paths and claims back to conditions: bounds merged, and missing values spelt out."""

from collections.abc import Iterable
from functools import reduce
from itertools import islice
from operator import or_
from typing import Any

from rulewood.reason.solver.axes import Axis
from rulewood.reason.solver.choices import Choices
from rulewood.reason.solver.claims import (
    FALSE,
    Claim,
    Junction,
    Within,
    conjuncts,
    names_in,
    replaced,
    settled,
)
from rulewood.reason.solver.path import Path, path_of
from rulewood.reason.solver.sets import (
    ABSENT,
    END,
    MISSING,
    PRESENT,
    Cuts,
    Position,
    complement,
    contains,
    intervals,
    meet,
)
from rulewood.reason.solver.space import Space
from rulewood.tree.conditions import (
    MIRRORED,
    OPPOSITE,
    Between,
    Compare,
    Condition,
    In,
    Missing,
    Operator,
    Or,
    Relation,
    absence,
    all_of,
    any_of,
    chained,
    compared,
    membership,
    one_of,
    with_tests,
)
from rulewood.tree.expanding import shared_order
from rulewood.tree.formulas import Truth

_MOST_KEPT = 50_000  # a chain whose every rule moves a bound would keep an entry per pair of rules


class Flattener:
    """Writes claims as conditions that are true for the same inputs, of those a space allows."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self._conditions: dict[Claim, Condition] = {}
        self._domains: dict[str, Cuts] = {}
        self._bounds: dict[tuple[str, Cuts], Within | None] = {}
        self._names: dict[int, tuple[Claim, list[str]]] = {}
        self._settled: dict[tuple[object, ...], tuple[Claim, ...]] = {}

    def parts(self, path: Path) -> list[Claim]:
        """A possible path's claims, without what the declarations or its other claims imply."""
        domain = self._domain
        box = {it.name: it for it in map(self._bound, path.box().items()) if it}
        choices = self._not_implied(box, path.choices)
        changed = {*box, *self._space.lets} if choices else set()
        while changed:
            touched, changed, left = changed, set(), []
            for choice in choices:
                if touched.isdisjoint(self._names_in(choice)):
                    left.append(choice)
                    continue
                for part in self._given(box, choice):
                    if isinstance(part, Within):
                        known = box[part.name].cuts if part.name in box else domain(part.name)
                        box[part.name] = Within(part.name, meet(known, part.cuts))
                        changed.add(part.name)
                    else:
                        left.append(part)
            choices = left
        return [*box.values(), *dict.fromkeys(choices)]

    def _not_implied(self, box: dict[str, Within], choices: Choices) -> list[Claim]:
        """The last choice often narrows the box so far that it implies those before it."""
        implied = (choices.implied_by(name, box[name].cuts) for name in box.keys() & choices.names)
        left = (1 << len(choices.stack)) - 1 & ~reduce(or_, implied, 0)
        while left:
            parts = self._given(box, choices.stack[last := left.bit_length() - 1])
            bounds = [part for part in parts if isinstance(part, Within) and part.name in box]
            if len(bounds) < len(parts):
                break
            left ^= 1 << last
            for name, cuts in bounds:
                box[name] = Within(name, meet(box[name].cuts, cuts))
                left &= ~choices.implied_by(name, box[name].cuts)
        return choices.among(left)

    def _bound(self, tested: tuple[str, Cuts]) -> Within | None:
        """A feature's set, unless that is its whole domain."""
        if (bound := self._bounds.get(tested, FALSE)) is FALSE:
            name, domain = tested[0], self._domain(tested[0])
            cuts = meet(tested[1], domain)
            bound = self._bounds[tested] = None if cuts == domain else Within(name, cuts)
        return bound  # type: ignore[return-value]

    def _given(self, box: dict[str, Within], choice: Claim) -> tuple[Claim, ...]:
        """What is left of a choice in a box. Rules in a chain often leave the same."""

        def known(name: str) -> Cuts:
            return box[name].cuts if name in box else self._domain(name)

        key = id(choice), *map(box.get, self._names_in(choice))
        if key not in self._settled:
            if len(self._settled) > _MOST_KEPT:
                self._settled.clear()
            self._settled[key] = tuple(
                [
                    part if isinstance(part, Within) else _given_present(part, box)
                    for part in conjuncts(settled(choice, known))
                ]
            )
        return self._settled[key]

    def _domain(self, name: str) -> Cuts:
        """Nothing need be said of a formula's missing value if no input leads to one."""
        if name not in self._domains:
            space, domain = self._space, self._space.domain(name)
            in_doubt = name in space.lets and contains(domain, MISSING)
            never = in_doubt and not path_of(space, [Within(name, ABSENT)]).possible()
            self._domains[name] = meet(domain, PRESENT) if never else domain
        return self._domains[name]

    def _names_in(self, claim: Claim) -> list[str]:
        if id(claim) not in self._names:  # holding the claim keeps its id from being reused
            self._names[id(claim)] = claim, names_in(claim)
        return self._names[id(claim)][1]

    def conjunction(self, parts: Iterable[Claim]) -> Condition | None:
        """The condition for claims that must all hold; None if there are none."""
        conditions = [self.condition(part) for part in parts]
        return all_of(conditions) if conditions else None

    def condition(self, claim: Claim) -> Condition:
        """The condition for one claim."""
        known = self._conditions.get(claim)
        if known is None:
            if isinstance(claim, Within):
                name = claim.name
                known = _within(name, self._space.axes[name], claim.cuts, self._domain(name))
                if name in self._space.unnamed:
                    known = with_tests(known, self._spelt_out)
            elif claim.parts:
                known = (all_of if claim.every else any_of)(map(self.condition, claim.parts))
            else:
                known = constant(next(iter(self._space.axes)), claim != FALSE)
            self._conditions[claim] = known
        return known

    def _spelt_out(self, test: Any) -> Condition:
        """A test of a formula's axis, as a test of the formula."""
        formula = self._space.lets[test.feature]
        if isinstance(formula, Truth) and isinstance(relation := formula.condition, Relation):
            if isinstance(test, Missing):
                return self._unknown(relation, test.negated)
            op = relation.op if test.value == (test.op == "==") else OPPOSITE[relation.op]
            return Relation(relation.left, op, relation.right)
        if isinstance(test, Compare):
            return compared(formula, test.op, test.value)
        if isinstance(test, Between):
            return chained(test.low, test.low_op, formula, test.high_op, test.high)
        if isinstance(test, In):
            return membership(formula, test.values, test.negated)
        return absence(formula, test.negated)

    def _unknown(self, relation: Relation, negated: bool) -> Condition:
        """That a comparison is unknown or, if `negated`, known."""
        space, sides = self._space, (relation.left, relation.right)
        order = shared_order(sides, space.definitions.schema) if relation.op != "==" else None
        tests: list[Condition] = [
            absence(side, negated)
            for side in sides
            if contains(self._domain(space.name_of(side)), MISSING)
        ]
        if order and order.open:
            tests += [membership(side, order.values, not negated) for side in sides]
        return (all_of if negated else any_of)(tests or [absence(sides[0], negated)])


def constant(name: str, truth: bool) -> Condition:
    """A condition that is always true, or never: the language has no shorter way to say it."""
    return (any_of if truth else all_of)([Missing(name), Missing(name, negated=True)])


def always(space: Space) -> Condition | None:
    """A condition that every input satisfies; None if there is no feature to state it with."""
    return next((constant(name, True) for name in space.axes), None)


def is_always(when: Condition | None) -> bool:
    """Whether this is what `always` gives, which a person would rather read as the word."""
    first = when.operands[0] if isinstance(when, Or) else None
    return when is None or (isinstance(first, Missing) and when == constant(first.feature, True))


def _given_present(choice: Junction, box: dict[str, Within]) -> Claim:
    def without_missing(part: Within) -> Claim:
        if part.name in box and not contains(box[part.name].cuts, MISSING):
            return Within(part.name, meet(part.cuts, PRESENT))
        return part

    return replaced(choice, without_missing)


def _within(name: str, axis: Axis, cuts: Cuts, domain: Cuts) -> Condition:
    cuts, every = meet(cuts, domain), meet(domain, PRESENT)
    values, or_missing = meet(cuts, PRESENT), contains(cuts, MISSING)
    if not values:
        return Missing(name) if or_missing else constant(name, False)
    if values == every:
        return constant(name, True) if or_missing else Missing(name, negated=True)
    if axis.bare:
        tests: list[Condition] = [Compare(name, "==", axis.value(values[0]), bare=True)]
    elif run := _run(name, axis, values):
        tests = run
    elif axis.closed or axis.order or not axis.ordered:
        tests = [_listed(name, axis, values, meet(every, complement(values)))]
    else:
        tests = _ranged(name, axis, values, every)
    return any_of([*tests, Missing(name)] if or_missing else tests)


def _run(name: str, axis: Axis, values: Cuts) -> list[Condition]:
    """The test for several neighbours in an ordered set, if that is what the values are."""
    order = axis.order.values if axis.order else ()
    ranks = [at for at, value in enumerate(order) if contains(values, axis.position(value))]
    run = order[ranks[0] : ranks[-1] + 1] if ranks[1:] else ()
    if not run or axis.points(run) != values:
        return []
    if ranks[0] == 0:
        return [Compare(name, "<=", run[-1])]
    if ranks[-1] == len(order) - 1:
        return [Compare(name, ">=", run[0])]
    return [Between(run[0], "<=", name, "<=", run[-1])]


def _listed(name: str, axis: Axis, inside: Cuts, outside: Cuts) -> Condition:
    """The values that are in or, where those are fewer, the values that are out."""
    if inside[-1] == END:
        return one_of(name, _values(axis, axis.members(outside)), negated=True)
    members = list(axis.members(inside))
    others = list(islice(axis.members(outside), len(members)))
    if len(others) < len(members) and outside[-1] != END:
        return one_of(name, _values(axis, others), negated=True)
    return one_of(name, _values(axis, members))


def _values(axis: Axis, positions: Iterable[Position]) -> list[Any]:
    return [axis.value(position) for position in positions]


def _ranged(name: str, axis: Axis, values: Cuts, every: Cuts) -> list[Condition]:
    """Lone values as one set, and ranges, each less the lone values that it skips."""
    lone: list[Position] = []
    runs: list[list[Position]] = []  # start, skipped values, stop
    for low, high in intervals(values):
        if runs and axis.next_after(runs[-1][-1]) == low:
            runs[-1].append(high)
        elif axis.next_after(low) == high:
            lone.append(low)
        else:
            runs.append([low, high])
    tests: list[Condition] = [one_of(name, _values(axis, lone))] if lone else []
    for low, *skipped, high in runs:
        lower = None if low == every[0] else _bound(name, axis, low, ">", ">=")
        upper = None if high == every[-1] else _bound(name, axis, high, "<=", "<")
        parts: list[Condition] = [bound for bound in (lower, upper) if bound is not None]
        if lower is not None and upper is not None:
            parts = [Between(lower.value, MIRRORED[lower.op], name, upper.op, upper.value)]
        if skipped:
            parts.append(one_of(name, _values(axis, skipped), negated=True))
        tests.append(all_of(parts))
    return tests


def _bound(name: str, axis: Axis, cut: Position, after: Operator, at: Operator) -> Compare:
    """A cut as its author wrote it: just after a value, or at one."""
    if cut in axis.strict:
        return Compare(name, after, axis.strict[cut])
    return Compare(name, at, axis.value(cut))
