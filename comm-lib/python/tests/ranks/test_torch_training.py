"""Training on the commjob backend, compared with the same on Gloo."""

from __future__ import annotations

import contextlib
import gc
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
import torch
import torch.distributed as dist
import torch.distributed.checkpoint as checkpoint
from torch import nn
from torch.distributed.algorithms.ddp_comm_hooks import default_hooks, powerSGD_hook
from torch.distributed.device_mesh import DeviceMesh
from torch.distributed.fsdp import fully_shard
from torch.distributed.optim import ZeroRedundancyOptimizer
from torch.nn.parallel import DistributedDataParallel

import commjob
from commjob.torch._tensor_calls import TensorCalls

pytestmark = pytest.mark.usefixtures("process_group")

RANK = commjob.cluster().rank
Training = tuple[nn.Module, torch.optim.Optimizer]


@pytest.fixture(scope="module")
def gloo(process_group: None) -> Any:
    return dist.new_group(backend="gloo")


def network(seed: int = RANK) -> nn.Module:
    torch.manual_seed(seed)
    return nn.Sequential(nn.Linear(16, 200), nn.Tanh(), nn.Linear(200, 200), nn.Tanh(), nn.Linear(200, 1))


def with_sgd(model: nn.Module) -> Training:
    return model, torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.5)


def losses(training: Training, steps: int) -> torch.Tensor:
    model, optimizer = training
    generator = torch.Generator().manual_seed(RANK)
    history = []
    for _ in range(steps):
        samples = torch.randn(32, 16, generator=generator)
        optimizer.zero_grad()
        loss = (model(samples) - samples.sum(1, keepdim=True)).square().mean()
        loss.backward()
        optimizer.step()
        history.append(loss.detach())
    return torch.stack(history)


def test_ddp_matches_gloo_over_50_steps(gloo: Any) -> None:
    models = [DistributedDataParallel(network(), process_group=it, bucket_cap_mb=0.01) for it in (None, gloo)]
    ours, theirs = (losses(with_sgd(model), 50) for model in models)
    torch.testing.assert_close(ours, theirs)
    assert ours[-1] < ours[0] / 10


def wide_network() -> nn.Module:
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(16, 400), nn.Tanh(), nn.Linear(400, 400), nn.Tanh(), nn.Linear(400, 1))


def is_in_arena(address: int) -> bool:
    for line in Path("/proc/self/maps").read_text().splitlines():
        start, end = (int(number, 16) for number in line.split()[0].split("-"))
        if start <= address < end:
            return "/arena-" in line
    return False


@pytest.mark.parametrize("find_unused", [False, True])
def test_ddp_buckets_live_in_the_arena_and_views_stay_valid(gloo: Any, find_unused: bool) -> None:
    options = {"gradient_as_bucket_view": True, "find_unused_parameters": find_unused}
    ours, theirs = (DistributedDataParallel(wide_network(), process_group=it, **options) for it in (None, gloo))
    torch.testing.assert_close(losses(with_sgd(ours), 3), losses(with_sgd(theirs), 3))
    gradient = ours.module[2].weight.grad
    assert is_in_arena(gradient.data_ptr())
    assert not is_in_arena(theirs.module[2].weight.grad.data_ptr())

    views = gradient.numpy(), torch.from_dlpack(gradient)
    losses(with_sgd(ours), 3)
    latest = ours.module[2].weight.grad.clone()
    del ours, gradient
    gc.collect()
    assert all(torch.equal(torch.as_tensor(view), latest) for view in views)


def test_ddp_streams_when_the_arena_is_full(gloo: Any) -> None:
    gc.collect()
    taken = []
    with contextlib.suppress(commjob.Error):
        while True:
            taken.append(commjob.session().allocate(256 << 10))
    ours, theirs = (
        DistributedDataParallel(wide_network(), process_group=it, gradient_as_bucket_view=True) for it in (None, gloo)
    )
    torch.testing.assert_close(losses(with_sgd(ours), 3), losses(with_sgd(theirs), 3))
    assert not is_in_arena(ours.module[2].weight.grad.data_ptr())


def test_fsdp_reuses_its_buffers_in_the_arena(monkeypatch: pytest.MonkeyPatch) -> None:
    training = with_sgd(fully_shard(wide_network(), mesh=DeviceMesh.from_group(dist.group.WORLD, "cpu")))
    losses(training, 2)
    addresses, collective = [], TensorCalls.collective

    def record(self: Any, kind: Any, source: Any, target: Any, *rest: Any, **named: Any) -> Any:
        addresses.extend((source.address, target.address))
        return collective(self, kind, source, target, *rest, **named)

    monkeypatch.setattr(TensorCalls, "collective", record)
    losses(training, 10)
    assert all(map(is_in_arena, addresses))
    assert 0 < len(set(addresses)) < 10


