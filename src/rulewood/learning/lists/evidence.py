"""Whether rules say more than chance would. A search always finds something, even in noise.

Evidence is a log likelihood ratio, less the log of how many rules would have been as good a try.
"""

import math
from collections.abc import Iterable, Sequence

from rulewood.learning.lists.columns import BinTest, Rule, bits
from rulewood.learning.lists.kernels import SET
from rulewood.learning.lists.rows import Rows, Sums

_STEP = 4  # times as far above the rest as a filler, for a core to stand out; more, if it is small
_FILLER_NATS = 3.0
_MANY = 6.0  # nats, as for a set of three among a dozen


def beats_chance(rules: Sequence[Rule], rows: Rows) -> bool:
    """Whether the first few rules, or any one rule or test, have some evidence."""
    parts = [
        *(rules[:count] for count in range(1, len(rules) + 1)),
        *([rule] for rule in rules[1:]),
        *([(test,)] for rule in rules for test in rule),
        *([(_widened(test, rows),)] for rule in rules for test in rule),
    ]
    return any(
        _log_ratio(rows.flagged(part), rows.everything, rows) > _tries(part, rows) for part in parts
    )


def _widened(test: BinTest, rows: Rows) -> BinTest:
    """A small budget takes only the end of a slope, whose evidence is in the whole of it."""
    scale = rows.columns.scales[test.column]
    last, middle = scale.bin_count, scale.bin_count // 2
    if scale.kind >= SET or test.bins == 1:
        return test
    half = range(middle + 1, last + 1) if test.bins >> last else range(1, middle + 1)
    return test._replace(bins=test.bins | bits(half))


def large_sets(rules: Sequence[Rule], rows: Rows) -> set[int]:
    """The columns of any sets that were picked from very many."""
    return {test.column for rule in rules for test in rule if _is_large_set(test, rows)}


def _is_large_set(test: BinTest, rows: Rows) -> bool:
    return bool(rows.columns.kinds[test.column] >= SET and test.nats > _MANY)


def chance_sets(rules: Sequence[Rule], rows: Rows) -> set[int]:
    """The columns of any large sets that chance could have fitted as well."""
    found, free = set(), rows.everything
    for rule in rules:
        taken = rows.within(free, rule)
        for test in [it for it in rule if _is_large_set(it, rows)]:
            others = rows.within(free, tuple(it for it in rule if it != test))
            if _log_ratio(taken, others, rows) < _tries([(test,)], rows):
                found.add(test.column)
        free ^= taken
    return found


def only_fills(rules: Sequence[Rule], core: Sequence[Rule], rows: Rows) -> bool:
    """Whether the rows flagged beyond a core are far below it, and much like those that pass."""
    flagged, central = rows.flagged(rules), rows.flagged(core)
    filler, others = flagged & ~central, rows.everything ^ central
    rest = rows.sums(others ^ filler).rate
    if not (central and filler):
        return False
    inner, outer = rows.sums(central), rows.sums(filler)
    inner_lead, outer_lead = inner.rate - rest, outer.rate - rest
    if inner_lead < _STEP * outer_lead * max(1, 1.5 * outer.known / inner.known):
        return False
    kept = {test for rule in core for test in rule}
    changes = [tuple(set(rule) - kept) for rule in rules]
    return _log_ratio(filler, others, rows) < _tries(changes, rows) + _FILLER_NATS


def likely_loss(rules: Sequence[Rule], rows: Rows) -> float:
    """The log loss to expect of the rules' rates on as many new rows."""
    loss, free = _tries(rules, rows) * rows.columns.row_weight, rows.everything
    for rule in *rules, ():
        taken = rows.within(free, rule)
        loss, free = loss + _entropy(rows.sums(taken), rows), free ^ taken
    return loss


def _log_ratio(part: int, whole: int, rows: Rows) -> float:
    """For the claim that a part of some rows gains more than the others."""
    taken, left = rows.sums(part), rows.sums(whole ^ part)
    if taken.rate <= left.rate:
        return 0.0
    saved = _entropy(rows.sums(whole), rows) - _entropy(taken, rows) - _entropy(left, rows)
    return saved / rows.columns.row_weight


def _tries(rules: Iterable[Rule], rows: Rows) -> float:
    choices = math.log(2 * len(rows.columns.scales))
    return math.fsum(
        math.fsum(choices + test.nats for test in rule) - math.lgamma(len(rule) + 1)
        for rule in rules
    )


def _entropy(sums: Sums, rows: Rows) -> float:
    """As if each row had the least or the greatest gain, which is so if there are two outcomes."""
    least, greatest = rows.extremes
    high = (sums.gain - least * sums.known) / (greatest - least or 1)
    return -sum(it * math.log(it / sums.known) for it in (high, sums.known - high) if it > 0)
