"""From a sketch to a tree's nodes, with each test turned so that `else` takes missing values."""

import math
from collections.abc import Sequence
from functools import cache
from operator import attrgetter

import numpy as np
from toolz import unique

from rulewood.collector import collector_paused
from rulewood.learning.data.binning import distinct_counts
from rulewood.learning.data.training import Training
from rulewood.learning.data.variables import Variable
from rulewood.learning.grow.batches import offsets_of, runs
from rulewood.learning.grow.bulk import blanks, fill, in_bulk
from rulewood.learning.grow.sketch import NO_LIMITS, Limits, Sketch, decisions, totals_of
from rulewood.learning.grow.thresholds import thresholds
from rulewood.learning.kernels.arrays import Array, Splits
from rulewood.tree.conditions import Compare, Condition, Missing, one_of
from rulewood.tree.declarations import Choice, Domain, Feature, Range, Text
from rulewood.tree.nodes import Case, If, Leaf, Match, Node, Tree
from rulewood.tree.values import checked_name, literal

_MOST_DECLARED = 24  # values of a category; more may well be names, and would bury the rules
_OPERATORS = np.array([[">", "<="], [">=", "<"]], object)  # [strict, otherwise]


def tree_from(training: Training, sketch: Sketch) -> Tree:
    """The first tree of a sketch, declaring its targets and the features that it uses."""
    claims = training.trend.claims if training.trend else ()
    claimed = [at for at, it in enumerate(training.variables) if it.direction and claims]
    features = declarations_of(training, np.append(sketch.splits.feature, np.array(claimed, int)))
    return Tree(nodes_from(training, sketch)[0], (*training.targets, *features, *claims))


def declarations_of(training: Training, features: Array) -> list[Feature]:
    """Declarations that accept any later row, in the order of the columns."""
    used = [training.variables[feature] for feature in _distinct(features)]
    return [
        Feature(variable.name, _domain(variable)) for variable in unique(used, attrgetter("name"))
    ]


def _distinct(features: Array) -> list[int]:
    """In order, and without the -1 of a leaf."""
    return np.bincount(features + 1)[1:].nonzero()[0].tolist()


def _domain(variable: Variable) -> Domain:
    if variable.steps:
        return Choice(variable.steps, open=variable.column.kind == "text", ordered=True)
    if len(variable.levels) > _MOST_DECLARED and variable.column.kind == "text":
        return Text()
    if 0 < len(variable.levels) <= _MOST_DECLARED:
        return Choice(variable.levels, open=True)
    return Range("date" if variable.column.kind == "date" else "number")


@collector_paused()
def nodes_from(training: Training, sketch: Sketch) -> list[Node]:
    """The root of each tree in a sketch."""
    splits, firsts, built = sketch.splits, sketch.first_children(), np.empty(len(sketch), object)
    ends, in_two = np.flatnonzero(splits.width == 0), np.flatnonzero(splits.width == 2)
    built[ends] = _objects(leaves_from(training, sketch, ends))
    built[in_two] = _objects(ifs := blanks(If, len(in_two)))
    for node in np.flatnonzero(splits.width > 2).tolist()[::-1]:
        variable = training.variables[splits.feature[node]]
        arms = list(map(Case, variable.levels, built[firsts[node] :]))
        default = arms.pop(splits.otherwise[node])
        built[node] = Match(variable.name, arms, default)
    firsts, otherwise = firsts[in_two], splits.otherwise[in_two]
    conditions = conditions_from(training, splits, in_two, sketch.limits)
    thens, elses = built[firsts + 1 - otherwise], built[firsts + otherwise]
    fill(If, ifs, condition=conditions, then=thens.tolist(), otherwise=elses.tolist())
    return list(built[: sketch.roots])


def _objects(items: Sequence[object]) -> Array:
    """Faster than `np.array`, which asks each item whether it is a sequence."""
    return np.fromiter(items, object, len(items))


def leaves_from(training: Training, sketch: Sketch, nodes: Array) -> list[Leaf]:
    """Some nodes as leaves, with their counts."""
    sds = [_standard_deviation(training, target) for target in range(len(training.labels.numbers))]
    return totals_of(training, sketch).leaves(nodes, decisions(training, sketch), sds)


