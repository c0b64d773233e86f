"""Long values get names, so that `let`s built on `let`s neither multiply nor nest deeply."""

import re
from collections.abc import Iterable, Sequence
from itertools import accumulate, count
from typing import NamedTuple

from rulewood.convert.exports.plan import stages
from rulewood.convert.exports.sql.dialects.base import Binding, Dialect, Stages

_MARK = re.compile("\0(\\d+)\0")  # stands for a binding; no name or text holds a NUL
_NESTING = re.compile(r"\(|\)|CASE\b|END\b")
_PLAIN_NAME = re.compile(r"[^\W\U00010000-\U0010ffff]+")


class Lengths(NamedTuple):
    """The most characters that a value is written out in: at all, and where it is repeated."""

    once: int
    repeated: int


class Bindings:
    """`holder` is a name that starts no column's. New bindings are named after `stem`.

    A value that gets a name is replaced by a mark, which `resolved` fills in.
    """

    def __init__(self, dialect: Dialect, columns: Iterable[str], lengths: Lengths) -> None:
        self._dialect, self._lengths = dialect, lengths
        self._columns = {name.lower() for name in columns}
        self._stems: list[str] = []
        self._marks: dict[str, str] = {}
        self._needs: dict[int, set[int]] = {}
        self.stem = "step"
        holders = (f"lets{n or ''}" for n in count())
        self.holder = next(it for it in holders if not any(c.startswith(it) for c in self._columns))

    def short(self, sql: str) -> str:
        """The SQL, or a mark if it is long or deep."""
        return self._within(sql, self._lengths.once, self.stem)

    def repeatable(self, sql: str, name: str | None = None) -> str:
        """The same, for a value that stands in several places."""
        return self._within(sql, self._lengths.repeated, name or self.stem)

    def _within(self, sql: str, longest: int, stem: str) -> str:
        if len(sql) <= longest and not self._is_deep(sql):
            return sql
        if sql not in self._marks:
            self._needs[len(self._stems)] = _marked(sql)
            self._marks[sql] = f"\0{len(self._stems)}\0"
            self._stems.append(stem)
        return self._marks[sql]

    def _is_deep(self, sql: str) -> bool:
        if sql.count("(") + sql.count("CASE") <= self._dialect.deepest:
            return False
        depths = accumulate(1 if it in ("(", "CASE") else -1 for it in _NESTING.findall(sql))
        return max(depths, default=0) > self._dialect.deepest

    def resolved(self, bodies: Sequence[str]) -> tuple[Stages, list[str]]:
        """The bindings that some bodies need, and those bodies with variables for the marks."""
        values, taken = list(self._marks), set(self._columns)
        variables: dict[int, str] = {}
        numbers = {stem: count(1) for stem in [*self._stems, "step"]}

        def filled(sql: str) -> str:
            return _MARK.sub(lambda mark: variables[int(mark[1])], sql)

        def bound(at: int, stage: int) -> Binding:
            stem = self._stems[at]
            stem = stem if _PLAIN_NAME.fullmatch(stem) and len(stem.encode()) < 48 else "step"
            names = (f"{stem}_{n}" if n > 1 else stem for n in numbers[stem])
            name = next(name for name in names if name.lower() not in taken)
            taken.add(name.lower())
            variables[at] = self._dialect.variable(name, len(variables), stage, self.holder)
            return Binding(name, filled(values[at]))

        groups = stages(self._needs, _marked("".join(bodies)))
        found = [[bound(at, stage) for at in group] for stage, group in enumerate(groups, 1)]
        return found, list(map(filled, bodies))


def _marked(sql: str) -> set[int]:
    return set(map(int, _MARK.findall(sql)))
