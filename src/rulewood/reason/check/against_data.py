"""What does not fit between a tree and a table."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import suppress
from math import inf
from typing import Any

import numpy as np
from attrs import evolve

from rulewood.errors import RulewoodError, counted, did_you_mean, listing
from rulewood.notes import Note, OnNote
from rulewood.reason.check.drift import drift_findings
from rulewood.reason.wording import clipped, finding
from rulewood.run.labelled import named_targets, target_input
from rulewood.run.measures import counted_hits
from rulewood.run.purpose import leaf_decisions, standing_in
from rulewood.run.recount import Observed
from rulewood.run.score import baseline_hits, hits_in
from rulewood.run.staleness import stale_in
from rulewood.run.tallying.in_memory import require_columns
from rulewood.run.tallying.questions import Held, Question, Reached
from rulewood.run.tallying.sources import stays_put, tallied
from rulewood.run.tallying.tallies import Tallies
from rulewood.table.columns import Table, empty_column
from rulewood.table.loading import load_table
from rulewood.text.printer import counts_text, literal_text, outcome_text
from rulewood.tree.declarations import Choice, Feature
from rulewood.tree.findings import Finding
from rulewood.tree.index import index_of
from rulewood.tree.nodes import Leaf, Tree, leaves
from rulewood.tree.parts import refs_in
from rulewood.tree.schema import Input, schema_of
from rulewood.tree.source import Span
from rulewood.tree.values import Value, set_key, value_key

_MOST_MARKED = 4
_Ask = Callable[[Question], Tallies]


def data_findings(
    tree: Tree,
    data: Any,
    dead: Container[int],
    target: str | Sequence[str] | None,
    weight: str | None,
    columns: Sequence[str] | None,
    notify: OnNote,
    baseline: Any = None,
    drift: float | None = None,
) -> Iterator[Finding]:
    """Absent or faulty columns, unlisted values, idle rules, drift, budgets and counts."""
    inputs = schema_of(tree).inputs
    has_counts = any(isinstance(leaf, Leaf) and leaf.counts for leaf in leaves(tree))
    targets = named_targets(tree, target) if has_counts and (tree.targets or target) else ()
    outcomes = {one.name: target_input(one, bool(tree.targets or tree.outcome)) for one in targets}
    every, faults = {**outcomes, **inputs}, dict[str, str]()
    if not stays_put(data):
        data, faults = _loaded(data, columns, every, weight, notify)

    def ask(question: Question) -> Tallies:
        typed = {name: it for name, it in every.items() if name in question.inputs}
        return tallied(data, evolve(question, typed=typed), columns, lambda _: None)

    names, faults = _faults(ask, [it for it in every.values() if it.name not in faults], faults)
    if target:
        require_columns(names, Question((), (), required=dict.fromkeys(outcomes, "target column")))
    # The learner never saw the rows that have no target, so it cannot have listed their values.
    known = [*outcomes] if all(it in names and it not in faults for it in outcomes) else []
    places = _places(tree)
    for name, expected in every.items():
        place = places.get(name)
        if name in faults:
            yield _refusal(tree, place, faults[name])
        elif name in names and name in inputs:
            yield from _unlisted(tree, place, expected, ask, known)
        elif name in inputs and expected.used:
            hint = did_you_mean(name, [other for other in names if other not in inputs])
            remedy = f"add the column, or rename the feature.{hint}".removesuffix(".")
            message = f"the data has no column `{name}`"
            yield finding(tree, "absent-column", "error", place, message, remedy)

    # Without their declarations, rows that break them can still be sent through the rules.
    kept = [d for d in tree.declarations if not isinstance(d, Feature)]
    lenient = evolve(tree, declarations=kept) if faults else tree
    reached = Reached(lenient)
    if weight is not None:
        ask(Question((), (), weight=weight, only_with=known))
    try:
        tallies = ask(Question([lenient], [reached], weight=weight))
    except RulewoodError:
        try:  # rows without an outcome may have no weight
            tallies = ask(Question([lenient], [reached]))
        except RulewoodError:
            notify(Note("not-routed", "hits and counts are checked once the errors are corrected"))
            return
    yield from _unhit(tree, tallies, reached, dead)
    expected_hits = counted_hits(tree)
    if baseline is not None:
        expected_hits = baseline_hits(lenient, baseline, weight, columns, notify)
    elif expected_hits is None and drift is not None:
        raise RulewoodError(
            "--drift (drift=) compares the hits with the counts, and some rules have none. "
            "Add them with `rulewood recount`, or give earlier data with --baseline (baseline=)."
        )
    if expected_hits is not None:
        since = "the counts" if baseline is None else "the baseline"
        yield from drift_findings(tree, expected_hits, hits_in(tallies, reached), since, drift)
    if tree.budgets:
        yield from _over_budget(tree, tallies, reached)
    if known and all(len(ask(Question((), (), only_with=[it])).rows) for it in known):
        yield from _stale(tree, lenient, data, target, weight, columns, notify)
    elif has_counts:
        message = "the counts were not checked: that needs a column of outcomes (--target, target=)"
        notify(Note("counts-unchecked", message))


def _faults(
    ask: _Ask, inputs: Sequence[Input], unreadable: Mapping[str, str]
) -> tuple[tuple[str, ...], dict[str, str]]:
    """The data's columns, and what is wrong with each. Sound data takes one pass."""
    faults = dict(unreadable)
    with suppress(RulewoodError):
        return ask(Question((), (), checked=inputs)).names, faults
    for expected in inputs:
        try:
            ask(Question((), (), checked=[expected]))
        except RulewoodError as error:
            faults[expected.name] = str(error)
    return ask(
        Question((), (), checked=[it for it in inputs if it.name not in faults])
    ).names, faults


