"""The columns that several of a report's tables share."""

from collections.abc import Sequence
from typing import Any

from rulewood.convert.pictures import colours
from rulewood.convert.report.content import Column, Form
from rulewood.run.cells import written
from rulewood.run.scores import Group, Score
from rulewood.tree.values import Value

_MOST_RATES = 6  # classes that get a column each
BLUE = colours.CALM[0]


def word(value: Value | None) -> str:
    """A class or a group, without the quotes that rules would give it."""
    return value if isinstance(value, str) else written(value)


def figure(heading: str, items: Sequence[Any], name: str, form: Form, colour: str = "") -> Column:
    """One field of each score or group."""
    return Column(heading, [getattr(it, name) for it in items], form, colour)


def decisions(groups: Sequence[Group]) -> Column:
    return Column("decision", [it.formula or word(it.decision) for it in groups])


def sizes(score: Score, items: Sequence[Group] | Sequence[Score]) -> list[Column]:
    """The rows, and their weight and how many have an outcome where those differ."""
    columns = [
        Column("rows", [it.hits if isinstance(it, Group) else it.rows for it in items], "count")
    ]
    if score.weight != score.rows:
        columns.append(figure("weight", items, "weight", "amount"))
    if 0 < score.labelled < score.rows:
        columns.append(figure("with outcome", items, "labelled", "count"))
    return columns


def share_name(score: Score) -> str:
    return "share of rows" if score.weight == score.rows else "share of weight"


def outcome(score: Score, label: Value | None = None) -> str:
    """An outcome, by default the positive one. A number or a boolean says nothing by itself."""
    label = score.positive if label is None else label
    return label if isinstance(label, str) else f"{score.target}={word(label)}"


def rate_name(score: Score, label: Value | None = None) -> str:
    return f"{outcome(score, label)} rate"


def rates(score: Score, items: Sequence[Group] | Sequence[Score]) -> list[Column]:
    """The positive outcome's rate with its interval, or else each outcome's, if they are few."""

    def of(label: Value) -> list[float | None]:
        return [it.rates.get(label, 0.0) if it.rates else None for it in items]

    if score.positive is not None:
        ranges = [it.interval if it.rates else None for it in items]
        return [Column(rate_name(score), of(score.positive), "percent", colours.WARNING, ranges)]
    painted = colours.palette(score.rates or (), None)
    few = painted.items() if len(painted) <= _MOST_RATES else ()
    return [Column(rate_name(score, label), of(label), "percent", colour) for label, colour in few]
