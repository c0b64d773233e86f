"""A comparison of two trees as JSON."""

from typing import TYPE_CHECKING, Any

from attrs import asdict

from rulewood.cli.display.diff import shown_shifts
from rulewood.cli.display.diff_declarations import features_of
from rulewood.cli.display.json_parts import decision_json, example_json, rule_json
from rulewood.reason.diff.comparison import Comparison, Shift
from rulewood.reason.diff.diff import change_of, declaration_changes, rate_of
from rulewood.reason.diff.shift_conditions import Describer
from rulewood.text.printer import condition_text, declaration_text

if TYPE_CHECKING:
    from rulewood.reason.diff.swaps import Swap, Swaps


def as_json(comparison: Comparison, swaps: "Swaps | None" = None, limit: int = 0) -> dict[str, Any]:
    """The report for programs. Each `when` is exact, and `lets` defines the derived names in it."""
    describer, features, changes = Describer(comparison), features_of(comparison), []
    for shift in shown_shifts(comparison.shifts, limit):
        change = change_of(comparison, describer, shift)
        changes.append(
            {
                "when": None if change.when is None else condition_text(change.when, features),
                "old": rule_json(comparison.trees[0], change.old),
                "new": rule_json(comparison.trees[1], change.new),
                "example": example_json(change.example),
                "results": change.results,
                "rows": change.rows,
                **_weight_json(shift),
                "rate": change.rate,
            }
        )
    return {
        "changes": changes,
        "more": len(comparison.shifts) - len(changes) if comparison.complete else None,
        "renames": [{"old": old, "new": new} for old, new in comparison.renames.items()],
        "declarations": [
            {side: item and declaration_text(item) for side, item in pair._asdict().items()}
            for pair in declaration_changes(comparison)
        ],
        "lets": [declaration_text(let) for let in comparison.common.lets],
        "rows": swaps.rows if swaps else None,
        **_weight_json(swaps),
        "positive": swaps.positive if swaps else None,
        "purpose": dict(zip(("old", "new"), map(asdict, swaps.standings), strict=True))
        if swaps and swaps.standings
        else None,
        "swaps": [
            {
                "old": decision_json(swap.old),
                "new": decision_json(swap.new),
                "rows": swap.rows,
                **_weight_json(swap),
                "rate": rate_of(swap),
            }
            for swap in (swaps.groups if swaps else ())
        ],
    }


def _weight_json(group: "Shift | Swap | Swaps | None") -> dict[str, float]:
    return {} if group is None or group.weight is None else {"weight": group.weight}
