"""SQL's values as formulas."""

import math
import re
from collections.abc import Callable, Container
from contextlib import suppress
from datetime import date

from attrs import evolve
from sqlglot import exp

from rulewood.convert.imports.assembly import DOMAINS, Definitions
from rulewood.convert.imports.logic import (
    Logic,
    absent,
    arithmetic,
    branch,
    called,
    chosen,
    comparison,
    first_match,
    negative,
)
from rulewood.convert.imports.sql.conversions import converted, plainer
from rulewood.convert.imports.sql.guards import OPERATORS, Guards, arms_of, widened
from rulewood.convert.imports.sql.infinities import REMEDY, Infinities
from rulewood.convert.imports.sql.links import Link, Links, Sql, function_name
from rulewood.errors import RulewoodError
from rulewood.tree.formulas import MISSING, Formula, Operand, Ref
from rulewood.tree.nodes import Leaf, Node
from rulewood.tree.source import Comments
from rulewood.tree.values import Kind, literal

_FUNCTIONS = {exp.Abs: "abs", exp.Floor: "floor", exp.Ceil: "ceil", exp.Round: "round"}
_FULL_WIDTH_SIGN = re.compile("[＜＞＝≤≥≠]")
_WIDE = ("tsql", "snowflake", "sqlite", "oracle")  # where FLOAT has 64 bits or more
_OWN_STEP = re.compile(r"(value|result|scale|.*_(part|size|low|high))(_\d+)*|", re.IGNORECASE)
_MOST_LINKS = 16  # that are being read at once


class _FarLink(Exception):
    """A name to read first."""

    def __init__(self, link: Link) -> None:
        self.link = link


