"""A row as a command is given it: NAME=VALUE words, a JSON file, or a row of a table."""

import json
import os
import re
from argparse import Namespace
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from rulewood.cli.console import show_note
from rulewood.cli.table_options import table_file
from rulewood.errors import RulewoodError, counted, did_you_mean
from rulewood.notes import Note
from rulewood.tree.nodes import Tree
from rulewood.tree.schema import Input, schema_of
from rulewood.tree.values import lookalike_key

_MISSING = ("", "missing", "null", "none", "na", "n/a", "nan", "?")


def table_among(words: list[str]) -> str | None:
    """The table that the words name, if they do."""
    path = _path_among(words)
    return None if path is None or path.lower().endswith(".json") else path


def one_row(tree: Tree, words: list[str], args: Namespace) -> dict[str, Any]:
    """The row that the words spell out, or that their JSON file or `--row` of their table holds."""
    if (table := table_among(words)) is not None:
        return next(table_rows(tree, table, args))[1]
    if args.row is not None:
        raise RulewoodError("--row picks a row of a table. Name one, or leave --row out.")
    path, inputs = _path_among(words), schema_of(tree).inputs
    return _word_row(words, inputs) if path is None else _json_row(path, inputs)


def _path_among(words: list[str]) -> str | None:
    is_path = len(words) == 1 and (os.path.exists(words[0]) or not re.search("[=＝]", words[0]))
    return words[0] if is_path else None


def table_rows(tree: Tree, path: str, args: Namespace) -> Iterator[tuple[str, dict[str, Any]]]:
    """The place and the values of each row, or of the one that `--row` picks."""
    import numpy as np

    from rulewood.run.inputs import cell, loaded, validated

    table = loaded(tree, table_file(path, args), (), on_note=show_note)
    if args.row is not None:
        if not 1 <= args.row <= table.height:
            raise RulewoodError(
                f"there is no row {args.row}: {path} has {counted(table.height, 'row')} of data, "
                "numbered from 1."
            )
        table = table.take(np.array([args.row - 1]))
    table = validated(tree, table)
    for row in range(table.height):
        yield table.place(row), {name: cell(it, row) for name, it in table.columns.items()}


def _json_row(path: str, inputs: Mapping[str, Input]) -> dict[str, Any]:
    try:
        row = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise RulewoodError(f"cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise RulewoodError(f"{path} is not JSON: {error}.") from None
    row = row[0] if isinstance(row, list) and len(row) == 1 else row
    if not isinstance(row, dict):
        raise RulewoodError(f'{path} must hold one object, such as {{"age": 30}}.')
    dates = [n for n, it in inputs.items() if it.kind == "date" and isinstance(row.get(n), str)]
    return row | {name: _value(row[name], inputs[name]) for name in dates}


def _word_row(words: list[str], inputs: Mapping[str, Input]) -> dict[str, Any]:
    row: dict[str, Any] = {}
    for word in words:
        name, text = _split(word, inputs)
        if name in row:
            raise RulewoodError(f"`{name}` is given twice. Keep one.")
        if name not in inputs:
            message = f"the rules take no `{name}`, so it is ignored.{did_you_mean(name, inputs)}"
            show_note(Note("unused-value", message))
        row[name] = _value(text, inputs[name]) if name in inputs else text
    return row


def _split(word: str, inputs: Mapping[str, Input]) -> tuple[str, str]:
    """Names and values may both hold `=`, so the sign that follows a known name is taken."""
    signs = [sign.start() for sign in re.finditer("[=＝]", word)]
    if not signs:
        raise RulewoodError(
            f"`{word}` is not NAME=VALUE. Put no space round the `=`, and quote a word that has "
            'spaces in it, as in "job=part time". A file must be the only word after the rules.'
        )
    splits = [(n, word[at + 1 :]) for at in signs for n in (word[:at], word[:at].strip("` "))]
    return next((split for split in reversed(splits) if split[0] in inputs), splits[0])


def _value(text: str, expected: Input) -> Any:
    """The word as the input's type. One that is not stays text, for `explain` to refuse."""
    word = lookalike_key(text)
    if expected.kind == "text":
        if text not in expected.listed and text.startswith('"') and text.endswith('"'):
            with suppress(ValueError):
                return json.loads(text)
        return None if not word or (word == "missing" and text not in expected.listed) else text
    if word in _MISSING:
        return None
    if expected.kind == "boolean":
        return {"true": True, "false": False}.get(word, text)
    for read in [datetime.fromisoformat] if expected.kind == "date" else [int, float]:
        with suppress(ValueError):
            return read(word.upper())  # type: ignore[operator]
    if expected.kind is None:
        return text
    form = "a date such as 2024-01-31" if expected.kind == "date" else "a number such as 1234.5"
    raise RulewoodError(f"`{expected.name}` takes {form}, not `{text}`.")
