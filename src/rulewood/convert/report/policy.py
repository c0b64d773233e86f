"""The sections on all of the data: the summary, each rule's figures, and the findings."""

from collections.abc import Iterator, Sequence

from rulewood.convert.exports.decision_table import FIRST_MATCH, own_tests
from rulewood.convert.pictures import colours
from rulewood.convert.report.columns import (
    BLUE,
    decisions,
    figure,
    outcome,
    rate_name,
    rates,
    share_name,
    sizes,
    word,
)
from rulewood.convert.report.content import Column, Section, Table, charts, filled
from rulewood.errors import counted
from rulewood.run.rules import rules_of
from rulewood.run.scores import Group, Score
from rulewood.tree.findings import Finding
from rulewood.tree.nodes import Tree

_MOST_BARS = 60
_SEVERITIES = ("error", "warning", "note")
PSI_BASES = {"counts": "the counts in the rules", "baseline": "the baseline table"}


def summary(score: Score, drift: float) -> Section:
    tables = [
        Table("", filled(*sizes(score, [score]), *headlines(score, [score], drift)), kind="figures")
    ]
    if score.decisions:
        columns = filled(decisions(score.decisions), *_figures(score, score.decisions))
        tables.append(Table("Decisions", columns))
    if uses := score.budgets:
        broken = frozenset(at for at, it in enumerate(uses) if not it.holds)
        columns = [
            Column("budget", list(map(str, uses)), "code"),
            figure(share_name(score), uses, "share", "percent"),
        ]
        kept = Column("state", ["kept" if it.holds else "broken" for it in uses], marked=broken)
        tables.append(Table("Budgets", [*columns, kept]))
    return Section("Summary", list(_remarks(score)), tables)


def headlines(score: Score, scores: Sequence[Score], drift: float) -> list[Column]:
    """The figures of a whole policy, for each of some scores."""
    drifted = frozenset(at for at, it in enumerate(scores) if (it.psi or 0) > drift)
    rest = figure(
        f"{rate_name(score)} of the rest", scores, "rest_rate", "percent", colours.CALM[3]
    )
    return [
        figure("flagged", scores, "flagged", "percent", BLUE),
        figure("caught", scores, "caught", "percent", colours.CALM[1]),
        *rates(score, scores),
        rest._replace(ranges=[it.rest_interval for it in scores]),
        figure("accuracy", scores, "accuracy", "percent", BLUE),
        figure("AUC", scores, "auc", "index"),
        figure("KS", scores, "ks", "index"),
        figure("RMSE", scores, "rmse", "amount", BLUE),
        figure("MAE", scores, "mae", "amount"),
        figure("R²", scores, "r2", "index"),
        figure("payoff", scores, "payoff", "amount"),
        figure("PSI", scores, "psi", "index")._replace(marked=drifted),
    ]


def _remarks(score: Score) -> Iterator[str]:
    if not score.labelled:
        yield "No row has an outcome, so there are hits but no rates."
    elif score.labelled < score.rows:
        yield (
            f"{score.labelled:,} of {counted(score.rows, 'row')} have an outcome. "
            "Shares of rows count them all; rates count only those with an outcome."
        )
    if score.weight != score.rows:
        yield "Shares and rates are by weight."
    if score.flagged is not None and score.flagging:
        yield (
            f"Flagged is the share of rows decided {' or '.join(map(word, score.flagging))}. "
            f"Caught is their share of all known {outcome(score)} outcomes."
        )
    if score.labelled and score.positive is not None:
        yield "The range beside a rate is its 95% Wilson interval."
    if score.psi is not None and score.psi_against in PSI_BASES:
        yield f"PSI is how far the rules' hits have moved from {PSI_BASES[score.psi_against]}."


def _figures(score: Score, groups: Sequence[Group]) -> list[Column]:
    rows, *more = sizes(score, groups)
    return [
        rows,
        figure(share_name(score), groups, "coverage", "percent", BLUE),
        *more,
        *rates(score, groups),
        figure("lift", groups, "lift", "lift"),
        figure("caught", groups, "caught", "percent"),
        figure("mean", groups, "mean", "amount", colours.HIGH),
        figure("RMSE", groups, "rmse", "amount"),
    ]


def rules(tree: Tree, score: Score) -> Section:
    groups, names = score.rules, Column("rule", [rule.label for rule in rules_of(tree)])
    figures = _figures(score, groups)
    share, *outcomes = [it for it in figures if it.colour]
    drawn = charts(f"{share.heading.capitalize()}, by rule", "bars", names, share)
    if outcomes[1:-1]:
        drawn += charts("Outcomes, by rule", "stack", names, *outcomes[:-1])
    for column in [outcomes[-1]] if outcomes[1:-1] else outcomes:
        drawn += charts(f"The {column.heading}, by rule", "bars", names, column)
    columns = filled(
        names, Column(FIRST_MATCH, own_tests(tree), "code"), decisions(groups), *figures
    )
    tables, remarks = [Table("", columns, drawn if len(groups) <= _MOST_BARS else [])], []
    if any(it.alone is not None for it in groups):
        overlap = filled(
            names,
            figure("alone", groups, "alone", "count"),
            figure(f"{rate_name(score)}, alone", groups, "alone_rate", "percent"),
            figure("only", groups, "only", "count"),
            figure(f"{rate_name(score)}, only", groups, "only_rate", "percent"),
            figure("rows so far", groups, "cumulative_coverage", "percent"),
            figure("caught so far", groups, "cumulative_caught", "percent"),
        )
        tables.append(Table("Overlap", overlap))
        remarks.append(
            "Alone counts the rows that meet a rule's own test, whatever the earlier rules say. "
            "Only counts those that would get another decision without it."
        )
    return Section("Rules", remarks, tables)


def curve(score: Score) -> list[Section]:
    if not score.curve:
        return []
    flagged = Column("flagged", [it[0] for it in score.curve], "percent")
    caught = Column("caught", [it[1] for it in score.curve], "percent", colours.WARNING)
    title = f"Share of {outcome(score)} caught, against share flagged"
    table = Table("", [flagged, caught], charts(title, "curve", flagged, caught), "detail")
    remark = (
        "Each point flags one more rule, the riskiest first. Flagging at random gives the diagonal."
    )
    return [Section("Curve", [remark], [table])]


def findings(found: Sequence[Finding]) -> Section:
    """Without what `check` quotes from the data, and without its examples, which look like rows."""
    kept = sorted(found, key=lambda it: _SEVERITIES.index(it.severity))
    if not kept:
        return Section(
            "Findings", ["Nothing was found in the rules, or between them and the data."]
        )
    grave = frozenset(at for at, it in enumerate(kept) if it.severity != "note")
    columns = filled(
        Column("kind", [f"{it.severity}: {it.code}" for it in kept], marked=grave),
        Column("line", [it.line for it in kept], "count"),
        Column("finding", list(map(_message, kept)), "prose"),
        Column("what to do", [it.remedy for it in kept], "prose"),
    )
    return Section("Findings", (), [Table("", columns)])


def _message(finding: Finding) -> str:
    if finding.code == "unlisted-value":
        return finding.message.partition(" never list: ")[0] + " never list"
    if finding.code == "bad-value":
        return "the data has a value that the rules refuse; `rulewood check --data` shows it"
    return finding.message
