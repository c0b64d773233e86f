import math
from pathlib import Path

import pandas as pd
import pytest

import rulewood as rw
from rulewood.tree.walks import depth

DATA = {"x": [1, 2, 3, 4], "c": [*"ppqq"], "y": [*"aabb"], "n": [0.5, 1.5, 2.5, 3.5]}


def sizes(tree):
    return [sum(dict(leaf.counts[0]).values()) for leaf in rw.leaves(tree)]


@pytest.mark.parametrize("algorithm", ["id3", "c45", "cart", "auto"])
def test_limits(loans, algorithm):
    def learned(**options):
        return rw.learn(loans.dropna(), "status", algorithm, ignore="loss", **options)

    assert depth(learned(max_depth=1).root) == 1
    assert 1 < len(rw.leaves(learned(max_leaves=5))) <= 5
    assert min(sizes(learned(min_samples_leaf=40, features=["score", "ratio"]))) >= 40
    for options in (
        {"max_depth": 0},
        {"max_leaves": 1},
        {"min_samples_split": 900},
        {"min_gain": 0.9},
        {"min_impurity": 1},
    ):
        assert len(rw.leaves(learned(**options))) == 1


@pytest.mark.parametrize("target", ["status", "loss"])
@pytest.mark.parametrize("options", [{}, {"min_samples_leaf": 5, "missing": "spread"}])
def test_a_weight_of_three_is_three_copies(loans, target, options):
    data = loans.head(200).assign(w=lambda it: it.index % 4)
    copies = data.loc[data.index.repeat(data.w)].drop(columns="w")
    options = options | {"algorithm": "cart", "on_note": lambda _: None}
    assert rw.learn(data, target, weight="w", **options) == rw.learn(copies, target, **options)


def test_c45_does_not_depend_on_units(loans):
    data = loans[["score", "ratio", "status"]].dropna()
    expected = sizes(rw.learn(data, "status", "c45"))
    assert len(expected) > 3
    assert sizes(rw.learn(data.assign(w=1 / len(data)), "status", "c45", weight="w")) == expected
    assert sizes(rw.learn(data.assign(score=data.score * 1e-9), "status", "c45")) == expected


@pytest.mark.parametrize("algorithm", ["id3", "c45", "cart"])
def test_class_weights_are_recorded_and_act_as_row_weights(loans, algorithm):
    data = loans.drop(columns="loss")
    tree = rw.learn(data, "status", algorithm, class_weight={"bad": 3}, max_depth=3)
    assert str(tree).startswith("target status: {bad, good} weighted [bad: 3, good: 1]\n")
    weighted = data.assign(w=1 + 2 * (data.status == "bad"))
    assert tree.root == rw.learn(weighted, "status", algorithm, weight="w", max_depth=3).root


def test_balanced_classes_weigh_the_same(loans):
    tree = rw.learn(loans, "status", "cart", class_weight="balanced", max_depth=0)
    assert list(dict(tree.root.counts[0]).values()) == pytest.approx([450, 450], rel=1e-5)


def test_the_task_is_guessed_and_noted():
    notes = []
    data = {"x": [0.5] * 12, "few": [1, 2, 3] * 4, "many": [*range(11), None]}
    assert rw.learn(data, "few", "cart", on_note=notes.append).targets[0].classes == (1, 2, 3)
    assert rw.learn(data, "many", "cart", on_note=notes.append).targets[0].classes is None
    assert [it.details for it in notes if it.code != "row-id"] == [
        "classification",
        "regression",
        1,
    ]


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({}, {"target": "yy"}, "no target column `yy`. Did you mean `y`"),
        ({}, {"target": []}, "--target"),
        ({}, {"max_dept": 3}, "Did you mean `max_depth`"),
        ({}, {"algorithm": "c4.5"}, "Did you mean `c45`"),
        ({}, {"max_depth": -1}, "max-depth"),
        ({}, {"max_leaves": 2.5}, "whole number"),
        ({}, {"min_gain": math.nan}, "min-gain"),
        ({}, {"min_gain": 10**400}, "min-gain"),
        ({}, {"min_samples_leaf": 10**400}, "min-samples-leaf"),
        ({}, {"min_weight_fraction_leaf": 5}, "at most 0.5"),
        ({}, {"ignore": ["z"]}, "--ignore column `z`"),
        ({}, {"ignore": "y"}, "is the target"),
        ({}, {"ignore": "c", "categorical": "c"}, "in both"),
        ({}, {"weight": "c"}, "a weight must be"),
        ({"n": [1, -1, 1, 1]}, {"weight": "n"}, "row 2.*`n` is -1"),
        ({"n": [1, math.inf, 1, 1]}, {"weight": "n"}, "finite"),
        ({"n": [0, 0, 0, 0]}, {"weight": "n"}, "every weight"),
        ({"n": [1, math.inf, 1, 1]}, {"target": "n"}, "finite"),
        ({"y": [None] * 4}, {}, "no row has a value for `y`"),
        ({name: [] for name in DATA}, {}, "no rows"),
        ({}, {"task": "regression"}, "`y` holds text"),
        ({}, {"target": "n", "algorithm": "id3"}, "id3.*regression"),
        ({}, {"target": "n", "algorithm": "c45"}, "c45.*regression"),
        ({}, {"target": "n", "criterion": "gini"}, "gini.*regression"),
        ({}, {"target": "n", "class_weight": "balanced"}, "class-weight.*regression"),
        ({}, {"target": "n", "prune": "pessimistic"}, "pessimistic.*regression"),
        ({}, {"target": ["n", "y"]}, "one kind"),
        ({}, {"algorithm": "c45", "criterion": "gini"}, "gini.*does not go with.*c45"),
        ({}, {"algorithm": "id3", "missing": "side"}, "side.*does not go with.*id3"),
        ({}, {"prune": "none", "alpha": 0.1}, "alpha.*does not go with.*none"),
        ({}, {"confidence": 0.1, "alpha": 0.1}, "alpha.*does not go with.*confidence"),
        ({}, {"confidence": 0.9}, "at most 0.5"),
        ({}, {"classes": ["a"]}, "lacks b"),
        ({}, {"class_weight": {"z": 2}}, "names z"),
        ({}, {"class_weight": {"a": -2}}, "class-weight"),
        ({}, {"class_weight": "equal"}, "balanced"),
        ({}, {"trace": True}, "on_note"),
    ],
)
def test_refusals(changes, options, message):
    with pytest.raises(rw.RulewoodError, match=message):
        rw.learn(DATA | changes, **{"target": "y", "algorithm": "cart"} | options)


