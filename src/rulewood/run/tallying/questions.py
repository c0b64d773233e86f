"""What a report asks of the data: the keys to group its rows by, and what to add up."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import Any

from attrs import evolve, field, frozen

from rulewood.run.rule_parts import part_of
from rulewood.table.columns import Table
from rulewood.tree.declarations import Target
from rulewood.tree.formulas import MISSING
from rulewood.tree.nodes import Leaf, Tree, leaves
from rulewood.tree.schema import Input, schema_of
from rulewood.tree.walks import with_leaves


@frozen(eq=False)
class Reached:
    """A row's index in `leaves(tree)`."""

    tree: Tree


@frozen(eq=False)
class Held:
    """A column's value, which is missing if there is no such column.

    `merged` maps values to fewer, and `vet` may refuse those found so far.
    """

    name: str
    merged: Callable[[Any], Any] | None = None
    vet: Callable[[Sequence[Any]], None] = lambda values: None


@frozen(eq=False)
class Decided:
    """A decision that the leaf alone does not tell: a class's index, or a number.

    Formulas give too many numbers to list, so as a key those are all 0, unless missing.
    """

    tree: Tree
    position: int
    missing: str = "rules"


@frozen(eq=False)
class Moved:
    """Whether the numbers that two trees give are more than `distance` apart."""

    old: Tree
    new: Tree
    distance: float


Key = Reached | Held | Decided | Moved
MARGIN = 1e-14  # by which `Moved` fractions may differ, as float64 only comes close to them


@frozen(eq=False)
class Number:
    """A column's numbers or, with `decided`, that less these. Rows without one stand apart."""

    name: str
    decided: Decided | None = None


@frozen(eq=False)
class Flag:
    """The rows at some `leaves` of the first tree to which `test` gives 1, rather than 0."""

    leaves: range
    test: Tree


@frozen(eq=False)
class Question:
    """The data must suit each of `trees`, and have the columns in `required`, which gives roles.

    `typed` says how a file's cells are read. Columns must be as `checked` has them, if they are
    there, and `vet` may refuse those that are `Held`.
    Rows that lack all of `only_with` are left out first, so they break nothing.
    """

    trees: Sequence[Tree]
    keys: Sequence[Key]
    numbers: Sequence[Number] = ()
    flags: Sequence[Flag] = ()
    weight: str | None = None
    required: Mapping[str, str] = field(factory=dict)
    typed: Mapping[str, Input] = field(factory=dict)
    checked: Sequence[Input] = ()
    vet: Callable[[Table], object] = lambda table: None
    only_with: Sequence[str] = ()

    @property
    def inputs(self) -> dict[str, Input]:
        """Every column that is read."""
        names = [it.name for it in (*self.keys, *self.numbers) if isinstance(it, Held | Number)]
        names += [*self.required, *self.only_with, *([] if self.weight is None else [self.weight])]
        inputs = {name: Input(name, None) for name in names}
        inputs |= {it.name: it for it in self.checked}
        for tree in self.trees:
            inputs |= schema_of(tree).inputs
        shared = len(self.trees) > 1  # then `typed` reconciles their inputs
        return inputs | {
            name: it
            for name, it in self.typed.items()
            if shared or not any(name in schema_of(tree).inputs for tree in self.trees)
        }


def numbers_part(tree: Tree, position: int) -> Tree:
    """Rules that give only one target's numbers, and `missing` for a hole or any other decision."""
    values = [it.values[position] if isinstance(it, Leaf) else MISSING for it in leaves(tree)]
    kept = [MISSING if isinstance(it, str | bool | date) else it for it in values]
    part = part_of(tree, with_leaves(tree.root, list(map(Leaf, kept))))
    numeric = [Target(it.name) for it in tree.targets[position:][:1]]  # so a bare `let` is a value
    return evolve(part, declarations=[*numeric, *part.declarations])
