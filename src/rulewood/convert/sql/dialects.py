"""How each database must be spoken to, so that it compares and computes as `predict` does."""

import math
import sys
from datetime import date
from fractions import Fraction
from typing import ClassVar

import sqlglot
from sqlglot import exp
from sqlglot.dialects import DIALECT_MODULE_NAMES

from rulewood.errors import RulewoodError, require_choice
from rulewood.tree.values import Value

_MOST_STEPS = 500
_NOT_SQL = {"dax", "prql", "solr", "tableau"}
_ALIASES = {"postgresql": "postgres", "sqlite3": "sqlite", "pyspark": "spark"}

Bindings = list[tuple[str, str]]  # each name, and the SQL of its value


class Dialect:
    """Standard SQL as sqlglot spells it. The subclasses are those tested against a database.

    Methods take and give SQL text, so that each name and value is rendered only once.
    """

    tested: ClassVar[bool] = False
    wide_integer: ClassVar[str] = "DECIMAL(38, 0)"
    widest_integer: ClassVar[int] = 10**37

    def __init__(self, name: str) -> None:
        self.name = name
        self._generator = sqlglot.Dialect.get_or_raise(name).generator()

    def _render(self, expression: exp.Expr) -> str:
        return self._generator.generate(expression, copy=False)

    def _cast(self, operand: str, to: str) -> str:
        return self._render(exp.Cast(this=exp.Var(this=operand), to=exp.DataType.build(to)))

    def _plain(self, text: str) -> str:
        if "\0" in text:
            raise RulewoodError(f"SQL cannot hold the NUL character in {text!r}. Remove it.")
        return text

    def identifier(self, name: str) -> str:
        """A quoted name."""
        return self._render(exp.to_identifier(self._plain(name), quoted=True))

    def name_key(self, name: str) -> object:
        """Equal for names that the database takes for the same column."""
        return name.lower()

    def literal(self, value: Value) -> str:
        """A value, of its own type."""
        if isinstance(value, str):
            return self._render(exp.Literal.string(self._plain(value)))
        if isinstance(value, bool):
            return self._render(exp.Boolean(this=value))
        if isinstance(value, date):
            return self._cast(f"'{value}'", "date")
        return str(value) if isinstance(value, int) else self.double(value)

    def double(self, value: float) -> str:
        """A float64. Without an exponent it would be a decimal."""
        text = repr(float(value)).removesuffix(".0")
        return text if "e" in text else f"{text}e0"

    def threshold(self, value: float) -> str:
        """A number to compare `number(column)` with."""
        return self.double(value)

    def widened(self, column: str) -> str:
        """A column as float64."""
        return self._cast(column, "double")

    def number(self, column: str) -> str:
        """A column that compares with a `threshold` in float64."""
        return self.widened(column)

    def text(self, column: str) -> str:
        """A column that compares exactly, whatever its collation."""
        return column

    def day(self, column: str) -> str:
        """The calendar date of a date or timestamp."""
        return self._cast(column, "date")

    def not_nan(self, column: str) -> str | None:
        """True for numbers other than NaN, or None where the database has no NaN."""
        number = self.number(column)
        return f"({number} <= 0 OR -{number} < 0)"

    def is_nan(self, column: str) -> str | None:
        """True for NaN in a column of numbers."""
        guard = self.not_nan(column)
        return guard and f"NOT {guard}"

    def is_any_nan(self, column: str) -> str | None:
        """True for NaN in a column of any type."""
        return None

    def offset(self, column: str, whole: int) -> str:
        """`column - whole`, exact for integers and floats that are close to it."""
        return f"{column} - CAST({whole} AS {self.wide_integer})"

    def is_finite(self, value: str) -> str:
        """True for a float64 other than NaN and the infinities."""
        return f"ABS({value}) <= {sys.float_info.max!r}"

    def operate(self, op: str, left: str, right: str) -> str | None:
        """One finite-or-NULL step, where the plain operator would raise an error."""
        return None

    def variable(self, name: str, position: int, holder: str) -> str:
        """How the body of `bound` refers to a binding."""
        return self.identifier(name)

    def bound(self, bindings: Bindings, body: str, holder: str) -> str:
        """An expression that works out each binding once, in order. `holder` is a free name."""
        raise RulewoodError(
            f"the `let`s are too long to write out in {self.name} SQL. Compute them as columns and "
            "declare them as features, or export to python."
        )


