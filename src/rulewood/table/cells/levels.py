"""A column of a file as its distinct texts, so that each is judged only once."""

from functools import cached_property

import polars as pl
from attrs import evolve, frozen

from rulewood.table.columns import Place
from rulewood.table.frames.text_codes import text_codes

_SAMPLE = 10_000
_PADDING = "\0\t\n\v\f\r\x1a \x85\xa0\u1680\u2028\u2029\u202f\u205f\u2060\u3000\ufeff" + "".join(
    map(chr, range(0x2000, 0x200C))
)


def distinct(cells: pl.Series) -> pl.Series:
    """A column's texts, each once, in order of appearance."""
    if coded := text_codes(cells):
        return coded[1]
    first = cells[:_SAMPLE].unique(maintain_order=True).drop_nulls()
    if len(cells) <= _SAMPLE:
        return first
    # With few texts, comparing is quicker than hashing.
    if len(first) <= 5 and sum((cells == text).sum() for text in first) == cells.count():
        return first
    return cells.unique(maintain_order=True).drop_nulls()


def spread(cells: pl.Series, texts: pl.Series, values: pl.Series) -> pl.Series:
    """For each cell, the value that stands where the cell does among some distinct texts."""
    places = cells.cast(pl.Enum(texts), strict=False).to_physical()
    return values.extend_constant(None, 1).gather(places).alias(cells.name)


def trimmed(texts: pl.Series) -> pl.Series:
    """Without outer spaces, those of no width included, or the NUL and Ctrl-Z that DOS leaves."""
    return texts.str.strip_chars(_PADDING)


@frozen(eq=False, slots=False)
class Levels:
    """`raw` is the distinct cells in order of appearance; `texts` is those without outer spaces.

    Cells that are missing have no level. `row_place` words where a row of `cells` is.
    """

    cells: pl.Series
    raw: pl.Series
    texts: pl.Series
    row_place: Place

    @property
    def name(self) -> str:
        return self.cells.name

    @cached_property
    def counts(self) -> pl.Series:
        """How many rows have each level."""
        tally = self.cells.alias("cell").value_counts()
        return self.raw.replace_strict(tally["cell"], tally["count"], return_dtype=pl.Int64)

    def where(self, kept: pl.Series) -> "Levels":
        """Some of the levels; the others count as missing."""
        return evolve(self, raw=self.raw.filter(kept), texts=self.texts.filter(kept))

    def first(self, marked: pl.Series) -> int:
        """The earliest of the marked levels."""
        return int(marked.arg_true()[0])

    def place(self, level: int) -> str:
        """Where a level first comes."""
        row = self.cells.index_of(self.raw[level])
        return f"column `{self.name}`, {self.row_place(row or 0)}"

    def spread(self, values: pl.Series) -> pl.Series:
        """The whole column, given a value for each level."""
        return spread(self.cells, self.raw, values)
