import random
from collections import Counter

import duckdb
import numpy as np
import obvious
import polars as pl
import pytest
from random_trees import random_rows, random_tree

import rulewood as rw
from rulewood.run.engine import blend
from rulewood.run.labelled import labelled
from rulewood.run.staleness import stale_counts

TEXT = """\
# Who passes.
target t: {Y, N} weighted [N: 10]

if x > 1 then Y as high [N: 99]  # the usual case
else if x < -5 then N
else N
"""
DATA = {"x": [2, 3, 4, 0, None], "t": ["N", "Y", "Y", "N", "Y"], "w": [1, 2, 0.5, 1, 0]}


def counts(tree):
    return [dict(leaf.counts[0]) for leaf in rw.leaves(tree)]


def test_only_the_counts_change():
    assert str(rw.recount(rw.parse(TEXT), DATA)) == (
        TEXT.replace("[N: 99]", "[Y: 2, N: 10]")
        .replace("then N", "then N []")
        .replace("else N", "else N [Y: 1, N: 10]")
    )


def test_row_weights_multiply_class_weights():
    assert counts(rw.recount(rw.parse(TEXT), DATA, weight="w")) == [
        {"Y": 2.5, "N": 10},
        {},
        {"N": 10},
    ]


@pytest.mark.parametrize("missing", ["rules", "blend"])
def test_counts_agree_with_the_obvious_version(missing, monkeypatch):
    monkeypatch.setattr(blend, "_MOST_PARTS", 20)
    for seed in range(100):
        tree, rng = random_tree(seed, declared=True), random.Random(seed)
        rows, weights = random_rows(tree, seed), rng.choices([1, 2, 0.3], k=40)
        for row, weight in zip(rows, weights, strict=True):
            row |= {t.name: rng.choice(t.classes or [0.1, 2, 7]) for t in tree.targets}
            row["w"] = weight
        parts = obvious.spread(tree, rows, weights)
        if missing == "rules":
            reached = [obvious.reach(tree, row) for row in rows]
            parts = [
                [p for p in enumerate(weights) if reached[p[0]] == at] for at in range(len(parts))
            ]
        fresh = rw.recount(tree, rows, weight="w", missing=missing)
        assert rw.to_text(fresh, counts=False) == rw.to_text(tree, counts=False)
        assert rw.parse(str(fresh)) == fresh
        assert not stale_counts(fresh, labelled(fresh, rows, weight="w"))
        for leaf, part in zip(rw.leaves(fresh), parts, strict=True):
            for target, bracket in zip(tree.targets, leaf.counts, strict=True):
                expected = bracket_for(target, [(rows[i][target.name], w) for i, w in part if w])
                assert dict(bracket) == pytest.approx(expected, rel=1e-5), seed


def bracket_for(target, pairs):
    totals = Counter()
    for outcome, weight in pairs:
        totals[outcome] += weight
    if target.classes or not pairs:
        return dict(totals)
    sd = np.cov(list(totals), aweights=list(totals.values()), ddof=0) ** 0.5
    return {"n": totals.total(), "sd": sd}


@pytest.mark.parametrize("unit", [1e-200, 1, 1e200])
def test_a_deviation_is_right_at_any_scale(unit):
    data = {"x": [0, 0, 0, 2, 2], "t": np.array([0.1, 0.1, 0.1, 1, 3]) * unit}
    fresh = rw.recount(rw.parse("target t: number\nif x > 1 then 1 else 0"), data)
    assert counts(fresh) == [{"n": 2, "sd": unit}, {"n": 3, "sd": 0}]


def test_stale_counts_are_found():
    fresh = rw.recount(rw.parse(TEXT), DATA)
    changed = DATA | {"t": ["Y", "Y", "Y", "N", "Y"]}
    assert stale_counts(fresh, labelled(fresh, changed)) == {0: ((("Y", 3),),)}


def test_an_undeclared_target_takes_the_datas_classes():
    tree = rw.parse("if x > 1 then Y else ?")
    assert str(rw.recount(tree, DATA, target="t")) == "if x > 1 then Y [N: 1, Y: 2]\nelse ?\n"
    with pytest.raises(rw.RulewoodError, match="--target"):
        rw.recount(tree, DATA)


def test_rows_without_a_target_are_left_out_with_a_note():
    notes = []
    fresh = rw.recount(rw.parse(TEXT), DATA | {"t": [None] * 4 + ["Y"]}, on_note=notes.append)
    assert counts(fresh) == [{}, {}, {"Y": 1}]
    assert list(map(str, notes)) == ["left out 4 rows without a target"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"t": ["N", "Y", "maybe", "N", "Y"]}, r'row 3 .*`t` is "maybe"'),
        ({"t": [0, 1, 1, 0, 1]}, "`t` is 0, which is a number"),
        ({"t": [None] * 5}, "no row has a value for `t`"),
        ({"w": [1, -1, 1, 1, 1]}, "row 2 .*`w` is -1"),
        ({"w": [1, None, 1, 1, 1]}, "`w` is missing"),
        ({"w": [0] * 5}, "every weight"),
        ({"x": [], "t": [], "w": []}, "no rows"),
    ],
)
def test_unusable_outcomes_and_weights(change, words):
    with pytest.raises(rw.RulewoodError, match=words):
        rw.recount(rw.parse(TEXT), DATA | change, weight="w")


