"""Which branches no input reaches, and why."""

from collections.abc import Iterator
from typing import NamedTuple

from rulewood.reason.check.scopes import Scope
from rulewood.reason.solver.culprits import culprits_of
from rulewood.reason.solver.descent import descend
from rulewood.reason.solver.examples import has_example
from rulewood.reason.solver.path import Path
from rulewood.reason.solver.space import Space, space_of
from rulewood.reason.wording import (
    BUDGET_REMEDY,
    FORMULA_REMEDY,
    case_text,
    clipped,
    finding,
    line_words,
    quoted,
)
from rulewood.tree.declarations import Choice, Range
from rulewood.tree.findings import Finding
from rulewood.tree.index import Turn, index_of
from rulewood.tree.nodes import If, Match, Tree
from rulewood.tree.parts import refs_in
from rulewood.tree.source import Span
from rulewood.tree.values import set_key

_MOST_MARKED = 6


class DeadBranch(NamedTuple):
    """A branch that no input takes, though some reach its split, and the turns that shut it off."""

    turn: Turn
    culprits: tuple[Turn, ...]


def dead_branches(tree: Tree, space: Space | None = None) -> tuple[DeadBranch, ...]:
    """The topmost branches that are proved dead, in text order."""
    path = Path(space or space_of(tree))
    return tuple([_dead(path) for _ in descend(index_of(tree), path) if not path.possible()])


def _dead(path: Path) -> DeadBranch:
    last = path.steps[-1]
    culprits = [step.source for step in culprits_of(path) if step is not last]
    return DeadBranch(last.source, tuple(culprits))


def dead_finding(tree: Tree, dead: DeadBranch) -> Finding:
    """A dead branch in words."""
    turn, node = dead.turn, dead.turn.node
    marks = [(culprit.span, _passed(culprit)) for culprit in dead.culprits]
    if isinstance(node, Match):
        marks += _earlier_cases(node, turn.branch)
    lines = line_words(tree, (span for span, _ in marks))
    marks = marks[-_MOST_MARKED:] + _declarations(tree, (turn, *dead.culprits))[:_MOST_MARKED]
    if not turn.is_default:
        message = f"no input {'that gets here ' * bool(lines)}can satisfy {_test_words(turn)}"
        remedy = f"move it above {lines}, or loosen a test" if lines else "correct its test"
    elif isinstance(node, If):
        message = f"no input reaches this `else`: {quoted(node.condition)} is always true here"
        remedy = f"check the test{f' against {lines}' * bool(lines)}"
    else:
        message = f"no input reaches this last arm: the cases take every value of `{node.feature}`"
        remedy = "make the last case the default: `case VALUE or else`"
    remedy = f"remove this branch, or {remedy}"
    return finding(
        tree, "dead-branch", "warning", _branch_span(turn), message, remedy, related=marks
    )


def _branch_span(turn: Turn) -> Span | None:
    node = turn.node
    if isinstance(node, Match):
        return node.arms[turn.branch].span
    return node.otherwise.span if turn.is_default else node.condition.span


def _test_words(turn: Turn) -> str:
    node = turn.node
    if isinstance(node, If):
        return quoted(node.condition)
    return clipped(case_text(node.cases[turn.branch]))


def _passed(turn: Turn) -> str:
    if not turn.is_default:
        return "every input that gets there passed this test"
    return "this takes them first" if isinstance(turn.node, If) else "its cases take them first"


def _earlier_cases(node: Match, branch: int) -> list[tuple[Span | None, str]]:
    values = set_key(node.arms[branch].values)
    earlier = [case for case in node.cases[:branch] if not values.isdisjoint(set_key(case.values))]
    return [(case.span, "this case comes first") for case in earlier]


def _declarations(tree: Tree, turns: tuple[Turn, ...]) -> list[tuple[Span | None, str]]:
    """The declarations that limit the features in these tests, where they may be the cause."""
    if len(turns) > 1 and not turns[0].is_default:
        return []
    node = turns[0].node
    names = (
        {ref.name for ref in refs_in(node.condition)} if isinstance(node, If) else {node.feature}
    )
    return [
        (feature.span, "declared here")
        for feature in tree.features
        if feature.name in names
        and (
            (feature.required and turns[0].is_default)
            or (isinstance(feature.domain, Choice) and not feature.domain.open)
            or (isinstance(feature.domain, Range) and feature.domain != Range())
        )
    ]


def branch_findings(scope: Scope) -> tuple[list[Finding], set[int]]:
    """Findings on branches that are dead or in doubt, and the numbers of the dead ones."""
    tree, index, path = scope.tree, index_of(scope.tree), scope.path()
    findings, dead, doubted_until = [], set(), 1
    for at in descend(index, path):
        if not path.possible():
            dead.add(at)
            findings.append(dead_finding(tree, _dead(path)))
        elif at >= doubted_until and (path.undecided or path.tests_formulas):
            for doubt in _doubt(tree, path):
                doubted_until = index.ends[at]
                findings.append(doubt)
    return findings, dead


def _doubt(tree: Tree, path: Path) -> Iterator[Finding]:
    undecided = path.undecided
    if has_example(path):
        return
    if undecided:
        message = "the solver's budget ran out before it could tell if any input takes this branch"
        remedy = BUDGET_REMEDY
    else:
        message = "found no input that takes this branch, and no proof that there is none"
        remedy = FORMULA_REMEDY
    yield finding(tree, "unproved", "warning", _branch_span(path.steps[-1].source), message, remedy)
