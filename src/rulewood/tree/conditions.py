"""Conditions: tests of features and of formulas, joined by `not`, `and` and `or`."""

from collections.abc import Callable, Iterable, Iterator
from operator import is_
from typing import Any, Literal, NoReturn, assert_never

from attrs import evolve, field, frozen

from rulewood.errors import RulewoodError, require_choice
from rulewood.tree.formulas import Formula, Operand, Ref, Truth, checked_formula
from rulewood.tree.pickling import defaulted
from rulewood.tree.source import Span
from rulewood.tree.values import Value, checked_name, distinct_literals, literal, set_key, value_key

Operator = Literal["==", "!=", "<", "<=", ">", ">="]
OPPOSITE: dict[Operator, Operator] = {
    "==": "!=",
    "!=": "==",
    "<": ">=",
    "<=": ">",
    ">": "<=",
    ">=": "<",
}
MIRRORED: dict[Operator, Operator] = {
    "==": "==",
    "!=": "!=",
    "<": ">",
    "<=": ">=",
    ">": "<",
    ">=": "<=",
}

MAX_CONDITION_NESTING = 64  # which is why code may recurse on a condition


@frozen
class _Logic:
    """`&`, `|` and `~` for building conditions in Python."""

    span: Span | None = field(default=None, eq=False, repr=False, kw_only=True)
    grouped: bool = field(default=False, eq=False, repr=False, kw_only=True)  # in parentheses

    def as_formula(self: Any) -> Truth:
        """The condition as a value."""
        return Truth(self, span=self.span)

    def __and__(self: Any, other: "Condition") -> "Condition":
        return And((self, other))

    def __or__(self: Any, other: "Condition") -> "Condition":
        return Or((self, other))

    def __invert__(self: Any) -> "Condition":
        return Not(self)

    def __bool__(self) -> NoReturn:
        raise RulewoodError(
            "a condition has no truth value in Python. Join conditions with &, | and ~, each in "
            "parentheses, and write a range as (col('x') >= 1) & (col('x') < 5)."
        )


@defaulted
@frozen
class Compare(_Logic):
    """`feature <= value`. With `bare`, `f == true` is written `f`, and `f == false` `not f`."""

    feature: str = field(converter=checked_name)
    op: Operator = field()
    value: Value = field(converter=literal, eq=value_key)
    bare: bool = field(default=False, eq=False, repr=False, kw_only=True)

    def __attrs_post_init__(self) -> None:
        if self.op not in OPPOSITE:
            require_choice("op", self.op, OPPOSITE)


@defaulted
@frozen
class Between(_Logic):
    """The chain `low <= feature < high`. Each operator is `<` or `<=`."""

    low: Value = field(converter=literal, eq=value_key)
    low_op: Operator = field()
    feature: str = field(converter=checked_name)
    high_op: Operator = field()
    high: Value = field(converter=literal, eq=value_key)

    def __attrs_post_init__(self) -> None:
        require_choice("low_op", self.low_op, ("<", "<="))
        require_choice("high_op", self.high_op, ("<", "<="))

    @property
    def bounds(self) -> tuple[Compare, Compare]:
        """The two comparisons that must both hold."""
        return (
            Compare(self.feature, MIRRORED[self.low_op], self.low, span=self.span),
            Compare(self.feature, self.high_op, self.high, span=self.span),
        )


@defaulted
@frozen
class In(_Logic):
    """`feature in {a, b}`, or `not in`. The values keep their order, which equality ignores."""

    feature: str = field(converter=checked_name)
    values: tuple[Value, ...] = field(converter=distinct_literals, eq=set_key)
    negated: bool = field(default=False, converter=bool)

    def __attrs_post_init__(self) -> None:
        if not self.values:
            raise RulewoodError(f"the set that `{self.feature}` is tested against needs a value")


@defaulted
@frozen
class Missing(_Logic):
    """`feature is missing`, or `is not missing`: the only tests that are never unknown."""

    feature: str = field(converter=checked_name)
    negated: bool = field(default=False, converter=bool)


def _require_formula(plain: bool, kind: str) -> None:
    if plain:
        raise RulewoodError(f"a test of one feature against literals is a `{kind}`")


def _are_literals(*formulas: object) -> bool:
    return not any(isinstance(formula, Operand) for formula in formulas)


