"""One line of rules with its comments, spread over several where the author did so."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from attrs import Factory, define

from rulewood.tree.source import NO_COMMENTS, Comments


class Piece(NamedTuple):
    """The text of one node, arm or declaration, which is its `owner`."""

    text: str
    owner: Any = None
    comments: Comments = NO_COMMENTS


@define
class _Row:
    """A line of the file: code from `start` on, the comments above it, and one beside it."""

    start: int
    indent: int = 0
    piece_start: int = 0
    after_comma: bool = False
    above: list[str] = Factory(list)
    beside: str | None = None


def as_comments(comments: Iterable[str]) -> list[str]:
    """Comments made in Python may lack their `#` or hold line breaks, and must stay comments."""
    lines = [line.strip() for comment in comments for line in re.split("[\r\n]+", comment)]
    return [line if line[:1] in "#" else f"# {line}" for line in lines]


def laid_out(indent: str, pieces: Sequence[Piece]) -> list[str]:
    """The pieces side by side, with all their comments in order. The last may end the line."""
    code, is_plain = "", True
    for text, _, comments in pieces:
        code = f"{code} {text}" if code and text else code or text
        is_plain = is_plain and comments is NO_COMMENTS
    if is_plain:
        return [indent + code]
    rows, offset, ends_line = [_Row(0)], 0, False
    above = rows[0].above
    for piece in pieces:
        for comment, at, beside in _places(piece, offset, rows):
            if at is None:
                above.append(comment)
                continue
            above = rows[at].above
            if beside and not above and rows[at - 1].beside is None:
                rows[at - 1].beside = comment
            else:
                above.append(comment)
        if piece.comments.lines:
            ends_line = bool(last := list(filter(None, as_comments([piece.comments.beside or ""]))))
            above += last
        offset += len(piece.text) + bool(piece.text)
    if ends_line:
        rows[-1].beside = above.pop()
    return _written(indent, code, rows)


def _places(piece: Piece, offset: int, rows: list[_Row]) -> list[tuple[str, int | None, bool]]:
    """Add a piece's rows. Each comment comes with the row that it precedes, and if on one line."""
    wanted: list[tuple[str, int, bool]] = []
    if wrapping := piece.comments.wrapping:
        from rulewood.text.wrapping import cuts_in

        for start, comma, written in cuts_in(piece.text, piece.owner, wrapping):
            if rows[-1].start != offset + start:
                rows.append(_Row(offset + start, written.indent, offset, comma))
            wanted += [(written.beside, len(rows) - 1, True)] if written.beside else []
            wanted += [(comment, len(rows) - 1, False) for comment in written.above]
    comments = list(filter(None, as_comments(piece.comments.above)))
    present = set(comments)
    wanted = [place for place in wanted if place[0] in present]
    places: list[tuple[str, int | None, bool]] = []
    for comment in reversed(comments):
        places.append(
            wanted.pop() if wanted and wanted[-1][0] == comment else (comment, None, False)
        )
    return places[::-1]


def _written(indent: str, code: str, rows: list[_Row]) -> list[str]:
    lines: list[str] = []
    extra = base = piece_start = 0
    for row, after in zip(rows, [*rows[1:], _Row(len(code))], strict=True):
        if row.piece_start != piece_start:  # indents count from the line on which a piece starts
            base, piece_start = extra, row.piece_start
        extra = max(0, base + row.indent)
        text = code[row.start : after.start].rstrip() + "," * after.after_comma
        text += f"  {row.beside}" if row.beside else ""
        lines += [indent + " " * extra + line for line in (*row.above, text)]
    return lines
