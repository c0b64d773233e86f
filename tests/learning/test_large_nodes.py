"""At large nodes C4.5 first tries to choose without counting every cut. A trace counts them all."""

import numpy as np
import pandas as pd
import pytest

import rulewood as rw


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
