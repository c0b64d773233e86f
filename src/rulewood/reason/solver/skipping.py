"""Passing over the rules of an `else if` chain that cannot apply, without trying each."""

from collections.abc import Callable

from rulewood.reason.solver.choices import Choices
from rulewood.reason.solver.claims import Claim, Point, Within, conjuncts, holds
from rulewood.reason.solver.path import Path
from rulewood.reason.solver.sets import Line
from rulewood.reason.solver.space import Space
from rulewood.tree.index import Index
from rulewood.tree.nodes import If

_FEW_RULES = 6  # are tried one by one, before the chain is indexed
_MOST_TRIED = 200


class Skipper:
    """Each method gives a node down the chain from `at`, such that no rule before it applies."""

    def __init__(self, index: Index, space: Space) -> None:
        self._index, self._guards = index, space.guards
        self._chains: dict[int, tuple[list[int], Choices, int]] = {}

    def on_path(self, at: int, path: Path) -> int:
        """As far as the path's box tells."""
        return self._skipped(at, path.leaves_open, path.values)

    def at_point(self, at: int, point: Point) -> int:
        return self._skipped(at, lambda it: holds(it, point), lambda name: (point[name],) * 2)

    def _skipped(
        self, at: int, may_apply: Callable[[Claim], bool], room: Callable[[str], Line]
    ) -> int:
        nodes, children = self._index.nodes, self._index.children
        for _ in range(_FEW_RULES):
            if not isinstance(node := nodes[at], If) or may_apply(self._guards(node)[0]):
                return at
            at = children[at][1]
        chain, passing, place = self._chains.get(at) or self._indexed(at)
        left, used = -1 << place, set[str]()
        for _ in range(_MOST_TRIED):
            node = nodes[at := chain[(left & -left).bit_length() - 1]]
            if not isinstance(node, If) or may_apply(guard := self._guards(node)[0]):
                break
            left &= left - 1
            for name in {it.name for it in conjuncts(guard) if isinstance(it, Within)} - used:
                left &= ~passing.implied_by(name, room(name))
                used.add(name)
        return at

    def _indexed(self, at: int) -> tuple[list[int], Choices, int]:
        chain, passing = [at], Choices()
        while isinstance(node := self._index.nodes[chain[-1]], If):
            passing.push(self._guards(node)[1])
            chain.append(self._index.children[chain[-1]][1])
        self._chains |= {one: (chain, passing, place) for place, one in enumerate(chain)}
        return chain, passing, 0
