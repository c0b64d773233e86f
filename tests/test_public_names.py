import re
from importlib import import_module
from pathlib import Path

import rulewood as rw
from rulewood.cli.main import COMMANDS

REFERENCE = Path(__file__).parent.parent / "docs" / "reference"


def test_type_checkers_see_the_names_that_programs_do():
    stub = Path(rw.__file__).with_suffix(".pyi").read_text(encoding="utf-8")
    imports = re.findall(r"from (\S+) import (\w+) as", stub)
    assert {name: getattr(import_module(home), name) for home, name in imports} == {
        name: getattr(rw, name) for name in rw.__all__
    }


def test_the_reference_lists_every_name_and_command():
    text = (REFERENCE / "python.md").read_text(encoding="utf-8")
    assert [name for name in rw.__all__ if not re.search(rf"`rw\.{name}\b", text)] == []
    text = (REFERENCE / "commands.md").read_text(encoding="utf-8")
    assert [name for name in COMMANDS if f"`rulewood {name}" not in text] == []
