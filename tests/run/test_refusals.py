"""Nothing falls to `else` by mistake, for one row or for many."""

from collections import defaultdict, namedtuple
from datetime import date

import numpy as np
import pandas as pd
import pytest

import rulewood as rw

ROW = {"age": 30, "income": 100, "amount": 50, "job": "fixed", "opened": date(2020, 1, 1)}


def refusals(tree, good, bad):
    with pytest.raises(rw.RulewoodError) as one:
        rw.predict_one(tree, bad)
    with pytest.raises(rw.RulewoodError) as many:
        rw.predict(tree, [good, good, bad])
    return str(one.value), str(many.value)


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("age", 121, "121, which breaks `feature age: integer 0..120`"),
        ("age", -1, "-1, which breaks"),
        ("age", 30.5, "30.5, which breaks"),
        ("age", np.inf, "inf, which breaks"),
        ("age", None, "`required`"),
        ("age", np.nan, "`required`"),
        ("amount", -1e-300, "-1e-300, which breaks"),
        ("job", "Fixed", 'the rules spell it "fixed"'),
        ("job", " part time", 'the rules spell it "part time"'),
        ("job", "ｆｉｘｅｄ", 'the rules spell it "fixed"'),
        ("branch", "nort", "Did you mean `north`?"),
    ],
)
def test_a_breach_names_row_column_and_value(loans, name, value, words):
    good = ROW | {"branch": "north"}
    one, many = refusals(loans, good, good | {name: value})
    assert words in one
    assert f"`{name}`" in one
    assert many == f"row 3 (index 2): {one}"


@pytest.mark.parametrize("literal", ["1", "true", '"1"', "2024-01-31"])
@pytest.mark.parametrize("value", [1, 1.0, True, np.True_, "1", date(2024, 1, 31), [1], b"1"])
def test_types_never_mix(literal, value):
    fitting = {"1": (int, float), "true": (bool, np.bool_), '"1"': (str,), "2024-01-31": (date,)}
    tree = rw.parse(f"if early > 0 then E else if x == {literal} then Y else N")
    row = {"early": 1, "x": value}
    if type(value) in fitting[literal]:
        assert rw.predict_one(tree, row | {"early": 0}) == "Y"
    else:
        assert all("`x`" in message for message in refusals(tree, row, row))


def test_declared_sets_and_bounds_are_exact():
    tree = rw.parse(
        "feature g: {1, 2, 9007199254740993}\nfeature d: date 2024-01-01..\n"
        "feature x: number ..0.1\nif g == 1 and x > 0 and d > 2024-06-01 then Y else N"
    )
    good = {"g": 2**53 + 1, "d": date(2024, 1, 1), "x": 0.1}
    assert rw.predict(tree, [good]).tolist() == [rw.predict_one(tree, good)] == ["N"]
    for change in {"g": 2**53}, {"g": 3}, {"d": date(2023, 12, 31)}, {"x": np.float32(0.1)}:
        assert "row 3" in refusals(tree, good, good | change)[1]
    with pytest.raises(rw.RulewoodError, match="`x`"):
        rw.predict(tree, pd.DataFrame([good]).astype({"x": "float32"}))


def test_an_absent_feature_is_refused_even_off_the_path(loans):
    child = {"age": 10, "income": 1, "amount": 1, "job": "fixed", "opend": None}
    for message in refusals(loans, child, child):
        assert "`opened`. Did you mean `opend`?" in message
    with pytest.raises(rw.RulewoodError, match="has no `income`"):
        rw.predict_one(loans, defaultdict(int, age=10))


def test_what_is_not_a_fault(loans):
    assert rw.predict_one(loans, ROW | {"job": "new", "age": 30.0, "other": object()}) == "approve"
    assert rw.predict_one(loans, pd.Series(ROW)) == "approve"
    assert rw.predict_one(loans, namedtuple("Row", ROW)(**ROW)) == "approve"
    frame = pd.DataFrame([ROW]).assign(other=[object()], opened=np.nan)
    frame["job"] = pd.Categorical(["fixed"], ["fixed", "FIXED"])
    frame["income"] = pd.Series([None], dtype="string")
    assert rw.predict(loans, frame).tolist() == ["refer"]
    both = rw.parse("if x == a then A else if x == A then B else C")
    assert rw.predict(both, {"x": ["a", "A", ""]}).tolist() == ["A", "B", "C"]


@pytest.mark.parametrize("text", ["if x > 1 then ? else N", "if x > 1 or x == a then Y else N"])
def test_a_tree_with_a_hole_or_an_error_does_not_run(text):
    for function, data in (rw.predict_one, {"x": 0}), (rw.explain, {"x": 0}), (rw.predict, []):
        with pytest.raises(rw.RulewoodError, match="error") as refusal:
            function(rw.parse(text), data)
        assert refusal.value.__context__ is None  # or Python prints that one's traceback first


def test_wrong_arguments(loans):
    for row in [30, 100], None, pd.DataFrame([ROW]):
        with pytest.raises(rw.RulewoodError, match="a row maps names to values"):
            rw.predict_one(loans, row)
    with pytest.raises(rw.RulewoodError, match="Did you mean `blend`"):
        rw.predict(loans, [ROW], missing="blended")
    with pytest.raises(rw.RulewoodError, match="expected a tree"):
        rw.predict_one("always Y", {})
