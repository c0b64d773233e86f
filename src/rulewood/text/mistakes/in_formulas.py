"""Mistakes in formulas: operands of the wrong type, unknown functions, uneven sub-decisions."""

from collections.abc import Iterator, Sequence

from rulewood.errors import closest, counted
from rulewood.text.mistakes.wording import ONE, mistake
from rulewood.text.printer import formula_text
from rulewood.tree.findings import Finding
from rulewood.tree.formulas import FUNCTIONS, Arithmetic, Call, Formula, Negate, SubDecision
from rulewood.tree.kinds import Kinds, formula_kind
from rulewood.tree.nodes import Hole, Leaf, Tree, leaves
from rulewood.tree.parts import computed_in_rules, every_part
from rulewood.tree.schema import schema_of
from rulewood.tree.source import Span
from rulewood.tree.values import as_number, is_long_code

MOST_PLACES = 15

_COMPOUND = Arithmetic | Negate | Call | SubDecision
_FORMS = {"min": "min(a, b)", "max": "max(a, b)", "round": "round(x)` or `round(x, 2)"}
_INSTEAD = {
    "sqrt": "write `x ** 0.5`",
    "pow": "write `x ** y`",
    "power": "write `x ** y`",
    "sum": "write `a + b`",
    "mod": "write `a - b * floor(a / b)`",
    "int": "write `floor(x)`, `ceil(x)` or `round(x)`",
    "ceiling": "did you mean `ceil`?",
    "least": "write `min`",
    "greatest": "write `max`",
    "coalesce": "write `(if x is missing then 0 else x)`",
    "today": "rules give one answer on any day, so pass today's date as a feature",
}


def said(formula: Formula) -> str:
    """A formula within a sentence."""
    text = formula_text(formula)
    return f"`{text if len(text) <= 60 else text[:59] + '…'}`"


def formula_mistakes(tree: Tree) -> Iterator[Finding]:
    """What cannot be worked out."""
    kinds = schema_of(tree).kinds
    for part in (*every_part(*tree.declarations), *computed_in_rules(tree)):
        if not isinstance(part, _COMPOUND):
            continue
        if isinstance(part, SubDecision):
            yield from _decision_mistakes(part, kinds)
        elif isinstance(part, Call):
            yield from _call_mistakes(part, kinds)
        elif isinstance(part, Arithmetic) and part.op in ("+", "-"):
            yield from _sum_mistakes(part, kinds)
        else:
            operands = (part.operand,) if isinstance(part, Negate) else (part.left, part.right)
            sign = "-" if isinstance(part, Negate) else part.op
            yield from _operand_mistakes(sign, operands, part.span, kinds)


def _operand_mistakes(
    name: str, operands: Sequence[Formula], span: Span | None, kinds: Kinds, dates: bool = False
) -> Iterator[Finding]:
    for operand in operands:
        kind = formula_kind(operand, kinds)
        if kind is None or kind == "number" or (dates and kind == "date"):
            continue
        remedy = {
            "text": "use a number, or turn the text into one: `(if job == fixed then 1 else 0)`",
            "boolean": f"count it like `(if {said(operand)[1:-1]} then 1 else 0)`",
            "date": "subtract another date from it, which gives a number of days",
        }[kind]
        message = f"{said(operand)} is {ONE[kind]}, but `{name}` computes with numbers"
        yield mistake("type-mismatch", getattr(operand, "span", span), message, remedy)


def _sum_mistakes(part: Arithmetic, kinds: Kinds) -> Iterator[Finding]:
    sides = part.left, part.right
    yield from _operand_mistakes(part.op, sides, part.span, kinds, dates=True)
    first, second = (formula_kind(side, kinds) == "date" for side in sides)
    remedy = "`closed - opened` gives days, and `opened + 30` a date so many days later"
    if second and first == (part.op == "+"):
        message = (
            "two dates cannot be added"
            if first
            else f"{said(part.left)} is not a date, so a date cannot be taken from it"
        )
        yield mistake("type-mismatch", part.span, message, remedy)
    elif (first or second) and any(type(side) is float for side in sides):
        yield mistake("type-mismatch", part.span, "a date moves by whole days", remedy)


