"""Real inputs that follow a path."""

from collections.abc import Callable, Collection

from rulewood.reason.solver.claims import Junction, Point, Within, narrow
from rulewood.reason.solver.example_values import plain_position
from rulewood.reason.solver.path import Path
from rulewood.reason.solver.sets import LOWEST, MISSING, PRESENT, Cuts, meet
from rulewood.reason.solver.space import Space
from rulewood.tree.values import Value

Example = dict[str, Value | None]


_SHORT_PATH = 12  # steps; up to here, z3 soon finds the tidiest example


def example_on(path: Path) -> Example | None:
    """A plain value for every input, with as few missing as can be, that follows the path.

    None if the path is impossible, or if no decimals were found that give its formulas the values
    that it needs.
    """
    if not (path := path.unfolded()).tests_formulas:
        box = _box_on(path)
        return None if box is None else _plain_row(path.space, box)
    if not path.possible():
        return None
    first, second = (_solved, _sampled) if len(path.steps) <= _SHORT_PATH else (_sampled, _solved)
    return row if (row := first(path)) is not None else second(path)


def has_example(path: Path) -> bool:
    """Whether `example_on` would find one. This is quicker."""
    if not (path := path.unfolded()).tests_formulas:
        return path.witness() is not None
    return path.sample() is not None or (path.possible() and _solved(path, tidy=False) is not None)


def _sampled(path: Path) -> Example | None:
    if (sample := path.sample()) is None:
        return None
    with path.assuming():
        gaps = [name for name in path.space.inputs if name in sample.point]
        _prefer_present(path, gaps, lambda: path.sample() is not None)
        sample = path.sample() or sample
        box = _narrowed(path, sample.point)
    row = _plain_row(path.space, box)
    row.update((name, sample.row[name]) for name in _read_by_formulas(path) if name in row)
    return row


def _read_by_formulas(path: Path) -> set[str]:
    sources = path.space.definitions.sources
    return set().union(*(sources[name] for name in path.tested_formulas()))


def _solved(path: Path, tidy: bool = True) -> Example | None:
    from rulewood.reason.solver.decimals import decimal_example

    space, question = path.space, path.formula_claims()
    tied = space.smt.inputs(question)
    if (key := (question, tidy)) not in space.examples:
        box = path.box()
        plain = {name: _plain(space, name, box.get(name, space.domain(name))) for name in tied}
        space.examples[key] = decimal_example(space.smt, question, plain, tidy)
    if (found := space.examples[key]) is None:
        return None
    if (rest := _box_on(path, {*tied, *space.lets})) is None:
        return None
    return {name: found.get(name, value) for name, value in _plain_row(space, rest).items()}


def _plain(space: Space, name: str, cuts: Cuts) -> Value | None:
    axis = space.axes[name]
    return axis.value(plain_position(axis, cuts))


def _plain_row(space: Space, box: dict[str, Cuts]) -> Example:
    if not space.plain_row:
        space.plain_row = {name: _plain(space, name, space.domain(name)) for name in space.inputs}
    row = dict(space.plain_row)
    row.update((name, _plain(space, name, cuts)) for name, cuts in box.items() if name in row)
    return row


def _box_on(path: Path, tied: Collection[str] = ()) -> dict[str, Cuts] | None:
    """A set per feature, such that all their combinations follow the path.

    The choices that speak of `tied` names are left for z3.
    """
    point, choices = path.witness(), path.choices
    if not point:
        return None if point is None else path.box()
    with path.assuming():
        names = [name for name in path.space.axes if name in choices.names and name not in tied]
        _prefer_present(path, names, lambda: path.witness() is not None)
        return _narrowed(path, path.witness() or point, tied)


def _narrowed(path: Path, point: Point, tied: Collection[str] = ()) -> dict[str, Cuts]:
    box, choices = path.box(), path.choices
    left = ~choices.speaking_of(tied)
    if len(choices.stack) > _SHORT_PATH + len(choices.names):  # go by features, which are fewer
        left &= choices.nested()
        for name in choices.names:
            box[name] = meet(path.values(name), choices.cell(name, point[name]))
    for choice in choices.among(left):
        narrow(box, choice, point, path.values)
    return box


def _prefer_present(path: Path, names: list[str], is_possible: Callable[[], bool]) -> None:
    """Assume each feature present if it can be. Most can, so they are tried together."""
    rooms = zip(names, map(path.values, names), strict=True)
    todo = [[Within(name, PRESENT) for name, it in rooms if it[0] == MISSING and it[-1] > LOWEST]]
    while todo:
        path.assume(Junction(True, tuple(wishes := todo.pop())))
        if not is_possible():
            path.retract()
            middle = len(wishes) // 2
            todo += [wishes[middle:], wishes[:middle]] if middle else []
