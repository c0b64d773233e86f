"""Shortcuts change no tree. A trace takes none: it searches every feature fully."""

import numpy as np
import pandas as pd
import pytest

import rulewood as rw
from rulewood.learning.grow.decimals import places_for, rounded

QUIET = {"on_note": lambda _: None}


@pytest.mark.parametrize("seed", range(12))
def test_c45_chooses_as_the_full_search_does(seed):
    rng, rows = np.random.default_rng(seed), 6000
    X = rng.normal(size=(rows, 8))
    signal = X[:, :4] @ rng.uniform(0, 1, 4) ** 2 + 3 * (X[:, 4] > 2.2) + rng.normal(size=rows)
    data = pd.DataFrame(np.where(rng.random(X.shape) < seed % 3 / 20, np.nan, X)).add_prefix("x")
    data["near"] = data.x0 + rng.normal(size=rows) / 50
    data["band"] = np.digitize(X[:, 1], [-1, 0, 1]).astype(str)
    data["y"] = np.digitize(signal, [0, 1][: 1 + seed % 2])
    options = {"max_depth": 4, "prune": "none", "on_note": lambda _: None}
    assert rw.learn(data, "y", "c45", **options) == rw.learn(
        data, "y", "c45", trace=True, **options
    )


@pytest.mark.parametrize("seed", range(36))
def test_cart_chooses_as_the_full_search_does(seed):
    rng, rows = np.random.default_rng(seed), [500, 500, 3000][seed % 3]
    X = rng.normal(size=(rows, 10))
    signal = seed % 2 * X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(size=rows)
    X[:, 3], X[:, 4], X[:, 5], X[:, 9] = X[:, 3].round(), X[:, 4] > 1, np.exp(4 * X[:, 5]), X[:, 0]
    absent = rng.random(X.shape) < rng.choice([0, 0.1]) * (1 + (signal[:, None] > 1))
    data = pd.DataFrame(np.where(absent, np.nan, X)).add_prefix("x")
    data.insert(2, "band", np.digitize(X[:, 1], [-1, 0, 1]).astype(str))
    data["kind"] = rng.choice([*"abcdef"], rows)
    signal += 2 * (data.kind < "c") * (seed % 5 == 0)
    limits = [None, [0], [2.2], [-1, 0, 1, 3]][seed % 4]
    data["y"] = np.digitize(signal, limits) if limits else signal
    weights = [np.ones(rows), rng.integers(1, 4, rows), np.exp(3 * rng.normal(size=rows))]
    data["w"] = weights[rng.integers(3)]
    options = {
        "weight": "w",
        "criterion": str(rng.choice(["gini", "entropy"])) if limits else None,
        "min_samples_leaf": rng.choice([1, 1, 9]),
        "max_depth": None if rows < 1000 else 5,
    }
    fully = rw.learn(data, "y", "cart", trace=True, **options, **QUIET)
    assert rw.learn(data, "y", "cart", **options, **QUIET) == fully
    assert repr(rw.leaves(rw.parse(str(fully)))) == repr(rw.leaves(fully))


def test_arrays_are_rounded_as_single_numbers_are():
    rng = np.random.default_rng(0)
    halves = (rng.integers(10**5, size=3000) + 0.5) / 10.0 ** rng.integers(-3, 9, 3000)
    any_size = rng.normal(size=3000) * 10.0 ** rng.integers(-320, 300, 3000)
    numbers = np.concatenate((halves, np.nextafter(halves, 0), -halves, any_size, [1e3, 1e-3]))
    for digits in 1, 4, 5, 12, 17:
        expected = [float(f"{it:.{digits - 1}e}") for it in numbers]
        assert rounded(numbers, places_for(numbers, digits)).tolist() == expected
