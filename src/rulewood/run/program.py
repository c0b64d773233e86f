"""A tree lowered to a flat program whose only instruction is "is this number in that interval?".

Missing is NaN, which lies in no interval, so a step says yes only where its test is true. Pushing
each `not` down to the tests then gives three-valued logic. One row and a batch run the same steps.
"""

from collections.abc import Sequence
from math import inf, nextafter

from attrs import frozen

from rulewood.tree.conditions import (
    OPPOSITE,
    And,
    Between,
    Compare,
    Condition,
    In,
    Missing,
    Not,
    Operator,
    Or,
    literals_in,
)
from rulewood.tree.nodes import If, Match, Tree, walk
from rulewood.tree.values import EXACT_INTEGERS, Kind, Value, as_number, kind_of
from rulewood.tree.walks import tests_under

# (slot, low, high, yes, no). A destination is the index of a step, or `~n` to stop at exit n.
Step = tuple[int, float, float, int, int]
_Run = tuple[float, float, int]

UNLISTED = -1.0


@frozen
class Scale:
    """How the values of one feature or `let` become float64 without changing any test's answer.

    Numbers stay as they are, and dates are days. Text and booleans are their place in `marks`, or
    `UNLISTED`. Numbers tested against a literal beyond 2^53 are ranked among the sorted `marks`:
    2i + 1 at mark i, and the even numbers between. `kind` is None if only presence is tested.
    """

    name: str
    kind: Kind | None
    marks: dict[Value, float]

    def position(self, value: Value) -> float:
        """Where a literal of the tree lies."""
        if self.marks:
            return self.marks[value]
        return float(as_number(value))


@frozen(eq=False)
class Program:
    """Steps over the slots in `scales`. `entries` is each node's start, in text order."""

    scales: tuple[Scale, ...]
    steps: tuple[Step, ...]
    entries: tuple[int, ...]


def program_of(tree: Tree) -> Program:
    """The program that follows the rules. Its exits are the leaves, in text order."""
    return tree.derived(_to_leaves)


def stepwise_program_of(tree: Tree) -> Program:
    """A program that stops after one node.

    Exit 2n means going on to node n, in text order; exit 2n + 1, that node n's test is unknown.
    """
    return tree.derived(_to_children)


def _to_leaves(tree: Tree) -> Program:
    writer = _Writer(tree.derived(_scales))
    nodes = list(walk(tree.root))
    leaves_left = sum(not isinstance(node, If | Match) for node in nodes)
    done: list[int] = []
    entries = []
    for node in reversed(nodes):
        if isinstance(node, If):
            entry = writer.branch(node.condition, done.pop(), done.pop())
        elif isinstance(node, Match):
            entry = writer.match(node, [done.pop() for _ in node.cases], done.pop())
        else:
            leaves_left -= 1
            entry = ~leaves_left
        done.append(entry)
        entries.append(entry)
    return Program(writer.scales, tuple(writer.steps), tuple(reversed(entries)))


def _to_children(tree: Tree) -> Program:
    writer = _Writer(tree.derived(_scales))
    done: list[int] = []
    entries = []
    for index, node in reversed(list(enumerate(walk(tree.root)))):
        entry, unknown = ~(2 * index), ~(2 * index + 1)
        if isinstance(node, If):
            then, otherwise = done.pop(), done.pop()
            not_true = writer.branch(node.condition, otherwise, unknown, negated=True)
            entry = writer.branch(node.condition, then, not_true)
        elif isinstance(node, Match):
            cases = [done.pop() for _ in node.cases]
            entry = writer.match(node, cases, writer.known(node.feature, done.pop(), unknown))
        done.append(~(2 * index))
        entries.append(entry)
    return Program(writer.scales, tuple(writer.steps), tuple(reversed(entries)))


def _scales(tree: Tree) -> tuple[Scale, ...]:
    """One per tested name."""
    named: dict[str, dict[Value, None]] = {}
    for test in tests_under(tree.root):
        values = named.setdefault(test.feature, {})
        for value in literals_in(test):
            values[value] = None
    return tuple([_scale(name, list(values)) for name, values in named.items()])


def _scale(name: str, values: list[Value]) -> Scale:
    kind = kind_of(values[0]) if values else None
    if kind in ("text", "boolean"):
        return Scale(name, kind, {value: float(place) for place, value in enumerate(values)})
    if kind == "number" and max(map(abs, values)) >= EXACT_INTEGERS:  # type: ignore[arg-type, operator]
        return Scale(name, kind, {value: 2.0 * at + 1 for at, value in enumerate(sorted(values))})
    return Scale(name, kind, {})


