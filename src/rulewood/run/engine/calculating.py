"""Working out a tree's formulas over a table, a part of its rows at a time."""

from collections.abc import Callable, Mapping
from math import nan
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulewood.kernels import in_parallel, thread_count
from rulewood.run.engine.array_operations import run_on_arrays
from rulewood.run.engine.compiled_operations import kernel_for, suits_calculation
from rulewood.run.engine.encoding import Positions, positions_of
from rulewood.run.engine.instructions import Code, code_for
from rulewood.run.engine.program import Program, program_of, scales_of
from rulewood.table.columns import Table
from rulewood.tree.lowering.lower import lowered_of
from rulewood.tree.lowering.steps import Pick, Slot, Term
from rulewood.tree.nodes import Tree
from rulewood.tree.values import Value

Floats = NDArray[np.float64]
_LEAST_ROWS, _MOST_ROWS = 1 << 13, 1 << 17  # of a part: the least is worth a thread
_MOST_CELLS = 1 << 21  # that a part's registers may take


class Results(NamedTuple):
    """What each leaf gives for one target: an output of the code or, where that is -1, a number."""

    outputs: NDArray[np.intp]
    numbers: Floats

    def at(self, leaves: NDArray[np.intp], rows: NDArray[np.intp], found: Floats) -> Floats:
        """The numbers of some rows at these leaves, where `found` holds the outputs."""
        outputs = self.outputs.take(leaves)
        computed = found.ravel().take(outputs * found.shape[1] + rows, mode="clip")
        return np.where(outputs < 0, self.numbers.take(leaves), computed)


class Formulas(NamedTuple):
    """The code for a tree. Its outputs are the `tested` steps, and what its leaves compute.

    `results` goes by the target's position, and has only the targets that some leaf computes.
    """

    code: Code
    tested: Mapping[str, int]
    results: Mapping[int, Results]

    def columns(self, program: Program, table: Table) -> Callable[[slice, Floats], list[Positions]]:
        """From some rows and their outputs to the column for each of a program's slots."""
        names = [scale.name for scale in program.scales]
        own = {
            it.name: positions_of(it, table) for it in program.scales if it.name not in self.tested
        }
        return lambda rows, found: [
            own[name].part(rows) if name in own else Positions(found[self.tested[name]])
            for name in names
        ]


def formulas_of(tree: Tree) -> Formulas:
    """A tree's formulas, prepared once."""
    return tree.derived(_formulas)


def _formulas(tree: Tree) -> Formulas:
    lowered = lowered_of(tree)
    steps = {step.name for step in lowered.steps}
    tested = [scale.name for scale in program_of(tree).scales if scale.name in steps]
    outputs: dict[Term, int] = {Slot(name): at for at, name in enumerate(tested)}
    results = {}
    for position in range(max(map(len, lowered.results))):
        given = [own[position] if own else None for own in lowered.results]
        places = [
            -1 if one is None or isinstance(one, Value) else outputs.setdefault(one, len(outputs))
            for one in given
        ]
        if max(places) >= 0:
            numbers = [float(one) if isinstance(one, int | float) else nan for one in given]
            results[position] = Results(np.array(places, np.intp), np.array(numbers))
    code = code_for(lowered.steps, scales_of(tree), list(outputs))
    return Formulas(code, {name: at for at, name in enumerate(tested)}, results)


def direct_code(tree: Tree) -> Code:
    """Code that walks no tree. Its outputs are the leaf, and then the computed targets."""
    return tree.derived(_direct)


def direct_results_code(tree: Tree) -> Code:
    """The same without the leaf."""
    return tree.derived(_direct_results)


def _direct(tree: Tree) -> Code:
    return _picking(tree, [*map(float, range(len(lowered_of(tree).results)))])


def _direct_results(tree: Tree) -> Code:
    return _picking(tree)


def _picking(tree: Tree, *wanted: list[Any]) -> Code:
    lowered = lowered_of(tree)
    results = [
        [own[at] if own else None for own in lowered.results] for at in formulas_of(tree).results
    ]
    picks = [Pick(lowered.root, tuple(it)) for it in (*wanted, *results)]
    return code_for(lowered.steps, scales_of(tree), picks)


def in_parts(
    code: Code,
    table: Table,
    use: Callable[[slice, Floats], object] = lambda rows, found: None,
    whole: Floats | None = None,
) -> None:
    """On all cores, call `use` with each part's rows, and an array with a row for each output.

    The outputs go straight into `whole`, if that is given for a lone output.
    """
    height, sources = table.height, [positions_of(source, table) for source in code.sources]
    fill = kernel_for(code, sources) if suits_calculation(code, height) else None
    shared = max(-(-height // thread_count()), _LEAST_ROWS)
    size = max(min(shared, _MOST_ROWS, _MOST_CELLS // code.registers), 512)

    def job(first: int) -> None:
        rows = slice(first, min(first + size, height))
        found = (
            np.empty((len(code.outputs), rows.stop - first)) if whole is None else whole[:, rows]
        )
        if fill is None:
            run_on_arrays(code, [source.part(rows) for source in sources], found)
        else:
            fill(first, found)
        use(rows, found)

    in_parallel(job, range(0, height, size))


def calculated(code: Code, table: Table) -> Floats:
    """Each output as a whole column."""
    whole = np.empty((len(code.outputs), table.height))
    if len(code.outputs) == 1:  # the kernel takes only contiguous arrays
        in_parts(code, table, whole=whole)
    elif code.outputs:
        in_parts(code, table, lambda rows, found: np.copyto(whole[:, rows], found))
    return whole


def columns_of(tree: Tree, program: Program, table: Table) -> list[Positions]:
    """The whole column for each slot of one of a tree's programs."""
    formulas = formulas_of(tree)
    found = calculated(formulas.code, table) if formulas.tested else np.empty(0)
    return formulas.columns(program, table)(slice(None), found)
