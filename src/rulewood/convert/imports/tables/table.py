"""A decision table in a spreadsheet, as rules."""

import re
from collections.abc import Sequence
from itertools import islice, pairwise
from typing import Any

from rulewood.collector import collector_paused
from rulewood.convert.exports.decision_table import FIRST_MATCH
from rulewood.convert.imports.assembly import Definitions, assembled, picked
from rulewood.convert.imports.tables.coverage import Coverage, such_as
from rulewood.convert.imports.tables.drawn import Body, drawn_rows
from rulewood.convert.imports.tables.grid import Grid, grid_of
from rulewood.convert.imports.tables.hit_policies import Row, first_hit
from rulewood.convert.imports.tables.own import own_tree, when_column, without_repeats
from rulewood.errors import RulewoodError
from rulewood.notes import Note, OnNote, notifier
from rulewood.tree.formulas import MISSING
from rulewood.tree.nodes import Tree

_MOST_REPORTED = 10
_TEST = re.compile(r"[<>≤≥＜＞]|[\[(]?[-\d.,~]+[\])]?$")


def from_table(
    data: Any,
    *,
    target: str | Sequence[str] | None = None,
    ignore: str | Sequence[str] | None = None,
    on_note: OnNote | None = None,
) -> Tree:
    """Rules from a decision table: a CSV or xlsx file, or a frame. The first match wins.

    The decision is the last column, or those that `target` names; `ignore` names columns to leave
    out. Rows that overlap, and inputs that no row covers, are reported with an example; those
    inputs get `missing`.
    """
    notify = notifier(on_note)
    with collector_paused():
        headings, body = _headed(grid_of(data, notify), getattr(data, "header_row", None))
        if ignore:
            headings, body = _without(picked(ignore, headings, "column"), headings, body)
        if (at := when_column(headings)) is not None:
            tree = own_tree(headings, body, at, target)
            return tree if headings[at] == FIRST_MATCH else without_repeats(tree)
        outputs, rows = drawn_rows(headings, body, target, notify)
        roots = first_hit(rows, [MISSING] * len(outputs))
        tree = assembled(dict(zip(outputs, roots, strict=True)), Definitions())
        _report(rows, notify)
        return tree


def _headed(grid: Grid, header_row: int | None) -> tuple[list[str], Body]:
    """The headings, which may stand below titles, and the rows that say anything."""
    rows = [(number, row) for number, row in enumerate(grid, 1) if any(map(str.strip, row))]

    def is_header(number: int, row: list[str]) -> bool:
        merged = any(one and one == other for one, other in pairwise(row))
        return number == header_row if header_row else sum(map(bool, row)) > 1 and not merged

    at = next((at for at, row in enumerate(rows) if is_header(*row)), len(rows))
    body = [(number, row) for number, row in rows[at + 1 :] if row != rows[at][1]]
    if not body:
        raise RulewoodError(
            "a decision table needs a row of different headings, and rules below it."
        )
    header = [" ".join(cell.split()) for cell in rows[at][1]]
    if not header_row and (test := next(filter(_TEST.match, header), None)):
        raise RulewoodError(
            f"row {rows[at][0]} holds the test `{test}`, but should name the columns. Give each "
            "column a heading of its own, or name the headings' row with `--header-row N`."
        )
    for place, name in enumerate(header):
        said = (
            next((number for number, row in body if row[place].strip()), None) if not name else None
        )
        if said or (name and name in header[:place]):
            cause = f"`{name}` twice" if name else f"none above a cell of row {said}"
            raise RulewoodError(
                f"row {rows[at][0]} should name each column, but has {cause}. Mend it, put quotes "
                "around a cell that has commas, or name the headings' row with `--header-row N`."
            )
    return _without([""], header, body)


def _without(names: Sequence[str], header: Sequence[str], body: Body) -> tuple[list[str], Body]:
    kept = [place for place, name in enumerate(header) if name not in names]
    return [header[it] for it in kept], [(n, [row[it] for it in kept]) for n, row in body]


def _report(rows: Sequence[Row], notify: OnNote) -> None:
    has_default = all(test is True for test in rows[-1].tests)  # which is meant to overlap
    rows = rows[:-1] if has_default else rows
    coverage = Coverage(rows, Definitions())
    pairs = list(islice(coverage.overlaps(differing=True), _MOST_REPORTED + 1))
    pairs += [it for it in islice(coverage.overlaps(), _MOST_REPORTED + 1) if it not in pairs]
    for one, other in pairs[:_MOST_REPORTED]:
        first, second, example = rows[one], rows[other], coverage.example(one, other)
        differs = first.results != second.results
        said = f"rows {first.number} and {second.number} overlap on inputs{such_as(example)}; "
        said += f"row {first.number} wins" if differs else "they decide alike"
        notify(Note("overlap", said, differs, example))
    if len(pairs) > _MOST_REPORTED:
        notify(Note("overlap", "more rows overlap; `rulewood check` finds those that never win"))
    if not has_default and (example := coverage.gap()) is not None:
        said = f"no row covers some inputs{such_as(example)}; they get `missing`"
        notify(Note("gap", said, important=True, details=example))
