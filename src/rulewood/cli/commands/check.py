"""Find dead branches, broken asserts and other mistakes, each with its place and a remedy.

examples:
  rulewood check loans.rules
  rulewood check loans.rules --data applications.csv
  rulewood check --json *.rules
  rulewood check policies --ignore missing-bypass --format github

To accept one finding, end its line with `# rulewood: ignore[CODE]`.

Exit status: 0 nothing but notes; 1 warnings or errors; 2 a file is unusable.
"""

import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Sequence
from typing import Any

from attrs import evolve

from rulewood.cli.console import add_json, emit_json, error_text, for_shell, show_note
from rulewood.cli.display.findings import annotation, failure_json, finding_json, plain_line
from rulewood.cli.options.outcomes import add_baseline, baseline_file, target_columns
from rulewood.cli.options.tables import add_table_options, table_file
from rulewood.cli.rule_files import read_rules, rule_paths, shown_name
from rulewood.errors import RulewoodError, counted
from rulewood.reason.check.assert_findings import assert_findings
from rulewood.reason.check.asserts import ranged_targets
from rulewood.reason.check.check import check
from rulewood.reason.check.ignores import checked_codes, ignores_in
from rulewood.text.diagnostics import render
from rulewood.tree.findings import Finding
from rulewood.tree.nodes import Tree


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("rules", nargs="+", metavar="RULES", help="rule files or folders; - is standard input")
    add("--data", metavar="DATA", help="also check that this table fits the rules")
    add(
        "--target",
        metavar="COL",
        action="append",
        help="the outcomes that the counts are compared with (default: the declared target)",
    )
    add("--weight", metavar="COL", help="the row weights that the counts include")
    add_baseline(parser)
    add("--drift", metavar="PSI", type=float, help="warn if the hits move more (default: 0.25)")
    add("--no-notes", action="store_true", help="report only warnings and errors")
    add(
        "--ignore",
        metavar="CODE",
        action="append",
        default=[],
        help="leave out the warnings and notes with these codes: gap,overlap",
    )
    add(
        "--format",
        choices=("text", "json", "github"),
        default="text",
        help="github annotates a pull request, from a workflow",
    )
    add_json(parser)
    add_table_options(parser)


def run(args: Namespace) -> int:
    paths, ignored = rule_paths(args.rules), checked_codes(args.ignore)
    if args.json and args.format == "github":
        raise RulewoodError("--json and --format github are two formats. Give one of them.")
    form = "json" if args.json else args.format
    if args.data is None and (args.target or args.weight):
        raise RulewoodError("--target and --weight name columns of a table. Give it with --data.")
    if args.data == "-" and len(paths) > 1:
        raise RulewoodError("standard input can be read only once. Name a file with --data.")
    status, report = 0, list[dict[str, Any]]()
    for path in paths:
        try:
            tree = read_rules(path)
            findings = _findings(tree, args)
        except RulewoodError as error:  # the other files are still worth checking
            print(error_text(error), file=sys.stderr)
            report.append(failure_json(path, error))
            if form == "github":
                print(annotation(report[-1]))
            status = 2
            continue
        status = max(status, any(one.severity != "note" for one in findings))
        if form == "json":
            report += [finding_json(path, tree, one) for one in findings]
            continue
        if form == "github":
            for one in findings:
                print(annotation(finding_json(path, tree, one), one.example))
        else:
            sys.stdout.writelines(f"{render(tree, one)}\n\n" for one in findings)
        summary = f"{shown_name(path)}: {_summary(tree, findings, ignored)}"
        print(summary if form == "text" else plain_line(summary))
    if form == "json":
        emit_json(report)
    return int(status)


def _findings(tree: Tree, args: Namespace) -> list[Finding]:
    data = None if args.data is None else table_file(args.data, args)
    found = check(
        tree,
        data,
        ignore=args.ignore,
        target=target_columns(args, tree),
        weight=args.weight,
        baseline=baseline_file(args),
        drift=args.drift,
        on_note=show_note,
    )
    shown = [one for one in found if one.severity != "note" or not args.no_notes]
    return [evolve(one, remedy=one.remedy and for_shell(one.remedy)) for one in shown]


def _summary(tree: Tree, findings: Sequence[Finding], ignored: frozenset[str]) -> str:
    tally = Counter[str](one.severity for one in findings)
    parts = [counted(tally[kind], kind) for kind in ("error", "warning", "note") if tally[kind]]
    summary = ", ".join(parts) or "no findings"
    troubled = {one.span for one in findings}
    if {"unproved", "assert-vacuous"} & ignored.union(it.code for it in ignores_in(tree)):
        troubled.update(one.span for one in assert_findings(tree))  # hidden is not proved
    claims = {"assert": tree.asserts + tree.monotones, "range": ranged_targets(tree)}
    counts = {noun: sum(it.span not in troubled for it in some) for noun, some in claims.items()}
    proved = " and ".join(counted(count, noun) for noun, count in counts.items() if count)
    sound = not any(one.severity == "error" and one.code != "assert-failed" for one in findings)
    return f"{summary}; {proved} proved" if proved and sound else summary
