"""The options of every command that reads a table."""

from argparse import ArgumentParser, Namespace

from rulewood.cli.console import column_names
from rulewood.table.options import DATE_ORDERS, FORMATS, LETTER_CASES, TableFile


def add_table_options(parser: ArgumentParser) -> None:
    """Add the options that `table_file` reads."""
    add = parser.add_argument_group("reading tables").add_argument
    add("--sheet", metavar="NAME", help="the sheet of a workbook, by name or number")
    add("--encoding", metavar="NAME", help="such as gbk, cp1252 or utf-16 (default: UTF-8)")
    add("--separator", metavar="CHAR", help="between cells (default: comma, semicolon, tab or |)")
    add("--header-row", metavar="N", type=int, help="the row that holds the column names")
    add("--decimal", metavar="{point,comma}", help="the decimal mark, which settles 1,234")
    add("--date-order", choices=DATE_ORDERS, help="settles 03/04/2024")
    add(
        "--missing-values",
        metavar="WORDS",
        action="append",
        help="more spellings of a missing value, in any column; separate them by commas",
    )
    add("--letter-case", choices=LETTER_CASES, help="take AA and Aa as one value, or as two")
    add("--input-format", choices=FORMATS, help="where the file's name does not tell")


def table_file(path: str, args: Namespace) -> TableFile:
    """The table at `path`, to be read as the command line says."""
    words = args.missing_values or []
    return TableFile(
        path,
        format=args.input_format,
        sheet=args.sheet,
        encoding=args.encoding,
        separator=args.separator,
        header_row=args.header_row,
        decimal=args.decimal,
        date_order=args.date_order,
        missing_values=dict.fromkeys([*words, *column_names(words)]),
        letter_case=args.letter_case,
    )
