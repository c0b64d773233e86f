"""What the alignment says that one side did, and how far that can be believed.

A rewrite looks like edits: an `or` that became two rules is a changed test and a new rule. So an
edit counts as real only if it changes some outcome by itself, and no other edit complements it.
A set of edits is an integer with a bit for each.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache, reduce
from operator import and_, or_
from typing import Any, Literal, NamedTuple

from toolz import concat

from rulewood.reason.merge.align import Alignment, Link, links_in
from rulewood.reason.merge.chains import head_of, literals_under, name_of, sense
from rulewood.reason.merge.inputs import Overlaid, TooMany, decision_of, joint_path, visit
from rulewood.reason.merge.sequences import BASE, Row, other, row_of
from rulewood.reason.merge.versions import Step, Version
from rulewood.reason.solver.choices import members
from rulewood.reason.solver.claims import FALSE, Claim, joined, negated
from rulewood.reason.solver.formulas import asks_order
from rulewood.reason.solver.path import Path
from rulewood.tree.conditions import (
    And,
    Between,
    Compare,
    In,
    Or,
)
from rulewood.tree.index import Index
from rulewood.tree.nodes import If, outcome_key
from rulewood.tree.parts import parts_of
from rulewood.tree.values import Value, value_key

_EFFORT = 100_000  # edits that are not shown to be real within this stay in doubt
_WORDS = "name", "feature", "op", "low_op", "high_op", "negated", "function", "among"
Kind = Literal["outcome", "cut", "test", "recast", "turn", "move", "new", "gone"]


class Edit(NamedTuple):
    """`marks` has, for each version, the subtrees whose inputs the edit gives or takes.

    A "recast" test is one that was changed in more than its cuts or one of its parts.
    `is_guess` is whether the other side's edit follows it only by likeness.
    """

    kind: Kind
    steps: Row
    marks: Row
    is_guess: bool = False


class Marks(NamedTuple):
    """For each node, the edits that concern `some` of the leaves under it, and `every` one."""

    some: list[int]
    every: list[int]


class Edits(NamedTuple):
    """One side's edits, and where they are in base, ours and theirs.

    Those in `doubted` may be part of a rewrite, and those in `idle` change no outcome at all.
    Those in `restated` are real, but say nothing of the inputs that this side never sent to them.
    """

    listed: list[Edit]
    marks: list[Marks]
    doubted: int
    idle: int
    restated: int

    def among(self, bits: int) -> list[Edit]:
        return [self.listed[at] for at in members(bits)]


def edits_of(side: int, versions: Sequence[Version], alignment: Alignment) -> Edits:
    """A side's edits, each tried on that side alone."""
    names = {None, *map(versions[BASE].name, versions[BASE].index.leaves)}
    listed: list[Edit] = []
    named = 0  # new rules with a name of their own, which are meant even if they change nothing
    for links in *alignment.values(), *(link.cases for link in links_in(alignment)):
        for at, link in enumerate(links):
            for edit in _edits_at(link, side):
                if edit.kind == "new" and versions[side].name(edit.marks[side][0]) not in names:
                    named |= (not _divides(edit.steps[side], links[at + 1 :], side)) << len(listed)
                listed.append(edit)
    named |= _for_new_inputs(listed, versions, side)

    def bits(*kinds: Kind) -> int:
        return sum(1 << at for at, edit in enumerate(listed) if edit.kind in kinds)

    marks = [_marks(it.index, [edit.marks[it.role] for edit in listed]) for it in versions]
    tried, turns = bits("test", "recast", "turn", "move", "new", "gone") & ~named, bits("turn")
    pair = [versions[BASE].tree, versions[side].tree]
    real, felt = _effects(listed, tried, marks, Overlaid(pair, joint_path(pair, True)), side)
    doubted, restated = tried & ~real & ~turns | _complementing(listed, side), bits("recast")
    doubted |= sum(edit.is_guess << at for at, edit in enumerate(listed))
    if tried & ~felt & ~turns:  # as after `simplify`, which can disguise a real edit too
        doubted, restated = doubted | bits("gone"), restated | bits("test")
    doubted, restated = (it | _outcomes_under(listed, it, side) for it in (doubted, restated))
    unseen = _unreached(listed, _outcomes_under(listed, tried, side), versions[BASE])
    return Edits(listed, marks, doubted | unseen, tried & ~felt | unseen, restated | turns)


