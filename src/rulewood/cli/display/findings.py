"""Findings for programs: as JSON, and as the workflow commands that annotate a pull request."""

import os
from collections.abc import Mapping
from typing import Any

from rulewood.cli.display.json_parts import example_json
from rulewood.cli.rule_files import shown_name
from rulewood.errors import RulewoodError
from rulewood.text.diagnostics import RuleSyntaxError, column_of, example_text
from rulewood.tree.findings import Finding, line_of
from rulewood.tree.nodes import Tree
from rulewood.tree.source import Span

_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def finding_json(path: str, tree: Tree, finding: Finding) -> dict[str, Any]:
    return {
        "file": shown_name(path),
        "code": finding.code,
        "severity": finding.severity,
        **_place_json(tree, finding.span),
        "message": finding.message,
        "example": example_json(finding.example),
        "remedy": finding.remedy,
        "related": [_place_json(tree, span) | {"label": label} for span, label in finding.related],
    }


def _place_json(tree: Tree, span: Span | None) -> dict[str, Any]:
    if span is None or tree.source is None:
        return dict.fromkeys(["line", "column", "end_line", "end_column"])
    end = Span(span.end, span.end)
    return {
        "line": line_of(tree, span),
        "column": column_of(tree.source, span),
        "end_line": line_of(tree, end),
        "end_column": column_of(tree.source, end),
    }


def failure_json(path: str, error: RulewoodError) -> dict[str, Any]:
    code = "syntax" if isinstance(error, RuleSyntaxError) else "unusable"
    entry = finding_json(path, Tree(0), Finding(code, "error", None, str(error)))
    if isinstance(error, RuleSyntaxError):
        entry |= {"line": error.line, "column": error.column}
    return entry


def annotation(entry: Mapping[str, Any], example: Mapping[str, Any] | None = None) -> str:
    """One line, for a finding in the form that `--json` gives."""
    one_line = entry["end_line"] in (None, entry["line"])  # GitHub takes columns only then
    properties = {
        "file": entry["file"].replace(os.sep, "/"),
        "line": entry["line"],
        "endLine": entry["end_line"],
        "col": entry["column"] if one_line else None,
        "endColumn": entry["end_column"] if one_line else None,
        "title": entry["code"],
    }
    listed = ",".join(f"{k}={str(v).translate(_IN_PROPERTY)}" for k, v in properties.items() if v)
    lines = [entry["message"]]
    lines += [f"example: {example_text(example)}"] if example else []
    lines += [f"help: {entry['remedy']}"] if entry["remedy"] else []
    level = "notice" if entry["severity"] == "note" else entry["severity"]
    return f"::{level} {listed}::" + "\n".join(lines).translate(_IN_MESSAGE)


def plain_line(text: str) -> str:
    """Text for the log, in which a file's name cannot start a command."""
    return text.translate(_IN_MESSAGE).replace("::", ":%3A")
