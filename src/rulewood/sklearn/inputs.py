"""From scikit-learn's X, y, weights and parameters to a table and the options of `learn`."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any

import numpy as np
from attrs import evolve
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from rulewood.errors import RulewoodError
from rulewood.learning.options import names
from rulewood.run.inputs import table_for
from rulewood.table.columns import Table
from rulewood.table.loading import load_table
from rulewood.tree.nodes import Tree
from rulewood.tree.schema import schema_of

Array = NDArray[Any]

_MOST_DENSE_CELLS = 500_000_000
_MOST_REPEATS = 10  # on average; larger whole weights are amounts, such as a loan's


@contextmanager
def refusing(place: str, also: type[Exception] = ValueError) -> Iterator[None]:
    """scikit-learn's own objections to some input, as the error that this library raises."""
    try:
        yield
    except (ValueError, also) as error:
        raise RulewoodError(f"{place}: {error}") from None


def validated(estimator: Any, X: Any, reset: bool) -> Any:
    """Frames, and arrays that hold text, keep their types."""
    with refusing("X"):
        if not hasattr(X, "columns"):
            mixed = isinstance(X, list) or getattr(X, "dtype", np.dtype(float)).kind in "OU"
            cells = np.asarray(X, dtype=object) if mixed else np.empty(0)
            if not any(issubclass(kind, str) for kind in set(map(type, cells.flat))):
                return validate_data(
                    estimator,
                    X,
                    reset=reset,
                    accept_sparse="csc",
                    dtype=[np.float64, np.float32, np.int64, np.bool_],
                    ensure_all_finite=False,
                )
            X = check_array(cells, dtype=None, ensure_all_finite=False)
        elif reset and set(map(type, labels := np.fromiter(X.columns, object))) == {str}:
            # All that `validate_data` would do, which is a tenth of the time of a small fit.
            estimator.feature_names_in_, estimator.n_features_in_ = labels, len(labels)
            return X
        return validate_data(estimator, X, reset=reset, skip_check_array=True)


def checked_outcomes(y: Any, numbers: bool) -> Array:
    """[row, output]. `check_array` is slow, so it is spared a column that it has no fault with."""
    dtype, kind = np.float64 if numbers else None, getattr(y, "dtype", None)
    plain = isinstance(kind, np.dtype) and kind.kind in "biuf" and y.ndim == 1
    cells = np.asarray(y, dtype) if plain and not sparse.issparse(y) else np.empty(0)
    if not len(cells) or not np.isfinite(cells).all():
        cells = check_array(y, ensure_2d=False, dtype=dtype, input_name="y")
    return cells.reshape(len(cells), -1)


def table_to_fit(X: Any) -> Table:
    if hasattr(X, "columns"):
        return load_table(X)
    columns = [f"x{index}" for index in range(X.shape[1])]
    return load_table(_dense(X) if sparse.issparse(X) else X, columns=columns)


def table_to_decide(tree: Tree, X: Any, columns: tuple[str, ...]) -> Table:
    """X has the `columns` that the tree was fitted on, by position."""
    if sparse.issparse(X):
        inputs = schema_of(tree).inputs
        used = [at for at, name in enumerate(columns) if name in inputs] or [0]
        return table_for(tree, _dense(X[:, used]), columns=[columns[at] for at in used])
    if not hasattr(X, "columns"):
        return table_for(tree, X, columns=columns)
    if tuple(map(str, X.columns)) != columns:  # it was fitted on an array
        found = load_table(X)
        pairs = zip(columns, found.columns.values(), strict=True)
        X = Table({name: evolve(column, name=name) for name, column in pairs}, found.height)
    return table_for(tree, X)


def _dense(X: Any) -> Any:
    """The learner keeps a bin for every cell, so zeros would save nothing."""
    if X.shape[0] * X.shape[1] > _MOST_DENSE_CELLS:
        raise RulewoodError(
            f"X has {X.shape[0]:,} rows and {X.shape[1]:,} columns, and the limit for a sparse "
            f"matrix is {_MOST_DENSE_CELLS:,} cells. Select columns first, or pass text unencoded."
        )
    return X.toarray(order="F")


def with_labels(
    table: Table, y: Any, outcomes: Array, sample_weight: Any
) -> tuple[Table, dict[str, Any]]:
    """The table with columns for y and the weights, and the options that name those."""
    given = getattr(y, "columns", None)
    wanted = [getattr(y, "name", None) or "y"] * outcomes.shape[1] if given is None else given
    more: dict[str, Array] = {}
    for name, column in zip(wanted, outcomes.T, strict=True):
        more[_unused(str(name), {*table.columns, *more})] = column
    options: dict[str, Any] = {"target": list(more)}
    if sample_weight is not None:
        name = _unused("weight", {*table.columns, *more})
        more[name] = weights = _weights(sample_weight, table.height)
        repeats = weights.min() >= 0 and weights.mean() <= _MOST_REPEATS and not (weights % 1).any()
        options["count" if repeats else "weight"] = name
    if len(lengths := {table.height, *map(len, more.values())}) > 1:
        raise RulewoodError(
            f"X, y and sample_weight have inconsistent numbers of samples: {sorted(lengths)}."
        )
    return evolve(table, columns={**table.columns, **load_table(more).columns}, names=()), options


def _unused(name: str, taken: Collection[str]) -> str:
    choices = (f"{name}_{number}" if number > 1 else name for number in count(1))
    return next(it for it in choices if it not in taken)


def _weights(given: Any, rows: int) -> Array:
    with refusing("sample_weight", TypeError):
        weights = np.asarray(given, dtype=float)
    if weights.ndim > 1 or not weights.any():
        raise RulewoodError(
            "sample_weight needs one weight for each row, and they cannot all be zero."
        )
    return weights if weights.ndim else np.full(rows, weights)


def options_from(parameters: Mapping[str, Any], columns: Sequence[str]) -> dict[str, Any]:
    """A parameter may give a column by its name or by its position."""
    known = {str(at): name for at, name in enumerate(columns)} | {name: name for name in columns}

    def named(given: Any) -> list[str]:
        return [known.get(it, it) for it in names(given)]

    options = dict(parameters)
    for option in "features", "categorical", "ignore", "rises", "falls":
        options[option] = named(options[option])
    orders = options["ordered"]
    orders = orders if isinstance(orders, Mapping) else dict.fromkeys(names(orders))
    options["ordered"] = {named([it])[0]: values for it, values in orders.items()}
    signs = _signs(options.pop("monotonic_cst"), columns)
    for option, sign in ("rises", 1), ("falls", -1):
        options[option] += named([it for it in signs if signs[it] == sign])
    return options


def _signs(given: Any, columns: Sequence[str]) -> Mapping[Any, Any]:
    if given is None:
        return {}
    if not isinstance(given, Mapping) and np.shape(given) == (len(columns),):
        given = dict(zip(columns, given, strict=True))
    if not isinstance(given, Mapping) or any(it not in (-1, 0, 1) for it in given.values()):
        raise RulewoodError(
            f"monotonic_cst needs -1, 0 or 1 for each of the {len(columns)} columns, or "
            "a mapping from some columns to those."
        )
    return given
