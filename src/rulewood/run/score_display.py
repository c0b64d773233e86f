"""Scores as text."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from rulewood.errors import counted
from rulewood.run.cells import outcome_name, written
from rulewood.run.measures import DRIFT, Interval
from rulewood.run.purpose import BudgetUse, amount_text
from rulewood.run.rules import place_text
from rulewood.text.layout import aligned, percent
from rulewood.text.printer import literal_text, name_text

if TYPE_CHECKING:
    from rulewood.run.scores import Group, GroupScores, Score

_MOST_RATES = 8  # classes that get a column each beside the rules
_MOST_CONFUSED = 26  # classes that the printed confusion matrix takes
_MOST_ACROSS = 13  # groups that get a column each beside the rules
_AGAINST = {"counts": "the counts", "baseline": "the baseline", "first group": "the first group"}

_Column = tuple[str, str, Sequence[str]]  # heading, alignment, cells


def score_text(score: "Score") -> str:
    """The headline, and tables of the decisions and the rules."""
    parts = [_headline(score)]
    if score.budgets:
        parts.append("\n".join(map(_budget, score.budgets)))
    if score.confusion is not None:
        parts.append(_confusion(score))
    if score.decisions and (score.positive is not None or score.confusion is None):
        parts.append(_groups(score, score.decisions, []))
    parts.append(_groups(score, score.rules, _places(score.rules)))
    if any(rule.cumulative_coverage is not None for rule in score.rules):
        parts.append(_overlap(score))
    return "\n\n".join(parts)


def trend_text(found: "GroupScores") -> str:
    """The score of all rows, a line for each group, and each rule's figures in each."""
    every = [it if isinstance(it, tuple) else (it,) for it in (found.overall, *found.values())]
    labels = [it if isinstance(it, str) else written(it) for it in found]
    parts = []
    for overall, *scores in zip(*every, strict=True):
        parts += [score_text(overall), _trend(found.by, labels, scores)]
        views = {"coverage": lambda it: percent(it.coverage)}
        if overall.positive is not None and overall.labelled:
            views[_rate_name(overall, overall.positive)] = lambda it: percent(it.rate)
        parts += [_by_rule(name, labels, scores, cell) for name, cell in views.items()]
    return "\n\n".join(parts)


def _figure(number: float | None, form: str) -> str:
    return "-" if number is None else format(number, form)


def _amount(number: float | None, digits: int = 6) -> str:
    plain = number is not None and 10 ** (digits - 1) <= abs(number) < 1e15
    return _figure(number, ",.0f" if plain else f",.{digits}g")


def _span(interval: Interval | None) -> str:
    return "-" if interval is None else f"{percent(interval[0])[:-1]}-{percent(interval[1])}"


def _rate_name(score: "Score", label: Any) -> str:
    return f"{outcome_name(score.target, label)} rate"


def _table(columns: Sequence[_Column]) -> str:
    rows = zip(*[[heading, *cells] for heading, _, cells in columns], strict=True)
    return aligned(rows, "".join(side for _, side, _ in columns))


def _filled(items: Sequence[Any], cells: dict[str, Callable[[Any], str]]) -> list[_Column]:
    """The columns that have a figure for some item."""
    columns = [(heading, ">", list(map(cell, items))) for heading, cell in cells.items()]
    return [column for column in columns if set(column[2]) != {"-"}]


def _headline(score: "Score") -> str:
    weight = "" if score.weight == score.rows else f" of weight {_amount(score.weight)}"
    first = [f"{name_text(score.target)}: {counted(score.rows, 'row')}{weight}"]
    if score.labelled < score.rows:
        first.append(f"{score.labelled:,} with an outcome" if score.labelled else "no outcomes")
    if score.undecided:
        first.append(f"{score.undecided:,} without a decision")
    figures = []
    if score.accuracy is not None:
        figures.append(f"accuracy {score.accuracy:.2%}")
    if score.rates and score.positive is not None:
        figures.append(
            f"{_rate_name(score, score.positive)} {percent(score.rates[score.positive])}"
        )
    if score.auc is not None:
        figures += [f"AUC {score.auc:.3f}", f"KS {score.ks:.3f}"]
    if score.payoff is not None:
        figures.append(f"payoff {amount_text(score.payoff)}")
    if score.rmse is not None:
        figures += [f"RMSE {_amount(score.rmse, 4)}", f"MAE {_amount(score.mae, 4)}"]
        figures.append(f"R² {_figure(score.r2, '.4f')}")
    if score.psi is not None:
        figures.append(f"PSI {score.psi:.3f} against {_AGAINST[score.psi_against or '']}")
    if score.flagged is None:
        return ", ".join([*first, *figures])
    positive = outcome_name(score.target, score.positive)
    first.append(f"{percent(score.flagged)} flagged ({', '.join(map(written, score.flagging))})")
    if score.caught is not None:
        first.append(f"{percent(score.caught)} of {positive} caught")
    if score.rest_rate is not None:
        first.append(f"{percent(score.rest_rate)} {positive} among the rest")
    return "\n".join(", ".join(line) for line in (first, figures) if line)


def _budget(use: BudgetUse) -> str:
    return f"{use}: {use.share_text} of all rows{'' if use.holds else ', which breaks it'}"


