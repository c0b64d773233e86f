"""What is said of a column in which some cells do not fit the type of the others."""

import polars as pl

from rulewood.errors import RulewoodError, counted
from rulewood.notes import Note, OnNote
from rulewood.table.cells.levels import Levels
from rulewood.table.cells.missing import missing_option
from rulewood.table.cells.notations import narrowed
from rulewood.table.cells.numbers import SERIAL_DATES
from rulewood.table.options import shell_word
from rulewood.tree.values import Kind

_WITH_UNIT = r"^[-+]?[0-9][0-9.,]* ?([^0-9\s.,+-][^0-9]{0,5})$"
_FEW = 12
_SAMPLE = 200


class WrongType(RulewoodError):
    """A cell is not of the type that the rules expect."""


def wrong_type(levels: Levels, odd: int, kind: Kind) -> RulewoodError:
    """The refusal of a level that is not what the rules expect."""
    text, place = levels.texts[odd], levels.place(odd)
    if kind == "date" and pl.Series([text]).cast(float, strict=False).is_between(*SERIAL_DATES)[0]:
        return RulewoodError(
            f"{place}: the rules expect a date, but `{text}` looks like a spreadsheet's serial "
            "number for one. Format the column as dates, and save it again."
        )
    wanted = {"boolean": "true or false", "date": "a date such as 2024-01-31"}
    return WrongType(
        f"{place}: the rules expect {wanted.get(kind, 'a number')}, but the cell holds "
        f"`{text[:60]}`. Correct it, or take it as missing with {missing_option(text)}."
    )


def require_categories(
    kind: Kind, levels: Levels, known: pl.Series, words: pl.Series, on_note: OnNote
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
            f"took column `{levels.name}` as text: it has {kind}s, but also "
            f"{counted(word_rows, 'cell')} such as `{word}`."
        )
        on_note(Note("mixed-column", said, important=codes, details=levels.name))
        return
    more = f" (nor are {counted(word_rows - 1, 'more cell')})" if word_rows > 2 else ""
    name = shell_word(levels.name)
    raise RulewoodError(
        f"{levels.place(odd)}: `{word}` is not a {kind}{more}, but "
        f"{counted(value_rows, 'other cell is', 'other cells are')}. Correct it, take it as "
        f"missing with {missing_option(word)}, take the column as categories with "
        f"`--categorical {name}`, or leave it out with `--ignore {name}`."
    )


def note_units(levels: Levels, on_note: OnNote) -> None:
    """Many different `12 kg` or `3万` are most likely not meant as categories."""
    if len(levels.texts) <= _FEW:
        return
    units = narrowed(levels.texts[:_SAMPLE]).str.extract(_WITH_UNIT)
    if 2 * units.count() > len(units) and units.drop_nulls().n_unique() <= 3:
        odd = levels.first(units.is_not_null())
        said = (
            f"{levels.place(odd)}: `{levels.texts[odd]}` is not a number, so the column is "
            f"taken as {len(levels.texts):,} categories. Move the unit to the header, or "
            f"confirm it with `--categorical {shell_word(levels.name)}`."
        )
        on_note(Note("unit-in-cells", said, important=True, details=levels.name))
