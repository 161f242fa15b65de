"""What kernels are being compiled for: this processor, or a device that runs one row in each of its threads."""

import contextlib
import functools
import gc
import logging  # noqa: F401 - see `_before_fork`
import os
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any

import llvmlite.binding as llvm

CACHE_LINE = 64
NOTICE = "Compiling the game for this machine. It takes a few seconds, and is kept for next time."
LISTENERS: list[Callable[[], None]] = []  # each is called when something has to be compiled
BUILDING = threading.RLock()  # held while code is compiled or loaded
_portable = False
_compiles = 0  # under way
_held_for_fork = contextlib.ExitStack()


def _before_fork() -> None:
    """Wait for other threads' compiling, ours or a user's own with numba. A child would inherit their locks held.

    Handlers run latest first, and compiling needs the lock that `logging` takes in its own, so that is imported above.
    """
    _held_for_fork.enter_context(BUILDING)
    if numba_lock := getattr(sys.modules.get("numba.core.compiler_lock"), "global_compiler_lock", None):
        _held_for_fork.enter_context(numba_lock)


def _after_fork() -> None:
    _held_for_fork.pop_all().close()


if sys.platform != "win32":
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork)


def is_portable() -> bool:
    """Whether the code being made may use nothing of this processor's: no instruction, assembly or address of code."""
    return _portable


def is_compiling() -> bool:
    return _compiles > 0


@functools.cache
def _tell_a_terminal() -> None:
    if sys.stderr and sys.stderr.isatty():
        print(f"trickgym: {NOTICE}", file=sys.stderr)


@contextlib.contextmanager
def compiling(portable: bool = False) -> Iterator[None]:
    """No other thread compiles meanwhile. The garbage collector waits too, which saves an eighth of the time."""
    global _portable, _compiles
    with BUILDING:
        for listener in LISTENERS or [_tell_a_terminal]:
            listener()
        before = _portable
        was_collecting = gc.isenabled()
        _portable = portable
        _compiles += 1
        gc.disable()
        try:
            yield
        finally:
            _portable = before
            _compiles -= 1
            if was_collecting:
                gc.enable()


@functools.cache
def processor() -> tuple[str, str]:
    """LLVM's names for this processor and its features. numba's variables can ask for another's."""
    name = os.environ.get("NUMBA_CPU_NAME") or llvm.get_host_cpu_name()
    features = os.environ.get("NUMBA_CPU_FEATURES", "" if name == "generic" else None)
    features = llvm.get_host_cpu_features().flatten() if features is None else features
    return name, features.replace("+sse4a", "-sse4a")  # LLVM likes its `extrq`, which takes a Zen 3 over 100 ns


def has_feature(name: str) -> bool:
    return not _portable and f"+{name}" in processor()[1].split(",")


def machine(name: str = "", features: str = "") -> Any:
    """LLVM's code generator for a processor of this machine's kind; by default, for the plainest."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    llvm.initialize_native_asmparser()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    reloc = "static" if target.name.startswith("x86") else "default"
    return target.create_target_machine(name, features, opt=3, reloc=reloc, jit=True)
