import pickle
import random
import re

import pytest
from random_trees import random_tree

import rulewood as rw


def refusal(text):
    with pytest.raises(rw.RulewoodError) as caught:
        rw.parse(text, "a.rules")
    return caught.value


@pytest.mark.parametrize(
    ("condition", "marked", "advice"),
    [
        ("x > 1 && y < 2", "&&", "`and`"),
        ("x > 1 || y < 2", "||", "`or`"),
        ("!x > 1", "!", "`not`"),
        ("x <> 1", "<>", "`!=`"),
        ("x > 1:", ":", "`then`"),
        ("x == 'a b'", "'a b'", '"a b"'),
        ("x > 1,000", "1,000", "`1000`"),
        ("x > 1,5", "1,5", "1.5"),
        ("x > 50%", "50%", "0.5"),
        ("x == 007", "007", '"007"'),
        ("x > .5", ".5", "0.5"),
        ("x > 5.", "5.", "`5`"),
        ("x == 5k", "5k", '"5k"'),
        ("x > 5k", "5k", "digits alone"),
        ("x>=18y", "18y", "digits alone"),
        ("x == 18~25", "18~25", "18 <= age <= 25"),
        ("x > 1e999", "1e999", "too large"),
        ("x > 1e-999", "1e-999", "too small"),
        ("x > 2024/01/31", "2024/01/31", "2024-01-31"),
        ("x > 2024-02-30", "2024-02-30", "no such date"),
        ("x > 2024-01-31 10:00", "2024-01-31 10:00", "time of day"),
        ("x == missing", "missing", "`x is missing`"),
        ("x is null", "null", "`is missing`"),
        ("x in [a, b]", "[", "{a, b}"),
        ("x == {a, b}", "{", "x in {a, b}"),
        ("x in {}", "{}", "empty"),
        ("x == 1 or 2", "2", "x in {a, b}"),
        ("job == part time", "part time", '"part time"'),
        ("job == part-time", "part-time", '"part-time"'),
        ("months at address > 3", "months at address", "`months at address`"),
        ('x == "abc', '"', "not closed"),
        ("x in {a, b", "{", "`}`"),
        ("`abc > 1", "`", "not closed"),
        ("(x > 1", "(", "`)`"),
        ("x > 1)", ")", "closes nothing"),
        ("1 < x > 3", "1 < x > 3", "18 <= age < 25"),
        ("5", "5", "not a test"),
        ("x + * y > 1", "*", "needs a number"),
        ("x ^ 2 > 1", "^", "`x ** 2`"),
        ("x % 2 == 1", "%", "floor"),
        ('zip starts with "BT"', "starts with", "list the values"),
        ("x in {a, `b`}", "`b`", '"b"'),
        ("x + if y then 1 else 2 > 0", "if", "parentheses"),
        ("case == 1", "case", "reserved"),
        ('"age" > 3', '"age" > 3', "backticks"),
        (r'x == "a\q"', r'"a\q"', "backslash"),
        (r'x == "\ud800"', r'"\ud800"', "no character"),
        ("x >\u200b 1", "\ufffd", "ZERO WIDTH SPACE"),
    ],
)
def test_slips_in_a_condition(condition, marked, advice):
    head, line, carets, remedy = str(refusal(f"if {condition} then Y else N")).split("\n")
    assert head.startswith("a.rules:1:")
    assert line[carets.index("^") : len(carets)] == marked
    assert advice in head + remedy


