"""The grammar file, as Lark's LALR parser."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from lark import Lark
from lark.lexer import Lexer

from rulewood.text.builder import Builder

# Working the table out takes longer than all the rest of a short command. A wheel brings this file,
# and Lark passes over one that was made for another grammar or version.
_KEPT_TABLE = Path(__file__).with_name("parser.cache")


class _Movable(str):
    """Lark keys its cache on `str` of every option, this path too, which installing changes."""

    def __str__(self) -> str:
        return _KEPT_TABLE.name


class Unlexed(Lexer):
    """Spares Lark building a lexer: `scanner` does that job, faster."""

    def __init__(self, _: object) -> None:
        pass

    def lex(self, *_: Any) -> Iterator[Any]:
        return iter(())


def grammar_text() -> str:
    """A wheel carries the grammar inside the package; a checkout has it beside `src/`."""
    package = Path(__file__).parent.parent
    home = package if (package / "grammar").is_dir() else package.parent.parent
    return (home / "grammar" / "rules.lark").read_text(encoding="utf-8")


@cache
def lalr() -> Lark:
    """The parser, built on first use. It holds nothing of any one text."""
    return Lark(
        grammar_text(),
        start=["start", "lone_condition", "lone_formula"],
        parser="lalr",
        lexer=Unlexed,
        transformer=Builder(),
        keep_all_tokens=True,
        cache=_Movable(_KEPT_TABLE),
    )
