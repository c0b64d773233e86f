import io
import re
import sys
import zipfile
from html.parser import HTMLParser

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import rulewood as rw

TEXT = """\
target decision: {approve, decline}
if score < 500 then decline as Low
else if job == 学生 then decline as 学生
else approve as Rest
"""
RULES, OLD = rw.parse(TEXT), rw.parse(TEXT.replace("500", "450"))
OPTIONS = {"target": "status", "positive": "bad", "by": "applied", "against": OLD}
AWKWARD = [
    "</pre><script>alert(1)</script>",
    "<img src=x onerror=alert(1)>",
    "=1+1",
    "$x^$ &amp;",
    "<r>a</r>",
]


@pytest.fixture(scope="module")
def loans():
    random, size = np.random.default_rng(5), 1200
    frame = pd.DataFrame({"score": random.integers(300, 850, size)})
    frame["job"] = random.choice(["学生", "clerk", "secret job"], size)
    frame["name"] = [f"person {at}" for at in range(size)]
    frame["amount"] = random.integers(1, 50, size)
    frame["applied"] = pd.Timestamp("2026-01-01") + pd.to_timedelta(np.arange(size) // 14, "D")
    bad = random.random(size) < (900 - frame.score) / 1500
    frame["status"] = pd.Series(np.where(bad, "bad", "good")).mask(random.random(size) < 0.3)
    frame["rule"] = np.select([frame.score < 500, frame.job == "学生"], ["Low", "学生"], "Rest")
    frame["bad"] = (frame.status == "bad").astype(float).mask(frame.status.isna())
    return frame


def made(data, to="html", tree=RULES, **options):
    return rw.report(tree, data, to, **options, on_note=lambda _: None)


@pytest.fixture(scope="module")
def page(loans):
    return made(loans, **OPTIONS)


@pytest.fixture(scope="module")
def workbook(loans):
    return made(loans, "xlsx", **OPTIONS)


class Parsed(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text.append(data)


def table_in(workbook, sheet, *first):
    """The table whose headings start so, by its first column or two."""
    rows = list(openpyxl.load_workbook(io.BytesIO(workbook))[sheet].values)
    top = next(at for at, row in enumerate(rows) if row[: len(first)] == first)
    end = next((at for at in range(top, len(rows)) if rows[at][0] is None), len(rows))
    return pd.DataFrame(rows[top + 1 : end], columns=rows[top])


def test_the_figures_are_those_of_pandas(loans, workbook):
    rules, by_rule = (
        table_in(workbook, "Rules", "rule").set_index("rule"),
        loans.groupby("rule").bad,
    )
    assert rules["rows"].to_dict() == by_rule.size().to_dict()
    assert rules["with outcome"].to_dict() == by_rule.count().to_dict()
    assert rules["bad rate"].to_dict() == pytest.approx(by_rule.mean().to_dict())
    assert rules["caught"].to_dict() == pytest.approx((by_rule.sum() / loans.bad.sum()).to_dict())

    month = loans.applied.dt.strftime("%Y-%m")
    trend = table_in(workbook, "Trend", "applied", "rows")
    assert list(trend["applied"]) == ["2026-01", "2026-02", "2026-03"]
    assert list(trend["bad rate"]) == pytest.approx(list(loans.bad.groupby(month).mean()))
    assert list(trend["flagged"]) == pytest.approx(
        list((loans.rule != "Rest").groupby(month).mean())
    )
    shares = table_in(workbook, "Trend", "applied", "Low")
    for name, column in pd.crosstab(month, loans.rule, normalize="index").items():
        assert list(shares[name]) == pytest.approx(list(column))

    known = loans.dropna(subset="bad")
    summary = {
        row[0]: row[1] for row in openpyxl.load_workbook(io.BytesIO(workbook))["Summary"].values
    }
    assert summary["AUC"] == pytest.approx(roc_auc_score(known.bad, known.rule.map(by_rule.mean())))


@pytest.mark.parametrize("weight", [None, "amount"])
def test_the_swap_sets_are_those_of_pandas(loans, weight):
    swaps = table_in(made(loans, "xlsx", **OPTIONS, weight=weight), "Swap sets", "old", "new").iloc[
        0
    ]
    moved = loans[loans.score.between(450, 499) & (loans.job != "学生")]
    known = moved.dropna(subset="bad")
    assert (swaps["old"], swaps["new"], swaps["rows"]) == ("approve", "decline", len(moved))
    assert swaps["bad rate"] == pytest.approx(np.average(known.bad, weights=known.get(weight)))


def test_the_page_has_the_figures_and_text_in_its_charts(loans, page):
    assert f"{loans.bad[loans.rule == 'Low'].mean():.1%} <small>" in page
    assert page.count("<svg") == 7
    assert re.search(r"<text[^>]*>学生</text>", page)
    assert "else if job == 学生 then decline as 学生" in page


def test_the_page_loads_nothing(page):
    parsed = Parsed(page)
    assert not {"script", "link", "img", "image", "iframe", "object"} & set(parsed.tags)
    links = [value for name, value in parsed.attributes if name.endswith(("href", "src"))]
    links += re.findall(r"url\((.*?)\)", page)
    ids = [value for name, value in parsed.attributes if name == "id"]
    assert len(ids) == len(set(ids))
    assert set(links) <= {f"#{it}" for it in ids}
    assert "http" not in page
    assert "@import" not in page


def test_the_charts_of_a_workbook_are_its_own_and_read_its_cells(loans, workbook):
    book = openpyxl.load_workbook(io.BytesIO(workbook))
    assert sum(len(sheet._charts) for sheet in book) == 7
    sheet, cells = book["Rules"]._charts[0].series[0].val.numRef.f.split("!")
    shares = loans.rule.value_counts(normalize=True)[["Low", "学生", "Rest"]]
    assert [row[0].value for row in book[sheet][cells]] == pytest.approx(list(shares))


def test_neither_holds_a_row(loans, page, workbook):
    packed = zipfile.ZipFile(io.BytesIO(workbook))
    for text in page, "".join(packed.read(name).decode() for name in packed.namelist()):
        assert "unlisted-value" in text
        assert "person" not in text
        assert "secret" not in text
    with pytest.raises(rw.RulewoodError, match="holds no row"):
        made(loans.head(40), by="name")


def test_the_same_rows_in_any_order_give_the_same_bytes(loans, page, workbook):
    assert made(loans[::-1], **OPTIONS) == page
    assert made(loans[::-1], "xlsx", **OPTIONS) == workbook


def test_an_engine_gives_the_report_that_memory_gives(loans, workbook):
    assert made(duckdb.from_df(loans), "xlsx", **OPTIONS) == workbook


def test_users_text_stays_text():
    tree = rw.Leaf("pass")
    for word in AWKWARD:
        tree = rw.If(rw.col("x") == word, rw.Leaf(word, name=word), tree)
    rows = {"x": AWKWARD * 4, "=g": sorted(AWKWARD * 4), "y": AWKWARD[:2] * 10}
    options = {"target": "y", "positive": AWKWARD[0], "by": "=g", "title": AWKWARD[1]}
    parsed = Parsed(made(rows, tree=tree, **options))
    assert not {"script", "img", "r"} & set(parsed.tags)
    assert set(AWKWARD) <= set(parsed.text)
    workbook = made(rows, "xlsx", tree, **options)
    cells = [
        cell
        for sheet in openpyxl.load_workbook(io.BytesIO(workbook))
        for row in sheet
        for cell in row
    ]
    assert all(cell.data_type != "f" for cell in cells)
    assert set(AWKWARD) <= {cell.value for cell in cells}


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        (TEXT, {}, "No row has an outcome"),
        (TEXT, {"target": "status", "overlap": True}, "bad rate, alone"),
        ("target amount: number\nif score < 500 then 20 else score / 20", {}, "RMSE"),
        ("target job: {学生, clerk}\nif score < 500 then 学生 else clerk", {}, "accuracy"),
        ("target amount: number\ntarget rule: {Low, Rest}\nalways (3, Low)", {}, "Rules: rule"),
    ],
)
def test_every_kind_of_rules_has_a_report(loans, text, options, expected):
    for to in "html", "xlsx":
        found = made(loans, to, rw.parse(text), by="applied", against=rw.parse(text), **options)
        if to == "xlsx":
            found = zipfile.ZipFile(io.BytesIO(found)).read("xl/sharedStrings.xml").decode()
        assert expected in found


