"""A row per rule, with its condition and figures: as CSV, a workbook or Markdown."""

import io
import re
from collections.abc import Container, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from rulewood.convert.figures import definitions, scores_of, tallies_of
from rulewood.convert.pictures.wording import amount, visible
from rulewood.convert.table_results import apparent_kind, plainly_spelt, quantities
from rulewood.notes import OnNote
from rulewood.reason.simplify.flat_rules import flat_conditions
from rulewood.run.rules import rules_of
from rulewood.table.forking import require_polars_threads
from rulewood.text.layout import percent, width
from rulewood.text.printer import (
    condition_writer,
    declaration_text,
    feature_names,
    formula_text,
    literal_text,
)
from rulewood.tree.conditions import Condition, all_of
from rulewood.tree.declarations import Target
from rulewood.tree.formulas import MISSING, Formula, Operand, Ref
from rulewood.tree.nodes import If, Match, Tree, walk
from rulewood.tree.parts import computed_in_rules, every_part
from rulewood.tree.schema import domain_kind, schema_of
from rulewood.tree.tallies import Tally
from rulewood.tree.values import Value
from rulewood.tree.walks import branch_conditions

if TYPE_CHECKING:
    import polars as pl

    from rulewood.run.scores import Score

FIRST_MATCH = "when (first match wins)"
_LONGEST_CELL = 32_000


class _Column(NamedTuple):
    """`form` is how Markdown shows the cells: as words, or as figures or percentages."""

    heading: str
    cells: Sequence[Any]
    form: str = "words"


def to_csv(tree: Tree, *, escape_formulas: bool = True, **options: Any) -> str:
    """Text that a spreadsheet would calculate gets an apostrophe before it."""
    from rulewood.table.formats.writing import write_delimited

    frame, stream = plainly_spelt(_sheet(tree, **options)), io.BytesIO()
    write_delimited([frame], stream, escape_formulas=escape_formulas)
    return stream.getvalue().decode()


def to_xlsx(tree: Tree, **options: Any) -> bytes:
    """A workbook of one sheet."""
    from rulewood.table.formats.workbook_writing import write_workbook

    write_workbook([_sheet(tree, **options)], stream := io.BytesIO())
    return stream.getvalue()


def to_markdown(tree: Tree, **options: Any) -> str:
    """A table that also lines up as plain text, and below it what its names stand for."""
    columns = []
    for heading, values, form in _columns(tree, **options):
        cells = [_markdown(heading, "words"), *(_markdown(value, form) for value in values)]
        room = max(3, min(max(map(width, cells)), 80))
        gaps = [(cell, " " * (room - width(cell))) for cell in cells]
        padded = [cell + gap if form == "words" else gap + cell for cell, gap in gaps]
        columns.append([padded[0], "-" * (room - 1) + "-:"[form != "words"], *padded[1:]])
    lines = [f"| {' | '.join(row)} |" for row in zip(*columns, strict=True)]
    if needed := _needed(tree):
        lines += ["", "where", "", *(f"    {visible(it)}" for it in needed)]
    return "\n".join(lines) + "\n"


_MARKUP = re.compile(r"[\\`*\[\]|~$&_](?!(?<=[^\W_]_)[^\W_])")  # but for a `_` within a word
_TAG = re.compile(r"<(?!=? )")


def _markdown(value: Any, form: str) -> str:
    if value is None:
        return ""
    if form != "words":
        return percent(value) if form == "percent" else amount(value)
    return _TAG.sub("&lt;", _MARKUP.sub(r"\\\g<0>", visible(_word(value))))


def _word(value: Value) -> str:
    return value if isinstance(value, str) else literal_text(value)


def _sheet(tree: Tree, **options: Any) -> "pl.DataFrame":
    import polars as pl

    require_polars_threads()

    def series(heading: str, cells: Sequence[Any]) -> pl.Series:
        types = {type(cell) for cell in cells if cell is not None}
        if types <= {int, float} and all(abs(cell or 0) < 2**53 for cell in cells):
            whole = all(float(cell or 0).is_integer() for cell in cells)
            return pl.Series(heading, cells, pl.Float64, strict=False).cast(
                pl.Int64 if whole else pl.Float64
            )
        return pl.Series(heading, [None if cell is None else _word(cell) for cell in cells])

    columns, named = _columns(tree, **options), dict[str, Sequence[Any]]()
    needed = _needed(tree)
    if text := "; ".join([*_misleading_targets(tree, columns, needed), *needed]):
        pieces = [text[at : at + _LONGEST_CELL] for at in range(0, len(text), _LONGEST_CELL)]
        columns.append(_Column("where", pieces))
    height = max(len(column.cells) for column in columns)
    for heading, cells, _ in columns:
        while heading in named:
            heading += "_"
        named[heading] = [*cells, *[None] * (height - len(cells))]
    return pl.DataFrame([series(heading, cells) for heading, cells in named.items()])


