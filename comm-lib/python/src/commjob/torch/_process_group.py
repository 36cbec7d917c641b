"""The process group. PyTorch calls its methods by these names, from Python and from C++."""

from __future__ import annotations

import datetime as dt
import itertools
from collections.abc import Sequence
from typing import Any, TypeVar

import torch.distributed as dist
from torch import Tensor

from commjob._calls import ANY_SOURCE
from commjob._communicator import Communicator
from commjob._errors import int32, invalid
from commjob._operations import Kind
from commjob.torch import _arena, _private
from commjob.torch._entry import entry_point
from commjob.torch._options import options_of
from commjob.torch._sparse import allreduce_sparse
from commjob.torch._tensor_calls import TensorCalls
from commjob.torch._tensors import Packed
from commjob.torch._work import Work

_Item = TypeVar("_Item")


def _only(items: Sequence[_Item]) -> _Item:
    if len(items) != 1:
        raise invalid(f"A rank takes part with one tensor, or one list of tensors, not with {len(items)}.")
    return items[0]


def _listed(tensors: Tensor | list[Tensor]) -> list[Tensor]:
    return [tensors] if isinstance(tensors, Tensor) else [_only(tensors)]


def _flat(tensors: list[Any]) -> list[Tensor]:
    return _only(tensors) if tensors and not isinstance(tensors[0], Tensor) else tensors


def _counts(tensors: Sequence[Tensor]) -> list[int]:
    return [tensor.numel() for tensor in tensors]


def _is_default_group_ours() -> bool:
    return isinstance(dist.group.WORLD, ProcessGroup)


