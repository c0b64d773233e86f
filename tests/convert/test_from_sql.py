"""SQL read as rules, against DuckDB and against the rules that our export came from."""

import random
from datetime import date

import duckdb
import pytest
from random_programs import agrees, decided_rows, random_program

import rulewood as rw

NUMBERS, TEXTS = [None, -2, 0, 1, 2.5, 4], [None, "p", "q", "it's"]


def number(rng, depth):
    if depth <= 0 or rng.random() < 0.4:
        return rng.choice(["a", "t.b", "A", "a", "b", "1", "2.5", "(-2)", "0"])
    x, y = number(rng, depth - 1), number(rng, depth - 1)
    return rng.choice(
        [
            *(f"({x} {op} {y})" for op in "+-*"),
            *(f"{name}({x}, {y})" for name in ("COALESCE", "NULLIF", "LEAST", "GREATEST")),
            *(f"{name}({x})" for name in ("ABS", "FLOOR", "ROUND", "-")),
            f"({x} / NULLIF({y}, 0))",
            f"({x} % 2)",
            f"IF({condition(rng, depth - 1)}, {x}, {y})",
            f"CASE {x} WHEN 1 THEN {y} WHEN NULL THEN 3 WHEN b THEN NULL END",
        ]
    )


def condition(rng, depth):
    x, y, negated = number(rng, depth - 1), number(rng, depth - 1), rng.choice(["", "NOT"])
    if depth > 0 and rng.random() < 0.5:
        p, q = condition(rng, depth - 1), condition(rng, depth - 1)
        forms = [f"({p} AND {q})", f"({p} OR {q})", f"NOT ({p})", f"(({p}) IS {negated} TRUE)"]
        return rng.choice([*forms, f"(({p}) IS {negated} FALSE)", f"COALESCE({p}, {q})"])
    return rng.choice(
        [
            *(f"{x} {op} {y}" for op in ("=", "<>", "<", "<=", ">", ">=")),
            f"{x} {negated} BETWEEN {y} AND 2.5",
            f"{x} {negated} IN (1, 4, {rng.choice(['0', 'NULL', y])})",
            f"{x} IS {negated} NULL",
            f"({x} IS {negated} DISTINCT FROM {y})",
            f"s {negated} IN ('p', 'it''s')",
            f"COALESCE(s, 'p') {rng.choice(['=', '<>'])} 'p'",
            f"{negated} v",
            f"{x} / b {rng.choice(['<', '>=', '=', '<>'])} {y}",
            f"1 - a / b * {x} {negated} BETWEEN 0 AND 2",
            "d >= '2024-03-01'",
            "d - DATE '2024-01-01' < 40",
        ]
    )


def case(rng, results, depth=2):
    def result():
        return case(rng, results, depth - 1) if depth and rng.random() < 0.2 else results()

    arms = [f"WHEN {condition(rng, 2)} THEN {result()}" for _ in range(rng.randint(1, 3))]
    return f"CASE {' '.join(arms)} {rng.choice(['', f'ELSE {result()}'])} END"


@pytest.fixture(scope="module")
def table():
    rng, connection = random.Random(0), duckdb.connect(config={"threads": 1})
    days = [None, date(2024, 1, 5), date(2024, 3, 1)]
    pools = {"a": NUMBERS, "b": NUMBERS, "s": TEXTS, "v": [None, True, False], "d": days}
    rows = [{name: rng.choice(pool) for name, pool in pools.items()} for _ in range(60)]
    connection.execute("CREATE TABLE t (a DOUBLE, b DOUBLE, s TEXT, v BOOLEAN, d DATE)")
    connection.executemany("INSERT INTO t VALUES (?,?,?,?,?)", [list(r.values()) for r in rows])
    return connection, [row | {"A": row["a"]} for row in rows]


def assert_as_duckdb(table, query):
    connection, rows = table
    tree = rw.parse(str(rw.from_sql(query, on_note=lambda note: None)))
    for row, expected in zip(rows, connection.execute(query).fetchall(), strict=True):
        got = rw.predict_one(tree, row)
        wanted = [it if it is None or isinstance(it, str | bool) else float(it) for it in expected]
        assert list(got if isinstance(got, tuple) else [got]) == pytest.approx(wanted), (query, row)


@pytest.mark.parametrize("seed", range(40))
def test_random_cases_decide_as_duckdb(table, seed):
    rng = random.Random(seed)
    kinds = [
        lambda: rng.choice(["'yes'", "'no'", "'a'", "NULL"]),
        lambda: number(rng, 2),
        lambda: rng.choice(["TRUE", "NOT v", "a > 1"]),
    ]
    columns = [case(rng, rng.choice(kinds)) for _ in range(1 + (seed % 5 == 0))]
    assert_as_duckdb(table, f"SELECT {', '.join(columns)} FROM t")


