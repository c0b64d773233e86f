"""Each kind of edit, on synthetic data whose truth is known."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from polars import col

import rulewood as rw

SCORE, AGE, JOB = col("score"), col("age"), col("job")
POLICY = "if score > 600 and age > 25 then approve\nelse decline\n"


@pytest.mark.parametrize(
    ("rules", "good", "old", "new"),
    [
        (POLICY, (SCORE > 650) & (AGE > 25), "600", "650"),
        (POLICY, (SCORE > 550) & (AGE > 25), "600", "550"),
        (POLICY, (SCORE > 600) & (AGE > 35), "25", "35"),
        (
            "if score > 600 then\n  if age > 25 then approve\n  else decline\nelse decline\n",
            (SCORE > 650) & (AGE > 25),
            "600",
            "650",
        ),
        (
            "if score < 600 or age <= 25 then decline\nelse approve\n",
            (SCORE >= 650) & (AGE > 25),
            "600",
            "650",
        ),
        (
            "if not (score >= 600 and age > 25) then decline\nelse approve\n",
            (SCORE >= 700) & (AGE > 25),
            "600",
            "700",
        ),
        ("if 25 <= age < 60 then approve\nelse decline\n", AGE.is_between(25, 49), "60", "50"),
        ("if 25 <= age < 60 then approve\nelse decline\n", AGE.is_between(33, 59), "25", "33"),
        (
            "let burden = amount / income\n\nif burden > 4 then decline\nelse approve\n",
            col("amount") / col("income") <= 5.5,
            "4",
            "5.5",
        ),
    ],
)
def test_a_moved_cut_changes_one_number(applicants, updated, rules, good, old, new):
    assert updated(rules, applicants(good)).text == rules.replace(old, new)


@pytest.mark.parametrize("seed", range(5))
def test_a_limit_is_round_though_noise_prefers_its_neighbour(applicants, updated, seed):
    rows = applicants(SCORE > 650, seed=seed).with_columns(
        score=SCORE - np.random.default_rng(seed).random(3000)
    )
    assert "score > 650 then" in updated("if score > 600 then approve else decline", rows).text


def test_without_noise_no_row_is_given_up_for_a_round_limit(applicants, updated):
    rows = applicants(SCORE > 651, noise=0)
    assert "score > 651 then" in updated("if score > 600 then approve else decline", rows).text


def test_a_date_moves_to_the_start_of_a_month(updated):
    days = [date(2023, 1, 2) + timedelta(3 * at) for at in range(200)]
    rows = {"opened": days, "y": ["new" if day >= date(2024, 3, 1) else "old" for day in days]}
    assert "opened >= 2024-03-01" in updated("if opened >= 2023-06-15 then new else old", rows).text


def test_the_note_counts_the_rows(applicants, updated):
    rows = applicants((SCORE > 650) & (AGE > 25))
    moved = rows.filter(SCORE.is_between(601, 650), AGE > 25)["y"]
    fixed, broken = (moved == "decline").sum(), (moved == "approve").sum()
    (note,) = updated(POLICY, rows).notes
    assert str(note) == f"line 1: moved `score` 600 to 650: fixes {fixed} rows, breaks {broken}"
    facts = {"kind": "move", "line": 1, "feature": "score", "old": 600, "new": 650, "fixed": fixed}
    assert facts.items() <= note.details.items()
    assert note.details["evidence"] == pytest.approx((fixed - broken) / len(moved) ** 0.5, 1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_rules_that_are_right_stay(applicants, updated, seed):
    rows = applicants((SCORE > 600) & (AGE > 25), noise=0.2, seed=seed)
    rows = rows.with_columns(
        shop=pl.Series(np.random.default_rng(9).integers(0, 300, 3000)).cast(str)
    )
    result = updated(POLICY, rows, add_features=True)
    assert (result.text, result.notes) == (POLICY, [])


def test_more_evidence_gives_fewer_edits(applicants, updated):
    rows = applicants((SCORE > 610) & (AGE > 25))
    assert "610" in updated(POLICY, rows).text
    assert updated(POLICY, rows, evidence=10).text == POLICY


@pytest.mark.parametrize(
    ("old", "jobs", "new"),
    [
        ("job in {temp, fixed}", ["temp", "fixed", "none"], "job in {temp, fixed, none}"),
        ("job not in {temp, none}", ["fixed", "freelance", "temp"], "job not in {none}"),
        ("job == fixed", ["fixed", "temp"], "job in {fixed, temp}"),
    ],
)
def test_a_category_changes_sides(applicants, updated, old, jobs, new):
    rules = f"if age > 25 and {old} then approve\nelse decline\n"
    assert updated(rules, applicants((AGE > 25) & JOB.is_in(jobs))).text == rules.replace(old, new)


def test_a_value_moves_to_another_case(applicants, updated):
    rules = (
        "match job\n  case fixed then\n    if score > 500 then approve\n    else decline\n"
        "  case freelance, temp then approve\n  else decline\n"
    )
    good = (JOB.is_in(["fixed", "temp"]) & (SCORE > 500)) | (JOB == "freelance")
    expected = rules.replace(", temp", "").replace("case fixed", "case fixed, temp")
    assert updated(rules, applicants(good)).text == expected


def test_a_test_that_no_longer_matters_is_dropped(applicants, updated):
    assert updated(POLICY, applicants(SCORE > 600)).text == POLICY.replace(" and age > 25", "")


def test_a_removed_rule_leaves_its_comments(applicants, updated):
    rules = "# too young\nif age < 30 then decline  # since May\n"
    rules += "else if score > 600 then approve\nelse decline"
    assert updated(rules, applicants(SCORE > 600)).text == (
        "# too young\n# since May\nif score > 600 then approve\nelse decline\n"
    )


def test_a_move_takes_away_the_branch_that_it_shuts_off(applicants, updated):
    rules = (
        "if score > 500 then\n  if score > 520 then\n"
        "    if age > 30 then approve\n    else decline\n"
        "  else approve  # by hand\nelse decline"
    )
    result = updated(rules, applicants((SCORE > 650) & (AGE > 30)))
    assert len(rw.leaves(result.tree)) == 3
    assert "score > 650" in result.text
    assert "# by hand" in result.text


def test_a_new_test_goes_on_top_and_comes_off_again(applicants, updated):
    rules = "if score > 600 then\n  if age > 25 then approve\n  else refer\n"
    rules += "else if age > 50 then refer\nelse approve\n"
    before = applicants(SCORE > 0, noise=0)
    before = before.with_columns(y=pl.Series(rw.predict(rw.parse(rules), before)).cast(str))
    after = before.with_columns(y=pl.when(JOB == "none").then(pl.lit("decline")).otherwise("y"))
    drifted = updated(rules, after, add_features="job").text
    assert drifted == f"if job == none then decline\nelse {rules}"
    assert updated(drifted, before).text == rules


def test_new_tests_send_missing_values_to_else(applicants, updated):
    rows = applicants((SCORE > 600) & (col("amount") <= 40), noise=0)
    rows = rows.with_columns(amount=pl.when(col("amount") < 48).then("amount"))
    result = updated("if score > 600 then approve else decline", rows, add_features=True)
    assert (rw.predict(result.tree, rows) == rows["y"].to_numpy()).all()
    assert len(rw.leaves(result.tree)) == 3


def test_a_learned_tree_gets_fresh_counts_and_keeps_its_tests(applicants, updated):
    good = (SCORE > 600) & (AGE > 25)
    old, rows = rw.learn(applicants(good), "y", "cart", max_leaves=8), applicants(good, seed=1)
    assert updated(old, rows).tree == rw.recount(old, rows) != old


def test_counts_that_c45_shared_out_stay_so(applicants, updated):
    rows = applicants((SCORE > 600) & (AGE > 25), noise=0)
    rows = rows.with_columns(score=pl.when(col("amount") > 2).then(SCORE))
    old = rw.learn(rows, "y", "c45", max_depth=2, features=["score", "age"])
    assert updated(old, rows, evidence=50).tree == old
    half = rows.head(1500)
    assert updated(old, half, evidence=50).tree == rw.recount(old, half, missing="blend")


def test_a_large_table_shows_a_small_change(applicants, updated):
    good = (SCORE > 600) & (AGE > 25)
    rows = applicants(good ^ (col("amount") > 49.5), rows=40_000)
    result = updated(POLICY, rows, add_features=True)
    fresh = applicants(good ^ (col("amount") > 49.5), noise=0, seed=1)
    assert (rw.predict(result.tree, fresh) != fresh["y"].to_numpy()).mean() < 0.001
    assert updated(POLICY, rows.reverse(), add_features=True).text == result.text


def test_a_deep_tree():
    node = rw.Leaf("a")
    for at in reversed(range(5000)):
        node = rw.If(rw.col("x") <= at, "ab"[at % 2], node)
    x = [*range(5000), *[4001] * 30]
    rows = {"x": x, "y": ["c" if at == 4001 else "ab"[at % 2] for at in x]}
    expected = str(node).replace("4001 then b", "4001 then c")
    assert str(rw.update(node, rows, target="y")) == expected


@pytest.mark.parametrize(("score", "age"), [(650, 35), (550, 20), (700, 20)])
def test_two_limits_move_one_by_one(applicants, updated, score, age):
    text = updated(POLICY, applicants((score < SCORE) & (age < AGE))).text
    assert text == POLICY.replace("25", str(age)).replace("600", str(score))


def test_small_edits_come_before_one_that_rewrites_them_all(applicants, updated):
    rules = f"if job in {{temp, none}} then decline\nelse {POLICY}"
    text = updated(rules, applicants((SCORE > 650) & (AGE > 25) & (JOB != "none"))).text
    assert text == rules.replace("temp, ", "").replace("600", "650")


def test_a_limit_moves_though_a_new_test_is_needed_too(applicants, updated):
    rows = applicants((SCORE > 650) & (AGE > 25) & (JOB != "none"))
    result = updated(POLICY, rows, add_features=True)
    assert "score > 650 and age > 25" in result.text
    assert len(rw.leaves(result.tree)) == 3


@pytest.mark.parametrize(("test", "step"), [("score > {}", 2), ("score < {}", -2)])
def test_a_large_table_moves_a_limit_by_a_few_rows(applicants, updated, test, step):
    good = col("score") > 602 if step > 0 else col("score") < 598
    rules = f"if {test} then approve\nelse decline\n"
    result = updated(rules.format(600), applicants(good, rows=30_000, noise=0.01))
    assert result.text == rules.format(600 + step)
