"""Installing, and the first run after it.

This installs the checkout into a new environment, so it needs a package index.
"""

import subprocess
import tempfile
import venv
from pathlib import Path

import tables
from harness import best_time, faster, time_once, timed

ROOT = Path(__file__).parent.parent
PEER = "a pandas and scikit-learn script"
SCRIPT = """
import sys, pandas as pd
from sklearn.tree import DecisionTreeClassifier, export_text
data = pd.read_csv(sys.argv[1])
y, X = data.pop(sys.argv[2]), pd.get_dummies(data)
print(export_text(DecisionTreeClassifier(max_depth=4).fit(X, y), feature_names=list(X)))
"""
COMMANDS = [
    "learn data.csv --target {target} --positive bad --budget 10%",
    "predict saved.rules data.csv",
    "score saved.rules data.csv",
    "recount saved.rules data.csv -o new.rules",
    "update saved.rules data.csv -o new.rules",
    "report saved.rules data.csv -o report.html",
]


def run():
    entry = next(it for it in tables.suite() if it["item"] == "credit_data")
    frame, target = tables.load(entry)[0], entry["target"]
    with tempfile.TemporaryDirectory() as folder:

        def command(program, *words):
            def work():
                line = [Path(folder, "bin", program), *words]
                done = subprocess.run(line, cwd=folder, capture_output=True, check=True)
                if b"rulewood: compiling" in done.stderr:
                    raise RuntimeError(f"{words} compiled, though a wheel was installed")

            return work

        venv.create(folder, with_pip=True)
        frame.to_csv(Path(folder, "data.csv"), index=False)
        yield timed("`pip install .`", time_once(command("pip", "install", ROOT)))
        learning = "rulewood", "learn", "data.csv", "--target", target
        first = time_once(command(*learning))
        command("pip", "install", "pandas", "scikit-learn", "matplotlib")()
        peer = command("python", "-c", SCRIPT, "data.csv", target)
        work = f"`rulewood learn`, {len(frame):,} rows, whole process"
        yield faster(f"the first {work}", first, PEER, time_once(peer), 1)
        yield faster("the same, warm", best_time(command(*learning)), PEER, best_time(peer), 2)
        seconds = best_time(command(*learning, "-o", "saved.rules"), 2)
        yield timed("the same with `-o`, which reads the rules back", seconds)
        for line in COMMANDS:
            words = line.format(target=target).split()
            name = words[0] + " --budget" * ("--budget" in words)
            seconds = best_time(command("rulewood", *words), 2)
            yield timed(f"`rulewood {name}`, the same table, whole process", seconds)
