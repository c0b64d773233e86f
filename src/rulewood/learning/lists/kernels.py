"""The hot loops: tally some rows by bin, and find the best tests to put to them."""

import math
from typing import Final, NamedTuple

from rulewood.kernels import borrowing, inlined
from rulewood.learning.kernels.arrays import Array

# A tally holds the weight that has an outcome, its gain, and the weight that has none.
KNOWN: Final = 0
GAIN: Final = 1
UNKNOWN: Final = 2

# What a column's tests may be. The last bin of a long set pools values that are never listed.
ANY_SIDE, ONLY_HIGH, ONLY_LOW, SET, LONG_SET = range(5)
HIGH, LOW, ALONE = range(3)  # a test takes the last bins of an order, the first ones, or just one

BEST, PROMISING = range(2)  # the test that best ends a rule, and the best to go on from
SCORE, LENGTH, WITH_MISSING, NATS = range(4)  # what is reported of each

MISSING_NATS = 1.0  # what `or x is missing` adds to a test
VALUE_NATS = 1.0  # and each further value of a set, since long ones are hard to read
_SMOOTHING = 20  # rows at the usual rate, added to each value of a set before they are ranked
_CLEAR = 3.0  # standard errors

Tally = tuple[float, float, float]


class Terms(NamedTuple):
    """What a rule pays out of its gain, and what it may weigh."""

    floor: float  # for each unit of weight that has an outcome
    rent: float  # for each unit of any weight: the worth of the room that it takes
    overdraft: float  # for each unit beyond `safe`
    safe: float
    room: float
    least: float  # of weight that has an outcome
    test_price: float
    nat_price: float  # for each nat that it takes to single a test out among its column's
    row_weight: float
    spread: float  # the standard deviation of the gain of a unit of weight


@borrowing
def tally_bins(bins: Array, starts: Array, rows: Array, cover: Array, cells: Array) -> None:
    """Add up the rows whose bits are set in `cover`, for as many columns as there are `starts`."""
    for byte in range(len(cover)):
        bits, row = int(cover[byte]), 8 * byte
        while bits:
            if bits & 1:
                known, gain, unknown = rows[row, KNOWN], rows[row, GAIN], rows[row, UNKNOWN]
                own, channel = bins[row], UNKNOWN if unknown else KNOWN
                for column in range(len(starts)):
                    cell = 3 * (starts[column] + own[column]) & 0xFFFFFFFF  # "not negative"
                    cells[cell + channel] += known + unknown
                    if gain:
                        cells[cell + GAIN] += gain
            bits, row = bits >> 1, row + 1


@inlined
def worth(known: float, gain: float, unknown: float, terms: Terms) -> float:
    """What some rows gain by being flagged, less what they pay."""
    weight = known + unknown
    beyond = weight - terms.safe if weight > terms.safe else 0.0
    return gain - terms.floor * known - terms.rent * weight - terms.overdraft * beyond


@inlined
def spares_blindly(taken: Tally, whole: Tally, spread: float) -> bool:
    """Whether a test mostly spares rows without outcomes, with no clear reason in the others.

    Such a test saves room, but nothing says that those rows are safe.
    """
    left = whole[KNOWN] - taken[KNOWN]
    if whole[UNKNOWN] - taken[UNKNOWN] <= left:
        return False
    if left <= 0:
        return True
    lift = taken[GAIN] - taken[KNOWN] * whole[GAIN] / whole[KNOWN]
    return lift <= _CLEAR * spread * math.sqrt(taken[KNOWN] * left / whole[KNOWN])


@inlined
def _rank_values(tallies: Array, listable: int, rate: float, prior: float, order: Array) -> int:
    """Put the bins that hold outcomes in `order[1:]`, by rising gain, and count them."""
    count = 0
    for found in range(1, listable + 1):
        if tallies[found, KNOWN]:
            own = (tallies[found, GAIN] + rate * prior) / (tallies[found, KNOWN] + prior)
            place = count
            while place and own < (tallies[order[place], GAIN] + rate * prior) / (
                tallies[order[place], KNOWN] + prior
            ):
                order[place + 1] = order[place]
                place -= 1
            order[place + 1] = found
            count += 1
    return count


