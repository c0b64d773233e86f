"""A tree from JSON, refusing whatever the schema does not allow."""

import json
from collections.abc import Callable, Mapping
from datetime import date
from typing import Any, TypeVar

from attrs import evolve

from rulewood.collector import collector_paused
from rulewood.errors import RulewoodError, did_you_mean, require_choice
from rulewood.text.wrapping import FARTHEST
from rulewood.tree.conditions import (
    OPPOSITE,
    And,
    Condition,
    Not,
    Or,
    absence,
    chained,
    compared,
    membership,
)
from rulewood.tree.declarations import (
    Assert,
    Budget,
    Choice,
    Declaration,
    Domain,
    Feature,
    Let,
    Monotone,
    NamedSet,
    Outcome,
    Payoff,
    Range,
    Target,
    Text,
)
from rulewood.tree.formulas import (
    BINDING,
    MISSING,
    Arithmetic,
    Call,
    Formula,
    Negate,
    Ref,
    SubDecision,
    Truth,
)
from rulewood.tree.nodes import Case, Hole, If, Leaf, Match, Node, Tree
from rulewood.tree.source import NO_COMMENTS, Break, Comments, Wrapping
from rulewood.tree.values import Value, literal

FORMAT, VERSION = "rulewood", 1

Read = TypeVar("Read")
_NEEDED: Any = object()
_LIST = (list, tuple)
_WORDS = {_LIST: "a list", str: "text", bool: "true or false", int: "a whole number"}
_OPS = (*OPPOSITE, "between", "in", "not in", "is missing", "is not missing", "not", "and", "or")


class _Members:
    """A JSON object whose members are taken one by one, so that a misspelt one is noticed."""

    def __init__(self, given: Any) -> None:
        if not isinstance(given, Mapping):
            raise RulewoodError(f"expected an object, but found {given!r:.40}.")
        self.left = dict(given)

    def take(self, key: str, kind: Any = object, default: Any = _NEEDED) -> Any:
        if key not in self.left and default is _NEEDED:
            raise RulewoodError(f"`{key}` is absent.{did_you_mean(key, map(str, self.left))}")
        found = self.left.pop(key, default)
        wrong = not isinstance(found, kind) or (kind is int and isinstance(found, bool))
        if wrong and found is not default:
            raise RulewoodError(f"`{key}` must be {_WORDS[kind]}, not {found!r:.40}.")
        return found

    def choose(self, key: str, *choices: str) -> Any:
        require_choice(key, found := self.take(key), choices)
        return found

    def values(self, key: str) -> tuple[Value, ...]:
        return tuple(map(_value, self.take(key, _LIST)))

    def formula(self, key: str) -> Formula:
        return _formula(self.take(key))

    def flags(self, *keys: str) -> dict[str, Any]:
        return {key: self.take(key, bool, False) for key in keys}

    def comments(self) -> Comments:
        given = self.take("comments", default=None)
        return NO_COMMENTS if given is None else _read(given, _comments)


def _read(given: Any, reader: Callable[[_Members], Read]) -> Read:
    members = _Members(given)
    found = reader(members)
    if members.left:
        raise RulewoodError(f"`{next(iter(members.left))}` has no meaning here.")
    return found


def _at(place: str, given: Any, reader: Callable[[_Members], Read]) -> Read:
    try:
        return _read(given, reader)
    except RulewoodError as error:
        raise RulewoodError(f"{place}: {error}") from None
    except RecursionError:
        raise RulewoodError(f"{place}: this is nested too deeply.") from None


@collector_paused()
def from_json(document: str | bytes | Mapping[str, Any]) -> Tree:
    """The tree in what `rw.export(tree, "json")` gave: the text, or the object that it holds."""
    try:
        if isinstance(document, str):
            document = json.loads(document.removeprefix("\ufeff"))
        elif isinstance(document, bytes):
            document = json.loads(document)
    except (ValueError, RecursionError) as error:
        raise RulewoodError(
            f"this is not JSON that can be read: {error}. Give what `rulewood export --to json` "
            "wrote; to read a file in Python, pass its text."
        ) from None
    if not isinstance(document, Mapping) or document.get("format") != FORMAT:
        raise RulewoodError(
            f'this JSON is not a tree: it lacks "format": "{FORMAT}". '
            "For nested dictionaries, use rw.from_dict."
        )
    return _at("in the JSON", document, _tree)


