"""Measure rules on data: their hits and, where outcomes are known, their rates.

examples:
  rulewood score jobs.rules test.csv
  rulewood score loans.rules history.csv --target status --positive bad
  rulewood score loans.rules live.parquet --by applied:quarter --baseline history.csv
"""

from argparse import ArgumentParser, Namespace

from rulewood.cli.console import add_json, emit_json, show_note
from rulewood.cli.options.outcomes import (
    add_baseline,
    add_outcome_options,
    baseline_file,
    outcome_options,
)
from rulewood.cli.options.tables import add_table_options, table_file
from rulewood.cli.rule_files import read_rules


def configure(parser: ArgumentParser) -> None:
    add_outcome_options(parser, "mixes the branches by their counts, as C4.5 does")
    parser.add_argument(
        "--positive",
        metavar="CLASS",
        help="the outcome whose rate and lift each rule and decision gets, such as bad",
    )
    parser.add_argument(
        "--by",
        metavar="COL",
        help="a score for each value; dates go by month, or by COL:week, :quarter or :year",
    )
    add_baseline(parser)
    parser.add_argument(
        "--overlap",
        action="store_true",
        help="also what each rule catches alone, and what only it decides",
    )
    add_json(parser)
    add_table_options(parser)


def run(args: Namespace) -> int:
    from rulewood.run.score import score

    tree, data = read_rules(args.rules), table_file(args.data, args)
    options = outcome_options(args, tree) | {
        "baseline": baseline_file(args),
        "overlap": args.overlap,
    }
    report = score(tree, data, **options, by=args.by, positive=args.positive, on_note=show_note)
    if args.json:
        emit_json(report.as_dict())
    else:
        print(report)
    return 0
