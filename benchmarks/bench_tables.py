"""Reading, converting and writing tables, on synthetic data."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from harness import Result, best_time, process_time, timed, within

import rulewood as rw
from rulewood.table.loading import load_table

RULES = """\
if f0 > 0.5 and t0 == alpha then Y
else if i0 < 1000 or t1 in {beta, gamma} then N
else Y
"""
# The peak is asked of a small parent, because a child's figure starts at its parent's.
PEAK = """\
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def synthetic(height):
    random = np.random.default_rng(0)
    words = pl.Series(["alpha", "beta", "gamma", "part time"])
    return pl.DataFrame(
        {f"f{n}": random.normal(size=height).round(4) for n in range(4)}
        | {f"i{n}": random.integers(0, 5000, height) for n in range(3)}
        | {f"t{n}": words.gather(random.integers(0, 4, height)) for n in range(3)}
    )


def peak_megabytes(*words):
    command = [sys.executable, "-c", PEAK, sys.executable, "-m", "rulewood", *map(str, words)]
    peak = int(subprocess.run(command, capture_output=True, check=True).stdout)
    return peak / (1 << 20 if sys.platform == "darwin" else 1 << 10)


def reading(frame, folder):
    path = folder / "clean.csv"
    some_missing = frame.with_columns(pl.when(pl.col("i0") % 17 > 0).then(pl.col("f0", "f1", "i1")))
    seconds = pl.duration(seconds=pl.int_range(pl.len()) * 37)
    timed_rows = frame.head(200_000).with_columns(at=pl.datetime(2020, 1, 1) + seconds)
    wide = pl.from_numpy(np.random.default_rng(0).normal(size=(1000, 2000)).round(4))
    german = {"separator": ";", "decimal_comma": True}
    cases = [  # with the options to write the file, and those that Polars needs to read it
        ("a clean CSV of 1,000,000 x 10", frame, {}, {}),
        ("the same, numbers only", frame.select(pl.selectors.numeric()), {}, {}),
        ("the same, text in quotes", frame, {"quote_style": "non_numeric"}, {}),
        ("the same, semicolons and decimal commas", frame, german, german),
        (
            "the same, NA in three columns",
            some_missing,
            {"null_value": "NA"},
            {"null_values": "NA"},
        ),
        ("200,000 x 11, with timestamps", timed_rows, {}, {"try_parse_dates": True}),
        ("1,000 x 2,000", wide, {}, {}),
    ]
    for number, (work, data, written, options) in enumerate(cases):
        data.write_csv(path, **written)
        ours = best_time(lambda: rw.read_table(path))
        theirs = best_time(lambda options=options: pl.read_csv(path, **options))
        limit = 1.5 if number < 3 else None
        yield within(f"`read_table`, {work}", ours, "`polars.read_csv`", theirs, limit)
    for form, height in ("parquet", 1_000_000), ("ndjson", 200_000), ("excel", 20_000):
        path = folder / f"data.{'xlsx' if form == 'excel' else form}"
        getattr(frame.head(height), f"write_{form}")(path)
        ours = best_time(lambda path=path: rw.read_table(path), 2)
        theirs = best_time(lambda path=path, form=form: getattr(pl, f"read_{form}")(path), 2)
        work = f"`read_table`, {path.suffix[1:]}, {height:,} x 10"
        yield within(work, ours, f"`polars.read_{form}`", theirs)


def converting(frame):
    for height in 1000, 1_000_000:
        floats = pl.from_numpy(np.random.default_rng(0).random((height, 20)))
        array, names = floats.to_numpy(), floats.columns
        kinds = {"pandas": floats.to_pandas(), "Polars": floats, "PyArrow": floats.to_arrow()}
        for kind, data in (kinds | {"NumPy": array}).items():
            seconds = best_time(lambda data=data, names=names: load_table(data, columns=names))
            yield timed(f"converting {height:,} x 20 floats from {kind}", seconds, under=1e-3)
    text = frame.select("t0")
    for kind, data in ("pandas", text.to_pandas()), ("Polars", text):
        seconds = best_time(lambda data=data: load_table(data))
        yield timed(f"converting 1,000,000 texts from {kind}", seconds)


def predicting(frame, folder):
    rules, small, large = folder / "r.rules", folder / "small.csv", folder / "large.csv"
    rules.write_text(RULES)
    frame.head(10).write_csv(small)
    yield timed("`rulewood predict`, 10 rows", process_time("rulewood", "predict", rules, small))
    frame.write_csv(small)
    seconds = process_time("rulewood", "predict", rules, small, "-o", os.devnull, repeats=2)
    yield timed("`rulewood predict`, 1,000,000 rows", seconds)
    with large.open("wb") as stream:
        for part in range(10):
            frame.write_csv(stream, include_header=part == 0)
    for form in "csv", "parquet":
        one, ten = (
            peak_megabytes("predict", rules, path, "--output-format", form)
            for path in (small, large)
        )
        yield Result(
            f"`rulewood predict`, CSV to {form}, peak memory at 10,000,000 rows",
            f"{ten:.0f} MB",
            f"1,000,000 rows: {one:.0f} MB",
            f"{ten / one:.2f}x as much",
            "at most 1.25x",
            ten <= 1.25 * one,
        )


def run():
    frame = synthetic(1_000_000)
    with TemporaryDirectory() as folder:
        yield from reading(frame, Path(folder))
        yield from converting(frame)
        yield from predicting(frame, Path(folder))
