"""Collecting operations, each once, and laying out those that are needed as steps."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import count

from rulewood.tree.conditions import Test
from rulewood.tree.lowering.operations import OPERATIONS
from rulewood.tree.lowering.steps import Column, Op, Operation, Pick, Slot, Step, Term, operands_of
from rulewood.tree.nodes import Leaf, Node
from rulewood.tree.walks import fold, rebuilt, tests_under

DEEPEST = 32  # operations within one step, so that code may recurse on a finished term
_CHEAP = frozenset({"*", "negate", "abs"})  # on plain operands, these read better said twice


class Graph:
    """Terms that hold each other directly, at any depth. Equal ones are one object."""

    def __init__(self, taken: Iterable[str]) -> None:
        self.stem = "value"  # what new terms are called, if they come to need a name
        self._taken = set(taken)
        self._numbers: Counter[str] = Counter()
        self._terms: dict[Term, Term] = {}  # each after those that it needs
        self._stems: dict[Term, str] = {}
        self._names: dict[Term, str] = {}
        self._lets: set[Term] = set()

    def op(self, op: Operation, *operands: Term) -> Term:
        """An operation or, if it is constant, its result."""
        if None in operands:
            return None
        if all(isinstance(operand, float) for operand in operands):
            result = OPERATIONS[op](*operands)
            return result if math.isfinite(result) else None
        if op in ("+", "*") and (neutral := float(op == "*")) in operands:
            return operands[operands[0] == neutral]
        return self._added(Op(op, operands))

    def pick(self, root: Node, results: Sequence[Term]) -> Term:
        """The result at the leaf that a row reaches, whatever the leaves say."""
        if len(set(results)) == 1:
            return results[0]
        numbers = count()
        return self._added(Pick(fold(root, lambda _: Leaf(next(numbers)), rebuilt), (*results,)))

    def _added(self, term: Term) -> Term:
        self._stems.setdefault(term, self.stem)
        return self._terms.setdefault(term, term)

    def called(self, term: Term, stem: str) -> Term:
        """The term, with a better name to take if it needs one."""
        self._stems[term] = stem
        return term

    def stem_of(self, term: Term) -> str:
        """What a term is called, or would be."""
        if isinstance(term, Column):
            return term.name
        return self._names.get(term) or self._stems.get(term, self.stem)

    def define(self, term: Term, name: str) -> None:
        """Make a term the step of a `let`, unless it has a name or is too plain to need one."""
        if isinstance(term, Op | Pick) and term not in self._names:
            self._names[term] = name
            self._lets.add(term)

    def name(self, term: Term) -> str:
        """The name by which tests speak of a term."""
        if term not in self._names:
            stem = name = self._stems[self._added(term)]
            while name in self._taken:
                self._numbers[stem] += 1
                name = f"{stem}_{self._numbers[stem] + 1}"
            self._taken.add(name)
            self._names[term] = name
        return self._names[term]

    def finish(
        self, root: Node | None, results: Iterable[Term]
    ) -> tuple[tuple[Step, ...], Callable[[Term], Term]]:
        """The steps that a tree's tests and some results need, and those results' final form."""
        uses, tested = Counter(results), _tested(root) if root else set()
        for term in reversed(self._terms):
            if uses[term] or self._names.get(term) in tested:
                uses.update(operands_of(term))
                tested |= _tested(term.root) if isinstance(term, Pick) else set()
        steps: list[Step] = []
        final: dict[Term, Term] = {}
        depths: Counter[Term] = Counter()
        for term in list(self._terms):
            is_tested = self._names.get(term) in tested
            if not isinstance(term, Op | Pick):
                steps += [Step(self._names[term], term)] if is_tested else []
            elif uses[term] or is_tested:
                within = tuple([final.get(one, one) for one in operands_of(term)])
                depth = 1 + max(depths[one] for one in operands_of(term))
                new = Op(term.op, within) if isinstance(term, Op) else Pick(term.root, within)
                repeated = uses[term] > 1 and not (depth == 1 and _is_cheap(new))
                named = is_tested or term in self._lets or isinstance(term, Pick)
                if named or repeated or depth >= DEEPEST:
                    steps.append(Step(self.name(term), new))
                    final[term] = Slot(self.name(term))
                else:
                    final[term], depths[term] = new, depth
        return tuple(steps), lambda term: final.get(term, term)


def _is_cheap(term: Term) -> bool:
    return isinstance(term, Op) and term.op in _CHEAP


def _tested(root: Node) -> set[str]:
    return {test.feature for test in tests_under(root) if isinstance(test, Test)}
