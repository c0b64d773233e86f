"""Tallies: what is left of the rows once those with equal keys are added up."""

from collections.abc import Callable, Mapping, Sequence
from math import isinf, prod
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve, frozen
from numpy.typing import NDArray

from rulewood.run.sums import Floats, mean_sizes, moments
from rulewood.run.tallying.questions import Held, Key, Number
from rulewood.table.columns import Column
from rulewood.tree.values import value_key

_DENSE = 1 << 16  # so many combinations of keys are always quicker counted than sorted
_NARROW = 4000  # whole numbers in so short a range, such as ten years' days, need no sorting


class Coded(NamedTuple):
    """A key's value in each row or cell. `ordered` levels go from the lowest up."""

    levels: Sequence[Any]
    codes: NDArray[Any]
    ordered: bool = False

    def each(self, convert: Callable[[Any], Any], dtype: Any = np.intp) -> NDArray[Any]:
        """What `convert` makes of each row's value."""
        return np.array(list(map(convert, self.levels)), dtype).take(self.codes)

    def present(self) -> list[Any]:
        """The values that occur, but for None."""
        seen = np.flatnonzero(np.bincount(self.codes, minlength=len(self.levels))).tolist()
        return [self.levels[at] for at in seen if self.levels[at] is not None]


class Spread(NamedTuple):
    """A number in each cell, by weight: `size` is its mean distance from 0."""

    known: NDArray[np.bool_]
    mean: Floats
    sd: Floats
    size: Floats

    def pooled(self, groups: NDArray[Any], weights: Floats, count: int) -> tuple[Floats, "Spread"]:
        """For groups of cells: the weight that has a number, and the spread of those."""
        weights = np.where(self.known, weights, 0)
        total, mean, between = moments(groups, self.mean, weights, count)
        within = np.hypot(*moments(groups, self.sd, weights, count)[1:])
        known = np.bincount(groups, self.known, count) > 0
        size = mean_sizes(groups, self.size, weights, total)
        return total, Spread(known, mean, np.hypot(between, within), size)


@frozen(eq=False)
class Tallies:
    """A cell for each combination of keys that occurs.

    `squares` sums the weights' squares. `flags[cell, flag]` is rows and weight. `names` are the
    data's columns, and `left_out` counts the rows that `Question.only_with` removed.
    """

    keys: Mapping[Key, Coded]
    rows: NDArray[np.int64]
    weight: Floats
    squares: Floats
    numbers: Mapping[Number, Spread]
    flags: Floats
    names: tuple[str, ...] = ()
    left_out: int = 0

    @property
    def height(self) -> int:
        """All the rows."""
        return int(self.rows.sum())

    def __getitem__(self, key: Key) -> NDArray[np.intp]:
        """Each cell's value of a key that is an index or a truth."""
        return self.keys[key].each(int)

    def take(self, cells: NDArray[Any]) -> "Tallies":
        """The cells picked by a mask or by indices."""
        return evolve(
            self,
            keys={key: it._replace(codes=it.codes[cells]) for key, it in self.keys.items()},
            rows=self.rows[cells],
            weight=self.weight[cells],
            squares=self.squares[cells],
            numbers={k: Spread(*[part[cells] for part in it]) for k, it in self.numbers.items()},
            flags=self.flags[cells],
        )


def coded(values: Sequence[Any]) -> Coded:
    """Values as their distinct levels, in order of appearance."""
    levels = {value_key(value): value for value in values}
    places = {key: at for at, key in enumerate(levels)}
    return Coded([*levels.values()], np.array([places[value_key(it)] for it in values], np.intp))


def coded_column(column: Column) -> Coded:
    """A column's distinct values, of which the first is None."""
    values = column.values
    if column.kind in ("text", "boolean"):
        return Coded([None, *column.levels], _from_one(values, 0), column.is_ordered)
    missing = column.missing()
    known = values[~missing] if missing.any() else values
    if not len(known):
        return Coded([None], np.zeros(len(values), np.intp))
    least, most = known.min().item(), known.max().item()
    is_narrow = most - least < _NARROW and abs(least) < 2**30
    if is_narrow and (values.dtype.kind != "f" or (known == np.floor(known)).all()):
        stored = np.arange(least, most + 1)
        codes = _from_one(values, int(least))
    else:
        stored = np.unique(known)
        codes = np.searchsorted(stored, values) + 1
    if known is not values:
        codes[missing] = 0
    levels = [it if isinf(it) else column.decode(it) for it in stored.tolist()]
    return Coded([None, *levels], codes)


