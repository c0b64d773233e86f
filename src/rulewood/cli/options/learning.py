"""The options that the commands which learn or prune have in common."""

import csv
import re
from argparse import Namespace
from collections.abc import Iterable, Sequence
from typing import Any

from rulewood.cli.console import column_names
from rulewood.errors import RulewoodError
from rulewood.learning.options import CRITERIA, OBJECTIVES
from rulewood.table.options import TableFile

_COLUMN_HELP = {
    "features": "use only these columns",
    "ignore": "leave these columns out",
    "categorical": "take these columns as categories, whatever they hold",
    "rises": "the number, or the positive class's share, never falls as these columns rise",
    "falls": "it never rises as these do",
}


def add_columns(parser: Any, *options: str) -> None:
    """Add options that name columns, and `--weight`."""
    for option in options:
        parser.add_argument(
            f"--{option}", metavar="A,B", action="append", help=_COLUMN_HELP[option]
        )
    parser.add_argument("--weight", metavar="COL", help="the column of row weights")


def add_pruning(parser: Any) -> None:
    """Add the options of the methods of pruning."""
    add = parser.add_argument
    add("--confidence", metavar="P", type=float, help="pessimistic: lower prunes more (0.25)")
    add(
        "--alpha",
        metavar="PRICE",
        type=float,
        help="cost-complexity: the price of a leaf, as scikit-learn's ccp_alpha "
        "(default: cross-validated)",
    )
    add("--validation", metavar="DATA", help="held-out rows to prune on, or to choose alpha by")
    add("--folds", metavar="N", type=int, help="for cross-validation (5)")
    add("--seed", metavar="N", type=int, help="another way to deal the rows into folds (0)")


def add_objective(parser: Any) -> None:
    words = "count errors, or rank rows by their leaf's shares (default: risk for a rare class)"
    parser.add_argument("--objective", choices=OBJECTIVES, help=words)


def add_criterion(parser: Any) -> None:
    parser.add_argument(
        "--criterion", choices=CRITERIA, help="CART's impurity (gini, or squared_error for numbers)"
    )


def given_options(args: Namespace, options: Iterable[str]) -> dict[str, Any]:
    """Those of the options that were given."""
    return {name: getattr(args, name) for name in options if getattr(args, name) is not None}


def named_columns(args: Namespace, options: Iterable[str], file: TableFile) -> dict[str, list[str]]:
    """Options that name columns. A comma separates names, unless a column's name holds it."""
    given = given_options(args, options)
    splits = any(column_names([word]) != [word] for words in given.values() for word in words)
    known = header_of(file) if splits else ()
    return {option: column_names(words, known) for option, words in given.items()}


def header_of(file: TableFile) -> Sequence[str]:
    """The names of a table's columns; none for standard input, which can be read only once."""
    from rulewood.table.loading import load_table

    return () if file.path == "-" else load_table(file, only=(), on_note=lambda _: None).names


def orders(words: Iterable[str]) -> dict[str, list[str] | None]:
    """`grade,band`, or `size=small,large`."""
    found: dict[str, list[str] | None] = {}
    for word in words:
        name, *values = re.split("[=＝]", word, maxsplit=1)
        if values:  # quotes keep a comma within a value
            listed = next(csv.reader([values[0].replace("，", ",")], skipinitialspace=True))
            found[name.strip()] = [value.strip() for value in listed]
        else:
            found |= dict.fromkeys(column_names([word]))
    return found


def class_weights(words: str) -> str | dict[str, float]:
    """`balanced`, or `bad=9,good=1`."""
    if words == "balanced":
        return words
    weights = {}
    for pair in column_names([words]):
        found = re.fullmatch(r"(.+?)\s*[=:＝：]\s*(-?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)", pair)
        if found is None:
            raise RulewoodError(
                f"--class-weight is `{words}`; give `balanced`, or weights such as bad=9,good=1."
            )
        if found[1] in weights:
            raise RulewoodError(f"--class-weight names `{found[1]}` twice. Give it one weight.")
        weights[found[1]] = float(found[2])
    return weights
