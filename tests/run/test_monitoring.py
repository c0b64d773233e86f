import json

import numpy as np
import pandas as pd
import pytest
from production import BAD, POLICY, applications, flat
from scipy.stats import binomtest
from sklearn import metrics

import rulewood as rw
from rulewood.run.tallying import sources
from rulewood.table.formats import parquet

FRAME = applications()
NAMES = ["young", "debt", "look", "rest"]
TESTS = [FRAME.age < 21, FRAME.debt > 8, (FRAME.debt > 6) | (FRAME.job == "none")]
RULE = pd.Series(np.select(TESTS, NAMES[:3], "rest"))
KNOWN, IS_BAD = FRAME.status.notna(), FRAME.status == "bad"


def psi(before, after):
    before, after = (it.value_counts(normalize=True) for it in (before, after))
    before, after = (it.reindex(NAMES, fill_value=1e-4) for it in (before, after))
    return ((after - before) * np.log(after / before)).sum()


def test_hits_count_every_row_and_rates_those_with_an_outcome():
    found = rw.score(POLICY, FRAME, **BAD)
    assert (found.rows, found.labelled) == (len(FRAME), KNOWN.sum())
    assert [it.hits for it in found.rules] == RULE.value_counts()[NAMES].tolist()
    assert (found.rules[0].labelled, found.rules[0].rate) == (0, None)
    for rule in found.rules[1:]:
        rows = IS_BAD[KNOWN & (rule.name == RULE)]
        interval = binomtest(int(rows.sum()), len(rows)).proportion_ci(method="wilson")
        assert (rule.rate, *rule.interval) == pytest.approx((rows.mean(), *interval))
    passed = RULE == "rest"
    assert found.flagging == ("refer", "decline")
    expected = 1 - passed.mean(), 1 - passed[IS_BAD].mean(), IS_BAD[KNOWN & passed].mean()
    assert (found.flagged, found.caught, found.rest_rate) == pytest.approx(expected)


def test_nothing_is_said_to_be_missed_when_the_flagged_have_no_outcome():
    found = rw.score(POLICY, FRAME.assign(status=FRAME.status.where(RULE == "rest")), **BAD)
    assert found.flagged == pytest.approx((RULE != "rest").mean())
    assert found.caught is None


@pytest.mark.parametrize("text", [str(POLICY), "if age < 21 then 1.5 else debt * 2"])
def test_no_outcomes_at_all(text):
    found = rw.score(rw.parse(text), FRAME)
    assert (found.rules[0].hits, found.labelled) == (TESTS[0].sum(), 0)
    assert found.rates is found.accuracy is found.rmse is None
    assert "no outcomes" in str(found)


@pytest.mark.parametrize("weight", [None, "amount"])
def test_auc_and_ks_are_those_of_the_counts_on_new_data(weight):
    text = "target status: {bad, good}\nif debt > 8 then bad else if age > 40 then good "
    tree = rw.recount(rw.parse(text + "else if age > 30 then good else good"), applications(99, 1))
    found, rows = rw.score(tree, FRAME, positive="bad", weight=weight), FRAME[KNOWN]
    pair = IS_BAD[KNOWN], rw.predict_proba(tree, rows)[:, 0]
    alarms, caught, _ = metrics.roc_curve(*pair, sample_weight=rows.get(weight))
    expected = metrics.auc(alarms, caught), np.abs(caught - alarms).max()
    assert (found.auc, found.ks) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("by", "labels"),
    [
        ("day", FRAME.day.dt.strftime("%Y-%m")),
        ("day:week", FRAME.day.dt.strftime("%G-W%V")),
        ("day:quarter", FRAME.day.dt.to_period("Q").dt.strftime("%Y-Q%q")),
        ("day:year", FRAME.day.dt.strftime("%Y")),
        ("job", FRAME.job),
    ],
)
def test_groups_agree_with_pandas(by, labels):
    found = rw.score(POLICY, FRAME, by=by, **BAD)
    assert list(found) == sorted(set(labels))
    for label, score in found.items():
        rows = labels == label
        assert score.rows == rows.sum()
        assert score.rates["bad"] == pytest.approx(IS_BAD[rows & KNOWN].mean())
        if set(RULE[rows]) == set(NAMES):
            assert score.psi == pytest.approx(psi(RULE[labels == labels.min()], RULE[rows]))
    as_text = FRAME.assign(day=FRAME.day.astype(str))
    assert rw.score(POLICY, as_text, by=by, **BAD) == found


def test_psi_takes_the_baseline_before_the_counts():
    early, late = FRAME.day < "2026-01", FRAME.day >= "2026-03"
    tree = rw.recount(POLICY, FRAME[early].assign(decision="approve"))
    assert rw.score(tree, FRAME[late]).psi == pytest.approx(psi(RULE[early], RULE[late]))
    assert rw.score(tree, FRAME[late], baseline=FRAME).psi == pytest.approx(psi(RULE, RULE[late]))
    assert rw.score(POLICY, FRAME).psi is None

    def drifts(tree, rows, **options):
        return "drift" in [it.code for it in rw.check(tree, rows, **options)]

    assert drifts(tree, FRAME[late])
    assert drifts(POLICY, FRAME[late], baseline=FRAME[early])
    assert not drifts(tree, FRAME[late], drift=9)
    assert not drifts(tree, FRAME[early])
    assert not drifts(tree, FRAME[early][:3])


