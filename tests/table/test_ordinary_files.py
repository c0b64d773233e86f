"""Files as other programs write them: spaced, packed, without a header or with row labels."""

import bz2
import gzip
import io
import lzma
import pickle
import sys
import zipfile
from datetime import date, datetime, time, timedelta

import openpyxl
import pandas as pd
import polars as pl
import pytest

import rulewood as rw

ROWS = [(22, 1.5, "no"), (25, 2.5, "no"), (28, 1.75, "no"), (47, 3.5, "yes"), (52, 2.25, "yes")]
FRAME = pd.DataFrame(ROWS, columns=["age", "debt", "buys"])
CLEAN, BODY = FRAME.to_csv(index=False), FRAME.to_csv(index=False, header=False)
COLUMNS = FRAME.to_dict("list")
LEARN = ("--target", "buys", "--algorithm", "cart")
RULES = "if age > 30 then yes else no"


def zipped(**members):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as opened:
        for name, content in members.items():
            opened.writestr(name, content)
    return archive.getvalue()


def workbook(rows):
    book, packed = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(packed)
    return packed.getvalue()


SAME = {
    "index.csv": FRAME.to_csv(),
    "index.txt": FRAME.to_csv(sep=" "),
    "index.xlsx": workbook([[None, *FRAME], *([n, *row] for n, row in enumerate(ROWS))]),
    "r.txt": '"age" "debt" "buys"\n' + "".join(f'"r{a}" {a} {d} "{b}"\n' for a, d, b in ROWS),
    "spaces.txt": CLEAN.replace(",", " "),
    "spaces.csv": CLEAN.replace(",", " "),
    "aligned.txt": FRAME.to_string(index=False),
    "left.txt": "age  debt buys \r\n" + "".join(f"{a:<4} {d:<5}{b:5}\r\n" for a, d, b in ROWS),
    "d.csv.gz": gzip.compress(CLEAN.encode()),
    "d.csv.bz2": bz2.compress(CLEAN.encode()),
    "d.csv.xz": lzma.compress(CLEAN.encode()),
    "d.jsonl.gz": gzip.compress(FRAME.to_json(orient="records", lines=True).encode()),
    "d.zip": zipped(**{"t/d.csv": CLEAN, "__MACOSX/t/._d.csv": "x", "README.md": "x"}),
    "book.zip": zipped(**{"d.xlsx": workbook([list(FRAME), *ROWS])}),
}


@pytest.mark.parametrize("name", SAME)
def test_it_learns_as_from_the_clean_file(cli, saved, name):
    expected = cli("learn", saved(CLEAN), *LEARN).out
    assert cli("learn", saved(SAME[name], name), *LEARN)[:2] == (0, expected)
    assert cli("learn", "-", *LEARN, stdin=SAME[name]).out == expected


def test_row_labels_are_noted_by_learn_and_kept_by_predict(cli, saved):
    path = saved(FRAME.to_csv())
    assert "without a name" in cli("learn", path, *LEARN).err
    assert rw.learn(rw.read_table(path), "buys", "cart") == rw.learn(FRAME, "buys", "cart")
    lines = cli("predict", saved(RULES, "r.rules"), path).out.splitlines()
    assert lines[:2] == [",age,debt,buys,prediction", "0,22,1.5,no,no"]
    cli("predict", "r.rules", path, "-o", "out.xlsx")
    assert [cell.value for cell in openpyxl.load_workbook("out.xlsx").active[3]][:2] == [1, 25]


def test_a_gap_among_spaces_is_kept_in_its_column_or_refused(read):
    assert read("a b c\n1  x\n2 3 y\n", "d.txt")["b"] == [None, 3]
    with pytest.raises(rw.RulewoodError, match=r"row 3 .* too few cells"):
        read("a   b   c\n1   2   x\n2       y\n3   4   z\n4   5   z\n", "d.txt")


def test_commas_within_spaced_cells_are_told_from_a_title(read):
    assert read("a b c\n" + "1,5 2 x\n" * 3, "d.txt")["a"] == [1.5] * 3
    assert list(read("Loans in March\na, b, c\n" + "1, 2, x\n" * 3)) == list("abc")


def test_one_column_of_phrases_stays_one(read):
    assert read("job title\npart time\nfull time\n") == {"job title": ["part time", "full time"]}
    assert read("job\npart time\nfull time\n", "d.txt") == {"job": ["part time", "full time"]}


