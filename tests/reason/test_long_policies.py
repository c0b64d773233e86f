"""The shortcuts that only long policies take, against running the rules on every input."""

import random
from itertools import product

import pytest

import rulewood as rw
from rulewood.tree.lowering.interpreter import decide

SIZE = 7
HEAD = f"""target decision: {{yes, no, maybe}}
feature a: integer 0..{SIZE - 1}
feature b: integer 0..{SIZE - 1} required
feature c: integer 0..{SIZE - 1}
let ratio = a / b
let spread = a - 2 * c
let low = a < 3 and c != 2
let both = low or ratio > 2
let band = if b < 2 then 1 else if spread > 0 then 2 else if low then missing else 3
"""
VALUES = [*range(SIZE), None]
ROWS = [dict(zip("abc", it, strict=True)) for it in product(VALUES, range(SIZE), VALUES)]
DECISIONS = "yes", "no", "maybe"


def random_test(dice):
    number, name = dice.randrange(SIZE), dice.choice("abc")
    return dice.choice(
        [
            f"{name} == {number}",
            f"{name} == {number}",
            f"{number} <= {name} < {number + 2}",
            f"ratio {dice.choice(['>', '<', '=='])} {number / 2}",
            f"spread {dice.choice(['>', '=='])} {number - 3}",
            dice.choice(["low", "not both", "band == 2", "band > 1", "band is missing"]),
        ]
    )


def policy(seed, asserts=0):
    dice = random.Random(seed)
    tests = [" and ".join(random_test(dice) for _ in range(3)) for _ in range(45)]
    claims = [
        f"assert {random_test(dice)} and {dice.choice(tests)} "
        f"implies decision != {dice.choice(DECISIONS)}\n"
        for _ in range(asserts)
    ]
    rules = [f"if {test} then {dice.choice(DECISIONS)}\nelse " for test in tests]
    return rw.parse("".join([HEAD, *claims, *rules, "yes"]))


def where(condition):
    """The numbers of the rows for which a condition is true."""
    tree = rw.Tree(rw.If(condition, "yes", "no"), rw.parse(HEAD + "always yes").declarations)
    return {at for at, row in enumerate(ROWS) if decide(tree, row)[1] == ("yes",)}


@pytest.mark.parametrize("seed", range(3))
def test_lists_and_simplified_rules_hold_for_every_input(seed):
    tree = policy(seed)
    ends = [decide(tree, row) for row in ROWS]
    places = [*range(1, 90, 2), 90]
    for place, rule in zip(places, rw.list_rules(tree), strict=True):
        reaching = {at for at, (end, _) in enumerate(ends) if end == place}
        assert rule.reachable == bool(reaching)
        assert not reaching or where(rule.when) == reaching
    short = rw.simplify(tree, on_note=lambda _: None)
    assert [decide(short, row)[1] for row in ROWS] == [decision for _, decision in ends]


@pytest.mark.parametrize(("seed", "few"), [(0, 0), (1, 256), (2, 256)])
def test_many_asserts_each_get_their_own_verdict(seed, few, monkeypatch):
    monkeypatch.setattr("rulewood.reason.check.wanted._FEW_SEARCHES", few)
    tree = policy(seed, asserts=25)
    findings = {one.span: one for one in rw.check(tree, on_note=lambda _: None)}
    assert "unproved" not in {one.code for one in findings.values()}
    for claim in tree.asserts:
        met = [ROWS[at] for at in where(claim.premise)]
        broken = [row for row in met if decide(tree, row)[1] == (claim.conclusion.value,)]
        found = findings.get(claim.span)
        expected = "assert-failed" if broken else None if met else "assert-vacuous"
        assert (found and found.code) == expected
        if broken:
            assert found.example in broken
            assert None not in found.example.values() or all(None in it.values() for it in broken)


def test_a_long_chain_of_single_values_keeps_its_holes():
    dice = random.Random(0)
    values = [dice.randrange(300) for _ in range(200)]
    rules = [f"if x == {it} then if y > 0 then a else b\nelse " for it in values]
    tree = rw.parse("".join([*rules, "if 100 <= x < 110 then a else c"]))
    repeated = [at + 1 for at, it in enumerate(values) if it in values[:at]]
    assert [one.line for one in rw.check(tree) if one.code == "dead-branch"] == repeated
    *_, inside, outside = (rw.Tree(rw.If(it.when, "in", "out")) for it in rw.list_rules(tree))
    for x in range(301):
        is_left, row = x not in values, {"x": x}
        assert (rw.predict_one(inside, row) == "in") == (is_left and 100 <= x < 110)
        assert (rw.predict_one(outside, row) == "in") == (is_left and not 100 <= x < 110)


def test_past_the_limit_each_further_feature_is_still_reported(monkeypatch):
    monkeypatch.setattr("rulewood.reason.check.bypass._MOST_FINDINGS", 2)
    tree = rw.parse("".join(f"if x{at} > 0 then a as R{at}\nelse " for at in range(4)) + "b")
    with pytest.warns(UserWarning, match="without an example"):
        findings = rw.check(tree)
    assert [(one.line, bool(one.example)) for one in findings] == [
        (1, True),
        (2, True),
        (3, False),
        (4, False),
    ]
