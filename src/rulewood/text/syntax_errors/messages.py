"""Wording a syntax error from what was found, what was wanted and what stands around it."""

import re
from collections.abc import Iterator
from typing import Any

from rulewood.errors import closest
from rulewood.text.spelling import RESERVED, keyword_form, name_text, quoted
from rulewood.text.syntax_errors.context import CLOSERS, CLOSING, Context
from rulewood.text.syntax_errors.other_languages import glued_keyword, habit
from rulewood.text.tokens import DECLARING, END, NAMES, UNKNOWN, Slip
from rulewood.tree.source import Span

_OPERATORS = frozenset({"COMPARISON", "EQUALS"})
_ARITHMETIC = frozenset({"PLUS", "MINUS", "TIMES", "DIVIDE", "POWER"})
_KEYWORDS = RESERVED | {name.lower().removesuffix("_type") for name in NAMES} - {"word"}
_TESTS = "a test is like `age >= 18`, `job == fixed`, `job in {a, b}` or `income is missing`"
_STARTS = "rules start with `if` or `match`; a single decision is written like `always approve`"
_FORMS = {
    "TARGET": "write `target t: {a, b}`, or `target t: number`, perhaps with a range like `0..1`",
    "OUTCOME": "write it like `outcome status: {bad, good}`",
    "PAYOFF": "write it like `payoff approve [good: 1, bad: -8]`",
    "BUDGET": "write it like `budget refer <= 5%`",
    "FEATURE": "after `feature NAME:` comes `number`, `integer` or `date`, perhaps with a range "
    "like `0..120`, or `text` or `boolean`, or a set like `{a, b}` or `{low < high}`; "
    "then perhaps `required`",
    "LET": "write it like `let burden = amount / (income + 1)`; a `let` may also name a "
    "condition, a set, or a tree with `if` or `match`",
    "ASSERT": "write it like `assert age < 18 implies decision == decline`, or "
    "`assert decision rises with income`",
    "IF": "write it like `if age < 18 then decline else approve`",
    "MATCH": "write it like `match job case fixed, freelance then approve else refer`",
}
_FORMS |= {"ELIF": _FORMS["IF"], "CASE": _FORMS["MATCH"]}


def explain(context: Context) -> Slip:
    """The most specific thing that can be said about a failure."""
    if glued := glued_keyword(context.previous, context.found):
        return glued
    if known := habit(context.text, context.found, context.in_condition):
        return known
    searches = _of_the_file, _of_words, _of_brackets, _of_tests, _of_branches, _of_anything
    return next(slip for search in searches for slip in search(context))


def _of_the_file(context: Context) -> Iterator[Slip]:
    found = context.found
    if found.type == END and {"IF", "HOLE"} <= context.wanted and "NUMBER" not in context.wanted:
        yield context.slip("there are no rules here", _STARTS, context.gap)
    if found.type in DECLARING and context.in_leaf and context.on_new_line and not context.in_let:
        yield context.slip(
            f"{context.it} comes after the rules have begun",
            "move every declaration above the first `if` or `match`",
        )
    if found.type == "IF" and context.previous.type == "ASSERT":
        yield context.slip("an `assert` has `implies`, not `if` and `then`", _FORMS["ASSERT"])
    is_opening = context.within == "START" or (context.on_new_line and "LET" in context.wanted)
    if (
        is_opening
        and found.type in NAMES
        and re.compile(r" *=(?!=)").match(context.text, found.end)
    ):
        remedy = f"write `let {context.said(found)} = …`"
        yield context.slip(f"{context.it} is defined without `let`", remedy)
    if found.type in ("IF", "MATCH") and "NUMBER" in context.wanted and not context.on_new_line:
        yield context.slip(
            "within a formula or a test, a sub-decision stands in parentheses",
            "write it like `base + (if member then 1 else 0)`",
        )
    previous = context.previous
    if (
        previous.type in DECLARING | {"ALWAYS"}
        and context.stack[2:]
        and context.stack[-1] is previous
    ):
        before = context.text[: previous.start].rstrip(" \t")
        if before.endswith("\n") and found.type in NAMES | {"NUMBER", "STRING"}:
            yield context.slip(
                f"the line above `{context.said(previous)}` is not finished",
                _FORMS.get(context.within, "give it its last value"),
                previous.span,
            )
    if context.within == "START":
        yield context.slip(f"rules cannot start with {context.it}", _meant(context) or _STARTS)


