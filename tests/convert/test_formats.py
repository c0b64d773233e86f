"""JSON, decision tables, the Python module's refusals, and the `export` command."""

import csv
import io
import json
import math
import re
import subprocess
import sys
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import jsonschema
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from markdown_it import MarkdownIt
from random_trees import random_rows, random_tree

import rulewood as rw

SCHEMA = json.loads((Path(__file__).parents[2] / "docs/tree.schema.json").read_text("utf-8"))


def test_json_follows_its_schema_and_reads_back(loans):
    validator = jsonschema.Draft202012Validator(SCHEMA)
    unfinished = rw.parse('# top\nif a == "</script>" then ? else 1e300\n# end')
    for tree in loans, unfinished, *map(random_tree, range(60)):
        text = rw.export(tree, "json")
        validator.validate(json.loads(text))
        assert rw.from_json(text) == rw.from_json(json.loads(text)) == tree
        assert str(rw.from_json(text)) == str(tree)


def test_json_keeps_the_opening_and_closing_comments():
    text = "# Loans.\n\n# Owned by risk.\n\nif x > 1 then Y\nelse N\n# The end.\n"
    assert str(rw.from_json(rw.export(rw.parse(text), "json"))) == text


def test_json_at_any_depth():
    node = rw.Leaf(0)
    for at in range(5000):
        node = rw.If(rw.col("x") > at, node, at)
    assert rw.from_json(rw.export(node, "json")) == node


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "Upgrade"),
        ('"format"', '"form"', "not a tree"),
        ('"nodes": [', '"nodes": ', "not JSON"),
        ('"then": 1', '"then": 0', r"nodes\[0\]: `then` is 0"),
        ('"else": 2', '"else": 1', "nothing else leads to"),
        ('"name": "R01"', '"nam": "R01"', "`nam` has no meaning"),
        ('"value": 18', '"value": NaN', "cannot stand in a rule"),
        ('"op": "<"', '"op": "=<"', "choose from"),
        ('"# legal minimum"', '"# a\\nelse"', "one line"),
    ],
)
def test_damaged_json_is_refused(loans, old, new, message):
    with pytest.raises(rw.RulewoodError, match=message):
        rw.from_json(rw.export(loans, "json").replace(old, new))


def test_no_wrong_member_gives_a_traceback(loans):
    def places(holder):
        for key in holder if isinstance(holder, dict) else range(len(holder)):
            yield holder, key
            if isinstance(holder[key], dict | list):
                yield from places(holder[key])

    document, refused = json.loads(rw.export(loans, "json")), 0
    for holder, key in list(places(document)):
        kept = holder[key]
        for holder[key] in None, [], {}, [[]], "?", -1, True:
            try:
                str(rw.from_json(document))
            except rw.RulewoodError:
                refused += 1
        holder[key] = kept
    assert refused > 500


def outcome(decide, row):
    try:
        return repr(decide(row))
    except ValueError:
        return "refused"


def test_python_accepts_and_refuses_what_predict_one_does():
    odd = [
        None,
        math.nan,
        math.inf,
        "1",
        "RED",
        "red ",
        True,
        2.5,
        -99,
        10**400,
        [1],
        Decimal("0.1"),
    ]
    odd += [
        datetime(2024, 1, 31, 9),
        date(2024, 1, 31),
        np.float32(0.1),
        np.int64(2),
        pd.NA,
        pd.NaT,
    ]
    odd += [np.datetime64("2024-01-31T09", "ns"), np.True_, np.str_("red"), Decimal("NaN")]
    seen = set()
    for seed in range(80):
        tree = random_tree(seed, depth=3)
        exec(rw.export(tree, "python"), module := {})
        for row in random_rows(tree, seed, 2):
            rows = [row | {name: value} for name in row for value in odd]
            for changed in [*rows, *({k: v for k, v in row.items() if k != name} for name in row)]:
                seen.add(expected := outcome(lambda r: rw.predict_one(tree, r), changed))  # noqa: B023
                assert outcome(module["decide"], changed) == expected, (seed, changed)
    assert "refused" in seen
    assert len(seen) > 10


def test_the_python_module_needs_only_python(tmp_path, loans):
    named = rw.If(rw.col("age") > 1, rw.Leaf("Y", name='"""\nraise SystemExit(9)'), "N")
    for tree, expected in (loans, "decline"), (named, "Y"):
        call = "\nprint(decide(dict(age=9, amount=1, income=0, job=None)))"
        (path := tmp_path / "rules.py").write_text(rw.export(tree, "python") + call, "utf-8")
        assert subprocess.check_output([sys.executable, "-IS", path], text=True).strip() == expected


def test_polars_takes_categories_empty_columns_and_several_targets():
    tree = rw.parse(
        "target a: {p, q}\ntarget b: number\n"
        "if job in {x, z} or opened > 2024-01-01 or n > 1 then (p, 1) else (q, 2)"
    )
    for dtype in pl.Categorical, pl.Enum(["x", "y"]):
        frame = pl.DataFrame({"job": pl.Series(["x", "y"], dtype=dtype), "opened": None, "n": None})
        found = frame.select(rw.to_polars(tree)).unnest("prediction")
        assert found.to_dict(as_series=False) == {
            "prediction_a": ["p", "q"],
            "prediction_b": [1, 2],
        }


