"""`report`: the figures of `score`, `check` and `diff`, for a reader without tools."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

from rulewood.convert.figures import positive_of, tallies_of
from rulewood.convert.report import policy
from rulewood.convert.report.columns import word
from rulewood.convert.report.content import Section
from rulewood.convert.report.page import page_of
from rulewood.convert.report.swaps import swap_sets
from rulewood.convert.report.trend import drifts, overspent, trend
from rulewood.convert.report.workbook import workbook_of
from rulewood.errors import RulewoodError, require_choice
from rulewood.learning.options import require_number
from rulewood.notes import Note, OnNote, notifier
from rulewood.reason.check.check import check
from rulewood.reason.diff.diff import compare
from rulewood.run.measures import DRIFT
from rulewood.run.rules import rules_of
from rulewood.run.score import score
from rulewood.run.scores import Score
from rulewood.text.printer import to_text
from rulewood.tree.findings import Finding
from rulewood.tree.nodes import Node, Tree, as_tree
from rulewood.tree.tallies import total

_FEW_GROUPS = 12


def report(
    tree: Tree | Node,
    data: Any,
    to: str = "html",
    *,
    target: str | Sequence[str] | None = None,
    positive: Any = None,
    weight: str | None = None,
    by: str | None = None,
    against: Tree | Node | None = None,
    baseline: Any = None,
    drift: float | None = None,
    overlap: bool = False,
    title: str | None = None,
    columns: Sequence[str] | None = None,
    on_note: OnNote | None = None,
) -> Any:
    """One page as text or, with `to="xlsx"`, a workbook as bytes. It holds no row of the data.

    `by` adds the trend, and `against` the swap sets from an older version of the rules. The other
    options are those of `score`, and `drift` is that of `check`.
    """
    require_choice("to", to, ("html", "xlsx"))
    limit = DRIFT if drift is None else drift
    require_number("drift", limit, 0)
    tree, notes = as_tree(tree), dict[str, Note]()
    old = None if against is None else as_tree(against)
    data, baseline = (list(it) if isinstance(it, Iterator) else it for it in (data, baseline))

    def noted(note: Note) -> None:  # each pass over the data would say the same
        notes.setdefault(note.message, note)

    reading: dict[str, Any] = {"weight": weight, "columns": columns, "on_note": noted}
    scoring = reading | {"target": target, "by": by, "baseline": baseline, "overlap": overlap}
    scores, groups = _scored(tree, data, positive=positive, **scoring)
    if positive is None and (positive := _rarest(tree, scores)) is not None:
        notes.clear()
        message = f"the rates are of the rarest outcome, {word(positive)}"
        noted(
            Note("positive", f"{message}; --positive (positive=) names another", details=positive)
        )
        scores, groups = _scored(tree, data, positive=positive, **scoring)
    first, labels = scores[0], [rule.label for rule in rules_of(tree)]
    only_groups_compare = by is not None and first.psi is None
    found = _checked(
        tree, data, baseline=baseline, drift=None if only_groups_compare else drift, **reading
    )
    summaries, sections = [], []
    for at, each in enumerate(scores):
        own = [policy.summary(each, limit), policy.rules(tree, each)]
        if by is not None:
            own.append(trend(str(by), each, {k: it[at] for k, it in groups.items()}, labels, limit))
        own += policy.curve(each)
        own = [it._replace(title=f"{it.title}: {each.target}") if scores[1:] else it for it in own]
        summaries.append(own[0])
        sections += own[1:]
    firsts = {key: it[0] for key, it in groups.items()}
    moved = *overspent(firsts), *drifts(firsts, limit)
    sections = [*summaries, policy.findings([*moved, *found]), *sections]
    if old is not None:
        sections.append(_against(old, tree, data, first, target, reading))
    text = tree.source.text if tree.source else to_text(tree)  # to which the line numbers refer
    lines = [line.rstrip("\r").expandtabs() for line in text.lstrip("\ufeff").rstrip().split("\n")]
    sections.append(Section("Policy", lines=lines))
    heading = _title(tree) if title is None else str(title)
    result = (page_of if to == "html" else workbook_of)(heading, sections)
    for note in notes.values():
        notifier(on_note)(note)
    return result


def _scored(
    tree: Tree, data: Any, **options: Any
) -> tuple[tuple[Score, ...], dict[Any, tuple[Score, ...]]]:
    """A score per target, of all rows and of each group."""

    def per_target(scored: Any) -> tuple[Score, ...]:
        return tuple(scored) if isinstance(scored, tuple) else (scored,)

    found: Any = score(tree, data, **options)
    if options.get("by") is None:
        return per_target(found), {}
    groups = {key: per_target(it) for key, it in found.items()}
    if (lone := sum(it[0].rows == 1 for it in groups.values())) > max(_FEW_GROUPS, len(groups) / 2):
        raise RulewoodError(
            f"{lone:,} of the {len(groups):,} groups of `{options['by']}` are one row each, and a "
            "report holds no row of the data. Give --by (by=) a date, or a column of fewer values."
        )
    return per_target(found.overall), groups


def _checked(tree: Tree, data: Any, on_note: OnNote, **options: Any) -> list[Finding]:
    """All but what `check` says of the counts, which another month's outcomes never match."""

    def noted(note: Note) -> None:
        if note.code not in ("counts-unchecked", "missing-target"):
            on_note(note)

    return [it for it in check(tree, data, on_note=noted, **options) if it.code != "stale-counts"]


def _rarest(tree: Tree, scores: tuple[Score, ...]) -> Any:
    """The outcome that pictures would warn of, if `score` has not chosen one."""
    if scores[1:] or scores[0].positive is not None or not scores[0].rates:
        return None
    return positive_of(tree, scores, total(it[0] for it in tallies_of(tree, scores)), None)


def _against(
    old: Tree, new: Tree, data: Any, now: Score, target: Any, reading: dict[str, Any]
) -> Section:
    is_rated = now.positive is not None and now.labelled > 0
    outcome: dict[str, Any] = {"target": now.target, "positive": now.positive} if is_rated else {}
    comparison, swaps = compare(old, new, data, abridge=True, **outcome, **reading)
    assert swaps is not None
    before = _scored(comparison.trees[0], data, **(outcome or {"target": target}), **reading)[0]
    return swap_sets(comparison, swaps, before[0], now)


def _title(tree: Tree) -> str:
    """The rule file's name, without the folders of the author's machine."""
    name = os.path.basename(tree.source.name) if tree.source else "<"
    return "Report on the rules" if name.startswith("<") else f"Report on {name}"
