"""How a tree draws itself in a notebook."""

from contextlib import suppress

from rulewood.convert.pictures.dot import ROOM
from rulewood.convert.pictures.graphviz import to_svg
from rulewood.convert.pictures.html import outline_of
from rulewood.convert.pictures.view import view_of
from rulewood.errors import RulewoodError, counted
from rulewood.text.printer import to_text
from rulewood.tree.nodes import Node, Tree, as_tree, leaves

_ROOM = 500  # a notebook's file holds whatever its cells show
_MOST_LINES = 200


def mime_bundle(tree: Tree | Node) -> dict[str, str]:
    """The text, and a graph if the tree is small and Graphviz is there, or else an outline."""
    tree = as_tree(tree)
    lines = to_text(tree).splitlines()
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [f"… and {counted(len(lines) - _MOST_LINES, 'more line')}"]
    bundle = {"text/plain": "\n".join(lines)}
    if len(leaves(tree)) <= ROOM:
        with suppress(RulewoodError):  # pygraphviz is absent
            return bundle | {"image/svg+xml": to_svg(tree)}
    return bundle | {"text/html": outline_of(view_of(tree, _ROOM))}