@pytest.mark.parametrize("name", ["a", "^a.*$", "*"])
@pytest.mark.parametrize("value", ["x", True, date(2024, 1, 31)])
def test_polars_takes_any_name_and_an_empty_column_of_floats(name, value):
    tree = rw.If(rw.col(name) != value, rw.Leaf("Y"), rw.Leaf("N"))
    other = {str: "y", bool: False, date: date(2020, 1, 1)}[type(value)]
    for cells, expected in ([other, value, None], "YNN"), ([math.nan, None, math.nan], "NNN"):
        frame = pl.DataFrame({name: cells, "ab": [1, 2, 3]})
        assert "".join(rw.predict(tree, frame)) == expected
        assert "".join(frame.select(rw.to_polars(tree)).to_series()) == expected


def test_polars_takes_the_date_in_the_column_s_own_zone():
    early = pl.Series("at", [datetime(2024, 1, 31, 1)]).dt.replace_time_zone("Asia/Shanghai")
    tree = rw.parse("if at == 2024-01-31 then Y else N")
    assert early.to_frame().select(rw.to_polars(tree)).item() == "Y"


def test_polars_divides_exactly_by_a_constant_column():
    tree = rw.parse("let r = a / b\nif r == 1 then Y else N")
    query = pl.LazyFrame({"a": [49.0, 1.0]}).with_columns(b=49.0).select(rw.to_polars(tree))
    for engine in "in-memory", "streaming":
        assert query.collect(engine=engine).to_series().to_list() == ["Y", "N"]


def test_each_row_of_the_table_stands_on_its_own():
    for seed in range(15):
        tree = random_tree(seed, depth=2, lets=False, targets=1, regression=False)
        rules = list(csv.DictReader(io.StringIO(rw.export(tree, "csv"))))
        whens = [rule["when"].removeprefix("'") for rule in rules]
        for row in random_rows(tree, seed, 10):
            (met,) = (
                at
                for at, when in enumerate(whens)
                if when != "never"
                and rw.predict_one(
                    rw.parse(f"if {when} then 1 else 0") if when != "always" else rw.Leaf(1), row
                )
            )
            decision = rules[met].get("t0", rules[met].get("decision"))
            assert decision == str(rw.predict_one(tree, row)).replace("True", "true").replace(
                "False", "false"
            )


def test_a_rule_for_every_input_reads_always():
    assert "line 2,always,Y" in rw.export(rw.parse("feature x: number\nalways Y"), "csv")


def test_the_table_has_the_figures_of_score(loans):
    row = {"age": 30, "amount": 1, "income": 1, "job": "fixed"}
    rows = [row | {"y": y} for y in ("good", "good", "bad")] + [row | {"age": 9, "y": "bad"}]
    table = pl.read_csv(rw.export(loans, "csv", data=rows, target="y", positive="bad").encode())
    assert table["hits"].to_list() == [1, 0, 3, 0]
    assert table["bad rate"].to_list() == [1, None, 1 / 3, None]
    assert table["lift"].to_list() == [2, None, 2 / 3, None]
    assert table["where"][0] == "burden = amount / income"


def test_a_condition_too_long_for_a_cell_leans_on_the_rows_above():
    node = rw.If(rw.col("last") > 1, "a", "b")
    for at in range(100):
        node = rw.If(rw.col(f"{'x' * 200}{at}") > 1, "c", node)
    sheet = openpyxl.load_workbook(io.BytesIO(rw.export(node, "xlsx"))).active
    last = [cell.value for cell in sheet["B"][-2:]]
    assert last == ["no rule above applies and (last > 1)", "no rule above applies"]