@pytest.mark.parametrize(
    ("text", "place", "advice"),
    [
        ("", (1, 1), "no rules"),
        ("Y", (1, 1), "always"),
        ("if纹理==清晰 then 是 else 否", (1, 1), "a space on each side of `if`"),
        ("if 纹理==清晰then是else否", (1, 10), "a space on each side of `then`"),
        ("if x > 1\n  Y\nelse N", (1, 9), "needs `then`"),
        ("if x > 1 thne Y else N", (1, 10), "did you mean `then`"),
        ("if x > 1 then Y", (1, 1), "has no `else`"),
        ("if x > 1 then Y\nif x > 0 then N\nelse M", (1, 1), "`else if`"),
        ("if x > 1 then Y\nelse", (2, 5), "needs a decision"),
        ("if x > 1 then Y\nelse: N", (2, 1), "no colon"),
        ("if x > 1 then Y\nelse N\nelse M", (3, 1), "already complete"),
        ("if x > 1 then Y else N\nfeature x: number", (2, 1), "above the first `if`"),
        ("feature x: float\nalways Y", (1, 12), "`number`, `integer` or `date`"),
        ("feature x number\nalways Y", (1, 11), "`:`"),
        ("if x > 1 then (a: 1, b: 2) else (3, 4)", (1, 17), "order in which the targets"),
        ("if x > 1 then part time else N", (1, 15), '"part time"'),
        ("if x > 1 then N/A else N", (1, 15), '"N/A"'),
        ("if x > 1 then y = 2 else N", (1, 15), "cannot stand in a decision"),
        ("let t = if x then 1 else 2", (1, 27), "no rules"),
        ("let t = if x then 1\nlet u = 2\nalways Y", (1, 9), "has no `else`"),
        ("let t = 1 + (if x then 1)\nalways Y", (1, 14), "has no `else`"),
        ("let t = 1 + (if x then 1 else 2\nalways Y", (1, 13), "not closed"),
        ("let x = a +\nlet y = 1\nalways Y", (2, 1), "not finished"),
        ("let x = max(a, )\nalways Y", (1, 16), "needs a number or a name"),
        ("assert t increases with x\nalways Y", (1, 10), "`rises with`"),
        ("let s = {}\nalways Y", (1, 10), "empty"),
        ("feature g: {a > b}\nalways Y", (1, 15), "lowest up"),
        ("feature g: {a < b < a}\nalways Y", (1, 21), "two places"),
        ("feature g: {a, b < c}\nalways Y", (1, 18), "between all"),
        ("target t: date\nalways Y", (1, 11), "`integer`"),
        ("budget a < 5%\nalways Y", (1, 10), "`<=`"),
        ("assert t rises x\nalways Y", (1, 16), "rises with"),
        ("assert x > 1 then y > 1\nalways Y", (1, 14), "implies"),
        ("match x\n  case a then Y", (1, 1), "`match` on line 1 has no `else`"),
        ("if 收入（万元） > 1 then Y else N", (1, 4), "backticks: `收入（万元）`"),
        ("if x > 1 then Y\n<<<<<<< HEAD\nelse N\n=======\nelse M\n>>>>>>> b", (2, 1), "conflict"),
        ("if x > 1 then\n  if y > 1 then Y\nelse N\r\n=======\r\n", (4, 1), "conflict"),
    ],
)
def test_slips_in_a_file(text, place, advice):
    error = refusal(text)
    assert (error.line, error.column) == place
    assert advice in str(error)


@pytest.mark.parametrize(
    ("text", "inner"),
    [
        ("if a > 1 then\n  if b > 1 then Y\nelse N", 2),
        ("if a > 1 then\n  if b > 1 then Y\nelse N\nelse M", 2),
        ("if a > 1 then\n\tif b > 1 then Y\n\telse if c > 1 then Z\nelif d > 1 then N else M", 3),
        ("if a > 1 then if b > 1 then Y\nelse N\nelse M", 1),
        ("if a > 1 then X\nelse if b > 1 then\n  match c\n    case p then Y\nelse N\nelse M", 3),
        ("match a\n  case p then\n    match b\n      case q then Y\n  case r then N\n  else M", 3),
        ("match a\n  case p then\n    if b > 1 then Y\n  else N\n  else M", 3),
    ],
)
def test_indentation_must_not_lie(text, inner):
    error = refusal(text)
    assert error.line == inner
    assert f"on line {inner} has no `else`" in str(error)
    assert "lines up" in str(error)


@pytest.mark.parametrize(
    "text",
    [
        "if a > 1 then Y\nelse\n  if b > 1 then N\nelse M",
        "if a > 1 then\n  if b > 1 then Y\n      else N\n else M",
        "if a > 1 then if b > 1 then Y\n              else N\nelse M",
    ],
)
def test_odd_indentation_that_misleads_nobody_is_fine(text):
    assert len(rw.leaves(rw.parse(text))) == 3


def test_the_caret_is_right_under_wide_characters_and_tabs():
    assert str(refusal("\nif\t纹理 == 清晰 && 密度 > 1 then 是 else 否")).split("\n") == [
        "a.rules:2:13: error[syntax]: `&&` does not join tests",
        "  2 | if  纹理 == 清晰 && 密度 > 1 then 是 else 否",
        "    |                  ^^",
        "help: write `and`",
    ]


