"""Payoffs and budgets in `score`, `diff` and `check`."""

import json
from pathlib import Path

import pytest
from loan_policies import SMOOTH, THREE, hidden, measured
from polars import col

import rulewood as rw

RULES = "if score < 350 then decline\nelse if score < {} then refer\nelse approve\n"
HEAD = THREE + "budget decline <= 5%\nbudget refer <= 20%\nbudget approve >= 50%\n"


@pytest.fixture
def rows(loans):
    return hidden(loans(SMOOTH, 2000), col("score") < 350)


def test_score_counts_rows_without_an_outcome_toward_budgets(rows):
    tree = rw.parse(HEAD + RULES.format(450))
    report, (payoff, shares) = rw.score(tree, rows), measured(tree, rows)
    assert report.payoff == pytest.approx(payoff)
    assert {it.decision: it.share for it in report.budgets} == pytest.approx(shares)
    assert [it.holds for it in report.budgets] == [False, True, True]
    assert f"budget decline <= 5%: {shares['decline']:.1%} of all rows, which breaks" in str(report)
    assert json.loads(json.dumps(report.as_dict()))["budgets"][1]["limit"] == 0.2


def test_weights_count(rows):
    tree = rw.parse(HEAD + RULES.format(450))
    weighted = rw.score(tree, rows.with_columns(w=1 + (col("debt") < 50)), weight="w")
    doubled = rw.score(tree, rows.vstack(rows.filter(col("debt") < 50)))
    assert (weighted.payoff, weighted.budgets) == (doubled.payoff, doubled.budgets)


@pytest.mark.parametrize(("limit", "lines"), [(450, [5]), (480, [5, 6]), (700, [5, 6, 7])])
def test_check_needs_no_outcomes_to_find_a_broken_budget(rows, limit, lines):
    found = rw.check(rw.parse(HEAD + RULES.format(limit)), rows.drop("status"))
    assert [it.line for it in found if it.code == "over-budget"] == lines


def test_a_budget_that_is_just_met_holds():
    tree = rw.parse("target d: {a, b}\nbudget a <= 30%\nif x < 3 then a else b")
    assert not rw.check(tree, [{"x": it} for it in range(10)])
    (found,) = rw.check(tree, [{"x": it % 10} for it in range(10_001)])
    assert "30.01% of 10,001 rows get a" in found.message


def test_diff_measures_both_versions_by_the_new_purpose(cli, rows):
    rows.write_csv("a.csv")
    Path("old.rules").write_text(RULES.format(400))
    Path("new.rules").write_text(HEAD + RULES.format(450))
    words = "diff", "old.rules", "new.rules", "--data", "a.csv"
    report = json.loads(cli(*words, "--json").out)
    assert report["positive"] == "bad"
    for side, limit in ("old", 400), ("new", 450):
        payoff, shares = measured(rw.parse(HEAD + RULES.format(limit)), rows)
        assert report["purpose"][side]["payoff"] == pytest.approx(payoff)
        assert report["purpose"][side]["budgets"][1]["share"] == pytest.approx(shares["refer"])
    assert "breaks: " in cli(*words).out
    assert "| `payoff` |" in cli(*words, "--markdown").out
    rows.drop("status").write_csv("a.csv")
    assert json.loads(cli(*words, "--json").out)["purpose"]["new"]["payoff"] is None


WITHOUT_APPROVE = """target decision: {refer, decline}
outcome status: {bad, good}
payoff refer [good: 0.7, bad: -3]
"""


@pytest.mark.parametrize(
    ("head", "new_name"),
    [(HEAD.replace("approve", "accept"), "accept"), (WITHOUT_APPROVE, "refer")],
    ids=["renamed", "dropped"],
)
def test_diff_prices_a_decision_that_is_gone_by_the_old_lines(cli, rows, head, new_name):
    rows.write_csv("a.csv")
    old = HEAD + RULES.format(400)
    Path("old.rules").write_text(old)
    Path("new.rules").write_text(head + RULES.format(400).replace("approve", new_name))
    words = "diff", "old.rules", "new.rules", "--data", "a.csv"
    found = json.loads(cli(*words, "--json").out)["purpose"]["old"]["payoff"]
    assert found == pytest.approx(measured(rw.parse(old), rows)[0])
    Path("old.rules").write_text(RULES.format(400))
    assert json.loads(cli(*words, "--json").out)["purpose"]["old"]["payoff"] is None
    assert "unknown" in cli(*words).out


@pytest.mark.parametrize(
    "job",
    [
        lambda tree, data: rw.score(tree, data),
        lambda tree, data: rw.update(tree, data, on_note=print),
        lambda tree, data: rw.prune(tree, "cost-complexity", data, alpha=1, on_note=print),
        lambda tree, data: rw.learn(
            data, start=rw.parse(f"{HEAD}if score < 310 then decline else ?"), on_note=print
        ),
        lambda tree, data: rw.learn(data, "status", positive="bad", budget=0.2, max_rules=1),
    ],
)
def test_a_file_keeps_the_cells_of_rows_without_an_outcome(rows, tmp_path, job):
    rows.write_csv(tmp_path / "a.csv")
    tree = rw.parse(THREE + "budget decline <= 12%\n" + RULES.format(450))
    assert job(tree, tmp_path / "a.csv") == job(tree, rows)
