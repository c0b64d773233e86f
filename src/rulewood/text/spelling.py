"""How names and literals are written, and what else people type for the same characters."""

import re
from collections.abc import Container
from functools import lru_cache

from rulewood.tree.values import Value

RESERVED = frozenset(
    {"if", "then", "else", "elif", "match", "case", "and", "or", "not", "in", "is", "as"}
    | {"implies", "true", "false"}
)

_FULL_WIDTH = {chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)}
_LETTERS = str.maketrans({wide: plain for wide, plain in _FULL_WIDTH.items() if plain.isalpha()})
# One character for one, so that offsets hold. Quotes are the grammar's business.
_NARROW = {
    wide: plain for wide, plain in _FULL_WIDTH.items() if not plain.isalpha() and plain not in '"`'
} | dict(zip("。、【】「」《》〈〉−×÷≦≧⩽⩾", ".,[]{}<><>-*/≤≥≤≥", strict=True))
WIDE = re.compile(f"[{''.join(_NARROW)}]")

_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}


def narrow(character: str) -> str:
    """The plain character that an input method's punctuation mark or digit stands for."""
    return _NARROW[character]


def keyword_form(word: str) -> str:
    """What a word is looked up by among the keywords: letter case and width do not matter."""
    return (word if word.isascii() else word.translate(_LETTERS)).lower()


def _is_bare(word: str) -> bool:
    return (
        word.isidentifier()
        and word.isprintable()
        and keyword_form(word) not in RESERVED
        and not WIDE.search(word)
    )


@lru_cache(maxsize=4096)
def name_text(name: str) -> str:
    """The name of a feature, target or `let`, in backticks if it needs them."""
    return name if _is_bare(name) else backticked(name)


def backticked(name: str) -> str:
    """A name that nothing takes for text."""
    return f"`{name.replace('`', '``')}`"


def rule_name_text(name: str) -> str:
    """What follows `as`."""
    return name if _is_bare(name) else quoted(name)


def literal_text(value: Value, features: Container[str] = ()) -> str:
    """A literal, quoted only if it must be: as it must in a test, when it names a feature."""
    if type(value) is int:
        return str(value)
    if isinstance(value, str):
        return quoted(value) if value in features else _word_text(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    text = str(value)
    return _without_exponent(text) if text.endswith(("e-05", "e-06")) else text


@lru_cache(maxsize=4096)
def _word_text(word: str) -> str:
    return word if _is_bare(word) and keyword_form(word) != "missing" else quoted(word)


def _without_exponent(number: str) -> str:
    mantissa, places = number.split("e-")
    digits = mantissa.lstrip("-").replace(".", "")
    return f"{'-' if number[0] == '-' else ''}0.{'0' * (int(places) - 1)}{digits}"


def quoted(text: str) -> str:
    """A JSON string in which every character can be seen."""
    return f'"{escaped(text)}"'


def escaped(text: str, only_ascii: bool = False) -> str:
    """What stands between the quotes, in JSON and in Java."""
    return "".join([_escaped(character, only_ascii) for character in text])


def _escaped(character: str, only_ascii: bool) -> str:
    if character in _ESCAPES:  # javac would read `\u000a` as the end of the line
        return _ESCAPES[character]
    if character.isprintable() and (character.isascii() or not only_ascii):
        return character
    units = character.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    return "".join(f"\\u{unit}" for unit in units)