def _call_mistakes(call: Call, kinds: Kinds) -> Iterator[Finding]:
    name, operands, span = call.function, call.operands, call.span
    if name not in FUNCTIONS:
        guess = closest(name, FUNCTIONS) if len(name) > 2 else None
        hint = _INSTEAD.get(name.lower()) or (guess and f"did you mean `{guess}`?")
        remedy = (
            f"the functions are {', '.join(f'`{known}`' for known in FUNCTIONS)}; a name with "
            "parentheses goes in backticks, and such text in double quotes"
        )
        yield mistake("unknown-function", span, f"there is no function `{name}`", hint or remedy)
        return
    fewest, most = FUNCTIONS[name]
    if not fewest <= len(operands) <= (most or len(operands)):
        wanted = (
            counted(fewest, "operand")
            if most == fewest
            else f"{fewest} or {most or 'more'} operands"
        )
        message = f"`{name}` takes {wanted}, but has {len(operands)}"
        yield mistake("operand-count", span, message, f"write `{_FORMS.get(name, f'{name}(x)')}`")
        return
    dates = most is None and all(formula_kind(one, kinds) != "number" for one in operands)
    yield from _operand_mistakes(name, operands[: most and 1], span, kinds, dates)
    places = operands[-1] if name == "round" and operands[1:] else 0
    if type(places) is not int or abs(places) > MOST_PLACES:
        message = f"`round` cannot round to {said(places)} places"
        remedy = f"give a fixed whole number up to {MOST_PLACES}: 2 for cents, or -2 for hundreds"
        yield mistake("type-mismatch", span, message, remedy)


def _decision_mistakes(decision: SubDecision, kinds: Kinds) -> Iterator[Finding]:
    first: Leaf | None = None
    for leaf in leaves(decision.root):
        if isinstance(leaf, Hole) or leaf.counts or leaf.values[1:]:
            has = (
                "a `?`" if isinstance(leaf, Hole) else "counts" if leaf.counts else "several values"
            )
            remedy = "give each of its leaves one value, and nothing else but a name"
            yield mistake("type-mismatch", leaf.span, f"a sub-decision cannot have {has}", remedy)
        elif formula_kind(leaf.values[0], kinds):
            first = first or leaf
            yield from mixed_leaves(leaf, first, 0, kinds, "declare the features, if a word is one")
            remedy = "put it and the values that it meets in double quotes"
            yield from rounded_code(leaf.values[0], leaf.span, "a sub-decision", remedy)


def rounded_code(value: Formula, span: Span | None, giver: str, remedy: str) -> Iterator[Finding]:
    """A finding, if a result that is held as float64 would not be the number that is written."""
    if is_long_code(value):
        message = f"{said(value)} has more digits than {giver} keeps, so it would be rounded"
        remedy = f"if it is a code, {remedy}; if it is an amount, write `{float(as_number(value))}`"
        yield mistake("type-mismatch", span, message, remedy)


def mixed_leaves(leaf: Leaf, first: Leaf, at: int, kinds: Kinds, advice: str) -> Iterator[Finding]:
    """A finding, if two leaves give values of different types."""
    model, value = first.values[at], leaf.values[at]
    wanted, kind = formula_kind(model, kinds), formula_kind(value, kinds)
    if wanted and kind and wanted != kind:
        yield mistake(
            "type-mismatch",
            leaf.span,
            f"the leaves mix types: {said(model)} is {ONE[wanted]}, "
            f"but {said(value)} is {ONE[kind]}",
            f"use one type; in double quotes, every value is text; {advice}",
            see=(first.span, "the first leaf"),
        )
