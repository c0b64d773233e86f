"""A fitted scikit-learn tree, or a pipeline that ends in one, as rules."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from attrs import evolve
from toolz import identity

from rulewood.collector import collector_paused
from rulewood.convert.imports.sklearn.classes import with_classes
from rulewood.errors import RulewoodError, counted
from rulewood.notes import Note, OnNote, notifier
from rulewood.text.mistakes import require_runnable
from rulewood.tree.counts import Counts, class_counts, number_counts, round_count
from rulewood.tree.declarations import Choice, Domain, Feature, Range, Target
from rulewood.tree.nodes import If, Leaf, Node, Tree
from rulewood.tree.schema import UNDECLARED_TARGET
from rulewood.tree.values import Value, checked_name
from rulewood.tree.walks import Expanded, unfold

if TYPE_CHECKING:
    from rulewood.convert.imports.sklearn.encoders import Feeds


@collector_paused()
def from_sklearn(
    model: Any,
    feature_names: Iterable[str] | None = None,
    target: str | Iterable[str] | None = None,
    *,
    classes: Iterable[Value] | Mapping[Any, Value] | None = None,
    data: Any = None,
    exact: bool = False,
    on_note: OnNote | None = None,
) -> Tree:
    """The rules of a fitted decision tree, or of a pipeline of encoders, imputers and scalers.

    Features are named as they were in fitting, else by `feature_names`, else x0, x1, ….
    `classes` gives the classes other names, such as a LabelEncoder's, or else another order.
    A model does not record which columns held true and false; `data`, a sample, tells.
    Thresholds keep the decision for every float64, except in a column that held whole numbers or
    short decimals: there they stay short, as 30.5, unless `exact` is set.
    """
    steps, estimator = _parts(model)
    from rulewood.convert.imports.sklearn.encoders import Feed, encoded, through
    from rulewood.convert.imports.sklearn.imputed_none import columns_with_none

    names = _feature_names(getattr(model, "best_estimator_", model), estimator, feature_names)
    feeds: Feeds = [Feed(name) for name in names]
    for step in steps:
        feeds = through(step, feeds)
    if getattr(estimator, "is_categorical_", None) is not None:
        if not hasattr(estimator, "_categorical_encoder"):
            raise RulewoodError(
                "this tree's categories were encoded by its forest. Fit a single tree."
            )
        chosen = [at for at, flag in enumerate(estimator.is_categorical_) if flag]
        coded = encoded(estimator._categorical_encoder, [feeds[at] for at in chosen])
        for at, feed in zip(chosen, coded, strict=True):
            feeds[at] = feed
    if data is not None:
        feeds = _with_booleans(feeds, data, names, on_note)
    targets = _targets(estimator, target, names)
    root, used = _rules(estimator, feeds, targets, exact, columns_with_none(feeds, data, names))
    tree = Tree(root, [*targets, *(Feature(name, used[name]) for name in names if name in used)])
    require_runnable(tree)
    if getattr(estimator, "class_weight", None) is not None and not targets[0].weights:
        message = (
            "the model does not keep its class weights, so counts and shares stay weighted; "
            "`rulewood recount` (rw.recount) gives true ones"
        )
        notifier(on_note)(Note("weighted-counts", message, important=True))
    return tree if classes is None else with_classes(tree, classes)


def _parts(model: Any) -> tuple[list[Any], Any]:
    """The steps that come before the tree, and the tree."""
    steps: list[Any] = []
    last = getattr(model, "best_estimator_", model)
    if not any(kind.__module__.startswith("sklearn.") for kind in type(last).__mro__):
        raise _not_a_tree(last)
    from sklearn.pipeline import Pipeline
    from sklearn.tree import BaseDecisionTree

    while isinstance(last, Pipeline):
        *before, last = (step for _, step in last.steps)
        steps, last = [*steps, *before], getattr(last, "best_estimator_", last)
    if not isinstance(last, BaseDecisionTree):
        raise _not_a_tree(last)
    if not hasattr(last, "tree_"):
        raise RulewoodError(f"this {type(last).__name__} is not fitted. Call its `fit` first.")
    return steps, last


def _not_a_tree(model: Any) -> RulewoodError:
    remedy = "Give a DecisionTreeClassifier or DecisionTreeRegressor, alone or ending a Pipeline."
    if hasattr(model, "n_estimators"):
        remedy = "Convert one of its `estimators_`, or fit a single tree."
    elif isinstance(getattr(model, "tree_", None), Tree):
        remedy = "Its rules are in `.tree_`."
    return RulewoodError(f"{type(model).__name__} is not one scikit-learn decision tree. {remedy}")


def _names(given: Any, count: int, option: str) -> list[str]:
    names = [checked_name(name) for name in ([given] if isinstance(given, str) else given)]
    if len(set(names)) != count or len(names) != count:
        raise RulewoodError(
            f"`{option}` needs {counted(count, 'distinct name')}, but has {len(set(names))}."
        )
    return names


def _feature_names(model: Any, estimator: Any, given: Any) -> list[str]:
    while hasattr(model, "steps"):
        model = next(step for _, step in model.steps if step not in (None, "passthrough"))
    count = getattr(model, "n_features_in_", estimator.n_features_in_)
    if given is None:
        given = getattr(model, "feature_names_in_", [f"x{at}" for at in range(count)])
    return _names(given, count, "feature_names")


def _with_booleans(feeds: "Feeds", data: Any, names: list[str], on_note: OnNote | None) -> "Feeds":
    from rulewood.convert.imports.sklearn.encoders import Feed
    from rulewood.convert.imports.sklearn.scaling import scaled
    from rulewood.table.loading import load_table

    unnamed = getattr(data, "ndim", None) == 2 and not hasattr(data, "columns")
    table = load_table(data, columns=names if unnamed else None, only=names, on_note=on_note)
    return [
        evolve(
            feed, codes={it: scaled(it, feed.scalings) + 0.0 for it in (False, True)}, unseen=None
        )
        if isinstance(feed, Feed)
        and feed.codes is None
        and table.column(feed.name).kind == "boolean"
        else feed
        for feed in feeds
    ]


def _targets(estimator: Any, given: Any, features: Sequence[str]) -> list[Target]:
    count = estimator.n_outputs_
    if given is None:
        stem = UNDECLARED_TARGET
        while any(name.startswith(stem) for name in features):
            stem = f"_{stem}"
        given = stem if count == 1 else [f"{stem}_{at + 1}" for at in range(count)]
    names = _names(given, count, "target")
    if not hasattr(estimator, "classes_"):
        return [Target(name) for name in names]
    if count > 1:
        return [Target(n, list(c)) for n, c in zip(names, estimator.classes_, strict=True)]
    return [Target(names[0], list(estimator.classes_), _class_weights(estimator))]


def _class_weights(estimator: Any) -> list[tuple[Any, float]]:
    given, classes = estimator.class_weight, estimator.classes_
    if isinstance(given, Mapping):
        return [(label, given.get(label, 1)) for label in classes]
    if given is None:
        return []
    import numpy as np

    # Balanced weights are not kept, but at each node they turn the counts back into its rows.
    fitted = estimator.tree_
    counts = fitted.value[:, 0] * fitted.weighted_n_node_samples[:, None]
    inverses, _, rank, _ = np.linalg.lstsq(counts, fitted.n_node_samples)
    if rank < len(classes) or not np.allclose(counts @ inverses, fitted.n_node_samples):
        return []
    return [(label, round_count(1 / part)) for label, part in zip(classes, inverses, strict=True)]


_Place = tuple[int, dict[str, tuple[Value, ...]]]  # a node, and the categories that can reach it


def _rules(
    estimator: Any, feeds: "Feeds", targets: Sequence[Target], exact: bool, nones: set[str]
) -> tuple[Node, dict[str, Domain]]:
    """The root, and the domain of each feature that it tests."""
    from rulewood.convert.imports.sklearn.encoders import Opaque
    from rulewood.convert.imports.sklearn.imputed_none import require_one_kind_of_missing
    from rulewood.convert.imports.sklearn.splits import category_split, number_split, router

    fitted = estimator.tree_
    nodes, weights = fitted.__getstate__()["nodes"], fitted.weighted_n_node_samples
    lefts, rights = fitted.children_left.tolist(), fitted.children_right.tolist()
    rounded = set() if exact else _rounded_columns(fitted, feeds)
    used: dict[str, Domain] = {}

    def expand(place: _Place) -> Node | Expanded[_Place]:
        at, possible = place
        if lefts[at] < 0:
            return _leaf(estimator, at, targets)
        feed, goes_left = feeds[nodes[at]["feature"]], router(fitted, nodes, at)
        if isinstance(feed, Opaque):
            raise RulewoodError(feed.reason)
        if feed.name in nones:
            require_one_kind_of_missing(feed, goes_left)
        below = {True: possible, False: possible}
        if feed.codes is None:
            limit, short = float(nodes[at]["threshold"]), nodes[at]["feature"] in rounded
            test, left = number_split(feed, limit, goes_left, exact=not short)
        else:
            values = possible.get(feed.name, tuple(feed.codes))
            heavier = weights[lefts[at]] >= weights[rights[at]]
            (test, left), sides = category_split(feed, values, goes_left, bool(heavier))
            below = {
                side: possible | {feed.name: sides[side]} for side in sides if feed.codes
            } or below
        seeds = [(lefts[at] if side else rights[at], below[side]) for side in (left, not left)]
        if test is None:
            return identity, seeds[:1]
        used[feed.name] = _domain(feed.codes, used.get(feed.name))
        return partial(If, test), seeds

    root: _Place = 0, {}
    return unfold(root, expand), used


def _rounded_columns(fitted: Any, feeds: "Feeds") -> set[int]:
    from rulewood.convert.imports.sklearn.float32 import looks_rounded

    limits: dict[int, list[float]] = {}
    for column, limit in zip(fitted.feature.tolist(), fitted.threshold.tolist(), strict=True):
        if column >= 0 and math.isfinite(limit):
            limits.setdefault(column, []).append(limit)
    return {
        at for at, own in limits.items() if looks_rounded(own, getattr(feeds[at], "scalings", ()))
    }


def _domain(codes: Mapping[Value, float] | None, before: Domain | None) -> Domain:
    if codes is None:
        return Range()
    if before is not None and before != Choice((), open=True):
        return before
    return Choice(tuple(codes), open=not codes or not all(type(v) is bool for v in codes))


def _leaf(estimator: Any, at: int, targets: Sequence[Target]) -> Leaf:
    fitted = estimator.tree_
    weight = float(fitted.weighted_n_node_samples[at])
    values: list[Value] = []
    brackets: list[Counts] = []
    for target, figures in zip(targets, fitted.value[at].tolist(), strict=True):
        if target.classes is not None:
            shares = figures[: len(target.classes)]
            values.append(target.classes[shares.index(max(shares))])
            brackets.append(class_counts(target.classes, [_tidy(s * weight) for s in shares]))
        elif len(targets) == 1 and estimator.criterion in ("squared_error", "friedman_mse"):
            values.append(figures[0])
            brackets.append(number_counts(weight, math.sqrt(max(fitted.impurity[at], 0))))
        else:  # the model does not record the spread
            values.append(figures[0])
            brackets.append((("n", round_count(weight)),))
    return Leaf(values, brackets)


def _tidy(count: float) -> float:
    """A whole count, without the noise of having been stored as a share."""
    return round(count) if math.isclose(count, round(count), rel_tol=1e-9) else count
