"""`rises` and `falls`, against a walk along every line of a grid of inputs."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import rulewood as rw

pytestmark = pytest.mark.filterwarnings("ignore::rulewood.RulewoodWarning")

GRADES = ["A1", "A2", "A10", "B1"]
DIRECTIONS = {"rises": ["a", "grade"], "falls": "flag"}


def table(seed, rows=400):
    """The truth has bumps, so a free tree breaks every direction."""
    random = np.random.default_rng(seed)
    a, b = random.uniform(0, 9, rows).round(2), random.integers(0, 6, rows)
    grade, job, flag = (random.integers(0, size, rows) for size in (4, 3, 2))
    y = a / 3 + np.sin(2 * a) + b * (job - 1) / 2 + np.array([0, 1.5, 1, 2])[grade]
    y += flag * np.where(b > 3, 0.5, -1) + random.normal(size=rows) / 2
    frame = pd.DataFrame({"a": a, "b": b, "flag": flag, "job": np.array(list("pqr"))[job]})
    frame["grade"] = np.array(GRADES)[grade]
    frame = frame.mask(random.random(frame.shape) < 0.08 * (seed % 2))
    return frame.assign(y=y, w=random.uniform(0.2, 3, rows))


def assert_monotone(tree, answer):
    tests = [it.condition for it in rw.walk(tree) if isinstance(it, rw.If)]
    cuts = [it.value for it in tests if it.feature == "a" and isinstance(it, rw.Compare)]
    limits = sorted({-1, *cuts, *np.nextafter(np.array(cuts, float), np.inf), 99})
    axes = {
        "a": [*limits, None],
        "grade": [*GRADES, "Z", None],
        "flag": [-1, 0, 0.5, 1, 2, None],
        "b": [*np.arange(0, 5.5, 0.5), None],
        "job": ["p", "q", "r", "new", None],
    }
    grid = pd.DataFrame(list(product(*axes.values())), columns=list(axes))
    found = answer(tree, grid).reshape([len(it) for it in axes.values()])
    assert np.diff(found[:-1], axis=0).min() >= 0
    assert np.diff(found[:, :-2], axis=1).min() >= 0
    assert np.diff(found[:, :, :-1], axis=2).max() <= 0
    return found


def share_of_bad(tree, grid):
    return rw.predict_proba(tree, grid)[:, tree.targets[0].classes.index("bad")]


WAYS = [
    {},
    {"max_leaves": 12, "weight": "w"},
    {"algorithm": "cart", "min_samples_leaf": 3},
    {"algorithm": "cart", "prune": "cost-complexity", "folds": 2, "weight": "w"},
    {"algorithm": "cart", "prune": "reduced-error"},
]


@pytest.mark.parametrize(("seed", "way"), list(enumerate(WAYS)), ids=str)
def test_a_number_keeps_its_directions_and_says_so(seed, way):
    frame = table(seed).drop(columns=[] if "weight" in way else "w")
    tree = rw.parse(str(rw.learn(frame, "y", **DIRECTIONS, **way)))
    assert_monotone(tree, rw.predict)
    assert "assert y rises with a\nassert y falls with flag\n" in str(tree)
    assert rw.score(tree, frame).r2 > 0.3
    assert not [it for it in rw.check(tree) if it.severity == "error"]


@pytest.mark.parametrize(("seed", "way"), list(enumerate(WAYS, 1)), ids=str)
@pytest.mark.parametrize("rate", [0.4, 0.12])
def test_shares_keep_their_directions(seed, way, rate):
    frame = table(seed, 600).drop(columns=[] if "weight" in way else "w")
    frame["y"] = np.where(frame.y > frame.y.quantile(1 - rate), "bad", "good")
    weights = "balanced" if seed % 3 == 0 else None
    tree = rw.learn(frame, "y", class_weight=weights, **DIRECTIONS, **way)
    assert np.ptp(assert_monotone(tree, share_of_bad)) > 0
    assert not tree.monotones


def test_the_same_data_breaks_a_free_tree():
    with pytest.raises(AssertionError):
        assert_monotone(rw.learn(table(0), "y", "cart", max_leaves=20, ignore="w"), rw.predict)


def test_whatever_is_pruned_later_keeps_them():
    tree = rw.learn(table(1), "y", "cart", ignore="w", min_samples_leaf=5, **DIRECTIONS)
    for method, options in (
        ("cost-complexity", {"alpha": 0.01}),
        ("reduced-error", {"validation": table(3)}),
    ):
        assert_monotone(smaller := rw.prune(tree, method, **options), rw.predict)
        assert len(rw.leaves(smaller)) < len(rw.leaves(tree))


@pytest.mark.parametrize("positive", [None, "low"])
def test_ordered_classes_keep_their_order(positive):
    frame, levels = table(1), ["low", "mid", "high"]
    frame["y"] = pd.qcut(frame.y, 3, levels if positive is None else levels[::-1]).astype(str)
    options = {"ordered": {"y": levels}, "positive": positive, "class_weight": {"mid": 2}}
    tree = rw.learn(frame, "y", "cart", ignore="w", **DIRECTIONS, **options)
    sign = -1 if positive else 1
    ranks = dict(zip(levels, (0, sign, 2 * sign), strict=True))
    assert_monotone(tree, lambda *it: pd.Series(rw.predict(*it)).map(ranks).to_numpy())
    assert_monotone(tree, lambda *it: rw.predict_proba(*it)[:, 0 if positive else 2])
    assert f"assert y {'falls' if positive else 'rises'} with a" in str(tree)


def test_the_order_of_rows_changes_nothing():
    frame = table(1).drop(columns="w")
    trees = [rw.learn(it, "y", "cart", **DIRECTIONS) for it in (frame, frame[::-1])]
    assert str(trees[0]) == str(trees[1])


def test_a_direction_that_the_data_keeps_costs_nothing():
    x = np.arange(200) % 20
    rows = {"x": x, "own": np.arange(200) < 100, "y": 10.0 * (x // 5) + (np.arange(200) < 100)}
    tree = rw.learn(rows, "y", "cart", task="regression", rises=["x", "own"])
    assert rw.predict(tree, rows).tolist() == rows["y"].tolist()


def test_holes_follow_the_asserts_of_their_rules():
    start = rw.parse(
        "target y: number\nfeature a: number\nfeature b: number\nfeature flag: number\n"
        "feature grade: {A1 < A2 < A10 < B1, ...}\n"
        "assert y rises with a\nassert y rises with grade\nassert y falls with flag\n"
        "if b > 2 then ? else ?"
    )
    assert_monotone(rw.learn(table(1), "y", "cart", start=start, ignore="w"), rw.predict)


def test_update_keeps_a_direction():
    rules = "target y: number\nfeature x: number\n%s\nif x > 6 then 3 else if x > 3 then 2 else 1"
    x = np.arange(900) % 9 + 1
    rows = {"x": x, "y": np.select([x > 6, x > 3], [4.0, 2.0], 3.0) + np.where(x == 5, 3, 0)}
    free, kept = (rw.update(rw.parse(rules % it), rows) for it in ("", "assert y rises with x"))
    assert np.diff(rw.predict(free, {"x": range(11)})).min() < 0
    assert np.diff(rw.predict(kept, {"x": range(11)})).min() >= 0
    assert rw.predict_one(kept, {"x": 9}) == 4


def test_update_lifts_every_leaf_past_the_next():
    rules = "target y: number\nfeature x: number\nassert y rises with x\n"
    rules += "if x > 6 then %s else if x > 3 then %s else %s"
    x = np.arange(900) % 9 + 1
    rows = {"x": x, "y": np.select([x > 6, x > 3], [13.0, 12.0], 11.0)}
    assert rw.predict(rw.update(rw.parse(rules % (3, 2, 1)), rows), rows).tolist() == [*rows["y"]]


def test_update_judges_two_edits_together():
    """Each side may move as far as the other stands, but they must not cross."""
    tree = rw.parse(
        "target y: number\nfeature x: number\nassert y rises with x\nif x > 3 then 10 else 0"
    )
    x = np.arange(400) % 8
    updated = rw.update(tree, {"x": x, "y": np.where(x > 3, 4.0, 6.0)})
    assert np.diff(rw.predict(updated, {"x": range(9)})).min() >= 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rises": "a", "falls": "a"}, "in both"),
        ({"rises": "aa"}, "no --rises column `aa`"),
        ({"rises": "y"}, "not among the features"),
        ({"rises": "a", "algorithm": "c45"}, "Use `auto` or CART"),
        ({"rises": "a"}, "which class of `y`"),
        ({"rises": "a", "positive": "c"}, "not a class"),
        ({"rises": "a", "start": rw.parse("if a > 1 then ? else ?")}, "Write the direction"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(rw.RulewoodError, match=message):
        rw.learn({"a": [1, 2, 3, 4], "y": list("uvuv")}, "y", **options)


def test_a_note_says_how_to_record_the_direction_of_unordered_classes():
    frame = table(0).drop(columns="w")
    frame["y"], notes = np.where(frame.y > frame.y.median(), "bad", "good"), []
    rw.learn(frame, "y", "cart", rises="a", max_leaves=4, on_note=notes.append)
    assert "--ordered y=good,bad" in {it.code: it.message for it in notes}["no-assert"]
    tree = rw.learn(frame, "y", "cart", rises="a", max_leaves=4, ordered={"y": ["good", "bad"]})
    assert "assert y rises with a" in str(tree)
