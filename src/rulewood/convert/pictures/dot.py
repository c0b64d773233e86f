"""The tree in Graphviz's DOT language."""

from html import escape
from typing import Any

from rulewood.convert.pictures import colours
from rulewood.convert.pictures.boxes import Box
from rulewood.convert.pictures.view import View, view_of
from rulewood.convert.pictures.wording import wrapped
from rulewood.tree.nodes import Tree

ROOM = 48  # leaves and folds in a graph, unless a depth is asked for
_MOST_ABREAST = 10
_LADDER = 3  # `else if`s in a row that make a list of rules
_BAR = 84


def to_dot(tree: Tree, **options: Any) -> str:
    """A directed graph. `options` are those of `view_of`."""
    return dot_of(graph_view(tree, **options))


def graph_view(tree: Tree, **options: Any) -> View:
    """The view that a graph draws."""
    return view_of(tree, ROOM, False, **options)


def is_wide(view: View) -> bool:
    """Whether the tree is better drawn from left to right."""
    ends = sum(box.kind != "split" for box in view.all_boxes)
    return ends > _MOST_ABREAST or any(map(_ladders, (view, *view.parts)))


def _ladders(view: View) -> list[list[int]]:
    """Long runs of `else if` with a leaf on each `then`, which stand one below another."""
    runs: dict[int, list[int]] = {}
    for at, box in enumerate(view.boxes):
        if box.chained:
            runs[at] = runs.pop(box.parent, [box.parent])
            runs[at].append(at)
    return [
        run
        for run in runs.values()
        if len(run) > _LADDER
        and 2 * sum(view.boxes[at + 1].kind == "leaf" for at in run) > len(run)
    ]


def dot_of(view: View) -> str:
    """The DOT text of a view."""
    wide = is_wide(view)
    font = 'fontname="Helvetica"'
    spacing = "rankdir=LR, nodesep=0.14, ranksep=0.3" if wide else "nodesep=0.28, ranksep=0.3"
    lines = [
        f"graph [{spacing}, ordering=out, pad=0.25, bgcolor=white, {font}, fontsize=11,"
        f' fontcolor="{colours.QUIET}", labelloc=t, labeljust=l, label=<{_heading(view)}>]',
        f'node [shape=box, style="rounded,filled", fillcolor="#f6f8fa", color="{colours.NEUTRAL}",'
        f' {font}, fontsize=13, fontcolor="{colours.INK}", margin="0.12,0.06", height=0.3]',
        f'edge [arrowsize=0.55, color="{colours.NEUTRAL}", {font}, fontsize=11,'
        f' fontcolor="{colours.QUIET}"]',
    ]
    lines += _graph(view, wide, "n")
    for at, part in enumerate(view.parts):
        head = f'label=<<b>{_text(part.title)}</b>>; style=rounded; color="{colours.NEUTRAL}"'
        inner = [f"  {line}" for line in (head, *_graph(part, wide, f"p{at}n"))]
        lines += [f"subgraph cluster_{at} {{", *inner, "}"]
    return "digraph tree {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def _graph(view: View, wide: bool, n: str) -> list[str]:
    """The nodes and edges. `n` starts each node's name."""
    lines, ladders = [], _ladders(view)
    rungs = {at for run in ladders for at in run[1:]}
    for at, box in enumerate(view.boxes):
        path = f', color="{colours.PATH}", penwidth=2.4' if box.on_path else ""
        lines.append(f"{n}{at} [label=<{_label(box, wide)}>{_look(box)}{path}]")
        if at:
            words = "<br/>".join(map(_text, wrapped(box.edge)))
            label = _table(
                [_row(words)], padding=6 if at in rungs else 2 if wide else 4
            )  # clear of the line
            lines.append(f"{n}{box.parent} -> {n}{at} [label=<{label}>{path}]")
    return lines + [f"{{rank=same; {' '.join(f'{n}{at}' for at in run)}}}" for run in ladders]


def _text(text: str) -> str:
    return escape(text).replace("\\", "\\\\").replace("]", "&#93;") or " "  # `\N` is a node's name


def _row(content: str, align: str = "center") -> str:
    return f'<tr><td align="{align}">{content}</td></tr>'


def _table(rows: list[str], padding: int = 1) -> str:
    return f'<table border="0" cellspacing="0" cellpadding="{padding}">{"".join(rows)}</table>'


def _heading(view: View) -> str:
    title = f'<font point-size="16" color="{colours.INK}"><b>{_text(view.title)}</b></font>'
    remarks = [line for remark in view.remarks for line in wrapped(remark, 110)]
    return _table([_row(text, "left") for text in (title, *map(_text, remarks), " ")])


def _small(text: str) -> str:
    return f'<font point-size="10" color="{colours.QUIET}">{_text(text)}</font>'


def _label(box: Box, compact: bool) -> str:
    lines = map(_text, wrapped(box.title))
    rows = [_row(f"<b>{line}</b>" if box.kind == "leaf" else line) for line in lines]
    if box.figures and box.bar:
        rows.append(_row(_bar(box)))
    texts = [text for text in (box.name, *box.figures, box.size) if text]
    for text in [" · ".join(texts)] if compact and texts else texts:
        rows += [_row(_small(line)) for line in wrapped(text, 48)]
    return _table(rows)


def _bar(box: Box) -> str:
    parts = box.stripes(_BAR)
    cells = "".join(f'<td bgcolor="{fill}" width="{wide}" height="5"></td>' for fill, wide in parts)
    size = f'fixedsize="true" width="{_BAR}" height="5"'
    return f'<table border="0" cellspacing="0" cellpadding="0" {size}><tr>{cells}</tr></table>'


def _look(box: Box) -> str:
    if box.kind == "leaf":
        outline = "" if box.on_path else f', color="{box.colour}"'
        return f', fillcolor="{colours.tint(box.colour)}"{outline}'
    return ', style="rounded,dashed"' if box.kind == "fold" else ""
