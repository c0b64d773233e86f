"""Refusing to edit, for accuracy, rules that plainly have another aim."""

import math
from collections.abc import Sequence

import numpy as np

from rulewood.errors import RulewoodError, listing
from rulewood.learning.grow.totals import decisions_of
from rulewood.learning.kernels.arrays import Array
from rulewood.learning.options import spelt
from rulewood.run.engine.routing import reach
from rulewood.run.labelled import Labelled
from rulewood.run.sums import class_weights
from rulewood.text.printer import declaration_text, literal_text
from rulewood.tree.declarations import Budget, Declaration, Outcome, Payoff, Target
from rulewood.tree.nodes import Leaf, Tree, decided_leaves, leaves
from rulewood.tree.schema import schema_of
from rulewood.tree.values import Value, set_key, value_key

_CLEARLY = 2.5  # standard errors
_LEAST_LIFT = 1.5
_LEAST_PART = 0.2  # of the rows of its class that the rules catch


def refuse_other_outcomes(tree: Tree, rows: Labelled) -> None:
    """Refuse a column that holds none of the decisions. `rows` has only the column's classes."""
    (outcome,), decisions = rows.targets, schema_of(tree).targets[0].classes or ()
    found = outcome.classes or ()
    if len(found) < 2 or set_key(found) & set_key(decisions):
        return
    ends = reach(tree, rows.table)
    tallies = class_weights(ends, rows.outcomes[0], rows.weights, len(leaves(tree)), len(found))
    cause = (
        f"the rules decide {listing(map(literal_text, decisions))}, but `{outcome.name}` holds "
        f"{listing(map(literal_text, found))}, so no decision is simply right or wrong"
    )
    raise _refusal(cause, tree, outcome, tallies, int(tallies.sum(axis=0).argmin()))


def may_have_another_aim(tree: Tree, targets: Sequence[Target]) -> bool:
    """Not if it says what mistakes cost, or if each leaf decides the commonest class it counted."""
    if len(targets) > 1 or targets[0].classes is None or targets[0].weights or tree.budgets:
        return False
    return tree.outcome is None and not all(map(_decides_its_majority, decided_leaves(tree)))


def _decides_its_majority(leaf: Leaf) -> bool:
    if not leaf.counts:
        return False
    counts: dict[object, float] = dict(leaf.counts[0])
    return counts.get(leaf.values[0], 0) >= max(counts.values(), default=0)


def refuse_edits_losing_lift(old: Tree, new: Tree, rows: Labelled) -> None:
    """`refuse_losing_lift`, from the rows' decisions before and after."""
    (target,), weights = rows.targets, rows.weights
    reached = [reach(tree, rows.table) for tree in (old, new)]
    before, after = (
        decisions_of(rows.targets, decided_leaves(tree))[own, 0]
        for tree, own in zip((old, new), reached, strict=True)
    )
    size = len(leaves(old)), len(target.classes or ())
    tallies, kept = (
        class_weights(reached[0], rows.outcomes[0], own, *size)
        for own in (weights, weights * (before == after))
    )
    refuse_losing_lift(old, target, tallies, kept, weights @ weights / weights.sum())


def refuse_losing_lift(tree: Tree, target: Target, tallies: Array, kept: Array, row: float) -> None:
    """Refuse edits that drop rules which single out a rarer class, though most rows there lack it.

    `tallies` is [leaf, class], `kept` the part of it whose decision the edits leave, and `row`
    what one row counts for.
    """
    totals, classes = tallies.sum(axis=0), target.classes or ()
    usual = int(totals.argmax())
    for code, label in enumerate(classes):
        own, base = _deciding(tree, label), totals[code] / totals.sum()
        lost = own & (2 * kept[:, code] < tallies[:, code]) & (tallies[:, usual] > tallies[:, code])
        if kept[own, code].any():
            lost &= tallies[:, code] >= _LEAST_LIFT * base * tallies.sum(axis=1)
        sums = tallies[lost].sum(axis=0) / row
        hits, size = sums[code], sums.sum()
        if (
            hits - base * size > _CLEARLY * math.sqrt(size * base * (1 - base))
            and 2 * sums[usual] - size > _CLEARLY * math.sqrt(size)
            and hits * row >= _LEAST_PART * tallies[own, code].sum()
        ):
            rare, common = literal_text(label), literal_text(classes[usual])
            cause = (
                f"the rules do not seem to aim at accuracy. Some that decide {rare} find it in "
                f"{hits / size:.1%} of their rows, a lift of {hits / size / base:.1f}, yet "
                f"counting errors would drop them, because most of those rows are {common}"
            )
            other = f"\nIf accuracy is the aim after all, give {spelt('objective', 'accuracy')}."
            raise RulewoodError(f"{_refusal(cause, tree, target, tallies, code)}{other}")


def _deciding(tree: Tree, label: Value) -> Array:
    key = (value_key(label),)
    return np.array([isinstance(it, Leaf) and it.decision_key == key for it in leaves(tree)])


def _refusal(cause: str, tree: Tree, outcome: Target, tallies: Array, rare: int) -> RulewoodError:
    """The lines ask for the most rare rows within the shares that the decisions have now."""
    target, classes = schema_of(tree).targets[0], outcome.classes or ()
    target = target if target.classes else outcome  # undeclared decisions such as 0 and 1
    lines: list[Declaration] = [Outcome(outcome.name, classes, by_name=outcome.by_name)]
    replaces = bool(tree.targets) and target.name == outcome.name
    if replaces or not tree.targets:
        lines.insert(0, Target(_free_name(tree, outcome), target.classes, ordered=target.ordered))
    sums = {it: tallies[_deciding(tree, it)].sum(axis=0) for it in target.classes or ()}
    rates = {it: own[rare] / own.sum() for it, own in sums.items() if own.any()}
    lowest = min([*rates.values(), tallies[:, rare].sum() / tallies.sum()])
    flagging = [it for it, rate in rates.items() if rate > lowest * (1 + 1e-9)]
    shares = {it: math.ceil(100 * sums[it].sum() / tallies.sum()) / 100 for it in flagging}
    shares = shares or {next((it for it in sums if it not in rates), next(iter(sums))): 0.1}
    lines += [Payoff(it, {classes[rare]: 1}) for it in shares]
    lines += [Budget(it, "<=", share) for it, share in shares.items()]
    where = "in place of the `target` line" if replaces else "above the rules"
    return RulewoodError(
        f"{cause}. Say what the rules are for. These lines, {where}, ask for the most "
        f"{literal_text(classes[rare])} rows within a budget:\n{indented(lines)}\n"
        "Better still, let each `payoff` say what its decision earns or loses on every outcome."
    )


def indented(lines: Sequence[Declaration]) -> str:
    return "\n".join(f"  {declaration_text(line)}" for line in lines)


def _free_name(tree: Tree, outcome: Target) -> str:
    name, schema = "decision", schema_of(tree)
    while name in (outcome.name, *schema.lets, *(n for n, it in schema.inputs.items() if it.used)):
        name += "_"
    return name
