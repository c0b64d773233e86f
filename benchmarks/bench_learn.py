"""Learning, beside other libraries.

Every time is from a pandas frame to a finished tree. CART has depth 8 unless a line says otherwise.
"""

import re
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import lightgbm
import sklearn
from harness import Result, best_time, faster, process_time, time_once, timed
from sklearn.preprocessing import OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from synthetic import table

import rulewood as rw
from rulewood.sklearn import TreeClassifier

PEER = f"scikit-learn {sklearn.__version__}"
WEKA = Path("/usr/share/java/weka.jar")
JOBS = Path(__file__).parent.parent / "examples" / "jobs.csv"


def cart(frame, depth=8):
    return rw.learn(frame, "y", "cart", max_depth=depth)


def peer_time(model, X, y):
    fit = partial(model.fit, X, y)
    return best_time(fit) if len(X) < 10_000 else time_once(fit)


def beside_sklearn(work, frame, goal, depth=8):
    kind = DecisionTreeRegressor if frame.y.dtype == float else DecisionTreeClassifier
    peer = peer_time(kind(max_depth=depth), frame.drop(columns="y"), frame.y)
    return faster(work, best_time(partial(cart, frame, depth), 9), PEER, peer, goal)


def beside_both(work, frame, goal):
    X, model = frame.drop(columns="y"), DecisionTreeClassifier(max_depth=8)
    ours = best_time(partial(cart, frame))
    yield faster(work, ours, PEER, peer_time(model, X, frame.y), goal)
    same = (rw.predict(cart(frame), X) == model.predict(X)).mean()
    yield Result("predictions the same", f"{same:.3%}", goal="99.5%", met=same >= 0.995)
    settings = {"objective": "binary", "max_depth": 8, "num_leaves": 256, "verbose": -1}
    peer = best_time(lambda: lightgbm.train(settings, lightgbm.Dataset(X, frame.y), 1), 3)
    yield faster("the same", ours, "one LightGBM tree", peer, 2)


def many_categories(values):
    """scikit-learn splits by subsets from version 1.10 on, and for at most 256 values."""
    frame = table(100_000, categories=[values])
    native = values <= 256 and "categorical_features" in DecisionTreeClassifier().get_params()

    def peer():
        X = frame.drop(columns="y")
        X["x0"] = OrdinalEncoder().fit_transform(X[["x0"]])
        options = {"categorical_features": [0]} if native else {}
        DecisionTreeClassifier(max_depth=8, **options).fit(X, frame.y)

    work = f"100,000 x 20, one category of {values:,} values"
    name = PEER + ("" if native else ", on ordinal codes")
    return faster(work, best_time(partial(cart, frame)), name, time_once(peer), 10)


def beside_weka(folder):
    frame, work = table(100_000, missing=0.1), "C4.5, 100,000 x 20, a tenth missing, no depth limit"
    ours = best_time(lambda: rw.learn(frame, "y", "c45"), 3)
    if not (WEKA.exists() and shutil.which("java")):
        return timed(f"{work} (Weka is not installed)", ours)
    header = [f"@attribute {name} {'{0,1}' if name == 'y' else 'numeric'}" for name in frame]
    rows = frame.to_csv(index=False, header=False, na_rep="?")
    (folder / "t.arff").write_text("\n".join(["@relation t", *header, "@data", rows]))
    command = ["java", "-Xmx8g", "-cp", WEKA, "weka.classifiers.trees.J48", "-no-cv", "-t"]
    printed = subprocess.check_output([*command, folder / "t.arff"], text=True)
    building = float(re.search(r"build model: ([\d.]+)", printed)[1])
    return faster(work, ours, "Weka's J48, building only", building, 10)


def other_interfaces(folder):
    for rows, goal in (1_000, 2), (100_000, 25):
        frame = table(rows)
        X = frame.drop(columns="y")
        ours = best_time(partial(TreeClassifier("cart", max_depth=8).fit, X, frame.y), 9)
        peer = peer_time(DecisionTreeClassifier(max_depth=8), X, frame.y)
        yield faster(f"TreeClassifier.fit, {rows:,} x 20", ours, PEER, peer, goal)
    imports = "import pandas as pd, sklearn.tree as t"
    peer = process_time("python", "-c", imports)
    for algorithm in "id3", "auto":
        ours = process_time("rulewood", "learn", JOBS, "--target", "工作", "--algorithm", algorithm)
        yield faster(f"`rulewood learn`, jobs, {algorithm}", ours, "importing the peers", peer, 2)
    path = folder / "t.csv"
    frame.round(6).to_csv(path, index=False)
    script = f"{imports}; d = pd.read_csv({str(path)!r}); y = d.pop('y');"
    peer = process_time(
        "python", "-c", f"{script} t.DecisionTreeClassifier(max_depth=8).fit(d, y)", repeats=1
    )
    ours = process_time(
        "rulewood", "learn", path, *["--target", "y", "--algorithm", "cart", "--max-depth", "8"]
    )
    yield faster("`rulewood learn`, a CSV of 100,000 x 20", ours, f"pandas and {PEER}", peer, 2)


def run():
    for rows, width in (100_000, 20), (1_000_000, 30):
        yield from beside_both(f"CART, {rows:,} x {width} floats", table(rows, width), 25)
    for rows in 100_000, 1_000_000:
        yield from beside_both(f"CART, {rows:,} x 20 whole numbers", table(rows, whole=True), 12)
    yield beside_sklearn("CART, 1,000 x 20", table(1_000), 2)
    yield beside_sklearn("100,000 x 20, to full depth", table(100_000), 10, depth=None)
    yield beside_sklearn("100,000 x 20, regression", table(100_000, classes=0), 10)
    yield beside_sklearn(
        "100,000 x 20, regression to full depth", table(100_000, classes=0), 10, None
    )
    yield beside_sklearn("100,000 x 20, 10 classes", table(100_000, classes=10), 10)
    yield beside_sklearn("100,000 x 20, a tenth missing", table(100_000, missing=0.1), 10)
    yield beside_sklearn("20,000 x 500", table(20_000, 500), 10)
    yield from map(many_categories, (200, 1_000))
    with tempfile.TemporaryDirectory() as folder:
        yield beside_weka(Path(folder))
        yield from other_interfaces(Path(folder))
