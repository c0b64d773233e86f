"""Excel workbooks, read whole by fastexcel."""

from collections.abc import Iterator
from typing import Any

import fastexcel
import numpy as np
import polars as pl
from attrs import evolve

from rulewood.errors import RulewoodError, did_you_mean, listing
from rulewood.notes import Note
from rulewood.table.grid import Grid, batches_of, named_columns
from rulewood.table.header import SAMPLE_ROWS, find_header
from rulewood.table.options import TableFile, option
from rulewood.table.sheet import Batch, Sheet, cause, no_rows
from rulewood.table.source import first_bytes
from rulewood.table.workbook_gaps import gap_notes
from rulewood.tree.values import EXACT_INTEGERS


def workbook_sheet(file: TableFile) -> Sheet:
    """Open one sheet. A column of numbers, dates or booleans alone has that type."""
    content = first_bytes(file)
    try:
        book = fastexcel.read_excel(content)
        title, texts = _chosen(book, file)
        # Its text of a number is rounded, and only cells that are not text convert to booleans.
        numbers, typed = _load(book, title, "float"), _load(book, title, "boolean")
    except (fastexcel.FastExcelError, pl.exceptions.PolarsError) as error:
        raise RulewoodError(
            f"{file.name} cannot be read as a workbook: {cause(error)}. Save it again as .xlsx, "
            "without a password."
        ) from None
    columns = zip(texts.get_columns(), numbers.get_columns(), typed.get_columns(), strict=True)
    natives = [_native_numbers(*three) for three in columns]
    texts = pl.DataFrame(map(_exact_text, texts.get_columns(), natives))
    header = find_header(texts.head(SAMPLE_ROWS + (file.header_row or 0)).rows(), file)
    names = named_columns(header, file)
    rows = np.arange(header.position + 1, texts.height) + 1
    used = texts[header.position + 1 :].select(pl.any_horizontal(pl.all().str.contains(r"\S")))
    widths = used.to_series().fill_null(False).to_numpy() * texts.width
    (batch,) = batches_of([Grid(texts[header.position + 1 :], rows, widths)], header, file)
    named = [native for native, name in zip(natives, header.names, strict=True) if name]
    cells = [
        _typed(text, native.gather(batch.rows - 1), file)
        for text, native in zip(batch.cells.get_columns(), named, strict=True)
    ]
    gaps = gap_notes(content, title, file.name, header.position + 1)
    notes = (*_choice(book, title, file), *batch.notes, *gaps)
    batch = evolve(batch, cells=pl.DataFrame(cells), notes=notes)

    def batches() -> Iterator[Batch]:
        yield batch

    return Sheet(file, names, batches)


def _load(book: Any, title: str, dtype: str) -> pl.DataFrame:
    return pl.DataFrame(book.load_sheet(title, header_row=None, skip_rows=0, dtypes=dtype))


def _chosen(book: Any, file: TableFile) -> tuple[str, pl.DataFrame]:
    titles, asked = book.sheet_names, str(file.sheet)
    if file.sheet is None:
        return _first_table(book, file)
    numbered = {str(number): title for number, title in enumerate(titles, 1)}
    by_name = asked in titles and isinstance(file.sheet, str)
    title = asked if by_name else numbered.get(asked, asked)
    if title not in titles:
        raise RulewoodError(
            f"{file.name} has no sheet `{asked}`.{did_you_mean(asked, titles)} "
            f"Its sheets are: {listing(titles)}."
        )
    return title, _load(book, title, "string")


def _first_table(book: Any, file: TableFile) -> tuple[str, pl.DataFrame]:
    """The first visible sheet that is more than a cover, or else the fullest."""
    slim = []
    for title in book.sheet_names:
        sheet = book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
        if sheet.visible == "visible" and sheet.width:
            cells = pl.DataFrame(sheet)
            counts = [column.count() for column in cells]
            if sum(count > 1 for count in counts) > 1:
                return title, cells
            slim.append((sum(counts), title, cells))
    if not slim:
        raise no_rows(file)
    return max(slim, key=lambda found: found[0])[1:]


def _choice(book: Any, title: str, file: TableFile) -> tuple[Note, ...]:
    others = [other for other in book.sheet_names if other != title]
    if file.sheet is not None or not others:
        return ()
    said = f"read sheet `{title}` of {file.name}. For {listing(others)}, say "
    return (Note("sheet", f"{said}{option('sheet', 'NAME')}."),)


def _native_numbers(text: pl.Series, number: pl.Series, typed: pl.Series) -> pl.Series:
    """The cells that the workbook holds as numbers; null elsewhere."""
    return number.set(typed.is_null() | text.is_in(["true", "false"]).fill_null(False), None)


def _exact_text(text: pl.Series, native: pl.Series) -> pl.Series:
    exact = native.cast(pl.String).str.strip_suffix(".0")
    return exact.zip_with(native.is_not_null(), text.str.strip_suffix(" 00:00:00")).alias(text.name)


def _typed(text: pl.Series, native: pl.Series, file: TableFile) -> pl.Series:
    if text.null_count() == len(text):
        return text
    if native.null_count() == text.null_count():
        whole = ((native == native.floor()) & (native.abs() <= EXACT_INTEGERS)).all()
        return (native.cast(pl.Int64) if whole else native).alias(text.name)
    if native.null_count() < len(native):
        # Beside text, a number is spelt so that its fraction cannot pass for thousands.
        spelt = text.str.replace(r"^(-?[1-9]\d{0,2}\.\d{3})$", "${1}0")
        if file.decimal == "comma":
            spelt = spelt.str.replace(".", ",", literal=True)
        return spelt.zip_with(native.is_not_null(), text)
    if text.is_in(["true", "false"]).all():
        return text == "true"
    if text.str.contains(r"^\d{4}-\d\d-\d\d$").all():
        dates = text.str.to_date("%Y-%m-%d", strict=False)
        return dates if dates.null_count() == text.null_count() else text
    return text
