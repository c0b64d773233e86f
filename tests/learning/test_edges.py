"""Odd tables, odd options, and what the trace says of them."""

import re

import numpy as np
import pandas as pd
import pytest

import rulewood as rw
from rulewood.sklearn import TreeClassifier, TreeRegressor

DATA = {"x": [1, 2, 3, 4, 5, 6], "c": [*"ppqqrr"], "y": [*"aabbab"]}


def quiet(_):
    pass


def trace_of(data, target, algorithm, **options):
    notes = []
    tree = rw.learn(data, target, algorithm, trace=True, on_note=notes.append, **options)
    return tree, [note.message for note in notes if note.code == "trace"]


@pytest.mark.parametrize("values", [280, 800])
def test_auto_leaves_a_column_of_rare_noise_alone(values):
    used = 0
    for seed in range(6):
        rng = np.random.default_rng(seed)
        a, b, noise = rng.normal(size=(3, 400))
        names = [f"n{it}" for it in rng.integers(values, size=400)]
        data = {"name": names, "a": a, "b": b, "y": a + 0.7 * b + 0.6 * noise > 0}
        used += "feature name" in str(rw.learn(data, "y", on_note=quiet))
    assert used <= 1


def test_several_numbers_are_dealt_alike_in_any_order(loans):
    data, options = loans.head(200), {"prune": "reduced-error", "on_note": quiet}
    orders = [data.sample(frac=1, random_state=seed) for seed in range(4)]
    assert len({rw.learn(rows, ["loss", "ratio"], **options) for rows in orders}) == 1


@pytest.mark.parametrize(
    "options",
    [
        {"prune": "cost-complexity", "seed": np.int32(3), "folds": np.int8(3)},
        {"max_leaves": 10**30},
        {"confidence": 1e-20},
    ],
)
def test_any_valid_number_will_do(options):
    assert rw.leaves(rw.learn(DATA, "y", "cart", on_note=quiet, **options))


@pytest.mark.parametrize(
    ("more", "options", "words"),
    [
        ({"w": [1e200] * 6}, {"weight": "w"}, "larger unit"),
        ({"w": [1e-200] * 6}, {"weight": "w"}, "smaller unit"),
        ({"y": np.arange(6) * 1e-200}, {}, "`y` never reaches"),
        ({}, {"weight": np.ones(6)}, "name of a column"),
        ({}, {"validation": {"x": [1], "c": ["p"]}}, "held-out rows"),
    ],
)
def test_refusals(more, options, words):
    with pytest.raises(rw.RulewoodError, match=words):
        rw.learn(DATA | more, "y", "cart", on_note=quiet, **options)


def test_auto_makes_no_split_between_equal_means():
    data = {"x": [1, 1, 2, 2], "y": [0.1, 0.7, 0.3, 0.5]}
    assert len(rw.leaves(rw.learn(data, "y", prune="none"))) == 1


def test_c45_with_huge_weights_in_any_order(loans):
    data = loans.head(300).assign(w=np.random.default_rng(0).random(300) * 1e13)
    options = {"features": ["job", "owner"], "weight": "w", "prune": "none"}
    orders = [data.sample(frac=1, random_state=seed) for seed in range(6)]
    assert len({len(rw.leaves(rw.learn(it, "status", "c45", **options))) for it in orders}) == 1


@pytest.mark.parametrize("algorithm", ["auto", "c45"])
def test_progress_reaches_the_end(algorithm):
    heard = []
    rw.learn(DATA, "y", algorithm, on_note=quiet, on_progress=heard.append)
    assert heard[-1] == 1


def test_labels_in_place_of_a_name(loans):
    with pytest.raises(rw.RulewoodError, match=r"fit\(X, y\)"):
        rw.learn(loans.drop(columns="status"), loans["status"])


def test_small_class_weights_do_not_starve_c45(loans):
    def learned(bad, good):
        return rw.learn(
            loans, "status", "c45", ignore="loss", class_weight={"bad": bad, "good": good}
        )

    tree = learned(0.003, 0.001)
    assert tree == learned(0.3, 0.1)
    assert len(rw.leaves(tree)) > 5


def test_each_target_takes_its_own_classes():
    tree = rw.learn(DATA, ["y", "c"], "cart", classes=[*"rqpba"])
    assert [target.classes for target in tree.targets] == [("b", "a"), ("r", "q", "p")]


def test_a_categorical_of_numbers_holds_classes():
    months = pd.DataFrame({"x": np.arange(24) % 12, "y": pd.Categorical(np.arange(24) % 12)})
    assert rw.learn(months, "y", "c45").targets[0].classes == tuple(range(12))


def test_pruning_with_light_weights_agrees_with_learning(loans):
    data, options = loans.assign(w=0.001), {"ignore": "loss", "weight": "w", "max_depth": 5}
    learned = rw.learn(data, "status", "cart", prune="pessimistic", **options)
    pruned = rw.prune(rw.learn(data, "status", "cart", **options), "pessimistic", data, weight="w")
    assert len(rw.leaves(pruned)) == len(rw.leaves(learned)) > 1


def test_pruning_keeps_the_decision_where_no_row_came():
    tree = rw.parse(
        "target y: {a, b}\nif x > 9 then\n  if c == p then b\n  else b\n"
        "else if x in {3, 4} then b\nelse a\n"
    )
    pruned = rw.prune(tree, "reduced-error", DATA | {"y": [*"aabbaa"]})
    assert len(rw.leaves(pruned)) == 3
    assert rw.diff(tree, pruned) == ()


