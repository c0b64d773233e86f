"""From a tree for each output, and the values that they use, to one declared `Tree`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import count
from typing import Any

from rulewood.convert.imports.logic import branch, comparison, first_match
from rulewood.errors import RulewoodError, did_you_mean, listing
from rulewood.text.mistakes import mistakes
from rulewood.text.printer import formula_text
from rulewood.tree.declarations import BOOLEAN, Choice, Domain, Feature, Let, Range, Target, Text
from rulewood.tree.formulas import MISSING, Formula, Operand, Ref, SubDecision
from rulewood.tree.kinds import Kinds, formula_kind
from rulewood.tree.nodes import If, Leaf, Node, Tree, decided_leaves, walk
from rulewood.tree.schema import domain_kind, schema_of, used_lets
from rulewood.tree.source import NO_COMMENTS, Comments
from rulewood.tree.values import Kind, distinct_literals, is_long_code, value_key
from rulewood.tree.walks import unfold

MOST_COMBINED = 20_000  # the tests that joining several outputs may add
_UNTYPED = Comments(beside="# a guess, as the source only asks whether it is missing")
DOMAINS: dict[Kind | None, Domain] = {
    "number": Range(),
    "date": Range("date"),
    "text": Text(),
    "boolean": BOOLEAN,
}


class Definitions:
    """The `let`s of a tree in the making, and the types that its source states."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self.taken = set(taken)
        self.lets: dict[str, Formula] = {}
        self.domains: dict[str, Domain] = {}

    def free(self, stem: str) -> str:
        """A name that nothing has yet, which is now taken."""
        names = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
        self.taken.add(name := next(name for name in names if name not in self.taken))
        return name

    def named(self, stem: str, formula: Formula) -> Formula:
        """What stands for a formula from now on."""
        if formula is MISSING or isinstance(formula, Ref):
            return formula
        if stem in self.lets and value_key(self.lets[stem]) == value_key(formula):
            return Ref(stem)
        self.lets[name := self.free(stem)] = formula
        return Ref(name)

    def declarations(self) -> list[Feature | Let]:
        """All that is known so far, used or not."""
        lets = [Let(name, Leaf(it) if type(it) is str else it) for name, it in self.lets.items()]
        return [*(Feature(name, domain) for name, domain in self.domains.items()), *lets]

    def kinds(self) -> Kinds:
        """The types that are known so far."""
        kinds = {name: domain_kind(domain) for name, domain in self.domains.items()}
        for name, formula in self.lets.items():
            kinds[name] = formula_kind(formula, kinds)
        return kinds


def picked(target: str | Sequence[str], known: Sequence[str], what: str) -> list[str]:
    """The outputs that `target=` names."""
    given = [target] if isinstance(target, str) else list(target)
    names = [part for it in given for part in ([it] if it in known else re.split(", ?", str(it)))]
    for name in names or [""]:
        if name not in known:
            hint = did_you_mean(str(name), known)
            raise RulewoodError(f"there is no {what} `{name}`.{hint} There are: {listing(known)}.")
    return names


