"""Slips in bands and lists: ranges that leave a gap or overlap, and values that no case lists."""

from collections.abc import Container, Iterator, Sequence
from decimal import Decimal
from itertools import islice
from typing import NamedTuple

from toolz import groupby, partitionby

from rulewood.errors import listing
from rulewood.reason.check.scopes import Scope
from rulewood.reason.solver.axes import Axis
from rulewood.reason.solver.choices import Choices, members
from rulewood.reason.solver.claims import Claim, Within
from rulewood.reason.solver.descent import Ways
from rulewood.reason.solver.examples import Example, example_on
from rulewood.reason.solver.formulas import asks_order
from rulewood.reason.solver.path import Path
from rulewood.reason.solver.sets import END, LOWEST, PRESENT, Cuts, Position, complement, meet
from rulewood.reason.wording import case_text, clipped, finding, quoted
from rulewood.text.printer import formula_text, literal_text
from rulewood.tree.conditions import Condition, tests_in
from rulewood.tree.findings import Finding
from rulewood.tree.index import index_of
from rulewood.tree.nodes import If, Leaf, Match, Tree, is_named
from rulewood.tree.tallies import leaf_tallies, node_tallies

_MOST_NAMED = 8


class _Band(NamedTuple):
    """An `if` whose whole test is one range of one name."""

    at: int
    condition: Condition
    name: str
    cuts: Cuts

    @property
    def is_two_sided(self) -> bool:
        return self.cuts[0] != LOWEST and self.cuts[1] != END


def range_findings(scope: Scope, dead: Container[int]) -> Iterator[Finding]:
    """The warnings `gap`, `overlap` and `unlisted-case`."""
    index = index_of(scope.tree)
    ways, nodes, children = Ways(index, scope.path()), index.nodes, index.children
    seen = set[int]()
    for at in index.outside(dead):
        if isinstance(node := nodes[at], Match):
            yield from _unlisted(scope, ways, at, node)
        elif children[at] and at not in seen:
            chain, last = [], at
            while isinstance(nodes[last], If):
                chain.append(last)
                last = children[last][1]
            seen.update(chain)
            if len(chain) > 1:
                yield from _in_chain(scope, ways, chain, last, dead)


def _in_chain(
    scope: Scope, ways: Ways, chain: list[int], last: int, dead: Container[int]
) -> Iterator[Finding]:
    index = index_of(scope.tree)
    claims = {at: scope.space.guards(index.split(at))[0] for at in chain}
    names = [getattr(claim, "name", None) for claim in claims.values()]
    if len(set(names)) == len(names):
        return
    bands = {at: band for at in chain if (band := _band(scope, at, claims[at]))}
    for alike in groupby(
        lambda it: it.name, [it for it in bands.values() if it.is_two_sided]
    ).values():
        yield from _overlaps(scope, ways, alike, dead)
    if isinstance(index.nodes[last], Leaf) and not is_named(index.nodes[last]):
        for run in partitionby(lambda at: getattr(claims[at], "name", None), chain):
            yield from _gaps(scope, ways, [bands[at] for at in run if at in bands], last)


def _band(scope: Scope, at: int, claim: Claim) -> _Band | None:
    node = index_of(scope.tree).nodes[at]
    if not isinstance(node, If) or not isinstance(claim, Within):
        return None
    cuts = meet(claim.cuts, PRESENT)
    is_range = len(cuts) == 2 and scope.space.axes[claim.name].ordered
    fits = is_range and any(map(asks_order, tests_in(node.condition)))
    return _Band(at, node.condition, claim.name, cuts) if fits else None


def _may_be_learned(scope: Scope, bands: Sequence[_Band], *others: int) -> bool:
    """Whether a learner may have put two bands as they are, for the sake of the rows there.

    Its leaves have rows and no names. In a tree its tests have one side, and the rules of a list
    decide alike. Counts alone show nothing, as `recount` gives them to any rules.
    """
    index, as_learned = index_of(scope.tree), scope.tree.derived(_has_rows_and_no_name)
    tops = [*(band.at + 1 for band in bands), *others]
    if not all(as_learned[at] for at in tops):
        return False
    decisions = {getattr(index.nodes[band.at + 1], "decision_key", band.at) for band in bands}
    return len(decisions) == 1 or not any(band.is_two_sided for band in bands)


def _has_rows_and_no_name(tree: Tree) -> list[bool]:
    index = index_of(tree)
    tallies = node_tallies(index, leaf_tallies(tree))
    named = index.upward(lambda at: is_named(index.nodes[at]), lambda _, below: any(below))
    return [tally.weight > 0 and not is_it for tally, is_it in zip(tallies, named, strict=True)]


def _example(path: Path, name: str, cuts: Cuts) -> Example | None:
    with path.assuming(Within(name, cuts)):
        return example_on(path)


