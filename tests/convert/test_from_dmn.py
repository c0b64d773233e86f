"""DMN files: each hit policy against its definition, and FEEL with its nulls."""

import itertools
import random
from datetime import date
from xml.sax.saxutils import escape

import pytest

import rulewood as rw

INPUTS = {"Age": "number", "Net Pay": "number", "Risk": "string", "Vip": "boolean", "Day": "date"}


def text(tag, content):
    return f"<{tag}><text>{escape(content)}</text></{tag}>"


def table(inputs, rules, policy="UNIQUE", outputs="<output/>"):
    policy, _, how = policy.partition(":")
    heads = "".join(f"<input>{text('inputExpression', it)}</input>" for it in inputs)
    tags = ["inputEntry"] * len(inputs) + ["outputEntry"] * 2
    rows = "".join(f"<rule>{''.join(map(text, tags, rule))}</rule>" for rule in rules)
    head = f'<decisionTable hitPolicy="{policy}" aggregation="{how}">'
    return f"{head}{heads}{outputs}{rows}</decisionTable>"


def decision(name, logic, *needs):
    links = "".join(f'<requiredDecision href="#{it}"/>' for it in needs)
    logic = logic if logic.startswith("<") else text("literalExpression", logic)
    needed = f"<informationRequirement>{links}</informationRequirement>"
    return f'<decision id="{name}" name="{name}">{needed}{logic}</decision>'


@pytest.fixture
def load(tmp_path):
    def read(*parts, prolog="", **options):
        given = [
            f'<inputData name="{n}"><variable typeRef="{t}"/></inputData>'
            for n, t in INPUTS.items()
        ]
        space = "https://www.omg.org/spec/DMN/20191111/MODEL/"
        document = f'{prolog}<definitions xmlns="{space}">{"".join([*given, *parts])}</definitions>'
        (path := tmp_path / "model.dmn").write_text(document, encoding="utf-8")
        return rw.parse(str(rw.from_dmn(path, **{"on_note": lambda note: None} | options)))

    return read


AGES = {"-": [None, 1, 2, 3], "<2": [1], "[2..3]": [2, 3], "1,3": [1, 3], "not(>2)": [1, 2]}
AGES |= {"not(2)": [None, 1, 3], "null": [None], "? > 1 and ? < 3": [2], "not(null)": [1, 2, 3]}
RISKS = {"": [None, "a", "b"], '"a"': ["a"], 'not("a")': [None, "b"], '"a","b"': ["a", "b"]}
POLICIES = {
    "UNIQUE": lambda hits: None if hits[1:] else hits[0],
    "ANY": lambda hits: hits[0] if len(set(hits)) == 1 else None,
    "FIRST": lambda hits: hits[0],
    "PRIORITY": lambda hits: min(hits, key=[5, 20, 1].index),
    "COLLECT:SUM": sum,
    "COLLECT:MIN": min,
    "COLLECT:MAX": max,
    "COLLECT:COUNT": len,
}


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("seed", range(6))
def test_each_hit_policy(load, policy, seed):
    rng, default = random.Random(seed), [None, 7][seed % 2]
    count = 50 if seed == 5 else 4
    rules = [[rng.choice(list(it)) for it in (AGES, RISKS, ["5", "20", "1"])] for _ in range(count)]
    spare = text("defaultOutputEntry", "7") if default else ""
    output = f"<output>{text('outputValues', '5, 20, 1')}{spare}</output>"
    tree = load(decision("D", table(["Age", "Risk"], rules, policy, output)))
    for age, risk in itertools.product(AGES["-"], RISKS[""]):
        hits = [int(out) for a, r, out in rules if age in AGES[a] and risk in RISKS[r]]
        expected = POLICIES[policy](hits) if hits else default or (0 if "COUNT" in policy else None)
        assert rw.predict_one(tree, {"Age": age, "Risk": risk}) == expected


ROW = {"Age": 30, "Net Pay": 0.1, "Risk": None, "Vip": True, "Day": date(2024, 1, 31)}


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("Net  Pay*3+Age/-4", -7.2),
        ("10 + 20 / (-5 - 3) // of constants", 7.5),
        ("2 ** 3 ** 2 + 10 ** -1", 64.1),
        ("Age / 0", None),
        ("Age + null", None),
        ("max([Age, 40]) + sum(1, 2) + ceiling(Net Pay) + modulo(-Age, 7)", 49),
        ('if Risk = "a" then "x" else if Risk != "b" and Vip then "y\\"" else "z"', 'y"'),
        ("not(Vip) or Age between 18 and 30", True),
        ("Vip and null", None),
        ("Age in [18..30) or Age in (1, 2, >40)", False),
        ('Day < date("2024-02-01") and Risk = null', True),
        ('"fixed"', "fixed"),
    ],
)
def test_an_expression(load, expression, expected):
    assert rw.predict_one(load(decision("D", expression)), ROW) == expected


