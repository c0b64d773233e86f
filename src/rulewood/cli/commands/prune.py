"""Cut a tree back. Named rules and comments stay.

examples:
  rulewood prune tree.rules                      pessimistic, from the counts alone
  rulewood prune tree.rules --path               list the sizes to choose from
  rulewood prune tree.rules --alpha 0.01         cost-complexity, from the counts alone
  rulewood prune tree.rules train.csv --method cost-complexity
  rulewood prune tree.rules held-out.csv --method reduced-error
"""

import math
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import Any

from rulewood.cli.console import add_json, add_output, add_rules, emit_json, show_note
from rulewood.cli.options.learning import (
    add_columns,
    add_criterion,
    add_objective,
    add_pruning,
    given_options,
    named_columns,
)
from rulewood.cli.options.tables import add_table_options, table_file
from rulewood.cli.rule_files import emit_rules, read_rules
from rulewood.errors import RulewoodError, counted
from rulewood.learning.options import PRUNINGS, implied_pruning
from rulewood.text.layout import aligned
from rulewood.tree.nodes import leaves
from rulewood.tree.schema import schema_of


def configure(parser: ArgumentParser) -> None:
    add_rules(parser)
    add = parser.add_argument
    add("data", metavar="DATA", nargs="?", help="rows to count, or held-out rows for reduced-error")
    add("--method", "--prune", choices=PRUNINGS[1:], help="default: the one that the options imply")
    add("--path", action="store_true", help="list cost-complexity's alphas, leaves and errors")
    add("--target", metavar="COL", action="append", help="the column of outcomes, if not declared")
    add_columns(parser)
    add_criterion(parser)
    add_objective(parser)
    add_pruning(parser)
    add_json(parser)
    add_output(parser, "RULES")
    add_table_options(parser)


def run(args: Namespace) -> int:
    from rulewood.learning.prune.prune import prune, pruning_path

    tree, data = read_rules(args.rules), args.data and table_file(args.data, args)
    options = given_options(args, ("weight", "criterion"))
    if args.validation:
        options["validation"] = table_file(args.validation, args)
    if rows := data or options.get("validation"):
        options |= named_columns(args, ["target"], rows)
    choices = given_options(args, ("confidence", "alpha", "folds", "seed", "objective"))
    if args.path:
        if idle := [*choices, *given_options(args, ["output"])]:
            raise RulewoodError(f"--path only lists the choices, so it does not take --{idle[0]}.")
        if args.method not in (None, "cost-complexity"):
            raise RulewoodError(f"--path is for cost-complexity pruning, not {args.method}.")
        _show_path(pruning_path(tree, data, on_note=show_note, **options), args.json)
        return 0
    if args.json:
        raise RulewoodError("--json goes with --path; pruned rules are printed as rules.")
    for_numbers = args.criterion or schema_of(tree).targets[0].classes is None
    usual = "cost-complexity" if for_numbers else "pessimistic"
    method: Any = args.method or implied_pruning([*choices, *options]) or usual
    pruned = prune(tree, method, data, on_note=show_note, **options, **choices)
    emit_rules(pruned, args.output)
    before = counted(len(leaves(tree)), "leaf", "leaves")
    print(f"{method} pruning kept {len(leaves(pruned)):,} of {before}", file=sys.stderr)
    return 0


def _show_path(steps: Sequence[Any], as_json: bool) -> None:
    if as_json:
        emit_json([step._asdict() for step in steps])
        return
    validated = steps[0].validation_error is not None
    rows = [["alpha", "leaves", "impurity", "error", "validation error"][: 4 + validated]]
    for step, following in zip(steps, [*(it.alpha for it in steps[1:]), math.inf], strict=True):
        figures = (f"{round(figure, 12):.4g}" for figure in step[2 : 4 + validated])
        rows.append([_within(step.alpha, following), f"{step.leaves:,}", *figures])
    print(aligned(rows, ">" * len(rows[0])))


def _within(alpha: float, following: float) -> str:
    """An alpha rounded up, so that passing it back gives this step and not its neighbour."""
    for digits in range(3, 17):
        unit = 10.0 ** (math.floor(math.log10(alpha or 1)) - digits)
        shown = f"{math.ceil(alpha / unit - 1e-7) * unit:.{digits + 1}g}"
        if float(shown) < following * (1 - 1e-8):
            return shown
    return repr(alpha)
