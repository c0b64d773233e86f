import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import check_estimator

import rulewood as rw
from rulewood.sklearn import TreeClassifier, TreeRegressor


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [*map(TreeClassifier, ["auto", "id3", "c45", "cart"]), *map(TreeRegressor, ["auto", "cart"])],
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


@pytest.fixture
def sums():
    random = np.random.default_rng(0)
    X = random.integers(0, 5, (400, 4)) * (random.random((400, 4)) < 0.5)
    return X, X[:, 1] - X[:, 3] + random.normal(size=400)


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.coo_array])
def test_sparse_input_is_its_dense_form(sums, kind):
    X, y = sums
    model = TreeRegressor("cart", max_depth=2).fit(kind(X), y)
    assert model.tree_ == TreeRegressor("cart", max_depth=2).fit(X, y).tree_
    assert (model.predict(kind(X)) == model.predict(X)).all()


@pytest.mark.parametrize("share", [0.05, "5%"])
def test_a_share_of_the_rows_as_the_least_leaf(sums, share):
    trees = [TreeRegressor("cart", min_samples_leaf=it).fit(*sums).tree_ for it in (share, 20, 1)]
    assert trees[0] == trees[1] != trees[2]


def test_a_share_of_the_weight_as_the_least_leaf():
    X, y = (
        np.random.default_rng(0).normal(size=(300, 2)).astype(np.float32),
        np.arange(300) % 3 == 0,
    )
    options = {"min_weight_fraction_leaf": 0.1, "class_weight": {True: 5, False: 1}}
    ours, theirs = TreeClassifier("cart", **options), DecisionTreeClassifier(**options)
    assert ours.fit(X, y).predict_proba(X) == pytest.approx(theirs.fit(X, y).predict_proba(X))


def test_paths_and_logarithms(sums):
    X, y = sums
    model = TreeClassifier("cart", max_depth=3, class_weight={True: 3}).fit(X, y > 0)
    paths, nodes = model.decision_path(X).toarray(), list(rw.walk(model.tree_))
    for row, path in zip(X[:20], paths, strict=False):
        met = rw.explain(model.tree_, {f"x{at}": it for at, it in enumerate(row)}).tests
        *tests, leaf = (nodes[at] for at in np.flatnonzero(path))
        assert [it.condition for it in tests] == [rw.condition(it.test) for it in met]
        assert leaf.value == model.predict([row])[0]
    assert np.exp(model.predict_log_proba(X)) == pytest.approx(model.predict_proba(X))
    assert (model.predict_proba(X).argmax(axis=1) == model.predict(X)).all()


@pytest.mark.parametrize("signs", [[0, 1, 0, -1], {"x1": 1, 3: -1}])
def test_monotonic_cst_is_about_the_second_class(sums, signs):
    X, y = sums
    model = TreeClassifier("cart", monotonic_cst=signs).fit(X, np.where(y > 0, "up", "down"))
    for column, sign in (1, 1), (3, -1):
        moves = model.predict_proba(X + np.eye(4)[column])[:, 1] - model.predict_proba(X)[:, 1]
        assert (sign * moves).min() == 0 < (sign * moves).max()
    with pytest.raises(rw.RulewoodError, match="each of the 4 columns"):
        TreeRegressor(monotonic_cst=[1, 2, 0, 0]).fit(X, y)


@pytest.mark.parametrize("y", [np.array([b"a", b"b"]), np.array([1, "a"], object)])
def test_labels_that_cannot_be_classes_are_refused(y):
    with pytest.raises(rw.RulewoodError, match=r"^y: "):
        TreeClassifier().fit([[0], [1]], y)


def test_one_number_weighs_every_row():
    model = TreeClassifier("cart").fit([[0], [1]], ["a", "b"], sample_weight=2.5)
    assert [leaf.counts for leaf in rw.leaves(model.tree_)] == [((("a", 2.5),),), ((("b", 2.5),),)]


def test_no_rows_take_no_paths():
    X = pl.DataFrame({"x": [0, 1]})
    assert TreeClassifier("cart").fit(X, ["a", "b"]).decision_path(X[:0]).shape == (0, 3)


def test_an_infinity_in_an_array_compares_as_a_number_as_in_a_frame():
    X, y = np.array([[-np.inf], [1], [2], [8], [9], [np.inf]]), [0, 0, 0, 1, 1, 1]
    for given in X, pd.DataFrame(X, columns=["x"]):
        assert TreeClassifier("cart").fit(given, y).predict(given).tolist() == y
