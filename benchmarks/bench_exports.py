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
            yield faster(f"{to}, {size}", seconds, "scikit-learn's export_text", text, 2)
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


def chained(lets):
    lines = [f"let x{n + 1} = x{n} * 1.01 + max(b, {n})" for n in range(lets)]
    return "\n".join(["target t: number", "let x0 = a - b", *lines, f"always x{lets}"])


def compound(rules):
    lines = [f"if a < {n % 80} and b > {n} and a + 1 > b then no as R{n}" for n in range(rules)]
    return "\nelse ".join([*lines, "yes"])


def points(decisions):
    lines = ["target t: number", "let s0 = a"]
    for n in range(decisions):
        lines += [f"let p{n} =", f"  if a > {n} then 2", f"  else if b > {n} then 1", "  else 0"]
        lines.append(f"let s{n + 1} = s{n} + p{n}")
    return "\n".join([*lines, f"always s{decisions}"])


def written_growth():
    """Policies as people write them, at ten times the size."""
    frame = pl.DataFrame({"a": np.arange(1000.0), "b": np.arange(1000.0)[::-1]})
    works = {to: partial(rw.export, to=to) for to in ("sql", "python", "html")}
    works["to_polars, and 1,000 rows"] = lambda tree: frame.select(rw.to_polars(tree))
    shapes = (chained, 30, "chained lets"), (compound, 300, "rules"), (points, 30, "sub-decisions")
    for make, size, what in shapes:
        small, large = rw.parse(make(size)), rw.parse(make(10 * size))
        for name, work in works.items():
            seconds, base = first_time(work, large), first_time(work, small)
            yield within(f"{name}, {10 * size:,} {what}", seconds, f"{size:,}", base, 15)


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
    yield from written_growth()
    yield from running()