@pytest.mark.parametrize(
    "text",
    [
        BODY,
        BODY.replace(",", "  "),
        "5,1,1\n4,2,1\n3,3,0\n",
        "young,myope,none\nyoung,hyper,soft\nold,myope,hard\nold,hyper,none\n",
        "?,State-gov,7.5\n50,Private,8\n38,Private,9\n",
        "1999,Ford\n2004,Kia\n",
        "2024-01-31,a\n2024-02-01,b\n",
        "treated,well\n" * 150 + "control,ill\n",
        workbook(ROWS),
        "3,2,oak,elm\n5.1,3.5,0,0\n4.9,3.0,1,1\n4.7,3.2,0,1\n",
        "150,2,oak\n" + "5.1,3.5,0\n4.9,3.0,1\n" * 75,
        "2 3\n5.1 3.5 0\n4.9 3.0 1\n",
        "5.1,3.5,unknown,7\n4.9,3.0,1.4,2\n4.7,3.2,1.3,9\n",
    ],
    ids=range(13),
)
def test_a_first_row_of_data_is_not_taken_for_names(read, text):
    with pytest.raises(rw.RulewoodError, match=r"no header.*--columns a,b,c.*--header-row 1"):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        "outlook,windy\nsunny,no\nsunny,yes\nrain,no\n",
        "country,2019,2020\nFR,1.5,2\nDE,2.5,3\n",
        "2019,2020\n1950,2001\n1990,2010\n",
        "region,2024-01,2024-02\nN,1,2\nS,3,4\n",
        "0,1,2\n1.5,2.5,0\n3.5,4.5,1\n",
        "10,20,30,label\n1.5,2.5,0,1\n3.5,4.5,1,0\n",
        "store,1043,877,2210\n1,2,3,4\n2,0,1,9\n",
        "smoker,age\nsmoker,30\nnon-smoker,40\n",
        "smoker,sex\nsmoker,f\nnon-smoker,f\nsmoker,m\nsmoker,m\n",
    ],
)
def test_a_real_header_is_one(read, text):
    assert list(read(text)) == text.split("\n")[0].split(",")


def test_columns_can_be_named(cli, read, saved, small_blocks):
    names = list(FRAME)
    for text in BODY, CLEAN, "Report\n" + BODY, workbook(ROWS):
        assert read(text, columns=names) == COLUMNS
    assert read("x,y,z\n" + BODY, columns=names, header_row=1) == COLUMNS
    assert read("\ufeff" + BODY * 200, columns=names)["age"] == COLUMNS["age"] * 200
    assert list(read(BODY, header_row=1)) == ["22", "1.5", "no"]
    assert list(rw.predict(rw.parse(RULES), saved(BODY), columns=names)) == COLUMNS["buys"]
    expected = cli("learn", saved(CLEAN), *LEARN).out
    assert cli("learn", saved(BODY), "--columns", "age,debt,buys", *LEARN).out == expected
    for wrong in names[:2], [*names, "more"]:
        with pytest.raises(rw.RulewoodError, match=r"names, but .* has 3 columns"):
            read(BODY, columns=wrong)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("% about\n\n@RELATION d\n@attribute age numeric\n@data\n1\n", "ARFF"),
        (gzip.compress(b"RDX3\nX\n\0\0\0\3"), "R data"),
        (pl.from_pandas(FRAME).write_ipc(None).getvalue(), "Feather"),
        (pickle.dumps(ROWS), "pickle"),
        (FRAME.to_html(), "HTML"),
        (FRAME.to_json(orient="records", indent=1), "JSON array"),
        (zipped(**{"a.csv": CLEAN, "b.csv": CLEAN}), r"2 files \(a.csv"),
        (gzip.compress(CLEAN.encode())[:-12], "cannot be unpacked"),
        ('{"a": 1}\n' + '{"a":' * 900 + "1" + "}" * 900, "line 2 .* too deep"),
    ],
    ids=range(9),
)
def test_what_is_not_read_is_named(read, content, said):
    with pytest.raises(rw.RulewoodError, match=said):
        read(content, "data")


def test_brackets_in_json_text_are_no_nesting(read):
    assert read('{"a": "%s"}' % ("[" * 900), "d.jsonl") == {"a": ["[" * 900]}


@pytest.mark.parametrize("form", ["sav", "dta", "xport"])
def test_files_of_statistical_programs(tmp_path, monkeypatch, form):
    path, frame = tmp_path / "data", FRAME.assign(day=date(2024, 1, 31))
    getattr(pytest.importorskip("pyreadstat"), f"write_{form}")(frame, path)
    assert rw.read_table(path).to_dict(as_series=False) == frame.to_dict("list")
    path.write_bytes(path.read_bytes()[:150])
    with pytest.raises(rw.RulewoodError, match="cannot be read as a file of S"):
        rw.read_table(path)
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(rw.RulewoodError, match="pip install pyreadstat"):
        rw.read_table(path)


def test_value_labels_stand_for_codes_unless_the_rules_take_numbers(tmp_path):
    path, frame = tmp_path / "d.sav", pd.DataFrame({"sex": [1, 2], "age": [99, 30]})
    labels = {"sex": {1: "male", 2: "female"}, "age": {99: "refused"}}
    pytest.importorskip("pyreadstat").write_sav(
        frame, path, variable_value_labels=labels, missing_ranges={"age": [99]}
    )
    assert rw.read_table(path).rows() == [("male", None), ("female", 30)]
    for test in "sex == male", "sex == 1":
        assert list(rw.predict(rw.parse(f"if {test} then Y else N"), path)) == ["Y", "N"]


def test_a_workbook_s_cells_keep_their_types_in_a_workbook(cli, saved):
    stamp = datetime(2024, 1, 31, 9, 30, 5)
    rows = [
        ("age", "at", "stamp", "mixed", "spent", "zip"),
        (20, time(9, 30), stamp, stamp, timedelta(hours=30), "12345"),
        (40, time(0, 0), datetime(2024, 2, 1), "N/A", timedelta(hours=50), "007"),
        (50, None, None, 1e-12, None, 7),
    ]
    cli("predict", saved(RULES, "r.rules"), saved(workbook(rows), "d.xlsx"), "-o", "out.xlsx")
    assert [row[:-1] for row in openpyxl.load_workbook("out.xlsx").active.values] == rows
    assert "\n20,09:30:00,2024-01-31 09:30:05," in cli("predict", "r.rules", "d.xlsx").out
