"""Tree to text, in the one standard layout."""

from collections.abc import Callable, Container, Iterator
from decimal import Decimal
from itertools import groupby, starmap
from typing import Any, assert_never

from toolz import concat

from rulewood.collector import collector_paused
from rulewood.text.expressions import SharingWriter, Writer, constant_text, counts_text, listed
from rulewood.text.lines import Piece, as_comments, laid_out
from rulewood.text.spelling import literal_text, name_text
from rulewood.text.vocabulary import vocabulary_of as feature_names
from rulewood.tree.conditions import Condition
from rulewood.tree.declarations import (
    BOOLEAN,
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
)
from rulewood.tree.formulas import Formula, SubDecision
from rulewood.tree.nodes import End, If, Match, Node, Split, Tree, as_tree, walk
from rulewood.tree.parts import refs_in
from rulewood.tree.source import NO_COMMENTS, Comments
from rulewood.tree.walks import own_comments

__all__ = [
    "block_lines",
    "block_of",
    "condition_text",
    "condition_writer",
    "counts_text",
    "declaration_text",
    "domain_text",
    "feature_names",
    "formula_text",
    "literal_text",
    "name_text",
    "outcome_text",
    "share_text",
    "to_text",
]

_DEEPEST_INDENT = 200  # spaces; any more, and the text would grow with the square of the depth


@collector_paused()
def to_text(tree: Tree | Node, counts: bool = True) -> str:
    """The canonical text. Without `counts`, the leaves' brackets are left out."""
    tree = as_tree(tree)
    names = feature_names(tree)
    lines = [*as_comments(tree.header), ""] if tree.header else []
    for claim, group in groupby(tree.declarations, lambda it: isinstance(it, Assert | Monotone)):
        for item in group:
            lines += _declaration_lines(item, Writer(names, claim))
        lines.append("")
    lines += _node_lines(tree.root, Writer(names), counts)
    lines += filter(None, as_comments(tree.footer))
    return "\n".join(lines) + "\n"


def _piece(text: str, owner: Any, writer: Writer) -> Piece:
    comments = owner.comments
    while writer.strays:
        comments = Comments(writer.strays.pop().lines) + comments
    return tuple.__new__(Piece, (text, owner, comments))  # half the time of Piece(…)


def _declaration_lines(item: Declaration, writer: Writer) -> list[str]:
    if isinstance(item, Let) and (root := block_of(item)):
        head = laid_out("", [Piece(f"let {name_text(item.name)} =", item, item.comments)])
        return [*head, *_node_lines(root, writer, True, "  ")]
    return laid_out("", [_piece(_declaration(item, writer), item, writer)])


def block_of(let: Let) -> Split | None:
    """A `let`'s tree, if it is written on lines of its own."""
    tree = let.formula
    if not isinstance(tree, SubDecision) or not isinstance(tree.root, Split):
        return None
    commented = any(any(own_comments(node)) for node in walk(tree.root))
    return tree.root if commented or not tree.inline else None


def block_lines(root: Split, features: Container[str]) -> list[str]:
    """A `let`'s tree, as it stands below its name."""
    return list(_node_lines(root, Writer(features), True, "  "))


def _node_lines(root: Node, writer: Writer, counts: bool, indent: str = "") -> Iterator[str]:
    lines: list[tuple[str, list[Piece]]] = []
    # Each entry is a line to start: its indent, its first words, and what follows them.
    inner, otherwise, nothing = bool(indent), Piece("else"), Piece("", None, NO_COMMENTS)
    todo = [(indent, Piece("always") if isinstance(root, End) else nothing, root)]
    while todo:
        indent, lead, node = todo.pop()
        pieces, goes_on = [lead], lead.text in ("", "else")
        if isinstance(node, If) and goes_on:
            pieces.append(_piece(f"if {writer.condition(node.condition)} then", node, writer))
            todo.append((indent, otherwise, node.otherwise))
            node, goes_on = node.then, False
        if isinstance(node, End):
            pieces.append(_piece(writer.leaf(node, inner, counts), node, writer))
        elif isinstance(node, Match) and goes_on:
            pieces.append(Piece(f"match {name_text(node.feature)}", node, node.comments))
            for from_end, arm in enumerate(reversed(node.arms)):
                words = Piece(writer.arm(arm, from_end == 0), arm, arm.comments)
                todo.append((_deeper(indent), words, arm.then))
        else:
            todo.append((_deeper(indent), nothing, node))
        if shared := pieces[-1].comments.shared:
            while lines and sum(it.owner is not None for it in pieces) <= shared:
                indent, before = lines.pop()
                pieces = before + pieces
        lines.append((indent, pieces))
    return concat(starmap(laid_out, lines))


