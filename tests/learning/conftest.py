import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def loans():
    """A synthetic table with numbers, categories, dates and missing values."""
    rng, size = np.random.default_rng(7), 900
    frame = pd.DataFrame(
        {
            "score": rng.normal(620, 60, size).round(),
            "ratio": rng.gamma(2, 0.2, size),
            "job": rng.choice(["fixed", "temp", "none", "own"], size),
            "opened": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(rng.integers(300, size=size), "D"),
            "owner": rng.random(size) < 0.4,
        }
    )
    risk = (
        (600 - frame.score) / 40 + 2 * frame.ratio + (frame.job == "none") + rng.normal(size=size)
    )
    frame.loc[rng.random(size) < 0.1, "ratio"] = np.nan
    frame.loc[rng.random(size) < 0.1, "job"] = None
    return frame.assign(status=np.where(risk > 1.5, "bad", "good"), loss=(100 * risk).round(2))
