"""A question as one pass over an engine's table, and its few rows as tallies.

Rows are first grouped by their texts too, so that a text is judged once for each such part.
"""

from collections.abc import Callable, Sequence
from math import isinf
from typing import Any, assert_never

import numpy as np
from attrs import evolve

from rulewood.convert.engines.faults import Fault, faults_of, inputs_of, number_fault, well_typed
from rulewood.convert.engines.query import Query, Result
from rulewood.convert.engines.relations import Relation
from rulewood.errors import RulewoodError
from rulewood.run.cells import objector, plain
from rulewood.run.rule_parts import part_of
from rulewood.run.tallying.in_memory import require_columns
from rulewood.run.tallying.questions import (
    MARGIN,
    Decided,
    Held,
    Key,
    Moved,
    Number,
    Question,
    Reached,
    numbers_part,
)
from rulewood.run.tallying.tallies import Coded, Spread, Tallies, added, coded, merged
from rulewood.table.columns import Table
from rulewood.table.frames.from_any import column_of
from rulewood.tree.nodes import Leaf, Tree, leaves
from rulewood.tree.schema import Input
from rulewood.tree.values import literal
from rulewood.tree.walks import with_leaves

MOST_CELLS = 1_000_000


def engine_tallies(relation: Relation, question: Question) -> Tallies:
    """The answer that the same rows would give in memory."""
    names = tuple(relation.types)
    require_columns(names, question)
    held = [it.name for it in question.keys if isinstance(it, Held) and it.name in names]
    relation, texts, faults = _checked(relation, question, held)
    query = Query()
    value = query.parts.value
    lacking = f"({' AND '.join(map(relation.is_missing, question.only_with)) or '1 = 0'})"
    keys = [query.key(_key(relation, key)) for key in question.keys]
    skipped = query.key(lacking) if question.only_with or not keys else None  # a key costs time
    weight, count = "1e0", query.total("COUNT", "*")
    sums = [count, count]
    if question.weight is not None:
        weight = value(relation.dialect.widened(relation.quoted(question.weight)))
        sums = [query.total("SUM", it) for it in (weight, f"{weight} * {weight}")]
    spreads = [_spread(query, _number(relation, it), weight) for it in question.numbers]
    flags = []
    for flag in question.flags:
        leaf = value(_key(relation, Reached(question.trees[0])))
        within = f"{leaf} BETWEEN {flag.leaves[0]} AND {flag.leaves[-1]}"
        marked = f"CASE WHEN {within} AND {value(relation.sql(flag.test))} = 1 THEN"
        flags += [query.total("SUM", f"{marked} {it} ELSE 0 END") for it in ("1", weight)]
    for refuse in _run_checking(query, relation, texts, faults, skipped and lacking):
        refuse()

    def floats(result: Result) -> Any:
        return np.array([it or 0 for it in result()], float)

    rows = np.array(count(), np.int64)
    kept = ~np.array(skipped(), bool) if skipped else np.ones(len(rows), bool)
    found = {key: _coded(result()) for key, result in zip(question.keys, keys, strict=True)}
    tallies = Tallies(
        {key: merged(key, it) for key, it in found.items()},
        rows,
        floats(sums[0]),
        floats(sums[1]),
        {key: it(floats(sums[0])) for key, it in zip(question.numbers, spreads, strict=True)},
        np.array(list(map(floats, flags))).T.reshape(len(rows), len(question.flags), 2),
        names,
        int(rows[~kept].sum()),
    ).take(kept)
    _vet(relation, question, tallies)
    return added([tallies])


def _checked(
    relation: Relation, question: Question, held: list[str]
) -> tuple[Relation, list[Input], list[Fault]]:
    """The table with columns of the right types, the texts to judge, and the others' faults."""
    inputs = [it for tree in question.trees for it in inputs_of(relation, tree)]
    inputs += [it for it in question.checked if it.name in relation.types]
    numbers = {it.name: False for it in question.numbers if it.name in relation.types}
    numbers |= {} if question.weight is None else {question.weight: True}
    others = [*(Input(it, "number") for it in numbers), *(Input(it, None) for it in held)]
    relation = well_typed(well_typed(relation, inputs), others)
    texts = [it for it in inputs if it.kind == "text" and it.listed]
    faults = [fault for it in inputs if it not in texts for fault in faults_of(relation, it)]
    return relation, texts, [*faults, *(number_fault(relation, *it) for it in numbers.items())]


def _run_checking(
    query: Query, relation: Relation, texts: list[Input], faults: list[Fault], lacking: str | None
) -> list[Callable[[], None]]:
    """Run the query. Each function that comes back refuses one kind of fault, if it was found."""
    parts, found = query.parts, []  # a fault, with the SQL of a part's value and its faulty rows
    for fault in faults:
        faulty = parts.value(_unless(lacking, fault.condition))
        least = f"MIN(CASE WHEN {faulty} THEN {parts.value(relation.value(fault.name))} END)"
        count = f"COUNT(CASE WHEN {faulty} THEN 1 END)"
        found.append((fault, parts.aggregate(least), parts.aggregate(count)))
    renamed = [evolve(it, name=parts.key(relation.value(it.name))) for it in texts]
    rows, skipped = parts.aggregate("COUNT(*)"), lacking and parts.key(lacking)
    grouped = parts.of(relation)
    for own, expected in zip(renamed, texts, strict=True):
        for fault in faults_of(grouped, own):
            count = f"CASE WHEN {_unless(skipped, fault.condition)} THEN {rows} ELSE 0 END"
            named = fault._replace(name=expected.name, objection=objector(expected))
            found.append((named, own.name, count))
    refusals = [_refusal(query, relation, *it) for it in found]
    query.run(grouped, MOST_CELLS + 1)
    return refusals


