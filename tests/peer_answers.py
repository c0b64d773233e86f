"""The generated tables that Weka's J48 and R's rpart were run on, and the way to run them again.

    apt-get install weka r-cran-rpart && python tests/peer_answers.py

That rewrites `peer_answers.json`, and does not import rulewood.
"""

import csv
import json
import re
import subprocess
import tempfile
from pathlib import Path
from zlib import crc32

from random_tables import random_rows

ANSWERS = Path(__file__).with_suffix(".json")
FEATURES = ["smooth", "steps", "flag", "colour", "noise"]
WEKA = ["java", "-cp", "/usr/share/java/weka.jar"]

# The table's arguments, and J48's.
J48_CASES = {
    "two classes": ({"seed": 1, "size": 300}, []),
    "four classes": ({"seed": 2, "size": 300, "classes": 4}, []),
    "missing values": ({"seed": 3, "size": 300, "classes": 3, "holes": 0.15}, []),
    "missing values, unpruned": ({"seed": 4, "size": 200, "holes": 0.15}, ["-U"]),
    "harder pruning, larger leaves": (
        {"seed": 5, "size": 400, "classes": 4},
        ["-C", "0.1", "-M", "5"],
    ),
}
# The table's arguments, and rpart's `split`, `maxdepth` and `minbucket`.
RPART_CASES = {
    "gini": ({"seed": 6, "size": 300}, ["gini", 4, 7]),
    "entropy": ({"seed": 7, "size": 300}, ["information", 4, 7]),
    "three classes": ({"seed": 8, "size": 300, "classes": 3}, ["gini", 3, 10]),
    "regression": ({"seed": 9, "size": 300, "classes": 0}, ["anova", 4, 7]),
}
# A negative `cp` keeps the splits that lower the impurity but not the errors.
RPART = """
given <- commandArgs(trailingOnly = TRUE)
rows <- read.csv(given[1], stringsAsFactors = TRUE)
bucket <- as.integer(given[4])
control <- rpart::rpart.control(
  cp = -1, xval = 0, maxdepth = as.integer(given[3]), minbucket = bucket, minsplit = 2 * bucket)
tree <- if (given[2] == "anova") rpart::rpart(y ~ ., rows, control = control) else
  rpart::rpart(y ~ ., rows, control = control, parms = list(split = given[2]))
cat(tree$where, "\\n")
cat(format(tree$frame$yval[tree$where], digits = 12), "\\n")
"""


def table(arguments):
    return [{name: row[name] for name in [*FEATURES, "y"]} for row in random_rows(**arguments)]


def checksum(rows):
    """Rounded, since the last digit of a random normal may differ between C libraries."""
    cells = [f"{c:.9f}" if isinstance(c, float) else c for row in rows for c in row.values()]
    return crc32(repr(cells).encode())


def printed_by(*command):
    return subprocess.check_output([str(word) for word in command], text=True)


def j48_answer(rows, options, path):
    """The weight in each leaf, and the class of each row."""
    kinds = dict.fromkeys(rows[0], "numeric")
    for name in "colour", "y":
        kinds[name] = "{" + ",".join(sorted({row[name] for row in rows} - {None})) + "}"
    header = [f"@attribute {name} {kind}" for name, kind in kinds.items()]
    lines = [",".join("?" if cell is None else str(cell) for cell in row.values()) for row in rows]
    path.write_text("\n".join(["@relation generated", *header, "@data", *lines]))
    command = [*WEKA, "weka.classifiers.trees.J48", *options, "-t", path]
    leaves = re.findall(r": \w \(([\d.]+)", printed_by(*command, "-no-cv"))
    predicted = printed_by(*command, "-T", path, "-p", "0")
    return {
        "leaf weights": " ".join(sorted(leaves, key=float)),
        "predictions": "".join(re.findall(r"\d+ +\d+:\w +\d+:(\w)", predicted)),
    }


def rpart_answer(rows, options, path):
    """The leaf of each row, and each leaf's mean or the number of its class."""
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    leaves, values = map(str.split, printed_by("Rscript", "-e", RPART, path, *options).splitlines())
    return {
        "leaves": " ".join(leaves),
        "values": dict(zip(leaves, map(float, values), strict=True)),
    }


def answers(cases, answer, path):
    return {
        name: {"checksum": checksum(table(arguments))} | answer(table(arguments), options, path)
        for name, (arguments, options) in cases.items()
    }


def record():
    versions = 'cat(format(packageVersion("rpart")), "on R", format(getRversion()))'
    with tempfile.TemporaryDirectory() as folder:
        recorded = {
            "versions": {
                "Weka": printed_by(*WEKA, "weka.core.Version").split()[0],
                "rpart": printed_by("Rscript", "-e", versions),
            },
            "J48": answers(J48_CASES, j48_answer, Path(folder, "rows.arff")),
            "rpart": answers(RPART_CASES, rpart_answer, Path(folder, "rows.csv")),
        }
    ANSWERS.write_text(json.dumps(recorded, indent=1) + "\n")


if __name__ == "__main__":
    record()
