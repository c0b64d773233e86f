"""The boxes of one tree: their words, figures and colours, the folds and one row's path."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import Literal

from attrs import define, field

from rulewood.convert.pictures import colours
from rulewood.convert.pictures.wording import (
    amount,
    shares_of,
    shares_text,
    size_text,
    spread_text,
    visible,
)
from rulewood.errors import counted
from rulewood.text.printer import (
    condition_text,
    feature_names,
    formula_text,
    literal_text,
    name_text,
)
from rulewood.tree.conditions import one_of
from rulewood.tree.formulas import Operand
from rulewood.tree.index import Index
from rulewood.tree.nodes import End, Hole, If, Leaf, Match, Node, Tree
from rulewood.tree.schema import schema_of
from rulewood.tree.tallies import Tally, total
from rulewood.tree.values import Value

Tallies = tuple[Tally, ...]  # of all rows, then for each target of those with an outcome


@define(eq=False)
class Box:
    """A split, a leaf, or a fold that stands for several leaves.

    A graph joins it to its `parent` by an `edge`. An outline gives it a line that starts with
    `heading`, at `level`, unless it is `chained`: an `else if`, whose branches join the list.
    """

    kind: Literal["split", "leaf", "fold"]
    title: str
    parent: int = -1
    edge: str = ""
    heading: str = ""
    level: int = 0
    chained: bool = False
    name: str | None = None
    colour: str = colours.NEUTRAL
    size: str = ""
    figures: list[str] = field(factory=list)
    bar: list[tuple[str, float]] = field(factory=list)  # colours and their shares
    weight: float | None = None
    on_path: bool = False

    def stripes(self, length: int) -> list[tuple[str, int]]:
        """The bar in whole units that add up to a length."""
        stops = [round(length * end) for end in accumulate((s for _, s in self.bar), initial=0.0)]
        spans = zip(self.bar, pairwise(stops), strict=True)
        return [(colour, end - start) for (colour, _), (start, end) in spans if end > start]


class Builder:
    """Makes the boxes of the rules, or of one sub-decision. Nodes are numbered in text order."""

    def __init__(self, tree: Tree, index: Index, at_leaves: list[Tallies], scored: bool) -> None:
        self.tree, self.index, self.scored = tree, index, scored
        self.nodes, self.parents = index.nodes, index.parents
        self.below, self.depths = index.children, index.depths
        self.features, self.at_leaves, self.overall = (
            feature_names(tree),
            at_leaves,
            _total(at_leaves),
        )
        self.whole = next(iter(self.overall[1:]), None)  # the first target's tally
        self.path = set[int]()
        self.order: dict[Value, int] = {}
        self.positive: Value | None = None
        self.palette: dict[Value, str] = {}
        self.scale: tuple[float, float] = 0, 0

    def paint(
        self, classes: Sequence[Value], outcomes: Sequence[Value], positive: Value | None
    ) -> None:
        """Give each class and outcome a colour. Without classes, numbers go on a scale."""
        self.palette, self.positive = colours.palette([*classes, *outcomes], positive), positive
        later = [it for target in schema_of(self.tree).counted for it in target.classes or ()]
        seen = [label for tally in self.overall for label in tally.classes]
        self.order = {it: at for at, it in enumerate(dict.fromkeys([*outcomes, *later, *seen]))}
        values = [] if classes else [it.values[0] for it in self.nodes if isinstance(it, Leaf)]
        numbers = [value for value in values if isinstance(value, int | float)]
        self.scale = min(numbers, default=0), max(numbers, default=0)

    def follow(self, leaf: int) -> None:
        """Highlight the way to a leaf."""
        end = self.index.leaves[leaf]
        self.path = {end, *(turn.at for turn in self.index.turns_to(end))}

    def passed(self) -> list[Node]:
        return [self.nodes[at] for at in sorted(self.path)]

    def depth_for(self, room: int) -> int:
        """The greatest depth at which the tree has no more ends than this."""
        growth: Counter[int] = Counter()
        for depth, below in zip(self.depths, self.below, strict=True):
            growth[depth] += max(len(below) - 1, 0)
        added = accumulate(growth[depth] for depth in range(len(growth)))
        return max(1, sum(1 + more <= room for more in added))

    def boxes(self, limit: int, widest: int, outline: bool) -> list[Box]:
        """The boxes down to a depth, and along the path. In an `outline`, splits have figures."""
        boxes: list[Box] = []
        held: list[list[Tallies]] = []  # by each box
        todo: list[tuple[list[int], int, str, str]] = [([0], -1, "", "")]
        while todo:
            parts, parent, edge, heading = todo.pop()
            at, node = parts[0], self.nodes[parts[0]]
            folded = len(parts) > 1 or (self.depths[at] >= limit and at not in self.path)
            box = self._box(parts, folded)
            held.append([] if box.kind == "split" else self._at_leaves_of(parts))
            box.parent, box.edge, box.heading = parent, visible(edge), visible(heading)
            if parent >= 0:
                box.chained = (
                    box.kind == "split"
                    and isinstance(node, If)
                    and edge == "else"
                    and isinstance(self.nodes[self.parents[at]], If)
                )
                box.level = boxes[parent].level + (not box.chained)
            boxes.append(box)
            if box.kind == "split":
                branches = self._branches(at, box, widest)
                todo += [(p, len(boxes) - 1, e, h) for p, e, h in reversed(list(branches))]
        for box, own in zip(reversed(boxes), reversed(held), strict=True):
            tallies = _total(own[::-1] if box.kind == "split" else own)
            held[box.parent].append(tallies if outline else tallies[:1])
            if tallies:
                box.weight, box.size = tallies[0].weight, size_text(tallies[0].weight)
            if tallies[1:] and not box.chained:
                self._add_figures(box, tallies)
        return boxes

    def _at_leaves_of(self, parts: Sequence[int]) -> list[Tallies]:
        leaves, ends = self.index.leaves, self.index.ends
        places = [(bisect_left(leaves, at), bisect_left(leaves, ends[at])) for at in parts]
        return [it for first, last in places for it in self.at_leaves[first:last]]

    def _branches(self, at: int, box: Box, widest: int) -> Iterator[tuple[list[int], str, str]]:
        """Each branch's nodes, edge and heading. The cases of a very wide `match` share a fold."""
        node, below = self.nodes[at], list(self.below[at])
        if isinstance(node, If):
            yield below[:1], "yes", f"{'else if' if box.chained else 'if'} {box.title}"
            yield below[1:], "else", "else"
            return
        assert isinstance(node, Match)
        spare = [part for part in below[widest - 2 : -1] if part not in self.path]
        skipped = set(spare if len(spare) > 1 else ())
        for arm, part in zip(node.arms, below, strict=True):
            if part in skipped:
                continue
            edge = ", ".join(map(literal_text, arm.values))
            test = condition_text(one_of(node.feature, arm.values), self.features) if edge else ""
            if arm is not node.default:
                yield [part], edge, test
                continue
            if skipped:
                yield spare, *[counted(len(spare), "more case")] * 2  # type: ignore[misc]
            yield (
                [part],
                f"{edge} or else" if edge else "else",
                f"{test} or else" if edge else "else",
            )

    def _box(self, parts: Sequence[int], folded: bool) -> Box:
        if isinstance(node := self.nodes[parts[0]], End) and len(parts) == 1:
            box = self._leaf(node)
        elif folded:
            box = Box("fold", f"… {counted(len(self._at_leaves_of(parts)), 'leaf', 'leaves')}")
        else:
            box = Box("split", visible(self._question(node)))
        box.on_path = parts[0] in self.path
        return box

    def _add_figures(self, box: Box, tallies: Tallies) -> None:
        shares = [shares_of(it, self.order) for it in tallies[1:]]
        box.figures = list(filter(None, map(partial(self._figures, box), tallies[1:], shares)))
        box.bar = [(self.palette.get(label, colours.NEUTRAL), it) for label, it in shares[0]]

    def _figures(self, box: Box, tally: Tally, shares: Sequence[tuple[Value, float]]) -> str:
        """The outcomes, and how many rows have one unless all do."""
        if tally.classes:
            text = shares_text(shares, self.positive)
        else:
            text = spread_text(tally, self.scored or box.kind != "leaf")
        is_partial = self.scored and tally.weight < (box.weight or 0) * (1 - 1e-9)
        if not (is_partial and self.whole and self.whole.weight):
            return text
        return f"{text} of {amount(tally.weight)} known" if tally.weight else "no outcomes"

    def _question(self, node: Node) -> str:
        if isinstance(node, If):
            return condition_text(node.condition, self.features)
        assert isinstance(node, Match)
        return name_text(node.feature)

    def _leaf(self, leaf: End) -> Box:
        if isinstance(leaf, Hole):
            return Box("leaf", "?")
        value, (low, high) = leaf.values[0], self.scale
        colour = (
            colours.NEUTRAL
            if isinstance(value, Operand)
            else self.palette.get(value, colours.NEUTRAL)
        )
        if low < high and isinstance(value, int | float):
            colour = colours.mixed(
                colours.LOW, colours.HIGH, (value / 2 - low / 2) / (high / 2 - low / 2 or 1)
            )
        words = [
            formula_text(it, self.features) if isinstance(it, Operand) else literal_text(it)
            for it in leaf.values
        ]
        title = visible(f"({', '.join(words)})" if words[1:] else words[0])
        return Box("leaf", title, name=leaf.name and visible(leaf.name), colour=colour)


def _total(parts: Sequence[Tallies]) -> Tallies:
    """Nothing, unless each part has its tallies."""
    return parts[0] if len(parts) == 1 else tuple(map(total, zip(*parts, strict=False)))
