"""Each learned split is the best of all that a slow search lists."""

import numpy as np
import obvious_learner as slow
import pytest
from random_tables import FEATURES, random_rows
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import rulewood as rw
from rulewood.tree.evaluate import truth
from rulewood.tree.walks import branch_conditions


def branches_of(node, examples, spread):
    conditions = branch_conditions(node)
    feature = conditions[0].feature
    known, missing = slow.known_and_missing(examples, feature) if spread else (examples, [])
    parts = [[] for _ in range(len(conditions) + 1)]
    for example in known:
        truths = [truth(condition, example[0]) for condition in conditions]
        parts[[*truths, True].index(True)].append(example)
    return feature, parts, missing


def assert_best_everywhere(tree, rows, criterion, *, targets, multiway, spread, least, depth):
    todo = [(tree.root, [(row, row["w"]) for row in rows], 0)]
    while todo:
        node, examples, level = todo.pop()
        best = {}
        for feature in FEATURES:
            by_value = multiway and feature == "colour"
            gains = [
                slow.gain(parts, criterion, targets)
                for parts in slow.partitions(examples, feature, multiway, spread)
                if len(parts) > 1 and (by_value or min(map(slow.weight_of, parts)) > least - 1e-9)
            ]
            best[feature] = max(gains, default=-1)
        top = max(best.values())
        if isinstance(node, rw.Leaf):
            counts = dict(node.counts[0])
            total = counts.get("n", sum(counts.values()))
            assert total == pytest.approx(slow.weight_of(examples), rel=1e-5)
            pure = slow.impurity(examples, criterion, targets) < 1e-9
            assert pure or level == depth or top < (1e-9 if multiway else -0.5) or total < 1.00001
            continue
        feature, parts, missing = branches_of(node, examples, spread)
        assert slow.gain(parts, criterion, targets) == pytest.approx(top, abs=1e-8)
        assert feature == next(it for it in FEATURES if best[it] > top - 1e-8)
        if not any(row[feature] is None for row, _ in examples) or spread:
            assert slow.weight_of(parts[-1]) > max(map(slow.weight_of, parts)) - 1e-9
        below = (
            [arm.then for arm in node.arms]
            if isinstance(node, rw.Match)
            else [node.then, node.otherwise]
        )
        dealt = slow.spread_over(parts, missing)
        todo += [(child, part, level + 1) for child, part in zip(below, dealt, strict=True)]


@pytest.mark.parametrize("seed", range(48))
def test_cart(seed):
    criterion = ["gini", "entropy", "error", "squared_error"][seed % 4]
    pick = np.random.default_rng(seed).choice
    classes = 0 if criterion == "squared_error" else pick([2, 2, 3, 5])
    size, depth = (260, 2) if seed % 3 == 0 else (60, 6)
    rows = random_rows(seed, size, classes=classes, holes=pick([0, 0.15]), weighted=pick(2))
    targets, missing, least = (
        ["y", "z"][: pick([1, 1, 2])],
        pick(["side", "spread"]),
        pick([1, 1, 7]),
    )
    tree = rw.learn(
        rows,
        targets,
        "cart",
        features=FEATURES,
        weight="w",
        criterion=criterion,
        missing=str(missing),
        min_samples_leaf=least,
        max_depth=depth,
    )
    assert_best_everywhere(
        rw.parse(str(tree)),
        rows,
        criterion,
        targets=targets,
        multiway=False,
        spread=missing == "spread",
        least=least,
        depth=depth,
    )


@pytest.mark.parametrize("seed", range(8))
def test_id3(seed):
    rows = random_rows(seed, 70, classes=2 + seed % 3, holes=seed % 2 * 0.15, weighted=seed > 3)
    tree = rw.learn(rows, "y", "id3", features=FEATURES, weight="w", max_depth=3)
    assert_best_everywhere(
        tree, rows, "entropy", targets=["y"], multiway=True, spread=True, least=1, depth=3
    )


@pytest.mark.parametrize("seed", range(24))
def test_c45(seed):
    rows = random_rows(
        seed, 130, classes=2 + seed % 2, holes=seed % 3 * 0.1, weighted=seed % 4 == 3
    )
    for row in rows[::2]:  # some neighbours too close for C4.5 to cut apart
        row["noise"] = row["noise"] and row["noise"] + 4e-6
    quinlan = slow.C45(rows, FEATURES)
    grown = quinlan.collapse(quinlan.grow([(row, row["w"]) for row in rows]))
    for prune, expected in ("none", grown), ("pessimistic", quinlan.prune(grown)):
        tree = rw.learn(rows, "y", "c45", features=FEATURES, weight="w", prune=prune)
        wanted = sorted(sorted(slow.class_weights(it).items()) for it in quinlan.leaves(expected))
        found = [dict(leaf.counts[0]) for leaf in rw.leaves(tree)]
        assert len(found) == len(wanted)
        for counts in wanted:
            found.remove(pytest.approx(dict(counts), rel=1e-5))


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error"])
@pytest.mark.parametrize("classes", [2, 6])
@pytest.mark.parametrize("limit", [{"max_depth": 5}, {"max_leaves": 23}])
def test_cart_agrees_with_scikit_learn(criterion, classes, limit):
    rng, size = np.random.default_rng(classes), 20_000
    X = rng.normal(size=(size, 8)).astype(np.float32)
    X[:, 1], X[:, 2] = np.exp(3 * X[:, 1]), np.maximum(X[:, 2], 0)
    level = X[:, 0] + X[:, 2] * X[:, 3] + np.log(X[:, 1]) / 4 + rng.normal(size=size)
    X[rng.random(X.shape) < 0.05 * (classes == 2)] = np.nan
    weights, numbers = rng.uniform(0.2, 3, size), criterion == "squared_error"
    y = level.astype(float) if numbers else np.abs(level).astype(int) % classes
    peer = (DecisionTreeRegressor if numbers else DecisionTreeClassifier)(
        criterion=criterion,
        max_depth=limit.get("max_depth"),
        max_leaf_nodes=limit.get("max_leaves"),
    ).fit(X, y, sample_weight=weights)
    data = {f"x{at}": column for at, column in enumerate(X.T)} | {"y": y, "w": weights}
    tree = rw.learn(data, "y", "cart", weight="w", criterion=criterion, **limit)
    assert len(rw.leaves(tree)) == peer.get_n_leaves()
    assert rw.predict(tree, data) == pytest.approx(peer.predict(X), abs=1e-4 * y.std())


def test_many_categories_are_split_as_well_as_by_any_ordering():
    rng = np.random.default_rng(0)
    codes = rng.integers(400, size=6000)
    y = rng.random(6000) < rng.random(400)[codes]
    tree = rw.learn({"c": [f"v{it}" for it in codes], "y": y}, "y", "cart", max_depth=1)
    means = (np.bincount(codes, y) / np.bincount(codes))[codes, None]
    peer = DecisionTreeClassifier(max_depth=1).fit(means, y)
    sizes = sorted(sum(dict(leaf.counts[0]).values()) for leaf in rw.leaves(tree))
    assert sizes == sorted(peer.tree_.n_node_samples[1:])


def test_beyond_twelve_categories_the_heuristic_finds_clear_groups():
    rows = [{"c": f"v{at}", "y": "abc"[at % 3]} for at in range(30) for _ in range(3 + at % 3)]
    assert len(rw.leaves(rw.learn(rows, "y", "cart"))) == 3
