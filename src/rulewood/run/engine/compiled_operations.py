"""The operations of `tree/lowering/operations.py`, in a kernel, on a block of rows at a time.

Each instruction is one short loop over a block, which the compiler turns into vector instructions.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulewood.kernels import aligned_floats, borrowing, compiled, inlined, numbers_at
from rulewood.run.engine.array_operations import MOST_SCALE, TIDY_FACTORS, TIDY_LIMIT
from rulewood.run.engine.blocks import LANES, column_at, fetch, sources_of
from rulewood.run.engine.effort import repays
from rulewood.run.engine.encoding import Positions
from rulewood.run.engine.instructions import TOGETHER, Code, Instruction
from rulewood.tree.lowering.operations import WHOLE_SIZE
from rulewood.tree.values import EXACT_INTEGERS

# `flag` is `select` of a constant, and `flags` of one of two.
_NAMES = (
    "+", "-", "*", "/", "**", "negate", "abs", "min", "max", "floor", "ceil", "round",
    "finite", "nonzero", "margin", "tidy", "compare",
    "select", "flag", "flags", "linear", "clip", "add_scaled", "add_sizes", "load",
)  # fmt: skip
(
    ADD, SUBTRACT, MULTIPLY, DIVIDE, POWER, NEGATE, ABS, MIN, MAX, FLOOR, CEIL, ROUND,
    FINITE, NONZERO, MARGIN, TIDY, COMPARE,
    SELECT, FLAG, FLAGS, LINEAR, CLIP, ADD_SCALED, ADD_SIZES, LOAD,
) = range(len(_NAMES))  # fmt: skip

# The operands that each takes as constants. Any other constant is first spread over a register.
_IMMEDIATE = {
    "load": [0], "margin": [2], "linear": [1, 2, 3], "clip": [1, 2],
    "select": [3, 4], "flag": [1, 3, 4], "flags": [1, 2, 3, 4],
}  # fmt: skip
_REGISTERS, _CONSTANTS = 1 + TOGETHER, 1 + 2 * TOGETHER  # the most of an instruction's operands
_BLOCK = 640  # rows
_BUSY = 8  # instructions for each column, which leave memory idle unless it is asked ahead
_INSTRUCTIONS_A_STEP = 8  # that take NumPy as long as one step of a walk


def suits_calculation(code: Code, height: int) -> bool:
    """Whether the kernel can do this work, and is the quicker way."""
    work = len(code.instructions) // _INSTRUCTIONS_A_STEP + 1
    return bool(code.sources) and repays(_run, height, work)


def kernel_for(code: Code, columns: list[Positions]) -> Callable[[int, NDArray[np.float64]], None]:
    """A function that fills a row of an array with each output, from some row of the table on."""
    sources, run = sources_of(columns), compiled(_run)
    encoded = [_encoded(instruction, code.registers) for instruction in code.instructions]
    whole, constants = (np.array(part) for part in zip(*encoded, strict=True))
    outputs = np.array(code.outputs)
    is_busy = len(code.instructions) >= _BUSY * len(columns)
    layout = sources.addresses, sources.lines if is_busy else sources.lines[:0]

    def fill(first: int, into: NDArray[np.float64]) -> None:
        width = _BLOCK + 8  # so that registers are never a power of two apart
        cells = aligned_floats((code.registers + _REGISTERS) * width).reshape(-1, width)
        registers = cells, cells.ctypes.data + cells.strides[0] * np.arange(len(cells))
        run(layout, whole, constants, outputs, registers, first, into)

    return fill


def _encoded(instruction: Instruction, spare: int) -> tuple[list[int], list[float]]:
    """The operation, a mask of the operands to spread, and the registers; then the constants."""
    op, into, operands = instruction
    name: str = op
    if op == "select" and isinstance(operands[1], float):
        name = "flags" if isinstance(operands[2], float) else "flag"
    registers, mask = [*range(spare, spare + _REGISTERS)], 0
    for at, operand in enumerate(operands[:_REGISTERS]):
        if isinstance(operand, int):
            registers[at] = operand
        elif at not in _IMMEDIATE.get(name, ()):
            mask |= 1 << at
    constants = [*map(float, operands), *[0.0] * (_CONSTANTS - len(operands))]
    return [_NAMES.index(name), mask, into, *registers], constants


@borrowing
def _run(
    layout: Any, code: Any, constants: Any, outputs: Any, registers: Any, first: int, into: Any
) -> None:
    """`places` has the address of each register's values: its row of `cells`, or a column's own."""
    (addresses, lines), (cells, places) = layout, registers
    for done in range(0, into.shape[1], _BLOCK):
        count = min(_BLOCK, into.shape[1] - done)
        fetched = 0
        for at in range(len(code)):
            while fetched * len(code) < (at + 1) * _BLOCK:  # the next block, a little at a time
                fetch(lines, first + done + _BLOCK + fetched)
                fetched += LANES
            out = cells[code[at, 2]][:count]
            if code[at, 0] == LOAD:
                places[code[at, 2]] = column_at(addresses[int(constants[at, 0])], first + done, out)
            else:
                _execute(code[at], constants[at], cells, places, out)
                places[code[at, 2]] = out.ctypes.data
        for output in range(len(outputs)):
            found, kept = _values(places, outputs[output]), into[output][done:]
            for row in range(count):
                kept[row] = found[row] + 0.0  # so never -0.0


@inlined
def _values(places: Any, register: int) -> Any:
    return numbers_at(places[register], np.float64)


@inlined
def _execute(instruction: Any, constants: Any, cells: Any, places: Any, out: Any) -> None:
    op, mask, operands = instruction[0], instruction[1], instruction[3:]
    for at in range(_REGISTERS):
        if mask >> at & 1:
            register, constant = cells[operands[at]], constants[at]
            for row in range(len(out)):
                register[row] = constant
    x, y, z = (
        _values(places, operands[0]),
        _values(places, operands[1]),
        _values(places, operands[2]),
    )
    if op >= ADD_SCALED:
        last_two = _values(places, operands[3]), _values(places, operands[4])
        _add_four(op, out, x, y, z, last_two[0], last_two[1], constants)
    elif op >= SELECT:
        _on_constants(op, out, x, y, z, constants)
    elif op >= ROUND:
        _with_margins(op, out, x, y, constants[2])
    else:
        _arithmetic(op, out, x, y)


@inlined
def _add_four(
    op: int, out: Any, total: Any, w: Any, x: Any, y: Any, z: Any, constants: Any
) -> None:
    a, b, c, d = constants[5], constants[6], constants[7], constants[8]
    if op == ADD_SCALED:
        for i in range(len(out)):
            out[i] = total[i] + w[i] * a + x[i] * b + y[i] * c + z[i] * d
    else:
        for i in range(len(out)):
            out[i] = total[i] + abs(w[i] * a) + abs(x[i] * b) + abs(y[i] * c) + abs(z[i] * d)


@inlined
def _on_constants(op: int, out: Any, x: Any, y: Any, z: Any, constants: Any) -> None:
    rows, a, b, c, d = len(out), constants[1], constants[2], constants[3], constants[4]
    if op == LINEAR:
        for i in range(rows):
            out[i] = (x[i] * a + b) * c
    elif op == CLIP:
        for i in range(rows):
            raised = a if x[i] < a else x[i]
            out[i] = b if raised > b else raised
    elif op == FLAGS:
        for i in range(rows):
            out[i] = a if (c <= x[i]) & (x[i] <= d) else b
    elif op == FLAG:
        for i in range(rows):
            no = z[i]
            out[i] = a if (c <= x[i]) & (x[i] <= d) else no
    else:
        for i in range(rows):
            yes, no = y[i], z[i]
            out[i] = yes if (c <= x[i]) & (x[i] <= d) else no


@inlined
def _arithmetic(op: int, out: Any, x: Any, y: Any) -> None:
    rows = len(out)
    if op == ADD:
        for i in range(rows):
            out[i] = x[i] + y[i]
    elif op == SUBTRACT:
        for i in range(rows):
            out[i] = x[i] - y[i]
    elif op == MULTIPLY:
        for i in range(rows):
            out[i] = x[i] * y[i]
    elif op == DIVIDE:
        for i in range(rows):
            quotient = x[i] / y[i]
            out[i] = np.nan if y[i] == 0 else quotient
    elif op == POWER:
        for i in range(rows):
            power = x[i] ** y[i]
            out[i] = np.nan if np.isinf(power) | np.isnan(x[i]) | np.isnan(y[i]) else power
    elif op == NEGATE:
        for i in range(rows):
            out[i] = -x[i]
    elif op == ABS:
        for i in range(rows):
            out[i] = abs(x[i])
    elif op == MIN:
        for i in range(rows):
            out[i] = _least(x[i], y[i])
    elif op == MAX:
        for i in range(rows):
            out[i] = -_least(-x[i], -y[i])
    elif op == FLOOR:
        for i in range(rows):
            out[i] = np.floor(x[i])
    else:
        for i in range(rows):
            out[i] = np.ceil(x[i])


@inlined
def _least(first: float, second: float) -> float:
    return first if (first <= second) | np.isnan(first) else second


@inlined
def _with_margins(op: int, out: Any, x: Any, y: Any, share: float) -> None:
    rows = len(out)
    if op == ROUND:
        for i in range(rows):
            whole = np.floor(abs(x[i]))
            whole += 1.0 if abs(x[i]) - whole >= 0.5 - y[i] else 0.0
            whole = whole if x[i] >= 0 else 0 - whole
            out[i] = np.nan if np.isnan(y[i]) else whole
    elif op == FINITE:
        for i in range(rows):
            out[i] = x[i] if abs(x[i]) < np.inf else np.nan
    elif op == NONZERO:
        for i in range(rows):
            out[i] = x[i] if abs(x[i]) > y[i] else np.nan
    elif op == MARGIN:
        for i in range(rows):
            margin = share * y[i]
            margin = 0.0 if (x[i] == np.floor(x[i])) & (y[i] < WHOLE_SIZE) else margin
            out[i] = np.nan if np.isnan(x[i]) else margin
    elif op == TIDY:
        _tidy(out, x, y)
    else:
        for i in range(rows):
            a, b = x[i], y[i]
            out[i] = -1.0 if a < b else 1.0 if a > b else 0.0 if a == b else np.nan


@inlined
def _tidy(out: Any, x: Any, size: Any) -> None:
    for i in range(len(out)):
        value, scale = x[i], 1.0
        for at in range(len(TIDY_FACTORS)):
            finer = scale * TIDY_FACTORS[at]
            scale = finer if size[i] * scale * TIDY_FACTORS[at] < TIDY_LIMIT else scale
        rounded = np.floor(value * scale + 0.5) / scale
        rounds = (scale <= MOST_SCALE) & (size[i] < np.inf) & (abs(value) < EXACT_INTEGERS / 2)
        value = rounded if rounds else value
        out[i] = np.nan if np.isnan(size[i]) else value
