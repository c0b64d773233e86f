"""The nodes of a tree, and the tree itself.

Depth is data: equality, hashing and pickling all rest on one flat walk, and repr is bounded.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar, assert_type

from attrs import evolve, field, frozen

from rulewood.errors import RulewoodError
from rulewood.tree.conditions import Condition, checked_condition
from rulewood.tree.counts import Counts, checked_counts, counts_key
from rulewood.tree.declarations import (
    Assert,
    Budget,
    Declaration,
    Feature,
    Let,
    Monotone,
    NamedSet,
    Outcome,
    Payoff,
    Target,
)
from rulewood.tree.display import Displayed
from rulewood.tree.formulas import Formula, Operand, SubDecision
from rulewood.tree.source import NO_COMMENTS, Comments, Source, Span, comment_lines
from rulewood.tree.values import Value, checked_name, distinct_literals, literal, set_key, value_key

Decision = Formula | tuple[Formula, ...]
Derived = TypeVar("Derived")


class _Structural(Displayed):
    """Equal by structure. A tree without declarations equals its root."""

    __slots__ = ()

    def __eq__(self: Any, other: object) -> bool:
        if not isinstance(other, _Structural):
            return NotImplemented
        return self is other or _structure(self) == _structure(other)

    def __hash__(self: Any) -> int:
        return hash(_structure(self))

    def as_formula(self: Any) -> Formula:
        """The tree as a value."""
        return SubDecision(self).as_formula()


@frozen(eq=False)
class _Node(_Structural):
    comments: Comments = field(default=NO_COMMENTS, repr=False, kw_only=True)
    span: Span | None = field(default=None, repr=False, kw_only=True)


def _result(value: Any) -> Formula:
    return value.as_formula() if hasattr(value, "as_formula") else literal(value)


def _outcome(value: Any) -> Decision:
    if not isinstance(value, tuple | list):
        return _result(value)
    if not value:
        raise RulewoodError("a leaf needs a value")
    return _result(value[0]) if len(value) == 1 else tuple(map(_result, value))


def _brackets(counts: Any) -> tuple[Counts, ...]:
    if type(counts) in (tuple, list):  # the usual case, spared the slow tests below
        return tuple(map(checked_counts, counts))
    if isinstance(counts, Mapping) or not isinstance(counts, Iterable | None):
        return (checked_counts(counts),)
    return tuple(map(checked_counts, counts or ()))


def _rule_name(name: Any) -> str | None:
    if name is not None and not isinstance(name, str):
        raise RulewoodError(f"a rule's name is text, not {name!r}")
    return name if name is None else str(literal(name))


@frozen(eq=False)
class Leaf(_Node):
    """A decision: `Leaf("decline", name="R01")`, `Leaf("Y", {"N": 1, "Y": 5})`.

    With several targets the value is a tuple. `counts` holds one bracket per target, or none.
    A value may be a formula, or `MISSING` for no decision.
    """

    value: Decision = field(converter=_outcome)
    counts: tuple[Counts, ...] = field(default=(), converter=_brackets)
    name: str | None = field(default=None, converter=_rule_name)

    @property
    def values(self) -> tuple[Formula, ...]:
        """One value per target."""
        return self.value if isinstance(self.value, tuple) else (self.value,)

    @property
    def is_fixed(self) -> bool:
        """Whether every value is a literal: neither computed nor missing."""
        return not any(isinstance(value, Operand) for value in self.values)

    @property
    def decision_key(self) -> Hashable:
        """Equal for leaves that decide the same, whatever their names and counts."""
        return tuple(map(value_key, self.values))


@frozen(eq=False)
class Hole(_Node):
    """`?`: a place for the learner to fill."""


def as_node(given: Any) -> "Node":
    """A node as it is, a tree's root, or a leaf for a plain value."""
    if isinstance(given, _Node):
        return given  # type: ignore[return-value]
    if isinstance(given, Tree):
        if given.declarations:
            raise RulewoodError("a tree with declarations cannot be a branch; use its `.root`")
        return given.root
    return Leaf(given)


class _Branching:
    __slots__ = ()

    def __reduce__(self: Any) -> tuple[Any, ...]:
        return _assemble, ([_shell(node) for node in walk(self)],)

    def __repr__(self: Any) -> str:
        about = self.condition if isinstance(self, If) else self.feature
        return f"{type(self).__name__}({about!r}, <{len(leaves(self))} leaves>)"


