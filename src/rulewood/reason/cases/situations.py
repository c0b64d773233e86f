"""The situations in which a test should be seen to matter: at its limit, beside it, and so on."""

from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from typing import Any

from rulewood.reason.solver.claims import Claim, Within, joined
from rulewood.reason.solver.formulas import subjects_of
from rulewood.reason.solver.sets import ABSENT, PRESENT
from rulewood.reason.solver.space import Space
from rulewood.tree.conditions import (
    Absence,
    AnyTest,
    Compare,
    In,
    Member,
    Missing,
    Relation,
    absence,
    chained,
    compared,
    membership,
)
from rulewood.tree.formulas import Arithmetic, Formula, Operand, Ref
from rulewood.tree.parts import parts_of
from rulewood.tree.values import Value, distinct_literals, literal

Situation = list[Claim]  # the best way to meet it first, and then ever looser ones

_MOST_OTHERS = 12  # values that a test does not list
_WHOLE_STEPS = (1, 2, 5, 10, 100)
_FINE_STEPS = (1, 10, 100, 1_000, 10_000)
_DIGITS = 12  # which a spreadsheet keeps, with room to spare


def present_situations(space: Space, test: AnyTest) -> Iterator[Situation]:
    """Those in which the test is true or false."""
    subject, *other = subjects_of(test)
    axis, values = space.axes[space.name_of(subject)], _literals(space, test)
    if axis.ordered and isinstance(test, Compare | Relation):
        if other:
            yield from _around(space, Arithmetic("-", subject, other[0]), 0)
        else:
            yield from _around(space, subject, values[0])
    elif values:
        known: list[Any] = [*map(axis.value, axis.members(axis.choices)), *axis.levels]
        most = None if axis.order else len(values) + _MOST_OTHERS
        listed = distinct_literals([*values, *known])
        yield from ([space.claim(compared(subject, "==", value))] for value in listed[:most])
        yield [space.claim(membership(subject, listed, negated=True))]
    else:
        yield from ([space.claim(test, truth)] for truth in (True, False))
        if other:
            yield from (
                [space.claim(compared(subject, "==", other[0]), it)] for it in (True, False)
            )


def missing_situations(space: Space, subject: Formula) -> Iterator[Situation]:
    """A formula is missing by each of its inputs in turn, and by none, as when a divisor is 0."""
    name, missing = space.name_of(subject), space.claim(absence(subject))
    sources = sorted(space.definitions.sources.get(name, [name]))
    for source in sources:
        yield [joined(True, [missing, Within(source, ABSENT)])]
    yield [joined(True, [missing, *(Within(source, PRESENT) for source in sources)])]


def _literals(space: Space, test: Any) -> list[Any]:
    if isinstance(test, Missing | Absence):
        return []
    if isinstance(test, Compare | In):
        return [test.value] if isinstance(test, Compare) else list(test.values)
    if isinstance(test, Member):
        sets = space.definitions.schema.sets
        return list(sets[test.among.name] if isinstance(test.among, Ref) else test.among)
    return [part for part in parts_of(test) if not isinstance(part, Operand)]


def _around(space: Space, subject: Formula, limit: Any) -> Iterator[Situation]:
    yield [space.claim(compared(subject, "==", limit))]
    whole = space.axes[space.name_of(subject)].whole
    for sign in -1, 1:
        if whole:
            ends = [moved(limit, Decimal(sign * steps)) for steps in _WHOLE_STEPS]
        else:
            least = Decimal(10) ** (Decimal(str(limit)).adjusted() - _DIGITS)
            step = max(last_place(limit) / 100, least)
            ends = [moved(limit, sign * steps * step) for steps in _FINE_STEPS]
        tests = [
            compared(subject, "==", ends[0]),
            *(chained(end, "<=", subject, "<", limit) for end in ends if end < limit),
            *(chained(limit, "<", subject, "<=", end) for end in ends if end > limit),
            compared(subject, "<" if sign < 0 else ">", limit),
        ]
        yield list(map(space.claim, tests))


def last_place(number: float) -> Decimal:
    """The value of a number's last decimal place, which is 1 for a whole number."""
    return Decimal(10) ** min(int(Decimal(str(number)).normalize().as_tuple().exponent), 0)


def moved(value: Any, by: Decimal) -> Any:
    """A number or a date, plus so much, as it would be worked out on paper."""
    if isinstance(value, date):
        return date.fromordinal(min(max(value.toordinal() + int(by), 1), date.max.toordinal()))
    total = Decimal(str(value)) + by
    result: Value = literal(int(total) if total == int(total) else float(total))
    return result
