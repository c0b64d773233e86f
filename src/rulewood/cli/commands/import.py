"""Read a policy that is written as SQL, as a decision table, in DMN or as rulewood's JSON.

The rules decide as the source does, or the import is refused and names the part.

examples:
  rulewood import policy.sql --dialect postgres -o policy.rules
  rulewood import policy.xlsx --target decision -o policy.rules
  rulewood import policy.dmn -o policy.rules
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from rulewood.cli.console import add_output, show_note
from rulewood.cli.rule_files import emit_rules, read_rule_text, read_tree
from rulewood.errors import RulewoodError
from rulewood.notes import Note
from rulewood.table.options import TableFile, shell_word
from rulewood.text.storage import read_text
from rulewood.tree.nodes import Tree

_KINDS = {".sql": "sql", ".dmn": "dmn", ".xml": "dmn", ".json": "json"}
_KINDS |= dict.fromkeys((".csv", ".tsv", ".xlsx", ".xlsm", ".xls"), "table")
_OPTIONS = {
    "sql": ("dialect",),
    "table": ("ignore", "sheet", "encoding", "separator", "header_row"),
}


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("data", metavar="FILE", help="a .sql, .csv, .xlsx, .dmn or .json file")
    add_output(parser, "RULES")
    add(
        "--from",
        dest="kind",
        choices=sorted({*_KINDS.values()}),
        help="where the name does not tell",
    )
    add(
        "--target",
        metavar="NAME",
        action="append",
        help="the column or decision to give; repeat for several",
    )
    add = parser.add_argument_group("sql").add_argument
    add("--dialect", metavar="NAME", help="the database that runs it (default: duckdb)")
    add = parser.add_argument_group("tables").add_argument
    add("--ignore", metavar="A,B", action="append", help="leave these columns out")
    add("--sheet", metavar="NAME", help="the sheet of a workbook, by name or number")
    add("--encoding", metavar="NAME", help="such as gbk, cp1252 or utf-16 (default: UTF-8)")
    add("--separator", metavar="CHAR", help="between cells (default: , ; | or tab)")
    add("--header-row", metavar="N", type=int, help="the row that holds the column names")


def run(args: Namespace) -> int:
    emit_rules(_imported(args), args.output)
    if args.output in (None, "-"):
        step = "save the rules with -o RULES, and run `rulewood check RULES`"
    else:
        step = f"run `rulewood check {shell_word(args.output)}`"
    show_note(Note("check", f"next, {step} to find dead rules and other mistakes"))
    return 0


def _imported(args: Namespace) -> Tree:
    path, kind = args.data, args.kind or _KINDS.get(Path(args.data).suffix.lower())
    if kind is None:
        raise RulewoodError(
            f"the name {path} does not tell what it holds. Say --from sql, table, dmn or json."
        )
    names = [name for own in _OPTIONS.values() for name in own]
    options = {name: getattr(args, name) for name in names if getattr(args, name) is not None}
    if extra := options.keys() - _OPTIONS.get(kind, ()):
        word = min(extra).replace("_", "-")
        raise RulewoodError(f"`--{word}` is not an option for {kind}. Leave it out.")
    target = args.target[0] if len(args.target or ()) == 1 else args.target
    if kind == "sql":
        from rulewood.convert.imports.sql.statement import from_sql

        text = read_rule_text(path) if path == "-" else read_text(path, "an SQL file")
        return from_sql(text, target=target, on_note=show_note, **options)
    if kind == "json":
        if target:
            raise RulewoodError("`--target` is not an option for json. Leave it out.")
        return read_tree(path)
    if kind == "dmn":
        if path == "-":
            raise RulewoodError("DMN is not read from standard input. Name its file.")
        from rulewood.convert.imports.dmn.model import from_dmn

        return from_dmn(path, target=target, on_note=show_note)
    from rulewood.convert.imports.tables.table import from_table

    ignore = options.pop("ignore", None)
    return from_table(TableFile(path, **options), target=target, ignore=ignore, on_note=show_note)
