"""Show how well each column splits the target: information gain, gain ratio and Gini index.

examples:
  rulewood gains examples/watermelon-numeric.csv --target 好瓜 --ignore 编号
  rulewood gains loans.csv --target status --positive bad
  rulewood gains loans.csv --target status --positive bad --bins score
"""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from toolz import dissoc

from rulewood.cli.console import add_json, emit_json, show_note
from rulewood.cli.options.learning import add_columns, named_columns
from rulewood.cli.options.tables import add_table_options, table_file
from rulewood.convert.pictures.wording import amount
from rulewood.run.cells import outcome_name
from rulewood.text.layout import aligned, percent
from rulewood.text.printer import literal_text
from rulewood.tree.values import literal

if TYPE_CHECKING:
    from rulewood.learning.gains import BinReport, GainReport


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help="a table, or - for standard input")
    parser.add_argument("--target", metavar="COL", required=True, help="the column of classes")
    parser.add_argument(
        "--positive",
        metavar="CLASS",
        help="rank by information value and add KS, for this outcome, such as bad",
    )
    parser.add_argument(
        "--bins", metavar="COL", help="show this column's table of cut-offs instead"
    )
    add_columns(parser, "ignore", "categorical")
    add_json(parser)
    add_table_options(parser)


def run(args: Namespace) -> int:
    from rulewood.learning.gains import bin_report, gain_report

    data = table_file(args.data, args)
    options: dict[str, Any] = named_columns(args, ("ignore", "categorical"), data)
    options |= {"positive": args.positive, "weight": args.weight, "on_note": show_note}
    if args.bins is None:
        _show_gains(gain_report(data, args.target, **options), args)
    else:
        _show_bins(bin_report(data, args.target, args.bins, **options), args)
    return 0


def _show_gains(report: "GainReport", args: Namespace) -> None:
    rated = report.positive is not None
    if args.json:
        idle = () if rated else ("iv", "ks", "positive")
        features = [dissoc(row._asdict(), *idle) for row in report.features]
        emit_json(dissoc(report._asdict(), *idle) | {"features": features})
        return
    print(f"{args.target}: entropy {report.entropy:.4f}, Gini index {report.gini:.4f}\n")
    rows = [["feature", "gain", "gain ratio", "Gini index", *["IV", "KS"] * rated, "threshold"]]
    features = sorted(report.features, key=lambda it: -(it.iv or 0))
    for name, *figures, threshold, iv, ks in features:
        shown = "" if threshold is None else literal_text(literal(threshold))
        rows.append([name, *(f"{it:.4f}" for it in (*figures, *[iv, ks] * rated)), shown])
    print(aligned(rows, "<" + ">" * (len(rows[0]) - 1)))


def _show_bins(report: "BinReport", args: Namespace) -> None:
    if args.json:
        emit_json(report._asdict() | {"bins": [row._asdict() for row in report.bins]})
        return
    print(f"{report.feature}: information value {report.iv:.4f}, KS {report.ks:.4f}\n")
    cutoff = "cut-off" if any(it.cutoff for it in report.bins) else ""
    rate = f"{outcome_name(args.target, report.positive)} rate"
    rows = [["bin", "rows", rate, "lift", "WoE", "flagged", "caught", cutoff]]
    for it in report.bins:
        figures = amount(it.rows), percent(it.rate), f"{it.lift:.2f}", f"{it.woe:.2f}"
        so_far = percent(it.flagged), percent(it.caught), it.cutoff or ""
        rows.append([it.bin, *figures, *so_far])
    print(aligned(rows, "<>>>>>><"))
