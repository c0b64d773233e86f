"""Write a small table of inputs and their decisions, for `rulewood test` or another system.

It reaches every rule, both sides of every limit, each part of an `and` or an `or` on its own,
and missing values.

examples:
  rulewood cases loans.rules -o cases.csv
  rulewood cases loans.rules -o cases.xlsx
"""

from argparse import ArgumentParser, Namespace

from rulewood.cli.console import add_escaping, add_output, add_rules, show_note
from rulewood.cli.rule_files import read_rules
from rulewood.files import require_unread
from rulewood.table.options import FORMATS


def configure(parser: ArgumentParser) -> None:
    add_rules(parser)
    add_output(parser, "OUT")
    parser.add_argument(
        "--output-format", choices=FORMATS, help="default: by OUT's extension, or else csv"
    )
    add_escaping(parser)


def run(args: Namespace) -> int:
    from rulewood.convert.table_results import plainly_spelt
    from rulewood.reason.cases.cases import cases
    from rulewood.table.formats.writing import format_to_write, write_table

    require_unread(args.output, [args.rules])
    form = format_to_write(args.output, args.output_format)
    table = cases(read_rules(args.rules), on_note=show_note)
    table = plainly_spelt(table) if form in ("csv", "tsv") else table
    write_table(table, args.output, format=form, escape_formulas=args.escape_formulas is not False)
    return 0
