"""Giving a file's cells their type: as the rules expect it, or else as the cells suggest."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress

import polars as pl

from rulewood.errors import RulewoodError
from rulewood.notes import Note, OnNote
from rulewood.table.cells.ambiguities import UNIT, Units, with_centuries
from rulewood.table.cells.conventions import Conventions
from rulewood.table.cells.identifiers import are_digit_codes, are_tidy_ids, are_too_long
from rulewood.table.cells.levels import Levels, distinct, trimmed
from rulewood.table.cells.missing import Gaps, without_codes
from rulewood.table.cells.mixtures import note_units, require_categories, wrong_type
from rulewood.table.cells.notations import (
    DATES,
    MAYBE_TYPED,
    NUMBERS,
    Notation,
    Readings,
    booleans,
    has_time_of_day,
    markers,
    months_as_days,
    narrowed,
    numeral,
    recognised,
)
from rulewood.table.cells.numbers import exact_numbers
from rulewood.table.cells.plain import plain_numbers
from rulewood.table.cells.spellings import as_listed, unified
from rulewood.table.columns import Place
from rulewood.table.sheet import Sheet
from rulewood.tree.schema import Input
from rulewood.tree.values import Kind


class CellReader:
    """Types the columns of one file, whole or batch by batch."""

    def __init__(
        self,
        sheet: Sheet,
        inputs: Mapping[str, Input],
        categorical: Collection[str],
        on_note: OnNote,
        streaming: bool = False,
    ) -> None:
        self._sheet, self._inputs, self._on_note = sheet, inputs, on_note
        self._categorical, self._streaming = {"", *categorical}, streaming
        self._gaps = Gaps(sheet, on_note, streaming)
        self._units = Units(sheet, on_note)
        self._conventions = Conventions(sheet, on_note, streaming)
        self._markers: defaultdict[str, list[str]] = defaultdict(list)  # not yet reported

    def quickly(self, cells: pl.Series) -> pl.Series | None:
        """The column as numbers, if nothing in it calls for judgement. It goes on to `typed`."""
        name, kind = cells.name, self._expected(cells.name)
        guessed = kind is None and name not in self._categorical
        may_be_numbers = kind == "number" or (guessed and "number" in self._sheet.guessed(name))
        if cells.dtype != pl.String or not may_be_numbers:
            return None
        if codes := self._gaps.codes[name]:
            cells = cells.set(cells.is_in(codes).fill_null(False), None)
        plain = plain_numbers(cells, zeros=not guessed)
        if plain is None or (plain.decimal and not self._conventions.adopt(name, plain.decimal)):
            return None
        self._markers[name] += plain.markers
        return plain.numbers

    def needs_no_typing(self, cells: pl.Series) -> bool:
        has_say = cells.name in self._inputs or self._gaps.codes[cells.name]
        return not has_say and are_tidy_ids(cells)

    def typed(self, cells: pl.Series, place: Place, raw: pl.Series | None = None) -> pl.Series:
        """The column with its type. `place` words where a row is; `raw` is `distinct(cells)`."""
        name, kind, codes = cells.name, self._expected(cells.name), self._gaps.codes[cells.name]
        if kind != "number" and name in self._sheet.labels:
            cells = _labelled(without_codes(cells, codes), self._sheet.labels[name], kind)
        if cells.dtype in (pl.Categorical, pl.Enum) and (kind or codes):
            cells = cells.cast(pl.String)
        if cells.dtype != pl.String and kind == "text" and "number" in self._sheet.guessed(name):
            cells = cells.cast(pl.String).str.strip_suffix(".0")
        if cells.dtype != pl.String:
            values = without_codes(cells, codes)
        elif self._units.has_percent(name) or (numbers := self.quickly(cells)) is None:
            return self._carefully(cells, place, distinct(cells) if raw is None else raw)
        else:
            values = without_codes(numbers, codes)
            if self._streaming:  # a later batch may have percentages
                self._units.add_bare(cells, values)
        self._gaps.report(name, self._markers.pop(name, ()))
        return values

    def _carefully(self, cells: pl.Series, place: Place, raw: pl.Series) -> pl.Series:
        name, kind, codes = cells.name, self._expected(cells.name), self._gaps.codes[cells.name]
        levels = Levels(cells, raw, trimmed(raw), place)
        levels = levels.where(~levels.texts.is_in(["", *codes]))
        values = None
        if kind != "text":
            values = self._guessed(levels) if kind is None else self._required(levels, kind)
        if values is None:
            levels = self._gaps.among_text(levels, self._listed(name))
            values = self._text(levels)
        if values.dtype == pl.String and len(levels.raw) == len(raw) and values.equals(raw):
            return cells
        return without_codes(levels.spread(values), codes)

    def _expected(self, name: str) -> Kind | None:
        return self._inputs[name].kind if name in self._inputs else None

    def _listed(self, name: str) -> list[str]:
        values = self._inputs[name].listed if name in self._inputs else ()
        return [value for value in values if isinstance(value, str)]

    def _text(self, levels: Levels) -> pl.Series:
        name, letter_case = levels.name, self._sheet.file.letter_case
        if name in self._inputs:
            return as_listed(levels, self._listed(name), letter_case, self._on_note)
        if name not in self._categorical:
            note_units(levels, self._on_note)
        return unified(levels, letter_case, self._on_note)

    def _narrowed(self, levels: Levels) -> pl.Series:
        texts = narrowed(levels.texts)
        if levels.name in self._units.ignored:
            return texts.str.replace_all(f" ?{UNIT} ?", "")
        return texts

    def _required(self, levels: Levels, kind: Kind) -> pl.Series:
        texts = self._narrowed(levels)
        marked = markers(texts)
        if kind == "date":  # where a date is expected, 20240131 is one
            texts = texts.str.replace(r"^([0-9]{4})([0-9]{2})([0-9]{2})$", "$1-$2-$3")
            texts = months_as_days(texts)
        notation = NUMBERS if kind == "number" else DATES
        readings = {"": booleans(texts)} if kind == "boolean" else notation.readings(texts)
        if (odd := ~(recognised(readings) | marked)).any():
            raise wrong_type(levels, levels.first(odd), kind)
        self._gaps.report(levels.name, levels.texts.filter(marked))
        if kind == "boolean":
            return readings[""]
        return self._values(notation, levels, texts, readings)

    def _guessed(self, levels: Levels) -> pl.Series | None:
        """A value for each level, or None if the column is text."""
        name, kinds = levels.name, self._sheet.guessed(levels.name)
        if not kinds or not levels.texts.str.contains(MAYBE_TYPED).any():
            return None
        texts = self._narrowed(levels)
        marked = markers(texts)
        if "boolean" in kinds and ((truths := booleans(texts)).is_not_null() | marked).all():
            self._gaps.report(name, levels.texts.filter(marked))
            return truths
        for notation in (it for it in (NUMBERS, DATES) if it.kind in kinds):
            if notation is NUMBERS and are_digit_codes(texts.filter(~marked)):
                continue
            if notation is DATES and (((days := months_as_days(texts)) != texts) | marked).all():
                texts = days
            readings = notation.readings(texts)
            known = recognised(readings)
            words = ~(known | marked)
            if not known.any():
                continue
            if name in self._categorical or name in self._inputs:
                return None if words.any() else self._if_plain(notation, levels, texts, readings)
            if words.any():
                require_categories(notation.kind, levels, known, words, self._on_note)
                continue
            if notation is NUMBERS and are_too_long(texts):
                return None
            self._gaps.report(name, levels.texts.filter(marked))
            return self._values(notation, levels, texts, readings)
        return None

    def _if_plain(
        self, notation: Notation, levels: Levels, texts: pl.Series, readings: Readings
    ) -> pl.Series | None:
        """Values for a column that is never refused, if no two of its cells would become one."""
        with suppress(RulewoodError):
            values = self._values(notation, levels, texts, readings)
            spellings = texts.filter(values.is_not_null()).str.strip_suffix(".0").n_unique()
            if notation is DATES or values.drop_nulls().n_unique() == spellings:
                self._gaps.report(levels.name, levels.texts.filter(values.is_null()))
                return values
        return None

    def _values(
        self, notation: Notation, levels: Levels, texts: pl.Series, readings: Readings
    ) -> pl.Series:
        choice = self._conventions.settle(notation, levels, readings)
        if notation is NUMBERS:
            numbers = without_codes(readings[choice], self._gaps.codes[levels.name])
            self._units.require_one(levels, texts, numbers)
            return exact_numbers(numeral(texts, choice), readings[choice], levels)
        if has_time_of_day(texts):
            said = f"column `{levels.name}`: kept the dates, without their times of day."
            self._on_note(Note("time-of-day", said, details=levels.name))
        return with_centuries(levels, texts, readings[choice], self._sheet.file.latest_year)


def _labelled(codes: pl.Series, labels: Mapping[object, str], kind: Kind | None) -> pl.Series:
    """Words for the codes, if the rules take text or every code has one."""
    values = codes.drop_nulls().unique().to_list()
    if not values or (kind != "text" and not all(value in labels for value in values)):
        return codes
    words = [labels.get(value, str(value)) for value in values]
    return codes.replace_strict(values, words, default=None, return_dtype=pl.String)
