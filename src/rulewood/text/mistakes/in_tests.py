"""Mistakes in tests: values that a name cannot have, and comparisons of unlike things."""

import re
from collections.abc import Hashable, Iterator, Mapping
from typing import NamedTuple

from rulewood.text.mistakes.wording import ONE, Speller, mistake, retyping, shown
from rulewood.text.printer import formula_text
from rulewood.text.spelling import name_text
from rulewood.tree.conditions import (
    AnyTest,
    Chain,
    Compare,
    In,
    Member,
    Relation,
    Test,
    is_ordering,
    literals_in,
    tests_in,
)
from rulewood.tree.declarations import Choice, Domain
from rulewood.tree.expanding import expanded, shared_order
from rulewood.tree.findings import Finding
from rulewood.tree.formulas import Operand, Ref
from rulewood.tree.kinds import formula_kind
from rulewood.tree.nodes import Tree
from rulewood.tree.parts import Part, computed_in_rules, every_part, parts_in_rules
from rulewood.tree.schema import Schema, domain_kind, schema_of
from rulewood.tree.source import Span
from rulewood.tree.values import Kind, Value, kind_of, set_key, value_key


class _Known(NamedTuple):
    """What tests on one name must agree with, and the place that says so."""

    kind: Kind | None
    span: Span | None
    label: str = "declared here"
    values: tuple[Value, ...] = ()
    keys: frozenset[Hashable] = frozenset()
    open: bool = False
    ordered: bool = False
    is_let: bool = False


def _known(kind: Kind | None, domain: Domain, span: Span | None, sure: bool = True) -> _Known:
    """Unless it is `sure` that no other value was meant, an unlisted one is only doubtful."""
    if not isinstance(domain, Choice):
        return _Known(kind, span)
    values, is_open = domain.values, domain.open or not sure
    return _Known(kind, span, "declared here", values, set_key(values), is_open, domain.ordered)


def test_mistakes(tree: Tree) -> Iterator[Finding]:
    """Tests with unknown values, or of the wrong type."""
    schema, speller = schema_of(tree), Speller()
    in_lets, claims = list(every_part(*tree.lets)), list(every_part(*tree.asserts))
    known = {
        ref.name: _Known(kind, ref.span, f"used as {ONE[kind]} here")
        for ref in reversed([*in_lets, *computed_in_rules(tree), *claims])
        if isinstance(ref, Ref) and (kind := schema.kinds.get(ref.name))
    }
    for item in reversed(tree.features + tree.lets):
        sure = item.name in schema.inputs
        known[item.name] = _known(
            schema.kinds[item.name], schema.domains[item.name], item.span, sure
        )._replace(is_let=not sure)
    targets = {
        it.name: _known(domain_kind(it.domain), it.domain, it.span, bool(tree.targets))
        for it in (schema.targets if claims else ())
    }
    for parts, outputs in ([*in_lets, *parts_in_rules(tree)], {}), (claims, targets):
        sound: set[object] = set()  # a large tree has few forms of test
        for part in parts:
            if (form := _form(part, outputs or known)) not in sound and isinstance(part, AnyTest):
                found = list(_mistakes_in(part, known, outputs, schema, speller))
                yield from found
                sound.update([] if found or form is None else [form])


def _form(part: Part, known: Mapping[str, _Known]) -> object:
    """Equal for comparisons that have the same mistakes; None for any other part."""
    if type(part) is not Compare or (about := known.get(part.feature)) is None:
        return None
    return part.feature, part.op, type(part.value), about.values and part.value


def _mistakes_in(
    written: AnyTest,
    known: dict[str, _Known],
    outputs: Mapping[str, _Known],
    schema: Schema,
    speller: Speller,
) -> Iterator[Finding]:
    """Those of one test. Of a name whose type is not yet `known`, it tells the type."""
    for test in _simpler(written, schema) if isinstance(written, Chain | Member) else (written,):
        if isinstance(test, Relation):
            if found := _relation_mistake(test, schema):
                yield found
                return
        elif isinstance(test, Test) and (values := literals_in(test)):
            name = test.feature
            if name not in known or known[name].kind is None:
                known[name] = _Known(kind_of(values[0]), test.span, "first tested here")
            about = outputs.get(name) or known[name]
            if schema.sets:
                yield from _sets_as_text(test, about, schema)
            if isinstance(written, Member):  # a named set may serve several features
                about = about._replace(open=True)
            yield from _literal_mistakes(test, about, speller)


