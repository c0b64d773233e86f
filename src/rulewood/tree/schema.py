"""What a tree takes and gives, whether that is declared or follows from its literals."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from attrs import frozen

from rulewood.tree.conditions import Compare, Member, Relation, Test, literals_in
from rulewood.tree.declarations import BOOLEAN, Choice, Domain, Let, Range, Target, Text
from rulewood.tree.formulas import Formula, NoValue, Operand, Ref, SubDecision
from rulewood.tree.index import index_of
from rulewood.tree.kinds import Kinds, formula_kind, implied_kinds, is_whole, results_of
from rulewood.tree.nodes import Leaf, Tree
from rulewood.tree.parts import Part, computed_in_rules, every_part, parts_in_rules, refs_in
from rulewood.tree.values import Kind, Value, distinct, is_long_code, kind_of, sort_key

UNDECLARED_TARGET = "prediction"


@frozen
class Input:
    """One column that a tree speaks of, or one `let`, whose domain follows from its formula.

    `kind` is None when nothing tells it (`x is missing` alone). `listed` is the values that the
    declaration or any test names. `used` is whether a decision can depend on it, directly or
    through a `let`; the others are only declared, or only appear in asserts or idle `let`s.
    """

    name: str
    kind: Kind | None
    domain: Domain | None = None
    required: bool = False
    listed: tuple[Value, ...] = ()
    used: bool = True


@frozen
class Schema:
    """A tree's inputs by name, and its targets. An undeclared target is called `prediction`.

    `counted` is what each bracket of a leaf counts: the outcome if there is one, or the targets.
    `kinds` and `domains` describe every name that a formula may use: inputs, `let`s and targets.
    """

    inputs: Mapping[str, Input]
    targets: tuple[Target, ...]
    used_lets: frozenset[str]
    lets: Mapping[str, Input]
    sets: Mapping[str, tuple[Value, ...]]
    counted: tuple[Target, ...]
    kinds: Kinds
    domains: Mapping[str, Domain]

    def order_of(self, name: str) -> Choice | None:
        """The ordered set of a feature, a `let` or a target, if it has one."""
        domain = self.domains.get(name)
        return domain if isinstance(domain, Choice) and domain.ordered else None


def schema_of(tree: Tree) -> Schema:
    """The tree's schema. Where its literals clash, the declaration or the first literal decides."""
    return tree.derived(_schema)


def used_lets(tree: Tree) -> list[Let]:
    """The `let`s that a decision can depend on, in the order of the text."""
    used = schema_of(tree).used_lets
    return [let for let in tree.lets if let.name in used]


def doubtful_words(tree: Tree) -> frozenset[str]:
    """With no feature declared: the text in `==`, `!=` and sub-decisions that may mean a column."""
    return tree.derived(_doubtful_words)


def _doubtful_words(tree: Tree) -> frozenset[str]:
    texts: list[Formula] = []
    for part in () if tree.features else (*every_part(*used_lets(tree)), *parts_in_rules(tree)):
        if isinstance(part, Compare | Relation) and part.op in ("==", "!="):
            texts.append(part.value if isinstance(part, Compare) else part.right)
        elif isinstance(part, SubDecision) and not isinstance(part.root, Leaf):
            texts += results_of(part)
    schema = schema_of(tree)
    words = {text for text in texts if isinstance(text, str) and text.isidentifier()}
    return frozenset(words.difference(schema.inputs, schema.lets))  # those are in quotes


def domain_kind(domain: Domain) -> Kind | None:
    """The type of the values in a declared domain."""
    if isinstance(domain, Text):
        return "text"
    if isinstance(domain, Range):
        return "date" if domain.kind == "date" else "number"
    return kind_of(domain.values[0]) if domain.values else None


def holds_whole_numbers(domain: Domain | None) -> bool:
    """Whether every value of a domain is a whole number or a day."""
    if isinstance(domain, Choice):
        return not domain.open and all(is_whole(value, ()) for value in domain.values)
    return isinstance(domain, Range) and domain.kind != "number"


