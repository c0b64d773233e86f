"""Highlighting, the VS Code extension and Neovim, each in the real program."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest
from programs import need
from pygments.token import Comment, Error, Keyword, Name, Number, String

from rulewood.text.grammar import grammar_text
from rulewood.tree.formulas import FUNCTIONS

ROOT = Path(__file__).parents[2]
EXTENSION = ROOT / "editors" / "vscode"
TEXTMATE = EXTENSION / "syntaxes" / "rulewood.tmLanguage.json"
KEYWORDS = set(re.findall(r'^[A-Z_]+: "([a-z]+)"i$', grammar_text(), re.MULTILINE))
SAMPLE = 'IF `a if` ≥ 2024-01-31 and 年if == "x # y" or iffy < max(1.5, b2) then budget  # else'


@pytest.fixture
def lexer():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    ((name, place),) = project["entry-points"]["pygments.lexers"].items()
    return EntryPoint(name, place, "pygments.lexers").load()()


@pytest.fixture
def modules():
    folder = os.environ.get("RULEWOOD_NODE_MODULES")
    need(folder and shutil.which("node"), "Node, and its packages in RULEWOOD_NODE_MODULES")
    return Path(folder)


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_highlighters_have_the_keywords_of_the_grammar(lexer):
    assert {"if", "rises", "missing"} < KEYWORDS
    for patterns in TEXTMATE.read_text(encoding="utf-8"), str(lexer.tokens):
        words = "|".join(re.findall(r"\(\?i:\(?([A-Za-z|]+)\)", patterns)).lower().split("|")
        assert set(words) == KEYWORDS | set(FUNCTIONS)


def test_pygments(lexer, examples):
    kinds = {text: kind for kind, text in lexer.get_tokens("\n".join([*KEYWORDS, SAMPLE]))}
    assert all(kinds[word] in Keyword for word in {*KEYWORDS, "IF"} - {"budget"})
    wanted = {"`a if`": Name, "年if": Name, "iffy": Name, "budget": Name, "max": Name.Builtin}
    wanted |= {'"x # y"': String, "2024-01-31": Number, "1.5": Number, "# else": Comment}
    assert all(kinds[text] in kind for text, kind in wanted.items())
    for path in examples.glob("*.rules"):
        assert Error not in dict(lexer.get_tokens(path.read_text(encoding="utf-8")))


def test_textmate(modules):
    def scopes(text):
        script, environment = Path(__file__).with_name("scopes.cjs"), {"NODE_PATH": str(modules)}
        pairs = json.loads(run("node", script, TEXTMATE, input=text, env=os.environ | environment))
        return [
            (piece, kind) for piece, scope in pairs if (kind := scope.split(".")[0]) != "source"
        ]

    assert set(dict(scopes("\n".join(KEYWORDS)))) == KEYWORDS
    assert scopes(SAMPLE) == [
        *[("IF", "keyword"), ("`a if`", "variable"), ("≥", "keyword"), ("2024-01-31", "constant")],
        *[("and", "keyword"), ("==", "keyword"), ('"x # y"', "string"), ("or", "keyword")],
        *[("<", "keyword"), ("max", "support"), ("1.5", "constant"), ("then", "keyword")],
        ("# else", "comment"),
    ]


def test_the_extension_packages(modules, tmp_path):
    folder = shutil.copytree(EXTENSION, tmp_path / "it", ignore=lambda *_: ["node_modules"])
    manifest = json.loads((folder / "package.json").read_text(encoding="utf-8"))
    program, *words = manifest["scripts"]["package"].split()
    run("node", "--check", folder / manifest["main"])
    run(modules / ".bin" / program, *words, "--no-dependencies", "-o", "it.vsix", cwd=folder)
    (language,), (grammar,) = (manifest["contributes"][it] for it in ("languages", "grammars"))
    named = {manifest["main"], language["configuration"], grammar["path"]}
    with zipfile.ZipFile(folder / "it.vsix") as package:
        assert {f"extension{name[1:]}" for name in named} < set(package.namelist())


def test_neovim_with_the_lines_of_the_manual(tmp_path):
    need(shutil.which("nvim"), "Neovim")
    page = (ROOT / "docs/guides/editors.md").read_text(encoding="utf-8")
    (tmp_path / "init.lua").write_text(re.search(r"```lua\n(.*?)```", page, re.DOTALL)[1])
    line = 'if 职业 == "😀" thne a else b'
    (tmp_path / "policy.rules").write_text(line, encoding="utf-8")
    script = """lua
        vim.wait(200000, function() return #vim.diagnostic.get(0) > 0 end)
        local it = vim.diagnostic.get(0)[1] or {}
        io.stdout:write(vim.fn.json_encode({ vim.bo.filetype, it.col, it.end_col }))
    """
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    homes = {f"XDG_{it}_HOME": str(tmp_path) for it in ("CACHE", "CONFIG", "DATA", "STATE")}
    command = "nvim", "--headless", "-u", "init.lua", "policy.rules", "-c", " ".join(script.split())
    shown = run(*command, "-c", "qa!", cwd=tmp_path, env=os.environ | homes | {"PATH": path})
    filetype, start, end = json.loads(shown)
    assert (filetype, line.encode()[start:end]) == ("rulewood", b"thne")
