import re
import shlex
from importlib import import_module

import pytest

from rulewood.cli.main import COMMANDS
from rulewood.cli.usage import command_parser


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_one_line_of_usage_and_examples_that_parse(cli, name):
    status, out, _ = cli(name, "--help")
    usage, gap = out.splitlines()[:2]
    assert (status, usage.startswith(f"usage: rulewood {name}"), gap) == (0, True, "")
    parser = command_parser(name, import_module(f"rulewood.cli.commands.{name.replace('-', '_')}"))
    examples = re.findall(rf"^  .*?rulewood {name} (.+?)(?:  .*| < .*)?$", parser.description, re.M)
    assert examples or name in ("lsp", "git-setup", "git-diff")
    for example in examples:
        assert example in out
        assert parser.parse_known_intermixed_args(shlex.split(example))[1] == []


def test_a_slip_shows_the_commands_form(cli):
    status, _, err = cli("score", "p.rules")
    assert (status, err.splitlines()[0]) == (2, "usage: rulewood score RULES DATA [options]")
    assert "required: DATA" in err
    assert "`rulewood score RULES DATA [options]`" in cli("score", "p.rules", "--data", "t.csv").err
    assert "gains DATA --target COL [options]" in cli("gains").err


def test_a_diagnostic_without_a_place_says_error_once(cli):
    rules = "feature age: number\nif age > 1 then A else B"
    assert cli("restrict", "-", "aeg > 3", stdin=rules).err.startswith("error[unknown-feature]")


def test_standard_input_cannot_be_both_the_data_and_the_baseline(cli, examples):
    ran = cli("score", examples / "loans.rules", "-", "--baseline", "-")
    assert (ran.status, "`-` is given twice" in ran.err) == (2, True)


def test_messages_leave_out_the_spelling_for_python(cli, tmp_path):
    (tmp_path / "t.csv").write_text("1,2,a\n3,4,b\n5,6,a\n")
    assert "with `--columns a,b,c` or," in cli("learn", "t.csv", "--target", "y").err
    (tmp_path / "t.csv").write_text("x (y=),y\n1,a\n")
    assert cli("learn", "t.csv").err.endswith("with --target.\n")
    assert "x (y=)" in cli("learn", "t.csv", "--target", "z").err
