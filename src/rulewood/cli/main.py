"""Pick the command, run it, and turn what went wrong into an exit status."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from rulewood import __version__
from rulewood.errors import RulewoodError, did_you_mean

# Each is a module in this package with `configure(parser)` and `run(args) -> int`. Only the one
# that is asked for is imported. Its docstring is its help.
COMMANDS = {
    "learn": "learn rules from a table",
    "gains": "show how well each column splits the target",
    "predict": "decide every row of a table",
    "explain": "show why a row gets its decision",
    "score": "measure rules against known outcomes",
    "list": "print one flat rule per leaf",
    "show": "draw the tree",
    "export": "write the rules as SQL, Python, JSON, a table or a picture",
    "fmt": "rewrite rule files in the standard layout",
    "check": "find dead branches, broken asserts and other mistakes",
    "prune": "cut a tree back",
    "simplify": "shorten rules without changing any decision",
    "recount": "refresh the counts from data",
    "update": "change rules only where new data demands it",
    "diff": "show who gets a different answer",
    "merge": "merge two edits of one rule file",
    "git-setup": "make git diff and merge rule files by their meaning",
    "git-diff": "the diff driver that git-setup gives to git",
}


def _overview() -> argparse.ArgumentParser:
    listed = "\n".join(f"  {name:<11}{summary}" for name, summary in COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="rulewood",
        usage="rulewood COMMAND [options]",
        description=f"Decision trees as text.\n\ncommands:\n{listed}",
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
    command = import_module(f"rulewood.cli.{name.replace('-', '_')}")
    parser = argparse.ArgumentParser(
        prog=f"rulewood {name}",
        description=command.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    command.configure(parser)
    args, unknown = parser.parse_known_intermixed_args(rest)
    if unknown:
        options = [word for word in parser.format_help().split() if word.startswith("--")]
        hint = did_you_mean(unknown[0], options) or f" See `rulewood {name} --help`."
        raise RulewoodError(f"`rulewood {name}` does not take `{unknown[0]}`.{hint}")
    status: int = command.run(args)
    sys.stdout.flush()
    return status


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):  # rules are UTF-8 whatever the locale
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    try:
        return _dispatch(list(sys.argv[1:] if argv is None else argv))
    except RulewoodError as error:
        located = ": error" in str(error).partition("\n")[0]  # a diagnostic starts with its place
        print(error if located else f"error: {error}", file=sys.stderr)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except MemoryError:
        print("error: out of memory. Try fewer rows or columns.", file=sys.stderr)
    except OSError as error:
        if sys.stdout is sys.__stdout__:  # or Python's last flush would fail again, noisily
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        if isinstance(error, BrokenPipeError):
            return 141
        print(f"error: {error.filename or 'standard output'}: {error.strerror}", file=sys.stderr)
    return 2
