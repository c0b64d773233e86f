"""Habits from other languages and from spreadsheets, recognised by their look."""

import re
import unicodedata
from decimal import Decimal

from rulewood.text.spelling import RESERVED, quoted
from rulewood.text.tokens import UNKNOWN, Slip, Token
from rulewood.tree.source import Span

_MARKER = re.compile(r"^(?:<{7,}|={7,}|>{7,}|\|{7,})(?: .*)?$", re.MULTILINE)
_IDEOGRAPH = re.compile("[\u3040-\u9fff]")
_REACH = 200  # characters on each side of the failure that a habit may cover

_AS_TEXT = "if it is text, put it in double quotes: `{text}`"
_DATE = "write a date as year-month-day with two-digit month and day, like `2024-01-31`"

# A pattern that must cover the token that failed, a message and a remedy. In those, {0} is the
# match, {1} its group, {text} it in quotes, {plain} it without separators and {share} a hundredth.
_ANYWHERE = (
    (r"'([^'\n]*)'|[‘’]([^‘’\n]*)[‘’]", "single quotes do not make text", 'write `"{1}"`'),
    (r"(?m)(?<=[^\W\d])\.(?=\s*(?:#|$))", "a rule does not end in a full stop", "remove it"),
    (
        r"(?m)//(?= ?[\d.]+(?: *$|\)| +(?:then|else|[-+*/<>=!])))",
        "there is no `//`",
        "write a whole quotient like `floor(a / b)`, and start a comment with `#`",
    ),
    (r"//|/\*|--(?= )", "`{0}` does not start a comment", "start a comment with `#`"),
    (r"&&?(?= )|&&|且|并且", "`{0}` does not join tests", "write `and`"),
    (r"\|\|?(?= )|\|\||或者?", "`{0}` does not join tests", "write `or`"),
    (r"<>|!==|=/=|~=|\^=", "`{0}` is not a comparison", "write `!=`"),
    (r"===|= =", "`{0}` is not a comparison", "write `==`"),
    (r"=<|< =", "`{0}` is not a comparison", "write `<=`"),
    (r"> =", "`{0}` is not a comparison", "write `>=`"),
    (r"=>|->|→", "`{0}` has no meaning here", "write `>=`, `then` or `implies`"),
    (r"(?<=\S )\? [^?:\n]+ : \S", "there is no `? :`", "write `if … then … else …`"),
    (r"\^", "there is no `{0}`", "write a power like `x ** 2`"),
    (
        r"(?<= )%(?= [\w(])(?! (?:then|else|and|or)\b)",
        "there is no `%`",
        "write a remainder like `a - b * floor(a / b)`",
    ),
    (
        r"(?i)(?<= )(?:(?:starts?|ends?|begins?)[ _]?with|contains|like|matches)(?= *[\"“'(])",
        "there is no `{0}`: text is only compared whole",
        "list the values, like `x in {{a, b}}`, or give the data a column with the part to test",
    ),
    (
        r"(?i)\bi?if ?\([^,\n]+,(?=[^,\n]+,)",
        "`if` is not a function",
        "write it like `(if x > 0 then a else 0)`",
    ),
    (r"(?i)\b(else|then) *:", "`{1}` takes no colon", "remove the `:`"),
    (r"(?i)\belse +then\b", "`else` takes no `then`", "write the decision right after `else`"),
    (r"(?i)\b(?:elseif|elsif)\b", "`{0}` is not a keyword", "write `else if`"),
    (
        r"(?i)(?:(?<=then )|(?<=else ))return +[^\s#]+",
        "a decision has no `return`",
        "write the decision right after `then` or `else`",
    ),
    (
        r"(?i)(?<![\w.])(\d+(?:\.\d+)?)(then|else|and|or)\b",
        "`{0}` runs a number and a keyword together",
        "put a space before `{1}`",
    ),
    (r"\d{4}-\d\d-\d\d[T ]\d\d?:[\d:.]+", "a date has no time of day", _DATE),
    (
        r"(?<![\w.])(?!\d{4}-\d\d-\d\d)"
        r"(?:\d{4}([-/.年])\d\d?[-/.月]\d\d?日?|\d\d?[-/.]\d\d?[-/.]\d{4})(?![\w.])",
        "`{0}` is not a date in a form that rules can read",
        _DATE,
    ),
    (
        r"(?<![\w.,])[1-9]\d{0,2}(?:[,_]\d{3})+(?:\.\d+)?(?!\w)",
        "a number has no separators between its digits",
        "write `{plain}`; decimals come after a point",
    ),
    (
        r"(?<![\w.])\d+(?:\.\d+)? ?%",
        "a number has no `%`",
        "write {0} as `{share}`, as your data has it",
    ),
    (r"[$€£¥￥]\d[\d.,]*", "a number has no currency sign", "write the digits alone"),
    (r"(?<![\w.])0\d+(?:\.\d+)?", "`{0}` has a leading zero", "drop it from a number; " + _AS_TEXT),
    (r"(?<![\w.])\.(\d+)", "a decimal point needs a digit before it", "write `0.{1}`"),
    (r"(?<![\w.])(\d+)\.(?![\w.])", "a decimal point needs a digit after it", "write `{1}`"),
    (r"(?<![\w.])\d+\.\.\.\d+", "a range has two dots", "write it like `0..120`"),
    (
        r"(?<![\w.])\d+ ?~ ?\d+",
        "a range has no `~`",
        "write `18..25` in a declaration, and `18 <= age <= 25` in a test; " + _AS_TEXT,
    ),
    (
        r"(?:(?<=[<>≤≥])|(?<=[<>]=|[<>≤≥] )|(?<=[<>]= ))\d[\d.]*[^\W\d]\w*",
        "`{0}` is not a number, and only numbers and dates have an order",
        "write digits alone, in the unit that your data has: `50000` for 5万 or 50k",
    ),
    (
        r"(?<![\w.])\d[\w.]*[^\W\d]\w*",
        "`{0}` is neither a number nor a word",
        _AS_TEXT + "; a name goes in backticks",
    ),
    (
        r"如果|那么|否则|则",
        "keywords are English, and `{0}` is not one",
        "write `if … then … else …`",
    ),
    (r";", "rules have no `;`", "remove it"),
)
_IN_TESTS = (
    (r"(?<=\bin )-?[\d.]+?\.\.-?[\d.]*", "`in` takes no range", "write it like `18 <= age <= 25`"),
    (r"(?<=[=<>] )\d+,\d+|(?<=[=<>])\d+,\d+", "a number has no comma", "write decimals like `1.5`"),
    (r"[!~](?!=)", "`{0}` does not negate a test", "write `not`"),
    (
        r"(?i)\b(?:increases?|decreases?|grows?|drops?|rise|fall)(?= +with\b)",
        "`{0}` is not a keyword",
        "write `rises with` or `falls with`",
    ),
    (r"(?i)\bbetween\b", "there is no `between`", "write a range like `18 <= age <= 25`"),
    (
        r"(?i)(?<![\w.])\d+ +(?:days?|weeks?|months?|years?|天)\b",
        "a number has no unit",
        "write the digits alone; dates are moved and subtracted in days, like `opened + 30`",
    ),
    (r"(?<![\w.])(\d+(?:\.\d+)?)\(", "a product needs its sign", "write `{1} * (…)`"),
    (r":", "a test takes no colon", "write `then` after it"),
    (r"(?<=== )[<>]=?\w+", "`{0}` is not one value", _AS_TEXT),
)


