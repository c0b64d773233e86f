"""The order in which edits are tried."""

import heapq
import math
from collections.abc import Callable, Hashable, Iterator
from itertools import chain

import numpy as np
from attrs import define

from rulewood.learning.kernels.arrays import Array
from rulewood.learning.steady import steady
from rulewood.learning.update.evidence import Edit, Proposal
from rulewood.learning.update.guards import Veto
from rulewood.learning.update.losses import Scorer
from rulewood.learning.update.relabelling import relabellings
from rulewood.learning.update.retesting import retestings
from rulewood.learning.update.rows_by_node import RowsByNode
from rulewood.tree.conditions import literals_in
from rulewood.tree.nodes import Node, Tree
from rulewood.tree.parts import plain_tests
from rulewood.tree.values import Value

_WORTHY_PART = 0.25  # of an edit's rank, for a gentle one to be tried first
_MOST_RIVALS = 4


@define(eq=False)
class Candidate:
    """A proposal, and what is found out about it. That stays true while its node and rows do."""

    rank: float
    make: Callable[[], Edit | None]
    gentle: bool
    grows: bool
    edit: Edit | None = None
    veto: Veto | None = None


Search = Callable[[RowsByNode, list[int]], Iterator[tuple[int, Proposal]]]
Offer = tuple[int, Candidate, Edit]


class Ranking:
    """Keeps the candidates from round to round, since most nodes and their rows stay the same."""

    def __init__(self, tree: Tree, scorer: Scorer, growth: Search) -> None:
        self._bar, self._growth, self._puts_off = scorer.bar, growth, scorer.is_large
        self._claimed = _claimed_limits(tree)
        self._routes: dict[Hashable, int] = {}
        self._known: dict[tuple[int, int], tuple[Node, dict[Search, list[Candidate]]]] = {}
        self._fruitless: dict[tuple[int, Search], Node] = {}

    def best_first(self, by_node: RowsByNode, is_free: Callable[[int], bool]) -> Iterator[Offer]:
        """The edits that clear the bar, at nodes that are still free when their turn comes.

        No edit gains more than its node loses, so a very large one need not wait for lesser nodes.
        And a search that found nothing seldom does once an edit above has taken a few of its rows.
        On a large table, it is repeated only when no other edit is left.
        """
        keys = list(zip(map(id, by_node.nodes), by_node.routes(self._routes), strict=True))
        kept = () if len(by_node.spare) else keys  # what a budget has left bears on every node
        self._known = {key: self._known[key] for key in kept if key in self._known}
        sites = [at for at in range(len(keys)) if self._bar.within_reach(by_node.wrong_rows(at))]
        queue, major = _Queue(by_node, is_free), by_node.total_loss / 8
        searches: dict[Search, float] = {self._retestings: _WORTHY_PART, self._other_edits: 1}
        put_off = set(self._fruitless) if self._puts_off else set()
        for least, most in (major, math.inf), (0, major):
            for search, part in searches.items():
                wave = {
                    at: keys[at]
                    for at in sites
                    if least <= max(by_node.loss_under(at), 0) / part < most
                    if is_free(at) and (keys[at][0], search) not in put_off
                }
                self._enqueue(by_node, search, wave, queue)
            yield from queue.down_to(least)
        if is_free(0):
            for search in searches:
                wave = {at: keys[at] for at in sites if (keys[at][0], search) in put_off}
                self._enqueue(by_node, search, wave, queue)
            yield from queue.down_to(0)

    def _enqueue(
        self,
        by_node: RowsByNode,
        search: Search,
        keys: dict[int, tuple[int, int]],
        queue: "_Queue",
    ) -> None:
        """Holding each node keeps its id from coming to mean another."""
        known = {
            at: self._known.setdefault(key, (by_node.nodes[at], {}))[1] for at, key in keys.items()
        }
        if fresh := [at for at in keys if search not in known[at]]:
            for at in fresh:
                known[at][search] = []
            for at, proposal in search(by_node, fresh):
                if proposal.rank > 0:
                    known[at][search].append(Candidate(*proposal))
        for at in keys:
            queue.add(at, known[at][search])
            if known[at][search]:
                self._fruitless.pop((keys[at][0], search), None)
            else:
                self._fruitless[keys[at][0], search] = by_node.nodes[at]

    def _retestings(self, by_node: RowsByNode, sites: list[int]) -> Iterator[tuple[int, Proposal]]:
        return ((at, it) for at in sites for it in retestings(by_node, at, self._claimed))

    def _other_edits(self, by_node: RowsByNode, sites: list[int]) -> Iterator[tuple[int, Proposal]]:
        return chain(relabellings(by_node, sites), self._growth(by_node, sites))


