"""What all commands share: arguments, locales, signals and streams that fail."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

RULES = "if 收入 > 1 then 是 else 否"
COMMAND = [sys.executable, "-m", "rulewood"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and locales")


def test_a_path_after_two_dashes_may_start_with_one(cli):
    Path("-r.rules").write_text(RULES, encoding="utf-8")
    Path("--proba").write_text("收入\n2\n", encoding="utf-8")
    ran = cli("predict", "--explain", "--", "-r.rules", "--proba")
    assert ran.out == "收入,prediction,rule\n2,是,line 1:16\n"


@pytest.mark.parametrize(
    "words",
    [
        *(f"{name} - -" for name in ("predict", "explain", "score", "recount", "prune", "update")),
        "merge - - a.rules",
        "check - --data -",
        "learn - --start -",
        "learn - --target y --validation -",
    ],
)
def test_standard_input_is_read_only_once(cli, words):
    ran = cli(*words.split(), stdin=RULES)
    assert (ran.status, "`-` is given twice" in ran.err) == (2, True)


def test_an_argument_that_is_not_text_is_refused(cli):
    Path("d.csv").write_text("收入\n2\n", encoding="utf-8")
    ran = cli("predict", "-", "d.csv", "--prefix", "\udcff", stdin=RULES)
    assert (ran.status, "not UTF-8" in ran.err) == (2, True)


@posix
def test_chinese_arguments_work_in_an_ascii_locale(tmp_path):
    (tmp_path / "规则.rules").write_text(RULES, encoding="utf-8")
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    words = [*COMMAND, "explain", "规则.rules", "收入=2"]
    assert "decision: 是" in subprocess.check_output(words, env=env, cwd=tmp_path).decode()


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_while_writing_leaves_the_old_file_and_nothing_else(tmp_path, name):
    (path := tmp_path / "r.rules").write_text(RULES, encoding="utf-8")
    script = (
        "import os, signal; from rulewood.cli.main import main\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"os.fsync = lambda _: signal.raise_signal(signal.{name})\n"
        "raise SystemExit(main())"
    )
    ran = subprocess.run(
        [sys.executable, "-c", script, "fmt", path], capture_output=True, check=False
    )
    assert (ran.returncode, ran.stderr) == (128 + getattr(signal, name), b"")
    assert (os.listdir(tmp_path), path.read_text(encoding="utf-8")) == (["r.rules"], RULES)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize(("rules", "stream"), [(RULES, "stdout"), ("if", "stderr")])
def test_a_full_stream_gives_status_two(rules, stream):
    with open("/dev/full", "wb") as full:
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, stream: full}
        ran = subprocess.run([*COMMAND, "fmt", "-"], input=rules.encode(), check=False, **streams)
    assert ran.returncode == 2
    assert b"Traceback" not in (ran.stderr or b"")


def test_the_installed_command_finishes_its_output_and_its_tidying(tmp_path):
    script = (
        "import atexit, sys; from rulewood.cli import main\n"
        "run = main.main\n"
        "main.main = lambda: (atexit.register(open, 'tidied', 'w'), run())[1]\n"
        "sys.exit(main.program())"
    )
    (tmp_path / "r.rules").write_text("if x > 1 then a else if x > 2 then b else c")
    words = [sys.executable, "-c", script, "check", "r.rules"]
    ran = subprocess.run(words, capture_output=True, cwd=tmp_path, check=False)
    assert (ran.returncode, ran.stderr.count(b"Traceback")) == (1, 0)
    assert b"r.rules:1:" in ran.stdout
    assert (tmp_path / "tidied").exists()
