"""Lists of rules: `learn` with a budget or a cost."""

import itertools
from datetime import date

import numpy as np
import pandas as pd
import pytest

import rulewood as rw
from rulewood.tree.conditions import tests_in as single_tests


def listed(frame, **options):
    """The policy and its notes."""
    notes = []
    tree = rw.learn(frame, "status", on_note=notes.append, **{"positive": "bad"} | options)
    return tree, {note.code: note for note in notes}


def quick(frame, **options):
    """Without `on_note`, no table of budgets is made."""
    return rw.learn(frame, "status", **{"positive": "bad"} | options)


def conditions(tree):
    return [node.condition for node in rw.walk(tree) if isinstance(node, rw.If)]


def flagged(tree, frame):
    return np.asarray(rw.predict(tree, frame.drop(columns="status")) == "flag")


def with_status(frame, bad):
    return frame.assign(status=np.where(bad, "bad", "good"))


def planted(seed, size=4000, noise=0.05):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "income": rng.uniform(10_000, 100_000, size),
            "ratio": rng.random(size),
            "enquiries": rng.integers(6, size=size),
            "job": rng.choice(["fixed", "temp", "none", "own"], size),
            "age": rng.integers(18, 70, size),
            "idle": rng.normal(size=size),
        }
    )
    truth = ((frame.income < 30_000) & (frame.ratio >= 0.8)) | (
        (frame.enquiries >= 5) & (frame.job == "none")
    )
    return with_status(frame, truth ^ (rng.random(size) < noise)), truth.to_numpy()


@pytest.mark.parametrize("aim", [{"budget": 0.1}, {"budget": 0.2}, {"cost": 2}], ids=str)
@pytest.mark.parametrize("seed", range(4))
def test_planted_rules_are_recovered_under_noise(seed, aim):
    found = conditions(quick(planted(seed)[0], **aim))
    assert {frozenset(single_tests(it)) for it in found} == {
        frozenset(single_tests(rw.condition(text)))
        for text in ("income < 30000 and ratio >= 0.8", "enquiries >= 5 and job == none")
    }


def every_test(frame):
    for _, column in frame.items():
        values = sorted(column.unique())
        if column.dtype.kind == "i":
            yield from (column >= it for it in values[1:])
            yield from (column < it for it in values[1:])
        else:
            for size in range(1, len(values)):
                yield from map(column.isin, itertools.combinations(values, size))


@pytest.mark.parametrize("max_tests", [1, 2, 3])
@pytest.mark.parametrize("seed", range(8))
def test_one_rule_earns_as_much_as_an_exhaustive_search(seed, max_tests):
    rng, size = np.random.default_rng(seed), 80
    frame = pd.DataFrame({name: rng.integers(5, size=size) for name in "abc"})
    frame["d"] = rng.choice(list("pqrs"), size)
    bad = (frame.a + 0.7 * frame.b - 0.5 * frame.c + (frame.d == "q") > 3.2).to_numpy()
    gains, tests = np.where(bad, 2, -1), [it.to_numpy() for it in every_test(frame)]
    best = [
        max(gains[np.all(rule, axis=0)].sum() for rule in itertools.combinations(tests, length))
        for length in range(1, max_tests + 1)
    ]
    frame = with_status(frame, bad)
    tree = quick(frame, cost=2, max_rules=1, max_tests=max_tests)
    earned = gains[flagged(tree, frame)].sum()
    (rule,) = conditions(tree)
    length = sum(1 + isinstance(it, rw.Between) for it in single_tests(rule))
    assert length <= max_tests
    assert earned >= best[length - 1]
    assert earned >= max(best) - (max_tests - length)  # a further test must earn more than this


@pytest.mark.parametrize("seed", range(8))
def test_one_rule_catches_as_much_as_any_within_the_budget(seed):
    rng, size = np.random.default_rng(seed), 100
    frame = pd.DataFrame({name: rng.integers(8, size=size) for name in "abc"})
    bad = (frame.a + frame.b + rng.normal(size=size) > 10).to_numpy()
    tests = [it.to_numpy() for it in every_test(frame)]
    rules = [first & second for first, second in itertools.product(tests, repeat=2)]
    frame = with_status(frame, bad)
    found = flagged(quick(frame, budget=0.2, max_rules=1, max_tests=2), frame)
    assert found.sum() <= 20
    assert bad[found].sum() >= max(bad[it].sum() for it in rules if it.sum() <= 19)


