"""SQL's conditions, each as what makes it true or what makes it false."""

import re
from collections.abc import Sequence
from typing import Any

from attrs import evolve
from sqlglot import exp

from rulewood.convert.imports.logic import (
    Logic,
    absent,
    alike,
    among,
    both,
    comparison,
    either,
    untrue,
    within,
)
from rulewood.convert.imports.sql.conversions import day_of
from rulewood.convert.imports.sql.guards import without_margin
from rulewood.convert.imports.sql.infinities import REMEDY
from rulewood.convert.imports.sql.links import Sql
from rulewood.convert.imports.sql.values import Values
from rulewood.errors import RulewoodError
from rulewood.tree.conditions import (
    MIRRORED,
    OPPOSITE,
    And,
    Compare,
    In,
    Missing,
    Operator,
    Or,
    Relation,
)
from rulewood.tree.declarations import Text
from rulewood.tree.formulas import Formula, Operand, Ref
from rulewood.tree.parts import refs_in

_COMPARISONS: dict[type, Operator] = {
    exp.EQ: "==",
    exp.NEQ: "!=",
    exp.LT: "<",
    exp.LTE: "<=",
    exp.GT: ">",
    exp.GTE: ">=",
}
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_NULL = "in `{}`, nothing equals NULL or differs from it, so the rules leave that out. Use IS NULL"
_ZERO = (
    "in DuckDB `{}` is infinite where a divisor is 0, so the rules test that too. "
    "For another database, give `--dialect NAME` (`dialect=`)"
)


class Reader(Values):
    def truth(self, node: Sql, wanted: bool = True) -> Logic:
        """What holds exactly where a condition is `wanted`. NULL is neither true nor false."""
        if isinstance(node, exp.Paren):
            return self.truth(node.this, wanted)
        if isinstance(node, exp.Not):
            return self.truth(node.this, not wanted)
        if found := self.guards.nan_test(node):  # to rules, NaN is missing
            present = absent(self.value(found[0]), negated=True)
            return found[1] != wanted and present
        if op := _COMPARISONS.get(type(node)):
            node = self.guards.exact_test(node) or node
            return self._compared(node.this, op if wanted else OPPOSITE[op], node.expression)
        if isinstance(node, exp.And | exp.Or):
            if isinstance(node, exp.Or) and (plain := self.guards.exact_test(node)):
                return self.truth(plain, wanted)
            parts = [self.truth(it, wanted) for it in node.flatten(unnest=False)]
            return _all(parts) if isinstance(node, exp.And) == wanted else _any(parts)
        return self._test(node, wanted != bool(node.args.get("negate")))

    def equal(self, left: Sql, right: Sql) -> Logic:
        return self._compared(left, "==", right)

    def _test(self, node: Sql, wanted: bool) -> Logic:
        if isinstance(node, exp.Between) and self.infinities.of(node.this):
            ends: list[tuple[Operator, Sql]] = [(">=", node.args["low"]), ("<=", node.args["high"])]
            tests = [
                self._compared(node.this, op if wanted else OPPOSITE[op], it) for op, it in ends
            ]
            return both(tests) if wanted else either(tests)
        if isinstance(node, exp.Predicate):
            self.infinities.refuse_in(node)
        match node:
            case exp.Is(expression=exp.Null()):
                return absent(self.value(node.this), negated=not wanted)
            case exp.Is(expression=exp.Boolean()):
                holds = self.truth(node.this, bool(node.expression.this))
                return holds if wanted else untrue(holds)
            case exp.In() if node.expressions:
                x, *values = self._sides(node.this, *node.expressions)
                return among(x, values, negated=not wanted)
            case exp.Between() if not node.args.get("symmetric"):
                x, low, high = self._sides(node.this, node.args["low"], node.args["high"])
                self._require_order(node, low, high)
                if wanted:
                    return within(low, "<=", x, "<=", high)
                return either([comparison(x, "<", low), comparison(x, ">", high)])
            case exp.NullSafeEQ() | exp.NullSafeNEQ():
                left, right = self._sides(node.this, node.expression)
                return alike(left, right, negated=isinstance(node, exp.NullSafeEQ) != wanted)
            case exp.Predicate() | exp.Connector():
                raise self.refusal(node)
        value = self.value(node)
        return bool(value) == wanted if type(value) is int else comparison(value, "==", wanted)

    def _sides(self, *nodes: Sql) -> list[Any]:
        """Values to compare. '2024-01-31' is a date, unless one of them is cast to text."""
        values = list(map(self.value, nodes))
        for null in [it for it in nodes if type(it) is exp.Null]:
            if not isinstance(null.parent, exp.NullSafeEQ | exp.NullSafeNEQ | exp.Nullif):
                self.doubt("null-comparison", null.parent, _NULL)
        texts = [it for it in values if isinstance(it, str)]
        if texts and all(map(_DATE.fullmatch, texts)):
            domains = [self.definitions.domains.get(it.name) for it in values if type(it) is Ref]
            if Text() not in domains:
                pairs = zip(nodes, values, strict=True)
                return [self.typed(node, "date") if type(it) is str else it for node, it in pairs]
        return values

    def _require_order(self, node: Sql, *values: Formula) -> None:
        if any(isinstance(it, str) for it in values):
            raise self.refusal(node, "the order of text depends on the database. List it with IN")

    def _compared(self, first: Sql, op: Operator, second: Sql) -> Logic:
        finite = self._finitely_compared(first, op, second)
        left, right = self.infinities.of(first), self.infinities.of(second)
        if left and right:
            raise self.refusal(first.parent, REMEDY)
        if left or right:
            self.doubt("zero-divisor", first if left else second, _ZERO)
        if left:
            return either([finite, left.passes(op, self.value(second))])
        return either([finite, right.passes(MIRRORED[op], self.value(first))]) if right else finite

    def _finitely_compared(self, first: Sql, op: Operator, second: Sql) -> Logic:
        left, right = self._sides(first, second)
        if op[0] in "<>":
            self._require_order(first.parent, left, right)
        if not isinstance(right, Operand) and isinstance(left, Operand):
            if isinstance(first, exp.Coalesce) and not self.guards.guarded(first):
                x, *spares = map(self.value, [first.this, *first.expressions])
                if len(spares) == 1 and type(spares[0]) is type(right):
                    spared = comparison(spares[0], op, right) and absent(x)
                    return either([comparison(x, op, right), spared])
            is_column = isinstance(left, Ref) and left.name not in self.definitions.lets
            if type(right) is float and not is_column:
                right = without_margin(right)
        if day_of(left) and day_of(right, literal=True):
            left, right = day_of(left), day_of(right, literal=True)
        try:
            return comparison(left, op, right)
        except RulewoodError as error:
            raise self.refusal(first.parent, str(error)) from None