class ProcessGroup(dist.ProcessGroup):
    def __init__(self, store: Any, communicator: Communicator, others: Any) -> None:
        super().__init__(communicator.rank, communicator.size)  # type: ignore[arg-type, call-arg]
        self._store = store
        # PyTorch's own group for the tensors of other devices, or None.
        self.others = others
        _private.serve_cpu(self)
        self._calls = TensorCalls(communicator)
        self._rank, self._size = communicator.rank, communicator.size
        self._name = self._description = ""

    @entry_point("all_reduce")
    def allreduce(self, tensors: Any, *rest: Any, **named: Any) -> Work:
        opts = options_of(rest, named)
        tensors = _listed(tensors)
        if tensors[0].is_sparse:
            allreduce_sparse(self._calls, tensors[0], opts)
            return Work((), tensors)
        packed = Packed(tensors)
        return Work(self._calls.collective(Kind.ALLREDUCE, packed, packed, opts), tensors)

    @entry_point("all_reduce")
    def allreduce_coalesced(self, tensors: list[Tensor], *rest: Any, **named: Any) -> Work:
        opts = options_of(rest, named)
        requests = []
        for _, same_dtype in itertools.groupby(tensors, lambda tensor: tensor.dtype):
            packed = Packed(list(same_dtype))
            requests += self._calls.collective(Kind.ALLREDUCE, packed, packed, opts)
        return Work(requests, tensors)

    @entry_point("broadcast")
    def broadcast(self, tensors: Any, *rest: Any, **named: Any) -> Work:
        opts = options_of(rest, named)
        tensors = _listed(tensors)
        root = int32(opts.rootRank, "root")
        source, target = (Packed(tensors), None) if root == self._rank else (None, Packed(tensors, read=False))
        return Work(self._calls.collective(Kind.BROADCAST, source, target, opts, root=root), tensors)

    @entry_point("reduce")
    def reduce(self, tensors: Any, *rest: Any, **named: Any) -> Work:
        opts = options_of(rest, named)
        tensors = _listed(tensors)
        packed, root = Packed(tensors), int32(opts.rootRank, "root")
        target = packed if root == self._rank else None
        return Work(self._calls.collective(Kind.REDUCE, packed, target, opts, root=root), tensors)

    @entry_point("all_gather")
    def allgather(self, output_tensors: Any, input_tensors: Any, *rest: Any, **named: Any) -> Work:
        opts = options_of(rest, named)
        outputs = self._one_for_each_rank(_flat(output_tensors))
        source, target, counts = Packed(_listed(input_tensors)), Packed(outputs, read=False), _counts(outputs)
        if len(set(counts)) == 1:
            return Work(self._calls.collective(Kind.ALLGATHER, source, target, opts), outputs)
        return Work(self._calls.collective(Kind.ALLGATHERV, source, target, opts, target_counts=counts), outputs)

    @entry_point("all_gather")
    def allgather_coalesced(
        self, output_lists: list[list[Tensor]], input_list: list[Tensor], *rest: Any, **named: Any
    ) -> Work:
        opts = options_of(rest, named)
        if len(output_lists) != self._size:
            raise invalid(f"The output lists should be equal to world size, {self._size}, not {len(output_lists)}.")
        for outputs in output_lists:
            self._check_sizes(outputs, input_list)
        outputs = [tensor for of_rank in output_lists for tensor in of_rank]
        target = Packed(outputs, read=False)
        return Work(self._calls.collective(Kind.ALLGATHER, Packed(input_list), target, opts), outputs)

    @entry_point("all_gather", "_allgather_base")
    def all_gather_single(self, output: Tensor, input: Tensor, *rest: Any, **named: Any) -> Work:
        _arena.serve_fsdp(_is_default_group_ours)
        return self._each(Kind.ALLGATHER, [output], [input], options_of(rest, named))

    @entry_point("all_gather", "allgather_into_tensor_coalesced")
    def all_gather_single_coalesced(
        self, outputs: list[Tensor], inputs: list[Tensor], *rest: Any, **named: Any
    ) -> Work:
        return self._each(Kind.ALLGATHER, outputs, inputs, options_of(rest, named))

    @entry_point("gather")
    def gather(self, output_tensors: Any, input_tensors: Any, *rest: Any, **named: Any) -> Work:
        opts = options_of(rest, named)
        inputs, root = _listed(input_tensors), int32(opts.rootRank, "root")
        outputs = _flat(output_tensors) if root == self._rank else []
        target = None
        if root == self._rank:
            self._check_sizes(outputs, inputs * self._size)
            target = Packed(outputs, read=False)
        return Work(self._calls.collective(Kind.GATHER, Packed(inputs), target, opts, root=root), outputs)

    @entry_point("scatter")
    def scatter(self, output_tensors: Any, input_tensors: Any, *rest: Any, **named: Any) -> Work:
        opts = options_of(rest, named)
        outputs, root = _listed(output_tensors), int32(opts.rootRank, "root")
        source = None
        if root == self._rank:
            self._check_sizes(_flat(input_tensors), outputs * self._size)
            source = Packed(_flat(input_tensors))
        return Work(self._calls.collective(Kind.SCATTER, source, Packed(outputs, read=False), opts, root=root), outputs)

    @entry_point("reduce_scatter")
    def reduce_scatter(self, output_tensors: Any, input_tensors: Any, *rest: Any, **named: Any) -> Work:
        opts = options_of(rest, named)
        outputs, inputs = _listed(output_tensors), self._one_for_each_rank(_flat(input_tensors))
        source, target, counts = Packed(inputs), Packed(outputs, read=False), _counts(inputs)
        if len(set(counts)) == 1:
            return Work(self._calls.collective(Kind.REDUCESCATTER, source, target, opts), outputs)
        return Work(self._calls.collective(Kind.REDUCESCATTERV, source, target, opts, source_counts=counts), outputs)

    @entry_point("reduce_scatter", "_reduce_scatter_base")
    def reduce_scatter_single(self, output: Tensor, input: Tensor, *rest: Any, **named: Any) -> Work:
        return self._each(Kind.REDUCESCATTER, [output], [input], options_of(rest, named))

    @entry_point("reduce_scatter", "reduce_scatter_tensor_coalesced")
    def reduce_scatter_single_coalesced(
        self, outputs: list[Tensor], inputs: list[Tensor], *rest: Any, **named: Any
    ) -> Work:
        return self._each(Kind.REDUCESCATTER, outputs, inputs, options_of(rest, named))

    @entry_point("all_to_all")
    def alltoall(self, output_tensors: list[Tensor], input_tensors: list[Tensor], *rest: Any, **named: Any) -> Work:
        opts = options_of(rest, named)
        outputs, inputs = self._one_for_each_rank(output_tensors), self._one_for_each_rank(input_tensors)
        return self._alltoall(outputs, inputs, _counts(outputs), _counts(inputs), opts)

    @entry_point("all_to_all", "alltoall_base")
    def all_to_all_single(
        self, output: Tensor, input: Tensor, output_splits: list[int], input_splits: list[int], *rest: Any, **named: Any
    ) -> Work:
        opts = options_of(rest, named)
        if not len(output_splits) and not len(input_splits):
            self._split(input, input_splits)
            return self._each(Kind.ALLTOALL, [output], [input], opts)
        counts = self._split(output, output_splits), self._split(input, input_splits)
        return self._alltoall([output], [input], *counts, opts)

    @entry_point("barrier")
    def barrier(self, *rest: Any, **named: Any) -> Work:
        """As in Gloo, it also waits for this rank's earlier collectives."""
        opts = options_of(rest, named)
        if self.others is not None and self.others.name() == "nccl":
            # PyTorch's own group would use NCCL, whose barrier also waits for the GPU's work.
            self.others.barrier(*rest, **named).wait()
        earlier = self._calls.pending_collectives()
        return Work(earlier + self._calls.collective(Kind.BARRIER, None, None, opts), [])

    @entry_point("send")
    def send(self, tensors: list[Tensor], dst: int, tag: int) -> Work:
        return Work([self._calls.send(Packed(_listed(tensors)), dst, tag)], tensors)

    @entry_point("recv")
    def recv(self, tensors: list[Tensor], src: int, tag: int) -> Work:
        return Work([self._calls.receive(Packed(_listed(tensors)), src, tag)], tensors)

    @entry_point("recv")
    def recv_anysource(self, tensors: list[Tensor], tag: int) -> Work:
        return Work([self._calls.receive(Packed(_listed(tensors)), ANY_SOURCE, tag)], tensors)

    def monitored_barrier(self, *rest: Any, wait_all_ranks: bool = False, **named: Any) -> None:
        """Every barrier of ours names the ranks that it has waited for in vain."""
        self.barrier(*rest, **named).wait()

    def set_timeout(self, timeout: dt.timedelta) -> None:
        self._calls.communicator.set_timeout(timeout.total_seconds())

    def shutdown(self) -> None:
        """Waits for this rank's pending collectives, which the other ranks may still need."""
        for request in self._calls.pending_collectives():
            request._completes_within(None)
        if self.others is not None:
            self.others.shutdown()
        self._close()

    def abort(self) -> None:
        if self.others is not None:
            self.others.abort()
        self._close()

    def _close(self) -> None:
        self._calls.communicator.close()
        _arena.free_idle_buffers()
        # If the store stayed alive, the next init_process_group would read its old keys.
        self._store = None

    # PyTorch keeps these in a group's backends, and this group has none.
    def get_group_store(self) -> Any:
        return self._store

    def getBackendName(self) -> str:  # noqa: N802
        return "commjob"

    def getGroupName(self) -> str:  # noqa: N802
        return self._name

    def setGroupName(self, name: str) -> None:  # noqa: N802
        self._name = name

    def getGroupDesc(self) -> str:  # noqa: N802
        return self._description

    def setGroupDesc(self, description: str) -> None:  # noqa: N802
        self._description = description

    # The names before PyTorch 2.13.
    _allgather_base = all_gather_single
    allgather_into_tensor_coalesced = all_gather_single_coalesced
    _reduce_scatter_base = reduce_scatter_single
    reduce_scatter_tensor_coalesced = reduce_scatter_single_coalesced
    alltoall_base = all_to_all_single

    def _each(self, kind: Kind, outputs: list[Tensor], inputs: list[Tensor], opts: Any) -> Work:
        if len(outputs) != len(inputs):
            raise invalid(f"There are {len(inputs)} inputs but {len(outputs)} outputs.")
        packed = [(Packed([input]), Packed([output], read=False)) for output, input in zip(outputs, inputs)]
        return Work([request for pair in packed for request in self._calls.collective(kind, *pair, opts)], outputs)

    def _alltoall(
        self, outputs: list[Tensor], inputs: list[Tensor], to_counts: list[int], from_counts: list[int], opts: Any
    ) -> Work:
        source, target = Packed(inputs), Packed(outputs, read=False)
        requests = self._calls.collective(
            Kind.ALLTOALLV, source, target, opts, source_counts=from_counts, target_counts=to_counts
        )
        return Work(requests, outputs)

    def _split(self, tensor: Tensor, rows: list[int]) -> list[int]:
        """The elements in each rank's rows; with none given, the rows are split evenly."""
        total = len(tensor) if tensor.dim() else 1
        shares = list(rows) if len(rows) else [total // self._size] * self._size
        if sum(shares) != total:
            how = f"into {shares}" if len(rows) else f"evenly among {self._size} ranks"
            raise invalid(f"A tensor of {total} rows does not split {how}.")
        return [share * tensor.shape[1:].numel() for share in shares]

    def _one_for_each_rank(self, tensors: list[Tensor]) -> list[Tensor]:
        if len(tensors) != self._size:
            raise invalid(f"The list has {len(tensors)} tensors, but the group has {self._size} ranks.")
        return tensors

    @staticmethod
    def _check_sizes(tensors: list[Tensor], expected: list[Tensor]) -> None:
        if _counts(tensors) != _counts(expected):
            raise invalid(f"The list needs tensors of {_counts(expected)} elements, but has {_counts(tensors)}.")
