"""Text to tree."""

import re
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any, TypeVar

from attrs import evolve

from rulewood.collector import collector_paused
from rulewood.errors import RulewoodError
from rulewood.text.automaton import Stuck, build
from rulewood.text.comments import Remark, attach
from rulewood.text.diagnostics import syntax_error
from rulewood.text.nesting import WATCHED, Nesting
from rulewood.text.printer import to_text
from rulewood.text.resolving import resolved, resolved_part
from rulewood.text.scanner import narrowed, scan
from rulewood.text.tokens import Slip, Token
from rulewood.tree.conditions import Condition
from rulewood.tree.formulas import Formula
from rulewood.tree.nodes import Hole, Tree, as_tree, read_from
from rulewood.tree.source import Source

Read = TypeVar("Read")
MAX_SIZE = 100_000_000  # characters of text, and bytes of a file
RULE_FILE = "a rule file"


def parse(text: str, name: str = "<text>") -> Tree:
    """Read rules. `name` is what messages call the text.

    Only syntax is refused here. A misspelt value or a type clash parses, for `check` to report.
    """
    if not isinstance(text, str):
        raise RulewoodError(
            f"`parse` takes the rules as text, but got a {type(text).__name__}. "
            "To read a file, use rw.load(path)."
        )
    if text.endswith(".rules") and not re.search(r"[\n#]", text):
        raise RulewoodError(f"{text!r:.80} is the name of a file. To read it, use rw.load(path).")
    require_size(len(text), name)
    return _read(source_of(text, name), _tree)


def condition(text: str, tree: Tree | None = None) -> Condition:
    """Read one condition, as it would stand after `if`: `age < 18 and job is missing`.

    Given a `tree`, bare words mean what they would in its file, as in `billing != shipping`.
    """
    return _read(_excerpt(text, "condition", "age < 18"), lambda it: _lone_condition(it, tree))


def formula(text: str, tree: Tree | None = None) -> Formula:
    """Read one formula, as it would stand after `let x =`, perhaps in the file of a `tree`."""
    return _read(_excerpt(text, "formula", "max(a - b, 0)"), lambda it: _lone_formula(it, tree))


def _excerpt(text: str, what: str, example: str) -> Source:
    if not isinstance(text, str) or not text.strip():
        raise RulewoodError(f"a {what} is text such as `{example}`, not {text!r:.40}.")
    require_size(len(text), f"the {what}")
    return source_of(text, f"<{what}>")


def located(tree: Tree) -> Tree:
    """The tree with a line for every node: if it was not read from text, as it would be printed."""
    return tree if tree.source else tree.derived(_reread)


def _reread(tree: Tree) -> Tree:
    return parse(to_text(tree))


def _read(source: Source, reader: Callable[[Source], Read]) -> Read:
    try:
        return reader(source)
    except Slip as failure:
        from rulewood.text.syntax_errors.other_languages import conflict_marker

        slip = conflict_marker(source.text) or failure
        raise syntax_error(source, slip.span, slip.message, slip.remedy, slip.related) from None


def _lone_condition(source: Source, tree: Tree | None) -> Condition:
    found = _Reading(source.text).parts("lone_condition", Token("IF", "if", 0, 0))
    return resolved_part(found, as_tree(tree or Hole()), source.text)


def _lone_formula(source: Source, tree: Tree | None) -> Formula:
    found = _Reading(source.text).parts("lone_formula", Token("LET", "let", 0, 0))
    return resolved_part(found, as_tree(tree or Hole()), source.text)


def require_size(size: int, name: str, kind: str = RULE_FILE) -> None:
    """Refuse what is past the limit, before any work is done on it."""
    if size > MAX_SIZE:
        advice = "; a smaller tree comes from --max-leaves (max_leaves=) or from pruning"
        raise RulewoodError(
            f"{name} is larger than {MAX_SIZE // 10**6} MB, the limit for rules. Check that it is "
            f"{kind}{advice * (kind == RULE_FILE)}."
        )


def source_of(text: str, name: str) -> Source:
    """A text without a byte order mark, and with `\\n` at the end of its lines."""
    return Source(name, text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))


@collector_paused()
def _tree(source: Source) -> Tree:
    reading = _Reading(source.text)
    declarations, root = reading.parts("start")
    tree = resolved(Tree(root, declarations), source.text)
    header, footer = attach(reading.remarks, tree, reading.text)
    return read_from(source, evolve(tree, header=header, footer=footer))


class _Reading:
    """One pass over a text. Comments and indentation are noted on the way to the grammar."""

    def __init__(self, original: str) -> None:
        self.original, self.text = original, narrowed(original)
        self.remarks: list[Remark] = []
        self._nesting = Nesting(original)
        self._previous = self._token = Token("START", "", 0, 0)

    def parts(self, goal: str, *opening: Token) -> Any:
        try:
            return build(goal, chain(opening, self._tokens()))
        except Stuck as stuck:
            from rulewood.text.syntax_errors.context import Context
            from rulewood.text.syntax_errors.messages import explain

            place = self.original, self.text, self._token, self._previous
            raise explain(Context(*place, stuck.wanted, stuck.parts, self._nesting)) from None
        except RulewoodError as error:  # a condition or formula past its limit
            cause, _, remedy = str(error).removesuffix(".").partition(". ")
            raise Slip(self._previous.span, cause, remedy[:1].lower() + remedy[1:]) from None

    def _tokens(self) -> Iterator[Token]:
        for token in scan(self.text):
            kind = token[0]
            if kind == "COMMENT":
                self.remarks.append(Remark(token, self._previous.end))
                continue
            if kind in WATCHED:
                self._nesting.see(token, self._previous)
            self._token = token
            yield token
            self._previous = token
