"""Following inputs through several versions of a tree at once.

Each walk yields while the path leads to what it found. A caller that stops early puts it back.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import filterfalse

from toolz import concat, unique

from rulewood.reason.diff.overlay import Catalogue, Overlay, Region, Side
from rulewood.reason.merge.versions import within
from rulewood.reason.solver.descent import descend
from rulewood.reason.solver.examples import Example, example_on
from rulewood.reason.solver.path import Path
from rulewood.reason.solver.space import Space
from rulewood.reason.wording import clipped
from rulewood.text.printer import outcome_text
from rulewood.tree.index import Index, index_of
from rulewood.tree.nodes import Tree
from rulewood.tree.schema import schema_of

Skip = Callable[[int, int], object]


class TooMany(Exception):
    """Two trees differ in more ways than there is time to look at."""


def joint_path(trees: Sequence[Tree], shared: bool = False) -> Path:
    """The inputs as the last tree to have each describes it or, if `shared`, as all of them do.

    A `let` is one name in all the trees, with the formula of the last tree to have it.
    """
    lets = unique(concat(tree.sets + tree.lets for tree in reversed(trees)), lambda it: it.name)
    described = [schema_of(tree).inputs for tree in trees]
    names = dict.fromkeys(name for inputs in described for name in inputs)
    given = {name: [inputs[name] for inputs in described if name in inputs] for name in names}
    return Path(Space({n: it if shared else it[-1:] for n, it in given.items()}, lets))


def visit(index: Index, path: Path, wanted: Iterable[int]) -> Iterator[int]:
    """These nodes, in text order, whether or not an input reaches them."""
    asked = set(wanted)
    marks = sorted(asked)
    walk = descend(index, path, lambda at: bool(within(marks, range(at + 1, index.ends[at]))))
    return filter(asked.__contains__, walk)


def _leaves(index: Index, path: Path, top: int) -> Iterator[int]:
    below = descend(index, path, top=top)
    return (at for at in below if not index.children[at] and path.possible())


def exits(index: Index, path: Path, steps: Iterable[tuple[int, int]]) -> Iterator[int]:
    """The leaves at which inputs leave a run of splits, each with its onward branch.

    Afterwards the path leads past the run.
    """
    for at, onward in steps:
        guards = path.space.guards(index.split(at))
        for branch, child in enumerate(index.children[at]):
            if branch != onward:
                path.assume(guards[branch])
                yield from _leaves(index, path, child)
                path.retract()
        path.assume(guards[onward])


def decision_of(leaf: object) -> Hashable:
    """Equal for leaves that decide the same, whatever their names."""
    return getattr(leaf, "decision_key", None)


class Overlaid:
    """Several trees on one path. Methods take a tree by its place in the list."""

    def __init__(self, trees: Sequence[Tree], path: Path | None = None) -> None:
        self.trees, self.path = trees, path or joint_path(trees)
        self.indexes = list(map(index_of, trees))

    @cached_property
    def _sides(self) -> list[Side]:
        catalogue = Catalogue()
        return [Side(tree, catalogue) for tree in self.trees]

    def leaves(self, tree: int, top: int = 0) -> Iterator[int]:
        """The leaves under a node that an input on the path can reach."""
        return _leaves(self.indexes[tree], self.path, top)

    def decisions(self, tree: int, top: int = 0) -> Iterator[Hashable]:
        """What those leaves decide."""
        return (decision_of(self.indexes[tree].nodes[at]) for at in self.leaves(tree, top))

    def differences(
        self, old: int, new: int, effort: int, skip: Skip = lambda *_: False
    ) -> Iterator[tuple[int, int]]:
        """The pairs of leaves that share an input and differ, but for those under skipped pairs."""
        overlay = Overlay(self._sides[old], self._sides[new], self.path)
        start = self.path.last
        effort += 8 * len(self.indexes[old].nodes)

        def stop(region: Region) -> bool:
            if overlay.effort > effort:
                raise TooMany
            return bool(skip(region.old, region.new))

        for region in filterfalse(stop, overlay.regions(Region(start, 0, 0), stop)):
            for a in self.leaves(old, region.old):
                yield from ((a, b) for b in self.leaves(new, region.new) if not skip(a, b))
        self.path.go_to(start)

    def witness(self) -> tuple[Example | None, tuple[int, ...]]:
        """An input on the path, if one is found, and the leaf that it reaches in each tree."""

        def courses(*leaves: int) -> Iterator[tuple[int, ...]]:
            if len(leaves) == len(self.trees):
                yield leaves
            else:
                for at in self.leaves(len(leaves)):
                    yield from courses(*leaves, at)

        with self.path.assuming():
            found = ((example_on(self.path), leaves) for leaves in courses())
            return next((one for one in found if one[0] is not None), (None, ()))

    def story(self, leaves: Sequence[int]) -> str:
        """What base, ours, theirs and the merge give an input, in words."""
        found = map(outcome_text, map(Index.leaf, self.indexes, leaves))
        return "the base gives {}, ours {}, theirs {}, and the merge {}".format(
            *map(clipped, found)
        )
