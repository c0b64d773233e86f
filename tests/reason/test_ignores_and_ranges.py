"""What keeps `check` switched on: ignores, the warnings about ranges, folders and annotations."""

import random
import re
from pathlib import Path

import pytest

import rulewood as rw
from rulewood.reason.check.codes import KNOWN_CODES
from rulewood.reason.check.ignores import with_ignore

ROOT = Path(__file__).parents[2]
RANGE_CODES = {"gap", "overlap", "unlisted-case"}
TWO = "if a > 1 then x as A\nelse if b > 1 then y as B\nelse z\n"
IGNORE = "# rulewood: ignore[missing-bypass]"
JOBS = "feature job: {a, b, c}\nmatch job\n  case a then x\n"


def found(text, **options):
    return [(one.code, one.line) for one in rw.check(rw.parse(text), **options)]


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (TWO.replace("as A", f"as A  {IGNORE}"), [("missing-bypass", 2)]),
        (TWO.replace("as B", f"as B  # why {IGNORE}"), [("missing-bypass", 1)]),
        (TWO.replace("else if", f"{IGNORE}\nelse if"), [("missing-bypass", 1)]),
        (f"{IGNORE}\n\n{TWO}", []),
        (f"{IGNORE}\n{TWO}", []),
        (f"{IGNORE}\n{TWO}".replace("\n", "\r\n"), []),
        (f"if a > 1 then\n  if b > 1 then x as A  {IGNORE}\n  else y\nelse z\n", []),
        (f"match a  {IGNORE}\n  case 1 then x as A\n  else y\n", []),
        (
            f"if a > 1 then x as A\nelse y  {IGNORE}\n",
            [("missing-bypass", 1), ("unused-ignore", 2)],
        ),
        (
            "# rulewood: ignore[hole]\nif a > 1 then ?\nelse y\n",
            [("unused-ignore", 1), ("hole", 2)],
        ),
        ("# rulewood: ignore[unhit-rule]\n# rulewood: data = a.csv\nalways y\n", []),
        ('if a == "# rulewood: ignore[gap]" then x\nelse y\n', []),
    ],
)
def test_an_ignore_hides_the_findings_of_its_own_rule_before_and_after_fmt(text, left):
    assert found(text) == found(rw.fmt(text)) == left


def test_codes_are_ignored_by_option_but_errors_stay():
    assert found(TWO, ignore="missing-bypass") == []
    assert found("if a > 1 then ? else y", ignore=["hole"]) == [("hole", 1)]
    with pytest.raises(rw.RulewoodError, match="Did you mean `missing-bypass`"):
        found(TWO, ignore=["missing-bypas"])


def test_every_documented_code_can_be_named():
    page = (ROOT / "docs/reference/findings.md").read_text(encoding="utf-8")
    codes = re.findall(r"^\| `([a-z-]+)` \| (?:error|warning|note)", page, re.MULTILINE)
    assert RANGE_CODES < set(codes) <= set(KNOWN_CODES)


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_the_added_comment_hides_its_finding(end):
    text = "if 0 < a < 5 then x as A  # why\nelse if 6 < a\n  and a < 9 then y as B\nelse z\n"
    text = text.replace("\n", end)
    for left in 3, 2, 1:
        findings = rw.check(rw.parse(text))
        assert len(findings) == left
        text = with_ignore(text, findings[0])
    assert found(text) == found(rw.fmt(text)) == []
    assert text.count(end) == 4


@pytest.mark.parametrize(
    ("text", "code", "decision"),
    [
        ("if 0 <= v < 10 then x else if 11 <= v < 20 then y else z", "gap", "z"),
        ("if v >= 20 then x else if v > 0 and v < 20 and v != 5 then y else z", None, None),
        ("if v <= 59 then x else if v >= 60 then y else z", "gap", "z"),
        ("if v < 60 then x else if v > 60 then y else z", "gap", "z"),
        ("if v / w < 1 then x else if 2 < v / w < 3 then y else z", "gap", "z"),
        ("if v < 2024-01-01 then x else if 2024-01-01 < v < 2025-01-01 then y else z", "gap", "z"),
        ("if 0 <= v < 10 then x else if 11 <= v < 20 then y else z as Rest", None, None),
        (
            "feature v: integer\nif 0 <= v <= 9 then x else if 10 <= v < 20 then y else z",
            None,
            None,
        ),
        ("if v < 18 then x else if v > 65 then y else z", None, None),
        ("if 0 <= v <= 10 then x else if 10 <= v < 20 then y else z", "overlap", "x"),
        ("if 0 <= v <= 10 and w > 1 then x else if 5 <= v < 20 then y else z", None, None),
        ("if v <= 10 then x else if v <= 20 then y else z", None, None),
        (JOBS + "  case b or else y", "unlisted-case", "y"),
        (JOBS + "  case b, c or else y", None, None),
        (JOBS + "  else y", None, None),
        (JOBS.replace("c}", "c, ...}") + "  case b or else y", None, None),
    ],
)
def test_slips_in_ranges_and_cases_have_an_example(text, code, decision):
    tree = rw.parse(text)
    findings = [one for one in rw.check(tree) if one.code in RANGE_CODES]
    assert [(it.code, rw.predict_one(tree, it.example)) for it in findings] == (
        [(code, decision)] if code else []
    )
    assert not any(None in one.example.values() for one in findings)


