"""Loading PTX through NVIDIA's driver, and launching it."""

import contextlib
import ctypes
import functools
from collections.abc import Callable, Iterator
from typing import Any

from trickgym.envs.jit.loading import SYMBOL
from trickgym.envs.support.errors import SetupError, require

_THREADS_IN_A_BLOCK = 128


def _call(name: str, *arguments: Any) -> Any:
    status, *values = getattr(require("cuda.bindings.driver", "cuda"), name)(*arguments)
    if status:
        raise SetupError(f"the GPU's driver refused {name}: {status.name}")
    return values[0] if values else None


@functools.cache
def _primary_context(gpu: int) -> Any:
    """The one that torch uses."""
    _call("cuInit", 0)
    return _call("cuDevicePrimaryCtxRetain", _call("cuDeviceGet", gpu))


@contextlib.contextmanager
def _using(gpu: int) -> Iterator[None]:
    """The calling thread may have another GPU's context, or none."""
    _call("cuCtxPushCurrent", _primary_context(gpu))
    try:
        yield
    finally:
        _call("cuCtxPopCurrent")


def load(code: bytes, gpu: int, current_stream: Callable[[], int]) -> Callable[..., None]:
    """Returns `grid(rows, *integers)`, which queues the work and does not wait for it."""
    source = ctypes.create_string_buffer(code)
    with _using(gpu):
        function = _call("cuModuleGetFunction", _call("cuModuleLoadData", ctypes.addressof(source)), SYMBOL.encode())

    def grid(*integers: int) -> None:
        blocks = -(-integers[0] // _THREADS_IN_A_BLOCK)
        parameters = (integers, (ctypes.c_int64,) * len(integers))
        with _using(gpu):
            _call(
                "cuLaunchKernel", function, blocks, 1, 1, _THREADS_IN_A_BLOCK, 1, 1, 0, current_stream(), parameters, 0
            )

    return grid