def test_light_exports_load_nothing_heavy(tmp_path, loans):
    rw.save(loans, path := tmp_path / "a.rules")
    script = """
import sys
from rulewood.cli.main import main
assert main(["show", sys.argv[1]]) == 0
assert not any(main(["export", sys.argv[1], "--to", to]) for to in ("py", "json", "html", "dot"))
assert not {"numpy", "polars", "sqlglot", "rich", "pygraphviz", "sklearn"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script, path], check=True, capture_output=True)


def test_text_stays_text_in_tables():
    words = ["=1+1", "</td><b>x</b> | *a* `b` [c](d) &amp; \\"]
    tree = rw.If(rw.col("x") > 1, rw.Leaf(words[0], name="@SUM(1)"), words[1])
    sheet = openpyxl.load_workbook(io.BytesIO(rw.export(tree, "xlsx"))).active
    assert [(cell.value, cell.data_type) for cell in sheet["C"][1:]] == [(w, "s") for w in words]
    assert rw.export(tree, "csv").splitlines()[1] == "'@SUM(1),x > 1,'=1+1"
    tokens = MarkdownIt().enable("table").parse(rw.export(tree, "markdown"))
    cells = [
        [(part.type, part.content) for part in token.children] for token in tokens if token.children
    ]
    assert [cells[5], cells[8]] == [[("text", word)] for word in words]


def test_the_table_has_formulas_definitions_and_outcomes(care):
    first, second = csv.DictReader(io.StringIO(rw.export(care, "csv")))
    assert (first["days"], second["care"], second["days"]) == ("points + 1", "missing", "0")
    assert (first["rows"], first["yes share"]) == ("4", "0.25")
    assert first["where"] == (
        "EU = {AT, BE}; points = if age >= 80 then 2 else 0; "
        "risk = if points > 1 then high else low"
    )
    rows = [{"age": 90, "country": "AT", "died": died} for died in ("yes", "no", "no", "no", "no")]
    first, _ = csv.DictReader(io.StringIO(rw.export(care, "csv", data=rows)))
    assert (first["hits"], first["yes rate"]) == ("5", "0.2")


def test_a_share_is_of_the_outcome(care):
    frame = pl.DataFrame({"age": [90, 9], "country": "AT"})
    assert frame.select(rw.to_polars(care, share="yes")).to_series().to_list() == [0.25, 0]


@pytest.mark.parametrize("part", ["x + 1", "missing"])
def test_dictionaries_refuse_what_they_cannot_hold(part):
    with pytest.raises(rw.RulewoodError, match=re.escape(f"not `{part}`")):
        rw.to_dict(rw.parse(f"target t: number\nif w == a then {part} else 0"))
    assert rw.to_dict(rw.parse("let S = {a}\nif w in S then Y else N")) == {
        "w": {"a": "Y", None: "N"}
    }


@pytest.mark.parametrize(
    ("text", "to", "options", "message"),
    [
        ("if a > 1 and A > 1 then Y else N", "sql", {}, "same column"),
        ("if `${a}` > 1 then Y else N", "sql", {"dialect": "spark"}, "as a variable"),
        ('if a == "\\u0000" then Y else N', "sql", {}, "NUL"),
        ("if a > 1 then (Y, 1) else (N, 2)", "sql", {}, "--target"),
        ("if a > 1 then Y else ?", "python", {}, "hole"),
        ("always Y", "sql", {"share": "N"}, "no class N"),
        ("always 1", "sql", {"share": 1}, "is a number"),
        ("always Y", "sql", {"dialect": "postgre"}, "Did you mean `postgres`"),
        ("always Y", "sql", {"dialekt": "duckdb"}, "Did you mean `dialect`"),
        ("always Y", "svg", {"dialect": "duckdb"}, "option for sql, not for svg"),
        ("always Y", "svg", {"depth": -1}, "0 or more"),
        ("always Y", "csv", {"positive": "Y"}, "needs `--data`"),
        ("always Y", "pdf", {}, "choose from sql"),
    ],
)
def test_refusals_say_why(text, to, options, message):
    with pytest.raises(rw.RulewoodError, match=message):
        rw.export(rw.parse(text), to, **options)


@pytest.mark.parametrize(
    "extension", ["sql", "py", "json", "csv", "md", "mmd", "dot", "svg", "html", "PNG"]
)
def test_the_command_takes_the_format_from_the_name(cli, loans, extension):
    rw.save(loans, "a.rules")
    assert cli("export", "a.rules", "-o", f"a.{extension}") == (0, "", "")
    expected = rw.export(rw.load("a.rules"), extension)
    assert Path(f"a.{extension}").read_bytes() == (
        expected if extension == "PNG" else expected.encode()
    )


def test_the_command_reads_json_back(cli, loans):
    assert cli("export", "-", "--to", "rules", stdin=rw.export(loans, "json")).out == str(loans)


def test_the_command_keeps_its_input_and_says_what_it_needs(cli, loans):
    rw.save(loans, "a.rules")
    Path("d.csv").write_text(data := "age,amount,income,job,decision\n9,1,1,temp,refer\n")
    for words, message in [
        (["--data", "d.csv", "-o", "d.csv"], "its own input"),
        ([], "which format"),
        (["--to", "sql", "--depth", 2], "not for sql"),
        (["--to", "dot", "--row", 1], "picks a row of a table"),
        (["--to", "dot", "d.csv"], "--row N"),
    ]:
        ran = cli("export", "a.rules", *words)
        assert (ran.status, message in ran.err) == (2, True), ran.err
    assert Path("d.csv").read_text() == data
    assert "▶ if age < 18" in cli("show", "a.rules", "--data", "d.csv", "--row", 1).out


def test_markdown_defines_its_names_below_the_table(care):
    table, definitions = rw.export(care, "markdown").split("\n\nwhere\n\n")
    assert "where" not in table
    assert definitions.splitlines() == [
        "    EU = {AT, BE}",
        "    points = if age >= 80 then 2 else 0",
        "    risk = if points > 1 then high else low",
    ]
