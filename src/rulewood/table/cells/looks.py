"""What a cell looks like at a glance. Light to import."""

import re
from collections import Counter
from collections.abc import Iterable

from rulewood.tree.values import Kind

MARKERS = (
    *("na", "n/a", "n.a.", "nan", "-nan", "<na>", "nat", "null", "none", "nil", "\\n"),
    *("?", "-", "--", "—", "——", "–", ".", "/"),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
)
_KINDS: dict[Kind, re.Pattern[str]] = {
    "date": re.compile(r"\d+([-/:年]\d.*|\.\d\d?\.\d+)|\d+[- ][A-Za-z]{3,9}[- ]\d+"),
    "number": re.compile(r"[-+−$€£¥￥]*\s?[.,]?\d[\d.,'\s]*([eE][-+]?\d+)?[%€元]?"),
    "boolean": re.compile("(?i)true|false"),
}


def cell_kind(cell: str) -> Kind | None:
    """None for a gap."""
    if not cell or cell.lower() in MARKERS:
        return None
    return next((kind for kind, form in _KINDS.items() if form.fullmatch(cell)), "text")


def commonest_kind(cells: Iterable[str]) -> tuple[Kind | None, float]:
    """What most cells look like, and their share of those that are no gaps."""
    kinds = Counter(filter(None, map(cell_kind, cells)))
    return next(((kind, n / kinds.total()) for kind, n in kinds.most_common(1)), (None, 0))