def _meant(context: Context) -> str | None:
    """A remedy, if the word that was found is close to a keyword that was wanted."""
    if context.found.type != "WORD":
        return None
    word = keyword_form(context.found.value)
    keywords = [name.lower().removesuffix("_type") for name in context.wanted]
    guess = closest(word, [k for k in keywords if k in _KEYWORDS and abs(len(k) - len(word)) < 2])
    if guess and len(word) > 1 and len(set(guess) ^ set(word)) < 3:
        return f"did you mean `{guess}`?"
    return None


def _of_words(context: Context) -> Iterator[Slip]:
    found, previous, wanted = context.found, context.previous, context.wanted
    word = context.said(found)
    as_name, as_value = "QUOTED_NAME" in wanted, "STRING" in wanted
    if found.type == "MISSING" and as_value:
        subject = next((t for t in context.clause[::-1] if t.type in NAMES), None)
        name = name_text(subject.value) if subject and context.in_condition else "x"
        yield context.slip(
            f"`{word}` is not a value, and no comparison with an absent value is true",
            f"write `{name} is missing` or `{name} is not missing`; for the text, `{quoted(word)}`",
        )
    if found.type == "QUOTED_NAME" and as_value:
        yield context.slip(
            "backticks make a name, but a value is needed here",
            f"write text in double quotes, `{quoted(found.value)}`",
        )
    if found.type == "STRING" and as_name:
        yield context.slip(
            "double quotes make text, but a name is needed here",
            f"write the name as {name_text(found.value or 'x')}",
        )
    if found.type.lower() in RESERVED and "WORD" in wanted and _stands_for_a_word(context):
        remedy = (
            f"as a name it needs backticks, `{word}`; as a value, double quotes, {quoted(word)}"
        )
        yield context.slip(f"`{word}` is a reserved word", remedy)
    is_done = context.in_leaf and previous.type not in ("THEN", "ELSE", "AS")
    if is_done and found.type == "WORD" and word.lower() in ("end", "endif", "fi"):
        yield context.slip(f"rules have no `{word}`", "remove it; the last `else` ends an `if`")
    if is_done and context.on_new_line and word.lower() in ("otherwise", "default"):
        yield context.slip(f"`{word}` is not a keyword", "write `else`")
    if meant := _meant(context):
        yield context.slip(f"{context.it} cannot stand here", meant)
    if previous.type in NAMES - {"QUOTED_NAME", "MISSING"} and not context.on_new_line:
        yield from _of_phrases(context)
    if found.type == UNKNOWN:
        remedy = "put a value that holds it in double quotes, and a name in backticks"
        yield context.slip(f"{context.it} has no meaning in rules", remedy)


def _stands_for_a_word(context: Context) -> bool:
    """Whether what follows a reserved word shows that it was meant as a name or a value."""
    after = r"\s*([=<>!≤≥≠:,})\]]|(then|else|and|or|is|in)\b|$)"
    follows = re.compile(after, re.IGNORECASE).match(context.text, context.found.end)
    return bool(follows) and not context.on_new_line


def _of_phrases(context: Context) -> Iterator[Slip]:
    """A name or value of several words, or with punctuation in it, that lacks its quotes."""
    found, previous = context.found, context.previous
    glued = found.start == previous.end and found.type in ("MINUS", "DIVIDE", "UNKNOWN", "LPAR")
    if context.wanted == {"WITH"}:
        return
    if not (glued or found.type in NAMES | {"NUMBER"}):
        return
    line = context.text[found.start : found.start + 200].partition("\n")[0]
    if "COLON" in context.wanted and (context.opener or ":" not in line):
        yield context.slip(f"`{context.said(previous)}` needs a `:` after it", "add the colon")
    stop = r"\s*(?:$|[=<>!≤≥≠:,{}\[\]#]|\b(?:then|else|elif|case|and|or|not|is|in|as|implies)\b)"
    ending: Any = re.search(stop, line, re.IGNORECASE)
    span = Span(previous.start, found.start + ending.start())
    phrase = context.original[span.start : span.end]
    lacks_then = "THEN" in context.wanted and ending[0].strip().lower() in ("", "else")
    names = context.wanted & {"IS", "COLON", "EQUALS"} and not context.in_leaf
    if (names and not lacks_then) or context.within == "MATCH":
        remedy = f"put it in backticks: `{phrase}`"
        if context.within == "LET":
            remedy += ", or add the operator that is left out"
        if found.type in _ARITHMETIC and context.within == "MATCH":
            remedy += f"; to compute it, declare `let x = {phrase}` above the rules, and match `x`"
        yield context.slip(f"`{phrase}` is not one name", remedy, span)
    elif (
        not lacks_then
        and context.within != "LET"
        and (context.opener or "REQUIRED" not in context.wanted)
    ):
        other = (
            "separate values by commas" if context.opener else "add the keyword that is left out"
        )
        remedy = f"put it in double quotes, `{quoted(phrase)}`, or {other}"
        yield context.slip(f"`{phrase}` is not one value", remedy, span)


