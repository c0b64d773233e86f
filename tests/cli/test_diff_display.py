from pathlib import Path


def compared(cli, old, new, *words):
    Path("old.rules").write_text(old)
    Path("new.rules").write_text(new)
    return cli("diff", "old.rules", "new.rules", *words).out


def test_a_changed_sub_decision_shows_its_name_and_the_rules_around_each_edit(cli):
    bands = "".join(f"  else if x < {n} then {n}\n" for n in range(2, 20))
    old = f"let p =\n  if x < 1 then 1\n{bands}  else 20\nif p > 5 then A else B\n"
    new = old.replace("then 2\n", "then 7\n").replace("  else if x < 12 then 12\n", "")
    assert compared(cli, old, new).split("\n\n")[0].splitlines() == [
        "  let p =",
        "    if x < 1 then 1",
        "-   else if x < 2 then 2",
        "+   else if x < 2 then 7",
        "    else if x < 3 then 3",
        "    else if x < 4 then 4",
        "    ...",
        "    else if x < 10 then 10",
        "    else if x < 11 then 11",
        "-   else if x < 12 then 12",
        "    else if x < 13 then 13",
        "    else if x < 14 then 14",
    ]


def test_a_formula_that_becomes_a_sub_decision_is_shown_whole(cli):
    rules = "if p > 5 then A else B\n"
    out = compared(cli, f"let p = x\n{rules}", f"let p =\n  if x < 1 then 1\n  else x\n{rules}")
    assert out.startswith("- let p = x\n+ let p =\n+   if x < 1 then 1\n+   else x\n\n")


def test_text_that_replaces_a_name_has_its_quotes(cli):
    old = "feature a: text\nfeature b: text\nlet same = a == b\nif same then A else B\n"
    out = compared(cli, old, old.replace("== b", '== "b"'))
    assert out.startswith('- let same = a == b\n+ let same = a == "b"\n')


def test_a_tiny_rate_is_not_shown_as_none(cli):
    Path("t.csv").write_text("x,y\n1,bad\n" + "1,good\n" * 4999)
    words = "--data", "t.csv", "--target", "y", "--positive", "bad"
    out = compared(cli, "if x > 0 then A else B", "if x > 2 then A else B", *words)
    assert "(5,000 of 5,000 rows, 0.02% bad)" in out
    assert out.endswith(" 0.02%\n")


def test_an_outcome_that_is_a_number_is_named_with_its_column(cli):
    Path("t.csv").write_text("x,违约\n1,1\n1,0\n3,0\n3,0\n")
    words = "--target", "违约", "--positive", "1"
    rules = "if x > 0 then A else B", "if x > 2 then A else B"
    out = compared(cli, *rules, "--data", "t.csv", *words)
    assert "(2 of 4 rows, 50.0% 违约=1)" in out
    assert "违约=1 rate" in out
    assert "违约=1 rate" in cli("gains", "t.csv", *words, "--bins", "x").out


REFERRING = """target d: {ok, refer}
if a < 1 then refer as Low else if b < 1 then refer as Thin else if c < 1 then ok else refer
"""


def test_a_renamed_class_is_one_change_with_all_its_rows(cli):
    Path("rows.csv").write_text("a,b,c\n0,0,0\n1,0,0\n1,1,0\n1,1,1\n")
    out = compared(cli, REFERRING, REFERRING.replace("refer", "review"), "--data", "rows.csv")
    assert "\nwherever d was refer:  refer -> review   (3 of 4 rows)\n" in out
    assert "\n1 change, for 3 of 4 rows.\n" in out
    assert cli("diff", "old.rules", "new.rules").status == 1


def test_a_renamed_class_hides_no_other_change(cli):
    new = REFERRING.replace("refer", "review").replace("c < 1", "c < 2")
    out = compared(cli, REFERRING, new)
    assert "1 <= c < 2:  refer -> ok\n" in out
    assert "\nwherever else d was refer:  refer -> review\n" in out


def test_a_class_that_stays_or_is_split_is_not_called_renamed(cli):
    old = REFERRING.partition("\n")[2]
    stays = old.replace("refer", "review", 2)
    for new in stays, stays.replace("refer", "hold"):
        assert "Thin -> review as Thin" in compared(cli, old, new)
