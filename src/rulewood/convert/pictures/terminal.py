"""The tree as lines for a terminal."""

from collections.abc import Iterator
from typing import Any

from rulewood.convert.pictures import colours
from rulewood.convert.pictures.boxes import Box
from rulewood.convert.pictures.view import View, view_of
from rulewood.errors import counted
from rulewood.text.layout import width
from rulewood.tree.nodes import Tree

Piece = tuple[str, str]  # text, and its style as rich spells it
Line = list[Piece]

_ROOM = 100
_BAR = 10
_WIDEST = 72  # a longer line has its figures below it, so as not to push the others' to the right
_ONWARD = str.maketrans("├└─", "│  ")
_DEEPEST = 40  # guides that are drawn; further levels are counted


def terminal_lines(tree: Tree, coloured: bool, **options: Any) -> list[Line]:
    """The outline, with its figures lined up. Bars are drawn only in colour."""
    view = view_of(tree, _ROOM, **options)
    lines = _outline(view, coloured)
    for part in view.parts:
        lines += [[], *_outline(part, coloured)]
    remarks = [[(remark, "dim")] for remark in view.remarks]
    return [*lines, *([[]] if remarks else []), *remarks]


def _outline(view: View, coloured: bool) -> list[Line]:
    rows = [(list(_rule(view, box, guide)), box, guide) for box, guide in _guided(view.boxes)]
    widths = [sum(width(text) for text, _ in line) for line, *_ in rows]
    edge = max((cells for cells in widths if cells <= _WIDEST), default=0)
    sizes, lines = max(len(box.size) for box in view.boxes), []
    for (line, box, guide), cells in zip(rows, widths, strict=True):
        lines.append(line)
        if box.size and (box.kind != "split" or box.parent < 0):
            if width(guide) <= edge < cells:
                lines.append(line := [(guide.translate(_ONWARD), "dim")])
                cells = width(guide)
            size = f"{box.size} " if box.size.endswith("row") else box.size  # digits line up
            line.append((" " * max(edge - cells, 0) + f"  {size:>{sizes}}", "dim"))
            line += _bar(box) if coloured and box.bar else []
            line += [(f"  {text}", "") for text in box.figures]
    return lines


def _guided(boxes: list[Box]) -> Iterator[tuple[Box, str]]:
    """Each box that has a line, with the guides to its left."""
    shown = [box for box in boxes if not box.chained]
    followed: list[bool] = []  # whether each has a later sibling
    later: list[int] = []
    for box in reversed(shown):
        while later and later[-1] > box.level:
            later.pop()
        followed.append(later[-1:] == [box.level])
        later += [] if followed[-1] else [box.level]
    rails: list[str] = []
    for box, more in zip(shown, reversed(followed), strict=True):
        del rails[max(box.level - 1, 0) :]
        deep = f"(level {box.level}) " if len(rails) > _DEEPEST else ""
        yield box, "".join(rails[:_DEEPEST]) + deep + ("├─ " if more else "└─ ") * bool(box.level)
        rails += ["│  " if more else "   "] * bool(box.level)


def _rule(view: View, box: Box, guide: str) -> Iterator[Piece]:
    if box.parent < 0:
        yield view.title, "bold"
        yield f" ({counted(view.leaves, 'leaf', 'leaves')})", "dim"
    else:
        yield guide, "dim"
        yield (
            ("▶ " if box.on_path else "") + box.heading,
            f"bold {colours.PATH}" if box.on_path else "",
        )
    if box.kind == "leaf":
        yield " → ", "dim"
        yield box.title, f"bold {box.colour}"
        yield "" if box.name is None else f" as {box.name}", "italic"
    elif box.kind == "fold":
        yield f" {box.title}", "dim"


def _bar(box: Box) -> Line:
    return [("  ", ""), *(("━" * cells, colour) for colour, cells in box.stripes(_BAR))]