@frozen(eq=False, repr=False)
class If(_Branching, _Node):
    """`if condition then … else …`. A plain value stands for a leaf."""

    condition: Condition = field(converter=checked_condition)
    then: "Node" = field(converter=as_node)
    otherwise: "Node" = field(converter=as_node)


@frozen
class Case:
    """One arm of a `match`. The default arm lists the values that it is known to take, if any."""

    values: tuple[Value, ...] = field(converter=distinct_literals, eq=set_key)
    then: "Node" = field(converter=as_node)
    comments: Comments = field(default=NO_COMMENTS, eq=False, repr=False, kw_only=True)
    span: Span | None = field(default=None, eq=False, repr=False, kw_only=True)


def _cases(given: Any) -> tuple[Case, ...]:
    arms = given.items() if isinstance(given, Mapping) else given
    cases = tuple([arm if isinstance(arm, Case) else Case(*arm) for arm in arms])
    if not cases or not all(case.values for case in cases):
        raise RulewoodError("a `match` needs a case before its default, and each case a value")
    return cases


def _default(given: Any) -> Case:
    return given if isinstance(given, Case) else Case((), given)


@frozen(eq=False, repr=False)
class Match(_Branching, _Node):
    """A multiway split: `Match("job", {"fixed": "Y", ("temp", "none"): "N"}, "refer")`."""

    feature: str = field(converter=checked_name)
    cases: tuple[Case, ...] = field(converter=_cases)
    default: Case = field(converter=_default)

    @property
    def arms(self) -> tuple[Case, ...]:
        """The cases, then the default."""
        return (*self.cases, self.default)


End = Leaf | Hole
Split = If | Match
Node = End | Split


def _declarations(given: Iterable[Declaration]) -> tuple[Declaration, ...]:
    declarations = tuple(given)
    for item in declarations:
        if not isinstance(item, Declaration):
            raise RulewoodError(f"{item!r} is not a declaration, like a Target or a Feature")
    return declarations


@frozen(eq=False, repr=False)
class Tree(_Structural):
    """Declarations, in the order written, and a root.

    `header` is the opening comments that a blank line sets apart, with "" for each blank line
    among them; `footer` is the comments after the root. Only the parser gives a tree a `source`,
    and no copy inherits it, so an edited tree never points into a text that it no longer matches.
    """

    root: Node = field(converter=as_node)
    declarations: tuple[Declaration, ...] = field(default=(), converter=_declarations)
    header: tuple[str, ...] = field(default=(), converter=comment_lines, kw_only=True)
    footer: tuple[str, ...] = field(default=(), converter=comment_lines, kw_only=True)
    source: Source | None = field(default=None, init=False)
    _derived: dict[object, Any] = field(factory=dict, init=False)

    @property
    def targets(self) -> tuple[Target, ...]:
        return self._declared(Target)

    @property
    def features(self) -> tuple[Feature, ...]:
        return self._declared(Feature)

    @property
    def lets(self) -> tuple[Let, ...]:
        return self._declared(Let)

    @property
    def asserts(self) -> tuple[Assert, ...]:
        return self._declared(Assert)

    @property
    def monotones(self) -> tuple[Monotone, ...]:
        return self._declared(Monotone)

    @property
    def sets(self) -> tuple[NamedSet, ...]:
        return self._declared(NamedSet)

    @property
    def outcome(self) -> Outcome | None:
        return next(iter(self._declared(Outcome)), None)

    @property
    def payoffs(self) -> tuple[Payoff, ...]:
        return self._declared(Payoff)

    @property
    def budgets(self) -> tuple[Budget, ...]:
        return self._declared(Budget)

    def _declared(self, kind: type[Derived]) -> tuple[Derived, ...]:
        if (known := self._derived.get(kind)) is None:
            known = self._derived[kind] = tuple(
                [it for it in self.declarations if isinstance(it, kind)]
            )
        return known

    def derived(self, compute: Callable[["Tree"], Derived]) -> Derived:
        """`compute(tree)`, worked out once. The tree is frozen, so the answer cannot go stale."""
        try:
            known: Derived = self._derived[compute]
            return known
        except KeyError:
            pass  # outside the handler, so that a refusal is not shown as the result of a KeyError
        known = self._derived[compute] = compute(self)
        return known

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.root, self.declarations, self.header, self.footer, self.source)

    def __repr__(self) -> str:
        targets = ", ".join(target.name for target in self.targets)
        count = len(leaves(self))
        return f"<Tree{targets and ' for '}{targets}: {count} {'leaf' if count == 1 else 'leaves'}>"


