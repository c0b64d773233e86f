"""Which rows are cases, which cells are missing, and which could mean two things."""

import csv
import io
import warnings
from datetime import date

import pytest

import rulewood as rw

SALES = "if sales > 100 then big else small"
JOB = "if job is missing then refer else ok"


@pytest.fixture
def predict(cli, saved):
    """The decisions, with `.` for a row that has none; or else the refusal."""

    def run(rules, table, *options):
        ran = cli("predict", saved(rules, "r.rules"), saved(table), *options)
        rows = csv.DictReader(io.StringIO(ran.out))
        return ran.err if ran.status else " ".join(row["prediction"] or "." for row in rows)

    return run


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("firm,sales\nAcme,200\nBolt,90\nTotal,180\n", "big small big"),
        ("id,firm,sales\n1,Acme,200\n2,Bolt,90\n3,Total,180\n", "big small big"),
        ("firm,sales\nAcme,200\nBolt,90\n合计,\n", "big small small"),
        ("firm,sales\nAcme,200\nSubtotal,5\nBolt,90\n", "big small small"),
        ("grade,sales\nGood,200\nPoor,40\nAverage,120\n", "big small big"),
        ("sales,age\n-,-\n400,1\n20,3\n", "small big small"),
        ("firm,sales,age\nAcme,200,1\nBolt,90,2\nZed\n", "big small small"),
        ("firm,sales\nAcme,200\nBolt,90\nTotal,290\n", "big small ."),
        (
            'firm,sales,rate\nAcme,"$1,200.50",5%\nBolt,$90,7%\nTotal,"$1,290.50",6%\n',
            "big small .",
        ),
        ("id,sales\n1,200\n2,90\nTotal,5\n", "big small ."),
        (
            "firm,sales\nA,200\nB,90\n小计,290\nC,5\n小计,5\n,\n合计,295\n",
            "big small . small . . .",
        ),
        ("firm,sales\nA,200\nB,91\nTotal,291\nAverage,145.5\n", "big small . ."),
        ("firm,sales,k\nA,200,a\nB,90,a\nC,5,a\nD,5,a\nAll,300,\n", "big small small small ."),
    ],
)
def test_a_row_is_left_out_only_on_proof(predict, saved, table, expected):
    assert predict(SALES, table) == expected
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        answers = rw.predict(rw.parse(SALES), saved(table))
    assert list(answers) == expected.replace(".", "").split()
    assert any("left out" in str(it.message) for it in caught) == ("." in expected)


@pytest.mark.parametrize(("total", "answer"), [(3000, "."), (2000, "big")])
def test_totals_are_proved_over_all_batches(predict, small_blocks, total, answer):
    assert predict(SALES, "firm,sales\n" + "Acme,3\n" * 1000 + f"Total,{total}\n").endswith(answer)


@pytest.mark.parametrize("rest", ["firm,sales\nB,5\n", "B,5\n,\n"])
def test_python_warns_of_every_row_without_an_answer(saved, rest):
    with pytest.warns(rw.RulewoodWarning, match="left out"):
        assert len(rw.predict(rw.parse(SALES), saved("firm,sales\nA,1\n" + rest))) == 2


@pytest.mark.parametrize(
    ("rules", "cells", "expected"),
    [
        (JOB, "clerk NA N/A #N/A NULL ? n/a", "ok" + " refer" * 6),
        (JOB, "None - Na", "ok ok ok"),
        (JOB, "EU NA SA NULL", "ok ok ok refer"),
        (JOB, "EMEA NA APAC", "ok ok ok"),
        (JOB, "YES NO NA", "ok ok refer"),
        (JOB, "NY TX NA", "ok ok refer"),
        (JOB, "M F NA", "ok ok refer"),
        ('if job == "NA" then a else if job is missing then b else c', "NA clerk ?", "a c b"),
        ("if job == EU then a else if job is missing then b else c", "NA", "c"),
        ("if job == clerk then a else if job is missing then b else c", "NA EU", "b c"),
    ],
)
def test_markers_among_text(predict, rules, cells, expected):
    assert predict(rules, "id,job\n" + "".join(f"1,{c}\n" for c in cells.split())) == expected


def test_a_late_word_shows_that_na_was_no_code(predict, small_blocks):
    table = "id,job\n" + "1,NA\n1,EU\n" * 500
    assert predict(JOB, table).startswith("ok ok")
    assert predict(JOB, table + "1,clerk\n").startswith("refer ok")


