"""A table as people draw it: a column for each input, and tests in the cells."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal
from functools import partial
from typing import Any

from rulewood.convert.imports.logic import Logic
from rulewood.convert.imports.tables.cells import Bounds, cell_test, interval, items_of
from rulewood.convert.imports.tables.hit_policies import Row
from rulewood.convert.imports.tables.limits import (
    END,
    NUMBER,
    holds_limit_in_words,
    in_signs,
    is_limit_in_words,
    without_words,
)
from rulewood.convert.imports.tables.roles import roles_of
from rulewood.errors import RulewoodError, listing
from rulewood.notes import Note, OnNote
from rulewood.tree.formulas import MISSING, Formula, Ref
from rulewood.tree.values import literal, lookalike_key

Body = Sequence[tuple[int, Sequence[str]]]  # each row's number in the sheet, and its cells

_ANYTHING = ("*", "any", "任意", "不限")
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "、【】“”\u3000\xa0−–—〜", ',[]""  ---~'
)
_SIGNS = str.maketrans(
    {"≤": "<=", "≦": "<=", "⩽": "<=", "≥": ">=", "≧": ">=", "⩾": ">=", "≠": "!="}
)
_DATE = r"(\d{4})[-/](\d\d?)[-/](\d\d?)"
_RANGE = re.compile(rf"({END})\s*(?:-|~|\.\.|to|至|到)\s*({END})")
_BRACKETED = re.compile(rf"([\[(])\s*({END})\s*[,;~]\s*({END})\s*([\])])")
_TWO_LIMITS = re.compile(rf"([<>]=?)\s*({END})\s*(?:and|AND|&|且)?\s*([<>]=?)\s*({END})")
_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+(?![\d,])")
_ORDERING = re.compile(rf"{_RANGE.pattern}$|{NUMBER}\+$|[\[(\]].*\d.*(\.\.|,).*\d.*[\])\[]$")
_OTHERWISE = re.compile(
    r"else|otherwise|(all|any) others?|(any|every)thing else|否则|其余|其他情况"
)
_OTHER = re.compile(r"others?|其[他它]")
_JOINING = re.compile(r"^(?:not|except) +(?!\()|^不是| or |或者?")
_TEXT_TESTS = (
    "Write `A, B` for either, not(A) for all but A, and - for whatever the rows above leave"
)
_LIMITS = "Write a limit without its unit, like >=3 or 1-3, and list categories, like `A, B`"
_AMOUNT = re.compile(r"[-+]?[$£€¥￥]? ?\d[\d,]*(\.\d+)? ?[$£€元]?")
_HAN = re.compile(r"[\u3400-\u9fff]")


def drawn_rows(
    headings: Sequence[str], body: Body, target: str | Sequence[str] | None, notify: OnNote
) -> tuple[list[str], list[Row]]:
    """The outputs' names, and the rows."""
    cells = {name: [row[at].strip() for _, row in body] for at, name in enumerate(headings)}
    inputs, outputs, naming, remarks = roles_of(cells, target, notify)
    numbers = [number for number, _ in body]
    tests = [_tests(name, cells[name], numbers, notify) for name in inputs]
    results = [_results(name, cells[name], numbers, notify) for name in outputs]
    blank = [""] * len(body)
    names = (
        [None if it.isdecimal() else it or None for it in cells[naming[0]]]
        if naming
        else [None] * len(body)
    )
    said = [" ".join(filter(None, it)) for it in zip(blank, *map(cells.get, remarks), strict=True)]
    columns = numbers, zip(*tests, strict=True), zip(*results, strict=True), names, said
    return outputs, list(map(Row, *columns))


class _Unreadable(RulewoodError):
    """A cell does not hold this type of value."""


def _number(text: str) -> Formula:
    if not re.fullmatch(NUMBER, text):
        raise _Unreadable(f"`{text}` is not a number")
    number = Decimal(text.rstrip("%")) / (100 if text.endswith("%") else 1)
    return literal(number)


def _date(text: str) -> Formula:
    if found := re.fullmatch(_DATE, text):
        with suppress(ValueError):
            return date(*map(int, found.groups()))
    raise _Unreadable(f"`{text}` is not a date like 2024-01-31")


def _boolean(text: str) -> Formula:
    if text.lower() not in ("true", "false"):
        raise _Unreadable(f"`{text}` is not true or false")
    return text.lower() == "true"


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] == '"' else text


def _tests(name: str, cells: Sequence[str], numbers: Sequence[int], notify: OnNote) -> list[Logic]:
    """A column has one type: the first that all its cells can be read as."""
    subject, failures = Ref(name), []
    for read in _number, _date, _boolean, None:
        tests: dict[str, Logic] = {}
        for cell in dict.fromkeys(cells):
            try:
                tests[cell] = _test(cell, subject, read)
            except RulewoodError as error:
                failures.append((len(tests), cell, error))
                break
        else:
            if read is None:
                _question_words(name, cells, numbers, notify)
            return [tests[cell] for cell in cells]
        if not isinstance(failures[-1][2], _Unreadable):
            failures = failures[-1:]
            break
    _, cell, cause = max(failures[:2], key=lambda it: it[0])
    raise RulewoodError(
        f"row {numbers[cells.index(cell)]}, column `{name}`: cannot import `{cell:.80}`: {cause}. "
        "A cell is like <18, 18-25, [300..600), `A, B`, not(A) or -; put quotes around other text."
    )


