"""Pick the command, run it, and turn what went wrong into an exit status."""

import argparse
import atexit
import errno
import gc
import os
import re
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any

from rulewood import __version__
from rulewood.cli.options.wildcards import expand_wildcards
from rulewood.cli.process import (
    leave_ascii_locale,
    prepare_streams,
    spare_idle_work,
    unwind_on_signals,
)
from rulewood.cli.usage import command_parser
from rulewood.errors import RulewoodError, did_you_mean
from rulewood.files import require_unread

# Each is a module in `commands` with `configure(parser)` and `run(args) -> int`. Only the one
# that is asked for is imported. Its docstring is its help.
_JOBS = {
    "learn from data": {
        "learn": "learn rules from a table",
        "gains": "show how well each column splits the target",
        "prune": "cut a tree back",
        "update": "change rules only where new data demands it",
        "recount": "refresh the counts from data",
    },
    "write and prove": {
        "fmt": "rewrite rule files in the standard layout",
        "check": "find dead branches, broken asserts and other mistakes",
        "test": "run tables of examples against the rules",
        "cases": "write a table of examples that covers the rules",
        "list": "print one flat rule per leaf",
        "simplify": "shorten rules without changing any decision",
        "restrict": "show the rules that apply to some of the inputs",
        "rename": "rename features or classes everywhere",
        "lsp": "run the language server, for an editor",
    },
    "run and watch": {
        "predict": "decide every row of a table",
        "explain": "show why a row gets its decision",
        "score": "measure rules against known outcomes",
        "report": "write a page or a workbook on how the rules are doing",
    },
    "bring in and take out": {
        "import": "read a policy from SQL, a decision table or DMN",
        "export": "write the rules as SQL, Python, JSON, a table or a picture",
        "show": "draw the tree",
    },
    "review changes": {
        "diff": "show who gets a different answer",
        "merge": "merge two edits of one rule file",
        "git-setup": "make git diff and merge rule files by their meaning",
        "git-diff": "the diff driver that git-setup gives to git",
    },
}
COMMANDS = {name: summary for group in _JOBS.values() for name, summary in group.items()}
# The arguments that name something to read, in any command.
_SOURCES = (
    *("rules", "data", "words", "start", "validation", "baseline", "against"),
    *("old", "new", "base", "ours", "theirs"),
)
_OPERAND = "\0"  # no real argument holds it


def _overview() -> argparse.ArgumentParser:
    listed = "\n\n".join(
        "\n".join([f"{job}:", *(f"  {name:<11}{summary}" for name, summary in group.items())])
        for job, group in _JOBS.items()
    )
    parser = argparse.ArgumentParser(
        prog="rulewood",
        usage="rulewood COMMAND [options]",
        description=f"Decision trees as text.\n\n{listed}",
        epilog="Start with:  rulewood learn DATA.csv --target COLUMN\n"
        "`rulewood COMMAND --help` explains a command.\n"
        "Exit status: 0 fine; 1 findings, differences or conflicts; 2 unusable input.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"rulewood {__version__}")
    return parser


def _dispatch(words: list[str]) -> int:
    if not words or words[0].startswith("-"):
        _overview().parse_args(words[:1])
        _overview().print_help(sys.stderr)
        return 2
    name, *rest = words
    if name not in COMMANDS:
        hint = did_you_mean(name, COMMANDS) or " `rulewood --help` lists them."
        raise RulewoodError(f"there is no command `{name}`.{hint}")
    command = import_module(f"rulewood.cli.commands.{name.replace('-', '_')}")
    args = _parsed(command_parser(name, command), rest)
    if name != "git-diff":  # git's paths are only labels
        expand_wildcards(args, _SOURCES)
        _require_one_standard_input(args)
    # Only rules may replace rules. Predictions lack their data's other sheets and formulas.
    kept = ("data", "rules" if name == "predict" else "validation")
    require_unread(vars(args).get("output"), map(vars(args).get, kept))
    status: int = command.run(args)
    sys.stdout.flush()
    return status


def _parsed(parser: argparse.ArgumentParser, words: list[str]) -> argparse.Namespace:
    """Options may stand anywhere before `--`. Some versions of argparse then lose the `--`."""
    end = words.index("--") if "--" in words else len(words)
    marked = [*words[:end], *(_OPERAND + word for word in words[end + 1 :])]
    args, unknown = parser.parse_known_intermixed_args(marked)
    if unknown:
        word = _unmarked(unknown[0])
        options = re.findall(r"--[a-z][a-z-]*", parser.format_help())
        hint = did_you_mean(word.partition("=")[0], options) if word.startswith("--") else ""
        if word in ("-o", "--output"):
            hint = " To keep what it prints, add `> FILE`."
        hint = hint or f" Its form is `{parser.usage}`; see `{parser.prog} --help`."
        raise RulewoodError(f"`{parser.prog}` does not take `{word}`.{hint}")
    return argparse.Namespace(**{name: _unmarked(value) for name, value in vars(args).items()})


def _unmarked(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_unmarked, value))
    return value.removeprefix(_OPERAND) if isinstance(value, str) else value


def _require_one_standard_input(args: argparse.Namespace) -> None:
    values = [getattr(args, name, None) for name in _SOURCES]
    if sum((value if isinstance(value, list) else [value]).count("-") for value in values) > 1:
        raise RulewoodError(
            "`-` is given twice, and standard input can be read only once: it can hold one input "
            "or the other, but not both. Name a file for one of them."
        )


def program() -> int:
    """The `rulewood` command. It spares Python the unloading of libraries, which takes a while."""
    statuses: list[int] = []
    atexit.register(lambda: statuses and os._exit(statuses[0]))  # the first in is the last to run
    statuses.append(main())
    return statuses[0]


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status. Without `argv`, the process is ours to set up."""
    signals = []
    if argv is None:
        leave_ascii_locale()
        spare_idle_work()
        signals = unwind_on_signals()
    prepare_streams()
    try:
        return _dispatch(list(sys.argv[1:] if argv is None else argv))
    except (Exception, KeyboardInterrupt) as error:
        if signals or isinstance(error, KeyboardInterrupt):  # libraries may turn it into any error
            return 128 + (signals[0] if signals else signal.SIGINT)
        if not isinstance(error, RulewoodError | MemoryError | OSError | UnicodeEncodeError):
            raise
        if _is_closed_pipe(error):
            return 141
        with suppress(OSError):
            print(_complaint(error), file=sys.stderr)
        return 2
    finally:
        _flush_or_drop()
        if argv is None:
            gc.freeze()  # or Python's exit searches all that was imported for cycles


def _is_closed_pipe(error: BaseException) -> bool:
    """Windows reports one as EINVAL. An error about a file would name the file."""
    if not isinstance(error, OSError):
        return False
    return isinstance(error, BrokenPipeError) or (
        error.errno == errno.EINVAL and not error.filename
    )


def _complaint(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "error: out of memory. Try fewer rows or columns."
    if isinstance(error, UnicodeEncodeError):
        return f"error: {error.object[:80]!r} is not UTF-8 text. Set the terminal to UTF-8."
    if isinstance(error, OSError):
        return f"error: {error.filename or 'standard output'}: {error.strerror or error}"
    from rulewood.cli.console import error_text  # `--help` does without attrs

    return error_text(error)


def _flush_or_drop() -> None:
    """Discard what cannot be written, or Python's last flush would fail again, noisily."""
    for descriptor, stream in enumerate((sys.stdout, sys.stderr), 1):
        try:
            stream.flush()
        except OSError:
            if stream in (sys.__stdout__, sys.__stderr__):
                os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
