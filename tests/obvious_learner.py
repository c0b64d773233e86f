"""Slow, obvious tree learning: every candidate is listed and scored from scratch.

An example is (row, weight), where the row is a dict and None is missing.
"""

import math
from collections import Counter
from itertools import combinations, pairwise
from statistics import NormalDist


def weight_of(examples):
    return sum(weight for _, weight in examples)


def class_weights(examples, target="y"):
    counts = Counter()
    for row, weight in examples:
        counts[row[target]] += weight
    return counts


def impurity(examples, criterion, targets=("y",)):
    """Times the weight, and summed over the targets."""
    total, result = weight_of(examples), 0.0
    for target in targets if total else ():
        if criterion == "squared_error":
            mean = sum(row[target] * weight for row, weight in examples) / total
            result += sum(weight * (row[target] - mean) ** 2 for row, weight in examples)
            continue
        shares = [count / total for count in class_weights(examples, target).values()]
        result += (
            total
            * {
                "gini": 1 - sum(share**2 for share in shares),
                "entropy": -sum(share * math.log2(share) for share in shares),
                "error": 1 - max(shares),
            }[criterion]
        )
    return result


def gain(parts, criterion, targets=("y",)):
    whole = [example for part in parts for example in part]
    return impurity(whole, criterion, targets) - sum(
        impurity(it, criterion, targets) for it in parts
    )


def known_and_missing(examples, feature):
    known = [example for example in examples if example[0][feature] is not None]
    return known, [example for example in examples if example[0][feature] is None]


def partitions(examples, feature, multiway, spread):
    """Every way to split on a feature. If missing values are spread, they are in no part."""
    known, missing = known_and_missing(examples, feature)
    values = sorted({row[feature] for row, _ in known})
    if values and isinstance(values[0], str):
        if multiway:
            yield [[it for it in known if it[0][feature] == value] for value in values]
            return
        lefts = [
            set(some) for size in range(len(values)) for some in combinations(values, size + 1)
        ]
    else:
        lefts = [set(values[: size + 1]) for size in range(len(values))]
    for chosen in lefts:
        left = [it for it in known if it[0][feature] in chosen]
        right = [it for it in known if it[0][feature] not in chosen]
        yield from [[left, right]] if spread else [[left, right + missing], [left + missing, right]]


def spread_over(parts, missing):
    known = sum(map(weight_of, parts))
    shares = [weight_of(part) / known if known else 1 / len(parts) for part in parts]
    return [
        part + [(row, weight * share) for row, weight in missing if share > 0]
        for part, share in zip(parts, shares, strict=True)
    ]


class C45:
    """Quinlan's algorithm. A node is [examples, feature, cut, children]."""

    def __init__(self, rows, features):
        self.rows, self.features = rows, features
        self.values = {it: sorted({row[it] for row in rows} - {None}) for it in features}
        self.classes = len({row["y"] for row in rows})

    def is_category(self, feature):
        return isinstance(self.values[feature][0], str)

    def deal(self, examples, feature, cut):
        known, missing = known_and_missing(examples, feature)
        if cut is None:
            return [
                [it for it in known if it[0][feature] == v] for v in self.values[feature]
            ], missing
        return [[it for it in known if (it[0][feature] > cut) == side] for side in (0, 1)], missing

    def candidate(self, examples, feature):
        total, known = weight_of(examples), known_and_missing(examples, feature)[0]
        cuts, charge, least = [None], 0, 2
        if not self.is_category(feature):
            least = min(25, max(2, 0.1 * weight_of(known) / self.classes))
            values = sorted({row[feature] for row, _ in known}) if len(known) >= 2 * least else []
            cuts = [(a + b) / 2 for a, b in pairwise(values) if a + 1e-5 < b]
        splits = [(cut, *self.deal(examples, feature, cut)) for cut in cuts]
        splits = [it for it in splits if sum(weight_of(p) > least - 1e-6 for p in it[1]) >= 2]
        if not splits:
            return None
        gains = [gain(parts, "entropy") / total for _, parts, _ in splits]
        best = next(at for at, it in enumerate(gains) if it > max(gains) - 1e-6)
        cut, parts, missing = splits[best]
        if cut is not None:
            charge = math.log2(len(splits)) / total
            if gains[best] - charge <= 1e-6:
                return None
        shares = [weight_of(part) / total for part in (*parts, missing) if part]
        info = -sum(share * math.log2(share) for share in shares)
        return feature, cut, gains[best] - charge, (gains[best] - charge) / info

    def grow(self, examples):
        found = [it for it in (self.candidate(examples, f) for f in self.features) if it]
        many = {
            it
            for it in self.features
            if self.is_category(it) and len(self.values[it]) >= 0.3 * len(self.rows)
        }
        usual = [it[2] for it in found if it[0] not in many or len(many) == len(self.features)]
        best = None, None, 0, 0
        for it in found if usual and weight_of(examples) > 4 - 1e-6 else ():
            if it[2] >= sum(usual) / len(usual) - 1e-3 and it[3] > best[3] + 1e-6:
                best = it
        if best[0] is None:
            return [examples, None, None, []]
        parts = spread_over(*self.deal(examples, *best[:2]))
        return [examples, *best[:2], [self.grow(part) for part in parts]]

    def leaves(self, node):
        return [leaf for child in node[3] for leaf in self.leaves(child)] or [node[0]]

    def collapse(self, node):
        if sum(map(errors, self.leaves(node))) >= errors(node[0]) - 1e-3:
            return [node[0], None, None, []]
        return [*node[:3], [self.collapse(child) for child in node[3]]]

    def refill(self, node, examples):
        parts = spread_over(*self.deal(examples, *node[1:3])) if node[3] else []
        return [examples, *node[1:3], list(map(self.refill, node[3], parts))]

    def prune(self, node):
        if not node[3]:
            return node
        node = [*node[:3], [self.prune(child) for child in node[3]]]
        heaviest = max(node[3][::-1], key=lambda child: round(weight_of(child[0]), 6))
        raised = self.refill(heaviest, node[0])
        as_is, as_raised = (sum(map(estimate, self.leaves(it))) for it in (node, raised))
        if estimate(node[0]) <= min(as_is, as_raised) + 0.1 + 1e-6:
            return [node[0], None, None, []]
        return self.prune(raised) if as_raised <= as_is + 0.1 + 1e-6 else node


def errors(examples):
    return weight_of(examples) - max(class_weights(examples).values(), default=0)


def estimate(examples):
    return upper_errors(weight_of(examples), errors(examples)) if examples else 0


def upper_errors(n, e, confidence=0.25):
    if e < 1:
        none = n * (1 - confidence ** (1 / n))
        return none + e * (upper_errors(n, 1) - none)
    if e + 0.5 >= n:
        return max(n, e)
    z, f = NormalDist().inv_cdf(1 - confidence), (e + 0.5) / n
    return (
        n
        * (f + z * z / (2 * n) + z * math.sqrt(f * (1 - f) / n + z * z / (4 * n * n)))
        / (1 + z * z / n)
    )
