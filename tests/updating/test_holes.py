"""Learning the `?` leaves of a tree."""

import polars as pl
import pytest
from polars import col

import rulewood as rw
from rulewood.tree.walks import depth

SCORE, AGE, JOB = col("score"), col("age"), col("job")
GOOD = (SCORE > 600) & (JOB != "none")
MINORS = "if age < 18 then decline as R01  # the law\nelse ?"
TWO = "if age < 18 then decline\nelse if age < 40 then ?\nelse ?"
ALGORITHMS = ["auto", "id3", "c45", "cart"]


def filled(rules, rows, *words, notes=None, **options):
    on_note = [].append if notes is None else notes.append
    return rw.learn(rows, *words, start=rw.parse(rules), on_note=on_note, **options)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_hole_is_what_its_rows_alone_would_give(applicants, algorithm):
    rows, options = applicants(GOOD, rows=600, noise=0), {"features": ["score", "job"]}
    tree = filled(MINORS, rows, "y", algorithm, **options)
    alone = rw.learn(rows.filter(AGE >= 18), "y", algorithm, **options)
    assert tree.root.otherwise == alone.root
    assert "if age < 18 then decline as R01  # the law\n" in str(tree)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_lone_hole_is_plain_learning(applicants, algorithm):
    rows = applicants(GOOD, rows=300)
    assert filled("always ?", rows, "y", algorithm) == rw.learn(rows, "y", algorithm)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_limits_apply_to_the_whole_tree(applicants, algorithm):
    rows = applicants(GOOD, rows=600)
    assert 3 < len(rw.leaves(filled(TWO, rows, "y", algorithm, max_leaves=7))) <= 7
    assert len(rw.leaves(filled(TWO, rows, "y", algorithm, max_leaves=3))) == 3
    assert depth(filled(TWO, rows, "y", algorithm, max_depth=3).root) == 3


def test_the_spare_leaves_go_where_they_gain_most(applicants):
    tree = filled(TWO, applicants(GOOD & (AGE >= 40)), "y", "cart", max_leaves=5)
    assert len(rw.leaves(tree.root.otherwise.otherwise)) == 3


def test_lets_are_candidates_and_new_features_are_declared(applicants):
    rules = (
        "target y: {decline, approve}\nfeature amount: number\nfeature income: number 0..\n"
        "let burden = amount / income\nif income < 3 then decline\nelse ?  # learned"
    )
    rows, notes = applicants((col("amount") / col("income") < 4) & (SCORE > 400)), []
    tree = filled(rules, rows, algorithm="cart", max_leaves=4, notes=notes)
    assert "if burden " in str(tree)
    assert "# learned" in str(tree)
    assert [it.name for it in tree.features] == ["amount", "income", "score"]
    assert [note.details for note in notes] == [("score",)]
    assert rw.check(tree) == ()
    assert "burden <" not in str(filled(rules, rows, features=["amount", "score"], max_leaves=4))


def test_a_column_that_the_start_tests_can_be_kept_from_the_holes(applicants):
    tree = filled(MINORS, applicants(AGE > 40), "y", "cart", ignore="age", max_leaves=4)
    assert str(tree).count("age") == 1


def test_declared_order_and_weights_apply():
    rows = {"x": [1, 1, 2, 2, 2], "y": ["a", "b", "a", "a", "b"]}
    rules = "target y: {b, a}%s\nif x == 1 then ? else ?"
    assert [it.value for it in rw.leaves(filled(rules % "", rows))] == ["b", "a"]
    weighted = filled(rules % " weighted [b: 3, a: 1]", rows)
    assert str(weighted).endswith("else b [b: 3, a: 2]\n")
    assert filled(rules % "", rows, class_weight={"b": 3}) == weighted


@pytest.mark.parametrize("head", ["", "target y: {approve, decline, refer}\n"])
def test_fixed_rules_may_give_a_class_that_the_data_lacks(applicants, head):
    tree = filled(f"{head}if age < 18 then refer else ?", applicants(GOOD), "y", max_leaves=4)
    assert tree.targets[0].classes == ("approve", "decline", "refer")
    assert rw.predict_proba(tree, applicants(GOOD, rows=50)).sum(axis=1) == pytest.approx(1)