def _of_brackets(context: Context) -> Iterator[Slip]:
    found, opener = context.found, context.opener
    if context.previous.type == "IN":
        yield context.slip(
            "`in` takes a set in braces", "write it like `job in {a, b}`, or name one with `let`"
        )
    if found.type == "ELLIPSIS":
        yield context.slip(
            "`...` can only end the set of a `feature`",
            "list every value here; a range has two dots, like `0..120`",
        )
    if found.type in CLOSING and not opener and not context.outer_parenthesis:
        yield context.slip(f"this {context.it} closes nothing", "remove it, or add its other half")
    if opener is None:
        return
    if found.type == "COLON" and opener.type == "LPAR" and context.in_leaf:
        yield context.slip(
            "the values of several targets have no names in a decision",
            "give them in the order in which the targets are declared, like `(1, 2)`; "
            "counts go after the decision, in square brackets, like `Y [N: 1, Y: 5]`",
        )
    if found.type in ("RPAR", "COMMA") and "NUMBER" in context.wanted and opener.type == "LPAR":
        return  # something is left out before it
    closer = CLOSERS[opener.type]
    ends = found.type in CLOSING | {"THEN", "ELSE", "ELIF", "CASE", "IF", "MATCH"}
    if (ends or context.on_new_line) and context.text[found.start : found.end] != closer:
        message = f"this `{context.said(opener)}` is not closed before {context.it}"
        yield context.slip(
            message,
            f"add `{closer}`" + (", or a comma if the list goes on" if closer != ")" else ""),
            opener.span,
        )
    if opener.type == "LSQB" and context.within != "PAYOFF":
        remedy = "write them like `[N: 1, Y: 5]` or `[n: 12, sd: 3.1]`, with no negative number"
        yield context.slip(f"{context.it} cannot stand here, among counts", remedy)
    if opener.type == "LBRACE" and (
        found.type == "COMPARISON" or any(t.type == "COMPARISON" for t in context.clause[-2:])
    ):
        remedy = "only a `feature` or a `target` has an order, with `<` between all its values"
        yield context.slip(f"{context.it} cannot stand here, in a set", remedy)
    if opener.type == "LBRACE":
        remedy = 'separate values by commas, and quote any that is not a word: `{a, "b-c"}`'
        yield context.slip(f"{context.it} cannot stand here, in a set", remedy)


