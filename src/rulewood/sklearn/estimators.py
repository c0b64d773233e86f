"""The two estimators."""

from collections.abc import Mapping
from inspect import signature
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted
from toolz import keyfilter

from rulewood.errors import RulewoodError
from rulewood.learning.importance import importances
from rulewood.learning.learn import learn
from rulewood.learning.options import Options, Task
from rulewood.run.blending import shares_of
from rulewood.run.engine.routing import answer, reach
from rulewood.run.predict import predict
from rulewood.sklearn.inputs import (
    Array,
    checked_outcomes,
    options_from,
    refusing,
    table_to_decide,
    table_to_fit,
    validated,
    with_labels,
)
from rulewood.table.columns import Table
from rulewood.tree.index import index_of
from rulewood.tree.nodes import decided_leaves
from rulewood.tree.tallies import without_class_weights
from rulewood.tree.values import literal, value_key


class _Tree(MultiOutputMixin, BaseEstimator):
    _task: Task

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn `tree_`. An array's columns are called x0, x1 and so on."""
        if y is None:
            raise RulewoodError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        table = table_to_fit(validated(self, X, reset=True))
        self._columns = tuple(table.columns)
        with refusing("y", TypeError):
            outcomes = self._outcomes(y)
        self.n_outputs_ = outcomes.shape[1]
        table, roles = with_labels(table, y, outcomes, sample_weight)
        self.tree_ = learn(table, task=self._task, **roles, **self._options())
        return self

    def apply(self, X: Any) -> Array:
        """For each row, the index of its leaf in `rulewood.leaves(tree_)`."""
        table = self._table(X)
        return reach(self.tree_, table)

    def decision_path(self, X: Any) -> Any:
        """A sparse [row, node] matrix: which nodes of `rulewood.walk(tree_)` each row meets."""
        reached, index = self.apply(X), index_of(self.tree_)
        ends, rows = np.unique(reached, return_inverse=True)
        parents, steps = (
            np.array(index.parents),
            [(np.arange(len(ends)), np.array(index.leaves)[ends])],
        )
        while (going := steps[-1][1] > 0).any():
            paths, nodes = steps[-1]
            steps.append((paths[going], parents[nodes[going]]))
        paths, nodes = map(np.concatenate, zip(*steps, strict=True))
        shape = len(ends), len(index.nodes)
        return sparse.csr_matrix((np.ones(len(nodes), np.intp), (paths, nodes)), shape)[rows]

    @property
    def feature_importances_(self) -> Array:
        """Each column's share of the fall in impurity."""
        check_is_fitted(self)
        shares = importances(
            self.tree_, Options(algorithm=self.algorithm, criterion=self.criterion)
        )
        return np.array([shares.get(name, 0.0) for name in self._columns])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _options(self) -> dict[str, Any]:
        return options_from(keyfilter(_PARAMETERS.__contains__, vars(self)), self._columns)

    def _outcomes(self, y: Any) -> Array:
        return checked_outcomes(y, self._task == "regression")

    def _table(self, X: Any) -> Table:
        check_is_fitted(self)
        return table_to_decide(self.tree_, validated(self, X, reset=False), self._columns)


