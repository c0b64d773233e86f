"""The type of each target's decisions, for every way of predicting."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from rulewood.tree.declarations import Target
from rulewood.tree.formulas import NoValue
from rulewood.tree.nodes import Tree, decided_leaves
from rulewood.tree.schema import UNDECLARED_TARGET, schema_of
from rulewood.tree.values import EXACT_INTEGERS, Kind, is_int64, kind_of

# `inexact` is for numeric classes that neither int64 nor float64 can hold all of.
ColumnType = Literal["int64", "float64", "inexact", "boolean", "date", "text"]


class OutputType(NamedTuple):
    """A target's column of decisions. `whole` is whether text can spell them all without `.0`."""

    name: str
    type: ColumnType
    whole: bool


def output_types(tree: Tree) -> list[OutputType]:
    """For each target. A number's type follows its declaration, so no edit of a leaf changes it."""
    return tree.derived(_output_types)


def _output_types(tree: Tree) -> list[OutputType]:
    targets = schema_of(tree).targets
    values = zip(*[leaf.values for leaf in decided_leaves(tree)], strict=True)
    return [
        OutputType(
            _name(tree, target),
            _type_of(target),
            target.classes is None and all(map(_is_whole, decided)),
        )
        for target, decided in zip(targets, values, strict=True)
    ]


def _name(tree: Tree, target: Target) -> str:
    if not tree.targets:
        return target.name
    return UNDECLARED_TARGET if len(tree.targets) == 1 else f"{UNDECLARED_TARGET}_{target.name}"


def _is_whole(value: Any) -> bool:
    return isinstance(value, NoValue) or (type(value) is int and abs(value) < EXACT_INTEGERS)


def _type_of(target: Target) -> ColumnType:
    """For classes, the most specific type that changes none."""
    classes: Sequence[Any] | None = target.classes
    if classes is None:
        return "int64" if target.within.kind == "integer" else "float64"
    kind: Kind = kind_of(classes[0]) if classes else "text"
    if kind != "number":
        return kind
    if all(map(is_int64, classes)):
        return "int64"
    return "float64" if all(float(label) == label for label in classes) else "inexact"
