"""The options of learning and pruning, checked by name."""

import math
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Set, Sized
from contextlib import suppress
from decimal import Decimal
from functools import partial
from itertools import product
from numbers import Integral, Real
from typing import Any, Literal, get_args

from attrs import evolve, field, fields_dict, frozen
from toolz import keyfilter

from rulewood.errors import RulewoodError, require_choice
from rulewood.tree.values import Value, distinct_literals

Algorithm = Literal["auto", "id3", "c45", "cart"]
Task = Literal["classification", "regression"]
Criterion = Literal["gini", "entropy", "error", "squared_error"]
Pruning = Literal["none", "pessimistic", "cost-complexity", "reduced-error"]
Objective = Literal["accuracy", "risk"]
MissingWay = Literal["side", "spread"]
Names = str | Iterable[str] | None
Orders = Names | Mapping[str, Iterable[Value] | None]
ALGORITHMS, TASKS, CRITERIA, PRUNINGS, OBJECTIVES, MISSING = map(
    get_args, (Algorithm, Task, Criterion, Pruning, Objective, MissingWay)
)

_LARGEST = 1e308  # a Python int may be finite and yet too large for a float
# The methods of pruning that each option belongs to. Given alone, it implies the first.
_PRUNING_OF = {
    "confidence": ("pessimistic",),
    "alpha": ("cost-complexity",),
    "validation": ("reduced-error", "cost-complexity"),
    "folds": ("cost-complexity", "reduced-error"),
}
# The pairs of options that cannot name the same column.
_EXCLUSIVE = (
    *product(
        ["ignore"], ("features", "categorical", "ordered", "rises", "falls", "weight", "count")
    ),
    ("rises", "falls"),
    *product(("ordered", "rises", "falls"), ["categorical"]),
)


def spelt(option: str, value: object = None) -> str:
    """An option for a message, as the command line and as Python spell it."""
    flag = f"--{option.replace('_', '-')}"
    return f"{flag} ({option}=)" if value is None else f"{flag} {value} ({option}={value!r})"


def names(given: Any) -> tuple[str, ...]:
    """Column names, from one name or several."""
    if given is None:
        return ()
    several = isinstance(given, Iterable) and not isinstance(given, str)
    return tuple(dict.fromkeys(map(str, given))) if several else (str(given),)


def _name_set(given: Any) -> Collection[str]:
    """In the given order, but quick to look a name up in, as is done for every column."""
    return dict.fromkeys(names(given))


def require_number(option: str, value: Any, least: float, whole: bool = False) -> None:
    """Refuse anything but a finite number of at least `least`."""
    fits = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not (fits and least <= value < (math.inf if whole else _LARGEST)):
        wanted = "a whole number" if whole else "a number"
        raise RulewoodError(f"{spelt(option)} is {value!r}; give {wanted}, {least} or more.")


def _at_least(least: float, whole: bool = False) -> Any:
    def validate(_: Any, option: Any, value: Any) -> None:
        if value is not None:
            require_number(option.name, value, least, whole)

    return field(default=None, converter=_plain, validator=validate)


def _plain(given: Any) -> Any:
    """A grid search passes NumPy's numbers, whose arithmetic overflows."""
    if given is None or isinstance(given, bool) or not isinstance(given, Real):
        return given
    return int(given) if isinstance(given, Integral) else float(given)


def _column(option: str, given: Any) -> str | None:
    if isinstance(given, Sized) and not isinstance(given, str):
        raise RulewoodError(
            f"{spelt(option)} takes the name of a column, but got a {type(given).__name__}. "
            f"Put the {option}s in the table, and name their column."
        )
    return None if given is None else str(given)


def _weight(given: Any) -> str | None:
    return _column("weight", given)


def _count(given: Any) -> str | None:
    return _column("count", given)


def _rows_or_share() -> Any:
    def validate(_: Any, option: Any, value: Any) -> None:
        if value is not None and not (type(value) in (int, float) and 0 < value < _LARGEST):
            raise RulewoodError(
                f"{spelt(option.name)} is {value!r}; give a number of rows, or a share such as 2%."
            )

    return field(default=None, converter=_share, validator=validate)


