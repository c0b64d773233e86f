"""Shorter rules that decide the same."""

from collections import Counter
from collections.abc import Generator, Hashable, Sequence
from operator import is_
from typing import NamedTuple

from attrs import evolve

from rulewood.errors import counted
from rulewood.notes import Note, OnNote, notifier
from rulewood.reason.bypass import MissingGuards
from rulewood.reason.claims import Claim
from rulewood.reason.combining import combined, pooled
from rulewood.reason.idle_parts import Trimmer
from rulewood.reason.solver import Path
from rulewood.reason.space import space_of
from rulewood.text.mistakes import require_runnable
from rulewood.text.printer import condition_text, outcome_text
from rulewood.tree.nodes import (
    Case,
    Hole,
    If,
    Leaf,
    Match,
    Node,
    Tree,
    as_tree,
    children,
    leaves,
    own_key,
)
from rulewood.tree.schema import schema_of
from rulewood.tree.source import NO_COMMENTS, Comments
from rulewood.tree.walks import (
    comments_under,
    headed,
    orphaned,
    own_comments,
    rebuilt,
    with_comments,
)

_LOOK_AHEAD = 12  # nodes searched for the leaf that would take a redundant rule's inputs

_EDITS = {
    "dead": ("removed", "dead branch", "dead branches"),
    "equal": ("merged", "branch with its equal", "branches with their equals"),
    "part": ("dropped", "idle part of a test", "idle parts of tests"),
}


def simplify(tree: Tree | Node, *, on_note: OnNote | None = None) -> Tree:
    """The same decision and rule name for every input, from fewer rules.

    Dead branches go, equal branches are merged with their counts added up, and tests lose the
    parts that make no difference. Declarations, comments and named rules stay, and so does an
    `is missing` that tells `check` that a missing value is meant to pass a named rule.
    """
    tree = as_tree(tree)
    require_runnable(tree, holes=True)
    rewriter, root = _Rewriter(tree), tree.root
    while (shorter := rewriter.once_over(root)) is not root:
        root = shorter
    for note in rewriter.notes():
        notifier(on_note)(note)
    return tree if root is tree.root else evolve(tree, root=root, source=None)


class _Done(NamedTuple):
    """A simplified branch. `shape` is equal for equal subtrees, whatever their counts and names."""

    node: Node
    shape: int
    pin: Leaf | None = None  # its first named rule
    names: int | None = None  # equal for subtrees whose rules bear the same names


_Arm = tuple[Case, _Done]
_Job = Generator[Node, _Done, _Done]  # asks for each branch to be simplified, on the way


