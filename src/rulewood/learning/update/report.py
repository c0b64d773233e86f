"""Edits and their evidence, as notes."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from toolz import merge_with

from rulewood.errors import counted, listing
from rulewood.learning.kernels.arrays import Array
from rulewood.learning.options import spelt
from rulewood.learning.update.evidence import Edit, moving
from rulewood.learning.update.guards import Veto
from rulewood.learning.update.rows_by_node import RowsByNode
from rulewood.notes import Note
from rulewood.run.purpose import amount_text, tidy
from rulewood.text.printer import literal_text
from rulewood.tree.findings import line_of
from rulewood.tree.nodes import Tree
from rulewood.tree.source import Span
from rulewood.tree.values import Value, value_key

ByDecision = dict[Value, float]


class Effect(NamedTuple):
    """An edit, where it is, and what some rows gain by it.

    `loss` is the whole tree's at the time, as are the decisions' `shares`, to which the edit adds
    `shift`. `weighted` is whether rows count unequally.
    """

    edit: Edit
    span: Span | None
    rows: Array
    gains: Array
    loss: float
    shares: ByDecision
    shift: ByDecision
    weighted: bool


def effect_of(by_node: RowsByNode, at: int, edit: Edit) -> Effect:
    scorer, rows = by_node.scorer, by_node.rows(at)
    old, new = by_node.decided.take(rows, axis=1), scorer.decided_under(edit.node, rows)
    gains = scorer.earnings(new, rows) - scorer.earnings(old, rows)
    shift = merge_with(
        lambda both: both[0] - both[1], *(scorer.shares(it, rows) for it in (new, old))
    )
    figures = rows[gains != 0], gains[gains != 0], by_node.total_loss, by_node.shares, shift
    return Effect(edit, by_node.nodes[at].span, *figures, len(scorer.training.labels.weights) > 0)


def joined_moves(effects: Sequence[Effect]) -> list[Effect]:
    """With one move, in the place of the first, for a limit that moved more than once."""
    joined: list[Effect] = []
    for later in effects:
        at = next(
            (at for at, it in enumerate(joined) if moves_again(it, later.span, later.edit)), None
        )
        if at is None:
            joined.append(later)
            continue
        first, facts = joined[at], dict(joined[at].edit.facts or {})
        facts["new"] = (later.edit.facts or {})["new"]
        rows, places = np.unique(np.append(first.rows, later.rows), return_inverse=True)
        whole = first._replace(
            edit=moving(later.edit.node, **facts),
            rows=rows,
            gains=np.bincount(places, np.append(first.gains, later.gains)),
            shift=merge_with(sum, first.shift, later.shift),
        )
        is_undone = facts["new"] == facts["old"] and not whole.gains.any()
        joined[at : at + 1] = [] if is_undone else [whole]
    return joined


def moves_again(first: Effect, span: Span | None, edit: Edit) -> bool:
    """Whether an edit at some place moves the limit that an earlier one left there."""
    ends = [
        (it.facts["feature"], value_key(it.facts[end]))
        for it, end in ((first.edit, "new"), (edit, "old"))
        if it.kind == "move" and it.facts
    ]
    return first.span == span and len(ends) == 2 and ends[0] == ends[1]


def edit_notes(tree: Tree, effects: Sequence[Effect], regression: bool) -> Iterator[Note]:
    """`tree` is the one that was given, to whose lines the notes refer."""
    shares = effects[0].shares if effects else {}
    for effect in effects:
        details = _details(tree, effect._replace(shares=shares))
        words = _in_words(tree, details, effect.weighted, regression, "s")
        yield Note("edit", f"line {details['line']}: {effect.edit.words}: {words}", details=details)
        shares = merge_with(sum, shares, effect.shift)


def held_note(tree: Tree, veto: Veto, effect: Effect, regression: bool) -> Note:
    details = _details(tree, effect) | {"held_by": list(veto.holders)}
    holders = listing((f"`{holder}`" for holder in veto.holders), 4)
    if veto.code == "pinned":
        holders = f"the named rule{'s' * (len(veto.holders) > 1)} {holders}"
    words = _in_words(tree, details, effect.weighted, regression, "")
    words = f": {words}" if tree.payoffs else f"; it would {words}"
    message = f"{holders} held back an edit that would have {effect.edit.words}{words}"
    if veto.code == "pinned" and effect.edit.kind in ("move", "regroup"):
        message += f". {spelt('unpin')} lets a named rule's limits move"
    return Note(veto.code, f"line {details['line']}: {message}", important=True, details=details)


def _in_words(tree: Tree, details: dict[str, Any], weighted: bool, regression: bool, s: str) -> str:
    """`s` is the ending of the verbs: "s" after "it", and none after "it would"."""
    rows, share = counted(details["fixed"], "row"), f"{100 * details['error_removed']:.3g}%"
    if regression:
        sides = f"closer for {rows}, further for {details['broken']:,}"
        return f"cut{s} the squared error by {share} ({sides})"
    shares = details.get("shares", {}).items()
    moved = [f"{label} {old:.1%} to {new:.1%}" for label, (old, new) in shares if old != new]
    aside = f"; {listing(moved)}" if moved and (weighted or tree.outcome or tree.budgets) else ""
    if tree.payoffs:
        return f"payoff {amount_text(details['payoff'], '+')}{aside}"
    parts = [f"fix{s and 'es'} {rows}", f"break{s} {details['broken']:,}"]
    if weighted:
        parts.append(f"cut{s} the weighted error by {share}")
    return (", ".join(parts) if s else f"{', '.join(parts[:-1])} and {parts[-1]}") + aside


def _details(tree: Tree, effect: Effect) -> dict[str, Any]:
    gains, net = effect.gains, math.fsum(effect.gains.tolist())
    error = math.sqrt(np.square(gains).sum() * effect.edit.cost.choices)
    after = merge_with(sum, effect.shares, effect.shift)
    shares = {
        literal_text(it): [abs(round(own.get(it, 0.0), 9)) for own in (effect.shares, after)]
        for it in after
    }
    return {
        "kind": effect.edit.kind,
        "line": line_of(tree, effect.span),
        **(effect.edit.facts or {}),
        **({"payoff": tidy(net)} if tree.payoffs else {}),
        **({"shares": shares} if shares else {}),
        "fixed": int(np.count_nonzero(gains > 0)),
        "broken": int(np.count_nonzero(gains < 0)),
        "error_removed": float(f"{net / (effect.loss or math.inf):.6g}"),
        "evidence": float(f"{net / (error or math.inf):.4g}"),
    }
