"""Write a report for a reader without tools: one web page, or an Excel workbook.

examples:
  rulewood report loans.rules history.csv -o report.html
  rulewood report loans.rules history.csv --target status --positive bad --by applied -o report.xlsx
  rulewood report loans.rules history.csv --against HEAD~1:loans.rules -o report.html

It holds the rules and figures, and never a row of the data.
"""

import sys
from argparse import ArgumentParser, Namespace

from rulewood.cli.console import add_output, show_note
from rulewood.cli.options.outcomes import (
    add_baseline,
    add_outcome_options,
    baseline_file,
    outcome_options,
)
from rulewood.cli.options.pictures import emit_export
from rulewood.cli.options.tables import add_table_options, table_file
from rulewood.cli.rule_files import read_rules
from rulewood.convert.export import format_of
from rulewood.errors import RulewoodError
from rulewood.files import require_unread


def configure(parser: ArgumentParser) -> None:
    add_outcome_options(parser)
    add_output(parser)
    add = parser.add_argument
    add(
        "--positive", metavar="CLASS", help="the outcome to catch, such as bad (default: the rarer)"
    )
    add(
        "--by",
        metavar="COL",
        help="add the trend; a date goes by month, or COL:week, :quarter or :year",
    )
    add("--against", metavar="OLD", help="add the swap sets from this rule file, or REVISION:PATH")
    add_baseline(parser)
    add("--drift", metavar="PSI", type=float, help="warn of a PSI above this (0.25)")
    add("--overlap", action="store_true", help="add what each rule finds alone, and only it finds")
    add("--title", metavar="TEXT", help="the heading (default: by the rule file's name)")
    add_table_options(parser)


def run(args: Namespace) -> int:
    to = "html" if args.output in (None, "-") else format_of(args.output)
    if to not in ("html", "xlsx"):
        raise RulewoodError(
            f"`rulewood report` cannot write {args.output}. End the name with .html or .xlsx; "
            "for a PDF, print the page from a browser."
        )
    if args.output is None and sys.stdout.isatty():
        raise RulewoodError("name a file for the report, as in -o report.html or -o report.xlsx.")
    require_unread(args.output, [args.rules, args.against, args.baseline])
    from rulewood.convert.report.report import report

    tree = read_rules(args.rules)
    options = outcome_options(args, tree)
    options |= {
        name: getattr(args, name) for name in ("positive", "by", "drift", "overlap", "title")
    }
    options["against"] = None if args.against is None else read_rules(args.against)
    options["baseline"] = baseline_file(args)
    emit_export(report(tree, table_file(args.data, args), to, **options, on_note=show_note), args)
    return 0
