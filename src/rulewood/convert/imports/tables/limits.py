"""The ways that people write a limit in a cell, turned into signs."""

import re

from rulewood.errors import RulewoodError

NUMBER = r"[-+]?(?:(?:0|[1-9]\d*)(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d{1,3})?%?"
END = rf"\d{{4}}[-/]\d\d?[-/]\d\d?|{NUMBER}"

_LIMIT = rf"[-+]?[1-9]\d{{0,2}}(?:,\d{{3}})+(?:\.\d+)?|{END}"
_BEFORE = {
    ">=": "at least|not? less than|from|on or after|大于等于|不低于|不少于|不小于|至少",
    "<=": "at most|not? more than|on or before|up to and including|"
    "小于等于|不超过|不高于|不大于|至多",
    ">": "over|above|more than|greater than|after|大于|超过|高于",
    "<": "under|below|less than|fewer than|before|小于|低于|未满|不满|不足|少于",
}
_AFTER = {  # 以上 and 以下 include their number, as in law
    ">=": r"(?:or|and|&) (?:more|over|above|up|higher|greater|older|later)|[及或]?以上",
    "<=": r"(?:or|and|&) (?:less|under|below|fewer|lower|younger|earlier)|[及或]?以[下内]",
}
_ENDLESS, _TO = r"(?:∞|inf|infinity)", r"\s*(?:[,;~]|\.\.)\s*"
_FORMS = [
    (rf"[\[(]\s*-{_ENDLESS}{_TO}\+?{_ENDLESS}\s*[\])]", "!=missing"),
    (rf"\[\s*({_LIMIT}){_TO}\+?{_ENDLESS}\s*[\])]", r">=\1"),
    (rf"\(\s*({_LIMIT}){_TO}\+?{_ENDLESS}\s*[\])]", r">\1"),
    (rf"[\[(]\s*-{_ENDLESS}{_TO}({_LIMIT})\s*\]", r"<=\1"),
    (rf"[\[(]\s*-{_ENDLESS}{_TO}({_LIMIT})\s*\)", r"<\1"),
    *((rf"(?<![a-z])(?:{words})\s*(?=[-+.]?\d)", sign) for sign, words in _BEFORE.items()),
    *((rf"(?<![\d.])({_LIMIT})\s*(?:{it})(?![a-z])", rf"{sign}\1") for sign, it in _AFTER.items()),
]
_REWRITES = [(re.compile(form, re.IGNORECASE), signs) for form, signs in _FORMS]
_UNCLEAR = re.compile(
    rf"(?:up to|until|till|within|(?:between|from)\s*(?:{_LIMIT})\s*(?:and|to))\s*(?:{_LIMIT})"
    rf"|(?:{_LIMIT})\s*(?:[以之][前后外]|之[上下内])",
    re.IGNORECASE,
)
_UNIT = r"(?:[^\W\d_]{1,6}|[℃°$£€¥￥])"
_WITH_UNIT = re.compile(
    rf"(?:{_LIMIT})\s*{_UNIT}?\s*(?:[-~至到]|to)\s*(?:{_LIMIT})\s*{_UNIT}$"
    rf"|[$£€¥￥](?:{_LIMIT})\s*(?:[-~]|to)\s*[$£€¥￥]?(?:{_LIMIT})$"
    rf"|(?:{_LIMIT})\s*{_UNIT}\s*\+$"
    rf"|.+(?:{'|'.join(_AFTER.values())})$",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W\d]|∞")
_SIGNED = re.compile(rf"[<>]=?\s*(?:{_LIMIT})")


def in_signs(text: str, name: str) -> str:
    """`>=18` for `x>=18`, and `>=18 <25` for `18<=x<25`."""
    subject = rf"(?:[xX?]|{re.escape(name)})"
    if found := re.fullmatch(rf"({END})\s*([<>])(=?)\s*{subject}\s*([<>].*)", text):
        text = f"{'>' if found[2] == '<' else '<'}{found[3]}{found[1]} {found[4]}"
    return re.sub(rf"^{subject}\s*(?=[<>=]|!=)", "", text)


def without_words(text: str) -> str:
    """`>=18` for `18 or more`, `18岁以上` and `[18,+∞)`."""
    if not _WORD.search(text):
        return text
    text = re.sub(r"(?<=\d)\s*周?岁", "", text)
    if _UNCLEAR.fullmatch(text):
        raise RulewoodError("it does not say whether its end is included, so write <, <=, > or >=")
    for form, signs in _REWRITES:
        text = form.sub(signs, text)
    return text


def is_limit_in_words(item: str) -> bool:
    """Whether text such as `over 25` is a limit, and nothing besides."""
    return bool(_SIGNED.fullmatch(without_words(item)))


def holds_limit_in_words(item: str) -> bool:
    """Whether text such as `over 25 years`, `1-3年` or `本科及以上` has a limit among words."""
    return bool(_WITH_UNIT.match(item)) or any(form.search(item) for form, _ in _REWRITES)