def test_the_text_states_its_purpose_and_true_counts(loans):
    frame = loans.drop(columns="loss")
    tree, notes = listed(frame, budget="15%", decisions=["decline", "approve"], max_rules=3)
    assert str(tree).startswith(
        "target decision: {decline, approve}\noutcome status: {bad, good}\n"
        "payoff decline [bad: 1]\nbudget decline <= 15%\n"
    )
    assert rw.parse(str(tree)) == tree
    *rules, rest = rw.leaves(tree)
    assert ({it.value for it in rules}, rest.value, len(rules) <= 3) == (
        {"decline"},
        "approve",
        True,
    )
    passed = rw.predict(tree, frame) == "approve"
    assert 0.85 <= passed.mean() <= 0.87
    assert dict(rest.counts[0]) == frame.status[passed].value_counts().to_dict()
    assert sum(n for leaf in rw.leaves(tree) for _, n in leaf.counts[0]) == len(frame)
    scores = notes["budgets"].details
    assert list(scores) == [0.02, 0.05, 0.1, 0.15, 0.2]
    assert [it.caught for it in scores.values()] == sorted(it.caught for it in scores.values())
    assert "15%" in next(it for it in notes["budgets"].message.splitlines() if "chosen" in it)


def test_the_table_of_budgets_foretells_new_rows():
    (frame, _), (new, _) = planted(1, 3000), planted(2, 20_000)
    tree, notes = listed(frame, budget=0.05)
    score, found, bad = notes["budgets"].details[0.05], flagged(tree, new), new.status == "bad"
    assert found.mean() < 0.058
    assert score.caught == pytest.approx(found[bad].mean(), abs=0.05)
    assert score.rate_in_passed == pytest.approx(bad[~found].mean(), abs=0.015)


def test_a_cost_sets_the_rate_that_is_worth_flagging():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"band": rng.integers(4, size=6000)})
    frame = with_status(frame, rng.random(6000) < np.array([0.01, 0.06, 0.2, 0.6])[frame.band])
    for cost, lowest in (1, 3), (8, 2), (40, 1):
        assert (flagged(quick(frame, cost=cost), frame) == (frame.band >= lowest)).all()
    both = quick(frame, cost=40, budget=0.3)
    assert (flagged(both, frame) == (frame.band == 3)).all()
    assert "payoff flag [bad: 40, good: -1]\nbudget flag <= 30%" in str(both)
    tree, notes = listed(frame, cost=1000)
    assert tree.root.value == "flag"
    assert "no group is safe enough" in notes["no-rule"].message


def test_a_group_that_just_fits_the_budget_is_flagged():
    frame = pd.DataFrame({"kind": list("abcdefghij") * 30})
    tree = quick(with_status(frame, frame.kind == "c"), budget=0.1)
    assert conditions(tree) == [rw.condition("kind == c")]


@pytest.mark.parametrize("seed", range(4))
def test_noise_gives_one_leaf_and_says_why(seed):
    tree, notes = listed(planted(seed, 2000, noise=0.5)[0], budget=0.1)
    assert tree.root.value == "pass"
    assert notes["no-rule"].important
    assert "no rule is worth its tests" in notes["no-rule"].message


@pytest.mark.parametrize("size", [900, 40_000])
def test_the_order_of_rows_changes_nothing(size):
    frame = planted(3, size, noise=0.2)[0]
    frame["weight"] = np.random.default_rng(0).gamma(3, 0.1, size)
    frame.loc[::7, "ratio"] = np.nan
    frame.loc[::9, "status"] = None
    (first, said), (second, again) = (
        listed(it, budget=0.07, weight="weight")
        for it in (frame, frame.sample(frac=1, random_state=1))
    )
    assert (str(first), said) == (str(second), again)
    assert 0.05 < np.average(flagged(first, frame), weights=frame.weight) <= 0.07


def test_the_budget_and_counts_are_in_weights():
    frame = pd.DataFrame({"x": np.arange(1000) % 100, "w": 1.0})
    frame.loc[frame.x >= 90, "w"] = 9.0
    tree = quick(with_status(frame, frame.x >= 80), budget=0.26, weight="w")
    found = flagged(tree, frame.assign(status=""))
    assert 0.24 < np.average(found, weights=frame.w) <= 0.26
    assert dict(rw.leaves(tree)[0].counts[0]) == {"bad": frame.w[found].sum()}


def test_counts_stand_for_repeated_rows():
    frame = planted(0, 1500)[0][["enquiries", "job", "status"]]
    counted = frame.value_counts().rename("n").reset_index()
    assert str(quick(counted, budget=0.1, count="n")) == str(quick(frame, budget=0.1))