@frozen
class Relation(_Logic):
    """`income > expenses`, `amount / income <= 0.4`: any comparison that is no `Compare`."""

    left: Formula = field(converter=checked_formula, eq=value_key)
    op: Operator = field()
    right: Formula = field(converter=checked_formula, eq=value_key)
    bare: bool = field(default=False, eq=False, repr=False, kw_only=True)

    def __attrs_post_init__(self) -> None:
        require_choice("op", self.op, OPPOSITE)
        if _are_literals(self.left, self.right):
            raise RulewoodError("this test has no feature. Put a feature or a formula on one side.")
        for one, other in (self.left, self.right), (self.right, self.left):
            _require_formula(isinstance(one, Ref) and _are_literals(other), "Compare")


@frozen
class Chain(_Logic):
    """`0.2 <= amount / income < limit`: any chain that is no `Between`."""

    low: Formula = field(converter=checked_formula, eq=value_key)
    low_op: Operator = field()
    middle: Formula = field(converter=checked_formula, eq=value_key)
    high_op: Operator = field()
    high: Formula = field(converter=checked_formula, eq=value_key)

    def __attrs_post_init__(self) -> None:
        require_choice("low_op", self.low_op, ("<", "<="))
        require_choice("high_op", self.high_op, ("<", "<="))
        plain = isinstance(self.middle, Ref) and _are_literals(self.low, self.high)
        _require_formula(plain, "Between")
        if _are_literals(self.middle) and (_are_literals(self.low) or _are_literals(self.high)):
            raise RulewoodError("this test has no feature. Put one in the middle of the chain.")

    @property
    def bounds(self) -> tuple["Compare | Relation", "Compare | Relation"]:
        """The two comparisons that must both hold."""
        return (
            compared(self.middle, MIRRORED[self.low_op], self.low, span=self.span),
            compared(self.middle, self.high_op, self.high, span=self.span),
        )


def _among(given: Any) -> Ref | tuple[Value, ...]:
    if not isinstance(given, Operand):
        return distinct_literals(given)
    if not isinstance(name := given.as_formula(), Ref):
        raise RulewoodError("`in` takes a set of values, or the name of one")
    return name


def _among_key(among: Ref | tuple[Value, ...]) -> object:
    return among if isinstance(among, Ref) else set_key(among)


@frozen
class Member(_Logic):
    """`country in EU`, `floor(x) in {1, 2}`: a test of a formula, or against a named set."""

    subject: Formula = field(converter=checked_formula, eq=value_key)
    among: Ref | tuple[Value, ...] = field(converter=_among, eq=_among_key)
    negated: bool = field(default=False, converter=bool)

    def __attrs_post_init__(self) -> None:
        _require_formula(isinstance(self.subject, Ref) and _are_literals(self.among), "In")
        if _are_literals(self.subject):
            raise RulewoodError("this test has no feature. Put one before `in`.")
        if not self.among:
            raise RulewoodError("this set is empty. List at least one value.")


@frozen
class Absence(_Logic):
    """`amount / income is missing`: `Missing`, for a formula."""

    subject: Formula = field(converter=checked_formula, eq=value_key)
    negated: bool = field(default=False, converter=bool)

    def __attrs_post_init__(self) -> None:
        _require_formula(isinstance(self.subject, Ref), "Missing")
        if _are_literals(self.subject):
            raise RulewoodError("this test has no feature. Put one before `is`.")


def compared(left: Any, op: Operator, right: Any, **style: Any) -> Compare | Relation:
    """The comparison of two formulas, as a `Compare` if it can be one."""
    left, right = checked_formula(left), checked_formula(right)
    if isinstance(left, Ref) and not isinstance(right, Operand):
        return Compare(left.name, op, right, **style)
    if isinstance(right, Ref) and not isinstance(left, Operand):
        return Compare(right.name, MIRRORED[op], left, **style)
    return Relation(left, op, right, **style)


def chained(
    low: Any, low_op: Operator, middle: Any, high_op: Operator, high: Any, **style: Any
) -> Between | Chain:
    """A chain of three formulas, as a `Between` if it can be one."""
    low, middle, high = map(checked_formula, (low, middle, high))
    if isinstance(middle, Ref) and _are_literals(low, high):
        return Between(low, low_op, middle.name, high_op, high, **style)
    return Chain(low, low_op, middle, high_op, high, **style)


def membership(subject: Any, among: Any, negated: bool = False, **style: Any) -> In | Member:
    """The test that a formula is in a set, as an `In` if it can be one."""
    subject = checked_formula(subject)
    if isinstance(subject, Ref) and _are_literals(among):
        return In(subject.name, among, negated, **style)
    return Member(subject, among, negated, **style)


def absence(subject: Any, negated: bool = False, **style: Any) -> Missing | Absence:
    """The test that a formula is missing, as a `Missing` if it can be one."""
    subject = checked_formula(subject)
    if isinstance(subject, Ref):
        return Missing(subject.name, negated, **style)
    return Absence(subject, negated, **style)


