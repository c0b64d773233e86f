"""Everything that is wrong or doubtful in a tree."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from rulewood.collector import collector_paused
from rulewood.errors import RulewoodError
from rulewood.notes import OnNote, notifier
from rulewood.reason.check.assert_findings import assert_findings
from rulewood.reason.check.branches import branch_findings
from rulewood.reason.check.bypass import missing_bypasses
from rulewood.reason.check.ignores import checked_codes, without_ignored
from rulewood.reason.check.missing_results import missing_results
from rulewood.reason.check.ranges import range_findings
from rulewood.reason.check.redundancy import redundant_tests
from rulewood.reason.check.scopes import scopes_in
from rulewood.reason.solver.space import space_of
from rulewood.reason.wording import finding
from rulewood.text.mistakes import mistakes
from rulewood.text.parser import located
from rulewood.tree.findings import Finding
from rulewood.tree.nodes import Node, Tree, as_tree
from rulewood.tree.schema import schema_of


def check(
    tree: Tree | Node,
    data: Any = None,
    *,
    ignore: str | Iterable[str] = (),
    target: str | Sequence[str] | None = None,
    weight: str | None = None,
    baseline: Any = None,
    drift: float | None = None,
    columns: Sequence[str] | None = None,
    on_note: OnNote | None = None,
) -> tuple[Finding, ...]:
    """Mistakes, dead branches, broken asserts and idle tests, in source order.

    With `data`, also what does not fit it. Counts are compared with the outcomes in the target's
    column, or in `target`, weighted by the column `weight`. A tree that was not read from text
    has the lines of its canonical text. If a very large tree has findings left out, a note says so.
    Warnings and notes are left out if `ignore`, or a `# rulewood: ignore[CODE]`, has their code.

    The hits have drifted if their PSI against the data `baseline`, or else against the counts, is
    above `drift`. By default that is 0.25, and more than chance gives so few rows.
    """
    if drift is not None and not (isinstance(drift, int | float) and drift >= 0):
        raise RulewoodError(f"--drift (drift=) is {drift!r}. Give a PSI of 0 or more, like 0.1.")
    if data is None and not (baseline is None and drift is None):
        raise RulewoodError("--baseline and --drift need a table. Give it with --data (data=).")
    codes, notify = checked_codes(ignore), notifier(on_note)
    with collector_paused():
        tree = located(as_tree(tree))
        found, dead = _proved(tree, notify)
    if data is not None:
        from rulewood.reason.check.against_data import data_findings

        found += data_findings(tree, data, dead, target, weight, columns, notify, baseline, drift)
    kept = without_ignored(tree, found, codes, data is not None)
    return tuple(sorted(kept, key=lambda one: (one.span or (0,))[0]))


def _proved(tree: Tree, notify: OnNote) -> tuple[list[Finding], set[int]]:
    """What is found without data, and the numbers of the tree's dead nodes."""
    space, found, dead = space_of(tree), list(mistakes(tree)), set[int]()
    for scope in scopes_in(tree, space):
        on_branches, own_dead = branch_findings(scope)
        found += (*on_branches, *redundant_tests(scope, own_dead, notify))
        found += (*missing_bypasses(scope, own_dead, notify), *range_findings(scope, own_dead))
        dead = own_dead if scope.tree is tree else dead
    found += (*missing_results(tree, space), *assert_findings(tree), *_unused_features(tree))
    return found, dead


def _unused_features(tree: Tree) -> Iterator[Finding]:
    """Not those that an error may be hiding a use of: to remove them would be the wrong remedy."""
    schema, errors = schema_of(tree), [it for it in mistakes(tree) if it.severity == "error"]
    if any(it.code in ("unknown-function", "operand-count") for it in errors):
        return
    guesses = " ".join(it.remedy or "" for it in errors if it.code == "unknown-feature")
    for item in tree.features + tree.lets:
        given = schema.inputs.get(item.name)
        if not (given.used if given else item.name in schema.used_lets) and (
            f"`{item.name}`" not in guesses
        ):
            message = f"no decision depends on `{item.name}`"
            remedy = "test it in a rule, or remove it unless an assert needs it"
            yield finding(tree, "unused-feature", "note", item.span, message, remedy)