def _columns(
    tree: Tree,
    *,
    first_match: bool = False,
    data: Any = None,
    on_note: OnNote | None = None,
    **scoring: Any,
) -> list[_Column]:
    scores = scores_of(tree, data, on_note, **scoring)
    rules, targets, features = rules_of(tree), schema_of(tree).targets, feature_names(tree)
    columns = [_Column("rule", [rule.label for rule in rules])]
    if first_match:  # the numbers bring a sorted sheet back into order
        columns.insert(0, _Column("order", [rule.number for rule in rules], "figure"))
        columns.append(_Column(FIRST_MATCH, own_tests(tree)))
    else:
        columns.append(_Column("when", list(_whens(tree))))
    for at, target in enumerate(targets):
        heading = target.name if tree.targets or len(targets) > 1 else "decision"
        columns.append(_Column(heading, _cells([rule.leaf.values[at] for rule in rules], features)))
    tallies, counted = tallies_of(tree, ()), schema_of(tree).counted
    for at, target in enumerate(counted[: len(scores) or None]):
        figures = (
            _scored(scores[at])
            if scores
            else _counted(target, [t[at] if t else None for t in tallies])
        )
        prefix = f"{target.name}: " if len(counted) > 1 else ""
        kept = [column for column in figures if any(cell is not None for cell in column.cells)]
        columns += [column._replace(heading=prefix + column.heading) for column in kept]
    return columns


def _needed(tree: Tree) -> list[str]:
    """The declarations without which the table could not stand apart from the rule file."""
    needed = [*(tree.features if _needs_types(tree) else ()), *definitions(tree)]
    return [declaration_text(it, feature_names(tree)).removeprefix("let ") for it in needed]


def _misleading_targets(
    tree: Tree, columns: Sequence[_Column], needed: Sequence[str]
) -> Iterator[str]:
    """The declarations of those whose cells look like another type, as the class "1-2" does."""
    at = next(at for at, it in enumerate(columns) if it.heading in ("when", FIRST_MATCH))
    whens = columns[at].cells
    live = [row for row, when in enumerate(whens) if when != "never"]
    known = quantities([*whens, *needed])
    for target, column in zip(schema_of(tree).targets, columns[at + 1 :], strict=False):
        words = [_word(column.cells[row]) for row in live]
        kind = domain_kind(target.domain)
        is_padded = any(word != word.strip() for word in words)  # a reader of CSV trims those
        if set(words) - {"missing"} and (is_padded or apparent_kind(words, known) != kind):
            yield declaration_text(Target(column.heading, target.classes), ())


def _needs_types(tree: Tree) -> bool:
    """Whether a condition can be misread without the features' declarations: by the order of a
    set, or a name that is no number and is not tested against a literal."""
    schema, parts = schema_of(tree), [*every_part(*tree.lets), *computed_in_rules(tree)]
    names = {part.name for part in parts if isinstance(part, Ref)}
    return any(
        schema.order_of(name) or (name in names and it.kind != "number")
        for name, it in schema.inputs.items()
    )


def _cells(decisions: Sequence[Formula], features: Container[str]) -> list[Value]:
    """Formulas and `missing` are spelt as in the rules, and so is a class of that name."""
    spelt = {"missing"} if MISSING in decisions else set()
    return [
        formula_text(it, features) if isinstance(it, Operand) or it in spelt else it
        for it in decisions
    ]


def _whens(tree: Tree) -> Iterator[str]:
    """Each rule's condition. One that is too long for a cell leans on the rows above instead."""
    write = condition_writer(feature_names(tree))
    for when, passed in zip(flat_conditions(tree), _true_on_the_way(tree), strict=True):
        if isinstance(when, bool):
            yield "always" if when else "never"
        elif len(text := write(when)) <= _LONGEST_CELL:
            yield text
        else:
            own = [f"({write(condition)})" for condition in passed]
            yield min(text, " and ".join(["no rule above applies", *own]), key=len)


def own_tests(tree: Tree) -> list[str]:
    """The tests that each rule's rows pass. Read in order, the first that is true decides."""
    write = condition_writer(feature_names(tree))
    return [write(all_of(it)) if it else "otherwise" for it in _true_on_the_way(tree)]


def _true_on_the_way(tree: Tree) -> Iterator[tuple[Condition, ...]]:
    waiting: list[tuple[Condition, ...]] = [()]
    for node in walk(tree.root):
        passed = waiting.pop()
        if isinstance(node, If | Match):
            waiting += [passed, *((*passed, test) for test in reversed(branch_conditions(node)))]
        else:
            yield passed


def _counted(target: Target, tallies: Sequence[Tally | None]) -> Iterator[_Column]:
    yield _Column("rows", [tally and tally.weight for tally in tallies], "figure")
    yield _Column("sd", [tally and tally.sd for tally in tallies], "figure")
    for label in target.classes or ():
        shares = [t.classes.get(label, 0) / t.weight if t and t.weight else None for t in tallies]
        yield _Column(f"{_word(label)} share", shares, "percent")


def _scored(score: "Score") -> Iterator[_Column]:
    def column(figure: str, form: str) -> _Column:
        return _Column(figure, [getattr(group, figure) for group in score.rules], form)

    yield column("hits", "figure")
    if score.weight != score.rows:
        yield column("weight", "figure")
    yield column("coverage", "percent")
    if 0 < score.labelled < score.rows:
        yield column("labelled", "figure")._replace(heading="with outcome")
    for label in (score.rates or ()) if score.positive is None else (score.positive,):
        rates = [group.rates and group.rates[label] for group in score.rules]
        yield _Column(f"{_word(label)} rate", rates, "percent")
    yield from (column(figure, "figure") for figure in ("lift", "mean", "rmse"))
