"""The few operations that each engine is asked for, on SQL text."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar, Self

from rulewood.convert.exports.sql.dialects.names import dialect_named
from rulewood.errors import RulewoodError
from rulewood.tree.nodes import Tree
from rulewood.tree.values import Kind

_KINDS: dict[Kind, str] = {
    "number": r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|FLOAT|DOUBLE|DECIMAL\([\d, ]*\)",
    "text": r"(STRING|VARCHAR|CHAR|ENUM|UUID)\b[^\]]*|ENUM\(.*\)",
    "boolean": r"BOOLEAN",
    "date": r"DATE|TIMESTAMP[\w ]*",
}


class Relation(ABC):
    """An engine's lazy table. `types` has each column's type as the engine spells it."""

    label: ClassVar[str]
    dialect_name: ClassVar[str]
    refusal: ClassVar[str]  # the function that stops a query with a message
    distinct: ClassVar[str]  # an aggregate: up to 1,000 distinct values of `{0}` where `{1}`
    chance: ClassVar[str]  # for a seed, a number from 0 to 1 in each row

    def __init__(self, data: Any) -> None:
        self.data, self.dialect = data, dialect_named(self.dialect_name)
        self.types = {name: str(kind).upper() for name, kind in self._types()}

    def kind(self, name: str) -> Kind | None:
        """None if rules cannot test the column's type."""
        spelt = self.types[name]
        return next((kind for kind, it in _KINDS.items() if re.fullmatch(it, spelt, re.S)), None)

    def quoted(self, name: str) -> str:
        return self.dialect.identifier(name)

    def value(self, name: str) -> str:
        """A column as rules see it: text compared exactly, and dates without a time."""
        column, kind = self.quoted(name), self.kind(name)
        if kind == "text":
            return self.dialect.text(column)
        return self.dialect.day(column) if kind == "date" else column

    def is_missing(self, name: str) -> str:
        column = self.quoted(name)
        is_float = self.types[name] in ("FLOAT", "DOUBLE")
        return f"({column} IS NULL OR ISNAN({column}))" if is_float else f"({column} IS NULL)"

    def sql(self, tree: Tree, target: str | None = None) -> str:
        """What some rules decide."""
        from rulewood.convert.exports.sql.query import to_sql

        return f"({to_sql(tree, dialect=self.dialect_name, target=target).strip()})"

    def with_columns(self, columns: dict[str, str]) -> Self:
        """With some columns added or replaced."""
        every = {name: self.quoted(name) for name in self.types} | columns
        return self.select([f"{sql} AS {self.quoted(name)}" for name, sql in every.items()])

    @contextmanager
    def running(self) -> Iterator[None]:
        """Report the engine's own failures as ours."""
        try:
            yield
        except Exception as error:
            if not type(error).__module__.lstrip("_").startswith(("duckdb", "pyspark", "py4j")):
                raise
            cause = str(error).strip().partition("\n")[0][:300]
            raise RulewoodError(f"{self.label} could not be read: {cause}") from error

    @abstractmethod
    def _types(self) -> Sequence[tuple[str, Any]]: ...

    @abstractmethod
    def select(self, columns: Sequence[str]) -> Self: ...

    @abstractmethod
    def grouped(self, keys: Sequence[str], aggregates: Sequence[str]) -> Self:
        """The columns named `keys`, and then the aggregates."""

    def where(self, condition: str) -> Self:
        return type(self)(self.data.filter(condition))

    @abstractmethod
    def first(self, most: int) -> list[Sequence[Any]]:
        """Run the query, for so many rows at most."""

    @abstractmethod
    def fetched(self) -> Any:
        """Run the query, for a table in memory."""


class DuckDBRelation(Relation):
    label, dialect_name, refusal = "the DuckDB relation", "duckdb", "ERROR"
    # With HISTOGRAM, DuckDB would scan the table a second time.
    distinct = "LIST_SLICE(LIST_DISTINCT(LIST({0}) FILTER (WHERE {1})), 1, 1000)"
    chance = "HASH(HASH(ROW_NUMBER() OVER (), {})) / 18446744073709551616e0"

    def _types(self) -> Sequence[tuple[str, Any]]:
        return list(zip(self.data.columns, self.data.types, strict=True))

    def select(self, columns: Sequence[str]) -> Self:
        return type(self)(self.data.project(", ".join(columns)))

    def grouped(self, keys: Sequence[str], aggregates: Sequence[str]) -> Self:
        return type(self)(self.data.aggregate(", ".join([*keys, *aggregates]), ", ".join(keys)))

    def first(self, most: int) -> list[Sequence[Any]]:
        return list(self.data.limit(most).fetchall())

    def fetched(self) -> Any:
        return self.data.pl()


class SparkRelation(Relation):
    label, dialect_name, refusal = "the Spark DataFrame", "spark", "RAISE_ERROR"
    distinct = "SLICE(COLLECT_SET(CASE WHEN {1} THEN {0} END), 1, 1000)"
    chance = "RAND({})"

    def _types(self) -> Sequence[tuple[str, Any]]:
        return list(self.data.dtypes)

    def select(self, columns: Sequence[str]) -> Self:
        return type(self)(self.data.selectExpr(*columns))

    def grouped(self, keys: Sequence[str], aggregates: Sequence[str]) -> Self:
        from pyspark.sql.functions import expr

        return type(self)(self.data.groupBy(*keys).agg(*map(expr, aggregates)))

    def first(self, most: int) -> list[Sequence[Any]]:
        return list(self.data.limit(most).collect())

    def fetched(self) -> Any:
        return self.data.toArrow() if hasattr(self.data, "toArrow") else self.data.toPandas()