@pytest.mark.parametrize(
    "query",
    [
        "WITH q AS (SELECT COALESCE(a, 1) AS a, a + b AS n FROM t) SELECT IF(n > a, 1, 0) FROM q",
        "SELECT * FROM (SELECT CASE s WHEN 'p' THEN 'x' ELSE 'y' END AS k FROM t) AS u",
        "SELECT IF(a > 1, 'hi', 'lo') AS band, IF(band = 'hi' AND v, a, 0) AS b FROM t",
    ],
)
def test_names_within_a_query(table, query):
    assert_as_duckdb(table, query)


def test_a_select_reads_plainly():
    tree = rw.from_sql(
        """SELECT id, CASE WHEN p.age < 18 THEN 'no' WHEN COALESCE(debt, 0) <= 5 THEN 'yes' END
        AS decision FROM people p;"""
    )
    assert tree == rw.parse(
        """target decision: {no, yes}  feature age: number  feature debt: number
        if age < 18 then no else if debt <= 5 or debt is missing then yes else missing"""
    )


@pytest.mark.parametrize(
    ("sql", "dialect", "said"),
    [
        ("CASE WHEN a > 1 THEN 1\nWHEN s LIKE 'x%' THEN 2 END", "duckdb", "line 2: .*s LIKE 'x%'"),
        ("CASE WHEN UPPER(s) = 'X' THEN 1 END", "duckdb", r"UPPER\(s\)"),
        ("CASE WHEN s < 'm' THEN 1 END", "duckdb", "order of text"),
        ("CASE WHEN a / b > 1 THEN 1 END", "postgres", "drops the fraction"),
        ("CASE WHEN COALESCE(a / b, 0) > 1 THEN 1 END", "duckdb", "NULLIF"),
        ("CASE WHEN a IN (SELECT a FROM u) THEN 1 END", "duckdb", "SELECT a FROM u"),
        ("CASE WHEN a > (SELECT b FROM u) THEN 1 END", "duckdb", "SELECT b FROM u"),
        ("CASE WHEN CAST(a AS INT) > 1 THEN 1 END", "duckdb", "may change the value"),
        ("CASE WHEN a::FLOAT > 0.1 THEN 1 END", "duckdb", "seven digits"),
        ("CASE WHEN t.a > u.a THEN 1 END", "duckdb", "that name too"),
        ("CASE WHEN a > 1 THEN 'x' ELSE s END", "duckdb", "`s` as a result"),
        ("CASE WHEN a > 1 THEN", "duckdb", "cannot be read as duckdb: line 1"),
        ("SELECT a, b FROM t", "duckdb", "no CASE"),
        ("DELETE FROM t", "duckdb", "DELETE"),
        ("(" * 5000 + "1" + ")" * 5000, "duckdb", "too deeply"),
    ],
    ids=lambda it: it[:30],
)
def test_refusals_name_the_part(sql, dialect, said):
    with pytest.raises(rw.RulewoodError, match=said):
        rw.from_sql(sql, dialect=dialect)


OURS = """
target t: number
feature a: number  feature b: number  feature s: text  feature d: date  feature z: number
let net = a - b
if s == x and a > 0.5 and d < 2020-01-01 then 1.5
else if a is missing or s not in {p, "2020-01-01"} then 2
else if z is not missing and a > b then min(a, b)
else if z > 9007199254740993 then floor(a / 2)
else if net >= 50 then round(a * 0.1, 2)
else if net == 3 or a / b <= 0.4 then a ** 0.5
else if d + 30 > 2024-01-01 then d - 2020-02-02
else missing
"""
WITH_BOOLEANS = ["duckdb", "postgres", "mysql", "spark", "clickhouse", "bigquery", "hive"]


@pytest.mark.parametrize("dialect", [*WITH_BOOLEANS, "sqlite", "tsql", "trino"])
def test_our_export_reads_back_without_its_guards(dialect):
    tree = rw.parse(OURS)
    sql = rw.export(tree, "sql", dialect=dialect, table="rows", on_note=lambda note: None)
    back = str(rw.from_sql(sql, dialect=dialect))
    assert back[back.index("\nif ") :].replace("a - b", "net") == f"\n{tree.root}"


