import json

import numpy as np
import obvious_learner as slow
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import rulewood as rw

POLICY = """\
target y: {a, b}

# the first cut
if x <= 1 then
  if z <= 1 then a [a: 6]  # small
  else b as R1 [a: 1, b: 1]
else if z <= 5 then b [b: 9]  # safe
# hardly any
else b [a: 1, b: 2]
"""


@pytest.fixture(scope="module")
def numbers():
    rng = np.random.default_rng(3)
    X = rng.normal(size=(1500, 4)).astype(np.float32)
    level = X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(size=len(X))
    return X, {f"x{at}": column for at, column in enumerate(X.T)}, level


def size(tree):
    return len(rw.leaves(tree))


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error"])
def test_cost_complexity_is_on_scikit_learns_scale(numbers, criterion):
    X, columns, level = numbers
    regression = criterion == "squared_error"
    y = level if regression else level > 0
    model = DecisionTreeRegressor if regression else DecisionTreeClassifier
    limits = {"criterion": criterion, "max_depth": 4, "min_samples_leaf": 20}
    tree = rw.parse(str(rw.learn(columns | {"y": y}, "y", "cart", **limits)))
    path = model(**limits).cost_complexity_pruning_path(X, y)
    steps = rw.pruning_path(tree, criterion=criterion)
    assert [it.alpha for it in steps] == pytest.approx(path.ccp_alphas, rel=2e-3)
    assert [it.impurity for it in steps] == pytest.approx(path.impurities, rel=1e-4)
    for step, alpha in zip(steps, (path.ccp_alphas[:-1] + path.ccp_alphas[1:]) / 2, strict=False):
        peer = model(**limits, ccp_alpha=alpha).fit(X, y)
        as_text = rw.prune(tree, "cost-complexity", alpha=alpha, criterion=criterion)
        learned = rw.learn(columns | {"y": y}, "y", "cart", **limits, alpha=alpha)
        assert size(as_text) == size(learned) == peer.get_n_leaves() == step.leaves
        assert rw.predict(as_text, columns) == pytest.approx(peer.predict(X), abs=1e-3)
        assert regression or as_text == learned


def pessimistic(node):
    """The counts, estimated errors and leaves of the pruned node."""
    if isinstance(node, rw.Leaf):
        counts, kept = np.array([dict(node.counts[0]).get(it, 0) for it in (False, True)]), None
    else:
        counts, *kept = map(np.add, pessimistic(node.then), pessimistic(node.otherwise))
    as_leaf = slow.upper_errors(counts.sum(), counts.min())
    return (counts, as_leaf, 1) if kept is None or as_leaf <= kept[0] + 0.1 else (counts, *kept)


def test_pessimistic_pruning_needs_only_the_text(numbers):
    data = numbers[1] | {"y": numbers[2] > 0}
    tree = rw.parse(str(rw.learn(data, "y", "cart")))
    pruned = rw.prune(tree, "pessimistic")
    assert size(pruned) == pessimistic(tree.root)[2] < size(tree)
    assert pruned == rw.learn(data, "y", "cart", prune="pessimistic")
    assert size(rw.prune(tree, "pessimistic", confidence=0.01)) < size(pruned)


@pytest.mark.parametrize("method", ["cost-complexity", "reduced-error"])
@pytest.mark.parametrize("regression", [False, True])
def test_pruning_by_data_beats_the_whole_tree_on_new_rows(numbers, method, regression):
    data = numbers[1] | {"y": numbers[2] if regression else numbers[2] > 0}
    train, held_out, test = ({k: v[at::3] for k, v in data.items()} for at in range(3))

    def error(tree, rows):
        return np.mean((rw.predict(tree, rows).astype(float) - rows["y"]) ** 2)

    whole = rw.learn(train, "y", "cart")
    validated = rw.learn(train, "y", "cart", prune=method, validation=held_out)
    assert validated == rw.prune(whole, method, validation=held_out)
    assert (
        error(validated, held_out)
        <= min(it.validation_error for it in rw.pruning_path(whole, validation=held_out)) + 1e-3
    )
    by_data = rw.prune(whole, method, train if method == "cost-complexity" else held_out)
    for pruned in validated, by_data, rw.learn(train, "y", "cart", prune=method):
        assert 1 < size(pruned) < size(whole) / 2
        assert error(pruned, test) < error(whole, test)


def test_names_pin_and_comments_survive():
    notes = []
    pruned = rw.prune(rw.parse(POLICY), "cost-complexity", alpha=1, on_note=notes.append)
    assert pruned.root == rw.parse(
        "if x <= 1 then if z <= 1 then a [a: 6] else b as R1 [a: 1, b: 1] else b [a: 1, b: 11]"
    )
    assert all(it in str(pruned) for it in ("# the first cut", "# small", "# safe", "# hardly any"))
    assert [it.message for it in notes] == [
        "kept the tests that lead to R1; pruning them too would leave 1 leaf instead of 3"
    ]


def test_a_broken_assert_is_reported():
    tree = rw.parse(
        "target y: {a, b}\nassert x > 1 implies y == b\nif x > 1 then b [b: 1] else a [a: 9]"
    )
    with pytest.warns(rw.RulewoodWarning, match="break `assert x > 1"):
        rw.prune(tree, "cost-complexity", alpha=1)


def test_a_tree_without_counts_needs_data():
    tree = rw.parse("if x > 1 then if x > 2 then a else b else b")
    with pytest.raises(rw.RulewoodError, match=r"needs counts.*data"):
        rw.prune(tree, "pessimistic")
    data = {"x": [0, 0, 0, 2, 2, 3, 3, 3, 3], "y": [*"bbbaaaaaa"]}
    for method in "pessimistic", "reduced-error":
        assert rw.prune(tree, method, data, target="y") == rw.parse("if x > 1 then a else b")


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("cost-complexity", {}, "needs --alpha"),
        ("reduced-error", {}, "held out"),
        ("pesimistic", {}, "Did you mean `pessimistic`"),
        ("pessimistic", {"alpha": 1}, "does not go with"),
        ("pessimistic", {"max_depth": 1}, "no option"),
    ],
)
def test_refusals(method, options, message):
    with pytest.raises(rw.RulewoodError, match=message):
        rw.prune(rw.parse(POLICY), method, **options)


def test_a_deep_chain():
    chain = rw.Leaf("a", {"a": 3})
    for level in range(5000):
        chain = rw.If(rw.col("x") > level, rw.Leaf("a", {"a": 2, "b": level % 2}), chain)
    assert rw.prune(chain, "pessimistic") == rw.Leaf("a", {"a": 10003, "b": 2500})
    assert rw.pruning_path(chain)[-1].leaves == 1


def test_each_alpha_of_the_printed_path_gives_its_size(cli, loans):
    rw.save(rw.learn(loans, "status", "cart", ignore="loss", max_depth=4), "t.rules")
    rows = [line.split() for line in cli("prune", "t.rules", "--path").out.splitlines()[1:]]
    assert len(rows) == len(json.loads(cli("prune", "t.rules", "--path", "--json").out)) > 5
    for alpha, leaves, *_ in rows:
        assert size(rw.parse(cli("prune", "t.rules", "--alpha", alpha).out)) == int(leaves)
