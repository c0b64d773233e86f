"""The working of growth, node by node, as a textbook would show it."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from attrs import define, evolve, field

from rulewood.learning.data.training import Training
from rulewood.learning.grow.batches import batch_of, part_of, summary_of
from rulewood.learning.grow.grower import Watcher, may_split
from rulewood.learning.grow.plans import NATS_PER_BIT, GainRatio, Plan
from rulewood.learning.grow.searching import Search, Searcher, impurity_of
from rulewood.learning.grow.sketch import NO_LIMITS, Limits, Sketch, batches_down
from rulewood.learning.grow.to_nodes import conditions_from, leaves_from
from rulewood.learning.kernels.arrays import (
    CRITERIA,
    GAIN,
    NO_GAIN,
    SIZE,
    SPLIT_INFO,
    WEIGHT,
    Array,
    Splits,
)
from rulewood.notes import Note, OnNote
from rulewood.text.layout import aligned
from rulewood.text.printer import condition_text, counts_text, name_text, outcome_text
from rulewood.tree.conditions import OPPOSITE, Compare, Condition, In, Missing, Not


@define(eq=False)
class Tracer(Watcher):
    """Gives a `trace` note for each node, depth first, once growth is over."""

    training: Training
    plan: Plan
    note: OnNote
    leaves: int = field(default=0, init=False)  # how many were traced
    _tables: dict[int, str] = field(factory=dict, init=False)
    _best_gains: dict[int, float] = field(factory=dict, init=False)
    _chosen: dict[int, int] = field(factory=dict, init=False)
    _given: Sketch | None = field(default=None, init=False)

    def replay(self, sketch: Sketch, groups: Sequence[Array]) -> None:
        """Trace trees whose splits were not chosen one at a time."""
        self._given = sketch
        searcher = Searcher(
            self.training, evolve(self.plan, leeway=math.inf), max(map(len, groups))
        )
        roots = np.arange(sketch.roots)
        for nodes, batch in batches_down(self.training, sketch, batch_of(groups), roots):
            labels, tallies, _ = summary_of(self.training, batch)
            if len(some := np.flatnonzero(may_split(self.training, self.plan, tallies, 0 * nodes))):
                search = searcher.search(part_of(batch, some), labels, tallies[some], 0.0 * some)
                self.searched(nodes[some], searcher, search)
        self.grown(sketch, sketch.splits.width == 0)

    def searched(self, nodes: Array, searcher: Searcher, search: Search) -> None:
        found, choose = search.candidates, self.plan.choose
        weights = found.tallies[:, WEIGHT]
        figures = {"gain": found.reports[..., GAIN] * self.plan.unit / weights}
        if isinstance(choose, GainRatio):
            figures["gain"], ratios, averages = choose.figures(found)
            figures["split info"] = found.reports[..., SPLIT_INFO] / NATS_PER_BIT
            figures["gain ratio"] = ratios
        else:
            figures[f"{self._criterion} after"] = (
                found.impurities * self.plan.unit / weights - figures["gain"]
            )
        tests = [self._tests(searcher, search, feature) for feature in range(len(found.reports))]
        if self._given is None:
            chosen = choose(found)
        else:  # the test that was taken need not be its feature's best, so it shows its own figures
            chosen = self._given.splits.feature[nodes]
            for index, test, gain in self._taken(self._given, nodes):
                at, before = (chosen[index], index), found.impurities[index] / weights[index]
                tests[chosen[index]][index], figures["gain"][at] = test, gain
                figures[f"{self._criterion} after"][at] = before * self.plan.unit - gain
        for index, node in enumerate(nodes.tolist()):
            rows = [["", "feature", "split", *figures]]
            for feature in np.flatnonzero(figures["gain"][:, index] > NO_GAIN).tolist():
                mark, name = (
                    "*" * int(feature == chosen[index]),
                    self.training.variables[feature].name,
                )
                numbers = [_shown(column[feature, index]) for column in figures.values()]
                rows.append([mark, name_text(name), tests[feature][index], *numbers])
            table = aligned(rows, "<<<" + ">" * len(figures)) if len(rows) > 1 else ""
            if table and isinstance(choose, GainRatio) and averages[index] < math.inf:
                table += f"\n   average gain {averages[index]:.4f}"
            self._tables[node], self._chosen[node] = table, int(chosen[index])
            self._best_gains[node] = figures["gain"][chosen[index], index]

    def _taken(self, sketch: Sketch, nodes: Array) -> Iterator[tuple[int, str, float]]:
        """For those of some nodes that are split in two: the index, the test and its gain."""
        inner = np.flatnonzero(sketch.splits.width[nodes])
        impure = impurity_of(self.training, sketch.tallies, self.plan.rules.criterion)
        own, firsts = nodes[inner], sketch.first_children()[nodes[inner]]
        gains = (impure[own] - impure[firsts] - impure[firsts + 1]) / sketch.tallies[own, WEIGHT]
        tests = self._words(sketch.splits, own, sketch.limits)
        return zip(inner.tolist(), tests, (gains * self.plan.unit).tolist(), strict=True)

    def _words(self, splits: Splits, nodes: Array, limits: Limits = NO_LIMITS) -> list[str]:
        """The tests at some nodes, without their features' names."""
        names = [name_text(self.training.variables[it].name) for it in splits.feature[nodes]]
        pairs = zip(names, conditions_from(self.training, splits, nodes, limits), strict=True)
        return [condition_text(it).removeprefix(f"{name} ") for name, it in pairs if it is not None]

    def _tests(self, searcher: Searcher, search: Search, feature: int) -> dict[int, str]:
        """Each node's candidate on one feature, in words."""
        usable = search.candidates.reports[feature, :, GAIN] > NO_GAIN
        nodes, variable = np.flatnonzero(usable), self.training.variables[feature]
        if not len(nodes) or (variable.levels and self.plan.rules.multiway):
            return dict.fromkeys(nodes.tolist(), "by value")
        splits, _ = searcher.splits_on(search, np.where(usable, feature, -1))
        return dict(zip(nodes.tolist(), self._words(splits, nodes), strict=True))

    @property
    def _criterion(self) -> str:
        return list(CRITERIA)[self.plan.rules.criterion].replace("_", " ")

    def grown(self, whole: Sketch, unsplit: Array) -> None:
        leaves = leaves_from(self.training, whole, np.arange(len(whole)))
        impure = (
            impurity_of(self.training, whole.tallies, self.plan.rules.criterion) * self.plan.unit
        )
        impure /= np.where(whole.tallies[:, WEIGHT], whole.tallies[:, WEIGHT], 1)
        branches = dict(self._branches(whole))
        todo: list[tuple[int, tuple[str, ...]]] = [(root, ()) for root in range(whole.roots)[::-1]]
        while todo:
            node, path = todo.pop()
            counts = " ".join(map(counts_text, leaves[node].counts))
            lines = [
                f"{' / '.join(path) or 'root'}: {counts}, {self._criterion} {_shown(impure[node])}"
            ]
            lines += filter(None, [self._tables.get(node)])
            if unsplit[node]:
                self.leaves += 1
                why = self._why_stopped(node, whole.tallies[node], impure[node], len(path))
                lines.append(f"   leaf {outcome_text(leaves[node])}: {why}")
            else:
                name = name_text(self.training.variables[whole.splits.feature[node]].name)
                lines.append(f"   split on {name}: {self._why_split()}")
                todo += [(child, (*path, test)) for child, test in branches[node]][::-1]
            self.note(Note("trace", "\n".join(lines), details=path))

    def _branches(self, sketch: Sketch) -> Iterator[tuple[int, list[tuple[int, str]]]]:
        splits, inner = sketch.splits, np.flatnonzero(sketch.splits.width)
        conditions = conditions_from(self.training, splits, inner, sketch.limits)
        firsts = sketch.first_children()
        for node, condition in zip(inner.tolist(), conditions, strict=True):
            variable, otherwise = (
                self.training.variables[splits.feature[node]],
                splits.otherwise[node],
            )
            if condition is None or (variable.levels and self.plan.rules.multiway):
                tests = [condition_text(Compare(variable.name, "==", it)) for it in variable.levels]
            else:
                tests = [condition_text(condition), condition_text(_opposite(condition))]
                tests = tests if otherwise else tests[::-1]
            yield node, list(enumerate(tests, int(firsts[node])))

    def _why_split(self) -> str:
        if self._given is not None:
            return "it is part of the best tree found of the chosen size"
        if self.plan.rules.quinlan:
            return "the highest gain ratio among the features of at least average gain"
        return "the highest gain" + (
            "" if self.plan.rules.multiway else f", so the lowest {self._criterion}"
        )

    def _why_stopped(self, node: int, tally: Array, impure: float, depth: int) -> str:
        plan = self.plan
        reasons = [
            (tally[WEIGHT] == 0, "no row came here, so it takes its parent's majority"),
            (impure <= 0, "the node is pure"),
            (depth >= plan.max_depth, "it is as deep as max_depth allows"),
            (tally[SIZE] < plan.min_size - 1e-6, "there are too few rows to split"),
            (impure <= plan.min_impurity * (1 + 1e-10), "its impurity is within min_impurity"),
            (
                self._tables.get(node) == "" or not self.training.variables,
                self._why_no_candidate(),
            ),
            (self._given is not None, "the chosen size has no room for another split"),
            (self._chosen.get(node) == -1, self._why_none_chosen(node)),
            (self._best_gains.get(node, math.inf) < plan.min_gain, "the gain is below min_gain"),
        ]
        spent = (
            "has no room for its branches" if plan.rules.multiway else "is spent on better splits"
        )
        return next((why for holds, why in reasons if holds), f"max_leaves {spent}")

    def _why_no_candidate(self) -> str:
        rules = self.plan.rules
        if rules.quinlan:
            return "no split has large enough branches and, on a number, gains more than its charge"
        limit = " into branches as large as min_samples_leaf" if rules.min_side > 1 else ""
        return f"no feature separates the rows{limit}"

    def _why_none_chosen(self, node: int) -> str:
        if self.plan.rules.quinlan and "average gain" not in self._tables.get(node, ""):
            return "only features of many values are left, and C4.5 takes no average of those"
        return "no split gains anything"


def trace_pruning(step: str, before: int, after: int, note: OnNote) -> None:
    """End a trace by saying why the printed tree lacks some of its splits, if it does."""
    if after < before:
        note(Note("trace", f"{step} then kept {after:,} of these {before:,} leaves", details=()))


def _shown(figure: float) -> str:
    return f"{max(figure, 0):.4f}" if figure < 1e6 else f"{figure:.4g}"


def _opposite(test: Condition) -> Condition:
    if isinstance(test, Compare):
        return evolve(test, op=OPPOSITE[test.op])
    return evolve(test, negated=not test.negated) if isinstance(test, In | Missing) else Not(test)
