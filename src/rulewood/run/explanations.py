"""What `explain` gives, and how it prints."""

from collections.abc import Iterator, Mapping

from attrs import field, frozen

from rulewood.run.cells import written
from rulewood.run.one import Decided
from rulewood.run.reports import Report
from rulewood.run.rules import place_text
from rulewood.text.layout import aligned
from rulewood.text.printer import literal_text, name_text, outcome_text
from rulewood.text.spelling import rule_name_text
from rulewood.tree.formulas import MISSING
from rulewood.tree.nodes import Leaf
from rulewood.tree.values import Value

_ANSWERS = {True: "yes", False: "no", None: "unknown"}
_LONGEST_FORMULA = 72  # that is printed whole; a scorecard's would widen every line


@frozen
class Met:
    """A test on the row's path. `answer` is None when a missing value leaves it unknown.

    `sides` has the value of each formula that it compares, by that formula's text.
    """

    test: str
    answer: bool | None
    values: Mapping[str, Value | None] = field(hash=False)
    line: int | None
    sides: Mapping[str, Value | None] = field(factory=dict, hash=False, repr=False)


@frozen
class Computed:
    """A `let`, or a target that the leaf computes, with its value and those of its operands.

    `tests` is the path through its sub-decisions. If it is one as a whole, `formula` is that of the
    leaf reached, and `rule` is that leaf's name.
    """

    name: str
    formula: str
    value: Value | None
    values: Mapping[str, Value | None] = field(hash=False)
    line: int | None
    tests: tuple[Met, ...] = ()
    rule: str | None = None


@frozen
class Explanation(Report):
    """The decision, the rule that made it (`name` and `line`, if it has them), and the way there.

    `shares` is, per target or outcome, the share of each class among the leaf's counts, if it has
    any. `column` tells apart rules without names that share a line. `formulas` are the leaf's.
    """

    decision: Decided
    name: str | None
    line: int | None
    tests: tuple[Met, ...]
    lets: tuple[Computed, ...]
    shares: Mapping[str, Mapping[Value, float]] = field(hash=False)
    column: int | None = None
    formulas: tuple[Computed, ...] = ()

    def __str__(self) -> str:
        shown: list[Met | Computed] = [*self.lets, *self.tests, *self.formulas]
        rows = [row for one in shown for row in _rows(one)]
        first = 0 if any(line for line, *_ in rows) else 1
        cells = [row[first:] for row in [("line", "test", "answer", "values"), *rows]]
        lines = [aligned(cells, "><<<"[first:]), ""] if rows else []
        place = "" if self.line is None else f" (line {place_text(self.line, self.column)})"
        values = self.decision if isinstance(self.decision, tuple) else (self.decision,)
        leaf = Leaf(
            tuple([MISSING if value is None else value for value in values]), name=self.name
        )
        lines.append(f"decision: {outcome_text(leaf)}{place}")
        for target, shares in self.shares.items():
            listed = ", ".join(f"{literal_text(c)} {s:.1%}" for c, s in shares.items() if s)
            lines.append(f"shares{f' of {target}' if len(self.shares) > 1 else ''}: {listed}")
        return "\n".join(lines)


def _rows(shown: Met | Computed, indent: str = "") -> Iterator[tuple[str, str, str, str]]:
    line, values = str(shown.line or ""), {name_text(n): it for n, it in shown.values.items()}
    if isinstance(shown, Met):
        yield line, indent + shown.test, _ANSWERS[shown.answer], _listed({**shown.sides, **values})
        return
    formula = shown.formula
    if len(formula) > _LONGEST_FORMULA:
        formula = formula[:_LONGEST_FORMULA].rsplit(" ", 1)[0] + " …"
    rule = "" if shown.rule is None else f" as {rule_name_text(shown.rule)}"
    value = written(shown.value)
    source = "" if shown.tests and formula == value else f" = {formula}"  # or it looks constant
    yield line, f"{name_text(shown.name)}{source}{rule}", value, _listed(values)
    for met in shown.tests:
        yield from _rows(met, "  ")


def _listed(values: Mapping[str, Value | None]) -> str:
    return ", ".join(
        f"{name} {'is' if value is None else '='} {written(value)}"
        for name, value in values.items()
    )
