"""A `CASE`, or a `SELECT` that holds some, as rules."""

import logging
import os
import re
from collections.abc import Callable, Sequence
from functools import cache

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError

from rulewood.collector import collector_paused
from rulewood.convert.exports.sql.dialects.names import dialect_named
from rulewood.convert.imports.assembly import Definitions, assembled, picked
from rulewood.convert.imports.sql.conditions import Reader
from rulewood.convert.imports.sql.links import Link, Links, Sql
from rulewood.errors import RulewoodError, listing
from rulewood.notes import Note, OnNote, notifier
from rulewood.text.parser import require_size
from rulewood.text.storage import read_text
from rulewood.tree.declarations import Text
from rulewood.tree.nodes import Tree
from rulewood.tree.schema import UNDECLARED_TARGET

logging.getLogger("sqlglot").addHandler(logging.NullHandler())  # what it cannot read, we refuse

_CHOICE = re.compile(r"\b(?:CASE|SELECT)\s", re.IGNORECASE)
_SCRIPT_LINE = re.compile(  # of a script that SQL Server's tools save
    r"(?im)^[ \t]*(?:GO|USE \S+|SET (?:ANSI_NULLS|QUOTED_IDENTIFIER) ON);?[ \t\r]*$"
)
_GO = re.compile(r"(?m)^[ \t]*(?:GO;?[ \t\r]*$|(?i:go);?\s*\Z)")  # elsewhere, `go` may be a column


def from_sql(
    text: str | os.PathLike[str],
    dialect: str = "duckdb",
    *,
    target: str | Sequence[str] | None = None,
    on_note: OnNote | None = None,
) -> Tree:
    """Rules that decide as a SQL `CASE` does, NULLs included. The SQL is never run.

    Each column of a `SELECT` that holds a `CASE` or an `IF` is a target, or else those that
    `target` names. What rules cannot say is refused by name.
    """
    if isinstance(text, os.PathLike):
        text = read_text(text, "an SQL file")
    if not isinstance(text, str):
        raise RulewoodError(f"from_sql takes the SQL as text, not a {type(text).__name__}.")
    if re.fullmatch(r"[^\n'\"(*]*\.(sql|txt)\s*", text, re.IGNORECASE) and not _CHOICE.search(text):
        raise RulewoodError(
            f"{text!r:.80} is the name of a file. Give its text, or a pathlib.Path."
        )
    require_size(len(text), "the SQL", "one statement")
    dialect, notify = dialect_named(dialect).name, notifier(on_note)
    try:
        with collector_paused():
            statement = _statement(text.removeprefix("\ufeff"), dialect)
            tree, doubts = _tree(statement, text, dialect, target)
    except RecursionError:
        raise RulewoodError(
            "the SQL is nested too deeply. Write `ELSE CASE WHEN` as one more `WHEN`."
        ) from None
    for code, said in doubts.items():
        notify(Note(code, said, important=True))
    if isinstance(statement, exp.Select) and statement.args.get("where"):
        notify(Note("where", "left out the WHERE clause: the rules decide every row", True))
    folds = dialect in ("mysql", "tsql") and not re.search("AS BINARY|_BIN", text, re.IGNORECASE)
    if folds and any(it.domain == Text() for it in tree.features):
        said = f"rules compare text exactly, where {dialect} may ignore letter case and accents"
        notify(Note("collation", said, important=True))
    return tree


def _statement(text: str, dialect: str) -> Sql:
    if dialect != "tsql" and (go := _GO.search(text)):  # which would pass for an alias
        line = text.count("\n", 0, go.start()) + 1
        raise RulewoodError(
            f"line {line} is `GO`, as in a script for SQL Server, but the SQL is read as "
            f"{dialect}. Say `--dialect sqlserver` (`dialect=`), or delete that line."
        )
    try:
        parsed = sqlglot.parse(_SCRIPT_LINE.sub(";", text) if dialect == "tsql" else text, dialect)
    except SqlglotError as error:
        if "recursion depth" in str(error):
            raise RecursionError from None
        said = str(error).partition("\n")[0]
        if isinstance(error, ParseError) and error.errors:
            first = error.errors[0]
            cause = re.sub(r" (but got|for) <.*", "", first["description"])
            said = f"line {first['line']}, at `{first['highlight']}`: {cause}"
        raise RulewoodError(
            f"the SQL cannot be read as {dialect}: {said:.200}. "
            "Mend it, or name its database with `--dialect NAME` (`dialect=`)."
        ) from None
    statements = [it for it in parsed if it and not isinstance(it, exp.Semicolon)]
    if len(statements) != 1:
        kinds = f" ({listing(it.key.upper() for it in statements)})" if statements else ""
        raise RulewoodError(
            f"the SQL has {len(statements)} statements{kinds}. Give one CASE or SELECT."
        )
    found: Sql = statements[0]
    found = found.expression if isinstance(found, exp.Create) and found.expression else found
    if not isinstance(found, exp.Select | exp.Subquery | exp.Condition | exp.Alias):
        raise RulewoodError(f"cannot import this {found.key.upper()}. Give one CASE or SELECT.")
    return found


def _name_key(dialect: str) -> Callable[[Sql], str]:
    """Equal for the spellings that a database takes for one column."""
    speaker = sqlglot.Dialect.get_or_raise(dialect)

    @cache
    def key(name: str, quoted: bool) -> str:
        word = exp.Identifier(this=name.lower() if dialect == "mysql" else name, quoted=quoted)
        return speaker.normalize_identifier(word).name

    return lambda word: key(word.name, bool(word.args.get("quoted")))


def _tree(
    statement: Sql, text: str, dialect: str, target: str | Sequence[str] | None
) -> tuple[Tree, dict[str, str]]:
    key = _name_key(dialect)
    links = Links(text, key)
    outputs = links.outputs(statement)
    if target is None:
        wanted = [it for it in outputs if _decides(it, links)]
        if len(outputs) == 1 and not isinstance(outputs[0].node, exp.Column):
            wanted = outputs
    elif len(outputs) == 1 and not outputs[0].name and isinstance(target, str):
        wanted = [Link(target, outputs[0].node)]
    else:
        names = picked(target, [it.name for it in outputs if it.name], "column")
        wanted = [it for it in outputs if it.name in names]
    if not wanted:
        raise RulewoodError(
            "the SQL selects no CASE or IF. Name a column with `--target NAME` (`target=`)."
        )
    definitions = Definitions(links.columns)
    reader = Reader(dialect, links, key, definitions, {it.name for it in wanted})
    headings = Definitions()
    roots = {headings.free(it.name or UNDECLARED_TARGET): reader.tree(it.node) for it in wanted}
    return assembled(roots, definitions), reader.doubts


def _decides(output: Link, links: Links) -> bool:
    """Whether a column holds a CASE, or only passes one on."""
    node = output.node
    while isinstance(node, exp.Column) and (link := links.of(node)):
        node = link.node
    return node.find(exp.Case, exp.If) is not None