def checked_condition(condition: Any) -> "Condition":
    """Refuse anything that is not a condition."""
    if isinstance(condition, bool):
        raise RulewoodError(
            f"{condition} is not a condition. Build one like col('age') > 30; "
            "to test a formula for equality, write (col('a') + 1).eq(3)."
        )
    if not isinstance(condition, _Logic):
        raise RulewoodError(f"{condition!r} is not a condition. Build one like col('age') > 30.")
    return condition  # type: ignore[return-value]


def _nesting_over(operands: Iterable["Condition"]) -> int:
    nesting = 1 + max(getattr(operand, "nesting", 0) for operand in operands)
    if nesting > MAX_CONDITION_NESTING:
        raise RulewoodError(
            f"a condition is nested more than {MAX_CONDITION_NESTING} levels deep. "
            "Split it over several `if`s."
        )
    return nesting


@defaulted
@frozen
class Not(_Logic):
    """`not operand`: unknown when the operand is."""

    operand: "Condition" = field(converter=checked_condition)
    nesting: int = field(init=False, eq=False, repr=False)

    def __attrs_post_init__(self) -> None:
        object.__setattr__(self, "nesting", _nesting_over((self.operand,)))


@frozen
class _Junction(_Logic):
    operands: tuple["Condition", ...]
    nesting: int = field(init=False, eq=False, repr=False)

    def __attrs_post_init__(self) -> None:
        flat: list[Any] = []
        for operand in self.operands:
            same = isinstance(operand, type(self))
            flat += operand.operands if same else (checked_condition(operand),)  # type: ignore[union-attr]
        if len(flat) < 2:
            raise RulewoodError("`and` and `or` join at least two conditions")
        object.__setattr__(self, "operands", tuple(flat))
        object.__setattr__(self, "nesting", _nesting_over(flat))


@defaulted
@frozen
class And(_Junction):
    """Two or more conditions that must all hold. An `And` among them is spliced in."""


@defaulted
@frozen
class Or(_Junction):
    """Two or more conditions of which one must hold. An `Or` among them is spliced in."""


Test = Compare | Between | In | Missing
FormulaTest = Relation | Chain | Member | Absence
AnyTest = Test | FormulaTest
Condition = AnyTest | Not | And | Or


def all_of(conditions: Iterable[Condition]) -> Condition:
    """One or more conditions, joined by `and`."""
    operands = tuple(conditions)
    return operands[0] if len(operands) == 1 else And(operands)


def any_of(conditions: Iterable[Condition]) -> Condition:
    """One or more conditions, joined by `or`."""
    operands = tuple(conditions)
    return operands[0] if len(operands) == 1 else Or(operands)


def one_of(
    feature: str, values: Iterable[Value], negated: bool = False, span: Span | None = None
) -> Compare | In:
    """A test for membership, written with `==` or `!=` when there is one value."""
    listed = tuple(values)
    if len(listed) == 1:
        return Compare(feature, "!=" if negated else "==", listed[0], span=span)
    return In(feature, listed, negated, span=span)


def tests_in(condition: Condition) -> Iterator[AnyTest]:
    """The tests that a condition joins, in text order. Those within their formulas are left."""
    if isinstance(condition, Not):
        yield from tests_in(condition.operand)
    elif isinstance(condition, And | Or):
        for operand in condition.operands:
            yield from tests_in(operand)
    else:
        yield condition


def with_tests(condition: Condition, change: Callable[[AnyTest], Condition]) -> Condition:
    """The condition with each of `tests_in` changed: the very same object if none is."""
    if isinstance(condition, Not):
        inner = with_tests(condition.operand, change)
        return condition if inner is condition.operand else evolve(condition, operand=inner)
    if isinstance(condition, And | Or):
        parts = tuple([with_tests(operand, change) for operand in condition.operands])
        same = all(map(is_, parts, condition.operands))
        return condition if same else evolve(condition, operands=parts)
    return change(condition)


def literals_in(test: Test) -> tuple[Value, ...]:
    """The values that a test compares its feature with."""
    if isinstance(test, Compare):
        return (test.value,)
    if isinstance(test, Between):
        return test.low, test.high
    if isinstance(test, In):
        return test.values
    return () if isinstance(test, Missing) else assert_never(test)


def is_ordering(test: Test) -> bool:
    """Whether a test asks which of two values is greater."""
    return isinstance(test, Between) or (isinstance(test, Compare) and test.op[0] in "<>")
