"""The tests in a decision table's cells, as DMN defines them and as people draw them."""

import re
from collections.abc import Callable, Iterator

from rulewood.convert.imports.logic import (
    Logic,
    absent,
    alike,
    among,
    both,
    comparison,
    either,
    within,
)
from rulewood.tree.conditions import MIRRORED, OPPOSITE, Operator
from rulewood.tree.formulas import MISSING, Formula

Bounds = list[tuple[Operator, Formula]]  # all must hold

_PIECE = re.compile(r'"(?:[^"\\]|\\.)*"|\.\.|[(\[\]),]')
_NOT = re.compile(r"not\s*\((.*)\)", re.DOTALL | re.IGNORECASE)
_SIGN = re.compile(r"(<=|>=|!=|<>|==|=|<|>)\s*(.+)", re.DOTALL)
_INTERVAL = re.compile(r"([\[(\]])\s*([^\"]+?|.+?\"\)?)\s*\.\.\s*(.+?)\s*([\])\[])", re.DOTALL)
_SIGNS: dict[str, Operator] = {**{op: op for op in OPPOSITE}, "=": "==", "<>": "!="}


def cell_test(
    cell: str,
    subject: Formula,
    value: Callable[[str], Formula],
    other: Callable[[str], Bounds | None] = lambda item: None,
    *,
    missing_differs: bool = False,
) -> Logic:
    """Where a subject passes a cell such as `-`, `<18`, `[300..600)`, `A, B` or `not(A)`.

    `value` reads one value, and `other` a source's own forms of an item. With `missing_differs`,
    a missing subject passes `not(A)`, as it does in FEEL.
    """
    if (cell := cell.strip()) in ("", "-"):
        return True
    negated = _NOT.fullmatch(cell)
    listed, tests = [], []
    for item in items_of(negated[1] if negated else cell):
        bounds = other(item) or _bounds(item, value) or [("==", value(item))]
        if len(bounds) == 1 and bounds[0][0] == "==" and bounds[0][1] is not MISSING:
            listed.append(bounds[0][1])
        else:
            tests.append(_passed(subject, bounds, bool(negated), missing_differs))
    if listed:
        spared = bool(negated) and missing_differs and absent(subject)
        tests.insert(0, either([among(subject, listed, bool(negated)), spared]))
    return both(tests) if negated else either(tests)


def items_of(cell: str) -> Iterator[str]:
    """What stands between the commas, those within quotes and brackets aside."""
    start, depth, in_interval = 0, 0, False
    for piece in _PIECE.finditer(cell) if "," in cell else ():
        if piece[0] == "," and not depth:
            yield cell[start : piece.start()].strip()
            start, in_interval = piece.end(), False
        elif piece[0] == "..":
            in_interval = True
        elif piece[0] in "([])":  # an interval may open with `]`, and close with `[`
            opens = piece[0] == "(" or (
                not in_interval and (piece[0] == "[" or (not depth and piece[0] == "]"))
            )
            depth = depth + 1 if opens else max(depth - 1, 0)
    yield cell[start:].strip()


def _bounds(item: str, value: Callable[[str], Formula]) -> Bounds | None:
    if found := _SIGN.fullmatch(item):
        return [(_SIGNS[found[1]], value(found[2]))]
    if ".." in item and (found := _INTERVAL.fullmatch(item)):
        return interval(found[1], value(found[2]), value(found[3]), found[4])
    return None


def interval(opening: str, low: Formula, high: Formula, closing: str) -> Bounds:
    """The bounds that an interval's brackets mean."""
    return [(">=" if opening == "[" else ">", low), ("<=" if closing == "]" else "<", high)]


def _passed(subject: Formula, bounds: Bounds, negated: bool, missing_differs: bool) -> Logic:
    (op, first), *rest = bounds
    if op in ("==", "!=") and (missing_differs or first is MISSING):
        return alike(subject, first, negated=(op == "!=") != negated)
    if negated:
        return either(comparison(subject, OPPOSITE[op], limit) for op, limit in bounds)
    if rest and {op[0], rest[0][0][0]} == {"<", ">"}:
        (op, low), upper = bounds[:: 1 if op[0] == ">" else -1]
        return within(low, MIRRORED[op], subject, *upper)
    return both(comparison(subject, op, limit) for op, limit in bounds)
