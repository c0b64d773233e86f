"""A command's parser, with its `--help`."""

import argparse
from types import ModuleType

_REPEATS: dict[object, str] = {"?": "[{}]", "*": "[{} ...]", "+": "{} ..."}


class _Help(argparse.HelpFormatter):
    """Wraps the paragraphs of a docstring, but not those with indented lines, such as examples."""

    def _fill_text(self, text: str, width: int, indent: str) -> str:
        import textwrap

        wrapper = textwrap.TextWrapper(width, break_on_hyphens=False)  # options stay whole
        parts = text.strip().split("\n\n")
        return "\n\n".join(it if "\n " in it else wrapper.fill(it) for it in parts)


def command_parser(name: str, command: ModuleType) -> argparse.ArgumentParser:
    """Its usage line names only what must be given, since the options are listed below it."""
    parser = argparse.ArgumentParser(
        prog=f"rulewood {name}",
        description=command.__doc__,
        formatter_class=_Help,
        allow_abbrev=False,
    )
    command.configure(parser)
    words, has_options = [parser.prog], False
    for action in parser._actions[1:]:  # the first is --help
        if not action.option_strings:
            words.append(_REPEATS.get(action.nargs, "{}").format(action.metavar))
        elif action.required:
            words.append(f"{action.option_strings[0]} {action.metavar}")
        else:
            has_options = True
    parser.usage = " ".join(words) + " [options]" * has_options
    return parser
