"""Devices whose callers give and get torch tensors: the processor, and NVIDIA's GPUs."""

import functools
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from trickgym.envs.batches.device import Device, DeviceArray, Shape
from trickgym.envs.core.layout import WORD
from trickgym.envs.core.players import UNIFORM, Player, built_in
from trickgym.envs.jit import cuda, faults
from trickgym.envs.jit.bits import low_product, shift_down, wrapping_add
from trickgym.envs.jit.compile import Entry, implements
from trickgym.envs.jit.kinds import ArrayKind, Kind, Kinds
from trickgym.envs.jit.memory import array_at
from trickgym.envs.jit.record import Array, remarked
from trickgym.envs.jit.threads import Runner
from trickgym.envs.kit.definition import Definition
from trickgym.envs.support.errors import InputError, show
from trickgym.envs.tables.game import Game, engine_of

_KINDS = (np.bool_, np.int8, np.uint8, np.int32, np.int64, np.float32)
_IN_TORCH = {np.dtype(kind): torch.from_numpy(np.empty(0, kind)).dtype for kind in _KINDS}
_IN_NUMPY = {theirs: ours for ours, theirs in _IN_TORCH.items()}
_RECORDS = torch.uint8  # a GPU's tables are [tables, bytes] of this type, which no other argument of a kernel has
_EACH_BYTE = 0x0101010101010101
_OWN_BIT = 0x8040201008040201 - (1 << 64)
_ALL_BUT_TOP = 0x7F7F7F7F7F7F7F7F


class Processor(Device):
    """The usual arrays and kernels, shown as tensors."""

    name = torch.device("cpu")

    def show(self, array: DeviceArray) -> Any:
        return torch.from_numpy(array)

    def readable(self, shown: Any) -> Any:
        if isinstance(shown, Tensor) and shown.dtype != torch.bfloat16:
            return shown.numpy(force=True)
        return shown

    def writable(self, shown: Any, shape: Shape, dtype: Any) -> DeviceArray | None:
        return super().writable(shown.numpy(), shape, dtype) if self._fits(shown, shape, dtype) else None

    def note_writes(self, shown: Iterable[Any]) -> None:
        """Autograd then refuses to use what they held, as it does after torch's own writes in place."""
        torch.autograd.graph.increment_version(shown)

    def _fits(self, shown: Any, shape: Shape, dtype: Any) -> bool:
        wanted = self.name, shape, _IN_TORCH[np.dtype(dtype)], torch.strided, False
        is_tensor = isinstance(shown, Tensor)
        return (
            is_tensor
            and (shown.device, shown.shape, shown.dtype, shown.layout, shown.requires_grad) == wanted
            and shown.is_contiguous()
        )


@Entry
def _unpack(packed: Array, size: int, address: int, start: int, stop: int) -> None:
    """Write rows of `size` packed bits as bytes. A thread has eight bytes, so that a warp's stores lie together."""
    total = len(packed) * size
    for piece in range(start, stop):
        row = 8 * piece // size
        column = 8 * piece - row * size
        word = column >> 6
        offset = column & (WORD - 1)
        left = size - column
        bits = shift_down(packed[row, word], offset)
        if offset > WORD - 8 and word + 1 < packed.shape[1]:
            bits |= packed[row, word + 1] << (WORD - offset)
        if left < 8 and row + 1 < len(packed):
            bits |= packed[row + 1, 0] << left
        spread = shift_down(wrapping_add(low_product(bits & 255, _EACH_BYTE) & _OWN_BIT, _ALL_BUT_TOP), 7) & _EACH_BYTE
        if 8 * piece + 8 <= total:
            array_at(address + 8 * piece, np.int64, 1)[0] = spread
        else:
            for at in range(total - 8 * piece):
                array_at(address + 8 * piece + at, np.int8, 1)[0] = spread >> 8 * at & 1


@functools.cache
def _on_gpu(function: Any, kinds: Kinds, label: str, device: torch.device) -> Callable[..., None]:
    from trickgym.envs.jit import ptx  # it imports numba, which tensors on the processor do not need

    code = ptx.for_nvidia(function, kinds, label)
    return cuda.load(code, device.index, lambda: torch.cuda.current_stream(device).cuda_stream)


@functools.cache
def _with_its_heuristic(definition: Definition) -> np.dtype[np.void]:
    """The record's type on a GPU, whose loops have compiled into them any heuristic that the class states."""
    if definition.heuristic is None:
        return definition.state.dtype
    callback = definition.heuristic.made()
    kind, dtype = remarked(definition.state, callback.edition[:16])
    implements(built_in, kind)(callback.function)
    return dtype


