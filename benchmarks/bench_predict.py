"""Predicting, explaining, scoring and recounting.

The data is synthetic. Trees are fitted by scikit-learn and imported, so both sides walk the same
tree, and every batch time includes the conversion from the data frame.
"""

import random
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from harness import best_time, faster, process_time, timed, within
from sklearn.compose import make_column_transformer
from sklearn.metrics import classification_report
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import rulewood as rw

ROWS, FITTED, CALLS = 1_000_000, 40_000, 2_000
NAMES = [f"x{number}" for number in range(20)]
quick = partial(best_time, budget=1.0)


def per_call(work, rows):
    def each():
        for row in rows:
            work(row)

    return quick(each) / len(rows)


def beside_sklearn(work, tree, model, data, goal=None):
    ours = quick(lambda: rw.predict(tree, data))
    return faster(work, ours, "scikit-learn", quick(lambda: model.predict(data)), goal)


def fitted(model, frame, labels):
    model.fit(frame[:FITTED], labels[:FITTED])
    return rw.from_sklearn(model), model


def batches(frame, numbers, labels):
    tree, model = fitted(DecisionTreeClassifier(max_depth=8), frame, labels)
    yield beside_sklearn("predict, 1,000,000 x 20 floats, depth 8, pandas", tree, model, frame, 4)
    yield beside_sklearn("the same, Polars", tree, model, pl.from_pandas(frame), 4)
    yield beside_sklearn("the same, float32", tree, model, frame.astype(np.float32), 4)
    yield beside_sklearn("the same, 1,000 rows", tree, model, frame[:1000])
    peer = quick(lambda: model.predict_proba(frame))
    ours = quick(lambda: rw.predict_proba(tree, frame))
    yield faster("predict_proba, 1,000,000 rows", ours, "scikit-learn", peer)
    deep = fitted(DecisionTreeClassifier(), frame, labels)
    yield beside_sklearn(f"predict, {len(rw.leaves(deep[0])):,} leaves", *deep, frame, 4)
    regressor = fitted(DecisionTreeRegressor(max_depth=8), frame, numbers)
    yield beside_sklearn("predict, regression", *regressor, frame, 4)
    whole = (frame * 30).astype(np.int64)
    on_whole = fitted(DecisionTreeClassifier(max_depth=8), whole, labels == "yes")
    yield beside_sklearn("predict, whole numbers", *on_whole, whole, 4)

    known = frame.assign(y=labels)
    ours = quick(lambda: rw.score(tree, known, target="y"))
    peer = quick(lambda: classification_report(labels[:100_000], model.predict(frame[:100_000])))
    yield timed("score, 1,000,000 rows", ours)
    ours = quick(lambda: rw.score(tree, known[:100_000], target="y"))
    yield faster("score, 100,000 rows", ours, "scikit-learn's report", peer)
    yield timed("recount, 1,000,000 rows", quick(lambda: rw.recount(tree, known, target="y")))
    gappy = known.mask(np.random.default_rng(1).random(known.shape) < [0.1] * 20 + [0])
    plain = quick(lambda: rw.predict(tree, gappy))
    blended = quick(lambda: rw.predict(tree, gappy, missing="blend"))
    yield within("predict with blend, a tenth of the cells missing", blended, "by the rules", plain)
    spread = quick(lambda: rw.recount(tree, gappy, target="y", missing="blend"))
    yield timed("recount with blend, the same rows", spread)


def single_rows(frame, labels):
    values = frame.to_numpy()
    tree = fitted(DecisionTreeClassifier(max_depth=8), frame, labels)[0]
    model = DecisionTreeClassifier(max_depth=8).fit(values[:FITTED], labels[:FITTED])
    rows = frame[:CALLS].to_dict("records")
    peer = per_call(model.predict, [values[at : at + 1].copy() for at in range(CALLS)])
    ours = per_call(partial(rw.predict_one, tree), rows)
    yield faster("predict_one, 20 floats, depth 8", ours, "scikit-learn, a NumPy row", peer, 20)
    scalars = [dict(zip(NAMES, row, strict=True)) for row in values[:CALLS]]
    ours = per_call(partial(rw.predict_one, tree), scalars)
    yield faster("the same, NumPy scalars", ours, "scikit-learn, a NumPy row", peer, 20)
    yield timed("explain, one row", per_call(partial(rw.explain, tree), rows[:200]))