class _WithArrays(Dialect):
    """Bindings are folded into one array: nested lambdas take exponential time to plan."""

    tested = True
    first_index: ClassVar[int]

    def number(self, column: str) -> str:
        return column  # the float64 that it is compared with widens it

    def not_nan(self, column: str) -> str:
        return f"NOT ISNAN({column})"

    def is_nan(self, column: str) -> str:
        return f"ISNAN({column})"

    def is_any_nan(self, column: str) -> str:
        return (
            f"(LOWER(TYPEOF({column})) IN ('float', 'double') AND "
            f"LOWER(CAST({column} AS STRING)) IN ('nan', '-nan'))"
        )

    def variable(self, name: str, position: int, holder: str) -> str:
        return f"{holder}[{position + self.first_index}]"

    def _next_value(self, bindings: Bindings, count: str) -> str:
        arms = "".join(f"\n  WHEN {n} THEN {value}" for n, (_, value) in enumerate(bindings))
        return f"CASE {count}{arms}\nEND"


class DuckDB(_WithArrays):
    wide_integer = "HUGEINT"
    first_index = 1

    def name_key(self, name: str) -> object:
        return name.encode().lower()

    def text(self, column: str) -> str:
        return f"{column}::TEXT COLLATE C"

    def widened(self, column: str) -> str:
        return f"{column}::DOUBLE"

    def is_finite(self, value: str) -> str:
        return f"ISFINITE({value})"

    def bound(self, bindings: Bindings, body: str, holder: str) -> str:
        steps = f"LIST_RESIZE([[]]::DOUBLE[][], {len(bindings) + 1})"
        append = f"LIST_APPEND({holder}, {self._next_value(bindings, f'LEN({holder})')})"
        values = f"LIST_REDUCE({steps}, lambda {holder}, {holder}_step: {append})"
        return f"LIST_TRANSFORM([{values}], lambda {holder}: {body})[1]"


class Spark(_WithArrays):
    first_index = 0

    def identifier(self, name: str) -> str:
        if "${" in name:
            raise RulewoodError(
                f"Spark would read the `${{` in the name `{name}` as a variable. Rename it."
            )
        return super().identifier(name)

    def literal(self, value: Value) -> str:
        return super().literal(value).replace("${", "$\\{")  # or Spark substitutes a variable

    def text(self, column: str) -> str:
        return f"CAST({column} AS STRING)"

    def widened(self, column: str) -> str:
        return f"DOUBLE({column})"

    def is_finite(self, value: str) -> str:
        return f"ABS({value}) < DOUBLE('inf')"

    def bound(self, bindings: Bindings, body: str, holder: str) -> str:
        append = f"CONCAT({holder}, ARRAY({self._next_value(bindings, f'SIZE({holder})')}))"
        return (
            f"AGGREGATE(SEQUENCE(1, {len(bindings)}), CAST(ARRAY() AS ARRAY<DOUBLE>), "
            f"({holder}, {holder}_step) -> {append}, {holder} -> {body})"
        )


class _WithSteps(Dialect):
    """Each binding is one step of a WITH. An OFFSET keeps the planner from writing it out again."""

    tested = True

    def bound(self, bindings: Bindings, body: str, holder: str) -> str:
        if len(bindings) > _MOST_STEPS:
            return super().bound(bindings, body, holder)
        steps = []
        for n, (name, value) in enumerate(bindings):
            named = f"{value} AS {self.identifier(name)}"
            select = f"*, {named} FROM {holder}_{n}" if n else named
            steps.append(f"{holder}_{n + 1} AS (SELECT {select} LIMIT 1 OFFSET 0)")
        listed = ",\n  ".join(steps)
        return f"(WITH\n  {listed}\nSELECT {body} FROM {holder}_{len(steps)})"


class SQLite(_WithSteps):
    """SQLite compares integers with floats exactly, stores NaN as NULL, and keeps dates as text."""

    widest_integer = 0

    def identifier(self, name: str) -> str:
        return "`{}`".format(self._plain(name).replace("`", "``"))  # an unknown "name" is a string

    def name_key(self, name: str) -> object:
        return name.encode().lower()

    def literal(self, value: Value) -> str:
        if isinstance(value, date):
            return f"'{value}'"
        return str(int(value)) if isinstance(value, bool) else super().literal(value)

    def double(self, value: float) -> str:
        """SQLite rounds twice as it reads a number, so a few need more digits, or scaling."""
        value = float(value)
        if 0 < abs(value) < 1e-200:
            return f"({self.double(value * 2.0**600)} * {self.double(2.0**-600)})"
        error = abs(Fraction(repr(value)) - Fraction(value))
        spacing = math.ulp(math.nextafter(value, 0))
        return f"{value:.17e}" if error / Fraction(spacing) > 0.495 else repr(value)

    def threshold(self, value: float) -> str:
        return str(value) if isinstance(value, int) and abs(value) < 2**63 else self.double(value)

    def number(self, column: str) -> str:
        return column

    def text(self, column: str) -> str:
        return f"{column} COLLATE BINARY"

    def day(self, column: str) -> str:
        return f"SUBSTR({column}, 1, 10)"  # DATE() would move a time with an offset to UTC

    def not_nan(self, column: str) -> None:
        return None

    def is_finite(self, value: str) -> str:
        return f"ABS({value}) < 9e999"


