"""How rules fare on data: which of them fire and, where outcomes are known, how well they do."""

from collections.abc import Sequence
from typing import Any, overload

import numpy as np
from attrs import evolve

from rulewood.errors import RulewoodError, counted, listing
from rulewood.notes import Note, OnNote, notifier
from rulewood.run.engine.blend import blends
from rulewood.run.grouping import Grouping
from rulewood.run.inputs import checked_column
from rulewood.run.labelled import column_name, named_targets, target_input
from rulewood.run.measures import counted_hits, psi
from rulewood.run.outcomes import outcomes_key
from rulewood.run.overlap import Overlap, overlap_of
from rulewood.run.purpose import has_purpose, leaf_decisions, standing_in
from rulewood.run.score_classes import ClassScorer
from rulewood.run.score_numbers import NumberScorer
from rulewood.run.scores import GroupScores, Score, Scores
from rulewood.run.sums import Floats
from rulewood.run.tallying.questions import Question, Reached
from rulewood.run.tallying.sources import tallied
from rulewood.run.tallying.tallies import Tallies
from rulewood.table.columns import Table
from rulewood.text.mistakes import require_runnable
from rulewood.tree.declarations import Target
from rulewood.tree.index import index_of
from rulewood.tree.nodes import Node, Tree, as_tree
from rulewood.tree.schema import schema_of

Names = str | Sequence[str] | None


@overload
def score(tree: Tree | Node, data: Any, *, by: str, **options: Any) -> GroupScores: ...
@overload
def score(tree: Tree | Node, data: Any, *, by: None = None, **options: Any) -> Score | Scores: ...
def score(  # type: ignore[misc]
    tree: Tree | Node,
    data: Any,
    *,
    target: Names = None,
    positive: Any = None,
    weight: str | None = None,
    by: str | None = None,
    baseline: Any = None,
    overlap: bool = False,
    missing: str = "rules",
    columns: Sequence[str] | None = None,
    on_note: OnNote | None = None,
) -> Score | Scores | GroupScores:
    """Overall and per-rule figures; with several targets, a tuple with a `Score` for each.

    Hits count every row, and rates those that have an outcome. `target` names the outcome's column,
    whose values need not be the rules' decisions. `positive` picks the outcome whose rate and lift
    each rule and decision gets. Rules with an `outcome` line need neither.

    `by` gives a mapping from each value of a column to its score. Dates go by month, or as in
    "day:week", ":quarter" or ":year". `psi` compares the hits with those in the data `baseline`,
    or else with the counts, or else with the first group. `overlap` adds `alone` and `only`.
    """
    tree, notify = as_tree(tree), notifier(on_note)
    require_runnable(tree)
    blends(missing)
    if positive is not None and len(schema_of(tree).targets) > 1 and not tree.outcome:
        raise RulewoodError("--positive (positive=) needs rules with one target; leave it out.")
    reached, grouping = Reached(tree), None if by is None else Grouping(by)
    overlaps = overlap_of(tree) if overlap else None
    targets, is_declared = _targets(tree, target)
    scorers = [
        NumberScorer(reached, at, it, missing, overlaps)
        if it.classes is None and positive is None
        else ClassScorer(reached, at, it, missing, overlaps)
        for at, it in enumerate(targets)
    ]
    paid = [outcomes_key(schema_of(tree).counted[0].name)] if tree.payoffs else []
    question = evolve(
        _about_outcomes(tree, targets, target, positive, is_declared),
        keys=[reached, *paid, *(key for it in scorers for key in it.keys)],
        numbers=[number for it in scorers for number in it.numbers],
        flags=(overlaps or Overlap([], [])).flags,
        weight=None if weight is None else column_name(weight),
    )
    if grouping:
        required = {**question.required, grouping.name: grouping.role}
        question = evolve(question, keys=[*question.keys, grouping.key], required=required)
    tallies = tallied(data, question, columns, on_note)
    if not len(tallies.rows):
        raise RulewoodError("the data has no rows. Give at least one.")
    for scorer in scorers:
        scorer.settle(tallies, positive, is_declared, notify)
    groups = grouping.groups(tree, tallies, notify) if grouping else {}
    expected, against = counted_hits(tree), "counts"
    if baseline is not None:
        expected = baseline_hits(tree, baseline, question.weight, columns, on_note)
        against = "baseline"

    def scored(part: Tallies, expected: Floats | None, against: str) -> Score | Scores:
        scores = [scorer.score(part) for scorer in scorers]
        if expected is not None and (moved := psi(expected, hits_in(part, reached))) is not None:
            scores = [evolve(it, psi=moved, psi_against=against) for it in scores]
        if has_purpose(tree):
            decided = leaf_decisions(tree, tree).take(part[reached])
            if missing == "blend" and isinstance(scorers[0], ClassScorer):
                decided = scorers[0].decided(part)
            found = standing_in(tree, part, decided, *paid)
            return evolve(scores[0], payoff=found.payoff, budgets=found.budgets)
        return scores[0] if len(scores) == 1 else Scores(scores)

    overall = scored(tallies, expected, against)
    _note_unlabelled(overall, tallies, notify)
    if not groups:
        return overall
    parts = {label: tallies.take(cells) for label, cells in groups.items()}
    if expected is None:
        expected, against = hits_in(next(iter(parts.values())), reached), "first group"
    return GroupScores(
        str(by), {k: scored(it, expected, against) for k, it in parts.items()}, overall
    )