@pytest.mark.parametrize(
    "values, is_bad, text",
    [
        ([*range(40), None], lambda x: x is None, "x is missing"),
        ([*range(40), None], lambda x: x is None or x >= 35, "x >= 35 or x is missing"),
        ([*range(40), None], lambda x: x is not None and x < 5, "x < 5"),
        (range(40), lambda x: 20 <= x < 25, "20 <= x < 25"),
        (range(8), lambda x: x == 3, "x == 3"),
        ([0] * 9 + [1], bool, "x == 1"),
        ([False] * 9 + [True], bool, "x == true"),
        ([*"abcdefghij", None], lambda x: x in ("c", "h", None), "x in {c, h} or x is missing"),
        ([-np.inf, *range(38), np.inf], lambda x: x >= 35, "x >= 35"),
        ([2**60 + it for it in range(40)], lambda x: x >= 2**60 + 35, f"x >= {2**60 + 35}"),
        ([it * 2.0**1015 for it in range(10)], lambda x: x > 8 * 2.0**1015, "x >= 3e306"),
        ([it / 1e9 for it in range(40)], lambda x: x >= 3.5e-8, "x >= 3.5e-8"),
        (
            [date(2024, month, 15) for month in range(1, 13)],
            lambda x: x.month >= 10,
            "x >= 2024-10-01",
        ),
        ([f"v{it}" for it in range(300)] + ["v7"] * 30, lambda x: x == "v7", "x == v7"),
    ],
)
def test_each_kind_of_column_gets_its_plainest_test(values, is_bad, text):
    rows = [{"x": it, "status": "bad" if is_bad(it) else "good"} for it in values] * 10
    tree = rw.learn(rows, "status", positive="bad", budget=0.3)
    assert conditions(tree) == [rw.condition(text)]
    assert [it == "flag" for it in rw.predict(tree, rows)] == [bool(is_bad(it["x"])) for it in rows]


def test_an_ordered_category_gets_a_limit():
    frame = pd.DataFrame({"risk": ["low", "fair", "raised", "high", "grave"] * 60})
    frame = with_status(frame, frame.risk.isin(["high", "grave"]))
    tree = quick(frame, budget=0.5, ordered={"risk": ["low", "fair", "raised", "high", "grave"]})
    assert "if risk >= high then flag [bad: 120]" in str(tree)


@pytest.mark.parametrize("seed", range(3))
def test_shares_only_rise_or_fall_as_asked(seed):
    rng, size = np.random.default_rng(seed), 2000
    frame = pd.DataFrame({name: rng.integers(10, size=size) for name in "abc"})
    risk = 0.05 + 0.4 * (abs(frame.a - 4.5) > 3) + 0.04 * (9 - frame.b) * (frame.c > 5)
    frame = with_status(frame, rng.random(size) < risk)
    tree = quick(frame, budget=0.3, rises="a", falls="b")
    assert "assert decision falls with a\nassert decision rises with b" in str(tree)
    grid = pd.DataFrame(itertools.product(range(10), repeat=3), columns=list("abc"))
    shares = rw.predict_proba(tree, grid)[:, 0].reshape(10, 10, 10)
    assert (np.diff(shares, axis=0) >= 0).all()
    assert (np.diff(shares, axis=1) <= 0).all()
    assert flagged(quick(frame, budget=0.3), frame)[frame.a == 0].mean() > 0.4


def declined_below_500(seed):
    rng, size = np.random.default_rng(seed), 4000
    frame = pd.DataFrame({"score": rng.integers(450, 850, size), "idle": rng.random(size)})
    frame = with_status(frame, rng.random(size) < np.where(frame.score < 550, 0.4, 0.03))
    frame.loc[frame.score < 500, "status"] = None
    return frame


@pytest.mark.parametrize("budget", [0.15, 0.3])
@pytest.mark.parametrize("seed", range(3))
def test_rows_without_an_outcome_take_room_and_are_not_spared_as_safe(seed, budget):
    frame = declined_below_500(seed)
    tree, notes = listed(frame, budget=budget)
    found = flagged(tree, frame)
    assert budget / 2 < found.mean() <= budget
    assert found[frame.score < 500].mean() >= found[frame.score.between(500, 549)].mean() - 0.1
    assert notes["no-outcome"].details == frame.status.isna().sum()
    total = sum(n for leaf in rw.leaves(tree) for _, n in leaf.counts[0])
    assert total == frame.status.notna().sum()


def test_two_rows_with_an_ordered_outcome_give_no_rule():
    frame = pd.DataFrame({"x": [1, 2], "status": ["good", "bad"]})
    tree, notes = listed(frame, budget=0.4, ordered={"status": ["good", "bad"]})
    assert (tree.root.value, "no-rule" in notes) == ("pass", True)


