"""Deciding every row of a table."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from rulewood.errors import RulewoodError
from rulewood.notes import OnNote
from rulewood.run.answers import answers_of
from rulewood.run.blending import blended_decisions, blended_shares, shares_of
from rulewood.run.engine.blend import blends
from rulewood.run.engine.calculating import Floats, formulas_of
from rulewood.run.engine.routing import answer, compute, reach_and_compute
from rulewood.run.inputs import table_for
from rulewood.run.rules import rules_of
from rulewood.run.tallying.engines import engine_of
from rulewood.run.unlisted import Unlisted
from rulewood.table.columns import Table
from rulewood.text.mistakes import require_runnable
from rulewood.tree.nodes import Node, Tree, as_tree, decided_leaves
from rulewood.tree.schema import schema_of


def predict(
    tree: Tree | Node,
    data: Any,
    missing: str = "rules",
    *,
    columns: Sequence[str] | None = None,
    on_note: OnNote | None = None,
) -> NDArray[Any]:
    """The decision for each row, with a column per target if there are several.

    A missing decision is None, or NaN among numbers. With `missing="blend"`, a row whose test is
    unknown goes down every branch in proportion to the counts, as in C4.5, and gets the class with
    the largest share, or the weighted mean.

    A DuckDB relation or a PySpark DataFrame comes back as such, still lazy, with the new columns.
    """
    if engine := engine_of(data):
        require_runnable(tree := as_tree(tree))
        blends(missing)
        return engine.with_decisions(tree, missing)  # type: ignore[no-any-return]
    found = _decide_data(tree, data, missing, columns, on_note).predictions
    if len(found) == 1:
        return found[0]
    alike = len({column.dtype for column in found}) == 1
    return np.stack([column if alike else column.astype(object) for column in found], axis=1)


def predict_proba(
    tree: Tree | Node,
    data: Any,
    missing: str = "rules",
    *,
    columns: Sequence[str] | None = None,
    on_note: OnNote | None = None,
) -> NDArray[np.float64] | list[NDArray[np.float64]]:
    """Each row's class shares in the target's order; with several targets, a list of these.

    Rules with an `outcome` line give the shares of its values.
    """
    require_classes(as_tree(tree))
    found = _decide_data(tree, data, missing, columns, on_note).shares
    return found[0] if len(found) == 1 else found


def require_classes(tree: Tree) -> None:
    """Refuse to give shares for a numeric target, or for outcomes that were never counted."""
    for target in schema_of(tree).counted:
        if target.classes is None:
            raise RulewoodError(
                f"`{target.name}` is a number, so it has no class shares. If its values are "
                f"classes, declare them, as in `target {target.name}: {{0, 1}}`."
            )
    if tree.outcome and not any(leaf.counts for leaf in decided_leaves(tree)):
        raise RulewoodError(
            f"the shares of `{tree.outcome.name}` come from the counts, and these rules have none. "
            "Add them with `rulewood recount` (rw.recount)."
        )


@frozen(eq=False)
class Decisions:
    """What a tree says of a table's rows. Parts are worked out on use, from one routing."""

    tree: Tree
    table: Table
    blend: bool
    once: bool = False  # only one array will be asked for, so the routing need not be kept

    @property
    def leaves(self) -> NDArray[np.int32]:
        """Each row's index in `leaves(tree)`, by the rules as written."""
        return self._routed[0]

    @property
    def rules(self) -> NDArray[np.object_]:
        """The rule that each row reaches: its name, or `line 7`; `blend` if it is mixed."""
        labels = np.array([rule.label for rule in rules_of(self.tree)], object).take(self.leaves)
        labels[self._blended[0]] = "blend"
        return labels

    @property
    def predictions(self) -> list[NDArray[Any]]:
        """Per target, each row's decision."""
        return [self._looked_up(at, it.classes) for at, it in enumerate(answers_of(self.tree))]

    @property
    def shares(self) -> list[Floats]:
        """For each of `Schema.counted`, each row's true shares, whatever the class weights."""
        require_classes(self.tree)
        found = list(map(self._per_row, shares_of(self.tree)))
        if self.blend:
            rows, blended = blended_shares(self.tree, self.table)
            for shares, mixture in zip(found, blended, strict=True):
                shares[rows] = mixture
        return found

    def outcomes(self, position: int) -> NDArray[Any]:
        """For one target, each row's number, or its index among the classes and then `missing`."""
        return self._looked_up(position, None)

    @cached_property
    def _routed(self) -> tuple[NDArray[np.int32], dict[int, Floats]]:
        return reach_and_compute(self.tree, self.table)

    @cached_property
    def _blended(self) -> tuple[NDArray[np.intp], list[NDArray[Any]]]:
        if not self.blend:
            return np.empty(0, np.intp), []
        return blended_decisions(self.tree, self.table)

    def _per_row(self, per_leaf: NDArray[Any]) -> NDArray[Any]:
        if self.once:
            return answer(self.tree, self.table, per_leaf)
        return per_leaf.take(self.leaves, axis=0)

    def _looked_up(self, position: int, classes: NDArray[Any] | None) -> NDArray[Any]:
        per_leaf = answers_of(self.tree)[position].per_leaf
        if position in formulas_of(self.tree).results:
            found = (compute(self.tree, self.table) if self.once else self._routed[1])[position]
        else:
            found = self._per_row(per_leaf if classes is None else classes[per_leaf])
        rows, blended = self._blended
        if len(rows):
            found[rows] = blended[position] if classes is None else classes[blended[position]]
        is_integer = schema_of(self.tree).targets[position].within.kind == "integer"
        fits = is_integer and found.dtype.kind == "f" and (np.abs(found) < 2.0**63).all()
        return found.astype(np.int64) if fits else found


def decide(tree: Tree, table: Table, missing: str = "rules") -> Decisions:
    """The decisions for a table that comes from `table_for`."""
    require_runnable(tree)
    return Decisions(tree, table, blends(missing))


def _decide_data(
    tree: Tree | Node, data: Any, missing: str, columns: Any, on_note: OnNote | None
) -> Decisions:
    tree = as_tree(tree)
    require_runnable(tree)
    blend = blends(missing)
    table = table_for(tree, data, columns=columns, on_note=on_note)
    if on_note is not None:  # nobody else would hear of it
        unlisted = Unlisted(tree)
        unlisted.add(table)
        unlisted.report(on_note)
    return Decisions(tree, table, blend, once=len(schema_of(tree).targets) == 1)