def _of_tests(context: Context) -> Iterator[Slip]:
    found, previous = context.found, context.previous
    last = context.said(previous)
    if previous.type in _ARITHMETIC | {"COMMA"} and "LPAR" in context.wanted:
        message = f"`{last}` needs a number or a name after it, but here is {context.it}"
        yield context.slip(message, "write a formula like `amount / (income + 1)`", context.gap)
    if context.within == "ASSERT" and previous.type in ("RISES", "FALLS", "WITH"):
        yield context.slip(
            f"{context.it} cannot stand after `{last}`", _FORMS["ASSERT"], context.gap
        )
    if not context.in_condition:
        return
    if "MISSING" in context.wanted and "WORD" not in context.wanted:
        yield context.slip(
            f"`is` cannot be followed by {context.it}",
            "write `is missing` or `is not missing`; to compare with a value, use `==` or `!=`",
        )
    if previous.type in _OPERATORS and found.type == "LBRACE":
        yield context.slip(
            f"{context.it} starts a set, but `{last}` takes one value",
            'for a set, write `x in {a, b}` or `x not in {a, b}`; text goes in quotes, like `"a"`',
        )
    if previous.type in _OPERATORS:
        yield context.slip(f"`{last}` needs a value after it", _TESTS, context.gap)
    if previous.type in ("AND", "OR") and found.type in _OPERATORS:
        yield context.slip(
            f"{context.it} needs a name before it",
            "repeat the name, like `age >= 18 and age < 25`, or write `18 <= age < 25`",
        )
    if "WORD" in context.wanted:
        message = f"a test is needed after `{last}`, but here is {context.it}"
        yield context.slip(message, _TESTS, context.gap)
    if previous.type == "NOT":
        yield context.slip(
            "after a name, `not` goes with `in`", "write `x != a` or `x not in {a, b}`"
        )
    if found.type in _OPERATORS:
        remedy = "a range is like `18 <= age < 25`; otherwise join two tests with `and` or `or`"
        yield context.slip(f"{context.it} cannot continue this test", remedy)
    if found.type == "COMMA":
        remedy = "join tests with `and` or `or`; for several values, use a set: `x in {a, b}`"
        yield context.slip("a comma cannot continue this test", remedy)
    if END in context.wanted:
        yield context.slip("the condition ends before this", "join tests with `and` or `or`")
    if context.within != "ASSERT":
        remedy = "add `then` before the decision; join tests with `and` or `or`"
        yield context.slip("this test needs `then` after it", remedy, context.gap)
    if found.type == "THEN":
        yield context.slip("an `assert` has `implies`, not `then`", _FORMS["ASSERT"])


def _of_branches(context: Context) -> Iterator[Slip]:
    found, previous, nesting = context.found, context.previous, context.nesting
    if context.within == "CASE" and re.match(r"(?i)or\s+else\b", context.text[found.start :]):
        yield context.slip("a `match` needs another `case` before its `or else`", _FORMS["MATCH"])
    if context.within == "CASE":
        yield context.slip(
            f"{context.it} cannot stand here, in a `case`",
            "a case lists values: `case a, b then …`, or last, `case c or else …`; "
            "for other tests, use `if`",
        )
    if context.within == "MATCH" and found.type == "ELSE":
        yield context.slip("a `match` needs a `case` before its `else`", _FORMS["MATCH"])
    if not context.in_leaf:
        return
    if previous.type == "AS":
        yield context.slip("`as` needs a name after it", 'write `as R01` or `as "01"`', context.gap)
    if previous.type in ("THEN", "ELSE", "ALWAYS") and "WORD" in context.wanted:
        message = f"`{context.said(previous)}` needs a decision after it, but here is {context.it}"
        yield context.slip(
            message, "write a value such as `approve`, or `?` for a hole", context.gap
        )
    if found.type in _OPERATORS | _ARITHMETIC or found.type in ("COMMA", "AND", "OR"):
        yield context.slip(
            f"{context.it} cannot stand in a decision",
            "a decision is one value, like `approve` or `3.5`, a formula, or one for each target, "
            "like `(Y, high)`; a further test starts with `else if`",
        )
    unfinished = [split for split in nesting.open if split.keyword is not found]
    if "RPAR" in context.wanted and (opener := context.outer_parenthesis):
        yield context.slip(f"this `(` is not closed before {context.it}", "add `)`", opener.span)
    if "TARGET" in context.wanted and "NUMBER" not in context.wanted and context.in_let:
        message = f"the `let` is complete before {context.it}, and rules cannot start so"
        yield context.slip(message, _STARTS)
    if found.type in ("ELSE", "ELIF") or not unfinished:
        yield context.slip(
            f"the rules are already complete before {context.it}",
            "the last `else` decides all that is left; put further rules above it, as `else if`",
        )
    inner = unfinished[-1]
    remedy = "add `else` and a decision, so that every input gets an answer"
    if found.type in ("IF", "MATCH"):
        remedy = f"to go on to another rule, write `else {found.type.lower()}`"
    message = f"the `{inner.word}` on line {nesting.line(inner.keyword)} has no `else`"
    yield Slip(inner.keyword.span, message, remedy, ((context.gap, "`else` is needed here"),))


def _of_anything(context: Context) -> Iterator[Slip]:
    if context.found.type == END:
        message = f"the file ends after `{context.said(context.previous)}`"
    else:
        message = f"{context.it} cannot stand after `{context.said(context.previous)}`"
    if context.on_new_line and "IF" in context.wanted:
        yield context.slip(f"rules cannot start with {context.it}", _STARTS)
    yield context.slip(message, _FORMS.get(context.within, _STARTS), context.gap)