def _subject(scope: Scope, name: str) -> str:
    return clipped(formula_text(scope.space.lets[name]) if name in scope.space.unnamed else name)


def _gaps(scope: Scope, ways: Ways, bands: list[_Band], last: int) -> Iterator[Finding]:
    if len(bands) < 2:
        return
    below, *others = sorted(bands, key=lambda band: band.cuts)
    axis = scope.space.axes[below.name]
    for above in others:
        low, high = below.cuts[1], above.cuts[0]
        # `if x < 18 … else if x > 65 … else` is the usual way to write a middle band.
        if (
            low < high
            and (below.is_two_sided or above.is_two_sided or _is_sliver(axis, low, high))
            and not _may_be_learned(scope, [below, above], last)
            and (example := _example(ways.path_to(last), below.name, (low, high))) is not None
        ):
            yield _gap(scope, below, above, last, example)
        below = max(below, above, key=lambda band: band.cuts[1])


def _is_sliver(axis: Axis, low: Position, high: Position) -> bool:
    """Whether a gap is one value, or lies between neighbours such as `<= 9.99` and `>= 10`."""
    if axis.whole:
        return high - low == 1 and (low in axis.strict) != (high in axis.strict)
    if axis.next_after(low) >= high:
        return True
    if low not in axis.strict or high in axis.strict:
        return False
    ends = [Decimal(str(end)) for end in (axis.strict[low], high)]
    return ends[1] - ends[0] == Decimal(10) ** min(int(it.as_tuple().exponent) for it in ends)


def _gap(scope: Scope, below: _Band, above: _Band, last: int, example: Example) -> Finding:
    first, second = sorted([below, above], key=lambda band: band.at)
    message = (
        f"the values of {_subject(scope, below.name)} between {quoted(below.condition)} and "
        f"{quoted(above.condition)} are skipped, and fall to the last `else`"
    )
    remedy = "make the ranges meet or, if this is meant, name the last rule with `as`"
    if below.name in example and not scope.space.axes[below.name].whole:
        remedy += ". If the feature has no fractions, declare it `integer`"
    marks = [
        (first.condition.span, "the range on the other side"),
        (index_of(scope.tree).nodes[last].span, "the example gets this decision"),
    ]
    span = second.condition.span
    return finding(
        scope.tree, "gap", "warning", span, message, remedy, example=example, related=marks
    )


def _overlaps(
    scope: Scope, ways: Ways, bands: list[_Band], dead: Container[int]
) -> Iterator[Finding]:
    """The bands are those of one name."""
    outside = Choices(Within(band.name, complement(band.cuts)) for band in bands)
    for place, later in enumerate(bands):
        sharing = ~outside.implied_by(later.name, later.cuts) & (1 << place) - 1
        for earlier in () if later.at + 1 in dead else (bands[at] for at in members(sharing)):
            if _may_be_learned(scope, [earlier, later]):
                continue
            shared = meet(earlier.cuts, later.cuts)
            if (row := _example(ways.path_to(earlier.at + 1), later.name, shared)) is None:
                continue
            message = f"{quoted(later.condition)} shares values with {quoted(earlier.condition)}"
            remedy = "move a limit, or write `<` for `<=`, so that each value has one range"
            span, marks = later.condition.span, [(earlier.condition.span, "this takes them first")]
            yield finding(
                scope.tree, "overlap", "warning", span, message, remedy, example=row, related=marks
            )
            break


def _unlisted(scope: Scope, ways: Ways, at: int, node: Match) -> Iterator[Finding]:
    axis = scope.space.axes.get(node.feature)
    if axis is None or not axis.closed or not node.default.values:
        return
    listed = axis.points(value for arm in node.arms for value in arm.values if axis.takes(value))
    if not (left := meet(meet(axis.domain, PRESENT), complement(listed))):
        return
    path = ways.path_to(at)
    alone = (Within(node.feature, (it, axis.next_after(it))) for it in axis.members(left))
    reaching = list(islice(filter(path.allows, alone), _MOST_NAMED + 1))
    if not reaching or (example := _example(path, node.feature, left)) is None:
        return
    values = [axis.value(it.cuts[0]) for it in reaching[:_MOST_NAMED]]
    words = listing(f"`{literal_text(value)}`" for value in values if value is not None)
    message = (
        f"{words}{' and more' * (len(reaching) > _MOST_NAMED)} "
        f"{'reach' if reaching[1:] else 'reaches'} {clipped(case_text(node.default) + ' or else')} "
        "without being listed"
    )
    remedy = f"list every value of `{node.feature}` in a case, or end with a plain `else`"
    span = node.default.span
    yield finding(scope.tree, "unlisted-case", "warning", span, message, remedy, example=example)
