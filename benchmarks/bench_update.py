"""Updating a tree, beside learning it afresh.

Quality is averaged over the public tables of `tables.py` and five rotations of their folds. The old
tree is CART with 12 leaves on three folds, the new data is those folds moved on by one, and the
remaining fold is the test. Drift is synthetic: the class becomes the next one wherever one numeric
column is in its top quarter. The timed tables are synthetic too.
"""

import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
import tables
from harness import Result, best_time, process_time, timed, within

import rulewood as rw
from rulewood.tree.walks import tests_under

CART = {"algorithm": "cart", "max_leaves": 12}


def quiet(_):
    pass


def drifted(frame, target, rotation):
    """The frame after the drift, and the rows that it touched. The rotation picks the column."""
    numbers = frame.drop(columns=target).select_dtypes("number")
    tops = numbers > numbers.quantile(0.75)
    usable = [name for name in tops if tops[name].mean() > 0.15]
    region = tops[usable[rotation * len(usable) // tables.FOLDS]].to_numpy()
    classes = sorted(frame[target].unique())
    following = frame[target].map(dict(zip(classes, classes[1:] + classes[:1], strict=True)))
    return frame.assign(**{target: frame[target].mask(region, following)}), region


def share_of_new_tests(old, new):
    before, after = (Counter(tests_under(tree.root)) for tree in (old, new))
    return (after - before).total() / max(after.total(), 1)


def figures(old, new, test, target, outside):
    """Accuracy, decisions changed outside the drift, and tests that are new, in per cent."""
    before, after = (rw.predict(tree, test) for tree in (old, new))
    right, changed = after == test[target].to_numpy(), (after != before)[outside]
    return 100 * np.array([right.mean(), changed.mean(), share_of_new_tests(old, new)])


def trial(frame, fold, target, rotation):
    fold = (fold - rotation) % tables.FOLDS
    earlier, later, test = np.isin(fold, (1, 2, 3)), np.isin(fold, (2, 3, 4)), fold == 0
    moved, region = drifted(frame, target, rotation)

    def updated(tree, data):
        return rw.update(tree, data[later], add_features=True, on_note=quiet)

    def compared(old, data, outside):
        trees = updated(old, data), rw.learn(data[later], target, **CART, on_note=quiet)
        return [figures(old, tree, data[test], target, outside[test]) for tree in trees]

    old, everywhere = rw.learn(frame[earlier], target, **CART, on_note=quiet), np.ones_like(test)
    young = rw.learn(frame[fold == 1], target, **CART, on_note=quiet)
    reverted = updated(updated(old, moved), frame)
    return {
        "no drift": compared(old, frame, everywhere),
        "drift": compared(old, moved, ~region),
        "young": compared(young, frame, everywhere),
        "restored": 100 * (rw.to_text(reverted, counts=False) == rw.to_text(old, counts=False)),
    }


def quality():
    trials = [
        trial(frame, fold, entry["target"], rotation)
        for entry in tables.suite()
        for frame, fold in [tables.load(entry)]
        for rotation in range(tables.FOLDS)
    ]
    means = {key: np.mean([it[key] for it in trials], axis=0) for key in trials[0]}
    for case, where, most_new in ("no drift", "", 4), ("drift", " outside the drifted region", 15):
        ours, afresh = means[case]
        yield accuracy(f"{case}: accuracy", ours[0], afresh[0], -0.2)
        yield share(f"{case}: decisions changed{where}", ours[1], afresh[1], 0.5)
        yield share(f"{case}: tests that are new", ours[2], afresh[2], most_new)
    yield accuracy("old tree from a third as much data: accuracy", *means["young"][:, 0])
    yield Result("the drift reverts: the old rules come back", f"{means['restored']:.0f}%")


def accuracy(work, ours, afresh, least=None):
    goal = () if least is None else (f"{least:+} or better", ours - afresh >= least)
    return Result(
        work, f"{ours:.2f}%", f"afresh: {afresh:.2f}%", f"{ours - afresh:+.2f} points", *goal
    )


def share(work, ours, afresh, most):
    return Result(
        work, f"{ours:.2f}%", f"afresh: {afresh:.1f}%", "", f"at most {most}%", ours <= most
    )


def applicants(seed, rows=5_000, cut=650):
    rng = np.random.default_rng(seed)
    score, age = rng.integers(300, 851, rows), rng.integers(18, 70, rows)
    good = ((score > cut) & (age > 25)) ^ (rng.random(rows) < 0.05)
    return pl.DataFrame({"score": score, "age": age, "y": np.where(good, "approve", "decline")})


def moved_cut(tries=40):
    text = "if score > 600 and age > 25 then approve\nelse decline\n"
    results = [
        str(rw.update(rw.parse(text), applicants(seed), target="y")) for seed in range(tries)
    ]
    one_line = sum(len(set(it.splitlines()) ^ set(text.splitlines())) == 2 for it in results)
    exact = results.count(text.replace("600", "650"))
    work = "the cut moves from 600 to 650 under 5% noise: one line changes"
    return Result(
        work, f"{one_line} of {tries}", f"to exactly 650: {exact}", "", "always", one_line == tries
    )


def synthetic(seed, rows, regression, drift=False):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 20))
    signal = x[:, 0] + x[:, 1] * x[:, 2] + np.sin(2 * x[:, 3]) + 0.5 * rng.normal(size=rows)
    signal = np.where(drift & (x[:, 4] > 0.6745), -signal, signal)
    y = signal if regression else np.where(signal > 0, "yes", "no")
    return pl.DataFrame({f"x{at}": x[:, at] for at in range(20)} | {"y": y})


def speed(rows, regression, goal=None):
    before = synthetic(0, rows, regression)
    tree = rw.learn(before, "y", "cart", max_leaves=30)
    learning = best_time(lambda: rw.learn(before, "y", "cart", max_leaves=30))
    for drift in False, True:
        data = synthetic(1, rows, regression, drift)
        seconds = best_time(lambda: rw.update(tree, data, add_features=True), repeats=3)  # noqa: B023
        work = f"update 30 leaves, {rows:,} rows{', regression' * regression}{', drift' * drift}"
        size = len(rw.leaves(rw.update(tree, data, add_features=True)))
        yield within(f"{work}: {size} leaves after", seconds, "learning them", learning, goal)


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
    yield from quality()
    yield moved_cut()
    yield from speed(1_000, regression=False)
    yield from speed(100_000, regression=False, goal=10)
    yield from speed(100_000, regression=True, goal=10)
    yield holes()
    yield command()
