"""A comparison of two trees as text or Markdown."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from rulewood.cli.display.diff_classes import NewName, renamed_classes
from rulewood.cli.display.diff_declarations import declaration_lines, features_of
from rulewood.cli.display.diff_figures import rows_text, shift_figures, swap_tables
from rulewood.cli.display.markdown import code_block, code_cell, code_span, markdown_table
from rulewood.errors import counted
from rulewood.reason.diff.comparison import Comparison, Shift
from rulewood.reason.diff.diff import declaration_changes, results_of
from rulewood.reason.diff.shift_conditions import Describer
from rulewood.reason.wording import result_text
from rulewood.text.diagnostics import example_text
from rulewood.text.layout import aligned
from rulewood.text.printer import literal_text, name_text, outcome_text
from rulewood.tree.nodes import Tree, leaves

if TYPE_CHECKING:
    from rulewood.reason.diff.swaps import Swaps

MOST_SHOWN = 20
_NO_EXAMPLE = "unproved: found no input that both versions accept, nor a proof that there is none"


class _Entry(NamedTuple):
    """One change, in words."""

    when: str
    aside: str
    old: str
    new: str
    rows: str
    example: str | None


def as_text(comparison: Comparison, swaps: "Swaps | None" = None, limit: int = MOST_SHOWN) -> str:
    """The report for a terminal. A `limit` of 0 shows every change."""
    changes = []
    for entry in _entries(comparison, swaps, limit):
        rows = entry.rows and f"   ({entry.rows})"
        changes.append(f"{entry.when}{entry.aside}:  {entry.old} -> {entry.new}{rows}")
        if entry.example != "":
            changes.append(
                f"  {_NO_EXAMPLE if entry.example is None else 'example: ' + entry.example}"
            )
    tables = swap_tables(comparison, swaps) if swaps else ()
    blocks = [
        "\n".join(f"renamed: {old} -> {new}" for old, new in _renames(comparison)),
        "\n".join(declaration_lines(comparison)),
        "\n".join(changes),
        _summary(comparison, swaps, limit),
        *(aligned(table, sides) for table, sides in tables),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def as_markdown(
    comparison: Comparison, swaps: "Swaps | None" = None, limit: int = MOST_SHOWN
) -> str:
    """The report for a pull request."""
    blocks = [f"**{_summary(comparison, swaps, limit)}**"]
    if names := [" → ".join(map(code_span, pair)) for pair in _renames(comparison)]:
        blocks.append(f"Renamed: {', '.join(names)}")
    if lines := declaration_lines(comparison):
        blocks.append(code_block("\n".join(lines), "diff"))
    if entries := _entries(comparison, swaps, limit):
        head = ["When", "Old", "New", *["Rows"] * bool(swaps), "Example"]
        blocks.append(markdown_table([head, *map(_cells, entries)], "<" * len(head)))
    for table, sides in swap_tables(comparison, swaps) if swaps else ():
        blocks.append(markdown_table([list(map(_figure_or_code, row)) for row in table], sides))
    return "\n\n".join(blocks) + "\n"


def _cells(entry: _Entry) -> list[str]:
    middle = map(code_cell, filter(None, [entry.old, entry.new, entry.rows]))
    example = _NO_EXAMPLE if entry.example is None else code_cell(entry.example)
    return [code_cell(entry.when) + entry.aside, *middle, example]


def _figure_or_code(text: str) -> str:
    return text if re.fullmatch(r"[\d.,%-]*", text) else code_cell(text)


def whole_file(tree: Tree, is_new: bool) -> str:
    """The report on a file that only one version has."""
    size = counted(len(leaves(tree)), "rule")
    return f"A new file of {size}." if is_new else f"A file of {size} is deleted."


def shown_shifts(shifts: Sequence[Shift], limit: int) -> Sequence[Shift]:
    """In the order of the text, or the largest first if there are rows or too many to show."""
    if 0 < limit < len(shifts) or any(shift.rows for shift in shifts):
        shifts = sorted(
            shifts, key=lambda shift: (-(shift.weight or 0), -(shift.rows or 0), -shift.share)
        )
    return shifts[: limit or None]


def _entries(comparison: Comparison, swaps: "Swaps | None", limit: int) -> list[_Entry]:
    """The changes to show, with those that may not be real at the end."""
    describer, features, entries = Describer(comparison), features_of(comparison), []
    renamed, shifts = _sorted_out(comparison)
    for shift in shown_shifts(shifts, limit):
        gist, example = describer.gist(shift), describer.example(shift)
        old, new = map(outcome_text, comparison.leaves(shift))
        rows = shift_figures(shift, swaps) if swaps else ""
        shown = None if example is None else example_text(example)
        if results := results_of(comparison, shift, example):
            shown = f"{shown or 'any input'} gives {' -> '.join(map(result_text, results))}"
        entries.append(_Entry(*gist.words(features), old, new, rows, shown))
    for it in renamed:
        old, new = literal_text(it.old), literal_text(it.new)
        when = f"wherever {'' if it.alone else 'else '}{name_text(it.target)} was {old}"
        rows = shift_figures(it.as_one(), swaps) if swaps else ""
        example = next((one for one in map(describer.example, it.shifts) if one is not None), None)
        shown = None if example is None else example_text(example)
        entries.append(_Entry(when, "", old, new, rows, shown))
    return sorted(entries, key=lambda entry: entry.example is None)


def _sorted_out(comparison: Comparison) -> tuple[list[NewName], list[Shift]]:
    """The classes that have a new name, and the shifts that those do not account for."""
    renamed = renamed_classes(comparison)
    told = {shift for it in renamed for shift in it.shifts}
    return renamed, [shift for shift in comparison.shifts if shift not in told]


def _renames(comparison: Comparison) -> list[tuple[str, str]]:
    return [(name_text(old), name_text(new)) for old, new in comparison.renames.items()]


def _summary(comparison: Comparison, swaps: "Swaps | None", limit: int) -> str:
    shifts = comparison.shifts
    if not shifts:
        if declaration_changes(comparison):
            return "No decision changes for any input that both versions accept."
        return "No decision changes."
    if not comparison.complete:
        return "The trees differ in tens of thousands of regions or more. The largest are shown."
    renamed, others = _sorted_out(comparison)
    summary = counted(len(renamed) + len(others), "change")
    if swaps:
        summary += f", for {rows_text(shifts, swaps)}"
    if 0 < limit < len(others):
        more = len(others) - limit
        summary += f". The largest are shown; `rulewood diff --limit 0` shows {more:,} more"
    return summary + "."
