"""Named rules that a missing value slips past, where nothing shows that the author meant it."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Container, Iterator

from rulewood.notes import Note, OnNote
from rulewood.reason.check.scopes import Scope
from rulewood.reason.solver.claims import FALSE, TRUE, Claim, Within, joined, negated, replaced
from rulewood.reason.solver.descent import descend
from rulewood.reason.solver.examples import Example, example_on, has_example
from rulewood.reason.solver.formulas import subjects_of
from rulewood.reason.solver.path import Path
from rulewood.reason.solver.sets import ABSENT, MISSING, PRESENT, contains, meet
from rulewood.reason.wording import finding, rule_words
from rulewood.text.printer import condition_text, formula_text
from rulewood.tree.conditions import Absence, AnyTest, Condition, Missing, absence, tests_in
from rulewood.tree.findings import Finding
from rulewood.tree.formulas import Formula, Ref, Truth
from rulewood.tree.index import Index, Turn, index_of
from rulewood.tree.nodes import Hole, If, Leaf, Tree, is_named
from rulewood.tree.parts import parts_of, refs_in
from rulewood.tree.walks import branch_conditions, claims_of

_MOST_FINDINGS = 600  # each has an example, which is as long as the features are many


def missing_bypasses(scope: Scope, dead: Container[int], notify: OnNote) -> Iterator[Finding]:
    """A warning for each test and feature by which a missing value avoids a named rule."""
    tree, index = scope.tree, index_of(scope.tree)
    named = _live_named(index, dead)
    may_miss = (contains(axis.domain, MISSING) for axis in scope.space.axes.values())
    if not named or not (scope.space.lets or any(may_miss)):
        return
    path, meant = scope.path(), _Intent(tree)
    reported, count, skipped = set[Formula](), 0, False

    def first_named(at: int) -> int | None:
        place = bisect_left(named, at)
        return named[place] if place < len(named) and named[place] < index.ends[at] else None

    for at in descend(index, path, lambda at: first_named(at) is not None):
        if not index.children[at] or first_named(at) is None:
            continue
        conditions = branch_conditions(index.split(at))
        for condition, child in zip(conditions, index.children[at], strict=False):
            if (rule := first_named(child)) is None:
                continue
            tests = list(tests_in(condition))[::-1]
            for subject, test in {it: one for one in tests for it in subjects_of(one)}.items():
                if meant.shown(subject, at):
                    continue
                if count >= _MOST_FINDINGS and subject in reported:
                    skipped = True
                    continue
                slipping = _slipping(path, condition, subject, index.turns_to(rule, child))
                with path.assuming(*slipping):
                    example = example_on(path) if count < _MOST_FINDINGS else None
                    if example is None and (count < _MOST_FINDINGS or not has_example(path)):
                        continue
                reported.add(subject)
                count += 1
                skipped |= example is None
                yield _worded(scope, test, subject, index.leaf(rule), example)
    if skipped:
        message = (
            f"after {_MOST_FINDINGS:,} missing-bypass findings, only each further feature's first "
            "was sought, without an example. Mend these and check again: one `required` settles "
            "a whole feature."
        )
        notify(Note("findings-left-out", message, important=True))


class MissingGuards:
    """The `is missing` tests that may be all that keeps `missing-bypass` quiet.

    Even one that changes no decision says what the author meant, so it is not redundant.
    """

    def __init__(self, tree: Tree) -> None:
        index, self._at_risk = index_of(tree), set[Formula]()
        if not (named := _live_named(index, ())):
            return
        self._meant = _Intent(tree)
        for at, below in enumerate(index.children):
            # All but the default branch lie between this node and its last child.
            if not below or bisect_left(named, at) == bisect_left(named, below[-1]):
                continue
            for condition in branch_conditions(index.split(at)):
                tests = [t for t in tests_in(condition) if not isinstance(t, Missing | Absence)]
                tested = {subject for test in tests for subject in subjects_of(test)}
                self._at_risk.update(*map(self._meant.covered, tested - self._meant.asserted))

    def __bool__(self) -> bool:
        return bool(self._at_risk)

    def within(self, condition: Condition, path: Path) -> list[AnyTest]:
        """The guards in a condition that stands at the end of this path."""
        return [
            test
            for test in (tests_in(condition) if self else ())
            if isinstance(test, Missing | Absence)
            and self._at_risk & self._meant.covered(subject := subjects_of(test)[0])
            and path.allows(path.space.claim(absence(subject)))
        ]


def _live_named(index: Index, dead: Container[int]) -> list[int]:
    return [at for at in index.outside(dead) if is_named(index.nodes[at])]


class _Intent:
    """Where the author speaks of missing values: in asserts, and at which `if`s."""

    def __init__(self, tree: Tree) -> None:
        self._index = index_of(tree)
        self._covers: dict[Formula, set[Formula]] = {}
        for let in tree.lets:
            self._covers[Ref(let.name)] = {Ref(let.name)} | self.covered(let.formula)
        claims = claims_of(tree)
        self.asserted = {name for claim in claims for name in self._spoken_of(claim)}
        self._places = defaultdict(list)
        for at, node in enumerate(self._index.nodes):
            for name in self._spoken_of(node.condition) if isinstance(node, If) else ():
                self._places[name].append(at)

    def covered(self, subject: Formula) -> set[Formula]:
        """All that one speaks of by asking if a formula is missing: itself, and its operands."""
        operands = (self._covers.get(ref, {ref}) for ref in refs_in(subject))
        return {subject}.union(*operands)

    def _spoken_of(self, condition: Condition) -> set[Formula]:
        tests = [test for test in tests_in(condition) if isinstance(test, Missing | Absence)]
        return set().union(*(self.covered(subjects_of(test)[0]) for test in tests))

    def shown(self, name: Formula, at: int) -> bool:
        """Whether an assert, or a test above or below this one, asks if the feature is missing."""
        ends = self._index.ends
        places = self._places.get(name, ())
        return name in self.asserted or any(at < ends[p] and p < ends[at] for p in places)


def _slipping(path: Path, condition: Condition, subject: Formula, turns: list[Turn]) -> list[Claim]:
    """That an input fails the condition, though it would reach the rule if it had this value."""
    space, name = path.space, path.space.name_of(subject)
    if (
        name not in space.axes
        or name in space.unreadable
        or not contains(path.values(name), MISSING)
    ):
        return [FALSE]

    def granted(part: Within) -> Claim:
        formula = space.lets.get(part.name) if part.name in space.unnamed else None
        compares = isinstance(formula, Truth) and subject in parts_of(formula.condition)
        return TRUE if (part.name == name or compares) and meet(part.cuts, PRESENT) else part

    taken = space.claim(condition)
    onward = [space.guards(turn.node)[turn.branch] for turn in turns]
    would_reach = replaced(joined(True, [taken, *onward]), granted)
    return [Within(name, ABSENT), negated(taken), would_reach]


def _worded(
    scope: Scope, test: AnyTest, subject: Formula, rule: Leaf | Hole, example: Example | None
) -> Finding:
    tree = scope.tree
    name = subject.name if isinstance(subject, Ref) else formula_text(subject)
    remedy = f"say what happens with a rule for `{condition_text(absence(subject))}`"
    if name in scope.space.axes and name not in scope.space.lets:
        remedy += ", or declare the feature `required`"
    message = f"when `{name}` is missing, an input slips past {rule_words(tree, rule)}"
    return finding(tree, "missing-bypass", "warning", test.span, message, remedy, example=example)
