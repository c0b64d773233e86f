"""What a programming language must say. The defaults are those of the C family."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from importlib.resources import files
from typing import ClassVar, NamedTuple

from rulewood.tree.lowering.steps import Term
from rulewood.tree.values import Value

Lines = list[str]  # an item may be several lines, but then none is blank


class Variable(NamedTuple):
    """`kind` is a `Kind`, `exact` for a number that keeps its own type, or None for any."""

    name: str
    kind: str | None


class Language(ABC):
    """Methods take and give source text."""

    reserved: ClassVar[frozenset[str]]
    words: ClassVar[Mapping[str, str]]  # `and`, `or`, `==`, `!=`, `null`, `nan`, and `;` and `//`
    indent: ClassVar[str] = "    "
    longest: ClassVar[float] = 8000  # characters in a function, beyond which a compiler gives up

    @abstractmethod
    def literal(self, value: Value) -> str:
        """A value, as a test or a declaration holds it."""

    @abstractmethod
    def decided(self, result: Value | Term, position: int) -> str:
        """One target's result, as the caller gets it."""

    @abstractmethod
    def function(self, name: str, kind: str | None, body: Lines) -> str:
        """Add a function that sees the variables, and give its call. The decision is `result`."""

    @abstractmethod
    def among(self, variable: Variable, values: Sequence[Value]) -> str:
        """True if the variable is one of the values."""

    def several(self, values: Sequence[str]) -> str:
        return f"[{', '.join(values)}]"

    def call(self, function: str, *operands: str) -> str:
        return f"_{function}({', '.join(operands)})"

    def branch(self, test: str, then: str) -> str:
        return f"if ({test}) {{\n{self.deeper(then)}\n}}"

    def choice(self, test: str, then: str, otherwise: str) -> str:
        return f"{test} ? {then} : {otherwise}"

    def compared(self, left: str, op: str, right: str, kind: str | None) -> str:
        """A comparison of two values of a kind. Only `!=` is true if one is missing."""
        return f"{left} {self.words.get(op, op)} {right}"

    def negated(self, test: str) -> str:
        return f"!{test}"

    def is_missing(self, variable: Variable, negated: bool) -> str:
        if variable.kind not in ("number", "date", "exact"):
            return f"{variable.name} {self.words['!=' if negated else '==']} {self.words['null']}"
        return self.call("present" if negated else "missing", variable.name)

    def widened(self, variable: Variable) -> str:
        return self.call("widened", variable.name) if variable.kind == "exact" else variable.name

    def number(self, value: float) -> str:
        """A float64 in a formula."""
        return repr(value)

    def is_letter(self, character: str) -> bool:
        return f"a{character}".isidentifier()

    def indented(self, lines: Iterable[str]) -> Lines:
        return [line and self.deeper(line) for line in lines]

    def deeper(self, statements: str) -> str:
        return self.indent + statements.replace("\n", "\n" + self.indent)

    def runs(self, statements: Lines) -> list[Lines]:
        """The statements in groups that each fit in a function. The first may be empty."""
        runs, size = [list[str]()], 0
        for statement in statements:
            if (size := size + len(statement)) > self.longest:
                runs.append([])
                size = len(statement)
            runs[-1].append(statement)
        return runs

    def day(self, day: date) -> str:
        return self.call("day", *map(str, (day.year, day.month, day.day)))


def runtime(file: str, opening: str, code: str) -> str:
    """The blocks of a runtime that some code needs. Blank lines part them, before an `opening`.

    The first group of `opening` is the name that the block defines.
    """
    source = files(__package__).joinpath(file).read_text(encoding="utf-8")
    found = list(re.finditer(rf"(?<=\n\n){opening}", source))
    ends = [*(it.start() for it in found[1:]), len(source)]
    blocks = {it[1]: source[it.start() : end] for it, end in zip(found, ends, strict=True)}
    needed, todo = set[str](), [code]
    while todo:
        text = todo.pop()
        names = {name for name in blocks.keys() - needed if _mentions(text, name)}
        needed |= names
        todo += [blocks[name] for name in names]
    return "".join(block for name, block in blocks.items() if name in needed).rstrip()


def _mentions(code: str, name: str) -> bool:
    """A pattern that starts with the name itself is found many times as fast."""
    return re.search(rf"{name}\b(?<!\w{name})", code) is not None
