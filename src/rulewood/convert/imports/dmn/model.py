"""A DMN model as rules: its inputs become features, and the decisions that feed others `let`s."""

import re
from collections.abc import Callable, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import zip_longest
from typing import Any
from xml.etree.ElementTree import Element

from rulewood.collector import collector_paused
from rulewood.convert.imports.assembly import DOMAINS, Definitions, assembled, picked
from rulewood.convert.imports.dmn.document import (
    name_of,
    read_document,
    require_feel,
    text_of,
    type_of,
)
from rulewood.convert.imports.dmn.feel import Feel
from rulewood.convert.imports.dmn.tables import outside, quoting, table_trees
from rulewood.convert.imports.logic import branch, either, first_match
from rulewood.errors import RulewoodError, listing
from rulewood.notes import OnNote, notifier
from rulewood.tree.declarations import Range
from rulewood.tree.formulas import MISSING, Formula, Ref
from rulewood.tree.nodes import Leaf, Node, Tree

_TYPES = {"string": DOMAINS["text"], "boolean": DOMAINS["boolean"], "date": DOMAINS["date"]}
_TYPES |= {
    "number": Range(),
    "double": Range(),
    "integer": Range("integer"),
    "long": Range("integer"),
}
_EXPRESSIONS = (
    "context",
    "invocation",
    "relation",
    "list",
    "functionDefinition",
    "conditional",
    "filter",
    "for",
    "every",
    "some",
)
_MOST_NESTED_TYPES = 8
_NAME = re.compile(r"[^\W\d][\w .]*")
_KEYWORDS = ("and", "or", "if", "in", "between", "true", "false", "null")


def from_dmn(
    path: Any, *, target: str | Sequence[str] | None = None, on_note: OnNote | None = None
) -> Tree:
    """Rules that decide as a DMN file does. What returns a list, or needs more of FEEL, is refused.

    The targets are the decisions that feed no other, or else those that `target` names.
    """
    with collector_paused():
        return _Model(read_document(path), notifier(on_note)).tree(target)


