"""Outcomes that are classes: which there are, and which of them is of interest."""

from collections.abc import Sequence
from math import inf
from typing import Any

import numpy as np
from attrs import evolve
from numpy.typing import NDArray

from rulewood.errors import RulewoodError, did_you_mean, listing
from rulewood.run.cells import plain, written
from rulewood.run.tallying.questions import Held
from rulewood.run.tallying.tallies import Coded
from rulewood.tree.declarations import Target
from rulewood.tree.nodes import Tree
from rulewood.tree.values import Value, literal, lookalike_key, set_key, sort_key, value_key

MOST_NEW_CLASSES = 1000
_SURELY_NO_CLASSES = 100_000


def with_new_classes(target: Target, present: Sequence[Value]) -> Target:
    """The target, with the classes that only the data has at the end."""
    known = set_key(target.classes or ())
    new = sorted([label for label in present if value_key(label) not in known], key=sort_key)
    if len(new) > MOST_NEW_CLASSES:
        raise _too_many_classes(target.name, f"{len(new):,}")
    return evolve(target, classes=(*(target.classes or ()), *new))


def _too_many_classes(name: str, count: str) -> RulewoodError:
    return RulewoodError(
        f"`{name}` has {count} values that the rules never decide, and the limit "
        f"is {MOST_NEW_CLASSES:,}. Name a column of classes with --target (in Python, target=)."
    )


def outcomes_key(name: str) -> Held:
    """A column of classes to tally. One that plainly holds none is refused early."""

    def vet(values: Sequence[Any]) -> None:
        if len(values) > _SURELY_NO_CLASSES:
            raise _too_many_classes(name, f"over {_SURELY_NO_CLASSES:,}")
        if inf in values or -inf in values:
            raise RulewoodError(
                f"`{name}` holds infinity, but an outcome must be finite. "
                "Correct it, or leave the row out."
            )

    return Held(name, vet=vet)


def class_codes(found: Coded, classes: Sequence[Value], dtype: Any = np.intp) -> NDArray[Any]:
    """Each cell's index among the classes; one beyond them if it has no outcome."""
    places = {value_key(label): at for at, label in enumerate(classes)}
    return found.each(lambda label: places.get(value_key(label), len(classes)), dtype)


def class_named(
    positive: Any, classes: Sequence[Value], column: str, lenient: bool = False
) -> Value:
    """The class that is this value or, as a command line has only words, is written so."""
    wanted = plain(positive)
    for label in classes:
        if type(label) is type(wanted) and label == wanted:
            return label
    spelt = {lookalike_key(str(label)): label for label in classes}
    word = lookalike_key(str(wanted)).removesuffix(".0")
    if word not in spelt and not lenient:
        raise RulewoodError(
            f"no row has the outcome {written(wanted)} in `{column}`."
            f"{did_you_mean(str(wanted), map(str, classes))} "
            f"--positive (positive=) must be one of: {listing(map(written, classes))}."
        )
    return spelt[word] if word in spelt else literal(positive)


def paid_outcome(tree: Tree) -> Value | None:
    """The one outcome that the payoffs speak of, if there is just one."""
    paid = {label for payoff in tree.payoffs for label, amount in payoff.amounts if amount}
    return paid.pop() if len(paid) == 1 else None


def outcome_of_interest(
    tree: Tree, classes: Sequence[Value], codes: NDArray[Any], weights: NDArray[Any] | None = None
) -> Value:
    """The paid outcome, even if no row has it, or else the rarest among some `class_codes`."""
    if (paid := paid_outcome(tree)) is not None and value_key(paid) in set_key(classes):
        return paid
    rows, sums = (np.bincount(codes, it, len(classes))[: len(classes)] for it in (None, weights))
    return classes[int(np.where(rows > 0, sums, inf).argmin())]
