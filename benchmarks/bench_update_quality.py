"""How good an updated tree is, beside one learned afresh.

Figures are averaged over the public tables of `tables.py` and five rotations of their folds. The
old tree is CART with 12 leaves on three folds, the new data is those folds moved on by one, and the
remaining fold is the test. Drift is synthetic: the class becomes the next one wherever one numeric
column is in its top quarter.
"""

from collections import Counter

import numpy as np
import tables
from bench_update import applicants
from harness import Result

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
        return rw.update(tree, data[later], add_features=True, objective="accuracy", on_note=quiet)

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


def run():
    yield from quality()
    yield moved_cut()
