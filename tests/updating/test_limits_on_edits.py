"""What an update may use, and what it may not change."""

from pathlib import Path

import polars as pl
import pytest
from polars import col

import rulewood as rw

SCORE, AGE, JOB = col("score"), col("age"), col("job")
SIMPLE = "if score > 600 then approve\nelse decline\n"
DECLARED = "target y: {approve, decline}\nfeature score: integer 300..850 required\n"


def test_other_columns_stay_out_unless_added(applicants, updated):
    rows = applicants((SCORE > 600) & (AGE > 30)).with_columns(leak=col("y") == "approve")
    assert updated(SIMPLE, rows).text == SIMPLE
    assert "leak" in updated(SIMPLE, rows, add_features=True).text
    for options in {"add_features": ["age"]}, {"add_features": True, "ignore": "leak"}:
        text = updated(SIMPLE, rows, **options).text
        assert "age" in text
        assert "leak" not in text
        assert "feature" not in text


def test_a_new_feature_is_declared_only_if_it_is_tested(applicants, updated):
    rows = applicants((SCORE > 600) & (JOB != "none"))
    text = updated(f"{DECLARED}\n{SIMPLE}", rows, add_features=True).text
    assert text.startswith(f"{DECLARED}feature job: {{fixed, freelance, none, temp, ...}}\n\n")


def test_declared_features_and_lets_are_candidates(applicants, updated):
    head = f"{DECLARED}feature amount: number\nfeature income: number\nfeature absent: text\n"
    rules = f"{head}let burden = amount / income\n{SIMPLE}"
    rows = applicants((SCORE > 600) & (col("amount") / col("income") < 6))
    assert "if burden " in updated(rules, rows).text


def test_an_open_set_takes_in_a_value_that_is_now_tested(applicants, updated):
    rules = (
        f"{DECLARED}feature job: {{temp, fixed, ...}}\nif job == fixed then approve else decline"
    )
    text = updated(rules, applicants(JOB.is_in(["fixed", "none"]))).text
    assert "feature job: {temp, fixed, freelance, none, ...}" in text


def test_row_ids_and_weights_are_not_added(applicants, updated):
    rows = applicants(SCORE > 600).sort("y").with_row_index("id")
    rows = rows.with_columns(w=pl.when(col("y") == "approve").then(1.5).otherwise(1))
    result = updated(SIMPLE, rows, add_features=True, weight="w")
    assert result.text == SIMPLE
    assert "--add-features" in str(*result.coded("row-id"))


def test_a_named_rule_stays_while_others_change(applicants, updated):
    rules = f"if age < 25 then decline as R01\nelse {SIMPLE}"
    rows = applicants((SCORE > 650) | (AGE < 25))
    result = updated(rules, rows)
    assert result.text == rules.replace("600", "650")
    (held,) = result.coded("pinned")
    assert held.important
    assert held.details["held_by"] == ["R01"]
    assert held.details["fixed"] == len(rows.filter(AGE < 25, col("y") == "approve"))


def test_a_named_rule_keeps_inputs_that_the_data_lacks(applicants, updated):
    rules = "if score > 600 then approve\nelse if age > 90 then decline as R9\nelse decline\n"
    result = updated(rules, applicants(SCORE > 650))
    assert rw.predict_one(result.tree, {"score": 620, "age": 40}) == "decline"
    assert all("R9" not in str(change) for change in rw.diff(rw.parse(rules), result.tree))


def test_a_limit_above_a_named_rule_moves_if_no_input_of_the_rule_is_touched(applicants, updated):
    rules = "if score > 600 then approve\nelse if score < 400 then decline as R1\nelse decline\n"
    assert updated(rules, applicants(SCORE > 650)).text == rules.replace("600", "650")


def test_what_is_held_back_is_a_warning_by_default(applicants):
    with pytest.warns(rw.RulewoodWarning, match="`R1` held back .* would fix"):
        rw.update(rw.Leaf("decline", name="R1"), applicants(SCORE > 0), target="y")


