"""The promises of `update` and of hole filling, on random trees that use the whole language."""

import random
from collections import Counter

import obvious
import pytest
from attrs import evolve
from random_trees import random_rows, random_tree

import rulewood as rw
from rulewood.tree.schema import schema_of
from rulewood.tree.source import Comments
from rulewood.tree.walks import rewrite, with_leaves

SEEDS = range(30)


def commented(tree):
    numbers = iter(range(10**6))
    root = rewrite(tree.root, lambda it: evolve(it, comments=Comments((f"# {next(numbers)}",))))
    return rw.parse(str(evolve(tree, root=root)))


def comments(tree):
    return sorted(line.rpartition("#")[2] for line in str(tree).splitlines() if "#" in line)


def case(seed):
    """A tree, and rows whose outcomes follow a relative of it, with a little noise."""
    tree, rng = commented(random_tree(seed, regression=seed % 4 == 0)), random.Random(seed)
    targets, rows = schema_of(tree).targets, random_rows(tree, seed, 240)

    def drawn():
        return [rng.choice(it.classes or (-1.5, 0.5, 2, 3.25, 100)) for it in targets]

    ends = [rw.Leaf(drawn()) if rng.random() < 0.3 else it for it in rw.leaves(tree)]
    truth, special = evolve(tree, root=with_leaves(tree.root, ends)), drawn()
    odd = rng.sample(sorted(rows[0].items(), key=str), min(1, len(rows[0])))
    for row in rows:
        values = special if odd and odd[0] in row.items() else obvious.leaf_for(truth, row).values
        values = drawn() if rng.random() < 0.05 else values
        row |= {it.name: value for it, value in zip(targets, values, strict=True)}
    return tree, rows, [it.name for it in targets]


def faults(tree):
    return Counter(
        it.code for it in rw.check(tree) if it.severity == "error" or it.code == "unknown-value"
    )


def dead_branches(tree):
    return sum(it.code == "dead-branch" for it in rw.check(tree))


def errors(tree, rows, names):
    pairs = [
        pair
        for row in rows
        for pair in zip(obvious.leaf_for(tree, row).values, map(row.get, names), strict=True)
    ]
    if schema_of(tree).targets[0].classes is None:
        return sum((decided - true) ** 2 for decided, true in pairs)
    return sum(decided != true for decided, true in pairs)


@pytest.mark.parametrize("seed", SEEDS)
def test_update_keeps_its_promises(seed):
    tree, rows, names = case(seed)
    notes = []
    new = rw.update(tree, rows, target=names, on_note=notes.append)

    assert rw.parse(str(new)) == new
    assert comments(new) == comments(tree)
    assert not faults(new) - faults(tree)
    assert dead_branches(new) <= dead_branches(tree)
    if not any(it.code == "edit" for it in notes):
        assert rw.to_text(new, counts=False) == rw.to_text(tree, counts=False)
    elif len(names) == 1:
        assert errors(new, rows, names) < errors(tree, rows, names)
    for row in random_rows(tree, seed + 1, 300):
        before, after = obvious.leaf_for(tree, row), obvious.leaf_for(new, row)
        assert before.name == after.name
        assert before.name is None or before.value == after.value

    random.Random(seed).shuffle(rows)
    assert str(rw.update(tree, rows, target=names, on_note=notes.append)) == str(new)
    again = rw.update(rw.parse(str(new)), rows, target=names, on_note=notes.append)
    assert str(again) == str(new)


@pytest.mark.parametrize("seed", SEEDS)
def test_filling_leaves_the_rest_as_written(seed):
    tree, rows, names = case(seed)
    rng, ends = random.Random(seed), list(rw.leaves(tree))
    for at in rng.sample(range(len(ends)), (len(ends) + 1) // 2):
        ends[at] = rw.Hole(comments=ends[at].comments)
    start = evolve(tree, root=with_leaves(tree.root, ends))
    algorithm = "cart" if seed % 4 == 0 else rng.choice(["auto", "id3", "c45", "cart"])
    new = rw.learn(rows, names, algorithm, start=start, on_note=lambda _: None)

    assert rw.parse(str(new)) == new
    assert comments(new) == comments(tree)
    assert set(faults(new)) <= {"hole", "assert-failed", *faults(tree)}
    assert dead_branches(new) <= dead_branches(tree)
    assert not any(isinstance(obvious.leaf_for(new, row), rw.Hole) for row in rows)
    for row in random_rows(tree, seed + 1, 200):
        if isinstance(fixed := obvious.leaf_for(start, row), rw.Leaf):
            assert obvious.leaf_for(new, row) == fixed
