"""Draw the tree in the terminal, or in a file: .svg, .png, .html, .mmd or .dot.

examples:
  rulewood show loans.rules
  rulewood show loans.rules --depth 2
  rulewood show loans.rules age=30 income=2400 amount=9000
  rulewood show loans.rules --data history.csv -o loans.html

Leaves show their counts. A large tree is folded, and a row's path can be highlighted.
"""

import os
import sys
from argparse import ArgumentParser, Namespace

from rulewood.cli.console import add_output
from rulewood.cli.options.pictures import (
    add_picture_options,
    emit_export,
    picture_options,
)
from rulewood.cli.process import enable_colour
from rulewood.cli.rule_files import read_tree
from rulewood.convert.export import FORMATS, export, format_of
from rulewood.convert.pictures.terminal import Line, terminal_lines
from rulewood.errors import RulewoodError


def configure(parser: ArgumentParser) -> None:
    add_output(parser)
    parser.add_argument(
        "--color",
        choices=("auto", "always", "never"),
        default="auto",
        help="auto (the default) colours a terminal, unless NO_COLOR is set",
    )
    add_picture_options(parser)


def run(args: Namespace) -> int:
    tree = read_tree(args.rules)
    options = picture_options(args, tree)
    extension = os.path.splitext(args.output or "")[1].lower()
    if extension not in ("", ".txt"):
        to = format_of(args.output)
        if to is None or "depth" not in FORMATS[to].options:
            raise RulewoodError(
                f"`rulewood show` cannot write {extension}. Choose .svg, .png, .html, .mmd, .dot "
                "or .txt, or see `rulewood export --help`."
            )
        emit_export(export(tree, to, **options), args)
        return 0
    on_terminal = args.output in (None, "-") and sys.stdout.isatty() and enable_colour()
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    coloured = args.color == "always" or (args.color == "auto" and on_terminal and not plain)
    lines = terminal_lines(tree, coloured, **options)
    emit_export(_painted(lines) if coloured else _plain(lines), args)
    return 0


def _plain(lines: list[Line]) -> str:
    return "".join(["".join([text for text, _ in line]) + "\n" for line in lines])


def _painted(lines: list[Line]) -> str:
    from rich.color import ColorSystem
    from rich.style import Style

    full = os.environ.get("COLORTERM") in ("truecolor", "24bit")
    system = ColorSystem.TRUECOLOR if full else ColorSystem.EIGHT_BIT
    return _plain(
        [
            [(Style.parse(style).render(text, color_system=system), "") for text, style in line]
            for line in lines
        ]
    )
