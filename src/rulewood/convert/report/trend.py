"""The section on how hits and rates move from one period, or group, to the next."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from toolz import groupby

from rulewood.convert.pictures import colours
from rulewood.convert.report.columns import figure, rate_name, rates, share_name, sizes, word
from rulewood.convert.report.content import Column, Section, Table, charts, filled
from rulewood.convert.report.policy import PSI_BASES, headlines
from rulewood.errors import counted, listing
from rulewood.run.scores import Score
from rulewood.tree.findings import Finding

_PERIODS = {"year": "", "quarter": r"-?Q\d", "month": r"-?[01]\d", "week": r"-W\d\d"}
_MOST_DETAIL = 100_000  # rows


def trend(
    by: str, whole: Score, groups: Mapping[Any, Score], labels: Sequence[str], drift: float
) -> Section:
    """`labels` are the rules' own."""
    scores, x = list(groups.values()), Column(by, list(map(word, groups)))
    period = _period([word(key) for key in groups if key is not None])
    figures = filled(
        x, *sizes(whole, scores), *headlines(whole, scores, drift), *_budgets(whole, scores)
    )
    drawn, kind = [], "lines" if period else "dots"
    decided = [
        it
        for it in figures
        if it.colour and it.heading in ("flagged", "caught", "accuracy", "RMSE")
    ]
    outcomes = [it for it in figures if it.colour and it not in decided]
    for title, series in (_joined([it.heading for it in decided]), decided), ("Rates", outcomes):
        drawn += charts(f"{title[:1].upper()}{title[1:]}, by {period or by}", kind, x, *series)
    tables = [Table("", figures, drawn), *_by_rule(x, whole, scores, labels, kind, period or by)]
    remarks = []
    if against := next((it.psi_against for it in scores if it.psi is not None), None):
        base = PSI_BASES.get(against, x.cells[0])
        remarks.append(
            f"PSI is how far the rules' hits have moved from {base}. Above {drift:g} it is marked."
        )
    if len(labels) > len(colours.CALM):
        remarks.append(f"The {len(colours.CALM)} rules with the most rows are shown on their own.")
    if len(labels) * len(scores) <= _MOST_DETAIL:
        tables.append(_detail(x, whole, scores, labels))
    return Section(f"Trend by {period}" if period else f"Groups by {by}", remarks, tables)


def _budgets(whole: Score, scores: Sequence[Score]) -> Iterator[Column]:
    for at, budget in enumerate(whole.budgets):
        uses = [score.budgets[at] for score in scores]
        broken = frozenset(row for row, it in enumerate(uses) if not it.holds)
        yield figure(str(budget), uses, "share", "percent")._replace(marked=broken)


def _period(keys: Sequence[str]) -> str | None:
    """The period that the groups are, if they are periods."""
    for name, pattern in _PERIODS.items():
        if keys and all(re.fullmatch(r"(19|20)\d\d" + pattern, key) for key in keys):
            return name
    return None


def _joined(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def _by_rule(
    x: Column, whole: Score, scores: Sequence[Score], labels: Sequence[str], kind: str, unit: str
) -> Iterator[Table]:
    largest = sorted(range(len(labels)), key=lambda at: -whole.rules[at].coverage)
    shown, rest = sorted(largest[: len(colours.CALM)]), largest[len(colours.CALM) :]
    painted = dict(zip(shown, colours.CALM, strict=False))

    def by_rule(name: str) -> dict[int, Column]:
        return {
            at: figure(labels[at], [it.rules[at] for it in scores], name, "percent", colour)
            for at, colour in painted.items()
        }

    shares = by_rule("coverage")
    if rest:
        cells = [sum(it.rules[at].coverage for at in rest) for it in scores]
        shares[-1] = Column("other rules", cells, "percent", colours.NEUTRAL)
    heading = f"{share_name(whole).capitalize()} at each rule"
    title, stacked = f"{heading}, by {unit}", dict(shares)
    if len(shares) > 2 and whole.rules[largest[0]].coverage > 0.5:  # it would dwarf the others
        title += f"; {stacked.pop(largest[0]).heading} has the rest"
    drawn = charts(title, "stack", x, *stacked.values())
    yield Table(heading, [x, *shares.values()], drawn)
    if whole.positive is not None and (known := filled(*by_rule("rate").values())):
        title = f"The {rate_name(whole)} at each rule"
        yield Table(title, [x, *known], charts(f"{title}, by {unit}", kind, x, *known))


def _detail(x: Column, whole: Score, scores: Sequence[Score], labels: Sequence[str]) -> Table:
    groups = [group for score in scores for group in score.rules]
    columns = filled(
        Column(x.heading, [key for key in x.cells for _ in labels]),
        Column("rule", [*labels] * len(scores)),
        *sizes(whole, groups),
        figure(share_name(whole), groups, "coverage", "percent"),
        *rates(whole, groups),
        figure("mean", groups, "mean", "amount"),
    )
    return Table("Every rule", columns, kind="detail")


def drifts(groups: Mapping[Any, Score], drift: float) -> Iterator[Finding]:
    """One finding for the groups whose hits have moved."""
    moved = [
        f"{word(key)} ({it.psi:.2f}, {counted(it.rows, 'row')})"
        for key, it in groups.items()
        if (it.psi or 0) > drift
    ]
    if moved:
        message = f"the rules' hits have a PSI above {drift:g} in {listing(moved)}"
        remedy = "see which rules' shares moved, and why; in a small group it may be chance"
        yield Finding("drift", "warning", None, message, remedy=remedy)


def overspent(groups: Mapping[Any, Score]) -> Iterator[Finding]:
    """One finding for each budget that some groups break."""
    uses = [(key, use) for key, it in groups.items() for use in it.budgets if not use.holds]
    for budget, broken in groupby(lambda pair: str(pair[1]), uses).items():
        places = listing(f"{word(key)} ({use.share_text})" for key, use in broken)
        remedy = "see which rules' shares rose or fell there; in a small group it may be chance"
        yield Finding(
            "over-budget", "warning", None, f"`{budget}` is broken in {places}", remedy=remedy
        )
