"""Learn a decision tree from a table, and print it as rules.

examples:
  rulewood learn loans.csv --target status -o loans.rules
  rulewood learn loans.csv --target status --positive bad --budget 10%
  rulewood learn examples/jobs.csv --target 工作 --algorithm id3 --trace
  rulewood learn loans.csv --start top.rules
"""

import sys
from argparse import ArgumentParser, Namespace

from rulewood.cli.console import add_output, column_names, show_note
from rulewood.cli.options.learning import (
    add_columns,
    add_criterion,
    add_objective,
    add_pruning,
    class_weights,
    given_options,
    named_columns,
    orders,
)
from rulewood.cli.options.tables import add_table_options, table_file
from rulewood.cli.progress import progress_bar
from rulewood.cli.rule_files import emit_rules, read_rules
from rulewood.errors import counted
from rulewood.learning.options import ALGORITHMS, MISSING, PRUNINGS, TASKS
from rulewood.notes import Note
from rulewood.tree.nodes import leaves

_PLAIN_OPTIONS = """algorithm task weight count objective criterion missing max_depth max_leaves
min_samples_split min_samples_leaf min_gain min_impurity prune confidence alpha folds seed trace
positive budget cost max_rules max_tests min_weight_fraction_leaf"""


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("data", metavar="DATA", help="a table, such as CSV, xlsx or Parquet; - for standard input")
    add("--target", metavar="COL", action="append", help="the column to learn; repeat for several")
    add(
        "--algorithm",
        choices=ALGORITHMS,
        help="auto (the default) finds the most accurate tree that is still small",
    )
    add_objective(parser)
    add("--start", metavar="RULES", help="keep these rules, and learn only their ? holes")
    add("--trace", action="store_true", help="show each node's candidates on standard error")
    add_output(parser, "RULES")

    columns = parser.add_argument_group("columns and classes")
    add_columns(columns, "features", "ignore", "categorical", "rises", "falls")
    add = columns.add_argument
    add(
        "--ordered",
        metavar="COL[=A,B]",
        action="append",
        help="a category has an order: the natural one, or as listed from the lowest up",
    )
    add("--count", metavar="COL", help="the column of frequencies: how many rows each stands for")
    add("--task", choices=TASKS, help="default: regression for numbers, unless few and whole")
    add("--classes", metavar="A,B", action="append", help="their order; the earlier wins a tie")
    add("--class-weight", metavar="WEIGHTS", help="balanced, or such as bad=9,good=1")

    lists = parser.add_argument_group("a list of rules, for a budget or a cost")
    add = lists.add_argument
    add(
        "--positive", metavar="CLASS", help="the outcome to catch, or to rise and fall, such as bad"
    )
    add("--budget", metavar="SHARE", help="flag at most this share of the rows, such as 10%%")
    add("--cost", metavar="N", type=float, help="a miss costs as much as flagging N other rows")
    add("--decisions", metavar="A,B", help="names for the flagged rows and the rest (flag,pass)")
    add("--max-rules", metavar="N", type=int, help="in the list (5)")
    add("--max-tests", metavar="N", type=int, help="in a rule (3)")

    growth = parser.add_argument_group("growth")
    add_criterion(growth)
    add = growth.add_argument
    add("--missing", choices=MISSING, help="learn a side for missing values, or spread their rows")
    add("--max-depth", metavar="N", type=int, help="the root is depth 0")
    add("--max-leaves", metavar="N", type=int, help="grow the best splits first, up to N leaves")
    add("--min-samples-split", metavar="N", help="split no node with fewer rows")
    add(
        "--min-samples-leaf",
        metavar="N",
        help="the fewest rows in a branch, or a share such as 2%%",
    )
    add("--min-weight-fraction-leaf", metavar="X", type=float, help="or a share of the weight")
    add("--min-gain", metavar="X", type=float, help="make no split that gains less")
    add("--min-impurity", metavar="X", type=float, help="split no node that is this pure")

    pruning = parser.add_argument_group("pruning")
    pruning.add_argument("--prune", choices=PRUNINGS, help="default: pessimistic for c45")
    add_pruning(pruning)
    add_table_options(parser)


def run(args: Namespace) -> int:
    from rulewood.learning.learn import learn

    data, options = table_file(args.data, args), given_options(args, _PLAIN_OPTIONS.split())
    options |= named_columns(
        args, ("target", "features", "ignore", "categorical", "rises", "falls"), data
    )
    if args.ordered:
        options["ordered"] = orders(args.ordered)
    if args.classes:
        options["classes"] = column_names(args.classes)
    if args.decisions is not None:
        options["decisions"] = column_names([args.decisions])
    if args.class_weight:
        options["class_weight"] = class_weights(args.class_weight)
    if args.validation:
        options["validation"] = table_file(args.validation, args)
    if args.start:
        options["start"] = read_rules(args.start)
    with progress_bar("learning") as advance:
        tree = learn(data, **options, on_note=_show, on_progress=advance)
    emit_rules(tree, args.output)
    if args.output not in (None, "-"):
        print(
            f"wrote {args.output}: {counted(len(leaves(tree)), 'leaf', 'leaves')}", file=sys.stderr
        )
    return 0


def _show(note: Note) -> None:
    if note.code == "trace":
        print(note.message, end="\n\n", file=sys.stderr)
    else:
        show_note(note)
