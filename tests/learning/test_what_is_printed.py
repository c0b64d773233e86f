"""The text is the model: read back, it puts each training row where the learner did."""

import math
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from multiprocessing import get_context

import numpy as np
import pandas as pd
import polars as pl
import pytest

import rulewood as rw

ALGORITHMS = ["id3", "c45", "cart", "auto"]


def quietly(*arguments, **options):
    return rw.learn(*arguments, **options, on_note=lambda _: None)


@pytest.mark.parametrize(
    ("low", "high", "threshold"),
    [
        (0.36, 0.403, 0.3815),
        (30, 31, 30.5),
        (1000, 1001, 1000.5),
        (0.000001, 0.000003, 0.000002),
        (20240100, 20240101, 20240100.5),
        (1234.5678, 9876.5432, 5556),
        (-1, 1, 0),
        (1.0, math.nextafter(1.0, 2), 1),
        (0.3, 0.1 + 0.2, 0.3),
        (0.0, 5e-324, 0),
        (2**53, 2**53 + 1, 2**53),
        (2**62 + 1, 2**62 + 3, 2**62 + 2),
        (2**64 - 2, 2**64 - 1, 2**64 - 2),
        (1.6e308, 1.7e308, 1.65e308),
        (5.0, math.inf, 5),
        (-math.inf, -3.0, -7),
        (np.float32(0.1), np.float32(0.2), 0.15),
        (date(2024, 1, 1), date(2024, 1, 11), date(2024, 1, 6)),
    ],
)
@pytest.mark.parametrize("algorithm", ["cart", "c45"])
def test_thresholds(algorithm, low, high, threshold):
    data = {
        "x": pl.Series([low, high] * 4, dtype=pl.UInt64 if high == 2**64 - 1 else None),
        "y": ["a", "b"] * 4,
    }
    tree = rw.parse(str(rw.learn(data, "y", algorithm)))
    assert tree.root.condition == (rw.col("x") <= threshold)
    assert list(rw.predict(tree, data)) == data["y"]


def test_a_threshold_keeps_the_whole_column_on_its_side():
    data = {"g": [*"ppqqqq"], "x": [1.0, 2.00013, 1.50001, 0.5, 3, 4], "y": [*"abcccc"]}
    assert "x <= 1.5001 " in str(rw.learn(data, "y", "cart"))
    data["x"][:3] = 0.1, 0.7, 0.4
    assert "x <= 0.4 " in str(rw.learn(data, "y", "cart"))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_awkward_names_and_values(algorithm):
    values = ["东,南", 'a"b', "else", "007", "<=50K", "if", "收入（万元）", " x", "a\nb"]
    data = {"收入（万元）": values * 12, "if": [0, 1] * 54, "then": values[::-1] * 12}
    tree = rw.parse(str(rw.learn(data, "then", algorithm)))
    assert list(rw.predict(tree, data)) == data["then"]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(
    "data",
    [{"x": [1, 2], "y": "aa"}, {"x": [1] * 3, "y": "aba"}, {"y": "aab"}, {"x": [None], "y": "a"}],
)
def test_one_leaf(algorithm, data):
    tree = rw.learn(data | {"y": list(data["y"])}, "y", algorithm)
    assert rw.to_text(tree, counts=False).endswith("\nalways a\n")


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_counts_are_those_of_the_rows_that_the_text_sends_there(loans, algorithm):
    data = loans.drop(columns="loss")
    tree = rw.parse(str(rw.learn(data, "status", algorithm)))
    assert [it for it in rw.check(tree, data) if it.severity != "note"] == []
    if algorithm in ("cart", "auto"):
        assert rw.recount(tree, data) == tree


def test_missing_values_take_the_else_side():
    data = {"x": [1, 2, 3, 4, 5, 6, None, None], "y": [*"aabbbbaa"]}
    assert rw.learn(data, "y", "cart").root.condition == (rw.col("x") > 2.5)
    data["y"] = [*"aaaaaabb"]
    assert rw.learn(data, "y", "cart").root.condition == rw.col("x").is_not_missing()


