"""Checking, simplifying, listing and comparing rules, on synthetic policies and trees."""

import random
import tempfile
from pathlib import Path

import numpy as np
from attrs import evolve
from harness import best_time, faster, process_time, timed, within

import rulewood as rw
from rulewood.cli.display.diff import as_text
from rulewood.reason.diff.comparison import Comparison

FEATURES = 20


def policy_text(rules, seed=0, narrow=True, named=True):
    """A chain of three-test rules. Narrow rules are nearly all alive; broad ones mostly dead."""
    rng = random.Random(seed)

    def test(feature):
        if not narrow:
            return f"f{feature} {rng.choice('<>')} {rng.randrange(100, 900)}"
        low = rng.randrange(900)
        return f"{low} <= f{feature} < {low + rng.randrange(20, 100)}"

    lines = ["target decision: {approve, refer, decline}"]
    lines += [f"feature f{at}: integer 0..1000{' required' * (at % 2)}" for at in range(FEATURES)]
    for at in range(rules):
        tests = " and ".join(map(test, rng.sample(range(FEATURES), 3)))
        outcome = rng.choice(["refer", "decline"]) + f" as R{at}" * named
        lines.append(f"{'else ' * bool(at)}if {tests} then {outcome}")
    return "\n".join([*lines, "else approve\n"])


def ratios_text(rules, seed=0):
    """Named rules on ratios with one denominator, which may be zero or missing, as may the rest."""
    rng = random.Random(seed)
    lines = ["target decision: {approve, refer, decline}", "feature income: number 0.."]
    lines += [f"feature cost{at}: number 0.." for at in range(rules)]
    lines += [f"let share{at} = cost{at} / income" for at in range(rules)]
    for at in range(rules):
        outcome = f"{rng.choice(['refer', 'decline'])} as R{at}"
        lines.append(
            f"{'else ' * bool(at)}if share{at} > {rng.randrange(5, 60) / 100} then {outcome}"
        )
    return "\n".join([*lines, "else approve\n"])


def learned(leaves, seed=0):
    """A CART tree of about this many leaves, grown on noisy labels."""
    rng = np.random.default_rng(seed)
    columns = rng.random((FEATURES, 7 * leaves))
    labels = columns[:4].sum(axis=0) + rng.normal(0, 0.6, 7 * leaves) > 2
    data = {f"x{at}": column for at, column in enumerate(columns)} | {"y": labels.astype(int)}
    return rw.learn(data, "y", algorithm="cart", max_leaves=leaves)


def with_one_subtree_cut(tree):
    """The tree with a leaf in place of one subtree, six levels down."""

    def cut(node, depth):
        if depth == 0:
            return rw.Leaf(1)
        larger = max(("then", "otherwise"), key=lambda side: len(rw.leaves(getattr(node, side))))
        return evolve(node, **{larger: cut(getattr(node, larger), depth - 1)})

    return evolve(tree, root=cut(tree.root, 6))


def cold(work, *trees):
    """The time of some work on trees about which nothing is cached yet."""
    return best_time(lambda: work(*map(evolve, trees)), repeats=3)


def policies():
    for rules, limit in (200, 1), (2000, 10):
        for narrow, named, kind in (
            (True, True, "named, live"),
            (True, False, "unnamed, live"),
            (False, False, "mostly dead"),
        ):
            tree = rw.parse(policy_text(rules, narrow=narrow, named=named))
            yield timed(f"`check`, {rules:,} three-test rules, {kind}", cold(rw.check, tree), limit)
    text = policy_text(200)
    tree, lines = rw.parse(text), text.splitlines()
    yield timed("`simplify`, 200 rules", cold(rw.simplify, tree))
    yield timed("`list_rules`, 200 rules", cold(rw.list_rules, tree))
    last = "else if f0 < 600 then refer else approve"
    edits = {
        "a rule added at the end": "\n".join([*lines[:-1], last]),
        "a rule removed in the middle": "\n".join(lines[:120] + lines[121:]),
        "a rule added on top": text.replace("\nif ", "\nif f1 < 50 then decline\nelse if ", 1),
    }
    for edit, changed in edits.items():
        yield timed(f"`diff`, 200 rules, {edit}", cold(rw.diff, tree, rw.parse(changed)), 1)


def formulas():
    tree = rw.parse(ratios_text(30))
    yield timed("`check`, 30 named rules over ratios with one denominator", cold(rw.check, tree), 2)
    text = (Path(__file__).parents[1] / "examples" / "income-tax.rules").read_text()
    old, new = rw.parse(text), rw.parse(text.replace("allowance = 60000", "allowance = 72000"))
    yield timed("`check`, the income tax", cold(rw.check, old))
    yield timed("`diff`, the income tax with another allowance", cold(rw.diff, old, new))


def learned_trees():
    per_leaf = {}
    for size in 1_000, 10_000, 100_000:
        grown = learned(size)
        texts = rw.to_text(grown), rw.to_text(with_one_subtree_cut(grown))
        parsing = best_time(lambda texts=texts: rw.parse(texts[0]), repeats=2)
        old, new = map(rw.parse, texts)
        leaves, limit = len(rw.leaves(old)), 3 if size == 10_000 else None
        times = {"check": cold(rw.check, old), "diff": cold(rw.diff, old, new)}
        about = f"learned tree of {leaves:,} leaves"
        yield within(f"`check`, {about}", times["check"], "parsing", parsing, limit)
        yield within(f"`diff`, {about}", times["diff"], "parsing both", 2 * parsing, limit)
        for name, seconds in times.items():
            smallest = per_leaf.setdefault(name, seconds / leaves)
            if size == 100_000:
                yield within(
                    f"`{name}` per leaf, {about}", seconds / leaves, "at 1,000", smallest, 2
                )
        if size == 10_000:
            yield within(f"`simplify`, {about}", cold(rw.simplify, old), "parsing", parsing)
            yield within(f"`list_rules`, {about}", cold(rw.list_rules, old), "parsing", parsing)
            report = cold(
                lambda a, b: as_text(Comparison(a, b, abridge=True)), old, learned(size, seed=1)
            )
            yield timed(f"`diff` report, {about} and an unrelated one", report)


def processes():
    peer = process_time("python", "-c", "import sklearn.tree, pandas")
    with tempfile.TemporaryDirectory() as folder:
        old, new = Path(folder, "old.rules"), Path(folder, "new.rules")
        old.write_text(policy_text(30))
        new.write_text(
            policy_text(30).replace("else approve", "else if f0 < 9 then refer else approve")
        )
        for words, goal in (
            (("check", old), 4),
            (("diff", old, new), 4),
            (("simplify", old), None),
            (("list", old), None),
        ):
            work, seconds = f"`rulewood {words[0]}`, 30 rules", process_time("rulewood", *words)
            yield faster(work, seconds, "importing scikit-learn and pandas", peer, goal)


def run():
    yield from policies()
    yield from formulas()
    yield from learned_trees()
    yield from processes()
