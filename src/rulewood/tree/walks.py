"""Folds and rewrites at any depth."""

from collections.abc import Callable, Iterator, Sequence
from operator import is_
from typing import TypeVar

from attrs import evolve
from toolz import concat

from rulewood.tree.conditions import Condition, In, Test, one_of, tests_in
from rulewood.tree.nodes import Hole, If, Leaf, Match, Node, Tree, children, walk, with_children
from rulewood.tree.source import NO_COMMENTS, Comments

Result = TypeVar("Result")


def fold(root: Node, combine: Callable[[Node, list[Result]], Result]) -> Result:
    """Combine each node with its children's results, from the leaves up (last leaf first)."""
    done: list[Result] = []
    for node in reversed(list(walk(root))):
        done.append(combine(node, [done.pop() for _ in children(node)]))
    return done.pop()


def rebuilt(node: Node, branches: Sequence[Node]) -> Node:
    """The node over these branches: the very same object if none of them changed."""
    return node if all(map(is_, children(node), branches)) else with_children(node, branches)


def rewrite(root: Node, change: Callable[[Node], Node]) -> Node:
    """Apply `change` to every node, children first."""
    return fold(root, lambda node, branches: change(rebuilt(node, branches)))


def with_leaves(root: Node, replacements: Sequence[Node]) -> Node:
    """Replace the leaves and holes, in text order."""
    remaining = list(replacements)
    return rewrite(root, lambda node: remaining.pop() if isinstance(node, Leaf | Hole) else node)


def depth(root: Node) -> int:
    """The most splits on any path; a lone leaf has depth 0."""
    return fold(root, lambda _, below: 1 + max(below, default=-1))


def branch_conditions(node: If | Match) -> tuple[Condition, ...]:
    """A condition for each branch but the last. The first that is true wins, or else the last."""
    if isinstance(node, If):
        return (node.condition,)
    return tuple([evolve(one_of(node.feature, case.values), span=case.span) for case in node.cases])


def tests_under(root: Node) -> Iterator[Test]:
    """Every single-feature test in text order. Each `match` arm that lists values is an `In`."""
    for node in walk(root):
        if isinstance(node, If):
            yield from tests_in(node.condition)
        elif isinstance(node, Match):
            yield from (In(node.feature, a.values, span=a.span) for a in node.arms if a.values)


def claims_of(tree: Tree) -> list[Condition]:
    """The premises and conclusions of the asserts, in text order."""
    return [c for it in tree.asserts for c in (it.premise, it.conclusion) if c is not None]


def own_comments(node: Node) -> tuple[Comments, ...]:
    """The comments on a node and, for a `match`, on its arms."""
    arms = node.arms if isinstance(node, Match) else ()
    return (node.comments, *(arm.comments for arm in arms))


def comments_under(root: Node) -> Comments:
    """Every comment in a subtree, for whatever takes its place."""
    return sum(filter(None, concat(map(own_comments, walk(root)))), NO_COMMENTS)


def with_comments(node: Node, inherited: Comments) -> Node:
    """The node, with the comments of something that it replaces put before its own."""
    return evolve(node, comments=inherited + node.comments) if inherited else node


def orphaned(comments: Comments) -> Comments:
    """Comments whose line is gone must not end up beside another's."""
    return Comments((*comments.above, *filter(None, [comments.beside])))


def headed(node: Node, orphans: Comments) -> Node:
    """Comments whose line is gone stand above what took its place."""
    return with_comments(node, orphaned(orphans))
