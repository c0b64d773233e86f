"""Mistakes in what a tree takes: its features, its `let`s and the tests on them."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from attrs import evolve

from rulewood.text.printer import domain_text, tests_of
from rulewood.text.spelling import name_text
from rulewood.text.suggestions import ONE, Speller, mistake, retyping, set_mistakes, shown
from rulewood.tree.conditions import Test, is_ordering, literals_in, tests_in
from rulewood.tree.declarations import Assert, Choice, Feature, Let, Range, Target
from rulewood.tree.findings import Finding
from rulewood.tree.formulas import Ref, refs_in
from rulewood.tree.nodes import Tree
from rulewood.tree.schema import domain_kind, schema_of
from rulewood.tree.source import Span
from rulewood.tree.values import Kind, Value, kind_of, set_key, value_key
from rulewood.tree.walks import claims_of


def declaration_mistakes(tree: Tree) -> Iterator[Finding]:
    """Names declared twice, sets and ranges that make no sense, and bad operands of `let`s."""
    first: dict[str, Target | Feature | Let] = {}
    for item in tree.declarations:
        if isinstance(item, Assert):
            continue
        if item.name in first:
            yield mistake(
                "duplicate-name",
                item.span,
                f"`{item.name}` is declared twice",
                "remove or rename one of them",
                see=(first[item.name].span, "first declared here"),
            )
        first.setdefault(item.name, item)
        if isinstance(item, Feature):
            yield from _domain_mistakes(item)

    earlier, speller = set[str](), Speller()
    for let in tree.lets:
        for ref in refs_in(let.formula):
            if ref.name in first:
                yield from _operand_mistakes(ref, first[ref.name], earlier)
            elif tree.derived(_declares_features):
                yield _undeclared(ref.name, ref.span, "number", tree, speller)
        earlier.add(let.name)


def _declares_features(tree: Tree) -> bool:
    return bool(tree.features)


def _feature_and_let_names(tree: Tree) -> list[str]:
    return [item.name for item in tree.features + tree.lets]


def _domain_mistakes(feature: Feature) -> Iterator[Finding]:
    domain, name = feature.domain, feature.name
    if isinstance(domain, Choice):
        yield from set_mistakes(feature, domain.values)
        if not domain.values and not domain.open:
            yield mistake("type-mismatch", feature.span, f"`{name}` has no values", "list them")
    elif isinstance(domain, Range):
        ends = [end for end in (domain.low, domain.high) if end is not None]
        kind = domain_kind(domain) or "number"
        if odd := [end for end in ends if kind_of(end) != kind]:
            message = f"`{name}` is {ONE[kind]}, but its bound {shown(odd[0])} is not"
            example = "2024-01-01..2024-12-31" if kind == "date" else "0..120"
            yield mistake("type-mismatch", feature.span, message, f"write it like `{example}`")
        elif len(ends) == 2 and _is_empty(domain.kind, *ends):
            message = f"no value of `{name}` lies in `{domain_text(domain)}`"
            yield mistake("type-mismatch", feature.span, message, "put the lower bound first")


def _is_empty(kind: str, low: Value, high: Value) -> bool:
    return low > (high // 1 if kind == "integer" else high)  # type: ignore[operator]


def _operand_mistakes(
    ref: Ref, item: Target | Feature | Let, earlier: set[str]
) -> Iterator[Finding]:
    see = (item.span, "declared here")
    if isinstance(item, Target):
        yield _target_as_input(item, ref.span)
    elif isinstance(item, Let) and ref.name not in earlier:
        message = f"`{ref.name}` is used before it is defined"
        remedy = "a `let` may use features, numbers and the `let`s above it"
        yield mistake("unknown-feature", ref.span, message, remedy, see=see)
    elif isinstance(item, Feature) and (kind := domain_kind(item.domain)) and kind != "number":
        message = f"`{ref.name}` is {ONE[kind]}, but a `let` computes with numbers"
        remedy = "use a feature that is a number, or test this one in an `if`"
        yield mistake("type-mismatch", ref.span, message, remedy, see=see)


def _target_as_input(target: Target, span: Span | None) -> Finding:
    return mistake(
        "unknown-feature",
        span,
        f"`{target.name}` is a target, so no decision can depend on it",
        "use a feature here; only an `assert` may test a target",
        see=(target.span, "declared here"),
    )


def _undeclared(name: str, span: Span | None, domain: str, tree: Tree, speller: Speller) -> Finding:
    guess = speller.guess(name, tree.derived(_feature_and_let_names), "names")
    declare = f"declare it: feature {name_text(name)}: {domain}"
    remedy = declare if guess is None else f"did you mean `{guess}`? If not, {declare}"
    return mistake("unknown-feature", span, f"`{name}` is not a declared feature", remedy)


def _as_decision(name: str, values: Sequence[Value], tree: Tree, speller: Speller) -> str | None:
    """A remedy for an unknown name in an assert, if it seems to mean the decision."""
    targets = schema_of(tree).targets
    if guess := speller.guess(name, [target.name for target in targets], "targets"):
        return f"did you mean the target `{guess}`?"
    if tree.targets or len(targets) > 1 or not values:
        return None
    if speller.guess(name, tree.derived(_feature_and_let_names), "names"):
        return None
    classes = targets[0].classes
    if kind_of(values[0]) != (kind_of(classes[0]) if classes else "number"):
        return None
    domain = domain_text(Choice(classes) if classes else Range())
    return (
        f"if it is the decision, declare `target {name_text(name)}: {domain}`; "
        "if it is an input, declare it with `feature`"
    )


class _Known(NamedTuple):
    """What tests on one name must agree with, and the place that says so."""

    kind: Kind | None
    span: Span | None
    label: str = "declared here"
    values: tuple[Value, ...] = ()
    keys: frozenset[Hashable] = frozenset()
    open: bool = False


def _known(item: Feature | Target | Let) -> _Known:
    if isinstance(item, Feature):
        domain = item.domain
    elif isinstance(item, Target) and item.classes is not None:
        domain = Choice(item.classes)
    else:
        domain = Range()
    if not isinstance(domain, Choice):
        return _Known(domain_kind(domain), item.span)
    values = domain.values
    return _Known(
        domain_kind(domain), item.span, values=values, keys=set_key(values), open=domain.open
    )


def test_mistakes(tree: Tree) -> Iterator[Finding]:
    """Tests on unknown features, with unknown values, or of the wrong type."""
    declared = {item.name: _known(item) for item in reversed(tree.features + tree.lets)}
    known = {
        ref.name: _Known("number", ref.span, "used as a number here")
        for let in reversed(tree.lets)
        for ref in refs_in(let.formula)
    } | declared
    targets = {target.name: target for target in tree.targets if target.name not in declared}
    claims = claims_of(tree)
    in_claims = sum(1 for claim in claims for _ in tests_in(claim))
    outcomes = {t.name: _known(t) for t in schema_of(tree).targets} if claims else {}
    if not tree.targets:  # with no classes declared, a claim may name one that no leaf gives
        outcomes = {name: outcome._replace(open=True) for name, outcome in outcomes.items()}
    strict, speller = bool(tree.features), Speller()

    tests = tree.derived(tests_of)
    for position in [*range(in_claims, len(tests)), *range(in_claims)]:
        test = tests[position]
        name, values = test.feature, literals_in(test)
        if position < in_claims and name in outcomes:
            yield from _literal_mistakes(test, outcomes[name], speller)
        elif name in targets:
            yield _target_as_input(targets[name], test.span)
        elif strict and name not in declared:
            kind = kind_of(values[0]) if values else "number"
            domain = "{true, false}" if kind == "boolean" else kind
            found = _undeclared(name, test.span, domain, tree, speller)
            decision = _as_decision(name, values, tree, speller) if position < in_claims else None
            yield evolve(found, remedy=decision) if decision else found
        elif values:
            if name not in known or known[name].kind is None:
                known[name] = _Known(kind_of(values[0]), test.span, "first tested here")
            yield from _literal_mistakes(test, known[name], speller)


def _literal_mistakes(test: Test, known: _Known, speller: Speller) -> Iterator[Finding]:
    name, see = test.feature, (known.span, known.label)
    orders = is_ordering(test)
    for value in literals_in(test):
        kind, listed = kind_of(value), value_key(value) in known.keys
        if known.kind and kind != known.kind and not listed:
            message = f"`{name}` is {ONE[known.kind]}, but {shown(value)} is {ONE[kind]}"
            remedy = retyping(value, known.kind)
            yield mistake("type-mismatch", test.span, message, remedy, see=see)
            return
        if orders and kind not in ("number", "date"):
            message = f"only numbers and dates have an order, and {shown(value)} is {ONE[kind]}"
            remedy = "test with `==` or `in {…}`; numbers and dates are written without quotes"
            yield mistake("type-mismatch", test.span, message, remedy)
            return
        if known.values and not orders and not listed:
            yield mistake(
                "unknown-value",
                test.span,
                f"{shown(value)} is not {'a listed' if known.open else 'a'} value of `{name}`",
                speller.value_remedy(value, known.values, name),
                severity="warning" if known.open else "error",
                see=see,
            )