def assembled(outputs: Mapping[str, Node], definitions: Definitions) -> Tree:
    """A tree that can run. It declares its targets and, if it can, its features."""
    kinds, roots, classes = definitions.kinds(), [], []
    for name, root in outputs.items():
        values = [leaf.values[0] for leaf in decided_leaves(root)]
        kind = _kind(values, kinds) or _kind(values, schema_of(Tree(root)).kinds) or "number"
        if kind != "number" and any(map(is_computed, values)):
            root = _spelt_out(name, root, kind, definitions)
            values = [leaf.values[0] for leaf in decided_leaves(root)]
        fixed = [it for it in values if it is not MISSING]
        are_codes = any(map(is_long_code, fixed)) and not any(map(is_computed, fixed))
        classes.append(None if kind == "number" and not are_codes else distinct_literals(fixed))
        if classes[-1] is None and len(outputs) > 1 and not _in_step(root, outputs):
            root = Leaf(definitions.named(f"{name}_value", root.as_formula()))
        roots.append(root)
    root = roots[0] if len(roots) == 1 else _side_by_side(roots)
    draft = Tree(root, definitions.declarations())
    schema, lets = schema_of(draft), used_lets(draft)
    inputs = [it for it in schema.inputs.values() if it.used]
    features = [
        Feature(
            it.name,
            it.domain or DOMAINS[it.kind or "text"],
            comments=NO_COMMENTS if it.kind else _UNTYPED,
        )
        for it in inputs
    ]
    if not all(it.kind for it in inputs):  # no type need be guessed, if the rules tell the others
        implied = schema_of(Tree(root, lets)).kinds
        if all(it.domain is None or it.domain == DOMAINS.get(implied[it.name]) for it in inputs):
            features = []
    names = Definitions([*(it.name for it in inputs), *(let.name for let in lets)])
    targets = [Target(names.free(name), own) for name, own in zip(outputs, classes, strict=True)]
    return checked(Tree(root, [*targets, *features, *lets]))


def checked(tree: Tree) -> Tree:
    """Refuse what came out with an error, as when a column is both a number and text."""
    for found in mistakes(tree):
        if found.severity == "error":
            raise RulewoodError(f"cannot import these rules: {found.message}. Mend the source.")
    return tree


def _kind(values: Iterable[Formula], kinds: Kinds) -> Kind | None:
    return next(filter(None, (formula_kind(it, kinds) for it in values)), None)


def is_computed(value: Formula) -> bool:
    """Whether a value is neither a literal nor missing."""
    return isinstance(value, Operand) and value is not MISSING


def _spelt_out(name: str, root: Node, kind: Kind, definitions: Definitions) -> Node:
    """A target with classes has only literals for leaves."""

    def domain_of(value: Formula) -> Domain | None:
        return BOOLEAN if kind == "boolean" else definitions.domains.get(getattr(value, "name", ""))

    def expand(node: Any) -> Any:
        while isinstance(node, Leaf) and is_computed(value := node.values[0]):
            if isinstance(value, Ref) and value.name in definitions.lets:
                node = branch(definitions.lets[value.name])
            elif isinstance(value, SubDecision):
                node = value.root
            elif isinstance(domain := domain_of(value), Choice):
                arms = [(comparison(value, "==", it), Leaf(it)) for it in domain.values]
                node = first_match(arms, Leaf(MISSING))
            else:
                raise RulewoodError(
                    f"cannot import `{formula_text(value)}` as a result of `{name}`: only a number "
                    "can be computed or passed on. Give each result as a constant."
                )
        if isinstance(node, Leaf):
            return node
        return partial(If, node.condition), [node.then, node.otherwise]

    return unfold(root, expand)


def _in_step(root: Node, outputs: Mapping[str, Node]) -> bool:
    """Whether an output has the tests of the first one, so that it adds no leaves."""
    own, first = (
        [node.condition for node in walk(it) if isinstance(node, If)]
        for it in (root, next(iter(outputs.values())))
    )
    return not own or own == first


def _side_by_side(roots: Sequence[Node]) -> Node:
    """One tree that gives the values of all. A test that they share is made once."""
    tests, most = count(), MOST_COMBINED + sum(1 for root in roots for _ in walk(root))

    def expand(nodes: Any) -> Any:
        test = next((node.condition for node in nodes if isinstance(node, If)), None)
        if test is None:
            first = nodes[0]
            return Leaf([it.value for it in nodes], name=first.name, comments=first.comments)
        if next(tests) > most:
            raise RulewoodError(
                "the outputs have too many combinations for one tree. "
                "Import each by itself, with `--target NAME` (`target=`)."
            )
        pairs = [
            (it.then, it.otherwise) if isinstance(it, If) and it.condition == test else (it, it)
            for it in nodes
        ]
        return partial(If, test), list(zip(*pairs, strict=True))

    return unfold(tuple(roots), expand)
