"""Shorter rules that decide the same."""

from collections import Counter
from collections.abc import Sequence
from operator import is_

from attrs import evolve
from toolz import groupby

from rulewood.collector import collector_paused
from rulewood.errors import counted
from rulewood.notes import Note, OnNote, notifier
from rulewood.reason.check.bypass import MissingGuards
from rulewood.reason.simplify.dead_branches import dead_tops, holds_a_name, without_branches
from rulewood.reason.simplify.equal_branches import Branch, Branches, combined
from rulewood.reason.simplify.idle_parts import Trimmer
from rulewood.reason.simplify.lost_shares import lost_share_notes
from rulewood.reason.simplify.sub_decisions import with_shorter_decisions
from rulewood.reason.solver.claims import Claim
from rulewood.reason.solver.descent import Ways
from rulewood.reason.solver.path import Path
from rulewood.reason.solver.space import space_of
from rulewood.text.mistakes import require_runnable
from rulewood.text.printer import condition_text, outcome_text
from rulewood.tree.edit import with_root
from rulewood.tree.index import Index, index_of
from rulewood.tree.nodes import (
    Case,
    Hole,
    If,
    Leaf,
    Match,
    Node,
    Split,
    Tree,
    as_tree,
    children,
    decided_leaves,
)
from rulewood.tree.schema import schema_of
from rulewood.tree.source import NO_COMMENTS
from rulewood.tree.tallies import pooled
from rulewood.tree.walks import headed, rebuilt, with_comments

_LOOK_AHEAD = 12  # nodes searched for the leaf that would take a redundant rule's inputs

_EDITS = {
    "dead": ("removed", "dead branch", "dead branches"),
    "equal": ("merged", "branch with its equal", "branches with their equals"),
    "part": ("dropped", "idle part of a test", "idle parts of tests"),
}

_Arm = tuple[Case, Branch]


@collector_paused()
def simplify(tree: Tree | Node, *, on_note: OnNote | None = None) -> Tree:
    """The same decision and rule name for every input, from fewer rules.

    Dead branches go, equal branches are merged with their counts added up, and tests lose the
    parts that make no difference, within sub-decisions too. Declarations, comments and named rules
    stay, and so does an `is missing` that tells `check` that a missing value is meant to pass a
    named rule.
    """
    tree = as_tree(tree)
    require_runnable(tree, holes=True)
    shortener = Shortener(tree, Path(space_of(tree)))
    for note in *shortener.notes(), *lost_share_notes(shortener.merged, schema_of(tree).counted):
        notifier(on_note)(note)
    return shortener.tree


