"""Lowered steps as a straight run of instructions on registers, each of which holds many rows."""

from collections.abc import Mapping, Sequence
from math import inf, nan
from operator import attrgetter
from typing import Any, Literal, NamedTuple, assert_never

from toolz import groupby

from rulewood.run.engine.program import Scale, is_pairing, program_for
from rulewood.tree.index import Index
from rulewood.tree.lowering.steps import Column, Op, Operation, Pick, Slot, Step, Term

Operand = int | float  # a register's number, or a constant
Source = Scale | Op  # an input, or how two inputs compare in their own type

# Beside the lowered operations:
#   load(n)                         the nth source, where n is a constant
#   select(x, yes, no, low, high)   `yes` where x is in that interval, and otherwise `no`
#   linear(x, a, b, c)              (x * a + b) * c, for three constants
#   clip(x, low, high)              `max` or `min` with a constant
#   add_scaled(sum, *xs, *factors)  sum + x * factor, for each of four xs and constants in turn
#   add_sizes(sum, *xs, *factors)   the same with abs(x * factor)
Name = Operation | Literal["load", "select", "linear", "clip", "add_scaled", "add_sizes"]
TOGETHER = 4  # terms that are added in one pass over the rows
_COSTLY = ("/", "**", "round", "tidy")  # each takes longer than a `select`


class Instruction(NamedTuple):
    op: Name
    into: int
    operands: tuple[Operand, ...]


class Code(NamedTuple):
    """`outputs` are the registers that end with the results."""

    sources: tuple[Source, ...]
    instructions: tuple[Instruction, ...]
    outputs: tuple[int, ...]
    registers: int


def code_for(steps: Sequence[Step], scales: Mapping[str, Scale], wanted: Sequence[Term]) -> Code:
    """The code that works out some terms, after the steps that they speak of."""
    writer = _Writer(scales)
    for step in steps:
        writer.steps[step.name] = writer.term(step.term)
    outputs = [writer.register(writer.term(term)) for term in wanted]
    return _allocated(writer.sources, _by_source(writer.instructions), outputs)


class _Writer:
    """Gives each value a register of its own, which has the number of its instruction."""

    def __init__(self, scales: Mapping[str, Scale]) -> None:
        self.scales = scales
        self.sources: list[Source] = []
        self.instructions: list[Instruction] = []
        self.steps: dict[str, Operand] = {}
        self._known: dict[object, int] = {}

    def write(self, op: Name, *operands: Operand) -> int:
        self.instructions.append(Instruction(op, len(self.instructions), operands))
        return len(self.instructions) - 1

    def register(self, value: Operand) -> int:
        return value if isinstance(value, int) else self.write("+", value, 0.0)

    def read(self, key: object, source: Source) -> int:
        if key not in self._known:
            self._known[key] = self.write("load", float(len(self.sources)))
            self.sources.append(source)
        return self._known[key]

    def term(self, term: Term) -> Operand:
        match term:
            case None:
                return nan
            case float() | int():
                return float(term)
            case Column(name):
                return self.read(term, Scale(name, None, {}))
            case Slot(name):
                return self.steps[name]
            case Op() if is_pairing(term):
                return self.read(term, term)
            case Op():
                if term not in self._known:
                    self._known[term] = self._op(term)
                return self._known[term]
            case Pick():
                return self._pick(term)
            case _:
                assert_never(term)

    def _op(self, term: Op) -> int:
        """A long sum is added in its own order, several terms at a time."""
        total: Term = term
        parts: list[tuple[Name, Term, float]] = []
        while isinstance(total, Op) and total.op in ("+", "-") and len(parts) < TOGETHER:
            parts.insert(0, _addend(total))
            total = total.operands[0]
        if len(parts) < TOGETHER or len({name for name, _, _ in parts}) > 1:
            name, *operands = _with_constants(term)
            return self.write(name, *map(self.term, operands))
        names, xs, factors = zip(*parts, strict=True)
        return self.write(names[0], self.term(total), *map(self.term, xs), *factors)

    def _pick(self, pick: Pick) -> Operand:
        """Every test is put to every row, from the leaves up, which suits vector instructions."""
        pick = _sharing_operations(pick)
        if len(set(pick.results)) == 1:
            return self.term(pick.results[0])
        program = program_for(Index(pick.root), self.scales)
        values = {~leaf: self.term(result) for leaf, result in enumerate(pick.results)}
        tested = list(map(self._tested, program.scales))
        for at, (slot, low, high, yes, no) in enumerate(program.steps):
            values[at] = self.write("select", tested[slot], values[yes], values[no], low, high)
        return values[program.entries[0]]

    def _tested(self, scale: Scale) -> Operand:
        if scale.name in self.steps:
            return self.steps[scale.name]
        return self.read(scale.name, scale) if scale.marks else self.term(Column(scale.name))


