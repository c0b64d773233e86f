"""Directions for the holes of rules that are already partly written."""

from collections.abc import Sequence

from attrs import evolve

from rulewood.errors import RulewoodError
from rulewood.learning.options import Options, spelt
from rulewood.tree.nodes import Tree
from rulewood.tree.parts import refs_in


def directed(start: Tree, features: Sequence[str], options: Options) -> tuple[list[str], Options]:
    """The options with the directions that the rules assert, and the features that can keep them.

    A `let` that reads a feature with a direction could undo it, so no hole tests one.
    """
    asked = {*options.rises, *options.falls}
    bound = with_readers(start, asked)
    for ref in refs_in(start.root):
        if ref.name in bound:
            raise RulewoodError(
                f"the rules in {spelt('start')} test `{ref.name}`, so no filling of their holes is "
                f"sure to follow {spelt('rises' if options.rises else 'falls')}. Write the "
                "direction in them, as in `assert price rises with area`: it is then checked too."
            )
    if (
        start.monotones
        and len(start.targets) == 1
        and not (options.multiway or options.missing == "spread")
    ):
        claims = [it for it in start.monotones if it.feature in set(features) - asked]
        options = evolve(
            options,
            rises=[*options.rises, *(it.feature for it in claims if it.direction == "rises")],
            falls=[*options.falls, *(it.feature for it in claims if it.direction == "falls")],
            positive=options.positive if asked else None,
        )
    named = {*options.rises, *options.falls}
    readers = with_readers(start, named) - named
    return [it for it in features if it not in readers], options


def with_readers(tree: Tree, names: set[str]) -> set[str]:
    """Some names, and the `let`s that depend on them."""
    for let in tree.lets:
        if any(ref.name in names for ref in refs_in(let.formula)):
            names = names | {let.name}
    return names