def _test(cell: str, subject: Ref, read: Callable[[str], Formula] | None) -> Logic:
    narrow = cell.translate(_NARROW)
    if narrow.lower() in _ANYTHING:
        return True

    def value(text: str) -> Formula:
        if text.lower() in ("missing", "null"):
            return MISSING
        if read:
            return read(text)
        if not text:
            raise RulewoodError("a value is empty")
        start = narrow.find(text)  # Chinese text keeps its own punctuation
        typed = cell[start : start + len(text)] if start >= 0 and _HAN.search(text) else text
        return typed if _unquoted(text) == text else typed[1:-1]

    text = in_signs(narrow.translate(_SIGNS), subject.name)
    if read in (_number, _date):
        text = without_words(text)
    if read is _number and "," in text:
        text = _without_thousands(text)
    if read is None and any(map(_is_ordering, _items(text))):
        raise _Unreadable("text has no order")
    test = cell_test(text, subject, value, partial(_range, read=read) if read else lambda _: None)
    if test is False:
        raise RulewoodError("no value passes it")
    return test


def _is_ordering(item: str) -> bool:
    value = re.sub("^<>", "", item).strip()
    has_sign = _unquoted(value) == value and ("<" in value or ">" in value)
    return has_sign or bool(_ORDERING.match(item)) or is_limit_in_words(item)


def _question_words(
    name: str, cells: Sequence[str], numbers: Sequence[int], notify: OnNote
) -> None:
    """Text that reads like a test. `Other` and `not known` are also common categories."""
    values = {lookalike_key(item) for cell in set(cells) for item in _items(cell)}
    doubtful, limits = [], []
    for cell in dict.fromkeys(cells):
        parts = _JOINING.split(key := lookalike_key(cell) if _unquoted(cell) == cell else "")
        if _OTHERWISE.fullmatch(key) or (parts[1:] and not values.isdisjoint(filter(None, parts))):
            raise RulewoodError(
                f"row {numbers[cells.index(cell)]}, column `{name}`: `{cell:.80}` may be a test or "
                f"text. {_TEXT_TESTS}; put quotes around text."
            )
        if holds_limit_in_words(key):
            limits.append(f"`{cell:.80}`")
        elif parts[1:] or _OTHER.fullmatch(key):
            doubtful.append(f"`{cell:.80}`")
    for found, remedy in (doubtful, _TEXT_TESTS), (limits, _LIMITS):
        if found:
            said = f"took {listing(found)} under `{name}` for that very text. {remedy}"
            notify(Note("literal-text", said, important=True))


def _items(text: str) -> list[str]:
    return list(items_of(re.sub(r"(?i)^not\s*\((.*)\)$", r"\1", text)))


def _without_thousands(text: str) -> str:
    """`>=1,000` is one number, and `1,2,3` three. `100,200` could be either."""
    if _BRACKETED.fullmatch(text):
        return text
    if _THOUSANDS.fullmatch(text) and ",0" not in text:
        raise RulewoodError("it may be one number or several, so drop each comma or add a space")
    if re.fullmatch(r"[<>]=?\s*-?\d+,\d\d?", text):
        raise RulewoodError("a decimal is written with a point")
    return _THOUSANDS.sub(lambda found: found[0].replace(",", ""), text)


def _range(item: str, read: Callable[[str], Formula]) -> Bounds | None:
    if found := _RANGE.fullmatch(item):
        return interval("[", read(found[1]), read(found[2]), "]")
    if found := _BRACKETED.fullmatch(item):
        return interval(found[1], read(found[2]), read(found[3]), found[4])
    if two := _TWO_LIMITS.fullmatch(item):
        ops: Any = two[1], two[3]
        return [(ops[0], read(two[2])), (ops[1], read(two[4]))]
    return [(">=", read(item[:-1]))] if item.endswith("+") else None


def _results(
    name: str, cells: Sequence[str], numbers: Sequence[int], notify: OnNote
) -> list[Formula]:
    if "" in cells:
        raise RulewoodError(
            f"row {numbers[cells.index('')]} has no `{name}`. Fill it in, with `missing` for no "
            "decision, or name the decision's column with `--target NAME` (`target=`)."
        )
    given = [cell for cell in dict.fromkeys(cells) if cell not in ("missing", "-")]
    values: dict[str, Formula] = {cell: _unquoted(cell) for cell in given}
    for read in _number, _boolean:
        with suppress(_Unreadable):
            values = {cell: read(cell.translate(_NARROW)) for cell in given}
    if given and isinstance(values[given[0]], str):
        _question_amounts(name, given, notify)
    return [values.get(cell, MISSING) for cell in cells]


def _question_amounts(name: str, cells: Sequence[str], notify: OnNote) -> None:
    """One cell such as `£9` turns a column of fees into text. Codes such as `007` are meant so."""
    odd = [cell for cell in cells if not re.fullmatch(NUMBER, cell.translate(_NARROW))]
    has_amounts = len(odd) < len(cells) or all(map(_AMOUNT.fullmatch, odd))
    if has_amounts and (words := [f"`{cell:.80}`" for cell in odd if not cell.isdecimal()]):
        said = (
            f"took every result under `{name}` as text, because of {listing(words)}. "
            "For numbers, write digits alone in each cell, or `missing`; for text, put quotes "
            "around the numbers"
        )
        notify(Note("literal-text", said, important=True))
