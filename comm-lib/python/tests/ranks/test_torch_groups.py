"""Making, failing and destroying process groups."""

import datetime as dt
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
import torch
import torch.distributed as dist
from checks import fails
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.tensor import Replicate, Shard, distribute_tensor

import commjob

RANK = commjob.cluster().rank


@pytest.fixture(autouse=True)
def _destroy_afterwards() -> Iterator[None]:
    yield
    # PyTorch's store lives in rank 0, from one init to its destroy.
    commjob.world().barrier()
    if dist.is_initialized():
        dist.destroy_process_group()
    commjob.world().barrier()


@pytest.fixture
def own_store(tmp_path: Path) -> dict[str, Any]:
    """The store at MASTER_PORT can outlive a destroy, and Gloo would then connect to an earlier test's addresses."""
    commjob.world().broadcast(path := bytearray(str(tmp_path / "store").encode().ljust(4096)))
    return {"init_method": "file://" + path.decode().rstrip(), "rank": RANK, "world_size": 3}


def total(group: object = None) -> int:
    dist.all_reduce(tensor := torch.tensor(10**RANK), group=group)
    return int(tensor)


def test_destroy_and_init_again() -> None:
    for _ in range(3):
        dist.init_process_group("commjob")
        group = dist.group.WORLD
        assert (dist.get_backend(), group.name(), total()) == ("commjob", "commjob", 111)
        dist.all_reduce(unwaited := torch.ones(300_000), async_op=True)
        dist.destroy_process_group()
        assert (unwaited == 3).all()
        with fails("CLOSED"):
            group.allreduce([unwaited])
        commjob.world().barrier()


def test_subgroups_beside_gloo(own_store: dict[str, Any]) -> None:
    dist.init_process_group("cpu:commjob", **own_store)
    ends, gloo = dist.new_group([0, 2], group_desc="ends"), dist.new_group(backend="gloo")
    if RANK != 1:
        assert (total(ends), ends.group_desc) == (101, "ends")
        dist.broadcast(tensor := torch.tensor(RANK), 2, ends)
        assert tensor == 2
    assert total(gloo) == total() == 111


def test_gloo_still_works_and_can_have_a_commjob_subgroup(own_store: dict[str, Any]) -> None:
    dist.init_process_group("gloo", **own_store)
    assert (dist.group.WORLD.name(), total()) == ("gloo", 111)
    torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(1, 1))(torch.ones(1)).backward()
    last = dist.new_group([1, 2], backend="commjob")
    assert RANK == 0 or total(last) == 110


def test_device_mesh() -> None:
    dist.init_process_group("commjob")
    mesh = init_device_mesh("cpu", (1, 3), mesh_dim_names=("replica", "shard"))
    assert (total(mesh.get_group("replica")), total(mesh.get_group("shard"))) == (10**RANK, 111)
    whole = torch.arange(28.0).view(7, 4)
    sharded = distribute_tensor(whole, mesh, [Replicate(), Shard(0)])
    assert torch.equal((sharded.t() @ sharded).full_tensor(), whole.t() @ whole)


def test_each_group_has_its_own_timeout() -> None:
    dist.init_process_group("commjob")
    short_timeout = dist.new_group(timeout=dt.timedelta(seconds=0.3))
    if RANK == 0:
        with fails("TIMEOUT", "rank"):
            dist.barrier(short_timeout)
    assert total() == 111


def test_a_wait_with_a_timeout_leaves_the_call_pending() -> None:
    dist.init_process_group("commjob")
    work = dist.irecv(tensor := torch.zeros(1), (RANK - 1) % 3)
    with fails("TIMEOUT"):
        work.wait(dt.timedelta(milliseconds=10))
    dist.barrier()
    dist.send(torch.ones(1), (RANK + 1) % 3)
    assert work.wait()
    assert tensor == 1


def test_ranks_that_differ_in_shape() -> None:
    dist.init_process_group("commjob")
    with fails("MISMATCH", "allreduce"):
        dist.all_reduce(torch.ones(2, 2 + RANK), group=dist.new_group())
    with pytest.raises(RuntimeError, match="allreduce"):
        dist.all_reduce(torch.ones(2, 2 + RANK), group=dist.new_group(), async_op=True).get_future().wait()
    assert total() == 111


def test_we_serve_no_other_device() -> None:
    with fails("INVALID_ARGUMENT", "serves only the CPU"):
        dist.init_process_group("cuda:commjob", store=dist.HashStore(), rank=RANK, world_size=3)


def test_a_wrong_world_size_says_what_to_set() -> None:
    with fails("INVALID_ARGUMENT", "world_size is 8 but the job has 3 ranks.*set ranksPerPod"):
        dist.init_process_group("commjob", store=dist.HashStore(), rank=RANK + 4, world_size=8)
