"""The groups of `by=`: a column's values, or the periods of its dates."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, timedelta
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulewood.errors import RulewoodError, counted, listing
from rulewood.notes import Note, OnNote
from rulewood.run.cells import shown
from rulewood.run.labelled import column_name
from rulewood.run.tallying.questions import Held
from rulewood.run.tallying.tallies import Tallies
from rulewood.tree.declarations import Choice
from rulewood.tree.nodes import Tree
from rulewood.tree.schema import schema_of
from rulewood.tree.values import sort_key, value_key

MOST_GROUPS = 1000
_LONGEST = {"week": 7, "month": 31, "quarter": 92, "year": 366}  # days
_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_TIME = r"([T ]\d\d?:\d\d.*)?"
_YEAR_FIRST = re.compile(rf"(\d{{4}})[-/.年](\d\d?)[-/.月](\d\d?)日?{_TIME}")
_YEAR_LAST = re.compile(rf"(\d\d?[-/.]\d\d?[-/.]\d{{4}}|\d\d?/\d\d?/\d\d){_TIME}")


class Grouping:
    """`COL`, or `COL:period`."""

    def __init__(self, by: Any) -> None:
        name, _, period = (whole := column_name(by)).rpartition(":")
        self._is_dated = bool(name) and period in _LONGEST
        self.name, self._period = (name, period) if self._is_dated else (whole, "month")
        self.key = Held(self.name, self._group_of, self._vet)
        periods = " (a period is :week, :month, :quarter or :year)" * (":" in self.name)
        self.role = f"column to group by{periods}"

    def groups(self, tree: Tree, tallies: Tallies, notify: OnNote) -> dict[Any, NDArray[np.intp]]:
        """Each group's cells, in order. The rows without a value come last, under None."""
        found = tallies.keys[self.key]
        if not (values := found.present()):
            raise RulewoodError(
                f"`{self.name}` is empty in every row, so it makes no groups. "
                "Name another column with --by (in Python, by=)."
            )
        domain = schema_of(tree).domains.get(self.name)
        listed = domain.values if isinstance(domain, Choice) and domain.ordered else ()
        ranks = {value_key(it): at for at, it in enumerate(listed)}
        if listed or not found.ordered:
            values.sort(key=lambda it: (ranks.get(value_key(it), len(ranks)), sort_key(it)))
        self._note_gaps([it for it in values if isinstance(it, date)], notify)
        places = {value_key(it): at for at, it in enumerate(values)}
        codes = found.each(lambda it: places.get(value_key(it), len(places)))
        if blank := int(tallies.rows[codes == len(values)].sum()):
            said = f"`{self.name}` is empty in {counted(blank, 'row')}, which make the last group"
            notify(Note("missing-group", said, details=blank))
            values.append(None)
        return {self._label(it): np.flatnonzero(codes == at) for at, it in enumerate(values)}

    def _group_of(self, value: Any) -> Any:
        if isinstance(value, str) and (written := _YEAR_FIRST.fullmatch(value)):
            with suppress(ValueError):
                value = date(*map(int, written.groups()[:3]))
        if not isinstance(value, date):
            return value
        if self._period == "week":
            return value - timedelta(value.weekday())
        return date(value.year, value.month - (value.month - 1) % _MONTHS[self._period], 1)

    def _label(self, start: Any) -> Any:
        if not isinstance(start, date):
            return start
        if self._period == "week":
            return "{:04}-W{:02}".format(*start.isocalendar())
        part = {"month": f"-{start.month:02}", "quarter": f"-Q{start.month // 3 + 1}", "year": ""}
        return f"{start.year:04}{part[self._period]}"

    def _vet(self, values: Sequence[Any]) -> None:
        others = [it for it in values if not isinstance(it, date)]
        if others and all(isinstance(it, str) and _YEAR_LAST.fullmatch(it) for it in others):
            raise RulewoodError(
                f"`{self.name}` holds dates as text, such as {shown(others[0])}, in which the day "
                "or the month may come first. Convert the column to dates, or pass the path of "
                "its file."
            )
        if self._is_dated and others:
            raise RulewoodError(
                f"`{self.name}` holds {shown(others[0])}, which is no date, so it has no "
                f"{self._period}. Name a column of dates, or leave out `:{self._period}`."
            )
        if len(values) > MOST_GROUPS:
            remedy = "Put its values into bands first" if others else "Take a longer period"
            raise RulewoodError(
                f"`{self.name}` makes more than {MOST_GROUPS:,} groups, which is the limit. "
                f"{remedy}, or name another column with --by (in Python, by=)."
            )

    def _note_gaps(self, starts: Sequence[date], notify: OnNote) -> None:
        gaps = [
            self._label(following)
            for start, later in pairwise(starts)
            if (later - start).days > _LONGEST[self._period]
            and (following := self._group_of(start + timedelta(_LONGEST[self._period]))) < later
        ]
        if gaps:
            said = f"`{self.name}` has gaps: there is no row, and so no score, in {listing(gaps)}"
            notify(Note("empty-group", said, details=tuple(gaps)))
