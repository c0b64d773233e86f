"""Finding the row of column names, under any title, and noticing that a file has none."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rulewood.errors import RulewoodError, listing
from rulewood.notes import Note
from rulewood.table.cells.looks import cell_kind, commonest_kind
from rulewood.table.frames.from_any import checked_header
from rulewood.table.options import TableFile, option
from rulewood.table.sheet import no_rows, require_width

SAMPLE_ROWS = 100
_FIGURE = re.compile(r"[-+]?\d[\d.,/:% -]*")
_PLAIN_FIGURE = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_YEAR = re.compile(r"(19|20)\d\d")


class Header(NamedTuple):
    """The index of the last row above the cases, and a name or None for each column.

    A first column of row labels has the name "". `source` words where the names came from.
    """

    position: int
    names: tuple[str | None, ...]
    source: str
    notes: tuple[Note, ...] = ()
    spaced: bool = False

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(name for name in self.names if name is not None)


def find_header(rows: Sequence[Sequence[str | None]], file: TableFile) -> Header:
    """The header among a file's first rows, or the names that were given for it."""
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
    elif file.columns:
        used = [n for n, row in enumerate(cells) if filled[n]]
        index = next((n for n in used if len(cells[n]) > 1 or len(file.columns) < 3), used[0])
    else:
        index = _likeliest(cells, filled)
    row, notes = cells[index], []
    if file.header_row is None and any(filled[:index]):
        role = "first case" if file.columns else "header"
        said = f"took row {index + 1} of {file.name} as the {role}, under a title."
        notes.append(Note("title-rows", said))
    if file.columns:
        require_width(
            file, max(max(filled[index]) + 1, min(max(map(len, cells)), len(file.columns)))
        )
        is_header = file.header_row or tuple(filter(None, row)) == file.columns
        return Header(index - (not is_header), file.columns, "`--columns`", tuple(notes))
    shown = listing((f"`{cell[:30]}`" for cell in row if cell), 5)
    if file.header_row is None and _gives_the_size(row, cells[index + 1 :]):
        raise RulewoodError(
            f"{file.name} seems to have no header: row {index + 1} ({shown}) counts the rows and "
            f"columns below it. Name the columns with {option('columns', 'a,b,c')}, and say "
            f"`--header-row {index + 1}` so that they replace that row."
        )
    if file.header_row is None and _is_a_case(row, cells[index + 1 :]):
        raise RulewoodError(
            f"{file.name} seems to have no header: row {index + 1} ({shown}) looks like the rows "
            f"below it. Name the columns with {option('columns', 'a,b,c')} or, if that row does "
            f"hold their names, say `--header-row {index + 1}`."
        )
    names = [re.sub(r"\s*[\r\n]\s*", " ", cell) or None for cell in row]
    if not names[0] and any(0 in columns for columns in filled[index + 1 :]):
        names[0] = ""
    source = f"the header in row {index + 1}"
    checked_header((name or f"\0{n}" for n, name in enumerate(names)), f"{source} of {file.name}")
    return Header(index, tuple(names), source, tuple(notes))


def _gives_the_size(row: list[str], body: list[list[str]]) -> bool:
    """As `150,4,setosa,…` does. Its number of columns may leave out targets and row labels."""
    body = list(filter(any, body))
    if len(row) < 2 or not body or not all(re.fullmatch("[0-9]{1,9}", it) for it in row[:2]):
        return False
    height, width = int(row[0]), int(row[1])
    is_sample = len(body) > SAMPLE_ROWS // 2
    fits = height == len(body) or (is_sample and height > len(body))
    return (
        fits and 0 < width <= len(body[0]) <= width + 2 and "number" not in map(cell_kind, row[2:])
    )


def _has_figures_at_random(row: list[str]) -> bool:
    """Figures that name columns, such as ages, run in order or follow a column of labels."""
    figures = [float(cell) for cell in row if _PLAIN_FIGURE.fullmatch(cell)]
    in_order = figures in (sorted(set(figures)), sorted(set(figures), reverse=True))
    leading = _PLAIN_FIGURE.fullmatch(row[0]) and not _YEAR.fullmatch(row[0])
    return bool(leading) and 2 * len(figures) > len(row) and not in_order


def _is_a_case(row: list[str], body: list[list[str]]) -> bool:
    """Whether more speaks for a row being like those below it than against."""
    if len(row) > 2 and list(filter(None, row))[:3] == ["0", "1", "2"]:  # as pandas numbers them
        return False
    if 2 * body.count(row) <= len(body):  # a header may come again, but not so often
        body = [other for other in body if other != row]
    years, alike = sum(bool(_YEAR.fullmatch(cell)) for cell in row), 0
    for place, cell in enumerate(row):
        below = [other[place] for other in body if place < len(other) and other[place]]
        if not (own := cell_kind(cell)) or not below:
            continue
        if _YEAR.fullmatch(cell) and (years > 1 or not all(map(_YEAR.fullmatch, below))):
            continue
        if own == "text" and cell in below:
            alike += 1
            continue
        kind, share = commonest_kind(below)
        if kind == own != "text":
            alike += 2
        elif kind not in ("text", None) and share > 0.9:
            return _has_figures_at_random(row)  # or else a word above figures is a name
        elif 3 * len(set(below)) <= 2 * len(below):
            alike -= 1  # the other values recur
    return alike > 0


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