class Shortener:
    """`tree` decides as the given one does, for the inputs on the path.

    Unless it is `careful`, named rules that none of them reaches go too, as do idle `is missing`s.
    """

    def __init__(self, tree: Tree, path: Path, careful: bool = True) -> None:
        self._path, self._targets, self._branches = path, schema_of(tree).counted, Branches()
        index, start = index_of(tree), path.last
        dead = groupby(lambda at: careful and holds_a_name(index, at), dead_tops(index, path))
        self._gone, self._named = ([index.nodes[at] for at in dead.get(k, ())] for k in (0, 1))
        self._left_dead, self._edits = set(map(id, self._named)), Counter(dead=len(self._gone))
        self._last_merged: list[Node] = []
        self.merged: list[Sequence[Node]] = []  # the branches that became one
        self.tree = with_root(tree, without_branches(index, dead.get(False, ())))
        while True:
            self._held: dict[str, None] = {}
            self._missing_guards = MissingGuards(self.tree if careful else Tree(Hole()))
            before = self.tree
            self.tree = with_root(before, self._once_over(index_of(before)))
            path.go_to(start)
            self._shorten_sub_decisions(careful)
            if self.tree is before:
                break

    def _shorten_sub_decisions(self, careful: bool) -> None:
        def shorten(root: Node) -> tuple[Node, Shortener]:
            inner = Shortener(Tree(root), self._path, careful)
            short = inner.tree.root
            if isinstance(short, Leaf) and not careful:  # it becomes a formula, which has no name
                short = evolve(short, name=None)
            return short, inner

        self.tree, inners = with_shorter_decisions(self.tree, self._path, shorten)
        for inner in inners:
            self._edits += inner._edits
            self._named += inner._named
            self._held |= inner._held

    def notes(self) -> list[Note]:
        """What was changed, and what named rules held back."""
        said = [
            f"{verb} {counted(self._edits[edit], *nouns)}"
            for edit, (verb, *nouns) in _EDITS.items()
            if self._edits[edit]
        ]
        notes = [Note("simplified", ", ".join(said), details=dict(+self._edits))] if said else []
        if any(any(leaf.counts) for node in self._gone for leaf in decided_leaves(node)):
            message = "a dead branch had counts, which went with it; `recount` refreshes the rest"
            notes.append(Note("stale-counts", message))
        pins = [outcome_text(it) for node in self._named for it in decided_leaves(node) if it.name]
        held = [f"kept `{pin}`, which no input reaches: it has a name" for pin in pins]
        return notes + [Note("pinned", message) for message in dict.fromkeys([*held, *self._held])]

    def _once_over(self, index: Index) -> Node:
        """One pass, from the leaves up. The very same root comes back if nothing changed."""
        dead = {at for at, node in enumerate(index.nodes) if id(node) in self._left_dead}
        live, ways = set(index.outside(dead)), Ways(index, self._path)
        guards = self._path.space.guards

        def split(at: int, branches: list[Branch]) -> Branch:
            node = index.split(at)
            if at not in live or not dead.isdisjoint(index.children[at]):
                return self._branches.over(node, branches)  # a change could wake a dead branch
            ways.path_to(at)
            if isinstance(node, Match):
                return self._match(node, guards(node), branches)
            return self._if(node, guards(node), *branches)

        return index.upward(lambda at: self._branches.leaf(index.leaf(at)), split)[0].node

    def _mergeable(self, first: Branch, second: Branch) -> bool:
        if first.shape == second.shape and first.names != second.names:
            pin = outcome_text(first.pin or second.pin or Hole())
            self._held[f"kept `{pin}` apart from an equal branch: it has a name"] = None
        return first.names == second.names

    def _if(self, node: If, guards: Sequence[Claim], then: Branch, otherwise: Branch) -> Branch:
        spared = self._missing_guards.within(node.condition, self._path)
        if (merged := self._without_test(node, guards, then, otherwise)) is not None:
            if not spared:
                self._edits["equal"] += 1
                self.merged.append(self._last_merged)
                return merged
            why = "it shows that a missing value is meant to pass a named rule"
            self._held[f"kept `{condition_text(spared[0])}`: {why}"] = None
        trimmer = Trimmer(self._path, spared=spared)
        if (condition := trimmer.trimmed(node.condition)) is not node.condition:
            self._edits["part"] += len(trimmer.dropped)
            node = evolve(node, condition=condition)
        return self._branches.over(node, [then, otherwise])

    def _without_test(
        self, node: If, guards: Sequence[Claim], then: Branch, otherwise: Branch
    ) -> Branch | None:
        """Both branches as one, if that decides the same."""
        if self._mergeable(then, otherwise):
            merged = combined([then, otherwise], self._targets)
            self._last_merged = [then.node, otherwise.node]
            return merged._replace(node=with_comments(merged.node, node.comments))
        for own, other, guard in (then, otherwise, guards[0]), (otherwise, then, guards[1]):
            if isinstance(own.node, Leaf) and isinstance(other.node, Split):
                moved = with_comments(own.node, node.comments) if own is then else own.node
                if (absorbed := self._absorbed(moved, other.node, guard)) is not None:  # type: ignore[arg-type]
                    heading = NO_COMMENTS if own is then else node.comments
                    return other._replace(node=with_comments(absorbed, heading))
        return None

    def _absorbed(self, leaf: Leaf, other: Node, guard: Claim) -> Node | None:
        """The other branch with a leaf merged in, if all of the leaf's inputs would meet there."""
        path, route, described = self._path, list[tuple[Node, int]](), self._branches.leaf
        with path.assuming(guard):
            while isinstance(other, Split) and len(route) < _LOOK_AHEAD:
                guards = path.space.guards(other)
                open_ = (k for k, one in enumerate(guards) if path.allows(one))
                if (branch := next(open_, None)) is None or next(open_, None) is not None:
                    return None
                route.append((other, branch))
                other = children(other)[branch]
        if not isinstance(other, Leaf) or not self._mergeable(described(leaf), described(other)):
            return None
        merged: Node = pooled([leaf, other], self._targets)
        self._last_merged = [leaf, other]
        for split, branch in reversed(route):
            below = children(split)
            merged = rebuilt(split, [*below[:branch], merged, *below[branch + 1 :]])
        return merged

    def _match(self, node: Match, guards: Sequence[Claim], done: Sequence[Branch]) -> Branch:
        """Each arm with only the values that reach it, and equal arms as one."""
        groups: dict[int, list[_Arm]] = {}
        firsts: dict[int, Branch] = {}
        for arm, guard, branch in zip(node.arms, guards, done, strict=True):
            trimmer = Trimmer(self._path)
            values = trimmer.arm_values(node, arm, guard)
            self._edits["part"] += len(trimmer.dropped)
            self._mergeable(firsts.setdefault(branch.shape, branch), branch)  # for its note
            shorter = evolve(arm, values=values) if trimmer.dropped else arm
            groups.setdefault(branch.names, []).append((shorter, branch))
        default = groups.pop(done[-1].names)
        arms, branches = zip(*map(self._merged_arm, [*groups.values(), default]), strict=True)
        if len(arms) == 1:
            heading = node.comments + arms[0].comments
            return branches[0]._replace(node=headed(branches[0].node, heading))  # type: ignore[no-any-return]
        if len(arms) != len(node.arms) or not all(map(is_, arms, node.arms)):
            node = evolve(node, cases=arms[:-1], default=arms[-1])
        return self._branches.over(node, branches)

    def _merged_arm(self, group: list[_Arm]) -> _Arm:
        if len(group) == 1:
            return group[0]
        self._edits["equal"] += len(group) - 1
        merged = combined([branch for _, branch in group], self._targets)
        self.merged.append([branch.node for _, branch in group])
        values = [value for arm, _ in group for value in arm.values]
        comments = sum((arm.comments for arm, _ in group), NO_COMMENTS)
        return Case(values, merged.node, comments=comments), merged