def _confusion(score: "Score") -> str:
    confusion = score.confusion or {}
    choices = [group.decision for group in score.decisions]
    columns: list[_Column] = [("actual", "<", list(map(literal_text, confusion)))]
    for choice in choices if len(choices) <= _MOST_CONFUSED else ():
        cells = [_amount(row[choice]) for row in confusion.values()]
        columns.append((f"decided {written(choice)}", ">", cells))
    for heading, figures in (
        ("precision", score.precision),
        ("recall", score.recall),
        ("F1", score.f1),
    ):
        columns.append((heading, ">", list(map(percent, (figures or {}).values()))))
    return _table(columns)


def _places(rules: "Sequence[Group]") -> list[_Column]:
    lined = any(rule.line for rule in rules)
    numbers = [
        place_text(it.line, it.column) if lined else str(at) for at, it in enumerate(rules, 1)
    ]
    names = ["" if rule.name is None else literal_text(rule.name) for rule in rules]
    columns: list[_Column] = [("line" if lined else "rule", ">", numbers)]
    return [*columns, ("name", "<", names)] if any(names) else columns


def _decisions(groups: "Sequence[Group]") -> _Column:
    return "decision", "<", [it.formula or written(it.decision) for it in groups]


def _groups(score: "Score", groups: "Sequence[Group]", places: list[_Column]) -> str:
    def rate_of(label: Any) -> Callable[["Group"], str]:
        return lambda it: percent(it.rates[label] if it.rates else None)

    cells: dict[str, Callable[[Group], str]] = {
        "hits": lambda it: f"{it.hits:,}",
        "coverage": lambda it: percent(it.coverage),
    }
    if 0 < score.labelled < score.rows:
        cells["outcomes"] = lambda it: f"{it.labelled:,}"
    if score.rates is None:
        cells |= {"mean": lambda it: _amount(it.mean, 4), "RMSE": lambda it: _amount(it.rmse, 4)}
    elif score.positive is not None:
        cells[_rate_name(score, score.positive)] = rate_of(score.positive)
        cells["95% interval"] = lambda it: _span(it.interval)
    elif len(score.rates) <= _MOST_RATES:
        cells |= {_rate_name(score, label): rate_of(label) for label in score.rates}
    else:
        cells["right"] = lambda it: percent(it.rate)
    cells["lift"] = lambda it: _figure(it.lift, ".2f")
    return _table([*places, _decisions(groups), *_filled(groups, cells)])


def _overlap(score: "Score") -> str:
    cells: dict[str, Callable[[Group], str]] = {
        "alone": lambda it: _figure(it.alone, ","),
        "rate alone": lambda it: percent(it.alone_rate),
        "only": lambda it: _figure(it.only, ","),
        "rate only": lambda it: percent(it.only_rate),
        "cum. coverage": lambda it: percent(it.cumulative_coverage),
        "cum. caught": lambda it: percent(it.cumulative_caught),
        "cum. rate": lambda it: percent(it.cumulative_rate),
    }
    return _table([*_places(score.rules), *_filled(score.rules, cells)])


def _trend(by: str, labels: Sequence[str], scores: "Sequence[Score]") -> str:
    cells: dict[str, Callable[[Score], str]] = {"rows": lambda it: f"{it.rows:,}"}
    if any(it.labelled for it in scores) and any(it.labelled < it.rows for it in scores):
        cells["outcomes"] = lambda it: f"{it.labelled:,}"
    if (positive := scores[0].positive) is not None:
        cells |= {
            "flagged": lambda it: percent(it.flagged),
            "caught": lambda it: percent(it.caught),
            "rest rate": lambda it: percent(it.rest_rate),
            _rate_name(scores[0], positive): lambda it: percent(
                it.rates[positive] if it.rates else None
            ),
            "AUC": lambda it: _figure(it.auc, ".3f"),
            "KS": lambda it: _figure(it.ks, ".3f"),
        }
    cells |= {
        "accuracy": lambda it: percent(it.accuracy),
        "RMSE": lambda it: _amount(it.rmse, 4),
        "payoff": lambda it: "-" if it.payoff is None else amount_text(it.payoff),
        "PSI": lambda it: _figure(it.psi, ".3f"),
    }
    remarks = [
        ", ".join(
            ["drift"] * ((it.psi or 0) > DRIFT)
            + [f"breaks {use}" for use in it.budgets if not use.holds]
        )
        for it in scores
    ]
    return _table([(by, "<", labels), *_filled(scores, cells), ("", "<", remarks)])


def _by_rule(
    title: str, labels: Sequence[str], scores: "Sequence[Score]", cell: Callable[["Group"], str]
) -> str:
    """Many groups go in several tables, one below another."""
    columns = [
        (label, ">", list(map(cell, it.rules))) for label, it in zip(labels, scores, strict=True)
    ]
    rules = scores[0].rules
    tables = [
        _table([*_places(rules), _decisions(rules), *columns[start : start + _MOST_ACROSS]])
        for start in range(0, len(columns), _MOST_ACROSS)
    ]
    return f"{title} of each rule\n" + "\n\n".join(tables)
