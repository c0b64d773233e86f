"""Print one flat rule per leaf, after its line number. Each is true on its own, in any order.

Bounds are merged and missing values are spelt out. A rule that no input reaches says `never`.

example:
  rulewood list loans.rules
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any

from rulewood.cli.console import add_json, add_rules, emit, emit_json
from rulewood.cli.display.json_parts import rule_json
from rulewood.cli.rule_files import read_rules
from rulewood.reason.simplify.flat_rules import FlatRule, list_rules
from rulewood.text.printer import condition_writer, feature_names, literal_text
from rulewood.tree.conditions import Condition
from rulewood.tree.nodes import Leaf, Tree


def configure(parser: ArgumentParser) -> None:
    add_rules(parser)
    add_json(parser)


def run(args: Namespace) -> int:
    tree = read_rules(args.rules)
    rules, write = list_rules(tree), condition_writer(feature_names(tree))
    if args.json:
        emit_json([_json(tree, rule, write) for rule in rules])
    else:
        digits = len(str(rules[-1].line))
        emit("".join(f"{rule.line:>{digits}}  {rule.written(write)}\n" for rule in rules))
    return 0


def _json(tree: Tree, rule: FlatRule, write: Callable[[Condition], str]) -> dict[str, Any]:
    when = None if rule.when is None else write(rule.when)
    counts = [
        {label if isinstance(label, str) else literal_text(label): n for label, n in bracket}
        for bracket in (rule.leaf.counts if isinstance(rule.leaf, Leaf) else ())
    ]
    return {
        "when": when,
        **rule_json(tree, rule.leaf),
        "counts": counts,
        "reachable": rule.reachable,
    }
