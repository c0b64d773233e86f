"""Every example in the manual runs, page by page, in a folder that holds a copy of `examples/`.

- ```console: each `$ command` runs in bash and must print what follows; `...` stands for anything.
- ```pycon: a doctest. The blocks of a page share their names.
- ```rules: must parse.
- A block whose opening line has `file=NAME` is first written to that file.
"""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import rulewood as rw

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/**/*.md")])
BLOCK = re.compile(r"^(`{3,})(\w+)(?: file=(\S+))?\n(.*?)^\1$", re.MULTILINE | re.DOTALL)
FLAGS = doctest.ELLIPSIS | doctest.DONT_ACCEPT_TRUE_FOR_1


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def prose_of(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors_of(page):
    """The anchors that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.+)$", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def run_console(block):
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "GIT_CONFIG_GLOBAL": os.devnull,
        "PYTHONUNBUFFERED": "1",
    }
    for role in "AUTHOR", "COMMITTER":
        environment |= {f"GIT_{role}_NAME": "test", f"GIT_{role}_EMAIL": "test@example.com"}
    for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
        command, expected = re.split(r"(?<!\\)\n", step, maxsplit=1)
        printed = subprocess.run(
            ["bash", "-c", command],
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        ).stdout
        printed = re.sub(r"^rulewood: compiling.*\n", "", printed, flags=re.MULTILINE)
        if not doctest.OutputChecker().check_output(expected.strip(), printed.strip(), FLAGS):
            assert printed.strip() == expected.strip(), command


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_examples_run_as_shown(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    for _, language, file, block in BLOCK.findall(page.read_text(encoding="utf-8")):
        if file:
            Path(file).write_text(block, encoding="utf-8")
        if language == "rules":
            rw.parse(block)
        elif language == "console":
            run_console(block)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(block, names, page.name, None, 0)
            runner = doctest.DocTestRunner(optionflags=FLAGS, verbose=False)
            assert runner.run(test, clear_globs=False).failed == 0
            names = test.globs


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=name_of)
def test_links_lead_to_files_and_headings(page):
    def resolves(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors_of(target))

    links = re.findall(r"\]\((?!https?:)([^)]+)\)", prose_of(page))
    assert [link for link in links if not resolves(link)] == []
