"""The arrays that come back, class shares, and blending."""

import json
from datetime import date

import numpy as np
import obvious
import pytest
from random_trees import random_rows, random_tree

import rulewood as rw
from rulewood.run.engine import blend
from rulewood.run.inputs import table_for
from rulewood.run.predict import decide
from rulewood.tree.schema import schema_of

X = {"x": [2, 0]}


@pytest.mark.parametrize(
    ("classes", "dtype", "expected"),
    [
        ('"007", "a\\u0000"', object, ["007", "a\0"]),
        ("1, 0", np.int64, [1, 0]),
        ("1.5, 0", np.float64, [1.5, 0.0]),
        ("18446744073709551617, 0", object, [2**64 + 1, 0]),
        ("true, false", bool, [True, False]),
        ("2024-01-31, 2024-02-01", "datetime64[D]", [date(2024, 1, 31), date(2024, 2, 1)]),
    ],
)
def test_the_dtype_suits_the_classes(classes, dtype, expected):
    tree = rw.parse(f"target t: {{{classes}}}\nif x > 1 then {classes.replace(',', ' else')}")
    assert rw.predict(tree, X).dtype == dtype
    assert json.dumps(rw.predict(tree, X).tolist(), default=str) == json.dumps(
        expected, default=str
    )
    for nothing in [], {"x": []}:
        assert rw.predict(tree, nothing).shape == (0,)
        assert rw.predict(tree, nothing).dtype == dtype
        assert rw.predict_proba(tree, nothing).shape == (0, 2)


def test_leaves_that_are_all_numbers_are_regression():
    tree = rw.parse("if x > 1 then 1 else 0")
    assert rw.predict(tree, X).dtype == np.float64
    with pytest.raises(rw.RulewoodError, match="no class shares"):
        rw.predict_proba(tree, X)


@pytest.mark.parametrize(("other", "value"), [("5", 5), ("0.5", 0.5), ("missing", None)])
@pytest.mark.parametrize("code", [110101199003077777, 10**22 + 1])
def test_a_long_code_keeps_every_digit_without_a_declared_target(code, other, value):
    assert rw.predict(rw.parse(f"if x > 1 then {code} else {other}"), X).tolist() == [code, value]


def test_several_targets():
    head = "target a: {N, Y}\ntarget b: %s\nif x > 1 then (Y, 2) else (N, 3)"
    assert rw.predict(rw.parse(head % "number"), X).tolist() == [["Y", 2.0], ["N", 3.0]]
    assert rw.predict_one(rw.parse(head % "number"), {"x": 2}) == ("Y", 2.0)
    shares = rw.predict_proba(rw.parse(head % "{3, 2, 1}"), X)
    assert [part.tolist() for part in shares] == [[[0, 1], [1, 0]], [[0, 1, 0], [1, 0, 0]]]


def test_a_single_leaf_answers_every_row():
    assert rw.predict(rw.parse("always Y"), X).tolist() == ["Y", "Y"]
    assert rw.predict(rw.parse("always Y [Y: 1]"), X, missing="blend").tolist() == ["Y", "Y"]
    assert rw.predict_one(rw.Leaf("Y"), {}) == "Y"


def test_shares_come_from_counts_in_the_declared_order():
    tree = rw.parse(
        "target t: {Y, N}\nif x == 0 then N else if x == 1 then N [Y: 9, N: 1]\n"
        "else match x case 2 then Y [Y: 3, N: 1] case 3 then N [N: 4] else Y []"
    )
    data = {"x": [0, 1, 2, 4]}
    assert rw.predict_proba(tree, data).tolist() == [
        [0, 1],
        [0.9, 0.1],
        [0.75, 0.25],
        [3 / 8, 5 / 8],
    ]
    for missing in "rules", "blend":
        assert rw.predict(tree, data, missing).tolist() == ["N", "N", "Y", "Y"]


def blendable(count):
    for seed in range(count):
        tree = random_tree(seed, counts=True, targets=1)
        if any(leaf.counts[0] for leaf in rw.leaves(tree)):
            yield tree, random_rows(tree, seed, 25, missing=0.3)


@pytest.mark.parametrize("most_parts", [3, 10**6])
def test_blending_agrees_with_the_obvious_version(most_parts, monkeypatch, walker):
    monkeypatch.setattr(blend, "_MOST_PARTS", most_parts)
    for tree, rows in blendable(80):
        classes = schema_of(tree).targets[0].classes
        expected = np.array([obvious.blend(tree, row, classes) for row in rows])
        if classes:
            assert np.allclose(rw.predict_proba(tree, rows, missing="blend"), expected)
        else:
            assert np.allclose(rw.predict(tree, rows, missing="blend"), expected[:, 0])


def test_only_an_unknown_condition_is_blended():
    text = "target t: {N, Y}\nif %s then Y [Y: 3] else N [N: 1]"
    row = [{"x": None, "y": 1}]
    for condition, share in {
        "x <= 3": 0.75,
        "x is missing or x <= 3": 1,
        "x is not missing and x > 3": 0,
        "x > 3 and y > 0": 0.75,
        "x > 3 and y > 5": 0,
        "x > 3 or y > 0": 1,
    }.items():
        assert rw.predict_proba(rw.parse(text % condition), row, "blend")[0, 1] == share


def test_a_tie_goes_to_the_earlier_class_despite_rounded_counts():
    body = "match x case a then Y [Y: 0.333333] case b then Y [Y: 0.333333] else N [N: 0.666667]"
    for order in "YN", "NY":
        tree = rw.parse(f"target t: {{{', '.join(order)}}}\n{body}")
        assert rw.predict(tree, {"x": [None, "c"]}, "blend").tolist() == [order[0], "N"]


def test_blending_needs_counts():
    with pytest.raises(rw.RulewoodError, match="recount"):
        rw.predict(rw.parse("if x > 1 then Y else N"), X, missing="blend")


def test_each_row_is_given_its_rule():
    tree = rw.parse("if x > 1 then Y as big [Y: 1]\nelse N [N: 1]")
    table = table_for(tree, {"x": [2, 0, None]})
    assert decide(tree, table).rules.tolist() == ["big", "line 2", "line 2"]
    assert decide(tree, table, "blend").rules.tolist() == ["big", "line 2", "blend"]
