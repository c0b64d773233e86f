import shutil
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    "words",
    [
        "learn jobs.csv --target 工作 -o jobs.csv",
        "learn copy.csv --target 工作 --validation jobs.csv -o ./jobs.csv",
        "predict jobs.rules jobs.csv -o jobs.csv",
        "prune jobs.rules jobs.csv -o jobs.csv",
        "recount jobs.rules jobs.csv -o jobs.csv",
        "export jobs.rules --to csv --data jobs.csv -o jobs.csv",
    ],
)
def test_a_result_never_replaces_its_data(cli, examples, words):
    for name in "jobs.csv", "copy.csv":
        shutil.copy(examples / "jobs.csv", name)
    cli("learn", "jobs.csv", "--target", "工作", "-o", "jobs.rules")
    ran = cli(*words.split())
    assert ran.status == 2
    assert "would replace its own input" in ran.err
    assert Path("jobs.csv").read_bytes() == (examples / "jobs.csv").read_bytes()


def test_a_column_named_like_a_pattern_is_refused(cli):
    Path("t.csv").write_text("^a.*$,y\np,N\nq,Y\np,N\nq,Y\n")
    ran = cli("learn", "t.csv", "--target", "y")
    assert (ran.status, "column `^a.*$`" in ran.err) == (2, True)


@pytest.mark.parametrize("command", ["predict", "check", "show"])
def test_a_table_in_the_place_of_the_rules_is_named(cli, examples, command):
    ran = cli(command, str(examples / "loans.csv"), str(examples / "loans.rules"))
    assert (ran.status, "Put the .rules file first" in ran.err) == (2, True)
