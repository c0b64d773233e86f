"""New rules for some rows of a policy, from the search for lists."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from rulewood.learning.data.training import Training
from rulewood.learning.kernels.arrays import Array
from rulewood.learning.lists.columns import Columns, Rule, columns_of
from rulewood.learning.lists.conditions import condition_of
from rulewood.learning.lists.evidence import beats_chance
from rulewood.learning.lists.search import Search
from rulewood.learning.monotone.starts import with_readers
from rulewood.learning.steady import summable
from rulewood.tree.conditions import Condition
from rulewood.tree.nodes import Tree

_NATS_PER_CHOICE = 5
_EVIDENCE = 1.5  # standard errors, for a rule of one test


class Found(NamedTuple):
    """A rule, the rows that it is the first to take, and how much freedom went into it."""

    condition: Condition
    rows: Array
    tests: int
    choices: float


class Finder:
    """Remembers its answers, since most rows keep their decision from one edit to the next."""

    def __init__(
        self, tree: Tree, training: Training, weights: Array, row_weight: float | None = None
    ) -> None:
        self._rising = {it.feature: 1 if it.direction == "rises" else -1 for it in tree.monotones}
        # A set of a column's values, or a `let` that reads it, could undo its direction.
        bound = with_readers(tree, set(self._rising))
        variables = [
            it
            for it in training.variables
            if it.name not in bound or (it.name in self._rising and not it.levels)
        ]
        self._given, self._row_weight = (variables, weights), row_weight
        self._columns: dict[int, Columns] = {}
        self._answers: dict[Hashable, list[Found]] = {}

    def rules(
        self,
        rows: Array,
        gains: Array,
        known: Array,
        room: float,
        limits: tuple[int, int],
        *,
        raises: bool,
        needed: bool = False,
        rough: bool = False,
    ) -> list[Found]:
        """Rules for one decision, which gains `gains` per unit of weight on the `known` rows.

        `limits` are the most rules and tests. `raises` is whether the decision is the higher one.
        Unless a budget has made them `needed`, rules must say more than chance would.
        """
        sign = (1 if raises else -1) * bool(self._rising)
        key = (
            *(hash(it.tobytes()) for it in (rows, gains, known)),
            room,
            limits,
            sign,
            needed,
            rough,
        )
        if key not in self._answers:
            columns, rules = self._columns_for(sign), list[Rule]()
            if room > 0 and (search := Search.of(columns, rows.astype(np.intp), gains, known)):
                found = search.sound(room, limits, search.rows, rough)
                clear = _clear(found, columns, rows[known], gains[known])
                rules = found if needed else clear if beats_chance(clear, search.rows) else []
            first = columns.first_matches(rules, rows)
            self._answers[key] = [
                Found(condition_of(columns, rule), rows[first == at], len(rule), _choices(rule))
                for at, rule in enumerate(rules)
            ]
        return self._answers[key]

    def _columns_for(self, sign: int) -> Columns:
        if sign not in self._columns:
            directions = {name: sign * own for name, own in self._rising.items()}
            self._columns[sign] = columns_of(*self._given, directions, self._row_weight)
        return self._columns[sign]


def _choices(rule: Rule) -> float:
    """1 for each test, and more for a set of many categories."""
    return sum(max(1, test.nats / _NATS_PER_CHOICE) for test in rule)


def _clear(rules: list[Rule], columns: Columns, rows: Array, gains: Array) -> list[Rule]:
    """Without the rules whose gain is small beside its standard error."""
    weights = columns.weights[rows]
    while rules:
        first, size = columns.first_matches(rules, rows), len(rules) + 1
        sums, squares = (np.bincount(first, summable(weights * gains**it), size) for it in (1, 2))
        errors = np.sqrt(squares[:-1] * columns.row_weight * list(map(_choices, rules)))
        if (margins := sums[:-1] - _EVIDENCE * errors).min() > 0:
            break
        rules = [rule for at, rule in enumerate(rules) if at != margins.argmin()]
    return rules
