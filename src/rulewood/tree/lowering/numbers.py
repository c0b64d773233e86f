"""Pencil-and-paper arithmetic in float64: each value carries a bound on its own error.

That error is at most `roundings` * 2^-53 * `size`, and a value's margin is a little more. So what
is equal in exact arithmetic is within the margin, and the margin never exceeds 10^-13 of the size.
A product or a quotient is as uncertain, for its magnitude, as the worse of its operands. Their
errors add up in `roundings`, so sizes do not multiply along a chain.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import partial, reduce
from typing import Any

from attrs import evolve, frozen

from rulewood.tree.lowering.graph import Graph
from rulewood.tree.lowering.steps import Term
from rulewood.tree.nodes import Node
from rulewood.tree.values import LARGEST

LARGEST_SIZE = 1e308  # that a margin is a share of
MANY_ROUNDINGS = 1000  # where they cannot be counted
_MOST_BITS = 4000  # of a constant that is kept exactly
_STEP_MARGIN = 0.25  # the most that a margin may move `round`, `floor` or `ceil`


@frozen
class Number:
    """A term, and what is known of it without an input."""

    value: Term
    size: Term = None  # None if the size is the value's own magnitude
    roundings: int = 1
    exact: bool = True  # it prints as its true value, so it needs no margin
    whole: bool = False
    fractional: bool = False  # not made of whole operands by + - *, whatever the inputs
    signed: bool = True  # it may be negative
    largest: float = math.inf  # a bound on its magnitude; infinite if it may be
    constant: Fraction | None = None

    @property
    def share(self) -> float:
        """The margin, as a share of the size: over twice the bound on the error."""
        return 1e-15 if self.roundings <= 3 else 1e-14 if self.roundings <= 40 else 1e-13


NOTHING = Number(None, whole=True, signed=False, largest=0)


def decimal(number: float) -> Fraction:
    """The decimal that a number prints as."""
    return Fraction(number if isinstance(number, int) else repr(number))


def constant(number: Fraction) -> Number:
    """A number that no input changes."""
    if abs(number) > LARGEST:
        return NOTHING
    value, whole = float(number), number.denominator == 1
    if number.denominator.bit_length() > _MOST_BITS:
        number = Fraction(value)
    exact = whole or decimal(value) == number
    return Number(value, None, 1, exact, whole, not whole, number < 0, abs(value), number)


class Numbers:
    """The operators and functions of formulas."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self._op = graph, graph.op

    def size(self, x: Number) -> Term:
        return self._magnitude(x) if x.size is None else x.size

    def _magnitude(self, x: Number) -> Term:
        return self._op("abs", x.value) if x.signed else x.value

    def _largest(self, sizes: Sequence[Term]) -> Term:
        return reduce(partial(self._op, "max"), dict.fromkeys(sizes)) if sizes else None

    def margin(self, x: Number) -> Term:
        return self._share_of_size(self._with_finite_size(x))

    def _with_finite_size(self, x: Number) -> Number:
        """The size of a finite value may overflow."""
        if x.size is None or x.largest < LARGEST:
            return x
        return evolve(x, size=self._op("min", x.size, LARGEST_SIZE))

    def _share_of_size(self, x: Number) -> Term:
        if x.exact:
            return 0.0
        if x.fractional:
            margin = self._op("*", x.share, self.size(x))
        else:
            margin = self._op("margin", x.value, self.size(x), x.share)
        return self._called(margin, x, "margin")

    def ends(self, x: Number) -> tuple[Term, Term]:
        """The least and the greatest number that it may count as."""
        if x.exact:
            return x.value, x.value
        margin = self.margin(x)
        low, high = self._op("-", x.value, margin), self._op("+", x.value, margin)
        return self._called(low, x, "low"), self._called(high, x, "high")

    def _called(self, term: Term, owner: Number, role: str) -> Term:
        return self._graph.called(term, f"{self._graph.stem_of(owner.value)}_{role}")

    def finite(self, x: Number) -> Number:
        """An infinity spreads through + - *, and so is only made missing where it could hide."""
        if x.largest <= LARGEST:
            return x
        return evolve(x, value=self._op("finite", x.value), largest=LARGEST)

    def named(self, x: Number, name: str) -> Number:
        """The value of a `let`."""
        self._graph.define((x := self.finite(x)).value, name)
        if x.size is not None:
            self._called(x.size, x, "size")
        return x

    def shown(self, x: Number) -> Term:
        """The value as a decision gives it."""
        x = self.finite(x)
        return x.value if x.exact else self._op("tidy", x.value, self.size(x))

    def negate(self, x: Number) -> Number:
        if x.constant is not None:
            return constant(-x.constant)
        return evolve(x, value=self._op("negate", x.value), signed=True)

    def absolute(self, x: Number) -> Number:
        if x.constant is not None:
            return constant(abs(x.constant))
        return evolve(x, value=self._op("abs", x.value), signed=False) if x.signed else x

    def add(self, a: Number, b: Number, op: Any = "+") -> Number:
        """The sum or, with `-`, the difference."""
        if a.constant is not None and b.constant is not None:
            return constant(a.constant + b.constant if op == "+" else a.constant - b.constant)
        signed = a.signed or b.signed or op == "-"
        cancels = signed or a.size is not None or b.size is not None
        size = self._op("+", self.size(a), self.size(b)) if cancels else None
        roundings = max(a.roundings, b.roundings) + 1
        return self._made(op, a, b, size, roundings, signed, a.largest + b.largest)

    def multiply(self, a: Number, b: Number) -> Number:
        if a.constant is not None and b.constant is not None:
            return constant(a.constant * b.constant)
        if a.size is not None and b.size is not None:  # or 0 times an infinite one is missing
            a, b = self._with_finite_size(a), self._with_finite_size(b)
        sizes = [] if a.size is None else [self._op("*", a.size, self._magnitude(b))]
        sizes += [] if b.size is None else [self._op("*", b.size, self._magnitude(a))]
        size = self._largest(sizes)
        largest = math.inf if math.inf in (a.largest, b.largest) else a.largest * b.largest
        roundings = a.roundings + b.roundings + 1
        return self._made("*", a, b, size, roundings, a.signed or b.signed, largest)

    def divide(self, a: Number, b: Number) -> Number:
        if b.constant == 0:
            return NOTHING
        if a.constant is not None and b.constant is not None:
            return constant(a.constant / b.constant)
        b, sizes = self.finite(b), []
        if b.size is not None:
            b = evolve(b, value=self._op("nonzero", b.value, self.margin(b)))
            quotient = self._op("/", self._magnitude(a), self._magnitude(b))
            spread = self._op("/", self._with_finite_size(b).size, self._magnitude(b))
            sizes.append(self._op("*", quotient, spread))
        if a.size is not None:
            sizes.append(self._op("/", a.size, self._magnitude(b)))
        size = self._largest(sizes)
        largest = a.largest / b.largest if b.constant and b.largest else math.inf
        roundings = a.roundings + b.roundings + 1
        return self._made("/", a, b, size, roundings, a.signed or b.signed, largest)

    def _made(
        self, op: Any, a: Number, b: Number, size: Term, roundings: int, signed: bool, most: float
    ) -> Number:
        value = self._op(op, a.value, b.value)
        if value is None:
            return NOTHING
        if a.whole and b.whole and op != "/":
            return Number(value, whole=True, signed=signed, largest=most)
        fractional = a.fractional or b.fractional or op == "/"
        return Number(
            value, size, min(roundings, MANY_ROUNDINGS), False, False, fractional, signed, most
        )

    def power(self, base: Number, exponent: Number) -> Number:
        times = int(exponent.constant) if exponent.whole and exponent.constant else 0
        if 0 < times <= (64 if base.whole or base.constant is not None else 3):
            return reduce(self.multiply, [base] * times)  # which every engine rounds alike
        value = self._op("**", self.finite(base).value, self.finite(exponent).value)
        if base.whole and (times > 0 or exponent.constant == 0):
            return Number(value, whole=True, largest=LARGEST)
        return Number(value, None, MANY_ROUNDINGS, False, signed=base.signed, largest=LARGEST)

    def extreme(self, op: Any, operands: Sequence[Number]) -> Number:
        """`min` or `max`."""
        constants = [x.constant for x in operands if x.constant is not None]
        if len(constants) == len(operands):
            return constant(min(constants) if op == "min" else max(constants))
        operands = [self.finite(x) for x in operands]
        value = reduce(partial(self._op, op), [x.value for x in operands])
        signed = (any if op == "min" else all)(x.signed for x in operands)
        result = evolve(_either(value, operands), signed=signed)
        sizes: list[Term] = [x.size for x in operands if x.size is not None]
        if sizes and any(x.size is None and x.constant != 0 for x in operands):
            sizes.append(self.size(result))
        return evolve(result, size=self._largest(sizes))

    def pick(self, root: Node, results: Sequence[Number]) -> Number:
        """The number at the leaf that a row reaches."""
        result = _either(self._graph.pick(root, [x.value for x in results]), results)
        if all(x.size is None for x in results):
            return result
        return evolve(result, size=self._graph.pick(root, [self.size(x) for x in results]))

    def stepped(self, op: Any, x: Number) -> Number:
        """`floor` or `ceil`."""
        if x.whole:
            return x
        if x.constant is not None:
            return constant(Fraction((math.floor if op == "floor" else math.ceil)(x.constant)))
        moved = x.value
        if not x.exact:
            moved = self._op("+" if op == "floor" else "-", moved, self._step_margin(x))
        return Number(self._op(op, moved), whole=True, signed=x.signed, largest=x.largest + 1)

    def rounded(self, x: Number, places: int) -> Number:
        """`round`, which takes a half away from zero."""
        if x.whole and places >= 0:
            return x
        unit = constant(Fraction(10) ** abs(places))
        scale, unscale = (self.multiply, self.divide)[:: 1 if places > 0 else -1]
        x = scale(x, unit) if places else x
        if x.constant is not None:
            whole = math.floor(abs(x.constant) + Fraction(1, 2))
            x = constant(Fraction(whole if x.constant > 0 else -whole))
        else:
            value = self._op("round", x.value, self._step_margin(x))
            x = Number(value, whole=True, signed=x.signed, largest=x.largest + 1)
        return evolve(unscale(x, unit), exact=True, roundings=1) if places else x

    def _step_margin(self, x: Number) -> Term:
        if x.size is None and x.largest * x.share < _STEP_MARGIN:
            return self.margin(x)
        return self._op("min", self._share_of_size(x), _STEP_MARGIN)


def _either(value: Term, options: Sequence[Number]) -> Number:
    """What holds of a value that is one of these."""
    present = [x for x in options if x.value is not None]
    if value is None:
        return NOTHING
    return Number(
        value,
        None,
        max(x.roundings for x in present),
        all(x.exact for x in present),
        all(x.whole for x in present),
        all(x.fractional for x in present),
        any(x.signed for x in present),
        max(x.largest for x in present),
    )