class _Rewriter:
    def __init__(self, tree: Tree) -> None:
        self._tree, self._path = tree, Path(space_of(tree))
        self._missing_guards = MissingGuards(tree)
        self._targets = schema_of(tree).targets
        self._shapes: dict[Hashable, int] = {}
        self._edits = Counter[str]()
        self._held: dict[str, None] = {}
        self._lost_counts = False

    def once_over(self, root: Node) -> Node:
        """One pass, from the leaves up. The very same root comes back if nothing changed."""
        self._held.clear()
        if isinstance(root, Leaf | Hole):
            return root
        if root is not self._tree.root and self._missing_guards:
            self._missing_guards = MissingGuards(evolve(self._tree, root=root, source=None))
        jobs, done = [self._job(root)], None
        while jobs:
            try:
                below = jobs[-1].send(done)  # type: ignore[arg-type]
            except StopIteration as finished:
                jobs.pop()
                done = finished.value
            else:
                done = self._leaf(below) if isinstance(below, Leaf | Hole) else None
                if isinstance(below, If | Match):
                    jobs.append(self._job(below))
        assert done is not None
        return done.node

    def notes(self) -> list[Note]:
        """What was changed, and what named rules held back."""
        said = [
            f"{verb} {counted(self._edits[edit], *nouns)}"
            for edit, (verb, *nouns) in _EDITS.items()
            if self._edits[edit]
        ]
        notes = [Note("simplified", ", ".join(said), details=dict(self._edits))] if said else []
        if self._lost_counts:
            message = "a dead branch had counts, which went with it; `recount` refreshes the rest"
            notes.append(Note("stale-counts", message))
        return notes + [Note("pinned", message) for message in self._held]

    def _shape(self, key: Hashable) -> int:
        return self._shapes.setdefault(key, len(self._shapes))

    def _leaf(self, leaf: Leaf | Hole) -> _Done:
        if isinstance(leaf, Hole):
            return _Done(leaf, self._shape(object()))
        if leaf.name is None:
            return _Done(leaf, self._shape(leaf.decision_key))
        return _Done(leaf, self._shape(leaf.decision_key), leaf, self._shape(leaf.name))

    def _over(self, node: Node, branches: Sequence[_Done]) -> _Done:
        shape = self._shape((None, own_key(node), *[branch.shape for branch in branches]))
        pin = next((branch.pin for branch in branches if branch.pin), None)
        names = self._shape(("names", *[branch.names for branch in branches])) if pin else None
        return _Done(rebuilt(node, [branch.node for branch in branches]), shape, pin, names)

    def _job(self, node: If | Match) -> _Job:
        path, guards = self._path, self._path.space.guards(node)
        branches: list[_Done | None] = []
        held = False
        for guard, child in zip(guards, children(node), strict=True):
            path.assume(guard)
            if path.possible():
                branches.append((yield child))
            else:
                branches.append(self._dead(child))
                held = held or branches[-1] is not None
            path.retract()
        live = [branch for branch in branches if branch]
        if len(live) == 1:
            return self._alone(node, branches, live[0])
        if isinstance(node, Match):
            return self._match(node, self._live_arms(node, guards, branches), held)
        return self._over(node, live) if held else self._if(node, guards, *live)

    def _dead(self, node: Node) -> _Done | None:
        """Nothing, unless the branch holds a named rule: then it stays as it is."""
        decided = [leaf for leaf in leaves(node) if isinstance(leaf, Leaf)]
        pins = [leaf for leaf in decided if leaf.name is not None]
        for pin in pins:
            self._held[f"kept `{outcome_text(pin)}`, which no input reaches: it has a name"] = None
        if pins:
            return _Done(node, self._shape(object()), pins[0])
        self._edits["dead"] += 1
        self._lost_counts |= any(any(leaf.counts) for leaf in decided)
        return None

    def _alone(self, node: If | Match, branches: Sequence[_Done | None], only: _Done) -> _Done:
        """The one branch that is left, in its split's place and with every comment."""
        gone = [comments_under(c) for c, b in zip(children(node), branches, strict=True) if not b]
        comments = sum([*own_comments(node), *gone], NO_COMMENTS)
        return only._replace(node=headed(only.node, comments))

    def _mergeable(self, first: _Done, second: _Done) -> bool:
        if first.shape != second.shape:
            return False
        if (pin := first.pin or second.pin) and first.names != second.names:
            message = f"kept `{outcome_text(pin)}` apart from an equal branch: it has a name"
            self._held[message] = None
        return first.names == second.names

    def _if(self, node: If, guards: Sequence[Claim], then: _Done, otherwise: _Done) -> _Done:
        spared = self._missing_guards.within(node.condition, self._path)
        if (merged := self._without_test(node, guards, then, otherwise)) is not None:
            if not spared:
                self._edits["equal"] += 1
                return merged
            why = "it shows that a missing value is meant to pass a named rule"
            self._held[f"kept `{condition_text(spared[0])}`: {why}"] = None
        trimmer = Trimmer(self._path, spared=spared)
        if (condition := trimmer.trimmed(node.condition)) is not node.condition:
            self._edits["part"] += len(trimmer.dropped)
            node = evolve(node, condition=condition)
        return self._over(node, [then, otherwise])

    def _without_test(
        self, node: If, guards: Sequence[Claim], then: _Done, otherwise: _Done
    ) -> _Done | None:
        """Both branches as one, if that decides the same."""
        if self._mergeable(then, otherwise):
            merged = combined([then.node, otherwise.node], self._targets)
            return then._replace(node=with_comments(merged, node.comments))
        for own, other, guard in (then, otherwise, guards[0]), (otherwise, then, guards[1]):
            if isinstance(own.node, Leaf) and isinstance(other.node, If | Match):
                moved = with_comments(own.node, node.comments) if own is then else own.node
                if (absorbed := self._absorbed(moved, other.node, guard)) is not None:  # type: ignore[arg-type]
                    heading = NO_COMMENTS if own is then else node.comments
                    return other._replace(node=with_comments(absorbed, heading))
        return None

    def _absorbed(self, leaf: Leaf, other: Node, guard: Claim) -> Node | None:
        """The other branch with a leaf merged in, if all of the leaf's inputs would meet there."""
        path, route = self._path, list[tuple[Node, int]]()
        with path.assuming(guard):
            while isinstance(other, If | Match) and len(route) < _LOOK_AHEAD:
                guards = path.space.guards(other)
                open_ = (k for k, one in enumerate(guards) if path.allows(one))
                if (branch := next(open_, None)) is None or next(open_, None) is not None:
                    return None
                route.append((other, branch))
                other = children(other)[branch]
        if not isinstance(other, Leaf) or not self._mergeable(self._leaf(leaf), self._leaf(other)):
            return None
        merged: Node = pooled([leaf, other], self._targets)
        for split, branch in reversed(route):
            below = children(split)
            merged = rebuilt(split, [*below[:branch], merged, *below[branch + 1 :]])
        return merged

    def _match(self, node: Match, live: list[_Arm], held: bool) -> _Done:
        # Moving arms about could wake a dead one that only its name keeps.
        groups = [[arm] for arm in live] if held else self._equal_arms(live)
        arms, branches = zip(*map(self._merged_arm, groups), strict=True)
        if len(arms) == 1:
            heading = node.comments + arms[0].comments
            return branches[0]._replace(node=headed(branches[0].node, heading))  # type: ignore[no-any-return]
        if len(arms) != len(node.arms) or not all(map(is_, arms, node.arms)):
            node = evolve(node, cases=arms[:-1], default=arms[-1])
        return self._over(node, branches)

    def _live_arms(
        self, node: Match, guards: Sequence[Claim], done: Sequence[_Done | None]
    ) -> list[_Arm]:
        """The arms that stay, with only the values that reach them, and the others' comments."""
        live, orphans = [], NO_COMMENTS
        for arm, guard, branch in zip(node.arms, guards, done, strict=True):
            if branch is None:
                orphans += arm.comments + comments_under(arm.then)
                continue
            trimmer = Trimmer(self._path)
            values = trimmer.arm_values(node, arm, guard)
            self._edits["part"] += len(trimmer.dropped)
            shorter = evolve(arm, values=values) if trimmer.dropped else arm
            live.append((_annotated(shorter, orphans), branch))
            orphans = NO_COMMENTS
        live[-1] = _annotated(live[-1][0], orphans), live[-1][1]
        return live

    def _equal_arms(self, arms: list[_Arm]) -> list[list[_Arm]]:
        """Arms with equal branches together. The last arm's group comes last, as the default."""
        groups: dict[Hashable, list[_Arm]] = {}
        firsts: dict[int, _Done] = {}
        for arm, branch in arms:
            if firsts.setdefault(branch.shape, branch) is not branch:
                self._mergeable(firsts[branch.shape], branch)  # for its note
            key = branch.shape, branch.names
            groups.setdefault(key, []).append((arm, branch))
        last = groups.pop(key)
        return [*groups.values(), last]

    def _merged_arm(self, group: list[_Arm]) -> _Arm:
        if len(group) == 1:
            return group[0]
        self._edits["equal"] += len(group) - 1
        merged = combined([branch.node for _, branch in group], self._targets)
        values = [value for arm, _ in group for value in arm.values]
        comments = sum((arm.comments for arm, _ in group), NO_COMMENTS)
        arm = Case(values, merged, comments=comments, span=group[0][0].span)
        return arm, group[0][1]._replace(node=merged)


def _annotated(arm: Case, comments: Comments) -> Case:
    return evolve(arm, comments=orphaned(comments) + arm.comments) if comments else arm
