"""Claims: statements about an input that are plainly true or false.

A condition has three truth values. "It is true" and "it is false" are each a claim, and since
missing is just one more position, nothing that works on claims has to know about unknown.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from rulewood.reason.solver.sets import (
    ANYTHING,
    Cuts,
    Line,
    Position,
    complement,
    contains,
    covering,
    intervals,
    meet,
)


class Within(NamedTuple):
    """The named feature lies in a set."""

    name: str
    cuts: Cuts


class Junction(NamedTuple):
    """Every part holds, or else some part does."""

    every: bool
    parts: tuple["Claim", ...]


Claim = Within | Junction
Point = Mapping[str, Position]

TRUE = Junction(True, ())
FALSE = Junction(False, ())


def joined(every: bool, claims: Iterable[Claim]) -> Claim:
    """The conjunction or disjunction, flat, with all that it says of one feature in one set."""
    sets: dict[str, list[Cuts]] = {}
    parts: list[Claim] = []
    for claim in claims:
        for part in conjuncts(claim) if every else disjuncts(claim):
            if isinstance(part, Junction):
                if not part.parts:
                    return part
                parts.append(part)
            elif part.name in sets:
                sets[part.name].append(part.cuts)
            else:
                sets[part.name] = [part.cuts]
                parts.append(part)
    deciding, neutral = ((), ANYTHING) if every else (ANYTHING, ())
    merged = []
    for part in parts:
        if isinstance(part, Within):
            if len(sets[part.name]) > 1:
                part = Within(part.name, _combined(every, sets[part.name]))
            if part.cuts == deciding:
                return FALSE if every else TRUE
            if part.cuts == neutral:
                continue
        merged.append(part)
    return merged[0] if len(merged) == 1 else Junction(every, tuple(merged))


def _combined(every: bool, sets: list[Cuts]) -> Cuts:
    if every:
        return complement(_combined(False, list(map(complement, sets))))
    return covering([piece for cuts in sets for piece in intervals(cuts)])


def negated(claim: Claim) -> Claim:
    """The claim that holds exactly when this one does not."""
    if isinstance(claim, Within):
        return Within(claim.name, complement(claim.cuts))
    return Junction(not claim.every, tuple(map(negated, claim.parts)))


def conjuncts(claim: Claim) -> tuple[Claim, ...]:
    """The parts that must all hold."""
    return claim.parts if isinstance(claim, Junction) and claim.every else (claim,)


def disjuncts(claim: Claim) -> tuple[Claim, ...]:
    """The parts of which one must hold."""
    return claim.parts if isinstance(claim, Junction) and not claim.every else (claim,)


def names_in(claim: Claim) -> list[str]:
    """The features that a claim speaks of, once for each mention."""
    if isinstance(claim, Within):
        return [claim.name]
    return [name for part in claim.parts for name in names_in(part)]


def holds(claim: Claim, point: Point) -> bool:
    """Whether the claim is true at a point."""
    if isinstance(claim, Within):
        return contains(claim.cuts, point[claim.name])
    for part in claim.parts:
        if holds(part, point) != claim.every:
            return not claim.every
    return claim.every


def narrow(box: dict[str, Cuts], claim: Claim, point: Point, values: Callable[[str], Line]) -> None:
    """Narrow a box around a point until a claim holds all over it. It starts from `values`."""
    if isinstance(claim, Within):
        box[claim.name] = meet(box.get(claim.name) or values(claim.name), claim.cuts)
        return
    for part in claim.parts:
        if claim.every or holds(part, point):
            narrow(box, part, point, values)
            if not claim.every:
                return


def replaced(claim: Claim, change: Callable[[Within], Claim]) -> Claim:
    """The claim with each single-feature part changed."""
    if isinstance(claim, Within):
        return change(claim)
    return joined(claim.every, [replaced(part, change) for part in claim.parts])


def settled(claim: Claim, known: Callable[[str], Cuts]) -> Claim:
    """The claim without the parts that are decided once each feature lies in its known set."""

    def decide(part: Within) -> Claim:
        room = known(part.name)
        common = meet(room, part.cuts)
        return FALSE if not common else TRUE if common == room else part

    return replaced(claim, decide)
