"""The solver: can any input satisfy all the claims along a path?

Claims about one feature narrow that feature's set, and a path of those needs nothing more. Only
choices that span several features go to the SAT solver, when no input near the last one fits.
If that leaves the path open and it tests a formula, an input near the last one is run through the
formulas. Only if none fits is z3 asked.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from math import nextafter
from typing import Any

from rulewood.reason.solver.box import Box
from rulewood.reason.solver.choices import Choices
from rulewood.reason.solver.claims import FALSE, Claim, Point, Within, conjuncts
from rulewood.reason.solver.repair import Repair
from rulewood.reason.solver.samples import Sample, resampled
from rulewood.reason.solver.sets import MISSING, Cuts, Position, meets
from rulewood.reason.solver.space import Space


class Step:
    """One claim on a path, and where it came from. A step stands for the whole path up to it."""

    __slots__ = ("before", "claim", "depth", "source", "unfolded")

    def __init__(self, claim: Claim, source: Any, before: "Step | None") -> None:
        self.claim = claim
        self.source = source
        self.before = before
        self.depth: int = 1 if before is None else before.depth + 1
        self.unfolded: Step | None = None  # see `Path.unfolded`


class Path:
    """A stack of claims. `values` gives a feature's set, as far as tests of it alone tell.

    `possible()` answers True when the budget runs out, and then `undecided` is set.
    """

    def __init__(self, space: Space, unfolds: bool = True) -> None:
        self.space = space
        self._unfolded = Path(space, False) if unfolds and space.unfolding else None
        self.steps: list[Step] = []
        self.choices = Choices()  # the claims that do not fit in the box
        self.undecided = False
        self.questions = 0  # put to the SAT solver
        self.formula_effort = 0  # a unit for each sample, and for each claim that z3 reads
        self._box = Box(space.domain)
        self.values = self._box.values
        self._impossible_at: int | None = None
        self._witness: Point | None = None
        self._fitting = 0  # how many steps the witness is known to satisfy
        self._sample = Sample({}, {}, frozenset())
        self._sampled = 0  # the same, for the sample
        self._literals: list[int] = []
        self._literal_counts = [0]

    def box(self) -> dict[str, Cuts]:
        """The set of each feature that some claim tests alone."""
        return self._box.copy()

    @property
    def last(self) -> Step | None:
        """Where the path is now, for `go_to`."""
        return self.steps[-1] if self.steps else None

    @property
    def ruled_out(self) -> bool:
        """Whether the path is already known to be impossible. This costs nothing."""
        return self._impossible_at is not None

    def assume(self, claim: Claim, source: Any = None) -> None:
        """Add a claim."""
        self._take(Step(claim, source, self.steps[-1] if self.steps else None))

    def _take(self, step: Step) -> None:
        self.steps.append(step)
        for part in conjuncts(step.claim):
            if isinstance(part, Within):
                if self._box.narrow(part.name, part.cuts):
                    continue
            elif part != FALSE:
                self.choices.push(part)
                continue
            if self._impossible_at is None:
                self._impossible_at = step.depth

    def retract(self) -> None:
        """Take back the last claim."""
        step = self.steps.pop()
        for part in conjuncts(step.claim):
            if isinstance(part, Within):
                self._box.undo()
            elif part != FALSE:
                self.choices.pop()
        depth = step.depth
        if self._impossible_at == depth:
            self._impossible_at = None
        if len(self._literal_counts) > depth:
            self._literal_counts.pop()
            del self._literals[self._literal_counts[-1] :]
        if self._fitting == depth:
            self._fitting -= 1
        if self._sampled == depth:
            self._sampled -= 1

    def go_to(self, step: Step | None) -> None:
        """Make this the path that ends in `step`, keeping what the two have in common."""
        ahead = []
        while step and (step.depth > len(self.steps) or self.steps[step.depth - 1] is not step):
            ahead.append(step)
            step = step.before
        for _ in range(len(self.steps) - (step.depth if step else 0)):
            self.retract()
        for one in reversed(ahead):
            self._take(one)

    @contextmanager
    def assuming(self, *claims: Claim) -> Iterator[None]:
        """Add claims for the length of a block, and take back whatever the block adds."""
        start = self.last
        for claim in claims:
            self.assume(claim)
        try:
            yield
        finally:
            self.go_to(start)

    def leaves_open(self, claim: Claim) -> bool:
        """False if the box alone rules a claim out. This is cheap, and True proves nothing."""
        if isinstance(claim, Within):
            return meets(self.values(claim.name), claim.cuts)
        return (all if claim.every else any)(map(self.leaves_open, claim.parts))

    def corners(self) -> tuple[Callable[[str], Position], ...]:
        """A few inputs on a possible path, each as a position by name, if the box says it all."""
        if self.choices.names or self.space.lets:
            return ()
        values = self.values
        return (
            lambda name: values(name)[-2],
            lambda name: max(nextafter(values(name)[-1], MISSING), values(name)[-2]),
            lambda name: values(name)[0],
        )

    def allows(self, claim: Claim) -> bool:
        """Whether an input on the path can satisfy a claim."""
        self.assume(claim)
        answer = self.possible()
        self.retract()
        return answer

    def possible(self) -> bool:
        """Whether any input satisfies every claim."""
        if self._impossible_at is None and not self.choices.names and not self.space.lets:
            self.undecided = False  # the usual case in a learned tree, spared the calls below
            return True
        if self._unfolded and self._impossible_at is None:
            answer: bool | None = (plain := self.unfolded()).possible()
            self.undecided, self.questions = plain.undecided, plain.questions
            self.formula_effort = plain.formula_effort
            self._impossible_at = None if answer else len(self.steps)
            return bool(answer)
        if not self._possible_on_free_axes():
            return False
        if self.tests_formulas:
            self.formula_effort += 1
            if self.sample() is not None:
                return True
            self.formula_effort += len(question := self.formula_claims())
            if (answer := self.space.smt.solve(question)) is False:
                self._impossible_at, self.undecided = len(self.steps), False
                return False
            self.undecided |= answer is None
        return True

    def unfolded(self) -> "Path":
        """The same path, with tests in place of the `let`s that only stand for tests."""
        if self._unfolded is None or self.space.unfolding is None:
            return self
        fresh = takewhile(lambda step: step.unfolded is None, reversed(self.steps))
        for step in reversed([*fresh]):
            claim = self.space.unfolding.of(step.claim)
            step.unfolded = Step(claim, None, step.before and step.before.unfolded)
        self._unfolded.go_to(self.last and self.last.unfolded)
        return self._unfolded

    @property
    def tests_formulas(self) -> bool:
        defined = self.space.lets.keys()
        return bool(defined) and not (
            defined.isdisjoint(self._box.sets) and defined.isdisjoint(self.choices.names)
        )

    def tested_formulas(self) -> set[str]:
        return self.space.lets.keys() & {*self._box.sets, *self.choices.names}

    def formula_claims(self) -> tuple[Claim, ...]:
        """The claims on formulas, and those that share an input with them, directly or not."""
        sources, tested, taken = self.space.definitions.sources, self.tested_formulas(), 0
        tied = tested.union(*(sources[name] for name in tested))
        while fresh := self.choices.speaking_of(tied) & ~taken:
            tied |= self.choices.spoken_of_by(fresh)
            taken |= fresh
        sets = [Within(name, cuts) for name, cuts in self.box().items() if name in tied]
        return (*sets, *self.choices.among(taken))

    def sample(self) -> Sample | None:
        """An input near the last one that follows the path when its formulas are run, if found."""
        if (witness := self.witness()) is None:
            return None
        if self._sampled < len(self.steps):
            added = self._claims_after(self._sampled)
            found = resampled(self._sample, witness, added, self.space, self.choices, self._box)
            if found is None:
                return None
            self._sample, self._witness = found, found.point
            self._sampled = self._fitting = len(self.steps)
        return self._sample

    def _possible_on_free_axes(self) -> bool:
        self.undecided = False
        if self._impossible_at is not None:
            return False
        if not self.choices.names:
            return True
        if (answer := self._settled_nearby()) is None:
            self.questions += 1
            if answer := self.space.sat.solve(self._assumptions()):
                self._witness = self.space.sat.point(self.choices.names)
        if answer:
            self._fitting = len(self.steps)
        elif answer is None:
            self.undecided = True
        else:
            self._impossible_at = len(self.steps)
        return answer is not False

    def witness(self) -> Point | None:
        """Positions of the features that `choices` speak of, formulas aside, on the path."""
        if not self._possible_on_free_axes() or self.undecided:
            return None
        return self._witness if self.choices.names else {}

    def emptied(self) -> str | None:
        """A feature for which tests of it alone leave no value."""
        return next((name for name, cuts in self._box.sets.items() if not cuts), None)

    def blamed_by_sat(self) -> set[int] | None:
        """The places of some steps that cannot hold together, formulas aside, if there are any."""
        # The last step goes first, so that the solver blames what stands against it.
        literals = self._assumptions()
        start = self._literal_counts[-2]
        if self.space.sat.solve(literals[start:] + literals[:start]) is not False:
            return None
        blamed = self.space.sat.core()
        return {bisect_right(self._literal_counts, literals.index(one)) - 1 for one in blamed}

    def _settled_nearby(self) -> bool | None:
        """True if the last witness fits after a small change; False if the box breaks a choice."""
        if self._witness is not None and self._fitting == len(self.steps):
            return True
        repair = Repair(dict(self._witness or {}), self.choices, self.values)
        added = self.choices.stack if self._witness is None else self._claims_after(self._fitting)
        if repair.meets(added):
            self._witness = repair.point
            return True
        return None if repair.stuck is None or self.leaves_open(repair.stuck) else False

    def _claims_after(self, depth: int) -> list[Claim]:
        return [part for step in self.steps[depth:] for part in conjuncts(step.claim)]

    def _assumptions(self) -> list[int]:
        for step in self.steps[len(self._literal_counts) - 1 :]:
            self._literals += self.space.sat.literals(step.claim)
            self._literal_counts.append(len(self._literals))
        return self._literals


def path_of(space: Space, claims: Iterable[Claim]) -> Path:
    """A new path along these claims."""
    path = Path(space)
    for claim in claims:
        path.assume(claim)
    return path
