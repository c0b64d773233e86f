"""Folds for cross-validation. They follow the rows' contents, so that row order changes nothing."""

import numpy as np

from rulewood.learning.search.arrays import Array
from rulewood.learning.training import Training

USUAL_FOLDS = 5
_ODD = np.uint64(0x9E3779B97F4A7C15)
_BLOCK = 1 << 15  # rows hashed at a time, to stay in the processor's cache


def _stir(hashes: Array, more: Array | np.uint64) -> None:
    hashes ^= more
    hashes *= _ODD
    hashes ^= hashes >> np.uint64(32)


def row_hashes(training: Training) -> Array:
    """A hash of each row's values, targets and weight, whatever types the columns are stored in."""
    labels, hashes = training.labels, np.zeros(training.height, np.uint64)
    columns = [*(it.values for it in training.variables), *labels.channels, *labels.numbers]
    if len(labels.weights):
        columns.append(labels.weights.astype(np.float32))  # scaling blurs the last digits
    for start in range(0, training.height, _BLOCK):
        for column in columns:
            # fmax gives every NaN one spelling, and adding 0 does that for -0.
            numbers = np.fmax(column[start : start + _BLOCK], -np.inf, dtype=np.float64) + 0.0
            _stir(hashes[start : start + _BLOCK], numbers.view(np.uint64))
    return hashes


def shuffled(training: Training, hashes: Array, seed: int) -> Array:
    """All rows in a seeded order, class by class, so that every k-th row makes a fair sample."""
    keys = hashes.copy()
    _stir(keys, np.uint64(seed * 0x2545F4914F6CDD1D % 2**64))
    _stir(keys, _ODD)
    if not training.regression:
        keys = keys >> np.uint64(16) | training.labels.channels[0].astype(np.uint64) << np.uint64(
            48
        )
    return np.argsort(keys)


def folds_of(order: Array, count: int) -> list[tuple[Array, Array]]:
    """Deal rows in turn into folds: for each, the rows to learn from and the rows held out."""
    count, rows = min(count, len(order)), np.sort(order).astype(np.uint32)
    fold = np.empty(rows[-1] + 1, np.int32)
    fold[order] = np.arange(len(order)) % count
    fold = fold[rows]
    return [(rows[fold != held], rows[fold == held]) for held in range(count)]
