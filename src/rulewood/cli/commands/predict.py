"""Decide every row of a table. Writes the input's columns as they were, then `prediction`.

examples:
  rulewood predict loans.rules applicants.csv
  rulewood predict loans.rules applicants.xlsx --explain --proba -o decided.xlsx
  zcat big.csv.gz | rulewood predict loans.rules - -o decided.parquet

With several targets, there is a column `prediction_TARGET` for each. Any table but a workbook
streams, so it may be larger than memory.
"""

from argparse import ArgumentParser, Namespace

from rulewood.cli.console import add_escaping, add_output, add_rules, show_note
from rulewood.cli.options.tables import add_table_options, table_file
from rulewood.cli.progress import progress_bar
from rulewood.cli.rule_files import read_rules
from rulewood.table.options import FORMATS


def configure(parser: ArgumentParser) -> None:
    add_rules(parser)
    add = parser.add_argument
    add("data", metavar="DATA", help="a table, such as CSV, xlsx or Parquet; - is standard input")
    add_output(parser, "OUT")
    add("--explain", action="store_true", help="add `rule`: the name or line of the rule reached")
    add("--proba", action="store_true", help="add `p_CLASS`: the share of each class")
    add(
        "--missing",
        choices=("rules", "blend"),
        default="rules",
        help="where a test is unknown, follow the rules (the default) or mix branches by counts",
    )
    add("--prefix", default="", metavar="TEXT", help="put this before the added columns' names")
    add("--output-format", choices=FORMATS, help="default: by OUT's extension, or else csv")
    add_escaping(parser)
    add_table_options(parser)


def run(args: Namespace) -> int:
    from rulewood.run.streaming import predict_file

    tree = read_rules(args.rules)
    with progress_bar("predicting") as advance:
        predict_file(
            tree,
            table_file(args.data, args),
            args.output or "-",
            missing=args.missing,
            explain=args.explain,
            proba=args.proba,
            prefix=args.prefix,
            output_format=args.output_format,
            escape_formulas=args.escape_formulas is not False,
            on_note=show_note,
            on_progress=advance,
        )
    return 0
