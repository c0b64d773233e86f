"""From a tree without mistakes to its lowered form."""

import math
from collections.abc import Iterable
from functools import reduce
from typing import Any, assert_never

from attrs import evolve

from rulewood.tree.conditions import (
    Absence,
    And,
    AnyTest,
    Between,
    Compare,
    Condition,
    In,
    Missing,
    Not,
    Relation,
    Test,
    is_ordering,
    literals_in,
    tests_in,
    with_tests,
)
from rulewood.tree.declarations import Choice, Range
from rulewood.tree.expanding import expanded, shared_order
from rulewood.tree.formulas import (
    Arithmetic,
    Call,
    Formula,
    Negate,
    NoValue,
    Operand,
    Ref,
    SubDecision,
    Truth,
    checked_formula,
)
from rulewood.tree.index import index_of
from rulewood.tree.kinds import formula_kind
from rulewood.tree.lowering.comparisons import Comparisons
from rulewood.tree.lowering.graph import Graph
from rulewood.tree.lowering.numbers import (
    MANY_ROUNDINGS,
    NOTHING,
    Number,
    Numbers,
    constant,
    decimal,
)
from rulewood.tree.lowering.steps import Calculation, Column, Lowered, Term
from rulewood.tree.lowering.texts import Coded, Texts
from rulewood.tree.nodes import If, Leaf, Match, Node, Tree, decided_leaves
from rulewood.tree.parts import computed_in_rules
from rulewood.tree.schema import holds_whole_numbers, schema_of
from rulewood.tree.values import LARGEST, MOST_DAYS, as_number
from rulewood.tree.walks import branch_conditions, rewrite


def lowered_of(tree: Tree) -> Lowered:
    """How the tree decides, worked out once. Rules that test only features keep their own root."""
    return tree.derived(_lowered)


def calculation_of(tree: Tree, formulas: Iterable[Any]) -> Calculation:
    """How to work out formulas or conditions on a tree's names. A target is read as an input."""
    lowering = _Lowering(tree)
    results = [lowering.result(checked_formula(formula)) for formula in formulas]
    steps, final = lowering.graph.finish(None, results)
    return Calculation(steps, tuple(map(final, results)), tuple(lowering.texts.codes))


def _is_plain(tree: Tree) -> bool:
    """Whether lowering would change nothing, as in most learned trees; those may be very large."""
    if tree.lets or any(getattr(it.domain, "ordered", False) for it in tree.features):
        return False
    return not computed_in_rules(tree)


def _lowered(tree: Tree) -> Lowered:
    given = [leaf.values if isinstance(leaf, Leaf) else () for leaf in index_of(tree).leaf_nodes]
    if _is_plain(tree):
        return Lowered((), tree.root, tuple(given), ())  # type: ignore[arg-type]
    lowering = _Lowering(tree)
    root = lowering.tree(tree.root)
    lowering.graph.stem = "result"
    formulas = dict.fromkeys(one for values in given for one in values if isinstance(one, Operand))
    terms = {formula: lowering.result(formula) for formula in formulas}
    steps, final = lowering.graph.finish(root, terms.values())
    results = [
        tuple([final(terms[one]) if isinstance(one, Operand) else one for one in values])
        for values in given
    ]
    return Lowered(steps, root, tuple(results), tuple(lowering.texts.codes))


