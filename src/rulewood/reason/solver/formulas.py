"""What can be told about a formula without an input."""

from collections.abc import Callable, Hashable, Iterable

from rulewood.reason.solver.sets import MISSING, Cuts, contains
from rulewood.tree.conditions import AnyTest, Chain, Relation, Test, is_ordering
from rulewood.tree.declarations import Let
from rulewood.tree.formulas import Arithmetic, Formula, Negate, NoValue, Operand, Ref
from rulewood.tree.index import index_of
from rulewood.tree.nodes import Leaf, Tree
from rulewood.tree.parts import every_part, parts_of, refs_in
from rulewood.tree.renaming import renamed
from rulewood.tree.values import value_key


def is_computed(value: Formula) -> bool:
    """Whether a leaf's value is a formula: neither a literal nor `missing`."""
    return isinstance(value, Operand) and not isinstance(value, NoValue)


def asks_order(test: object) -> bool:
    """Whether a test asks which of two values is greater."""
    if isinstance(test, Relation):
        return test.op[0] in "<>"
    return isinstance(test, Chain) or (isinstance(test, Test) and is_ordering(test))


def subjects_of(test: AnyTest) -> list[Formula]:
    """The features, `let`s and formulas that a test looks at."""
    if isinstance(test, Test):
        return [Ref(test.feature)]
    return [part for part in parts_of(test) if isinstance(part, Operand)]


def has_computed_leaves(tree: Tree) -> bool:
    """Whether some leaf is a formula, or `missing`."""
    return tree.derived(_has_computed_leaves)


def _has_computed_leaves(tree: Tree) -> bool:
    values = (node.value for node in index_of(tree).nodes if type(node) is Leaf)
    kinds = {type(one) for it in values for one in (it if type(it) is tuple else (it,))}
    return any(issubclass(kind, Operand) for kind in kinds)


def is_total(formula: Formula, domain: Callable[[str], Cuts]) -> bool:
    """Whether a formula plainly has a value for every input. False proves nothing."""

    def may_fail(part: object) -> bool:
        if isinstance(part, Arithmetic) and part.op == "/":
            if isinstance(part.right, Ref):
                return contains(domain(part.right.name), 0)
            return isinstance(part.right, Operand) or part.right == 0
        return isinstance(part, NoValue) or (isinstance(part, Arithmetic) and part.op == "**")

    optional = any(contains(domain(ref.name), MISSING) for ref in refs_in(formula))
    return not optional and not any(map(may_fail, every_part(formula)))


def let_numbers(lets: Iterable[Let], forms: dict[Hashable, int]) -> dict[str, int]:
    """A number for each `let`, equal for those that do the same with the same inputs.

    Names and intermediate `let`s do not count, nor does the order of two addends or factors.
    """
    numbers: dict[str, int] = {}

    def number(formula: Formula) -> int:
        form: Hashable
        if isinstance(formula, Ref):
            if formula.name in numbers:
                return numbers[formula.name]
            form = formula
        elif isinstance(formula, Negate):
            form = "-", number(formula.operand)
        elif isinstance(formula, Arithmetic):
            sides = [number(formula.left), number(formula.right)]
            form = formula.op, *(sorted(sides) if formula.op in ("+", "*") else sides)
        else:
            names = {ref.name: f"\0{number(ref)}" for ref in refs_in(formula)}
            form = value_key(renamed(formula, names))
        return forms.setdefault(form, len(forms))

    for let in lets:
        numbers[let.name] = number(let.formula)
    return numbers