class _Model:
    def __init__(self, root: Element, notify: OnNote) -> None:
        self._root, self._notify = root, notify
        self._decisions = {name_of(it): it for it in root.findall("decision")}
        self._types = {name_of(it): it for it in root.findall("itemDefinition")}
        self._definitions = Definitions()
        self._names: dict[str, Callable[[], Formula]] = {}
        self._limits: dict[str, str] = {}  # the values that an input's type allows
        self._used: dict[str, None] = {}
        for given in root.findall("inputData"):
            for name, kind, allowed in self._fields(name_of(given), given.find("variable")):
                self._add_input(name, kind, allowed)

    def _fields(
        self, name: str, item: Element | None, depth: int = 0
    ) -> Iterator[tuple[str, str, str]]:
        """The name, type and allowed values of an input, or of each part of a structure."""
        kind = type_of(item)
        if item is None:
            yield name, kind, ""
        elif item.get("isCollection") == "true" or depth > _MOST_NESTED_TYPES:
            yield name, "list", ""
        elif parts := item.findall("itemComponent"):
            yield name, "structure", ""
            for part in parts:
                yield from self._fields(f"{name}.{name_of(part)}", part, depth + 1)
        else:
            allowed = text_of(item.find("allowedValues")) or text_of(item.find("typeConstraint"))
            inner = (
                self._fields(name, self._types[kind], depth + 1)
                if kind in self._types
                else [(name, kind, "")]
            )
            yield from ((field, own, allowed or limit) for field, own, limit in inner)

    def _add_input(self, name: str, kind: str, allowed: str = "") -> None:
        def used() -> Formula:
            if kind not in (*_TYPES, "", "Any"):
                raise RulewoodError(f"`{name}` is a {kind}, which rules cannot hold")
            self._used[name] = None
            return Ref(name)

        self._names[name] = used
        self._definitions.taken.add(name)
        if kind in _TYPES:
            self._definitions.domains[name] = _TYPES[kind]
        if allowed:
            self._limits[name] = allowed

    def tree(self, target: str | Sequence[str] | None) -> Tree:
        by_id = {it.get("id"): name for name, it in self._decisions.items()}
        needs = {
            name: [
                by_id[key]
                for link in it.iter("requiredDecision")
                if (key := link.get("href", "").rpartition("#")[2]) in by_id
            ]
            for name, it in self._decisions.items()
        }
        try:
            order = list(TopologicalSorter(needs).static_order())
        except CycleError as error:
            raise RulewoodError(
                f"the decisions {listing(error.args[1][1:])} need each other."
            ) from None
        feeding = {name for own in needs.values() for name in own}
        wanted = [it for it in needs if it not in feeding]
        wanted = wanted if target is None else picked(target, list(needs), "decision")
        needed = set[str]()
        for name in reversed(order):
            needed.update(needs[name] if name in needed or name in wanted else ())
        made = {}
        for name in [it for it in order if it in needed or it in wanted]:
            made[name] = self._decided(name)
            for output, root in made[name].items() if name in needed else ():
                self._define(name, output, root)
        outputs = {
            name if not output else output if len(wanted) == 1 else f"{name}.{output}": root
            for name in wanted
            for output, root in made[name].items()
        }
        return assembled(outputs, self._definitions)

    def _define(self, decision: str, output: str, root: Node) -> None:
        name = f"{decision}.{output}" if output else decision
        value = self._definitions.named(name, root.as_formula())
        variable = self._decisions[decision].find("variable")
        # Some tools call a result by the decision's id, its variable, or the output's own name.
        spellings = [
            self._decisions[decision].get("id"),
            None if variable is None else variable.get("name"),
        ]
        others = [f"{it}.{output}" if output else it for it in spellings if it]
        columns = self._decisions[decision].findall("decisionTable/output")
        own = output or (columns[0].get("name") if columns else None)
        for other in filter(None, [*others, own]):
            self._names.setdefault(other, lambda: value)
        self._names[name] = lambda: value

    def _decided(self, name: str) -> dict[str, Node]:
        """A tree for each output, or for "" if there is only one."""
        try:
            self._used = {}
            trees = self._trees(name, self._decisions[name])
            feel, limited = Feel({}), [it for it in self._used if it in self._limits]
            barred = either(
                outside(Ref(it), self._limits[it], feel, self._definitions) for it in limited
            )
        except RulewoodError as error:
            raise RulewoodError(
                f"cannot import the decision `{name}`: {str(error).rstrip('.')}."
            ) from None
        return {key: first_match([(barred, Leaf(MISSING))], it) for key, it in trees.items()}

    def _trees(self, name: str, decision: Element) -> dict[str, Node]:
        for element in self._root, *decision.iterfind(".//*[@expressionLanguage]"):
            require_feel(element)
        if (expression := decision.find("literalExpression")) is not None:
            return {"": branch(quoting(Feel(self._names).value, text_of(expression)))}
        if (table := decision.find("decisionTable")) is None:
            kind = next((it.tag for it in decision if it.tag in _EXPRESSIONS), None)
            raise RulewoodError(
                f"it is a boxed `{kind}`, not a table or an expression"
                if kind
                else "it has no logic"
            )
        for column in table.findall("input/inputExpression"):
            self._add_undeclared(" ".join(text_of(column).split()), type_of(column))
        trees = table_trees(table, name, Feel(self._names), self._definitions, self._notify)
        names = [name_of(it) for it in table.findall("output")] if trees[1:] else [""]
        if len(set(names)) < len(names):
            raise RulewoodError("its outputs need different names")
        return dict(zip(names, trees, strict=True))

    def _add_undeclared(self, text: str, kind: str) -> None:
        """Some tools declare no input, and only name it in a table's heading."""
        words = {*text.split(), text.partition(".")[0]}
        if _NAME.fullmatch(text):
            if text not in self._names and words.isdisjoint([*self._names, *_KEYWORDS]):
                self._add_input(text, kind)
        elif self._root.find("inputData") is None:
            tokens = Feel(self._names).tokens(text)
            for token, after in zip_longest(tokens, tokens[1:]):
                is_call = after is not None and after.text == "("
                if token.kind == "word" and not is_call and token.text not in self._decisions:
                    self._add_input(token.text, "")