def test_long_lines_are_clipped():
    tests = " and ".join(["x > 1"] * 500)
    _, line, carets, _ = str(refusal(f"if {tests} && {tests} then Y else N")).split("\n")
    assert len(line) < 120
    assert line[carets.index("^") :].startswith("&&")


def test_an_error_pickles():
    error = refusal("if x >\n&& 1")
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), copy.line, copy.column) == (type(error), str(error), 2, 1)


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (lambda: f"if {'(' * 10**6}x > 1{')' * 10**6} then Y else N", "200"),
        (lambda: f"if {'not ' * 65}x > 1 then Y else N", "64"),
        (lambda: f"let y = {'-' * 10**6}x always Y", "200"),
        (lambda: f"let y = {' + '.join('x' * 5000)} always Y", "150"),
        (lambda: f"always {'9' * 10**6}", "1e308"),
        (lambda: "if x > 1 then " * 100_001, "100,000"),
        (lambda: " " * 100_000_001, "100 MB"),
    ],
)
def test_limits(text, limit):
    message = str(refusal(text()))
    assert limit in message
    assert len(message) < 600


def test_only_text_is_parsed():
    assert "rw.load" in str(refusal(b"always Y"))


SPLICES = [
    *"\"`“”'(){}[],:.-=<>!?#\\\n\r\t\0\ufeff\ud800，１e_%",
    *[" if ", " then ", " else ", " elif ", " match ", " case ", " or ", " not ", " in ", " is "],
    *[" as ", " missing ", " always ", " feature ", " let ", " true ", "..", "...", " 1 ", " x "],
]


def mutated(seed):
    rng = random.Random(seed)
    text = str(random_tree(seed % 200, depth=2))
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(text) + 1)
        end = start + rng.choice([0, 0, 1, 5, 30, 10_000])
        text = (
            text[:start] + rng.choice(["", rng.choice(SPLICES), text[end : end + 9]]) + text[end:]
        )
    return text


def test_damaged_text_gives_a_tree_or_a_clear_error():
    parsed = 0
    for seed in range(3000):
        try:
            tree = rw.parse(mutated(seed))
        except rw.RulewoodError as error:
            assert re.match(rf"<text>:{error.line}:{error.column}: error\[syntax\]: ", str(error))
            assert "\nhelp: " in str(error)
            assert not re.search(r"\$END|[LR](PAR|BRACE|SQB)|WORD|Token", str(error))
        else:
            parsed += 1
            assert rw.parse(str(tree)) == tree
    assert 100 < parsed < 2000


def test_chinese_punctuation_that_rules_lack_is_named():
    assert "`「` starts a set" in str(refusal("if x == 「北京」 then Y else N"))
    assert "full stop" in str(refusal("if x > 1 then 通过。\nelse 拒绝"))


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("dti = a / b\nalways x", "write `let dti = …`"),
        ("feature a: number\ndti = a / 2\nalways x", "write `let dti = …`"),
        ("let a = 1\ndti = a / 2\nalways x", "write `let dti = …`"),
        ("let y = IF(time > 0, a, 0)\nalways x", "(if x > 0 then a else 0)"),
        ("let y = 2 * IF(time > 0, a, 0)\nalways x", "(if x > 0 then a else 0)"),
        ("assert if a > 1 then b > 1\nalways x", "implies"),
        ("if x > 92.5% then a else b", "write 92.5% as `0.925`"),
    ],
)
def test_habits_of_spreadsheets(text, advice):
    assert advice in str(refusal(text))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("if a > 1 then ok else no end", "rules have no `end`"),
        ("if a > 1 then ok\nelse no\nENDIF", "rules have no `ENDIF`"),
        ("if a > 1 then return ok else no", "has no `return`"),
        ("if a > 1 then ok\notherwise no", "write `else`"),
        ("if a > 1then ok else no", "put a space before `then`"),
        ("if a > 1 and < 5 then ok else no", "repeat the name"),
        ("if t + 30 days > u then ok else no", "a number has no unit"),
        ("if 2(a + 1) > 1 then ok else no", "write `2 * (…)`"),
    ],
)
def test_a_slip_is_named_and_not_guessed_at(text, words):
    assert words in str(refusal(text))