def test_overlap_agrees_with_dropping_each_rule():
    found, lines = rw.score(POLICY, FRAME, overlap=True, **BAD).rules, str(POLICY).splitlines()
    assert [it.alone for it in found] == [*(test.sum() for test in TESTS), None]
    for rule in found[:3]:
        text = "\n".join(line for line in lines if not line.endswith(f"as {rule.name}"))
        without = rw.parse(text.replace("else if", "if", rule.name == "young"))
        changed = rw.predict(without, FRAME) != rw.predict(POLICY, FRAME)
        assert rule.only == changed.sum()
    assert found[1].alone_rate == pytest.approx(IS_BAD[TESTS[1] & KNOWN].mean())
    assert found[1].cumulative_caught == pytest.approx((TESTS[0] | TESTS[1])[IS_BAD].mean())


def test_a_nested_rule_is_alone_within_its_branch():
    text = "if age < 40 then (if debt > 8 then a else if debt > 6 then b else c) else c"
    found = rw.score(rw.parse(text.replace("(", "").replace(")", "")), FRAME, overlap=True)
    assert found.rules[1].alone == ((FRAME.age < 40) & (FRAME.debt > 6)).sum()


@pytest.mark.parametrize(
    ("by", "words"),
    [
        ("debt", "more than 1,000 groups"),
        ("dya", "Did you mean `day`"),
        ("day:decade", "a period is"),
        ("job:week", "no date"),
        ("blank", "empty in every row"),
    ],
)
def test_unusable_groups(by, words):
    with pytest.raises(rw.RulewoodError, match=words):
        rw.score(POLICY, FRAME.assign(blank=None), by=by)


def test_empty_groups_are_noted():
    notes, frame = [], FRAME.assign(day=FRAME.day.where(FRAME.day.dt.month != 1))
    found = rw.score(POLICY, frame, by="day", on_note=notes.append, **BAD)
    assert list(found)[-2:] == ["2026-04", None]
    assert {it.code: it.details for it in notes}["empty-group"] == ("2026-01",)


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_a_file_in_batches_gives_the_same(suffix, tmp_path, monkeypatch):
    getattr(FRAME, f"to_{suffix}")(path := tmp_path / f"a.{suffix}", index=False)
    monkeypatch.setattr(sources, "LARGE_FILE", 0)
    monkeypatch.setattr(sources, "LARGE_PARQUET", 0)
    monkeypatch.setattr(parquet, "BATCH_CELLS", 1)
    numbers = rw.parse("target loss: number\nif age > 40 then 1000000 + debt else 1000009")
    for tree, options in (POLICY, BAD), (numbers, {}):
        reports = [
            rw.score(tree, data, by="day:quarter", weight="amount", overlap=True, **options)
            for data in (path, FRAME)
        ]
        assert flat(reports[0]) == pytest.approx(flat(reports[1]))
    assert rw.recount(numbers, path) == rw.recount(numbers, FRAME)
    assert rw.check(POLICY, path) == rw.check(POLICY, FRAME)


def test_the_commands(cli, tmp_path):
    FRAME.to_csv(tmp_path / "a.csv", index=False)
    (tmp_path / "old.rules").write_text(str(POLICY), encoding="utf-8")
    (tmp_path / "new.rules").write_text(str(POLICY).replace("> 8", "> 9"), encoding="utf-8")
    bad = "--target", "status", "--positive", "bad"
    words = "score", "old.rules", "a.csv", "--by", "day", "--overlap", *bad
    assert "flagged (refer, decline)" in cli(*words).out.splitlines()[0]
    assert json.loads(cli(*words, "--json").out)["2025-11"]["psi"] == 0
    words = "diff", "old.rules", "new.rules", "--data", "a.csv", "--weight", "amount", *bad
    (change,) = json.loads(cli(*words, "--json").out)["changes"]
    moved = FRAME.amount.where((RULE == "debt") & (FRAME.debt <= 9), 0)
    assert change["weight"] == moved.sum()
    assert change["rate"] == pytest.approx(moved[IS_BAD].sum() / moved[KNOWN].sum())
    assert f"amount {moved.sum():,.0f} of" in cli(*words).out


def test_dates_as_text_go_by_month_unless_their_order_is_in_doubt():
    tree, rows = rw.parse("if x > 0 then a else b"), {"x": [0, 1, 2]}
    days = ["2016/9/1", "2016年9月30日", "2016-10-01 08:00"]
    assert list(rw.score(tree, rows | {"day": days}, by="day")) == ["2016-09", "2016-10"]
    with pytest.raises(rw.RulewoodError, match='dates as text, such as "09/01/2016"'):
        rw.score(tree, rows | {"day": ["09/01/2016", "09/02/2016", None]}, by="day")


def test_an_outcome_that_is_no_word_is_named_with_its_column():
    tree = rw.parse("if x > 0 then decline else approve")
    found = rw.score(tree, {"x": [0, 0, 1], "late": [0, 0, 1]}, target="late", positive=1)
    assert "100.0% of late=1 caught" in str(found) and "late=1 rate" in str(found)
    assert "None" not in repr(found) and "caught=1.0" in repr(found)


def test_the_paid_outcome_stays_positive_in_a_month_without_it():
    tree = rw.parse(
        "target d: {approve, decline}\noutcome status: {bad, good}\npayoff approve [bad: -9]\n"
        "if x > 0 then decline else approve"
    )
    found = rw.score(tree, {"x": [0, 1], "status": ["good", "good"]})
    assert (found.positive, found.rates["bad"]) == ("bad", 0)
