"""Checking, simplifying, listing and comparing rules, on synthetic policies and trees."""

import random
import re
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from attrs import evolve
from harness import faster, process_time, time_once, timed, within

import rulewood as rw
from rulewood.cli.display.diff import as_text
from rulewood.reason.diff.comparison import Comparison
from rulewood.tree.walks import with_leaves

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


def chain(tests, declarations=(), named=False):
    """A rule for each test, under some declarations."""
    rng = random.Random(0)
    rules = [
        f"if {test} then {rng.choice(['refer', 'decline'])}" + f" as R{at}" * named
        for at, test in enumerate(tests)
    ]
    head = ["target decision: {approve, refer, decline}", *declarations]
    return "\n".join([*head, "\nelse ".join([*rules, "approve\n"])])


def compound_tests(rules):
    return re.findall("if (.*) then", policy_text(rules))


def with_asserts(tests):
    return chain(tests, [f"assert {test} implies decision != approve" for test in tests])


def with_one_ratio(rules):
    return policy_text(rules).replace(
        "\nif ", "\nlet ratio = f0 / f1\nif ratio > 9 then refer\nelse if ", 1
    )


def with_named_conditions(rules):
    lets = [f"let c{at} = {test}" for at, test in enumerate(compound_tests(rules))]
    return chain([f"c{at}" for at in range(rules)], lets)


SHAPES = {
    "bands": lambda rules: chain(f"{10 * at} <= x < {10 * at + 10}" for at in range(rules)),
    "single values": lambda rules: chain(f"x == {7 * at}" for at in range(rules)),
    "categories and a limit": lambda rules: chain(
        f"job in {{v{at}, w{at}}} and x > {at % 50}" for at in range(rules)
    ),
    "a feature for each named rule": lambda rules: chain(
        (f"x{at} > {at}" for at in range(rules)), named=True
    ),
    "three tests": policy_text,
    "three tests, and one ratio": with_one_ratio,
    "named conditions": with_named_conditions,
    "ratios": ratios_text,
    "bands, each with an assert": lambda rules: with_asserts(
        [f"{10 * at} <= x < {10 * at + 10}" for at in range(rules)]
    ),
    "three tests, each with an assert": lambda rules: with_asserts(compound_tests(rules)),
}


def growth(work, small, shapes, run=None):
    """One run at a size and one at ten times that, for each shape."""
    for shape in shapes:
        times = []
        for rules in 3, small, 10 * small:  # the first run imports what is needed
            tree = rw.parse(SHAPES[shape](rules))
            with warnings.catch_warnings(action="ignore"):
                times.append(time_once(partial(run or getattr(rw, work), tree)))
        yield within(
            f"`{work}`, {10 * small:,} rules: {shape}", times[2], f"{small} rules", times[1]
        )


def with_middle_rule_changed(tree, share=0.5):
    leaves = list(rw.leaves(tree))
    leaves[int(share * len(leaves))] = rw.Leaf("approve")
    return evolve(tree, root=with_leaves(tree.root, leaves))


def long_chains():
    chains = "single values", "categories and a limit", "three tests", "named conditions"
    yield from growth("check", 100, SHAPES)
    yield from growth("simplify", 100, [*chains, "ratios"])
    yield from growth("list_rules", 100, chains)
    yield from growth("diff", 100, chains, lambda it: rw.diff(it, with_middle_rule_changed(it)))
    yield from growth("cases", 20, ["bands", "three tests"])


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


def best_or_only(work):
    """The best of three runs, or one run of work that takes over a second."""
    first = time_once(work)
    return first if first > 1 else min(first, time_once(work), time_once(work))


def cold(work, *trees):
    """The time of some work on trees about which nothing is cached yet, not even their text."""
    with warnings.catch_warnings(action="ignore"):
        return best_or_only(lambda: work(*map(evolve, trees)))


def policies():
    for rules, limit in (200, 1), (2000, 10):
        for narrow, named, kind in (
            (True, True, "named, live"),
            (True, False, "unnamed, live"),
            (False, False, "mostly dead"),
        ):
            tree = rw.parse(policy_text(rules, narrow=narrow, named=named))
            yield timed(f"`check`, {rules:,} three-test rules, {kind}", cold(rw.check, tree), limit)
    tree = rw.parse(with_one_ratio(200))
    yield timed("`check`, 200 three-test rules, named, and one ratio", cold(rw.check, tree))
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
        parsing = best_or_only(partial(rw.parse, texts[0]))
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
    yield from long_chains()
    yield from formulas()
    yield from learned_trees()
    yield from processes()
