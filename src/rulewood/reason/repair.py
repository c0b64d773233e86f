"""Nudging an input that fitted a path until it fits a few more claims.

The SAT solver sets every variable afresh for each question. Most questions about a long policy
have an answer close to the last one, and this finds it by looking only at what the move disturbs.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence

from rulewood.reason.claims import Claim, Point, Within, holds, names_in
from rulewood.reason.sets import Cuts, contains, meet

# For each feature, every set that a choice tests it against, with that choice.
Watches = Mapping[str, Sequence[tuple[Cuts, Claim]]]

_MOST_FIXES = 6


def repaired(
    start: Point, added: Iterable[Claim], watches: Watches, values: Callable[[str], Cuts]
) -> Point | None:
    """A position for each watched feature that satisfies the added claims too, or else None.

    `start` satisfies all the other claims, and comes back itself if it needs no change.
    """
    point, moved = start, set[str]()
    doubtful: list[Claim] = []

    def move(name: str, cuts: Cuts) -> None:
        nonlocal point
        point = dict(point) if point is start else point
        old, new = point.get(name), cuts[0]
        point[name] = new  # type: ignore[index]
        if old is not None:  # or else only the added claims speak of it
            failing = [watch for watch in watches[name] if not bisect_right(watch[0], new) & 1]
            doubtful.extend([choice for where, choice in failing if bisect_right(where, old) & 1])

    def fix(claim: Claim) -> bool:
        if isinstance(claim, Within):
            if claim.name in moved or not (room := meet(values(claim.name), claim.cuts)):
                return False
            moved.add(claim.name)
            move(claim.name, room)
            return True
        if claim.every:
            return all(holds(part, point) or fix(part) for part in claim.parts)
        return any(map(fix, claim.parts))

    for claim in added:
        for name in (claim.name,) if isinstance(claim, Within) else names_in(claim):
            if name in watches and not (name in point and contains(values(name), point[name])):
                move(name, values(name))
        if not isinstance(claim, Within):
            doubtful.append(claim)
    fixes = 0
    while doubtful:
        if not holds(claim := doubtful.pop(), point):
            fixes += 1
            if fixes > _MOST_FIXES or not fix(claim):
                return None
            doubtful.append(claim)
    return point
