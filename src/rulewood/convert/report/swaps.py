"""The section that sets the rules against an older version."""

from collections.abc import Sequence
from typing import Any

from toolz import concat

from rulewood.convert.report.columns import rate_name
from rulewood.convert.report.content import Column, Section, Table, filled
from rulewood.convert.report.policy import headlines
from rulewood.errors import counted
from rulewood.reason.diff.comparison import Comparison, Shift
from rulewood.reason.diff.shift_conditions import Describer
from rulewood.reason.diff.swaps import Swap, Swaps
from rulewood.run.scores import Score
from rulewood.text.printer import feature_names, outcome_text

_MOST_CHANGES = 20
_MOST_SWAPS = 200


def swap_sets(comparison: Comparison, swaps: Swaps, old: Score, new: Score) -> Section:
    changed = [it for it in comparison.shifts if it.rows]
    largest = sorted(changed, key=lambda it: -(it.rows or 0))[:_MOST_CHANGES]
    groups = sorted(swaps.groups, key=lambda it: (it.old == it.new, -it.rows))
    moved = sum(it.rows for it in groups if it.old != it.new)
    remarks = [
        f"{moved:,} of {counted(swaps.rows, 'row')} get another decision than under the old rules."
    ]
    remarks += [f"{before} was renamed to {after}." for before, after in comparison.renames.items()]
    if len(changed) > len(largest) or not comparison.complete or groups[_MOST_SWAPS:]:
        remarks.append("Only the largest changes are shown; `rulewood diff` has the rest.")
    groups = groups[:_MOST_SWAPS]
    versions = [
        it for it in headlines(new, [old, new], 0) if it.heading not in ("PSI", rate_name(new))
    ]
    tables = [
        Table(
            "Old decision against new", _columns(groups, [(it.old, it.new) for it in groups], new)
        )
    ]
    if shown := filled(*versions):
        tables.insert(0, Table("", [Column("rules", ["old", "new"]), *shown]))
    if largest:
        describer = Describer(comparison)
        features = set(concat(map(feature_names, comparison.trees)))
        texts = ["".join(describer.gist(it).words(features)) for it in largest]
        columns = _columns(largest, list(map(comparison.leaves, largest)), new)
        tables.append(Table("Changes", [Column("when", texts, "code"), *columns]))
    return Section("Swap sets", remarks, tables)


def _columns(groups: Sequence[Swap | Shift], ends: Sequence[Any], score: Score) -> list[Column]:
    known = [it.outcomes_known for it in groups]
    rates = [(it.positives or 0) / n if n else None for it, n in zip(groups, known, strict=True)]
    return filled(
        Column("old", [outcome_text(old) for old, _ in ends]),
        Column("new", [outcome_text(new) for _, new in ends]),
        Column("rows", [it.rows for it in groups], "count"),
        Column(
            "weight", [it.weight if score.weight != score.rows else None for it in groups], "amount"
        ),
        Column(rate_name(score), rates, "percent"),
    )
