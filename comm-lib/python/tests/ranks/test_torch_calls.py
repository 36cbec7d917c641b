"""Each call of torch.distributed on the commjob backend."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import pytest
import torch
import torch.distributed as dist
import torch.distributed._functional_collectives as functional
from checks import eventually, fails
from torch.distributed import ReduceOp

import commjob

pytestmark = [pytest.mark.usefixtures("process_group"), pytest.mark.filterwarnings("ignore::FutureWarning")]

RANK = commjob.cluster().rank
RANKS = range(3)
NUMBERS = [torch.int8, torch.uint8, torch.int16, torch.int32, torch.int64]
NUMBERS += [torch.float16, torch.bfloat16, torch.float32, torch.float64]
OTHERS = [torch.bool, torch.complex64, torch.complex128, torch.uint16, torch.uint64, torch.float8_e4m3fn]

Place = Callable[[torch.Tensor], torch.Tensor]
PLACES = {"contiguous": torch.clone, "transposed": lambda tensor: tensor.t().contiguous().t()}


def values(rank: int, rows: int, dtype: torch.dtype = torch.float32) -> torch.Tensor:
    numbers = torch.randint(0, 6, (rows, 4), generator=torch.Generator().manual_seed(rank))
    return (numbers * (1 - 2j) if dtype.is_complex else numbers).to(dtype)


def same(actual: Any, expected: Any) -> None:
    torch.testing.assert_close(actual, expected, rtol=0, atol=0)


@pytest.fixture(params=["blocking", "waited", "future"])
def call(request: pytest.FixtureRequest) -> Callable[..., None]:
    def make(function: Callable[..., Any], *arguments: Any, **options: Any) -> None:
        work = function(*arguments, **options, async_op=request.param != "blocking")
        if work is not None:
            (work.get_future() if request.param == "future" and isinstance(work, dist.Work) else work).wait()

    return make


@pytest.mark.parametrize("rows", [0, 3, 9001])
@pytest.mark.parametrize("dtype", [torch.float32, torch.complex64], ids=str)
@pytest.mark.parametrize("place", PLACES.values(), ids=PLACES)
def test_collectives(call: Callable[..., None], place: Place, dtype: torch.dtype, rows: int) -> None:
    ones = [values(rank, rows, dtype) for rank in RANKS]
    alls = [values(rank, 3 * rows, dtype) for rank in RANKS]
    blocks = [whole.view(3, rows, 4) for whole in alls]

    def blank(count: int = 1) -> torch.Tensor:
        return place(torch.full((count * rows, 4), -1, dtype=dtype))

    call(dist.all_reduce, tensor := place(ones[RANK]))
    same(tensor, sum(ones))
    call(dist.broadcast, tensor := place(ones[RANK]), 1)
    same(tensor, ones[1])
    call(dist.reduce, tensor := place(ones[RANK]), 2)
    same(tensor, sum(ones) if RANK == 2 else ones[RANK])
    call(dist.all_gather, tensors := [blank() for _ in RANKS], place(ones[RANK]))
    same(tensors, ones)
    call(dist.all_gather_single, tensor := blank(3), place(ones[RANK]))
    same(tensor, torch.cat(ones))
    call(dist.gather, place(ones[RANK]), tensors := [blank() for _ in RANKS if RANK == 1], 1)
    same(tensors, ones if RANK == 1 else [])
    call(dist.scatter, tensor := blank(), [place(one) for one in ones if RANK == 2], 2)
    same(tensor, ones[RANK])
    call(dist.reduce_scatter, tensor := blank(), [place(block) for block in blocks[RANK]])
    same(tensor, sum(blocks)[RANK])
    call(dist.reduce_scatter_single, tensor := blank(), place(alls[RANK]))
    same(tensor, sum(blocks)[RANK])
    call(dist.all_to_all, tensors := [blank() for _ in RANKS], [place(block) for block in blocks[RANK]])
    same(tensors, [block[RANK] for block in blocks])
    call(dist.all_to_all_single, tensor := blank(3), place(alls[RANK]))
    same(tensor, torch.cat([block[RANK] for block in blocks]))
    call(dist.barrier)


def test_uneven_lengths(call: Callable[..., None]) -> None:
    uneven = [values(rank, 2 * rank) for rank in RANKS]
    call(dist.all_gather, tensors := [torch.zeros_like(it) for it in uneven], uneven[RANK])
    same(tensors, uneven)
    call(dist.reduce_scatter, tensor := torch.zeros_like(uneven[RANK]), uneven)
    same(tensor, 3 * uneven[RANK])
    call(dist.all_to_all_single, tensor := torch.zeros(6 * RANK, 4), torch.cat(uneven) + RANK, None, [0, 2, 4])
    same(tensor, torch.cat([uneven[RANK] + rank for rank in RANKS]))


def test_coalesced_forms(call: Callable[..., None]) -> None:
    pairs = [[values(rank, 3), values(rank, 6)] for rank in RANKS]
    sums = [sum(parts) for parts in zip(*pairs)]
    call(dist.all_reduce_coalesced, tensors := [it.clone() for it in pairs[RANK]])
    same(tensors, sums)
    call(dist.all_gather_coalesced, lists := [[torch.zeros_like(it) for it in pair] for pair in pairs], pairs[RANK])
    same(lists, pairs)
    gathered, scattered = [torch.zeros(9, 4), torch.zeros(18, 4)], [torch.zeros(1, 4), torch.zeros(2, 4)]
    for function, outputs in ((dist.all_gather_single, gathered), (dist.reduce_scatter_single, scattered)):
        with dist._coalescing_manager():
            for output, given in zip(outputs, pairs[RANK]):
                function(output, given)
    same(gathered, [torch.cat(parts) for parts in zip(*pairs)])
    same(scattered, [total.chunk(3)[RANK] for total in sums])


def test_functional_collectives() -> None:
    ones, group = [values(rank, 3) for rank in RANKS], dist.group.WORLD
    same(functional.all_reduce(ones[RANK], "sum", group) + 0, sum(ones))
    same(functional.all_gather_tensor(ones[RANK], 0, group) + 0, torch.cat(ones))
    same(functional.reduce_scatter_tensor(ones[RANK], "sum", 0, group)[0] + 0, sum(ones)[RANK])
    same(functional.all_to_all_single(ones[RANK], None, None, group) + 0, torch.stack([it[RANK] for it in ones]))
    dist.all_reduce(lazy := functional.all_reduce(ones[RANK], "sum", group))
    same(lazy + 0, 3 * sum(ones))


def test_the_groups_own_overloads() -> None:
    group, everyone = dist.group.WORLD, [torch.tensor([rank]) for rank in RANKS]
    group.allreduce(tensor := torch.tensor([RANK]), op=ReduceOp.MAX).wait()
    assert tensor == 2
    group.reduce(tensor, 1, ReduceOp.PRODUCT, None).wait()
    group.broadcast(tensor, root=1).wait()
    assert tensor == 8
    group.scatter(tensor, everyone if RANK == 2 else [], 2).wait()
    group.gather(gathered := [torch.tensor([-1]) for _ in RANKS if RANK == 0], tensor, 0).wait()
    same(gathered, everyone if RANK == 0 else [])
    group.reduce_scatter(tensor, everyone).wait()
    assert tensor == 3 * RANK
    group.barrier().wait()


def test_each_dtype() -> None:
    arithmetic = {ReduceOp.SUM: torch.add, ReduceOp.PRODUCT: torch.mul}
    arithmetic |= {ReduceOp.MIN: torch.minimum, ReduceOp.MAX: torch.maximum}
    bitwise = {ReduceOp.BAND: torch.bitwise_and, ReduceOp.BOR: torch.bitwise_or, ReduceOp.BXOR: torch.bitwise_xor}
    for dtype in [*NUMBERS, torch.bool]:
        for op, function in (arithmetic if dtype.is_floating_point else arithmetic | bitwise).items():
            dist.all_reduce(tensor := values(RANK, 5, dtype), op)
            same(tensor, functools.reduce(function, [values(rank, 5, dtype) for rank in RANKS]))
    for dtype in NUMBERS + OTHERS:
        dist.broadcast(tensor := values(RANK, 5, dtype), 2)
        same(tensor.view(torch.uint8), values(2, 5, dtype).view(torch.uint8))
    dist.all_reduce(tensor := torch.tensor(3.0 * RANK), ReduceOp.AVG)
    assert tensor == 3


def test_autograd_inference_and_conjugate_tensors(call: Callable[..., None]) -> None:
    call(dist.all_reduce, leaf := torch.ones(2, 3).t().requires_grad_())
    assert (leaf == 3).all()
    with torch.inference_mode():
        call(dist.all_reduce, frozen := torch.ones(2, 3).t())
    assert (frozen == 3).all()
    call(dist.all_gather_single, gathered := torch.zeros(3), torch.tensor([1j * RANK]).conj().imag)
    assert gathered.tolist() == [0, -1, -2]


def test_sparse_sum(call: Callable[..., None]) -> None:
    dense = [values(rank, 5) * (torch.arange(5) < 2 * rank)[:, None] for rank in RANKS]
    call(dist.all_reduce, tensor := dense[RANK].to_sparse(1))
    same(tensor.to_dense(), sum(dense))


def test_messages() -> None:
    before, after = (RANK - 1) % 3, (RANK + 1) % 3
    received = torch.zeros(4, 9001).t()
    batch = [dist.P2POp(dist.isend, values(RANK, 9001), after), dist.P2POp(dist.irecv, received, before)]
    for work in dist.batch_isend_irecv(batch):
        work.wait()
    same(received, values(before, 9001))
    if RANK > 0:
        dist.send(torch.tensor([RANK]), 0, tag=5)
    else:
        tensor = torch.tensor([0])
        assert {(dist.recv(tensor, tag=5), tensor.item()) for _ in range(2)} == {(1, 1), (2, 2)}


@pytest.mark.parametrize("dtype", [torch.float32, torch.complex64])
@pytest.mark.parametrize(("sent", "expected"), [(0, 1), (4, 8), (70_000, 70_001)])
def test_a_message_shorter_than_its_tensor_is_an_error(dtype: torch.dtype, sent: int, expected: int) -> None:
    before, after = (RANK - 1) % 3, (RANK + 1) % 3
    sends = [dist.isend(torch.ones(count, dtype=dtype), after) for count in (sent, sent, expected)]
    parts = 2 if dtype.is_complex else 1  # PyTorch hands a backend the real and imaginary parts
    lengths = f"Rank {before} .* sent {parts * sent} elements .* has {parts * expected}"
    tensor = torch.zeros(expected, dtype=dtype)
    with fails("MISMATCH", lengths):
        dist.recv(tensor, before)
    with pytest.raises(RuntimeError, match=lengths):
        dist.irecv(tensor, before).get_future().wait()
    dist.recv(tensor, before)
    same(tensor, torch.ones(expected, dtype=dtype))
    for work in sends:
        work.wait()


def test_objects() -> None:
    dist.all_gather_object(gathered := [None] * 3, {"rank": "x" * RANK})
    assert gathered == [{"rank": "x" * rank} for rank in RANKS]
    dist.broadcast_object_list(objects := [RANK, str(RANK)], 1)
    assert objects == [1, "1"]
    dist.scatter_object_list(own := [None], ["a", "bb", "ccc"], 2)
    dist.gather_object(own[0], back := [None] * 3 if RANK == 0 else None)
    assert back == (["a", "bb", "ccc"] if RANK == 0 else None)


def test_a_future_completes_unpolled() -> None:
    results = []
    dist.all_reduce(torch.ones(3), async_op=True).get_future().then(lambda done: results.append(done.value()))
    eventually(lambda: results)
    same(results, [[torch.full((3,), 3.0)]])


def test_a_barrier_waits_for_earlier_collectives() -> None:
    work = dist.all_reduce(tensor := torch.ones(4, 300_000).t(), async_op=True)
    dist.barrier()
    assert (tensor == 3).all()
    assert work.is_completed()


REFUSED: dict[str, Callable[[], object]] = {
    "is on meta. .*cpu:commjob,cuda:nccl": lambda: dist.all_reduce(torch.ones(1, device="meta")),
    "PREMUL_SUM is not supported": lambda: dist.all_reduce(torch.ones(1), dist._make_nccl_premul_sum(2.0)),
    "and makes no sense for float32": lambda: dist.all_reduce(torch.ones(1), ReduceOp.BAND),
    "sum is not supported for float8": lambda: dist.all_reduce(torch.ones(1).to(torch.float8_e5m2)),
    "Quantized": lambda: dist.broadcast(torch.quantize_per_tensor(torch.ones(1), 1, 0, torch.qint8), 0),
    "layout torch.sparse_coo": lambda: dist.broadcast(torch.ones(1).to_sparse(), 0),
    "input holds torch.float32 but": lambda: dist.all_gather_single(torch.ones(3).int(), torch.ones(1)),
    "must be 3 times as long": lambda: dist.all_gather_single(torch.ones(4), torch.ones(1)),
    "list has 2 tensors": lambda: dist.all_gather([torch.ones(1)] * 2, torch.ones(1)),
    "4 rows does not split evenly": lambda: dist.all_to_all_single(torch.ones(4, 3), torch.ones(4, 3)),
    "tag cannot be -1": lambda: dist.irecv(torch.ones(1), tag=-1),
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("cause", REFUSED)
def test_a_refused_call_has_no_effect(cause: str) -> None:
    with fails("INVALID_ARGUMENT", cause):
        REFUSED[cause]()
    dist.all_reduce(tensor := torch.ones(1))
    assert tensor == 3