@pytest.mark.parametrize(
    "text",
    [
        "if 0 <= v < 10 then x else if 11 <= v < 20 then y else z",
        "if 0 <= v < 5 then x as Low else if 11 <= v < 20 then x else z",
        "if v <= 9 then x else if v >= 10 then y else z",
        "if 0 <= v <= 10 then x else if 10 <= v < 20 then y else z",
        JOBS + "  case b or else y",
    ],
)
def test_recounting_a_policy_keeps_its_slips_in_sight(text):
    tree = rw.parse("target decision: {x, y, z}\n" + text)
    rows = [{"v": v, "job": "abc"[v % 3], "decision": "xyz"[v // 10]} for v in range(30)]
    before, after = (
        [one.message for one in rw.check(it) if one.code in RANGE_CODES]
        for it in (tree, rw.recount(tree, rows, on_note=lambda _: None))
    )
    assert len(before) == 1
    assert after == before


@pytest.mark.parametrize(
    "text",
    [
        "if v < 5 then p [p: 9] else if v > 5 then p [p: 9] else q [q: 4]",
        "if 2 < v <= 4 then p [p: 9] else if 3 < v <= 6 then p [p: 9] else q [q: 40]",
        "if 2 < v <= 4 then p [p: 9] else if v > 8 then p [p: 9] else q [q: 40]",
    ],
)
def test_what_a_learner_writes_for_the_sake_of_its_rows_is_no_slip(text):
    assert RANGE_CODES & {code for code, _ in found(re.sub(r"\[.*?]", "", text))}
    assert not RANGE_CODES & {code for code, _ in found(text)}


def test_the_summary_counts_proved_ranges(cli):
    rules = "target fee: number 0..9\nassert fee != 2\nif v > 1 then 3 else {}\n"
    for last, summary in (
        (4, "no findings; 1 assert and 1 range proved"),
        (2, "1 error; 1 range proved"),
        (10, "1 error; 1 assert proved"),
    ):
        Path("fee.rules").write_text(rules.format(last), encoding="utf-8")
        assert cli("check", "fee.rules").out.endswith(f"fee.rules: {summary}\n")


@pytest.mark.parametrize("algorithm", ["id3", "cart"])
def test_learned_trees_have_no_such_slips(algorithm):
    dice = random.Random(0)
    rows = [{"v": dice.randrange(12), "job": dice.choice("abcd")} for _ in range(80)]
    rows = [row | {"y": "pq"[(row["v"] // 2 + (row["job"] < "c")) % 2]} for row in rows]
    tree = rw.learn(rows, "y", algorithm=algorithm)
    assert len(rw.leaves(tree)) > 4
    assert not RANGE_CODES & {one.code for one in rw.check(tree)}


def test_folders_and_patches(cli):
    for name in "p/a.rules", "p/deep/b.rules", "p/.hidden/c.rules", "p/notes.txt":
        Path(name).parent.mkdir(exist_ok=True, parents=True)
        Path(name).write_text("always   x", encoding="utf-8")
    assert cli("check", "p").out == "p/a.rules: no findings\np/deep/b.rules: no findings\n"
    patch = cli("fmt", "--diff", "p/deep")
    assert patch.status == 1
    assert patch.out.endswith("-always   x\n\\ No newline at end of file\n+always x\n")
    assert [cli("fmt", *words).status for words in (["--check", "p"], "p", ["--diff", "p"])] == [
        1,
        0,
        0,
    ]
    Path("empty").mkdir()
    assert cli("check", "empty").status == 2


def test_annotations_are_escaped(cli):
    Path("a,b.rules").write_text("if `5%` > 1 then x as A\nelse y\n", encoding="utf-8")
    Path("bad.rules").write_text("if\n", encoding="utf-8")
    ran = cli("check", "--format", "github", ".")
    warning, _, error = ran.out.splitlines()
    assert warning.startswith("::warning file=a%2Cb.rules,line=1,endLine=1,col=4,")
    assert "title=missing-bypass::when `5%25` is missing" in warning
    assert "%0Aexample: " in warning
    assert error.startswith("::error file=bad.rules,line=1,")
    assert ran.status == 2


def test_a_hidden_doubt_is_not_a_proof(cli):
    text = "assert a > 1 and a < 0 implies prediction == x\nif a > 1 then x else y\n"
    ran = cli("check", "-", "--ignore", "gap,assert-vacuous", stdin=text)
    assert (ran.status, ran.out) == (0, "<stdin>: no findings\n")
