"""A tree as a list of rules that can each be read on their own."""

from collections.abc import Container

from attrs import frozen

from rulewood.collector import collector_paused
from rulewood.reason.solver.descent import descend
from rulewood.reason.solver.path import Path
from rulewood.reason.solver.space import space_of
from rulewood.reason.solver.to_conditions import Flattener, always, constant, is_always
from rulewood.text.mistakes import require_runnable
from rulewood.text.parser import located
from rulewood.text.printer import condition_text, outcome_text
from rulewood.tree.conditions import Condition
from rulewood.tree.findings import line_of
from rulewood.tree.index import index_of
from rulewood.tree.nodes import Hole, Leaf, Node, Tree, as_tree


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
        outcome = outcome_text(self.leaf)
        if not self.reachable:
            return f"never {outcome}"
        if self.when is None or is_always(self.when):
            return f"always {outcome}"
        return f"if {condition_text(self.when, features)} then {outcome}"


@collector_paused()
def list_rules(tree: Tree | Node) -> tuple[FlatRule, ...]:
    """One rule per leaf, in text order. Every input that the tree accepts satisfies exactly one.

    Bounds are merged, missing values are spelt out, and what the declarations imply is left out.
    """
    tree = as_tree(tree)
    require_runnable(tree, holes=True)
    tree = located(tree)
    index, space = index_of(tree), space_of(tree)
    path, flattener = Path(space), Flattener(space)
    reached = {
        at: flattener.conjunction(flattener.parts(path))
        for at in descend(index, path)
        if not index.children[at] and path.possible()
    }

    def rule(at: int) -> FlatRule:
        leaf = index.leaf(at)
        when = reached[at] if at in reached else constant(next(iter(space.axes)), False)
        when = always(space) if when is None else when
        return FlatRule(when, leaf, line_of(tree, leaf.span), at in reached)

    return tuple(map(rule, index.leaves))
