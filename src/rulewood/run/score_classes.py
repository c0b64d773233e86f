"""The score of any decisions against outcomes that are classes, from tallies."""

from collections.abc import Sequence
from math import inf, isnan, nan
from typing import Any

import numpy as np
from attrs import evolve
from numpy.typing import NDArray

from rulewood.errors import listing
from rulewood.notes import Note, OnNote
from rulewood.run.answers import answers_of
from rulewood.run.cells import written
from rulewood.run.engine.calculating import formulas_of
from rulewood.run.measures import Interval, ranking, wilson
from rulewood.run.outcomes import (
    class_codes,
    class_named,
    outcome_of_interest,
    outcomes_key,
    with_new_classes,
)
from rulewood.run.overlap import Overlap
from rulewood.run.score_rules import Fields, hit_fields, ratio, rule_fields
from rulewood.run.scores import Group, Score
from rulewood.run.shares import leaf_shares
from rulewood.run.sums import Floats, class_weights
from rulewood.run.tallying.questions import Decided, Key, Number, Reached
from rulewood.run.tallying.tallies import Tallies
from rulewood.tree.declarations import Target
from rulewood.tree.nodes import decided_leaves
from rulewood.tree.schema import schema_of
from rulewood.tree.values import Value, literal, set_key, value_key

_FEW_DECISIONS = 3  # as approve, refer and decline, of which one lets a row pass


class Choices:
    """Each cell's decision for one target. `keys` is what that needs tallied, beside the leaf."""

    def __init__(self, reached: Reached, position: int, missing: str) -> None:
        self._reached, self._per_leaf = reached, answers_of(reached.tree)[position].per_leaf
        self.is_computed = position in formulas_of(reached.tree).results
        self.classes = schema_of(reached.tree).targets[position].classes
        varies = self.is_computed or missing == "blend"
        self.keys: list[Key] = [Decided(reached.tree, position, missing)] if varies else []

    def values(self, tallies: Tallies) -> NDArray[Any]:
        """A class's index, or a number, which is NaN if missing."""
        if self.keys:
            return tallies.keys[self.keys[0]].each(lambda it: nan if it is None else it, float)
        return self._per_leaf.take(tallies[self._reached])

    def listed(self, tallies: Tallies) -> list[Value | None]:
        """The decisions that the rules can make, or the numbers that occur; `missing` is last."""
        if self.classes is not None:
            return [*self.classes, *[None] * int(self._per_leaf.max() == len(self.classes))]
        numbers = np.unique(self.values(tallies)).tolist()
        return [None if isnan(number) else literal(number) for number in numbers]

    def places(self, tallies: Tallies, listed: Sequence[Value | None]) -> NDArray[np.intp]:
        """Each cell's index among those."""
        values = self.values(tallies)
        if self.classes is not None:
            return values.astype(np.intp)
        return np.searchsorted(np.array([nan if it is None else it for it in listed]), values)