def test_a_column_of_0_and_1_is_tested_for_equality():
    assert "if x == 1 then" in str(rw.learn({"x": [0, 0, 1.0], "y": [*"aab"]}, "y", "cart"))


def test_ties_between_classes():
    def decision(labels, **options):
        return rw.learn(pd.DataFrame({"y": labels}), "y", "cart", **options).root.value

    assert decision(["b", "a"]) == "a"
    assert decision(["b", "a"], classes=["b", "a"]) == "b"
    assert decision(pd.Categorical(["b", "a"], categories=["c", "b", "a"])) == "b"


def test_only_cart_takes_a_split_of_no_gain():
    xor = {"a": [*"ppqq"] * 4, "b": [*"pqpq"] * 4, "y": [*"nyyn"] * 4}
    assert [len(rw.leaves(rw.learn(xor, "y", it))) for it in ("cart", "id3", "c45")] == [4, 1, 1]


def test_regression_values_are_short_and_close(loans):
    tree = quietly(loans, "loss", "cart", max_depth=4)
    means = loans.groupby(rw.predict(tree, loans))["loss"].mean()
    assert (abs(means - means.index) < 1e-4 * np.minimum(loans["loss"].std(), abs(means))).all()
    assert max(len(repr(leaf.value)) for leaf in rw.leaves(tree)) <= 8


@pytest.mark.parametrize(
    "options",
    [
        {"algorithm": "id3", "max_depth": 5},
        {"algorithm": "c45"},
        {"algorithm": "cart", "prune": "cost-complexity"},
        {"algorithm": "cart", "prune": "reduced-error", "missing": "spread"},
        {"algorithm": "cart", "target": "loss", "weight": "w", "max_leaves": 300},
        {"algorithm": "auto", "class_weight": "balanced"},
        {"algorithm": "auto", "target": "loss"},
    ],
)
def test_the_order_of_the_rows_changes_nothing(loans, options):
    data = pd.concat([loans.assign(score=loans.score + it / 7) for it in range(10)])
    data = data.assign(w=data.score % 3 / 7 + 0.1).drop(
        columns="status" if "target" in options else "loss"
    )
    options = {"target": "status"} | options
    shuffled = pl.from_pandas(data.sample(frac=1, random_state=1))
    assert str(quietly(data, **options)) == str(quietly(shuffled, **options))


def wide_tree(_=None):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30_000, 12)).round(2)
    data = {f"x{at}": column for at, column in enumerate(X.T)}
    return str(rw.learn(data | {"y": X[:, 0] * X[:, 1] > X[:, 2]}, "y", "cart"))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_and_forks_change_nothing(monkeypatch):
    expected = wide_tree()
    for threads in "1", "5":
        monkeypatch.setenv("NUMBA_NUM_THREADS", threads)
        assert wide_tree() == expected
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(wide_tree, range(3))) == {expected}
    if hasattr(os, "fork"):
        forking = get_context("fork")
        answers = forking.Queue()
        child = forking.Process(target=lambda: answers.put(wide_tree()))
        child.start()
        assert answers.get(timeout=60) == expected
        child.join()


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_small_tables_need_no_compiler_and_get_the_same_tree(loans, algorithm, tmp_path):
    wide_tree()  # from here on, this process runs compiled
    path = tmp_path / "small.parquet"
    loans.drop(columns="loss").head(60).to_parquet(path)
    program = (
        "import sys, rulewood as rw; print(rw.learn(sys.argv[1], 'status', sys.argv[2]), end='');"
        "assert 'numba' not in sys.modules"
    )
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", program, path, algorithm]
    printed = subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout
    assert printed == str(quietly(path, "status", algorithm))


def test_a_tree_thousands_of_levels_deep():
    data = {"x": np.arange(2400) / 2, "y": np.arange(2400) % 2 == 0}
    tree = rw.parse(str(rw.learn(data, "y", "cart")))
    assert (rw.predict(tree, data) == data["y"]).all()
