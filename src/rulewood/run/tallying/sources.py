"""Tallies from wherever the data lives."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from attrs import evolve

from rulewood.errors import RulewoodError
from rulewood.notes import OnNote, notifier
from rulewood.run.tallying.engines import engine_of
from rulewood.run.tallying.in_memory import table_tallies
from rulewood.run.tallying.questions import Held, Question
from rulewood.run.tallying.tallies import Tallies, added
from rulewood.table.columns import Table, empty_column
from rulewood.table.loading import load_table
from rulewood.table.options import TableFile
from rulewood.text.mistakes import require_runnable
from rulewood.tree.schema import Input
from rulewood.tree.values import lookalike_key

LARGE_FILE = 1 << 26  # bytes
LARGE_PARQUET = 1 << 21  # bytes, which may hold very many more cells


def tallied(
    data: Any, question: Question, columns: Sequence[str] | None, on_note: OnNote | None
) -> Tallies:
    """The answer to a question. Only a small file is held in memory whole."""
    for tree in question.trees:
        require_runnable(tree, holes=True)
    total, waiting = None, list[Tallies]()
    for part in _parts(data, question, columns, on_note):
        waiting.append(vetted(part))
        if total is None or sum(len(it.rows) for it in waiting) >= len(total.rows):
            total, waiting = part if total is None else vetted(added([total, *waiting])), []
    assert total is not None
    total = vetted(added([total, *waiting])) if waiting else total
    if question.weight is not None and len(total.rows) and not np.any(total.weight):
        raise RulewoodError(
            f"every weight in `{question.weight}` is 0. Give some rows a positive weight."
        )
    return total


def vetted(tallies: Tallies) -> Tallies:
    """The tallies, unless a key refuses its values."""
    for key, found in tallies.keys.items():
        if isinstance(key, Held):
            key.vet(found.present())
    return tallies


def stays_put(data: Any) -> bool:
    """Whether the data is not to be held in memory whole."""
    return engine_of(data) is not None or is_large_file(data)


def is_large_file(data: Any) -> bool:
    """Whether this names a file that is better read in batches."""
    path = data.path if isinstance(data, TableFile) else data
    if not isinstance(path, str | os.PathLike) or not os.path.isfile(path):
        return False
    is_parquet = str(path).lower().endswith((".parquet", ".pq"))
    return os.path.getsize(path) > (LARGE_PARQUET if is_parquet else LARGE_FILE)


def _parts(
    data: Any, question: Question, columns: Sequence[str] | None, on_note: OnNote | None
) -> Iterator[Tallies]:
    inputs = question.inputs
    if engine := engine_of(data):
        yield engine.tallies(question)
        return
    if is_large_file(data):
        tables = _batches(data, inputs, columns, notifier(on_note))
        yield from _one_behind(lambda table: table_tallies([table], question), tables)
        return
    table = load_table(
        data,
        columns=columns,
        inputs=inputs,
        only=inputs,
        targets=question.only_with,
        on_note=on_note,
    )
    if not (table.height or table.names):  # from an empty list
        table = Table({name: empty_column(name, 0) for name in inputs}, 0)
    yield table_tallies([table], question)


def _one_behind(work: Callable[[Table], Tallies], tables: Iterator[Table]) -> Iterator[Tallies]:
    """`map`, where a table is worked on while the next is read. Errors keep their order."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as worker:
        table = next(tables, None)
        while table is not None:
            working = worker.submit(work, table)
            try:
                table = next(tables, None)
            finally:
                done = working.result()
            yield done


def _batches(
    data: Any, inputs: Mapping[str, Input], columns: Sequence[str] | None, on_note: OnNote
) -> Iterator[Table]:
    from rulewood.table.formats.opening import open_sheet
    from rulewood.table.reading import table_batches

    file = data if isinstance(data, TableFile) else TableFile(data)
    keys = set(map(lookalike_key, inputs))
    file = file if columns is None else evolve(file, columns=columns)
    sheet = open_sheet(file, lambda name: lookalike_key(name) in keys)
    return (table for _, table in table_batches(sheet, inputs, on_note))
