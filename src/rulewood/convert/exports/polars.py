"""A tree as a Polars expression."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import starmap
from typing import Any, NamedTuple, assert_never, assert_type

import polars as pl
import polars.selectors as cs
from toolz import groupby, partition_all

from rulewood.collector import collector_paused
from rulewood.convert.exports.chains import Chain, chain_of
from rulewood.convert.exports.outputs import Output, decisions, extras
from rulewood.convert.exports.plan import Pair, Plan
from rulewood.convert.exports.polars_fields import Fields
from rulewood.text.mistakes import require_runnable
from rulewood.tree.conditions import Between, Compare, In, Missing
from rulewood.tree.evaluate import OPERATIONS
from rulewood.tree.lowered import Junction, Logic, elementary, is_huge
from rulewood.tree.lowering import operations
from rulewood.tree.lowering.steps import Column, Op, Operation, Pick, Slot, Term
from rulewood.tree.nodes import Node, Tree, as_tree
from rulewood.tree.values import EXACT_INTEGERS, Value, kind_of

_WIDEST = 16  # columns that are held at once, at each level of a long chain
_LARGEST_PART = 24  # new fields
_STEP = 3  # about how many a step brings
_TYPES = {
    "int64": pl.Int64,
    "float64": pl.Float64,
    "boolean": pl.Boolean,
    "date": pl.Date,
    "text": pl.String,
}
_REPEATING = {"min", "max", "round", "nonzero", "margin", "tidy", "compare", "**"}  # an operand


class _Part(NamedTuple):
    """A value that is null where it does not decide, and how many fields it is the first to use."""

    value: Any
    size: int


@collector_paused()
def to_polars(
    tree: Tree | Node, *, target: str | None = None, rule: bool = False, share: Any = None
) -> pl.Expr:
    """An expression for the decision, the `rule`'s name or a class's `share`.

    Several results, as for several targets, come as the fields of a struct.
    """
    tree = as_tree(tree)
    require_runnable(tree)
    outputs = extras(tree, target, rule, share) or decisions(tree, target)
    return _Writer(Plan(tree)).expression(outputs)


class _Writer:
    """Writes the steps and tests of one tree, with null for missing."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._fields = plan, Fields()
        self._input, self._whole = cache(self._compared), cache(self._exact)
        self._steps: dict[str, pl.Expr] = {}
        self._tested, self._size = set[str](), 0
        for name, term in plan.steps.items():
            self._steps[name] = self._fields.add(self._value(term))

    def expression(self, outputs: Sequence[Output]) -> pl.Expr:
        leaf = self._leaf(self._plan.lowered.root)
        columns = [self._result(leaf, it.values, it.type).alias(it.name) for it in outputs]
        result = self._fields.finished(columns[0] if len(columns) == 1 else pl.struct(columns))
        return result.alias(outputs[0].name if len(outputs) == 1 else "prediction")

    def _leaf(self, root: Node) -> pl.Expr:
        """The number of the leaf that each row reaches."""
        chain = chain_of(root)
        first = self._fields.zeros.cast(pl.Int32)
        return self._fields.add(self._chain(chain).value.cast(pl.Int32)) if chain.steps else first

    def _result(self, leaf: pl.Expr, results: Sequence[Value | Term], kind: str) -> pl.Expr:
        fixed = pl.Series(
            [it if isinstance(it, Value) else None for it in results], dtype=_TYPES[kind]
        )
        numbers = pl.int_range(len(fixed), dtype=pl.Int32, eager=True)
        computed = (
            _Part(pl.when(leaf.is_in(places)).then(self._shown(it, kind)), _STEP)
            for it, places in groupby(results.__getitem__, range(len(results))).items()
            if not isinstance(it, Value | None)
        )
        otherwise = leaf.replace_strict(numbers, fixed, return_dtype=fixed.dtype)
        return self._first(computed, otherwise).value

    def _shown(self, term: Term, kind: str) -> pl.Expr:
        return self._value(term).replace(-0.0, 0.0).cast(_TYPES[kind], strict=False)

    def _value(self, term: Term) -> pl.Expr:
        match term:
            case None | float():  # a column, since Polars divides by a literal's reciprocal
                return self._fields.zeros + pl.lit(term, pl.Float64)
            case Slot(name):
                return self._steps[name]
            case Column(name):
                return self._input(name).to_physical().cast(pl.Float64)
            case Pick(root, results):
                return self._result(self._leaf(root), results, "float64")
            case Op("differ", (Column(first), Column(second))):
                return (self._input(first) != self._input(second)).cast(pl.Float64)
            case Op(op, operands):
                values = [
                    self._fields.add(self._value(it))
                    if isinstance(it, Op) and op in _REPEATING
                    else self._value(it)
                    for it in operands
                ]
                if op == "compare" and (wide := self._plan.wide_columns(Pair(*operands))):
                    tied = (values[0] == values[1]) & (values[0].abs() >= EXACT_INTEGERS)
                    exact = pl.when(tied).then(_sign(*map(self._whole, wide)))
                    return exact.fill_null(_sign(*values))
                return _applied(op, values, self._fields)
        assert_never(term)

    def _source(self, name: str) -> pl.Expr:
        column = pl.col(_only(name) if name == "*" or name.startswith("^") else name)
        named, kind = cs.matches(_only(name)), self._plan.inputs[name].kind
        if kind == "number":
            return column
        # An empty column of any kind may come as floats, with NaN for missing.
        known = pl.when(pl.any_horizontal(column.is_null(), (named & cs.float()).is_nan()).not_())
        if kind == "date":
            return known.then(pl.coalesce(named - cs.float(), pl.lit(None, pl.Date)).dt.date())
        return known.then(True if kind is None else column)

    def _compared(self, name: str) -> pl.Expr:
        """The feature in the type that it is compared in, and null where it is missing."""
        source, kind = self._source(name), self._plan.inputs[name].kind
        if kind == "number":
            source = source.cast(pl.Float64).fill_nan(None)
        return self._fields.read(source.cast(_TYPES[kind]) if kind in _TYPES else source)

    def _exact(self, name: str) -> pl.Expr:
        return self._fields.read(self._source(name).cast(pl.Int128, strict=False))

    def _test(self, logic: Logic) -> pl.Expr:
        if isinstance(logic, Junction):
            join = pl.Expr.__and__ if logic.word == "and" else pl.Expr.__or__
            return _balanced(join, [self._test(part) for part in logic.parts])
        if (name := logic.feature) not in self._tested:
            self._tested.add(name)
            self._size += _STEP if name in self._steps else 1
        operand = self._steps[name] if name in self._steps else self._input(name)
        if isinstance(logic, Missing):
            return operand.is_not_null() if logic.negated else operand.is_null()
        if isinstance(logic, In):
            listed = operand.is_in([_widened(value) for value in logic.values])
            return listed.not_() if logic.negated else listed
        if isinstance(logic, Between):
            return self._test(elementary(logic))
        assert_type(logic, Compare)
        test: pl.Expr = OPERATIONS[logic.op](operand, pl.lit(_widened(logic.value)))
        if not is_huge(logic.value):
            return test
        return pl.when(operand == _widened(logic.value)).then(self._tie(logic)).otherwise(test)

    def _tie(self, test: Any) -> pl.Expr:
        """The comparison, for a value that rounds to the same float64 as the huge limit."""
        compare = OPERATIONS[test.op]
        if abs(test.value) >= 2**126 or test.feature in self._steps:
            return pl.lit(compare(float(test.value), test.value))
        return compare(self._whole(test.feature), pl.lit(int(test.value), pl.Int128))

    def _chain(self, chain: Chain) -> _Part:
        """Nested `when`s would each hold a copy of those within."""

        def arm(test: Logic, then: Chain) -> _Part:
            value, size = self._chain(then)
            before = self._size
            when = pl.when(self._test(elementary(test)))
            return _Part(when.then(value), size + self._size - before)

        return self._first(starmap(arm, chain.steps), pl.lit(chain.last))

    def _first(self, parts: Iterable[_Part], otherwise: pl.Expr) -> _Part:
        """The first that is not null."""
        done, values, size = [], [], 0
        for value, more in parts:
            values.append(value)
            if (size := size + more) >= _LARGEST_PART:
                done.append(self._fields.part(_coalesced(values)))
                values, size = [], 0
        return _Part(_coalesced([*done, *values, otherwise]), size + len(done))


