"""Trees from trees. Each keeps comments and declarations, and shares what it did not change."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from attrs import evolve

from rulewood.errors import RulewoodError, closest, counted, did_you_mean, listing
from rulewood.tree.conditions import (
    AnyTest,
    Compare,
    Condition,
    In,
    checked_condition,
    literals_in,
)
from rulewood.tree.declarations import Let
from rulewood.tree.formulas import SubDecision
from rulewood.tree.index import index_of
from rulewood.tree.nodes import (
    Decision,
    End,
    If,
    Leaf,
    Match,
    Node,
    Split,
    Tree,
    as_node,
    as_tree,
    decided_leaves,
    leaves,
)
from rulewood.tree.parts import Part, computed_in_rules, every_part, refs_in, rewritten
from rulewood.tree.schema import schema_of
from rulewood.tree.uniting import united
from rulewood.tree.values import set_key
from rulewood.tree.walks import (
    branch_conditions,
    comments_under,
    fold,
    headed,
    rebuilt,
    with_comments,
)

Where = str | Sequence[int]
Branch = Tree | Node | Decision


def map_leaves(tree: Tree | Node, f: Callable[[End], Branch]) -> Tree:
    """The tree with `f(leaf)` at each leaf and hole. A plain value changes only the decision."""
    tree = as_tree(tree)
    return with_root(tree, fold(tree, lambda old: _in_place_of(old, f(old), tree), rebuilt))


def map_tests(tree: Tree | Node, f: Callable[[AnyTest], Condition]) -> Tree:
    """The tree with `f(test)` for each test: in an `and`, a `case`, a formula or a `let` too.

    Below a test whose answer may change, the counts go. Asserts stay as they are.
    """

    def in_part(part: Any) -> Any:
        if isinstance(part, Match):
            old = branch_conditions(part)
            new = tuple([checked_condition(f(test)) for test in old])  # type: ignore[arg-type]
            return part if new == old else _with_conditions(part, new)
        if isinstance(part, AnyTest) and (mapped := checked_condition(f(part))) != part:
            return mapped
        return part

    return _with_parts_changed(as_tree(tree), in_part)


def _with_parts_changed(tree: Tree, in_part: Callable[[Any], Any]) -> Tree:
    """Change what the `let`s, tests and leaves hold, and drop the counts that depend on it."""
    declarations = [
        rewritten(it, in_part) if isinstance(it, Let) else it for it in tree.declarations
    ]
    moved: set[str] = set()  # the `let`s whose values may change
    for before, after in zip(tree.declarations, declarations, strict=True):
        if isinstance(before, Let) and (after is not before or _uses([before], moved)):
            moved.add(before.name)
    if moved:
        tree = evolve(tree, declarations=declarations)
    index, changed, unsure = index_of(tree), {}, set()
    for at, node in enumerate(index.nodes):
        old = branch_conditions(node) if isinstance(node, Split) else ()
        if (new := tuple([rewritten(one, in_part) for one in old])) != old:
            changed[at] = new
        if at in changed or _uses(old, moved):
            unsure.add(at)
    untouched = set(index.outside(unsure))

    def leaf(at: int) -> Node:
        node = rewritten(index.nodes[at], in_part)
        return node if at in untouched else without_counts(node)

    def split(at: int, branches: list[Node]) -> Node:
        node: Any = rebuilt(index.nodes[at], branches)
        return _with_conditions(node, changed[at]) if at in changed else node

    return with_root(tree, index.upward(leaf, split)[0])


def _uses(parts: Iterable[Part], names: set[str]) -> bool:
    return bool(names) and any(ref.name in names for part in parts for ref in refs_in(part))


def subtree(tree: Tree | Node, where: Where) -> Node:
    """The rule with this name, or the node that these branches lead to: 0 is `then`, 1 `else`."""
    tree = as_tree(tree)
    return _inner_rule(tree, where) or index_of(tree).nodes[_number_of(tree, where)]


def replace(tree: Tree | Node, where: Where, node: Branch) -> Tree:
    """The tree with a node, a plain value or another tree in place of `subtree(tree, where)`."""
    tree = as_tree(tree)
    if inner := _inner_rule(tree, where):
        if isinstance(node, Tree) and node.declarations:
            raise RulewoodError(
                f"`{where}` is a rule of a sub-decision, which has no declarations. "
                "Give the tree's `.root`, and declare what it needs in this one."
            )
        branch = without_counts(_in_place_of(inner, node, tree))
        return _with_parts_changed(tree, lambda part: branch if part is inner else part)
    index, at = index_of(tree), _number_of(tree, where)
    if isinstance(node, Tree) and node.declarations:
        root = node.root if node.outcome == tree.outcome else without_counts(node.root)
        tree, node = evolve(tree, declarations=united(tree, node)), root
    new = _in_place_of(index.nodes[at], node, tree)
    return with_root(tree, index.with_nodes({at: new}))


def graft(tree: Tree | Node, others: Mapping[Any, Branch]) -> Tree:
    """The tree that lets `others[decision]` decide wherever it gave that decision.

    Declarations are united, and a clash is refused. The others' counts are of other rows, and go.
    """
    tree = as_tree(tree)
    if not isinstance(others, Mapping):
        raise RulewoodError("`graft` maps decisions to trees, as in {'refer': other}.")
    roots, whole = {}, tree
    for decision, given in others.items():
        _require_decision(tree, Leaf(decision))
        other = given if isinstance(given, Tree) else Tree(as_node(given))
        header, footer = whole.header + other.header, whole.footer + other.footer
        whole = Tree(tree.root, united(whole, other), header=header, footer=footer)
        roots[Leaf(decision).decision_key] = without_counts(other.root)

    def leaf(old: End) -> Node:
        if not isinstance(old, Leaf) or (new := roots.get(old.decision_key)) is None:
            return old
        if isinstance(new, Leaf) and new.name is None:
            new = evolve(new, name=old.name)
        return with_comments(new, old.comments)

    return with_root(whole, fold(tree, leaf, rebuilt))


def with_root(tree: Tree, root: Node) -> Tree:
    """The tree over other rules: the very same tree if they are its own."""
    return tree if root is tree.root else evolve(tree, root=root)


def without_counts(root: Node) -> Node:
    """The same rules, with no brackets."""

    def leaf(node: End) -> Node:
        return evolve(node, counts=()) if isinstance(node, Leaf) and node.counts else node

    return fold(root, leaf, rebuilt)


def _in_place_of(old: Node, given: Branch, tree: Tree) -> Node:
    """What takes a node's place, with the comments that would be lost and the counts that hold."""
    if given is old:
        return old
    new = as_node(given)
    if isinstance(old, Leaf) and isinstance(new, Leaf):
        if not isinstance(given, Node | Tree):
            if new.decision_key == old.decision_key:
                return old
            new = evolve(old, value=new.value)
        if old.counts and new.counts == old.counts and not _counts_hold(old, new, tree):
            new = evolve(new, counts=())
    lost = comments_under(old)
    if lost and (kept := comments_under(new).lines):
        return headed(new, lost.without(kept))
    return with_comments(new, lost) if isinstance(old, End) else headed(new, lost)


