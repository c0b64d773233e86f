"""Where compiled kernels are kept: in the files that the wheel brought, or in Numba's usual place.

Numba keys each on its source's contents, its types, the processor, and its own and Python's
version, so files that were made for anything else are passed over.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core import caching
from numba.core.runtime.nrt import rtsys

_SHIPPED = Path(__file__).with_name("kernel_files")  # filled by `hatch_build.py`


class _ShippedLocator(caching.InTreeCacheLocator):
    def get_cache_path(self) -> str:
        return str(_SHIPPED)

    def ensure_cache_path(self) -> None:
        """Numba would refuse a folder that it cannot write to."""


class _ShippedFiles(caching.CompileResultCacheImpl):
    _locator_classes = [_ShippedLocator]  # noqa: RUF012


class _ShippedCache(caching.FunctionCache):
    _impl_class = _ShippedFiles


class KernelCache(caching.NullCache):
    """One kernel's. A full disk, or a damaged or forbidden file, only costs a compilation."""

    def __init__(self, function: Any, makes_arrays: bool) -> None:
        self._makes_arrays = makes_arrays
        self.shipped = self.writable = None
        with suppress(RuntimeError, OSError):  # the source is not a file
            self.shipped = _ShippedCache(function)
        with suppress(RuntimeError, OSError):  # no folder is writable, not even the user's cache
            self.writable = caching.FunctionCache(function)

    def has_code_for(self, context: Any) -> bool:
        """Whether the kernel is kept for this machine, with any types."""
        machine = context.codegen().magic_tuple()
        for cache in filter(None, (self.shipped, self.writable)):
            with suppress(Exception):  # a damaged pickle can raise anything
                if any(key[1] == machine for key in cache._cache_file._load_index()):
                    return True
        return False

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba's own first imports all that compiling needs, which adds a third to a run."""
        if self._makes_arrays:
            rtsys.initialize(context)
        for cache in filter(None, (self.shipped, self.writable)):
            try:
                if found := cache._load_overload(signature, context):
                    return found
            except Exception:
                if cache is self.writable:
                    with suppress(OSError):
                        cache.flush()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if self.writable:
            with suppress(Exception):  # it reads the index first
                self.writable.save_overload(signature, result)
