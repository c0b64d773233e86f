"""JSON Lines: one object to a line. An absent key is a missing value."""

import json
import re
from collections.abc import Iterator

import numpy as np
import polars as pl
from attrs import evolve
from numpy.typing import NDArray
from toolz import partition_all

from rulewood.errors import RulewoodError
from rulewood.kernels import in_parallel
from rulewood.table.formats.file_bytes import decoded, line_blocks
from rulewood.table.options import TableFile
from rulewood.table.sheet import FAILURES, Batch, Sheet, cause, no_rows, typed_sheet
from rulewood.tree.values import Kind

DEEPEST = 64  # Polars takes time with the cube of the depth
_LONE_CR = re.compile(rb"\r(?!\n)")
_KEPT_BLOCKS = 8  # in memory at once; a file of no more is not read a second time


def jsonl_sheet(file: TableFile) -> Sheet:
    """Open a file, after one pass that finds the keys and types of all its lines."""

    def surveyed(part: tuple[bytes, NDArray[np.int64], float]) -> tuple[Batch, set[str]]:
        block, rows, done = part
        _require_shallow(block, rows, file)
        frame, block = _read(block, rows, None, file)
        return Batch(frame, rows, done), _keys_with_numbers(block, frame)

    shapes, numeric, kept = [], set[str](), list[Batch]()
    for parts in partition_all(_KEPT_BLOCKS, _blocks(file)):  # Polars finds types on one core
        kept, keys = map(list, zip(*in_parallel(surveyed, parts), strict=True))
        shapes += [batch.cells.clear() for batch in kept]
        numeric.update(*keys)
    if not shapes or not any(shape.width for shape in shapes):
        raise no_rows(file)
    try:
        schema = pl.concat(shapes, how="diagonal_relaxed").schema
    except FAILURES as error:
        raise _clash(file, error) from None
    if len(kept) < len(shapes) or any(shape.schema != schema for shape in shapes):
        kept.clear()

    def batches() -> Iterator[Batch]:
        again = (
            Batch(_read(b, rows, schema, file)[0], rows, done) for b, rows, done in _blocks(file)
        )
        return iter(kept or again)

    def guessed(name: str) -> tuple[Kind, ...]:
        return ("number",) if name in numeric else ("date",)

    # Beside text, the number 1.234 has become text too, and must not pass for thousands.
    is_mixed = any(schema[name] == pl.String for name in numeric)
    options = evolve(file, decimal="point") if is_mixed else file
    return typed_sheet(options, schema.names(), batches, guessed=guessed, row_word="line")


def _blocks(file: TableFile) -> Iterator[tuple[bytes, NDArray[np.int64], float]]:
    """Lines that are not blank, their numbers, and the share of the file read."""
    first = 1
    for block, done in line_blocks(file):
        count = block.count(b"\n{") + 1
        if (
            block.startswith(b"{")
            and count == block.count(b"\n", 0, -1) + 1
            and not _LONE_CR.search(block)
        ):
            yield block.rstrip(), np.arange(first, first + count), done
        else:
            lines = block.splitlines()
            count, rows = len(lines), [n for n, line in enumerate(lines, first) if line.strip()]
            if rows:
                yield b"\n".join(lines[row - first].strip() for row in rows), np.array(rows), done
        first += count


def _require_shallow(block: bytes, rows: NDArray[np.int64], file: TableFile) -> None:
    if block.count(b"[") + block.count(b"{") < len(rows) + DEEPEST:
        return
    for line, row in zip(block.split(b"\n"), rows, strict=True):
        if line.count(b"[") + line.count(b"{") > DEEPEST:
            marks = np.frombuffer(re.sub(rb'"(?:[^"\\]|\\.)*+"?', b" ", line), "S1")
            depths = np.isin(marks, [b"[", b"{"]).cumsum() - np.isin(marks, [b"]", b"}"]).cumsum()
            if depths.max() > DEEPEST:
                raise RulewoodError(
                    f"line {row} of {file.name} is nested too deep: the limit is {DEEPEST} "
                    "levels. Write flat objects, one to a line."
                )


def _read(
    block: bytes, rows: NDArray[np.int64], schema: pl.Schema | None, file: TableFile
) -> tuple[pl.DataFrame, bytes]:
    """The block's frame, and the block as Polars took it."""
    if block.startswith(b"{"):
        try:
            frame = pl.read_ndjson(block, schema=schema, infer_schema_length=None)
            if frame.height == len(rows):
                return frame, block
        except FAILURES:
            pass
    lines = zip(block.split(b"\n"), rows.tolist(), strict=True)
    block = "\n".join(_standard(line, row, file) for line, row in lines).encode()
    try:
        return pl.read_ndjson(block, schema=schema, infer_schema_length=None), block
    except FAILURES as error:
        raise _clash(file, error) from None


def _standard(line: bytes, row: int, file: TableFile) -> str:
    """A line in standard JSON, with null for the NaN that Python writes."""
    text = decoded(line, file, row)
    try:
        record = json.loads(text, parse_constant=lambda word: None if word == "NaN" else word)
        if isinstance(record, dict):
            return json.dumps(record)
        problem = "it is not an object"
    except ValueError as error:
        problem = f"{getattr(error, 'msg', 'a number is too long')}".lower()
    if text.startswith("["):
        problem = "it starts a JSON array, not an object"
    raise RulewoodError(
        f"line {row} of {file.name} is not a row of JSON Lines: {problem}. "
        'Write one object to a line, such as {"age": 31, "job": "fixed"}.'
    )


def _keys_with_numbers(block: bytes, frame: pl.DataFrame) -> set[str]:
    """Polars turns numbers into text where a key has both, so those are looked for again."""
    numeric = {name for name, dtype in frame.schema.items() if dtype.is_numeric()}
    doubtful = {
        column.name: pl.Float64
        for column in frame.get_columns()
        if column.dtype == pl.String and column.cast(pl.Float64, strict=False).count()
    }
    if doubtful:
        numbers = pl.read_ndjson(block, schema=doubtful, ignore_errors=True)
        numeric |= {column.name for column in numbers.get_columns() if column.count()}
    return numeric


def _clash(file: TableFile, error: BaseException) -> RulewoodError:
    return RulewoodError(
        f"{file.name} cannot be read as a table: {cause(error)}. "
        "Give each key the same type of value on every line."
    )