class ClassScorer:
    """`settle` takes from all the rows what every group's `score` shares."""

    numbers: Sequence[Number] = ()

    def __init__(
        self, reached: Reached, position: int, target: Target, missing: str, overlap: Overlap | None
    ) -> None:
        self._reached, self._position, self._overlap = reached, position, overlap
        self._target = evolve(target, classes=target.classes or (), weights=())
        self._choices, self._held = Choices(reached, position, missing), outcomes_key(target.name)
        self.keys: list[Key] = [self._held, *self._choices.keys]

    def settle(self, tallies: Tallies, positive: Any, is_declared: bool, notify: OnNote) -> None:
        """Choose the outcomes to show, the positive one, the flagging decisions and the ranking."""
        present, name = tallies.keys[self._held].present(), self._target.name
        target = with_new_classes(self._target, present)
        self._listed = listed = self._choices.listed(tallies)
        self._comparable = not (
            self._choices.is_computed or set_key(present).isdisjoint(set_key(listed))
        )
        seen, every = set_key(present), self._comparable or not present
        self._outcomes = [it for it in target.classes or () if every or value_key(it) in seen]
        self._positive: Value | None = None
        if positive is not None:
            declared = [*(target.classes or ())] if is_declared else self._outcomes
            self._positive = class_named(positive, declared, name, lenient=not present)
        elif is_declared and present:
            codes = class_codes(tallies.keys[self._held], classes := target.classes or ())
            self._positive = outcome_of_interest(self._reached.tree, classes, codes, tallies.weight)
        elif present and not self._comparable:
            notify(_unlike(name, self._outcomes, listed))
        self._flagging, self._risk = (), None
        if self._positive is not None:
            if value_key(self._positive) not in set_key(self._outcomes):
                self._outcomes.append(self._positive)
            plain_score = self.score(tallies)
            self._flagging = self._flagging_in(plain_score)
            self._risk = None if self._choices.is_computed else self._risk_in(plain_score)

    def decided(self, tallies: Tallies) -> NDArray[np.intp]:
        """Each cell's index among the decisions."""
        return self._choices.places(tallies, self._listed)

    def score(self, tallies: Tallies) -> Score:
        """The figures of some cells."""
        outcomes, positive, listed = self._outcomes, self._positive, self._listed
        codes, decided = class_codes(tallies.keys[self._held], outcomes), self.decided(tallies)
        known, at_leaf = codes < len(outcomes), tallies[self._reached]
        places = {value_key(label): at for at, label in enumerate(outcomes)}
        focus = None if positive is None else places[value_key(positive)]

        def by_outcome(groups: NDArray[Any], size: int) -> Floats:
            return class_weights(groups, codes, tallies.weight, size, len(outcomes) + 1)[:, :-1]

        by_decision = by_outcome(decided, len(listed))
        totals = by_decision.sum(axis=0).tolist()
        total = sum(totals)

        def groups(every: list[Fields], members: NDArray[Any]) -> tuple[Group, ...]:
            squares = np.bincount(members, np.where(known, tallies.squares, 0), len(every))
            return tuple(map(group, every, by_outcome(members, len(every)).tolist(), squares))

        def group(fields: Fields, weights: list[float], squares: float) -> Group:
            if not (whole := sum(weights)):
                return Group(**fields)
            rates = {label: it / whole for label, it in zip(outcomes, weights, strict=True)}
            own = places.get(value_key(fields["decision"])) if self._comparable else None
            if (at := own if focus is None else focus) is None:
                return Group(**fields, rates=rates)
            return Group(
                **fields,
                rates=rates,
                rate=(rate := weights[at] / whole),
                lift=ratio(rate, totals[at] / total),
                interval=_interval(rate, whole, squares, fields["labelled"]),
                caught=None if focus is None else ratio(weights[at], totals[at]),
            )

        def interval(rate: float | None, cells: NDArray[np.bool_]) -> Interval | None:
            sums = (it[cells].sum() for it in (tallies.weight, tallies.squares, tallies.rows))
            return None if rate is None else _interval(rate, *sums)

        positives = None if focus is None else codes == focus
        rules = rule_fields(tallies, self._reached, self._position, self._overlap, known, positives)
        decisions = hit_fields(tallies, decided, len(listed), known)
        for fields, decision in zip(decisions, listed, strict=True):
            fields["decision"] = decision
        more = _agreement(outcomes, listed, by_decision) if self._comparable and total else {}
        leading = more.get("accuracy") if focus is None else ratio(totals[focus], total)
        if positives is not None and self._flagging:
            keys = set_key(self._flagging)
            flagged = np.array([value_key(it) in keys for it in listed]).take(decided)
            weight, rest = tallies.weight, known & ~flagged
            more["flagging"], more["flagged"] = (
                self._flagging,
                ratio(weight @ flagged, weight.sum()),
            )
            if (flagged & known).any() or not flagged.any():  # or else nobody knows
                more["caught"] = ratio(weight @ (flagged & positives), weight @ positives)
            more["rest_rate"] = ratio(weight @ (rest & positives), weight @ rest)
            more["rest_interval"] = interval(more["rest_rate"], rest)
        if positives is not None and self._risk is not None:
            parts = [tallies.weight * cells for cells in (positives, known & ~positives, 1)]
            if ranked := ranking(self._risk.take(at_leaf), *parts):
                more |= ranked._asdict()
        return Score(
            self._target.name,
            tallies.height,
            literal(tallies.weight.sum()),
            groups(rules, at_leaf),
            labelled=int(tallies.rows[known].sum()),
            undecided=decisions[-1]["hits"] if listed[-1] is None else 0,
            decisions=() if self._choices.is_computed else groups(decisions, decided),
            positive=positive,
            rates={k: it / total for k, it in zip(outcomes, totals, strict=True)}
            if total
            else None,
            interval=interval(leading, known),
            **more,
        )

    def _flagging_in(self, score: Score) -> tuple[Any, ...]:
        """The positive class itself. Else all but the surest good decision, or the risky ones."""
        if self._choices.classes and value_key(self._positive) in set_key(self._listed):
            return (self._positive,)
        made = [it for it in score.decisions if it.decision is not None]
        if not score.rates or not any(it.interval for it in made):
            return ()
        if len(made) > _FEW_DECISIONS:
            return tuple([it.decision for it in made if it.rate is None or (it.lift or 0) > 1])
        passing = min(made, key=lambda it: it.interval[1] if it.interval else inf)
        return tuple([it.decision for it in made if it is not passing])

    def _risk_in(self, score: Score) -> Floats:
        """Each rule's share of the positive class by the text or, if that has none, by the data."""
        tree = self._reached.tree
        classes = list(map(value_key, schema_of(tree).counted[0].classes or ()))
        is_counted = not tree.outcome or all(leaf.counts for leaf in decided_leaves(tree))
        if is_counted and value_key(self._positive) in classes:
            return np.array(leaf_shares(tree))[:, classes.index(value_key(self._positive))]
        flagging = set_key(self._flagging)
        unseen = [1.0 * (value_key(it.decision) in flagging) for it in score.rules]
        pairs = zip(score.rules, unseen, strict=True)
        return np.array([other if it.rate is None else it.rate for it, other in pairs])


