"""Synthetic tables for timing: five columns carry a noisy signal, and the others none."""

import numpy as np
import pandas as pd


def table(rows, width=20, *, classes=2, whole=False, missing=0.0, categories=(), seed=0):
    """Features x0, x1, … and the target y, which is a number if `classes` is 0.

    `whole` gives whole numbers with 50 to 300 values a column. `categories` gives the number of
    values of every second column, from the first on, which then holds text.
    """
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(width, rows))
    y = X[0] + X[1] * X[2] + np.sin(2 * X[3]) + X[4] / 2 + 0.7 * rng.normal(size=rows)
    if classes:
        y = np.searchsorted(np.quantile(y, np.arange(1, classes) / classes), y)
    for column in X if missing else ():
        column[rng.random(rows) < missing] = np.nan
    columns = {f"x{at}": column for at, column in enumerate(X)}
    if whole:
        counts = np.linspace(50, 300, width)
        columns = dict(zip(columns, map(_steps, X, counts), strict=True))
    for at, count in zip(range(0, width, 2), categories, strict=False):
        names = rng.permutation([f"v{code}" for code in range(count)])
        columns[f"x{at}"] = pd.Categorical.from_codes(_steps(X[at], count), names).astype(str)
    return pd.DataFrame(columns | {"y": y}, copy=False)


def _steps(column, count):
    return np.clip((column + 3) / 6 * count, 0, int(count) - 1).astype(np.int64)
