"""The tree as one web page with collapsible branches. It loads nothing and needs no script."""

import re
from collections import Counter
from collections.abc import Iterator
from html import escape
from importlib.resources import files
from itertools import accumulate
from typing import Any

from rulewood.convert.pictures.boxes import Box
from rulewood.convert.pictures.view import View, view_of
from rulewood.errors import counted
from rulewood.text.layout import percent
from rulewood.tree.nodes import Tree

_ROOM = 100_000
_OPEN_LINES = 120
_DEEPEST = 24  # levels that are nested; deeper ones are numbered, since browsers limit nesting
_MOST_KEYS = 20
_KEYWORD = re.compile(r"(else if|if|else)(?= |$)")

_PAGE = """<!doctype html>
<html>
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>{title}</title>
<style>body {{ max-width: 72rem; margin: 2.5rem auto; padding: 0 1.2rem; }}</style>
</head>
<body>
{outline}
<script>
function unfold(open) {{ document.querySelectorAll("details").forEach(each => each.open = open); }}
document.getElementById("expand").onclick = () => unfold(true);
document.getElementById("collapse").onclick = () => unfold(false);
document.querySelector(".buttons").hidden = !document.querySelector("details");
addEventListener("beforeprint", () => unfold(true));
</script>
</body>
</html>
"""
_BUTTONS = (
    '<span class="buttons" hidden><button id="expand">Expand all</button>'
    '<button id="collapse">Collapse all</button></span>'
)


def to_html(tree: Tree, **options: Any) -> str:
    """A whole page. `options` are those of `view_of`."""
    view = view_of(tree, _ROOM, **options)
    return _PAGE.format(title=escape(view.title), outline=outline_of(view, _BUTTONS))


def outline_of(view: View, buttons: str = "") -> str:
    """The outline and its styles, to stand in any page."""
    style = files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    opened = _open_levels(view)
    remarks = [_summary(view), *view.remarks]
    if any(box.kind == "split" and box.level > opened and not box.on_path for box in view.boxes):
        remarks.append(f"Branches are folded below level {opened + 1}. Click one to open it.")
    keys = [f'<span><i style="background:{c}"></i>{escape(k)}</span>' for k, c in view.legend]
    parts = [
        f'<div class="rulewood">\n<style>\n{style}</style>\n<h1>{escape(view.title)}</h1>',
        *(f"<p>{escape(remark)}</p>" for remark in remarks),
        f'<div class="tools">{"".join(keys[:_MOST_KEYS])}{buttons}</div>',
        *_lines(view, opened),
    ]
    for part in view.parts:
        parts += [f"<h2>{escape(part.title)}</h2>", *_lines(part, _open_levels(part))]
    return "\n".join([*parts, "</div>"])


def _summary(view: View) -> str:
    rules = f"{counted(view.leaves, 'rule')}. In each list, the first line that is true decides."
    if view.scores:
        headlines = "; ".join(str(score).splitlines()[0] for score in view.scores)
        return f"{rules} The figures are measured on data. {headlines}."
    return f"{rules} The figures are the counts in the rules." if view.boxes[0].size else rules


def _open_levels(view: View) -> int:
    """The deepest level whose branches start open."""
    lines = Counter(box.level for box in view.boxes if not box.chained)
    totals = accumulate(lines[level] for level in range(1, len(lines)))
    return max(0, sum(total <= _OPEN_LINES for total in totals) - 1)


def _lines(view: View, opened: int) -> Iterator[str]:
    with_figures = any(box.size for box in view.boxes)
    whole = view.boxes[0].weight
    if with_figures:
        cells = [
            ("rule", "Rule"),
            ("size", "Rows"),
            ("part", "Of all"),
            ("bar", ""),
            ("shares", "Outcomes"),
        ]
        yield f'<div class="row head">{"".join(_cell(*cell) for cell in cells)}</div>'
    nested = 0
    for box in view.boxes:
        if box.chained or (box.parent < 0 and box.kind == "split" and not with_figures):
            continue
        while nested >= max(box.level, 1):
            nested -= 1
            yield "</div></details>"
        figures = _figures(box, whole) if with_figures else ""
        row = f'class="row{" path" * box.on_path}">{_rule(box)}{figures}'
        if box.kind == "split" and 0 < box.level < _DEEPEST:
            nested += 1
            state = " open" if box.level <= opened or box.on_path else ""
            yield f'<details{state}><summary {row}</summary><div class="branch">'
        else:
            yield f"<div {row}</div>"
    yield "</div></details>" * nested


def _cell(kind: str, content: str) -> str:
    return f'<span class="{kind}">{content}</span>'


def _rule(box: Box) -> str:
    heading = escape(box.heading) if box.parent >= 0 else "All rows"
    keyword = _KEYWORD.match(heading)
    words = f"<em>{keyword[0]}</em>{heading[keyword.end() :]}" if keyword else heading
    if box.level > _DEEPEST:
        words = f"<em>(level {box.level})</em> {words}"
    if box.kind == "leaf":
        words += f' <em>→</em> <b style="--c:{box.colour}">{escape(box.title)}</b>'
    if box.kind == "fold" or box.name:
        words += f" <em>{escape(box.name or box.title)}</em>"
    return _cell("rule", words)


def _figures(box: Box, whole: float | None) -> str:
    part = percent(box.weight / whole, 0) if whole and box.weight else ""
    bar = "".join(
        [f'<i style="flex:{100 * share:.3g};background:{c}"></i>' for c, share in box.bar]
    )
    cells = ("size", box.size), ("part", escape(part)), ("bar", bar)
    return "".join([_cell(*cell) for cell in cells]) + _cell(
        "shares", escape("; ".join(box.figures))
    )