def test_the_command_rewrites_a_file_or_leaves_it_alone(cli, tmp_path):
    rules = tmp_path / "a.rules"
    rules.write_text('target t: {"01", "02"}\n\nif x > 1 then "01"  # kept\nelse "02"\n')
    assert cli("recount", rules, "-", "-o", rules, stdin="x,t\n2,01\n0,02\n3,02\n").status == 0
    written = rules.read_text()
    assert 'then "01" ["01": 1, "02": 1]  # kept' in written
    assert cli("recount", rules, "-", "-o", rules, stdin="x,t\n2,03\n").status == 2
    assert rules.read_text() == written


def test_a_row_without_a_target_breaks_no_declaration(tmp_path):
    tree = rw.parse("target t: {N, Y}\nfeature x: number required\nif x > 1 then Y else N")
    (tmp_path / "a.csv").write_text("x,t\n2,Y\nnot yet known,\n0,N\n")
    assert counts(rw.recount(tree, tmp_path / "a.csv")) == [{"Y": 1}, {"N": 1}]
    with pytest.raises(rw.RulewoodError, match="not yet known"):  # since hits count every row
        rw.score(tree, tmp_path / "a.csv")


def synthetic(seed, gaps):
    rng = np.random.default_rng(seed)
    x, kind = rng.normal(size=400), rng.integers(4, size=400)
    y = x + kind % 2 + rng.normal(size=400) / 2
    return {
        "x": np.where(rng.random(400) < gaps, np.nan, x),
        "kind": np.where(rng.random(400) < gaps, None, np.array(list("abcd"), object)[kind]),
        "w": rng.random(400) + 1,
        "y": y,
        "c": np.array(["low", "mid", "high"])[np.digitize(y, [0, 1])],
    }


@pytest.mark.parametrize(
    ("target", "options"),
    [
        ("c", {"algorithm": "id3", "max_depth": 4}),
        ("c", {"algorithm": "c45"}),
        ("c", {"algorithm": "cart", "class_weight": "balanced", "max_depth": 5}),
        ("y", {"algorithm": "cart", "max_depth": 5}),
    ],
)
def test_a_learned_tree_has_the_counts_of_its_data(target, options):
    other = "y" if target == "c" else "c"
    for gaps in 0, 0.2:
        data = synthetic(1, gaps)
        tree = rw.parse(str(rw.learn(data, target, weight="w", ignore=[other], **options)))
        assert not stale_counts(tree, labelled(tree, data, weight="w"))
        assert stale_counts(tree, labelled(tree, synthetic(2, gaps), weight="w"))
        if not gaps:
            assert str(rw.recount(tree, data, weight="w")) == str(tree)


def test_outcomes_that_are_not_the_decisions_point_to_an_outcome_line():
    tree = rw.parse("target decision: {approve, refer} if x > 1 then approve else refer")
    with pytest.raises(rw.RulewoodError, match="declare it: `outcome status: "):
        rw.recount(tree, {"x": [0, 2], "status": ["bad", "good"]}, target="status")


TWO = "target c: {Y, N}\ntarget n: number\nif x > 1 then (Y, 1) else (N, 2)"
PARTLY = {
    "x": [2, 2, 2, 0, 0, 0],
    "c": ["Y", None, "N", "N", "N", None],
    "n": [1, 3, None, None, 5, None],
}


@pytest.mark.parametrize(("missing", "engine"), [("rules", 0), ("blend", 0), ("rules", 1)])
def test_each_target_counts_the_rows_that_have_it(missing, engine):
    notes, data = [], pl.DataFrame(PARTLY)
    given = duckdb.from_arrow(data.to_arrow()) if engine else data
    fresh = rw.recount(rw.parse(TWO), given, missing=missing, on_note=notes.append)
    assert [list(map(dict, leaf.counts)) for leaf in rw.leaves(fresh)] == [
        [{"Y": 1, "N": 1}, {"n": 2, "sd": 1}],
        [{"N": 2}, {"n": 1, "sd": 0}],
    ]
    assert [note.details for note in notes] == [2, 3] and "`n`" in str(notes[1])
    assert [it.labelled for it in rw.score(fresh, given)] == [4, 3]
    assert "stale-counts" not in [it.code for it in rw.check(fresh, given)]


def test_counts_of_only_the_complete_rows_are_not_stale():
    fresh = rw.recount(rw.parse(TWO), pl.DataFrame(PARTLY).drop_nulls())
    assert "stale-counts" not in [it.code for it in rw.check(fresh, PARTLY)]


def test_shares_that_go_against_an_asserted_order_are_warned_of():
    tree = rw.parse(
        "target t: {good < bad}\nfeature x: number\nassert t rises with x\n"
        "if x < 1 then good else if x < 2 then good else bad"
    )
    x = [0] * 4 + [1] * 4 + [2]
    tree = rw.recount(tree, {"x": x, "t": [*["good"] * 7, "bad", "bad"]}, on_note=pytest.fail)
    with pytest.warns(rw.RulewoodWarning, match="share of bad no longer only rises with `x`"):
        rw.recount(tree, {"x": x, "t": ["bad", *["good"] * 7, "bad"]})