def _deeper(indent: str) -> str:
    return indent + "  " if len(indent) < _DEEPEST_INDENT else indent


def _writer(part: Any, features: Container[str] | None) -> Writer:
    names = {ref.name for ref in refs_in(part)} if features is None else features
    return Writer(names, isinstance(part, Assert))


def outcome_text(leaf: End) -> str:
    """A leaf's decision and its name: `decline as R01`."""
    return Writer(()).leaf(leaf, counts=False)


def condition_text(condition: Condition, features: Container[str] | None = None) -> str:
    """A condition. `features` is `feature_names(tree)`; by default, those that it uses itself."""
    return _writer(condition, features).condition(condition)


def condition_writer(features: Container[str]) -> Callable[[Condition], str]:
    """`condition_text` for many conditions. A part that several of them share is written once."""
    return SharingWriter(features).condition


def formula_text(formula: Formula, features: Container[str] | None = None) -> str:
    """A formula, on one line."""
    return _writer(formula, features).formula(formula)


def declaration_text(declaration: Declaration, features: Container[str] | None = None) -> str:
    """A declaration on one line, without its comments."""
    return _declaration(declaration, _writer(declaration, features))


def _declaration(item: Declaration, writer: Writer) -> str:
    match item:
        case Target(name, _, weights):
            weighted = f" weighted {counts_text(weights)}" if weights else ""
            return f"target {name_text(name)}: {_classes_text(item)}{weighted}"
        case Outcome(name, _):
            return f"outcome {name_text(name)}: {_classes_text(item.as_target)}"
        case Payoff(decision, amounts):
            return f"payoff {literal_text(decision)} {counts_text(amounts)}"
        case Budget(decision, op, share):
            return f"budget {literal_text(decision)} {op} {share_text(share)}"
        case Feature(name, domain, required):
            return f"feature {name_text(name)}: {domain_text(domain)}{' required' * required}"
        case NamedSet(name, values):
            return f"let {name_text(name)} = {{{listed(values)}}}"
        case Let(name, formula):
            return f"let {name_text(name)} = {writer.formula(formula)}"
        case Assert(premise, conclusion):
            claims = [writer.condition(one) for one in (premise, conclusion) if one is not None]
            return f"assert {' implies '.join(claims)}"
        case Monotone(target, direction, feature):
            return f"assert {name_text(target)} {direction} with {name_text(feature)}"
        case _:
            assert_never(item)


def share_text(share: float) -> str:
    """0.125 as `12.5%`, with every digit."""
    return f"{Decimal(repr(share)).scaleb(2):f}%"


def _classes_text(target: Target) -> str:
    """`boolean` stands for one order of the classes."""
    domain = target.domain
    if isinstance(domain, Choice) and domain.values[:1] != (True,):
        domain = Choice(domain.values, ordered=domain.ordered)
    return domain_text(domain)


def domain_text(domain: Domain) -> str:
    """What follows the colon of a `feature`."""
    if isinstance(domain, Choice):
        if domain.by_name and domain == BOOLEAN:
            return "boolean"
        values = (" < " if domain.ordered else ", ").join(map(literal_text, domain.values))
        return f"{{{', '.join(filter(None, [values, '...' * domain.open]))}}}"
    if not isinstance(domain, Range):
        return "text"
    low, high = ("" if end is None else constant_text(end) for end in (domain.low, domain.high))
    return f"{domain.kind} {low}..{high}" if low or high else domain.kind
