"""Tensors as the contiguous memory that a call reads and writes."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.distributed import ReduceOp

from commjob._elements import Element, element
from commjob._errors import invalid

_USE_NCCL = 'For GPU tensors too, ask for the backend "cpu:commjob,cuda:nccl".'

_OPS = {
    ReduceOp.SUM.value: "sum",
    ReduceOp.PRODUCT.value: "product",
    ReduceOp.MIN.value: "min",
    ReduceOp.MAX.value: "max",
    ReduceOp.AVG.value: "avg",
    ReduceOp.BAND.value: "and",
    ReduceOp.BOR.value: "or",
    ReduceOp.BXOR.value: "xor",
}
_ON_BOOL = {"sum": "or", "product": "and"}


@functools.cache
def element_of(dtype: torch.dtype) -> Element:
    name = str(dtype).removeprefix("torch.")
    if name.startswith(("qint", "quint")):
        raise invalid(f"Quantized tensors ({dtype}) are not supported: send their int_repr() and scale.")
    return element(name, dtype.itemsize)


def op_code(op: Any, dtype: torch.dtype) -> int:
    kind = op.op
    name = _OPS.get(int(kind))
    if name is None:
        raise invalid(f"The reduction ReduceOp.{kind.name} is not supported.")
    return element_of(dtype).op_code(_ON_BOOL.get(name, name) if dtype is torch.bool else name)


def require_cpu(tensor: Tensor) -> None:
    if not tensor.is_cpu:
        raise invalid(f"The commjob backend takes CPU tensors, but this one is on {tensor.device}. {_USE_NCCL}")


def _is_dense(tensor: Tensor) -> bool:
    """Whether its memory can be used as it is. Raises if it is not a strided CPU tensor."""
    require_cpu(tensor)
    if tensor.layout is not torch.strided:
        raise invalid(f"A tensor of layout {tensor.layout} is not supported here: only all_reduce sums sparse ones.")
    return tensor.is_contiguous() and not tensor.is_conj() and not tensor.is_neg() and tensor.data_ptr() != 0


class Packed:
    """Tensors of one dtype, copied into one buffer. A single dense tensor is used without a copy."""

    __slots__ = ("_copies", "_tensors", "address", "dtype", "memory", "nbytes")

    def __init__(self, tensors: Sequence[Tensor], *, read: bool = True) -> None:
        """With read False, the tensors are not copied in, because the call overwrites them."""
        self._tensors = tensors
        self._copies: Sequence[Tensor] = ()
        self.dtype = tensors[0].dtype
        self.memory = tensors[0] if len(tensors) == 1 and _is_dense(tensors[0]) else self._stage(read=read)
        self.address = self.memory.data_ptr()
        self.nbytes = self.memory.nbytes

    def copy_back(self) -> None:
        if self._copies:
            # Hidden from autograd on any thread, like the sidecar's direct write to a dense tensor.
            with torch.inference_mode():
                for tensor, copy in zip(self._tensors, self._copies):
                    tensor.data.copy_(copy)

    def _stage(self, *, read: bool) -> Tensor:
        element_of(self.dtype)
        for tensor in self._tensors:
            _is_dense(tensor)
            if tensor.dtype is not self.dtype:
                raise invalid(f"The tensors of one call must have one dtype, not {self.dtype} and {tensor.dtype}.")
        counts = [tensor.numel() for tensor in self._tensors]
        memory = torch.empty(sum(counts), dtype=self.dtype, device="cpu")
        self._copies = [part.view(tensor.shape) for part, tensor in zip(memory.split(counts), self._tensors)]
        if read:
            for tensor, copy in zip(self._tensors, self._copies):
                copy.copy_(tensor.detach())
        return memory
