"""A merge that needs a person: its text with markers, and each conflict with an example."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, combinations, islice, product
from typing import Any

from rulewood.errors import RulewoodError, counted
from rulewood.reason.diff.differing import unequal
from rulewood.reason.merge.clashes import MOST_EXAMPLES, Clash
from rulewood.reason.merge.combine import Combined
from rulewood.reason.merge.declarations import key_of
from rulewood.reason.merge.inputs import Overlaid, TooMany, joint_path, visit
from rulewood.reason.merge.lets import apart_from
from rulewood.reason.merge.lines import Marked, Markers, marked, split_lines
from rulewood.reason.merge.sequences import BASE, OURS, SIDES, THEIRS, other
from rulewood.reason.solver.claims import Within
from rulewood.reason.solver.examples import Example, example_on
from rulewood.reason.solver.path import Path
from rulewood.reason.solver.sets import complement
from rulewood.text.diagnostics import render
from rulewood.text.printer import to_text
from rulewood.tree.declarations import Feature, Let, NamedSet, Target
from rulewood.tree.findings import Finding, line_of
from rulewood.tree.formulas import Ref
from rulewood.tree.index import index_of
from rulewood.tree.nodes import Hole, Tree, read_from
from rulewood.tree.schema import schema_of
from rulewood.tree.source import Source, Span

_EFFORT = 1_000  # steps of the search for one example


class MergeConflict(RulewoodError):
    """Two edits that cannot be merged without a person.

    `text` is the merge with git's markers around what is in dispute. `conflicts` has a finding for
    each dispute, whose line is in that text. `example` is the first input that shows one, or None.
    """

    def __init__(self, text: str, conflicts: Sequence[Finding], name: str = "<merge>") -> None:
        self.text, self.conflicts, self._name = text, tuple(conflicts), name
        self.example = next((one.example for one in conflicts if one.example is not None), None)
        place = read_from(Source(name, text), Tree(Hole()))
        shown = [render(place, conflict) for conflict in conflicts[:MOST_EXAMPLES]]
        if more := len(conflicts) - len(shown):
            shown.append(f"and {counted(more, 'more conflict')}")
        super().__init__("\n\n".join(shown))

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.text, self.conflicts, self._name)


def conflict_between(
    trees: Sequence[Tree],
    settled: dict[int, Combined],
    clashes: Sequence[Clash],
    markers: Markers,
    name: str,
) -> MergeConflict:
    """The conflict, from the merge as each side would settle it."""
    texts = [settled[side].text for side in SIDES]
    if whole := texts[0] == texts[1]:  # no part alone is to blame
        texts = [to_text(trees[side]) for side in SIDES]
    text = marked([*map(split_lines, (to_text(trees[BASE]), *texts))], markers)
    lines = [None] * len(clashes) if whole else _lines(settled, clashes, text)
    last, names = apart_from(settled[OURS].tree, settled[THEIRS].tree)
    both = Overlaid([*trees, settled[OURS].tree, last])
    findings = []
    for count, (clash, line) in enumerate(zip(clashes, lines, strict=True)):
        with both.path.assuming():
            examples = (
                [clash.example],
                _examples(clash, both, names) if count < MOST_EXAMPLES else (),
            )
            example = next((one for one in chain(*examples) if one is not None), None)
        findings.append(
            Finding(clash.code, "error", line, clash.message, example, remedy=clash.remedy)
        )
    findings.sort(key=lambda finding: finding.line or 0)
    return MergeConflict(text.text, findings, name)


def _lines(
    settled: dict[int, Combined], clashes: Sequence[Clash], text: Marked
) -> Iterator[int | None]:
    """The line of each clash in the text with markers."""
    spans: dict[Hashable, tuple[int, Span | None]] = {}
    for side in THEIRS, OURS:
        for scope, part in (None, settled[side]), *settled[side].lets.items():
            for row, node in zip(part.origins, index_of(part.tree).nodes, strict=True):
                if node.span and row[side] is not None:
                    spans[scope, side, row[side]] = side, node.span
        spans |= {key_of(item): (side, item.span) for item in settled[side].tree.declarations}
    for clash in clashes:
        keys = [(clash.scope, side, clash.origins[side]) for side in SIDES]
        side, span = next(filter(None, map(spans.get, [*keys, clash.declared])), (OURS, None))
        line = line_of(settled[side].tree, span)
        yield line and text.lines[side][line - 1]


def _examples(clash: Clash, trees: Overlaid, names: dict[str, str]) -> Iterator[Example | None]:
    """Inputs that depend on how a conflict is settled, then those at its rule, then any.

    The last two trees are the settled ones, and `names` is what the last calls its own `let`s.
    """
    path, steps = trees.path, [step for step in clash.steps[OURS:] if step]

    def decisive() -> Iterator[Example | None]:
        with path.assuming(), suppress(TooMany):
            found = islice(trees.differences(-2, -1, _EFFORT), MOST_EXAMPLES)
            yield from (example_on(path) for _ in found)
        yield from _told_apart(path, names, {clash.scope})

    for is_decisive, step in product((True, False), steps):
        for _ in visit(step.version.index, path, step.bodies or [step.at]):
            yield from decisive() if is_decisive else [example_on(path)]
    yield from (example_on(path) for _ in steps)
    if clash.declared and clash.code != "comment-conflict":
        keys: set[Any] = {clash.declared, *clash.contested}
        for name in sorted(name for kind, name in keys if kind is Feature):
            yield from _admitted_by_one(trees.trees, name)
        if any(kind in (Feature, Target, Let, NamedSet) for kind, _ in keys):
            yield from decisive()
        for first, second in combinations(trees.trees[THEIRS::-1], 2):
            last, own = apart_from(first, second)
            lets = {name for kind, name in keys if kind is Let}
            yield from _told_apart(joint_path([first, last]), own, lets)


def _told_apart(path: Path, names: dict[str, str], lets: set[Any]) -> Iterator[Example | None]:
    """Inputs for which the two versions of one of these `let`s differ."""
    for name in sorted(lets & names.keys()):
        with path.assuming(unequal(path.space, Ref(name), Ref(names[name]))):
            yield example_on(path)


def _admitted_by_one(trees: Sequence[Tree], name: str) -> Iterator[Example | None]:
    """Inputs with a value of a feature that one side admits and the other does not."""
    for side in SIDES:
        own, others = (schema_of(trees[it]).inputs.get(name) for it in (side, other(side)))
        if own and others:
            path = joint_path([trees[side]])
            if own.kind == others.kind:
                path.assume(Within(name, complement(path.space.axes[name].allowed_by(others))))
            yield example_on(path)
