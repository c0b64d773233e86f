"""Rows of a table that are no cases: units under the header, totals and footnotes."""

import re
from math import isclose

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulewood.table.notations import NUMBERS, markers, narrowed, recognised

SUBTOTALS = ["Subtotal", "subtotal", "SUBTOTAL", "小计", "小計"]
CLOSING_ROWS = 20
_TOTALS = (
    r"(?i)^\s*((grand |sub-? ?)?totals?( général| general)?|sum|average|summe|gesamt|totale"
    r"|[合总總共小]\s*[计計]|总和|汇总|平均值?|итого|всего|합계)\s*([:：]|[(（].*[)）])?\s*$"
)
_ALSO_VALUES = re.compile("total|sum|(?i:average)|平均")  # as in `good`, `average`, `poor`
_FIGURES = r"^[\W\d_]*$"
_UNIT = re.compile(r"\D{1,20}|\D+[23][)）\]]")
_NO_VALUE = re.compile(r"[-–—=_]+|[(（\[].+[)）\]]")
_SAMPLE_ROWS = 50
_MANY_ROWS = 1000  # among which a value would have come before; and they may be only a last batch


def row_texts(cells: pl.DataFrame, index: int) -> tuple[str, ...]:
    """One row's cells as text without outer spaces."""
    return tuple("" if cell is None else str(cell).strip() for cell in cells.row(index))


def starts_with_units(cells: pl.DataFrame) -> bool:
    """Whether the first row has only units above figures, dashes, and remarks in brackets."""
    row = row_texts(cells, 0) if cells.height > 2 else ()
    filled = {place: cell for place, cell in enumerate(row) if cell}
    if len(filled) < 2 or not all(map(_UNIT.fullmatch, filled.values())):
        return False
    over_figures = False
    for place, cell in filled.items():
        below = cells.to_series(place)[1:_SAMPLE_ROWS].cast(pl.String).str.strip_chars()
        figures = _is_figures(below)
        is_unit = figures and not markers(pl.Series([cell]))[0]
        if (below == cell).any() or not (is_unit or _NO_VALUE.fullmatch(cell)):
            return False
        over_figures |= figures
    return over_figures


def totals_label(cells: pl.DataFrame, index: int) -> str | None:
    """The column in which a row says `Total`, if the rest of the row is figures or empty."""
    row = pl.Series(row_texts(cells, index), dtype=pl.String)
    words = (~row.str.contains(_FIGURES)).arg_true()
    if len(words) == 1 and row.str.contains(_TOTALS)[words[0]]:
        return str(cells.columns[words[0]])
    return None


def body_height(cells: pl.DataFrame, rows: NDArray[np.int64], widths: NDArray[np.int64]) -> int:
    """The height without the totals and the footnotes that close the table."""
    height = cells.height
    for index in range(height - 1, max(0, height - CLOSING_ROWS), -1):
        first, *others = row_texts(cells, index)
        if not any(others) and not re.match(r"[-+.]?\d", first):
            apart = rows[index] > rows[index - 1] + 1 or widths[index] == 1
            blank_above = not any(row_texts(cells, index - 1))
            if first and (apart or blank_above) and cells.width > 2:
                height = index
            if not first or not totals_label(cells, index):
                continue
        name = totals_label(cells, index)
        if name is None or _is_a_value(cells, index, name):
            break
        height = index
    return height


def _is_a_value(cells: pl.DataFrame, index: int, name: str) -> bool:
    """Whether a label comes again or, being an everyday word, has no support from the figures."""
    label = cells[index, name]
    if (cells[name] == label).sum() > 1:
        return True
    if not _ALSO_VALUES.fullmatch(label.strip()) or totals_label(cells, index - 1):
        return False
    if index > _MANY_ROWS or _is_figures(cells[name][: min(index, _SAMPLE_ROWS)]):
        return False
    return not any(map(_ends_in_summary, cells[: index + 1]))


def _is_figures(cells: pl.Series) -> bool:
    filled = narrowed(cells.drop_nulls().str.strip_chars())
    return 2 * recognised(NUMBERS.readings(filled)).sum() > len(filled)


def _ends_in_summary(cells: pl.Series) -> bool:
    """Whether the last cell is the sum or, near enough, the mean of the figures above it."""
    for numbers in NUMBERS.readings(narrowed(cells.cast(pl.String).str.strip_chars())).values():
        last, above = numbers[-1], numbers[:-1].drop_nulls()
        if last is not None and above.n_unique() > 1:
            total = float(above.sum())
            if any(isclose(last, it, rel_tol=0.005) for it in (total, total / len(above))):
                return True
    return False
