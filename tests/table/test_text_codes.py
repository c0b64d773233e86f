"""Long columns of text, which a kernel codes."""

import numba  # noqa: F401  (the kernel is used only once Numba is loaded)
import numpy as np
import pandas as pd
import polars as pl
import pytest

from rulewood.table.frames.text_codes import text_codes
from rulewood.table.loading import load_table

ALIKE = ["", "a", "a\0", "拒绝", "twelve bytes", "twelve bytes!", "x" * 20 + "1" + "x" * 20]
ALIKE += ["x" * 20 + "2" + "x" * 20, "x" * 41, "x" * 42, "需要人工审核的申请", None]


@pytest.mark.parametrize("words", [ALIKE, [f"{n:>{n % 30}}" for n in range(5000)]])
def test_the_codes_give_the_texts_back_across_chunks_and_slices(words):
    random = np.random.default_rng(0)
    parts = [
        pl.Series([words[at] for at in random.integers(len(words), size=30_000)]) for _ in "abc"
    ]
    series = pl.concat([parts[0][3:], parts[1][:0], parts[1].reverse(), parts[2][11:-5]])
    codes, levels = text_codes(series)
    assert levels.to_list() == [it for it in dict.fromkeys(series) if it is not None]
    every = [*levels, None]
    assert [every[code] for code in codes] == series.to_list()
    frame = pd.concat([it.to_frame("t").to_pandas() for it in parts]).astype("string[pyarrow]")[3:]
    assert text_codes(frame.t.array.__arrow_array__())
    every = [*(column := load_table(frame).column("t")).levels, None]
    assert [every[code] for code in column.values] == pl.concat(parts)[3:].to_list()
    assert len(set(every)) == len(every)


def test_very_many_texts_are_left_to_polars():
    texts = [str(n % 40_000) for n in range(60_000)]
    column = load_table(pl.DataFrame({"t": texts})).column("t")
    assert list(map(column.decode, column.values)) == texts


@pytest.mark.parametrize("late", [(), (1,), (3,), (1, 2), (0, 2, 3)])
def test_texts_that_only_some_threads_meet_are_coded_in_order(late, monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "4")
    texts = ["a", None, "b", "a"] * 200_000
    for quarter in late:
        texts[quarter * 200_000 + 100_000] = f"late {quarter}"
        texts[quarter * 200_000 + 100_001] = "late everywhere"
    series = pl.concat([pl.Series(texts[:333_333]), pl.Series(texts[333_333:])], rechunk=False)
    for data in pl.DataFrame({"t": series}), pd.DataFrame({"t": texts}, dtype="string[pyarrow]"):
        column = load_table(data).column("t")
        assert list(column.levels) == [it for it in dict.fromkeys(texts) if it is not None]
        assert np.array([*column.levels, None])[column.values].tolist() == texts