class Values:
    """Reads one statement. A subclass adds the conditions."""

    def __init__(
        self,
        dialect: str,
        links: Links,
        key: Callable[[Sql], str],
        definitions: Definitions,
        outputs: Container[str],
    ) -> None:
        self.dialect, self.definitions, self.guards = dialect, definitions, Guards(links)
        self._links, self._key, self._outputs = links, key, outputs
        self.infinities = Infinities(self)
        self._columns: dict[str, Ref] = {}
        self._tables: dict[str, str] = {}
        self.doubts: dict[str, str] = {}  # what the user should be told, by its code
        self._named: dict[int, Formula] = {}
        self._depth = 0

    def truth(self, node: Sql, wanted: bool = True) -> Logic:
        raise NotImplementedError

    def equal(self, left: Sql, right: Sql) -> Logic:
        raise NotImplementedError

    def refusal(self, node: Sql, why: str = "") -> RulewoodError:
        """Names a part of the SQL, and its line."""
        why = why or "rules have nothing like it. Compute it as a column, and test that"
        return RulewoodError(self._about(node, "cannot import `{}`: ") + f"{why}.")

    def doubt(self, code: str, node: Sql, wording: str) -> None:
        """Keep the first remark of each kind. In `wording`, `{}` stands for the SQL."""
        if code not in self.doubts:
            self.doubts[code] = self._about(node, wording)

    def _about(self, node: Sql, wording: str) -> str:
        lines = [it.meta["line"] for it in node.walk() if "line" in it.meta]
        text = node.sql(self.dialect, comments=False)
        place = f"line {min(lines)}: " if lines else ""
        return place + wording.format(text if len(text) <= 80 else f"{text[:79]}…")

    def tree(self, node: Sql) -> Node:
        """An expression as a tree, which for a CASE has no limit on its size."""
        if isinstance(node, exp.If):
            arms = [(self.truth(node.this), self.tree(node.args["true"]))]
            return first_match(arms, self.tree(node.args.get("false") or exp.Null()))
        if (
            not isinstance(node, exp.Case)
            or self.guards.guarded(node)
            or self.guards.function(node)
        ):
            return branch(self.value(node))
        arms = [
            (self.equal(node.this, when) if node.this else self.truth(when), self._arm(then))
            for when, then in arms_of(node)
        ]
        return first_match(arms, self._arm(node.args.get("default") or exp.Null()))

    def _arm(self, result: Sql) -> Node:
        """A comment after a result is most often the reason for it."""
        last = result
        while isinstance(last, exp.Binary):
            last = last.expression
        if isinstance(node := self.tree(result), Leaf) and last.comments:
            said = " ".join(" ".join(last.comments).split())
            return evolve(node, comments=Comments(beside=f"# {said}"))
        return node

    def value(self, node: Sql) -> Formula:
        """An expression as a formula, with `MISSING` for NULL."""
        if link := self._links.of(node):
            return self._linked(link)
        if isinstance(node, exp.Column):
            return self._column(node)
        if isinstance(node, exp.Literal | exp.National | exp.RawString):
            return self._literal(node)
        if isinstance(node, exp.Paren):
            return self.value(node.this)
        if (inner := widened(node)) is not None:
            if (
                isinstance(node, exp.Cast)
                and node.to.is_type("float")
                and self.dialect not in _WIDE
            ):
                raise self.refusal(node, "it keeps only seven digits. Cast to DOUBLE")
            return self._number(inner) if inner.is_string else self.typed(inner, "number")
        if (inner := self.guards.guarded(node)) is not None:
            return self.value(inner)
        if type(node) in OPERATORS:
            return self._arithmetic(node)
        return self._other(node)

    def _other(self, node: Sql) -> Formula:
        if isinstance(node, exp.Coalesce | exp.Least | exp.Greatest):
            self.infinities.refuse_in(node)
        match node:
            case exp.Null():
                return MISSING
            case exp.Boolean():
                return bool(node.this)
            case exp.Neg():
                return negative(self.value(node.this))
            case exp.Case() if found := self.guards.function(node):
                return called(found[0], list(map(self.value, found[1])))
            case exp.Case() | exp.If():
                return self.tree(node).as_formula()
            case exp.Coalesce():
                return _first_present(list(map(self.value, [node.this, *node.expressions])))
            case exp.Nullif():
                same = self.equal(node.this, node.expression)
                return chosen([(same, MISSING)], self.value(node.this))
            case exp.Least() | exp.Greatest():
                return self._extreme(node)
            case exp.Abs() | exp.Floor() | exp.Ceil() | exp.Round():
                return self._function(node)
            case exp.Mod():
                x, y = self.value(node.this), self.value(node.expression)
                if self.dialect == "sqlite" or type(y) is not int or y <= 0:
                    raise self.refusal(node)
                whole = called("floor", [arithmetic("/", called("abs", [x]), y)])
                rest = arithmetic("-", called("abs", [x]), arithmetic("*", y, whole))
                return chosen([(comparison(x, "<", 0), negative(rest))], rest)
            case exp.Predicate() | exp.Connector() | exp.Not():
                return chosen([(self.truth(node), True), (self.truth(node, False), False)])
            case exp.CurrentDate() | exp.CurrentTimestamp():
                raise self.refusal(node, "rules know no clock. Pass the date as a column")
        return converted(self, node)

    def _linked(self, link: Link) -> Formula:
        """A long chain of names is read from its far end, so that the stack stays short."""
        if id(link.node) not in self._named:
            if self._depth >= _MOST_LINKS:
                raise _FarLink(link)
            todo = [link]
            while todo:
                try:
                    self._define(todo[-1])
                    todo.pop()
                except _FarLink as far:
                    if self._depth:
                        raise
                    todo.append(far.link)
        return self._named[id(link.node)]

    def _define(self, link: Link) -> None:
        self._depth += 1
        try:
            value = self.value(link.node)
            with suppress(RulewoodError):  # which is raised again if it matters
                self.infinities.of(link.node)
        finally:
            self._depth -= 1
        is_large = getattr(value, "nesting", 0) > 12
        is_named = not _OWN_STEP.fullmatch(link.name) or (link.name and is_large)
        if is_named and isinstance(value, Operand) and link.name not in self._outputs:
            value = self.definitions.named(link.name, value)
        self._named[id(link.node)] = value

    def _column(self, node: Sql) -> Ref:
        if not isinstance(node.this, exp.Identifier):
            raise self.refusal(node)
        if not node.this.quoted and (sign := _FULL_WIDTH_SIGN.search(node.name)):
            why = (
                f"SQL takes the full-width `{sign[0]}` as part of a name. Type the plain sign, "
                "or put the name in quotes"
            )
            raise self.refusal(node, why)
        key = self._key(node.this)
        if (table := node.table.lower()) and self._tables.setdefault(key, table) != table:
            why = f"`{self._tables[key]}` has a column of that name too. Rename one in a subquery"
            raise self.refusal(node, why)
        if key not in self._columns:
            self._columns[key] = Ref(node.name)
        return self._columns[key]

    def _literal(self, node: Sql) -> Formula:
        if node.is_number:
            return self._number(node)
        return MISSING if self.dialect == "oracle" and not node.name else node.name

    def _number(self, node: Sql) -> Formula:
        if node.name.isdecimal():
            return literal(int(node.name))
        if (number := self.guards.constant(node)) is None or not math.isfinite(number):
            raise self.refusal(node, "a number in a rule is finite")
        return literal(number)

    def typed(self, node: Sql, kind: Kind) -> Formula:
        """A value whose conversion changes nothing, as data of another type is refused."""
        value = self.value(node)
        if isinstance(value, Ref) and value.name not in self.definitions.lets:
            self.definitions.domains.setdefault(value.name, DOMAINS[kind])
        elif kind == "date" and isinstance(value, str):
            try:
                return date.fromisoformat(value)
            except ValueError:
                raise self.refusal(node, "write a date as 2024-01-31, without a time") from None
        elif kind == "text" and type(value) in (int, float):
            raise self.refusal(node.parent)
        return value

    def _arithmetic(self, node: Sql) -> Formula:
        op, first, second = OPERATORS[type(node)], node.this, node.expression
        if op == "+" and isinstance(second, exp.National) and second.name == ".":
            return self.value(first)  # both sides get it, so that trailing spaces count
        if function_name(first) == function_name(second) == "JULIANDAY" and op == "-":
            return arithmetic(
                op, *(self.typed(it.expressions[0], "date") for it in (first, second))
            )
        if isinstance(second, exp.Interval) and second.text("unit").upper() in ("DAY", "DAYS"):
            return arithmetic(op, self.typed(first, "date"), self._number(second.this))
        if op == "/":
            if node.args.get("typed") and not (self.is_real(first) or self.is_real(second)):
                why = f"{self.dialect} drops the fraction if both are integers. If they are not, "
                raise self.refusal(node, why + "multiply one by 1.0; if they are, use FLOOR too")
            divisor = second.unnest() if isinstance(second, exp.Paren) else second
            if isinstance(divisor, exp.Nullif) and self.guards.constant(divisor.expression) == 0:
                second = divisor.this
            if self.infinities.of(second):
                raise self.refusal(node, REMEDY)
        left, right = self.value(first), self.value(second)
        if isinstance(left, str) or isinstance(right, str):
            raise self.refusal(node, "rules do not compute with text")
        return plainer(op, left, right)

    def is_real(self, node: Sql) -> bool:
        """Whether a value is sure not to have an integer's type."""
        if link := self._links.of(node):
            return self.is_real(link.node)
        if isinstance(node, exp.Literal):
            return node.is_number and not node.name.isdecimal()
        if isinstance(node, exp.Cast):
            return node.to.is_type(*exp.DataType.REAL_TYPES)
        if isinstance(node, exp.Case):
            parts = [*(then for _, then in arms_of(node)), node.args.get("default")]
            return any(map(self.is_real, filter(None, parts)))
        parts = [node.this] if isinstance(node, exp.Nullif | exp.Round) else node.iter_expressions()
        return widened(node) is not None or any(map(self.is_real, parts))

    def _function(self, node: Sql) -> Formula:
        places = node.args.get("decimals")
        if (
            node.args.get("to")
            or node.args.get("truncate")
            or (places and type(node) is not exp.Round)
        ):
            raise self.refusal(node)
        if isinstance(node, exp.Round) and self.dialect == "clickhouse":
            raise self.refusal(node, "it takes a half to the even number, and rules do not")
        return called(_FUNCTIONS[type(node)], [self.value(it) for it in (node.this, places) if it])

    def _extreme(self, node: Sql) -> Formula:
        name = "min" if isinstance(node, exp.Least) else "max"
        values = list(map(self.value, [node.this, *node.expressions]))
        if not node.args.get("ignore_nulls"):
            return called(name, values)
        # Any value that is present can stand in for one that is not.
        values = sorted((it for it in values if it is not MISSING), key=_may_be_missing)
        if len(values) == 2:
            one, other = values
            return chosen([(absent(one), other), (absent(other), one)], called(name, values))
        spare = _first_present(values or [MISSING])
        return called(name, [spare, *(_first_present([it, spare]) for it in values[1:])])


def _first_present(values: list[Formula]) -> Formula:
    return chosen([(absent(it, negated=True), it) for it in values[:-1]], values[-1])


def _may_be_missing(value: Formula) -> bool:
    return isinstance(value, Operand)
