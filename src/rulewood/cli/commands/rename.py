"""Rename features, `let`s, targets and classes, everywhere in a file at once.

examples:
  rulewood rename loans.rules income=monthly_income -o loans.rules
  rulewood rename loans.rules --class decline=reject --class refer=reject
"""

import re
from argparse import ArgumentParser, Namespace
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from rulewood.cli.console import add_output, add_rules
from rulewood.cli.options.pairs import named_value
from rulewood.cli.rule_files import emit_rules, read_rules
from rulewood.errors import RulewoodError
from rulewood.text.parser import condition
from rulewood.text.printer import literal_text
from rulewood.tree.conditions import Compare
from rulewood.tree.nodes import decided_leaves
from rulewood.tree.renaming import names_in, rename
from rulewood.tree.schema import schema_of
from rulewood.tree.values import Value


def configure(parser: ArgumentParser) -> None:
    add_rules(parser)
    parser.add_argument("pairs", nargs="*", metavar="OLD=NEW", help="a feature, `let` or target")
    several: dict[str, Any] = {
        "action": "extend",
        "nargs": "+",
        "default": [],
        "metavar": "OLD=NEW",
    }
    parser.add_argument("--feature", "--features", **several, help="the same, as an option")
    parser.add_argument("--class", "--classes", dest="classes", **several, help="a class")
    add_output(parser, "RULES")


def run(args: Namespace) -> int:
    tree = read_rules(args.rules)
    if not (args.pairs or args.feature or args.classes):
        raise RulewoodError("say what to rename: OLD=NEW for a feature, or --class OLD=NEW.")
    labels = [label for target in schema_of(tree).targets for label in target.classes or ()]
    labels += [
        value for leaf in decided_leaves(tree) for value in leaf.values if isinstance(value, Value)
    ]
    labels += tree.outcome.classes if tree.outcome else ()
    spelt = {it if isinstance(it, str) else literal_text(it): it for it in labels}
    classes = {
        spelt.get(old, old): new if isinstance(spelt.get(old, old), str) else _value(new)
        for old, new in _pairs(args.classes, spelt).items()
    }
    names = set(names_in(tree))
    features = _pairs([*args.pairs, *args.feature], names)
    if misplaced := [old for old in features if old in spelt and old not in names]:
        raise RulewoodError(f"`{misplaced[0]}` is a class. Rename it with --class OLD=NEW.")
    emit_rules(rename(tree, features, classes), args.output)
    return 0


def _pairs(words: Iterable[str], known: Collection[str]) -> Mapping[str, str]:
    pairs: dict[str, str] = {}
    for word in words:
        old, new = named_value(word, known) or (word, "")
        new = re.sub("^`(.+)`$", r"\1", new)
        if not new or pairs.setdefault(old, new) != new:
            raise RulewoodError(f"`{word}` is not of the form OLD=NEW, with one new name for each.")
    return pairs


def _value(word: str) -> Any:
    """What replaces a number, a date or a boolean is one too, if it is written as one."""
    try:
        test = condition(f"x == {word}")
    except RulewoodError:
        return word
    return test.value if isinstance(test, Compare) else word