def _counts_hold(old: Leaf, new: Leaf, tree: Tree) -> bool:
    """The rows' classes are what they were, whichever is decided. A mean is not."""
    targets = schema_of(tree).targets
    if schema_of(tree).counted is not targets:  # they count outcomes
        return True
    return len(new.values) == len(old.values) and all(
        set_key([after]) <= set_key(target.classes or [before])
        for before, after, target in zip(old.values, new.values, targets, strict=False)
    )


def _with_conditions(node: Split, conditions: Sequence[Condition]) -> Node:
    """A `match` stays one while its cases list values of one feature, or else becomes a chain."""
    if isinstance(node, If):
        return evolve(node, condition=conditions[0])
    tests = [
        test
        for test in conditions
        if (isinstance(test, In) and not test.negated)
        or (isinstance(test, Compare) and test.op == "==")
    ]
    if len(tests) == len(conditions) and len({test.feature for test in tests}) == 1:
        cases = [evolve(c, values=literals_in(t)) for c, t in zip(node.cases, tests, strict=True)]
        default = evolve(node.default, values=())  # what it was known to take may be no more
        return evolve(node, feature=tests[0].feature, cases=cases, default=default)
    chain = with_comments(node.default.then, node.default.comments)
    for case, condition in zip(node.cases[::-1], conditions[::-1], strict=True):
        chain = If(condition, case.then, chain, comments=case.comments)
    return headed(chain, node.comments)


def _inner_rules(tree: Tree) -> list[Leaf]:
    """The named rules of the sub-decisions."""
    parts = *every_part(*tree.lets), *computed_in_rules(tree)
    ends = [end for part in parts if isinstance(part, SubDecision) for end in leaves(part.root)]
    return [end for end in ends if isinstance(end, Leaf) and end.name is not None]


def _inner_rule(tree: Tree, where: Where) -> Leaf | None:
    """The rule of a sub-decision that a name means, if no rule of the tree itself has it."""
    if not isinstance(where, str) or any(it.name == where for it in decided_leaves(tree)):
        return None
    found = [leaf for leaf in _inner_rules(tree) if leaf.name == where]
    if len(found) > 1:
        raise RulewoodError(
            f"{len(found):,} rules of sub-decisions are named `{where}`. Give each its own name."
        )
    return found[0] if found else None


def _number_of(tree: Tree, where: Where) -> int:
    index = index_of(tree)
    if isinstance(where, str):
        names = {at: node.name for at, node in enumerate(index.nodes) if isinstance(node, Leaf)}
        found = [at for at, name in names.items() if name == where]
        if not found:
            known = *names.values(), *(leaf.name for leaf in _inner_rules(tree))
            hint = did_you_mean(where, filter(None, known))
            raise RulewoodError(f"no rule is named `{where}`.{hint}")
        if len(found) > 1:
            places = [tuple([turn.branch for turn in index.turns_to(at)]) for at in found[:3]]
            raise RulewoodError(
                f"{len(found):,} rules are named `{where}`. "
                f"Say which by its branches: {listing(places)}."
            )
        return found[0]
    if not isinstance(where, Sequence):
        raise RulewoodError(
            f"`where` is a rule's name or a tuple of branch numbers, like (1, 0); not {where!r}."
        )
    at, branches = 0, list[Any](where)
    for depth, branch in enumerate(branches):
        below = index.children[at]
        if branch not in range(-len(below), len(below)):
            has = counted(len(below), "branch", "branches")
            raise RulewoodError(
                f"there is no branch {branch!r} at depth {depth:,}: that node has {has}. "
                "Branches count from 0, and `else` is the last."
            )
        at = below[int(branch)]
    return at


def _require_decision(tree: Tree, wanted: Leaf) -> None:
    """A decision that the tree could give, but does not, is no mistake. A misspelt one is."""
    if any(leaf.decision_key == wanted.decision_key for leaf in decided_leaves(tree)):
        return
    for value, target in zip(wanted.values, schema_of(tree).targets, strict=False):
        known = [str(label) for label in target.classes or ()]
        if known and str(value) not in known and (tree.targets or closest(str(value), known)):
            raise RulewoodError(
                f"these rules never decide `{value}`.{did_you_mean(str(value), known)} "
                f"Their classes are {listing(known)}."
            )