def test_a_limit_stops_where_an_assert_says(applicants, updated):
    claim = "assert score <= 560 implies y == decline"
    rules = f"{DECLARED}\n{claim}\n\n{SIMPLE}"
    result = updated(rules, applicants(SCORE > 500))
    assert result.text == rules.replace("600", "560")
    assert [note.details["held_by"] for note in result.coded("assert-held")] == [[claim]]


def test_an_assert_that_fails_already_gets_no_worse(applicants, updated):
    rules = f"{DECLARED}\nassert score <= 620 implies y == decline\n\n{SIMPLE}"
    result = updated(rules, applicants(SCORE > 500))
    assert result.text == rules
    assert result.coded("assert-failed")
    assert updated(rules, applicants(SCORE > 650)).text == rules.replace("600", "650")


@pytest.mark.parametrize(
    ("rules", "options", "message"),
    [
        (SIMPLE, {"target": None}, "declare no target"),
        (SIMPLE, {"target": "score"}, "the rules test `score`"),
        (SIMPLE, {"add_features": "agee"}, "Did you mean `age`"),
        (SIMPLE, {"ignore": "agee"}, "--ignore"),
        (SIMPLE, {"add_features": "y"}, "is the target"),
        (SIMPLE, {"add_features": "age", "ignore": "age"}, "in both"),
        (SIMPLE, {"evidence": 0}, "more than 0"),
        (SIMPLE, {"evidence": "high"}, "give a number"),
        (SIMPLE, {"add_feature": True}, "Did you mean `add_features`"),
        ("if score > 600 then approve else ?", {}, "no decision yet"),
        ("target y: {approve, refer}\nalways refer", {}, "decline"),
    ],
)
def test_refusals(applicants, rules, options, message):
    with pytest.raises(rw.RulewoodError, match=message):
        rw.update(rw.parse(rules), applicants(SCORE > 600, rows=50), **{"target": "y", **options})


NAMED = "if score < 600 then decline as R1\nelse if age < 25 then decline as R2\nelse approve\n"


@pytest.mark.parametrize(
    ("unpin", "score", "age"),
    [((), 600, 25), ("R1", 650, 25), (["R2"], 600, 30), ("all", 650, 30), (True, 650, 30)],
)
def test_only_the_limits_of_unpinned_rules_move(applicants, updated, unpin, score, age):
    rows = applicants((SCORE >= 650) & (AGE >= 30))
    text = updated(NAMED, rows, unpin=unpin).text
    assert text.startswith(f"if score < {score} then decline as R1\nelse if age < {age} then ")
    assert "decline as R2" in text


def test_an_unpinned_rule_is_never_removed(applicants, updated):
    result = updated(NAMED, applicants(SCORE >= 600), unpin="all")
    assert [leaf.name for leaf in rw.leaves(result.tree)] == ["R1", "R2", None]
    assert result.coded("pinned")[0].details["held_by"] == ["R2"]


def test_unpinning_a_rule_that_does_not_exist(applicants):
    with pytest.raises(rw.RulewoodError, match=r"`R3`, which is not a rule.*R1, R2"):
        rw.update(rw.parse(NAMED), applicants(SCORE > 0), target="y", unpin="R3")


BY_DEBT = """
target status: {good < bad}
feature debt: number
assert status rises with debt
if debt > 70 then good [bad: 20, good: 80]
else if debt > 30 then good [bad: 8, good: 92]
else good [bad: 2, good: 98]
"""


@pytest.mark.parametrize(("middle", "warnings"), [(0.1, 0), (0.3, 1)])
def test_shares_that_fall_out_of_order_get_a_warning(loans, updated, middle, warnings):
    risk = 0.02 + (col("debt") > 30) * (middle - 0.02) + (col("debt") > 70) * (0.2 - middle)
    notes = updated(BY_DEBT, loans(risk)).coded("shares-out-of-order")
    assert len(notes) == warnings
    assert all(it.important and "assert status rises with debt" in it.message for it in notes)


def test_the_recount_command_warns_of_such_shares_too(cli, loans):
    Path("a.rules").write_text(BY_DEBT)
    loans(0.02 + 0.3 * col("debt").is_between(31, 70)).write_csv("new.csv")
    said = cli("recount", "a.rules", "new.csv").err
    assert said.count("the share of bad no longer only rises with `debt`") == 1
