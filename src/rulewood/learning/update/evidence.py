"""How much an edit helps, and how much it must.

Each row gains its weight times the fall in its loss. The sum of the gains is set against the root
of the sum of their squares, which is its standard error if the edit is no better than what it
replaces. For unweighted classes that is `fixed - broken` against `sqrt(fixed + broken)`. Scaling
the weights scales both alike, and no row, however heavy, is worth more than one standard error.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from attrs import frozen

from rulewood.learning.kernels.arrays import Array
from rulewood.learning.steady import steady
from rulewood.text.printer import literal_text
from rulewood.tree.nodes import Node
from rulewood.tree.values import Value

USUAL_EVIDENCE = 2.5
BETTER, WORSE, SQUARES = range(3)  # the first axis of *sums*; `RowsByNode.parts` may add one

# On a large table every refinement is significant, so a new test must also remove this share of the
# error of always deciding the same. One that breaks hardly any rows is let off most of it.
_PRICE_OF_A_TEST = 0.005


class Cost(NamedTuple):
    """What an edit must pay for. Each field may be an array, for several edits at once.

    `choices` multiplies the variance that the gain is set against, and `tests` the price of a test.
    `favour` is taken off `choices` when edits compete, so that the gentler one wins a close call.
    """

    choices: Any
    tests: Any = 0.0
    favour: Any = 0.0


def subset_choices(picked: Any, levels: Any) -> Any:
    """Some set of many categories always fits by chance: this grows as the log of their number."""
    share = np.clip(picked / np.maximum(levels, 1), 1e-12, 1 - 1e-12)
    return np.maximum(1, -levels * (share * np.log(share) + (1 - share) * np.log1p(-share)) / 5)


def rewriting(choices: Any, new_tests: Any, removed_tests: int) -> Cost:
    """`choices` is 1 for each new test, or its `subset_choices`."""
    return Cost(np.maximum(1, 1.15 * choices) + 0.15 * removed_tests, new_tests)


def dropping(removed_tests: int) -> Cost:
    """Nothing is fitted, and it is how an edit is taken back when the data reverts."""
    return Cost(1 + 0.25 * removed_tests, 0.25, 0.75 + 0.25 * removed_tests)


MOVING = Cost(1, 0.5, 0.5)


def regrouping(levels: int, moved: Any) -> Cost:
    return MOVING._replace(choices=subset_choices(moved, levels) + 0.25 * (moved - 1))


def relabelling(leaves: Any) -> Cost:
    return Cost(np.maximum(1, 0.25 * leaves))


class Edit(NamedTuple):
    """What is to take a node's place. `facts` are for the details of its note."""

    kind: str
    node: Node
    words: str
    cost: Cost
    facts: dict[str, Any] | None = None


def moving(node: Node, feature: str, old: Value, new: Value) -> Edit:
    words = f"moved `{feature}` {literal_text(old)} to {literal_text(new)}"
    return Edit("move", node, words, MOVING, {"feature": feature, "old": old, "new": new})


class Proposal(NamedTuple):
    """An edit that looks good enough. Working it out in full is put off until it might be made."""

    rank: float
    make: Callable[[], Edit | None]
    gentle: bool = False  # it changes one condition, and nothing else
    grows: bool = False  # it learns new tests

    @classmethod
    def of(cls, rank: float, edit: Edit, gentle: bool = False) -> "Proposal":
        """One that is worked out already."""
        return cls(rank, lambda: edit, gentle)


def parts_of(gains: Array) -> Array:
    """What each row adds to the sums."""
    parts = np.empty((3, len(gains)))
    np.maximum(gains, 0, out=parts[BETTER])
    np.subtract(parts[BETTER], gains, out=parts[WORSE])
    np.multiply(gains, gains, out=parts[SQUARES])
    return parts


def sums_of(gains: Array) -> Array:
    return parts_of(gains).sum(axis=1)


def sums_by(groups: Array, gains: Array, count: int) -> Array:
    return np.stack([np.bincount(groups, part, count) for part in parts_of(gains)])


def net(sums: Array) -> Array:
    return sums[BETTER] - sums[WORSE]


@frozen
class Bar:
    """What an edit must clear. `baseline` is the loss of the best single decision."""

    evidence: float
    baseline: Any  # an array, for samples of several sizes

    def margin(self, sums: Array, cost: Cost) -> Any:
        """By how much edits clear the bar; 0 or less if they do not."""
        better, worse, *variances = np.maximum(sums, 0)
        chance = self.evidence * np.sqrt(reduce(np.maximum, variances) * cost.choices)
        price = _PRICE_OF_A_TEST * self.baseline * (self.evidence / USUAL_EVIDENCE) ** 2
        mixed = np.clip(4 * worse / np.maximum(better + worse, 1e-300), 0.1, 1)
        needed = np.maximum(chance, price * cost.tests * mixed)
        return better - worse - needed - 1e-9 * (better + worse) - 1e-12 * self.baseline

    def rank(self, sums: Array, cost: Cost) -> float:
        """Where an edit stands among its rivals, or 0 if it does not clear the bar."""
        if self.margin(sums, cost) <= 0:
            return 0.0
        return float(steady(self.margin(sums, cost._replace(choices=cost.choices - cost.favour))))

    def within_reach(self, wrong_rows: Any, choices: float = 1) -> bool:
        """Whether putting so many rows right could be enough, whatever their weights."""
        return bool(wrong_rows > self.evidence**2 * choices)

    def best_few(self, sums: Array, cost_of: Callable[[Array], Cost]) -> Array:
        """Which of some independent changes to make together: the clearest, as far as that pays."""
        clarity = steady(net(sums) / np.sqrt(np.maximum(sums[SQUARES], 1e-300)))
        helpful = np.flatnonzero(clarity >= min(1, self.evidence))  # none rides on the others
        if not len(helpful):
            return helpful
        order = helpful[np.argsort(-clarity[helpful], kind="stable")]
        margins = self.margin(sums[:, order].cumsum(axis=1), cost_of(np.arange(len(order)) + 1))
        return np.sort(order[: steady(margins).argmax() + 1]) if margins.max() > 0 else order[:0]
