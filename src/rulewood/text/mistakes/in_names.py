"""Mistakes in declarations, and names that stand where they may not."""

from collections.abc import Hashable, Iterator, Sequence

from rulewood.text.mistakes.wording import ONE, Speller, mistake, set_mistakes, shown
from rulewood.text.printer import declaration_text, domain_text
from rulewood.text.spelling import name_text, quoted
from rulewood.tree.conditions import Compare, Member, Test, literals_in
from rulewood.tree.declarations import (
    Assert,
    Choice,
    Declaration,
    Feature,
    Let,
    Monotone,
    Named,
    NamedSet,
    Outcome,
    Range,
    Target,
    declaration_key,
)
from rulewood.tree.findings import Finding
from rulewood.tree.formulas import Ref
from rulewood.tree.nodes import Tree
from rulewood.tree.parts import every_part, parts_in_rules
from rulewood.tree.schema import domain_kind, schema_of
from rulewood.tree.values import Value, kind_of

_NAMING = Test | Ref | Member


def declaration_mistakes(tree: Tree) -> Iterator[Finding]:
    """What is declared twice, and sets and ranges that make no sense."""
    first: dict[Hashable, Declaration] = {}
    for item in tree.declarations:
        if isinstance(item, Assert | Monotone):
            continue
        if (key := declaration_key(item)) in first:
            named = isinstance(item, Named)
            what = key if named else declaration_text(item).rsplit(" [")[0]
            yield mistake(
                "duplicate-name",
                item.span,
                f"`{what}` is declared twice",
                "remove or rename one of them" if named else "remove one of them",
                see=(first[key].span, "first declared here"),
            )
        first.setdefault(key, item)
        if isinstance(item, Feature) or (isinstance(item, Target) and item.classes is None):
            yield from _domain_mistakes(item)
        elif isinstance(item, NamedSet):
            yield from set_mistakes(item, item.values)


def _domain_mistakes(item: Feature | Target) -> Iterator[Finding]:
    domain, name = item.domain, item.name
    if isinstance(domain, Choice):
        yield from set_mistakes(item, domain.values)
        if not domain.values and not domain.open:
            yield mistake("type-mismatch", item.span, f"`{name}` has no values", "list them")
    elif isinstance(domain, Range):
        ends = [end for end in (domain.low, domain.high) if end is not None]
        kind = domain_kind(domain) or "number"
        if odd := [end for end in ends if kind_of(end) != kind]:
            message = f"`{name}` is {ONE[kind]}, but its bound {shown(odd[0])} is not"
            example = "2024-01-01..2024-12-31" if kind == "date" else "0..120"
            yield mistake("type-mismatch", item.span, message, f"write it like `{example}`")
        elif len(ends) == 2 and _is_empty(domain.kind, *ends):
            message = f"no value of `{name}` lies in `{domain_text(domain)}`"
            yield mistake("type-mismatch", item.span, message, "put the lower bound first")


