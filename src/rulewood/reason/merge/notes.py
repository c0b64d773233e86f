"""What a person should know about a merge that went through."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache

from rulewood.errors import counted
from rulewood.notes import Note
from rulewood.reason.merge.combine import Combined
from rulewood.reason.merge.counts import Recounts
from rulewood.reason.merge.inputs import Overlaid, TooMany, decision_of
from rulewood.reason.merge.names import Renames, with_same_classes
from rulewood.reason.merge.sequences import BASE, OURS, SIDES, VERSION_NAMES, other
from rulewood.reason.merge.versions import Step, Version
from rulewood.reason.solver.path import Path
from rulewood.reason.wording import clipped
from rulewood.text.diagnostics import example_text
from rulewood.text.printer import literal_text
from rulewood.tree.nodes import Tree
from rulewood.tree.parts import refs_in
from rulewood.tree.schema import schema_of

_EFFORT = 10_000  # steps of the search for an input that deserves a look


def count_notes(
    versions: Sequence[Version], merged: Combined, recounts: Recounts
) -> Iterator[Note]:
    """How far the merged counts can be trusted."""
    advice = "Run `rulewood recount` (rw.recount) on the merged rules."

    def splits(version: Version) -> list[object]:
        return [below and test for test, below in zip(version.tests, version.children, strict=True)]

    stale = [s for s in recounts.sides if splits(versions[other(s)]) != splits(versions[BASE])]
    if merged.dropped_counts:
        message = "one side's counts do not fit the other's targets, so all were dropped."
        yield Note("counts-dropped", f"{message} {advice}", important=True)
    elif recounts.disagreements:
        leaves = counted(recounts.disagreements, "leaf", "leaves")
        message = (
            f"the sides have different new counts for {leaves}. A mix would describe no "
            f"table, so the counts of {VERSION_NAMES[[*recounts.sides, OURS][0]]} were kept."
        )
        yield Note("counts-kept", f"{message} {advice}", important=True)
    elif stale:
        message = (
            f"the counts from {VERSION_NAMES[stale[0]]} were taken before the tests changed in "
            f"{VERSION_NAMES[other(stale[0])]}, so some may be out of date."
        )
        yield Note("counts-stale", f"{message} {advice}")


def name_notes(given: Sequence[Tree], renamed: Renames, merged: Tree) -> Iterator[Note]:
    """With nothing declared, a name that one side replaced and the other uses anew is no error."""
    *names, result = map(_names, [*given, merged])
    for side in SIDES:
        revived = names[BASE] & result - names[side]
        remedies = dict.fromkeys(revived, "If it was renamed, rename it there too.")
        for old, new in () if given[BASE].features else renamed[side].items():
            uses = [sum(ref.name == old for ref in refs_in(tree.root)) for tree in given]
            if uses[other(side)] > uses[BASE]:
                remedies[f"the feature `{old}`"] = f"It looks renamed, so that now tests `{new}`."
        who, user = VERSION_NAMES[side], VERSION_NAMES[other(side)]
        for name, remedy in sorted(remedies.items()):
            message = f"{who} no longer has {name}, but {user} has a new use of it. {remedy}"
            yield Note("name-revived", message, important=True)


def _names(tree: Tree) -> set[str]:
    schema = schema_of(tree)
    classes = (value for target in schema.targets for value in target.classes or ())
    features = {f"the feature `{name}`" for name in schema.inputs}
    return features | {f"the class `{literal_text(value)}`" for value in classes}


def overlap_notes(versions: Sequence[Version], merged: Combined) -> Iterator[Note]:
    """One input that gets a decision of neither side, or on which a new rule and an edit meet."""
    if len({version.shapes[0] for version in versions}) < len(versions):
        return
    written = [*(version.tree for version in versions), merged.tree]
    trees, effort = Overlaid(with_same_classes(written)), 0
    decisions = trees.decisions
    new = {at for at, row in enumerate(merged.origins) if row[BASE] is None}
    new |= {at + 1 for at, (_, onward) in merged.inserted.items() if onward and at in new}
    added = {(side, merged.origins[at][side]) for at in new for side in SIDES}

    @cache
    def changed_from(side: int) -> set[int]:
        """The merge's leaves that give some input another decision than a side does."""
        apart = Overlaid(trees.trees, Path(trees.path.space))
        pairs, (own, *_, result) = apart.differences(side, -1, _EFFORT), apart.indexes[side:]
        return {b for a, b in pairs if decision_of(own.nodes[a]) != decision_of(result.nodes[b])}

    def deserves_a_look(side: int, at: int, there: int) -> bool:
        nonlocal effort
        given = next(decisions(-1, there))
        if given in decisions(side, at):
            return (side, at) in added and there in new and merged.origins[there][side] is None
        if (effort := effort + len(trees.path.steps)) > _EFFORT:
            raise TooMany
        is_novel = (side, at) in added or (
            there in changed_from(other(side)) and any(it != given for it in decisions(other(side)))
        )
        return is_novel or (there in new and given in decisions(BASE))

    example = None
    for side in SIDES:
        with trees.path.assuming(), suppress(TooMany):
            pairs = trees.differences(side, -1, _EFFORT)
            if example is None and any(deserves_a_look(side, *pair) for pair in pairs):
                example, leaves = trees.witness()
    if example is None:
        return
    story = f"Where {example_text(example)}, {Overlaid(written, trees.path).story(leaves)}."
    yield Note(
        "edits-overlap", f"both sides' edits touch the same inputs. {story}", details=example
    )
    rules = [Step(versions[side], leaves[side]) for side in SIDES]
    if decision_of(rules[0].part) == decision_of(rules[1].part) and added >= {
        (s, leaves[s]) for s in SIDES
    }:
        message = (
            f"the new rules {' and '.join(clipped(rule.words) for rule in rules)} overlap. They "
            "decide alike, and the first gives its name to the inputs that meet both."
        )
        yield Note("names-overlap", message, important=True)
