"""The sum of sparse tensors, which DDP needs for sparse embeddings."""

from __future__ import annotations

from typing import Any

import torch
import torch.distributed as dist

from commjob._errors import Error, Reason, invalid
from commjob._operations import Kind
from commjob.torch._options import Options
from commjob.torch._tensor_calls import TensorCalls
from commjob.torch._tensors import Packed, require_cpu


def allreduce_sparse(calls: TensorCalls, tensor: torch.Tensor, options: Any) -> None:
    """Gathers every rank's entries and adds them up. It blocks, since each step needs the sizes from the last."""
    require_cpu(tensor)
    if options.reduceOp != dist.ReduceOp.SUM:
        raise invalid("Sparse tensors can only be reduced with ReduceOp.SUM.")
    blocking = Options(blocking=True, timeout=options.timeout)
    ranks = calls.communicator.size

    def gather(own: torch.Tensor, rows: list[int]) -> torch.Tensor:
        everyone = own.new_empty((sum(rows), *own.shape[1:]))
        counts = [count * own.shape[1:].numel() for count in rows]
        target = Packed([everyone], read=False)
        calls.collective(Kind.ALLGATHERV, Packed([own]), target, blocking, target_counts=counts)
        return everyone

    own = tensor.detach().coalesce()
    layouts = gather(torch.tensor([[own._nnz(), own.sparse_dim(), *own.shape]], device="cpu"), [1] * ranks).tolist()
    for rank, layout in enumerate(layouts):
        if layout[1:] != layouts[0][1:]:
            shapes = [f"shape {it[2:]} and {it[1]} sparse dimensions" for it in (layouts[0], layout)]
            raise Error(
                Reason.MISMATCH, f"The group's rank 0 has a tensor of {shapes[0]}, its rank {rank} of {shapes[1]}."
            )
    entries = [layout[0] for layout in layouts]
    indices, values = gather(own.indices().t(), entries).t(), gather(own.values(), entries)
    with torch.no_grad():
        tensor.copy_(torch.sparse_coo_tensor(indices, values, own.shape, check_invariants=False).coalesce())
