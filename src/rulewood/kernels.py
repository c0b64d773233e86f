"""Hot loops, compiled by Numba and run on plain threads.

A kernel is an ordinary function. Small jobs call it as it is, so they never import Numba or wait
for the compiler. Large jobs call `compiled(kernel)`, which releases the GIL. Plain threads, unlike
Numba's threading layers, are safe after a fork and when several callers run at once.
"""

import ctypes
import os
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from importlib import import_module
from numbers import Number
from pathlib import Path
from types import FunctionType
from typing import Any, SupportsInt, TypeVar, cast
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")
Result = TypeVar("Result")

_OPTIONS: dict[object, dict[str, bool]] = {}
_CACHES: dict[object, Any] = {}
_DISPATCHERS: dict[object, Any] = {}
_FIRST_WAIT = threading.Lock()  # taken once and never given back


def kernel(function: Function) -> Function:
    """Mark a function that Numba can compile. It may call other kernels by their bare names."""
    _OPTIONS[function] = {}
    return function


def borrowing(function: Function) -> Function:
    """Mark a kernel that makes no arrays, so that threads need not count references to them."""
    _OPTIONS[function] = {"_nrt": False}
    return function


def subroutine(function: Function) -> Function:
    """Mark a kernel that makes no arrays and that only kernels call. That spares much code."""
    _OPTIONS[function] = {"_nrt": False, "no_cpython_wrapper": True}
    return function


def inlined(function: Function) -> Function:
    """Mark a kernel that makes no arrays and is copied into the kernels that call it."""
    _OPTIONS[function] = {"_nrt": False, "forceinline": True, "no_cpython_wrapper": True}
    return function


def peek(address: SupportsInt, dtype: type) -> Any:
    """The number stored at an address. So one kernel reads any columns in place, without a copy."""
    return _c_type(dtype).from_address(int(address)).value


def numbers_at(address: SupportsInt, dtype: type) -> Any:
    """The numbers from an address on, by index. Unlike with `peek`, a loop is vectorised."""
    return ctypes.cast(int(address), ctypes.POINTER(_c_type(dtype)))


def prefetch(address: SupportsInt) -> None:
    """Hint that the memory at an address will soon be read. Any address is safe."""


_INTRINSICS = (peek, numbers_at, prefetch)
_INTRINSICS_FILE = Path(__file__).with_name("kernel_intrinsics.py")  # has their machine code
_OPTIONS |= {intrinsic: {"_nrt": False} for intrinsic in _INTRINSICS}


@cache
def _c_type(dtype: type) -> Any:
    return np.ctypeslib.as_ctypes_type(dtype)


def aligned_floats(count: int) -> NDArray[np.float64]:
    """Working memory that starts on a line of the cache, so that no vector straddles two."""
    room = np.empty(count + 8)
    return room[-room.ctypes.data % 64 // 8 :][:count]


@cache
def compiled(function: Function) -> Function:
    """The machine-code version of a kernel, cached on disk. Nothing is compiled before a call."""
    return cast(Function, _Compiled(function))


class _Compiled:
    def __init__(self, function: Any) -> None:
        self._function, self._dispatcher = function, _dispatcher(function)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._dispatcher, name)

    def __call__(self, *arguments: Any) -> Any:
        is_new = self._function in _CACHES and not self._dispatcher.overloads
        if is_new and not is_compiled(self._function):
            _compile_the_rest(self._function)
        return self._dispatcher(*arguments)


def is_compiled(function: Any) -> bool:
    """Whether a kernel is kept for this processor and these versions. It imports Numba."""
    dispatcher = _dispatcher(function)
    return function in _CACHES and _CACHES[function].has_code_for(dispatcher.targetctx)


def claim_compiling() -> bool:
    """True once in a process, for whoever is to compile every kernel."""
    return _FIRST_WAIT.acquire(blocking=False)


