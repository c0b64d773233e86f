"""The lowered form's operations in SQL, with NULL for missing."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple, assert_never

from rulewood.convert.exports.plan import Pair, Plan, pair_in
from rulewood.convert.exports.sql.bindings import Bindings
from rulewood.convert.exports.sql.dialects.base import Dialect
from rulewood.convert.exports.sql.guards import (
    Extent,
    Guard,
    extent_of,
    guarded,
    outcome,
    spanning,
)
from rulewood.tree.formulas import BINDING
from rulewood.tree.lowering import operations
from rulewood.tree.lowering.steps import Column, Op, Operation, Slot, Term
from rulewood.tree.schema import holds_whole_numbers
from rulewood.tree.values import EXACT_INTEGERS, LARGEST

_ATOM = 3
_REPEATING = {"**", "min", "max", "round", "nonzero", "margin", "tidy"}  # their operands
_LEAST_TIDIED = 10 ** (operations.DIGITS - 1 - operations.MOST_PLACES - operations.LOG_SLACK)


class Number(NamedTuple):
    """The SQL of a float64, and how tightly its outermost operator holds."""

    sql: str
    extent: Extent
    binding: int = _ATOM

    def __str__(self) -> str:
        return self.sql

    def within(self, binding: int) -> str:
        return self.sql if self.binding >= binding else f"({self.sql})"


class Numbers:
    """Writes terms. Where an overflow would raise an error, it gives NULL instead of infinity."""

    def __init__(self, plan: Plan, dialect: Dialect, bindings: Bindings) -> None:
        self._plan, self._dialect, self._bindings = plan, dialect, bindings
        self._steps: dict[str, Number] = {}
        self._column = cache(self._read)
        sides = {side.name for pair in plan.pairs for side in pair if isinstance(side, Slot)}
        self._compared = sides.union(plan.tests if plan.steps else ())

    def define(self, name: str, term: Term) -> None:
        """Add a step."""
        found = self.side(term) if name in self._compared else self.of(term)
        if isinstance(term, Column) and (guards := self._not_nan([term.name])):
            found = found._replace(sql=f"CASE WHEN {guards[0]} THEN {found} END")
        self._steps[name] = self._repeatable(found, name)

    def define_case(self, name: str, case: str, results: Sequence[Number]) -> None:
        """Add a step that is one of some results."""
        extent = spanning([result.extent for result in results])
        self._steps[name] = self._repeatable(Number(case, extent), name)

    def of(self, term: Term) -> Number:
        """A term, of the type float64 even where it stands alone."""
        match term:
            case None:
                return Number(self._dialect.null("float64"), extent_of(0))
            case float():
                return Number(self._dialect.double(term), extent_of(term))
            case Slot(name):
                return self._steps[name]
            case Column(name):
                return self._column(name)
            case Op("compare" | "differ"):
                return self._sign(term)
            case Op(op, operands):
                return self.apply(op, *map(self._operand, operands))
        raise TypeError(term)

    def _operand(self, term: Term) -> Number:
        return self._constant(term) if isinstance(term, float) else self._short(self.of(term))

    def _constant(self, value: float) -> Number:
        return Number(self._dialect.constant(value), extent_of(value))

    def _short(self, x: Number) -> Number:
        sql = self._bindings.short(x.sql)
        return x if sql == x.sql else Number(sql, x.extent)

    def _repeatable(self, x: Number, name: str | None = None) -> Number:
        sql = self._bindings.repeatable(x.sql, name) if x.extent.constant is None else x.sql
        return x if sql == x.sql else Number(sql, x.extent)

    def _raw(self, name: str) -> str:
        dialect, column = self._dialect, self._dialect.identifier(name)
        is_date = self._plan.inputs[name].kind == "date"
        return dialect.widened(dialect.days(column) if is_date else column)

    def _read(self, name: str) -> Number:
        dialect, described, most = self._dialect, self._plan.inputs[name], self._plan.largest(name)
        whole = described.kind == "date" or holds_whole_numbers(described.domain)
        clean = described.kind == "date" or (described.required and most < math.inf)
        extent = Extent(1 if whole else dialect.smallest, min(most, LARGEST))
        if clean or not dialect.has_nan:
            return Number(self._raw(name), extent)
        if most == math.inf and not dialect.overflow_raises:  # the lowering checks it later
            return Number(self._raw(name), extent._replace(overflows=True))
        return self._repeatable(Number(self._finite(self._raw(name)), extent), name)

    def _finite(self, sql: str) -> str:
        return f"CASE WHEN {self._dialect.is_finite(sql)} THEN {sql} END"

    def side(self, term: Term) -> Number:
        """A term that is compared. With its margin, it may reach beyond every number."""
        if isinstance(term, Column):
            return self._column(term.name)._replace(sql=self._raw(term.name), binding=_ATOM)
        found = self.of(term)
        is_end = isinstance(term, Op) and term.op in ("+", "-") and found.extent.overflows
        if is_end and self._dialect.overflow_raises:
            assert isinstance(term, Op)
            beyond = self._constant(LARGEST if term.op == "+" else -LARGEST)
            value = self._repeatable(self._operand(term.operands[0]))
            present = f"CASE WHEN {value} IS NOT NULL THEN {beyond} END"
            found = Number(f"COALESCE({self._short(found)}, {present})", found.extent)
        return found

    def relation(self, pair: Pair, op: str) -> list[str]:
        """What must all be true for one side to be `op` the other."""
        dialect, inputs = self._dialect, self._plan.inputs
        names = [side.name for side in pair if isinstance(side, Column)]
        columns = list(map(dialect.identifier, names))
        kinds = [inputs[name].kind for name in names]
        if kinds in (["text", "text"], ["date", "date"]):
            form = dialect.text if kinds[0] == "text" else dialect.day
            return [f" {op} ".join(map(form, columns))]
        left, right = (self._short(self.side(it)) for it in pair)
        test = f"{left} {op} {right}"
        if self._plan.wide_columns(pair):
            own, size, limit = f" {op} ".join(columns), f"ABS({left})", float(EXACT_INTEGERS)
            small, large = (f"{size} {it} {self._constant(limit)}" for it in ("<", ">="))
            test = f"({small} AND {test} OR {large} AND {own})"
        return [test, *self._not_nan(names)]

    def _not_nan(self, names: Sequence[str]) -> list[str]:
        dialect = self._dialect
        numeric = [name for name in names if self._plan.inputs[name].kind == "number"]
        return [guard for it in numeric if (guard := dialect.not_nan(dialect.identifier(it)))]

    def _sign(self, term: Op) -> Number:
        pair: Any = pair_in(term)
        signs = {"=": 0, "<>": 1} if term.op == "differ" else {"<": -1, "=": 0, ">": 1}
        arms = [
            f"WHEN {' AND '.join(self.relation(pair, op))} THEN {self._dialect.double(sign)}"
            for op, sign in signs.items()
        ]
        return Number(f"CASE {' '.join(arms)} END", extent_of(1))

    def apply(self, op: Operation, x: Number, *others: Number) -> Number:
        """An operation on operands that are `_short`."""
        if op in _REPEATING or (op in ("floor", "ceil") and not self._dialect.floor_is_float):
            x, others = self._repeatable(x), tuple(map(self._repeatable, others))
        dialect, y = self._dialect, others[0] if others else x
        match op:
            case "+" | "-" | "*" | "/":
                return self._arithmetic(op, x, y)
            case "**":
                return Number(self._power(x, y), Extent(dialect.smallest, LARGEST))
            case "negate":
                return Number(f"-{x.within(_ATOM)}", x.extent, BINDING["*"])
            case "abs":
                return Number(f"ABS({x})", x.extent)
            case "min" if x.extent.overflows and y.extent.constant is not None:  # of a margin
                extent = Extent(min(x.extent.least, y.extent.least), y.extent.most)
                return Number(f"CASE WHEN {x} < {y} THEN {x} ELSE {y} END", extent)
            case "min" | "max":  # LEAST and GREATEST skip NULL in some databases
                wins, loses = ("<=", ">") if op == "min" else (">=", "<")
                sql = f"CASE WHEN {x} {wins} {y} THEN {x} WHEN {x} {loses} {y} THEN {y} END"
                return Number(sql, spanning([x.extent, y.extent]))
            case "floor" | "ceil":
                extent = Extent(1, x.extent.most + 1, x.extent.overflows)
                return Number(dialect.stepped(op, x.sql), extent)
            case "round":
                return self._nearest(x, y)
            case "finite":
                plain = dialect.overflow_raises or not x.extent.overflows
                x = x if plain else Number(self._finite(self._repeatable(x).sql), x.extent)
                return x._replace(extent=x.extent._replace(overflows=False))
            case "nonzero":
                return Number(f"CASE WHEN ABS({x}) > {y} THEN {x} END", x.extent)
            case "margin":
                share = self._then("*", others[1], y)
                whole = f"{x} = {self._then('floor', x)} AND {y} < "
                whole += self._constant(operations.WHOLE_SIZE).sql
                return Number(f"CASE WHEN {whole} THEN 0 ELSE {share} END", share.extent)
            case "tidy":
                return self._tidy(x, y)
            case "compare" | "differ":
                raise TypeError(op)
        assert_never(op)

    def _then(self, op: Operation, *operands: Number) -> Number:
        return self._short(self.apply(op, *operands))

    def _arithmetic(self, op: Operation, a: Number, b: Number) -> Number:
        if a.extent.constant is not None and b.extent.constant is not None:
            return self.of(operations.OPERATIONS[op](a.extent.constant, b.extent.constant))
        own = BINDING[op]
        extent, over, under = outcome(op, a.extent, b.extent, self._dialect)
        if over or under:
            a, b = self._repeatable(a), self._repeatable(b)
        first, second = a.within(own), b.within(own + 1)
        if over or under:
            guard = Guard(op, a.extent.constant, b.extent.constant, over, under)
            return Number(guarded(guard, first, second, self._dialect), extent)
        if op == "/" and not b.extent.constant:
            second = f"NULLIF({b}, 0)"
        return Number(f"{first} {op} {second}", extent, own)

    def _power(self, base: Number, exponent: Number) -> str:
        dialect = self._dialect
        a, b = (x if (c := x.extent.constant) is None else self.of(c) for x in (base, exponent))
        if not dialect.overflow_raises:
            return self._finite(f"POWER({a}, {b})")
        bits = f"{b.within(2)} / 1024 * {dialect.ln.format(f'NULLIF(ABS({a}), 0)')}"
        tiny, too_small, too_large = map(dialect.constant, (1e-30, -0.72766, 0.69314718055994))
        return (
            f"CASE WHEN {a} = 0 AND {b} < 0 OR {a} < 0 AND {b} <> FLOOR({b}) THEN NULL "
            f"WHEN {a} = 0 OR ABS({b}) < {tiny} THEN POWER({a}, {b}) WHEN {bits} < {too_small} "
            f"THEN 0 WHEN {bits} < {too_large} THEN POWER({a}, {b}) END"
        )

    def _nearest(self, x: Number, margin: Number) -> Number:
        size = self._then("abs", x)
        below = self._repeatable(self.apply("floor", size))
        half = f"{self._constant(0.5)} - {margin.within(2)}"
        up = f"{below} + CASE WHEN {size} - {below} >= {half} THEN 1 ELSE 0 END"
        whole = self._repeatable(Number(up, below.extent, BINDING["+"]))
        sql = f"CASE WHEN {x} >= 0 THEN {whole} ELSE 0 - {whole.within(2)} END"
        return Number(sql, below.extent)

    def _tidy(self, x: Number, size: Number) -> Number:
        dialect, number, most = self._dialect, self._constant, operations.DIGITS - 1
        digits = f"FLOOR({dialect.log10.format(size)} + {number(operations.LOG_SLACK)})"
        large = f"{size} >= {number(10.0**most)}"
        if size.extent.overflows and not dialect.overflow_raises:
            one = f"CASE WHEN {dialect.is_finite(size.sql)} THEN 1 END"
        else:
            one = "1"
        scale = self._bindings.repeatable(
            f"CASE WHEN {large} THEN {one} WHEN {size} >= {number(_LEAST_TIDIED)} "
            f"THEN POWER({dialect.double(10)}, {most} - {digits}) END",
            "scale",
        )
        scaled = dialect.stepped("floor", f"{x.within(2)} * {scale} + {number(0.5)}")
        small = f"ABS({x}) < {number(EXACT_INTEGERS / 2)}"
        return Number(f"COALESCE(CASE WHEN {small} THEN {scaled} / {scale} END, {x})", x.extent)
