"""A tree as one Java class with `decide(row)`.

The source is ASCII, since before Java 18 javac reads it in the platform's encoding.
"""

import re
from collections.abc import Sequence
from datetime import date
from itertools import count
from typing import Any

from toolz import partition_all

from rulewood.convert.exports.code.language import Lines, Variable, runtime
from rulewood.convert.exports.code.writer import Writer
from rulewood.errors import RulewoodError
from rulewood.run.output_types import output_types
from rulewood.text.spelling import escaped
from rulewood.tree.lowering.steps import Term
from rulewood.tree.nodes import Tree
from rulewood.tree.schema import Input
from rulewood.tree.values import Value, as_number

_HEADER = "// Decision rules, exported by rulewood. To change them, edit the rule file."
_IMPORTS = """
    java.math.BigDecimal java.math.BigInteger java.text.Normalizer java.time.LocalDate
    java.time.temporal.TemporalAccessor java.time.temporal.TemporalQueries java.util.Arrays
    java.util.HashMap java.util.HashSet java.util.List java.util.Locale java.util.Map
    java.util.Objects java.util.Set java.util.regex.Pattern
"""
_ABOUT = """\
/**
 * Takes a map from names to values, with null or NaN for a missing value.
 *
 * @throws IllegalArgumentException for an absent key, a wrong type, or a value that the rules
 *     do not allow
 */"""
_KEYWORDS = """
    abstract assert boolean break byte case catch char class const continue default do double else
    enum extends false final finally float for goto if implements import instanceof int interface
    long native new null package private protected public return short static strictfp super switch
    synchronized this throw throws transient true try void volatile while var yield record
"""
_CLASSES = """
    Boolean CharSequence Double Feature IllegalArgumentException Integer Long Math Number Object
    RuntimeException StrictMath String
"""
_TAKEN = {*_CLASSES.split(), *re.findall(r"\b[A-Z]\w+", _IMPORTS)}
_TYPES = {"number": "double", "date": "double", "exact": "Number", "test": "boolean"}
_TYPES |= {"text": "String", "boolean": "Boolean"}
_RESULTS = {"int64": "Long", "float64": "Double", "inexact": "Number", "date": "LocalDate"}
_RESULTS |= {"text": "String", "boolean": "Boolean"}
_MOST_INLINE = 20  # values in a list; more are packed into text, which takes no room in a method
_LONGEST_TEXT = 10_000  # a constant has 65,535 bytes
_MOST_FIELDS = 5000  # each takes three of a class's 65,535 constants


def to_java(tree: Tree, *, rule: bool = False, class_name: str = "Rules") -> str:
    """A class that needs only the JDK. With `rule`, `decide` gives [decision, rule's name].

    The class's name may follow its package's, as in `com.example.Loans`.
    """
    *package, name = parts = str(class_name).split(".")
    plain = all(re.fullmatch(r"[A-Za-z_]\w+|[A-Za-z]", part, re.ASCII) for part in parts)
    if (
        not plain
        or name in _TAKEN
        or re.match("Part(_|$)", name)
        or {*parts} & {*_KEYWORDS.split()}
    ):
        raise RulewoodError(
            f"a Java class here cannot be called {class_name!r}. Give the file, or `--class-name` "
            "(`class_name=`), a name such as Loans."
        )
    return _Java(tree, rule).source(".".join(package), name)


