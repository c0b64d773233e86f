"""The language server as a tree builder, against plain Polars and the public functions."""

import os
import re
import shutil

import polars as pl
import pytest
from editor_client import applied, offset

import rulewood as rw

RULES = """\
# rulewood: data = applications.csv
target status: {bad, good}
feature debt_ratio: number

if debt_ratio > 0.5 then ?  # the stretched
else ?
"""


@pytest.fixture
def rows(editor, examples):
    return pl.read_csv(shutil.copy(examples / "applications.csv", editor.folder))


def label(rows):
    return f"{len(rows):,} rows, {(rows['status'] == 'bad').mean():.1%} bad"


def hints(editor):
    return [hint["label"] for hint in editor.hints()]


def learned(editor, marker):
    (action,) = editor.actions(marker)
    command = action["command"]
    editor.request(
        "workspace/executeCommand", command=command["command"], arguments=command["arguments"]
    )
    told = editor.told("workspace/applyEdit")
    return editor.after(told["edit"])


def test_hints_follow_each_edit_of_a_cut(editor, rows):
    editor.open(RULES)
    for cut in 0.5, 0.3:
        editor.change(RULES.replace("0.5", str(cut)))
        above = (pl.col("debt_ratio") > cut).fill_null(False)
        assert hints(editor) == [label(rows.filter(above)), label(rows.filter(~above))]


def test_the_table_is_read_once_until_it_changes(editor):
    table = editor.folder / "small.csv"
    table.write_text("x,z\n1,a\n2,b\n3,b\n")
    editor.open("# rulewood: data = small.csv\nif x > 1 then a else b")
    assert hints(editor) == ["2 rows", "1 row"]
    was = table.stat()
    table.write_text("x,z\n7,a\n8,a\n9,a\n")
    os.utime(table, ns=(was.st_atime_ns, was.st_mtime_ns))
    editor.change(editor.text.replace("x > 1", "z == b"))
    assert hints(editor) == ["2 rows", "1 row"]
    os.utime(table, ns=(was.st_atime_ns, was.st_mtime_ns + 10**10))
    assert hints(editor) == ["0 rows", "3 rows"]


def test_a_declaration_decides_how_a_column_is_read(editor):
    (editor.folder / "codes.csv").write_text("code,y\n7,1.5\n7,2.5\n8,9\n")
    editor.open("# rulewood: data = codes.csv\ntarget y: number\n?")
    assert hints(editor) == ["3 rows, mean 4.33333"]
    editor.change(editor.text.replace("?", 'feature code: text\nif code == "7" then 1 else 2'))
    assert hints(editor) == ["2 rows, mean 2", "1 row, mean 9"]


def test_comments_name_the_outcome(editor, rows):
    settings = "# rulewood: data = applications.csv\n# rulewood: target = status\n"
    editor.open(f"{settings}always approve")
    assert hints(editor) == [label(rows)]
    editor.change(f"# rulewood: positive = good\n{editor.text}")
    assert hints(editor) == [f"3,000 rows, {(rows['status'] == 'good').mean():.1%} good"]


def test_a_hole_offers_the_best_splits_with_true_figures(editor, rows):
    editor.open(RULES)
    items = editor.at("completion", "?  #", 1)
    here = rows.filter(pl.col("debt_ratio") > 0.5).drop("id")
    best = rw.learn(here, "status", "cart", max_depth=1, criterion="entropy").root.condition
    assert rw.condition(items[0]["label"].removeprefix("if ")) == best
    assert len(items) == 6
    for item in items:
        editor.change(applied(RULES, [item["textEdit"], *item["additionalTextEdits"]]))
        assert "then {}; else {}".format(*hints(editor)) in item["detail"]
        assert rw.fmt(editor.text) == editor.text


@pytest.mark.parametrize(
    "text",
    [
        RULES.replace("else ?", "else   good"),
        "# rulewood: data = applications.csv\n# rulewood: target = status\n?\n",
        "# rulewood: data = applications.csv\ntarget decision: {decline, approve}\n"
        "outcome status: {bad, good}\npayoff approve [bad: -5, good: 1]\n"
        "if income < 1 then decline else   ?\n",
    ],
    ids=["branch", "root", "payoff"],
)
def test_an_action_learns_the_subtree(editor, rows, text):
    editor.open(text)
    filled = learned(editor, "?")
    whole = rw.learn(rows, "status", start=rw.parse(text), on_note=lambda _: None)
    assert rw.parse(filled) == whole
    assert all(line.strip() in filled for line in re.split(r"\n|\?", text))


def test_only_the_chosen_hole_is_learned(editor, rows):
    editor.open(RULES)
    filled = learned(editor, "?\n")
    assert (filled.count("?"), "then ?  # the stretched" in filled) == (1, True)


@pytest.mark.parametrize("name", ["../secret.csv", "link.csv", "up/secret.csv", "{}/secret.csv"])
def test_a_table_outside_the_workspace_is_not_read(editor, name):
    outside = editor.folder.parent
    (outside / "secret.csv").write_text("x\n1\n")
    for link, place in ("link.csv", outside / "secret.csv"), ("up", outside):
        if not (editor.folder / link).exists():
            (editor.folder / link).symlink_to(place)
    editor.open(f"# rulewood: data = {name.format(outside)}\nif x > 1 then a else b")
    assert "outside the workspace" in editor.findings("data")[0]["message"]
    assert editor.hints() == []


def test_a_missing_or_unsuitable_table_is_a_finding(editor):
    editor.open("# rulewood: data = later.csv\nif x > 1 then a else b")
    assert "no file later.csv" in editor.findings("data")[0]["message"]
    (editor.folder / "later.csv").write_text("y\n1\n2\n")
    editor.change(editor.text)
    assert "no column `x`" in editor.findings("data")[0]["message"]
    editor.change(editor.text.replace("if x", "if y"))
    assert hints(editor) == ["1 row", "1 row"]


def test_the_manual_shows_what_the_server_gives(editor, rows, examples):
    page = (examples.parent / "docs/guides/editors.md").read_text(encoding="utf-8")
    hinted, offered = re.findall(r"```text\n(.*?)```", page, re.DOTALL)
    editor.open(text := re.sub(r"  ‹.*›", "", hinted))
    for hint in reversed(editor.hints()):
        at = offset(text, hint["position"])
        text = f"{text[:at]}  ‹{hint['label']}›{text[at:]}"
    assert text == hinted
    items = editor.at("completion", "?", 1)[:3]
    assert [re.split(r"\s{2,}", line) for line in offered.splitlines()] == [
        [item["label"], item["detail"]] for item in items
    ]
