"""What a table of data adds to a diff: the rows of each change, and old decisions against new."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from rulewood.errors import counted
from rulewood.reason.diff.comparison import Comparison, Shift
from rulewood.reason.diff.diff import rate_of
from rulewood.reason.solver.formulas import is_computed
from rulewood.run.cells import outcome_name
from rulewood.text.layout import percent
from rulewood.text.printer import literal_text, name_text, outcome_text

if TYPE_CHECKING:
    from rulewood.reason.diff.swaps import Swap, Swaps

_MOST_DECISIONS = 12  # on each side of a swap table

Table = list[list[str]]


def rows_text(shifts: Sequence[Shift], swaps: "Swaps") -> str:
    """The part of the table that these changes concern."""
    text = f"{sum(it.rows or 0 for it in shifts):,} of {counted(swaps.rows, 'row')}"
    if swaps.weighed_by is None:
        return text
    part = _amount(sum(it.weight or 0 for it in shifts))
    return f"{text}, {name_text(swaps.weighed_by)} {part} of {_amount(swaps.weight)}"


def shift_figures(shift: Shift, swaps: "Swaps") -> str:
    """A change's rows, and their rate if they have outcomes."""
    rows = rows_text([shift], swaps)
    if swaps.positive is None or not shift.outcomes_known:
        return rows
    return f"{rows}, {percent(rate_of(shift))} {_positive(swaps)}"


def swap_tables(comparison: Comparison, swaps: "Swaps") -> Iterator[tuple[Table, str]]:
    """Payoffs and budgets, old decisions against new, and the rate of each group that swaps."""
    if len(table := _standings(swaps)) > 1:
        yield table, "<>>"
    if not comparison.shifts:
        return
    ends = [leaf for swap in swaps.groups for leaf in (swap.old, swap.new)]
    if any(is_computed(value) for leaf in ends for value in getattr(leaf, "values", ())):
        return  # a formula is no one decision
    groups = {(outcome_text(swap.old), outcome_text(swap.new)): swap for swap in swaps.groups}
    declared = [literal_text(c) for t in comparison.trees[1].targets for c in t.classes or ()]
    order = list(dict.fromkeys([*declared, *(name for pair in groups for name in pair)]))
    olds, news = ({pair[side] for pair in groups} for side in (0, 1))
    if not groups or max(len(olds), len(news)) > _MOST_DECISIONS:
        return
    columns = [name for name in order if name in news]
    matrix = [
        [old, *(f"{groups[old, new].rows:,}" if (old, new) in groups else "0" for new in columns)]
        for old in order
        if old in olds
    ]
    yield [["old \\ new", *columns], *matrix], "<" + ">" * len(columns)
    cells: dict[str, Callable[[Swap], str]] = {}
    if swaps.weighed_by is not None:
        cells[f"total {name_text(swaps.weighed_by)}"] = lambda it: _amount(it.weight)
    if swaps.positive is not None:
        cells[f"{_positive(swaps)} rate"] = lambda it: percent(rate_of(it))
    if cells:
        pairs = sorted(groups, key=lambda pair: (pair[0] == pair[1], *map(order.index, pair)))
        lines = [
            [*p, f"{groups[p].rows:,}", *(it(groups[p]) for it in cells.values())] for p in pairs
        ]
        yield [["old", "new", "rows", *cells], *lines], "<<>" + ">" * len(cells)


def _standings(swaps: "Swaps") -> Table:
    table = [["purpose", "old", "new"]]
    payoffs = [it.payoff for it in swaps.standings]
    if any(it is not None for it in payoffs):
        table.append(["payoff", *("unknown" if it is None else _amount(it) for it in payoffs)])
    for uses in zip(*[it.budgets for it in swaps.standings], strict=True):
        table.append([str(uses[0]), *("breaks: " * (not it.holds) + it.share_text for it in uses)])
    return table


def _positive(swaps: "Swaps") -> str:
    return outcome_name(swaps.target or "", swaps.positive)


def _amount(total: float | None) -> str:
    from rulewood.run.purpose import amount_text  # it loads NumPy

    return amount_text(total or 0)