def _tree(top: _Members) -> Tree:
    top.take("format")
    if (version := top.take("version", int)) != VERSION:
        raise RulewoodError(
            f"it is version {version}, and only {VERSION} is known. Upgrade rulewood."
        )
    listed = enumerate(top.take("declarations", _LIST, ()))
    declarations = [_at(f"declarations[{at}]", given, _declaration) for at, given in listed]
    root = _root(top)
    header = [line if line == "" else _comment(line) for line in top.take("header", _LIST, ())]
    footer = map(_comment, top.take("footer", _LIST, ()))
    return Tree(root, declarations, header=tuple(header), footer=tuple(footer))


def _root(holder: _Members) -> Node:
    built: dict[int, Node] = {}
    for at, given in reversed(list(enumerate(holder.take("nodes", _LIST)))):
        built[at] = _at(f"nodes[{at}]", given, lambda members: _node(members, built))
    if len(built) != 1:
        raise RulewoodError(
            f"nothing leads to nodes[{max(built)}]." if built else "`nodes` is empty."
        )
    return built[0]


def _node(node: _Members, built: dict[int, Node]) -> Node:
    def branch(members: _Members, key: str) -> Node:
        if (at := members.take(key, int)) not in built:
            raise RulewoodError(
                f"`{key}` is {at}, but must be a later node that nothing else leads to."
            )
        return built.pop(at)

    def case(arm: _Members) -> Case:
        return Case(arm.values("values"), branch(arm, "then"), comments=arm.comments())

    kind, comments = node.choose("type", "leaf", "if", "match", "hole"), node.comments()
    if kind == "leaf":
        counts = [_pairs(bracket) for bracket in node.take("counts", _LIST, ())]
        values = list(map(_decision, node.take("values", _LIST)))
        return Leaf(values, counts, node.take("name", str, None), comments=comments)
    if kind == "if":
        condition = _read(node.take("condition"), _condition)
        return If(condition, branch(node, "then"), branch(node, "else"), comments=comments)
    if kind == "match":
        cases = [_read(arm, case) for arm in node.take("cases", _LIST)]
        return Match(
            node.take("feature"), cases, _read(node.take("default"), case), comments=comments
        )
    return Hole(comments=comments)


def _decision(given: Any) -> Formula:
    if isinstance(given, Mapping) and "formula" in given:
        return _read(given, lambda members: members.formula("formula"))
    return _value(given)


def _value(given: Any) -> Value:
    if not isinstance(given, Mapping):
        return literal(given)
    text = _read(given, lambda members: members.take("date", str))
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise RulewoodError(f"{text!r} is not a date such as 2024-01-31.") from None


def _pairs(given: Any) -> list[tuple[Value, Any]]:
    if not isinstance(given, _LIST) or not all(isinstance(p, _LIST) and len(p) == 2 for p in given):
        raise RulewoodError(f"expected pairs of a class and a weight, but found {given!r:.40}.")
    return [(_value(label), weight) for label, weight in given]


def _comment(given: Any) -> str:
    if not isinstance(given, str) or not given.startswith("#") or {"\n", "\r"} & set(given):
        raise RulewoodError(f"a comment is one line that starts with #, unlike {given!r:.40}.")
    return given


def _comments(members: _Members) -> Comments:
    above, beside = members.take("above", _LIST, ()), members.take("beside", str, None)
    given = members.take("wrapping", default=None)
    wrapping = None if given is None else _read(given, _wrapping)
    beside, shared = None if beside is None else _comment(beside), members.take("shared", int, 0)
    return Comments(map(_comment, above), beside, wrapping=wrapping, shared=shared)


def _wrapping(members: _Members) -> Wrapping:
    tokens = tuple(map(str, members.take("tokens", _LIST)))

    def line_break(one: _Members) -> Break:
        at, indent, comments = one.take("at", int), one.take("indent", int), _comments(one)
        if not 0 < at < len(tokens) or abs(indent) > FARTHEST:
            raise RulewoodError(f"no line can break at {at} with an indent of {indent}.")
        return Break(at, indent, comments.beside, comments.above)

    breaks = [_read(given, line_break) for given in members.take("breaks", _LIST)]
    return Wrapping(tokens, tuple(sorted(breaks, key=lambda one: one.at)))