class Gpu(Processor):
    """Tensors, and the same kernels with a row to a thread. Only `fetch`, `load` and `readable` wait for the GPU.

    So does `run`, while the device `waits`, to hear of a mistake in rules that have checks.
    """

    on_processor = False

    def __init__(self, game: Game, device: torch.device) -> None:
        super().__init__(game)
        self.name = device
        self._has_checks = engine_of(game).definition.has_checks
        self._status = torch.zeros(1, dtype=torch.int64, device=device)  # the code of a mistake in the rules

    def _report_mistakes(self) -> None:
        if self._has_checks and (code := int(self._status.item())):
            self._status.zero_()
            faults.report(code)

    def empty(self, shape: Shape, dtype: Any) -> DeviceArray:
        dtype = np.dtype(dtype)
        shape, kind = ((*shape, dtype.itemsize), _RECORDS) if dtype.names else (shape, _IN_TORCH[dtype])
        try:
            return torch.empty(shape, dtype=kind, device=self.name)
        except torch.OutOfMemoryError:
            raise InputError(
                f"{self.name} has too little free memory for {shape[0]:,} tables of {self.game!r}"
            ) from None

    def full(self, shape: Shape, value: int, dtype: Any = np.int64) -> DeviceArray:
        return self.empty(shape, dtype).fill_(value)

    def allocator(self, shape: Shape, dtype: Any) -> Callable[[], DeviceArray]:
        return functools.partial(self.empty, shape, dtype)

    def load(self, array: Array) -> DeviceArray:
        plain = array.view(np.uint8).reshape(len(array), array.itemsize) if array.dtype.names else array
        return self.empty(array.shape, array.dtype).copy_(torch.from_numpy(plain))

    def fetch(self, tensor: DeviceArray) -> Array:
        self._report_mistakes()
        array: Array = tensor.numpy(force=True)
        return array.reshape(-1).view(self.state.dtype) if tensor.dtype == _RECORDS else array

    def copy(self, tensor: DeviceArray) -> DeviceArray:
        return tensor.clone()

    def take(self, tensor: DeviceArray, rows: DeviceArray) -> DeviceArray:
        return tensor[rows]

    def assignable(self, tensor: DeviceArray) -> DeviceArray:
        return tensor

    def show(self, tensor: DeviceArray) -> Any:
        return tensor

    def actions(self, shown: Any, tables: int) -> DeviceArray:
        at_hand = isinstance(shown, Tensor) and (shown.device, shown.shape) == (self.name, (tables,))
        if at_hand and shown.dtype in (torch.int64, torch.int32, torch.int16, torch.int8, torch.uint8):
            return self.empty((tables,), np.int64).copy_(shown)
        return self.load(super().actions(shown, tables))

    def writable(self, shown: Any, shape: Shape, dtype: Any) -> DeviceArray | None:
        return shown if self._fits(shown, shape, dtype) and (len(shape) == 1 or shown.data_ptr() % 8 == 0) else None

    def words(self, tensor: DeviceArray) -> DeviceArray:
        return tensor.view(torch.int64)

    def player(self, player: Player, name: str) -> Player:
        if player.chooser == UNIFORM:
            return player
        if player.built_in_settings is None:
            raise InputError(f"{name} cannot play on {self.name}: only heuristic and random do")
        settings = self.load(player.built_in_settings)
        return Player(player.chooser, settings.data_ptr(), (settings,))

    def run(self, entry: Entry[..., None], runner: Runner, rows: int, threads: int, *arguments: Any) -> None:
        """An argument that is [rows, entries] of int8 or bool is an output of zeros and ones.

        One thread that wrote all of a row would scatter its warp's stores. So the kernel is given words to pack
        them in, and a second one expands those.
        """
        given = list(arguments)
        outputs = []
        for at, value in enumerate(arguments):
            if isinstance(value, Tensor) and value.ndim == 2 and value.dtype in (torch.int8, torch.bool):
                given[at] = self.empty((len(value), -(-value.shape[1] // WORD)), np.int64)
                outputs.append((given[at], value))
        self._launch(entry, rows, given)
        for packed, out in outputs:
            self._launch(_unpack, -(-out.numel() // 8), [packed, out.shape[1], out.data_ptr()])
        if self.waits:
            self._report_mistakes()

    def _launch(self, entry: Entry[..., None], rows: int, arguments: list[Any]) -> None:
        kinds = list[Kind]()
        integers = [rows, self._status.data_ptr()]
        for value in arguments:
            if isinstance(value, Tensor):
                records = value.dtype == _RECORDS
                dtype = _with_its_heuristic(engine_of(self.game).definition) if records else _IN_NUMPY[value.dtype]
                kinds.append(ArrayKind(dtype, value.ndim - records))
                integers += [value.data_ptr(), *value.shape[: value.ndim - records]]
            else:
                kinds.append(int)
                integers.append(int(value))
        if rows:
            self.grid(entry.function, tuple(kinds))(*integers)

    def grid(self, function: Any, kinds: Kinds) -> Callable[..., None]:
        return _on_gpu(function, kinds, self.state.__name__, self.name)


def torch_device(game: Game, name: Any) -> Device:
    try:
        device = torch.device(name) if isinstance(name, str | torch.device) else None
    except RuntimeError:
        device = None
    if device is None or device.type not in ("cpu", "cuda"):
        raise InputError(f"device must be None, 'cpu', 'cuda' or the like of 'cuda:1', not {show(name)}")
    if device.type == "cpu":
        return Processor(game)
    found = torch.cuda.device_count() if torch.cuda.is_available() else 0
    if (device.index or 0) >= found:
        reason = f"torch finds {found} GPUs" if torch.version.cuda else "this build of torch has no CUDA"
        raise InputError(f"device {show(name)} cannot be used: {reason}")
    return Gpu(game, torch.device("cuda", torch.cuda.current_device() if device.index is None else device.index))
