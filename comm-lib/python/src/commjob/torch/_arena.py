"""Has DDP and FSDP2 allocate their communication buffers in the arena, where calls need not copy them.

A buffer is in the arena from its creation on. No memory is ever moved, so no NumPy or DLPack view can be left behind.
"""

from __future__ import annotations

import collections
import ctypes
import functools
import math
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import torch
import torch.distributed as dist
from torch.utils._python_dispatch import TorchDispatchMode

from commjob._default import session
from commjob._errors import Error, Reason
from commjob.torch import _private

# A smaller buffer travels with its call, at no extra cost.
_MIN_BYTES = 64 << 10


def _allocate(nbytes: int) -> memoryview | None:
    """Returns None if the arena is full. The buffer is then ordinary memory, which calls stream."""
    try:
        return session().allocate(nbytes)
    except Error as error:
        if error.reason in (Reason.OUT_OF_MEMORY, Reason.LIMIT):
            return None
        raise


def _belongs_in_arena(size: Sequence[Any], dtype: torch.dtype, device: torch.device | None) -> bool:
    is_flat = len(size) == 1 and isinstance(size[0], int)
    return is_flat and (device is None or device.type == "cpu") and size[0] * dtype.itemsize > _MIN_BYTES


class _BucketsInArena(TorchDispatchMode):
    """While DDP's reducer builds its buckets, they are the only large flat tensors that it creates."""

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        dtype = kwargs.get("dtype") or torch.get_default_dtype()
        if func is torch.ops.aten.empty.memory_format and _belongs_in_arena(args[0], dtype, kwargs.get("device")):
            memory = _allocate(args[0][0] * dtype.itemsize)
            if memory is not None:
                return torch.frombuffer(memory, dtype=dtype)
        return func(*args, **kwargs)


@functools.cache
def serve_ddp(group_type: type) -> None:
    """DDP builds its buckets when it is made, and once more before its second step."""
    reducer: Any = dist.Reducer  # type: ignore[attr-defined]
    build, rebuild = reducer.__init__, reducer._rebuild_buckets
    may_rebuild: weakref.WeakSet[Any] = weakref.WeakSet()

    def build_in_arena(self: Any, *args: Any, **kwargs: Any) -> None:
        if not any(isinstance(argument, group_type) for argument in (*args, *kwargs.values())):
            build(self, *args, **kwargs)
            return
        with _BucketsInArena():  # type: ignore[no-untyped-call]
            build(self, *args, **kwargs)
        may_rebuild.add(self)

    def rebuild_in_arena(self: Any) -> Any:
        if self not in may_rebuild:
            return rebuild(self)
        with _BucketsInArena():  # type: ignore[no-untyped-call]
            rebuilt = rebuild(self)
        if rebuilt:
            may_rebuild.discard(self)
        return rebuilt

    reducer.__init__, reducer._rebuild_buckets = build_in_arena, rebuild_in_arena


class _Recycler:
    """FSDP2 allocates the same sizes anew in every step, and a new lease costs more than the copy that it saves."""

    def __init__(self) -> None:
        self._idle: dict[int, list[memoryview]] = collections.defaultdict(list)

    def take(self, nbytes: int) -> Any:
        idle = self._idle[nbytes]
        memory = idle.pop() if idle else _allocate(nbytes)
        if memory is None:
            return None
        loan = (ctypes.c_ubyte * nbytes).from_buffer(memory)
        weakref.finalize(loan, idle.append, memory).atexit = False  # type: ignore[misc]
        return loan

    def clear(self) -> None:
        self._idle.clear()


_recycler = _Recycler()


def serve_fsdp(is_default_group: Callable[[], bool]) -> None:
    """Does nothing until the script has imported FSDP2, which takes a second."""
    mixin = _private.fsdp_allocator()
    if mixin is None or hasattr(mixin.allocate, "__wrapped__"):
        return
    allocate = mixin.allocate

    @functools.wraps(allocate)
    def allocate_in_arena(self: Any, size: Sequence[Any], *, dtype: torch.dtype, device: torch.device) -> Any:
        if not torch.compiler.is_compiling() and _belongs_in_arena(size, dtype, device) and is_default_group():
            memory = _recycler.take(math.prod(size) * dtype.itemsize)
            if memory is not None:
                return torch.frombuffer(memory, dtype=dtype)
        return allocate(self, size, dtype=dtype, device=device)

    mixin.allocate = allocate_in_arena


def free_idle_buffers() -> None:
    _recycler.clear()
