"""Parquet, whose columns have their own types."""

import io
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

import numpy as np
import polars as pl

from rulewood.errors import RulewoodError
from rulewood.table.formats.file_bytes import opened
from rulewood.table.options import TableFile
from rulewood.table.sheet import FAILURES, Batch, Sheet, cause, no_rows, typed_sheet

BATCH_CELLS = 1 << 21


def parquet_sheet(file: TableFile, wanted: Callable[[str], bool] | None = None) -> Sheet:
    """Open a Parquet file. If only some columns are wanted, the others are never read."""

    def part(query: pl.Expr, start: int = 0, length: int | None = None) -> pl.DataFrame:
        with opened(file) as stream:
            stream.seek(0)
            source = getattr(stream, "_file", stream)  # what a pipe's copy is kept in
            try:
                return pl.scan_parquet(source).slice(start, length).select(query).collect()
            except (*FAILURES, io.UnsupportedOperation) as error:
                raise RulewoodError(
                    f"{file.name} cannot be read as Parquet: {cause(error)}. "
                    "It may be cut short; export it again."
                ) from None

    names = part(pl.all(), 0, 0).columns
    height = part(pl.len()).item()
    if not height or not names:
        raise no_rows(file, has_header=bool(names))

    def batches() -> Iterator[Batch]:
        read = [at for at, it in enumerate(names) if not wanted or file.columns or wanted(it)]
        read = read or [0]
        step = max(BATCH_CELLS * (4 if wanted else 1) // len(read), 1000)
        first = step // 16 if wanted else step  # which is read again to learn a column's type
        for start, end in pairwise([0, *range(first, height, step), height]):
            cells = part(pl.nth(read), start, end - start)
            yield Batch(cells, np.arange(start + 1, end + 1), end / height)

    return typed_sheet(file, names, batches, narrowed=partial(parquet_sheet, file))