def hits_in(tallies: Tallies, reached: Reached) -> Floats:
    """The weight at each leaf."""
    size = len(index_of(reached.tree).leaves)
    return np.bincount(tallies[reached], tallies.weight, size).astype(float)


def baseline_hits(
    tree: Tree, data: Any, weight: str | None, columns: Any, on_note: OnNote | None
) -> Floats:
    """The weight at each leaf in other data, which needs no outcomes."""
    question = Question([tree], [reached := Reached(tree)], weight=weight)
    try:
        tallies = tallied(data, question, columns, on_note)
    except RulewoodError as error:
        raise RulewoodError(f"in the baseline, {error}") from None
    if not len(tallies.rows):
        raise RulewoodError("the baseline has no rows. Give the data that hits are compared with.")
    return hits_in(tallies, reached)


def _targets(tree: Tree, target: Names) -> tuple[Sequence[Target], bool]:
    """For each target, what it is compared with; and whether that is the declared outcome."""
    if tree.outcome and target in (None, tree.outcome.name, [tree.outcome.name]):
        return named_targets(tree, None) * len(schema_of(tree).targets), True
    if target is None:
        return schema_of(tree).targets, False
    return named_targets(tree, target, decided=True), False


def _about_outcomes(
    tree: Tree, targets: Sequence[Target], named: Names, positive: Any, is_declared: bool
) -> Question:
    """How the outcomes are read and checked. Unless they were asked for, they may be absent."""
    own, others = {it.name for it in tree.targets}, () if is_declared else targets
    typed = {it.name: target_input(it, False) for it in others if _alike(it, own, positive)}
    declared = schema_of(tree).counted[:1] if is_declared or tree.payoffs else ()
    closed = {it.name: target_input(it, True) for it in declared}
    is_foreign = positive is not None and str(positive) not in map(str, targets[0].classes or ())
    if is_foreign and named is None:
        named_targets(tree, None)  # which refuses rules that declare no target
    asked = named is not None or (is_foreign and not is_declared)

    def vet(table: Table) -> None:
        for it in others:
            if it.name in table.columns:
                _require_usable(table, it, it.name in own, positive)

    required = {it.name: "target column" for it in targets if asked}
    return Question(
        [tree], (), required=required, typed=typed | closed, checked=[*closed.values()], vet=vet
    )


def _alike(target: Target, own: set[str], positive: Any) -> bool:
    """Whether a file's column is to be read as the rules' own decisions are written."""
    if target.classes is None:
        return positive is None and target.name in own
    textual = all(isinstance(label, str) for label in target.classes)
    return target.name in own or (textual and (positive is None or positive in target.classes))


def _require_usable(table: Table, target: Target, own: bool, positive: Any) -> None:
    column, expected = table.columns[target.name], target_input(target, False)
    if target.classes is None and positive is None and column.kind not in (None, "number"):
        raise RulewoodError(
            f"the rules give numbers, but `{target.name}` holds {column.kind} values. For each "
            "rule's rate of one of them, name it with --positive (in Python, positive=)."
        )
    if target.classes is not None and (column.kind == expected.kind or (own and positive is None)):
        checked_column(table, expected)


def _note_unlabelled(overall: Score | Scores, tallies: Tallies, notify: OnNote) -> None:
    scores = overall if isinstance(overall, Scores) else [overall]
    if absent := [f"`{it.target}`" for it in scores if it.target not in tallies.names]:
        said = (
            f"the data has no column {listing(absent)}, so there are hits but no rates. "
            "If it has outcomes, name their column with --target (in Python, target=)."
        )
        notify(Note("no-outcomes", said))
    for it in {it.target: it for it in scores if it.target in tallies.names}.values():
        if lacking := it.rows - it.labelled:
            which = f"`{it.target}`" if len(scores) > 1 else "an outcome"
            said = f"{counted(lacking, 'row')} without {which} count in hits, but not in rates"
            notify(Note("missing-target", said, details=lacking))
