"""The decision tables that we export, whose cells are in the rule language."""

import re
from collections.abc import Sequence
from itertools import takewhile

from rulewood.convert.exports.decision_table import FIRST_MATCH
from rulewood.convert.imports.assembly import checked, picked
from rulewood.convert.imports.logic import both, first_match
from rulewood.convert.imports.tables.drawn import Body
from rulewood.convert.table_results import apparent_kind, quantities
from rulewood.errors import RulewoodError
from rulewood.reason.solver.claims import joined, negated
from rulewood.reason.solver.path import Path
from rulewood.reason.solver.space import space_of
from rulewood.text.parser import condition, formula, parse
from rulewood.text.printer import literal_text, name_text
from rulewood.tree.conditions import And
from rulewood.tree.declarations import Target
from rulewood.tree.nodes import If, Tree, walk
from rulewood.tree.schema import domain_kind
from rulewood.tree.values import is_long_code

_FIGURES = re.compile(
    r"(.*: )?(rows|sd|hits|weight|coverage|lift|mean|rmse|.* share|.* rate)|where_*"
)
_MOST_SHORTENED = 200  # rules, beyond which the proofs would take much longer than reading
_UNNAMED = re.compile(r"(line \d+(:\d+)?|rule \d+)?")
_DEFINITION = re.compile(r'(?:"(?:[^"\\]|\\.)*"|`[^`]*`|[^;])+')
_PLAIN_NUMBER = re.compile(r"-?\d[\d.]*(e[-+]?\d+)?")


def when_column(headings: Sequence[str]) -> int | None:
    """Where the conditions are, if this is one of our tables."""
    at = next((at for at, it in enumerate(headings) if it in ("when", FIRST_MATCH)), None)
    return at if at and headings[at - 1] == "rule" and headings[at + 1 :] else None


def own_tree(
    headings: Sequence[str], body: Body, at: int, target: str | Sequence[str] | None
) -> Tree:
    """A chain of the rows. Its features are declared only if the table does that."""
    outputs = [
        headings[at + 1],
        *takewhile(lambda it: not _FIGURES.fullmatch(it), headings[at + 2 :]),
    ]
    outputs = outputs if target is None else picked(target, headings[at + 1 :], "column")
    has_lets = headings[-1].rstrip("_") == "where" and headings[-1] not in outputs
    where = "".join(cells[-1] for _, cells in body) if has_lets else ""
    defined = [it.strip() for it in _DEFINITION.findall(where)]
    typing = [it for it in defined if re.match("target (?!=)", it)]
    stated = {it.name: it for it in parse("\n".join([*typing, "always 0"]), "the table").targets}
    defined = [it for it in defined if it not in typing]
    lets = [it if re.match("feature (?!=)", it) else f"let {it}" for it in defined]
    rules = [
        (number, cells) for number, cells in body if any(cells[: at + 2]) and cells[at] != "never"
    ]
    if headings[0] == "order":
        rules.sort(key=_order)
    whens = [
        cells[at].strip().removeprefix("no rule above applies").removeprefix(" and ")
        for _, cells in rules
    ]
    known = quantities([*whens, *defined])
    declared, columns = [], []
    for name in outputs:
        cells = [row[headings.index(name)] for _, row in rules]
        domain, results = _results(cells, known, stated.get(name) or stated.get(name.rstrip("_")))
        declared.append(f"target {name_text(name)}: {domain}")
        columns.append(results)
    lines = []
    for (number, cells), when, *results in zip(rules, whens, *columns, strict=True):
        if not cells[at].strip():
            raise RulewoodError(f"row {number} has no condition. Fill it in, or write `always`.")
        leaf = results[0] if len(results) == 1 else f"({', '.join(results)})"
        leaf += "" if _UNNAMED.fullmatch(cells[at - 1]) else f" as {literal_text(cells[at - 1])}"
        if when in ("", "always", "otherwise"):
            break
        lines.append(f"if {when} then {leaf}\nelse ")
    else:
        leaf = "missing" if len(outputs) == 1 else f"({', '.join(['missing'] * len(outputs))})"
    try:
        return checked(
            parse("\n".join([*declared, *lets, "".join(lines or ["always "]) + leaf]), "the table")
        )
    except RulewoodError:
        for (number, _), when in zip(rules, whens[: len(lines)], strict=False):
            try:
                condition(when)
            except RulewoodError as error:
                raise RulewoodError(f"row {number} cannot be imported:\n{error}") from None
        raise


def without_repeats(tree: Tree) -> Tree:
    """Conditions that stand on their own repeat what the rows above have already ruled out."""
    chain = [node for node in walk(tree) if isinstance(node, If)]
    if not 0 < len(chain) <= _MOST_SHORTENED:
        return tree
    space, arms = space_of(tree), []
    path = Path(space)
    for node in chain:
        parts = node.condition.operands if isinstance(node.condition, And) else [node.condition]
        kept = {at: space.claim(part) for at, part in enumerate(parts)}
        for at in list(kept):
            own = kept.pop(at)
            if path.allows(joined(True, [negated(own), *kept.values()])):
                kept[at] = own
        arms.append((both(parts[at] for at in sorted(kept)), node.then))
        path.assume(negated(joined(True, kept.values())))
    return Tree(first_match(arms, chain[-1].otherwise), tree.declarations)


def _order(row: tuple[int, Sequence[str]]) -> float:
    try:
        return float(row[1][0])
    except ValueError:
        raise RulewoodError(f"row {row[0]} has no number under `order`. Give it one.") from None


def _results(cells: Sequence[str], known: set[str], stated: Target | None) -> tuple[str, list[str]]:
    """A target's domain, and its cells as leaves. Classes stand in the table without quotes."""
    given = [cell for cell in dict.fromkeys(cells) if cell != "missing"]
    kind = domain_kind(stated.domain) if stated else apparent_kind(given, known)
    if kind == "boolean":
        return "boolean", list(cells)
    are_plain = all(_PLAIN_NUMBER.fullmatch(it) for it in given)
    if kind == "date" or (kind == "number" and are_plain and any(map(_is_long, given))):
        return f"{{{', '.join(given)}}}", list(cells)
    if kind == "number":
        return "number", [f"({it})" if it.startswith(("if ", "match ")) else it for it in cells]
    classes = stated.classes or () if stated else ()
    padded = {str(it).strip(): it for it in classes} | {str(it): it for it in classes}
    spelt = {it: it if it == '"missing"' else literal_text(padded.get(it, it)) for it in given}
    return f"{{{', '.join(spelt.values())}}}", [spelt.get(cell, cell) for cell in cells]


def _is_long(number: str) -> bool:
    return len(number) > 15 and is_long_code(formula(number))
