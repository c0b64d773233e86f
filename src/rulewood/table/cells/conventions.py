"""Deciding what `1,234` and `03/04/2024` mean, once for a whole column of a whole file."""

from collections.abc import Iterator
from typing import NoReturn

import polars as pl

from rulewood.errors import RulewoodError
from rulewood.notes import Note, OnNote
from rulewood.table.cells.levels import Levels, trimmed
from rulewood.table.cells.notations import (
    NUMBERS,
    Notation,
    Readings,
    fitting,
    narrowed,
    recognised,
)
from rulewood.table.options import option, shell_word
from rulewood.table.sheet import Sheet

_SAMPLE_ROWS = 1000


class Conventions:
    """The readings that each column still allows. They narrow as more of the file is seen.

    With `streaming`, a batch that allows readings which disagree is settled by reading ahead.
    """

    def __init__(self, sheet: Sheet, on_note: OnNote, streaming: bool) -> None:
        self._sheet, self._on_note, self._streaming = sheet, on_note, streaming
        self._allowed: dict[tuple[str, str], list[str]] = {}
        self._elsewhere: dict[str, dict[str, list[str]]] = {}

    def settle(self, notation: Notation, levels: Levels, readings: Readings) -> str:
        """The reading for these cells of a column."""
        key, before = (notation.kind, levels.name), self._open(notation, levels.name)
        allowed = [choice for choice in fitting(readings) if choice in before]
        if not allowed:
            self._refuse_mixture(notation, levels, readings, before)
        if _first_difference(readings, allowed) is not None and self._streaming:
            for fits in self._ahead(notation, levels.name):
                allowed = [choice for choice in allowed if choice in fits] or allowed
                if len(allowed) == 1:
                    break
        if (doubt := _first_difference(readings, allowed)) is not None:
            allowed = [self._break_tie(notation, levels, readings, allowed, doubt)]
        self._allowed[key] = allowed
        return allowed[0]

    def adopt(self, name: str, decimal: str) -> bool:
        """Record a column's decimal mark, unless the options or earlier rows rule it out."""
        if is_allowed := decimal in self._open(NUMBERS, name):
            self._allowed[NUMBERS.kind, name] = [decimal]
        return is_allowed

    def _open(self, notation: Notation, name: str) -> list[str]:
        asked = getattr(self._sheet.file, notation.option)
        return self._allowed.get((notation.kind, name), [asked] if asked else [*notation.choices])

    def _ahead(self, notation: Notation, name: str) -> Iterator[list[str]]:
        for batch in self._sheet.batches():
            yield fitting(_readings(notation, batch.cases().cells[name]))

    def _break_tie(
        self, notation: Notation, levels: Levels, readings: Readings, allowed: list[str], doubt: int
    ) -> str:
        cell, separator = levels.texts[doubt], self._sheet.separator
        pointed = notation.kind == "number" and "," not in narrowed(levels.texts[doubt:][:1])[0]
        if pointed and separator in (",", None):
            return self._presumed_point(levels)
        witnesses = self._witnesses(notation)
        agreed = [c for c in allowed if all(c in fits for fits in witnesses.values())]
        if pointed and agreed != ["comma"] and (separator != ";" or agreed == ["point"]):
            return self._presumed_point(levels)
        if not agreed or _first_difference(readings, agreed) is not None:
            meanings = dict.fromkeys(_shown(readings[choice][doubt]) for choice in allowed)
            raise RulewoodError(
                f"{levels.place(doubt)}: `{cell}` is ambiguous: it could be "
                f"{' or '.join(meanings)}, and no other cell tells. "
                f"Settle it with {option(notation.option, *allowed)}."
            )
        said = (
            f"{levels.place(doubt)}: read `{cell}` as {_shown(readings[agreed[0]][doubt])}, going "
            f"by column `{next(iter(witnesses))}`. If that is wrong, say "
            f"{option(notation.option, *(c for c in allowed if c not in agreed))}."
        )
        self._on_note(Note(f"{notation.kind}-notation", said, True, levels.name))
        return agreed[0]

    def _presumed_point(self, levels: Levels) -> str:
        """Whoever pads 2.5 to `2.500` also writes `800.000`, so a bare `800` raises a doubt."""
        texts = narrowed(levels.texts)
        padded = texts.str.contains(r"\.[0-9]{2}0$")
        if padded.any() and texts.str.contains(r"^[1-9][0-9]{1,2}$").any():
            odd = levels.first(padded)
            said = (
                f"{levels.place(odd)}: read the point in `{levels.texts[odd]}` as a decimal point. "
                f"If it separates thousands, say {option('decimal', 'comma')}."
            )
            self._on_note(Note("number-notation", said, True, levels.name))
        return "point"

    def _witnesses(self, notation: Notation) -> dict[str, list[str]]:
        """The columns whose first rows rule out a reading, with the readings that they allow."""
        if notation.kind not in self._elsewhere:
            found = self._elsewhere[notation.kind] = {}
            for cells in next(self._sheet.batches()).cases().cells.head(_SAMPLE_ROWS):
                if cells.dtype == pl.String:
                    readings = _readings(notation, cells)
                    fits = fitting(readings)
                    mostly = recognised(readings).mean() or 0
                    if 0 < len(fits) < len(readings) and mostly > 0.5:  # type: ignore[operator]
                        found[cells.name] = fits
        return self._elsewhere[notation.kind]

    def _refuse_mixture(
        self, notation: Notation, levels: Levels, readings: Readings, allowed: list[str]
    ) -> NoReturn:
        likeliest = max(allowed, key=lambda choice: readings[choice].count())
        odd = levels.first(recognised(readings) & readings[likeliest].is_null())
        flag = f"`--{notation.option.replace('_', '-')} {likeliest}`"
        asked = getattr(self._sheet.file, notation.option)
        raise RulewoodError(
            f"{levels.place(odd)}: `{levels.texts[odd]}` does not fit {flag}"
            f"{'' if asked else ', which other rows follow'}. Write every {notation.kind} in the "
            "column in the same way. If it is text, declare that in the rules, or learn with "
            f"`--categorical {shell_word(levels.name)}`."
        )


def _readings(notation: Notation, cells: pl.Series) -> Readings:
    return notation.readings(narrowed(trimmed(cells.drop_nulls().unique())))


def _first_difference(readings: Readings, choices: list[str]) -> int | None:
    """The first cell on which the readings disagree."""
    first, *others = (readings[choice] for choice in choices)
    found = [rows[0] for other in others if len(rows := (first != other).arg_true())]
    return min(found, default=None)


def _shown(value: object) -> str:
    return str(value).removesuffix(".0")
