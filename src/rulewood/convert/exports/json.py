"""A tree as JSON. The nodes are one flat list, so any depth is within JSON's limits."""

import json
from collections.abc import Sequence
from datetime import date
from typing import Any, assert_never

from rulewood.convert.imports.json import FORMAT, VERSION
from rulewood.tree.conditions import (
    Absence,
    And,
    Between,
    Chain,
    Compare,
    Condition,
    In,
    Member,
    Missing,
    Not,
    Or,
    Relation,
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
    Arithmetic,
    Call,
    Formula,
    Negate,
    NoValue,
    Operand,
    Ref,
    SubDecision,
    Truth,
)
from rulewood.tree.index import Index, index_of
from rulewood.tree.nodes import Case, Hole, If, Leaf, Match, Node, Tree

Object = dict[str, Any]

_dumps = json.JSONEncoder(ensure_ascii=False, default=lambda day: {"date": str(day)}).encode


def to_json(tree: Tree) -> str:
    """The whole tree, comments included, with one declaration or node to a line."""
    lists: dict[str, list[Any]] = {
        **({"header": list(tree.header)} if tree.header else {}),
        "declarations": [_commented(_declaration(each), each) for each in tree.declarations],
        "nodes": _nodes(index_of(tree)),
        **({"footer": list(tree.footer)} if tree.footer else {}),
    }
    members = [f'"format": "{FORMAT}"', f'"version": {VERSION}']
    for key, items in lists.items():
        lines = ",".join([f"\n    {_dumps(item)}" for item in items])
        members.append(f'"{key}": [{lines}\n  ]' if items else f'"{key}": []')
    return "{\n  " + ",\n  ".join(members).replace("</", "<\\/") + "\n}\n"


def _commented(found: Object, item: Node | Case | Declaration) -> Object:
    if item.comments:
        found["comments"] = {"above": item.comments.above, "beside": item.comments.beside}
        found["comments"] |= {"shared": item.comments.shared} if item.comments.shared else {}
    if wrapping := item.comments.wrapping:
        breaks = [one._asdict() for one in wrapping.breaks]
        found["comments"]["wrapping"] = {"tokens": wrapping.tokens, "breaks": breaks}
    return found


def _flags(part: object, *names: str) -> Object:
    return {name: True for name in names if getattr(part, name, False)}


def _nodes(index: Index) -> list[Object]:
    pairs = zip(index.nodes, index.children, strict=True)
    return [_commented(_node(node, below), node) for node, below in pairs]


def _node(node: Node, below: Sequence[int]) -> Object:
    if isinstance(node, Leaf):
        values = [{"formula": _formula(v)} if isinstance(v, Operand) else v for v in node.values]
        found: Object = {"type": "leaf", "values": values}
        if node.name is not None:
            found["name"] = node.name
        return found | {"counts": node.counts} if node.counts else found
    if isinstance(node, If):
        return {
            "type": "if",
            "condition": _condition(node.condition),
            "then": below[0],
            "else": below[1],
        }
    if isinstance(node, Match):
        arms = zip(node.arms, below, strict=True)
        *cases, default = [_commented({"values": arm.values, "then": at}, arm) for arm, at in arms]
        return {"type": "match", "feature": node.feature, "cases": cases, "default": default}
    return {"type": "hole"} if isinstance(node, Hole) else assert_never(node)


def _condition(condition: Condition) -> Object:
    return _unstyled_condition(condition) | _flags(condition, "grouped", "bare")


def _unstyled_condition(condition: Condition) -> Object:
    match condition:
        case Compare(feature, op, value):
            return {"op": op, "feature": feature, "value": value}
        case Relation(left, op, right):
            return {"op": op, "left": _formula(left), "right": _formula(right)}
        case Between(low, low_op, feature, high_op, high):
            limits = {"low": low, "low_op": low_op, "high_op": high_op, "high": high}
            return {"op": "between", "feature": feature} | limits
        case Chain(first, low_op, middle, high_op, last):
            ends = {
                "low": _formula(first),
                "low_op": low_op,
                "high_op": high_op,
                "high": _formula(last),
            }
            return {"op": "between", "subject": _formula(middle)} | ends
        case In(feature, values, negated):
            return {"op": "not in" if negated else "in", "feature": feature, "values": values}
        case Member(subject, among, negated):
            found: Object = {"op": "not in" if negated else "in", "subject": _formula(subject)}
            return found | ({"set": among.name} if isinstance(among, Ref) else {"values": among})
        case Missing(feature, negated):
            return {"op": "is not missing" if negated else "is missing", "feature": feature}
        case Absence(subject, negated):
            return {
                "op": "is not missing" if negated else "is missing",
                "subject": _formula(subject),
            }
        case Not(operand):
            return {"op": "not", "operand": _condition(operand)}
        case And(operands) | Or(operands):
            word = "and" if isinstance(condition, And) else "or"
            return {"op": word, "operands": list(map(_condition, operands))}
        case _:
            assert_never(condition)


def _formula(formula: Formula) -> Any:
    found: Object
    match formula:
        case Ref(name):
            return name
        case Negate(operand):
            found = {"op": "negate", "operand": _formula(operand)}
        case Arithmetic(op, left, right):
            found = {"op": op, "left": _formula(left), "right": _formula(right)}
        case Call(function, operands):
            found = {"op": "call", "function": function, "operands": list(map(_formula, operands))}
        case Truth(condition):
            found = {"op": "truth", "condition": _condition(condition)}
        case SubDecision(root):
            found = {"op": "decision", "nodes": _nodes(Index(root))}
        case NoValue():
            found = {"op": "missing"}
        case str():
            found = {"op": "text", "value": formula}
        case int() | float() | date():
            return formula
        case _:
            assert_never(formula)
    return found | _flags(formula, "grouped", "inline")


def _domain(domain: Domain) -> Object:
    match domain:
        case Range(kind, low, high):
            limits = {"low": low, "high": high}
            return {"kind": kind} | {key: v for key, v in limits.items() if v is not None}
        case Choice(values, is_open):
            listed: Object = {"kind": "choice", "values": values, "open": is_open}
            return listed | _flags(domain, "ordered", "by_name")
        case Text():
            return {"kind": "text"}
        case _:
            assert_never(domain)


def _declaration(item: Declaration) -> Object:
    found: Object
    match item:
        case Target(name, classes, weights):
            found = {"type": "target", "name": name, "classes": classes}
            found |= {} if item.within == Range() else {"within": _domain(item.within)}
            found |= _flags(item, "ordered", "by_name")
            return found | {"weights": weights} if weights else found
        case Outcome(name, classes):
            found = {"type": "outcome", "name": name, "classes": classes}
            return found | _flags(item, "by_name")
        case Payoff(decision, amounts):
            return {"type": "payoff", "decision": decision, "amounts": amounts}
        case Budget(decision, op, share):
            return {"type": "budget", "decision": decision, "op": op, "share": share}
        case Feature(name, domain, required):
            found = {"type": "feature", "name": name}
            return found | _domain(domain) | {"required": required}
        case NamedSet(name, values):
            return {"type": "set", "name": name, "values": values}
        case Let(name, formula):
            return {"type": "let", "name": name, "formula": _formula(formula)}
        case Assert(premise, conclusion):
            first = None if premise is None else _condition(premise)
            return {"type": "assert", "premise": first, "conclusion": _condition(conclusion)}
        case Monotone(target, direction, feature):
            return {
                "type": "monotone",
                "target": target,
                "direction": direction,
                "feature": feature,
            }
        case _:
            assert_never(item)
