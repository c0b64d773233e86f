"""What tables and pictures show beside the rules: figures from counts or data, and definitions."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from rulewood.errors import RulewoodError, listing
from rulewood.notes import Note, OnNote, notifier
from rulewood.text.printer import literal_text
from rulewood.tree.conditions import Member
from rulewood.tree.declarations import Let, NamedSet
from rulewood.tree.formulas import Ref
from rulewood.tree.index import index_of
from rulewood.tree.nodes import Tree
from rulewood.tree.parts import computed_in_rules, every_part
from rulewood.tree.schema import schema_of, used_lets
from rulewood.tree.tallies import Tally, in_true_rows, tallies_at
from rulewood.tree.values import Value

if TYPE_CHECKING:
    from rulewood.run.scores import Score


def scores_of(
    tree: Tree, data: Any, on_note: OnNote | None, advise: bool = True, **options: Any
) -> "tuple[Score, ...]":
    """A score per target, or none without data. `options` are those of `score`.

    `advise` passes on its advice to name a positive outcome.
    """
    if data is None:
        for name, value in options.items():
            if value is not None:
                raise RulewoodError(f"`{name}` is about the data, so it needs `--data` (`data=`).")
        return ()
    from rulewood.run.score import score

    def noted(note: Note) -> None:
        if note.code != "other-outcomes" or advise:
            notifier(on_note)(note)

    found = score(tree, data, on_note=noted, **options)
    return found if isinstance(found, tuple) else (found,)


def tallies_of(tree: Tree, scores: "tuple[Score, ...]") -> list[tuple[Tally, ...]]:
    """For each leaf, a tally per target of its rows with an outcome; none if it has no counts."""
    if scores:
        return list(zip(*[list(map(_scored, each.rules)) for each in scores], strict=True))
    counted = schema_of(tree).counted
    return [tallies_at(leaf, counted) for leaf in index_of(in_true_rows(tree)).leaf_nodes]


def positive_of(
    tree: Tree, scores: "tuple[Score, ...]", whole: Tally | None, given: Any
) -> Value | None:
    """The outcome to warn of. `whole` is the first target's tally of all rows.

    Unless it is given, it is the one that the payoffs speak of, or the rarest outcome. Where the
    outcomes are the decisions themselves, it must be the clearly rarer of two.
    """
    if scores and scores[0].positive is not None:
        return scores[0].positive
    decided, classes = (
        it[0].classes or () for it in (schema_of(tree).targets, schema_of(tree).counted)
    )
    if given is not None:
        return None if scores else _class_named(given, classes)
    paid = {label for payoff in tree.payoffs for label, amount in payoff.amounts if amount}
    if len(paid) == 1:
        return paid.pop()
    if whole is None or len(whole.classes) < 2:
        return None
    rarest = min(whole.classes, key=whole.classes.__getitem__)
    is_rare = 3 * whole.classes[rarest] < whole.weight
    is_telling = len(whole.classes) == 2 and (is_rare or rarest not in decided)
    return rarest if is_telling or (tree.outcome and not scores) else None


def _class_named(given: Any, classes: Sequence[Value]) -> Value:
    for label in classes:
        if label == given or str(given) in (str(label), literal_text(label)):
            return label
    known = f" Choose from {listing(map(literal_text, classes))}, or give" if classes else " Give"
    raise RulewoodError(
        f"--positive (positive=) names {given}, which is no class of these rules.{known} "
        "the table that has it with --data (data=)."
    )


def definitions(tree: Tree) -> list[Let | NamedSet]:
    """The sets and `let`s that a reader needs to follow the rules."""
    lets = used_lets(tree)
    tests = [
        part for part in (*computed_in_rules(tree), *every_part(*lets)) if isinstance(part, Member)
    ]
    named = {test.among.name for test in tests if isinstance(test.among, Ref)}
    return [*(each for each in tree.sets if each.name in named), *lets]


def _scored(group: Any) -> Tally:
    rates, weight = (group.rates or {}).items(), group.labelled_weight
    return Tally(weight, {k: rate * weight for k, rate in rates if rate}, group.mean)
