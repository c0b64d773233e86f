"""How the cells read in the tables that we write for people, where classes have no quotes."""

import re
from collections.abc import Iterable, Set
from contextlib import suppress
from datetime import date
from typing import TYPE_CHECKING

from rulewood.errors import RulewoodError
from rulewood.text.parser import formula
from rulewood.tree.formulas import FUNCTIONS, Call, Ref, Truth
from rulewood.tree.parts import every_part
from rulewood.tree.values import Kind

if TYPE_CHECKING:
    import polars as pl

_QUANTITY = re.compile(r"(\w+) (?:[<>]=?|[-+*/]) (?=(\w+))|(\w+) = ")
_COMPUTED = re.compile(r" [-+*/]+ |\(.*\)|^[-`]")


def quantities(texts: Iterable[str]) -> set[str]:
    """The words of conditions and definitions that seem to name numbers."""
    return {word for found in _QUANTITY.findall("; ".join(texts)) for word in found}


def apparent_kind(cells: Iterable[str], known: Set[str]) -> Kind:
    """What the cells look like, given the `quantities`. If that misleads, a table declares it."""
    given = [cell for cell in dict.fromkeys(cells) if cell != "missing"]
    if all(cell in ("true", "false") for cell in given):
        return "boolean"
    with suppress(RulewoodError):
        read = [Ref(it) if it.isidentifier() else formula(it) for it in given]
        if all(type(it) is date for it in read):
            return "date"
        is_numeric = any(type(it) in (int, float) for it in read) or known >= set(given)
        if is_numeric or any(map(_COMPUTED.search, given)):
            calls = [it for it in every_part(*read) if isinstance(it, Call)]
            is_sound = all(it.function in FUNCTIONS for it in calls)
            if is_sound and not any(isinstance(it, str | Truth) for it in read):
                return "number"
    return "text"


def plainly_spelt(frame: "pl.DataFrame") -> "pl.DataFrame":
    """For a small text file: floats as the rules write them, so whole ones have no `.0`."""
    import polars as pl

    def spelt(cells: pl.Series) -> pl.Series:
        if not cells.dtype.is_float():
            return cells
        return cells.cast(pl.String).str.strip_suffix(".0")

    return pl.DataFrame([spelt(cells) for cells in frame])
