"""A set for each feature, which claims narrow one after another, and can take back."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from typing import Any

from rulewood.reason.solver.sets import END, Cuts, Line, complement, intervals, meet

_LONG = 64  # cuts


class Box:
    """A chain of rules for single values leaves a set with a hole for each.

    Such a set becomes a list that is changed in place, since a copy for each rule is quadratic.
    """

    def __init__(self, domain: Callable[[str], Cuts]) -> None:
        self.sets: dict[str, Line] = {}
        self._domain = domain
        self._undo: list[tuple[str, Line | None, Any]] = []

    def values(self, name: str) -> Line:
        """The set that a feature lies in, until the box next changes."""
        cuts = self.sets.get(name)
        return self._domain(name) if cuts is None else cuts

    def copy(self) -> dict[str, Cuts]:
        return dict(zip(self.sets, map(tuple, self.sets.values()), strict=True))

    def narrow(self, name: str, cuts: Cuts) -> bool:
        """Keep only these positions of a feature, and say whether any is left."""
        old, splices = self.sets.get(name), None
        new: Line
        if old is None:
            new = meet(self._domain(name), cuts)
        elif len(old) > _LONG and len(cuts) > 2 and cuts[-1] == END:
            new = holed = old if isinstance(old, list) else list(old)
            splices = [_cut_out(holed, *hole) for hole in intervals(complement(cuts))]
            splices = splices if new is old else None
        else:
            new = meet(old, cuts)
        self.sets[name] = new
        self._undo.append((name, old, splices))
        return bool(new)

    def undo(self) -> None:
        """Take back the last narrowing."""
        name, old, splices = self._undo.pop()
        if old is None:
            del self.sets[name]
            return
        for start, stop, removed in reversed(splices) if splices else ():
            old[start:stop] = removed  # type: ignore[index]
        self.sets[name] = old


def _cut_out(cuts: list[Any], low: Any, high: Any) -> tuple[int, int, list[Any]]:
    """Take an interval out of a set, and give the splice that puts it back."""
    start, stop = bisect_left(cuts, low), bisect_right(cuts, high)
    ends, removed = [low] * (start & 1) + [high] * (stop & 1), cuts[start:stop]
    cuts[start:stop] = ends
    return start, start + len(ends), removed