def _from_one(values: NDArray[Any], least: int) -> NDArray[Any]:
    with np.errstate(invalid="ignore"):
        return np.subtract(values, least - 1, dtype=np.int32, casting="unsafe")


def merged(key: Key, found: Coded) -> Coded:
    """A key with the fewer levels that it asks for."""
    if not isinstance(key, Held) or key.merged is None:
        return found
    fewer = coded([None if level is None else key.merged(level) for level in found.levels])
    narrow = fewer.codes.astype(np.min_scalar_type(len(fewer.levels)))
    return Coded(fewer.levels, narrow[found.codes], found.ordered)


class Cells(NamedTuple):
    """Each row's number among `size`, of which the `used` have `rows`, and the `codes` of each."""

    of_row: NDArray[np.intp]
    size: int
    used: NDArray[np.intp]
    rows: NDArray[np.int64]
    codes: list[NDArray[np.intp]]

    def sum(self, values: NDArray[Any], rows: Any = slice(None)) -> Floats:
        """For each used cell."""
        return np.bincount(self.of_row[rows], values, self.size)[self.used].astype(float)


def cells_of(keys: Sequence[Coded], height: int) -> Cells:
    """The combinations of keys that occur."""
    is_small = prod(len(key.levels) for key in keys) < _DENSE  # fewer bytes are quicker
    cells: NDArray[Any] = np.zeros(height, np.uint16 if is_small else np.intp)
    count, is_dense = 1, True
    for key in keys:
        cells *= len(key.levels)
        np.add(cells, key.codes, out=cells, dtype=cells.dtype, casting="unsafe")
        count *= len(key.levels)
        if count > max(_DENSE, height):
            distinct, cells = np.unique(cells, return_inverse=True)
            count, is_dense = len(distinct), False
    rows = np.bincount(cells := cells.astype(np.intp, copy=False), minlength=count)
    used = np.flatnonzero(rows)
    if is_dense and keys and height:
        codes = list(np.unravel_index(used, [len(key.levels) for key in keys]))
    else:
        member = np.zeros(count, np.intp)
        member[cells] = np.arange(height)
        codes = [key.codes[member[used]].astype(np.intp) for key in keys]
    return Cells(cells, count, used, rows[used], codes)


def knowns(masks: Sequence[NDArray[np.bool_]]) -> list[Coded]:
    """Keys that keep the rows without a number apart."""
    return [Coded((False, True), mask) for mask in masks]


def added(parts: Sequence[Tallies]) -> Tallies:
    """The tallies of all the parts' rows."""

    def joined(part: Callable[[Tallies], Any]) -> Any:
        return np.concatenate(list(map(part, parts)))

    keys = {key: _joined([part.keys[key] for part in parts]) for key in parts[0].keys}
    numbers = {
        key: Spread(*map(np.concatenate, zip(*[it.numbers[key] for it in parts], strict=True)))
        for key in parts[0].numbers
    }
    weight, flags = joined(lambda it: it.weight), joined(lambda it: it.flags)
    cells = cells_of([*keys.values(), *knowns([it.known for it in numbers.values()])], len(weight))
    groups, count = np.searchsorted(cells.used, cells.of_row), len(cells.used)
    flagged = np.zeros((count, *flags.shape[1:]))
    np.add.at(flagged, groups, flags)
    return Tallies(
        {k: it._replace(codes=c) for (k, it), c in zip(keys.items(), cells.codes, strict=False)},
        cells.sum(joined(lambda it: it.rows)).astype(np.int64),
        cells.sum(weight),
        cells.sum(joined(lambda it: it.squares)),
        {key: it.pooled(groups, weight, count)[1] for key, it in numbers.items()},
        flagged,
        parts[0].names,
        sum(part.left_out for part in parts),
    )


def _joined(parts: Sequence[Coded]) -> Coded:
    every = coded([level for part in parts for level in part.levels])
    starts = np.cumsum([0, *(len(part.levels) for part in parts)])
    codes = [every.codes[start + it.codes] for start, it in zip(starts, parts, strict=False)]
    return Coded(every.levels, np.concatenate(codes), parts[0].ordered)
