"""Which rows of a table overlap, and which inputs none of them covers.

Nearly every row is a box, so a bit for each row, along each input, answers both without a solver.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, reduce
from itertools import accumulate, pairwise
from operator import or_, xor
from typing import Any

from rulewood.convert.imports.assembly import Definitions
from rulewood.convert.imports.logic import Logic, either, first_match
from rulewood.convert.imports.tables.hit_policies import Row
from rulewood.reason.solver.claims import FALSE, Claim, Within, conjuncts, joined, negated
from rulewood.reason.solver.examples import Example, example_on
from rulewood.reason.solver.path import path_of
from rulewood.reason.solver.sets import PRESENT, Cuts, intervals, meet
from rulewood.reason.solver.space import space_of
from rulewood.text.diagnostics import example_text
from rulewood.tree.nodes import Leaf, Tree
from rulewood.tree.values import value_key

_MOST_SEARCHED = 20_000  # sets of rows, after which the solver is quicker


class _Line:
    """One input, cut wherever a row's set begins or ends, with the rows that hold each piece."""

    def __init__(self, sets: Mapping[Cuts, int]) -> None:
        flips: dict[Any, int] = defaultdict(int)
        for cuts, rows in sets.items():
            for cut in cuts:
                flips[cut] ^= rows
        self.cuts = sorted(flips)
        self.pieces = list(accumulate((flips[cut] for cut in self.cuts), xor))
        self.meeting = cache(self._meeting)

    def _meeting(self, cuts: Cuts) -> int:
        spans = [(bisect_left(self.cuts, a), bisect_left(self.cuts, b)) for a, b in intervals(cuts)]
        return reduce(or_, (reduce(or_, self.pieces[a:b], 0) for a, b in spans), 0)


class Coverage:
    """The rows of a table, whose tests may use some definitions."""

    def __init__(self, rows: Sequence[Row], definitions: Definitions) -> None:
        self._rows, self._space = rows, space_of(_tests_tree(rows, definitions))
        self._claims: dict[int, tuple[Claim, ...]] = {}
        self._parts = [[it for test in row.tests for it in self._of(test)] for row in rows]
        self._everyone = (1 << len(rows)) - 1
        self._loose = 0  # the rows that are more than a box of inputs
        self._boxes: list[dict[str, Cuts]] = []
        sets: dict[str, dict[Cuts, int]] = defaultdict(lambda: defaultdict(int))
        for at, parts in enumerate(self._parts):
            box: dict[str, Cuts] = {}
            self._boxes.append(box)
            for part in parts:
                if isinstance(part, Within) and part.name not in self._space.lets:
                    known = box.get(part.name)
                    box[part.name] = part.cuts if known is None else meet(known, part.cuts)
                else:
                    self._loose |= 1 << at
            for name, cuts in box.items():
                sets[name][cuts] |= 1 << at
        for name, own in sets.items():  # the domain is always among the sets, if only for its ends
            untested = self._everyone & ~reduce(or_, own.values())
            own[self._space.domain(name)] |= untested
        self._lines = {name: _Line(own) for name, own in sets.items()}

    def _of(self, test: Logic) -> tuple[Claim, ...]:
        if isinstance(test, bool):
            return () if test else (FALSE,)
        if id(test) not in self._claims:  # equal cells share their test
            self._claims[id(test)] = tuple(
                Within(it.name, meet(it.cuts, self._space.domain(it.name)))
                if isinstance(it, Within)
                else it
                for it in conjuncts(self._space.claim(test))
            )
        return self._claims[id(test)]

    def overlaps(self, differing: bool = False) -> Iterator[tuple[int, int]]:
        """The positions of each two rows that match one input, perhaps only where they differ."""
        keys = [tuple(map(value_key, row.results)) for row in self._rows]
        alike: dict[Any, int] = defaultdict(int)
        for at, key in enumerate(keys if differing else ()):
            alike[key] |= 1 << at
        for at, box in enumerate(self._boxes):
            others = self._everyone >> (at + 1) << (at + 1) & ~alike[keys[at]]
            for name, cuts in box.items():
                others = others and others & self._lines[name].meeting(cuts)
            while others:
                others ^= (bit := others & -others)
                other = bit.bit_length() - 1
                if not self._loose & (bit | 1 << at) or self._path(at, other).possible():
                    yield at, other

    def _path(self, *rows: int) -> Any:
        return path_of(self._space, [part for at in rows for part in self._parts[at]])

    def example(self, *rows: int) -> Example | None:
        """An input that these rows all match."""
        return example_on(self._path(*rows))

    def gap(self) -> Example | None:
        """An input without missing values that no row matches."""
        if (claims := self._uncovered() if self._loose else self._uncovered_box()) is None:
            return None
        present = [Within(name, PRESENT) for name in self._space.inputs]
        return example_on(path_of(self._space, [*present, *claims]))

    def _uncovered(self) -> list[Claim]:
        return [negated(joined(True, parts)) for parts in self._parts]

    def _uncovered_box(self) -> list[Claim] | None:
        """Input by input, down to pieces that no row holds."""
        choices = []
        for name, line in self._lines.items():
            room = meet(self._space.domain(name), PRESENT)
            pieces = zip(pairwise(line.cuts), line.pieces, strict=False)
            found = [(meet(cuts, room), rows) for cuts, rows in pieces]
            choices.append({rows: Within(name, cuts) for cuts, rows in reversed(found) if cuts})
        seen, todo = set[tuple[int, int]](), [(self._everyone, list[Claim]())]
        while todo:
            rows, box = todo.pop()
            if not rows:
                return box
            if len(seen) > _MOST_SEARCHED:
                return self._uncovered()
            if len(box) < len(choices) and (len(box), rows) not in seen:
                seen.add((len(box), rows))
                narrower = {rows & own: piece for own, piece in choices[len(box)].items()}
                todo += [(own, [*box, piece]) for own, piece in narrower.items()]
        return None


def such_as(example: Example | None) -> str:
    """`, such as age = 18, job = fixed`, or nothing."""
    return f", such as {example_text(example)}" if example else ""


def _tests_tree(rows: Sequence[Row], definitions: Definitions) -> Tree:
    """A small tree that holds every test of some rows."""
    tests = {id(it): it for row in rows for it in row.tests if not isinstance(it, bool)}
    root = first_match([(either(tests.values()), Leaf(1))], Leaf(0))
    return Tree(root, definitions.declarations())