def _condition(test: _Members) -> Condition:
    op, style = test.choose("op", *_OPS), test.flags("grouped")
    if op == "not":
        return Not(_read(test.take("operand"), _condition), **style)
    if op in ("and", "or"):
        operands = tuple([_read(given, _condition) for given in test.take("operands", _LIST)])
        return (And if op == "and" else Or)(operands, **style)
    plain = not test.left.keys() & {"subject", "left"}
    subject = (
        Ref(test.take("feature"))
        if plain
        else test.formula("left" if op in OPPOSITE else "subject")
    )

    def limit(key: str) -> Formula:
        return _value(test.take(key)) if plain else test.formula(key)

    if op == "between":
        low, high = limit("low"), limit("high")
        return chained(low, test.take("low_op"), subject, test.take("high_op"), high, **style)
    if op in OPPOSITE:
        return compared(
            subject, op, limit("value" if plain else "right"), **style, **test.flags("bare")
        )
    if "missing" in op:
        return absence(subject, "not" in op, **style)
    among = Ref(test.take("set")) if "set" in test.left else test.values("values")
    return membership(subject, among, "not" in op, **style)


def _formula(given: Any) -> Formula:
    if isinstance(given, str):
        return Ref(given)
    is_literal = isinstance(given, int | float) or (isinstance(given, Mapping) and "date" in given)
    return _value(given) if is_literal else _read(given, _operation)


def _operation(step: _Members) -> Formula:
    op = step.choose("op", *BINDING, "negate", "call", "truth", "decision", "text", "missing")
    if op in ("text", "missing"):
        return literal(step.take("value", str)) if op == "text" else MISSING
    style = step.flags("grouped")
    if op == "call":
        return Call(step.take("function"), map(_formula, step.take("operands", _LIST)), **style)
    if op == "truth":
        return Truth(_read(step.take("condition"), _condition), **style)
    if op == "decision":
        return SubDecision(_root(step), **style, **step.flags("inline"))
    if op != "negate":
        return Arithmetic(op, step.formula("left"), step.formula("right"), **style)
    operand: Any = step.formula("operand")
    return -operand if type(operand) in (int, float) else Negate(operand, **style)


def _domain(feature: _Members) -> Domain:
    kind = feature.choose("kind", "number", "integer", "date", "text", "choice")
    if kind == "text":
        return Text()
    if kind == "choice":
        return Choice(feature.values("values"), **feature.flags("open", "ordered", "by_name"))
    limits = [feature.take(key, default=None) for key in ("low", "high")]
    return Range(kind, *[None if limit is None else _value(limit) for limit in limits])


def _declaration(item: _Members) -> Declaration:
    kind, comments = item.choose("type", *_DECLARATIONS), item.comments()
    return evolve(_DECLARATIONS[kind](item), comments=comments)


def _target(item: _Members) -> Target:
    listed, given = item.take("classes", _LIST, None), item.take("within", default=None)
    within: Any = Range() if given is None else _read(given, _domain)
    classes, weights = listed and list(map(_value, listed)), _pairs(item.take("weights", _LIST, ()))
    return Target(
        item.take("name"), classes, weights, within=within, **item.flags("ordered", "by_name")
    )


def _assert(item: _Members) -> Assert:
    given = item.take("premise", default=None)
    premise = None if given is None else _read(given, _condition)
    return Assert(premise, _read(item.take("conclusion"), _condition))


_DECLARATIONS: dict[str, Callable[[_Members], Declaration]] = {
    "target": _target,
    "outcome": lambda it: Outcome(it.take("name"), it.values("classes"), **it.flags("by_name")),
    "payoff": lambda it: Payoff(_value(it.take("decision")), _pairs(it.take("amounts"))),
    "budget": lambda it: Budget(_value(it.take("decision")), it.take("op"), it.take("share")),
    "feature": lambda it: Feature(it.take("name"), _domain(it), **it.flags("required")),
    "set": lambda it: NamedSet(it.take("name"), it.values("values")),
    "let": lambda it: Let(it.take("name"), it.formula("formula")),
    "assert": _assert,
    "monotone": lambda it: Monotone(it.take("target"), it.take("direction"), it.take("feature")),
}
