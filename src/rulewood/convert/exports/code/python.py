"""A tree as a Python module with `decide(row)`."""

import keyword
import math
from collections.abc import Sequence
from datetime import date
from typing import Any

from rulewood.convert.exports.code.language import Lines, Variable, runtime
from rulewood.convert.exports.code.writer import Writer
from rulewood.run.output_types import output_types
from rulewood.tree.lowering.steps import Term
from rulewood.tree.nodes import Tree
from rulewood.tree.schema import Input
from rulewood.tree.values import Value

_HEADER = '''"""Decision rules, exported by rulewood. To change them, edit the rule file.

`decide(row)` takes a mapping from names to values, with None or NaN for a missing value.
It raises ValueError for an absent key, a wrong type, or a value that the rules do not allow.
"""

import datetime as _datetime
import math as _math
import numbers as _numbers
import unicodedata as _unicodedata
'''


def to_python(tree: Tree, *, rule: bool = False) -> str:
    """A module that needs only Python. With `rule`, `decide` gives (decision, rule's name)."""
    return _Python(tree, rule).module()


class _Python(Writer):
    reserved = frozenset({"row", *keyword.kwlist})
    words = {"and": "and", "or": "or", "null": "None", "nan": "_math.nan", ";": "", "//": "#"}  # noqa: RUF012
    longest = math.inf

    def module(self) -> str:
        inputs = self.schema.inputs
        body = ["row = _mapping(row)"]
        body += [
            f"{self.variables[it].name} = _FEATURES[{it!r}].of(row)" for it in self.plan.inputs
        ]
        if idle := [name for name, each in inputs.items() if not each.used]:
            body += [f"for _name in {idle!r}:  # not tested, but checked if given"]
            body += ["    if _name in row:", "        _FEATURES[_name].of(row)"]
        if self.doubtful:
            body.append(f"_require_absent(row, [{', '.join(self.doubtful)}])")
        for variable, value in self.steps():
            body += [line for function in self.functions for line in ("", *function, "")]
            body.append(f"{variable.name} = {value}")
            self.functions.clear()
        decide = "\n".join(["def decide(row):", *self.indented([*body, "", *self.decision()])])
        listed = "".join(f"    {name!r}: {self._feature(each)},\n" for name, each in inputs.items())
        features = f"_FEATURES = {{\n{listed}}}"
        helpers = runtime("runtime.py", r"(?:def |class )?(_\w+)", decide + features)
        return f"{_HEADER}\n\n{decide}\n\n\n{helpers}\n\n\n{features}\n"

    def _feature(self, described: Input) -> str:
        options = [f"{key}={_exact(value)}" for key, value in self.declared(described).items()]
        return f"_Feature({', '.join([repr(described.name), repr(described.kind), *options])})"

    def literal(self, value: Value) -> str:
        return self.day(value) if isinstance(value, date) else repr(value)

    def decided(self, result: Value | Term, position: int) -> str:
        if result is None or isinstance(result, Value):
            return _exact(result)
        whole = output_types(self.tree)[position].type == "int64"
        return self.call("integer" if whole else "result", self.term(result))

    def function(self, name: str, kind: str | None, body: Lines) -> str:
        self.functions.append([f"def {name}():", *self.indented(body)])
        return f"{name}()"

    def among(self, variable: Variable, values: Sequence[Value]) -> str:
        return f"{variable.name} in {{{', '.join(map(self.literal, values))}}}"

    def negated(self, test: str) -> str:
        return test.replace(" in {", " not in {", 1)

    def several(self, values: Sequence[str]) -> str:
        return f"({', '.join(values)})"

    def branch(self, test: str, then: str) -> str:
        return f"if {test}:\n{self.deeper(then)}"

    def choice(self, test: str, then: str, otherwise: str) -> str:
        return f"{then} if {test} else {otherwise}"

    def compared(self, left: str, op: str, right: str, kind: str | None) -> str:
        return f"{left} {'is' if kind == 'boolean' else op} {right}"

    def is_missing(self, variable: Variable, negated: bool) -> str:
        if variable.kind in ("text", "boolean", None):
            return f"{variable.name} is {'not ' * negated}None"
        return super().is_missing(variable, negated)


def _exact(value: Any) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_exact, value))}]"
    if isinstance(value, date):
        return f"_datetime.date({value.year}, {value.month}, {value.day})"
    return repr(value)