def text_columns(rng):
    words = np.array([f"word {number}" for number in range(30)], object)
    codes = rng.integers(30, size=(ROWS, 4))
    frame = pd.DataFrame({name: words[codes[:, at]] for at, name in enumerate("abcd")})
    labels = (codes % 3).sum(axis=1) > 4
    encoder = make_column_transformer((OrdinalEncoder(), list("abcd")))
    model = make_pipeline(encoder, DecisionTreeClassifier(max_depth=8))
    model.fit(frame[:FITTED], labels[:FITTED])
    picker = random.Random(0)

    def grown(depth):
        if not depth:
            return picker.choice(["no", "yes"])
        test = rw.col(picker.choice("abcd")).is_in(picker.sample(list(words), 15))
        return rw.If(test, grown(depth - 1), grown(depth - 1))

    tree = rw.Tree(grown(8))
    yield beside_sklearn("predict, 1,000,000 x 4 text columns, depth 8", tree, model, frame, 4)
    yield beside_sklearn("the same, categorical", tree, model, frame.astype("category"), 4)


def policy_text(size):
    picker = random.Random(0)
    head = (
        "target decision: {approve, refer, decline}\nfeature age: integer 0..120 required\n"
        "feature income: number\nfeature amount: number 0..\nfeature job: {fixed, temp, none}\n"
        "let burden = amount / income\n"
    )
    rules = [
        f"if age == {picker.randrange(18, 80)} and burden > {picker.randrange(1, 40) / 10} and "
        f"job != {picker.choice(['fixed', 'temp'])} then {picker.choice(['refer', 'decline'])} "
        f"as R{number}\nelse "
        for number in range(size)
    ]
    return head + "".join(rules) + "approve\n"


def policies(rng):
    frame = pl.DataFrame(
        {
            "age": rng.integers(18, 80, ROWS),
            "income": rng.lognormal(8, 0.5, ROWS),
            "amount": rng.lognormal(8, 0.8, ROWS),
            "job": rng.choice(["fixed", "temp", "none"], ROWS),
        }
    )
    for size in 10, 200:
        tree = rw.parse(policy_text(size))
        expression = rw.to_polars(tree)
        ours, peer = (
            quick(partial(rw.predict, tree, frame)),
            quick(partial(frame.select, expression)),
        )
        yield faster(f"predict, 1,000,000 rows, a policy of {size} rules", ours, "Polars", peer)
        ours = per_call(partial(rw.predict_one, tree), frame[:CALLS].to_dicts())
        yield timed("predict_one, the same policy", ours)
    with tempfile.TemporaryDirectory() as folder:
        rules, data = Path(folder, "policy.rules"), Path(folder, "rows.csv")
        rules.write_text(policy_text(30), encoding="utf-8")
        frame[:1000].with_columns(decision=pl.lit("approve")).write_csv(data)
        row = "age=30", "income=2400", "amount=9000", "job=temp"
        yield timed(
            "`rulewood explain`, whole process", process_time("rulewood", "explain", rules, *row)
        )
        for command in "score", "recount":
            seconds = process_time("rulewood", command, rules, data)
            yield timed(f"`rulewood {command}`, 1,000 rows, whole process", seconds)


def chains(frame):
    node = rw.Leaf("last")
    for level in range(5000):
        node = rw.If(rw.col("x0") < 3 - level / 1000, f"level {level % 7}", node)
    tree = rw.Tree(node)
    for rows in 1000, 100_000:
        seconds = quick(partial(rw.predict, tree, frame[:rows]))
        yield timed(f"predict, {rows:,} rows, a chain of 5,000 levels", seconds)


def run():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(ROWS, len(NAMES))), columns=NAMES)
    numbers = frame.sum(axis=1).to_numpy() + rng.normal(size=ROWS)
    labels = np.array(["no", "yes"], object)[(numbers > 0).astype(int)]
    yield from batches(frame, numbers, labels)
    yield from single_rows(frame, labels)
    yield from text_columns(rng)
    yield from policies(rng)
    yield from chains(frame)
