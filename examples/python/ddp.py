"""Trains a small network with DistributedDataParallel on generated data.

commjob run --pods 2 -- python examples/python/ddp.py
commjob run --pods 2 --ranks-per-pod 2 --launch per-pod -- torchrun examples/python/ddp.py
"""

import argparse

import torch
import torch.distributed as dist
from torch import nn


def train(steps: int) -> None:
    torch.manual_seed(dist.get_rank())
    model = nn.parallel.DistributedDataParallel(nn.Sequential(nn.Linear(16, 128), nn.Tanh(), nn.Linear(128, 1)))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.02)

    for step in range(1, steps + 1):
        samples = torch.randn(64, 16)
        optimizer.zero_grad()
        loss = nn.functional.mse_loss(model(samples), samples.sum(1, keepdim=True))
        loss.backward()
        optimizer.step()
        if step % 10 == 0:
            total = loss.detach()
            dist.all_reduce(total)
            if dist.get_rank() == 0:
                print(f"step {step}: loss {total / dist.get_world_size():.4f} over {dist.get_world_size()} ranks")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--backend", default="commjob")
    parser.add_argument("--steps", type=int, default=50)
    arguments = parser.parse_args()

    dist.init_process_group(arguments.backend)
    # The model must be freed first. If it held the last reference to a Gloo group, it could deadlock on the GIL.
    train(arguments.steps)
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
