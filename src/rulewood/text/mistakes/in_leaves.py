"""Mistakes in what a tree gives: its targets, and its leaves with their names and counts."""

from collections.abc import Container, Hashable, Iterator
from functools import cached_property

from rulewood.errors import counted
from rulewood.text.mistakes.in_formulas import mixed_leaves, rounded_code, said
from rulewood.text.mistakes.wording import ONE, Speller, mistake, set_mistakes, shown
from rulewood.text.spelling import quoted
from rulewood.tree.counts import Counts
from rulewood.tree.declarations import Range, Target
from rulewood.tree.findings import Finding
from rulewood.tree.formulas import MISSING, Formula, Operand, Ref
from rulewood.tree.index import index_of
from rulewood.tree.kinds import Kinds, formula_kind, is_whole
from rulewood.tree.nodes import Hole, Leaf, Tree, decided_leaves
from rulewood.tree.schema import holds_whole_numbers, schema_of
from rulewood.tree.source import Span
from rulewood.tree.values import Value, is_int64, is_long_code, kind_of, set_key, value_key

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
                remedy = "a leaf gives a fixed number, like `3.5`, or a formula"
                yield mistake("type-mismatch", span, message, remedy, see=see)
            elif target.within.kind == "integer" and not is_whole(value, ()):
                message = f"`{target.name}` is an integer, but {shown(value)} is not"
                remedy = f"give a whole number, or declare `{target.name}` as a `number`"
                yield mistake("type-mismatch", span, message, remedy, see=see)
        elif target.classes and value_key(value) not in self._keys:
            message = f"{shown(value)} is not a class of `{target.name}`"
            remedy = self._speller.value_remedy(value, target.classes, target.name)
            yield mistake("unknown-value", span, message, remedy, see=see)

    def formula_mistakes(
        self, formula: Formula, span: Span | None, kinds: Kinds, whole: Container[str]
    ) -> Iterator[Finding]:
        target, kind = self.target, formula_kind(formula, kinds) or "number"
        if target.classes is not None:
            message = f"`{target.name}` has classes, so it cannot be computed by {said(formula)}"
            remedy = "give a class, in double quotes if it is not one word; to choose, use `if`"
        elif kind != "number":
            message = f"`{target.name}` is a number, but {said(formula)} is {ONE[kind]}"
            remedy = "a leaf gives a number, or a formula that computes one"
        elif target.within.kind == "integer" and not is_whole(formula, whole):
            message = f"`{target.name}` is an integer, but {said(formula)} may have a fraction"
            remedy = "use `round`, `floor` or `ceil`, or declare its features as `integer`"
        else:
            return
        yield mistake("type-mismatch", span, message, remedy, see=(target.span, "declared here"))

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
    fitting = _Fitting(tree)
    named: dict[str, Leaf] = {}
    sound: set[object] = set()  # a large tree has few forms of leaf
    for leaf in index_of(tree).leaf_nodes:
        if isinstance(leaf, Hole):
            remedy = "write a decision here, or fill it with `rulewood learn --start` (start=)"
            yield mistake("hole", leaf.span, "this `?` has no decision yet", remedy)
            continue
        if leaf.name is not None:
            if leaf.name in named:
                yield _shared_name(leaf, named[leaf.name])
            named.setdefault(leaf.name, leaf)
        if (form := fitting.form(leaf)) not in sound:
            yield from (found := list(fitting.mistakes(leaf)))
            sound.update([] if found else [form])


class _Fitting:
    """Whether leaves fit a tree's targets or, if it declares none, the leaves before them."""

    def __init__(self, tree: Tree) -> None:
        speller, schema = Speller(), schema_of(tree)
        self._schema, self._declared, self._outcome = schema, bool(tree.targets), tree.outcome
        self._decided, self._counting = (
            [_Outcomes(it, speller) for it in own] for own in (schema.targets, schema.counted)
        )
        self._whole = {name for name, it in schema.domains.items() if holds_whole_numbers(it)}
        self._takes_fractions = (
            isinstance(it := schema.targets[0].domain, Range) and it.kind == "number"
        )
        self._tree = tree
        self._first: Leaf | None = None
        self._models: dict[int, Leaf] = {}  # for each target, the first leaf that gives it a value

    def form(self, leaf: Leaf) -> object:
        """Equal for leaves that have the same mistakes."""
        kind, value = type(leaf.value), leaf.value
        is_any = kind is float and self._takes_fractions
        form = [kind, leaf.decision_key if kind is tuple else is_any or value]
        for counts in leaf.counts:
            form.append(None)
            for label, _ in counts:
                form += label, type(label)
        return tuple(form)

    def mistakes(self, leaf: Leaf) -> Iterator[Finding]:
        self._first = self._first or leaf
        model = None if self._declared else self._first
        if shape := _shape_mistake(leaf, len(self._decided), model) or self._bracket_mistake(leaf):
            yield shape
            return
        for at, value in enumerate(leaf.values):
            yield from self._value_mistakes(leaf, at, value)
            if is_long_code(value) and at in self._rounding:
                remedy = "declare the target with classes, like `target t: {1, 2}`"
                yield from rounded_code(value, leaf.span, "this target", remedy)
        for outcome, counts in zip(self._counting, leaf.counts, strict=False):
            yield from outcome.bracket_mistakes(counts, leaf.span)

    @cached_property
    def _rounding(self) -> set[int]:
        """Integer targets that int64 cannot hold, as a leaf is too large, computed or missing."""
        targets = self._schema.targets
        return {
            at
            for leaf in decided_leaves(self._tree)
            for at, (target, value) in enumerate(zip(targets, leaf.values, strict=False))
            if target.classes is None and target.within.kind == "integer" and not is_int64(value)
        }

    def _value_mistakes(self, leaf: Leaf, at: int, value: Formula) -> Iterator[Finding]:
        schema, declared, span = self._schema, self._declared, leaf.span
        is_computed = isinstance(value, Operand)
        if value == MISSING:
            if "missing" in (schema.targets[at].classes or ()):
                message = "`missing` gives no decision, though there is a class of that name"
                remedy = 'for the class, write `"missing"`'
                yield mistake("ambiguous-name", span, message, remedy, severity="warning")
        elif declared and not isinstance(value, Operand):
            yield from self._decided[at].value_mistakes(value, span)
        elif not declared and isinstance(value, Ref) and value.name in schema.lets:
            yield _ambiguous(value.name, span)
        elif declared or (
            is_computed and formula_kind(value, schema.kinds) not in ("number", None)
        ):
            yield from self._decided[at].formula_mistakes(value, span, schema.kinds, self._whole)
        else:
            advice = "declare `target t: number`, if a word is a feature"
            yield from mixed_leaves(
                leaf, self._models.setdefault(at, leaf), at, schema.kinds, advice
            )

    def _bracket_mistake(self, leaf: Leaf) -> Finding | None:
        if len(leaf.counts) in (0, wanted := len(self._counting)):
            return None
        what = "outcome" if self._outcome else "target"
        brackets = counted(len(leaf.counts), "bracket")
        message = f"this leaf has {brackets} of counts for {counted(wanted, what)}"
        return mistake("type-mismatch", leaf.span, message, f"give one for each {what}, or none")


def _ambiguous(name: str, span: Span | None) -> Finding:
    return mistake(
        "ambiguous-name",
        span,
        f"`{name}` is a `let`, and with no target declared this leaf may be its value or text",
        f"for its value, declare `target result: number`; for the text, write `{quoted(name)}`",
    )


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
    return None