def _sharing_operations(pick: Pick) -> Pick:
    """Where leaves end in one operation, its operands are picked, and it is then done once."""
    found = [it for it in dict.fromkeys(pick.results) if isinstance(it, Op) and not is_pairing(it)]
    alike: list[Op] = max(groupby(attrgetter("op"), found).values(), key=len, default=[])
    if len(alike) < 2 or (op := alike[0].op) == "margin":  # whose share must be a constant
        return pick
    sharing = set(alike)
    every = [(it if it in sharing else alike[0]).operands for it in pick.results]  # type: ignore[union-attr]
    operands = [
        it[0] if len(set(it)) == 1 else Pick(pick.root, it) for it in zip(*every, strict=True)
    ]
    if sum(isinstance(it, Pick) for it in operands) > 1 and op not in _COSTLY:
        return pick
    shared = Op(op, tuple(operands))
    return Pick(pick.root, tuple([shared if it in sharing else it for it in pick.results]))


def _addend(step: Op) -> tuple[Name, Term, float]:
    """What a `+` or `-` adds to its left operand: how, what, and times which constant."""
    name: Name = "add_scaled"
    part, sign = step.operands[1], 1.0 if step.op == "+" else -1.0
    if isinstance(part, Op) and part.op == "abs" and step.op == "+":
        name, part = "add_sizes", part.operands[0]
    part, factor = _factored(part)
    return name, part, sign * factor


def _with_constants(term: Op) -> tuple[Any, ...]:
    """An instruction's name and operands. Up to three operations by constants take one pass."""
    match term:
        case Op("min", (x, float(limit)) | (float(limit), x)):
            return "clip", x, -inf, limit
        case Op("max", (x, float(limit)) | (float(limit), x)):
            return "clip", x, limit, inf
    shifted, outer = _factored(term)
    scaled, offset = _offset(shifted)
    x, inner = _factored(scaled)
    return (term.op, *term.operands) if x is term else ("linear", x, inner, offset, outer)


def _factored(term: Term) -> tuple[Term, float]:
    match term:
        case Op("*", (x, float(factor)) | (float(factor), x)):
            return x, factor
    return term, 1.0


def _offset(term: Term) -> tuple[Term, float]:
    match term:
        case Op("+", (x, float(offset)) | (float(offset), x)):
            return x, offset
        case Op("-", (x, float(offset))):
            return x, -offset
    return term, -0.0  # which changes no number, not even a zero's sign


def _by_source(written: list[Instruction]) -> list[Instruction]:
    """A few loads, then all that these make possible, and so on; so that few values wait."""
    turns: list[int] = []
    latest = 0
    for op, _, operands in written:
        latest = int(operands[0]) // TOGETHER if op == "load" else latest
        turns.append(max([turns[it] for it in operands if isinstance(it, int)], default=latest))
    return sorted(written, key=lambda it: (turns[it.into], it.op != "load"))


def _allocated(sources: list[Source], written: list[Instruction], outputs: list[int]) -> Code:
    """Registers are used again once their value is, so that they stay in the processor's cache."""
    last_use = {one: it.into for it in written for one in it.operands if isinstance(one, int)}
    last_use |= dict.fromkeys(outputs, -1)
    registers: dict[int, int] = {}
    free: list[int] = []
    instructions, count = [], 0
    for op, value, operands in written:
        # Never an operand's own register: a loop that writes where it reads is not vectorised.
        registers[value] = into = free.pop() if free else count
        count = max(count, into + 1)
        placed = [registers[one] if isinstance(one, int) else one for one in operands]
        instructions.append(Instruction(op, into, tuple(placed)))
        spent = {one for one in operands if isinstance(one, int) and last_use[one] == value}
        free += [registers[one] for one in sorted(spent)]
    return Code(
        tuple(sources), tuple(instructions), tuple(map(registers.__getitem__, outputs)), count
    )
