"""Refresh each leaf's counts from data. No decision, name or comment changes.

example:
  rulewood recount loans.rules this-year.csv -o loans.rules
"""

from argparse import ArgumentParser, Namespace

from rulewood.cli.console import add_output, show_note
from rulewood.cli.options.outcomes import add_outcome_options, outcome_options
from rulewood.cli.options.tables import add_table_options, table_file
from rulewood.cli.rule_files import emit_rules, read_rules


def configure(parser: ArgumentParser) -> None:
    add_outcome_options(parser, "shares the row among the branches, as ID3 and C4.5 count")
    add_output(parser, "RULES")
    add_table_options(parser)


def run(args: Namespace) -> int:
    from rulewood.run.recount import recount

    tree, data = read_rules(args.rules), table_file(args.data, args)
    emit_rules(recount(tree, data, **outcome_options(args, tree), on_note=show_note), args.output)
    return 0
