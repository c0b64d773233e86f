import json
import os
import re
import subprocess
import sys
from xml.etree import ElementTree

import pygraphviz
import pytest
from random_programs import random_program, random_rows
from random_trees import random_tree

import rulewood as rw

PICTURES = ("mermaid", "dot", "svg", "html")
AWKWARD = [
    "</script><script>alert(1)</script>",
    '"];',
    "<img src=x onerror=alert(1)>",
    "&amp; #35; \\N \\G",
    "**bold** _it_ `code` $$x$$",
    "fa:fa-car %%{init}%% end",
    "]]> --> | {a}",
    "1. 好瓜",
]
ROW = {"age": 30, "amount": 1, "income": 1, "job": "fixed"}


def awkward_tree():
    node = rw.Match("m", dict.fromkeys(AWKWARD, "x"), "x")
    for word in AWKWARD:
        node = rw.If(rw.col(word).is_missing(), rw.Leaf("x", name=word), node)
    return rw.Tree(node, [rw.Target(AWKWARD[0], ["x"])])


def balanced(leaves, start=0):
    if leaves == 1:
        return rw.Leaf("AB"[start % 2], {"A": 1, "B": 3})
    half = leaves // 2
    below = balanced(half, start), balanced(leaves - half, start + half)
    return rw.If(rw.col("x") < start + half, *below)


