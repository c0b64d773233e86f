"""Values that a Polars expression works out once, as the fields of a struct.

An expression that is used twice is planned twice, so `let`s built on `let`s would multiply. And
planning a run of `with_fields` takes the cube of its length, so long runs are nested instead.
Each use of a field costs as much as its struct is wide, so what only one part of a large
expression needs is worked out in a struct of its own.
"""

import math
import re
from collections.abc import Iterable, Mapping, Sequence

import polars as pl
from toolz import concat, groupby, partition_all

from rulewood.convert.exports.plan import stages

_LONGEST_RUN = 6
_MOST_AT_ONCE = 32  # fields that are made together
_ZEROS = "field_0_"
_NAME = re.compile(rb"field_\d+_")


class Fields:
    """`read` and `add` give the expression by which later values refer to the new field."""

    def __init__(self) -> None:
        self._values: dict[str, pl.Expr] = {}
        self._needs: dict[str, set[str]] = {}  # of each field that is added
        self._parts: list[str] = []
        self.zeros = self.read(pl.repeat(0.0, pl.len()))

    def _named(self, value: pl.Expr) -> str:
        name = f"field_{len(self._values)}_"
        self._values[name] = value.alias(name)
        return name

    def read(self, column: pl.Expr) -> pl.Expr:
        """A field that comes from the table: at the start or, if there are many, when needed."""
        if len(self._values) - len(self._needs) > _MOST_AT_ONCE:
            self._needs[name := self._named(column)] = set()
            return pl.field(name)
        if len(self._values) == 1:  # unlike `pl.len()`, this lets a query stream
            self._values[_ZEROS] = (column.is_null().cast(pl.Float64) * 0.0).alias(_ZEROS)
        return pl.field(self._named(column))

    def add(self, value: pl.Expr) -> pl.Expr:
        """A field that comes from other fields."""
        found = map(bytes.decode, _NAME.findall(value.meta.serialize()))  # Polars lists none
        needs = set(filter(self._values.__contains__, found))
        self._needs[name := self._named(value)] = needs
        return pl.field(name)

    def part(self, value: pl.Expr) -> pl.Expr:
        """`add`, for a value that may need many fields that no other does."""
        field = self.add(value)
        self._parts.append(next(reversed(self._needs)))
        return field

    def finished(self, result: pl.Expr) -> pl.Expr:
        """An expression on the table that gives this one on the fields."""
        self.add(result)
        last = next(reversed(self._needs))
        live = set(concat(stages(self._needs, [last])))
        owned = groupby(self._owners(live).get, filter(live.__contains__, self._needs))
        for part in filter(owned.__contains__, self._parts):
            order = self._in_stages(owned[part])
            needs = self._from_outside(order)
            self._values[part] = self._worked_out(_struct(needs, {}), order, {part}).struct.field(
                part
            )
            self._needs[part] = set(needs)
        shared = {*owned[None], *owned.keys()}
        order = self._in_stages([name for name in self._needs if name in shared])
        inputs = [self._values[name] for name in self._from_outside(order)]
        return self._worked_out(pl.struct(inputs), order, {last}).struct.field(last)

    def _owners(self, live: set[str]) -> dict[str, str | None]:
        """For each field, the one part that needs it; None if it has other users."""
        owners: dict[str, str | None] = {}
        parts = set(self._parts)
        for name in filter(live.__contains__, reversed(self._needs)):
            owner = owners[name] = name if name in parts else owners.get(name)
            for need in self._needs[name]:
                owners[need] = owner if owners.get(need, owner) == owner else None
        return owners

    def _in_stages(self, names: Sequence[str]) -> list[list[str]]:
        """A few at a time, in the order in which they were added, so that few are held at once."""
        groups = partition_all(_MOST_AT_ONCE, names)
        return [
            it for own in groups for it in stages({name: self._needs[name] for name in own}, own)
        ]

    def _from_outside(self, order: Sequence[list[str]]) -> list[str]:
        own = set(concat(order))
        return sorted({_ZEROS, *concat(self._needs[name] for name in own)} - own)

    def _worked_out(self, record: pl.Expr, order: Sequence[list[str]], wanted: set[str]) -> pl.Expr:
        """A struct of the wanted fields of some stages, from one of those that they need."""
        homes: dict[str, str] = {}  # for each field of a nested run, the struct that holds it
        if len(order) <= _LONGEST_RUN:
            for stage in order:
                record = record.struct.with_fields([self._values[name] for name in stage])
        else:
            runs = list(partition_all(math.ceil(len(order) / _LONGEST_RUN), order))
            needs = [self._from_outside(run) for run in runs]
            for at, run in enumerate(runs):
                kept = wanted.union(*needs[at + 1 :]).intersection(concat(run))
                inner = self._worked_out(_struct(needs[at], homes), run, kept)
                record = record.struct.with_fields(inner.alias(f"run_{at}"))
                homes |= dict.fromkeys(kept, f"run_{at}")
        return record.struct.with_fields(kept=_struct(wanted, homes)).struct.field("kept")


def _struct(names: Iterable[str], homes: Mapping[str, str]) -> pl.Expr:
    return pl.struct(
        pl.field(homes[name]).struct.field(name).alias(name) if name in homes else pl.field(name)
        for name in sorted(names)
    )
