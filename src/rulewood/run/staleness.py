"""Which written counts differ from those of some data."""

from collections.abc import Sequence
from contextlib import suppress
from math import isclose

from rulewood.errors import RulewoodError
from rulewood.run.labelled import Labelled, labelled
from rulewood.run.recount import Brackets, Observed, blended_counts_in, counts_in, fresh_counts
from rulewood.table.columns import Table
from rulewood.tree.counts import Counts
from rulewood.tree.nodes import Leaf, Tree, leaves
from rulewood.tree.values import value_key


def stale_in(tree: Tree, observed: Observed) -> dict[int, Brackets]:
    """`stale_counts`, for data wherever it lives. Only a `Table` is tried in the other ways."""
    found = [_stale_among(tree, counts_in(tree, observed))]
    data, target, weight, _, _ = quiet = observed._replace(on_note=lambda _: None)
    if found[0] and isinstance(data, Table):
        found.append(_stale_among(tree, blended := blended_counts_in(tree, quiet)))
        if len(blended[0]) > 1:
            with suppress(RulewoodError):  # learners count the rows that have every target, if any
                rows = labelled(tree, data, target=target, weight=weight, on_note=quiet.on_note)
                found.append(stale_counts(tree, rows))
    return min(found, key=len)


def stale_counts(tree: Tree, rows: Labelled) -> dict[int, Brackets]:
    """Fresh brackets, by leaf index, for the leaves whose written counts differ from the data's.

    The text does not say how rows with missing values were counted, so the closer way is taken.
    """
    by_rules = _stale_among(tree, fresh_counts(tree, rows))
    return by_rules and min(by_rules, _stale_among(tree, fresh_counts(tree, rows, True)), key=len)


def _stale_among(tree: Tree, counts: Sequence[Brackets]) -> dict[int, Brackets]:
    """Those of the fresh brackets, by leaf index, that differ from the written ones."""
    return {
        index: fresh
        for index, (leaf, fresh) in enumerate(zip(leaves(tree), counts, strict=True))
        if isinstance(leaf, Leaf) and not all(map(_agree, leaf.counts, fresh))
    }


def _agree(written: Counts, fresh: Counts) -> bool:
    """Equal but for rounding to 6 digits, which whole counts never had."""
    old, new = ({value_key(label): n for label, n in counts} for counts in (written, fresh))
    if "n" in old and "sd" not in old and new.keys() == {"n", "sd"}:
        del new["sd"]
    if old.keys() == new.keys() == {"n", "sd"} and isclose(old["sd"], new["sd"], rel_tol=1e-2):
        old["sd"] = new["sd"]  # a pruned leaf's sd comes from the rounded means that it replaced
    pairs = [(old.get(key, 0), new.get(key, 0)) for key in old | new]
    return all(
        a == b if a % 1 == b % 1 == 0 else isclose(a, b, rel_tol=2e-5, abs_tol=1e-9)
        for a, b in pairs
    )