def conflict_marker(text: str) -> Slip | None:
    """The first of git's conflict markers, if any is left in the text."""
    if marker := _MARKER.search(text):
        return Slip(
            Span(*marker.span()),
            "this is a git conflict marker: a merge is not finished",
            "keep the lines that you want, and delete the `<<<<<<<`, `=======` and `>>>>>>>` lines",
        )
    return None


def glued_keyword(*tokens: Token) -> Slip | None:
    """Chinese is written without spaces, so a keyword may have become part of a word."""
    for token in tokens:
        runs = re.finditer(r"[A-Za-z0-9_]+", token.value) if token.type == "WORD" else ()
        for run in runs:
            if run[0].lower() in RESERVED and _IDEOGRAPH.search(token.value):
                span = Span(token.start + run.start(), token.start + run.end())
                message = f"`{run[0]}` is read as part of the word `{token.value[:40]}`"
                return Slip(span, message, f"put a space on each side of `{run[0]}`")
    return None


def habit(text: str, found: Token, in_condition: bool) -> Slip | None:
    """What to say if the token that failed is part of a known habit, or is no token at all."""
    first = max(text.rfind("\n", 0, found.start) + 1, found.start - _REACH)
    for pattern, message, remedy in _ANYWHERE + (_IN_TESTS if in_condition else ()):
        for match in re.compile(pattern).finditer(text, first, found.end + _REACH):
            if match.start() <= found.start < match.end() and found.end <= match.end():
                words = match[0], match[match.lastindex or 0]
                forms = {"text": quoted(match[0]), "plain": re.sub("[,_]", "", match[0])}
                if "{share}" in remedy:
                    forms["share"] = f"{Decimal(match[0].rstrip(' %')).scaleb(-2).normalize():f}"
                message, remedy = (wording.format(*words, **forms) for wording in (message, remedy))
                return Slip(Span(*match.span()), message, remedy)
    return _unclosed(text, found) if found.type == UNKNOWN else None


def _unclosed(text: str, found: Token) -> Slip | None:
    mark = found.value
    if mark in '"“”＂':
        remedy = "end the text, on the same line, with a quote of the same kind"
        return Slip(found.span, "this quote is not closed", remedy)
    if mark in "`｀":
        problem = "a name cannot be empty" if text.startswith("``", found.start) else None
        remedy = "put the name between two backticks, on one line"
        return Slip(found.span, problem or "this backtick is not closed", remedy)
    for offset, character in enumerate(mark):
        if not character.isprintable():
            name = f"U+{ord(character):04X} {unicodedata.name(character, '')}".strip()
            span = Span(found.start + offset, found.start + offset + 1)
            remedy = "delete it" if character != "\0" else "save the file as UTF-8 text"
            return Slip(span, f"there is an invisible character here: {name}", remedy)
    return None
