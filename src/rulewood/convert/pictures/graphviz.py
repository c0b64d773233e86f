"""SVG and PNG, drawn by the Graphviz that comes in pygraphviz's wheels."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from itertools import islice
from typing import Any

from rulewood.convert.pictures.dot import dot_of, graph_view
from rulewood.convert.pictures.view import View
from rulewood.errors import RulewoodError, listing
from rulewood.tree.nodes import Tree

MOST_BOXES = 2001  # 1,000 leaves; layout takes more than linear time
_DPI, _LEAST_DPI = 144, 60
_MOST_PIXELS = 32_000  # along one side


def to_svg(tree: Tree, **options: Any) -> str:
    """An SVG picture. Its text stays text, in the fonts of whoever opens it."""
    drawn = _laid_out(graph_view(tree, **options)).draw(format="svg").decode()
    svg: str = drawn[drawn.index("<svg") :]
    return re.sub(r"<title>[^<]*</title>\n|<!--.*?-->\n", "", svg)  # the ids of nodes, as tooltips


def to_png(tree: Tree, **options: Any) -> bytes:
    """A PNG picture, if this machine has fonts for all of its text."""
    view = graph_view(tree, **options)
    graph = _laid_out(view)
    _require_glyphs(dot_of(view))
    inches = max(map(float, graph.graph_attr["bb"].split(","))) / 72 + 1
    if inches * _LEAST_DPI > _MOST_PIXELS:
        raise RulewoodError(
            "this is too large to read as a PNG. Lower --depth, or use svg or html."
        )
    graph.graph_attr["dpi"] = min(_DPI, int(_MOST_PIXELS / inches))
    return graph.draw(format="png")


def _graph(dot: str) -> Any:
    try:
        from pygraphviz import AGraph
    except ImportError:
        raise RulewoodError(
            "SVG and PNG need pygraphviz: pip install pygraphviz. "
            "The formats html, mermaid and dot need nothing."
        ) from None
    _load_fonts(AGraph)
    graph = AGraph(string=dot)
    graph.layout("dot")
    return graph


@cache
def _load_fonts(graph_type: Any) -> None:
    """The wheel's Fontconfig is old. As it starts, it prints a warning about any newer setting."""
    with _silenced():
        graph_type(string="digraph {a [fontname=Helvetica]}").layout("dot")


@contextmanager
def _silenced() -> Iterator[None]:
    """Discard what a C library prints to standard error, if that is open."""
    with ExitStack() as stack:
        with suppress(OSError), open(os.devnull, "wb") as nowhere:
            kept = os.dup(2)
            stack.callback(os.close, kept)
            stack.callback(os.dup2, kept, 2)
            os.dup2(nowhere.fileno(), 2)
        yield


def _laid_out(view: View) -> Any:
    if len(view.all_boxes) > MOST_BOXES:
        raise RulewoodError(
            f"a picture holds up to {MOST_BOXES:,} boxes, and this needs {len(view.all_boxes):,}. "
            "Lower --depth (depth=), or export to html."
        )
    return _graph(dot_of(view))


def _lacks_glyphs(text: str) -> bool:
    """Letters are filled shapes. Only the box that stands in for an absent one is stroked."""
    sample = _graph(f'digraph {{a [shape=plain, fontname=Helvetica, label="{text}"]}}')
    try:
        with _silenced():
            drawn = sample.draw(format="svg:cairo")
    except (TypeError, ValueError, OSError):  # how pygraphviz's versions say "no such format"
        return False  # macOS draws with Quartz instead, which falls back on the system's fonts
    return b"stroke-width" in drawn or b"<use" not in drawn


def _require_glyphs(dot: str) -> None:
    characters = ["a", *sorted(c for c in set(dot) if not c.isascii())]
    if _lacks_glyphs(" ".join(characters)):
        absent = listing(islice((c for c in characters if _lacks_glyphs(c)), 5))
        raise RulewoodError(
            f"no font on this machine has {absent}, so a PNG would show boxes. Install one (for "
            "Chinese on Debian or Ubuntu: apt install fonts-noto-cjk), or export to svg or html, "
            "which use the reader's fonts."
        )
