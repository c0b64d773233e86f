"""Text to tree."""

from collections.abc import Iterator
from typing import Any

from lark import UnexpectedToken

from rulewood.errors import RulewoodError
from rulewood.text.comments import Remark, attach
from rulewood.text.diagnostics import syntax_error
from rulewood.text.grammar import lalr
from rulewood.text.nesting import WATCHED, Nesting
from rulewood.text.printer import feature_names, tests_of
from rulewood.text.scanner import narrowed, scan
from rulewood.text.spelling import name_text, quoted
from rulewood.text.tokens import END, NAMES, Slip, Token
from rulewood.tree.conditions import literals_in
from rulewood.tree.nodes import Tree
from rulewood.tree.source import Source

MAX_SIZE = 100_000_000  # characters of text, and bytes of a file


def parse(text: str, name: str = "<text>") -> Tree:
    """Read rules. `name` is what messages call the text.

    Only syntax is refused here. A misspelt value or a type clash parses, for `check` to report.
    """
    if not isinstance(text, str):
        raise RulewoodError(
            f"`parse` takes the rules as text, but got a {type(text).__name__}. "
            "To read a file, use rw.load(path)."
        )
    require_size(len(text), name)
    source = source_of(text, name)
    try:
        return _tree(source)
    except Slip as slip:
        raise syntax_error(source, slip.span, slip.message, slip.remedy, slip.related) from None


def require_size(size: int, name: str) -> None:
    """Refuse what is past the limit, before any work is done on it."""
    if size > MAX_SIZE:
        raise RulewoodError(
            f"{name} is larger than {MAX_SIZE // 10**6} MB, the limit for rules. Check that it is "
            "a rule file; a smaller tree comes from --max-leaves (max_leaves=) or from pruning."
        )


def source_of(text: str, name: str) -> Source:
    """A text without a byte order mark, and with `\\n` at the end of its lines."""
    return Source(name, text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))


def _tree(source: Source) -> Tree:
    text = narrowed(source.text)
    (declarations, root), remarks = _parts(source.text, text)
    header, footer = attach(remarks, declarations, root, text)
    tree = Tree(root, declarations, header=header, footer=footer, source=source)
    for word in _features_used_as_values(tree, text):
        raise Slip(
            word.span,
            f"`{word.value}` is a feature, and a test compares one feature with fixed values",
            f"for the text, write `{quoted(word.value)}`; to compare two numbers, declare "
            f"`let gap = … - {name_text(word.value)}` and test `gap` against 0",
        )
    return tree


def _parts(original: str, text: str) -> tuple[Any, list[Remark]]:
    state = lalr().parse_interactive("").parser_state
    feed, nesting = state.feed_token, Nesting(original)
    remarks = []
    previous = token = Token("START", "", 0, 0)
    try:
        for token in scan(text):
            kind = token.type
            if kind == "COMMENT":
                remarks.append(Remark(token, previous.end))
                continue
            if kind in WATCHED:
                nesting.see(token, previous)
            parts = feed(token, kind == END)  # type: ignore[arg-type]
            previous = token
    except UnexpectedToken as error:
        from rulewood.text.slips import explain

        raise explain(text, token, previous, error.expected, state.value_stack, nesting) from None
    except RulewoodError as error:  # a condition or formula past its limit
        cause, _, remedy = str(error).removesuffix(".").partition(". ")
        raise Slip(previous.span, cause, remedy[:1].lower() + remedy[1:]) from None
    return parts, remarks


def _features_used_as_values(tree: Tree, text: str) -> Iterator[Token]:
    """The tree does not know which values were quoted, so doubtful tests are scanned again."""
    features = feature_names(tree)
    for test in tree.derived(tests_of):
        if not features.isdisjoint(literals_in(test)):
            tokens = list(scan(text, test.span))
            words = [token for token in tokens if token.type in NAMES]
            values = words if tokens[0].type == "CASE" else words[1:]
            yield from (word for word in values if word.value in features)
