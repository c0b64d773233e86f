"""What `score` gives."""

from collections.abc import Iterator, Mapping
from typing import Any

from attrs import field, frozen

from rulewood.run.measures import Interval
from rulewood.run.purpose import BudgetUse
from rulewood.run.reports import Report, brief_repr
from rulewood.run.score_display import score_text, trend_text
from rulewood.tree.values import Value


def _by_class() -> Any:
    return field(default=None, hash=False, kw_only=True)


@frozen(repr=False)
class Group:
    """The rows that reach one rule, or get one decision. Without outcomes, every rate is None.

    `hits` counts rows, and all else is by weight. `rates` is each outcome's share of the group.
    `rate` is that of the positive outcome or else of the group's own decision, and `lift` is `rate`
    over the same share of all rows. A numeric target has the outcomes' `mean` and `rmse` instead.
    `decision` is None if it is missing, or if the rule computes it by a `formula`.

    Rates are among the `labelled` rows, which have an outcome. `interval` is that of `rate`, and
    `caught` the group's share of all the positives. With `overlap`, `alone` counts the rows that
    meet a rule's own test, and `only` those that would get another decision without it.
    """

    decision: Value | None
    hits: int
    weight: Any
    coverage: float
    name: str | None = field(default=None, kw_only=True)
    line: int | None = field(default=None, kw_only=True)
    column: int | None = field(default=None, kw_only=True)
    rates: Mapping[Value, float] | None = _by_class()
    rate: float | None = field(default=None, kw_only=True)
    lift: float | None = field(default=None, kw_only=True)
    mean: float | None = field(default=None, kw_only=True)
    rmse: float | None = field(default=None, kw_only=True)
    formula: str | None = field(default=None, kw_only=True)
    labelled: int = field(default=0, kw_only=True)
    labelled_weight: Any = field(default=0, kw_only=True)
    interval: Interval | None = field(default=None, kw_only=True)
    caught: float | None = field(default=None, kw_only=True)
    alone: int | None = field(default=None, kw_only=True)
    alone_rate: float | None = field(default=None, kw_only=True)
    only: int | None = field(default=None, kw_only=True)
    only_rate: float | None = field(default=None, kw_only=True)
    cumulative_coverage: float | None = field(default=None, kw_only=True)
    cumulative_caught: float | None = field(default=None, kw_only=True)
    cumulative_rate: float | None = field(default=None, kw_only=True)

    __repr__ = brief_repr


@frozen(repr=False)
class Score(Report):
    """Figures for one target. Those that do not apply, or would divide by zero, are None.

    `rules` follows `leaves(tree)`. `rates` is each outcome's share of the `labelled` rows, and
    `confusion[actual][decided]` is a weight. `undecided` counts the rows whose decision is missing:
    accuracy takes them for wrong, and the errors of numbers leave them out. `payoff` is the total
    that the rules earn, and `budgets` count the rows without an outcome too.

    `flagged` is the share of all rows that get one of the decisions `flagging`, `caught` the share
    of the positives among those, and `rest_rate` the rate among the others. `interval` is that of
    the positive rate, or else of accuracy. `curve` is caught against flagged, riskiest rule first.
    """

    target: str
    rows: int
    weight: Any
    rules: tuple[Group, ...] = field(repr=False)
    decisions: tuple[Group, ...] = field(default=(), kw_only=True, repr=False)
    positive: Value | None = field(default=None, kw_only=True)
    rates: Mapping[Value, float] | None = _by_class()
    accuracy: float | None = field(default=None, kw_only=True)
    confusion: Mapping[Value, Mapping[Value | None, float]] | None = _by_class()
    precision: Mapping[Value, float | None] | None = _by_class()
    recall: Mapping[Value, float | None] | None = _by_class()
    f1: Mapping[Value, float | None] | None = _by_class()
    rmse: float | None = field(default=None, kw_only=True)
    mae: float | None = field(default=None, kw_only=True)
    r2: float | None = field(default=None, kw_only=True)
    undecided: int = field(default=0, kw_only=True)
    payoff: float | None = field(default=None, kw_only=True)
    budgets: tuple[BudgetUse, ...] = field(default=(), kw_only=True)
    labelled: int = field(default=0, kw_only=True)
    interval: Interval | None = field(default=None, kw_only=True)
    flagging: tuple[Value, ...] = field(default=(), kw_only=True)
    flagged: float | None = field(default=None, kw_only=True)
    caught: float | None = field(default=None, kw_only=True)
    rest_rate: float | None = field(default=None, kw_only=True)
    rest_interval: Interval | None = field(default=None, kw_only=True)
    auc: float | None = field(default=None, kw_only=True)
    ks: float | None = field(default=None, kw_only=True)
    curve: tuple[tuple[float, float], ...] = field(default=(), kw_only=True, repr=False)
    psi: float | None = field(default=None, kw_only=True)
    psi_against: str | None = field(default=None, kw_only=True)

    __repr__ = brief_repr

    def __str__(self) -> str:
        return score_text(self)


class Scores(tuple[Score, ...], Report):
    """A `Score` for each of several targets."""

    __slots__ = ()

    def __str__(self) -> str:
        return "\n\n".join(map(str, self))


class GroupScores(Mapping[Any, Any], Report):
    """From each group of the column `by` to its score, in order. `overall` is that of all rows."""

    def __init__(self, by: str, scores: Mapping[Any, Any], overall: Any) -> None:
        self.by, self._scores, self.overall = by, dict(scores), overall

    def __getitem__(self, group: Any) -> Any:
        return self._scores[group]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._scores)

    def __len__(self) -> int:
        return len(self._scores)

    def __repr__(self) -> str:
        return f"GroupScores({self._scores!r})"

    def __str__(self) -> str:
        return trend_text(self)
