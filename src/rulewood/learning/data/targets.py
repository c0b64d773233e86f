"""What is to be learned: the task, and the rows that teach it."""

from collections.abc import Sequence

from attrs import evolve

from rulewood.errors import RulewoodError
from rulewood.learning.data.classes import (
    MOST_CLASSES,
    in_class_order,
    refuse_too_many_classes,
    with_declared_order,
)
from rulewood.learning.data.variables import has_few_whole_values
from rulewood.learning.data.weights import weighty_rows, with_class_weights
from rulewood.learning.options import Options, spelt
from rulewood.notes import Note, OnNote
from rulewood.run.labelled import Labelled
from rulewood.table.columns import Column, Table
from rulewood.tree.declarations import Target


def examples_from(table: Table, targets: Sequence[str], options: Options, note: OnNote) -> Labelled:
    """The rows that have every target and some weight, with the classes in their order."""
    columns = [table.column(name, "target column") for name in targets]
    task = _task(columns, options, note)
    for column in columns:
        if task == "regression" and column.kind not in ("number", None):
            cause = spelt("task", task) if options.task else spelt("criterion", options.criterion)
            raise RulewoodError(
                f"{cause} needs a target of numbers for regression, but `{column.name}` holds "
                f"{column.kind} values. Leave the option out, or choose another target."
            )
    refuse_options_of_another_task(task, targets[0], options)
    for column in columns if task == "classification" and table.height > MOST_CLASSES else ():
        refuse_too_many_classes(column)
    wanted = [Target(name, None if task == "regression" else ()) for name in targets]
    examples = weighty_rows(table, wanted, options, note)
    if task == "regression":
        return examples
    pairs = zip(examples.targets, examples.outcomes, columns, strict=True)
    ordered, outcomes = zip(
        *[in_class_order(*pair, options.classes, shared=len(targets) > 1) for pair in pairs],
        strict=True,
    )
    ordered = tuple(
        [with_declared_order(*pair, options) for pair in zip(ordered, columns, strict=True)]
    )
    return with_class_weights(evolve(examples, targets=ordered, outcomes=outcomes), options)


def _task(columns: Sequence[Column], options: Options, note: OnNote) -> str:
    if options.task or options.criterion == "squared_error":
        return options.task or "regression"
    numeric = [column for column in columns if column.kind == "number"]
    if not numeric or options.classes is not None:
        return "classification"
    unmarked = [it for it in numeric if it.name not in options.categorical and it.order is None]
    measured = [it for it in unmarked if not has_few_whole_values(it)]
    task, other = ("regression", "classification") if measured else ("classification", "regression")
    if measured and len(numeric) < len(columns):
        raise RulewoodError(
            f"the target `{measured[0].name}` holds numbers and another holds classes, but a tree "
            f"is learned for one kind. Learn two trees, or give {spelt('task', 'classification')}."
        )
    refuse_options_of_another_task(task, (measured or numeric)[0].name, options)
    few = not measured and (len(unmarked) == len(numeric) or has_few_whole_values(numeric[0]))
    holds = "numbers" if measured else "a few whole numbers" if few else "categories"
    message = f"`{(measured or numeric)[0].name}` holds {holds}, so the task is {task}"
    note(Note("task", f"{message}; the other choice is {spelt('task', other)}", details=task))
    return task


def refuse_options_of_another_task(task: str, target: str, options: Options) -> None:
    if task == "classification":
        if options.criterion == "squared_error":
            raise RulewoodError(
                f"{spelt('criterion', 'squared_error')} is for regression, but the task for "
                f"`{target}` is classification. Use gini, entropy or error."
            )
        return
    for_classes = {
        "algorithm": options.multiway,
        "criterion": options.criterion not in (None, "squared_error"),
        "prune": options.prune == "pessimistic",
        "objective": options.objective == "risk",
        "classes": options.classes is not None,
        "class_weight": options.class_weight is not None,
        "positive": options.positive is not None,
    }
    for option in filter(for_classes.get, for_classes):
        value = getattr(options, option)
        raise RulewoodError(
            f"{spelt(option, value if isinstance(value, str) else None)} is for classification, "
            f"but the task for `{target}` is regression. "
            f"{'Use CART' if option == 'algorithm' else 'Leave it out'}, "
            f"or give {spelt('task', 'classification')} if the numbers are classes."
        )
