"""Saying when fresh counts no longer follow a direction. An assert speaks of decisions only."""

from collections.abc import Iterator, Sequence

from attrs import evolve

from rulewood.learning.existing_tree import input_declarations
from rulewood.notes import Note
from rulewood.reason.check.monotone import monotone_verdict
from rulewood.run.cells import outcome_name
from rulewood.text.diagnostics import example_text
from rulewood.text.printer import declaration_text
from rulewood.tree.declarations import Monotone, Target
from rulewood.tree.formulas import NoValue
from rulewood.tree.nodes import Leaf, Tree
from rulewood.tree.schema import schema_of
from rulewood.tree.tallies import in_true_rows, leaf_tallies, total
from rulewood.tree.values import Value
from rulewood.tree.walks import with_leaves


def share_notes(before: Tree, after: Tree) -> Iterator[Note]:
    """A warning for each `rises with` along which a class's share was in order, and is not now."""
    if not after.monotones or after == before or len(counted := schema_of(after).counted) > 1:
        return
    classes = counted[0].classes or ()
    for claim in after.monotones:
        for label in _telling(after, classes):
            if note := _disorder(before, after, claim, label):
                yield note
                break


def _telling(tree: Tree, classes: Sequence[Value]) -> Sequence[Value]:
    """Of two classes, the rarer says it all."""
    if len(classes) != 2:
        return classes
    weights = total(leaf_tallies(in_true_rows(tree))).classes
    return [min(classes, key=lambda it: weights.get(it, 0))]


def _disorder(before: Tree, after: Tree, claim: Monotone, label: Value) -> Note | None:
    old, new = _of_shares(before, claim.target, label), _of_shares(after, claim.target, label)
    ways = [evolve(claim, direction=it) for it in ("rises", "falls")]
    kept = [it for it in ways if monotone_verdict(old, it).status == "proved"]
    if len(kept) != 1:
        return None
    verdict = monotone_verdict(new, kept[0])
    if not (verdict.example and verdict.higher):
        return None
    other, name = verdict.higher[0][claim.feature], claim.feature
    first, second = (getattr(it, "value", 0) for it in (verdict.leaf, verdict.higher[1]))
    outcome = outcome_name(schema_of(after).counted[0].name, label)
    message = (
        f"with the new counts, the share of {outcome} no longer only "
        f"{kept[0].direction} with `{name}`: it is {first:.1%} for {example_text(verdict.example)}"
        f", and {second:.1%} with {example_text({name: other})}. `{declaration_text(claim)}` "
        "covers decisions only; to have the shares in order too, learn the rules again"
    )
    return Note("shares-out-of-order", message, important=True, details=verdict)


def _of_shares(tree: Tree, name: str, label: Value) -> Tree:
    """The rules that give a class's share, or nothing at a leaf without rows."""
    ends = [
        Leaf(round(it.classes.get(label, 0) / it.weight, 9) if it.weight else NoValue())
        for it in leaf_tallies(in_true_rows(tree))
    ]
    return Tree(with_leaves(tree.root, ends), (Target(name), *input_declarations(tree)))
