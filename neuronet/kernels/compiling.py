"""The two decorators that every numba function here uses, and the cache behind them.

numba's own cache goes stale when a helper in another file changes, fails on a read-only install, and
lets two processes give one file name to different code. This one is keyed on the source of all kernels,
lives in the user's cache folder, and is written under a lock.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import caching

Function = TypeVar("Function", bound=Callable[..., Any])

# No fast-math: results must not depend on how the compiler orders a sum.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


@cache
def _cache_folder() -> Path:
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    root = numba.config.CACHE_DIR or platformdirs.user_cache_dir("neuronet")
    return Path(root, "kernels-" + hashlib.sha256(sources).hexdigest()[:16])


class _Locator(caching.InTreeCacheLocator):  # type: ignore[misc]
    def get_cache_path(self) -> str:
        return str(_cache_folder())

    def get_source_stamp(self) -> str:
        return _cache_folder().name

    @classmethod
    def from_function(cls, function: Any, file: str) -> "_Locator":
        return cls(function, file)


class _Store(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Locator,)


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _Store

    # Without a usable folder, each process compiles for itself.
    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(OSError):
            return super().load_overload(signature, context)

    def save_overload(self, signature: Any, code: Any) -> None:
        from filelock import FileLock

        with suppress(OSError), FileLock(_cache_folder() / "lock"):
            super().save_overload(signature, code)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls: cached on disk, and free of the GIL."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    if not numba.config.DISABLE_JIT:
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Compile a helper of kernels. It cannot allocate, which spares it all reference counting."""
    return cast(
        Function, numba.njit(forceinline=True, no_cpython_wrapper=True, _nrt=False, **_OPTIONS)(function)
    )
