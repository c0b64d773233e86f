"""Clearing up after a part of a tree was replaced, and leaving the rest as it was written."""

from collections.abc import Container, Hashable, Sequence

from attrs import evolve

from rulewood.reason.outline import Outline, descend
from rulewood.reason.solver import Path
from rulewood.reason.space import Space
from rulewood.tree.nodes import Hole, If, Leaf, Match, Node, children, own_key, walk
from rulewood.tree.source import NO_COMMENTS
from rulewood.tree.walks import comments_under, headed, own_comments, rebuilt


def path_to(space: Space, outline: Outline, at: int) -> Path:
    """The claims that lead to a node."""
    turns, path = [], Path(space)
    while at:
        turns.append(outline.turns[at])
        at = turns[-1].at
    for turn in reversed(turns):
        path.assume(space.guards(turn.node)[turn.branch])
    return path


def is_named(node: Node) -> bool:
    return isinstance(node, Leaf) and node.name is not None


def _dead(path: Path, outline: Outline) -> set[int]:
    return {at for at in descend(outline, path) if at and not path.possible()}


def without_dead_branches(path: Path, new: Node, old: Node) -> Node:
    """`new`, which replaces `old` at the end of a path, less the branches that this shuts off."""
    outline, before = Outline(new), Outline(old)
    dead = _dead(path, outline)
    if not dead:
        return new
    dead_already = {id(before.nodes[at]) for at in _dead(path, before)}
    dead = {
        at
        for at in dead
        if id(outline.nodes[at]) not in dead_already
        and not any(map(is_named, outline.nodes[at : outline.ends[at]]))
    }
    done: list[Node] = []
    for node, below in zip(outline.nodes[::-1], outline.children[::-1], strict=True):
        kept = [at not in dead for at in below]
        node = rebuilt(node, [done.pop() for _ in below])
        done.append(node if all(kept) else with_branches(node, kept))
    return done.pop()


def with_branches(node: Node, kept: Sequence[bool]) -> Node:
    """A split with only some of its branches, or one branch alone. Every comment stays."""
    branches = list(zip(children(node), kept, strict=True))
    lost = [comments_under(branch) for branch, stays in branches if not stays]
    if not isinstance(node, Match) or sum(kept) == 1:
        only = next(branch for branch, stays in branches if stays)
        return headed(only, sum([*own_comments(node), *lost], NO_COMMENTS))
    lost += [arm.comments for arm, stays in zip(node.arms, kept, strict=True) if not stays]
    *cases, default = [arm for arm, stays in zip(node.arms, kept, strict=True) if stays]
    return headed(evolve(node, cases=cases, default=default), sum(lost, NO_COMMENTS))


def merged(node: Node) -> Node:
    """A split's first branch, if no input's decision or rule name depends on the split."""
    if isinstance(node, Leaf | Hole):
        return node
    first, *others = children(node)
    if all(_alike(first, other) for other in others):
        return with_branches(node, [True, *[False] * len(others)])
    ends = (it for it in walk(node) if isinstance(it, Leaf | Hole))
    leaf = next(ends)
    if all(_alike(leaf, other) for other in ends):
        return headed(evolve(leaf, comments=NO_COMMENTS), comments_under(node))
    return node


def _alike(first: Node, second: Node) -> bool:
    return all(_key(a) == _key(b) for a, b in zip(walk(first), walk(second), strict=False))


def _key(node: Node) -> Hashable:
    """Named rules and holes are like nothing else."""
    if isinstance(node, If | Match):
        return own_key(node)
    return node.decision_key if isinstance(node, Leaf) and node.name is None else object()


def with_merges(root: Node, untouched: Container[int]) -> Node:
    """Merge the splits that make no difference, but for the nodes with these ids."""
    done: list[Node] = []
    for node in reversed(list(walk(root))):
        branches = [done.pop() for _ in children(node)]
        done.append(node if id(node) in untouched else merged(rebuilt(node, branches)))
    return done.pop()
