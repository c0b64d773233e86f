"""Making many nodes or conditions at once, a field at a time, from parts known to be sound.

Their constructors check and convert what a user might pass, which would be most of the time of
growing a large tree.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from itertools import repeat, starmap
from typing import Any, TypeVar

from attrs import NOTHING, fields

Made = TypeVar("Made")


def blanks(cls: type[Made], count: int) -> list[Made]:
    """Instances without fields, which others may already refer to."""
    return list(starmap(object.__new__, repeat((cls,), count)))


def fill(cls: Any, instances: Sequence[object], **columns: Iterable[Any]) -> None:
    """Give some blanks their fields. Those that are not named get their defaults."""
    for field in fields(cls):
        assert field.name in columns or field.default is not NOTHING
        values = columns.get(field.name, repeat(field.default))
        pairs = zip(instances, values, strict=False)  # `map` would make a new tuple for each call
        deque(starmap(getattr(cls, field.name).__set__, pairs), maxlen=0)


def in_bulk(cls: type[Made], count: int, **columns: Iterable[Any]) -> list[Made]:
    made = blanks(cls, count)
    fill(cls, made, **columns)
    return made
