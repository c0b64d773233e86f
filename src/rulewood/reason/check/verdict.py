"""What became of a claim, and the search for the input that breaks it."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, TypeVar

from rulewood.reason.solver.claims import TRUE, Claim, Within, joined, names_in
from rulewood.reason.solver.examples import Example, example_on, has_example
from rulewood.reason.solver.path import Path
from rulewood.reason.solver.sets import PRESENT
from rulewood.reason.solver.space import Space
from rulewood.tree.declarations import Assert, Monotone, Target
from rulewood.tree.nodes import End

Sought = TypeVar("Sought")
_DOUBTS_TRIED = 50  # leaves at which no example was found, before giving up


class Verdict(NamedTuple):
    """What became of an assert, or of a target's range.

    A failed one has an `example`, and the `leaf` that it reaches; a failed `Monotone` also has the
    `higher` input, with its leaf. An unproved one has a `doubt`: "budget", "hole", "mistake" for a
    test that has one, or "example" if numbers break it but no decimals were found that do.
    """

    claim: Assert | Monotone | Target
    status: Literal["proved", "failed", "vacuous", "unproved"]
    example: Example | None = None
    leaf: End | None = None
    doubt: str | None = None
    higher: tuple[Example, End] | None = None


class Suspect(NamedTuple):
    """A path that may be possible, the leaves that it ends at, and whether one is a needed hole."""

    path: Path
    leaves: tuple[End, ...]
    is_open: bool = False


class Found(NamedTuple):
    leaves: tuple[End, ...]
    example: Example | None
    doubt: str | None = None


class Search:
    """`found` is the first suspect that has an example, or else the first in doubt.

    Unless it is to be `shown`, an example is only known to exist, and is empty.
    """

    def __init__(self, shown: bool = True) -> None:
        self._shown = shown
        self.found: Found | None = None
        self.is_over = False
        self._searches = 0

    def tries(self, suspect: Suspect) -> bool:
        """Take one more suspect, and say whether it is possible."""
        if not suspect.path.possible():
            return False
        found = _reproduced(suspect, self._shown)
        if self.found is None or found.doubt is None:
            self.found = found
        self._searches += found.doubt in ("example", "budget")
        self.is_over = found.doubt is None or self._searches == _DOUBTS_TRIED
        return True


def fullest_found(
    space: Space,
    sought: Sequence[Sought],
    find: Callable[[Sequence[Sought], Claim], Sequence[Found | None]],
) -> list[Found | None]:
    """What `find` gives for each under some claim, but inputs without gaps come first."""
    found = list(find(sought, TRUE))
    gappy = [at for at, it in enumerate(found) if it and it.example and None in it.example.values()]
    if gappy:
        full = joined(True, [Within(name, PRESENT) for name in space.inputs])
        for at, better in zip(gappy, find([sought[at] for at in gappy], full), strict=True):
            found[at] = better if better and better.example is not None else found[at]
    return found


def _reproduced(suspect: Suspect, shown: bool) -> Found:
    path, leaves, is_open = suspect
    if is_open:
        return Found(leaves, None, "hole")
    tested = (name for step in path.steps for name in names_in(step.claim))
    if path.space.unreadable and not path.space.unreadable.isdisjoint(tested):
        return Found(leaves, None, "mistake")
    doubt = "budget" if path.undecided else "example"
    example = example_on(path) if shown else {} if has_example(path) else None
    return Found(leaves, example, doubt if example is None else None)