def _unless(excuse: str | None, condition: str) -> str:
    return f"(NOT {excuse} AND ({condition}))" if excuse else f"({condition})"


def _key(relation: Relation, key: Key) -> str:
    match key:
        case Reached(tree):
            numbered = list(map(Leaf, range(len(leaves(tree)))))
            return relation.sql(part_of(tree, with_leaves(tree.root, numbered)))
        case Held(name):
            return relation.value(name) if name in relation.types else relation.dialect.null("text")
        case Decided():
            return f"CASE WHEN {_decided(relation, key)} IS NOT NULL THEN 0 END"
        case Moved():
            old, new = (_numbers(relation, it) for it in (key.old, key.new))
            size = f"{MARGIN} * (ABS({old}) + ABS({new}))"
            margin = f"CASE WHEN {old} % 1 = 0 AND {new} % 1 = 0 THEN 0 ELSE {size} END"
            apart = f"ABS({old} - {new}) > {relation.dialect.double(key.distance)} + {margin}"
            return f"COALESCE({apart}, ({old} IS NULL) <> ({new} IS NULL))"
        case _:
            assert_never(key)


def _numbers(relation: Relation, tree: Tree) -> str:
    return relation.dialect.cast(relation.sql(tree), "float64")


def _decided(relation: Relation, key: Decided) -> str:
    require_rules(relation, key.missing)
    return _numbers(relation, numbers_part(key.tree, key.position))


def require_rules(relation: Relation, missing: str) -> None:
    """Refuse to blend."""
    if missing != "rules":
        raise RulewoodError(
            f'missing="blend" has no SQL, so it cannot run in {relation.label}. '
            "Leave it out, or fetch the rows first."
        )


def _number(relation: Relation, number: Number) -> str:
    if number.name not in relation.types:
        return relation.dialect.null("float64")
    widened = relation.dialect.widened(relation.quoted(number.name))
    value = f"CASE WHEN ABS({widened}) <= 1.7976931348623157e308 THEN {widened} END"
    return value if number.decided is None else f"({_decided(relation, number.decided)} - {value})"


def _spread(query: Query, sql: str, weight: str) -> Callable[[Any], Spread]:
    """Covariances give a weighted variance in one pass, without subtracting two large squares.

    They do so within each part, and again between the parts' means.
    """
    absent, x = query.key(f"({sql} IS NULL)"), query.parts.value(sql)
    results = [query.total("SUM", f"{weight} * {it}") for it in (x, f"ABS({x})")]
    results += [query.total(it, x) for it in ("MIN", "MAX")]
    weighted = f"{weight} * {x}", weight
    total, whole = (query.parts.aggregate(f"SUM({it})") for it in weighted)
    both, lone = (query.parts.aggregate(f"COUNT(*) * COVAR_POP({it}, {x})") for it in weighted)
    mean = f"{total} / NULLIF({whole}, 0)"
    inner, mean, total, whole = map(
        query.cells.value, [f"{both} - {mean} * {lone}", mean, total, whole]
    )
    results.append(query.over_parts(f"SUM({inner})"))
    results += [
        query.over_parts(f"COUNT({mean}) * COVAR_POP({it}, {mean})") for it in (total, whole)
    ]

    def spread(weights: Any) -> Spread:
        found = np.nan_to_num(np.array([result() for result in results], float))
        total, size, least, most, within, both, lone = found
        weights = np.where(weights > 0, weights, 1)
        mean = np.clip(total / weights, least, most)
        variance = np.maximum(within + (both - mean * lone), 0) / weights * (least < most)
        return Spread(~np.array(absent(), bool), mean, np.sqrt(variance), size / weights)

    return spread


def _refusal(
    query: Query, relation: Relation, fault: Fault, value: str, rows: str
) -> Callable[[], None]:
    value, rows = query.cells.value(value), query.cells.value(rows)
    if not fault.certain:
        doubts = query.over_parts(relation.distinct.format(value, f"{rows} > 0"))
        return lambda: fault.refuse(relation, sorted({x for it in doubts() for x in it or ()}))
    counts = query.over_parts(f"SUM({rows})")
    least = query.over_parts(f"MIN(CASE WHEN {rows} > 0 THEN {value} END)")

    def refuse() -> None:
        values = [it for it, rows in zip(least(), counts(), strict=True) if rows]
        fault.refuse(relation, sorted(values, key=str), sum(counts()))

    return refuse


def _coded(values: Sequence[Any]) -> Coded:
    found = coded(values)
    plains = map(plain, found.levels)
    fewer = coded([literal(it) if isinstance(it, float) and not isinf(it) else it for it in plains])
    return Coded(fewer.levels, fewer.codes.take(found.codes))


def _vet(relation: Relation, question: Question, tallies: Tallies) -> None:
    """Show each key's distinct values to the checks that a table in memory would get."""
    for key, found in tallies.keys.items():
        if isinstance(key, Held) and key.name in relation.types:
            key.vet(values := found.present())
            if key.merged is None:
                column = column_of(key.name, values)
                table = Table({key.name: column}, len(values), tallies.names)
                try:
                    question.vet(evolve(table, place=lambda _: f"a row of {relation.label}"))
                except RulewoodError as error:  # its count is of values, not of rows
                    raise RulewoodError(str(error).partition(" The column has ")[0]) from None
    if len(tallies.rows) >= MOST_CELLS:
        raise RulewoodError(
            f"{relation.label} has over {MOST_CELLS:,} combinations of group, rule and outcome, "
            "which is the limit. Take a shorter span of time, or a column with fewer values."
        )
