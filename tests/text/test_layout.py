"""What parses, what it means, and how it is laid out."""

import difflib
import random
import re
from datetime import date

import pytest
from random_trees import random_tree

import rulewood as rw
from rulewood.tree.conditions import Between
from rulewood.tree.nodes import walk

LEARNED = """\
target 好瓜: {否, 是}
feature 纹理: {模糊, 清晰, 稍糊, ...}
feature 触感: {硬滑, 软粘, ...}
feature 密度: number

match 纹理
  case 模糊 then 否 [否: 3]
  case 稍糊 then
    if 触感 == 软粘 then 是 [是: 1]
    else 否 [否: 4]
  case 清晰 or else
    if 密度 <= 0.3815 then 否 [否: 2]
    else 是 [是: 7]
"""
POLICY = """\
# Personal loans.
target decision: {approve, refer, decline}
feature age: integer 0..120 required
feature income: number
feature amount: number 0..
feature job: {fixed, freelance, "part time", ...}
feature `months at address`: integer
feature opened: date
let burden = amount / income

assert age < 18 implies decision == decline
assert burden is missing implies decision != approve

if age < 18 then decline as R01  # legal minimum
else if burden is missing then refer as "no income or amount"
else if burden > 4 and job not in {fixed, freelance} then decline as R02
else if 18 <= age < 25 or opened >= 2024-01-31 then
  if `months at address` < 6 then refer
  else approve
else approve
"""
OTHER_FORMS = """\
# A header,

# in two paragraphs.

# the outcomes
target t: {a, b} weighted [a: 9, b: 1]
target size: number  # in metres
feature x: number -1.5..-1
feature d: date ..2024-01-31 required
feature s: text
feature o: {...}
let y = -(x + 1) * -2 - (x - -x) / (x * 3)

if not (x > 1 or x < 0) and (s == a or not s is not missing) then ?
else match s  # by kind
  # first
  case a, b then (a, 1.5) as R1 [a: 1] [n: 1, sd: 0]
  case c then  # rare
    match o
      case 1 then (b, -2) [] []
      else ?
  else if x != 1 then (a, 0)
  else (b, 0)
# the end
"""


@pytest.mark.parametrize("text", [LEARNED, POLICY, OTHER_FORMS, "always Y\n", "always ?\n"])
def test_canonical_text_prints_back_unchanged(text):
    assert rw.to_text(rw.parse(text)) == text


def test_text_means_what_python_builds():
    a, b, c = rw.col("a"), rw.col("b"), rw.col("c")
    parsed = rw.parse(
        'if not a == 1 and b in {x, "1", true} or 2024-01-31 <= c < 2024-02-01 '
        "then Y as R [Y: 1.5] else match b case x, y then N case z or else ?"
    )
    days = Between(date(2024, 1, 31), "<=", "c", "<", date(2024, 2, 1))
    assert parsed == rw.If(
        ~(a == 1) & b.is_in(["x", "1", True]) | days,
        rw.Leaf("Y", {"Y": 1.5}, "R"),
        rw.Match("b", {("x", "y"): "N"}, rw.Case("z", rw.Hole())),
    )
    assert parsed.root.condition != ~(a == 1) & (b.is_in(["x", "1", True]) | c.is_missing())


@pytest.mark.parametrize(
    ("typed", "condition"),
    [
        ("x=1.0", "x == 1"),
        ("x ≤ 1 AND y ≥ 2 Or z≠3", "x <= 1 and y >= 2 or z != 3"),
        ("（x＞＝１８．５）\u3000and\xa0y！＝－１", "x >= 18.5 and y != -1"),
        ("x《1。5", "x < 1.5"),
        ("x ＩＮ ｛甲，乙、“丙，丁”，｝", 'x in {甲, 乙, "丙，丁"}'),
        ('x == ”a"b“', r'x == "a\"b"'),
        ('x == "１，＃"', 'x == "１，＃"'),
        ("`收入（万元）`＞２０２４－０１－３１", "`收入（万元）` > 2024-01-31"),
        ("｀a b｀ IS NOT MISSING", "`a b` is not missing"),
        ("`x` == TRUE", "x == true"),
        ("18 <= x", "x >= 18"),
        ("25 > x >= +18", "18 <= x < 25"),
        ("((x > 1e3) and (y > 1 and z > 1))", "x > 1000 and y > 1 and z > 1"),
        (r'x == "\u00e9\/"', 'x == "é/"'),
    ],
)
def test_conditions_as_people_type_them(typed, condition):
    assert rw.fmt(f"if {typed} then Y else N") == f"if {condition} then Y\nelse N\n"


def test_a_file_as_people_save_it():
    typed = (
        "\ufeffFEATURE 色：｛红，……｝＃ 说明：红\r\n"
        "IF 色 = 红 THEN\r\n\t是【是：１】AS R０１\r\nELIF 色 = 绿 Then ？\rELSE 否"
    )
    assert rw.fmt(typed) == (
        "feature 色: {红, ...}  # 说明：红\n\n"
        "if 色 == 红 then 是 as R01 [是: 1]\nelse if 色 == 绿 then ?\nelse 否\n"
    )


