"""A row as a command is given it: NAME=VALUE words, a JSON file, or a row of a table."""

import json
import os
import re
from argparse import Namespace
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any

from attrs import evolve

from rulewood.cli.console import show_note
from rulewood.cli.options.pairs import named_value
from rulewood.cli.options.tables import table_file
from rulewood.errors import RulewoodError, counted, did_you_mean
from rulewood.notes import Note
from rulewood.run.one import absent_error
from rulewood.table.options import TableFile
from rulewood.tree.nodes import Tree
from rulewood.tree.schema import Input, schema_of
from rulewood.tree.values import Kind, lookalike_key

# As the rules write them. These need no reader, which spares a row the loading of Polars.
_LITERALS: dict[Kind | None, tuple[str, Callable[[str], Any]]] = {
    "number": (r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?", json.loads),
    "date": (r"[0-9]{4}-[0-9]{2}-[0-9]{2}", date.fromisoformat),
    "boolean": ("true|false", json.loads),
}
_FORMS = {"date": "a date such as 2024-01-31", "boolean": "true or false"}


def table_among(words: list[str]) -> str | None:
    """The table that the words start with, if they do."""
    path = _leading_path(words)
    return None if path is None or path.lower().endswith(".json") else path


def one_row(tree: Tree, words: list[str], args: Namespace) -> dict[str, Any]:
    """The row in a JSON file or at `--row` of a table, with what NAME=VALUE words put in it."""
    path, table, inputs = _leading_path(words), table_among(words), schema_of(tree).inputs
    if table is None and args.row is not None:
        raise RulewoodError("--row picks a row of a table. Name one, or leave --row out.")
    if table is not None and args.row is None:
        raise RulewoodError(f"say which row of {table} is meant, with --row N.")
    pairs = words if path is None else words[1:]
    given = _word_row(pairs, inputs, table_file("the command line", args))
    if table is not None:
        return next(table_rows(tree, table, args))[1] | given
    row = given if path is None else _json_row(path, inputs, table_file(path, args)) | given
    if absent := [name for name, it in inputs.items() if it.used and name not in row]:
        raise absent_error(inputs, row, "null" if path else f"`{absent[0]}=`")
    return row


def _leading_path(words: list[str]) -> str | None:
    alone = len(words) == 1 and not re.search("[=＝]", words[0])
    return words[0] if words and (alone or words[0] == "-" or os.path.exists(words[0])) else None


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


def _json_row(path: str, inputs: Mapping[str, Input], file: TableFile) -> dict[str, Any]:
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
    return row | {
        name: _value(row[name], inputs[name], _for_column(file, name, inputs)) for name in dates
    }


def _word_row(words: list[str], inputs: Mapping[str, Input], file: TableFile) -> dict[str, Any]:
    row: dict[str, Any] = {}
    for word in words:
        name, text = _split(word, inputs)
        if name in row:
            raise RulewoodError(f"`{name}` is given twice. Keep one.")
        if name not in inputs:
            message = f"the rules take no `{name}`, so it is ignored.{did_you_mean(name, inputs)}"
            show_note(Note("unused-value", message))
        row[name] = (
            _value(text, inputs[name], _for_column(file, name, inputs)) if name in inputs else text
        )
    return row


def _split(word: str, inputs: Mapping[str, Input]) -> tuple[str, str]:
    """As in a file's header, a name may differ from the rules' by letter case or width."""
    if (pair := named_value(word, inputs)) is None:
        raise RulewoodError(
            f"`{word}` is not NAME=VALUE. Put no space round the `=`, and quote a word that has "
            'spaces in it, as in "job=part time". A file must be the first word after the rules.'
        )
    name, text = pair
    if name not in inputs:
        alike = [it for it in inputs if lookalike_key(it) == lookalike_key(name)]
        if len(alike) == 1:
            show_note(Note("name-spelling", f"took `{name}` as `{alike[0]}`."))
            return alike[0], text
    return pair


def _for_column(file: TableFile, name: str, inputs: Mapping[str, Input]) -> TableFile:
    """Without the options that concern the other inputs."""
    others = set(inputs) - {name}
    codes = [code for code in file.missing_values if code.partition("=")[0] not in others]
    return evolve(file, missing_values=codes, ignore_units=set(file.ignore_units) - others)


def _value(text: str, expected: Input, file: TableFile) -> Any:
    """The word as a cell of a file would be read. Quotes keep text exactly as it is."""
    word = lookalike_key(text)
    if not word or (word == "missing" and text not in expected.listed):
        return None
    with suppress(ValueError):
        if expected.kind == "text" and text not in expected.listed and re.fullmatch('".*"', text):
            return json.loads(text)
        if not (file.missing_values or file.decimal):
            form, read = _LITERALS.get(expected.kind, ("", str))
            if re.fullmatch(form, text) or (expected.kind == "text" and text in expected.listed):
                return read(text)
    from rulewood.run.inputs import cell
    from rulewood.table.cells.mixtures import WrongType
    from rulewood.table.reading import one_cell

    try:
        return cell(one_cell(text, expected, file, show_note), 0)
    except WrongType:
        form = _FORMS.get(expected.kind or "", "a number such as 1234.5")
        raise RulewoodError(f"`{expected.name}` takes {form}, not `{text}`.") from None