class _Writer:
    """Appends steps, last to first. Each method returns the destination that starts its test."""

    def __init__(self, scales: tuple[Scale, ...]) -> None:
        self.scales = scales
        self.slots = {scale.name: slot for slot, scale in enumerate(scales)}
        self.steps: list[Step] = []

    def step(self, slot: int, low: float, high: float, yes: int, no: int) -> int:
        self.steps.append((slot, low, high, yes, no))
        return len(self.steps) - 1

    def known(self, name: str, yes: int, no: int) -> int:
        return self.step(self.slots[name], -inf, inf, yes, no)

    def branch(self, condition: Condition, yes: int, no: int, negated: bool = False) -> int:
        """Go to `yes` where the condition is true or, if `negated`, where it is false."""
        if isinstance(condition, Not):
            return self.branch(condition.operand, yes, no, not negated)
        if isinstance(condition, And | Or):
            return self._junction(condition, yes, no, negated)
        name = condition.feature
        if isinstance(condition, Missing):
            present = condition.negated != negated
            return self.known(name, yes, no) if present else self.known(name, no, yes)
        if isinstance(condition, In):
            return self._member(name, condition.values, condition.negated != negated, yes, no)
        if isinstance(condition, Between):
            above, below = condition.bounds
            low = self._interval(name, above.op, above.value)[0]
            high = self._interval(name, below.op, below.value)[1]
            if negated:
                return self.step(self.slots[name], low, high, no, self.known(name, yes, no))
            return self.step(self.slots[name], low, high, yes, no)
        op = OPPOSITE[condition.op] if negated else condition.op
        if op in ("==", "!="):
            return self._member(name, (condition.value,), op == "!=", yes, no)
        return self.step(self.slots[name], *self._interval(name, op, condition.value), yes, no)

    def match(self, node: Match, destinations: Sequence[int], other: int) -> int:
        """Go to the destination of the first case that lists the value, or else to `other`."""
        arms = reversed(list(zip(node.cases, destinations, strict=True)))
        return self._lookup(node.feature, {v: to for case, to in arms for v in case.values}, other)

    def _junction(self, condition: And | Or, yes: int, no: int, negated: bool) -> int:
        needs_all = isinstance(condition, And) != negated
        if not negated and (test := _test_or_missing(condition)) is not None:
            return self.branch(test, no, yes, negated=True)  # true unless the test is false
        entry = yes if needs_all else no
        for operand in reversed(condition.operands):
            onward = (entry, no) if needs_all else (yes, entry)
            entry = self.branch(operand, *onward, negated)
        return entry

    def _interval(self, name: str, op: Operator, value: Value) -> tuple[float, float]:
        at = self.scales[self.slots[name]].position(value)
        if op in ("<", "<="):
            return -inf, nextafter(at, -inf) if op == "<" else at
        return nextafter(at, inf) if op == ">" else at, inf

    def _member(self, name: str, values: Sequence[Value], negated: bool, yes: int, no: int) -> int:
        if negated:
            return self._lookup(name, dict.fromkeys(values, no), self.known(name, yes, no))
        return self._lookup(name, dict.fromkeys(values, yes), no)

    def _lookup(self, name: str, destinations: dict[Value, int], other: int) -> int:
        slot = self.slots[name]
        scale = self.scales[slot]
        runs: list[_Run] = []
        for at, to in sorted([(scale.position(value), to) for value, to in destinations.items()]):
            if runs and scale.kind != "number" and runs[-1][1:] == (at - 1, to):
                runs[-1] = (runs[-1][0], at, to)
            else:
                runs.append((at, at, to))
        return self._search(slot, runs, other)

    def _search(self, slot: int, runs: list[_Run], other: int) -> int:
        """A binary search among sorted, disjoint intervals."""
        if len(runs) > 2:
            half = len(runs) // 2
            lower, upper = (self._search(slot, part, other) for part in (runs[:half], runs[half:]))
            return self.step(slot, -inf, runs[half - 1][1], lower, upper)
        for low, high, to in reversed(runs):
            other = self.step(slot, low, high, to, other)
        return other


def _test_or_missing(condition: Condition) -> Condition | None:
    """The test in `x is missing or x <= 3`, which learners write often and one step can decide."""
    match condition:
        case Or((Missing(name, False), Compare() | In() as test)) if test.feature == name:
            return test
    return None
