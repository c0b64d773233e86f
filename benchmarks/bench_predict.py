"""Predicting, explaining, scoring and recounting.

The data is synthetic. Trees are fitted by scikit-learn and imported, so both sides walk the same
tree, and every batch time includes the conversion from the data frame. ONNX Runtime takes only a
row-major array, so it always gets that, ready made, and is asked for the labels alone. Polars at
its best is the faster of `select` and its streaming engine.
"""

import random
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import polars as pl
from harness import best_time, faster, process_time, time_once, timed, within
from skl2onnx import to_onnx
from sklearn.compose import make_column_transformer
from sklearn.metrics import classification_report
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import rulewood as rw
from rulewood.sklearn import TreeClassifier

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


def onnx_time(model, array):
    graph = to_onnx(model, array[:1], options={"zipmap": False})
    graph.graph.output.pop()  # the shares, whose type skl2onnx gets wrong for float64
    session = onnxruntime.InferenceSession(
        graph.SerializeToString(), providers=["CPUExecutionProvider"]
    )
    return quick(lambda: session.run(["label"], {"X": array}))


def beside_onnx(frame, labels):
    for dtype in "float32", "float64":
        rows = np.ascontiguousarray(frame, dtype)
        columns = np.asfortranarray(rows)
        model = DecisionTreeClassifier(max_depth=8).fit(rows[:FITTED], labels[:FITTED])
        tree = rw.from_sklearn(model, feature_names=NAMES)
        peer = "ONNX Runtime", onnx_time(model, rows)
        for form, data in {
            "NumPy by rows": rows,
            "NumPy by columns": columns,
            "pandas": pd.DataFrame(columns, columns=NAMES),
            "Polars": pl.DataFrame(dict(zip(NAMES, columns.T, strict=True))),
        }.items():
            ours = quick(partial(rw.predict, tree, data, columns=NAMES))
            yield faster(f"predict, 1,000,000 x 20 {dtype}, depth 8, {form}", ours, *peer, 4)
        for form, data in ("NumPy", rows), ("pandas", pd.DataFrame(columns, columns=NAMES)):
            estimator = TreeClassifier(algorithm="cart", max_depth=8).fit(
                data[:FITTED], labels[:FITTED]
            )
            ours = quick(partial(estimator.predict, data))
            yield faster(f"our estimator, its own tree of depth 8, {dtype}, {form}", ours, *peer, 4)
        model = DecisionTreeClassifier().fit(rows[:FITTED], labels[:FITTED])
        tree = rw.from_sklearn(model, feature_names=NAMES)
        ours = quick(partial(rw.predict, tree, rows, columns=NAMES))
        work = f"predict, {dtype}, NumPy by rows, {model.get_n_leaves():,} leaves"
        yield faster(work, ours, "ONNX Runtime", onnx_time(model, rows), 4)


def batches(frame, numbers, labels):
    tree, model = fitted(DecisionTreeClassifier(max_depth=8), frame, labels)
    yield beside_sklearn(
        "predict, 1,000,000 x 20 floats, depth 8, text labels, pandas", tree, model, frame, 4
    )
    yield beside_sklearn("the same, 1,000 rows", tree, model, frame[:1000])
    peer = quick(lambda: model.predict_proba(frame))
    ours = quick(lambda: rw.predict_proba(tree, frame))
    yield faster("predict_proba, 1,000,000 rows", ours, "scikit-learn", peer)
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


def policy_rules(size):
    picker = random.Random(0)
    return [
        (
            picker.randrange(18, 80),
            picker.randrange(1, 40) / 10,
            picker.choice(["fixed", "temp"]),
            picker.choice(["refer", "decline"]),
        )
        for _ in range(size)
    ]


def policy_expression(size):
    """The policy as one would write it in Polars."""
    expression, burden = pl, pl.col("amount") / pl.col("income")
    for age, limit, job, decision in policy_rules(size):
        test = (pl.col("age") == age) & (burden > limit) & (pl.col("job") != job)
        expression = expression.when(test).then(pl.lit(decision))
    return expression.otherwise(pl.lit("approve"))


def policy_text(size):
    head = (
        "target decision: {approve, refer, decline}\nfeature age: integer 0..120 required\n"
        "feature income: number\nfeature amount: number 0..\nfeature job: {fixed, temp, none}\n"
        "let burden = amount / income\n"
    )
    rules = [
        f"if age == {age} and burden > {limit} and job != {job} then {decision} as R{at}\nelse "
        for at, (age, limit, job, decision) in enumerate(policy_rules(size))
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
        expression = policy_expression(size)
        assert rw.predict(tree, frame).tolist() == frame.select(expression).to_series().to_list()
        eager = quick(partial(frame.select, expression))
        streamed = quick(partial(frame.lazy().select(expression).collect, engine="streaming"))
        ours = quick(partial(rw.predict, tree, frame))
        work = f"predict, 1,000,000 rows, a policy of {size} rules"
        yield faster(work, ours, "Polars at its best", min(eager, streamed), 3)
        yield faster("the same", ours, "Polars' `select`", eager, 3)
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


def first_calls(frame):
    """Each tree is new, so its program has to be written. The kernels are loaded already."""
    model = DecisionTreeClassifier(max_leaf_nodes=3000).fit(frame[NAMES], frame.y)
    text, rows = str(rw.from_sklearn(model)), frame[:1000]
    for work in rw.predict, partial(rw.recount, target="y"):
        seconds = min(time_once(partial(work, rw.parse(text), rows)) for _ in range(3))
        name = "predict" if work is rw.predict else "recount"
        yield timed(f"the first {name} of a tree of 3,000 leaves, 1,000 rows", seconds)


def run():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(ROWS, len(NAMES))), columns=NAMES)
    numbers = frame.sum(axis=1).to_numpy() + rng.normal(size=ROWS)
    labels = np.array(["no", "yes"], object)[(numbers > 0).astype(int)]
    yield from beside_onnx(frame, (numbers > 0).astype(int))
    yield from batches(frame, numbers, labels)
    yield from single_rows(frame, labels)
    yield from text_columns(rng)
    yield from policies(rng)
    yield from chains(frame)
    yield from first_calls(frame.assign(y=labels)[:FITTED])
