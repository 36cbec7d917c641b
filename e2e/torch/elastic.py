"""DDP that checkpoints, for a job whose size changes. Every step uses the same global batch, whatever the size.

It runs until the file "finish" appears, and then compares its weights with those of one process alone.
"""

import os
import signal
import sys
import time
from pathlib import Path

import torch
import torch.distributed as dist

FOLDER = Path(sys.argv[1])
CHECKPOINT = FOLDER / "checkpoint"
BATCH = 12
stopping = False


def stop(*_: object) -> None:
    global stopping  # noqa: PLW0603
    stopping = True


def new_model() -> torch.nn.Module:
    torch.manual_seed(0)
    return torch.nn.Linear(4, 1).double()


def train(model: torch.nn.Module, step: int, rank: int, size: int) -> None:
    inputs = torch.randn(BATCH, 4, generator=torch.Generator().manual_seed(step)).double()[rank::size]
    model.zero_grad()
    (model(inputs) - inputs.sum(1, keepdim=True).sin()).square().mean().backward()
    with torch.no_grad():
        for weight in model.parameters():
            weight.sub_(weight.grad, alpha=0.01)


def log(event: str) -> None:
    with (FOLDER / "log").open("a") as file:
        file.write(f"attempt {os.environ['COMMJOB_ATTEMPT']} {event}\n")


signal.signal(signal.SIGTERM, stop)
dist.init_process_group("commjob")
rank, size = dist.get_rank(), dist.get_world_size()
model, step = new_model(), 0
if CHECKPOINT.exists():
    weights, step = torch.load(CHECKPOINT)
    model.load_state_dict(weights)
ddp = torch.nn.parallel.DistributedDataParallel(model)
votes = torch.zeros(2)
while not votes.any():
    train(ddp, step, rank, size)
    step += 1
    votes = torch.tensor([stopping, (FOLDER / "finish").exists()]).float()
    dist.all_reduce(votes)
    if rank == 0:
        log(f"of size {size} made step {step}")
        if step % 25 == 0 or votes.any():
            torch.save((model.state_dict(), step), FOLDER / "draft")
            (FOLDER / "draft").replace(CHECKPOINT)
    time.sleep(0.2)

if rank == 0 and votes[1]:
    alone = new_model()
    for each in range(step):
        train(alone, each, 0, 1)
    torch.testing.assert_close(model.state_dict(), alone.state_dict(), rtol=1e-9, atol=1e-9)
    log("has the right weights")