def as_tree(tree: Tree | Node) -> Tree:
    """What every public function does to its first argument: a bare node is a tree too."""
    if isinstance(tree, Tree):
        return tree
    if isinstance(tree, _Node):
        return Tree(tree)
    raise RulewoodError(
        f"expected a tree, but got a {type(tree).__name__}. "
        "Make one with rw.parse(text), rw.load(path) or rw.learn(data, target)."
    )


def read_from(source: Source | None, tree: Tree) -> Tree:
    """A tree that was just made, now knowing the text that all its spans point into."""
    object.__setattr__(tree, "source", source)
    return tree


def children(node: Node) -> tuple[Node, ...]:
    """A node's branches, in text order."""
    if isinstance(node, If):
        return node.then, node.otherwise
    return tuple([arm.then for arm in node.arms]) if isinstance(node, Match) else ()


def with_children(node: Node, branches: Sequence[Node]) -> Node:
    """The same node over other branches."""
    if isinstance(node, If):
        return If(node.condition, *branches, comments=node.comments, span=node.span)
    if isinstance(node, Match):
        *cases, default = (evolve(a, then=b) for a, b in zip(node.arms, branches, strict=True))
        return evolve(node, cases=cases, default=default)
    return node


def walk(tree: Tree | Node) -> Iterator[Node]:
    """Every node in text order, so parents come before their children."""
    todo = [tree if isinstance(tree, _Node) else as_tree(tree).root]
    while todo:
        node = todo.pop()
        yield node
        if isinstance(node, If):
            todo += (node.otherwise, node.then)
        elif isinstance(node, Match):
            todo += reversed(children(node))


def leaves(tree: Tree | Node) -> tuple[End, ...]:
    """The leaves in text order, holes included."""
    return tuple([node for node in walk(tree) if isinstance(node, End)])


def decided_leaves(tree: Tree | Node) -> list[Leaf]:
    """The leaves in text order, without the holes."""
    return [node for node in walk(tree) if isinstance(node, Leaf)]


def is_named(node: Node) -> bool:
    """Whether a node is a rule with a name."""
    return isinstance(node, Leaf) and node.name is not None


def is_pinned(node: Node) -> bool:
    """Whether learners leave a rule alone: it is named, or its decision is computed or missing."""
    return isinstance(node, Leaf) and (node.name is not None or not node.is_fixed)


def outcome_key(leaf: End) -> Hashable:
    """Equal for leaves that give the same decision under the same rule name."""
    return (leaf.decision_key, leaf.name) if isinstance(leaf, Leaf) else None


def own_key(node: Node) -> Hashable:
    """What a node is compared by, its branches aside."""
    if isinstance(node, If):
        return node.condition
    if isinstance(node, Leaf):
        return node.decision_key, node.name, tuple(map(counts_key, node.counts))
    if isinstance(node, Match):
        return node.feature, tuple([set_key(arm.values) for arm in node.arms])
    assert_type(node, Hole)
    return None


def _structure(given: Any) -> tuple[Hashable, ...]:
    tree = as_tree(given)
    return (tree.declarations, *map(own_key, walk(tree.root)))


def _shell(node: Node) -> tuple[Any, ...]:
    """A node without its branches, in a form that pickles without recursion."""
    if isinstance(node, If):
        return node.condition, node.comments, node.span
    if isinstance(node, Match):
        return node.feature, node.comments, node.span, [evolve(a, then=Hole()) for a in node.arms]
    return (node,)


def _assemble(shells: list[tuple[Any, ...]]) -> Node:
    done: list[Node] = []
    for shell in reversed(shells):
        match shell:
            case (condition, comments, span):
                done.append(If(condition, done.pop(), done.pop(), comments=comments, span=span))
            case (feature, comments, span, arms):
                *cases, default = [evolve(arm, then=done.pop()) for arm in arms]
                done.append(Match(feature, cases, default, comments=comments, span=span))
            case _:
                done.append(shell[0])
    return done.pop()


def _restore(root: Node, declarations: Any, header: Any, footer: Any, source: Any) -> Tree:
    return read_from(source, Tree(root, declarations, header=header, footer=footer))
