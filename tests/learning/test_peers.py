"""C4.5 and CART give the answers that Weka's J48 and R's rpart gave on the same tables."""

import json

import pytest
from peer_answers import ANSWERS, J48_CASES, RPART_CASES, checksum, table

import rulewood as rw

RECORDED = json.loads(ANSWERS.read_text())
CRITERIA = {"gini": "gini", "information": "entropy", "anova": "squared_error"}


def rows_and_answer(peer, name, arguments):
    rows, answer = table(arguments), RECORDED[peer][name]
    assert checksum(rows) == answer["checksum"], "the table changed; run tests/peer_answers.py"
    return rows, answer


def as_printed(tree):
    return rw.parse(rw.to_text(tree))


def c45_options(flags):
    if flags == ["-U"]:
        return {"prune": "none"}
    given = dict(zip(flags[::2], flags[1::2], strict=True))
    return {"confidence": float(given.get("-C", 0.25)), "min_samples_leaf": int(given.get("-M", 2))}


@pytest.mark.parametrize("name", J48_CASES)
def test_c45_has_the_leaves_and_predictions_of_j48(name):
    arguments, flags = J48_CASES[name]
    rows, answer = rows_and_answer("J48", name, arguments)
    tree = as_printed(rw.learn(rows, "y", "c45", **c45_options(flags)))
    weights = sorted(sum(dict(leaf.counts[0]).values()) for leaf in rw.leaves(tree))
    wanted = [float(weight) for weight in answer["leaf weights"].split()]
    assert weights == pytest.approx(wanted, abs=0.011)  # both print two decimals
    assert "".join(rw.predict(tree, rows, missing="blend")) == answer["predictions"]


@pytest.mark.parametrize("name", RPART_CASES)
def test_cart_puts_the_same_rows_together_as_rpart(name):
    arguments, (split, depth, least) = RPART_CASES[name]
    rows, answer = rows_and_answer("rpart", name, arguments)
    options = {"criterion": CRITERIA[split], "max_depth": depth, "min_samples_leaf": least}
    # Like scikit-learn, and unlike rpart, we would make a split that gains nothing.
    tree = as_printed(rw.learn(rows, "y", "cart", min_gain=1e-9, **options))
    ours, theirs = [rw.explain(tree, row).line for row in rows], answer["leaves"].split()
    assert len(set(zip(ours, theirs, strict=True))) == len(set(ours)) == len(set(theirs))
    wanted = [answer["values"][leaf] for leaf in theirs]
    if split == "anova":
        assert list(rw.predict(tree, rows)) == pytest.approx(wanted, abs=1e-3)
    else:
        classes = sorted({row["y"] for row in rows})
        assert list(rw.predict(tree, rows)) == [classes[int(number) - 1] for number in wanted]
