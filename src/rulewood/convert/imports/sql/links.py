"""What a name within a query stands for: an earlier expression, or else a column."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from sqlglot import exp

from rulewood.errors import RulewoodError

Sql = Any  # a node of sqlglot's, whose arguments are untyped
_OPERANDS = "operands"  # the subquery in which our export guards one operation
_STEP_NAME = re.compile(r"^ +/\* \d+: (.*?) \*/ ", re.MULTILINE)


class Link(NamedTuple):
    name: str
    node: Sql


_Scope = dict[tuple[str, str], Link]  # by the table's name, or "", and the column's key


def function_name(node: Sql) -> str:
    """The upper-case name of a function that sqlglot does not know; otherwise empty."""
    return node.name.upper() if isinstance(node, exp.Anonymous) else ""


class Links:
    """Follows aliases, `WITH`, subqueries, and the arrays in which our export names its steps."""

    def __init__(self, text: str, key: Callable[[Sql], str]) -> None:
        self._key = key
        self.columns: set[str] = set()  # the names that stand for nothing else
        self._links: dict[int, Link] = {}
        self._step_names = iter(_STEP_NAME.findall(text))
        self._has_arrays = bool(re.search(r"->|lambda ", text))

    def of(self, node: Sql) -> Link | None:
        return self._links.get(id(node))

    def outputs(self, statement: Sql) -> list[Link]:
        """What a query selects, or a lone expression."""
        while isinstance(statement, exp.Subquery | exp.Paren):
            statement = statement.this
        if isinstance(statement, exp.Select):
            found = list(self._selected(statement, {}, {}).values())
        else:
            self._link(statement, {}, {})
            found = [Link(statement.alias, statement.unalias())]
        for output in found if self._has_arrays else ():
            self._link_arrays(output.node)
        return found

    def _selected(self, select: Sql, outer: _Scope, queries: dict[str, Any]) -> dict[str, Link]:
        queries = dict(queries)
        for query in select.ctes:
            queries[query.alias.lower()] = self._exposed(query, outer, queries)
        scope, starred, args = dict(outer), {}, select.args
        joined = [it.this for it in (args.get("from_"), *(args.get("joins") or ())) if it]
        for source in *joined, *(args.get("laterals") or ()):
            table = (source.alias_or_name or "".join(source.alias_column_names)).lower()
            for key, link in self._source(source, scope, queries).items():
                scope["", key] = scope[table, key] = starred[key] = link
        selected: dict[str, Link] = {}
        for at, item in enumerate(select.expressions):
            if item.is_star:
                star = item if isinstance(item, exp.Star) else item.this
                if star.args.get("replace") or star.args.get("rename"):
                    raise RulewoodError(f"cannot import `{item.sql():.80}`. List the columns.")
                table = item.text("table").lower()
                selected |= {k: it for k, it in starred.items() if scope.get((table, k)) is it}
                continue
            self._link(node := item.unalias(), scope, queries)
            word = item.args.get("alias") or (item.this if isinstance(item, exp.Column) else None)
            key = self._key(word) if word else f"\0{at}"
            selected[key] = link = Link(word.name if word else "", node)
            # A later item may use this name, unless a column has it, which then comes first.
            mentioned = (self._key(it.this) for it in node.find_all(exp.Column))
            if word and item is not select.expressions[-1] and key not in mentioned:
                scope.setdefault(("", key), link)
        return selected

    def _exposed(self, query: Sql, scope: _Scope, queries: dict[str, Any]) -> dict[str, Link]:
        """Nothing for a union or a summary, whose columns are inputs."""
        inner = query.this.unnest()
        if not isinstance(inner, exp.Select) or inner.args.get("group") or query.alias_column_names:
            return {}
        return self._selected(inner, scope, queries)

    def _source(self, source: Sql, scope: _Scope, queries: dict[str, Any]) -> dict[str, Link]:
        if isinstance(source, exp.Table) and isinstance(source.this, exp.Identifier):
            return {} if source.db else queries.get(source.name.lower(), {})
        if isinstance(source.this, exp.Select | exp.Subquery):
            found = self._exposed(source, scope, queries)
            is_guard = source.alias == _OPERANDS
            return {key: Link("", it.node) for key, it in found.items()} if is_guard else found
        pairs: list[tuple[Sql, Sql]] = []
        if isinstance(table := source.this, exp.JSONTable) and table.args.get("schema"):
            names = [it.this for it in table.args["schema"].expressions]
            pairs = list(zip(names, table.this.expressions, strict=False))
        elif struct := source.find(exp.Struct):
            fields = struct.expressions
            pairs = [(it.this, it.expression) for it in fields if isinstance(it, exp.PropertyEQ)]
            if isinstance(source, exp.Lateral):
                values = [value for _, value in pairs] or fields
                pairs = list(zip(source.args["alias"].columns, values, strict=False))
        for _, node in pairs:
            self._link(node, scope, queries)
        return {self._key(word): Link(word.name, node) for word, node in pairs}

    def _link(self, root: Sql, scope: _Scope, queries: dict[str, Any]) -> None:
        for node in root.walk(prune=lambda it: isinstance(it, exp.Subquery)):
            if isinstance(node, exp.Column):
                if scope and (link := scope.get((node.table.lower(), self._key(node.this)))):
                    self._links[id(node)] = link
                else:
                    self.columns.add(node.name)
            elif isinstance(node, exp.Subquery) and _only_names_values(inner := node.unnest()):
                (body,) = self._selected(inner, scope, queries).values()
                self._links[id(node)] = Link("", body.node)

    def _link_arrays(self, root: Sql) -> None:
        functions = list(root.find_all(exp.Lambda))
        for function in functions:
            holder, call = function.expressions[0].name, function.parent
            is_zip = call.key == "zipwith" or function_name(call) == "ZIP_WITH"
            if is_zip and isinstance(call.parent, exp.Bracket):
                if [it.sql() for it in call.iter_expressions() if it is not function] == [
                    "ARRAY(0)"
                ] * 2:
                    self._links[id(call.parent)] = Link("", function.this)
            elif len(function.expressions) == 1 and holder.startswith("lets"):
                steps = [Link(next(self._step_names, ""), it) for it in _steps(functions)]
                uses = [
                    (it, int(it.expressions[0].name))
                    for it in call.find_all(exp.Bracket)
                    if it.this.name == holder and it.expressions[0].is_int
                ]
                first = min((index for _, index in uses), default=0)  # dialects count from 0 or 1
                self._links |= {id(it): steps[n - first] for it, n in uses if steps[n - first :]}
                whole = call.parent if isinstance(call.parent, exp.Bracket) else call
                self._links[id(whole)] = Link("", function.this)


def _steps(functions: list[Sql]) -> Iterator[Sql]:
    for function in functions:
        if function.expressions[-1].name.endswith("_step"):
            stages = list(function.this.unnest().iter_expressions())[-1]
            if isinstance(stages, exp.Case):
                arrays = [*(arm.args["true"] for arm in stages.args["ifs"]), stages.args["default"]]
            else:
                arrays = [stages]
            for array in arrays:
                yield from array.expressions


def _only_names_values(select: Sql) -> bool:
    """Whether a subquery gives one value of the current row, and reads no table."""
    if not isinstance(select, exp.Select) or len(select.expressions) != 1 or select.is_star:
        return False
    own = {"DUAL", *(query.alias for query in select.ctes)}
    tables = [it.name for it in select.find_all(exp.Table) if isinstance(it.this, exp.Identifier)]
    source = select.args.get("from_")
    is_guard = source is not None and source.this.alias == _OPERANDS
    return own.issuperset(tables) and (is_guard or not select.args.get("where"))
