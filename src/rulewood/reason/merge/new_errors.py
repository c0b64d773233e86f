"""Errors that neither side has, and names that no longer mean what a side took them to."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

from attrs import evolve
from toolz import concat

from rulewood.reason.merge.clashes import NOWHERE, Clash, nodes_at
from rulewood.reason.merge.combine import Combined
from rulewood.reason.merge.declarations import key_of, order_of
from rulewood.reason.merge.lets import meanings, names_used
from rulewood.reason.merge.sequences import (
    BASE,
    SIDES,
    VERSION_NAMES,
    Row,
    other,
    row_of,
)
from rulewood.reason.merge.versions import Step, Version
from rulewood.reason.solver.formulas import asks_order
from rulewood.reason.wording import clipped
from rulewood.text.mistakes import mistakes
from rulewood.tree.conditions import Condition
from rulewood.tree.declarations import Declaration, Let, Monotone, Target
from rulewood.tree.index import index_of
from rulewood.tree.nodes import Tree
from rulewood.tree.parts import every_part, own_parts
from rulewood.tree.schema import schema_of

_TWICE = "duplicate-name"  # only a warning for rules, but a merge must not cause it


def new_meanings(versions: Sequence[Version], merged: Combined, is_let: bool) -> list[Clash]:
    """What a side wrote for names or targets that the other side has changed."""
    renewed = [clash for s in SIDES for clash in _redefined(versions, merged, s, is_let)]
    return [*renewed, *concat(_retargeted(versions, merged, side) for side in SIDES)]


def _own(part: Any) -> Sequence[Any]:
    """What a node or a declaration itself holds."""
    return [part] if isinstance(part, Declaration) else own_parts(part)


def _names_in(part: Any) -> set[str]:
    if isinstance(part, Monotone):
        return {part.target, part.feature}
    return {part.name} if isinstance(part, Target) else names_used(*_own(part))


def _declaring(trees: Iterable[Tree], names: set[str]) -> frozenset[Hashable]:
    keys = (key_of(item) for tree in trees for item in tree.declarations)
    return frozenset([key for key in keys if key[1] in names])


def behind(versions: Sequence[Version], merged: Combined, part: Any) -> frozenset[Any]:
    """A merged node's number or a declaration, and whatever the base declared of its names."""
    if isinstance(part, int):
        own, part = nodes_at(merged.origins[part]), index_of(merged.tree).nodes[part]
    else:
        own = frozenset([key_of(part)])
    return own | _declaring([versions[BASE].tree], _names_in(part))


def new_mistakes(versions: Sequence[Version], merged: Combined) -> Iterator[Clash]:
    """The errors that neither side has."""
    grave = [m for m in mistakes(merged.tree) if m.severity == "error" or m.code == _TWICE]
    if not grave:
        return
    known = {one.message for side in SIDES for one in mistakes(versions[side].tree)}
    index = index_of(merged.tree)
    owners: dict[Any, Any] = {item.span: item for item in merged.tree.declarations}
    for at, node in enumerate(index.nodes):
        arms = (arm.span for arm in getattr(node, "arms", ()))
        owners |= {node.span: at, **dict(zip(arms, index.children[at], strict=False))}
    starts = sorted(filter(None, owners))
    for finding in (one for one in grave if one.message not in known and one.span):
        spans = filter(None, [finding.span, *(span for span, _ in finding.related)])
        parts = [owners[starts[bisect_right(starts, it.start, key=min) - 1]] for it in spans]
        edits = frozenset(concat(behind(versions, merged, part) for part in parts))
        message = f"neither side has this mistake, but their merge does: {finding.message}"
        origins = merged.origins[parts[0]] if isinstance(parts[0], int) else NOWHERE
        yield Clash(finding.code, message, finding.remedy, origins, edits, None, key_of(parts[0]))


def _changes(trees: Sequence[Tree], changer: str) -> dict[str, tuple[str, str]]:
    """For each name that means something else in the merge than on a side, how, and the remedy."""
    forms: dict[Hashable, int] = {}
    own, result = (dict.fromkeys(schema_of(t).inputs) | meanings(t, forms) for t in trees)
    found = {}
    for name in (name for name in own if result.get(name, own[name]) != own[name]):
        found[name] = (
            f"{changer} changed how `{name}` is worked out",
            "keep both edits if they still suit each other, or else keep the old formula",
        )
        if None in (own[name], result[name]):
            found[name] = (
                f"{changer} made `{name}` {'an input' if result[name] is None else 'a `let`'}",
                "give the name one meaning: keep its `let`, or rename one of the two",
            )
    return found


