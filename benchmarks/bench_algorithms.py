"""Every algorithm and option, beside plain CART.

Plain CART grows a tree with as many leaves, within the same depth, on the same rows as floats.
"""

from functools import partial

import numpy as np
from harness import best_time, timed, within
from synthetic import table

import rulewood as rw

DEPTH = 8
CASES = {
    "CART, entropy": ({}, {"criterion": "entropy"}),
    "CART, regression": ({"classes": 0}, {}),
    "CART, two targets": ({}, {"target": ["y", "z"]}),
    "CART, row weights": ({}, {"weight": "w"}),
    "CART, 10 text columns of 8 values": ({"categories": [8] * 10}, {}),
    "CART, missing values by side": ({"missing": 0.1}, {}),
    "CART, missing values spread": ({"missing": 0.1}, {"missing": "spread"}),
    "CART, pessimistic pruning": ({}, {"prune": "pessimistic"}),
    "CART, reduced-error pruning": ({}, {"prune": "reduced-error"}),
    "CART, cross-validated pruning, for each of its 6 trees": ({}, {"prune": "cost-complexity"}),
    "ID3": ({}, {"algorithm": "id3"}),
    "C4.5": ({}, {"algorithm": "c45"}),
    "C4.5, whole numbers": ({"whole": True}, {"algorithm": "c45"}),
    "C4.5, missing values": ({"missing": 0.1}, {"algorithm": "c45"}),
}


def run():
    for rows in 1_000, 200_000:
        plain = partial(rw.learn, table(rows), "y", "cart", max_depth=DEPTH)
        for work, (shape, options) in CASES.items():
            frame = table(rows, **shape)
            if "weight" in options:
                frame["w"] = np.random.default_rng(1).uniform(0.5, 2, rows)
            if "target" in options:
                frame["z"] = (frame.x5 > frame.x0).astype(int)
            options = {"target": "y", "algorithm": "cart", "max_depth": DEPTH} | options
            learn = partial(rw.learn, frame, **options)
            grown = learn(prune="none")
            seconds = best_time(learn, 3) / (6 if options.get("prune") == "cost-complexity" else 1)
            base = best_time(partial(plain, max_leaves=len(rw.leaves(grown))), 3)
            yield within(f"{work}, {rows:,} x 20", seconds, "plain CART", base, 5)
        yield timed(f"gains, {rows:,} x 20", best_time(partial(rw.gains, frame, "y"), 3))