def _for_new_inputs(listed: Sequence[Edit], versions: Sequence[Version], side: int) -> int:
    """Edits for inputs that this side alone allows, such as the case of a value that it added.

    They change nothing that the base decides, yet they are no rewrite.
    """
    base, own, others = (versions[role].tree for role in (BASE, side, other(side)))
    declared = set(base.features)
    if declared <= set(own.features) or not declared <= set(others.features):
        return 0
    old_inputs, own_inputs = joint_path([base, own], True), joint_path([base, own])

    def takes(path: Path, step: Step) -> Claim:
        guards = path.space.guards(step.version.index.split(step.at))
        below = step.version.children[step.at]
        return joined(False, (guards[below.index(body)] for body in step.bodies))

    @cache
    def matters(path: Path, old: Step | None, new: Step) -> bool:
        was, now = takes(path, old) if old else FALSE, takes(path, new)
        pairs = [was, negated(now)], [negated(was), now]
        return any(path.allows(joined(True, pair)) for pair in pairs)

    found = 0
    for at, edit in enumerate(listed):
        if edit.kind in ("new", "test", "recast"):
            steps = None if edit.kind == "new" else edit.steps[BASE], edit.steps[side]
            found |= (matters(own_inputs, *steps) and not matters(old_inputs, *steps)) << at
    return found


def _edits_at(link: Link, side: int) -> Iterator[Edit]:
    steps, movers = link.steps, link.slot.moved_by
    base, own, others = steps[BASE], steps[side], steps[other(side)]
    if (others and not base) or (own and link.slot.by == other(side)):
        return
    marks: Any = tuple([step.bodies if step else () for step in steps])
    is_followed = other(side) in movers or bool(others and others.shape != base.shape)
    is_whole = own and own.bodies and own.arm != own.onward and not (link.body or link.cases)
    if not base or not own or (is_whole and own.shape != base.shape):
        if base:
            yield Edit("gone", steps, row_of(side, (), marks[BASE], marks[other(side)]))
        nodes = concat(own.spans) if own else ()
        for leaf in (at for at in nodes if not own.version.children[at]):
            yield Edit("new", steps, row_of(side, (leaf,), (), ()), is_followed)
        return
    if side in movers:
        yield Edit("move", steps, marks)
    if own.test == base.test or (link.cases and own.features == base.features):
        return
    if not own.bodies:
        yield Edit("outcome", steps, row_of(side, (own.at,), (), ()))
    elif own.tests:
        kind = _kind_of_change(base, own)
        is_plain = kind != "recast" or own.version.children[own.bodies[0]]
        is_sure = (name_of(base) or 0) == name_of(own) or (
            head_of(base) == head_of(own) and is_plain
        )
        yield Edit(kind, steps, marks, is_followed and not is_sure and kind != "turn")


def _kind_of_change(old: Step, new: Step) -> Kind:
    if not isinstance(old.part, If):
        return "recast" if old.arm is None else "test"
    if old.onward != new.onward:
        return "turn" if sense(old) == sense(new, False) else "recast"
    tests = before, after = old.part.condition, new.part.condition
    if _form(before) == _form(after):
        unordered = [[test for test in it.tests if not asks_order(test)] for it in (old, new)]
        return "cut" if unordered[0] == unordered[1] else "test"
    had, has = ([*it.operands] if isinstance(it, And | Or) else [it] for it in tests)
    forms = Counter(map(_form, has))
    is_extended = _form(before) in forms or Counter(map(_form, had)) <= forms
    is_cut_short = after in had or (len(had) == len(has) + 1 and {*has} < {*had})
    return "test" if is_extended or is_cut_short else "recast"


def _form(part: Any) -> Hashable:
    """A condition or a formula without its literals."""
    match part:
        case Between():
            return part.feature, part.low_op, part.high_op
        case Compare():
            return part.feature, part.op
        case In():
            return part.feature, "!=" if part.negated else "=="
    words = [getattr(part, name, None) for name in _WORDS]
    named = [word for word in words if not isinstance(word, tuple)]
    form = type(part).__name__, *named, *map(_form, parts_of(part))
    return () if isinstance(part, Value) else form


def _traits(step: Step) -> set[Hashable]:
    """What the pieces of a rule have in common with it: a test, or a feature and a decision."""
    nodes = (step.version.nodes[at] for span in step.spans for at in span)
    decisions = {getattr(node, "decision_key", None) for node in nodes} - {None}
    traits: set[Hashable] = {(name, decision) for name in step.features for decision in decisions}
    for test in step.tests:
        values = {(_form(test), value_key(value)) for value in literals_under(test)}
        traits |= {test} if asks_order(test) else values
    return traits


