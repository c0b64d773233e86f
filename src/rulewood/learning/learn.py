"""`learn`: from a table to a tree."""

from collections.abc import Callable, Sequence, Sized
from typing import Any

from attrs import evolve

from rulewood.errors import RulewoodError
from rulewood.learning.building import tree_from
from rulewood.learning.growing import Progress, Seed
from rulewood.learning.options import Options, checked_options, names
from rulewood.learning.plans import plan_for
from rulewood.learning.preparing import training_for
from rulewood.learning.sketch import Sketch
from rulewood.learning.trace import Tracer, trace_pruning
from rulewood.learning.training import Training
from rulewood.learning.trimming import grown_and_pruned
from rulewood.notes import OnNote, notifier
from rulewood.tree.nodes import Tree, leaves

OnProgress = Callable[[float], object]


def learn(
    data: Any,
    target: str | Sequence[str] | None = None,
    algorithm: str = "auto",
    *,
    columns: Sequence[str] | None = None,
    on_note: OnNote | None = None,
    on_progress: OnProgress | None = None,
    **options: Any,
) -> Tree:
    """Learn a tree that decides `target`, one column or several, from the others.

    `algorithm` is "auto" (the most accurate tree that is still small), "id3", "c45" or "cart".

    Columns: `features`, `ignore`, `categorical`, `weight`.
    The target: `task`, `classes`, `class_weight`.
    Splits: `criterion`, `missing`.
    Stopping: `max_depth`, `max_leaves`, `min_samples_split`, `min_samples_leaf`, `min_gain`,
    `min_impurity`.
    Pruning: `prune`, `confidence`, `alpha`, `validation`, `folds`, `seed`.
    `start` is a tree whose `?` holes are all that is learned.
    `trace=True` passes each node's working to `on_note`. `on_progress` hears the fraction done.

    The same rows, in any order and on any number of threads, give the same tree.
    """
    note, checked = notifier(on_note), checked_options("learn", {"algorithm": algorithm, **options})
    if checked.trace and on_note is None:
        raise RulewoodError("trace=True passes its working to `on_note`. Add on_note=print.")
    _refuse_labels_for_a_name(data, target)
    if checked.start is not None:
        from rulewood.learning.holes import filled

        tree = filled(data, names(target), checked, columns, note, on_progress)
    else:
        training = training_for(data, names(target), checked, columns, note)
        seeds = [Seed(training.all_rows())]
        tree = tree_from(training, sketched(training, seeds, checked, note, on_progress))
        tree = validated(tree, checked, columns, note)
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


def sketched(
    training: Training,
    seeds: Sequence[Seed],
    options: Options,
    note: OnNote,
    on_progress: OnProgress | None = None,
) -> Sketch:
    """A finished tree from each seed, by any algorithm. The seeds share the limit on leaves."""
    report = on_progress or (lambda _: None)
    if options.algorithm == "auto":
        from rulewood.learning.auto.learner import tuned

        return tuned(training, seeds, options, note, report)
    plan = plan_for(training, options)
    if not options.trace:
        return grown_and_pruned(training, plan, seeds, options, Progress(report), note)
    tracer = Tracer(training, plan, note)
    sketch = grown_and_pruned(training, plan, seeds, options, tracer, note)
    by_method = options.prune != "none" and options.validation is None
    step = f"{options.prune} pruning" if by_method else "dropping the splits that correct no row"
    trace_pruning(step, tracer.leaves, sketch.leaf_count(), note)
    return sketch


def validated(tree: Tree, options: Options, columns: Sequence[str] | None, note: OnNote) -> Tree:
    """The tree, pruned on the `validation` table if there is one."""
    if options.validation is None:
        return tree
    from rulewood.learning.prune import pruned

    criterion = "entropy" if options.multiway else options.criterion
    smaller = pruned(tree, evolve(options, criterion=criterion), None, None, columns, note)
    if options.algorithm == "auto" and options.start is None and tree.targets[0].classes:
        idle = Options(prune="cost-complexity", criterion="error", alpha=0)  # one decision below
        smaller = pruned(smaller, idle, None, None, None, note)
    if options.trace and options.start is None:  # filling holes passes a tree with extra leaves
        trace_pruning(f"{options.prune} pruning", len(leaves(tree)), len(leaves(smaller)), note)
    return smaller
