"""Decision tables as people draw them, and as we export them."""

import itertools
import random
from datetime import date

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from random_programs import agrees, decided_rows, random_program

import rulewood as rw


def imported(data, **options):
    notes = []
    return rw.from_table(data, on_note=notes.append, **options), notes


@pytest.mark.parametrize(
    ("cell", "test"),
    [
        ("<18", "x < 18"),
        ("≥ ６００", "x >= 600"),
        ("＞＝1,000", "x >= 1000"),
        ("[300..600)", "300 <= x < 600"),
        ("]1..2[, >5", "1 < x < 2 or x > 5"),
        ("（300，600】", "300 < x <= 600"),
        ("18-25", "18 <= x <= 25"),
        ("１８～２５", "18 <= x <= 25"),
        ("-5--1", "-5 <= x <= -1"),
        (">=18 and <25", "18 <= x < 25"),
        ("65+", "x >= 65"),
        ("18≤x<25", "18 <= x < 25"),
        ("25 > x >= 18", "18 <= x < 25"),
        ("x≥25", "x >= 25"),
        ("60岁及以上", "x >= 60"),
        ("18以下", "x <= 18"),
        ("未满18周岁", "x < 18"),
        ("[25,+∞)", "x >= 25"),
        ("(25.5, inf]", "x > 25.5"),
        ("（－∞，1,000）", "x < 1000"),
        ("(-inf..-2], [100,∞)", "x <= -2 or x >= 100"),
        ("(-∞,+∞)", "x is not missing"),
        ("Over 25", "x > 25"),
        ("under 18, 65 and over", "x < 18 or x >= 65"),
        ("at least 18 and under 25", "18 <= x < 25"),
        ("no more than 5%", "x <= 0.05"),
        ("1,500 or more", "x >= 1500"),
        ("-5 or less", "x <= -5"),
        ("25以上", "x >= 25"),
        ("不少于3", "x >= 3"),
        ("on or after 2024-01-05", "x >= 2024-01-05"),
        ('"over 25"', 'x == "over 25"'),
        ("18-60岁", "18 <= x <= 60"),
        ('"a<b"', 'x == "a<b"'),
        ("<=12.3%", "x <= 0.123"),
        ("1,2, 3", "x in {1, 2, 3}"),
        ("not(1-3)", "x < 1 or x > 3"),
        ("A,B", "x in {A, B}"),
        ("Ａ，Ｂ", "x in {A, B}"),
        ("not(A)", "x != A"),
        ("<>A", "x != A"),
        ("not（甲、乙（一））", 'x not in {甲, "乙（一）"}'),
        ('"a, b", part-time', 'x in {"a, b", "part-time"}'),
        ('"18-25"', 'x == "18-25"'),
        ("007", 'x == "007"'),
        ("TRUE", "x"),
        ("missing, <0", "x is missing or x < 0"),
        ("2024/1/5 - 2024/2/1", "2024-01-05 <= x <= 2024-02-01"),
        (date(2024, 1, 5), "x == 2024-01-05"),
    ],
)
def test_a_cell(cell, test):
    tree, _ = imported({"x": [cell, "－"], "y": ["yes", "no"]})
    assert tree.root == rw.parse(f"if {test} then yes else no").root


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        (["<18", "adult"], "row 3, column `x`: cannot import `adult`"),
        (["100,200"], "one number or several"),
        (["<1,5"], "with a point"),
        (["25-18"], "no value passes"),
        (["<B"], "row 2, column `x`"),
        (["A,"], "empty"),
        (["up to 25"], "whether its end is included"),
        (["between 18 and 25"], "whether its end is included"),
        (["2024-01-05以前"], "whether its end is included"),
        (["over 25", "young"], "row 3, column `x`: cannot import `young`"),
        (["over 1,5"], "with a point"),
    ],
)
def test_a_doubtful_cell_is_refused(cells, said):
    with pytest.raises(rw.RulewoodError, match=said):
        rw.from_table({"x": cells, "y": ["yes"] * len(cells)})


def test_a_rule_is_never_taken_for_the_headings(tmp_path):
    (tmp_path / "t.csv").write_text("age,age,y\n>=18,<65,yes\n-,any,no\n")
    with pytest.raises(rw.RulewoodError, match="row 2 holds the test `>=18`"):
        rw.from_table(tmp_path / "t.csv")


def test_an_error_in_a_workbook_is_no_empty_cell(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["x", "y"])
        sheet.write_formula("A2", "=NA()", None, "#N/A")
        sheet.write("B2", "yes")
    with pytest.raises(rw.RulewoodError, match=r"errors.*\(A2\)"):
        rw.from_table(tmp_path / "t.xlsx")


NUMBERS = {"<2": [0, 1, 1.5], "2-3": [2, 2.5, 3], "(1..3)": [1.5, 2, 2.5], ">=3": [3, 4], "1": [1]}
TEXTS = {"A": ["A"], "A,B": ["A", "B"], "not(A)": ["B", "C"]}