@borrowing
def scan_tests(
    tallies: Array,
    starts: Array,
    kinds: Array,
    cut_nats: Array,
    terms: Terms,
    usual: float,
    order: Array,
    found: Array,
) -> Tally:
    """Fill `found[BEST or PROMISING, column, side]`, whose scores start at minus infinity.

    A test is promising if its rows gain more than `usual`, by many standard errors. It is noted
    among the best only if it beats those of the columns before. The rows' tally is returned.
    """
    all_known = all_gain = all_unknown = 0.0
    for cell in range(starts[1]):
        all_known += tallies[cell, KNOWN]
        all_gain += tallies[cell, GAIN]
        all_unknown += tallies[cell, UNKNOWN]
    whole = all_known, all_gain, all_unknown
    rate = all_gain / all_known if all_known else 0.0
    best, charge = 0.0, terms.floor + terms.rent
    for column in range(len(kinds)):
        start, kind = starts[column], kinds[column]
        count = starts[column + 1] - start - 1
        if kind >= SET:
            listable, prior = count - int(kind == LONG_SET), _SMOOTHING * terms.row_weight
            count = _rank_values(tallies[start:], listable, rate, prior, order[start:])
        for way in range(6 if tallies[start, KNOWN] else 3):
            side, with_missing = way % 3, way // 3
            if kind != ANY_SIDE and side == (HIGH if kind == ONLY_LOW else LOW):
                continue
            if side == ALONE and kind < SET:
                continue
            promising = max(found[PROMISING, column, side, SCORE], 0.0)
            known = gain = unknown = nats = 0.0
            length = 0
            while length <= count:
                place = length if side == LOW else count + 1 - length
                cell = start + (order[start + place] if kind >= SET and length else place)
                if side == ALONE or not length:
                    known = with_missing * tallies[start, KNOWN]
                    gain = with_missing * tallies[start, GAIN]
                    unknown = with_missing * tallies[start, UNKNOWN]
                if length:
                    known += tallies[cell, KNOWN]
                    gain += tallies[cell, GAIN]
                    unknown += tallies[cell, UNKNOWN]
                if length and kind < SET:
                    # Most of the time goes here, in passing the limits that cannot win.
                    step = 1 if side == LOW else -1
                    while length < count and gain - charge * known <= best:
                        lift = gain - usual * known
                        if lift > 0 and lift * lift > promising * known:
                            break
                        length, cell = length + 1, (cell + step) & 0xFFFFFFFF
                        known += tallies[cell, KNOWN]
                        gain += tallies[cell, GAIN]
                        unknown += tallies[cell, UNKNOWN]
                    nats = cut_nats[cell - int(side == HIGH)]
                elif length == 1:
                    nats = math.log(count / 2) if count > 2 else 0.0
                elif side == HIGH and 0 < length < count and (kind == SET or 2 * length < count):
                    nats += math.log((count - length + 1) / length)
                    nats += (
                        VALUE_NATS
                        if kind == LONG_SET or 2 * length <= count
                        else -VALUE_NATS * int(2 * length > count + 1)
                    )
                taken, length = length, length + 1
                if known + unknown > terms.room and usual == math.inf and side != ALONE:
                    break
                if known <= 0 or known < terms.least or known == all_known:
                    continue
                all_nats = nats + (MISSING_NATS if with_missing and taken else 0.0)
                price = terms.nat_price * all_nats
                score = worth(known, gain, unknown, terms) - price
                lift = gain - usual * known - price
                better = score > best and known + unknown <= terms.room
                likelier = lift > 0 and lift * lift > promising * known
                if not (better or likelier):
                    continue
                if spares_blindly((known, gain, unknown), whole, terms.spread):
                    continue
                best = score if better else best
                promising = lift * lift / known if likelier else promising
                for which in range(int(not better), 1 + int(likelier)):
                    found[which, column, side, SCORE] = promising if which else best
                    found[which, column, side, LENGTH] = taken
                    found[which, column, side, WITH_MISSING] = with_missing
                    found[which, column, side, NATS] = all_nats
    return whole