def test_outcomes_may_be_numbers_or_several_and_take_the_name_decision():
    frame = pd.DataFrame({"x": np.arange(300) % 30})
    frame["decision"] = np.where(frame.x >= 27, 2, frame.x % 2)
    tree = rw.learn(frame, "decision", positive="2", cost=3)
    assert str(tree).startswith(
        "target decision_2: {flag, pass}\noutcome decision: {0, 1, 2}\n"
        "payoff flag [0: -1, 1: -1, 2: 3]\n"
    )
    assert conditions(tree) == [rw.condition("x >= 27")]


@pytest.mark.parametrize(
    "options, words",
    [
        (
            {"positive": "baad", "budget": 0.1},
            "--positive .* baad, which is not a class of `status`",
        ),
        ({"positive": None, "budget": 0.1}, "--positive .* are bad, good"),
        ({"budget": 0.1, "algorithm": "cart"}, "--budget .* --algorithm cart"),
        ({"cost": 8, "algorithm": "c45"}, "--cost .* --algorithm c45"),
        ({"budget": 10}, "--budget .* 10%"),
        ({"budget": "a tenth"}, "--budget .* 10%"),
        ({"budget": 0}, "--budget .* above 0"),
        ({"cost": 0}, "--cost .* above 0"),
        ({"budget": 0.1, "max_depth": 2}, "--max-depth .* --max-rules"),
        ({"budget": 0.1, "class_weight": "balanced"}, "--class-weight"),
        ({"budget": 0.1, "max_rules": 0}, "--max-rules"),
        ({"budget": 0.1, "decisions": ["no"]}, "--decisions .* two"),
        ({"budget": 0.1, "decisions": ["no", "no"]}, "--decisions .* two"),
        ({"budget": 0.1, "start": rw.Hole()}, "--start.*`budget`"),
        ({"max_rules": 2}, "--max-rules .* --budget"),
        ({"decisions": ["a", "b"]}, "--decisions .* --budget"),
    ],
)
def test_bad_options_are_refused_by_name(loans, options, words):
    with pytest.raises(rw.RulewoodError, match=words):
        quick(loans, **options)


def test_the_command_takes_a_percentage_and_names(cli, tmp_path):
    planted(0, 1000)[0].to_csv(tmp_path / "t.csv", index=False)
    words = "--target status --positive bad --budget 12.5％ --decisions 拒绝，通过 --max-tests 2"
    done = cli("learn", tmp_path / "t.csv", *words.split())
    assert "budget 拒绝 <= 12.5%" in done.out
    assert "12.5%" in next(it for it in done.err.splitlines() if "chosen" in it)


@pytest.mark.parametrize("idle", [1, 12])
def test_no_set_of_many_categories_is_fitted_to_chance(idle):
    rng, size = np.random.default_rng(3), 5000
    frame = pd.DataFrame({f"place{at}": rng.integers(50, size=size) for at in range(idle)})
    frame = frame.map("p{}".format).assign(rate=rng.uniform(5, 25, size).round(2))
    frame = with_status(frame, rng.random(size) < 0.02 + 0.004 * (frame.rate - 5))
    tests = [it for rule in conditions(quick(frame, budget=0.1)) for it in single_tests(rule)]
    assert "rate" in {it.feature for it in tests}
    assert all(len(it.values) <= 2 for it in tests if isinstance(it, rw.In))


def test_a_set_of_many_categories_that_matters_is_found_among_idle_ones():
    rng, size = np.random.default_rng(4), 5000
    frame = pd.DataFrame({f"place{at}": rng.integers(50, size=size) for at in range(8)})
    frame = frame.map("p{}".format)
    risky = frame.place5.isin(["p3", "p17", "p29", "p41"])
    frame = with_status(frame, rng.random(size) < np.where(risky, 0.4, 0.03))
    assert (flagged(quick(frame, budget=0.1), frame) == risky).mean() > 0.98


@pytest.mark.parametrize("options", [{"positive": "bad", "budget": 0.1}, {}], ids=str)
def test_a_column_that_gives_most_of_a_rare_class_away_is_named(options):
    rng, size = np.random.default_rng(5), 3000
    rate = rng.uniform(5, 25, size).round(2)
    bad = rng.random(size) < 0.004 * rate
    recovered = bad * (rng.random(size) < 0.88) * rng.integers(1, 900, size)
    frame = with_status(pd.DataFrame({"rate": rate, "recovered": recovered}), bad)

    def leaks(table):
        notes = []
        rw.learn(table, "status", on_note=notes.append, **options)
        return [it.details for it in notes if it.code == "leak"]

    assert leaks(frame) == ["recovered"]
    assert leaks(frame.assign(recovered=rng.permutation(recovered))) == []
