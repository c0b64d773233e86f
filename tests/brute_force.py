"""Every input that matters to some small trees, and random edits of such trees."""

import random
from itertools import product

import obvious
from attrs import evolve
from random_trees import FEATURES, edge_values, random_condition, random_tree

import rulewood as rw
from rulewood.tree.nodes import children, walk
from rulewood.tree.schema import schema_of
from rulewood.tree.walks import rewrite


def small_tree(seed, **options):
    """A random tree on one or two features, so that its inputs can all be tried."""
    rng = random.Random(f"small {seed}")
    features = rng.sample(list(FEATURES), rng.choice([1, 2, 2]))
    return random_tree(seed, **{"features": features, "depth": 3, "lets": False, **options})


def every_row(*trees):
    """A row from each cell of the grid that the trees' literals draw, with missing values."""
    inputs = {}
    for tree in trees:
        for name, given in schema_of(tree).inputs.items():
            other = inputs.get(name, given)
            listed = tuple(dict.fromkeys(other.listed + given.listed))
            inputs[name] = evolve(given, kind=given.kind or other.kind, listed=listed)
    pools = [list(dict.fromkeys(edge_values(given))) for given in inputs.values()]
    return [dict(zip(inputs, values, strict=True)) for values in product(*pools)]


def outcome(leaf):
    """A leaf's decision and name, in a form in which 1 and true differ."""
    return repr(leaf.value), leaf.name


def outcome_for(tree, row):
    return outcome(obvious.leaf_for(tree, row))


def satisfies(tree, condition, row):
    return condition is None or obvious.truth(condition, obvious.completed(tree, row)) is True


def replaced(tree, old, new):
    """The tree with one node, found by identity, put in another's place."""
    return evolve(tree, root=rewrite(tree.root, lambda node: new if node is old else node))


def edited(tree, seed):
    """The tree after one or two random edits: a leaf, a test, a new rule or a rule removed."""
    rng = random.Random(f"edit {seed}")
    literals = {name: FEATURES[name][1] for name in schema_of(tree).inputs}
    for _ in range(rng.randint(1, 2)):
        node = rng.choice(list(walk(tree.root)))
        leaf = rw.Leaf(rng.choice(rw.leaves(tree)).value)
        options = [leaf, rw.If(random_condition(rng, literals), leaf, node), *children(node)]
        if isinstance(node, rw.If):
            options += [evolve(node, condition=random_condition(rng, literals))] * 3
        tree = replaced(tree, node, rng.choice(options))
    return tree
