"""Write the rules as SQL, code, JSON, a decision table or a picture.

examples:
  rulewood export loans.rules --to sql --dialect postgres
  rulewood export loans.rules -o loans.py
  rulewood export loans.rules -o Loans.java
  rulewood export loans.rules -o loans.xlsx --data history.csv
  rulewood export loans.rules -o loans.html
  rulewood export loans.json -o loans.rules

SQL and code give the answers of `rulewood predict`, or the export is refused.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from rulewood.cli.console import add_escaping, add_output
from rulewood.cli.options.pictures import (
    add_picture_options,
    emit_export,
    picture_options,
)
from rulewood.cli.rule_files import emit_rules, read_tree
from rulewood.convert.export import FORMATS, export, format_of
from rulewood.errors import RulewoodError

_CHOICES = ", ".join([*FORMATS, "rules"])
_OPTIONS = ("dialect", "table", "rule", "share", "first_match", "escape_formulas", "class_name")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--to", metavar="FORMAT", help=f"{_CHOICES} (default: by the name after -o)"
    )
    add_output(parser)
    add = parser.add_argument_group("sql").add_argument
    add(
        "--dialect",
        metavar="NAME",
        help="duckdb (default), sqlite, postgres, spark, mysql or clickhouse; untested: hive, "
        "sqlserver, oracle, bigquery, snowflake and others",
    )
    add("--table", metavar="NAME", help="write a whole SELECT from this table")
    add("--rule", action="store_true", default=None, help="give the rule's name; also for code")
    add("--share", metavar="CLASS", help="give this class's share")
    add = parser.add_argument_group("java").add_argument
    add("--class-name", metavar="NAME", help="as in com.example.Loans (default: the file's name)")
    add = parser.add_argument_group("csv, xlsx and markdown").add_argument
    add(
        "--first-match",
        action="store_true",
        default=None,
        help="give each rule its own test; the first row that matches wins",
    )
    add_escaping(parser)
    add_picture_options(parser)


def run(args: Namespace) -> int:
    to = (args.to or _inferred(args.output)).lower()
    tree = read_tree(args.rules)
    options = picture_options(args, tree)
    for name in _OPTIONS:
        if getattr(args, name) is not None:
            options[name] = getattr(args, name)
    if format_of(args.output or "") == "java" == to:  # javac wants the two names alike
        options.setdefault("class_name", Path(args.output).stem)
    if to != "rules":
        emit_export(export(tree, to, **options), args)
    elif extra := options.keys() - {"on_note"}:
        word = min(extra).replace("_", "-")
        raise RulewoodError(f"`--{word}` is not an option for rules. Leave it out.")
    else:
        emit_rules(tree, args.output)
    return 0


def _inferred(output: str | None) -> str:
    to = "rules" if (output or "").lower().endswith(".rules") else format_of(output or "")
    if to is None:
        cause = f"the name {output} does not tell the format. " if output else ""
        raise RulewoodError(f"{cause}{'S' if cause else 's'}ay which format with --to: {_CHOICES}.")
    return to
