"""Making the best edits, round after round, until the data demands no more."""

import heapq
import math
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
        replacements: dict[int, Node] = {}
        touched, held = bytearray(len(survey.nodes)), []

        def is_free(at: int) -> bool:
            return touched.find(1, at, survey.outline.ends[at]) < 0

        for at, candidate, edit in self._best_first(survey, is_free):
            candidate.veto = candidate.veto or self._guards.veto(survey, at, edit.node)
            if candidate.veto is not None:
                held.append((at, candidate.veto, edit))
                continue
            end = survey.outline.ends[at]
            replacements[at], touched[at:end] = edit.node, b"\1" * (end - at)
            self.made.append(outcome_of(survey, at, edit))
        self.held = [] if replacements else list(_worst_losses(survey, held))
        return replacements

    def _best_first(
        self, survey: Survey, is_free: Callable[[int], bool]
    ) -> Iterator[tuple[int, _Candidate, Edit]]:
        """No edit gains more than its node loses, so one that is large enough is made before the
        lesser nodes are looked at. In a tie, the later node comes first."""
        keys = list(zip(map(id, survey.nodes), survey.routes(self._routes), strict=True))
        sites = [
            at for at in range(len(keys)) if self._judge.bar.within_reach(survey.wrong_rows(at))
        ]
        major = survey.total_loss / 4
        waiting: list[tuple[float, int, int, _Candidate]] = []
        for least, most in (major, math.inf), (0, major):
            wave = [
                at for at in sites if least <= max(survey.loss_under(at), 0) < most and is_free(at)
            ]
            self._propose(survey, {at: keys[at] for at in wave if keys[at] not in self._known})
            for at in wave:
                found = enumerate(self._known[keys[at]])
                waiting += [(-it.rank, -at, place, it) for place, it in found if it.rank > 0]
            heapq.heapify(waiting)
            while waiting and -waiting[0][0] > least:
                _, back, place, candidate = heapq.heappop(waiting)
                if not is_free(-back):
                    continue
                if candidate.edit is not None:
                    yield -back, candidate, candidate.edit
                    continue
                self._work_out(survey, -back, candidate)
                if candidate.rank > 0:
                    heapq.heappush(waiting, (-candidate.rank, back, place, candidate))

    def _propose(self, survey: Survey, keys: dict[int, tuple[int, int]]) -> None:
        if not (sites := list(keys)):
            return
        self._known |= {key: [] for key in keys.values()}
        retested = ((at, it) for at in sites for it in retestings(survey, at, self._claimed))
        for at, proposal in chain(retested, relabellings(survey, sites), regrowths(survey, sites)):
            if proposal.rank > 0:
                self._known[keys[at]].append(_Candidate(*proposal))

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
