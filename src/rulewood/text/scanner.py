"""Text to tokens, by the terminals of the grammar."""

import math
import re
from collections.abc import Callable, Iterator
from datetime import date
from functools import cache
from typing import Any, NamedTuple

from rulewood.text.grammar import lalr
from rulewood.text.spelling import WIDE, keyword_form, narrow
from rulewood.text.tokens import END, UNKNOWN, Slip, Token
from rulewood.tree.source import Span
from rulewood.tree.values import literal

_BAD_NUMBER = r"[0-9][\w.]+"  # `007`, `5.`, `3rd`: one piece, of no terminal


class _Lexicon(NamedTuple):
    fixed: dict[str, str]  # each keyword and punctuation mark, to its terminal
    piece: re.Pattern[str]
    terminal: re.Pattern[str]
    wide_or_quoted: re.Pattern[str]


@cache
def _lexicon() -> _Lexicon:
    written = {terminal.name: terminal.pattern for terminal in lalr().terminals}
    fixed = {pattern.value: name for name, pattern in written.items() if pattern.type == "str"}
    patterns = {name: written[name].value for name in _MEANINGS}
    marks = [re.escape(mark) for mark in fixed if len(mark) > 1 and not mark.isalpha()]
    quoted = "|".join([patterns["STRING"], patterns["QUOTED_NAME"], '["`“”＂｀#＃].*'])
    return _Lexicon(
        fixed,
        re.compile(rf"\s*+({'|'.join([*patterns.values(), *marks])}|{_BAD_NUMBER}|\S)"),
        re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in patterns.items())),
        re.compile(f"({WIDE.pattern}(?<!＃))|{quoted}"),
    )


def narrowed(text: str) -> str:
    """The text, as long as it was, with plain punctuation and digits outside quotes."""
    if text.isascii() or not WIDE.search(text):
        return text

    def plain(found: re.Match[str]) -> str:
        if found[1]:
            return narrow(found[1])
        return "#" + found[0][1:] if found[0][0] == "＃" else found[0]

    return _lexicon().wide_or_quoted.sub(plain, text)


def scan(text: str, within: Span | None = None) -> Iterator[Token]:
    """The tokens of a narrowed text, comments included, and then `END`."""
    start, end = within or (0, len(text.rstrip()))
    known: dict[str, tuple[str, Any]] = {}
    new = tuple.__new__  # half the time of Token(…)
    for found in _lexicon().piece.finditer(text, start, end):
        meaning = known.get(found[1])
        if meaning is None:
            meaning = known[found[1]] = _meaning(found)
        yield new(Token, meaning + found.span(1))
    yield Token(END, "", end, end)


def _meaning(found: re.Match[str]) -> tuple[str, Any]:
    piece, lexicon = found[1], _lexicon()
    if fixed := lexicon.fixed.get(keyword_form(piece)):
        return fixed, piece
    terminal = lexicon.terminal.fullmatch(piece)
    name = terminal and terminal.lastgroup
    if not name or (name == "WORD" and not piece.isidentifier()):
        return UNKNOWN, piece
    try:
        return name, _MEANINGS[name](piece)
    except ValueError:
        raise Slip(Span(*found.span(1)), *_REFUSALS[name]) from None


def _number(piece: str) -> Any:
    if piece.isdigit():
        return literal(int(piece))
    number = float(piece)
    if math.isinf(number) or (number == 0 and piece.lower().partition("e")[0].strip("0.")):
        raise ValueError(piece)
    return literal(number)


def _string(piece: str) -> Any:
    if "\\" not in piece:
        return literal(piece[1:-1])
    import json

    body = re.sub(r'(\\.)|"', lambda found: found[1] or '\\"', piece[1:-1])
    return literal(json.loads(f'"{body}"', strict=False))


def _quoted_name(piece: str) -> Any:
    return literal(piece[1:-1].replace("``", "`") if piece[0] == "`" else piece[1:-1])


_OPERATORS = {"≤": "<=", "≥": ">=", "≠": "!="}

# In the order in which they are tried.
_MEANINGS: dict[str, Callable[[str], Any]] = {
    "WORD": str,
    "DATE": date.fromisoformat,
    "NUMBER": _number,
    "COMPARISON": lambda piece: _OPERATORS.get(piece, piece),
    "STRING": _string,
    "QUOTED_NAME": _quoted_name,
    "ELLIPSIS": str,
    "COMMENT": str.rstrip,
}

_REFUSALS = {
    "DATE": (
        "there is no such date",
        "a date is year-month-day, like `2024-01-31`; if this is text, put it in double quotes",
    ),
    "NUMBER": (
        "this number is too large or too small to be held",
        "use a number whose size is between 1e-308 and 1e308; if this is a code, put it in "
        "double quotes",
    ),
    "STRING": (
        "this text has a backslash or a code that stands for no character",
        "write a backslash as `\\\\`; the other escapes are JSON's, such as `\\\"`, `\\n` and "
        "`\\u00e9`",
    ),
    "QUOTED_NAME": ("this name holds something that is not a character", "type the name again"),
}