class _Java(Writer):
    reserved = frozenset({*_KEYWORDS.split(), *_TAKEN, "row", "FEATURES", "SETS", "steps"})
    words = {"and": "&&", "or": "||", "==": "==", "!=": "!=", "null": "null", "nan": "Double.NaN"}  # noqa: RUF012
    words |= {";": ";", "//": "//"}

    def __init__(self, tree: Tree, rule: bool) -> None:
        super().__init__(tree, rule)
        self._sets: dict[str, int] = {}
        self._kinds = [output.type for output in output_types(tree)]
        self._result = "List<Object>" if rule or self._kinds[1:] else _RESULTS[self._kinds[0]]
        self._fields = dict(self.variables)
        numbers = [name for name, it in self.variables.items() if it.kind == "number"]
        for at, name in enumerate(numbers[_MOST_FIELDS:]):
            self.variables[name] = Variable(f"steps[{at}]", self._fields.pop(name).kind)

    def source(self, package: str, name: str) -> str:
        inputs = self.schema.inputs
        setup = []
        for feature in self.plan.inputs:
            variable = self.variables[feature]
            cast = f"({_type(variable.kind)}) " if variable.kind else ""
            setup.append(f"{variable.name} = {cast}read(row, {self.literal(feature)});")
        for idle in [self.literal(it.name) for it in inputs.values() if not it.used]:
            setup.append(f"if (row.containsKey({idle})) read(row, {idle});  // checked, not tested")
        for words in partition_all(_MOST_INLINE, self.doubtful):
            setup.append(f"requireAbsent(row, {', '.join(words)});")
        setup += [f"{variable.name} = {value};" for variable, value in self.steps()]
        decision = self.decision()
        fields = ["private final Map<String, ?> row;"]
        fields += [f"private {_type(it.kind)} {it.name};" for it in self._fields.values()]
        if more := len(self.variables) - len(self._fields):
            fields.append(f"private final double[] steps = new double[{more}];")
        constants = [self._feature(it) for it in inputs.values()]
        constants += [f"SETS.put({at}, new HashSet<>({it}));" for it, at in self._sets.items()]
        decide = f"public static {self._result} decide(Map<String, ?> row)"
        members = [
            [*_ABOUT.split("\n"), *self._block(decide, [f"return new {name}(row).decision();"])],
            fields,
            self._block(
                f"private {name}(Map<String, ?> row)", ["this.row = row;", *self._run(setup)]
            ),
            self._block(f"private {self._result} decision()", decision),
        ]
        statics = ["private static final Map<String, Feature> FEATURES = new HashMap<>();"]
        if self._sets:
            statics.append("private static final Map<Integer, Set<Object>> SETS = new HashMap<>();")
        closing = [statics, self._block("static", self._run(constants, "static "))]
        code = "\n\n".join("\n".join(it) for it in [*members, *self.functions, *closing])
        opening = r"(?://.*\n)*private static (?:final class |\S+ )(\w+)"
        code += "\n\n" + runtime("runtime.java", opening, code)
        used = set(re.findall(r"\b[A-Z]\w+", code))
        imports = [f"import {it};" for it in _IMPORTS.split() if it.rpartition(".")[2] in used]
        body = self._block(f"public final class {name}", code.split("\n"))
        parts = [_HEADER, package and f"package {package};", "\n".join(imports), "\n".join(body)]
        return "\n\n".join(filter(None, parts)) + "\n"

    def _block(self, head: str, body: Lines) -> Lines:
        return [f"{head} {{", *self.indented(body), "}"]

    def _run(self, statements: Lines, modifier: str = "") -> Lines:
        """The statements, or calls of parts that hold them."""
        first, *later = self.runs(statements)
        return first + [f"{self._part('void', run, modifier)};" for run in later]

    def _part(self, result: str, body: Lines, modifier: str = "") -> str:
        """A class of its own has its own constants."""
        name, method = self.free("Part"), self._block(f"{result} run()", body)
        self.functions.append(self._block(f"private {modifier}final class {name}", method))
        return f"new {name}().run()"

    def function(self, name: str, kind: str | None, body: Lines) -> str:
        result = self._result if kind == "result" else _type(kind)
        if name.startswith("part"):
            return self._part(result, body)
        self.functions.append(self._block(f"private {result} {name}()", body))
        return f"{name}()"

    def _feature(self, described: Input) -> str:
        def option(key: str, value: Any) -> str:
            if isinstance(value, tuple):
                return f".{key}({self._list(value)})"
            return f".{key}({'' if value is True else self.literal(value)})"

        options = "".join(option(*pair) for pair in self.declared(described).items())
        kind = self.literal(described.kind) if described.kind else "null"
        return f"FEATURES.put({self.literal(described.name)}, new Feature({kind}){options});"

    def _list(self, values: Sequence[Value]) -> str:
        if len(values) <= _MOST_INLINE:
            return f"listed({', '.join(map(self.literal, values))})"
        is_text = isinstance(values[0], str)
        texts = [it if isinstance(it, str) else _digits(it) for it in values]
        held = set("".join(texts))
        separator = next(chr(code) for code in count(ord("|")) if chr(code) not in held)
        packed = self.literal(separator + separator.join(texts))
        return f"unpacked({packed}, {self.literal(not is_text)})"

    def literal(self, value: Value) -> str:
        if isinstance(value, str):
            starts = range(0, len(value), _LONGEST_TEXT)
            pieces = [escaped(value[at : at + _LONGEST_TEXT], only_ascii=True) for at in starts]
            quoted = '"{}"'.format('", "'.join(pieces))
            return f'String.join("", {quoted})' if pieces[1:] else quoted
        if isinstance(value, bool):
            return str(value).lower()
        if isinstance(value, date):
            return self.day(value)
        if float(value) != value:
            return f'new BigInteger("{value}")'
        return str(value) if isinstance(value, int) and abs(value) < 2**31 else repr(float(value))

    def decided(self, result: Value | Term, position: int) -> str:
        kind = self._kinds[position]
        if not isinstance(result, Value | None):
            return self.call("integer" if kind == "int64" else "result", self.term(result))
        if isinstance(result, date):
            return f"LocalDate.of({result.year}, {result.month}, {result.day})"
        if isinstance(result, int | float) and kind in ("int64", "float64"):
            return f"{result}L" if kind == "int64" else repr(float(result))
        return "null" if result is None else self.literal(result)

    def among(self, variable: Variable, values: Sequence[Value]) -> str:
        if variable.kind in ("text", "boolean"):
            function, subject, key = "among", variable.name, variable.name
        else:
            function, subject = "oneOf", self.widened(variable)
            key = f"plain({subject})"
        if len(values) <= _MOST_INLINE:
            return self.call(function, subject, *map(self.literal, values))
        number = self._sets.setdefault(self._list(values), len(self._sets))
        return f"SETS.get({number}).contains({key})"

    def several(self, values: Sequence[str]) -> str:
        return f"Arrays.<Object>asList({', '.join(values)})"

    def call(self, function: str, *operands: str) -> str:
        own = {"abs": "Math.abs", "least": "Math.min", "greatest": "Math.max"}
        own |= {"floor": "Math.floor", "ceil": "Math.ceil"}
        return f"{own.get(function, function)}({', '.join(operands)})"

    def compared(self, left: str, op: str, right: str, kind: str | None) -> str:
        if kind in ("text", "boolean"):
            return f"{'!' * (op == '!=')}Objects.equals({left}, {right})"
        return f"compare({left}, {right}) {op} 0" if kind == "exact" else f"{left} {op} {right}"

    def is_missing(self, variable: Variable, negated: bool) -> str:
        if variable.kind == "exact":
            variable = Variable(self.widened(variable), "number")
        return super().is_missing(variable, negated)

    def widened(self, variable: Variable) -> str:
        return variable.name + ".doubleValue()" * (variable.kind == "exact")

    def is_letter(self, character: str) -> bool:
        return character.isascii() and character.isalnum()


def _type(kind: str | None) -> str:
    return _TYPES.get(str(kind), "Object")


def _digits(value: Any) -> str:
    """A number or a date, such that a whole number is exact."""
    number = as_number(value)
    return str(int(number)) if number == int(number) else repr(number)
