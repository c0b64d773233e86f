"""What `test` gives, and how it prints."""

from collections.abc import Mapping
from textwrap import indent

from attrs import field, frozen

from rulewood.errors import counted
from rulewood.run.cells import written
from rulewood.run.explanations import Explanation
from rulewood.run.one import Decided
from rulewood.run.reports import Report
from rulewood.text.diagnostics import example_text
from rulewood.tree.values import Value

_MOST_SHOWN = 20


@frozen
class Mismatch(Report):
    """A case, where it stands, and both answers. Only the first hundred have an `explanation`.

    `remark` says so if the rules can never give what is expected.
    """

    place: str
    row: Mapping[str, Value | None] = field(hash=False)
    expected: Decided
    got: Decided
    expected_rule: str | None
    rule: str
    explanation: Explanation | None = field(repr=False)
    remark: str | None = None

    def __str__(self) -> str:
        expected, got = _answer(self.expected, self.expected_rule), _answer(self.got, self.rule)
        why = self.remark or str(self.explanation or "").split("\n\n")[0]
        details = [example_text(self.row), why]
        shown = indent("\n".join(filter(None, details)), "  ")
        return f"{self.place}: expected {expected}, but got {got}\n{shown}"


def _answer(decision: Decided, rule: str | None) -> str:
    values = decision if isinstance(decision, tuple) else (decision,)
    return ", ".join(map(written, values)) + (f" ({rule})" if rule else "")


@frozen
class CaseResults(Report):
    """The number of cases, those that failed, and the rules that none reaches. True if `passed`."""

    cases: int
    mismatches: tuple[Mismatch, ...]
    unreached: tuple[str, ...]
    passed: bool

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        failed = len(self.mismatches)
        lines = [f"{mismatch}\n" for mismatch in self.mismatches[:_MOST_SHOWN]]
        if failed > _MOST_SHOWN:
            lines.append(f"and {failed - _MOST_SHOWN:,} more, which --json lists\n")
        if self.unreached:
            rules = counted(len(self.unreached), "rule")
            lines.append(f"no case reaches {rules}: {', '.join(self.unreached)}")
        verdict = f"{failed:,} failed" if failed else "all passed"
        return "\n".join([*lines, f"{counted(self.cases, 'case')}, {verdict}"])