def svg_texts(svg):
    return [each.text or "" for each in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def squeezed(texts):
    return re.sub(r"[\s\u2060]", "", "".join(texts))


def assert_shows_awkward_words(texts):
    for word in AWKWARD:
        for form in word, f"`{word.replace('`', '``')}`", json.dumps(word, ensure_ascii=False):
            assert squeezed([form]) in squeezed(texts)


def test_the_terminal_outline(cli, loans):
    rw.save(loans, "loans.rules")
    assert cli("show", "loans.rules", *(f"{k}={v}" for k, v in ROW.items())).out == (
        "decision (4 leaves)                                                54 rows"
        "  approve 57%, refer 5.6%, decline 37%\n"
        "├─ if age < 18 → decline as R01                                    10 rows  decline 100%\n"
        '├─ else if burden > 4 and job not in {fixed, "part time"} → refer   4 rows'
        "  approve 25%, refer 75%\n"
        "└─ ▶ else\n"
        "   ├─ ▶ job == fixed → approve                                     40 rows"
        "  approve 75%, decline 25%\n"
        "   └─ job == temp or else → refer                                  no rows\n"
        "\n"
        "let burden = amount / income\n"
        'Highlighted: the path of a row with age = 30, burden = 1, job = "fixed"\n'
    )


def test_colour_is_only_for_terminals_and_names_cannot_send_their_own(cli):
    rw.save(rw.If(rw.col("\x1b[2J") > 1, rw.Leaf("\x1b[2J", name="\x1b[2J"), "b"), "t.rules")
    assert "\x1b" not in cli("show", "t.rules").out
    coloured = cli("show", "t.rules", "--color", "always").out
    assert "\x1b[1;38" in coloured
    assert "\x1b[2J" not in coloured


def test_svg_keeps_text_as_text():
    assert_shows_awkward_words(svg_texts(rw.export(awkward_tree(), "svg")))


def test_graphviz_reads_a_node_for_each_node():
    for seed in range(25):
        tree = random_tree(seed, depth=3)
        graph = pygraphviz.AGraph(string=rw.export(tree, "dot", depth=9))
        assert sum(degree == 0 for degree in graph.out_degree()) == len(rw.leaves(tree))


def test_mermaid_draws_the_diagrams(browser, loans):
    trees = [awkward_tree(), rw.Leaf("Y"), *(random_tree(seed, depth=2) for seed in range(5))]
    diagrams = [rw.export(tree, "mermaid") for tree in trees]
    report = browser(diagrams=[*diagrams, rw.export(loans, "mermaid", row=ROW, depth=1)])
    awkward, lone, *_, folded = report["diagrams"]
    assert_shows_awkward_words(awkward["nodes"] + awkward["edges"])
    assert lone["nodes"] == ["Y"]
    assert "approve\napprove 75%, decline 25%\n40 rows" in folded["nodes"]
    assert report["surprises"] == []


def test_the_page_folds_and_keeps_text_as_text(browser):
    pages = [rw.export(tree, "html") for tree in (balanced(300), awkward_tree())]
    report = browser(pages=pages, steps=["#expand", "#collapse", "summary"])
    large, awkward = report["pages"]
    start, expanded, collapsed, reopened = (text.count("rows") for text in large["seen"])
    assert "folded below level" in large["seen"][0]
    assert collapsed < reopened < start < expanded
    assert large["seen"][1].count("→") == 300
    assert awkward["title"] == AWKWARD[0]
    assert_shows_awkward_words(awkward["seen"][1])
    assert report["surprises"] == []


@pytest.mark.parametrize("to", PICTURES)
def test_large_trees_fold_and_say_so(to):
    assert "Folded" not in rw.export(balanced(30), to)
    assert "Folded at depth 2" in rw.export(balanced(30), to, depth=2)
    assert ("300 of 300 leaves are in 32 folds" in rw.export(balanced(300), to)) == (to != "html")


def test_the_path_is_never_folded_away():
    graph = pygraphviz.AGraph(string=rw.export(balanced(256), "dot", depth=1, row={"x": 77}))
    marked = [node.attr["label"] for node in graph.nodes() if node.attr["penwidth"]]
    limits = [int(found) for label in marked for found in re.findall(r"&lt; (\d+)", label)]
    assert limits == [128, 64, 96, 80, 72, 76, 78, 77]
    assert "<b>B</b>" in marked[-1]


def test_a_wide_match_folds_its_cases():
    tree = rw.Match("x", {at: at for at in range(1000)}, -1)
    assert "954 more cases" in rw.export(tree, "mermaid")


def test_figures_come_from_data_when_it_is_given(loans):
    rows = [ROW | {"status": status} for status in ("good", "good", "good", "bad")]
    page = rw.export(loans, "html", data=rows, target="status", on_note=lambda note: None)
    assert "bad 25%, good 75%" in page
    assert "54 rows" not in page


@pytest.mark.parametrize("side", ["then", "else"])
def test_any_depth(cli, side):
    node = rw.Leaf("a")
    for at in range(5000):
        node = rw.If(rw.col("x") > at, *((node, "b") if side == "then" else ("b", node)))
    assert rw.export(node, "html").count("→") == 5001
    assert "Folded at depth 47" in rw.export(node, "dot")
    assert len(node._repr_mimebundle_()["text/html"]) < 300_000
    with pytest.raises(rw.RulewoodError, match="Lower --depth"):
        rw.export(node, "svg", depth=5000)
    rw.save(node, "deep.rules")
    assert cli("show", "deep.rules", "--depth", 5000).out.count("→") == 5001


@pytest.mark.parametrize(
    "text",
    ["if a > 1 then ? else Y", "?", "target t: number\nif a > x then Y [n: 1] else (1, 2) [Y: 1]"],
)
def test_a_notebook_draws_unfinished_trees_with_or_without_graphviz(text, monkeypatch):
    tree = rw.parse(text.replace("?", "always ?") if text == "?" else text)
    assert svg_texts(tree._repr_mimebundle_()["image/svg+xml"])
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    bundle = tree._repr_mimebundle_()
    assert bundle.keys() == {"text/plain", "text/html"}
    assert bundle["text/plain"] == str(tree).rstrip()
    with pytest.raises(rw.RulewoodError, match="pip install pygraphviz"):
        rw.export(tree, "png")


def test_png_draws_chinese(chinese_font):
    first, second = (rw.export(rw.Leaf(word), "png") for word in ("是", "否"))
    assert first.startswith(b"\x89PNG")
    assert first != second


def test_png_is_refused_rather_than_drawn_with_boxes(tmp_path):
    (tmp_path / "fonts.conf").write_text(
        f"<fontconfig><cachedir>{tmp_path}</cachedir></fontconfig>"
    )
    done = subprocess.run(
        [sys.executable, "-m", "rulewood", "show", "-", "-o", tmp_path / "t.png"],
        input="always 是",
        env=os.environ | {"FONTCONFIG_FILE": str(tmp_path / "fonts.conf")},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 2
    assert "是" in done.stderr
    assert "fonts-noto-cjk" in done.stderr
    assert not (tmp_path / "t.png").exists()


def test_a_picture_of_other_outcomes_is_quiet_and_keeps_figures_apart():
    tree, notes = rw.parse("if x > 1 then approve else refer"), []
    rows = {"x": [2, 3, 0], "bad": [0, 1, 1]}
    assert "0: 50%, 1: 50%" in rw.export(tree, "dot", data=rows, target="bad", on_note=notes.append)
    assert not notes


def test_formulas_sub_decisions_and_outcomes(cli, care):
    rw.save(care, "care.rules")
    assert [
        " ".join(it.split())
        for it in cli("show", "care.rules", "age=90", "country=AT").out.splitlines()
    ] == [
        "care, days (2 leaves) 8 rows yes 12%, no 88%",
        "├─ ▶ if risk == high and country in EU → (admit, points + 1) 4 rows yes 25%, no 75%",
        "└─ else → (missing, 0) 4 rows no 100%",
        "",
        "let points (2 leaves)",
        "├─ ▶ if age >= 80 → 2",
        "└─ else → 0",
        "",
        "let EU = {AT, BE}",
        "let risk = if points > 1 then high else low",
        "The shares are of the outcome died.",
        'Highlighted: the path of a row with risk = "high", country = "AT", points = 2',
    ]
    assert {"let points", "age >= 80", "(missing, 0)"} <= {*svg_texts(rw.export(care, "svg"))}


def test_random_programs_are_drawn():
    for seed in range(25):
        tree = random_program(seed)
        (row,) = random_rows(tree, seed, 1)
        graph = pygraphviz.AGraph(string=rw.export(tree, "dot", row=row))
        own = [node for node in graph if node.startswith("n")]
        assert len(own) == len(list(rw.walk(tree)))
        assert len(graph) - graph.number_of_edges() == 1 + sum(
            it.name.startswith("cluster") for it in graph.subgraphs() if it.name
        )


def test_a_browser_draws_sub_decisions(browser, care):
    found = browser(diagrams=[rw.export(care, "mermaid", row={"age": 9, "country": "AT"})])
    assert {"age >= 80", "2"} <= {*found["diagrams"][0]["nodes"]}


def test_a_graph_gives_the_rows_at_each_split():
    tree = rw.parse("if x > 2 then a [a: 5] else if x > 1 then b [b: 7] else a [a: 11, b: 1]")
    splits = [line for line in rw.export(tree, "dot").splitlines() if "x &gt;" in line]
    assert "24 rows" in splits[0]
    assert "19 rows" in splits[1]


def test_a_long_test_has_its_figures_below_it(cli):
    test = " and ".join(f"feature_{n} > 1" for n in range(5))
    rw.save(rw.parse(f"if {test} then a [a: 10] else b [b: 20]"), "long.rules")
    assert cli("show", "long.rules").out.splitlines() == [
        "decision (2 leaves)  30 rows  a 33%, b 67%",
        f"├─ if {test} → a",
        "│                    10 rows  a 100%",
        "└─ else → b          20 rows  b 100%",
    ]
