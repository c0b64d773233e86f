"""The arithmetic of a `let`."""

from collections.abc import Iterator
from typing import Literal

from attrs import field, frozen

from rulewood.errors import RulewoodError
from rulewood.tree.source import Span
from rulewood.tree.values import checked_name

MAX_FORMULA_NESTING = 150  # which is why code may recurse on a formula; `a + b + c` nests twice


@frozen
class Ref:
    """A feature, or an earlier `let`."""

    name: str = field(converter=checked_name)
    span: Span | None = field(default=None, eq=False, repr=False, kw_only=True)


def _nesting_over(*operands: "Formula") -> int:
    nesting = 1 + max(getattr(operand, "nesting", 0) for operand in operands)
    if nesting > MAX_FORMULA_NESTING:
        raise RulewoodError(
            f"a formula is more than {MAX_FORMULA_NESTING} operations deep. "
            "Split it over several `let`s."
        )
    return nesting


@frozen
class Negate:
    """`-operand`. A negative number is a plain number, never a `Negate`."""

    operand: "Formula"
    nesting: int = field(init=False, eq=False, repr=False)

    def __attrs_post_init__(self) -> None:
        object.__setattr__(self, "nesting", _nesting_over(self.operand))


@frozen
class Arithmetic:
    """`left + right`, in float64."""

    op: Literal["+", "-", "*", "/"]
    left: "Formula"
    right: "Formula"
    nesting: int = field(init=False, eq=False, repr=False)

    def __attrs_post_init__(self) -> None:
        object.__setattr__(self, "nesting", _nesting_over(self.left, self.right))


Formula = int | float | Ref | Negate | Arithmetic


def refs_in(formula: Formula) -> Iterator[Ref]:
    """The names that a formula uses, in text order."""
    if isinstance(formula, Ref):
        yield formula
    elif isinstance(formula, Negate):
        yield from refs_in(formula.operand)
    elif isinstance(formula, Arithmetic):
        yield from refs_in(formula.left)
        yield from refs_in(formula.right)
