"""Starts the pod's ranks with torch.multiprocessing. It imports commjob only after the backend has worked."""

import os

import torch
import torch.distributed as dist


def work(local_rank: int) -> None:
    rank = int(os.environ["NODE_RANK"]) * int(os.environ["LOCAL_WORLD_SIZE"]) + local_rank
    dist.init_process_group("commjob", rank=rank, world_size=int(os.environ["WORLD_SIZE"]))
    dist.all_reduce(total := torch.tensor(10**rank))
    print(f"rank {__import__('commjob').cluster().rank} has {total}")


if __name__ == "__main__":
    ranks = int(os.environ["LOCAL_WORLD_SIZE"])
    # The first pod forks, which covers that start method too, and saves each child the import of PyTorch.
    if os.environ["NODE_RANK"] == "0":
        torch.multiprocessing.start_processes(work, nprocs=ranks, start_method="fork")
    else:
        torch.multiprocessing.spawn(work, nprocs=ranks)