def test_pruning_decides_no_undeclared_class():
    tree = rw.parse("target y: {a, b}\nif x > 2 then b\nelse a\n")
    with pytest.raises(rw.RulewoodError, match=r"held-out rows.*new"):
        rw.prune(tree, "reduced-error", DATA | {"y": ["a", *["new"] * 5]})


def test_impurity_of_any_labels():
    assert rw.entropy(range(2048)) == 11
    assert str(rw.entropy(["a", None])) == str(rw.gini(["a"])) == "0.0"
    for labels in pd.DataFrame(DATA)[["y"]], {"a": 3}, [], [None]:
        with pytest.raises(rw.RulewoodError, match="label"):
            rw.gini(labels)


@pytest.mark.filterwarnings("error")
def test_gains_of_one_class():
    assert rw.gains(DATA | {"y": ["a"] * 6}, "y")["gain"].to_list() == [0, 0]


def test_gains_point_out_a_measured_target(loans):
    with pytest.warns(UserWarning, match="numbers in `loss`"):
        rw.gains(loans.head(50), "loss", ignore=["score"])


def test_the_trace_of_auto_shows_the_tests_that_were_taken(loans):
    for seed in range(3):
        rows = loans.sample(400, random_state=seed)
        tree, notes = trace_of(rows, "status", "auto", ignore="loss", max_leaves=8)
        starred = re.findall(r"^\*  (\w+) +(.+?)  ", "\n".join(notes), re.MULTILINE)
        assert len(starred) == len(rw.leaves(tree)) - 1
        assert all(f"if {name} {test} then" in str(tree) for name, test in starred)


@pytest.mark.parametrize(
    ("algorithm", "options", "words"),
    [
        ("c45", {}, "pessimistic pruning then kept"),
        ("c45", {"prune": "none"}, "correct no row then kept"),
        ("cart", {"min_samples_leaf": 60}, None),
    ],
)
def test_the_trace_ends_with_what_was_pruned(loans, algorithm, options, words):
    tree, notes = trace_of(loans, "status", algorithm, ignore="loss", **options)
    if words is None:
        assert "then kept" not in notes[-1]
    else:
        assert f"{words} {len(rw.leaves(tree))} of" in notes[-1]


def test_the_trace_names_the_limit_that_stopped_it():
    data = {"x": [1, 1, 1, 2], "y": [*"aaab"]}
    assert "min_samples_leaf" in trace_of(data, "y", "cart", min_samples_leaf=2)[1][0]
    assert "no room" in trace_of(DATA, "y", "id3", max_leaves=2)[1][0]


def test_estimators_take_class_weights_as_scikit_learn_does():
    X, y = np.arange(6.0)[:, None], np.arange(6) > 2
    model = TreeClassifier("cart", class_weight={0: 1, 1: 5, 2: 9}).fit(X, y)
    assert "weighted [false: 1, true: 5]" in str(model.tree_)
    with pytest.raises(rw.RulewoodError, match="not a class"):
        TreeClassifier(class_weight={"typo": 2}).fit(X, y)


@pytest.mark.filterwarnings("ignore:.*gives the target away")
def test_estimators_can_use_what_looks_like_a_row_id():
    X = np.c_[np.arange(100), np.arange(100) % 3]
    assert TreeClassifier(features=[0, 1]).fit(X, X[:, 0] > 40).score(X, X[:, 0] > 40) == 1


def test_estimators_raise_the_librarys_error():
    with pytest.raises(rw.RulewoodError, match=r"^y: "):
        TreeRegressor().fit([[1], [2]], ["a", "b"])


def test_the_commands_refuse_what_they_would_ignore(cli, examples, tmp_path):
    learn = "learn", examples / "loans.csv", "--target", "status", "--algorithm", "cart"
    rules = tmp_path / "loans.rules"
    cli(*learn, "--class-weight", "bad=.9,good=1E-1", "--max-depth", "1", "-o", rules)
    assert "weighted [bad: 0.9, good: 0.1]" in rules.read_text()
    assert "twice" in cli(*learn, "--class-weight", "bad=1,bad=2").err
    assert "cost-complexity" in cli("prune", rules, "--path", "--method", "pessimistic").err
    assert "no data was given" in cli("prune", rules, "--weight", "w").err


def test_a_float32_threshold_is_no_longer_than_it_must_be():
    x = np.array([-0.5, -0.3, -0.4, -0.4, -0.4], np.float32)
    data = {"group": list("aabbb"), "x": x, "y": list("NYZZZ")}
    assert "x <= -0.4 " in str(rw.learn(data, "y", "cart")).replace(">", "<=")


def test_counts_of_a_pruned_regression_are_not_stale():
    rng = np.random.default_rng(0)
    rows, more = ({"x": (x := rng.normal(size=500)), "y": x + rng.normal(size=500)} for _ in "ab")
    assert rw.check(rw.learn(rows, "y", "cart", validation=more), rows) == ()


def test_the_lowest_float_is_not_parted_from_minus_infinity():
    data = {"x": [-np.inf, -np.finfo(float).max, 1.0] * 2, "y": [*"abc"] * 2}
    tree = rw.learn(data, "y", "cart")
    assert len(rw.leaves(tree)) == 2
    assert rw.recount(tree, data) == tree


def test_gains_give_a_threshold_between_huge_whole_numbers():
    gains = rw.gains({"x": [2**62 + 1 + 2 * it for it in range(12)], "y": [*"aaaaaabbbbbb"]}, "y")
    assert gains["threshold"].to_list() == [2.0**62]
