"""The space of a tree's inputs, and its conditions as claims about them."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, assert_never

from toolz import concat, groupby

from rulewood.reason.solver.axes import Axis, axis_for
from rulewood.reason.solver.claims import FALSE, Claim, Within, joined, negated
from rulewood.reason.solver.definitions import Definitions
from rulewood.reason.solver.formulas import is_total
from rulewood.reason.solver.sets import (
    ABSENT,
    ANYTHING,
    END,
    LOWEST,
    PRESENT,
    Cuts,
    complement,
    meet,
)
from rulewood.reason.solver.unfolding import Unfolding
from rulewood.tree.conditions import (
    MIRRORED,
    OPPOSITE,
    Absence,
    AnyTest,
    Between,
    Compare,
    Condition,
    In,
    Missing,
    Relation,
    Test,
    is_ordering,
    with_tests,
)
from rulewood.tree.declarations import Let, NamedSet
from rulewood.tree.expanding import expanded, passing
from rulewood.tree.formulas import Formula, Operand, Ref, SubDecision, Truth
from rulewood.tree.lowered import Junction, Logic, positive
from rulewood.tree.nodes import If, Match, Split, Tree
from rulewood.tree.parts import every_part
from rulewood.tree.schema import Input, schema_of
from rulewood.tree.values import Value, value_key

if TYPE_CHECKING:
    from rulewood.reason.solver.sat import Sat
    from rulewood.reason.solver.smt import Smt


class Space:
    """An axis for each input, each `let`, and each formula that is tested.

    A comparison of two formulas is a boolean formula. Intervals and SAT take the axes as free, and
    z3 knows how they depend on each other. An input may have several descriptions, one per tree;
    it then takes what all of them accept.
    """

    def __init__(
        self, inputs: Mapping[str, Sequence[Input]], lets: Iterable[Let | NamedSet] = ()
    ) -> None:
        given = list(lets)
        self.definitions = Definitions(item for item in given if isinstance(item, NamedSet))
        self.axes: dict[str, Axis] = {}
        self.inputs = tuple(inputs)
        self.lets = self.definitions.formulas  # with those that have no name of their own
        self.unnamed: set[str] = set()
        self.unreadable: set[str] = set()  # the stand-ins for what has a mistake
        self.examples: dict[Hashable, Any] = {}  # those that z3 was asked for
        self.misses = 0  # the latest searches for a formula's value that failed in a row
        self.plain_row: dict[str, Value | None] = {}  # the example where nothing is tested
        self._names: dict[Hashable, str] = {}
        self._guards: dict[int, tuple[Split, tuple[Claim, ...]]] = {}
        for name, described in inputs.items():
            self.add_axis(name, axis_for(*described))
        for let in given:
            if isinstance(let, Let) and let.name not in self.axes:
                self._define(let.name, let.formula)
        unfolds = any(isinstance(it, Truth | SubDecision) for it in self.lets.values())
        self.unfolding = Unfolding(self) if unfolds else None

    def add_axis(self, name: str, axis: Axis) -> None:
        """Let tests and formulas speak of one more name."""
        self.axes[name] = axis
        axis.domain = axis.domain or ANYTHING  # an empty range is a mistake of its own
        if axis.kind is not None:
            self.definitions.declare(name, axis.kind, axis.whole, axis.order)

    def _define(self, name: str, formula: Formula) -> None:
        if (described := self.definitions.define(name, formula)) is None:
            self.axes[name] = Axis("number")
            self.unreadable.add(name)
            return
        axis = axis_for(described)
        if axis.kind == "date":  # a sum may leave the calendar
            axis.domain = ANYTHING
        if is_total(formula, self.domain) and not any(
            map(self._has_open_order, every_part(formula))
        ):
            axis.domain = meet(axis.domain, PRESENT)
        self.add_axis(name, axis)

    def _has_open_order(self, part: object) -> bool:
        name = part.name if isinstance(part, Ref) else getattr(part, "feature", None)
        return name in self.axes and (order := self.axes[name].order) is not None and order.open

    def name_of(self, formula: Formula) -> str:
        """The name of a formula's axis, by which conditions may test it."""
        if isinstance(formula, Ref):
            return formula.name
        if (key := value_key(formula)) not in self._names:
            name = self._names[key] = f"\0{len(self._names)}"
            self.unnamed.add(name)
            self._define(name, formula)
        return self._names[key]

    @cached_property
    def sat(self) -> "Sat":
        """The SAT solver, which is started only when a compound condition needs it."""
        from rulewood.reason.solver.sat import Sat

        return Sat(self.domain)

    @cached_property
    def smt(self) -> "Smt":
        """z3, which is started only when a question involves a formula."""
        from rulewood.reason.solver.smt import Smt

        return Smt(self.axes, self.definitions)

    def domain(self, name: str) -> Cuts:
        """The positions that a feature may take."""
        return self.axes[name].domain

    def claim(self, condition: Condition, truth: bool = True) -> Claim:
        """The claim that a condition is true, or that it is false. Unknown is neither."""
        if type(condition) is not Compare:
            condition = with_tests(condition, self._on_one_axis)
        return self._claim(positive(condition, negate=not truth))

    def _on_one_axis(self, test: AnyTest) -> Condition:
        if isinstance(test, Test):
            return test
        if isinstance(test, Absence):
            return Missing(self.name_of(test.subject), test.negated)
        if not isinstance(test, Relation):
            simpler = expanded(test, self.definitions.schema)
            if simpler is test:
                return Missing(self.name_of(Truth(test)))  # it has a mistake
            return with_tests(simpler, self._on_one_axis)
        if not isinstance(test.right, Operand):
            return Compare(self.name_of(test.left), test.op, test.right)
        if not isinstance(test.left, Operand):
            return Compare(self.name_of(test.right), MIRRORED[test.op], test.left)
        is_kept = test.op in ("<", ">", "==")
        kept = Relation(test.left, test.op if is_kept else OPPOSITE[test.op], test.right)
        return Compare(self.name_of(Truth(kept)), "==", is_kept)

    def _claim(self, logic: Logic) -> Claim:
        if isinstance(logic, Junction):
            return joined(logic.word == "and", map(self._claim, logic.parts))
        axis = None if logic.feature in self.unreadable else self.axes.get(logic.feature)
        if (cuts := None if axis is None else _where(logic, axis)) is not None:
            return Within(logic.feature, cuts) if cuts else FALSE
        # A test with a mistake may come out any way, so what is proved holds once it is mended.
        name = f"\n{len(self.unreadable)}"
        self.unreadable.add(name)
        axis = self.axes[name] = Axis("boolean")
        return Within(name, axis.points([True]))

    def guards(self, node: Split) -> tuple[Claim, ...]:
        """For each branch of a node, the claim that an input takes it."""
        known = self._guards.get(id(node))
        if known is None:
            if isinstance(node, If):
                taken = self.claim(node.condition)
                known = node, (taken, negated(taken))
            else:
                known = node, self._match_guards(node)
            self._guards[id(node)] = known  # holding the node keeps its id from being reused
        return known[1]

    def _match_guards(self, node: Match) -> tuple[Claim, ...]:
        seen: dict[object, Value] = {}
        guards = []
        for case in node.cases:
            fresh = [value for value in case.values if value_key(value) not in seen]
            seen.update({value_key(value): value for value in fresh})
            guards.append(self.claim(In(node.feature, fresh)) if fresh else FALSE)
        return (*guards, negated(self.claim(In(node.feature, tuple(seen.values())))))