def _schema(tree: Tree) -> Schema:
    sets = {item.name: item.values for item in reversed(tree.sets)}
    in_lets, in_claims = list(every_part(*tree.lets)), list(every_part(*tree.asserts))
    in_root = parts_in_rules(tree)
    deciding = _listed(in_root, sets)
    used = set(deciding)
    for let in reversed(tree.lets):
        if let.name in used:
            used.update(ref.name for ref in refs_in(let))

    declared = {feature.name: feature for feature in reversed(tree.features)}
    targets = tree.targets or _implied_targets(tree)
    outputs = {target.name for target in targets}
    claimed = {name: it for name, it in _listed(in_claims, sets).items() if name not in outputs}
    named: dict[str, list[Value]] = {feature.name: [] for feature in tree.features}
    for name, feature in declared.items():
        if isinstance(feature.domain, Choice):
            named[name] = list(feature.domain.values)
    for found in _listed(in_lets, sets), deciding, claimed:
        for name, values in found.items():
            named.setdefault(name, []).extend(values)

    listed = {name: distinct(values) for name, values in named.items()}
    kinds = {name: kind_of(values[0]) if values else None for name, values in listed.items()}
    told = {name: kind for name, it in declared.items() if (kind := domain_kind(it.domain))}
    if told.keys() != kinds.keys() - {let.name for let in tree.lets}:
        kinds |= implied_kinds([*in_lets, *computed_in_rules(tree), *in_claims], kinds | told)
    kinds |= told
    domains = {name: feature.domain for name, feature in declared.items()}
    lets = {
        name: Input(name, kinds[name], domains[name], False, listed.get(name, ()), name in used)
        for name in _describe_lets(tree.lets, kinds, domains)
    }

    inputs = {}
    for name in [name for name in named if name not in lets]:
        required = name in declared and declared[name].required
        inputs[name] = Input(
            name, kinds[name], domains.get(name), required, listed[name], name in used
        )
    for target in reversed(targets):
        if target.name not in inputs and target.name not in lets:
            domains[target.name], kinds[target.name] = target.domain, domain_kind(target.domain)
    counted = (tree.outcome.as_target,) if tree.outcome else targets
    used_lets = frozenset(used.intersection(lets))
    return Schema(inputs, targets, used_lets, lets, sets, counted, kinds, domains)


def _listed(parts: Sequence[Part], sets: Mapping[str, tuple[Value, ...]]) -> dict[str, list[Value]]:
    """Each name that these parts use, with the literals that it is tested against."""
    named: dict[str, list[Value]] = defaultdict(list)
    for part in parts:
        if isinstance(part, Compare):
            named[part.feature].append(part.value)
        elif isinstance(part, Test):
            named[part.feature] += literals_in(part)
        elif isinstance(part, Ref):
            named[part.name] += ()
        elif isinstance(part, Member) and type(part.subject) is type(part.among) is Ref:
            named[part.subject.name] += sets.get(part.among.name, ())  # type: ignore[union-attr]
    return named


def _describe_lets(
    lets: Sequence[Let], kinds: dict[str, Kind | None], domains: dict[str, Domain]
) -> list[str]:
    """Add each `let`'s type and domain to those of the features, and give the names added."""
    whole = {name for name, domain in domains.items() if holds_whole_numbers(domain)}
    whole.update(name for name, kind in kinds.items() if kind == "date")
    added = []
    for let in lets:
        if let.name not in domains:
            kind = kinds[let.name] = formula_kind(let.formula, kinds) or "number"
            domains[let.name] = _let_domain(let.formula, kind, domains, whole)
            whole.update([let.name] if holds_whole_numbers(domains[let.name]) else ())
            added.append(let.name)
    return added


def _let_domain(
    formula: Formula, kind: Kind, domains: Mapping[str, Domain], whole: set[str]
) -> Domain:
    same = domains.get(formula.name) if isinstance(formula, Ref) else None
    if isinstance(same, Choice) and (same.ordered or kind == "text"):
        return same
    if kind == "text":
        classes = _classes(formula, domains)
        return Text() if classes is None else Choice(classes)
    if kind == "number":
        return Range("integer" if is_whole(formula, whole) else "number")
    return Range("date") if kind == "date" else BOOLEAN


def _classes(formula: Formula, domains: Mapping[str, Domain]) -> list[Value] | None:
    """The texts that a formula may give, or None if they are not all known."""
    if isinstance(formula, SubDecision):
        each = [_classes(result, domains) for result in results_of(formula)]
        return None if None in each else [value for own in each for value in own or ()]
    if isinstance(formula, Ref):
        domain = domains.get(formula.name)
        return list(domain.values) if isinstance(domain, Choice) and not domain.open else None
    return [formula] if isinstance(formula, str) else None


def _implied_targets(tree: Tree) -> tuple[Target, ...]:
    decided = [leaf for leaf in index_of(tree).leaf_nodes if isinstance(leaf, Leaf)]
    width = len(decided[0].values) if decided else 1
    decided = [leaf for leaf in decided if len(leaf.values) == width]
    targets = []
    for at in range(width):
        name = UNDECLARED_TARGET + f"_{at + 1}" * (width > 1)
        given = [leaf.values[at] for leaf in decided]
        values = [value for value in given if not isinstance(value, Operand)]
        is_numeric = given and all(kind_of(value) == "number" for value in values)
        if is_numeric and not _are_long_codes(given, decided):
            targets.append(Target(name))
            continue
        if not tree.outcome:
            brackets = [leaf.counts[at] for leaf in decided if len(leaf.counts) == width]
            values += [label for counts in brackets for label, _ in counts]
        targets.append(Target(name, sorted(distinct(values), key=sort_key)))
    return tuple(targets)


def _are_long_codes(given: Sequence[Formula], leaves: Sequence[Leaf]) -> bool:
    """Whether some numbers must be classes to keep every digit, and nothing says otherwise."""
    return (
        any(map(is_long_code, given))
        and not any(isinstance(it, Operand) and not isinstance(it, NoValue) for it in given)
        and not any(label == "n" for leaf in leaves for own in leaf.counts for label, _ in own)
    )
