"""The lowered form, with what every writer needs to know of it."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

from toolz import concat, groupby, mapcat

from rulewood.tree.conditions import Compare, Test
from rulewood.tree.declarations import Choice, Range
from rulewood.tree.lowering.lower import lowered_of
from rulewood.tree.lowering.steps import Column, Op, Pick, Slot, Term, terms_in
from rulewood.tree.nodes import Tree
from rulewood.tree.schema import schema_of
from rulewood.tree.values import EXACT_INTEGERS, MOST_DAYS, as_number
from rulewood.tree.walks import tests_under

Key = TypeVar("Key")


class Pair(NamedTuple):
    """What a `compare` or a `differ` compares."""

    left: Term
    right: Term


class Plan:
    """`operands` has the steps that terms use."""

    def __init__(self, tree: Tree) -> None:
        self.lowered = lowered = lowered_of(tree)
        self.inputs = {name: it for name, it in schema_of(tree).inputs.items() if it.used}
        self.steps = {step.name: step.term for step in lowered.steps}
        results = [it for it in set(concat(lowered.results)) if isinstance(it, Op | Slot)]
        terms = [term for whole in [*self.steps.values(), *results] for term in terms_in(whole)]
        self.operands = {term.name for term in terms if isinstance(term, Slot)}
        self.pairs = [pair for term in terms if (pair := pair_in(term))]

    @cached_property
    def tests(self) -> dict[str, list[Test]]:
        """The tests of each input and step."""
        picks = [term.root for term in self.steps.values() if isinstance(term, Pick)]
        return groupby(attrgetter("feature"), mapcat(tests_under, [self.lowered.root, *picks]))

    def pair(self, test: Compare) -> Pair | None:
        """The two sides, if a test only asks how they compare, which reads better said directly."""
        return pair_in(self.steps.get(test.feature)) if test.value == 0 else None

    def largest(self, name: str) -> float:
        """A bound on the magnitude of an input that is a number or a date."""
        domain = self.inputs[name].domain
        ends: Sequence[Any] = [None]
        if self.inputs[name].kind == "date":
            return MOST_DAYS
        if isinstance(domain, Range):
            ends = domain.low, domain.high
        elif isinstance(domain, Choice) and not domain.open:
            ends = domain.values
        return float("inf") if None in ends else float(max(abs(as_number(end)) for end in ends))

    def wide_columns(self, pair: Pair) -> list[str]:
        """The names of the sides, if they are inputs that float64 may fail to tell apart."""
        names = [side.name for side in pair if isinstance(side, Column)]
        numbers = [name for name in names if self.inputs[name].kind == "number"]
        wide = [name for name in numbers if self.largest(name) >= EXACT_INTEGERS]
        return wide if len(wide) == 2 else []


def pair_in(term: Term) -> Pair | None:
    """The sides of a `compare` or a `differ`."""
    is_pair = isinstance(term, Op) and term.op in ("compare", "differ")
    return Pair(*term.operands) if is_pair else None  # type: ignore[union-attr]


def stages(needs: Mapping[Key, Iterable[Key]], wanted: Iterable[Key]) -> list[list[Key]]:
    """What is wanted and what that needs, in groups that each need only earlier groups.

    `needs` lists each key after those that it needs. Keys that it lacks are there from the start.
    """
    live = set(wanted)
    for key in reversed(list(needs)):
        live.update(needs[key] if key in live else ())
    levels: dict[Key, int] = {}
    for key in filter(live.__contains__, needs):
        levels[key] = 1 + max((levels.get(need, 0) for need in needs[key]), default=0)
    return list(groupby(levels.get, levels).values())