def _share(given: Any) -> Any:
    """`2%` is 0.02. The command passes any number as text."""
    if isinstance(given, str):
        text = unicodedata.normalize("NFKC", given).strip()
        with suppress(ArithmeticError, ValueError):
            number = float(Decimal(text.removesuffix("%")) / (100 if text.endswith("%") else 1))
            return given if text.endswith("%") and number >= 1 else number
    return _plain(given)


def _orders(given: Any) -> Mapping[str, tuple[Value, ...] | None]:
    if not isinstance(given, Mapping):
        return dict.fromkeys(names(given))
    for name, values in given.items():
        if isinstance(values, str | Set) or not isinstance(values, Iterable | None):
            raise RulewoodError(
                f"{spelt('ordered')} has {values!r} for `{name}`; list its values, lowest first."
            )
    return {str(name): _classes(values) for name, values in given.items()}


def _choice(choices: tuple[str, ...], default: str | None = None) -> Any:
    def validate(_: Any, option: Any, value: Any) -> None:
        if value is not None or default is not None:
            require_choice(option.name, value, choices)

    return field(default=default, validator=validate)


def _classes(given: Any) -> tuple[Value, ...] | None:
    return None if given is None else distinct_literals(given)


def _budget(given: Any) -> float | None:
    """A share, from 0.1 or from `10%`."""
    share = _share(given)
    if share is None or (isinstance(share, float) and 0 < share < 1):
        return share
    raise RulewoodError(
        f"{spelt('budget')} is {given!r}; give a share of the rows above 0 and below 100%, "
        "such as 10% or 0.1."
    )


def _cost(given: Any) -> Any:
    cost = _plain(given)
    if cost is None or (type(cost) in (int, float) and 0 < cost <= 1e12):
        return cost
    raise RulewoodError(
        f"{spelt('cost')} is {given!r}; give a number above 0 and at most 1e12: how many other "
        "rows it is worth flagging to catch a positive one."
    )


def _decisions(given: Any) -> tuple[Value, ...] | None:
    decisions = _classes(given.split(",") if isinstance(given, str) else given)
    if decisions is None or (len(decisions) == 2 and "" not in decisions):
        return decisions
    raise RulewoodError(
        f"{spelt('decisions')} takes two different names: for the flagged rows, and for the rest. "
        "For more decisions, write them in a file and use --start."
    )


@frozen(eq=False, kw_only=True)
class Options:
    """None means "not given": the default depends on the algorithm. See `learn`."""

    algorithm: str = _choice(ALGORITHMS, "auto")
    task: str | None = _choice(TASKS)
    features: tuple[str, ...] = field(default=(), converter=names)
    categorical: Collection[str] = field(default=(), converter=_name_set)
    ignore: tuple[str, ...] = field(default=(), converter=names)
    ordered: Mapping[str, tuple[Value, ...] | None] = field(default=None, converter=_orders)
    rises: tuple[str, ...] = field(default=(), converter=names)
    falls: tuple[str, ...] = field(default=(), converter=names)
    weight: str | None = field(default=None, converter=_weight)
    count: str | None = field(default=None, converter=_count)
    classes: tuple[Value, ...] | None = field(default=None, converter=_classes)
    class_weight: str | Mapping[Any, float] | None = None
    objective: str | None = _choice(OBJECTIVES)
    positive: Any = None
    budget: float | None = field(default=None, converter=_budget)
    cost: float | None = field(default=None, converter=_cost)
    decisions: tuple[Value, ...] | None = field(default=None, converter=_decisions)
    max_rules: int | None = _at_least(1, whole=True)
    max_tests: int | None = _at_least(1, whole=True)
    criterion: str | None = _choice(CRITERIA)
    missing: str | None = _choice(MISSING)
    max_depth: int | None = _at_least(0, whole=True)
    max_leaves: int | None = _at_least(1, whole=True)
    min_samples_split: float | None = _rows_or_share()
    min_samples_leaf: float | None = _rows_or_share()
    min_weight_fraction_leaf: float | None = _at_least(0)
    min_gain: float | None = _at_least(0)
    min_impurity: float | None = _at_least(0)
    prune: str | None = _choice(PRUNINGS)
    confidence: float | None = _at_least(0)
    alpha: float | None = _at_least(0)
    validation: Any = None
    folds: int | None = _at_least(2, whole=True)
    seed: int | None = _at_least(0, whole=True)
    start: Any = None
    trace: bool = False

    @property
    def multiway(self) -> bool:
        return self.algorithm in ("id3", "c45")

    @property
    def decision_names(self) -> tuple[Value, ...]:
        """What a list decides for the rows that it flags, and for the rest."""
        return self.decisions or ("flag", "pass")

    @property
    def amounts(self) -> list[str]:
        """The columns of weights and of frequencies."""
        return [name for name in (self.weight, self.count) if name is not None]

    @property
    def counts_rows(self) -> bool:
        """Whether C4.5's constants apply, which take a weight of 1 for one row."""
        return self.algorithm == "c45" or self.prune == "pessimistic"


