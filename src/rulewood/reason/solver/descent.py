"""Walking a tree while a path of claims keeps in step with it."""

from collections.abc import Callable, Iterator

from rulewood.reason.solver.claims import Claim
from rulewood.reason.solver.path import Path, Step
from rulewood.reason.solver.space import Space
from rulewood.tree.index import Index, Turn


def path_to(space: Space, index: Index, at: int) -> Path:
    """The claims that lead to a node."""
    return Ways(index, Path(space)).path_to(at)


class Ways:
    """Moves one path from node to node, at the cost of the distance between them."""

    def __init__(self, index: Index, path: Path) -> None:
        self._index, self._path = index, path
        self._steps: dict[int, Step | None] = {0: path.last}

    def path_to(self, at: int) -> Path:
        top, steps, guards = at, self._steps, self._path.space.guards
        while top not in steps:
            top = self._index.parents[top]
        for turn in self._index.turns_to(at, top):
            steps[turn.child] = Step(guards(turn.node)[turn.branch], turn, steps[turn.at])
        self._path.go_to(steps[at])
        return self._path


def descend(
    index: Index,
    path: Path,
    enter: Callable[[int], bool] | None = None,
    top: int = 0,
    skip: Callable[[int, Path], int] | None = None,
) -> Iterator[int]:
    """Each node's number in text order, while the path leads to that node.

    The walk goes below a split if `enter` says so or, by default, if some input reaches it.
    `skip` may put a node further down in the place of one, if all the path's inputs come there.
    """
    guards, nodes, children = path.space.guards, index.nodes, index.children
    start = len(path.steps)
    todo: list[tuple[int, Claim, Turn]] = []
    at = top
    while True:
        yield (at := skip(at, path) if skip else at)
        if children[at] and (enter(at) if enter else path.possible()):
            depth, claims = len(path.steps), guards(nodes[at])  # type: ignore[arg-type]
            for branch in reversed(range(len(claims))):
                todo.append((depth, claims[branch], Turn(index, at, branch)))
        for _ in range(len(path.steps) - (todo[-1][0] if todo else start)):
            path.retract()
        if not todo:
            return
        _, claim, turn = todo.pop()
        path.assume(claim, turn)
        at = children[turn.at][turn.branch]
