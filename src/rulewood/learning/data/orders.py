"""Giving columns the orders that the options ask for."""

from attrs import evolve

from rulewood.errors import RulewoodError, did_you_mean, listing
from rulewood.learning.data.natural_order import natural_order
from rulewood.learning.data.variables import variable_of
from rulewood.learning.options import Options, spelt
from rulewood.table.columns import Column, Table
from rulewood.text.printer import literal_text
from rulewood.tree.values import Value


def with_orders(table: Table, options: Options) -> Table:
    """The table, in which the columns of `ordered`, `rises` and `falls` have an order."""
    columns = dict(table.columns)
    for name in options.categorical:
        if name in columns:
            columns[name] = evolve(columns[name], is_ordered=False)
    for option in "ordered", "rises", "falls":
        for name in getattr(options, option):
            table.column(name, f"--{option} column")
            columns[name] = _ordered(columns[name], options.ordered.get(name))
    return evolve(table, columns=columns)


def _ordered(column: Column, given: tuple[Value, ...] | None) -> Column:
    if column.kind in ("number", "date"):
        own = column.order if column.is_ordered else None
        if not _ascend(given or ()) or (own and own != tuple(sorted(own))):
            raise RulewoodError(
                f"`{column.name}` holds {column.kind}s, which have their own order. Give it no "
                f"other, in {spelt('ordered')} or in the frame, or recode the column."
            )
        return evolve(column, order=column.order and tuple(sorted(column.order)), is_ordered=True)
    if column.kind is None or (column.is_ordered and given is None):
        return column
    seen = variable_of(evolve(column, is_ordered=False), True).levels
    if column.kind == "boolean":
        order: tuple[Value, ...] | None = (False, True)
    elif given is not None:
        order = _listed(column.name, seen, tuple(dict.fromkeys(map(str, given))))
    elif (order := natural_order(list(map(str, seen)), evident=False)) is None:
        raise RulewoodError(
            f"the values of `{column.name}` have no natural order: "
            f"{listing(map(literal_text, seen))}. List them from the lowest up, as in "
            f"--ordered {column.name}=a,b,c (ordered={{{column.name!r}: ['a', 'b', 'c']}})."
        )
    return evolve(column, order=order, is_ordered=True)


def _ascend(given: tuple[Value, ...]) -> bool:
    try:
        numbers = [float(str(it)) for it in given]
    except ValueError:
        return False
    return numbers == sorted(numbers)


def _listed(name: str, seen: tuple[Value, ...], given: tuple[str, ...]) -> tuple[str, ...]:
    listed, present = set(given), set(seen)
    if unlisted := [str(it) for it in seen if it not in listed]:
        hint = did_you_mean(unlisted[0], [it for it in given if it not in present])
        raise RulewoodError(
            f"{spelt('ordered')} lacks {listing(map(literal_text, unlisted))}, which `{name}` "
            f"holds.{hint} List every value, from the lowest up."
        )
    return given
