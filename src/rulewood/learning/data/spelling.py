"""The columns that options name, as a file's header spells them."""

from collections.abc import Sequence
from typing import Any

from attrs import evolve
from toolz import groupby, keymap

from rulewood.learning.options import Options, names, refuse_columns_in_two
from rulewood.table.loading import with_header
from rulewood.tree.nodes import as_tree
from rulewood.tree.renaming import names_in
from rulewood.tree.values import lookalike_key

_LISTS = "features", "ignore", "categorical", "rises", "falls"


def spelt_as_header(
    data: Any, targets: Sequence[str], options: Options, columns: Sequence[str] | None
) -> tuple[Any, Sequence[str], Options]:
    """Rules must name the table's own columns. Those that `start` already names stay as it has."""
    data, header = with_header(data, columns)
    if not header:
        return data, targets, options
    ruled = [] if options.start is None else names_in(as_tree(options.start))
    alike, in_rules = groupby(lookalike_key, header), groupby(lookalike_key, ruled)

    def spelt(name: str) -> str:
        found = alike.get(key := lookalike_key(name), [])
        return in_rules.get(key, found)[0] if len(found) == 1 and name not in ruled else name

    lists: dict[str, Any] = {it: list(map(spelt, getattr(options, it))) for it in _LISTS}
    options = evolve(
        options,
        ordered=keymap(spelt, options.ordered),
        weight=options.weight and spelt(options.weight),
        count=options.count and spelt(options.count),
        **lists,
    )
    refuse_columns_in_two(options)
    return data, names(map(spelt, targets)), options