def _is_empty(kind: str, low: Value, high: Value) -> bool:
    return low > (high // 1 if kind == "integer" else high)  # type: ignore[operator]


def name_mistakes(tree: Tree) -> Iterator[Finding]:
    """Names that are unknown, not yet defined, or of the wrong sort for their place."""
    names = Names(tree)
    for owner in (*tree.lets, *tree.asserts, None):
        parts = every_part(owner) if owner else parts_in_rules(tree)
        for part in parts:
            if (type(part) is Compare and part.feature in names.defined) or not isinstance(
                part, _NAMING
            ):
                continue
            if not isinstance(part, Member):
                yield from names.use_mistakes(part, owner)
            elif isinstance(part.among, Ref):
                yield from names.set_mistakes(part.among)
        if isinstance(owner, Let):
            names.defined.add(owner.name)


class Names:
    """What each name of a tree is. `defined` is the features, and the `let`s so far."""

    def __init__(self, tree: Tree) -> None:
        self._tree, self._speller, self._schema = tree, Speller(), schema_of(tree)
        named = [item for item in tree.declarations if isinstance(item, Named)]
        inputs = [item for item in named if isinstance(item, Feature | Let)]
        self._items = {item.name: item for item in reversed([*inputs, *named])}
        self._inputs = [item.name for item in inputs]
        self._strict = bool(tree.features)
        self.defined = {feature.name for feature in tree.features}

    def use_mistakes(self, use: Ref | Test, owner: Let | Assert | None) -> Iterator[Finding]:
        name, span = use.name if isinstance(use, Ref) else use.feature, use.span
        if name in self.defined:
            return
        item, claim = self._items.get(name), isinstance(owner, Assert)
        if claim and any(target.name == name for target in self._schema.targets):
            return
        if item is None:
            if self._strict:
                yield self.undeclared(use, claim)
            return
        code, message, remedy = "unknown-feature", "", ""
        if isinstance(item, Target):
            message = f"`{name}` is a target, so no decision can depend on it"
            remedy = "use a feature here; only an `assert` may test a target"
        elif isinstance(item, Outcome):
            message = f"`{name}` is the outcome, which is not known when the rules decide"
            remedy = "use a feature here; `payoff` says what each outcome is worth"
        elif isinstance(item, NamedSet):
            code, message = "type-mismatch", f"`{name}` is a set, but one value is needed here"
            remedy = f"test it like `x in {name_text(name)}`; for the text, write `{quoted(name)}`"
        elif item is owner:
            message = f"`{name}` uses itself, so it is needed before it is defined"
            remedy = f"give the new value a name of its own; for the text, write `{quoted(name)}`"
        else:
            message = f"`{name}` is used before it is defined"
            remedy = f"a `let` may use features and the `let`s above it, so move `{name}` up"
        yield mistake(code, span, message, remedy, see=(item.span, "declared here"))

    def set_mistakes(self, among: Ref) -> Iterator[Finding]:
        if (name := among.name) not in self._schema.sets:
            guess = self._speller.guess(name, list(self._schema.sets), "sets")
            remedy = (
                f"write `in {{{name_text(name)}}}`, or declare `let {name_text(name)} = {{a, b}}`"
            )
            yield mistake(
                "type-mismatch" if name in self._items else "unknown-feature",
                among.span,
                f"`in` takes a set, and `{name}` is not the name of one",
                remedy if guess is None else f"did you mean `{guess}`? If not, {remedy}",
            )

    def undeclared(self, use: Ref | Test, claim: bool = False) -> Finding:
        name, values = (use.name, ()) if isinstance(use, Ref) else (use.feature, literals_in(use))
        kind = kind_of(values[0]) if values else self._schema.kinds.get(name) or "number"
        guess = self._speller.guess(name, self._inputs, "names")
        remedy = f"declare it: feature {name_text(name)}: {kind}"
        if guess is not None:
            remedy = f"did you mean `{guess}`? If not, {remedy}"
        elif isinstance(use, Compare) and use.bare:
            remedy = f"if it is one more value, use a set: `x in {{a, b}}`; otherwise {remedy}"
        decision = self._as_decision(name, values, guess) if claim else None
        message = f"`{name}` is not a declared feature"
        return mistake("unknown-feature", use.span, message, decision or remedy)

    def _as_decision(self, name: str, values: Sequence[Value], near: str | None) -> str | None:
        """A remedy for an unknown name in an assert, if it seems to mean the decision."""
        targets = self._schema.targets
        if guess := self._speller.guess(name, [target.name for target in targets], "targets"):
            return f"did you mean the target `{guess}`?"
        if self._tree.targets or len(targets) > 1 or not values or near:
            return None
        if kind_of(values[0]) != domain_kind(targets[0].domain):
            return None
        return (
            f"if it is the decision, declare `target {name_text(name)}: "
            f"{domain_text(targets[0].domain)}`; if it is an input, declare it with `feature`"
        )
