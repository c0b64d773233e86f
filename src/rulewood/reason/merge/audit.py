"""The third stage: is the merged tree right?

The alignment is not trusted; it only offers explanations. Wherever the merge decides otherwise than
one side, a real edit of the other side must be the cause. Failing that, the other side must itself
have changed that input in just this way, and the first must have left it alone.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from rulewood.reason.diff.differing import unequal
from rulewood.reason.merge.clashes import Clash, nodes_at
from rulewood.reason.merge.combine import Aligned, Combined
from rulewood.reason.merge.edits import Edits, edits_of, gathered
from rulewood.reason.merge.inputs import Overlaid, TooMany, decision_of, joint_path
from rulewood.reason.merge.new_errors import is_edited, new_meanings, new_mistakes
from rulewood.reason.merge.new_findings import broken_asserts, killed_rules, overlaps
from rulewood.reason.merge.sequences import BASE, SIDES, VERSION_NAMES, other, row_of
from rulewood.reason.merge.versions import Step, Version
from rulewood.reason.solver.claims import Within, joined
from rulewood.reason.solver.descent import path_to
from rulewood.reason.solver.examples import example_on
from rulewood.reason.solver.sets import complement
from rulewood.reason.wording import clipped
from rulewood.text.printer import formula_text
from rulewood.tree.formulas import Arithmetic, Call, Formula
from rulewood.tree.index import index_of
from rulewood.tree.nodes import Leaf, outcome_key
from rulewood.tree.parts import parts_of
from rulewood.tree.schema import schema_of
from rulewood.tree.values import value_key

_EFFORT = 200_000
_MERGED = -1
_AGAIN = "make the edit again in the new form, or keep the old form"


def audit(given: Aligned, merged: Combined) -> list[Clash]:
    """The conflicts of meaning. Errors come alone, as nothing can be proved of a tree with one."""
    if _is_one_sided(given.versions, merged):
        return []
    if found := [*new_mistakes(given.versions, merged)]:
        return found
    for name, inner in merged.lets.items():
        if not _is_one_sided(given.lets[name].versions, inner):
            clashes = _audit(given.lets[name], inner._replace(clashes=merged.clashes), True)
            found += (clash.inside(name) for clash in clashes)
    return found + _audit(given, merged._replace(clashes=[*merged.clashes, *found]), False)


def _is_one_sided(versions: Sequence[Version], merged: Combined) -> bool:
    forms = [(version.shapes[0], version.tree.declarations) for version in versions]
    return any(forms[s] == forms[BASE] and merged.tree == versions[other(s)].tree for s in SIDES)


def _audit(given: Aligned, merged: Combined, is_let: bool) -> list[Clash]:
    versions, alignment = given.versions, given.alignment
    found = new_meanings(versions, merged, is_let) or [*overlaps(merged)]
    found = found or [*killed_rules(versions, merged), *broken_asserts(versions, merged)]
    if found or merged.clashes:
        return found
    trees = Overlaid([*(version.tree for version in versions), merged.tree])
    for side in SIDES:
        with trees.path.assuming():
            edits = edits_of(side, versions, alignment)
            if clash := next(_unexplained(side, edits, trees, merged), None):
                return [clash]
    checks = _edited_in_part, _restated_formulas
    return [clash for check in checks for s in SIDES for clash in check(versions, merged, s)]


def _unexplained(side: int, edits: Edits, trees: Overlaid, merged: Combined) -> Iterator[Clash]:
    """The inputs that the merge takes from the other side, though `side` may not mean it to."""
    before = edits.marks[other(side)]
    bits = [0] * len(merged.origins)
    for at, row in enumerate(merged.origins):
        for role in SIDES:
            bits[at] |= 0 if row[role] is None else edits.marks[role].some[row[role]]
    after = gathered(trees.indexes[_MERGED], bits)

    def is_explained(a: int, b: int) -> bool:
        surely = before.every[a] & ~after.some[b] | after.every[b] & ~before.some[a]
        perhaps = (before.some[a] | after.some[b]) & ~(before.every[a] & after.every[b])
        return bool(surely) and not perhaps & (edits.doubted | edits.restated)

    def causes() -> Iterator[int]:
        for a, b in trees.differences(other(side), _MERGED, _EFFORT, is_explained):
            cause = before.some[a] ^ after.some[b]
            yield from (cause for _ in _doubts(side, edits, trees, cause, (a, b)))
        yield from _undone(side, edits, trees)

    is_proved = True
    try:
        for cause in causes():
            example, leaves = trees.witness()
            is_proved = False
            if example is not None:
                message = (
                    f"{VERSION_NAMES[side]} split, joined or rewrote a rule, and the edit in "
                    f"{VERSION_NAMES[other(side)]} may not carry over: {trees.story(leaves)}"
                )
                origins, involved = merged.origins[leaves[-1]], edits.among(cause | edits.doubted)
                steps = (step for edit in involved for step in edit.steps if step)
                nodes = nodes_at(leaves, origins) | {(s.version.role, s.start) for s in steps}
                yield Clash("rewrite-conflict", message, _AGAIN, origins, nodes, example)
    except TooMany:
        is_proved = False
    if not is_proved:
        message = "it cannot be proved that the merge keeps the edits of both sides"
        yield Clash("unproved", message, "make one side's edits again, on the other side's rules")


def _doubts(
    side: int, edits: Edits, trees: Overlaid, cause: int, leaves: tuple[int, int]
) -> Iterator[object]:
    """Narrows the path, in turn, to each group of inputs that the edits in `cause` may misplace."""
    path, outlines, marks = trees.path, trees.indexes, edits.marks
    if cause & edits.idle and all(it.kind == "outcome" for it in edits.among(cause & ~edits.idle)):
        yield "a change of form alone moved them"
    if cause:
        inputs = schema_of(trees.trees[side]).inputs.items()
        refused = (Within(n, complement(path.space.axes[n].allowed_by(it))) for n, it in inputs)
        path.assume(joined(False, refused))
        yield from ["the side's declarations refuse them"] * path.possible()
        path.retract()
    left, given = outlines[other(side)].leaf(leaves[0]), outlines[_MERGED].leaf(leaves[1])
    key = outcome_key if decision_of(left) == decision_of(given) else decision_of
    before = marks[other(side)].some[leaves[0]]
    for role, leaf, bits in (BASE, left, before), (side, given, before ^ cause):
        for at in trees.leaves(role):
            if cause and not cause & edits.doubted:
                if (marks[role].some[at] ^ bits) & cause & edits.restated:
                    yield "the side never sent them through its new test"
            elif key(outlines[role].leaf(at)) != key(leaf):
                yield "both sides changed them, or neither"


def _undone(side: int, edits: Edits, trees: Overlaid) -> Iterator[int]:
    """Where a side alone changed a decision, through edits in doubt, and the merge has the old."""
    old, new, doubted = edits.marks[BASE].some, edits.marks[side].some, edits.doubted
    for a, b in trees.differences(
        BASE, side, _EFFORT, lambda a, b: not (old[a] | new[b]) & doubted
    ):
        was = next(trees.decisions(BASE, a))
        if (old[a] ^ new[b]) & doubted and was != next(trees.decisions(side, b)):
            for _ in (it for it in trees.decisions(other(side)) if it == was):
                yield from (old[a] ^ new[b] for it in trees.decisions(_MERGED) if it == was)


def _edited_in_part(versions: Sequence[Version], merged: Combined, side: int) -> Iterator[Clash]:
    """Leaves that share a name and a decision are one rule, so an edit must reach them all."""
    version, nodes = versions[side], index_of(merged.tree).nodes
    first: dict[int, int] = {}
    for at, row in enumerate(merged.origins):
        if row[side] is not None and version.name(row[side]) is not None:
            twin = first.setdefault(version.tests[row[side]], at)
            is_copy = len({is_edited(versions, it, side) for it in (row, merged.origins[twin])}) > 1
            if is_copy and decision_of(nodes[at]) != decision_of(nodes[twin]):
                leaf, edits = Step(version, row[side]), nodes_at(row, merged.origins[twin])
                message = (
                    f"{VERSION_NAMES[side]} has {clipped(leaf.words)} in several places, and the "
                    f"edit in {VERSION_NAMES[other(side)]} would reach only some"
                )
                yield Clash(
                    "rewrite-conflict", message, _AGAIN, row, edits, steps=row_of(side, leaf)
                )


def _restated_formulas(versions: Sequence[Version], merged: Combined, side: int) -> Iterator[Clash]:
    """A formula in another form, which is the same only for the inputs that it used to get."""
    base, version, index = versions[BASE], versions[side], index_of(merged.tree)
    pair = [base.tree, version.tree]
    spaces = cache(lambda: (joint_path(pair, True).space, joint_path([*pair, merged.tree]).space))
    for at, row in enumerate(merged.origins):
        leaves: Any = [
            None if n is None else it.nodes[n] for it, n in zip(versions, row, strict=True)
        ]
        old, new = leaves[BASE], leaves[side]
        if (
            not isinstance(old, Leaf)
            or not isinstance(new, Leaf)
            or (old.is_fixed and new.is_fixed)
        ):
            continue
        for was, now in _changed_formulas(old.values, new.values):
            before, after = spaces()
            path = path_to(after, index, at)
            path.assume(unequal(after, was, now))
            is_real = path_to(before, version.index, row[side]).allows(unequal(before, was, now))
            if not is_real and path.possible():
                message = (
                    f"{VERSION_NAMES[side]} rewrote {clipped(formula_text(was))} as "
                    f"{clipped(formula_text(now))}, which is not the same for the inputs that "
                    f"{VERSION_NAMES[other(side)]} brings here"
                )
                yield Clash(
                    "rewrite-conflict", message, _AGAIN, row, nodes_at(row), example_on(path)
                )
                break


def _changed_formulas(old: Sequence[Any], new: Sequence[Any]) -> Iterator[tuple[Formula, Formula]]:
    """The formulas that differ, and then those at the same place within them."""
    for was, now in zip(old, new, strict=True) if len(old) == len(new) else ():
        if value_key(was) != value_key(now):
            yield was, now
            if isinstance(was, Arithmetic | Call) and type(was) is type(now):
                yield from _changed_formulas(parts_of(was), parts_of(now))