def _sets_as_text(test: Test, known: _Known, schema: Schema) -> Iterator[Finding]:
    """In a set or a `case` a word is text, so a set's name there does not stand for its values."""
    for value in literals_in(test) if isinstance(test, In) and known.kind == "text" else ():
        own = schema.sets.get(value) if isinstance(value, str) else None
        if own and value not in own and not known.values:  # a list of values settles it
            yield mistake(
                "ambiguous-name",
                test.span,
                f"in a set or a `case`, {shown(value)} is text, not the set of that name",
                f"for its values, test `{name_text(test.feature)} in {name_text(str(value))}` "
                "with `if`; for the text, give the set another name",
                severity="warning",
            )


def _simpler(test: AnyTest, schema: Schema) -> Iterator[AnyTest]:
    return iter(test.bounds) if isinstance(test, Chain) else tests_in(expanded(test, schema))


def _literal_mistakes(test: Test, known: _Known, speller: Speller) -> Iterator[Finding]:
    name, see = test.feature, (known.span, known.label)
    orders = is_ordering(test)
    for value in literals_in(test):
        kind, listed = kind_of(value), value_key(value) in known.keys
        if known.kind and kind != known.kind and not listed:
            message = f"`{name}` is {ONE[known.kind]}, but {shown(value)} is {ONE[kind]}"
            remedy = retyping(value, known.kind)
            if isinstance(test, In) and isinstance(value, str) and value.isidentifier():
                remedy = f"write {ONE[known.kind]}; a set or a `case` holds no features or `let`s"
            if isinstance(test, Compare) and test.bare:
                message = f"`{name}` is {ONE[known.kind]}, so alone it is not a test"
                remedy = f"compare it with something, like `{name_text(name)} == …`"
            yield mistake("type-mismatch", test.span, message, remedy, see=see)
            return
        if orders and kind not in ("number", "date") and not known.ordered:
            yield _unordered(f"{shown(value)} is {ONE[kind]}", test.span)
            return
        if known.values and not listed and (known.ordered or not orders):
            yield mistake(
                "unknown-value",
                test.span,
                f"{shown(value)} is not {'a listed' if known.open else 'a'} value of `{name}`",
                speller.value_remedy(value, known.values, name, known.is_let),
                severity="warning" if known.open and not orders else "error",
                see=see,
            )


def _unordered(cause: str, span: Span | None) -> Finding:
    return mistake(
        "type-mismatch",
        span,
        f"only numbers, dates and the values of one ordered set have an order, and {cause}",
        "test with `==` or `in {…}`, or declare the order, like `{low < high}`; "
        "numbers and dates are written without quotes",
    )


def _relation_mistake(test: Relation, schema: Schema) -> Finding | None:
    sides = test.left, test.right
    first, second = (formula_kind(side, schema.kinds) for side in sides)
    left, right = (f"`{formula_text(side):.80}`" for side in sides)
    if first and second and first != second:
        message = f"{left} is {ONE[first]}, but {right} is {ONE[second]}"
        remedy = "compare two things of one type"
        if test.bare:
            message = f"{left} is {ONE[first]}, so alone it is not a test"
            remedy = "compare it with something, like `… > 0`"
        elif not isinstance(test.right, Operand):
            remedy = retyping(test.right, first)
        elif first == "date" and re.fullmatch(r"`\d{4}( [-/] \d\d?){2}`", right):
            remedy = "write a date with two-digit month and day, like `2024-01-05`"
        elif {first, second} == {"date", "number"}:
            remedy += "; one date less another is a number of days"
        return mistake("type-mismatch", test.span, message, remedy)
    orders = test.op not in ("==", "!=")
    if orders and first in ("text", "boolean") and not shared_order(sides, schema):
        return _unordered(f"{left} and {right} are not such", test.span)
    return None
