"""A tree as one SQL expression, or as a `SELECT`."""

from collections.abc import Sequence
from typing import Any

from rulewood.convert.exports.outputs import Output, decisions, extras
from rulewood.convert.exports.plan import Plan
from rulewood.convert.exports.sql.bindings import Bindings, Lengths
from rulewood.convert.exports.sql.case import cases
from rulewood.convert.exports.sql.dialects.base import Dialect, Stages
from rulewood.convert.exports.sql.dialects.names import dialect_named
from rulewood.errors import RulewoodError
from rulewood.notes import Note, OnNote, notifier
from rulewood.tree.nodes import Tree

_NAMED = Lengths(400, 30)  # which reads as a list of steps
_WRITTEN_OUT = [Lengths(400, 400), Lengths(4000, 4000), Lengths(20_000, 20_000)]
_STEPS = (
    "/* Each named step is worked out once, and the result is made from them.\n"
    "   Margins such as 1e-15 make float64 decide as exact decimals do. */\n"
)


def to_sql(
    tree: Tree,
    *,
    dialect: str = "duckdb",
    target: str | None = None,
    rule: bool = False,
    share: Any = None,
    table: str | None = None,
    on_note: OnNote | None = None,
) -> str:
    """One expression: the decision, the `rule`'s name, or a class's `share`.

    With `table`, a `SELECT` of that table's columns, then the decision and whatever is asked for.
    """
    speaker = dialect_named(dialect)
    outputs = extras(tree, target, rule, share)
    if table is not None or not outputs:
        outputs = [*decisions(tree, target, as_text=True), *outputs]
    if table is None and len(outputs) > 1:
        choice = "`--rule` or `--share`" if rule else "a target with `--target NAME` (`target=`)"
        raise RulewoodError(
            f"one SQL expression gives one value. Choose {choice}, "
            "or get them all in a SELECT with `--table NAME` (`table=`)."
        )
    if table is not None and not (isinstance(table, str) and all(table.split("."))):
        raise RulewoodError(f"`table` cannot be {table!r}. Give a name such as risk.applications.")
    plan = Plan(tree)
    aliases = [output.name for output in outputs if table]
    speaker.require_columns(list(plan.inputs.values()), aliases)
    sql = _written(plan, outputs, speaker, table)
    if speaker.tested:
        return f"{sql}\n"
    warning = f"the {speaker.name} dialect is untested: compare its answers with `rulewood predict`"
    notifier(on_note)(Note("untested-dialect", warning, important=True))
    return f"/* Note: {warning}. */\n{sql}\n"


def _written(plan: Plan, outputs: Sequence[Output], dialect: Dialect, table: str | None) -> str:
    """Without names if all is short; else with as many as the database can take."""
    plain = _WRITTEN_OUT[not dialect.tested]  # names take the less common parts of a dialect
    for attempt, lengths in enumerate([plain, _NAMED, *_WRITTEN_OUT]):
        bindings = Bindings(dialect, plan.inputs, lengths)
        bodies, holder = cases(plan, outputs, dialect, bindings), bindings.holder
        groups = [[body] for body in bodies] if dialect.names_values else [bodies]
        found = [bindings.resolved(group) for group in groups]
        may_name = attempt > 0 and (dialect.names_values or table)
        if any(stages and not (may_name and dialect.can_bind(stages)) for stages, _ in found):
            continue
        about = _STEPS * any(stages for stages, _ in found)
        if not dialect.names_values:
            return about + _select(found[0][1], outputs, table, found[0][0], holder, dialect)
        columns = [
            dialect.whole(dialect.bound(stages, body, holder, it.type) if stages else body, holder)
            for (stages, (body,)), it in zip(found, outputs, strict=True)
        ]
        return about + _select(columns, outputs, table, [], holder, dialect)
    remedy = "Compute some as columns and declare them as features, or export to python."
    if not dialect.names_values and not table:
        remedy = "Get a whole SELECT, which works each out once, with `--table NAME` (`table=`)."
    raise RulewoodError(f"the formulas are too long for one expression in {dialect.name}. {remedy}")


def _select(
    columns: Sequence[str],
    outputs: Sequence[Output],
    table: str | None,
    stages: Stages,
    holder: str,
    dialect: Dialect,
) -> str:
    if table is None:
        return columns[0]
    names = [dialect.identifier(output.name) for output in outputs]
    listed = ",\n".join(f"{sql} AS {name}" for sql, name in zip(columns, names, strict=True))
    source = ".".join(map(dialect.identifier, table.split(".")))
    return dialect.select(listed, source, stages, holder)
