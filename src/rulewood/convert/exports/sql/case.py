"""The flat `CASE` of a tree, and of each sub-decision."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from rulewood.convert.exports.chains import Chain, chain_of
from rulewood.convert.exports.outputs import Output
from rulewood.convert.exports.plan import Plan
from rulewood.convert.exports.sql.bindings import Bindings
from rulewood.convert.exports.sql.conditions import Conditions, Conjunction, join
from rulewood.convert.exports.sql.dialects.base import Dialect
from rulewood.convert.exports.sql.numbers import Numbers
from rulewood.tree.lowered import elementary
from rulewood.tree.lowering.steps import Pick
from rulewood.tree.nodes import Node
from rulewood.tree.values import Value

_Arms = list[tuple[str, int]]  # each WHEN, and its leaf


def cases(plan: Plan, outputs: Sequence[Output], dialect: Dialect, bindings: Bindings) -> list[str]:
    """An expression for each output, whose marks `bindings` can resolve."""
    numbers = Numbers(plan, dialect, bindings)
    conditions = Conditions(plan, dialect, numbers)
    for name, term in plan.steps.items():
        bindings.stem = f"{name}_part"
        if isinstance(term, Pick):
            results = list(map(numbers.of, term.results))
            arms = _arms(term.root, conditions)
            numbers.define_case(name, _case(arms, [*map(str, results)], " ", " "), results)
        else:
            numbers.define(name, term)
    bindings.stem = "result"
    arms = _arms(plan.lowered.root, conditions)

    def column(output: Output) -> str:
        @cache
        def result(value: Any) -> str:
            if value is None or isinstance(value, Value):
                return dialect.null(output.type) if value is None else dialect.literal(value)
            number = numbers.of(value)
            if output.type != "int64":
                return f"{number} + 0"  # not -0
            sql = bindings.repeatable(number.sql)
            if number.extent.most >= 2**63:
                sql = f"CASE WHEN ABS({sql}) < {dialect.constant(2.0**63)} THEN {sql} END"
            return dialect.cast(sql, "int64")

        return _case(arms, list(map(result, output.values)), "\n  ", "\n")

    return list(map(column, outputs))


def _arms(root: Node, conditions: Conditions) -> _Arms:
    """Earlier arms took every row that an earlier test was true of, so no WHEN denies those."""
    arms: _Arms = []

    def add(chain: Chain, passed: Conjunction) -> None:
        for test, then in reversed(chain.backwards):
            add(then, conditions.extended(passed, elementary(test)))
        arms.append((join("AND", passed.terms) if passed.parts else "", chain.last))

    add(chain_of(root), Conjunction({}, {}))
    return arms


def _case(arms: _Arms, results: Sequence[str], before_arm: str, before_end: str) -> str:
    *tested, (_, last) = arms
    if not tested:
        return results[last]
    lines = [f"WHEN {when} THEN {results[leaf]}" for when, leaf in tested]
    return before_arm.join(["CASE", *lines, f"ELSE {results[last]}{before_end}END"])
