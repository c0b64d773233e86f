"""What a column of results holds for each leaf: a decision, a rule's name or a class's share."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from rulewood.convert.logic import is_huge
from rulewood.errors import RulewoodError, did_you_mean, listing
from rulewood.run.rules import rules_of
from rulewood.run.shares import leaf_shares
from rulewood.text.printer import literal_text
from rulewood.tree.nodes import Tree
from rulewood.tree.schema import UNDECLARED_TARGET, schema_of
from rulewood.tree.values import Value, kind_of, literal, value_key


class Output(NamedTuple):
    """A column's name, and its value at each leaf. The values are all of one Python type."""

    name: str
    values: Sequence[Value]


def decisions(tree: Tree, target: str | None) -> list[Output]:
    """A column for the named target, or for each."""
    targets = schema_of(tree).targets
    found = []
    for position in _positions(tree, target):
        name, classes = targets[position].name, targets[position].classes
        values = [rule.leaf.values[position] for rule in rules_of(tree)]
        whole = not tree.targets and all(type(v) is int and not is_huge(v) for v in values)
        if not whole and _as_floats(name, classes or values, numeric=classes is None):
            values = [float(value) for value in values]  # type: ignore[arg-type]
        several = len(targets) > 1 and tree.targets
        found.append(
            Output(f"{UNDECLARED_TARGET}_{name}" if several else _plain(tree, name), values)
        )
    return found


def extras(tree: Tree, target: str | None, rule: bool, share: Any) -> list[Output]:
    """The columns that the options `rule` and `share` ask for."""
    found = [Output("rule", [each.label for each in rules_of(tree)])] if rule else []
    return found if share is None else [*found, _share(tree, target, literal(share))]


def _plain(tree: Tree, name: str) -> str:
    return UNDECLARED_TARGET if tree.targets else name


def _positions(tree: Tree, target: str | None) -> Sequence[int]:
    names = [each.name for each in schema_of(tree).targets]
    if target is not None and target not in names:
        raise RulewoodError(
            f"the rules have no target `{target}`.{did_you_mean(str(target), names)} "
            f"They decide {listing(names)}."
        )
    return range(len(names)) if target is None else [names.index(target)]


def _as_floats(name: str, values: Sequence[Any], numeric: bool) -> bool:
    """Whether a column of these values must be float64. Refuses what no one column can hold."""
    if numeric or kind_of(values[0]) != "number":
        return numeric
    if all(type(value) is int and abs(value) < 2**63 for value in values):
        return False
    if inexact := [value for value in values if float(value) != value]:
        raise RulewoodError(
            f"no type of column holds the class {inexact[0]} beside the others of `{name}`. "
            "Put them all in quotes, or export to python."
        )
    return True


def _share(tree: Tree, target: str | None, label: Value) -> Output:
    position, *others = _positions(tree, target)
    if others:
        raise RulewoodError("the rules have several targets. Say whose share with `--target`.")
    chosen = schema_of(tree).targets[position]
    if chosen.classes is None:
        raise RulewoodError(f"`{chosen.name}` is a number, so it has no class shares.")
    places = {literal_text(each): at for at, each in enumerate(chosen.classes)}  # as typed
    places |= {value_key(each): at for at, each in enumerate(chosen.classes)}  # type: ignore[misc]
    if (place := places.get(value_key(label))) is None:  # type: ignore[call-overload]
        raise RulewoodError(
            f"`{chosen.name}` has no class {literal_text(label)}. "
            f"Its classes are {listing(map(literal_text, chosen.classes))}."
        )
    return Output("share", [shares[place] for shares in leaf_shares(tree, position)])
