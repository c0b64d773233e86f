"""The real programs that exports run in, which `source .ci/consumers` provides.

A test whose program is absent skips, or fails if RULEWOOD_NO_SKIPS=1.
"""

import json
import os
import shutil
import sqlite3
import subprocess
from importlib.util import find_spec
from pathlib import Path

import duckdb
import polars as pl
import pytest

import rulewood as rw

POSTGRES_TYPES = {
    pl.Float64: "float8",
    pl.Float32: "real",
    pl.Int64: "bigint",
    pl.Int32: "integer",
    pl.Int8: "smallint",
    pl.UInt64: "numeric",
    pl.Decimal: "numeric",
    pl.String: "text",
    pl.Boolean: "boolean",
    pl.Date: "date",
    pl.Datetime: "timestamp",
}


def need(present, what):
    if not present:
        stop = pytest.fail if os.environ.get("RULEWOOD_NO_SKIPS") == "1" else pytest.skip
        stop(f"needs {what}; see .ci/consumers")


def quoted(name):
    return '"{}"'.format(name.replace('"', '""'))


class Database:
    """Holds one table, `t`, whose column `position` keeps the order of the rows."""

    def __init__(self, name, connection):
        self.name, self.connection = name, connection

    def query(self, sql):
        return self.connection.execute(sql).fetchall()

    def answers(self, trees, frame, **options):
        """For each tree, its answer to each row."""
        self.load(frame.with_row_index("position").cast({"position": pl.Int32}))
        listed = ", ".join(rw.export(tree, "sql", dialect=self.name, **options) for tree in trees)
        rows = self.query(f"SELECT {listed} FROM t ORDER BY position")
        return [list(column) for column in zip(*rows, strict=True)]


class DuckDB(Database):
    def load(self, frame):
        self.connection.register("given", frame.to_arrow())
        self.connection.execute("CREATE OR REPLACE TABLE t AS FROM given")


class SQLite(Database):
    def load(self, frame):
        stored = frame.with_columns(pl.selectors.temporal().cast(pl.String))
        self.connection.execute("DROP TABLE IF EXISTS t")
        self.connection.execute(f"CREATE TABLE t ({', '.join(map(quoted, frame.columns))})")
        marks = ", ".join("?" * frame.width)
        self.connection.executemany(f"INSERT INTO t VALUES ({marks})", stored.rows())


class Postgres(Database):
    def load(self, frame):
        typed = [f"{quoted(c.name)} {POSTGRES_TYPES[c.dtype.base_type()]}" for c in frame]
        self.connection.execute(f"DROP TABLE IF EXISTS t; CREATE TEMP TABLE t ({', '.join(typed)})")
        with self.connection.cursor().copy("COPY t FROM STDIN") as copy:
            for row in frame.rows():
                copy.write_row(row)


class Spark(Database):
    loads = 0

    def query(self, sql):
        return [tuple(row) for row in self.connection.sql(sql).collect()]

    def load(self, frame):
        self.loads += 1
        frame.write_parquet(path := self.folder / f"{self.loads}.parquet")
        self.connection.read.parquet(str(path)).createOrReplaceTempView("t")


class Python:
    name = "python"

    def answers(self, trees, frame):
        found = []
        for tree in trees:
            exec(rw.export(tree, "python"), module := {})
            found.append([module["decide"](row) for row in frame.iter_rows(named=True)])
        return found


class Polars:
    def __init__(self, engine):
        self.name, self.engine = "polars", engine

    def answers(self, trees, frame, **options):
        queries = [frame.lazy().select(rw.to_polars(tree, **options)) for tree in trees]
        return [query.collect(engine=self.engine).to_series().to_list() for query in queries]


@pytest.fixture(scope="session")
def postgres():
    address = os.environ.get("RULEWOOD_POSTGRES")
    need(address and find_spec("psycopg"), "psycopg, and a server named by RULEWOOD_POSTGRES")
    import psycopg

    with psycopg.connect(address, autocommit=True, options="-c jit=off") as connection:
        yield Postgres("postgres", connection)


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    need(shutil.which("java") and find_spec("pyspark"), "Java and pyspark")
    from pyspark.sql import SparkSession

    folder = tmp_path_factory.mktemp("spark")
    settings = {
        "spark.ui.enabled": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.log.level": "OFF",
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        session = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    database = Spark("spark", session)
    database.folder = folder
    yield database
    session.stop()


@pytest.fixture(params=["duckdb", "sqlite", "postgres", "spark"])
def database(request):
    return opened(request)


@pytest.fixture(
    params=["duckdb", "sqlite", "postgres", "spark", "python", "in-memory", "streaming"]
)
def consumer(request):
    return opened(request)


def opened(request):
    match request.param:
        case "duckdb":
            return DuckDB("duckdb", duckdb.connect())
        case "sqlite":
            return SQLite("sqlite", sqlite3.connect(":memory:"))
        case "python":
            return Python()
        case "in-memory" | "streaming":
            return Polars(request.param)
    return request.getfixturevalue(request.param)


@pytest.fixture
def browser(tmp_path):
    """Gives jobs to browser.cjs, which does them in headless Chromium, and returns its findings."""
    modules, chromium = os.environ.get("RULEWOOD_NODE_MODULES"), shutil.which("chromium")
    need(modules and chromium and shutil.which("node"), "Chromium, Node and RULEWOOD_NODE_MODULES")

    def run(**jobs):
        done = subprocess.run(
            ["node", Path(__file__).with_name("browser.cjs"), chromium],
            input=json.dumps(jobs),
            env=os.environ | {"NODE_PATH": modules},
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


@pytest.fixture
def chinese_font():
    listed = shutil.which("fc-list") and subprocess.check_output(["fc-list", ":lang=zh"])
    need(listed, "a font with Chinese")


@pytest.fixture
def loans():
    return rw.parse(
        """
        target decision: {approve, refer, decline}
        let burden = amount / income
        if age < 18 then decline as R01 [decline: 10]  # legal minimum
        else if burden > 4 and job not in {fixed, "part time"} then refer [approve: 1, refer: 3]
        else match job
          case fixed then approve [approve: 30, decline: 10]
          case temp or else refer []
        """.replace("\n        ", "\n").lstrip()
    )
