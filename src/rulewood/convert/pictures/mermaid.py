"""The tree as a Mermaid flowchart."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from rulewood.convert.pictures import colours
from rulewood.convert.pictures.boxes import Box
from rulewood.convert.pictures.dot import graph_view, is_wide
from rulewood.convert.pictures.view import View
from rulewood.convert.pictures.wording import wrapped
from rulewood.notes import Note, OnNote, notifier
from rulewood.tree.nodes import Tree

_MOST_EDGES, _MOST_CHARACTERS = 500, 50_000  # what Mermaid draws unless its host allows more
_SPECIAL = re.compile(
    r"""["#$&*:;<>\\`|~\[\]]|%(?=%)|(?<![^\W_])_|_(?![^\W_])|^[-+]|(?<=\d)[.)](?= )"""
)
_MATH_OR_ICON = re.compile(r"(?<=\$)(?=\$)|(?<=:)(?=fa-)")


def to_mermaid(tree: Tree, *, on_note: OnNote | None = None, **options: Any) -> str:
    """A flowchart. `options` are those of `view_of`."""
    view = graph_view(tree, on_note=on_note, **options)
    lines = [f"flowchart {'LR' if is_wide(view) else 'TD'}"]
    if options.get("title") is not None:
        lines.insert(0, f"---\ntitle: {json.dumps(view.title, ensure_ascii=False)}\n---")
    styles: dict[str, list[str]] = {}
    lines += _graph(view, "n", styles)
    for at, part in enumerate(view.parts):
        inner = [f"  {line}" for line in _graph(part, f"p{at}n", styles)]
        lines += [f'  subgraph p{at}["{_label([part.title])}"]', *inner, "  end"]
        lines.append(f"  style p{at} fill:none,stroke:{colours.NEUTRAL}")
    if view.remarks:
        lines.append(f'  remarks["{_label(view.remarks)}"]')
        styles[f"fill:#ffffff,stroke:none,color:{colours.QUIET}"] = ["remarks"]
    for at, (style, names) in enumerate(styles.items()):
        lines += [f"  classDef s{at} {style}", f"  class {','.join(names)} s{at}"]
    linked = [box for box in view.all_boxes if box.parent >= 0]
    if path := [str(at) for at, box in enumerate(linked) if box.on_path]:
        lines.append(f"  linkStyle {','.join(path)} stroke:{colours.PATH}")
    text = "\n".join(lines) + "\n"
    if len(view.all_boxes) > _MOST_EDGES or len(text) > _MOST_CHARACTERS:
        message = "this is more than Mermaid draws by default. Lower --depth, or export to html."
        notifier(on_note)(Note("large-diagram", message, important=True))
    return text


def _graph(view: View, n: str, styles: dict[str, list[str]]) -> Iterator[str]:
    """The nodes and edges. `n` starts each node's name, which is added under its style."""
    for at, box in enumerate(view.boxes):
        link = f'{n}{box.parent} {"==>" if box.on_path else "-->"}|"{_label(wrapped(box.edge))}"| '
        yield f"  {link if at else ''}{n}{at}{_shape(box)}"
        styles.setdefault(_style(box), []).append(f"{n}{at}")


def _label(lines: Iterable[str]) -> str:
    """Markup becomes entities. Math and icons would survive that, so a word joiner splits them."""
    split = (_MATH_OR_ICON.sub("\u2060", line) for line in lines)
    return "<br>".join(_SPECIAL.sub(lambda found: f"#{ord(found[0])};", line) for line in split)


def _shape(box: Box) -> str:
    title = _label(wrapped(box.title))
    if box.kind == "split":
        return f'["{title}"]'
    details = [
        line for text in (box.name, *box.figures, box.size) if text for line in wrapped(text)
    ]
    return f'("<b>{title}</b>{"<br>" * bool(details)}{_label(details)}")'


def _style(box: Box) -> str:
    fill = colours.tint(box.colour) if box.kind == "leaf" else "#ffffff"
    stroke = f"{colours.PATH},stroke-width:3px" if box.on_path else box.colour
    dashes = ",stroke-dasharray:4 3" if box.kind == "fold" else ""
    return f"fill:{fill},color:{colours.INK},stroke:{stroke}{dashes}"
