"""Putting shorter trees in the place of sub-decisions."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from operator import is_
from typing import Any, Generic, NamedTuple, TypeVar

from attrs import evolve
from toolz import concat

from rulewood.errors import RulewoodError
from rulewood.reason.check.scopes import holds_formulas
from rulewood.reason.solver.descent import descend
from rulewood.reason.solver.path import Path
from rulewood.text.mistakes import mistakes
from rulewood.tree.formulas import SubDecision
from rulewood.tree.index import index_of
from rulewood.tree.nodes import If, Leaf, Node, Split, Tree, is_named
from rulewood.tree.parts import own_parts, parts_of, with_parts
from rulewood.tree.source import NO_COMMENTS
from rulewood.tree.walks import orphaned, rebuilt

Report = TypeVar("Report")


def with_shorter_decisions(
    tree: Tree, path: Path, shorten: Callable[[Node], tuple[Node, Report]]
) -> tuple[Tree, list[Report]]:
    """`shorten` is given each outermost sub-decision, while the path leads to where it stands.

    One stays as it is where the rest could not do with less: a `let` may lose a class, say, that
    an assert still names. The tree comes back with the reports on the others.
    """
    index, reports = index_of(tree), list[Report]()

    def places() -> Iterator[tuple[Any, int | None]]:
        yield from ((let, None) for let in tree.lets)
        for at in descend(index, path) if holds_formulas(tree) else ():
            if isinstance(index.nodes[at], If | Leaf) and path.possible():
                yield index.nodes[at], at

    changes: list[tuple[_Change, list[Report]]] = []
    for owner, at in places():
        edit = _Edit(path, shorten)
        with suppress(RulewoodError):
            if (new := edit.in_owner(owner)) is owner:
                reports += edit.reports
            else:
                changes.append((_Change(owner, new, at), edit.reports))
    result, todo = tree, [changes] if changes else []
    while todo:  # most can be made, so they are tried together
        batch = todo.pop()
        if (changed := _changed(result, [change for change, _ in batch])) is not None:
            result = changed
            reports += concat(made for _, made in batch)
        elif middle := len(batch) // 2:
            todo += batch[middle:], batch[:middle]
    return result, reports


class _Change(NamedTuple):
    """A `let`, or the node with the number `at`, and what takes its place."""

    old: Any
    new: Any
    at: int | None


def _changed(tree: Tree, changes: list[_Change]) -> Tree | None:
    """None if the tree would have a new mistake."""
    lets, index = {id(it.old): it.new for it in changes if it.at is None}, index_of(tree)
    nodes = {it.at: it.new for it in changes if it.at is not None}

    def split(at: int, branches: list[Node]) -> Node:
        return rebuilt(nodes.get(at, index.nodes[at]), branches)

    with suppress(RulewoodError):
        root = index.upward(lambda at: nodes.get(at, index.nodes[at]), split)[0]
        new = evolve(
            tree, root=root, declarations=[lets.get(id(it), it) for it in tree.declarations]
        )
        return new if len(mistakes(new)) <= len(mistakes(tree)) else None
    return None


class _Edit(Generic[Report]):
    def __init__(self, path: Path, shorten: Callable[[Node], tuple[Node, Report]]) -> None:
        self._path, self._shorten, self._orphans = path, shorten, NO_COMMENTS
        self.reports: list[Report] = []

    def in_owner(self, owner: Any) -> Any:
        """A `let`, an `if` or a leaf, which takes over the comments of a sub-decision that goes."""
        old = own_parts(owner) if isinstance(owner, Node) else parts_of(owner)
        if all(map(is_, old, new := list(map(self._in_part, old)))):
            return owner
        if isinstance(owner, Node):
            owner = evolve(
                owner, **{"condition": new[0]} if isinstance(owner, If) else {"value": new}
            )
        else:
            owner = with_parts(owner, new)
        return evolve(owner, comments=orphaned(self._orphans) + owner.comments)

    def _in_part(self, part: Any) -> Any:
        if not isinstance(part, SubDecision):
            new = list(map(self._in_part, old := parts_of(part)))
            return part if all(map(is_, old, new)) else with_parts(part, new)
        if not isinstance(part.root, Split):
            return part
        with self._path.assuming():
            root, report = self._shorten(part.root)
        if is_named(root):  # a formula has no place for the name
            return part
        self.reports.append(report)
        if isinstance(root, Leaf):
            self._orphans += root.comments
        return part if root is part.root else evolve(part, root=root)
