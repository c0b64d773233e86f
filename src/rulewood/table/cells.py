"""Giving a file's cells their type: as the rules expect it, or else as the cells suggest."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress

import polars as pl

from rulewood.errors import RulewoodError, counted, listing
from rulewood.notes import Note, OnNote
from rulewood.table.conventions import Conventions
from rulewood.table.levels import Levels, distinct, trimmed
from rulewood.table.notations import (
    DATES,
    LEADING_ZERO,
    NUMBERS,
    Notation,
    Readings,
    has_time_of_day,
    markers,
    narrowed,
    numeral,
    recognised,
)
from rulewood.table.numbers import SERIAL_DATES, exact_numbers, plain_numbers
from rulewood.table.options import option, shell_word
from rulewood.table.sheet import Sheet
from rulewood.table.spellings import as_listed, unified
from rulewood.tree.schema import Input
from rulewood.tree.values import Kind

_WEEKDAY, _MONTH = r"(mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+", r"[adfjmnos][a-z]{2,8}\W+"
_MAYBE_TYPED = rf"(?i)^\W*(true$|false$|({_WEEKDAY})?({_MONTH})?\d)"
_WITH_UNIT = r"^[-+]?[0-9][0-9.,]* ?([^0-9\s.,+-][^0-9]{0,5})$"
# In one letter case, no two look alike; and none of these can be a number, a date or a boolean.
_ID_FORMS = [
    form
    for lower in (
        r"^([a-z]+[_-]?[0-9]+|[a-z][a-z0-9.]*[_@][a-z0-9_@.-]*[a-z0-9])$",
        r"^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$",
    )
    for form in (lower, lower.upper())
]
_FEW = 12
_SAMPLE = 200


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
        self._categorical = categorical
        self._conventions = Conventions(sheet, on_note, streaming)

    def quickly(self, cells: pl.Series) -> pl.Series | None:
        """The column as numbers, if nothing in it calls for judgement."""
        name, file = cells.name, self._sheet.file
        kind = self._expected(name)
        guessed = kind is None and name not in self._categorical
        if cells.dtype != pl.String or not (kind == "number" or guessed):
            return None
        if guessed and "number" not in self._sheet.guessed(name):
            return None
        if file.missing_values:
            cells = cells.set(cells.is_in(file.missing_values).fill_null(False), None)
        numbers = plain_numbers(cells, zeros=not guessed, fractions=file.decimal != "comma")
        if numbers is None or numbers.dtype.is_integer():
            return numbers
        return numbers if self._conventions.allows_point(name) else None

    def are_plain_ids(self, cells: pl.Series) -> bool:
        """Whether a long column is text that needs no tidying, told without hashing its cells."""
        if cells.dtype != pl.String or len(cells) < _SAMPLE or cells.name in self._inputs:
            return False
        sample = cells[:_SAMPLE]
        if self._sheet.file.missing_values or sample.n_unique() < _SAMPLE:
            return False
        return any(all(c.str.contains(form).all() for c in (sample, cells)) for form in _ID_FORMS)

    def typed(
        self, cells: pl.Series, place: Callable[[int], str], raw: pl.Series | None = None
    ) -> pl.Series:
        """The column with its type. `place` words where a row is; `raw` is `distinct(cells)`."""
        name, kind = cells.name, self._expected(cells.name)
        if cells.dtype in (pl.Categorical, pl.Enum) and (kind or self._sheet.file.missing_values):
            cells = cells.cast(pl.String)
        if cells.dtype != pl.String:
            if not (kind == "text" and "number" in self._sheet.guessed(name)):
                return self._without_named_numbers(cells)
            cells = cells.cast(pl.String).str.strip_suffix(".0")
        if (numbers := self.quickly(cells)) is not None:
            return self._without_named_numbers(numbers)
        raw = distinct(cells) if raw is None else raw
        levels = Levels(cells, raw, trimmed(raw), place)
        levels = levels.where(~levels.texts.is_in(["", *self._sheet.file.missing_values]))
        if kind is None:
            values = self._guessed(levels)
        else:
            values = self._text(levels) if kind == "text" else self._required(levels, kind)
        if values is None:
            self._note_units(levels)
            self._note_kept_markers(levels)
            values = self._text(levels)
        if values.dtype == pl.String and len(levels.raw) == len(raw) and values.equals(raw):
            return cells
        return self._without_named_numbers(levels.spread(values))

    def _expected(self, name: str) -> Kind | None:
        return self._inputs[name].kind if name in self._inputs else None

    def _without_named_numbers(self, values: pl.Series) -> pl.Series:
        """`--missing-values -999` also covers `-999.0`, and numbers that never were text."""
        if not self._sheet.file.missing_values or not values.dtype.is_numeric():
            return values
        named = pl.Series(self._sheet.file.missing_values).cast(pl.Float64, strict=False)
        marked = values.cast(pl.Float64).is_in(named.drop_nulls().to_list())
        return values.set(marked.fill_null(False), None)

    def _text(self, levels: Levels) -> pl.Series:
        letter_case = self._sheet.file.letter_case
        if levels.name not in self._inputs:
            return unified(levels, letter_case, self._on_note)
        listed = [value for value in self._inputs[levels.name].listed if isinstance(value, str)]
        return as_listed(levels, listed, letter_case, self._on_note)

    def _required(self, levels: Levels, kind: Kind) -> pl.Series:
        texts = narrowed(levels.texts)
        marked = markers(texts)
        if kind == "boolean":
            known = _booleans(texts).is_not_null()
        else:
            notation = NUMBERS if kind == "number" else DATES
            if kind == "date":  # where a date is expected, 20240131 is one
                texts = texts.str.replace(r"^([0-9]{4})([0-9]{2})([0-9]{2})$", "$1-$2-$3")
            readings = notation.readings(texts)
            known = recognised(readings)
        if not (known | marked).all():
            odd = levels.first(~(known | marked))
            if (
                kind == "date"
                and texts.cast(pl.Float64, strict=False).is_between(*SERIAL_DATES)[odd]
            ):
                raise RulewoodError(
                    f"{levels.place(odd)}: the rules expect a date, but `{texts[odd]}` looks like "
                    "a spreadsheet's serial number for one. Format the column as dates, and save "
                    "it again."
                )
            wanted = {"boolean": "true or false", "date": "a date such as 2024-01-31"}
            raise RulewoodError(
                f"{levels.place(odd)}: the rules expect {wanted.get(kind, 'a number')}, but the "
                f"cell holds `{levels.texts[odd][:60]}`. Correct it, or take it as missing with "
                f"{_missing_option(levels.texts[odd])}."
            )
        self._note_markers(levels, marked)
        if kind == "boolean":
            return _booleans(texts)
        return self._values(notation, levels, texts, readings)

    def _guessed(self, levels: Levels) -> pl.Series | None:
        """A value for each level, or None if the column is text."""
        kinds = self._sheet.guessed(levels.name)
        if not kinds or not levels.texts.str.contains(_MAYBE_TYPED).any():
            return None
        texts = narrowed(levels.texts)
        marked = markers(texts)
        if "boolean" in kinds and ((truths := _booleans(texts)).is_not_null() | marked).all():
            self._note_markers(levels, marked)
            return truths
        for notation in NUMBERS, DATES:
            if notation.kind not in kinds:
                continue
            if notation is NUMBERS and texts.str.contains(LEADING_ZERO).any():
                continue
            if notation is NUMBERS and _are_resident_ids(texts.filter(~marked)):
                return None
            if notation is DATES and not texts.str.contains(r"[0-9]\W.*[0-9]{2}|[0-9][年년]").any():
                continue
            readings = notation.readings(texts)
            known = recognised(readings)
            if not known.any():
                continue
            if levels.name in self._categorical or levels.name in self._inputs:
                return self._if_plain(notation, levels, texts, readings, known | marked)
            if not (known | marked).all():
                self._require_categories(notation, levels, known, ~(known | marked))
                continue
            if notation is NUMBERS and _are_codes(levels, texts, known):
                return None
            self._note_markers(levels, marked)
            return self._values(notation, levels, texts, readings)
        return None

    def _if_plain(
        self,
        notation: Notation,
        levels: Levels,
        texts: pl.Series,
        readings: Readings,
        usable: pl.Series,
    ) -> pl.Series | None:
        """Values for a column that is never refused, if no two of its cells would become one."""
        with suppress(RulewoodError):
            if usable.all():
                values = self._values(notation, levels, texts, readings)
                distinct = texts.filter(values.is_not_null()).str.strip_suffix(".0").n_unique()
                if notation is DATES or values.drop_nulls().n_unique() == distinct:
                    self._note_markers(levels, values.is_null())
                    return values
        return None

    def _require_categories(
        self, notation: Notation, levels: Levels, known: pl.Series, words: pl.Series
    ) -> None:
        """Refuse stray words among values, but not a mixture that is plausibly categories."""
        values, strays = int(known.sum()), int(words.sum())
        value_rows, word_rows = (int(levels.counts.filter(m).sum()) for m in (known, words))
        if value_rows < word_rows and (values <= _FEW or strays > 3):
            return
        recurring = levels.counts.filter(words).min() != 1 and 10 * word_rows >= value_rows
        scale = values <= _FEW and 2 * values <= value_rows and recurring  # 1, 2, 3, 4+
        codes = strays > _FEW and 5 * word_rows >= value_rows  # 113803, PC 17599
        odd = levels.first(words)
        word = levels.texts[odd][:60]
        if scale or codes:
            said = (
                f"took column `{levels.name}` as text: it has {notation.kind}s, but also "
                f"{counted(word_rows, 'cell')} such as `{word}`."
            )
            self._on_note(Note("mixed-column", said, important=codes, details=levels.name))
            return
        more = f" (nor are {counted(word_rows - 1, 'more cell')})" if word_rows > 2 else ""
        name = shell_word(levels.name)
        raise RulewoodError(
            f"{levels.place(odd)}: `{word}` is not a {notation.kind}{more}, but "
            f"{counted(value_rows, 'other cell is', 'other cells are')}. Correct it, take it as "
            f"missing with {_missing_option(word)}, take the column as categories with "
            f"`--categorical {name}`, or leave it out with `--ignore {name}`."
        )

    def _values(
        self, notation: Notation, levels: Levels, texts: pl.Series, readings: Readings
    ) -> pl.Series:
        choice = self._conventions.settle(notation, levels, readings)
        if notation is NUMBERS:
            return exact_numbers(numeral(texts, choice), readings[choice], levels)
        if has_time_of_day(texts):
            said = f"column `{levels.name}`: kept the dates, without their times of day."
            self._on_note(Note("time-of-day", said, details=levels.name))
        return readings[choice]

    def _note_units(self, levels: Levels) -> None:
        """Many different `12 kg` or `3万` are most likely not meant as categories."""
        if len(levels.texts) <= _FEW or levels.name in (*self._categorical, *self._inputs):
            return
        units = narrowed(levels.texts[:_SAMPLE]).str.extract(_WITH_UNIT)
        if 2 * units.count() > len(units) and units.drop_nulls().n_unique() <= 3:
            odd = levels.first(units.is_not_null())
            said = (
                f"{levels.place(odd)}: `{levels.texts[odd]}` is not a number, so the column is "
                f"taken as {len(levels.texts):,} categories. Move the unit to the header, or "
                f"confirm it with `--categorical {shell_word(levels.name)}`."
            )
            self._on_note(Note("unit-in-cells", said, important=True, details=levels.name))

    def _note_kept_markers(self, levels: Levels) -> None:
        """R and databases write these for a missing value, but `NA` is also North America."""
        for word in () if levels.name in self._inputs else ("NA", "NULL"):
            if (levels.texts == word).any():
                said = f"column `{levels.name}`: kept `{word}` as text. If it marks a gap, say "
                note = Note("kept-marker", f"{said}{_missing_option(word)}.", details=levels.name)
                self._on_note(note)

    def _note_markers(self, levels: Levels, marked: pl.Series) -> None:
        if marked.any():
            shown = listing(f"`{text}`" for text in dict.fromkeys(levels.texts.filter(marked)))
            said = f"column `{levels.name}`: took {shown} as missing."
            self._on_note(Note("missing-markers", said, details=levels.name))


def _booleans(texts: pl.Series) -> pl.Series:
    lowered = texts.str.to_lowercase()
    return (lowered == "true").set(~lowered.is_in(["true", "false"]), None)


def _are_resident_ids(texts: pl.Series) -> bool:
    """One in eleven of China's identity numbers ends in X, which is no stray letter."""
    lettered = texts.str.contains_any(["X", "x"]).any()
    return bool(lettered and texts.str.contains(r"^[0-9]{17}[0-9Xx]$").all())


def _are_codes(levels: Levels, texts: pl.Series, known: pl.Series) -> bool:
    """Whether digits are too many for a number. Units that differ within a column are refused."""
    units = texts.str.extract(r"([%\p{Sc}])").str.replace("￥", "¥")
    bare = known & units.is_null() & texts.str.contains(r"^[-+]?([2-9]|1[0-9]|1[.,]0*[1-9])")
    if (first := units.drop_nulls()[:1].to_list()) and (
        clash := (units != first[0]).fill_null(False) | (bare & (first[0] == "%"))
    ).any():
        odd = levels.first(clash)
        raise RulewoodError(
            f"{levels.place(odd)}: `{levels.texts[odd]}` lacks the `{first[0]}` that other cells "
            "have, so its size is unclear. Use one unit for the whole column, or take it as "
            f"categories with `--categorical {shell_word(levels.name)}`."
        )
    long = texts.str.contains(r"^[0-9]{19,}$")
    return bool(long.any()) and texts.filter(long).cast(pl.UInt64, strict=False).has_nulls()


def _missing_option(word: str) -> str:
    return option("missing_values", shell_word(word[:60]))