class _Queue:
    """One round's candidates: the best first and, in a tie, the one at the later node."""

    def __init__(self, by_node: RowsByNode, is_free: Callable[[int], bool]) -> None:
        self._by_node, self._is_free = by_node, is_free
        self._candidates: dict[int, list[Candidate]] = {}
        self._waiting: list[tuple[float, int, int]] = []

    def add(self, at: int, candidates: list[Candidate]) -> None:
        own = self._candidates.setdefault(at, [])
        for place, candidate in enumerate(candidates, len(own)):
            heapq.heappush(self._waiting, (-candidate.rank, -at, place))
        own += candidates

    def down_to(self, least: float) -> Iterator[Offer]:
        while self._waiting and -self._waiting[0][0] > least:
            rank, back, place = heapq.heappop(self._waiting)
            at, candidate = -back, self._candidates[-back][place]
            if not self._is_free(at) or (edit := self._worked_out(at, candidate)) is None:
                continue
            if candidate.rank == -rank:
                yield from self._gently(at, candidate, edit)
            else:
                heapq.heappush(self._waiting, (-candidate.rank, back, place))

    def _worked_out(self, at: int, candidate: Candidate) -> Edit | None:
        """Whatever a proposal promised, what counts is what its text does to the rows."""
        if candidate.edit is None and candidate.rank > 0:
            by_node, edit, candidate.rank = self._by_node, candidate.make(), 0
            if edit is not None:
                rows = by_node.rows(at)
                sums = by_node.parts(by_node.gains(edit.node, rows), rows).sum(axis=1)
                candidate.rank = by_node.scorer.bar.rank(sums, edit.cost)
                candidate.edit = edit if candidate.rank > 0 else None
        return candidate.edit

    def _gently(self, at: int, candidate: Candidate, edit: Edit) -> Iterator[Offer]:
        """An edit, unless a gentle one does a good part of its work, and does that part as well.

        Two limits that have both moved are better mended one by one than rewritten together.
        """
        by_node, rivals = self._by_node, self._rivals(at, candidate)
        if not all(self._is_free(place) for place, _ in rivals):
            return  # the next round will show what is left for each to do
        if rivals:
            gains = np.full(len(by_node.losses), np.nan)
            gains[by_node.rows(at)] = by_node.gains(edit.node, by_node.rows(at))
        for place, rival in rivals:
            gentler = self._worked_out(place, rival)
            if gentler is not None and self._keeps_up(place, gentler, gains):
                yield place, rival, gentler
                if not self._is_free(at):
                    return
        yield at, candidate, edit

    def _rivals(self, at: int, candidate: Candidate) -> list[tuple[int, Candidate]]:
        if not candidate.grows or candidate.veto is not None:
            return []
        places = [*self._by_node.ancestors(at), *range(at, self._by_node.index.ends[at])]
        rivals = [
            (place, it)
            for place in places
            for it in self._candidates.get(place, ())
            if it.gentle and it.veto is None
            if it.rank >= _WORTHY_PART * candidate.rank
        ]
        return sorted(rivals, key=lambda it: -it[1].rank)[:_MOST_RIVALS]

    def _keeps_up(self, at: int, edit: Edit, other_gains: Array) -> bool:
        """Whether another edit is hardly better on the rows that both of them concern."""
        rows = self._by_node.rows(at)
        own, other = self._by_node.gains(edit.node, rows), other_gains.take(rows)
        lead = (other - own)[(own != 0) & ~np.isnan(other)].sum()
        return bool(steady(lead) <= steady(0.1 * own.sum()))


def _claimed_limits(tree: Tree) -> dict[str, list[Value]]:
    claimed: dict[str, list[Value]] = {}
    for claim in tree.asserts:
        for condition in [it for it in (claim.premise, claim.conclusion) if it is not None]:
            for test in plain_tests(condition):
                claimed.setdefault(test.feature, []).extend(literals_in(test))
    return claimed
