import json

import obvious
import pytest
from random_trees import random_rows, random_tree

import rulewood as rw

ROW = {"age": 30, "income": 100, "amount": 500, "job": None, "opened": None}
WORDS = ["age=30", "income=100", "amount=500", "job=", "opened=missing"]


@pytest.fixture
def rules(loans, tmp_path):
    (tmp_path / "loans.rules").write_text(loans.source.text, encoding="utf-8")
    return "loans.rules"


def test_the_tests_met_and_the_rule_reached(loans):
    found = rw.explain(loans, ROW)
    assert (found.decision, found.name, found.line) == ("approve", None, 15)
    assert [(met.line, met.answer) for met in found.tests] == [
        (11, False),
        (12, False),
        (13, None),
        (14, None),
    ]
    assert found.tests[2].values == {"burden": 5, "job": None}
    assert [(let.name, let.value) for let in found.lets] == [("burden", 5)]
    assert str(rw.explain(loans, ROW | {"age": 17})) == (
        "line  test      answer  values\n"
        "  11  age < 18  yes     age = 17\n\n"
        "decision: decline as R01 (line 11)"
    )


def test_every_answer_can_be_checked_by_hand():
    for seed in range(100):
        tree = rw.parse(str(random_tree(seed)))
        for row in random_rows(tree, seed, 4, infinities=True):
            found, leaf = rw.explain(tree, row), obvious.leaf_for(tree, row)
            assert (found.decision, found.name) == (leaf.value, leaf.name)
            assert str(found).count("\n") >= len(found.tests)
            json.dumps(found.as_dict(), allow_nan=False)
            for met in found.tests:
                condition = rw.parse(f"if {met.test} then Y else N").root.condition
                assert obvious.truth(condition, obvious.completed(tree, row)) is met.answer


def test_a_match_shows_its_arm_and_a_leaf_its_shares():
    tree = rw.Match("x", {"a": "Y", ("b", "c"): "N"}, rw.Leaf("N", {"N": 3, "Y": 1}))
    assert [met.test for met in rw.explain(tree, {"x": "c"}).tests] == ["x in {b, c}"]
    assert str(rw.explain(tree, {"x": "d"})) == (
        "test            answer  values\n"
        "x in {a, b, c}  no      x = d\n\n"
        "decision: N\nshares: N 75.0%, Y 25.0%"
    )


def test_words_a_table_and_json_give_the_same(cli, rules, loans, tmp_path):
    (tmp_path / "row.json").write_text(json.dumps(ROW))
    (tmp_path / "rows.csv").write_text("age,income,amount,job,opened\n17,1,1,x,\n30,100,500,,\n")
    expected = rw.explain(loans, ROW)
    for source in WORDS, ["row.json"], ["rows.csv", "--row", 2]:
        assert cli("explain", rules, *source)[:2] == (0, f"{expected}\n")
        assert json.loads(cli("explain", rules, *source, "--json").out) == expected.as_dict()
    each = json.loads(cli("explain", rules, "rows.csv", "--json").out)
    assert [found["decision"] for found in each] == ["decline", "approve"]


def test_words_are_read_as_the_rules_types(cli):
    text = 'if code == "007" and `a=b` == "<=50K" and n > 9007199254740992 and ok == true'
    text += " and day == 2024-01-31 then Y else N"
    words = "code=007", "a=b=<=50K", "n＝9007199254740993", "ok=TRUE", "day=2024-01-31"
    assert cli("explain", "-", *words, stdin=text).out.endswith("decision: Y (line 1:106)\n")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["age=old", *WORDS[1:]], "`age` takes a number"),
        (["age=130", *WORDS[1:]], "integer 0..120"),
        (["agee=30", *WORDS[1:]], "no `age`. Did you mean `agee`?"),
        ([*WORDS, "age=31"], "given twice"),
        (["age", "=", "30"], "not NAME=VALUE"),
        ([*WORDS, "--row", 1], "--row picks a row of a table"),
        (["absent.json"], "cannot read absent.json"),
        (["absent.csv"], "absent.csv"),
        ([], "the row has no `age`"),
    ],
)
def test_unusable_rows(cli, rules, words, message):
    ran = cli("explain", rules, *words)
    assert (ran.status, ran.out) == (2, "")
    assert message in ran.err


def test_each_interface_says_how_it_writes_a_missing_value(cli, tmp_path):
    text = "if age > 1 then A else B"
    (tmp_path / "row.json").write_text("{}")
    assert cli("explain", "-", stdin=text).err.endswith("with `age=` for a missing value.\n")
    assert "with null for a missing value." in cli("explain", "-", "row.json", stdin=text).err
    with pytest.raises(rw.RulewoodError, match="with None for a missing value"):
        rw.predict_one(rw.parse(text), {})