def _loaded(
    data: Any,
    columns: Sequence[str] | None,
    expected: Mapping[str, Input],
    weight: str | None,
    notify: OnNote,
) -> tuple[Table, dict[str, str]]:
    """The columns that can be read as the rules expect them, and why the others cannot."""
    names = [*expected, *([] if weight is None else [weight])]

    def load(only: Sequence[str], on_note: OnNote = lambda _: None) -> Table:
        return load_table(data, columns=columns, inputs=expected, only=only, on_note=on_note)

    faults: dict[str, str] = {}
    try:
        table = load(names, notify)
    except RulewoodError as refusal:
        for name in ["", *expected]:  # if no column at all can be read, the table is unusable
            try:
                load([name])
            except RulewoodError as error:
                if not name:
                    raise refusal from None
                faults[name] = str(error)
        table = load([name for name in names if name not in faults], notify)
    if not (table.height or table.names):
        table = Table({name: empty_column(name, 0) for name in names}, 0)
    return table, faults


def _places(tree: Tree) -> dict[str, Span | None]:
    """Where each name is declared or, if it is not, first used."""
    refs = [ref for part in (*tree.declarations, tree.root) for ref in refs_in(part)]
    places = {ref.name: ref.span for ref in reversed(refs)}
    return places | {item.name: item.span for item in tree.targets + tree.features}


def _refusal(tree: Tree, place: Span | None, fault: str) -> Finding:
    remedy = "predictions refuse this data until it and the rules agree"
    return finding(tree, "bad-value", "error", place, fault, remedy)


def _unlisted(
    tree: Tree, place: Span | None, expected: Input, ask: _Ask, known: Sequence[str]
) -> Iterator[Finding]:
    domain = expected.domain
    is_open = domain.open if isinstance(domain, Choice) else not domain and expected.kind == "text"
    if not (expected.used and is_open):
        return
    listed = set_key(expected.listed)
    tallies = ask(Question((), [held := Held(expected.name)], only_with=known))
    column = tallies.keys[held]
    counts = np.bincount(column.codes, tallies.rows, len(column.levels)).astype(int).tolist()
    found: list[tuple[Value, int]] = [
        (value, count)
        for value, count in zip(column.levels, counts, strict=True)
        if count and value not in (None, inf, -inf) and value_key(value) not in listed
    ]
    if found and expected.kind != "boolean":
        found.sort(key=lambda pair: (-pair[1], str(pair[0])))
        values = listing(f"{literal_text(value)} ({counted(n, 'row')})" for value, n in found)
        message = f"the data has values of `{expected.name}` that the rules never list: {values}"
        remedy = "give them a rule or, if the `else` is right for them, list them in a declaration"
        yield finding(tree, "unlisted-value", "warning", place, message, remedy)


def _unhit(
    tree: Tree, tallies: Tallies, reached: Reached, dead: Container[int]
) -> Iterator[Finding]:
    index = index_of(tree)
    unhit = np.bincount(tallies[reached], minlength=len(index.leaves)) == 0
    idle = {index.leaves[at] for at in np.flatnonzero(unhit).tolist()}
    for leaf in [index.leaf(at) for at in index.outside(dead) if at in idle]:
        message = f"none of {counted(tallies.height, 'row')} reaches {clipped(outcome_text(leaf))}"
        remedy = "check its test, unless the case is simply rare"
        yield finding(tree, "unhit-rule", "note", leaf.span, message, remedy)


def _over_budget(tree: Tree, tallies: Tallies, reached: Reached) -> Iterator[Finding]:
    decided = leaf_decisions(tree, tree).take(tallies[reached])
    has_holes = any(not isinstance(leaf, Leaf) for leaf in leaves(tree))  # they may make up a lack
    uses = standing_in(tree, tallies, decided).budgets
    for budget, use in zip(tree.budgets, uses, strict=False):
        if not (use.holds or (has_holes and use.op == ">=")):
            rows = f"{use.share_text} of {counted(tallies.height, 'row')}"
            message = f"{rows} get {literal_text(use.decision)}, which breaks `{use}`"
            remedy = "`rulewood update` finds the edits that keep it at the least cost"
            yield finding(tree, "over-budget", "error", budget.span, message, remedy)


def _stale(
    tree: Tree,
    lenient: Tree,
    data: Any,
    target: str | Sequence[str] | None,
    weight: str | None,
    columns: Sequence[str] | None,
    notify: OnNote,
) -> Iterator[Finding]:
    """One finding for all the leaves, since one `recount` mends them all."""
    if not (stale := stale_in(lenient, Observed(data, target, weight, columns, notify))):
        return
    every = leaves(tree)

    def fresh(index: int) -> str:
        return "the data gives " + " ".join(map(counts_text, stale[index]))

    first, *others = sorted(stale)
    message = f"these counts no longer match: {fresh(first)}"
    if others:
        message += f"; nor do those of {counted(len(others), 'more rule')}"
    remedy = "`rulewood recount` refreshes them. If rows were weighted, pass --weight (weight=)"
    marks = [(every[index].span, fresh(index)) for index in others[:_MOST_MARKED]]
    yield finding(
        tree, "stale-counts", "warning", every[first].span, message, remedy, related=marks
    )
