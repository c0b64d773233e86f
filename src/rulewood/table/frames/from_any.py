"""Data in memory, of every kind, as names and columns that are converted on demand."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from rulewood.errors import RulewoodError, counted
from rulewood.kernels import in_parallel
from rulewood.table.columns import MOST_COLUMNS, Column, Place, Table, frame_place
from rulewood.table.forking import require_polars_threads
from rulewood.table.frames.from_pandas import pandas_cells, pandas_column, pandas_place
from rulewood.table.frames.from_python import array_column, cells_column

Wanted = Callable[[str], bool]
_PARALLEL_ROWS = 1_000_000
_KINDS_OF_DATA = (
    "Pass a pandas, Polars or PyArrow table, a dict of columns, a list of dicts or a path; "
    "or a list of lists or a NumPy array, with `columns=`."
)


def frame_table(data: Any, columns: Iterable[Any] | None, wanted: Wanted) -> Table:
    """The wanted columns of data in memory. `columns` names those of data that has no names."""
    if _is(data, "pandas", "DataFrame"):
        cells = pandas_cells(data)
        return _table(data.columns.tolist(), cells, len(data), wanted, pandas_place(data.index))
    if _is(data, "polars", "DataFrame"):
        return _table(data.columns, data.get_columns(), data.height, wanted)
    if _is(data, "polars", "LazyFrame"):
        return _lazy_table(data, wanted)
    if _is(data, "pyarrow", "Table", "RecordBatch"):
        return _table(data.column_names, data.columns, data.num_rows, wanted)
    if _is(data, "duckdb", "DuckDBPyRelation") or _is(data, "pyspark.sql", "DataFrame"):
        raise RulewoodError(
            "this needs the rows themselves, so it cannot run in DuckDB or Spark. "
            "Fetch them first, with `.pl()` or `.toArrow()`."
        )
    if isinstance(data, Mapping):
        return _table(list(data), list(data.values()), _common_length(data), wanted)
    if isinstance(data, np.ndarray) and data.dtype.names and data.ndim == 1:
        return _table(data.dtype.names, [data[n] for n in data.dtype.names], len(data), wanted)
    if isinstance(data, np.ndarray) and data.ndim == 2:
        array = np.asarray(data) if isinstance(data, np.matrix) else data
        return _table(_given_names(columns, data.shape[1]), list(array.T), len(data), wanted)
    if isinstance(data, Iterable) and not isinstance(data, bytes) and _has_items(data):
        return _rows_table(list(data), columns, wanted)
    raise RulewoodError(f"{type(data).__name__} is not a table. {_KINDS_OF_DATA}")


def column_of(name: str, cells: Any, place: Place = frame_place) -> Column:
    """One column, from a list, an array or any library's series."""
    if isinstance(cells, np.ndarray):
        if cells.ndim != 1:
            raise RulewoodError(f"column `{name}` has shape {cells.shape}; it must be flat.")
        return array_column(name, cells, place)
    if _is(cells, "pandas", "Series", "Index") or _is(
        cells, "pandas.api.extensions", "ExtensionArray"
    ):
        return pandas_column(name, cells, place)
    if _is(cells, "polars", "Series"):
        from rulewood.table.frames.from_polars import polars_column

        return polars_column(name, cells, place)
    if _is(cells, "pyarrow", "Array", "ChunkedArray"):
        from rulewood.table.frames.from_polars import arrow_column

        return arrow_column(name, cells, place)
    return cells_column(name, cells if isinstance(cells, list | tuple) else list(cells), place)


def _is(value: object, module: str, *types: str) -> bool:
    """`isinstance`, without importing a library that the caller has not."""
    library = sys.modules.get(module)
    return library is not None and any(isinstance(value, getattr(library, t)) for t in types)


def _has_items(value: Any) -> bool:
    """False for NumPy's scalars, which pass for collections."""
    return not hasattr(value, "ndim") or value.ndim > 0


def checked_names(labels: Iterable[Any], owner: str = "the data") -> tuple[str, ...]:
    """Column names as text, each once and not too many."""
    names = tuple(map(str, labels))
    if len(names) > MOST_COLUMNS:
        raise RulewoodError(
            f"{owner} has {len(names):,} columns, and the limit is {MOST_COLUMNS:,}. "
            "Keep those that matter, with one row for each case."
        )
    if len(set(names)) < len(names):
        twice = Counter(names).most_common(1)[0][0]
        first, second, *_ = (place for place, name in enumerate(names, 1) if name == twice)
        raise RulewoodError(
            f"{owner} has a duplicate column name: columns {first} and {second} are both called "
            f"`{twice}`. Rename or remove one."
        )
    return names


