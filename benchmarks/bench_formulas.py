"""Scorecards and other formulas, beside the same formula in Polars and in GoRules' zen-engine.

The data is synthetic. Polars is timed eagerly and by its streaming engine, and the faster counts.
It does plain float64 arithmetic, so it has none of the work of deciding as on paper.
"""

import json
import random
from functools import partial

import numpy as np
import polars as pl
import zen
from harness import best_time, faster

import rulewood as rw

ROWS, TERMS, CALLS = 1_000_000, 50, 1_000
quick = partial(best_time, budget=1.0)


def weighted_sum():
    """The same formula in our language, in Polars' and in zen's."""
    picker = random.Random(0)
    weights = {f"x{at}": picker.randrange(-200, 200) / 100 or 1.5 for at in range(TERMS)}
    text = " + ".join(f"{weight} * {name}" for name, weight in weights.items())
    return text, sum(weight * pl.col(name) for name, weight in weights.items()), text


def points_in_bands():
    picker, ours, polars, zens = random.Random(0), [], [], []
    for name in (f"x{at}" for at in range(TERMS)):
        (low, high), (a, b, c) = sorted(picker.sample(range(100), 2)), picker.sample(range(40), 3)
        ours.append(f"(if {name} < {low} then {a} else if {name} < {high} then {b} else {c})")
        polars.append(
            pl.when(pl.col(name) < low).then(a).when(pl.col(name) < high).then(b).otherwise(c)
        )
        zens.append(f"({name} < {low} ? {a} : {name} < {high} ? {b} : {c})")
    return " + ".join(ours), sum(polars), " + ".join(zens)


def zen_decision(expression):
    """A decision of one expression node, which is the least that zen-engine loads as a model."""
    content = {"expressions": [{"id": "score", "key": "score", "value": expression}]}
    nodes = [
        {"id": kind, "name": kind, "type": f"{kind}Node"}
        for kind in ("input", "expression", "output")
    ]
    nodes[1]["content"] = content
    ends = ("input", "expression"), ("expression", "output")
    edges = [{"id": source, "sourceId": source, "targetId": target} for source, target in ends]
    return zen.ZenEngine().create_decision(json.dumps({"nodes": nodes, "edges": edges}))


def per_call(work, rows):
    return quick(lambda: [work(row) for row in rows]) / len(rows)


def beside_polars(work, tree, expression, frame):
    assert np.allclose(rw.predict(tree, frame), frame.select(expression).to_series(), atol=0.011)
    streamed = partial(frame.lazy().select(expression).collect, engine="streaming")
    peer = min(quick(partial(frame.select, expression)), quick(streamed))
    return faster(work, quick(partial(rw.predict, tree, frame)), "Polars", peer, 2)


def scorecard(kind, formulas, frame):
    text, expression, zen_text = formulas
    tree, rows = rw.parse(f"target score: number\nalways {text}"), frame[:CALLS].to_dicts()
    yield beside_polars(f"predict, 1,000,000 rows, {kind}", tree, expression, frame)
    decision, bare = zen_decision(zen_text), zen.compile_expression(zen_text)
    assert np.isclose(decision.evaluate(rows[0])["result"]["score"], rw.predict_one(tree, rows[0]))
    ours = per_call(partial(rw.predict_one, tree), rows)
    yield faster("predict_one, the same", ours, "zen-engine", per_call(decision.evaluate, rows), 10)
    yield faster("the same", ours, "its compiled expression alone", per_call(bare.evaluate, rows))


def tax(frame):
    tree = rw.parse(
        "target tax: number\nlet taxable = max(x0 * 3000 - 60000 - x1 * 100, 0)\n"
        "if taxable <= 36000 then round(taxable * 0.03, 2)\n"
        "else if taxable <= 144000 then round(taxable * 0.1 - 2520, 2)\n"
        "else round(taxable * 0.2 - 16920, 2)"
    )
    taxable = (pl.col("x0") * 3000 - 60000 - pl.col("x1") * 100).clip(0)
    expression = (
        pl.when(taxable <= 36000)
        .then(taxable * 0.03)
        .when(taxable <= 144000)
        .then(taxable * 0.1 - 2520)
        .otherwise(taxable * 0.2 - 16920)
    )
    yield beside_polars(
        "predict, 1,000,000 rows, a tax in 3 bands", tree, expression.round(2), frame
    )


def run():
    rng = np.random.default_rng(0)
    frame = pl.DataFrame({f"x{at}": rng.integers(10_000, size=ROWS) / 100 for at in range(TERMS)})
    yield from scorecard("a weighted sum of 50 terms", weighted_sum(), frame)
    yield from scorecard("50 terms of points in 3 bands", points_in_bands(), frame)
    yield from tax(frame)
