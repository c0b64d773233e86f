"""Mistakes in what a tree gives: its targets, and its leaves with their names and counts."""

from collections.abc import Hashable, Iterator

from rulewood.errors import counted
from rulewood.text.suggestions import ONE, Speller, mistake, set_mistakes, shown
from rulewood.tree.counts import Counts
from rulewood.tree.declarations import Target
from rulewood.tree.findings import Finding
from rulewood.tree.nodes import Hole, Leaf, Tree, leaves
from rulewood.tree.schema import schema_of
from rulewood.tree.source import Span
from rulewood.tree.values import Value, kind_of, set_key, value_key

_FIGURES = frozenset({"n", "sd"})


class _Outcomes:
    """What one target allows in a leaf and in a bracket."""

    def __init__(self, target: Target, speller: Speller) -> None:
        self.target, self._speller = target, speller
        self._keys: frozenset[Hashable] = (
            _FIGURES if target.classes is None else set_key(target.classes)
        )

    def value_mistakes(self, value: Value, span: Span | None) -> Iterator[Finding]:
        target = self.target
        see = (target.span, "declared here")
        if target.classes is None:
            if kind_of(value) != "number":
                message = (
                    f"`{target.name}` is a number, but {shown(value)} is {ONE[kind_of(value)]}"
                )
                remedy = "a leaf gives a fixed number, like `3.5`"
                yield mistake("type-mismatch", span, message, remedy, see=see)
        elif target.classes and value_key(value) not in self._keys:
            message = f"{shown(value)} is not a class of `{target.name}`"
            remedy = self._speller.value_remedy(value, target.classes, target.name)
            yield mistake("unknown-value", span, message, remedy, see=see)

    def bracket_mistakes(self, counts: Counts, span: Span | None) -> Iterator[Finding]:
        labels = [label for label, _ in counts]
        keys = set_key(labels)
        if len(keys) < len(labels):
            yield mistake(
                "duplicate-name", span, "a bracket lists one thing twice", "give each figure once"
            )
        if self.target.classes is not None:
            if not keys <= self._keys:
                for label in labels:
                    yield from self.value_mistakes(label, span)
        elif keys and not ("n" in keys and keys <= _FIGURES):
            yield mistake(
                "type-mismatch",
                span,
                f"`{self.target.name}` is a number, so its counts are `n` and `sd`",
                "write them like `[n: 12, sd: 3.1]`; if the numbers are classes, declare them: "
                "`target t: {0, 1}`",
                see=(self.target.span, "declared here"),
            )


def target_mistakes(tree: Tree) -> Iterator[Finding]:
    """Classes and class weights that make no sense."""
    for target in tree.targets:
        name, span = target.name, target.span
        if target.classes is None:
            if target.weights:
                message = f"`{name}` is a number, so it has no classes to weight"
                yield mistake("type-mismatch", span, message, "remove `weighted […]`")
        elif not target.classes:
            yield mistake("type-mismatch", span, f"`{name}` has no classes", "list them")
        else:
            yield from set_mistakes(target, target.classes)
            yield from _Outcomes(target, Speller()).bracket_mistakes(target.weights, span)


def leaf_mistakes(tree: Tree) -> Iterator[Finding]:
    """Holes, leaves that do not fit the targets or each other, and rule names used twice."""
    speller = Speller()
    outcomes = [_Outcomes(target, speller) for target in tree.targets or schema_of(tree).targets]
    declared = bool(tree.targets)
    named: dict[str, Leaf] = {}
    first = None
    for leaf in leaves(tree):
        if isinstance(leaf, Hole):
            remedy = "write a decision here, or fill it with `rulewood learn --start` (start=)"
            yield mistake("hole", leaf.span, "this `?` has no decision yet", remedy)
            continue
        first = first or leaf
        if leaf.name is not None:
            if leaf.name in named:
                yield _shared_name(leaf, named[leaf.name])
            named.setdefault(leaf.name, leaf)
        if shape := _shape_mistake(leaf, len(outcomes), None if declared else first):
            yield shape
            continue
        for position, value in enumerate(leaf.values):
            if declared:
                yield from outcomes[position].value_mistakes(value, leaf.span)
            elif kind_of(value) != kind_of(first.values[position]):
                yield _mixed(leaf, value, first, first.values[position])
        for outcome, counts in zip(outcomes, leaf.counts, strict=False):
            yield from outcome.bracket_mistakes(counts, leaf.span)


def _shared_name(leaf: Leaf, earlier: Leaf) -> Finding:
    return mistake(
        "duplicate-name",
        leaf.span,
        f"two rules are named `{leaf.name}`",
        "rename one, unless both are meant to give the same reason",
        severity="warning",
        see=(earlier.span, "first named here"),
    )


def _shape_mistake(leaf: Leaf, targets: int, model: Leaf | None) -> Finding | None:
    if len(leaf.values) != targets:
        wanted = (
            f"the first leaf gives {targets}"
            if model
            else f"the tree has {counted(targets, 'target')}"
        )
        return mistake(
            "type-mismatch",
            leaf.span,
            f"this leaf gives {counted(len(leaf.values), 'value')}, but {wanted}",
            "give one value for each target; several are written like `(Y, high)`",
            see=(model.span if model else None, "the first leaf"),
        )
    if len(leaf.counts) not in (0, targets):
        brackets = counted(len(leaf.counts), "bracket")
        message = f"this leaf has {brackets} of counts for {counted(targets, 'target')}"
        return mistake("type-mismatch", leaf.span, message, "give one for each target, or none")
    return None


def _mixed(leaf: Leaf, value: Value, first: Leaf, model: Value) -> Finding:
    return mistake(
        "type-mismatch",
        leaf.span,
        f"the leaves mix types: {shown(model)} is {ONE[kind_of(model)]}, "
        f"but {shown(value)} is {ONE[kind_of(value)]}",
        "use one type; in double quotes, every value is text",
        see=(first.span, "the first leaf"),
    )
