"""Conditions and formulas as text."""

from collections.abc import Container, Iterable
from typing import assert_never

from rulewood.text.spelling import (
    backticked,
    keyword_form,
    literal_text,
    name_text,
    quoted,
    rule_name_text,
)
from rulewood.text.vocabulary import Excerpt, Vocabulary
from rulewood.tree.conditions import (
    Absence,
    And,
    Between,
    Chain,
    Compare,
    Condition,
    In,
    Member,
    Missing,
    Not,
    Or,
    Relation,
)
from rulewood.tree.counts import Counts
from rulewood.tree.formulas import (
    BINDING,
    Arithmetic,
    Call,
    Formula,
    Negate,
    NoValue,
    Ref,
    SubDecision,
    Truth,
)
from rulewood.tree.nodes import Case, End, Hole, If, Match, Node
from rulewood.tree.source import Comments
from rulewood.tree.values import Value
from rulewood.tree.walks import comments_under

_SIGN = 3  # how tightly a minus sign holds


def counts_text(counts: Counts) -> str:
    """One bracket."""
    text = ""
    for label, weight in counts:
        text += f", {literal_text(label)}: {literal_text(weight)}"
    return f"[{text[2:]}]"


def listed(values: Iterable[Value], features: Container[str] = ()) -> str:
    """Literals with commas between them."""
    return ", ".join([literal_text(value, features) for value in values])


def constant_text(value: Value) -> str:
    """A literal in a place where a bare word would be read as a name or a keyword."""
    return quoted(value) if isinstance(value, str) else literal_text(value)