def hooked(hook: Callable[..., Any], state: Callable[[Any], object] = lambda group: group) -> Callable[[Any], Training]:
    def make(group: Any) -> Training:
        model = DistributedDataParallel(network(), process_group=group)
        model.register_comm_hook(state(group), hook)
        return with_sgd(model)

    return make


def zero(group: Any) -> Training:
    model = DistributedDataParallel(network(), process_group=group, gradient_as_bucket_view=True)
    return model, ZeroRedundancyOptimizer(model.parameters(), torch.optim.SGD, group, lr=0.01, momentum=0.5)


def sharded(group: Any, seed: int = 0) -> Training:
    model, mesh = network(seed), DeviceMesh.from_group(group, "cpu")
    for module in (model[0], model[2], model):
        fully_shard(module, mesh=mesh)
    return with_sgd(model)


class SparseLookup(nn.Embedding):
    def forward(self, samples: torch.Tensor) -> torch.Tensor:
        return super().forward(samples.argmax(1))


def sparse(group: Any) -> Training:
    torch.manual_seed(0)
    return with_sgd(DistributedDataParallel(SparseLookup(16, 1, sparse=True), process_group=group))


VARIANTS = {
    "allreduce hook": hooked(default_hooks.allreduce_hook),
    "fp16 hook": hooked(default_hooks.fp16_compress_hook),
    "PowerSGD": hooked(powerSGD_hook.powerSGD_hook, lambda it: powerSGD_hook.PowerSGDState(it, start_powerSGD_iter=2)),
    "unused parameters": lambda it: with_sgd(
        DistributedDataParallel(network(), process_group=it, find_unused_parameters=True)
    ),
    "sparse gradients": sparse,
    "ZeRO": zero,
    "FSDP2": sharded,
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_variants_match_gloo(gloo: Any, variant: str) -> None:
    ours, theirs = (losses(VARIANTS[variant](group), 6) for group in (dist.group.WORLD, gloo))
    torch.testing.assert_close(ours, theirs, **({"rtol": 1e-3, "atol": 0} if variant == "fp16 hook" else {}))


def test_ddp_with_buffers_and_uneven_inputs(gloo: Any) -> None:
    states = []
    for group in (None, gloo):
        model = DistributedDataParallel(nn.Sequential(nn.BatchNorm1d(16), network()), process_group=group)
        with model.join():
            losses(with_sgd(model), 2 + RANK)
        states.append(model.state_dict())
    torch.testing.assert_close(*states)


def test_ddp_reports_a_failed_bucket() -> None:
    group = dist.new_group()
    model = DistributedDataParallel(network(), process_group=group)
    dist.barrier()
    if RANK == 2:
        dist.destroy_process_group(group)
    else:
        with pytest.raises(RuntimeError, match=r"Rank 2 .* has closed the communicator"):
            losses(with_sgd(model), 1)


@pytest.mark.parametrize("in_background", [False, True])
def test_distributed_checkpoint(in_background: bool) -> None:
    dist.broadcast_object_list(folders := [tempfile.mkdtemp() if RANK == 0 else None])
    saved, loaded = (sharded(dist.group.WORLD, seed)[0].state_dict() for seed in (1, 2))
    if in_background:
        checkpoint.async_save(saved, checkpoint_id=folders[0]).result()
    else:
        checkpoint.save(saved, checkpoint_id=folders[0])
    checkpoint.load(loaded, checkpoint_id=folders[0])
    torch.testing.assert_close({name: it.full_tensor() for name, it in loaded.items()}, dict(network(1).state_dict()))
    if RANK == 0:
        shutil.rmtree(folders[0])


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::UserWarning")
def test_a_data_loader_with_forked_workers() -> None:
    loader = torch.utils.data.DataLoader(torch.arange(8.0), 2, num_workers=2, multiprocessing_context="fork")
    for _ in range(2):
        in_flight = dist.all_reduce(large := torch.ones(1_000_000), async_op=True)
        for step, batch in enumerate(loader):
            dist.all_reduce(batch)
            assert batch.tolist() == [6 * step, 6 * step + 3]
        in_flight.wait()
        assert (large == 3).all()