def _all(parts: Sequence[Logic]) -> Logic:
    """Without `x is not missing` beside a test that a missing `x` fails."""
    whole = both(parts)
    if not isinstance(whole, And):
        return whole
    tests = _paired(whole.operands, {"<=", ">="}, "==")
    if not any(isinstance(it, Missing) and it.negated for it in tests):
        return whole if len(tests) == len(whole.operands) else both(tests)
    plain = [it for it in tests if isinstance(it, Compare | In) or _is_of_names(it)]
    tested = {ref.name for it in plain for ref in refs_in(it)}
    needless = [Missing(name, negated=True) for name in tested]
    return both(it for it in dict.fromkeys(tests) if it not in needless)


def _is_of_names(test: Logic) -> bool:
    return isinstance(test, Relation) and type(test.left) is type(test.right) is Ref


def _any(parts: Sequence[Logic]) -> Logic:
    whole = either(parts)
    return either(_paired(whole.operands, {"<", ">"}, "!=")) if isinstance(whole, Or) else whole


def _paired(tests: Sequence[Any], ops: set[str], op: Operator) -> list[Any]:
    """Two neighbours that put one value on both sides of one limit become one test."""
    done: list[Any] = []
    for test in tests:
        last: Any = done[-1] if done else None
        if (
            type(last) is type(test)
            and type(test) in (Compare, Relation)
            and {last.op, test.op} == ops
        ):
            same = evolve(test, op=op)
            if same == evolve(last, op=op):
                done[-1] = same
                continue
        done.append(test)
    return done
