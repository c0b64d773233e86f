"""Run tables of examples: each row has the inputs, the expected decision and perhaps `rule`.

examples:
  rulewood test loans.rules cases.csv
  rulewood test tax.rules payslips.xlsx --target withheld --tolerance 0.01

Exit status: 0 every case passes; 1 some case does not; 2 a file is unusable.
"""

from argparse import ArgumentParser, Namespace

from rulewood.cli.console import add_json, add_rules, emit_json, show_note
from rulewood.cli.options.outcomes import target_columns
from rulewood.cli.options.tables import add_table_options, table_file
from rulewood.cli.rule_files import read_rules


def configure(parser: ArgumentParser) -> None:
    add_rules(parser)
    add = parser.add_argument
    add("data", nargs="+", metavar="CASES", help="tables, such as CSV or xlsx; - is standard input")
    add(
        "--target",
        metavar="COL",
        action="append",
        help="the column of expected decisions (default: the target's name)",
    )
    add("--tolerance", type=float, default=0, metavar="X", help="how far a number may be off")
    add_json(parser)
    add_table_options(parser)


def run(args: Namespace) -> int:
    from rulewood.run.testing import test

    tree = read_rules(args.rules)
    tables = [table_file(path, args) for path in dict.fromkeys(args.data)]
    target = target_columns(args, tree)
    results = test(tree, *tables, target=target, tolerance=args.tolerance, on_note=show_note)
    if args.json:
        emit_json(results.as_dict())
    else:
        print(results)
    return 0 if results.passed else 1
