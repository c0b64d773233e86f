"""Writing tables: by extension, whole or not at all, and with text staying text."""

import io
import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO

import polars as pl

from rulewood.errors import RulewoodError, require_choice
from rulewood.files import StrPath, replacing
from rulewood.notes import Note, OnNote, notifier
from rulewood.table.options import FORMATS, format_of
from rulewood.table.sheet import FAILURES, cause

# What a spreadsheet would calculate. A signed number or a lone sign is harmless.
_FORMULA = r"^\s*([=@]|[-+].*[^\d\s.,%+-])"
_NUMERAL = r"^\s*[-+][\d.,]+[eE][-+]?\d+\s*$"


def output_format(path: StrPath | None, asked: str | None = None) -> str:
    """The format to write: as asked, or by extension, or CSV where there is none."""
    if asked is not None:
        require_choice("format", asked, FORMATS)
        return asked
    name = "" if path is None else os.fspath(path)
    form = "csv" if Path(name).suffix.lower() in ("", ".txt") else format_of(name)
    if form is None:
        raise RulewoodError(
            f"cannot tell from its name how to write {name}. "
            f"End it in one of {', '.join('.' + known for known in FORMATS)}."
        )
    return form


def write_table(
    frames: pl.DataFrame | Iterable[pl.DataFrame],
    path: StrPath | None = None,
    *,
    format: str | None = None,
    escape_formulas: bool = False,
    on_note: OnNote | None = None,
) -> None:
    """Write a frame, or frames of one schema one after another, to a file or standard output.

    In xlsx, text is never a formula. CSV has no way to say so but to change the text, which is
    what `escape_formulas` does, with a leading apostrophe. Without it, such text gets a note.
    """
    form = output_format(path, format)
    rest = iter([frames] if isinstance(frames, pl.DataFrame) else frames)
    parts = chain([next(rest)], rest)  # most refusals come before the output is touched
    with _destination(path) as stream:
        if form == "parquet":
            _write_parquet(parts, stream)
        elif form == "xlsx":
            from rulewood.table.workbook_writing import write_workbook

            write_workbook(map(_flattened, parts), stream)
        elif form == "jsonl":
            for frame in parts:
                stream.write(_flattened(frame, nested=True).write_ndjson().encode())
        else:
            flat = map(_flattened, parts)
            guarded = map(escaped, flat) if escape_formulas else _noted(flat, notifier(on_note))
            for number, frame in enumerate(guarded):
                stream.write(_delimited(frame, "\t" if form == "tsv" else ",", number == 0))


def escaped(frame: pl.DataFrame) -> pl.DataFrame:
    """With an apostrophe before all text, names included, that a spreadsheet would calculate."""

    def guarded(cells: pl.Series) -> pl.Series:
        if cells.dtype != pl.String:
            return cells
        return ("'" + cells).zip_with(_formulas(cells), cells)

    names = guarded(pl.Series(frame.columns, dtype=pl.String))
    return pl.DataFrame([guarded(c).alias(name) for c, name in zip(frame, names, strict=True)])


def _formulas(cells: pl.Series) -> pl.Series:
    found = cells.str.contains(_FORMULA).fill_null(False)
    return found & ~cells.str.contains(_NUMERAL).fill_null(False) if found.any() else found


def _noted(frames: Iterator[pl.DataFrame], on_note: OnNote) -> Iterator[pl.DataFrame]:
    """The frames as they are, and a note on the first text that starts like a formula."""
    for frame in frames:
        yield frame
        for cells in frame:
            if cells.dtype == pl.String and (marked := cells.str.starts_with("=")).any():
                said = (
                    f"column `{cells.name}` holds `{cells.filter(marked)[0][:40]}`, which a "
                    "spreadsheet would take for a formula. To open the result in one, write .xlsx "
                    "or say `--escape-formulas`."
                )
                on_note(Note("formula", said, important=True))
                yield from frames
                return


@contextmanager
def _destination(path: StrPath | None) -> Iterator[IO[bytes]]:
    if path is not None and path != "-":
        with replacing(path) as stream:
            yield stream
    elif isinstance(sys.stdout.buffer, io.RawIOBase):  # under `python -u`; it may write only part
        with open(sys.stdout.fileno(), "wb", closefd=False) as stream:
            yield stream
    else:
        sys.stdout.flush()
        yield sys.stdout.buffer


def _delimited(frame: pl.DataFrame, separator: str, header: bool) -> memoryview:
    buffer = io.BytesIO()  # so that a full disk or a closed pipe is Python's error, not Polars'
    frame.write_csv(buffer, separator=separator, include_header=header)
    return buffer.getbuffer()


def _flattened(frame: pl.DataFrame, nested: bool = False) -> pl.DataFrame:
    """With text for what the format has no cell for: lists, structs, bytes and durations."""

    def flat(cells: pl.Series) -> pl.Series:
        if cells.dtype.is_nested() and not nested:
            as_json = json.JSONEncoder(ensure_ascii=False, default=str).encode
            texts = [None if value is None else as_json(value) for value in cells.to_list()]
            return pl.Series(cells.name, texts, pl.String)
        if cells.dtype == pl.Binary:
            return cells.bin.encode("hex")
        if cells.dtype == pl.Duration:
            return cells.dt.to_string()
        return cells.cast(pl.String) if cells.dtype in (pl.Categorical, pl.Enum) else cells

    return pl.DataFrame([flat(cells) for cells in frame])


def _write_parquet(frames: Iterator[pl.DataFrame], stream: IO[bytes]) -> None:
    """Polars cannot append to Parquet, so the frames wait on disk and are joined as a stream."""
    from shutil import copyfileobj
    from tempfile import TemporaryDirectory

    with TemporaryDirectory(prefix="rulewood-") as folder:
        parts, whole = [], Path(folder, "whole")
        try:
            for number, frame in enumerate(frames):
                parts.append(Path(folder, str(number)))
                frame.write_parquet(parts[-1], compression="lz4")
            pl.scan_parquet(parts, glob=False).sink_parquet(whole)
        except FAILURES as error:
            raise RulewoodError(
                f"cannot write Parquet: {cause(error)}. Its parts need room in the temporary "
                "folder (TMPDIR)."
            ) from None
        with whole.open("rb") as written:
            copyfileobj(written, stream)