def test_too_many_classes():
    with pytest.raises(rw.RulewoodError, match="limit is 1,000"):
        rw.learn({"y": [f"c{it}" for it in range(1001)]}, "y")


def test_the_command_takes_the_options_and_spares_the_output_on_error(cli):
    pd.DataFrame(DATA | {"a,b": DATA["x"], "y": [0, 0, 1, 1]}).to_csv("t.csv", index=False)
    options = "--algorithm cart --ignore x,n --ignore a,b --classes 1,0 --class-weight 1=2"
    assert cli("learn", "t.csv", "--target", "y", *options.split(), "-o", "t.rules").status == 0
    written = Path("t.rules").read_text()
    assert written.startswith("target y: {1, 0} weighted [1: 2, 0: 1]\nfeature c:")
    for wrong in ["--target", "z"], ["--target", "y", "--max-dept", "2"], []:
        failed = cli("learn", "t.csv", *wrong, "-o", "t.rules")
        assert (failed.status, failed.err.count("\n")) == (2, 1)
    assert Path("t.rules").read_text() == written
    assert "cannot write" in cli("learn", "t.csv", "--target", "y", "-o", "no/t.rules").err


HEADED = pd.DataFrame(
    {
        "Row Id": range(60),
        "Age": [20 + n % 30 for n in range(60)],
        "Grade": [*"AB"] * 30,
        "Zip": [1, 2, 3] * 20,
        "Amount": [1.5, 2.5] * 30,
        "Loan Status": ["bad" if n % 30 < 12 else "good" for n in range(60)],
    }
)


@pytest.mark.filterwarnings("ignore::rulewood.RulewoodWarning")
@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
@pytest.mark.parametrize(
    ("named", "others"),
    [
        ({"ignore": "Row Id", "categorical": "Zip", "weight": "Amount"}, {}),
        ({"features": "Age", "falls": "Age", "count": "Zip"}, {"positive": "bad"}),
        ({"features": "Grade", "ordered": "Grade", "rises": "Grade"}, {"positive": "bad"}),
        ({"ignore": "Row Id"}, {"positive": "bad", "budget": 0.5}),
        ({"features": "Age"}, {"start": rw.parse("if Zip == 1 then ? else ?")}),
    ],
)
def test_rules_spell_columns_as_the_header_does(tmp_path, name, named, others):
    path, named = tmp_path / name, {"target": "Loan Status", **named}
    (HEADED.to_csv if name == "t.csv" else HEADED.to_parquet)(path, index=False)
    typed = {option: column.lower() for option, column in named.items()}
    assert str(rw.learn(path, **typed, **others)) == str(rw.learn(path, **named, **others))


def test_two_spellings_are_one_column(tmp_path):
    HEADED.to_csv(path := tmp_path / "t.csv", index=False)
    with pytest.raises(rw.RulewoodError, match="`Age` is in both"):
        rw.learn(path, "Loan Status", features="age", ignore="AGE")
    start = rw.parse("target `loan status`: {bad, good}\nif zip == 1 then ? else ?")
    tree = rw.learn(path, "Loan Status", start=start, features="ZIP", on_note=lambda _: None)
    assert tree.targets[0].name == "loan status"
