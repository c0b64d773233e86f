"""Deciding one row, without NumPy."""

import sys
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping
from functools import partial
from math import inf, nan
from typing import Any

from rulewood.errors import RulewoodError, did_you_mean
from rulewood.run.cells import objector, plain
from rulewood.run.engine.program import UNLISTED, Scale, program_of, scales_of
from rulewood.run.engine.row_code import RowCode, Spelt, within
from rulewood.text.mistakes import require_runnable, require_unambiguous
from rulewood.tree.declarations import Range, Target
from rulewood.tree.formulas import Ref
from rulewood.tree.lowering.interpreter import calculated
from rulewood.tree.lowering.lower import calculation_of, lowered_of
from rulewood.tree.lowering.operations import OPERATIONS
from rulewood.tree.lowering.steps import Calculation, Column, Op, Term, terms_in
from rulewood.tree.nodes import Node, Tree, as_tree, leaves
from rulewood.tree.schema import Input, doubtful_words, schema_of, used_lets
from rulewood.tree.values import EXACT_INTEGERS, Value, as_number

Row = Mapping[str, Any]
Decided = Value | tuple[Value | None, ...] | None
_Reader = Callable[[Any], Any]


def predict_one(tree: Tree | Node, row: Row) -> Decided:
    """The decision for one mapping of names to values; a tuple if there are several targets.

    None and NaN are missing, and a missing decision is None. Every feature that the rules use must
    be among the keys.
    """
    decide: Callable[[Row], Decided] = (tree if type(tree) is Tree else as_tree(tree)).derived(
        _decider
    )
    return decide(row)


def reach_one(tree: Tree | Node, row: Row) -> int:
    """The index in `leaves(tree)` of the leaf or hole that a row reaches."""
    index: int = as_tree(tree).derived(_reacher)(row)
    return index


def clean_row(tree: Tree, row: Row) -> dict[str, Any]:
    """A valid row's plain values, with None for missing, and the used `let`s among them."""
    reach_one(tree, row)
    given, schema = _as_dict(row), schema_of(tree)
    values = {name: plain(given[name]) for name in schema.inputs if name in given}
    if not (names := [let.name for let in used_lets(tree)]):
        return values
    found = calculated(tree.derived(_lets), [schema.kinds[name] for name in names], values)
    return values | dict(zip(names, found, strict=True))


def _lets(tree: Tree) -> Calculation:
    return calculation_of(tree, [Ref(let.name) for let in used_lets(tree)])


def _decider(tree: Tree) -> Callable[[Row], Any]:
    require_runnable(tree)
    code, targets = _code_for(tree), schema_of(tree).targets

    def decided(result: Value | Term, target: Target) -> Any:
        is_whole = target.within.kind == "integer"
        if not isinstance(result, Value | None):
            return Spelt(f"{code.hold(_whole if is_whole else _number)}({code.term(result)})")
        if result is None or target.classes is not None or not tree.targets:
            return result
        return (int if is_whole else float)(as_number(result))

    def together(values: list[Any]) -> Any:
        if len(values) == 1:
            return values[0]
        if any(isinstance(value, Spelt) for value in values):
            return Spelt(f"({', '.join(map(code.hold, values))})")
        return tuple(values)

    results = [together(list(map(decided, own, targets))) for own in lowered_of(tree).results]
    return _finished(code, tree, results)


def _number(x: float) -> float | None:
    return x + 0.0 if x == x else None  # noqa: PLR0124  (NaN differs from itself)


def _whole(x: float) -> int | None:
    return int(x) if x == x else None  # noqa: PLR0124


def _reacher(tree: Tree) -> Callable[[Row], Any]:
    require_runnable(tree, holes=True)
    return _finished(_code_for(tree), tree, list(range(len(leaves(tree)))))


def _finished(code: RowCode, tree: Tree, results: list[Any]) -> Callable[[Row], Any]:
    chosen = code.choice(program_of(tree), results)
    code.lines.append(f"return {chosen}")
    return code.function()


def _code_for(tree: Tree) -> RowCode:
    """The lines that check a row, read its inputs and work out the steps."""
    inputs, scales, lowered = schema_of(tree).inputs, scales_of(tree), lowered_of(tree)
    terms: list[Any] = [it.term for it in lowered.steps]
    terms += [one for own in lowered.results for one in own if not isinstance(one, Value)]
    operands = {it.name for term in terms for it in terms_in(term) if isinstance(it, Column)}
    code = RowCode(scales, _fetcher)
    hold, lines = code.hold, code.lines
    lines.append(f"if type(row) is not dict: row = {hold(_as_dict)}(row)")
    if words := doubtful_words(tree):
        refuse = hold(partial(require_unambiguous, tree))
        lines.append(f"if not row.keys().isdisjoint({hold(words)}): {refuse}(row)")
    if used := [name for name, it in inputs.items() if it.used]:
        code.tested |= {name: f"x{at}" for at, name in enumerate(used)}
        lines.append("try: " + "; ".join(f"{code.tested[it]} = row[{hold(it)}]" for it in used))
        lines.append(f"except KeyError: raise {hold(partial(absent_error, inputs))}(row) from None")
    for name, expected in inputs.items():
        scale = scales.get(name) or Scale(name, None, {})
        read = hold(_reader(expected, scale))
        if not expected.used:
            lines.append(f"if {hold(name)} in row: {read}(row[{hold(name)}])")
            continue
        lines.append(_reading(code, expected, scale, read, name in operands))
        if not scale.marks:
            code.operands[name] = code.tested[name]
    for step in lowered.steps:
        code.define(step)
    return code


