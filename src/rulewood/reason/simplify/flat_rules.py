"""A tree as a list of rules that can each be read on their own."""

from collections.abc import Callable, Container

from attrs import frozen

from rulewood.collector import collector_paused
from rulewood.reason.solver.descent import descend
from rulewood.reason.solver.path import Path
from rulewood.reason.solver.space import space_of
from rulewood.reason.solver.to_conditions import Flattener, constant, is_always
from rulewood.text.mistakes import require_runnable
from rulewood.text.parser import located
from rulewood.text.printer import condition_text, outcome_text
from rulewood.tree.conditions import Condition
from rulewood.tree.findings import line_of
from rulewood.tree.index import index_of
from rulewood.tree.nodes import End, Hole, Leaf, Node, Tree, as_tree, leaves
from rulewood.tree.schema import schema_of


@frozen
class FlatRule:
    """`when` is true exactly for the inputs that reach `leaf`.

    It is None only in a tree without any feature. A rule that no input reaches is not `reachable`.
    """

    when: Condition | None
    leaf: Leaf | Hole
    line: int | None
    reachable: bool = True

    def __str__(self) -> str:
        return self.text()

    def text(self, features: Container[str] | None = None) -> str:
        """The rule on one line. Values that are among the `features` are put in quotes."""
        return self.written(lambda when: condition_text(when, features))

    def written(self, write: Callable[[Condition], str]) -> str:
        """The rule on one line, given a `condition_writer`."""
        outcome = outcome_text(self.leaf)
        if not self.reachable:
            return f"never {outcome}"
        if self.when is None or is_always(self.when):
            return f"always {outcome}"
        return f"if {write(self.when)} then {outcome}"


@collector_paused()
def list_rules(tree: Tree | Node) -> tuple[FlatRule, ...]:
    """One rule per leaf, in text order. Every input that the tree accepts satisfies exactly one.

    Bounds are merged, missing values are spelt out, and what the declarations imply is left out.
    """
    tree = as_tree(tree)
    require_runnable(tree, holes=True)
    tree = located(tree)
    name = next(iter([*schema_of(tree).inputs, *(let.name for let in tree.lets)]), None)

    def rule(leaf: End, when: Condition | bool) -> FlatRule:
        line = line_of(tree, leaf.span)
        if isinstance(when, bool):
            return FlatRule(None if name is None else constant(name, when), leaf, line, when)
        return FlatRule(when, leaf, line)

    return tuple(map(rule, leaves(tree), flat_conditions(tree)))


@collector_paused()
def flat_conditions(tree: Tree) -> list[Condition | bool]:
    """Each leaf's condition: True if every input reaches it, and False if none does."""
    require_runnable(tree, holes=True)
    index, space = index_of(tree), space_of(tree)
    path, flattener = Path(space), Flattener(space)
    found: dict[int, Condition | bool] = dict.fromkeys(index.leaves, False)
    for at in descend(index, path):
        if not index.children[at] and path.possible():
            when = flattener.conjunction(flattener.parts(path))
            found[at] = True if when is None or is_always(when) else when
    return list(found.values())