def _interval(rate: float, weight: float, squares: float, rows: float) -> Interval:
    """Unequal weights count as fewer rows, by Kish's effective size."""
    return wilson(rate, float(weight / squares * weight if 0 < squares < inf else rows))


def _agreement(
    classes: Sequence[Value], choices: Sequence[Value | None], by_decision: NDArray[Any]
) -> Fields:
    """The figures that need the decisions and the outcomes to be the same classes."""
    weights = dict(zip(choices, by_decision.tolist(), strict=True))
    confusion = {
        actual: {choice: literal(weights[choice][at]) for choice in choices}
        for at, actual in enumerate(classes)
    }
    right: dict[Value, Any] = {label: confusion[label].get(label, 0) for label in classes}
    actual = dict(zip(classes, by_decision.sum(axis=0).tolist(), strict=True))
    chosen = {label: sum(weights.get(label, ())) for label in classes}

    def ratios(wholes: dict[Value, float]) -> dict[Value, float | None]:
        return {label: ratio(right[label], whole) for label, whole in wholes.items()}

    return {
        "accuracy": sum(right.values()) / sum(actual.values()),
        "confusion": confusion,
        "precision": ratios(chosen),
        "recall": ratios(actual),
        "f1": ratios({label: (actual[label] + chosen[label]) / 2 for label in classes}),
    }


def _unlike(column: str, outcomes: Sequence[Value], choices: Sequence[Value | None]) -> Note:
    return Note(
        "other-outcomes",
        f"the rules decide {listing(map(written, choices))}, but `{column}` holds "
        f"{listing(map(written, outcomes))}, so there is no accuracy. For rates and lifts, "
        "name the outcome of interest with --positive (in Python, positive=).",
        important=True,
    )