def _reading(code: RowCode, expected: Input, scale: Scale, read: str, is_operand: bool) -> str:
    """The line that turns an input's value into its position. Valid numbers need no call."""
    x, bounds = code.tested[expected.name], _bounds(expected, scale)
    if bounds is None:
        return f"{x} = {read}({x})"
    low, high = bounds
    wholes = within(x, max(low, 1 - EXACT_INTEGERS), min(high, EXACT_INTEGERS - 1))
    widened = f"{x} = {x} + 0.0 if type({x}) is int and {wholes} else {read}({x})"
    if getattr(expected.domain, "kind", None) == "integer":
        return widened
    if expected.required or bounds != (-inf, inf):
        return f"if type({x}) is not float or not {within(x, low, high)}: {widened}"
    if is_operand:
        return f"if type({x}) is not float: {widened}"
    as_they_are = code.hold({float, int, *_numpy_types("d")})
    return f"if type({x}) not in {as_they_are}: {x} = {read}({x})"


def _bounds(expected: Input, scale: Scale) -> tuple[Any, Any] | None:
    """The range of an input that is a number, and its own position."""
    domain = expected.domain or Range()
    if expected.kind != "number" or not isinstance(domain, Range) or scale.marks:
        return None
    return -inf if domain.low is None else domain.low, inf if domain.high is None else domain.high


def _fetcher(term: Column | Op) -> Callable[[Row], float]:
    """From a valid row to an input as a float, or to how two inputs compare in their own type."""
    if isinstance(term, Column):
        return lambda row: _widened(plain(row[term.name]))
    first, second = (it.name for it in term.operands if isinstance(it, Column))
    operation = OPERATIONS[term.op]

    def paired(row: Row) -> float:
        one, other = plain(row[first]), plain(row[second])
        return nan if one is None or other is None else operation(one, other)

    return paired


def _widened(value: Value | None) -> float:
    try:
        return nan if value is None else float(as_number(value))
    except OverflowError:
        return inf if as_number(value) > 0 else -inf


def _numpy_types(codes: str) -> list[type]:
    """NumPy's scalar types by their codes. If it is not imported, no row can hold one."""
    numpy = sys.modules.get("numpy")
    return [numpy.dtype(code).type for code in codes] if numpy else []


def _as_dict(row: Any) -> dict[str, Any]:
    if hasattr(row, "_asdict"):
        return dict(row._asdict())
    if not hasattr(row, "keys") or hasattr(type(row), "columns"):
        raise RulewoodError(
            f"a row maps names to values, as in {{'age': 30}}, but this is a {type(row).__name__}. "
            "For a table, use rw.predict."
        )
    return dict(row.items() if hasattr(row, "items") else row)


def absent_error(inputs: Mapping[str, Input], row: Row, missing: str = "None") -> RulewoodError:
    """For a row that lacks a feature. `missing` is how its source writes a missing value."""
    absent = [name for name, it in inputs.items() if it.used and name not in row]
    hint = did_you_mean(absent[0], [str(key) for key in row if key not in inputs])
    return RulewoodError(
        f"the row has no {', '.join(f'`{name}`' for name in absent[:8])}"
        f"{' and more' if len(absent) > 8 else ''}.{hint} "
        f"Give every feature that the rules test, with {missing} for a missing value."
    )


def _placer(expected: Input, scale: Scale) -> _Reader:
    """From a valid plain value to its position on the scale."""
    if expected.kind not in ("number", "date"):
        return lambda value: scale.marks.get(value, UNLISTED)
    if not scale.marks:
        return _widened
    marks = list(scale.marks)
    return lambda x: bisect_left(marks, x) + bisect_right(marks, x)


def _reader(expected: Input, scale: Scale) -> _Reader:
    """From any value to its position, or a refusal. The usual values take a short cut."""
    objection, place = objector(expected), _placer(expected, scale)

    def read(given: Any) -> Any:
        value = plain(given)
        if (reason := objection(value)) is not None:
            raise RulewoodError(f"`{expected.name}` {reason}")
        return nan if value is None else place(value)

    if expected.kind in ("text", "boolean"):
        usual = str if expected.kind == "text" else bool
        known = {value: place(value) for value in expected.listed if objection(value) is None}
        return lambda x: known[x] if type(x) is usual and x in known else read(x)
    if (
        expected.required
        or _bounds(expected, scale) != (-inf, inf)
        or expected.domain == Range("integer")
    ):
        return read
    narrow = frozenset(_numpy_types("efdbhilqBHILQ"))
    return lambda x: float(x) if type(x) in narrow else nan if x is None else read(x)
