"""Arguments as people give them."""

import json
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from xlsxwriter import Workbook

import rulewood as rw

POLICY = """\
target decision: {decline, approve}
outcome status: {bad, good}
feature Score: number

if Score < 600 then decline
else approve
"""


@pytest.fixture
def policy(cli):
    Path("p.rules").write_text(POLICY)
    Path("t.csv").write_text("Score,status\n500,bad\n610,bad\n610,good\n700,good\n")


@pytest.mark.parametrize("name", ["tree.png", "tree.sql", "tree.json", "other.csv"])
@pytest.mark.parametrize("words", ["simplify p.rules", "recount p.rules t.csv"])
def test_rules_are_not_written_under_the_name_of_another_format(cli, policy, words, name):
    Path(name).write_text("kept")
    ran = cli(*words.split(), "-o", name)
    assert (ran.status, "`rulewood export`" in ran.err, Path(name).read_text()) == (2, True, "kept")
    assert cli(*words.split(), "-o", "tree.txt").status == 0


def test_a_policy_in_another_form_is_sent_to_import(cli):
    Path("p.sql").write_text("-- v7\nCASE WHEN a > 1 THEN 'x' ELSE 'y' END")
    assert "`rulewood import p.sql -o RULES`" in cli("check", "p.sql").err


def test_import_reads_our_json(cli, policy):
    cli("export", "p.rules", "-o", "p.json")
    assert cli("import", "p.json").out == POLICY


@pytest.mark.parametrize("command", ["score p.rules", "check p.rules --data", "report p.rules"])
def test_a_baseline_is_never_the_datas_own_sheet(cli, policy, command):
    with Workbook("w.xlsx") as book:
        for sheet, scores in ("then", [500] * 50 + [700] * 50), ("now", [500] * 90 + [700] * 10):
            pl.DataFrame({"Score": scores, "status": ["bad", "good"] * 50}).write_excel(book, sheet)
    words = [*command.split(), "w.xlsx", "--sheet", "now", "--baseline"]
    ran = cli(*words, "w.xlsx")
    assert (ran.status, "--baseline-sheet" in ran.err) == (2, True)
    # 0.4 ln(0.9 / 0.5) - 0.4 ln(0.1 / 0.5)
    assert "0.879" in cli(*words, "w.xlsx", "--baseline-sheet", "then").out
    pl.read_excel("w.xlsx", sheet_name="then").write_csv("then.csv")
    assert "0.879" in cli(*words, "then.csv").out


def test_diff_takes_the_column_of_outcomes_from_the_rules(cli, policy):
    Path("q.rules").write_text(POLICY.replace("600", "620"))
    words = ["diff", "p.rules", "q.rules", "--data", "t.csv", "--positive", "good"]
    assert "(2 of 4 rows, 50.0% good)" in cli(*words).out
    Path("t.csv").write_text("Score\n500\n610\n")
    ran = cli(*words)
    assert (ran.status, "`status`" in ran.err) == (2, True)
    for name in "p.rules", "q.rules":
        Path(name).write_text(POLICY.replace("outcome status: {bad, good}\n", ""))
    assert "a rate needs" in cli(*words).err


def test_explain_takes_names_as_a_header_is_taken(cli, policy):
    ran = cli("explain", "p.rules", "score=500", "--json")
    assert (json.loads(ran.out)["decision"], ran.err) == (
        "decline",
        "note: took `score` as `Score`.\n",
    )
    assert "given twice" in cli("explain", "p.rules", "score=500", "Score=700").err


@pytest.mark.parametrize("word", ["Score＝信用 分", "`Score`=`信用 分`"])
def test_rename_takes_names_as_they_are_typed(cli, policy, word):
    assert rw.parse(cli("rename", "p.rules", word).out).features[0].name == "信用 分"


def test_rename_knows_a_class_in_the_place_of_a_feature(cli, policy):
    assert "--class OLD=NEW" in cli("rename", "p.rules", "decline=reject").err


def test_a_report_is_not_poured_into_a_terminal(cli, policy, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    status, out, err = cli("report", "p.rules", "t.csv")
    assert (status, out, "-o report.html" in err) == (2, "", True)


def test_explain_changes_values_of_a_stored_row(cli, policy):
    Path("row.json").write_text('{"Score": 500}')
    for source in ["t.csv", "--row", "1"], ["row.json"]:
        assert "decision: decline" in cli("explain", "p.rules", *source).out
        assert "decision: approve" in cli("explain", "p.rules", *source, "Score=650").out
    assert "--row N" in cli("explain", "p.rules", "t.csv", "Score=650").err


def test_any_command_reads_rules_from_a_revision(cli, policy):
    for words in "init -q", "add .", "-c user.name=t -c user.email=t@example.com commit -qm first":
        subprocess.run(["git", *words.split()], check=True)
    committed = cli("score", "p.rules", "t.csv")
    Path("p.rules").write_text(POLICY.replace("600", "620"))
    assert cli("score", "HEAD:p.rules", "t.csv") == committed != cli("score", "p.rules", "t.csv")
    assert cli("export", "HEAD:p.rules", "--to", "rules").out == POLICY
    assert cli("fmt", "HEAD:p.rules").status == 2
    assert "write HEAD:policy.rules" in cli("report", "p.rules", "t.csv", "--against", "HEAD").err


def test_gains_ranks_by_information_value(cli):
    Path("t.csv").write_text("weak,leak,y\n" + "a,n,good\nb,n,good\na,y,bad\nb,y,bad\n" * 9)
    for words, order in ([], ["weak", "leak"]), (["--positive", "bad"], ["leak", "weak"]):
        lines = cli("gains", "t.csv", "--target", "y", *words).out.splitlines()
        assert [line.split()[0] for line in lines[-2:]] == order


def test_an_output_for_a_command_that_only_prints_has_a_remedy(cli, policy):
    assert "`> FILE`" in cli("score", "p.rules", "t.csv", "-o", "out.txt").err


def test_remedies_are_spelt_for_the_shell_alone(cli, policy):
    Path("c.rules").write_text(POLICY.replace("then decline", "then decline [bad: 9]"))
    assert "pass --weight\n" in cli("check", "c.rules", "--data", "t.csv").out
    Path("ids.csv").write_text("id,y\n" + "".join(f"L{n},{'ab'[n % 2]}\n" for n in range(200)))
    assert "--ignore id leaves" in cli("gains", "ids.csv", "--target", "y").err
