"""Rows that are no cases. A label is never enough: figures must add up, or a cell must not fit."""

import re
from collections.abc import Collection, Iterable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulewood.table.cells.levels import distinct, spread, trimmed
from rulewood.table.cells.looks import cell_kind, commonest_kind
from rulewood.table.cells.notations import NUMBERS, narrowed
from rulewood.table.sheet import Batch

SUBTOTALS = ["Subtotal", "subtotal", "SUBTOTAL", "小计", "小計"]
CLOSING_ROWS = 20
_LABEL = re.compile(
    r"(?i)((grand |sub-? ?)?totals?( général| general)?|sum|summe|gesamt|totale|итого|всего|합계"
    r"|[合总總共小]\s*[计計]|总和|汇总|(?P<mean>average|mean|平均值?))\s*([:：]|[(（].*[)）])?"
)
_UNIT = re.compile(r"\D{1,20}|\D+[23][)）\]]")
_NO_VALUE = re.compile(r"[-–—=_]+|[(（\[].+[)）\]]")
_SAMPLE_ROWS = 50


def row_texts(cells: pl.DataFrame, index: int) -> tuple[str, ...]:
    """One row's cells as text without outer spaces."""
    return tuple("" if cell is None else str(cell).strip() for cell in cells.row(index))


def starts_with_units(cells: pl.DataFrame, missing: Collection[str]) -> bool:
    """Whether the first row has words above figures, and else only dashes or brackets."""
    row = row_texts(cells, 0) if cells.height > 2 else ()
    filled = {place: cell for place, cell in enumerate(row) if cell}
    if len(filled) < 2 or not all(map(_UNIT.fullmatch, filled.values())):
        return False
    units = False
    for place, cell in filled.items():
        below = _texts(cells.to_series(place)[1:_SAMPLE_ROWS])
        is_unit = cell_kind(cell) == "text" and cell not in missing and _are_figures(below)
        if cell in below or not (is_unit or _NO_VALUE.fullmatch(cell)):
            return False
        units |= is_unit
    return units


def closing_rows(batch: Batch, widths: NDArray[np.int64]) -> tuple[int, list[int]]:
    """Where the footnotes start, and which of the rows above them may be totals."""
    cells, end, suspects = batch.cells, len(batch.rows), list[int]()
    for index in range(end - 1, max(0, end - CLOSING_ROWS), -1):
        first, *others = row_texts(cells, index)
        if label(cells, index) or (not suspects and _outgrows(cells, index)):
            suspects.insert(0, index)
        elif any(others) or re.match(r"[-+.]?\d", first):
            break
        elif cell_kind(first) and cells.width > 2:
            apart = batch.rows[index] > batch.rows[index - 1] + 1
            prose = widths[index] == 1 and re.search(r"\W", first)
            if apart or prose or label(cells, index - 1) or not any(row_texts(cells, index - 1)):
                end = index
    return end, suspects


def label(cells: pl.DataFrame, index: int) -> tuple[int, re.Match[str]] | None:
    """The column in which a row says `Total`, and the match, if that is the row's only word."""
    words = _words(cells, index)
    found = _LABEL.fullmatch(words[0][1]) if len(words) == 1 else None
    return (words[0][0], found) if found else None


def proved_totals(parts: Iterable[tuple[Batch, list[int]]]) -> set[int]:
    """The numbers of the suspect rows that total all rows above, or those since the last total."""
    proved = set()
    whole = group = np.zeros(1)
    for batch, suspects in parts:
        numbers, start = np.stack([_readings(column) for column in batch.cells], axis=1), 0
        for index in [*suspects, None]:
            span = numbers[..., start:index]
            counted = [np.nan_to_num(span, posinf=0, neginf=0), ~np.isnan(span), np.abs(span) > 0]
            tally = np.stack([values.sum(axis=-1) for values in counted])
            whole, group, start = whole + tally, group + tally, index or 0
            if index is not None and _is_total(batch.cells, index, numbers, (whole, group)):
                proved.add(int(batch.rows[index]))
                group, start = 0 * group, index + 1
    return proved


def _is_total(
    cells: pl.DataFrame,
    index: int,
    numbers: NDArray[np.float64],
    tallies: Iterable[NDArray[np.float64]],
) -> bool:
    labelled = label(cells, index)
    for place, word in _words(cells, index):
        column = cells.to_series(place)
        if labelled and _are_figures(_texts(column[: min(index, _SAMPLE_ROWS)])):
            return True  # no case could have this word
        if word not in SUBTOTALS and (column == column[index]).sum() > 1:
            return False
    row = numbers[..., index]
    for sums, counts, nonzero in tallies:
        absent = np.isnan(row) | (counts == 0)
        fits = np.isclose(row, sums, rtol=1e-3)
        telling = fits & (row != 0) & ~np.isin(row - counts, (0, 1))  # the ids 1, 2, 3 add up too
        if labelled and labelled[1]["mean"]:
            means = sums / np.maximum(counts, 1)
            fits = np.any([np.isclose(row, means.round(places)) for places in range(1, 7)], axis=0)
            telling = fits & ((counts >= 5) | (row % 1 > 0))  # 60 may be a grade between 80 and 40
        elif not labelled:
            telling &= nonzero >= 4
        elif (telling & (nonzero >= 2) & (row > counts)).any():
            return True  # its other figures may be rates
        if ((fits | absent).all(axis=1) & telling.any(axis=1)).any():
            return True
    return False


def _outgrows(cells: pl.DataFrame, index: int) -> bool:
    """Whether a row without a known label has a gap, and figures above all those just before."""
    row = row_texts(cells, index)
    if all(row) or len(_words(cells, index)) > 1:
        return False
    recent = cells[max(0, index - _SAMPLE_ROWS) : index + 1]
    figures = (
        _readings(c) for c, cell in zip(recent, row, strict=True) if cell_kind(cell) == "number"
    )
    largest = ((it[:, -1] > np.fmax.reduce(it[:, :-1], axis=1)).any() for it in figures)
    return next(largest, False) and all(largest)


def _words(cells: pl.DataFrame, index: int) -> list[tuple[int, str]]:
    return [
        (n, cell)
        for n, cell in enumerate(row_texts(cells, index))
        if re.search(r"[^\W\d_元]", cell) and cell_kind(cell) == "text"
    ]


def _texts(cells: pl.Series) -> list[str]:
    return [str(cell).strip() for cell in cells.drop_nulls()]


def _are_figures(texts: list[str]) -> bool:
    kind, share = commonest_kind(texts)
    return kind in ("number", "date") and share > 0.5


def _readings(cells: pl.Series) -> NDArray[np.float64]:
    """A column's numbers with either decimal mark, and NaN for its other cells."""
    if cells.dtype != pl.String:
        return np.stack([cells.cast(pl.Float64).to_numpy()] * 2)
    texts = distinct(cells)
    readings = NUMBERS.readings(narrowed(trimmed(texts))).values()
    return np.stack([spread(cells, texts, numbers).to_numpy() for numbers in readings])