def _applied(op: Operation, operands: Sequence[pl.Expr], fields: Fields) -> pl.Expr:
    x, y = operands[0], operands[:2][-1]
    match op:
        case "+" | "-" | "*":
            return OPERATIONS[op](x, y)
        case "/":
            return x / y.replace(0.0, None)
        case "**":
            return pl.when(y.is_not_null()).then(_finite(x.pow(y)))
        case "negate":
            return -x
        case "abs" | "floor" | "ceil":
            return getattr(x, op)()
        case "min":
            return pl.when(x <= y).then(x).when(x > y).then(y)
        case "max":
            return pl.when(x >= y).then(x).when(x < y).then(y)
        case "round":
            below = x.abs().floor()
            return x.sign() * (below + (x.abs() - below >= 0.5 - y).cast(pl.Float64))
        case "finite":
            return _finite(x)
        case "nonzero":
            return pl.when(x.abs() > y).then(x)
        case "margin":
            exact = (x == x.floor()) & (y < operations.WHOLE_SIZE)
            return pl.when(exact).then(0.0).otherwise(operands[2] * y)
        case "tidy":
            places = operations.DIGITS - 1 - (y.log10() + operations.LOG_SLACK).floor()
            scales = {float(n): float(10**n) for n in range(operations.MOST_PLACES + 1)}
            places = _finite(places).clip(0.0)
            scale = fields.add(places.replace_strict(scales, default=None, return_dtype=pl.Float64))
            rounded = (x * scale + 0.5).floor() / scale
            return pl.when(x.abs() < EXACT_INTEGERS / 2).then(rounded).fill_null(x)
        case "compare" | "differ":
            return _sign(x, y)
    assert_never(op)


def _sign(x: pl.Expr, y: pl.Expr) -> pl.Expr:
    return (x > y).cast(pl.Float64) - (x < y).cast(pl.Float64)


def _finite(value: pl.Expr) -> pl.Expr:
    return value.replace([math.inf, -math.inf, math.nan], [None] * 3)


def _only(name: str) -> str:
    """A pattern for exactly this name."""
    return "^" + re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", name) + "$"


def _widened(value: Any) -> Any:
    return float(value) if kind_of(value) == "number" else value


def _coalesced(values: Sequence[pl.Expr]) -> pl.Expr:
    while len(values) > 1:
        values = [pl.coalesce(group) for group in partition_all(_WIDEST, values)]
    return values[0]


def _balanced(join: Callable[[Any, Any], pl.Expr], parts: Sequence[Any]) -> pl.Expr:
    if len(parts) == 1:
        return parts[0]
    half = len(parts) // 2
    return join(_balanced(join, parts[:half]), _balanced(join, parts[half:]))
