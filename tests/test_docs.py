"""Every example in the manual runs, page by page, in a folder that holds a copy of `examples/`.

- ```console: each `$ command` runs in bash and must print what follows; `...` stands for anything.
  It must exit with 0, unless `$ echo $?` comes next and shows another status. In a pipeline,
  only the last command may fail, since a reader's shell reports no other.
- ```pycon: a doctest. The blocks of a page share their names.
- ```rules: must parse.
- A block whose opening line has `file=NAME` is first written to that file.
- Any other block must be listed in `NOT_RUN`.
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
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
BLOCK = re.compile(r"^(`{3,})(\w+)(?: file=(\S+))?\n(.*?)^\1$", re.MULTILINE | re.DOTALL)
STEP = re.compile(
    r"\$ (?P<command>(?:.*\\\n)*.*)\n"
    r"(?P<output>(?:(?!\$ ).*\n)*)"
    r"(?:\$ echo \$\?\n(?P<status>\d+)\n)?"
)
FLAGS = doctest.ELLIPSIS | doctest.DONT_ACCEPT_TRUE_FOR_1
NOT_RUN = {
    "README.md": {"sh"},  # these install, as `.ci/run` does
    "README.zh.md": {"sh"},
    "docs/speed.md": {"sh"},
    "docs/guides/editors.md": {"sh", "text", "lua"},  # `tests/editor/` tries these
    "docs/guides/merge-changes.md": {"yaml"},  # settings for other programs
}


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def prose_of(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors_of(page):
    """The anchors that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.+)$", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def run_in_bash(command):
    """What a command prints, and the statuses of its first pipeline to fail, or else its last."""
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "GIT_CONFIG_GLOBAL": os.devnull,
        "PYTHONUNBUFFERED": "1",
    }
    for role in "AUTHOR", "COMMITTER":
        environment |= {f"GIT_{role}_NAME": "test", f"GIT_{role}_EMAIL": "test@example.com"}
    script = f"""exec 3>&2 2>&1; trap 'echo "${{PIPESTATUS[@]}}" >&3' EXIT\n{command}"""
    ran = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", script],
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )
    printed = re.sub(r"^rulewood: compiling.*\n", "", ran.stdout, flags=re.MULTILINE)
    return printed.strip(), [int(status) for status in ran.stderr.split()]


def run_console(block):
    assert STEP.sub("", block) == "", "these lines belong to no command"
    for step in STEP.finditer(block):
        command, expected = step["command"], step["output"].strip()
        printed, statuses = run_in_bash(command)
        if not doctest.OutputChecker().check_output(expected, printed, FLAGS):
            assert printed == expected, command
        assert statuses == [0] * (len(statuses) - 1) + [int(step["status"] or 0)], command


def run_pycon(block, names):
    test = doctest.DocTestParser().get_doctest(block, names, "example", None, 0)
    ran = doctest.DocTestRunner(optionflags=FLAGS, verbose=False).run(test, clear_globs=False)
    assert ran.failed == 0
    assert ran.attempted == len(test.examples) > 0
    return test.globs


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
            names = run_pycon(block, names)
        else:
            assert file or language in NOT_RUN.get(name_of(page), ()), block


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_no_example_stands_outside_a_block(page):
    assert re.findall(r"^[\s>]*(?:```|~~~|\$ |>>> ).*", prose_of(page), re.MULTILINE) == []


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_to_files_and_headings(page):
    def resolves(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors_of(target))

    links = re.findall(r"\]\((?!https?:)([^)]+)\)", prose_of(page))
    assert [link for link in links if not resolves(link)] == []


def test_the_index_lists_every_page():
    index = prose_of(ROOT / "docs" / "README.md")
    pages = [f"{page.parent.name}/{page.name}" for page in ROOT.glob("docs/*/*.md")]
    assert [page for page in pages if f"]({page})" not in index] == []


@pytest.mark.parametrize(
    "block",
    [
        "$ false\n",
        "$ false | cat\n",
        "$ false; true\n",
        "$ false && true\n",
        "$ true\n$ echo $?\n1\n",
        "$ (exit 2)\n$ echo $?\n1\n",
        "$ false | cat\n$ echo $?\n1\n",
        "$ echo a >&2\n",
        "$ echo a\nb\n",
        "echo a\n",
    ],
)
def test_a_wrong_example_fails(block):
    run_console("$ echo a | grep b\n$ echo $?\n1\n$ echo a \\\n  b\na ...\n")
    with pytest.raises(AssertionError):
        run_console(block)