def _mantissa(value: str) -> str:
    digits = f"RIGHT(ENCODE(FLOAT8SEND({value} * 2^100), 'hex'), 13)"
    return f"('x001' || {digits})::BIT(64)::BIGINT::NUMERIC"


_SUM = "WHEN LEAST(ABS(a), ABS(b)) < 1 THEN a {0} b WHEN ABS(a / 2 {0} b / 2) < 2^1023 THEN a {0} b"
_TINY_PRODUCT = "LEAST(ABS(a), ABS(b)) * 2^600 * (GREATEST(ABS(a), ABS(b)) * 2^475)"
# PostgreSQL raises an error where float64 overflows, or underflows to 0. Scaling by a power of two
# is exact, so these tell beforehand. A product of just 2^-1075 when rounded is settled by its bits.
_GUARDED = {
    "+": _SUM.format("+"),
    "-": _SUM.format("-"),
    "*": "WHEN LEAST(ABS(a), ABS(b)) > 1 "
    "THEN CASE WHEN ABS(a / 2^512 * (b / 2^512)) < 1 THEN a * b END "
    "WHEN LEAST(ABS(a), ABS(b)) > 1e-150 OR GREATEST(ABS(a), ABS(b)) >= 1 THEN a * b "
    f"WHEN {_TINY_PRODUCT} < 1 THEN 0 WHEN {_TINY_PRODUCT} > 1 THEN a * b "
    f"WHEN {_mantissa('a')} * {_mantissa('b')} > {2**105} THEN a * b ELSE 0",
    "/": "WHEN ABS(b) < 1 THEN CASE WHEN ABS(a) < ABS(b) * 2^512 * 2^512 THEN a / b END "
    "WHEN ABS(a) >= 1 / 2^51 THEN a / b "
    "WHEN ABS(a) * 2^537 * 2^538 > ABS(b) THEN a / b ELSE 0",
}


class Postgres(_WithSteps):
    wide_integer = "NUMERIC"

    def name_key(self, name: str) -> object:
        return name.encode()[:63].decode(errors="ignore")

    def double(self, value: float) -> str:
        return f"'{value!r}'::FLOAT8" if value < 0 else f"{value!r}::FLOAT8"

    def threshold(self, value: float) -> str:
        return repr(value)

    def widened(self, column: str) -> str:
        return f"{column}::FLOAT8"

    def text(self, column: str) -> str:
        return f'{column}::TEXT COLLATE "C"'

    def not_nan(self, column: str) -> str:
        return f"{column}::FLOAT8 <> 'NaN'"

    def is_nan(self, column: str) -> str:
        return f"{column}::FLOAT8 = 'NaN'"

    def is_any_nan(self, column: str) -> str:
        return (
            f"(PG_TYPEOF({column})::TEXT IN ('real', 'double precision', 'numeric') AND "
            f"{self.text(column)} = 'NaN')"
        )

    def operate(self, op: str, left: str, right: str) -> str:
        return (
            f"(SELECT CASE {_GUARDED[op]} END\n"
            f"    FROM (SELECT {left} AS a, {right} AS b OFFSET 0) AS operands\n"
            "    WHERE ABS(a) < 'Infinity' AND ABS(b) < 'Infinity')"
        )


TESTED = {"duckdb": DuckDB, "sqlite": SQLite, "postgres": Postgres, "spark": Spark}


def dialect_named(name: str) -> Dialect:
    """One of the tested dialects, or any other that sqlglot writes."""
    if isinstance(name, str):
        name = _ALIASES.get(name.lower(), name.lower())
    require_choice(
        "dialect", name, [*TESTED, *sorted({*DIALECT_MODULE_NAMES} - _NOT_SQL - {*TESTED})]
    )
    return TESTED.get(name, Dialect)(name)
