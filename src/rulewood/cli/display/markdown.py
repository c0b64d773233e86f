"""Markdown in which the users' words stay text."""

import re
from collections.abc import Sequence


def _fence(text: str, shortest: int) -> str:
    """More backticks than any run of them in the text."""
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


def code_block(text: str, language: str = "") -> str:
    """Lines in which nothing is markup."""
    return f"{_fence(text, 3)}{language}\n{text}\n{_fence(text, 3)}"


def code_span(text: str) -> str:
    """Words in which nothing is markup."""
    fence, pad = _fence(text, 1), " " * ("`" in text)
    return text and fence + pad + text.replace("\n", " ") + pad + fence


def code_cell(text: str) -> str:
    """A table cell in which nothing is markup."""
    return code_span(text).replace("|", "\\|")


def markdown_table(rows: Sequence[Sequence[str]], sides: str) -> str:
    rule = ["---:" if side == ">" else "---" for side in sides]
    return "\n".join(f"| {' | '.join(row)} |" for row in (rows[0], rule, *rows[1:]))
