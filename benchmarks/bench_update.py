"""Updating and pruning a tree, beside learning it afresh.

The tables are synthetic. In a drift, the target changes its sign wherever one column is in its top
quarter.
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from attrs import evolve
from harness import best_time, process_time, timed, within
from synthetic import table

import rulewood as rw


def applicants(seed, rows=5_000, cut=650):
    rng = np.random.default_rng(seed)
    score, age = rng.integers(300, 851, rows), rng.integers(18, 70, rows)
    good = ((score > cut) & (age > 25)) ^ (rng.random(rows) < 0.05)
    return pl.DataFrame({"score": score, "age": age, "y": np.where(good, "approve", "decline")})


def synthetic(seed, rows, regression, drift=False, width=20):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, width))
    signal = x[:, 0] + x[:, 1] * x[:, 2] + np.sin(2 * x[:, 3]) + 0.5 * rng.normal(size=rows)
    signal = np.where(drift & (x[:, 4] > 0.6745), -signal, signal)
    y = signal if regression else np.where(signal > 0, "yes", "no")
    return pl.DataFrame({f"x{at}": x[:, at] for at in range(width)} | {"y": y})


def speed(rows, regression, goal=None):
    before = synthetic(0, rows, regression)
    tree = rw.learn(before, "y", "cart", max_leaves=30)
    learning = best_time(lambda: rw.learn(before, "y", "cart", max_leaves=30))
    for drift in False, True:
        data = synthetic(1, rows, regression, drift)
        update = partial(rw.update, tree, data, add_features=True)
        seconds = best_time(update, repeats=3)
        work = f"update 30 leaves, {rows:,} rows{', regression' * regression}{', drift' * drift}"
        size = len(rw.leaves(update()))
        yield within(f"{work}: {size} leaves after", seconds, "learning them", learning, goal)


def wide():
    def seconds(width):
        tree = rw.learn(synthetic(0, 200, False, width=width), "y", "cart", max_leaves=30)
        data = synthetic(1, 200, False, drift=True, width=width)
        return best_time(partial(rw.update, tree, data, add_features=True), repeats=1)

    work = "update with any column, 200 rows x 20,000"
    return within(work, seconds(20_000), "2,000 columns", seconds(2_000))


def budgeted(rows):
    old, new = (table(rows, classes=10, seed=seed).eval("y = y == 9") for seed in (0, 1))
    learn = partial(rw.learn, old, "y", positive=True, budget=0.1)
    seconds = best_time(partial(rw.update, learn(), new, add_features=True), repeats=1)
    work = f"update a list with a budget, {rows:,} rows"
    return within(work, seconds, "learning it", best_time(learn, repeats=2))


def pruning():
    tree = rw.learn(synthetic(0, 40_000, False), "y", "cart", max_leaves=3_000)
    held_out = synthetic(1, 10_000, False)
    ways = {"at a given": {"alpha": 1e-4}, "10,000 rows choose": {"validation": held_out}}
    for how, options in ways.items():
        # A copy has none of what a tree works out once.
        prune = partial(rw.prune, method="cost-complexity", **options)
        seconds = best_time(lambda prune=prune: prune(evolve(tree)))
        yield timed(f"prune 3,000 leaves, {how} alpha", seconds)


def holes():
    data, start = (
        synthetic(0, 100_000, False),
        rw.parse("if x0 > 1 then yes else if x1 > 0 then ? else ?"),
    )
    filling = best_time(lambda: rw.learn(data, "y", "cart", max_leaves=30, start=start))
    learning = best_time(lambda: rw.learn(data, "y", "cart", max_leaves=30))
    return within("fill two holes up to 30 leaves, 100,000 rows", filling, "no start", learning)


def command():
    with tempfile.TemporaryDirectory() as folder:
        rules, data = Path(folder, "a.rules"), Path(folder, "a.csv")
        rules.write_text("if score > 600 and age > 25 then approve else decline", encoding="utf-8")
        applicants(0).write_csv(data)
        seconds = process_time("rulewood", "update", rules, data, "--target", "y", repeats=2)
    return timed("`rulewood update`, 5,000 rows, whole process", seconds)


def run():
    yield from speed(1_000, regression=False)
    yield from speed(100_000, regression=False, goal=10)
    yield from speed(100_000, regression=True, goal=10)
    yield wide()
    yield budgeted(10_000)
    yield budgeted(100_000)
    yield from pruning()
    yield holes()
    yield command()
