"""What explanations and scores share: they print as tables, and convert to JSON's types."""

from collections.abc import Mapping
from datetime import date
from math import isfinite
from typing import Any

from attrs import fields, has

from rulewood.run.cells import written


class Report:
    """A value whose `str` is for people, in a notebook too."""

    __slots__ = ()

    def as_dict(self) -> Any:
        """The figures in JSON's types, as `--json` prints them."""
        return _jsonable(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


def brief_repr(value: Any) -> str:
    """That of attrs, without the many figures that do not apply."""
    pairs = ((it, getattr(value, it.name)) for it in fields(type(value)) if it.repr)
    shown = [f"{it.name}={own!r}" for it, own in pairs if own != it.default]
    return f"{type(value).__name__}({', '.join(shown)})"


def _jsonable(value: Any) -> Any:
    if isinstance(value, float):
        return value if isfinite(value) else str(value)
    if isinstance(value, tuple):
        return list(map(_jsonable, value))
    if isinstance(value, Mapping):
        return {
            key if isinstance(key, str) else written(key): _jsonable(item)
            for key, item in value.items()
        }
    if has(type(value)):
        return {it.name: _jsonable(getattr(value, it.name)) for it in fields(type(value))}
    return value.isoformat() if isinstance(value, date) else value
