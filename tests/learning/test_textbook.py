"""Worked examples: the watermelon tables of Zhou's Machine Learning (2016), and jobs."""

import json

import numpy as np
import polars as pl
import pytest

import rulewood as rw


def figures(frame, column):
    return dict(zip(frame["feature"], frame[column].round(4), strict=True))


def test_jobs(examples):
    table = rw.read_table(examples / "jobs.csv")
    assert round(rw.entropy(table["工作"]), 4) == 0.8813
    assert rw.gini(table["工作"].to_list()) == pytest.approx(0.42)
    gains = figures(rw.gains(table, "工作"), "gain")
    assert gains == {"获奖情况": 0.4058, "刷题情况": 0.0349, "实习经历": 0.0913}
    assert rw.learn(table, "工作", "id3").root == rw.parse("""
        match 获奖情况
          case 0 then
            if 刷题情况 == 0 then N [N: 1] else Y [Y: 1]
          case 1 then
            if 实习经历 == 1 then Y [Y: 1] else N [N: 2]
          case 2 or else Y [Y: 5]
    """)


def test_watermelon(examples):
    table = rw.read_table(examples / "watermelon.csv")
    assert round(rw.entropy(table["好瓜"]), 4) == 0.9975
    gains = rw.gains(table, "好瓜", categorical=["编号"], on_note=lambda _: None)
    assert figures(gains, "gain") == {
        "编号": 0.9975,
        "色泽": 0.1081,
        "根蒂": 0.1427,
        "敲声": 0.1408,
        "纹理": 0.3806,
        "脐部": 0.2892,
        "触感": 0.0060,
    }
    assert figures(gains, "gain_ratio")["编号"] == round(0.99750 / 4.08746, 4)
    assert figures(gains, "gini")["纹理"] == round((9 * 28 / 81 + 5 * 8 / 25) / 17, 4)
    clear = rw.gains(table.filter(pl.col("纹理") == "清晰"), "好瓜", ignore="编号")
    tied = [name for name, gain in figures(clear, "gain").items() if gain == 0.4581]
    assert tied == ["根蒂", "脐部", "触感"]

    tree = rw.learn(table, "好瓜", "id3", ignore="编号")
    assert len(rw.leaves(tree)) == 9
    assert (tree.root.feature, tree.root.default.then.feature) == ("纹理", "根蒂")
    assert "case 浅白 then 是 []" in str(tree)


def test_watermelon_with_numbers(examples):
    gains = rw.gains(examples / "watermelon-numeric.csv", "好瓜", ignore=["编号"]).tail(2)
    assert figures(gains, "gain") == {"密度": 0.2624, "含糖率": 0.3493}
    assert figures(gains, "threshold") == {"密度": 0.3815, "含糖率": 0.126}


def test_watermelon_with_missing_values(examples):
    gains = rw.gains(examples / "watermelon-missing.csv", "好瓜", ignore=["编号"])
    assert figures(gains, "gain") == {
        "色泽": 0.2520,
        "根蒂": 0.1712,
        "敲声": 0.1448,
        "纹理": 0.4236,
        "脐部": 0.2888,
        "触感": 0.0057,
    }


@pytest.mark.parametrize("algorithm", ["id3", "c45"])
def test_a_missing_value_goes_down_every_branch(algorithm):
    data = {"x": [*"aabbbcccc", None], "y": [*"ppqqqrrrr", "s"]}
    shares = [dict(leaf.counts[0])["s"] for leaf in rw.leaves(rw.learn(data, "y", algorithm))]
    assert shares == pytest.approx([2 / 9, 3 / 9, 4 / 9], rel=1e-5)


def test_a_row_id_is_pointed_out_and_still_used(examples):
    with pytest.warns(rw.RulewoodWarning, match="`编号` looks like a row id"):
        tree = rw.learn(examples / "watermelon.csv", "好瓜", "cart")
    assert tree.root.condition.feature == "编号"


def test_the_three_commands(cli, examples):
    jobs = examples / "jobs.csv"
    assert (
        cli("learn", jobs, "--target", "工作", "--algorithm", "id3", "-o", "jobs.rules").status == 0
    )
    rows = [line.split(",") for line in cli("predict", "jobs.rules", jobs).out.splitlines()]
    assert [row[-1] for row in rows[1:]] == [row[-2] for row in rows[1:]] != []
    assert cli("fmt", "--check", "jobs.rules").status == 0


def test_gains_command(cli, examples):
    report = json.loads(cli("gains", examples / "jobs.csv", "--target", "工作", "--json").out)
    assert (round(report["entropy"], 4), round(report["features"][0]["gain"], 4)) == (
        0.8813,
        0.4058,
    )


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (["--algorithm", "id3"], "it takes its parent's majority"),
        (["--algorithm", "id3", "--min-gain", "0.4"], "below min_gain"),
        (["--algorithm", "c45"], "too few rows"),
        (["--algorithm", "cart", "--max-depth", "1"], "max_depth"),
        (["--algorithm", "cart", "--max-leaves", "2"], "max_leaves"),
        (["--algorithm", "cart", "--min-impurity", "0.3"], "min_impurity"),
    ],
)
def test_the_trace_says_why_and_changes_nothing(cli, examples, options, reason):
    command = "learn", examples / "watermelon.csv", "--target", "好瓜", "--ignore", "编号", *options
    traced = cli(*command, "--trace")
    assert reason in traced.err
    assert "*  纹理" in traced.err
    assert traced.out == cli(*command).out


def test_a_column_with_missing_values_is_credited_with_its_share_of_the_fall_in_gini():
    rows = {"x": [1.5, 1.5, 2.5, 2.5, *[None] * 4], "c": [*"uvuv", *[None] * 4], "y": [*"aabbaaaa"]}
    whole = 2 * 0.25 * 0.75
    assert figures(rw.gains(rows, "y"), "gini") == {"x": whole - 0.5 * 0.5, "c": whole}


def test_the_gains_of_a_column_do_not_depend_on_the_others():
    rng = np.random.default_rng(0)
    columns = [rng.normal(size=90), rng.choice([*"abc", None], 90), np.ones(90), rng.random(90)]
    data = {f"x{at}": rng.permutation(it).tolist() for at, it in enumerate(columns * 3)}
    labels = {"y": rng.choice([*"pqr"], 90)}
    alone = [rw.gains({name: it} | labels, "y").row(0) for name, it in data.items()]
    assert rw.gains(data | labels, "y").rows() == alone
