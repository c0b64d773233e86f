"""The names that formulas define: `let`s, and the formulas that tests and leaves hold."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from rulewood.text.mistakes import mistakes
from rulewood.tree.declarations import BOOLEAN, Choice, Domain, Feature, Let, NamedSet, Range, Text
from rulewood.tree.formulas import Formula, Ref, SubDecision
from rulewood.tree.nodes import Leaf, Tree
from rulewood.tree.parts import refs_in
from rulewood.tree.schema import Input, Schema, schema_of
from rulewood.tree.values import Kind, Value


class Definitions:
    """`formulas` has each defined name after those that it uses. `schema` types every name.

    A domain in it tells only the type, whether numbers are whole, and the order of a set.
    """

    def __init__(self, sets: Iterable[NamedSet]) -> None:
        self._sets = {item.name: item for item in reversed(list(sets))}
        self._kinds: dict[str, Kind | None] = {}
        self._domains: dict[str, Domain] = {}
        self._calculations: dict[str, Callable[[Any], list[Value | None]]] = {}
        values = {name: item.values for name, item in self._sets.items()}
        self.schema = Schema({}, (), frozenset(), {}, values, (), self._kinds, self._domains)
        self.formulas: dict[str, Formula] = {}
        self.sources: dict[str, frozenset[str]] = {}  # the inputs that each one depends on
        self.users: dict[str, list[str]] = defaultdict(list)  # the converse
        self._operands: dict[str, list[str]] = {}
        self._places: dict[str, int] = {}

    def declare(self, name: str, kind: Kind, whole: bool, order: Choice | None) -> None:
        """Let formulas use a name."""
        number = Range("integer" if whole else "number")
        others: dict[Kind, Domain] = {"text": Text(), "date": Range("date"), "boolean": BOOLEAN}
        self._kinds[name], self._domains[name] = kind, order or others.get(kind, number)

    def define(self, name: str, formula: Formula) -> Input | None:
        """Give a formula a name, and describe its values. None if it has a mistake."""
        operands = list(dict.fromkeys(ref.name for ref in refs_in(formula)))
        if not all(operand in self._domains for operand in operands):
            return None
        alone = self._tree(operands, [_let(name, formula)])
        if any(finding.severity == "error" for finding in mistakes(alone)):
            return None
        self.formulas[name], self._operands[name] = formula, operands
        self.sources[name] = frozenset().union(*(self.sources.get(n, [n]) for n in operands))
        self._places[name] = len(self._places)
        for source in self.sources[name]:
            self.users[source].append(name)
        return schema_of(alone).lets[name]

    def _tree(self, inputs: Iterable[str], lets: Iterable[Let]) -> Tree:
        features = [Feature(name, self._domains[name]) for name in inputs]
        return Tree(Leaf(0), [*features, *self._sets.values(), *lets])

    def needed_for(self, name: str) -> list[str]:
        """A defined name, after all the defined names that it depends on."""
        found, todo = {name}, [name]
        while todo:
            fresh = (self.formulas.keys() & self._operands[todo.pop()]) - found
            found |= fresh
            todo += fresh
        return sorted(found, key=self._places.__getitem__)

    def value(self, name: str, row: Mapping[str, Value | None]) -> Value | None:
        """What a name comes to in a row, as predictions work it out."""
        if name not in self._calculations:
            from rulewood.tree.lowering.interpreter import calculated
            from rulewood.tree.lowering.lower import calculation_of

            lets = [_let(one, self.formulas[one]) for one in self.needed_for(name)]
            tree = self._tree(sorted(self.sources[name]), lets)
            self._calculations[name] = partial(
                calculated, calculation_of(tree, [Ref(name)]), [self._kinds[name]]
            )
        return self._calculations[name](row)[0]


def _let(name: str, formula: Formula) -> Let:
    is_text = isinstance(formula, str)
    return Let(name, SubDecision(Leaf(formula)) if is_text else formula)
