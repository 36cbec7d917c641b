"""Our group with the rest of PyTorch: the compiler, the profiler, and other devices' backends."""

import pytest
import torch
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel

import commjob

pytestmark = pytest.mark.usefixtures("process_group")


def train_compiled(group: dist.ProcessGroup) -> torch.Tensor:
    torch.manual_seed(1)
    model = DistributedDataParallel(torch.nn.Linear(8, 8), process_group=group)
    compiled = torch.compile(model, backend="aot_eager")
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for step in range(3):
        optimizer.zero_grad()
        compiled(torch.full((2, 8), dist.get_rank() + step / 4)).square().mean().backward()
        optimizer.step()
    return model.module.weight.detach()


def test_compiled_ddp_gets_gloos_weights() -> None:
    torch.testing.assert_close(train_compiled(dist.group.WORLD), train_compiled(dist.new_group(backend="gloo")))


def test_a_compiled_function_may_make_calls() -> None:
    rank = dist.get_rank()

    @torch.compile(backend="aot_eager")
    def step(value: torch.Tensor) -> torch.Tensor:
        value = value * 2
        dist.broadcast(value, 1)
        dist.all_reduce(value, async_op=True).wait()
        if rank == 0:
            dist.send(value + 1, 2)
        elif rank == 2:
            dist.recv(value, 0)
        dist.all_reduce(value)
        return value + 1

    assert step(torch.full((4,), float(rank))).tolist() == [20.0] * 4


def test_the_profiler_sees_a_collective() -> None:
    with torch.profiler.profile() as profile:
        dist.all_reduce(torch.ones(4))
    assert "commjob:all_reduce" in [event.name for event in profile.events()]


def test_errors_name_a_group_by_its_description() -> None:
    group = dist.new_group(group_desc="tensor_parallel")
    with pytest.raises(commjob.Error, match="tensor_parallel"):
        dist.all_reduce(torch.ones(1 + dist.get_rank()), group=group)


@pytest.mark.parametrize("backend", ["cpu:commjob,cuda:gloo", "cuda:gloo,cpu:commjob"])
def test_another_device_keeps_its_backend(backend: str) -> None:
    """Gloo stands in for NCCL, which needs a GPU."""
    group = dist.new_group(backend=backend)
    total = torch.ones(2)
    with torch.profiler.profile() as profile:
        dist.all_reduce(total, group=group)
    dist.barrier(group)

    assert total.tolist() == [3.0, 3.0]
    assert "commjob:all_reduce" in [event.name for event in profile.events()]
    assert group._get_backend(torch.device("cuda")).name() == "gloo"
    assert dist.get_backend_config(group) == backend
    dist.destroy_process_group(group)


def test_a_tensor_of_another_device_goes_to_pytorchs_own_group(monkeypatch: pytest.MonkeyPatch) -> None:
    group = dist.new_group(backend="cpu:commjob,cuda:gloo")
    with monkeypatch.context() as patch:
        patch.setattr(type(group.others), "allreduce", lambda own, tensors: (own, tensors[0].device.type))
        assert group.allreduce([torch.ones(1, device="meta")]) == (group.others, "meta")
    dist.destroy_process_group(group)
