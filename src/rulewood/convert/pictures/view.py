"""What every picture shows: the boxes of the rules and their sub-decisions, and remarks."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from attrs import evolve, frozen

from rulewood.convert.figures import definitions, positive_of, scores_of, tallies_of
from rulewood.convert.pictures.boxes import Box, Builder, Tallies
from rulewood.convert.pictures.wording import (
    path_text,
    visible,
)
from rulewood.errors import RulewoodError, counted
from rulewood.notes import OnNote
from rulewood.run.one import clean_row, reach_one
from rulewood.text.printer import (
    block_of,
    declaration_text,
    feature_names,
    literal_text,
    name_text,
)
from rulewood.tree.declarations import Let
from rulewood.tree.index import Index, index_of
from rulewood.tree.lowering.interpreter import values_of
from rulewood.tree.nodes import Leaf, Tree
from rulewood.tree.schema import schema_of
from rulewood.tree.tallies import Tally
from rulewood.tree.values import Value
from rulewood.tree.walks import with_leaves

if TYPE_CHECKING:
    from rulewood.run.scores import Score

_PART = 4  # of the room, for each sub-decision that is drawn; any others are written out


@frozen
class View:
    """Boxes in text order. `remarks` must be shown: they explain folds, `let`s and the path.

    `parts` are the sub-decisions that are drawn as trees of their own.
    """

    title: str
    boxes: list[Box]
    remarks: list[str]
    legend: list[tuple[str, str]]  # each class, and its colour
    leaves: int
    scores: "tuple[Score, ...]" = ()
    parts: "Sequence[View]" = ()

    @property
    def all_boxes(self) -> list[Box]:
        """Its own boxes, then those of its parts."""
        return [box for view in (self, *self.parts) for box in view.boxes]


def view_of(
    tree: Tree,
    room: int,
    outline: bool = True,
    *,
    depth: int | None = None,
    row: Mapping[str, Any] | None = None,
    data: Any = None,
    target: str | Sequence[str] | None = None,
    positive: Any = None,
    weight: str | None = None,
    columns: Sequence[str] | None = None,
    title: str | None = None,
    on_note: OnNote | None = None,
) -> View:
    """The tree folded at `depth`, or else as deep as leaves at most `room` ends.

    Unless it is for an `outline`, splits get their rows but no other figures.
    """
    if depth is not None and (
        isinstance(depth, bool) or not hasattr(depth, "__index__") or depth < 0
    ):
        raise RulewoodError(f"`depth` cannot be {depth!r}; give a whole number, 0 or more.")
    scoring = {"target": target, "weight": weight, "columns": columns}
    scoring |= {} if data is None else {"positive": positive}
    scores = scores_of(tree, data, on_note, advise=False, **scoring)
    schema, features = schema_of(tree), feature_names(tree)
    builder = Builder(tree, index_of(tree), _sized(tree, scores), bool(scores))
    positive = positive_of(tree, scores, builder.whole, positive)
    builder.paint(schema.targets[0].classes or (), _outcomes(tree, scores), positive)
    values = None if row is None else clean_row(tree, row)
    if row is not None:
        builder.follow(reach_one(tree, row))
    named = ", ".join(each.name for each in schema.targets) if tree.targets else "decision"
    view = _view(builder, named if title is None else str(title), room, depth, outline)
    defined = definitions(tree)
    blocks = [it for it in defined if isinstance(it, Let) and block_of(it)][: room // _PART]
    parts = [_part(tree, let, room // len(blocks), depth, values) for let in blocks]
    drawn = {let.name for let in blocks}
    remarks = [declaration_text(it, features) for it in defined if it.name not in drawn]
    if tree.outcome and builder.overall and not scores:
        remarks.append(f"The shares are of the outcome {name_text(tree.outcome.name)}.")
    elif not scores and any(each.weights for each in tree.targets):
        remarks.append("Rows and shares are true ones; the decisions follow the class weights.")
    remarks += view.remarks
    if values is not None:
        remarks.append(f"Highlighted: {path_text(builder.passed(), values)}")
    return evolve(view, remarks=list(map(visible, remarks)), scores=scores, parts=parts)


def _view(builder: Builder, title: str, room: int, depth: int | None, outline: bool) -> View:
    """The boxes, with a remark on any folds."""
    limit, size = builder.depth_for(room) if depth is None else depth, len(builder.at_leaves)
    boxes, remarks = (
        builder.boxes(limit, room if depth is None else len(builder.nodes), outline),
        [],
    )
    if folds := sum(box.kind == "fold" for box in boxes):
        hidden = size - sum(box.kind == "leaf" for box in boxes)
        remarks.append(
            f"Folded at depth {limit}: {hidden:,} of {counted(size, 'leaf', 'leaves')} "
            f"are in {counted(folds, 'fold')}. A greater --depth shows more."
        )
    legend = [(literal_text(label), colour) for label, colour in builder.palette.items()]
    return View(visible(title), boxes, remarks, legend, size)


def _sized(tree: Tree, scores: "tuple[Score, ...]") -> list[Tallies]:
    tallies = tallies_of(tree, scores)
    if scores:
        return [(Tally(it.weight), *t) for it, t in zip(scores[0].rules, tallies, strict=True)]
    return [(Tally(t[0].weight), *t) if t else () for t in tallies]


def _outcomes(tree: Tree, scores: "tuple[Score, ...]") -> list[Value]:
    scored = [label for score in scores[:1] for label in score.rates or ()]
    return scored or list(schema_of(tree).counted[0].classes or ())


def _part(
    tree: Tree, let: Let, room: int, depth: int | None, values: Mapping[str, Any] | None
) -> View:
    """A sub-decision."""
    root: Any = block_of(let)
    index = Index(root)
    builder = Builder(tree, index, [()] * len(index.leaves), False)
    if values is not None:
        numbered = with_leaves(root, [Leaf(at) for at in range(len(index.leaves))])
        reached: Any = values_of(tree, [numbered], values)[0]
        builder.follow(int(reached))
    return _view(builder, f"let {name_text(let.name)}", max(room, _PART * 3), depth, False)
