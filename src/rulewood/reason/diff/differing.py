"""When two leaves decide differently, which for formulas depends on the input."""

from fractions import Fraction
from itertools import permutations
from typing import Any, NamedTuple

from rulewood.reason.solver.claims import FALSE, TRUE, Claim, joined, negated, settled
from rulewood.reason.solver.formulas import is_computed
from rulewood.reason.solver.space import Space
from rulewood.tree.conditions import absence, compared
from rulewood.tree.formulas import Arithmetic, Call, NoValue
from rulewood.tree.nodes import End, Hole
from rulewood.tree.values import Kind, kind_of, value_key


class Tolerance(NamedTuple):
    """The distance within which numbers are the same, and the targets whose numbers are classes."""

    distance: float = 0
    classes: frozenset[int] = frozenset()


def differs(space: Space, old: End, new: End, tolerance: Tolerance | None = None) -> Claim:
    """The claim that two leaves give another decision or rule name."""
    if isinstance(old, Hole) or isinstance(new, Hole):
        return FALSE if type(old) is type(new) else TRUE
    if old.name != new.name or len(old.values) != len(new.values):
        return TRUE
    distance, classes = tolerance or Tolerance()
    pairs = enumerate(zip(old.values, new.values, strict=True))
    return joined(
        False, [unequal(space, a, b, 0 if at in classes else distance) for at, (a, b) in pairs]
    )


def unequal(space: Space, old: Any, new: Any, distance: float = 0) -> Claim:
    """The claim that two values or formulas differ, or that just one of them is missing.

    Numbers must be more than `distance` apart.
    """
    if value_key(old) == value_key(new):
        return FALSE
    (old_kind, has_old), (new_kind, has_new) = (_described(space, it) for it in (old, new))
    if not old_kind or old_kind != new_kind:
        return joined(False, [has_old, has_new])
    distance = distance if old_kind == "number" else 0
    if not is_computed(old) and not is_computed(new):
        # As written, so that 1.1 is within 0.1 of 1, which in float64 it is not.
        is_near = distance and abs(_exact(old) - _exact(new)) <= _exact(distance)
        return FALSE if is_near else TRUE
    gap = Call("abs", [Arithmetic("-", old, new)]) if distance else None
    test = compared(old, "!=", new) if gap is None else compared(gap, ">", distance)
    one_only = (joined(True, [negated(a), b]) for a, b in permutations([has_old, has_new]))
    return settled(joined(False, [space.claim(test), *one_only]), space.domain)


def _described(space: Space, value: Any) -> tuple[Kind | None, Claim]:
    """A value's type, and the claim that it is not missing."""
    if not is_computed(value):
        return (None, FALSE) if isinstance(value, NoValue) else (kind_of(value), TRUE)
    axis = space.axes.get(space.name_of(value))
    return axis.kind if axis else "number", settled(space.claim(absence(value, True)), space.domain)


def _exact(number: float) -> Fraction:
    return Fraction(str(number))