def _standard_deviation(training: Training, target: int) -> float:
    """The smaller of the weighted and the plain one, so that rounding is fine enough for both."""
    numbers, weights = training.labels.numbers[target], training.labels.weights
    numbers = numbers - numbers[0]
    if not len(weights):
        return float(numbers.std())
    deviations = numbers - np.average(numbers, weights=weights)
    return float(min(numbers.std(), np.sqrt(np.average(deviations**2, weights=weights))))


def conditions_from(
    training: Training, splits: Splits, nodes: Array, limits: Limits = NO_LIMITS
) -> list[Condition | None]:
    """The condition of the branch that is not `otherwise`; None where there are more than two."""
    has_limits = np.array([not (it.levels or it.steps) for it in training.variables], bool)
    numeric = has_limits[splits.feature[nodes]] & np.isfinite(splits.cut[nodes])
    conditions = np.empty(len(nodes), object)
    conditions[numeric] = _comparisons(training, splits, nodes[numeric], limits)
    if len(others := nodes[~numeric]):
        conditions[~numeric] = _objects(_other_tests(training, splits, others))
    return conditions.tolist()


def _comparisons(training: Training, splits: Splits, nodes: Array, limits: Limits) -> Array:
    """Nodes that make the same test share it: a large tree has many, if values repeat."""
    order = np.lexsort((splits.cut[nodes], 2 * splits.feature[nodes] + splits.otherwise[nodes]))
    tests = np.array([it[nodes[order]] for it in (splits.feature, splits.cut, splits.otherwise)])
    is_new, places = np.ones(len(nodes), bool), np.empty(len(nodes), int)
    is_new[1:] = (tests[:, 1:] != tests[:, :-1]).any(axis=0)
    places[order], nodes = is_new.cumsum() - 1, nodes[order[is_new]]
    features, cuts, at_most = splits.feature[nodes], splits.cut[nodes], splits.otherwise[nodes]
    values, ops = _objects(thresholds(training, features, cuts)), _OPERATORS[0, at_most]
    for at, key in enumerate(zip(features.tolist(), cuts.tolist(), strict=True) if limits else ()):
        if key in limits:
            values[at] = literal(limits[key].value)
            ops[at] = _OPERATORS[int(limits[key].strict), at_most[at]]
    flags = _is_flag(training)[features]
    values[flags], ops[flags] = 1 - at_most[flags], "=="
    names = np.empty(len(training.variables), object)
    for feature in _distinct(features):
        names[feature] = checked_name(training.variables[feature].name)
    made = in_bulk(Compare, len(nodes), feature=names[features], op=ops, value=values)
    return _objects(made)[places]


def _other_tests(training: Training, splits: Splits, nodes: Array) -> list[Condition | None]:
    @cache  # a large tree makes the same tests of its categories again and again
    def test(feature: int, cut: float, otherwise: int, codes: tuple[int, ...]) -> Condition | None:
        variable = training.variables[feature]
        if cut == math.inf:
            return _presence(training, variable)
        if variable.steps:
            return variable.step_test(cut, above=not otherwise)
        if codes:
            return one_of(variable.name, [variable.levels[code - 1] for code in codes])
        if len(variable.levels) == 2:
            return Compare(variable.name, "==", variable.levels[1 - otherwise])
        return None

    starts, ends = splits.listed_start[nodes], splits.listed_end[nodes]
    listed, at = (
        tuple(splits.listed[runs(starts, ends - starts)].tolist()),
        offsets_of(ends - starts),
    )
    subsets = map(listed.__getitem__, map(slice, at[:-1].tolist(), at[1:].tolist()))
    columns = splits.feature, splits.cut, splits.otherwise
    return list(map(test, *(it[nodes].tolist() for it in columns), subsets))


def _presence(training: Training, variable: Variable) -> Condition:
    """A value without a place in an order is taken for missing, where that matters."""
    if variable.steps and variable.column.kind == "text":
        unplaced = np.isnan(variable.values) & ~variable.column.missing()
        if training.trend is not None or unplaced.any():
            return Compare(variable.name, ">=", variable.steps[0])
    return Missing(variable.name, negated=True)


def _is_flag(training: Training) -> Array:
    """Which columns hold only the numbers 0 and 1. `== 1` would not keep a direction for a 2."""
    grid = training.grid
    flags = (grid.lowest.min(axis=1) == 0) & (grid.highest.max(axis=1) == 1)
    flags &= training.trend is None
    if flags.any():
        flags &= [it.column.kind == "number" and it.ranked is None for it in training.variables]
        flags &= distinct_counts(training.variables, grid) == 2
    return flags
