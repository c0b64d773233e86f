"""A DMN decision table, as a tree for each output."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import islice
from typing import Any
from xml.etree.ElementTree import Element

from rulewood.convert.imports.assembly import Definitions, is_computed
from rulewood.convert.imports.dmn.document import text_of
from rulewood.convert.imports.dmn.feel import Feel
from rulewood.convert.imports.logic import Logic, absent, both, either, first_match, untrue
from rulewood.convert.imports.tables.cells import items_of
from rulewood.convert.imports.tables.coverage import Coverage, such_as
from rulewood.convert.imports.tables.hit_policies import Row, collected, first_hit
from rulewood.errors import RulewoodError
from rulewood.notes import Note, OnNote
from rulewood.tree.conditions import Compare, In
from rulewood.tree.declarations import Choice, Text
from rulewood.tree.formulas import MISSING, Formula
from rulewood.tree.nodes import Leaf, Node
from rulewood.tree.values import value_key

_MOST_CLASHES = 10_000


def table_trees(
    table: Element, name: str, feel: Feel, definitions: Definitions, notify: OnNote
) -> list[Node]:
    """What the decision of this name gives for each of the table's outputs."""
    policy, how = table.get("hitPolicy", "UNIQUE").upper(), table.get("aggregation", "").lower()
    inputs, outputs = table.findall("input"), table.findall("output")
    is_total = policy == "COLLECT" and how in ("sum", "count", "min", "max") and len(outputs) == 1
    if not is_total and policy not in ("UNIQUE", "ANY", "FIRST", "PRIORITY"):
        raise RulewoodError(f"the hit policy {policy} returns a list, and rules give one decision")
    if not outputs:
        raise RulewoodError("its table has no output")
    value = cache(lambda text: feel.value(text) if text not in ("", "-") else MISSING)
    subjects = [quoting(feel.value, text_of(it.find("inputExpression"))) for it in inputs]
    readers = [*(cache(partial(feel.test, subject=it)) for it in subjects), *[value] * len(outputs)]
    rows = [_row(at, it, readers, len(inputs)) for at, it in enumerate(table.findall("rule"), 1)]
    defaults = [quoting(value, text_of(it.find("defaultOutputEntry"))) for it in outputs]
    barred = either(
        outside(subject, text_of(column.find("inputValues")), feel, definitions)
        for subject, column in zip(subjects, inputs, strict=True)
    )
    if is_total:
        trees = [collected(rows, how, defaults[0], name, definitions)]
    elif policy == "PRIORITY":
        trees = first_hit(_by_priority(rows, outputs, value), defaults)
    else:
        clashes = {} if policy == "FIRST" else _clashes(rows, policy, name, definitions, notify)
        trees = first_hit(rows, defaults, clashes)
    return [first_match([(barred, Leaf(MISSING))], tree) for tree in trees]


def outside(subject: Formula, allowed: str, feel: Feel, definitions: Definitions) -> Logic:
    """Where a value is not among those allowed. An input's list of texts becomes its domain."""
    test = quoting(partial(feel.test, subject=subject), allowed)
    if isinstance(test, In) or (isinstance(test, Compare) and test.op == "=="):
        listed = Choice(test.values if isinstance(test, In) else [test.value])
        if definitions.domains.get(test.feature) in (Text(), listed) and not getattr(
            test, "negated", False
        ):
            definitions.domains[test.feature] = listed
            return False
    if test is True:
        return False
    if allowed.startswith("not") or "?" in allowed or "null" in allowed:
        return both([absent(subject, negated=True), untrue(test)])
    return both([absent(subject, negated=True), feel.test(f"not({allowed})", subject)])


def quoting(read: Callable[[str], Any], text: str, place: str = "") -> Any:
    """Read an expression. A refusal shows it."""
    try:
        return read(text)
    except RulewoodError as error:
        raise RulewoodError(f"{place}`{text:.80}`: {error}") from None


def _row(number: int, rule: Element, readers: Sequence[Callable[[str], Any]], inputs: int) -> Row:
    entries = [*rule.findall("inputEntry"), *rule.findall("outputEntry")]
    if len(entries) != len(readers):
        raise RulewoodError(f"rule {number} has {len(entries)} entries for {len(readers)} columns")
    place = f"rule {number}, "
    cells = [quoting(read, text_of(it), place) for read, it in zip(readers, entries, strict=True)]
    remark = (rule.findtext("description") or text_of(rule.find("annotationEntry"))).strip()
    return Row(number, cells[:inputs], cells[inputs:], remark=remark)


def _by_priority(
    rows: Sequence[Row], outputs: Sequence[Element], value: Callable[[str], Formula]
) -> list[Row]:
    orders = {
        at: [value_key(quoting(value, item)) for item in items_of(text)]
        for at, output in enumerate(outputs)
        if (text := text_of(output.find("outputValues")))
    }
    if not orders:
        raise RulewoodError("the hit policy PRIORITY needs a list of output values")

    def ranks(row: Row) -> list[int]:
        if any(value_key(row.results[at]) not in order for at, order in orders.items()):
            raise RulewoodError(f"rule {row.number} gives none of the listed output values")
        return [order.index(value_key(row.results[at])) for at, order in orders.items()]

    return sorted(rows, key=ranks)


def _clashes(
    rows: Sequence[Row], policy: str, name: str, definitions: Definitions, notify: OnNote
) -> dict[int, list[int]]:
    """For each row, the later ones that must not match with it, but can."""
    coverage = Coverage(rows, definitions)
    pairs = list(islice(coverage.overlaps(differing=policy == "ANY"), _MOST_CLASHES + 1))
    clashes = defaultdict(list)
    for one, other in pairs:
        clashes[one].append(other)
        results = (*rows[one].results, *rows[other].results)
        if len(pairs) > _MOST_CLASHES or (policy == "ANY" and any(map(is_computed, results))):
            raise RulewoodError(
                f"rules {rows[one].number} and {rows[other].number} overlap, which the hit policy "
                f"{policy} may not allow. If the first should win, make it FIRST"
            )
    if pairs:
        example, (one, other) = coverage.example(*pairs[0]), pairs[0]
        more = f", as do {len(pairs) - 1:,} more pairs" if pairs[1:] else ""
        said = (
            f"rules {rows[one].number} and {rows[other].number} of `{name}` overlap on inputs"
            f"{such_as(example)}{more}. That breaks the hit policy {policy}, "
            "so they get `missing`"
        )
        notify(Note("overlap", said, important=True, details=example))
    return clashes
