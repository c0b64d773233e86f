"""What a scaler does to one column, and the way back from a limit on its result."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler

from rulewood.tree.values import least_float

SCALERS = (StandardScaler, MinMaxScaler, MaxAbsScaler, RobustScaler)


class Scaling(NamedTuple):
    """The steps are the scalers' own, in their order, so that they round alike."""

    less: float = 0.0
    over: float = 1.0
    times: float = 1.0
    plus: float = 0.0
    low: float = -math.inf
    high: float = math.inf


def scalings_of(scaler: Any) -> list[Scaling]:
    """One for each column of a fitted scaler."""
    steps: dict[str, Any]
    if type(scaler) is MinMaxScaler:
        steps = {"times": scaler.scale_, "plus": scaler.min_}
    elif type(scaler) is StandardScaler:
        steps = {"less": scaler.mean_ if scaler.with_mean else None, "over": scaler.scale_}
    else:
        steps = {"less": getattr(scaler, "center_", None), "over": scaler.scale_}
    plain = Scaling()
    if getattr(scaler, "clip", False):
        low, high = getattr(scaler, "feature_range", (-1, 1))
        plain = Scaling(low=low, high=high)
    return [
        plain._replace(**{step: float(by[at]) for step, by in steps.items() if by is not None})
        for at in range(scaler.n_features_in_)
    ]


def scaled(value: float, scalings: Sequence[Scaling]) -> float:
    for less, over, times, plus, low, high in () if math.isnan(value) else scalings:
        value = min(max((value - less) / over * times + plus, low), high)
    return value


def last_within(limit: float, scalings: Sequence[Scaling]) -> float:
    """The largest float that is scaled to at most `limit`. Dividing back could miss it."""
    if scaled(0.0, scalings) <= limit:
        return math.nextafter(least_float(lambda x: scaled(x, scalings) > limit), 0)
    return -least_float(lambda x: scaled(-x, scalings) <= limit)