@pytest.mark.parametrize("seed", range(14))
def test_random_exports_read_back_with_the_same_decisions(seed):
    tree, dialect = random_program(seed, targets="cn"[seed % 2]), WITH_BOOLEANS[seed % 7]
    sql = rw.export(tree, "sql", dialect=dialect, table="t", on_note=lambda note: None)
    back = rw.from_sql(sql, dialect=dialect)
    for row, decision in decided_rows(tree, seed):
        guessed = [it.name for it in back.features if it.comments and row[it.name] is not None]
        assert agrees(rw.predict_one(back, row | dict.fromkeys(guessed, "x")), decision)


def test_a_file_in_another_encoding_is_called_sql(cli, tmp_path):
    (path := tmp_path / "a.sql").write_bytes("CASE WHEN 年龄 < 18 THEN 1 END".encode("gbk"))
    result = cli("import", path)
    assert "if it is an SQL file, save it again with UTF-8" in result.err


def test_a_script_of_sql_server_keeps_its_reasons(tmp_path):
    (path := tmp_path / "a.sql").write_text(
        "USE [risk]\nGO\nSET ANSI_NULLS ON\nGO\nCREATE VIEW v AS SELECT CASE\n"
        "WHEN age < 21 THEN 1 -- too young\nELSE age + 2 /* the rest */ END AS d FROM t\nGO\n"
    )
    rules = "if age < 21 then 1  # too young\nelse age + 2  # the rest\n"
    assert str(rw.from_sql(path, "sqlserver")).endswith(rules)


@pytest.mark.parametrize(
    ("test", "codes"),
    [
        ("a = NULL", ["null-comparison"]),
        ("a NOT IN (1, NULL)", ["null-comparison"]),
        ("a / b > 1", ["zero-divisor"]),
        ("a IS DISTINCT FROM NULL OR a / NULLIF(b, 0) > 1", []),
    ],
)
def test_surprising_sql_is_pointed_out(test, codes):
    notes = []
    rw.from_sql(f"CASE WHEN {test} THEN 1 ELSE 0 END", on_note=notes.append)
    assert [note.code for note in notes] == codes


@pytest.mark.parametrize(
    ("read", "given", "said"),
    [
        (rw.from_sql, "risk/my policy.sql", "Path"),
        (rw.parse, "loans.rules", "rw.load"),
        (rw.from_dmn, "<definitions/>", "not its XML"),
    ],
)
def test_a_path_and_a_text_are_not_taken_for_each_other(read, given, said):
    with pytest.raises(rw.RulewoodError, match=said):
        read(given)


@pytest.mark.parametrize("dialect", ["duckdb", "sqlite", "spark"])
def test_a_long_chain_of_lets_reads_back(dialect):
    lets = [f"let x{n + 1} = x{n} * 1.01 + max(b, {n})" for n in range(120)]
    tree = rw.parse("\n".join(["target t: number", "let x0 = a - b", *lets, "always x120"]))
    read, row = rw.from_sql(rw.export(tree, "sql", dialect=dialect), dialect), {"a": 9, "b": 3}
    assert rw.predict_one(read, row) == rw.predict_one(tree, row)


@pytest.mark.parametrize("end", [";\nGO\n", "\nGO\n", "\r\ngo\r\n", "\nGO\nSELECT 1"])
def test_a_script_of_sql_server_needs_its_dialect(end):
    with pytest.raises(rw.RulewoodError, match=r"line 2 is `GO`.*--dialect sqlserver"):
        rw.from_sql("SELECT CASE WHEN a / 2 > 1 THEN 1 END AS d FROM t" + end)


def test_other_statements_are_named():
    with pytest.raises(rw.RulewoodError, match=r"2 statements \(USE.*SELECT\)"):
        rw.from_sql("USE risk; SELECT CASE WHEN a > 1 THEN 1 END", "mysql")


def test_a_long_code_keeps_every_digit():
    tree = rw.from_sql(
        "SELECT CASE WHEN b > 1 THEN 'x' ELSE 'y' END AS d, "
        "CASE WHEN a > 1 THEN 110101199003077777 END AS code FROM t"
    )
    found = rw.predict(tree, {"a": [2, 0], "b": [0, 0]}).tolist()
    assert found == [["y", 110101199003077777], ["y", None]]


def test_a_full_width_comparison_is_not_taken_for_a_name():
    with pytest.raises(rw.RulewoodError, match="full-width `＞`"):
        rw.from_sql("CASE WHEN 年限＞1 THEN '是' ELSE '否' END")
    quoted = rw.from_sql("CASE WHEN \"年限＞1\" THEN '是' ELSE '否' END")
    assert rw.predict_one(quoted, {"年限＞1": True}) == "是"
