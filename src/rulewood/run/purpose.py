"""What rules earn, and how much of their budgets they use.

A *ledger* is the weight of the rows with each decision and outcome. Its last line holds the rows
without a decision, and its last column those without an outcome, which count only toward budgets.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from rulewood.notes import OnNote
from rulewood.run.inputs import checked_column, loaded, validated
from rulewood.run.labelled import named_targets, target_input, with_outcomes
from rulewood.run.outcomes import class_codes
from rulewood.run.sums import Floats, class_weights
from rulewood.run.tallying.questions import Held
from rulewood.run.tallying.tallies import Tallies
from rulewood.table.columns import Table
from rulewood.text.printer import declaration_text
from rulewood.tree.declarations import Budget, Target
from rulewood.tree.nodes import End, Leaf, Tree, leaves
from rulewood.tree.schema import schema_of
from rulewood.tree.values import Value, literal, value_key

ROUNDING = 1e-9  # a share this close to its budget keeps it


@frozen
class BudgetUse:
    """`share` of the rows get the decision, against `budget decision op limit`."""

    decision: Value
    op: str
    limit: float
    share: float
    holds: bool

    def __str__(self) -> str:
        return declaration_text(Budget(self.decision, self.op, self.limit))  # type: ignore[arg-type]

    @property
    def share_text(self) -> str:
        """With enough digits that a broken budget does not look kept."""
        digits = 1
        while not self.holds and abs(round(self.share, digits + 2) - self.limit) < ROUNDING / 10:
            digits += 1
        return f"{self.share:.{digits}%}"


@frozen
class Standing:
    """The total `payoff` is None without `payoff` lines, or without any outcome."""

    payoff: float | None
    budgets: tuple[BudgetUse, ...]


def has_purpose(tree: Tree) -> bool:
    return bool(tree.payoffs or tree.budgets)


def standing_of(tree: Tree, ledger: Floats) -> Standing:
    """The payoff and each budget's use."""
    shares, places, uses = ledger.sum(axis=1) / (ledger.sum() or 1), decision_places(tree), []
    for it in tree.budgets if ledger.any() else ():
        share = float(shares[places[value_key(it.decision)]])
        excess = share - it.share if it.op == "<=" else it.share - share
        uses.append(BudgetUse(it.decision, it.op, it.share, share, excess <= ROUNDING))
    if not (tree.payoffs and ledger[:, :-1].any()):
        return Standing(None, tuple(uses))
    return Standing(tidy(math.fsum((ledger[:-1, :-1] * amounts_of(tree)).ravel())), tuple(uses))


def tidy(amount: float) -> Any:
    """A sum without the noise in its last digits."""
    return literal(float(f"{amount:.12g}"))


def amounts_of(tree: Tree) -> Floats:
    """[decision, outcome]: what the `payoff` lines say."""
    outcomes, places = schema_of(tree).counted[0].classes or (), decision_places(tree)
    amounts = np.zeros((len(places), len(outcomes)))
    for payoff in tree.payoffs:
        listed = {value_key(label): amount for label, amount in payoff.amounts}
        amounts[places[value_key(payoff.decision)]] = [
            listed.get(value_key(label), 0) for label in outcomes
        ]
    return amounts


def decision_places(tree: Tree) -> dict[Any, int]:
    """Each decision's line in a ledger, by its key."""
    return {value_key(it): at for at, it in enumerate(schema_of(tree).targets[0].classes or ())}


def leaf_decisions(rules: Tree | Sequence[End], tree: Tree) -> NDArray[np.intp]:
    """For each of some leaves, its line in a ledger of `tree`."""
    places = decision_places(tree)
    keys = [
        value_key(it.values[0])
        if isinstance(it, Leaf) and isinstance(it.values[0], Value)
        else None
        for it in (leaves(rules) if isinstance(rules, Tree) else rules)
    ]
    return np.array([places.get(key, len(places)) for key in keys], np.intp)


def outcome_codes(table: Table, outcome: Target) -> NDArray[np.intp]:
    """Each row's column in a ledger. The table need not have the outcome at all."""
    codes = np.full(table.height, len(outcome.classes or ()), np.intp)
    if outcome.name in table.columns:
        known = ~checked_column(table, target_input(outcome, closed=True)).missing()
        if known.any():
            codes[known] = with_outcomes(table, [outcome], None, lambda _: None).outcomes[0]
    return codes


def every_row(
    tree: Tree, data: Any, target: Any, weight: Any, columns: Any, on_note: OnNote | None
) -> Table:
    """The inputs, outcomes and weights of all rows: budgets count those without an outcome."""
    counted, names = schema_of(tree).counted[0], [it.name for it in named_targets(tree, target)]
    typed, kept = {counted.name: target_input(counted, True)}, [*names, counted.name]
    kept += [] if weight is None else [str(weight)]
    table = loaded(
        tree, data, kept, typed, columns=columns, targets=names, every_row=True, on_note=on_note
    )
    return validated(tree, table)


def standing_in(
    tree: Tree, tallies: Tallies, decided: NDArray[Any], outcomes: Held | None = None
) -> Standing:
    """The standing on tallied rows, given each cell's line in the ledger."""
    classes = schema_of(tree).counted[0].classes or ()
    codes = len(classes) if outcomes is None else class_codes(tallies.keys[outcomes], classes)
    shape = len(decision_places(tree)) + 1, len(classes) + 1
    return standing_of(tree, class_weights(decided, np.asarray(codes), tallies.weight, *shape))


def amount_text(amount: float, sign: str = "") -> str:
    """A payoff, for people."""
    return format(amount, f"{sign},.0f" if 1e5 <= abs(amount) < 1e15 else f"{sign},.6g")
