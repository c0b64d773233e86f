"""Both prediction paths against the obvious evaluator."""

import obvious
import pytest
from random_trees import random_rows, random_tree

import rulewood as rw


def as_outcomes(array):
    return [tuple(row) if isinstance(row, list) else row for row in array.tolist()]


@pytest.mark.parametrize("batch", range(8))
def test_one_row_and_many_rows_follow_the_text(batch):
    for seed in range(batch * 50, batch * 50 + 50):
        tree = random_tree(seed)
        rows = random_rows(tree, seed, 60, infinities=True)
        expected = [obvious.predict(tree, row) for row in rows]
        assert [rw.predict_one(tree, row) for row in rows] == expected, seed
        assert as_outcomes(rw.predict(tree, rows)) == expected, seed
