"""What is to be learned when a tree with holes has already said some of it."""

from collections.abc import Sequence

from attrs import evolve

from rulewood.errors import RulewoodError
from rulewood.learning.data.targets import examples_from, refuse_options_of_another_task
from rulewood.learning.data.weights import weighty_rows, with_class_weights
from rulewood.learning.grow.totals import is_regression
from rulewood.learning.options import Options, spelt
from rulewood.notes import OnNote
from rulewood.run.engine.calculating import formulas_of
from rulewood.run.labelled import Labelled, named_targets, target_input
from rulewood.table.columns import Table
from rulewood.text.printer import declaration_text, literal_text
from rulewood.tree.declarations import Target
from rulewood.tree.nodes import Leaf, Tree, decided_leaves
from rulewood.tree.parts import refs_in
from rulewood.tree.schema import UNDECLARED_TARGET, Input, schema_of
from rulewood.tree.values import Value, set_key, sort_key
from rulewood.tree.walks import tests_of


def expected_outcomes(start: Tree, names: Sequence[str]) -> dict[str, Input]:
    """What the targets' columns must hold, as far as the declarations or the decisions tell."""
    if not names:
        raise RulewoodError(
            f"the rules in {spelt('start')} declare no target, so name the column to be learned "
            f"with {spelt('target')}."
        )
    if not (start.targets or decided_leaves(start)):
        return {}
    return {it.name: target_input(it, bool(start.targets)) for it in named_targets(start, names)}


def examples_for(
    start: Tree, table: Table, names: Sequence[str], options: Options, note: OnNote
) -> Labelled:
    """The rows to learn from. The classes include those that only the start gives."""
    if start.targets:
        return _as_declared(start, table, named_targets(start, names), options, note)
    decided = decided_leaves(start)
    numbers = [it for leaf in decided for it in leaf.values if type(it) in (int, float)]
    is_mean = any(type(it) is float for it in numbers) or any(it.counts for it in decided)
    if (numbers and is_mean) or formulas_of(start).results:
        options = evolve(options, task=options.task or "regression")
    examples = examples_from(table, names, options, note)
    targets = [
        _with_classes(target, [it for leaf in decided for it in _labels(leaf, position)])
        for position, target in enumerate(examples.targets)
    ]
    return evolve(examples, targets=tuple(targets))


def _labels(leaf: Leaf, position: int) -> list[Value]:
    counts = leaf.counts[position] if leaf.counts else ()
    given = leaf.values[position], *(label for label, _ in counts)
    return [it for it in given if isinstance(it, Value)]


def _with_classes(target: Target, more: list[Value]) -> Target:
    if target.classes is None:
        return target
    return evolve(target, classes=(*target.classes, *sorted(more, key=sort_key)))


def _as_declared(
    start: Tree, table: Table, targets: tuple[Target, ...], options: Options, note: OnNote
) -> Labelled:
    task = "regression" if is_regression(targets) else "classification"
    refuse_options_of_another_task(task, targets[0].name, options)
    given = [it if isinstance(it, str) else literal_text(it) for it in options.classes or ()]
    own = [it if isinstance(it, str) else literal_text(it) for it in targets[0].classes or ()]
    for option, clashes in (
        ("task", options.task not in (None, task)),
        ("classes", given not in ([], own)),
    ):
        if clashes:
            raise RulewoodError(
                f"{spelt(option)} contradicts `{declaration_text(start.targets[0])}` in "
                f"{spelt('start')}. Leave the option out, or change the declaration."
            )
    if options.class_weight is None:
        return weighty_rows(table, targets, options, note)
    unweighted = [evolve(target, weights=()) for target in targets]
    examples = weighty_rows(table, unweighted, options, note)
    return with_class_weights(examples, options)


def with_targets(start: Tree, learned: Sequence[Target]) -> Tree:
    """The start, declaring its targets with the class weights that were used."""
    if start.targets:
        weights = iter([target.weights for target in learned])
        declarations = [
            evolve(item, weights=next(weights)) if isinstance(item, Target) else item
            for item in start.declarations
        ]
        return evolve(start, declarations=declarations)
    if len(learned) == 1:
        learned = [evolve(learned[0], name=_name_in_asserts(start, learned[0]))]
    return evolve(start, declarations=(*learned, *start.declarations))


def _name_in_asserts(start: Tree, target: Target) -> str:
    """Asserts may have their own word for an undeclared decision, and must keep their meaning."""
    claimed = {ref.name for test in tests_of(start) for ref in refs_in(test)}
    for name in target.name, UNDECLARED_TARGET:
        if name in claimed:
            return name
    classes = set_key(target.classes or ())
    for name, given in schema_of(start).inputs.items():
        is_free = given.domain is None and not given.used and given.kind == "text"
        if is_free and set_key(given.listed) <= classes:
            return name
    return target.name
