"""Making the best edits, round after round, until the data demands no more."""

import heapq
from collections.abc import Callable, Hashable, Iterator
from itertools import chain

from attrs import define

from rulewood.learning.extending import space_with, with_root
from rulewood.learning.tidying import path_to, with_merges, without_dead_branches
from rulewood.learning.updating.evidence import Edit, Proposal, sums_of
from rulewood.learning.updating.guards import Guards, Veto
from rulewood.learning.updating.judge import Judge
from rulewood.learning.updating.regrowing import regrowths
from rulewood.learning.updating.relabelling import relabellings
from rulewood.learning.updating.report import Outcome, outcome_of
from rulewood.learning.updating.retesting import retestings
from rulewood.learning.updating.survey import Survey
from rulewood.tree.conditions import literals_in, tests_in
from rulewood.tree.nodes import Node, Tree
from rulewood.tree.values import Value


@define(eq=False)
class _Candidate:
    """A proposal, and what is found out about it. That stays true while its node and rows do."""

    rank: float
    make: Callable[[], Edit | None]
    edit: Edit | None = None
    veto: Veto | None = None


class Editor:
    """`made` is the edits in their order, and `held` those that were wanted at the end."""

    def __init__(self, tree: Tree, judge: Judge, guards: Guards) -> None:
        self._tree, self._judge, self._guards = tree, judge, guards
        self._space, self._claimed = space_with(tree, judge.training), _claimed_limits(tree)
        self._routes: dict[Hashable, int] = {}
        self._known: dict[tuple[int, int], list[_Candidate]] = {}
        self.made: list[Outcome] = []
        self.held: list[tuple[Veto, Outcome]] = []

    def edited(self, advance: Callable[[], object]) -> Tree:
        """Each edit lowers the loss, so this ends, with a tree for which no edit is left."""
        survey = Survey(self._judge, self._tree.root)
        while replacements := self._round(survey):
            root = with_merges(survey.with_nodes(replacements), set(map(id, survey.nodes)))
            survey = self._surveyed(root)
            advance()
        if not self.made:
            return self._tree
        return with_root(self._tree, survey.nodes[0], self._judge.training)

    def _surveyed(self, root: Node) -> Survey:
        """Forget the nodes that are gone, since their ids may come to mean others."""
        survey = Survey(self._judge, root)
        alive = set(map(id, survey.nodes))
        self._known = {key: found for key, found in self._known.items() if key[0] in alive}
        return survey

    def _round(self, survey: Survey) -> dict[int, Node]:
        """The best edit, and then the best of those that touch other rows, and so on."""
        waiting = [
            (-candidate.rank, -at, place, candidate)
            for at, candidates in enumerate(self._candidates(survey))
            for place, candidate in enumerate(candidates)
            if candidate.rank > 0
        ]
        heapq.heapify(waiting)
        replacements: dict[int, Node] = {}
        touched, held = bytearray(len(survey.nodes)), []
        while waiting:
            *key, candidate = heapq.heappop(waiting)
            at, end = -key[1], survey.outline.ends[-key[1]]
            if touched.find(1, at, end) >= 0:
                continue
            if candidate.edit is None:
                self._work_out(survey, at, candidate)
                if candidate.rank > 0:
                    heapq.heappush(waiting, (-candidate.rank, key[1], key[2], candidate))
                continue
            edit = candidate.edit
            candidate.veto = candidate.veto or self._guards.veto(survey, at, edit.node)
            if candidate.veto is not None:
                held.append((at, candidate.veto, edit))
                continue
            self.made.append(outcome_of(survey, at, edit))
            replacements[at], touched[at:end] = edit.node, b"\1" * (end - at)
        self.held = [] if replacements else list(_worst_losses(survey, held))
        return replacements

    def _candidates(self, survey: Survey) -> list[list[_Candidate]]:
        keys = list(zip(map(id, survey.nodes), survey.routes(self._routes), strict=True))
        fresh = [at for at, key in enumerate(keys) if key not in self._known]
        self._known |= {keys[at]: [] for at in fresh}
        sites = [at for at in fresh if self._judge.bar.within_reach(survey.wrong_rows(at))]
        retested: Iterator[tuple[int, Proposal]] = (
            (at, proposal) for at in sites for proposal in retestings(survey, at, self._claimed)
        )
        for at, proposal in chain(retested, relabellings(survey, sites), regrowths(survey, sites)):
            if proposal.rank > 0:
                self._known[keys[at]].append(_Candidate(*proposal))
        return [self._known[key] for key in keys]

    def _work_out(self, survey: Survey, at: int, candidate: _Candidate) -> None:
        """Whatever a proposal promised, what counts is what its text does to the rows."""
        edit, candidate.rank = candidate.make(), 0
        if edit is not None:
            path = path_to(self._space, survey.outline, at)
            node = without_dead_branches(path, edit.node, survey.nodes[at])
            sums = sums_of(survey.gains(node, survey.rows(at)))
            candidate.edit = edit._replace(node=node)
            candidate.rank = self._judge.bar.rank(sums, edit.cost)


def _worst_losses(
    survey: Survey, held: list[tuple[int, Veto, Edit]]
) -> Iterator[tuple[Veto, Outcome]]:
    """The best of the edits that were held back, for each rule or assert that held any."""
    told: set[str] = set()
    for at, veto, edit in held:
        if not told.issuperset(veto.holders):
            told.update(veto.holders)
            yield veto, outcome_of(survey, at, edit)


def _claimed_limits(tree: Tree) -> dict[str, list[Value]]:
    claimed: dict[str, list[Value]] = {}
    for claim in tree.asserts:
        for condition in [it for it in (claim.premise, claim.conclusion) if it is not None]:
            for test in tests_in(condition):
                claimed.setdefault(test.feature, []).extend(literals_in(test))
    return claimed
