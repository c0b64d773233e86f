"""From any kind of data to training data: which columns are targets, weights and features."""

from collections.abc import Sequence
from typing import Any

from rulewood.errors import RulewoodError
from rulewood.learning.data.frequencies import with_rows_repeated
from rulewood.learning.data.orders import with_orders
from rulewood.learning.data.targets import examples_from
from rulewood.learning.data.training import Training, training_from
from rulewood.learning.options import Options, spelt
from rulewood.notes import OnNote
from rulewood.table.columns import Table
from rulewood.table.loading import load_table


def training_for(
    data: Any, targets: Sequence[str], options: Options, columns: Any, note: OnNote
) -> tuple[Training, Options]:
    """Load the data, and prepare it as the options say. The weights may prove to be counts."""
    table, features = table_for(data, targets, options, columns, note)
    return training_on(table, targets, features, options, note, options.algorithm == "auto")


def table_for(
    data: Any, targets: Sequence[str], options: Options, columns: Any, note: OnNote
) -> tuple[Table, list[str]]:
    """The table, and the columns that may be tested."""
    roles = [*targets, *options.amounts]
    table = load_table(
        data,
        columns=columns,
        only=[*roles, *options.features, *options.ordered, *options.rises, *options.falls]
        if options.features
        else None,
        skip=[name for name in options.ignore if name not in roles],
        categorical=options.categorical,
        targets=targets,
        every_row=options.budget is not None or options.cost is not None,
        on_note=note,
    )
    return table, feature_columns(table, targets, options)


def training_on(
    table: Table,
    targets: Sequence[str],
    features: Sequence[str],
    options: Options,
    note: OnNote,
    guess_orders: bool = False,
) -> tuple[Training, Options]:
    table, kept, options = with_rows_repeated(table, targets, features, options, note)
    examples = examples_from(with_orders(table, options), targets, options, note)
    return training_from(examples, kept, options, note, guess_orders), options


def feature_columns(table: Table, targets: Sequence[str], options: Options) -> list[str]:
    """The columns that may be tested, once every column that an option names is known to exist."""
    if not targets:
        raise RulewoodError(f"name the column to be learned with {spelt('target')}.")
    present = set(table.names or table.columns)
    for option in "features", "ignore", "categorical":
        for name in getattr(options, option):
            if name not in present:
                table.column(name, f"--{option} column")
    for option, named in (
        ("features", options.features),
        ("ignore", options.ignore),
        ("weight", [options.weight]),
        ("count", [options.count]),
    ):
        for name in set(targets) & set(named):
            raise RulewoodError(f"`{name}` is the target, so it cannot be in {spelt(option)}.")
    allowed = set(options.features or table.columns) - {*targets, *options.ignore}
    allowed -= {options.count} | ({options.weight} - set(options.features))
    return [name for name in table.columns if name in allowed]
