"""Examples and decisions in JSON's types."""

from collections.abc import Mapping
from math import isinf
from typing import Any

from rulewood.text.printer import formula_text
from rulewood.tree.findings import line_of
from rulewood.tree.formulas import Formula, NoValue, Operand
from rulewood.tree.nodes import Hole, Leaf, Tree


def example_json(example: Mapping[str, Any] | None) -> dict[str, Any] | None:
    """An example. JSON has no infinity, so that is written as text."""
    if example is None:
        return None
    return {k: str(v) if isinstance(v, float) and isinf(v) else v for k, v in example.items()}


def decision_json(leaf: Leaf | Hole) -> Any:
    """A leaf's value: `{"formula": text}` if it is computed, and None for a hole or `missing`."""
    values = list(map(_value_json, leaf.values)) if isinstance(leaf, Leaf) else [None]
    return tuple(values) if values[1:] else values[0]


def _value_json(value: Formula) -> Any:
    if isinstance(value, NoValue):
        return None
    return {"formula": formula_text(value)} if isinstance(value, Operand) else value


def rule_json(tree: Tree, leaf: Leaf | Hole) -> dict[str, Any]:
    """A leaf's decision, name and line."""
    name = leaf.name if isinstance(leaf, Leaf) else None
    return {"decision": decision_json(leaf), "name": name, "line": line_of(tree, leaf.span)}
