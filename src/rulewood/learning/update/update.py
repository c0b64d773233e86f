"""`update`: change a tree only where the data clearly demands it."""

from collections.abc import Callable, Iterable, Sequence
from itertools import count
from typing import Any, NamedTuple, Never

import numpy as np
from attrs import evolve

from rulewood.errors import RulewoodError, require_known
from rulewood.learning.data.targets import refuse_options_of_another_task
from rulewood.learning.data.training import Training
from rulewood.learning.data.weights import weighty
from rulewood.learning.grow.batches import batch_of, summary_of
from rulewood.learning.monotone.shares import share_notes
from rulewood.learning.objectives import is_for_risk
from rulewood.learning.options import Objective, Options, require_number, spelt
from rulewood.learning.prune.new_leaves import without_idle_features
from rulewood.learning.purpose.aim import Aim, aim_of, refuse_other_aims
from rulewood.learning.purpose.notes import (
    ledger_of,
    standing_notes,
    unknown_rows_notes,
    unobserved_notes,
)
from rulewood.learning.purpose.rows import AllRows
from rulewood.learning.sampled import from_sample
from rulewood.learning.undeclared_purpose import may_have_another_aim, refuse_edits_losing_lift
from rulewood.learning.update.editing import Editor
from rulewood.learning.update.evidence import USUAL_EVIDENCE
from rulewood.learning.update.guards import Guards, unpinned_names
from rulewood.learning.update.inputs import (
    Request,
    at_fixed_leaves,
    inputs_for,
    prepared,
    requested_table,
)
from rulewood.learning.update.losses import Scorer
from rulewood.learning.update.plans import Planner
from rulewood.learning.update.report import edit_notes, held_note
from rulewood.learning.update.shares import Shares
from rulewood.notes import Note, OnNote, notifier
from rulewood.run.engine.routing import reach
from rulewood.run.labelled import Labelled, named_targets, with_outcomes
from rulewood.run.recount import fresh_counts
from rulewood.run.staleness import stale_counts
from rulewood.run.tallying.engines import engine_of
from rulewood.text.mistakes import require_runnable
from rulewood.text.parser import located
from rulewood.text.printer import declaration_text
from rulewood.tree.nodes import Leaf, Node, Tree, as_tree, decided_leaves, leaves
from rulewood.tree.parts import refs_in
from rulewood.tree.tallies import leaf_tallies
from rulewood.tree.walks import tests_under, with_leaves


def update(
    tree: Tree | Node,
    data: Any,
    *,
    target: str | Sequence[str] | None = None,
    weight: str | None = None,
    add_features: bool | str | Iterable[str] | None = False,
    ignore: str | Iterable[str] = (),
    unpin: bool | str | Iterable[str] | None = (),
    evidence: float = USUAL_EVIDENCE,
    objective: Objective | None = None,
    columns: Sequence[str] | None = None,
    on_note: OnNote | None = None,
    on_progress: Callable[[float], object] | None = None,
    **unknown: Never,
) -> Tree:
    """The tree with the edits that the data clearly demands, and with all else as it was written.

    New tests use only what the tree declares or tests. `add_features` admits other columns, by
    name or True for all, and `ignore` keeps columns out of new tests. `evidence` is how many
    standard errors an edit must gain: more gives fewer edits. With the `objective` "risk", as in
    `prune`, no edit merges leaves whose shares the data tells apart.

    Rules with `payoff` or `budget` lines are edited for the greatest payoff within the budgets.
    The declared class weights apply, and counts are refreshed. No edit changes a named rule, or
    which inputs reach it, or breaks an assert. `unpin` names rules, or is "all" or True, whose
    limits may move all the same. `on_note` hears each edit with its evidence, and what was held
    back. Updating again on the same data changes nothing.
    """
    asked = dict(locals())
    require_known(update, unknown)
    tree, note = as_tree(tree), notifier(on_note)
    require_runnable(tree)
    require_number("evidence", evidence, 0)
    if evidence == 0:
        raise RulewoodError("--evidence (evidence=) is 0, which fits every row; give more than 0.")
    if engine_of(data):
        del asked["unknown"]

        def fit(sample: Any, weights: str | None) -> Tree:
            asked.update(data=sample, weight=weight or weights)
            return update(**asked)

        counted = [it.name for it in named_targets(tree, target)]
        return from_sample(data, counted, [] if weight is None else [weight], 0, fit, note)
    request = Request.of(target, weight, add_features, ignore)
    given, rounds, aim = located(tree), count(1), aim_of(tree)
    unpinned = unpinned_names(given, unpin)
    table = requested_table(tree, data, request, columns, note)
    targets = named_targets(tree, target)

    def advance() -> None:
        if on_progress is not None:
            on_progress(1 - 0.6 ** next(rounds))

    if aim is None:
        rows = weighty(with_outcomes(table, targets, request.weight, note))
        current = _for_accuracy(
            given, rows, _Run(request, unpinned, evidence, note, advance), objective
        )
    else:
        refuse_other_aims(Options(objective=objective), "objective")
        every = AllRows.of(table, targets[0], Options(weight=request.weight))
        current = _for_payoff(given, every, _Run(request, unpinned, evidence, note, advance), aim)
        rows = every.labelled()
    updated = _recounted(tree if current == given else current, given, rows)
    for remark in share_notes(tree, updated):
        note(remark)
    return updated


