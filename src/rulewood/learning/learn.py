"""`learn`: from a table to a tree."""

from collections.abc import Iterable, Mapping, Sequence, Sized
from typing import Any, Literal, Never

from attrs import evolve

from rulewood.errors import RulewoodError, require_known
from rulewood.learning.algorithms import OnProgress, sketched, validated
from rulewood.learning.data.preparing import training_for
from rulewood.learning.data.spelling import spelt_as_header
from rulewood.learning.grow.grower import Seed
from rulewood.learning.grow.to_nodes import tree_from
from rulewood.learning.lists.options import asks_for_list
from rulewood.learning.options import (
    Algorithm,
    Criterion,
    MissingWay,
    Names,
    Objective,
    Orders,
    Pruning,
    Task,
    checked_options,
    contradiction,
    names,
)
from rulewood.notes import OnNote, notifier
from rulewood.run.labelled import named_targets
from rulewood.run.tallying.engines import engine_of
from rulewood.tree.nodes import Hole, Node, Tree, as_tree
from rulewood.tree.values import Value


def learn(
    data: Any,
    target: Names = None,
    algorithm: Algorithm = "auto",
    *,
    features: Names = None,
    ignore: Names = None,
    categorical: Names = None,
    ordered: Orders = None,
    rises: Names = None,
    falls: Names = None,
    weight: str | None = None,
    count: str | None = None,
    task: Task | None = None,
    classes: Iterable[Value] | None = None,
    class_weight: Literal["balanced"] | Mapping[Any, float] | None = None,
    objective: Objective | None = None,
    positive: Value | None = None,
    budget: float | str | None = None,
    cost: float | None = None,
    decisions: Iterable[Value] | None = None,
    max_rules: int | None = None,
    max_tests: int | None = None,
    criterion: Criterion | None = None,
    missing: MissingWay | None = None,
    max_depth: int | None = None,
    max_leaves: int | None = None,
    min_samples_split: float | str | None = None,
    min_samples_leaf: float | str | None = None,
    min_weight_fraction_leaf: float | None = None,
    min_gain: float | None = None,
    min_impurity: float | None = None,
    prune: Pruning | None = None,
    confidence: float | None = None,
    alpha: float | None = None,
    validation: Any = None,
    folds: int | None = None,
    seed: int | None = None,
    start: Tree | Node | None = None,
    trace: bool = False,
    columns: Sequence[str] | None = None,
    on_note: OnNote | None = None,
    on_progress: OnProgress | None = None,
    **unknown: Never,
) -> Tree:
    """Learn a tree that decides `target`, one column or several, from the others.

    `algorithm` is "auto" (the most accurate tree that is still small), "id3", "c45" or "cart".

    `objective` is "accuracy", or "risk" for leaves whose shares rank the rows, which is the default
    where one of two classes is rare. `count` names a column of frequencies.
    With `budget` (a share of the rows) or `cost` (of a miss, in false alarms), the result is a list
    of at most `max_rules` rules of `max_tests` tests, which flag the rows likeliest to be
    `positive`. `decisions` names the flagged rows and the rest.
    `ordered` names categories that have an order, or maps each to its values from the lowest up.
    A number, or the share of the `positive` class, never falls with the columns in `rises`, and
    never rises with those in `falls`.
    `start` is a tree whose `?` holes are all that is learned.
    `trace=True` passes each node's working to `on_note`. `on_progress` hears the fraction done.

    The same rows, in any order and on any number of threads, give the same tree.
    """
    given = dict(locals())
    require_known(learn, unknown)
    checked, note = checked_options(given), notifier(on_note)
    if checked.trace and on_note is None:
        raise RulewoodError("trace=True passes its working to `on_note`. Add on_note=print.")
    if objective == "risk" and algorithm != "auto":
        raise contradiction(checked, "objective", "algorithm", "Only `auto` ranks risk.")
    if engine_of(data):
        from rulewood.learning.sampled import from_sample

        del given["unknown"]

        def fit(sample: Any, weights: str | None) -> Tree:
            given.update(data=sample, weight=weight or weights)
            return learn(**given)

        targets = names(target) or (
            [it.name for it in named_targets(as_tree(start), None)] if start else []
        )
        return from_sample(data, targets, names(weight) + names(count), seed or 0, fit, note)
    _refuse_labels_for_a_name(data, target)
    data, named, checked = spelt_as_header(data, names(target), checked, columns)
    if asks_for_list(checked):
        from rulewood.learning.lists.learner import listed

        tree = listed(data, named, checked, columns, on_note, on_progress)
    elif checked.start is not None:
        from rulewood.learning.holes.fill import filled

        tree = filled(data, named, checked, columns, note, on_progress)
    else:
        training, checked = training_for(data, named, checked, columns, note)
        sketch = sketched(
            training,
            Tree(Hole()),
            {0: Seed(training.all_rows())},
            checked,
            columns,
            note,
            on_progress,
        )
        tree = tree_from(training, sketch)
        if validation is not None and checked.prune is not None:
            from rulewood.learning.prune.new_leaves import without_idle_features

            (root,) = validated(
                evolve(tree, root=Hole()), {0: tree.root}, checked, columns, note
            ).values()
            tree = without_idle_features(evolve(tree, root=root), tree)
    if on_progress is not None:
        on_progress(1.0)
    return tree


def _refuse_labels_for_a_name(data: Any, target: Any) -> None:
    """`learn(X, y)` is scikit-learn's habit."""
    shape: Sequence[int] = getattr(data, "shape", ())
    several = isinstance(target, Sized) and not isinstance(target, str)
    if several and len(shape) == 2 and len(target) == shape[0] > shape[1]:
        raise RulewoodError(
            "`target` takes the name of a column, but got a value for each row. Put the values in "
            "the table and name their column, or use rulewood.sklearn's fit(X, y)."
        )