class TreeClassifier(ClassifierMixin, _Tree):
    """A classification tree. The parameters are the options of `rulewood.learn`."""

    _task = "classification"

    def __init__(
        self,
        algorithm: str = "auto",
        *,
        criterion: str | None = None,
        missing: str | None = None,
        features: Any = None,
        categorical: Any = None,
        ignore: Any = None,
        ordered: Any = None,
        rises: Any = None,
        falls: Any = None,
        monotonic_cst: Any = None,
        positive: Any = None,
        class_weight: Any = None,
        objective: str | None = None,
        max_depth: int | None = None,
        max_leaves: int | None = None,
        min_samples_split: float | str | None = None,
        min_samples_leaf: float | str | None = None,
        min_weight_fraction_leaf: float | None = None,
        min_gain: float | None = None,
        min_impurity: float | None = None,
        prune: str | None = None,
        confidence: float | None = None,
        alpha: float | None = None,
        folds: int | None = None,
        seed: int | None = None,
    ) -> None:
        _keep(self, locals())

    def predict(self, X: Any) -> Array:
        """Each row's class, as the rules decide it."""
        table = self._table(X)
        decided = zip(*[leaf.values for leaf in decided_leaves(self.tree_)], strict=True)
        by_leaf = [own[_places(own, it)] for own, it in zip(self._classes, decided, strict=True)]
        return answer(self.tree_, table, np.stack(by_leaf, 1) if by_leaf[1:] else by_leaf[0])

    def predict_proba(self, X: Any) -> Any:
        """The share of each of `classes_` at each row's leaf; a list, for several outputs.

        As in scikit-learn, class weights count, so that the largest share is the prediction.
        """
        table, shares = self._table(X), []
        parts = shares_of(without_class_weights(self.tree_))
        for classes, target, part in zip(self._classes, self.tree_.targets, parts, strict=True):
            by_leaf = np.zeros((len(part), len(classes)))  # a class of no weight has none
            by_leaf[:, _places(classes, target.classes)] = part
            shares.append(answer(self.tree_, table, by_leaf))
        return shares[0] if self.n_outputs_ == 1 else shares

    def predict_log_proba(self, X: Any) -> Any:
        """The logarithms of `predict_proba`."""
        shares = self.predict_proba(X)
        with np.errstate(divide="ignore"):
            return np.log(shares) if self.n_outputs_ == 1 else list(map(np.log, shares))

    def _options(self) -> dict[str, Any]:
        """As in scikit-learn, 1 names the class True, a fold may lack a weighted class, and the
        second of two classes is the positive one."""
        options, given = super()._options(), self.class_weight
        if (
            (options["rises"] or options["falls"])
            and self.positive is None
            and len(self._classes[0]) == 2
        ):
            options["positive"] = self._classes[0][1]
        if isinstance(given, Mapping):
            own = {label: given[label] for label in self._classes[0] if label in given}
            if len(own) in (len(given), len(self._classes[0])):
                options["class_weight"] = own
        return options

    def _outcomes(self, y: Any) -> Array:
        outcomes = super()._outcomes(y)
        self._classes = list(map(_distinct, outcomes.T))
        for classes in self._classes if outcomes.dtype.kind not in "biuU" else ():
            check_classification_targets(classes[:20])
        self.classes_ = self._classes[0] if len(self._classes) == 1 else self._classes
        return outcomes

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


class TreeRegressor(RegressorMixin, _Tree):
    """A regression tree. The parameters are the options of `rulewood.learn`."""

    _task = "regression"

    def __init__(
        self,
        algorithm: str = "auto",
        *,
        criterion: str | None = None,
        missing: str | None = None,
        features: Any = None,
        categorical: Any = None,
        ignore: Any = None,
        ordered: Any = None,
        rises: Any = None,
        falls: Any = None,
        monotonic_cst: Any = None,
        max_depth: int | None = None,
        max_leaves: int | None = None,
        min_samples_split: float | str | None = None,
        min_samples_leaf: float | str | None = None,
        min_weight_fraction_leaf: float | None = None,
        min_gain: float | None = None,
        min_impurity: float | None = None,
        prune: str | None = None,
        alpha: float | None = None,
        folds: int | None = None,
        seed: int | None = None,
    ) -> None:
        _keep(self, locals())

    def predict(self, X: Any) -> Array:
        """Each row's number, as the rules decide it."""
        table = self._table(X)
        return predict(self.tree_, table)


_PARAMETERS = {*signature(TreeClassifier).parameters, *signature(TreeRegressor).parameters}


def _keep(estimator: Any, arguments: dict[str, Any]) -> None:
    vars(estimator).update({name: value for name, value in arguments.items() if name != "self"})


def _distinct(labels: Array) -> Array:
    """NumPy would sort all of some Python objects."""
    return np.unique(np.fromiter(set(labels), object) if labels.dtype == object else labels)


def _places(classes: Array, labels: Any) -> list[int]:
    places = {value_key(literal(label)): place for place, label in enumerate(classes)}
    return [places[value_key(label)] for label in labels]