def _divides(step: Step, later: Sequence[Link], side: int) -> bool:
    """Whether a new rule asks about the same feature as the old one after it, and decides alike."""
    old = next((link.steps[BASE] for link in later if link.steps[BASE] and link.steps[side]), None)
    if old is None or step.onward == 0:
        return False
    return bool(_traits(step) & _traits(old if old.bodies else old.version.rule_at(old.at)))


def _complementing(listed: Sequence[Edit], side: int) -> int:
    """New rules that may hold what another rule lost, and deleted ones that another may hold."""
    steps: dict[Any, int] = defaultdict(int)
    for at, edit in enumerate(listed):
        if edit.kind not in ("outcome", "move", "turn"):
            for role in {"new": [side], "gone": [BASE]}.get(edit.kind, [BASE, side]):
                steps[role, edit.kind in ("new", "gone"), edit.steps[role]] |= 1 << at
    holders: dict[Hashable, list[int]] = defaultdict(lambda: [0] * 4)
    for (role, is_whole, step), bits in steps.items():
        for trait in _traits(step):
            holders[trait][2 * (role == side) + is_whole] |= bits
    found = 0
    for was, gone, now, new in holders.values():
        if new and (was or gone):
            found |= new | was | gone
        if gone and now:
            found |= gone | now
    return found


def _outcomes_under(listed: Sequence[Edit], bits: int, side: int) -> int:
    """Under a split that was rewritten, a changed outcome may be another leaf's old one."""
    steps = concat(listed[at].steps for at in members(bits))
    under = {(s.version, child) for s in steps if s for child in s.version.children[s.at]}
    leaves = ((at, it.steps) for at, it in enumerate(listed) if it.kind == "outcome")
    return sum(1 << at for at, row in leaves if row[BASE][:2] in under or row[side][:2] in under)


def _unreached(listed: Sequence[Edit], outcomes: int, base: Version) -> int:
    """Those of the changed outcomes that no input had, as in an `else` that was simplified away."""
    if not outcomes:
        return 0
    leaves, path = (
        {listed[at].steps[BASE].at: at for at in members(outcomes)},
        joint_path([base.tree]),
    )
    return sum(1 << leaves[at] for at in visit(base.index, path, leaves) if not path.possible())


def _effects(
    listed: Sequence[Edit], tried: int, marks: Sequence[Marks], trees: Overlaid, side: int
) -> tuple[int, int]:
    """The edits that change an outcome unaided, and those that have a part in changing any."""
    old, new, real, felt = marks[BASE].some, marks[side].some, 0, 0
    outcomes = [edit.steps for edit in listed if edit.kind == "outcome"]
    became = {steps[BASE].at: steps[side].part for steps in outcomes}
    was = {steps[side].at: steps[BASE].part for steps in outcomes}

    def is_met(edit: Edit, *leaves: int) -> bool:
        """A changed test has no part in what becomes of an input that does not get to it."""
        steps = zip((edit.steps[BASE], edit.steps[side]), leaves, strict=True)
        if edit.kind in ("new", "gone", "move", "outcome"):
            return edit.kind != "outcome"
        return all(leaf in step.version.subtree(step.at) for step, leaf in steps)

    def is_known(a: int, b: int) -> bool:
        return not (old[a] | new[b]) & tried & ~real

    try:
        for a, b in trees.differences(0, 1, _EFFORT, is_known) if tried else ():
            if trees.path.undecided:
                continue
            cause = sum(1 << at for at in members(old[a] ^ new[b]) if is_met(listed[at], a, b))
            felt |= cause
            if cause.bit_count() == 1:
                key = decision_of if listed[cause.bit_length() - 1].kind == "new" else outcome_key
                left, reached = map(Index.leaf, trees.indexes, (a, b))
                before = {key(left), key(became.get(a, left))}
                real |= cause * before.isdisjoint([key(reached), key(was.get(b, reached))])
    except TooMany:
        felt = tried
    return real, felt


def _marks(index: Index, tops: Iterable[Iterable[int]]) -> Marks:
    bits = [0] * len(index.nodes)
    for edit, nodes in enumerate(tops):
        for at in nodes:
            bits[at] |= 1 << edit
    for at, below in enumerate(index.children):
        for child in below:
            bits[child] |= bits[at]
    return gathered(index, bits)


def gathered(index: Index, bits: list[int]) -> Marks:
    """The marks of a tree whose leaves have these edits."""
    some = index.upward(bits.__getitem__, lambda _, below: reduce(or_, below))
    every = index.upward(bits.__getitem__, lambda _, below: reduce(and_, below))
    return Marks(some, every)