def test_decisions_feed_one_another(load):
    two = '<output name="Band"/><output name="Cut"/>'
    parts = [
        decision(
            "Top",
            table(["Base.Band"], [['"low"', "Base.Cut * Net Pay"], ["-", "Age"]], "COLLECT:MIN"),
            "Base",
        ),
        decision(
            "Base",
            table(["Age + 1"], [["<= 31", '"low"', "3"], ["> 31", '"high"', "4"]], outputs=two),
        ),
    ]
    tree = load(*parts)
    assert {"Base.Band", "Base.Cut"} < {let.name for let in tree.lets}
    assert [rw.predict_one(tree, ROW | {"Age": age}) for age in (30, 31)] == [0.3, 31]
    assert rw.predict_one(load(*parts, target="Base"), ROW) == ("low", 3)


def test_structures_and_allowed_values(load):
    allowed = text("allowedValues", "[0..9]")
    years = f"<itemComponent name='Years'><typeRef>number</typeRef>{allowed}</itemComponent>"
    tree = load(
        f'<itemDefinition name="tLoan">{years}</itemDefinition>',
        '<inputData name="Loan"><variable typeRef="tLoan"/></inputData>',
        decision("D", "Loan.Years * 12"),
    )
    assert [rw.predict_one(tree, {"Loan.Years": it}) for it in (2, 10)] == [24, None]


def test_listed_texts_are_a_closed_set_that_can_be_passed_on(load):
    logic = table(["Risk"], [['not("b")', "Risk"]])
    tree = load(
        decision("D", logic.replace("</input>", text("inputValues", '"a","b"') + "</input>"))
    )
    assert "feature Risk: {a, b}" in str(tree)
    assert [rw.predict_one(tree, {"Risk": it}) for it in ("a", "b", None)] == ["a", None, None]


def test_a_broken_hit_policy_is_reported(load):
    with pytest.warns(rw.RulewoodWarning, match="rules 1 and 2 of `D` overlap .* Age = 2"):
        load(decision("D", table(["Age"], [["<=2", "1"], [">=2", "1"]])), on_note=None)


@pytest.mark.parametrize(
    ("logic", "said"),
    [
        (table(["Age"], [["1", "1"]], "RULE ORDER"), "RULE ORDER returns a list"),
        (table(["Age"], [["1", "1"]], "COLLECT"), "COLLECT returns a list"),
        (table(["Age"], [["1", "1"]], "PRIORITY"), "output values"),
        (table(["Risk"], [['starts with(?, "a")', "1"]]), "rule 1, .*function `starts with`"),
        (table(["Age"], [["1"]]), "1 entries for 2"),
        ("[1, 2]", "a list"),
        ("for x in Age return x", "for x"),
        ('"Dear " + Risk', "compute with text"),
        ("Salary + 1", "`Salary` is no input"),
        ("Age +", "ends too soon"),
        ("(" * 500 + "1" + ")" * 500, "nested"),
        ("<context/>", "`context`"),
    ],
    ids=lambda it: it[:20],
)
def test_refusals_name_the_part(load, logic, said):
    with pytest.raises(rw.RulewoodError, match=f"decision `D`: .*{said}"):
        load(decision("D", logic))


def test_bad_documents_are_refused(load):
    with pytest.raises(rw.RulewoodError, match="entities"):
        load(decision("D", "1"), prolog='<!DOCTYPE definitions [<!ENTITY a "1">]>')
    with pytest.raises(rw.RulewoodError, match="not XML"):
        load("<decision>")
    with pytest.raises(rw.RulewoodError, match="need each other"):
        load(decision("A", "B", "B"), decision("B", "A", "A"))


def test_a_model_without_input_data_names_its_inputs_in_formulas(tmp_path):
    logic = table(["abs(amount) / income"], [(">2", "1"), ("<=2", "0")])
    (path := tmp_path / "a.dmn").write_text(f"<definitions>{decision('d', logic)}</definitions>")
    rows = [{"amount": -9, "income": 3}, {"amount": 4, "income": 2}]
    assert list(rw.predict(rw.from_dmn(path), rows)) == [1, 0]