@pytest.mark.parametrize("seed", range(40))
def test_random_tables_decide_and_are_reported_as_by_hand(seed):
    rng, columns = random.Random(seed), {"n": NUMBERS, "m": NUMBERS, "s": TEXTS}
    rows = [
        {name: rng.choice([*cells, "-", "-", None]) for name, cells in columns.items()}
        | {"y": f"r{at}"}
        for at in range(rng.randint(2, 5))
    ]
    rows[-1]["s"] = "not(A)"
    tree, notes = imported([rows, pd.DataFrame(rows), pl.DataFrame(rows)][seed % 3])
    points, overlaps, has_gap = [None, 0, 1, 1.5, 2, 2.5, 3, 4], set(), False
    for values in itertools.product(points, points, [None, "A", "B", "C"]):
        given = dict(zip(columns, values, strict=True))
        hits = [
            row["y"]
            for row in rows
            if all(given[it] in columns[it].get(row[it], [given[it]]) for it in columns)
        ]
        assert rw.predict_one(tree, given) == (hits[0] if hits else None)
        overlaps.update(itertools.combinations(hits, 2))
        has_gap |= not hits and None not in values
    assert [it.code for it in notes] == ["overlap"] * len(overlaps) + ["gap"] * has_gap
    for note in notes:
        assert (rw.predict_one(tree, note.details) is None) == (note.code == "gap")


