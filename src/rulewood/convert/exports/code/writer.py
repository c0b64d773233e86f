"""The steps and chains of a program, in any language with `if` and `return`.

A number is a float64 and a date its days since 1970, with NaN for missing. Text and booleans are
the language's own, with its null for missing. Each language's runtime defines the operations.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple
from unicodedata import normalize

from toolz import mapcat

from rulewood.convert.exports.chains import Chain, chain_of
from rulewood.convert.exports.code.language import Language, Lines, Variable
from rulewood.convert.exports.outputs import typed
from rulewood.convert.exports.plan import Pair, Plan, pair_in
from rulewood.run.output_types import output_types
from rulewood.run.rules import rules_of
from rulewood.tree.conditions import Between, Compare, Missing, is_ordering, literals_in
from rulewood.tree.declarations import Choice, Range
from rulewood.tree.formulas import BINDING
from rulewood.tree.index import index_of
from rulewood.tree.lowered import Junction, Logic, elementary, is_huge
from rulewood.tree.lowering.steps import Column, Op, Pick, Slot, Term
from rulewood.tree.nodes import Leaf, Tree
from rulewood.tree.schema import Input, doubtful_words, schema_of
from rulewood.tree.values import Value

_FUNCTIONS = {"**": "power", "min": "least", "max": "greatest", "round": "nearest"}
_LONGEST_CHOICE = 100  # a sub-decision that is one expression


class Test(NamedTuple):
    """A condition, and the word that joins its outermost parts."""

    text: str
    word: str | None = None


class Writer(Language):
    """Writes one tree. `variables` has its inputs and steps, and `functions` what they call.

    `doubtful` is the text that may have been meant as a column, which no row may have as a key.
    """

    def __init__(self, tree: Tree, rule: bool) -> None:
        self.tree, self.rule, self.schema, self.plan = tree, rule, schema_of(tree), Plan(tree)
        self.functions: list[Lines] = []
        self.doubtful = [self.literal(word) for word in sorted(doubtful_words(tree))]
        self._taken = set(self.reserved)
        self._meanings = {name: it for name in self.plan.steps if (it := self._meaning(name))}
        wide = {name for pair in self.plan.pairs for name in self.plan.wide_columns(pair)}
        for name, tests in self.plan.tests.items():
            if any(map(is_huge, mapcat(literals_in, tests))):
                wide.add(name)
        kinds = {
            name: "exact" if name in wide else it.kind for name, it in self.plan.inputs.items()
        }
        for name in filter(self._needs_name, self.plan.steps):
            kinds[name] = self.schema.kinds[name] if name in self._meanings else "number"
        self.variables = {name: Variable(self.free(name), kind) for name, kind in kinds.items()}

    def free(self, name: str) -> str:
        """A new identifier like this name. None starts with `_`, as the runtimes' names do."""
        letters = (c if self.is_letter(c) else "_" for c in normalize("NFKC", name))
        stem = re.sub("_+", "_", "".join(letters)).strip("_")[:80]
        free = stem = normalize("NFKC", stem if stem.isidentifier() else f"x_{stem}".rstrip("_"))
        while free in self._taken:
            free = f"{stem}_{len(self._taken)}" if free == stem else f"{free}_"
        self._taken.add(free)
        return free

    def declared(self, described: Input) -> dict[str, Any]:
        """What the runtime must know to check an input, where that is not the default."""
        domain, variable = described.domain, self.variables.get(described.name)
        found: dict[str, Any] = {"required": described.required or None}
        if isinstance(domain, Range):
            found |= {
                "whole": domain.kind == "integer" or None,
                "low": domain.low,
                "high": domain.high,
            }
        if isinstance(domain, Choice) and not domain.open:
            found |= {"closed": True, "values": domain.values}
        elif described.kind == "text":
            found["values"] = described.listed or None
        found["exact"] = (variable and variable.kind == "exact") or None
        return {key: value for key, value in found.items() if value is not None}

    def steps(self) -> Iterator[tuple[Variable, str]]:
        """Each step that has a variable, and its value."""
        for name, term in self.plan.steps.items():
            if variable := self.variables.get(name):
                yield (
                    variable,
                    self._pick(name, term) if isinstance(term, Pick) else self.term(term),
                )

    def decision(self) -> Lines:
        """The statements that return the result."""
        types, declared = output_types(self.tree), bool(self.tree.targets)
        end, remark = self.words[";"], self.words["//"]

        @cache
        def decided(results: tuple[Value | Term, ...]) -> str:
            if declared:
                results = tuple(typed(it, own.type) for it, own in zip(results, types, strict=True))
            values = [self.decided(result, at) for at, result in enumerate(results)]
            return values[0] if len(values) == 1 else self.several(values)

        values = list(map(decided, self.plan.lowered.results))
        if self.rule:
            labels = [self.literal(rule.label) for rule in rules_of(self.tree)]
            returns = [f"return {self.several(it)}{end}" for it in zip(values, labels, strict=True)]
        else:
            returns = [f"return {value}{end}" for value in values]
            for at, leaf in enumerate(index_of(self.tree).leaf_nodes):
                if isinstance(leaf, Leaf) and leaf.name:
                    returns[at] += f"  {remark} {self.literal(leaf.name[:200])[1:-1]}"
        return [self._statements(chain_of(self.plan.lowered.root), returns, "result")]

    def term(self, term: Term, binding: int = 0) -> str:
        """`binding` is how tightly the operator around it holds."""
        match term:
            case None:
                return self.words["nan"]
            case float():
                return self.number(term)
            case Column(name) | Slot(name):
                return self.widened(self.variables[name])
            case Op("negate", (operand,)):
                text, own = f"-{self.term(operand, 3)}", BINDING["*"]
            case Op("/", (left, right)) if not isinstance(right, float) or not right:
                text, own = f"{self.term(left, 2)} / {self.call('divisor', self.term(right))}", 2
            case Op("+" | "-" | "*" | "/" as op, (left, right)):
                own = BINDING[op]
                text = f"{self.term(left, own)} {op} {self.term(right, own + 1)}"
            case Op("compare" | "differ" as op, operands):
                return self.call(op, *[side.name for side in self._sides(Pair(*operands))])
            case Op(op, operands):
                return self.call(_FUNCTIONS.get(op, op), *map(self.term, operands))
            case _:
                raise TypeError(term)
        return f"({text})" if own < binding else text

    def _needs_name(self, name: str) -> bool:
        """Other steps are written out in their tests, and so worked out only if those are asked."""
        term, tests = self.plan.steps[name], self.plan.tests.get(name, [])
        if name in self.plan.operands or name in self.schema.lets or isinstance(term, Pick):
            return True
        return len(tests) > 1 and not pair_in(term)

    def _meaning(self, name: str) -> dict[float, Value] | None:
        """The text or boolean that each code of a sub-decision stands for, if it can hold those."""
        term, kind = self.plan.steps[name], self.schema.kinds.get(name)
        if not isinstance(term, Pick) or name in self.plan.operands:
            return None
        values = {"text": self.plan.lowered.texts, "boolean": (False, True)}.get(str(kind), ())
        meaning: dict[float, Value] = {
            float(at): it for at, it in enumerate(values) if not isinstance(it, Column)
        }
        tests = self.plan.tests.get(name, [])
        codes = {*term.results, *(code for test in tests for code in literals_in(test))} - {None}
        return meaning if codes <= meaning.keys() and not any(map(is_ordering, tests)) else None

    def _pick(self, name: str, pick: Pick) -> str:
        chain, variable = chain_of(pick.root), self.variables[name]
        if meaning := self._meanings.get(name):
            codes: Any = pick.results
            results = [
                self.words["null"] if it is None else self.literal(meaning[it]) for it in codes
            ]
        else:
            results = list(map(self.term, pick.results))
        if chain.size == 2:
            ((test, then),) = chain.steps
            text = self.choice(self._test(test).text, results[then.last], results[chain.last])
            if len(text) <= _LONGEST_CHOICE:
                return text
        returns = [f"return {result}{self.words[';']}" for result in results]
        body = [self._statements(chain, returns, variable.kind)]
        return self.function(self.free(f"decide_{name}"), variable.kind, body)

    def _statements(self, chain: Chain, returns: Sequence[str], kind: str | None) -> str:
        """What does not fit in one function goes on in another."""
        last = returns[chain.last]
        if not chain.backwards:
            return last
        blocks = [
            self.branch(self._test(test).text, self._statements(then, returns, kind))
            for test, then in reversed(chain.backwards)
        ]
        if len(whole := "\n".join([*blocks, last])) <= self.longest:
            return whole
        first, *later = self.runs(blocks)
        for run in reversed(later):
            last = f"return {self.function(self.free('part'), kind, [*run, last])}{self.words[';']}"
        return "\n".join([*first, last])

    def _joined(self, word: str, parts: Sequence[Test]) -> Test:
        texts = [it.text if it.word in (None, word) else f"({it.text})" for it in parts]
        while len(texts) > 1 and sum(map(len, texts)) > self.longest:
            size = math.ceil(len(texts) * self.longest / 2 / sum(map(len, texts)))
            groups = [
                f" {self.words[word]} ".join(texts[at : at + size])
                for at in range(0, len(texts), size)
            ]
            bodies = [[f"return {group}{self.words[';']}"] for group in groups]
            texts = [self.function(self.free("part"), "test", body) for body in bodies]
        return parts[0] if len(parts) == 1 else Test(f" {self.words[word]} ".join(texts), word)

    def _sides(self, pair: Pair) -> list[Variable]:
        columns = [self.variables[side.name] for side in pair if isinstance(side, Column)]
        if len(columns) == 2 and columns[0].kind == columns[1].kind:
            return columns
        return [Variable(self.term(side), "number") for side in pair]

    def _present(self, test: str, sides: Mapping[str, Variable]) -> Test:
        """A test that would be true of a missing value, after those that rule that out."""
        inputs = self.plan.inputs
        unsure = [
            it for name, it in sides.items() if name not in inputs or not inputs[name].required
        ]
        return self._joined(
            "and", [*(Test(self.is_missing(it, True)) for it in unsure), Test(test)]
        )

    def _relation(self, pair: Pair, op: str) -> Test:
        left, right = sides = self._sides(pair)
        text = self.compared(left.name, op, right.name, left.kind)
        names = [it.name if isinstance(it, Column) else f"\0{at}" for at, it in enumerate(pair)]
        if op == "!=" or left.kind == "text":  # two nulls are equal
            return self._present(text, dict(zip(names, sides, strict=True)))
        return Test(text)

    def _test(self, logic: Logic) -> Test:
        logic = elementary(logic)
        if isinstance(logic, Compare):
            return self._comparison(logic)
        if isinstance(logic, Junction):
            return self._joined(logic.word, [self._test(part) for part in logic.parts])
        assert not isinstance(logic, Between)
        variable = self._tested(name := logic.feature)
        if isinstance(logic, Missing):
            return Test(self.is_missing(variable, logic.negated))
        meaning: Any = self._meanings.get(name)
        listed = self.among(variable, [meaning[it] if meaning else it for it in logic.values])
        if logic.negated:
            return self._present(self.negated(listed), {name: variable})
        return Test(listed)

    def _tested(self, name: str) -> Variable:
        return self.variables.get(name) or Variable(self.term(self.plan.steps[name]), "number")

    def _comparison(self, test: Compare) -> Test:
        if pair := self.plan.pair(test):
            return self._relation(pair, test.op)
        name, op, value = test.feature, test.op, test.value
        variable = self._tested(name)
        if name in self._meanings:
            value = self._meanings[name][value]  # type: ignore[index]
        if type(value) is bool:
            op, value = "==", value == (op == "==")
        kind = "exact" if is_huge(value) else variable.kind
        text = self.compared(variable.name, op, self.literal(value), kind)
        return self._present(text, {name: variable}) if op == "!=" else Test(text)
