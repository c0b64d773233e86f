import numpy as np
import polars as pl
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import check_estimator

import rulewood as rw
from rulewood.sklearn import TreeClassifier, TreeRegressor


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [TreeClassifier(), TreeRegressor(), TreeClassifier("c45"), TreeRegressor("cart")],
    ids=repr,
)
def test_scikit_learns_own_checks(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert len(results) > 40
    assert [(it["check_name"], it["exception"]) for it in results if it["status"] == "failed"] == []


@pytest.mark.parametrize("algorithm", ["auto", "c45", "cart"])
@pytest.mark.parametrize("frame", [lambda it: it, pl.from_pandas], ids=["pandas", "polars"])
def test_frames_are_taken_as_they_are(loans, algorithm, frame):
    X = frame(loans.drop(columns=["status", "loss"]))
    model = TreeClassifier(algorithm).fit(X, loans["status"])
    assert model.tree_ == rw.learn(loans, "status", algorithm, ignore="loss")
    assert list(model.predict(X)) == list(rw.predict(model.tree_, X))
    assert (model.predict_proba(X) == rw.predict_proba(model.tree_, X)).all()
    assert model.feature_names_in_[model.feature_importances_.argmax()] == "score"


def test_importances_match_scikit_learns():
    X = np.random.default_rng(0).normal(size=(800, 4)).astype(np.float32)
    y = X[:, 0] + X[:, 1] * X[:, 2]
    limits = {"max_depth": 4, "min_samples_leaf": 20}
    expected = DecisionTreeRegressor(**limits).fit(X, y).feature_importances_
    assert TreeRegressor("cart", **limits).fit(X, y).feature_importances_ == pytest.approx(
        expected, abs=1e-4
    )


def test_grid_search_in_two_processes(loans):
    pipeline = make_pipeline(FunctionTransformer(), TreeClassifier("cart"))
    search = GridSearchCV(pipeline, {"treeclassifier__max_depth": [0, 3]}, cv=2, n_jobs=2)
    search.fit(loans.drop(columns=["status", "loss"]), loans["status"])
    assert search.best_params_ == {"treeclassifier__max_depth": 3}