def checked_options(given: Mapping[str, Any]) -> Options:
    """The options among a function's arguments, with the method of pruning filled in."""
    options = Options(**keyfilter(fields_dict(Options).__contains__, given))
    if options.confidence is not None and not 0 < options.confidence <= 0.5:
        raise RulewoodError(
            f"{spelt('confidence')} is {options.confidence}; give a number above 0 and at most "
            "0.5. Lower values prune more."
        )
    if options.multiway:
        for option, allowed in ("criterion", "entropy"), ("missing", "spread"):
            if getattr(options, option) not in (None, allowed):
                raise contradiction(options, option, "algorithm", "Use CART, or leave it out.")
    refuse_columns_in_two(options)
    if share := options.min_weight_fraction_leaf:
        if share > 0.5:
            raise RulewoodError(
                f"{spelt('min_weight_fraction_leaf')} is {share}, which no split can meet; give a "
                "share of at most 0.5, such as 0.05 for 5%."
            )
        for option in filter(partial(getattr, options), ("min_samples_leaf", "min_samples_split")):
            remedy = "Sizes are in rows or in weight."
            raise contradiction(options, option, "min_weight_fraction_leaf", remedy)
    for option in filter(partial(getattr, options), ("rises", "falls")):
        if options.multiway:
            raise contradiction(options, option, "algorithm", "Use `auto` or CART.")
        if options.missing == "spread":
            raise contradiction(options, option, "missing", "Leave the second out.")
    method = _pruning(options)
    return options if method == options.prune else evolve(options, prune=method)


def refuse_columns_in_two(options: Options) -> None:
    """Refuse a column that is given two parts which exclude each other."""
    for option, other in _EXCLUSIVE:
        if given := getattr(options, option):
            for name in filter(set(names(getattr(options, other))).__contains__, given):
                raise RulewoodError(
                    f"`{name}` is in both {spelt(option)} and {spelt(other)}. Choose one."
                )
    if options.count is not None and options.count == options.weight:
        raise contradiction(options, "count", "weight", "A column holds frequencies or weights.")


def contradiction(options: Options, option: str, other: str, remedy: str) -> RulewoodError:
    """The error for two options that do not go together."""
    values = [getattr(options, name) for name in (option, other)]
    first, second = (
        spelt(name, value if isinstance(value, str | int | float) else None)
        for name, value in zip((option, other), values, strict=True)
    )
    return RulewoodError(f"{first} does not go with {second}. {remedy}")


def implied_pruning(given: Collection[str]) -> str | None:
    """The method of pruning that some options belong to."""
    return next((methods[0] for option, methods in _PRUNING_OF.items() if option in given), None)


def _pruning(options: Options) -> str | None:
    given = [option for option in _PRUNING_OF if getattr(options, option) is not None]
    if (
        options.algorithm == "auto"
        and options.prune is None
        and {*given} <= {"folds", "validation"}
    ):
        return None  # it chooses its own size
    usual = "pessimistic" if options.algorithm == "c45" else "none"
    method = options.prune or implied_pruning(given) or usual
    for option in given:
        if method not in _PRUNING_OF[option]:
            remedy = f"It belongs to {' and '.join(_PRUNING_OF[option])} pruning."
            raise contradiction(options, option, "prune" if options.prune else given[0], remedy)
    if options.alpha is not None and options.validation is not None:
        raise contradiction(options, "alpha", "validation", "Each of them chooses the size.")
    return method
