"""Conditions in SQL. Each is true exactly when the rule's is, and false or NULL otherwise."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from datetime import date
from functools import cache
from typing import Any, NamedTuple

from toolz import partition_all

from rulewood.convert.exports.plan import Plan
from rulewood.convert.exports.sql.dialects.base import Dialect
from rulewood.convert.exports.sql.numbers import Numbers
from rulewood.tree.conditions import Compare, In, Missing
from rulewood.tree.lowered import Junction, Logic, elementary, is_huge
from rulewood.tree.lowering.steps import Slot
from rulewood.tree.values import as_number

_OPERATORS = {"==": "=", "!=": "<>"}
_TRUE_OF_NAN = {">", ">=", "<>"}  # NaN is above every number in most databases
_WIDEST = 24  # parts in a row: a database sees `a AND b AND c` as nested, and limits that


class _Side(NamedTuple):
    """What stands left of a comparison, what keeps NaN out of it, and how its limits are spelt."""

    sql: str
    guard: str | None
    spelt: Callable[[Any], str]


class Conjunction(NamedTuple):
    """Tests that must all be true: each term under what it is for, and the tightest limits."""

    parts: dict[Hashable, str]
    limits: dict[Hashable, Compare]

    @property
    def terms(self) -> Iterable[str]:
        return filter(None, self.parts.values())


class Conditions:
    """Writes the conditions of one tree, in one dialect."""

    def __init__(self, plan: Plan, dialect: Dialect, numbers: Numbers) -> None:
        self._plan, self._dialect, self._numbers = plan, dialect, numbers
        self._columns = {name: dialect.identifier(name) for name in plan.inputs}
        self._operand = cache(self._compared)

    def extended(self, passed: Conjunction, logic: Logic) -> Conjunction:
        """With more `elementary` logic. Of two limits on one side of a name, the tighter stays."""
        parts, limits = passed.parts.copy(), passed.limits.copy()
        for test in logic.parts if type(logic) is Junction and logic.word == "and" else (logic,):
            if type(test) is not Compare:
                parts.update({term: term for term in self._terms(test)})
                continue
            name, side = test.feature, test.op[0]
            key: Hashable = None
            if side in "<>" and not is_huge(test.value):
                if (key := (name, side)) in limits and not _tighter(test, limits[key]):
                    continue
                limits[key] = test
            term, *guards = self._comparison(test)
            parts[key or term] = term
            if name not in self._columns:
                parts.update(zip(guards, guards, strict=True))
            elif side in "<=":  # which keeps NaN out unguarded
                parts[name, "guard"] = ""
            elif guards:
                parts.setdefault((name, "guard"), guards[0])
        return Conjunction(parts, limits)

    def _terms(self, logic: Logic) -> Iterable[str]:
        """Terms that must all be true, for logic that is `elementary`."""
        if isinstance(logic, Missing):
            return self._missing(logic)
        if isinstance(logic, In):
            return self._membership(logic)
        if isinstance(logic, Junction) and logic.word == "or":
            return [f"({join('OR', [join('AND', self._terms(it)) for it in logic.parts])})"]
        return self.extended(Conjunction({}, {}), elementary(logic)).terms

    def _missing(self, test: Missing) -> list[str]:
        name, dialect = test.feature, self._dialect
        column = self._columns.get(name) or self._operand(name).sql
        kind = self._plan.inputs[name].kind if name in self._columns else "step"
        if test.negated and kind == "number":
            return [dialect.not_nan(column) or f"{column} IS NOT NULL", f"{column} IS NOT NULL"]
        nan = dialect.is_nan(column) if kind == "number" else None
        nan = dialect.is_any_nan(column) if kind is None else nan
        if test.negated:
            return [f"{column} IS NOT NULL", *([f"NOT {nan}"] if nan else [])]
        return [f"({column} IS NULL OR {nan})" if nan else f"{column} IS NULL"]

    def _compared(self, name: str) -> _Side:
        dialect = self._dialect
        if name not in self._columns:
            return _Side(self._numbers.of(Slot(name)).sql, None, dialect.threshold)
        column, kind = self._columns[name], self._plan.inputs[name].kind
        if kind == "number":
            return _Side(dialect.number(column), dialect.not_nan(column), dialect.threshold)
        form = {"text": dialect.text, "date": dialect.day}.get(str(kind), str)
        return _Side(form(column), None, cache(dialect.compared))

    def _side(self, name: str, values: Sequence[Any]) -> _Side:
        """Dates that the database may lack are compared as days."""
        if type(values[0]) is date:
            first, last = self._dialect.dates
            if not first <= min(values) <= max(values) <= last:
                days = self._dialect.days(self._columns[name])
                return _Side(days, None, lambda day: str(as_number(day)))
        return self._operand(name)

    def _membership(self, test: In) -> list[str]:
        op, word = ("NOT IN", "AND") if test.negated else ("IN", "OR")
        operand, guard, spelt = self._side(test.feature, test.values)
        lists = partition_all(self._dialect.most_listed or len(test.values), test.values)
        terms = [f"{operand} {op} ({', '.join(map(spelt, listed))})" for listed in lists]
        term = f"({join(word, terms)})" if terms[1:] else terms[0]
        return [term, guard] if guard and test.negated else [term]

    def _comparison(self, test: Compare) -> list[str]:
        op, value = _OPERATORS.get(test.op, test.op), test.value
        if pair := self._plan.pair(test):
            return self._numbers.relation(pair, op)
        operand, guard, spelt = self._side(test.feature, (value,))
        exact = is_huge(value) and self._sign(test, operand)
        term = f"{exact} {op} 0" if exact else f"{operand} {op} {spelt(value)}"
        return [term, guard] if guard and op in _TRUE_OF_NAN else [term]

    def _sign(self, test: Compare, operand: str) -> str | None:
        """Which side of a huge limit a number is on. Float64 decides, unless they round alike."""
        dialect, value = self._dialect, int(test.value)  # type: ignore[arg-type]
        nearest, is_column = int(float(value)), test.feature in self._columns
        if is_column and abs(value) < dialect.widest_integer:
            tie = f"{dialect.offset(self._columns[test.feature], nearest)} - {value - nearest}"
        elif value == nearest or (not dialect.widest_integer and abs(value) < 2**63):
            return None
        else:
            tie = "-1" if value > nearest else "1"
        limit = dialect.threshold(float(value))
        sides = f"WHEN {operand} < {limit} THEN -1 WHEN {operand} > {limit} THEN 1"
        return f"CASE WHEN {operand} = {limit} THEN {tie} {sides} END"


def _tighter(new: Any, old: Any) -> bool:
    if new.value == old.value:
        return len(new.op) < len(old.op)
    return bool(new.value < old.value) == (new.op[0] == "<")


def join(word: str, terms: Iterable[str]) -> str:
    """Distinct terms joined by AND or OR, grouped and ordered so that parsers can follow."""
    parts = list(dict.fromkeys(terms))
    longest = max(parts, key=len)
    if len(longest) > 200 and longest.count("(") > 8:  # brackets nest more cheaply on the left
        parts.sort(key=lambda part: part is not longest)
    while len(parts) > _WIDEST:
        parts = [f"({f' {word} '.join(group)})" for group in partition_all(_WIDEST, parts)]
    return f" {word} ".join(parts)