def test_one_decision_to_a_line():
    assert rw.fmt("if 实习经历 == 1 then Y else N") == "if 实习经历 == 1 then Y\nelse N\n"


def test_counts_can_be_left_out():
    assert rw.to_text(rw.parse(LEARNED), counts=False) == re.sub(r" \[.*\]", "", LEARNED)


@pytest.mark.parametrize("text", [LEARNED, POLICY, "always Y\n"])
def test_a_new_rule_on_top_changes_two_lines(text):
    old = rw.parse(text)
    new = rw.Tree(rw.If(rw.col("z") > 1, "Z", old.root), old.declarations)
    changes = difflib.ndiff(text.splitlines(), str(new).splitlines())
    assert sorted(line[0] for line in changes if line[0] in "+-") == ["+", "+", "-"]


def test_line_breaks_and_indentation_carry_no_meaning():
    for seed in range(100):
        tree = random_tree(seed)
        lines = [line.strip() for line in str(tree).split("\n")]
        assert rw.parse(" ".join(lines)) == rw.parse("\n".join(lines)) == tree


def test_spans_cover_what_was_written():
    tree = rw.parse(
        "let r = a / b\r\nif (a > 1 or r < 2) and 色 = 红 then Y as R [Y: 1]\n"
        "elif b > 1 then ? else match c case p, q then N else (M)"
    )
    second = tree.root.otherwise
    match = second.otherwise
    parts = [tree.lets[0], tree.lets[0].formula.right, *walk(tree.root), *match.arms]
    parts += tree.root.condition.operands
    assert [tree.source.text[slice(*part.span)] for part in parts] == [
        *["let r = a / b", "b", "if (a > 1 or r < 2) and 色 = 红 then", "Y as R [Y: 1]"],
        *["elif b > 1 then", "?", "match c", "N", "(M)", "case p, q then", "else"],
        *["(a > 1 or r < 2)", "色 = 红"],
    ]


def test_comments_belong_to_their_rules():
    tree = rw.parse(
        "# file\n\n# first\nif a > 1 then Y  # why\n# second\nelse if a > 0 then N\nelse M"
    )
    assert tree.header == ("# file",)
    assert tree.root.comments.above == ("# first",)
    assert tree.root.then.comments.beside == "# why"
    assert str(tree.root.otherwise) == "# second\nif a > 0 then N\nelse M\n"


def test_comments_in_odd_places_stay_by_their_rule():
    typed = """
        if a in {x, # 1
          # 2
          y} then # 3
          Y
        else # 4
          if b > 1 then
          # 5
          N else
          # 6
          M # 7
        # 8
    """
    assert rw.fmt(typed) == (
        "if a in {x,  # 1\n  # 2\n  y} then Y  # 3\n"
        "# 4\n# 5\nelse if b > 1 then N\n# 6\nelse M  # 7\n# 8\n"
    )


def test_every_comment_survives_in_order_wherever_it_is():
    for seed in range(300):
        rng, tree = random.Random(seed), random_tree(seed, depth=3)
        pieces = re.findall(r'(?:"(?:\\.|[^"\\])*"|`[^`]*`|[^\s"`])+', str(tree))
        typed, comments = "", []
        for piece in [*pieces, ""]:
            while rng.random() < 0.15:
                comments.append(f'#§{len(comments)} "if` {{')
                typed += rng.choice([" ", "\n", "\n\n"]) + comments[-1] + rng.choice(["\n", "\n\n"])
                typed += " " * len(comments) * 1000  # so that nothing lines up
            typed += f" {piece}"
        formatted = rw.fmt(typed)
        assert re.findall("#§.*", formatted) == comments
        assert rw.parse(formatted) == tree
        assert rw.fmt(formatted) == formatted


@pytest.mark.parametrize(
    "rules",
    [
        "if x > 5 and x < 3 then a else b {}",
        "if x > 5 or x <= 5 then a else b {}",
        "if y > 1 then\n  if y < 0 then a else if y < 1 then b else c {}\nelse a",
        "if y > 1 then if y < 0 then a {}\n  else b\nelse c",
        "match x case 1 then a case 1 then b else c {}",
        "let t =\n  if y > 1 then 1\n  else if y > 2 then 2 else 3 {}\nif t > 1 then a else b",
    ],
)
def test_formatting_keeps_what_an_ignore_hides(rules):
    def codes(text):
        return [finding.code for finding in rw.check(rw.parse(text))]

    head = "feature x: integer required\nfeature y: number required\n"
    text = head + rules.format("# rulewood: ignore[dead-branch]")
    formatted = rw.fmt(text)
    assert codes(formatted) == codes(text) != codes(head + rules.format(""))
    assert rw.fmt(formatted) == formatted == str(rw.from_json(rw.export(rw.parse(text), "json")))
