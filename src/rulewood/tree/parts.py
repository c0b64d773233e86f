"""Looking into, and rewriting, everything that a node, a condition or a formula holds."""

from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter, is_
from typing import Any, TypeVar, get_args

from attrs import evolve

from rulewood.tree.conditions import (
    Absence,
    And,
    Chain,
    Condition,
    In,
    Member,
    Not,
    Or,
    Relation,
    Test,
    absence,
    chained,
    compared,
    membership,
)
from rulewood.tree.declarations import Assert, Declaration, Let
from rulewood.tree.formulas import (
    Arithmetic,
    Call,
    Formula,
    Negate,
    Operand,
    Ref,
    SubDecision,
    Truth,
)
from rulewood.tree.index import index_of
from rulewood.tree.nodes import If, Leaf, Match, Node, Tree, children
from rulewood.tree.values import Value
from rulewood.tree.walks import rewrite

Part = Node | Condition | Formula | Declaration
Whole = TypeVar("Whole", bound=Part)

_EXPRESSION = (Operand, *get_args(Condition))
_PLAIN = frozenset({*get_args(Test), Not, And, Or})
_LITERAL = frozenset(get_args(Value))
_PARTS: dict[type, Callable[[Any], Sequence[Any]]] = {
    If: attrgetter("condition", "then", "otherwise"),
    Match: lambda node: (*own_parts(node), *children(node)),
    Leaf: attrgetter("values"),
    Not: lambda part: (part.operand,),
    And: attrgetter("operands"),
    Or: attrgetter("operands"),
    Relation: attrgetter("left", "right"),
    Chain: attrgetter("low", "middle", "high"),
    Member: lambda part: (part.subject,),
    Absence: lambda part: (part.subject,),
    Negate: lambda part: (part.operand,),
    Arithmetic: attrgetter("left", "right"),
    Call: attrgetter("operands"),
    Truth: lambda part: (part.condition,),
    SubDecision: lambda part: (part.root,),
    Let: lambda item: (item.formula,),
    Assert: lambda item: (item.premise, item.conclusion)[item.premise is None :],
}


def parts_of(part: Part) -> Sequence[Part]:
    """What stands directly within a part. Each `match` arm that lists values is an `In`."""
    return _PARTS[type(part)](part) if type(part) in _PARTS else ()


def own_parts(node: Node) -> Sequence[Condition | Formula]:
    """What a node tests or gives, its branches aside."""
    if isinstance(node, Match):
        return [In(node.feature, arm.values, span=arm.span) for arm in node.arms if arm.values]
    if isinstance(node, If):
        return (node.condition,)
    return node.values if isinstance(node, Leaf) else ()


def every_part(*wholes: Part) -> Iterator[Part]:
    """These and everything within them, sub-decisions included; a part comes before its own."""
    todo = list(wholes[::-1])
    while todo:
        yield (part := todo.pop())
        if within := _PARTS.get(type(part)):
            todo += within(part)[::-1]


def parts_in_rules(tree: Tree) -> list[Part]:
    """Every condition and formula under the root, literals aside, worked out once."""
    return tree.derived(_parts_in_rules)


def _parts_in_rules(tree: Tree) -> list[Part]:
    parts: list[Part] = []
    for node in index_of(tree).nodes:
        if type(node) is If and type(node.condition) not in _PARTS:  # most tests
            parts.append(node.condition)
        elif type(node) is not Leaf or type(node.value) not in _LITERAL:
            parts += [it for it in every_part(*own_parts(node)) if isinstance(it, _EXPRESSION)]
    return parts


def computed_in_rules(tree: Tree) -> list[Part]:
    """Those of them that are formulas or tests of formulas. A learned tree has none."""
    return tree.derived(_computed_in_rules)


def _computed_in_rules(tree: Tree) -> list[Part]:
    return [part for part in parts_in_rules(tree) if type(part) not in _PLAIN]


def refs_in(whole: Part) -> Iterator[Ref]:
    """Each use of a feature, a `let` or a target. The names of sets are not among them."""
    for part in every_part(whole):
        if isinstance(part, Ref):
            yield part
        elif isinstance(part, Test):
            yield Ref(part.feature, span=part.span)


def plain_tests(*wholes: Part) -> list[Test]:
    """Each test of one name against literals, those within formulas included."""
    return [part for part in every_part(*wholes) if isinstance(part, Test)]


def rewritten(whole: Whole, change: Callable[[Any], Any]) -> Whole:
    """Apply `change` to every node, condition and formula in it, inner ones first.

    Literals are passed over. What does not change stays the very same object.
    """
    if isinstance(whole, Node):
        return rewrite(whole, lambda node: change(_over_own_parts(node, change)))  # type: ignore[return-value]
    if not isinstance(whole, Operand | Condition | Let | Assert):
        return whole
    old = parts_of(whole)  # type: ignore[arg-type]
    new = [rewritten(part, change) for part in old]
    same = whole if all(map(is_, old, new)) else with_parts(whole, new)
    return same if isinstance(whole, Let | Assert) else change(same)  # type: ignore[return-value]


def _over_own_parts(node: Node, change: Callable[[Any], Any]) -> Node:
    if not isinstance(node, If | Leaf):
        return node
    old = own_parts(node)
    new: Any = [rewritten(part, change) for part in old]
    if all(map(is_, old, new)):
        return node
    return evolve(node, condition=new[0]) if isinstance(node, If) else evolve(node, value=new)


def with_parts(whole: Any, parts: Sequence[Any]) -> Any:
    """A condition, a formula, a `let` or an assert over other parts."""
    match whole:
        case And() | Or() | Call():
            return evolve(whole, operands=tuple(parts))
        case Not() | Negate():
            negative = isinstance(whole, Negate) and type(parts[0]) in (int, float)
            return -parts[0] if negative else evolve(whole, operand=parts[0])
        case Arithmetic():
            return evolve(whole, left=parts[0], right=parts[1])
        case Truth():
            return evolve(whole, condition=parts[0])
        case SubDecision():
            return evolve(whole, root=parts[0])
        case Let():
            return evolve(whole, formula=parts[0])
        case Assert():
            return evolve(whole, premise=parts[0] if parts[1:] else None, conclusion=parts[-1])
    style = {"span": whole.span, "grouped": whole.grouped}
    match whole:
        case Relation():
            return compared(parts[0], whole.op, parts[1], bare=whole.bare, **style)
        case Chain():
            return chained(parts[0], whole.low_op, parts[1], whole.high_op, parts[2], **style)
        case Member():
            return membership(parts[0], whole.among, whole.negated, **style)
    return absence(parts[0], whole.negated, **style)
