"""Parsing, printing and formatting rules, on synthetic trees."""

import random
import tempfile
from pathlib import Path

from attrs import evolve
from harness import best_time, faster, process_time, timed, within
from lark import Lark

import rulewood as rw
from rulewood.text.grammar import grammar_text
from rulewood.text.mistakes import mistakes

LINEAR = 2  # how much more each leaf may cost in a tree a hundred times as large


def learned(leaves):
    """A balanced tree with counts, as a learner prints it."""
    rng = random.Random(0)
    nodes = [
        rw.Leaf(rng.choice("NY"), {"N": rng.randint(1, 50), "Y": rng.randint(1, 50)})
        for _ in range(leaves)
    ]
    for position in range(0, 2 * leaves - 2, 2):
        test = rw.col(f"x{rng.randrange(20)}") <= round(rng.random(), 4)
        nodes.append(rw.If(test, nodes[position], nodes[position + 1]))
    features = [rw.Feature(f"x{number}", rw.Range()) for number in range(20)]
    return rw.to_text(rw.Tree(nodes[-1], [rw.Target("y", ["N", "Y"]), *features]))


def policy(rules):
    """A chain of named rules with comments, as a person writes it."""
    lines = [
        f"if 年龄 < {n % 80} and 收入 > {n} and 职业 in {{甲, 乙}} then 拒绝 as R{n}  # 第{n}条"
        for n in range(rules)
    ]
    return "\nelse ".join([*lines, "通过\n"])


def times(text):
    tree = rw.parse(text)
    works = {
        "parse": lambda: rw.parse(text),
        "print": lambda: rw.to_text(evolve(tree)),  # a copy, which has cached nothing
        "find mistakes": lambda: mistakes(evolve(tree)),
    }
    return {
        name: best_time(work, repeats=5 if len(text) < 10**6 else 1) for name, work in works.items()
    }


def run():
    for make in learned, policy:
        small, large = times(make(300)), times(make(30_000))
        for name, seconds in large.items():
            work = f"{name}, {make.__name__}, 30,000 leaves"
            yield within(work, seconds, "100 x 300 leaves", 100 * small[name], LINEAR)

    text = learned(10_000)
    tree, stock = rw.parse(text), Lark(grammar_text(), parser="lalr")
    ours, theirs = best_time(lambda: rw.parse(text)), best_time(lambda: stock.parse(text), 1)
    yield faster("parse, 10,000 leaves", ours, "Lark alone, to its own tree", theirs)

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "a.rules")
        yield timed("save and verify, 10,000 leaves", best_time(lambda: rw.save(tree, path)))
        path.write_text(policy(30), encoding="utf-8")
        ours = process_time("rulewood", "fmt", "--check", path)
        theirs = process_time("python", "-c", "import sklearn.tree, pandas", repeats=3)
        work = "`rulewood fmt`, 30 rules, whole process"
        yield faster(work, ours, "importing scikit-learn's trees and pandas", theirs, goal=4)