def _reordered(trees: Sequence[Tree], changer: str) -> dict[str, tuple[str, str]]:
    """The same, for the ordered sets in which values changed places."""
    own, result = ({it.name: order_of(it) for it in t.features + t.targets} for t in trees)
    ranks = {n: [result[n][v] for v in own[n] if v in result[n]] for n in own if n in result}
    remedy = "keep both edits if they still suit each other, or else keep the old order"
    return {
        name: (f"{changer} changed the order of `{name}`", remedy)
        for name, order in ranks.items()
        if order != sorted(order)
    }


def _redefined(
    versions: Sequence[Version], merged: Combined, side: int, is_let: bool
) -> Iterator[Clash]:
    """A side's new use of a name that means something else in the merge.

    An edited test is a new use of its `let`s, since its limit was chosen for the old formula. A
    rate that was edited in a leaf is not, nor is an edit beside a test against a named set.
    """
    version, trees = versions[side], (versions[side].tree, merged.tree)
    changed, orders = (find(trees, VERSION_NAMES[other(side)]) for find in (_changes, _reordered))
    if not changed and not orders:
        return
    uses = [Counter([*it.tests, *it.tree.declarations]) for it in versions]
    fresh, sets = uses[side] - (uses[BASE] | uses[other(side)]), {it.name for it in trees[0].sets}

    def clashes(part: Any, before: Any = None) -> Iterator[Clash]:
        within = [*every_part(*_own(part))]
        tested = names_used(*(it for it in within if isinstance(it, Condition))) - sets
        ranked = names_used(*filter(asks_order, within))
        ranked |= _names_in(part) if isinstance(part, Monotone) else set()
        old = _names_in(before) if before else set()
        for names, changes in (_names_in(part) - old | tested, changed), (ranked, orders):
            for name in sorted(names & changes.keys()):
                change, remedy = changes[name]
                use = "changed a test" if name in old else "has a new use"
                message = f"{change}, and {VERSION_NAMES[side]} {use} of it"
                edits = _declaring(trees, {*changes})
                yield Clash("declaration-conflict", message, remedy, contested=edits)

    was = {
        row[side]: versions[BASE].nodes[row[BASE]]
        for row in merged.origins
        if row[BASE] is not None
    }
    for at in (at for at, key in enumerate(version.tests) if key in fresh):
        row, step = row_of(side, at), Step(version, at, len(version.children[at]) - 1)
        for clash in clashes(version.nodes[at], was.get(at)):
            edits = clash.contested | nodes_at(row)
            yield evolve(clash, origins=row, contested=edits, steps=row_of(side, step))
    for item in () if is_let else trees[0].declarations:
        if item in fresh and not (isinstance(item, Let) and item.name in merged.lets):
            for clash in clashes(item):
                yield evolve(
                    clash, declared=key_of(item), contested=clash.contested | {key_of(item)}
                )


def _retargeted(versions: Sequence[Version], merged: Combined, side: int) -> Iterator[Clash]:
    """A side's new outcome, with a value in a place that has become another target's."""
    own, result = ([it.name for it in tree.targets] for tree in (versions[side].tree, merged.tree))
    kept = all(a == b or not (a in result or b in own) for a, b in zip(own, result, strict=False))
    is_rename = kept and versions[BASE].shapes[0] == versions[other(side)].shapes[0]
    for row in () if own == result or not own or len(result) < 2 or is_rename else merged.origins:
        if is_edited(versions, row, side) and not versions[side].children[row[side]]:
            leaf = Step(versions[side], row[side])
            message = (
                f"{VERSION_NAMES[other(side)]} changed the targets, and {VERSION_NAMES[side]} "
                f"wrote {clipped(leaf.words)} for the old ones"
            )
            edits = _declaring([versions[BASE].tree, merged.tree], {*own, *result}) | nodes_at(row)
            remedy = "write the outcome again for the new targets"
            yield Clash(
                "declaration-conflict", message, remedy, row, edits, steps=row_of(side, leaf)
            )


def is_edited(versions: Sequence[Version], origins: Row, side: int) -> bool:
    """Whether a side added a node, or changed its own test or outcome."""
    if origins[side] is None or origins[BASE] is None:
        return origins[side] is not None
    return versions[BASE].tests[origins[BASE]] != versions[side].tests[origins[side]]