def _compile_the_rest(function: Any) -> None:
    """Make one wait of what would be one for each kind of job, if the result can be kept."""
    if not function.__module__.startswith("rulewood.") or not claim_compiling():
        return
    import logging

    say = logging.getLogger("rulewood").warning
    if not _CACHES[function].writable:
        say("rulewood: compiling for this run; to keep the result, set NUMBA_CACHE_DIR to a folder")
        return
    say("rulewood: compiling for this machine; this happens once, and takes about a minute")
    from rulewood.precompile import compile_all

    with suppress(Exception):  # as in a forked worker; each kernel then compiles when called
        compile_all()


def _globals(function: Any) -> dict[str, Any]:
    return {name: function.__globals__.get(name) for name in function.__code__.co_names}


def _callees(function: Any) -> dict[str, Any]:
    return {
        name: value
        for name, value in _globals(function).items()
        if isinstance(value, FunctionType) and value in _OPTIONS
    }


@cache
def _makes_arrays(function: Any) -> bool:
    own = _OPTIONS[function].get("_nrt", True)
    return own or any(map(_makes_arrays, _callees(function).values()))


@cache
def _fingerprint(function: Any) -> int:
    """Numba watches a kernel's own file only, but compiles in its callees and its constants."""
    constants = [value for value in _globals(function).values() if isinstance(value, Number)]
    callees = list(map(_fingerprint, _callees(function).values()))
    parts = repr((_OPTIONS[function], constants, callees))
    path = _INTRINSICS_FILE if function in _INTRINSICS else function.__code__.co_filename
    return crc32(parts.encode(), _checksum(path))


@cache
def _checksum(path: str | Path) -> int:
    return crc32(Path(path).read_bytes())


def _dispatcher(function: Any) -> Any:
    """Threads that ask at once get the same one, or each would load or compile the kernel."""
    return _DISPATCHERS.get(function) or _DISPATCHERS.setdefault(
        function, _new_dispatcher(function)
    )


def _new_dispatcher(function: Any) -> Any:
    from rulewood import kernel_cache, kernel_intrinsics

    if function in _INTRINSICS:
        return getattr(kernel_intrinsics, function.__name__)
    numba: Any = import_module("numba")  # its type hints lack the private options
    callees = {name: _dispatcher(callee) for name, callee in _callees(function).items()}
    twin = FunctionType(function.__code__, function.__globals__ | callees, function.__name__)
    twin.__qualname__ = f"{function.__name__}_{_fingerprint(function):08x}"  # names its cache
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    options |= _OPTIONS[function]
    dispatcher = numba.njit(**options)(twin)
    if "no_cpython_wrapper" not in options and not numba.config.DISABLE_JIT:
        _CACHES[function] = kernel_cache.KernelCache(twin, _makes_arrays(function))
        dispatcher._cache = _CACHES[function]
    return dispatcher


def thread_count() -> int:
    """The cores that this process may use, or `NUMBA_NUM_THREADS` if that is set."""
    asked = os.environ.get("NUMBA_NUM_THREADS", "")
    if asked.isdecimal() and int(asked) > 0:
        return int(asked)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int = 0
) -> list[Result]:
    """`[work(item) for item in items]`, on all cores, with the error of the first that fails."""
    jobs = list(enumerate(items))[::-1]
    results: list[Any] = [None] * len(jobs)
    failures: dict[int, BaseException] = {}

    def drain() -> None:
        while not failures:
            try:
                index, item = jobs.pop()
            except IndexError:
                return
            try:
                results[index] = work(item)
            except BaseException as failure:  # Ctrl-C too: the other threads must stop
                failures[index] = failure

    helpers = [
        threading.Thread(target=drain, daemon=True)
        for _ in range(min(threads or thread_count(), len(jobs)) - 1)
    ]
    for helper in helpers:
        helper.start()
    drain()
    for helper in helpers:
        helper.join()
    if failures:
        raise failures[min(failures)]
    return results
