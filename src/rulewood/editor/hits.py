"""A file's table, kept in memory, and the rows that reach each rule."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from rulewood.editor.settings import Settings
from rulewood.errors import RulewoodError, counted
from rulewood.run.engine.routing import reach
from rulewood.run.inputs import table_for
from rulewood.run.labelled import named_targets, target_input, with_outcomes
from rulewood.run.outcomes import class_named, outcome_of_interest
from rulewood.table.cells.looks import MARKERS
from rulewood.table.columns import Table
from rulewood.table.loading import load_table
from rulewood.text.layout import percent
from rulewood.text.spelling import literal_text
from rulewood.tree.declarations import Target
from rulewood.tree.nodes import Tree, leaves
from rulewood.tree.schema import Input, schema_of
from rulewood.tree.values import Value, lookalike_key


def quietly(_note: object) -> None:
    """Notes would come again with every keystroke."""


@frozen(eq=False)
class Outcomes:
    """What happened in the `known` rows: indices into the target's classes, or numbers."""

    target: Target
    known: NDArray[np.bool_]
    values: NDArray[Any]
    positive: Value | None

    @property
    def amounts(self) -> NDArray[Any]:
        """What a figure is the mean of."""
        classes = self.target.classes
        return self.values if classes is None else self.values == classes.index(self.positive)

    def figure(self, mean: float) -> str:
        if self.positive is None:
            return f"mean {mean:,.6g}"
        return f"{percent(mean)} {literal_text(self.positive)}"


@frozen(eq=False)
class Hits:
    """`reached` is each row's leaf, and `labels` what to show beside each leaf."""

    tree: Tree
    table: Table
    reached: NDArray[np.int32]
    outcomes: Outcomes | None
    labels: list[str]


class KeptTable:
    """Read again only if the file changes, or the rules need a column to be read another way."""

    def __init__(self) -> None:
        self._stamp: object = None
        self._inputs: Mapping[str, Input] = {}
        self._read: Table | str = ""

    def hits(self, tree: Tree, path: Path, settings: Settings) -> Hits:
        declared = tree.targets or tree.outcome
        targets = named_targets(tree, None)[:1] if declared and not settings.target else ()
        typed = {it.name: target_input(it, False) for it in targets}
        typed |= {settings.target: Input(settings.target, None)} if settings.target else {}
        table = table_for(tree, self._table(path, {**typed, **schema_of(tree).inputs}), extra=True)
        if settings.target:
            column = table.column(settings.target, "target column")
            is_amount = column.kind == "number" and schema_of(tree).counted[0].classes is None
            targets = (Target(column.name, None if is_amount and not settings.positive else ()),)
        reached = reach(tree, table)
        outcomes = _outcomes(tree, table, targets[0], settings.positive) if targets else None
        return Hits(tree, table, reached, outcomes, _labels(reached, len(leaves(tree)), outcomes))

    def _table(self, path: Path, inputs: Mapping[str, Input]) -> Table:
        status = path.stat()
        stamp = path, status.st_mtime_ns, status.st_size
        if stamp != self._stamp or not self._suits(inputs):
            self._read, self._stamp, self._inputs = _read(path, inputs), stamp, inputs
        if isinstance(self._read, str):
            raise RulewoodError(self._read)
        return self._read

    def _suits(self, inputs: Mapping[str, Input]) -> bool:
        table = self._read
        if isinstance(table, str):
            return list(map(_typing, inputs.values())) == list(map(_typing, self._inputs.values()))
        headers = set(map(lookalike_key, table.names))
        for name, wanted in inputs.items():
            column = table.columns.get(name)
            had = self._inputs.get(name, Input(name, None))
            if name in self._inputs and _typing(had) == _typing(wanted):
                continue
            if column is None:
                if lookalike_key(name) in headers:
                    return False
            elif wanted.kind not in (None, column.kind) or _markers(had) != _markers(wanted):
                return False
        return True


def _markers(given: Input) -> set[Value]:
    """Words such as `NA` are text only where the rules list them."""
    return {it for it in given.listed if isinstance(it, str) and it.lower() in MARKERS}


def _typing(given: Input) -> object:
    return given.name, given.kind, _markers(given)


def _read(path: Path, inputs: Mapping[str, Input]) -> Table | str:
    """Every column or, if one that the rules do not use is unreadable, only theirs; or why not."""
    for only in None, inputs:
        try:
            return load_table(path, inputs=inputs, only=only, on_note=quietly)
        except RulewoodError as error:
            refusal = str(error)
    return refusal


def _outcomes(tree: Tree, table: Table, target: Target, positive: str | None) -> Outcomes | None:
    column = table.columns.get(target.name)
    if column is None or not (known := ~column.missing()).any():
        return None
    if target.classes is None and column.kind != "number":
        target = Target(target.name, ())
    alone = Table({target.name: column}, table.height, place=table.place)
    rows = with_outcomes(alone, [target], None, quietly)
    (target,), (values,) = rows.targets, rows.outcomes
    if target.classes is None:
        return Outcomes(target, known, values, None)
    if positive is None:
        return Outcomes(target, known, values, outcome_of_interest(tree, target.classes, values))
    return Outcomes(target, known, values, class_named(positive, target.classes, target.name))


def _labels(reached: NDArray[np.int32], count: int, outcomes: Outcomes | None) -> list[str]:
    hits = np.bincount(reached, minlength=count)
    labels = [counted(rows, "row") for rows in hits.tolist()]
    if outcomes is None:
        return labels
    labelled = reached[outcomes.known]
    sizes = np.bincount(labelled, minlength=count).tolist()
    sums = np.bincount(labelled, outcomes.amounts, count).tolist()
    return [
        f"{label}, {outcomes.figure(total / size)}" if size else label
        for label, total, size in zip(labels, sums, sizes, strict=True)
    ]
