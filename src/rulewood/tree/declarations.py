"""What comes before the tree: targets, features, `let`s and asserts."""

from collections.abc import Hashable
from typing import Any, Literal

from attrs import field, frozen
from attrs.converters import optional

from rulewood.errors import RulewoodError, require_choice
from rulewood.tree.conditions import Condition, checked_condition
from rulewood.tree.counts import Counts, checked_counts, counts_key
from rulewood.tree.formulas import Formula, checked_formula
from rulewood.tree.source import NO_COMMENTS, Comments, Span
from rulewood.tree.values import Value, checked_name, distinct_literals, literal, set_key, value_key


def _bound(value: Any) -> Value | None:
    return None if value is None else literal(value)


def _bound_key(value: Value | None) -> Hashable:
    return None if value is None else value_key(value)


@frozen
class Range:
    """`number`, `integer` or `date`, within inclusive bounds if there are any."""

    kind: Literal["number", "integer", "date"] = "number"
    low: Value | None = field(default=None, converter=_bound, eq=_bound_key)
    high: Value | None = field(default=None, converter=_bound, eq=_bound_key)

    def __attrs_post_init__(self) -> None:
        require_choice("kind", self.kind, ("number", "integer", "date"))


@frozen
class Choice:
    """`{a, b}`; when open, `{a, b, ...}`."""

    values: tuple[Value, ...] = field(converter=distinct_literals, eq=set_key)
    open: bool = field(default=False, converter=bool)


@frozen
class Text:
    """Any string."""


Domain = Range | Choice | Text


@frozen
class _Written:
    comments: Comments = field(default=NO_COMMENTS, eq=False, repr=False, kw_only=True)
    span: Span | None = field(default=None, eq=False, repr=False, kw_only=True)


def _classes(values: Any) -> tuple[Value, ...] | None:
    return None if values is None else distinct_literals(values)


def _classes_key(classes: tuple[Value, ...] | None) -> Hashable:
    return classes and tuple(map(value_key, classes))


@frozen
class Target(_Written):
    """`target t: {a, b} weighted [a: 9, b: 1]`; without classes, `target t: number`."""

    name: str = field(converter=checked_name)
    classes: tuple[Value, ...] | None = field(default=None, converter=_classes, eq=_classes_key)
    weights: Counts = field(default=(), converter=checked_counts, eq=counts_key)


@frozen
class Feature(_Written):
    """`feature age: integer 0..120 required`."""

    name: str = field(converter=checked_name)
    domain: Domain
    required: bool = field(default=False, converter=bool)

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.domain, Range | Choice | Text):
            raise RulewoodError(
                f"the domain of `{self.name}` is {self.domain!r}. "
                "Use Range('number'), Choice(['a', 'b']) or Text()."
            )


@frozen
class Let(_Written):
    """`let burden = amount / income`."""

    name: str = field(converter=checked_name)
    formula: Formula = field(converter=checked_formula)


@frozen
class Assert(_Written):
    """`assert premise implies conclusion`; the premise may be absent."""

    premise: Condition | None = field(converter=optional(checked_condition))
    conclusion: Condition = field(converter=checked_condition)


Declaration = Target | Feature | Let | Assert
