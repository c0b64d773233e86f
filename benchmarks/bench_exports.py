"""Exports, pictures and imports.

The trees are scikit-learn's, fitted to synthetic data, so that its exports can stand beside ours.
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from harness import best_time, faster, process_time, timed, within
from sklearn.tree import DecisionTreeClassifier, export_graphviz, export_text

import rulewood as rw
from rulewood.convert.export import FORMATS
from rulewood.convert.pictures.terminal import terminal_lines

NAMES = [f"x{at}" for at in range(20)]


def fitted(leaves):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(8 * leaves + 100, len(NAMES)))
    y = x[:, 0] + x[:, 1] + 3 * rng.normal(size=len(x)) > 0
    model = DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=0).fit(x, y)
    assert model.get_n_leaves() == leaves
    return model


def first_time(work, tree):
    """The time on a tree that has nothing worked out yet."""
    return best_time(lambda: work(rw.Tree(tree.root, tree.declarations)), repeats=3, budget=1.0)


def exports(leaves):
    model = fitted(leaves)
    tree, size = rw.from_sklearn(model, NAMES), f"{leaves:,} leaves"
    text = best_time(lambda: export_text(model, max_depth=10**6), repeats=3, budget=1.0)
    yield timed(f"from_sklearn, {size}", best_time(lambda: rw.from_sklearn(model), budget=1.0))
    yield faster(
        f"to_text, {size}", first_time(rw.to_text, tree), "scikit-learn's export_text", text
    )
    for to in FORMATS:
        seconds = first_time(partial(rw.export, to=to), tree)
        if to in ("sql", "python"):
            yield faster(f"{to}, {size}", seconds, "scikit-learn's export_text", text)
        else:
            folded = leaves > 100 and to in ("mermaid", "dot", "svg", "png")
            yield timed(f"{to}, {size}{', folded' * folded}", seconds)
    peer = best_time(lambda: export_graphviz(model, filled=True), repeats=3, budget=1.0)
    whole = first_time(partial(rw.export, to="dot", depth=10**6), tree)
    yield faster(f"dot, all {size}", whole, "scikit-learn's export_graphviz", peer)
    yield timed(f"to_polars, {size}", first_time(rw.to_polars, tree))
    yield timed(f"show, {size}", first_time(partial(terminal_lines, coloured=True), tree))
    document = rw.export(tree, "json")
    yield timed(f"from_json, {size}", best_time(lambda: rw.from_json(document), budget=1.0))


def nested(leaves):
    if leaves == 1:
        return "Y"
    return {f"f{leaves}": {0: nested(leaves // 2), 1: nested(leaves - leaves // 2)}}


def growth():
    small, large = (rw.from_dict(nested(leaves)) for leaves in (10_000, 100_000))
    yield timed("from_dict, 10,000 leaves", best_time(lambda: rw.from_dict(nested(10_000)), 1))
    yield timed("to_dict, 10,000 leaves", first_time(rw.to_dict, small))
    for to in "sql", "python", "json":
        seconds, base = (first_time(partial(rw.export, to=to), tree) for tree in (large, small))
        yield within(f"{to}, 100,000 leaves", seconds, "10,000", base, 15)


def running():
    model = fitted(30)
    tree, rows = rw.from_sklearn(model, NAMES), np.random.default_rng(1).normal(size=(10**6, 20))
    frame, expression = pl.DataFrame(rows, NAMES), rw.to_polars(tree)
    ours, peer = best_time(lambda: frame.select(expression)), best_time(lambda: model.predict(rows))
    yield faster("Polars expression, 30 leaves, 1,000,000 rows", ours, "scikit-learn", peer)
    exec(rw.export(tree, "python"), module := {})
    row = frame.row(0, named=True)
    ours = best_time(lambda: [module["decide"](row) for _ in range(1000)]) / 1000
    peer = best_time(lambda: [model.predict(rows[:1]) for _ in range(1000)]) / 1000
    yield faster("exported decide(row), 30 leaves", ours, "scikit-learn", peer)
    with tempfile.TemporaryDirectory() as folder:
        rw.save(tree, path := Path(folder, "tree.rules"))
        yield timed("`rulewood show`, whole process", process_time("rulewood", "show", path))
        seconds = process_time("rulewood", "export", path, "--to", "sql")
        yield timed("`rulewood export --to sql`, whole process", seconds)


def run():
    yield from exports(10)
    yield from exports(10_000)
    yield from growth()
    yield from running()