class _Run(NamedTuple):
    request: Request
    unpinned: frozenset[str]
    evidence: float
    note: OnNote
    advance: Callable[[], None]


def _for_accuracy(given: Tree, rows: Labelled, run: _Run, objective: str | None) -> Tree:
    guards, rounds = _guards(given, run), []

    def editor_for(tree: Tree, examples: Labelled, training: Training) -> Editor:
        scorer = Scorer(given, examples, training, run.evidence)
        rounds.append(examples)
        shares = Shares(scorer) if _ranks_risk(given, training, objective) else None
        return Editor(tree, scorer, guards, shares)

    if not (rows := at_fixed_leaves(given, rows)).table.height:
        return given
    tree, notes = _edited(given, rows, run, editor_for)
    if tree != given and objective != "accuracy" and may_have_another_aim(given, rounds[0].targets):
        refuse_edits_losing_lift(given, tree, rounds[0])
    for note in notes:
        run.note(note)
    return tree


def _for_payoff(given: Tree, rows: AllRows, run: _Run, aim: Aim) -> Tree:
    seen = np.bincount(reach(given, rows.table), rows.known, len(leaves(given))) > 0
    guards = _guards(given, run, (~seen).tolist())

    def planner_for(tree: Tree, _: Labelled, training: Training) -> Planner:
        return Planner(tree, rows, training, run.evidence, aim, guards)

    tree, notes = _edited(given, rows.for_features(), run, planner_for)
    remedy = (
        "no edit that is allowed keeps it. Asserts, rules without outcomes and, but for "
        f"{spelt('unpin')}, named rules hold edits back"
    )
    standing = standing_notes(given, ledger_of(given, rows), ledger_of(tree, rows), remedy)
    for note in *unknown_rows_notes(rows), *unobserved_notes(given, ~seen), *notes, *standing:
        run.note(note)
    return tree


def _edited(
    given: Tree,
    rows: Labelled,
    run: _Run,
    editor_for: Callable[[Tree, Labelled, Training], Editor | Planner],
) -> tuple[Tree, list[Note]]:
    """The tree, and a note for each edit that was made or held back.

    An edit may remove the last test of a feature, and a second update would then search without
    it, and might find something else. So this goes on until the inputs stay the same.
    """
    tree, searched, remark, made = given, None, run.note, []
    while (inputs := inputs_for(tree, rows, run.request)) != searched:
        examples, training = prepared(inputs, rows, remark)
        editor = editor_for(tree, examples, training)
        tree = without_idle_features(editor.edited(run.advance), tree)
        made += editor.made
        searched, remark = inputs, lambda _: None
    held = [held_note(given, *it, training.regression) for it in editor.held]
    return tree, [*edit_notes(given, made, training.regression), *held]


def _ranks_risk(tree: Tree, training: Training, objective: str | None) -> bool:
    task = "regression" if training.regression else "classification"
    refuse_options_of_another_task(task, training.targets[0].name, Options(objective=objective))
    tally = summary_of(training, batch_of([training.all_rows()])).tallies[0]
    return is_for_risk(objective, tree.root, training.targets, tally)


def _guards(tree: Tree, run: _Run, unobserved: Sequence[bool] = ()) -> Guards:
    guards, note = Guards(tree, run.unpinned, unobserved), run.note
    for verdict in guards.doubtful:
        fault = "break" if verdict.status == "failed" else "are not proved to keep"
        message = f"before the update, the rules {fault} `{declaration_text(verdict.claim)}`"
        code = "assert-failed" if verdict.status == "failed" else "unproved"
        note(Note(code, f"{message}; `rulewood check` says why", important=True, details=verdict))
    return guards


def _recounted(tree: Tree, given: Tree, rows: Labelled) -> Tree:
    """Fresh counts if there were any. Where only some leaves had them, the others stay bare."""
    brackets = [own for leaf in decided_leaves(given) for own in leaf.counts]
    # ID3 and C4.5 share out the rows with missing values, which shows as fractions.
    tallies = [it for at in range(len(rows.targets)) for it in leaf_tallies(given, at)]
    fractions = any(count % 1 for it in tallies for count in (it.weight, *it.classes.values()))
    tests = tests_under(tree.root) if brackets else ()
    tested = {ref.name for test in tests for ref in refs_in(test)}
    gaps = any(rows.table.columns[name].missing().any() for name in tested)
    if gaps and tree == given and not stale_counts(tree, rows):
        return tree
    blend = gaps and fractions and not (rows.weights % 1).any()
    fresh = fresh_counts(tree, rows, blend) if brackets else [()] * len(leaves(tree))
    ends = [
        evolve(leaf, counts=counts) if isinstance(leaf, Leaf) and leaf.counts else leaf
        for leaf, counts in zip(leaves(tree), fresh, strict=True)
    ]
    return evolve(tree, root=with_leaves(tree.root, ends))
