"""The machine code of the functions in `kernels.py` that reach memory by its address."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


@intrinsic
def peek(context: Any, address: Any, dtype: Any) -> Any:
    def generate(target: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = target.get_data_type(signature.return_type).as_pointer()
        return builder.load(builder.inttoptr(arguments[0], pointer), align=1)

    return dtype.instance_type(address, dtype), generate


@intrinsic
def numbers_at(context: Any, address: Any, dtype: Any) -> Any:
    def generate(target: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], target.get_value_type(signature.return_type))

    return types.CPointer(dtype.instance_type)(address, dtype), generate


@intrinsic
def prefetch(context: Any, address: Any) -> Any:
    def generate(target: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        form = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        hint = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=form)
        for_reading, second_cache, as_data = word(0), word(2), word(1)
        where = builder.inttoptr(arguments[0], pointer)
        builder.call(hint, [where, for_reading, second_cache, as_data])
        return target.get_dummy_value()

    return types.none(address), generate
