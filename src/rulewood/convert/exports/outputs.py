"""What a column of results holds for each leaf: a decision, a rule's name or a class's share."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from rulewood.errors import RulewoodError, did_you_mean, listing
from rulewood.run.output_types import ColumnType, output_types
from rulewood.run.rules import rules_of
from rulewood.run.shares import leaf_shares
from rulewood.text.printer import literal_text
from rulewood.tree.declarations import Target
from rulewood.tree.lowering.lower import lowered_of
from rulewood.tree.lowering.steps import Term
from rulewood.tree.nodes import Tree
from rulewood.tree.schema import schema_of
from rulewood.tree.values import Value, literal, value_key

_NUMERIC = ("int64", "float64")


class Output(NamedTuple):
    """A column's name, and its result at each leaf. The literals are all of one Python type."""

    name: str
    type: ColumnType
    values: Sequence[Value | Term]


def decisions(tree: Tree, target: str | None, as_text: bool = False) -> list[Output]:
    """A column for the named target, or for each.

    `as_text` keeps the whole numbers of an undeclared target as they are spelt, without `.0`.
    """
    found = []
    for position in _positions(tree, target):
        output = output_types(tree)[position]
        if output.type == "inexact":
            raise _inexact(schema_of(tree).targets[position])
        kind = "int64" if as_text and output.whole and not tree.targets else output.type
        values = [results[position] for results in lowered_of(tree).results]
        values = [typed(it, kind) for it in values] if kind in _NUMERIC else values
        found.append(Output(output.name, kind, values))
    return found


def typed(result: Value | Term, kind: ColumnType) -> Value | Term:
    """A leaf's result, as a column of this type holds it."""
    if not isinstance(result, int | float) or kind not in _NUMERIC:
        return result
    return int(result) if kind == "int64" else float(result) + 0.0


def extras(tree: Tree, target: str | None, rule: bool, share: Any) -> list[Output]:
    """The columns that the options `rule` and `share` ask for."""
    found = [Output("rule", "text", [each.label for each in rules_of(tree)])] if rule else []
    return found if share is None else [*found, _share(tree, target, literal(share))]


def _positions(tree: Tree, target: str | None) -> Sequence[int]:
    names = [each.name for each in schema_of(tree).targets]
    if target is not None and target not in names:
        raise RulewoodError(
            f"the rules have no target `{target}`.{did_you_mean(str(target), names)} "
            f"They decide {listing(names)}."
        )
    return range(len(names)) if target is None else [names.index(target)]


def _inexact(target: Target) -> RulewoodError:
    classes: Any = target.classes
    return RulewoodError(
        f"no type of column holds the class {next(c for c in classes if float(c) != c)} beside "
        f"the others of `{target.name}`. Put them all in quotes, or export to python."
    )


def _share(tree: Tree, target: str | None, label: Value) -> Output:
    position, *others = [0] if tree.outcome else _positions(tree, target)
    if others:
        raise RulewoodError("the rules have several targets. Say whose share with `--target`.")
    chosen = schema_of(tree).counted[position]
    if chosen.classes is None:
        raise RulewoodError(f"`{chosen.name}` is a number, so it has no class shares.")
    places = {literal_text(each): at for at, each in enumerate(chosen.classes)}  # as typed
    places |= {value_key(each): at for at, each in enumerate(chosen.classes)}  # type: ignore[misc]
    if (place := places.get(value_key(label))) is None:  # type: ignore[call-overload]
        raise RulewoodError(
            f"`{chosen.name}` has no class {literal_text(label)}. "
            f"Its classes are {listing(map(literal_text, chosen.classes))}."
        )
    shares = [float(own[place]) if any(own) else None for own in leaf_shares(tree, position)]
    return Output("share", "float64", shares)