class Writer:
    """Writes the parts of one file, with just the quotes and backticks that they need there.

    `strays` gathers the comments of sub-decisions that were written on one line.
    """

    def __init__(self, names: Container[str], claim: bool = False) -> None:
        self.words = names if isinstance(names, Vocabulary) else Excerpt(names)
        self.strays: list[Comments] = []
        self._claim = claim
        self._in_file = not isinstance(self.words, Excerpt)

    def condition(self, condition: Condition, bare: bool = True) -> str:
        """Without `bare`, `f == true` is not shortened to `f`."""
        match condition:
            case Compare():  # most tests, for which a pattern of fields is slow
                name, op, value = condition.feature, condition.op, condition.value
                is_plain = op == "==" and not (self._claim or condition.bare)
                if is_plain or type(value) in (int, float):
                    return f"{name_text(name)} {op} {literal_text(value, self.words)}"
                return self._comparison(condition, Ref(name), value, bare)
            case Relation(left, _, right):
                return self._comparison(condition, left, right, bare)
            case In(feature, values, negated):
                return f"{name_text(feature)} {'not ' * negated}in {{{listed(values, self.words)}}}"
            case Member(subject, among, negated):
                values_text = (
                    self.formula(among)
                    if isinstance(among, Ref)
                    else f"{{{listed(among, self.words)}}}"
                )
                return f"{self._term(subject)} {'not ' * negated}in {values_text}"
            case Between(low, low_op, middle, high_op, high) | Chain(
                low, low_op, middle, high_op, high
            ):
                inner = Ref(condition.feature) if isinstance(condition, Between) else middle
                first, last = self._limit(low, inner), self._limit(high, inner)
                return f"{first} {low_op} {self._term(inner)} {high_op} {last}"
            case Missing(feature, negated):
                return f"{name_text(feature)} is {'not ' * negated}missing"
            case Absence(subject, negated):
                return f"{self._term(subject)} is {'not ' * negated}missing"
            case Not(operand):
                text = self.condition(operand, bare=False)
                return (
                    f"not ({text})"
                    if operand.grouped or isinstance(operand, And | Or)
                    else f"not {text}"
                )
            case And(operands) | Or(operands):
                word = " and " if isinstance(condition, And) else " or "
                styled = all(operand.grouped for operand in operands)
                return word.join([self._operand(operand, styled) for operand in operands])
            case _:
                assert_never(condition)

    def _operand(self, condition: Condition, styled: bool) -> str:
        """Parentheses around a single test group nothing, and stay only as the style of all."""
        text = self.condition(condition)
        groups = isinstance(condition, And) or text.startswith("not ")
        loose = styled or isinstance(condition, Or) or (groups and condition.grouped)
        return f"({text})" if loose else text

    def _comparison(
        self, test: Compare | Relation, left: Formula, right: Formula, bare: bool
    ) -> str:
        first = self._term(left)
        if test.op not in ("==", "!="):
            if isinstance(left, Ref) and not self.words.left_is_name(left.name, right):
                first = backticked(left.name)
            return f"{first} {test.op} {self._limit(right, left)}"
        if test.bare and test.op == "==" and not isinstance(left, Truth):
            if right is False:
                return f"not {first}"
            if right is True and bare:
                return first
        is_name = False
        if isinstance(right, str):
            is_name = right in self.words or self.words.equal_is_name(
                right, left, self._claim, False
            )
        elif isinstance(right, Ref):
            known = self.words.is_evident(right.name)
            is_name = self.words.equal_is_name(right.name, left, self._claim, known)
        return f"{first} {test.op} {self._word(right, is_name)}"

    def _limit(self, limit: Formula, subject: Formula) -> str:
        if isinstance(limit, Ref):
            return self._word(limit, self.words.limit_is_name(limit.name, subject))
        if not isinstance(limit, str):
            return self._term(limit)
        is_name = self._in_file and self.words.limit_is_name(limit, subject)
        return self._word(limit, is_name or limit in self.words)

    def _word(self, formula: Formula, is_name: bool) -> str:
        """A formula in a place where a bare word would be a name, or else would be text."""
        if isinstance(formula, str):
            return quoted(formula) if is_name else literal_text(formula)
        if isinstance(formula, Ref) and (not is_name or keyword_form(formula.name) == "missing"):
            return backticked(formula.name)
        return self._term(formula)

    def formula(self, formula: Formula) -> str:
        """A formula that stands alone, so without parentheses around all of it."""
        match formula:
            case Ref(name):
                return name_text(name)
            case Negate(operand):
                return f"-{self._term(operand, _SIGN)}"
            case Arithmetic("**", left, right):
                return f"{self._term(left, BINDING['**'] + 1)} ** {self._term(right, _SIGN)}"
            case Arithmetic(op, left, right):
                return f"{self._term(left, BINDING[op])} {op} {self._term(right, BINDING[op] + 1)}"
            case Call(function, operands):
                name = name_text(function) if function.isascii() else backticked(function)
                return f"{name}({', '.join([self._argument(one) for one in operands])})"
            case Truth(condition):
                return self.condition(condition, bare=False)
            case SubDecision(root):
                if isinstance(value := formula.as_formula(), str):
                    return quoted(value)
                self.strays.append(comments_under(root))
                return self._inline(root)
            case NoValue():
                return "missing"
            case _:
                return constant_text(formula)

    def _argument(self, formula: Formula) -> str:
        return (
            self._term(formula)
            if isinstance(formula, Truth | SubDecision)
            else self.formula(formula)
        )

    def _term(self, formula: Formula, binding: int = 1) -> str:
        """A formula beside an operator that holds this tightly."""
        text = self.formula(formula)
        if isinstance(formula, Arithmetic | Negate):
            own = BINDING[formula.op] if isinstance(formula, Arithmetic) else _SIGN
            loose = formula.grouped or own < binding
        else:
            loose = isinstance(formula, Truth | SubDecision) or (binding > _SIGN and text[0] == "-")
        return f"({text})" if loose else text

    def _inline(self, root: Node) -> str:
        words: list[str] = []
        todo: list[Node | str] = [root]
        while todo:
            if isinstance(node := todo.pop(), str):
                words.append(node)
            elif isinstance(node, If):
                words.append(f"if {self.condition(node.condition)} then")
                todo += (node.otherwise, "else", node.then)
            elif isinstance(node, Match):
                words.append(f"match {name_text(node.feature)}")
                for arm in reversed(node.arms):
                    todo += (arm.then, self.arm(arm, arm is node.default))
            else:
                words.append(self.leaf(node, inner=True))
        return " ".join(words)

    def arm(self, arm: Case, last: bool) -> str:
        """What leads to one branch of a `match`."""
        if not arm.values:
            return "else"
        return f"case {listed(arm.values, self.words)} {'or else' if last else 'then'}"

    def leaf(self, leaf: End, inner: bool = False, counts: bool = True) -> str:
        """A leaf of the rules or, if `inner`, of a sub-decision."""
        if isinstance(leaf, Hole):
            return "?"
        if isinstance(leaf.value, tuple):
            values = [self._decision(value, at, inner) for at, value in enumerate(leaf.value)]
            text = f"({', '.join(values)})"
        else:
            text = self._decision(leaf.value, 0, inner)
        if leaf.name is not None:
            text += f" as {rule_name_text(leaf.name)}"
        for bracket in leaf.counts if counts else ():
            text += f" {counts_text(bracket)}"
        return text

    def _decision(self, value: Formula, position: int, inner: bool) -> str:
        if isinstance(value, str):
            is_name = value in self.words if inner else self.words.leaf_is_name(value, position)
            return quoted(value) if is_name else literal_text(value)
        if isinstance(value, Ref):
            if inner or not self._in_file:
                return self._word(value, self.words.is_evident(value.name))
            return self._word(value, self.words.leaf_is_name(value.name, position))
        if isinstance(value, Truth) and inner and not value.condition.grouped:
            return self.formula(value)
        return self._argument(value)


class SharingWriter(Writer):
    """Remembers the text of each operand of `and` and `or`."""

    def __init__(self, names: Container[str]) -> None:
        super().__init__(names)
        self._known: dict[
            tuple[int, bool], tuple[str, Condition]
        ] = {}  # which keeps the id its own

    def _operand(self, condition: Condition, styled: bool) -> str:
        if (known := self._known.get(key := (id(condition), styled))) is None:
            known = self._known[key] = super()._operand(condition, styled), condition
        return known[0]
