"""Finding the row of column names, under any title that stands above it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rulewood.errors import RulewoodError
from rulewood.table.options import TableFile, option
from rulewood.table.sheet import no_rows

Row = Sequence[str | None]
SAMPLE_ROWS = 100
_FIGURE = re.compile(r"[-+]?\d[\d.,/:% -]*")


class Header(NamedTuple):
    """The row's index, a name or nothing for each of its cells, and whether a title is above."""

    position: int
    names: tuple[str, ...]
    titled: bool


def find_header(rows: Sequence[Row], file: TableFile) -> Header:
    """The header among a file's first rows."""
    cells = [[(cell or "").strip() for cell in row] for row in rows]
    filled = [{column for column, cell in enumerate(row) if cell} for row in cells]
    if file.header_row is not None:
        index = file.header_row - 1
        if index >= len(rows) or not filled[index]:
            raise RulewoodError(
                f"row {index + 1} of {file.name} is empty, so it cannot be the header. "
                f"Correct {option('header_row', str(index + 1))}."
            )
    elif not any(filled):
        raise no_rows(file)
    else:
        index = _likeliest(cells, filled)
    names = tuple(re.sub(r"\s*[\r\n]\s*", " ", cell) for cell in cells[index])
    return Header(index, names, any(filled[:index]))


def _likeliest(cells: list[list[str]], filled: list[set[int]]) -> int:
    """The first row that names every column in use, if what is above cannot be the header."""
    used = [index for index, columns in enumerate(filled) if columns]
    covering, below = used[-1], set[int]()
    for index in reversed(used):
        if below <= filled[index]:
            covering = index
        below |= filled[index]
    if covering == used[0] or _stands_under_title(covering, cells, filled):
        return covering
    # Some row is at fault. Pass over lone titles, so that the refusal speaks of the right header.
    wide = next((index for index in used[:-1] if len(filled[index]) > 1), used[0])
    titled = wide != used[0] and _is_lone(used[used.index(wide) - 1], wide, cells, filled)
    return wide if titled and _is_wordy(cells[wide]) else used[0]


def _is_lone(title: int, header: int, cells: list[list[str]], filled: list[set[int]]) -> bool:
    """Whether a row of one cell is a title, and not a header of two with a name left out."""
    return len(filled[header]) > 2 or len(cells[title]) == 1 or header > title + 1


def _stands_under_title(index: int, cells: list[list[str]], filled: list[set[int]]) -> bool:
    body = [row for row in range(index + 1, len(cells)) if filled[row]]
    above = [row for row in range(index) if filled[row]]
    if not body or not _is_wordy(cells[index]):
        return False
    widest = max(len(filled[row]) for row in above)
    as_wide = sum(len(cells[row]) > max(filled[index]) for row in body)
    if widest >= len(filled[index]) or 2 * as_wide < len(body):
        return False
    for column in filled[index]:  # a word above figures is a name, unless a name came before it
        if not _FIGURE.fullmatch(cells[index][column]):
            values = [cells[row][column] for row in body if column in filled[row]]
            figures = sum(bool(_FIGURE.fullmatch(value)) for value in values)
            if 2 * figures > len(values) and _is_plain_title(above, index, filled):
                return True
    if any(cells[row][c] == cells[index][c] for row in body for c in filled[index] & filled[row]):
        return False  # its cells come again, as values do
    return not filled[index - 1] or (widest == 1 and _is_lone(above[-1], index, cells, filled))


def _is_plain_title(above: list[int], index: int, filled: list[set[int]]) -> bool:
    """Whether the rows above are too sparse, or too far away, to be a header with gaps."""
    sparse = all(len(filled[row]) <= max(2, len(filled[index]) * 2 // 3) for row in above)
    return sparse or not filled[index - 1]


def _is_wordy(row: list[str]) -> bool:
    """Whether a row could be names: some words, and no figures but years or dates."""
    figures = [cell for cell in row if _FIGURE.fullmatch(cell)]
    dated = all(re.search(r"(?<![\d.,])(19|20)\d\d(?!\d)", cell) for cell in figures)
    return dated and len(figures) < sum(map(bool, row))
