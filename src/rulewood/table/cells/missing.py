"""Which cells of a file stand for a missing value."""

import re
from collections.abc import Iterable
from itertools import chain

import polars as pl

from rulewood.errors import listing
from rulewood.notes import Note, OnNote
from rulewood.table.cells.levels import Levels, trimmed
from rulewood.table.options import option, shell_word
from rulewood.table.sheet import Sheet, columns_called, no_column
from rulewood.tree.values import lookalike_key

# Those markers that mean a gap even among words, as `None`, `-` and the element `Na` need not.
_AMONG_TEXT = (
    r"^(NA|na|NULL|null|NaN|nan|<NA>|\\N|[?？]"
    r"|(?i:#?n/a|n\.a\.|#(div/0!|value!|ref!|num!|name\?|null!)))$"
)
_PLACES = re.compile(
    # The countries of ISO 3166, then continents and sales regions.
    "A[DEFGILMOQRSTUWXZ]|B[ABD-JL-OQ-TVWYZ]|C[ACDF-IK-ORU-Z]|D[EJKMOZ]|E[CEGHRST]|F[IJKMOR]"
    "|G[ABD-ILMNP-UWY]|H[KMNRTU]|I[DEL-OQ-T]|J[EMOP]|K[EGHIMNPRWYZ]|L[ABCIKR-VY]|M[AC-HK-Z]"
    "|N[CEFGILOPRUZ]|OM|P[AE-HK-NRSTWY]|QA|R[EOSUW]|S[A-EG-ORSTVXYZ]|T[CDFGHJ-ORTVWZ]|U[AGMSYZ]"
    "|V[ACEGINU]|W[FS]|Y[ET]|Z[AMW]|AN|AP|EU|OC|UK|XK"
    "|AMER|ANZ|APAC|APJ|ASIA|EMEA|EUR|EUW|LAC|LATAM|MEA|MENA|OCE|ROW"
)


class Gaps:
    """The cells of one file that are missing without being empty."""

    def __init__(self, sheet: Sheet, on_note: OnNote, streaming: bool) -> None:
        self.codes = _named_codes(sheet)
        self._sheet, self._on_note, self._streaming = sheet, on_note, streaming
        self._na_is_code: dict[str, bool] = {}

    def among_text(self, levels: Levels, listed: list[str]) -> Levels:
        """Without `NA` and the like, unless they are plainly values."""
        name, marked = levels.name, levels.texts.str.contains(_AMONG_TEXT)
        if not marked.any() or "" in self.codes[name]:
            return levels
        keys = levels.texts.str.normalize("NFKC").str.to_lowercase()
        marked &= ~keys.is_in([lookalike_key(value) for value in listed])
        if (marked & (keys == "na")).any() and self._has_codes_like_na(levels, listed):
            marked &= keys != "na"
            said = f"column `{name}`: kept `NA` as a code like the others. If it marks a gap, say "
            self._on_note(Note("kept-marker", f"{said}{missing_option('NA')}.", details=name))
        self.report(name, levels.texts.filter(marked))
        return levels.where(~marked)

    def report(self, name: str, markers: Iterable[str]) -> None:
        """Say which markers of a column were taken as missing, if any."""
        if shown := listing(f"`{text}`" for text in dict.fromkeys(markers)):
            said = f"column `{name}`: took {shown} as missing."
            self._on_note(Note("missing-markers", said, details=name))

    def _has_codes_like_na(self, levels: Levels, listed: list[str]) -> bool:
        if (name := levels.name) not in self._na_is_code:
            batches = self._sheet.batches() if self._streaming else ()
            others = (trimmed(b.cases().cells[name].cast(pl.String).unique()) for b in batches)
            parts = chain([pl.Series(listed, dtype=pl.String), levels.texts], others)
            self._na_is_code[name] = _are_places(
                it.filter(~it.is_in(self.codes[name])) for it in parts
            )
        return self._na_is_code[name]


def missing_option(word: str) -> str:
    """How a message offers to take a word as missing."""
    return option("missing_values", shell_word(word[:60]))


def _named_codes(sheet: Sheet) -> dict[str, list[str]]:
    """For each column, the codes of `missing_values` that apply to it."""
    everywhere, own = [], dict[str, list[str]]()
    for word in sheet.file.missing_values:
        splits = [(word[: it.start()].strip(), word[it.end() :]) for it in re.finditer("=", word)]
        found = [(name, code) for key, code in splits for name in columns_called(key, sheet)]
        if found:
            own.setdefault(found[-1][0], []).append(found[-1][1].strip())
        elif splits and re.match(r"\w", word):
            raise no_column(splits[0][0], "--missing-values", sheet)
        elif word:
            everywhere.append(word)
    return {name: everywhere + own.get(name, []) for name in sheet.names}


def without_codes(values: pl.Series, codes: list[str]) -> pl.Series:
    """`-999` also covers `-999.0`, and numbers that never were text."""
    if not codes or not values.dtype.is_numeric():
        return values
    named = pl.Series(codes).cast(pl.Float64, strict=False).drop_nulls()
    return values.set(values.cast(pl.Float64).is_in(named.to_list()).fill_null(False), None)


def _are_places(parts: Iterable[pl.Series]) -> bool:
    """Whether the texts are places such as `EU` and `SA`, among which `NA` is one more."""
    codes = set[str]()
    for texts in parts:
        others = texts.filter(~texts.str.contains(_AMONG_TEXT) & (texts != ""))
        if not others.str.contains("^[A-Za-z]{2,5}$").all():
            return False
        codes.update(others.str.to_uppercase())
    places = set(filter(_PLACES.fullmatch, codes))
    return 4 * len(places) >= 3 * len(codes) and bool(places - {"NO", "SI"})  # or are answers
