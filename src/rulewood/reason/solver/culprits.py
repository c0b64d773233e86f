"""Why a path is impossible."""

from rulewood.reason.solver.claims import FALSE, Within, conjuncts
from rulewood.reason.solver.path import Path, Step, path_of
from rulewood.reason.solver.sets import meet

_FEW_CULPRITS = 12  # up to this many are cut down until each is needed
_SMALL_PROBLEM = 1_500  # variables


def culprits_of(path: Path) -> list[Step]:
    """A few steps of an impossible path that are impossible together, in path order."""
    if (emptied := path.emptied()) is not None:
        steps = _emptying(path, emptied)
    elif path.steps[-1].claim == FALSE:
        return [path.steps[-1]]
    elif (unfolded := path.unfolded()) is not path:
        return [path.steps[step.depth - 1] for step in culprits_of(unfolded)]
    else:
        steps = _core(path)
        if path.space.sat.variables > _SMALL_PROBLEM:
            return steps
    for step in reversed(steps[:-1] if 2 < len(steps) <= _FEW_CULPRITS else ()):
        others = [other for other in steps if other is not step]
        if not path_of(path.space, (other.claim for other in others)).possible():
            steps = others
    return steps


def _emptying(path: Path, name: str) -> list[Step]:
    left, steps = path.space.domain(name), []
    for step in reversed(path.steps):
        for part in conjuncts(step.claim):
            if isinstance(part, Within) and part.name == name:
                narrowed = meet(left, part.cuts)
                if narrowed != left:
                    steps.append(step)
                left = narrowed
        if not left:
            break
    return steps[::-1]


def _core(path: Path) -> list[Step]:
    if (places := path.blamed_by_sat()) is None:
        if not path.tests_formulas:
            return path.steps[:]
        core = path.space.smt.core(tuple([step.claim for step in path.steps]))
        places = {*core, len(path.steps) - 1}
    return [path.steps[place] for place in sorted(places)]
