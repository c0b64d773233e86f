"""Merging line by line, for comments and for text that does not parse; and git's markers."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rulewood.reason.merging.sequences import BASE, OURS, THEIRS, common, gaps, winner

Lines = Sequence[str]


class Markers(NamedTuple):
    """How conflict markers look."""

    size: int = 7
    ours: str = "ours"
    theirs: str = "theirs"


def merged_lines(
    versions: Sequence[Lines], favoured: int, keep_both_additions: bool = False
) -> tuple[list[str], bool]:
    """The lines of a three-way merge, and whether the favoured side had to settle a clash."""
    lines: list[str] = []
    clashed = False
    for chunk in _chunks(versions):
        side = winner(chunk)
        if side is None and keep_both_additions and not chunk[BASE]:
            lines += [*chunk[OURS], *(line for line in chunk[THEIRS] if line not in chunk[OURS])]
        else:
            lines += chunk[side or favoured]
            clashed |= side is None
    return lines, clashed


def _chunks(versions: Sequence[Lines]) -> Iterator[Sequence[Lines]]:
    """The three versions, cut at each line that they all have."""
    base, ours, theirs = versions
    in_theirs = dict(common(base, theirs))
    shared = [(i, j, in_theirs[i]) for i, j in common(base, ours) if i in in_theirs]
    starts: Sequence[int] = 0, 0, 0
    for stops in *shared, tuple(map(len, versions)):
        chunk: list[Lines] = [[*v[a:b]] for v, a, b in zip(versions, starts, stops, strict=True)]
        if len(chunk[BASE]) == len(chunk[OURS]) == len(chunk[THEIRS]):
            yield from ([[line] for line in lines] for lines in zip(*chunk, strict=True))
        else:
            yield chunk
        yield [base[stops[BASE] : stops[BASE] + 1]] * 3
        starts = [stop + 1 for stop in stops]


class Marked(NamedTuple):
    """Two texts in one. `lines` says, for each side, on which line each of its own lines went."""

    text: str
    lines: dict[int, list[int]]


def split_lines(text: str) -> list[str]:
    """Lines without their ends. Only `\\n` ends one, as in git."""
    return text.removesuffix("\n").split("\n") if text else []


def marked(ours: Lines, theirs: Lines, markers: Markers) -> Marked:
    """What the two share once, and markers around each part in which they differ."""
    out: list[str] = []
    went: dict[int, list[int]] = {OURS: [], THEIRS: []}

    def put(line: str, *sides: int) -> None:
        out.append(line)
        for side in sides:
            went[side].append(len(out))

    for a, b in gaps(common(ours, theirs), (len(ours), len(theirs))):
        if a or b:
            put(f"{'<' * markers.size} {markers.ours}")
            for at in a:
                put(ours[at], OURS)
            put("=" * markers.size)
            for at in b:
                put(theirs[at], THEIRS)
            put(f"{'>' * markers.size} {markers.theirs}")
        if a.stop < len(ours):
            put(ours[a.stop], OURS, THEIRS)
    return Marked("".join(f"{line}\n" for line in out), went)