def test_a_multiway_split_leaves_out_the_values_that_cannot_come(applicants):
    rows = applicants(JOB == "temp", noise=0)
    tree = filled("if job == none then decline else ?", rows, "y", "id3")
    assert [arm.values for arm in tree.root.otherwise.arms].count(("none",)) == 0
    assert "dead-branch" not in [it.code for it in rw.check(tree)]


def test_regression(applicants):
    rows = applicants(GOOD).with_columns(y=pl.when(SCORE > 600).then(2.5).otherwise(1.0))
    tree = filled("if age < 18 then 0 else ?", rows, "y")
    assert sorted(leaf.value for leaf in rw.leaves(tree)) == [0, 1, 2.5]


@pytest.mark.parametrize("prune", ["reduced-error", "cost-complexity"])
def test_pruning_on_other_rows_spares_what_was_written(applicants, prune):
    rules, rows = (
        "if amount < 2 then approve\nelse if age < 40 then ?\nelse ?",
        applicants(GOOD, 600),
    )
    tree = filled(rules, rows, "y", "cart", prune=prune, validation=applicants(GOOD, seed=1))
    assert "if amount < 2 then approve\nelse if age < 40 then" in str(tree)
    assert 7 <= len(rw.leaves(tree)) < len(rw.leaves(filled(rules, rows, "y", "cart"))) / 3


def test_a_hole_without_rows_stays_and_is_reported(applicants):
    notes = []
    tree = filled(
        "if age > 18 then ?\nelse if age < 5 then ?\nelse ?",
        applicants(GOOD),
        "y",
        notes=notes,
        max_leaves=5,
    )
    assert "else if age < 5 then ?\n" in str(tree)
    assert len(rw.leaves(tree)) == 5
    assert [(it.code, it.important, it.details) for it in notes if it.important] == [
        ("unreached-hole", True, 2)
    ]


@pytest.mark.parametrize("head", ["target y: {approve, decline}\n", ""])
def test_a_broken_assert_is_reported(applicants, head):
    rules = f"{head}assert age < 21 implies y == decline\nif age < 18 then decline else ?"
    with pytest.warns(rw.RulewoodWarning, match="break `assert age < 21 implies y == decline`"):
        rw.learn(applicants(GOOD), "y", start=rw.parse(rules), max_leaves=4)


def test_asserts_that_call_the_decision_by_another_name_keep_their_meaning(applicants):
    rules = "assert age < 18 implies verdict == decline\nif age < 18 then decline else ?"
    assert rw.check(filled(rules, applicants(GOOD), "y", max_leaves=4)) == ()


@pytest.mark.parametrize(
    ("rules", "options", "message"),
    [
        ("if age < 18 then decline else approve", {}, "have no `\\?`"),
        (TWO, {"max_leaves": 2}, "3 leaves already"),
        (TWO, {"max_depth": 1}, "depth 2 already"),
        (TWO, {"target": None}, "declare no target"),
        ("if y == approve then ? else ?", {}, "the rules test `y`"),
        ("if age < 18 then 0 else ?", {}, "`y`"),
        ("if aeg < 18 then decline else ?", {}, "Did you mean `age`"),
        ("target y: {approve, refer}\nalways ?", {}, "decline"),
        ("target y: {approve, decline}\nalways ?", {"task": "regression"}, "contradicts"),
        (
            "target y: {approve, decline}\nalways ?",
            {"classes": ["decline", "approve"]},
            "contradicts",
        ),
    ],
)
def test_refusals(applicants, rules, options, message):
    with pytest.raises(rw.RulewoodError, match=message):
        filled(rules, applicants(GOOD, rows=50), **{"target": "y", **options})


def test_a_declared_value_without_rows_takes_a_plain_else():
    data = {"job": list("abcd") * 10, "y": ["bad", "good", "bad", "good"] * 10}
    start = rw.parse("target y: {bad, good}\nfeature job: {a, b, c, d, e}\n?")
    tree = rw.learn(data, algorithm="id3", start=start)
    assert list(rw.predict(tree, data)) == data["y"]
    assert not [it for it in rw.check(tree) if it.severity != "note"]
