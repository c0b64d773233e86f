"""Folds and rewrites at any depth."""

from collections.abc import Callable, Iterator, Sequence
from operator import is_
from typing import Any, TypeVar

from attrs import evolve
from toolz import concat

from rulewood.tree.conditions import AnyTest, Compare, Condition, In, one_of, tests_in
from rulewood.tree.nodes import (
    End,
    If,
    Match,
    Node,
    Split,
    Tree,
    as_tree,
    children,
    walk,
    with_children,
)
from rulewood.tree.source import NO_COMMENTS, Comments

Result = TypeVar("Result")
Seed = TypeVar("Seed")
Expanded = tuple[Callable[..., Node], Sequence[Seed]]


def fold(
    tree: Tree | Node,
    leaf: Callable[[End], Result],
    split: Callable[[Split, list[Result]], Result],
) -> Result:
    """`leaf(node)` at each leaf and hole, in text order, and `split(node, results)` above them."""
    order: list[tuple[Any, int]] = []
    todo = [tree if isinstance(tree, Node) else as_tree(tree).root]
    while todo:
        if isinstance(node := todo.pop(), If):
            order.append((node, 2))
            todo += node.then, node.otherwise
        elif isinstance(node, Match):
            order.append((node, len(node.cases) + 1))
            todo += children(node)
        else:
            order.append((node, 0))
    done: list[Result] = []
    for node, width in reversed(order):
        if width:
            done[-width:] = (split(node, done[-width:]),)
        else:
            done.append(leaf(node))
    return done[0]


def unfold(seed: Seed, expand: Callable[[Seed], Node | Expanded[Seed]]) -> Node:
    """A tree from the top down, in text order.

    `expand` gives a finished node, or a function that joins branches and the seeds of those.
    """
    order, todo = [], [seed]
    while todo:
        order.append(step := expand(todo.pop()))
        todo += reversed(step[1]) if isinstance(step, tuple) else ()
    done: list[Node] = []
    for step in reversed(order):
        done.append(step[0](*[done.pop() for _ in step[1]]) if isinstance(step, tuple) else step)
    return done[0]


def rebuilt(node: Node, branches: Sequence[Node]) -> Node:
    """The node over these branches: the very same object if none of them changed."""
    return node if all(map(is_, children(node), branches)) else with_children(node, branches)


def rewrite(root: Node, change: Callable[[Node], Node]) -> Node:
    """Apply `change` to every node, children first."""
    return fold(root, change, lambda node, branches: change(rebuilt(node, branches)))


def with_leaves(root: Node, replacements: Sequence[Node]) -> Node:
    """Replace the leaves and holes, in text order."""
    remaining = iter(replacements)
    return fold(root, lambda _: next(remaining), rebuilt)


def depth(tree: Tree | Node) -> int:
    """The most splits on any path; a lone leaf has depth 0."""
    return fold(tree, lambda _: 0, lambda _, below: 1 + max(below))


def branch_conditions(node: Split) -> tuple[Condition, ...]:
    """A condition for each branch but the last. The first that is true wins, or else the last."""
    if isinstance(node, If):
        return (node.condition,)
    return tuple([one_of(node.feature, case.values, span=case.span) for case in node.cases])


def tests_under(root: Node) -> Iterator[AnyTest]:
    """Every test in text order. Each `match` arm that lists values is an `In`."""
    for node in walk(root):
        if isinstance(node, If):
            if type(node.condition) is Compare:  # most tests
                yield node.condition
            else:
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


def comments_under(root: Tree | Node) -> Comments:
    """Every comment in a subtree, for whatever takes its place."""
    *others, last = NO_COMMENTS, *filter(None, concat(map(own_comments, walk(root))))
    return Comments(concat(one.lines for one in others)) + last


def with_comments(node: Node, inherited: Comments) -> Node:
    """The node, with the comments of something that it replaces put before its own."""
    return evolve(node, comments=inherited + node.comments) if inherited else node


def orphaned(comments: Comments) -> Comments:
    """Comments whose line is gone must not end up beside another's."""
    return Comments(comments.lines)


def headed(node: Node, orphans: Comments) -> Node:
    """Comments whose line is gone stand above what took its place."""
    return with_comments(node, orphaned(orphans))


def with_branches(node: Node, kept: Sequence[bool]) -> Node:
    """A split with only some of its branches, or one branch alone. Every comment stays."""
    if all(kept):
        return node
    if not isinstance(node, Match) or sum(kept) == 1:
        branches = list(children(node))
        only = branches.pop(kept.index(True))
        return headed(only, sum([*own_comments(node), *map(comments_under, branches)], NO_COMMENTS))
    arms, orphans = [], NO_COMMENTS
    for arm, stays in zip(node.arms, kept, strict=True):
        if stays:
            arms.append(evolve(arm, comments=orphaned(orphans) + arm.comments))
        orphans = NO_COMMENTS if stays else orphans + arm.comments + comments_under(arm.then)
    last = evolve(arms[-1], comments=orphaned(orphans) + arms[-1].comments)
    return evolve(node, cases=arms[:-1], default=last)


def tests_of(tree: Tree) -> tuple[AnyTest, ...]:
    """The tests of the asserts, then those of the rules."""
    claims = claims_of(tree)
    return (*(test for claim in claims for test in tests_in(claim)), *tests_under(tree.root))