def checked_header(labels: Iterable[Any], owner: str) -> tuple[str, ...]:
    """The column names of a file, whose cells are typed by Polars."""
    names = checked_names(labels, owner)
    for name in names:
        if name.startswith("^") and name.endswith("$"):
            raise RulewoodError(
                f"{owner} has a column `{name}`, and Polars takes a name between ^ and $ as a "
                "pattern. Rename the column."
            )
    return names


def _table(
    labels: Iterable[Any],
    cells: Sequence[Any],
    height: int,
    wanted: Wanted,
    place: Place = frame_place,
) -> Table:
    names = checked_names(labels)
    chosen = [pair for pair in zip(names, cells, strict=True) if wanted(pair[0])]
    is_long = height >= _PARALLEL_ROWS and sum(not _holds_numbers(it) for _, it in chosen) > 1
    threads = 0 if is_long else 1
    columns = in_parallel(lambda pair: column_of(pair[0], pair[1], place), chosen, threads)
    return Table({column.name: column for column in columns}, height, names, place)


def _holds_numbers(cells: object) -> bool:
    """Whether a column is an array that is used as it is."""
    return isinstance(cells, np.ndarray) and cells.dtype.kind in "fiu"


def _lazy_table(lazy: Any, wanted: Wanted) -> Table:
    import polars as pl

    require_polars_threads()
    try:
        names = lazy.collect_schema().names()
        positions = [position for position, name in enumerate(names) if wanted(name)]
        frame = lazy.select(pl.nth(positions or [0])).collect() if names else pl.DataFrame()
    except (pl.exceptions.PolarsError, OSError) as error:
        raise RulewoodError(f"the lazy frame cannot be collected: {error}") from None
    return _table(names, [frame.get_column(n, default=None) for n in names], frame.height, wanted)


def _common_length(data: Mapping[Any, Any]) -> int:
    lengths: dict[int, object] = {}
    for name, cells in data.items():
        listed = hasattr(cells, "__len__") and _has_items(cells)
        if not listed or isinstance(cells, str | bytes | Mapping | set | frozenset):
            raise RulewoodError(
                f"column `{name}` must be a list of values, not {type(cells).__name__}. "
                "For a single row, pass `[row]` or use `predict_one`."
            )
        lengths.setdefault(len(cells), name)
    if len(lengths) > 1:
        sizes = [f"`{name}` has {counted(length, 'value')}" for length, name in lengths.items()]
        raise RulewoodError(f"the columns differ in length: {sizes[0]}, but {sizes[1]}.")
    return next(iter(lengths), 0)


def _given_names(columns: Iterable[Any] | None, width: int) -> list[Any]:
    if columns is None or isinstance(columns, str) or not isinstance(columns, Iterable):
        raise RulewoodError("the data has no column names. Give a list of them with `columns=`.")
    names = list(columns)
    if len(names) != width:
        raise RulewoodError(
            f"`columns` has {counted(len(names), 'name')}, but the data has "
            f"{counted(width, 'column')}. Give one name for each."
        )
    return names


def _rows_table(rows: list[Any], columns: Iterable[Any] | None, wanted: Wanted) -> Table:
    if not rows:
        names = [] if columns is None else list(columns)
        return _table(names, [()] * len(names), 0, wanted)
    types = set(map(type, rows))
    if all(issubclass(given, Mapping) for given in types):
        return _records_table(rows, wanted)
    for index, row in enumerate(rows):
        if isinstance(row, str | bytes) or not isinstance(row, Sequence | np.ndarray):
            raise RulewoodError(
                f"{frame_place(index)} is {type(row).__name__}, but the rows must be all lists or "
                f"all dicts. {_KINDS_OF_DATA}"
            )
        if len(row) != len(rows[0]):
            raise RulewoodError(
                f"{frame_place(index)} has {counted(len(row), 'value')}, but the first row has "
                f"{len(rows[0])}. Use None for a missing value."
            )
    labels = getattr(rows[0], "_fields", None) if columns is None else columns
    cells = list(zip(*rows, strict=True))
    return _table(_given_names(labels, len(rows[0])), cells, len(rows), wanted)


def _records_table(rows: list[Mapping[Any, Any]], wanted: Wanted) -> Table:
    def cells(key: Any) -> list[Any]:
        lacking = next((index for index, row in enumerate(rows) if key not in row), None)
        if lacking is not None:
            raise RulewoodError(
                f"{frame_place(lacking)} has no key `{key}`. Give None for a missing value."
            )
        return [row[key] for row in rows]

    keys = list(dict.fromkeys(chain.from_iterable(rows)))
    return _table(keys, [cells(key) if wanted(str(key)) else () for key in keys], len(rows), wanted)
