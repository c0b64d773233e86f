"""Table files as typed frames."""

import sys
from collections.abc import Collection, Mapping
from typing import Any

import polars as pl

from rulewood.files import StrPath
from rulewood.notes import OnNote
from rulewood.table.columns import Table
from rulewood.table.frames import Wanted, frame_table
from rulewood.table.options import TableFile
from rulewood.tree.schema import Input


def read_table(path: StrPath, **options: Any) -> pl.DataFrame:
    """A clean CSV file as a typed frame."""
    source = sys.stdin.buffer.read() if path == "-" else str(path)
    return pl.read_csv(source, infer_schema_length=None, try_parse_dates=True)


def file_table(
    file: TableFile,
    wanted: Wanted,
    inputs: Mapping[str, Input],
    categorical: Collection[str],
    targets: Collection[str],
    on_note: OnNote,
) -> Table:
    """The wanted columns of a file."""
    return frame_table(read_table(file.path), None, wanted)