def test_a_workbook_with_a_title_merged_cells_and_labels(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("C2:G2", "Loans")
        sheet.write_row("C4", ["rule", "age", "score", "rate", "notes"])
        sheet.write_row("C5", ["Young", "<18", None, 0, "by law"])
        sheet.merge_range("D6:D7", ">=18")
        sheet.write_column("C6", ["Good", "Poor"])
        sheet.write_column("E6", [">=600", "<600"])
        sheet.write_column("F6", [0.0512345678912, 0.1])
    tree, notes = imported(tmp_path / "t.xlsx")
    assert [note.code for note in notes] == ["labels"]
    assert str(tree).endswith(
        "if age < 18 then 0 as Young  # by law\n"
        "else if age >= 18 and score >= 600 then 0.0512345678912 as Good\n"
        "else if age >= 18 and score < 600 then 0.1 as Poor\nelse missing\n"
    )


def test_the_command_reports_and_points_to_check(cli, tmp_path):
    (tmp_path / "t.csv").write_text("结果;年龄\n拒绝;<18\n通过;17-60\n", encoding="gbk")
    status, _, said = cli(
        "import", "t.csv", "--encoding", "gbk", "--target", "结果", "-o", "t.rules"
    )
    assert status == 0
    assert "rows 2 and 3 overlap" in said and "no row covers" in said and "check t.rules" in said
    assert rw.predict_one(rw.load("t.rules"), {"年龄": 17}) == "拒绝"
    assert cli("import", "t.csv", "--dialect", "mysql")[0] == cli("import", "t.doc")[0] == 2
    assert "then 1" in cli("import", "-", "--from", "sql", stdin="IF(a > 1, 1, 0)")[1]


def exported(tree, folder, form, **options):
    content = rw.export(tree, form, **options)
    (path := folder / f"t.{form}").write_bytes(content.encode() if form == "csv" else content)
    return rw.from_table(path)


@pytest.mark.parametrize("first_match", [False, True])
@pytest.mark.parametrize("form", ["csv", "xlsx"])
def test_our_table_reads_back_as_it_was(tmp_path, form, first_match):
    tree = rw.parse(
        """target y: {"=x", "a b", no}  target n: number
        let S = {p, "q; r"}  let r = a / b
        if s in S then ("=x", -a) as R1 else if r > 1 then ("a b", r * 2) else (no, missing)"""
    )
    back = str(exported(tree, tmp_path, form, first_match=first_match))
    assert back.replace('in {p, "q; r"}', "in S") == str(tree)


@pytest.mark.parametrize("seed", range(16))
def test_our_tables_read_back_with_the_same_decisions(tmp_path, seed):
    tree = random_program(seed, targets=["c", "n", "cn"][seed % 3], depth=2)
    back = exported(tree, tmp_path, "csv", first_match=seed % 2 == 0)
    for row, decision in decided_rows(tree, seed):
        assert agrees(rw.predict_one(back, row), decision)


def drawn(text):
    names, *rows = [line.split(",") for line in text.split("|")]
    return [dict(zip(names, row, strict=True)) for row in rows]


@pytest.mark.parametrize(
    ("table", "target", "outputs", "code"),
    [
        ("age,decision,rate|<18,no,0|-,yes,0.07", None, ["decision", "rate"], "outputs"),
        ("decision,age|no,<18|yes,-", None, ["decision"], "outputs"),
        ("age,result,care|<18,positive,a|-,-,b", None, ["care"], "outputs"),
        ("age,verdict,rate|<18,no,0|-,yes,0.07", "verdict,rate", ["verdict", "rate"], None),
        ("age,verdict,job|<18,no,-|>=18,yes,fixed|>=18,no,-", "verdict", ["verdict"], None),
        ("age,verdict,pay|<18,no,-|>=18,yes,>5", "verdict", ["verdict"], None),
        ("job,verdict|fixed,a|Other,b", None, ["verdict"], "literal-text"),
        ("job,verdict|fixed,a|not known,b", None, ["verdict"], "literal-text"),
        ('job,verdict|fixed,a|"not fixed",b|"else",c', None, ["verdict"], None),
        ("priority,hours|1,4|2,24", None, ["hours"], None),
    ],
)
def test_the_roles_of_columns_and_words(table, target, outputs, code):
    tree, notes = imported(drawn(table), target=target)
    assert [it.name for it in tree.targets] == outputs
    assert [it.code for it in notes if it.code not in ("gap", "overlap")] == [code] * bool(code)


@pytest.mark.parametrize(
    ("table", "target", "said"),
    [
        ("age,verdict,limit|<18,no,0|>=18,yes,500", "verdict", "--target verdict --target limit"),
        ("min_score,max_score,band|0,599,a|600,,b", None, "two ends"),
        ("score from,score to,band|0,599,a|600,999,b", None, "two ends"),
        ("priority,age,verdict|2,<18,a|1,<10,b", None, "order of the rules"),
        ("job,verdict|student,a|not student,b", None, "row 3, column `job`"),
        ("job,verdict|fixed,a|fixed or retired,b", None, "`A, B` for either"),
        ("job,verdict|fixed,a|else,b", None, "may be a test or text"),
        ("age,verdict|18<=years<25,a|years>=25,b", None, "row 2, column `age`"),
    ],
)
def test_a_table_that_may_mean_two_things_is_refused(table, target, said):
    with pytest.raises(rw.RulewoodError) as caught:
        imported(drawn(table), target=target)
    assert said in str(caught.value)


def test_a_limit_among_other_words_is_text_with_a_warning():
    _, notes = imported({"x": ["over 2 years", "-"], "y": ["yes", "no"]})
    assert [it.code for it in notes] == ["literal-text"]


def test_a_second_result_can_be_left_out(cli, tmp_path):
    (tmp_path / "t.csv").write_text("age,answer,credit limit\n<18,no,0\n>=18,yes,500\n")
    assert "--ignore 'credit limit'" in cli("import", "t.csv", "--target", "answer").err
    rules = rw.parse(cli("import", "t.csv", "--ignore", "credit limit").out)
    assert rules == rw.from_table({"age": ["<18", ">=18"], "answer": ["no", "yes"]})
    assert "no column `limit`" in cli("import", "t.csv", "--ignore", "limit").err


@pytest.mark.parametrize("form", ["csv", "xlsx"])
@pytest.mark.parametrize("layout", [[], ["--first-match"]])
@pytest.mark.parametrize(
    "text",
    [
        'if x > 1 then "1-2" else "3"',
        'if x > 1 then "N/A" else "0"',
        'if x > 1 then "1.0" else "1"',
        'if x > 1 then "true" else "false"',
        'if x > 1 then "2024-01-01" else missing',
        'if x > 1 then " a" else b',
        'if x > 1 then "x" else missing',
        "if x > 1 then 110101199003077777 else 0.5",
        "target t: number\nif x > 1 then y else z",
        'target a: {"1", "2"}\ntarget b: number\n'
        'if x > 1 then ("1", 3) else ("2", (if y > 1 then 4 else 5))',
    ],
)
def test_our_own_table_gives_back_results_that_look_like_others(cli, tmp_path, text, layout, form):
    (tmp_path / "a.rules").write_text(text)
    assert cli("export", "a.rules", "-o", f"a.{form}", *layout).status == 0
    before, (after, _) = rw.parse(text), imported(f"a.{form}")
    data = {"x": [0, 2], "y": [7, 8], "z": [9, 10]}
    assert repr(rw.predict(after, data).tolist()) == repr(rw.predict(before, data).tolist())


@pytest.mark.parametrize(
    "cell", ["3年以上", "1-3年", "本科及以上", "0.5-2 kg", "5kg+", "$10-$20", "3 years or more"]
)
def test_a_limit_with_a_unit_is_not_silently_taken_for_text(cell):
    _, notes = imported(pl.DataFrame({"x": [cell, "-"], "decision": ["A", "B"]}))
    assert [note.code for note in notes] == ["literal-text"]
    assert "Write a limit without its unit" in notes[0].message


@pytest.mark.parametrize(
    ("fees", "cause"),
    [
        (["4.50", "£9"], "`£9`"),
        (["4.50", "free"], "`free`"),
        (["1,200", "2,400"], "`1,200`"),
        (["007", "12"], None),
        (['"1"', "A"], None),
    ],
)
def test_amounts_are_not_silently_taken_for_text(fees, cause):
    _, notes = imported(pl.DataFrame({"x": ["<1", "-"], "fee": fees}))
    assert [f"because of {cause}" in note.message for note in notes] == [True] * bool(cause)