def _where(test: Test, axis: Axis) -> Cuts | None:
    """Where a test is true; None if it does not fit the axis."""
    if axis.order and isinstance(test, Compare | Between) and is_ordering(test):
        passed = passing(test, axis.order)
        return None if passed is None else axis.points(filter(axis.takes, passed))
    match test:
        case Compare(_, op, value):
            if not axis.takes(value):
                return None
            if op in ("==", "!="):
                return _inside(axis.points([value]), op == "==")
            if not axis.ordered:
                return None
            cut = axis.cut_before(value) if op in ("<", ">=") else axis.cut_after(value)
            if cut == LOWEST:
                return () if op == "<" else PRESENT
            return (LOWEST, cut) if op in ("<", "<=") else (cut, END)
        case Missing(_, negated):
            return PRESENT if negated else ABSENT
        case Between():
            low, high = (_where(bound, axis) for bound in test.bounds)
            return None if low is None or high is None else meet(low, high)
        case In(_, values, negated):
            fits = all(map(axis.takes, values))
            return _inside(axis.points(values), not negated) if fits else None
        case _:
            assert_never(test)


def _inside(cuts: Cuts, inside: bool) -> Cuts:
    return cuts if inside else meet(complement(cuts), PRESENT)


def space_of(*trees: Tree) -> Space:
    """A new space of the inputs that the trees all accept."""
    inputs = groupby(lambda one: one.name, concat(schema_of(t).inputs.values() for t in trees))
    return Space(inputs, concat(tree.sets + tree.lets for tree in trees))