class _Lowering:
    """The formulas and conditions of one tree. Its `let`s are taken in order, without recursion."""

    def __init__(self, tree: Tree) -> None:
        self._schema = schema = schema_of(tree)
        self.graph = Graph(schema.kinds)
        self.texts = Texts(self.graph, self._truth)
        self._numbers = Numbers(self.graph)
        dates = {name for name, kind in schema.kinds.items() if kind == "date"}
        self._compare = Comparisons(self.graph, self._numbers, dates)
        self._present = {name for name, it in schema.inputs.items() if it.required}
        self._lets: dict[str, Number | Coded] = {}
        self._aliases: dict[str, str] = {}
        for let in tree.lets:
            self._define(let.name, let.formula)
        self.graph.stem = "value"

    def _define(self, name: str, formula: Formula) -> None:
        self.graph.stem = name
        if isinstance(formula, Ref) and isinstance(self._schema.domains[name], Choice):
            self._aliases[name] = self._aliases.get(formula.name, formula.name)
        elif self._schema.kinds[name] == "text":
            self._lets[name] = text = self._text(formula)
            self.graph.define(text.code, name)
        else:
            self._lets[name] = self._numbers.named(self._number(formula), name)

    def result(self, formula: Formula) -> Term:
        if self._is_text(formula):
            return self._text(formula).code
        return self._numbers.shown(self._number(formula))

    def _is_text(self, formula: Formula) -> bool:
        return formula_kind(formula, self._schema.kinds) == "text"

    def _text(self, formula: Formula) -> Coded:
        if isinstance(formula, Ref):
            name = self._aliases.get(formula.name, formula.name)
            known = self._lets.get(name)
            return known if isinstance(known, Coded) else self.texts.of(Column(name))
        if isinstance(formula, SubDecision):
            results = [self._text(leaf.values[0]) for leaf in decided_leaves(formula.root)]
            return self.texts.pick(self.tree(formula.root), results)
        return self.texts.of(formula) if isinstance(formula, str) else Coded(None, ())

    def _number(self, formula: Formula) -> Number:
        """A number, a date as days, or a boolean as 1 or 0."""
        numbers = self._numbers
        match formula:
            case Ref(name):
                name = self._aliases.get(name, name)
                known = self._lets.get(name)
                return known if isinstance(known, Number) else self._input(name)
            case Negate(operand):
                return numbers.negate(self._number(operand))
            case Arithmetic(op, left, right):
                first, second = self._number(left), self._number(right)
                if op in ("+", "-"):
                    return numbers.add(first, second, op)
                apply = {"*": numbers.multiply, "/": numbers.divide, "**": numbers.power}[op]
                return apply(first, second)
            case Call("min" | "max" as function, operands):
                return numbers.extreme(function, [self._number(one) for one in operands])
            case Call("abs", operands):
                return numbers.absolute(self._number(operands[0]))
            case Call("round", operands):
                places: Any = operands[1] if operands[1:] else 0
                return numbers.rounded(self._number(operands[0]), places)
            case Call(function, operands):
                return numbers.stepped(function, self._number(operands[0]))
            case Truth(condition):
                return _flag(self._truth(self.condition(condition)))
            case SubDecision(root):
                results = [self._number(leaf.values[0]) for leaf in decided_leaves(root)]
                return numbers.pick(self.tree(root), results)
            case NoValue():
                return NOTHING
            case _:
                return constant(decimal(as_number(formula) + 0))

    def _input(self, name: str) -> Number:
        kind, domain = self._schema.kinds[name], self._schema.domains.get(name)
        if kind == "boolean":
            return _flag(self._truth(Compare(name, "==", True)))
        if kind == "date":
            return Number(Column(name), whole=True, largest=MOST_DAYS)
        whole = holds_whole_numbers(domain)
        if name not in self._schema.inputs:  # a target, which was rounded and may break its range
            return Number(Column(name), None, MANY_ROUNDINGS, whole, whole, largest=LARGEST)
        low: Any = -math.inf
        high: Any = math.inf
        if isinstance(domain, Range):
            low = low if domain.low is None else domain.low
            high = high if domain.high is None else domain.high
        elif isinstance(domain, Choice) and not domain.open:
            low, high = min(domain.values), max(domain.values)
        return Number(Column(name), whole=whole, signed=low < 0, largest=float(max(-low, high)))

    def _truth(self, lowered: Condition) -> Term:
        tests: Any = tests_in(lowered)
        if all(isinstance(test, Missing) or test.feature in self._present for test in tests):
            return self.graph.pick(If(lowered, 0, 1), [1.0, 0.0])
        opposite = lowered.operand if isinstance(lowered, Not) else Not(lowered)
        return self.graph.pick(If(lowered, 0, If(opposite, 1, 2)), [1.0, 0.0, None])

    def tree(self, root: Node) -> Node:
        """The same splits and leaves, on lowered tests."""
        return rewrite(root, self._split)

    def _split(self, node: Node) -> Node:
        if isinstance(node, If):
            condition = self.condition(node.condition)
            return node if condition is node.condition else evolve(node, condition=condition)
        if not isinstance(node, Match):
            return node
        name = self._aliases.get(node.feature, node.feature)
        if name not in self._lets:
            return node if name == node.feature else evolve(node, feature=name)
        conditions = [self.condition(one) for one in branch_conditions(node)]
        tests: Any = conditions
        if all(_lists_values(test) and test.feature == tests[0].feature for test in tests):
            name, values = tests[0].feature, [literals_in(test) for test in tests]
        else:
            name, values = (
                self._case_number(name, conditions),
                [(at,) for at in range(len(conditions))],
            )
        cases = [evolve(case, values=own) for case, own in zip(node.cases, values, strict=True)]
        return evolve(node, feature=name, cases=cases, default=evolve(node.default, values=()))

    def _case_number(self, name: str, conditions: list[Condition]) -> str:
        """A step that tells which case a row takes."""
        last: Node = If(self.condition(Missing(name)), 0, 0)
        chain = reduce(lambda rest, one: If(one, 0, rest), reversed(conditions), last)
        results = [*map(float, range(len(conditions))), None, float(len(conditions))]
        return self.graph.name(self.graph.called(self.graph.pick(chain, results), f"{name}_case"))

    def condition(self, condition: Condition) -> Condition:
        """The same truth, from tests of one feature or step against literals."""
        return with_tests(condition, self._test)

    def _test(self, test: AnyTest) -> Condition:
        if (simpler := expanded(test, self._schema)) is not test:
            return self.condition(simpler)
        if isinstance(test, Relation):
            return self._relation(test.left, test.op, test.right)
        if isinstance(test, Absence):
            return self._missing(test.subject, test.negated)
        assert isinstance(test, Test)
        name = self._aliases.get(test.feature, test.feature)
        if name not in self._lets and not (is_ordering(test) and self._schema.order_of(name)):
            return test if name == test.feature else evolve(test, feature=name)
        match test:
            case Compare():
                return self._relation(Ref(name), test.op, test.value)
            case Between():
                return And(tuple(map(self._test, test.bounds)))
            case Missing():
                return self._missing(Ref(name), test.negated)
            case In():
                known, values = self._lets[name], [*map(as_number, test.values)]
                if isinstance(known, Coded):
                    return _unless(test.negated, self.texts.among(known, values))
                return _unless(test.negated, self._compare.among(known, [v + 0 for v in values]))
            case _:
                assert_never(test)

    def _missing(self, formula: Formula, negated: bool) -> Condition:
        if self._is_text(formula):
            return _unless(negated, self.texts.missing(self._text(formula)))
        return _unless(negated, self._compare.missing(self._number(formula)))

    def _relation(self, left: Formula, op: Any, right: Formula) -> Condition:
        sides = left, right
        if op not in ("==", "!=") and (order := shared_order(sides, self._schema)):
            return self._compare.between(self._rank(left, order), op, self._rank(right, order))
        if any(map(self._is_text, sides)):
            return _unless(op == "!=", self.texts.equal(self._text(left), self._text(right)))
        return self._compare.between(self._number(left), op, self._number(right))

    def _rank(self, formula: Formula, order: Choice) -> Number:
        """The place in an ordered set, which is missing for a value that the set does not list."""
        if not isinstance(formula, Ref):
            return constant(decimal(order.values.index(formula)))
        name = self._aliases.get(formula.name, formula.name)
        root = Match(name, [(value, 0) for value in order.values], 0)
        rank = self.graph.pick(root, [*map(float, range(len(order.values))), None])
        return Number(self.graph.called(rank, f"{name}_rank"), whole=True, largest=LARGEST)


def _flag(term: Term) -> Number:
    return Number(term, whole=True, signed=False, largest=1)


def _unless(negated: bool, condition: Condition) -> Condition:
    return Not(condition) if negated else condition


def _lists_values(condition: Condition) -> bool:
    return isinstance(condition, In) or (isinstance(condition, Compare) and condition.op == "==")