def test_a_group_that_has_drifted_is_a_finding(loans):
    shifted = loans.assign(score=loans.score.mask(loans.applied >= "2026-03-01", loans.score - 300))
    found = table_in(made(shifted, "xlsx", by="applied"), "Findings", "kind").iloc[0]
    assert found["kind"] == "warning: drift"
    assert re.findall(r"2026-\d\d", found["finding"]) == ["2026-03"]


def test_the_command(cli, loans, tmp_path, monkeypatch):
    (tmp_path / "new.rules").write_text(TEXT, encoding="utf-8")
    rw.save(OLD, tmp_path / "old.rules")
    words = "report", "new.rules", "-", "--target", "status", "--against", "old.rules", "-o"
    ran = cli(*words, "out.xlsx", stdin=loans.to_csv())
    assert (ran.status, ran.out) == (0, "")
    assert "rarest outcome, bad" in ran.err
    assert "Swap sets" in openpyxl.load_workbook(tmp_path / "out.xlsx").sheetnames
    assert ".html or .xlsx" in cli(*words, "out.pdf").err
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "pip install matplotlib" in cli(*words, "out.html", stdin=loans.to_csv()).err
    assert not (tmp_path / "out.html").exists()


def test_a_group_that_breaks_a_budget_is_a_finding(loans):
    tree = rw.parse(TEXT.replace("\nif", "\nbudget decline <= 70%\nif", 1))
    assert "is broken in 学生 (100" in made(loans, tree=tree, by="job")


def test_an_outcome_that_is_a_number_is_named_with_its_column(loans):
    page = made(loans.assign(bad=loans.bad.astype("Int64")), target="bad", positive=1)
    assert "The bad=1 rate, by rule" in page
