"""A teacher: boosted trees that estimate each row's chance of being of the rarer of two classes.

A few hundred bad rows are noisy evidence for a split. The teacher's chances are far steadier, so a
tree that is grown on them ranks new rows better.
"""

import math
from collections.abc import Sequence

import numpy as np

from rulewood.kernels import in_parallel
from rulewood.learning.auto.boosting import NODES, Bins, Sample, Work, boost
from rulewood.learning.data.folds import Fold
from rulewood.learning.data.training import Training
from rulewood.learning.data.variables import Variable
from rulewood.learning.data.weights import evidence_of
from rulewood.learning.kernels.arrays import Array

_STAGES, _ROUNDS = 10, 6  # it stops at the first stage that does not help the held-out rows
_SHARE_OF_FEATURES = 0.55
_MOST_RARE, _COMMON_PER_RARE = 3_000, 10  # rows in a sample
_ROWS_PER_BIN, _FEWEST_BINS, _MOST_BINS, _MOST_LEVELS = 24, 24, 128, 1024


def log_odds(
    training: Training, is_rare: Array, order: Array, folds: Sequence[Fold], seed: int
) -> Array | None:
    """[fold, row], from a teacher that has not seen the fold. None if a teacher would lack a class.

    `order` is a shuffle of the rows that follows their contents, and all sums are taken in it.
    """
    weights, random = evidence_of(training.labels, training.height), np.random.default_rng(seed)
    fold_of = np.empty(training.height, np.int64)
    for at, fold in enumerate(folds):
        fold_of[np.concatenate(fold.held_out)] = at
    fold_of, signs, own = fold_of[order], np.where(is_rare[order], -1, 1), weights[order]
    samples = [_sample(order[fold_of != at], is_rare, weights, random) for at in range(len(folds))]
    if not all(it.labels.any() and not it.labels.all() for it in samples):
        return None
    bins = _bins(training.variables, _sample(order, is_rare, weights, random).rows)
    works = [_work(len(it.rows), bins.counts.max()) for it in samples]
    width = max(3, round(_SHARE_OF_FEATURES * len(bins.counts)))
    threads = training.engine.threads_for(_ROUNDS * width * len(order) * len(folds))

    def loss(odds: Array) -> float:
        return float((own * np.logaddexp(0, signs * odds[fold_of, order])).sum())

    def boosted(odds: Array) -> Array:
        draws, more = random.random((len(folds), _ROUNDS, len(bins.counts))), odds.copy()
        rounds = np.ascontiguousarray(draws.argsort()[..., :width])
        jobs = zip(samples, rounds, works, more, strict=True)
        in_parallel(lambda job: training.engine.run(boost, bins, *job), jobs, threads)
        return more

    start = math.log(own[signs < 0].sum() / own[signs > 0].sum())
    odds = boosted(np.full((len(folds), training.height), start))
    least = loss(odds)
    for _ in range(_STAGES - 1):
        if (lost := loss(more := boosted(odds))) >= least:
            break
        odds, least = more, lost
    return odds


def _sample(rows: Array, is_rare: Array, weights: Array, random: np.random.Generator) -> Sample:
    """Most rows of the common class add little, so some of them stand for the rest."""
    rare, common = rows[is_rare[rows]], rows[~is_rare[rows]]
    wanted = min(len(rare), _MOST_RARE)
    parts, scaled = [], []
    for own, most in (rare, wanted), (common, _COMMON_PER_RARE * wanted):
        parts.append(own if len(own) <= most else random.choice(own, most, replace=False))
        scaled.append(weights[parts[-1]] * (len(own) / max(len(parts[-1]), 1)))
    taken = np.concatenate(parts).astype(np.uint32)
    return Sample(taken, is_rare[taken].astype(float), np.concatenate(scaled))


def _bins(variables: Sequence[Variable], sample: Array) -> Bins:
    """The grid's own bins would not do: they change with the order of the rows."""
    most = min(max(len(sample) // _ROWS_PER_BIN, _FEWEST_BINS), _MOST_BINS)
    codes = np.empty((len(variables), len(variables[0].values)), np.uint16)
    for own, variable in zip(codes, variables, strict=True):
        values = variable.values
        if variable.levels:
            counts = np.bincount(values[sample], minlength=len(variable.levels) + 1)
            commonest = np.argsort(-counts, kind="stable")[: _MOST_LEVELS - 1]
            recode = np.zeros(len(counts), np.uint16)
            recode[commonest] = np.arange(1, len(commonest) + 1) * (counts[commonest] > 1)
            own[:] = recode.take(values)
            continue
        known = np.sort(values[sample])
        known = known[~np.isnan(known)]
        edges = np.unique(known)
        if len(edges) > most:
            edges = np.unique(known[np.arange(1, most) * len(known) // most])
        own[:] = np.where(np.isnan(values), 0, 1 + np.searchsorted(edges, values))
    is_category = np.array([bool(it.levels) for it in variables])
    return Bins(codes, codes.max(axis=1).astype(np.int64) + 1, is_category)


def _work(entries: int, bins: int) -> Work:
    return Work(
        pairs=np.empty((entries, 2)),
        places=np.empty(entries, np.uint8),
        totals=np.empty((NODES, 2)),
        histogram=np.empty((NODES // 2, bins, 2)),
        gains=np.empty(NODES),
        features=np.empty(NODES, np.uint32),
        sides=np.empty((NODES, bins), np.uint8),
    )
