"""Cells that have two meanings, whatever the notation: mixed units, and years of two digits."""

import re
from collections import defaultdict

import polars as pl

from rulewood.errors import RulewoodError
from rulewood.notes import Note, OnNote
from rulewood.table.cells.levels import Levels
from rulewood.table.cells.notations import has_short_year
from rulewood.table.options import option, shell_word
from rulewood.table.sheet import Sheet, columns_called, no_column

UNIT = r"[%\p{Sc}元]"
_BIRTH = re.compile(r"(?i)birth|born|geburt|naissance|(?<![a-z])dob(?![a-z])|出生|生日")


class Units:
    """For each column of a file, a cell in each unit seen so far; that of a bare number is ""."""

    def __init__(self, sheet: Sheet, on_note: OnNote) -> None:
        self._sheet, self._on_note = sheet, on_note
        self._seen: defaultdict[str, dict[str, str]] = defaultdict(dict)
        self.ignored = set[str]()
        for name in sheet.file.ignore_units:
            if not (found := columns_called(name, sheet)):
                raise no_column(name, "--ignore-units", sheet)
            self.ignored.update(found)

    def has_percent(self, name: str) -> bool:
        return "%" in self._seen[name]

    def add_bare(self, cells: pl.Series, numbers: pl.Series) -> None:
        """Record cells that are known to have no unit."""
        if not self._seen[cells.name] and len(rows := self._telling(numbers).arg_true()):
            self._seen[cells.name][""] = cells[rows[0]]

    def require_one(self, levels: Levels, texts: pl.Series, numbers: pl.Series) -> None:
        """Refuse `5%` beside `5` or `0.5`, and `$` beside `¥`."""
        seen = self._seen[levels.name]
        units = texts.str.extract(UNIT, 0).replace(["￥", "元"], "¥").fill_null("")
        telling = numbers.is_not_null() & ((units != "") | self._telling(numbers))
        for level in (telling & units.set(~telling, None).is_first_distinct()).arg_true():
            unit = units[level]
            for other, cell in seen.items():
                if unit != other and ("" not in (unit, other) or "%" in (unit, other)):
                    raise RulewoodError(
                        f"{levels.place(level)}: `{levels.texts[level]}` is not in the unit of "
                        f"`{cell}`, so its size is unclear. Use one unit for the whole column or, "
                        "if the figures compare as they are, drop the signs with "
                        f"{option('ignore_units', shell_word(levels.name))}."
                    )
            seen.setdefault(unit, levels.texts[level])
        if "%" in seen and len(shares := ((units == "") & (numbers != 0)).arg_true()):
            said = (
                f"{levels.place(shares[0])}: beside `{seen['%']}`, read `{levels.texts[shares[0]]}`"
                f" as {numbers[shares[0]] * 100:g}%, as a spreadsheet does. If the figures compare "
                f"as they are, say {option('ignore_units', shell_word(levels.name))}."
            )
            self._on_note(Note("bare-share", said, important=True, details=levels.name))

    def _telling(self, numbers: pl.Series) -> pl.Series:
        """Zero is the same in any unit, and a workbook holds a cell that shows 5% as 0.05."""
        return numbers.abs() >= 1 if self._sheet.saved else numbers != 0


def with_centuries(
    levels: Levels, texts: pl.Series, dates: pl.Series, latest: int | None
) -> pl.Series:
    """Dates whose short years end at `latest`. Without it, a year that is in doubt is refused."""
    short = has_short_year(texts) & dates.is_not_null()
    if not short.any():
        return dates
    years = dates.dt.year()
    if latest is not None:
        shifts = ((latest - years) // 100 * 100 * short).cast(pl.String) + "y"
        return dates.dt.offset_by(shifts)
    doubtful = short & (years >= (2020 if _BIRTH.search(levels.name) else 2030))
    if doubtful.any():
        odd = levels.first(doubtful)
        raise RulewoodError(
            f"{levels.place(odd)}: `{levels.texts[odd]}` is ambiguous: its year could be "
            f"{years[odd] - 100} or {years[odd]}. Write the years in full, or give the latest "
            f"that two digits can mean with {option('latest_year', 'YEAR')}."
        )
    return dates
