"""The language in exact arithmetic, on `fractions.Fraction`, word for word from its description.

It shares only the node types with the library. Rows hold plain values; None or NaN is missing.
"""

import math
import operator
from datetime import date
from fractions import Fraction
from typing import NamedTuple

import rulewood as rw

MARGIN = Fraction(1, 10**13)
LARGEST = Fraction(1.7976931348623157e308)
_COMPARISONS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le}
_COMPARISONS |= {">": operator.gt, ">=": operator.ge}


class Amount(NamedTuple):
    """A number, and its size."""

    value: Fraction
    size: Fraction


def _amount(number):
    return Amount(number, abs(number))


def _held(value):
    if isinstance(value, bool) or not isinstance(value, int | float):
        return value
    if not math.isfinite(value):
        return None if math.isnan(value) else Amount(value, 0)
    return _amount(Fraction(str(value)))


class Evaluation:
    """One row under one tree. The row may hold targets, for asserts.

    `is_free` becomes true once a computed value was near a limit but not on it, where the language
    allows either answer. `ties` counts those that were exactly on one.
    """

    def __init__(self, tree, row):
        self.tree = tree if isinstance(tree, rw.Tree) else rw.Tree(tree)
        self.is_free, self.ties = False, 0
        self._known = {name: _held(value) for name, value in row.items()}
        self._lets = {let.name: let.formula for let in self.tree.lets}
        self._sets = {item.name: item.values for item in self.tree.sets}
        described = self.tree.features + self.tree.targets
        self._orders = {
            it.name: it.domain.values for it in described if getattr(it.domain, "ordered", False)
        }

    def leaf(self, node=None):
        """The leaf that the row reaches."""
        node = node or self.tree.root
        while not isinstance(node, rw.Leaf | rw.Hole):
            if isinstance(node, rw.If):
                node = node.then if self.truth(node.condition) else node.otherwise
            else:
                taken = (it for it in node.cases if self.truth(rw.In(node.feature, it.values)))
                node = next(taken, node.default).then
        return node

    def decision(self):
        """A class, an `Amount` or None; for several targets, a tuple of those."""
        declared = self.tree.targets
        values = [
            given
            if declared and declared[at].classes and given != rw.MISSING
            else self._finite(given)
            for at, given in enumerate(self.leaf().values)
        ]
        return tuple(values) if values[1:] else values[0]

    def _near(self, gap, size):
        self.ties += gap == 0
        self.is_free |= 0 < abs(gap) <= 2 * MARGIN * size

    def _finite(self, formula):
        found = self.value(formula)
        return None if isinstance(found, Amount) and abs(found.value) > LARGEST else found

    def value(self, formula):
        """An `Amount`, a date, text, a boolean or None."""
        match formula:
            case rw.Ref(name):
                if name in self._lets:
                    self._known[name] = self._finite(self._lets.pop(name))
                return self._known[name]
            case rw.NoValue():
                return None
            case rw.Truth(condition):
                return self.truth(condition)
            case rw.SubDecision(root):
                return self._finite(self.leaf(root).value)
            case rw.Negate(operand):
                name, operands = "-", [_amount(Fraction(0)), self._finite(operand)]
            case rw.Arithmetic(name, left, right):
                operands = [self._finite(left), self._finite(right)]
            case rw.Call(name, given):
                operands = [self._finite(one) for one in given]
            case _:
                return _held(formula)
        if None in operands:
            return None
        dates = [isinstance(one, date) for one in operands]
        days = [
            Amount(Fraction(one.toordinal()), 0) if isinstance(one, date) else one
            for one in operands
        ]
        result = self._applied(name, *days)
        if any(dates) and not (name == "-" and all(dates)):
            return date.fromordinal(math.floor(result.value))
        if any(dates):
            return _amount(result.value)
        return None if result is None or abs(result.value) > LARGEST else result

    def _applied(self, name, first, *others):
        (a, a_size), (b, b_size) = first, others[0] if others else (0, 0)
        if name in ("+", "-"):
            return Amount(a + b if name == "+" else a - b, a_size + b_size)
        if name == "*":
            return Amount(a * b, max(a_size * abs(b), abs(a) * b_size))
        if name == "/":
            self._near(b, b_size)
            return Amount(a / b, max(a_size * abs(b), abs(a) * b_size) / b**2) if b else None
        if name == "**":
            if (a == 0 and b < 0) or (a < 0 and b.denominator > 1):
                return None
            return (
                Amount(a**b, a_size**b)
                if b >= 0 and b.denominator == 1
                else _amount(Fraction(a**b))
            )
        if name in ("min", "max"):
            values, sizes = zip(first, *others, strict=True)
            return Amount(min(values) if name == "min" else max(values), max(sizes))
        if name == "abs":
            return Amount(abs(a), a_size)
        if name != "round":
            self._near(a - round(a), a_size)
            return _amount(Fraction(math.floor(a) if name == "floor" else math.ceil(a)))
        scale = Fraction(10) ** b
        moved = abs(a) * scale + Fraction(1, 2)
        self._near(moved - round(moved), a_size * scale)
        return _amount(math.floor(moved) / scale * (1 if a > 0 else -1))

    def _order(self, formula):
        while isinstance(formula, rw.Ref) and formula.name not in self._orders:
            lets = {let.name: let.formula for let in self.tree.lets}
            formula = lets.get(formula.name)
        return self._orders[formula.name] if isinstance(formula, rw.Ref) else None

    def _is_plain(self, formula):
        if isinstance(formula, rw.Ref):
            return all(let.name != formula.name for let in self.tree.lets)
        return isinstance(formula, int | float)

    def _compared(self, left, op, right):
        first, second = self.value(left), self.value(right)
        if first is None or second is None:
            return None
        if op not in ("==", "!=") and (order := self._order(left) or self._order(right)):
            held = list(map(_held, order))
            if first not in held or second not in held:
                return None
            first, second = held.index(first), held.index(second)
        elif isinstance(first, Amount):
            if not (self._is_plain(left) and self._is_plain(right)):
                self._near(first.value - second.value, first.size + second.size)
            first, second = first.value, second.value
        return _COMPARISONS[op](first, second)

    def truth(self, condition):
        """True, False, or None for unknown."""
        subject = rw.Ref(condition.feature) if hasattr(condition, "feature") else None
        match condition:
            case rw.Not(operand):
                return _negated(self.truth(operand))
            case rw.And(operands):
                return _all([self.truth(one) for one in operands])
            case rw.Or(operands):
                return _any([self.truth(one) for one in operands])
            case rw.Compare(left, op, right) | rw.Relation(left, op, right):
                return self._compared(subject or left, op, right)
            case rw.Between(low, first, middle, second, high) | rw.Chain(
                low, first, middle, second, high
            ):
                middle = subject or middle
                return _all(
                    [self._compared(low, first, middle), self._compared(middle, second, high)]
                )
            case rw.In(left, among, negated) | rw.Member(left, among, negated):
                values = self._sets[among.name] if isinstance(among, rw.Ref) else among
                found = _any([self._compared(subject or left, "==", one) for one in values])
                return _negated(found) if negated else found
            case rw.Missing(left, negated) | rw.Absence(left, negated):
                return (self.value(subject or left) is None) != negated
        raise AssertionError(condition)


def _negated(truth):
    return None if truth is None else not truth


def _all(truths):
    return min(truths, key=[False, None, True].index)


def _any(truths):
    return max(truths, key=[False, None, True].index)


def decide(tree, row):
    """The decision, with each number as a `Fraction`."""
    decision = Evaluation(tree, row).decision()
    if isinstance(decision, Amount):
        return decision.value
    if isinstance(decision, tuple):
        return tuple(one.value if isinstance(one, Amount) else one for one in decision)
    return decision