def test_codes_for_missing_values(predict, read):
    rules = "if months is missing then m else if balance is missing then b else known"
    table = "months,balance\n-9,5\n3,-9\n-7,1\n3,-7\n"
    for codes, expected in [
        ("months=-9", "m known known known"),
        ("months=-9,-7", "m known m known"),
        ("months=-9,balance=-7", "m known known b"),
        ("-9,-7", "m b m b"),
    ]:
        assert predict(rules, table, "--missing-values", codes) == expected
    assert "Did you mean `months`" in predict(rules, table, "--missing-values", "month=-9")
    assert read(table, missing_values={"balance": [-9, -7]})["balance"] == [5, None, 1, None]
    assert read("job,n\nNA,1\nclerk,2\n", missing_values="job=")["job"] == ["NA", "clerk"]


@pytest.mark.parametrize(
    ("test", "cells", "options", "expected"),
    [
        ("x > 1", ["5%", "5"], ["--ignore-units", "x"], "Y Y"),
        ("x > 1", ["5%", "0.5"], ["--ignore-units", "x"], "Y N"),
        ("x > 1000", ["$900", "¥9000"], ["--ignore-units", "x"], "N Y"),
        ("x > 1000", ["$900", "9000元"], ["--ignore-units", "x"], "N Y"),
        ("x <= 2006-01-01", ["1/31/55", "12/25/80"], ["--latest-year", "2026"], "Y Y"),
        ("x <= 2006-01-01", ["31 Jan 55", "25 Dec 80"], ["--latest-year", "2099"], "N N"),
    ],
)
def test_two_meanings_are_refused_until_settled(cli, predict, test, cells, options, expected):
    rules, table = f"if {test} then Y else N", "x,y\n" + "".join(f"{c},Y\n" for c in cells)
    assert options[0] in predict(rules, table)
    for words in ["learn", "data.csv"], ["score", "r.rules", "data.csv"]:
        assert options[0] in cli(*words, "--target", "y").err
    assert predict(rules, table, *options) == expected


@pytest.mark.parametrize(
    "cells", [("5%", "5"), ("5", "5%"), ("0.5", "5%"), ("5%", "0.5"), ("$5", "€5")]
)
def test_units_clash_across_batches(predict, small_blocks, cells):
    table = "x,y\n" + f"{cells[0]},a\n" * 500 + ",a\n" * 1000 + f"{cells[1]},a\n" * 500
    assert "--ignore-units" in predict("if x > 1 then Y else N", table)


def test_a_date_of_birth_is_in_doubt_sooner(read):
    assert read("due,y\n1/31/28,a\n")["due"] == [date(2028, 1, 31)]
    with pytest.raises(rw.RulewoodError, match="1928 or 2028"):
        read("born,y\n1/31/28,a\n")


@pytest.mark.parametrize(
    "month", ["Dec-2011", "December 2011", "2011年12月", "2011-12", "12/2011", "2011 Dec"]
)
def test_a_month_is_its_first_day(read, predict, month):
    table = f"id,month\n1,{month}\n2,NA\n"
    assert read(table)["month"] == [date(2011, 12, 1), None]
    assert predict("if month >= 2011-06-01 then late else early", table) == "late early"


def test_seasons_are_no_months(read):
    assert read("id,season\n1,2011-12\n2,2012-13\n")["season"] == ["2011-12", "2012-13"]


@pytest.mark.parametrize(
    ("test", "cell"),
    [
        ("x == 1200.5", "1,200.50"),
        ("x == 0.12", "12%"),
        ("x is missing or x > 1", "#N/A"),
        ("x is missing or x == a", "NULL"),
        ("x == 2024-01-31", "2024年1月31日"),
        ("x == fixed", "Fixed"),
    ],
)
def test_explain_reads_a_value_as_predict_reads_a_cell(cli, test, cell):
    ran = cli("explain", "-", f"x={cell}", "--json", stdin=f"if {test} then Y else N")
    assert '"decision": "Y"' in ran.out


def test_explain_takes_the_reading_options(cli, saved):
    rules = saved("if x > 100 and z is missing then Y else N", "r.rules")
    assert "--decimal" in cli("explain", rules, "x=1,234", "z=1").err
    options = "--decimal", "point", "--missing-values", "z=-9"
    assert "decision: Y" in cli("explain", rules, "x=1,234", "z=-9", *options).out
