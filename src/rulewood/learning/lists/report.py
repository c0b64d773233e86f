"""What is said of a list: what each budget would catch, and why there may be no rule."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from toolz import concat

from rulewood.errors import counted
from rulewood.learning.kernels.arrays import Array
from rulewood.learning.leaks import ERRORS_LEFT, ERRORS_LEFT_IF_RARE, FEWEST_ROWS, leak_note
from rulewood.learning.lists.cases import Cases
from rulewood.learning.lists.columns import Rule
from rulewood.learning.objectives import RARE
from rulewood.learning.options import Options, spelt
from rulewood.notes import Note
from rulewood.text.layout import aligned
from rulewood.text.printer import literal_text, share_text

BUDGETS = (0.02, 0.05, 0.1, 0.15, 0.2)


class BudgetScore(NamedTuple):
    """Shares of held-out rows. The `details` of the `budgets` note map each budget to one."""

    flagged: float  # of all rows
    caught: float  # of the positive rows
    rate_in_flagged: float  # these two count only the rows with an outcome
    rate_in_passed: float


def budgets_note(
    cases: Cases, tried: Mapping[float | None, Array], rough: bool, options: Options
) -> Note:
    """`tried` has the counts of the held-out rows that each budget flags, and that it passes."""
    scores = {budget: _score(counts, cases.positive) for budget, counts in tried.items()}
    label, chosen, counts = cases.name, scores[options.budget], tried[options.budget]
    flag, keep = map(literal_text, options.decision_names)
    usual = _share(counts[:, cases.positive].sum(), counts[:, :-1].sum())
    head = ["", "budget", flag, f"{label} caught", f"{label} in {flag}", f"{label} in {keep}", ""]
    rows = [
        [
            "",
            "none" if budget is None else share_text(budget),
            *(f"{share:.1%}" if share >= 0.01 or not share else f"{share:.2%}" for share in score),
            "<- chosen" * (budget == options.budget),
        ]
        for budget, score in scores.items()
    ]
    message = (
        f"cross-validated, {flag} takes {chosen.flagged:.1%} of the rows and catches "
        f"{chosen.caught:.1%} of those that are {label}\n"
        f"{aligned([head, *rows], '<>>>>><')}\n"
        f"  Without rules, {100 * usual:.3g}% are {label}. --budget picks another line."
    )
    if rough:
        message += "\n  The folds had a shorter search, so these figures are a little cautious."
    return Note("budgets", message, details=scores)


def _score(counts: Array, positive: int) -> BudgetScore:
    flagged, passed = counts
    return BudgetScore(
        _share(flagged.sum(), counts.sum()),
        _share(flagged[positive], counts[:, positive].sum()),
        _share(flagged[positive], flagged[:-1].sum()),
        _share(passed[positive], passed[:-1].sum()),
    )


def _share(part: float, whole: float) -> float:
    return float(part / whole) if whole else 0.0


def outcome_notes(cases: Cases, counts: Array, flags_all: bool, options: Options) -> Iterator[Note]:
    """`counts` are those of each leaf."""
    if len(counts) == 1:
        yield Note("no-rule", _why_no_rule(cases, counts[0], flags_all, options), important=True)
    if unknown := int((~cases.known).sum()):
        passed = 0 if flags_all else _share(counts[-1, -1], counts[:, -1].sum())
        room = " They count toward the budget, but not in the brackets." * bool(options.budget)
        message = (
            f"`{cases.outcome.name}` is missing in {counted(unknown, 'row')}.{room} The rules give "
            f"{literal_text(options.decision_names[1])} to {passed:.0%} of them, and nothing shows "
            "that those are safe"
        )
        yield Note("no-outcome", message, details=unknown)


def giveaway_notes(cases: Cases, rules: Sequence[Rule]) -> Iterator[Note]:
    """A warning if one test of the rules tells nearly every outcome."""
    variables, known = cases.training.variables, int(cases.known.sum())
    if known < FEWEST_ROWS or len({it.name for it in variables}) < 2:
        return
    for test in concat(rules):
        counts = cases.counts(cases.columns.first_matches([(test,)]), 2)[:, :-1]
        positives = counts[:, cases.positive]
        others = counts.sum(axis=1) - positives
        share = ERRORS_LEFT_IF_RARE if positives.sum() < RARE * counts.sum() else ERRORS_LEFT
        if others[0] + positives[1] <= share * min(positives.sum(), others.sum()):
            yield leak_note(variables[test.column].name, known)
            return


def _why_no_rule(cases: Cases, counts: Array, flags_all: bool, options: Options) -> str:
    label, rate = cases.name, _share(counts[cases.positive], counts[:-1].sum())
    if flags_all:
        return (
            f"no rule is needed: at {spelt('cost', options.cost)}, no group is safe enough to "
            f"pass, as {rate:.1%} of the rows are {label}. Lower the cost, or add {spelt('budget')}"
        )
    cause = f"no group of rows is {label} more often than chance would explain"
    if not cases.columns.scales:
        cause = "the table has no other column to test"
    elif rate in (0, 1):
        cause = f"{'every' if rate else 'no'} row with an outcome is {label}"
    elif options.cost:
        cause = (
            f"at {spelt('cost', options.cost)}, a group must be over {1 / (options.cost + 1):.1%} "
            f"{label}, and none is by more than chance would explain"
        )
    within = ""
    if options.budget and cases.columns.scales and 0 < rate < 1:
        within = f"within a budget of {share_text(options.budget)}, "
    return f"no rule is worth its tests: {within}{cause}"
