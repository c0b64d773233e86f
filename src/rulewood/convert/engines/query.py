"""One pass over an engine's table, which groups its rows into parts and those into cells."""

from collections.abc import Callable
from typing import Any

from rulewood.convert.engines.relations import Relation

Result = Callable[[], list[Any]]  # a column of the answer, once the query has run


class _GroupBy:
    """Values are worked out once for each row. Each method gives the name of a column."""

    def __init__(self, stem: str) -> None:
        self._stem = stem
        self._values: dict[str, str] = {}
        self._keys: dict[str, None] = {}
        self._aggregates: dict[str, str] = {}

    def value(self, sql: str) -> str:
        return self._values.setdefault(sql, f"{self._stem}_v{len(self._values)}")

    def key(self, sql: str) -> str:
        self._keys[name := self.value(sql)] = None
        return name

    def aggregate(self, sql: str) -> str:
        return self._aggregates.setdefault(sql, f"{self._stem}_a{len(self._aggregates)}")

    def of(self, relation: Relation) -> Relation:
        values = relation.select([f"{sql} AS {name}" for sql, name in self._values.items()])
        aggregates = [f"{sql} AS {name}" for sql, name in self._aggregates.items()]
        return values.grouped(list(self._keys), aggregates)


class Query:
    """What is keyed in `parts` alone, such as a text to judge, does not divide the `cells`."""

    def __init__(self) -> None:
        self.parts, self.cells = _GroupBy("part"), _GroupBy("cell")
        self._columns: dict[str, list[Any]] = {}

    def key(self, sql: str) -> Result:
        name = self.cells.key(self.parts.key(sql))
        return lambda: self._columns[name]

    def total(self, function: str, sql: str) -> Result:
        """COUNT, SUM, MIN or MAX, over the rows."""
        part = self.cells.value(self.parts.aggregate(f"{function}({sql})"))
        return self.over_parts(f"{function.replace('COUNT', 'SUM')}({part})")

    def over_parts(self, aggregate: str) -> Result:
        name = self.cells.aggregate(aggregate)
        return lambda: self._columns[name]

    def run(self, parts: Relation, most: int) -> None:
        """Fetch so many cells at most, given `self.parts.of(relation)`."""
        cells = self.cells.of(parts)
        rows = cells.first(most)
        self._columns = {name: [row[at] for row in rows] for at, name in enumerate(cells.types)}
